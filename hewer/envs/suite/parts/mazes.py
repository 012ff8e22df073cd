"""Mazes on a square grid of rooms."""

from hewer.core.blocks import SIDES
from hewer.envs.suite.draw import Draw

Room = tuple[int, int]
CENTRE: Room = (0, 0)


def carve(draw: Draw, reach: int) -> dict[Room, list[Room]]:
    """A maze with no loops, as the way from the centre to each room, both ends included.

    Args:
        draw: The instance's random stream.
        reach: How many rooms there are on each side of the centre.
    """
    ways = {CENTRE: [CENTRE]}
    growing = [CENTRE]
    while growing:
        # Mostly going on from the newest room makes long passages. Now and then another makes forks.
        room = growing[-1] if draw.random() < 0.75 else draw.choice(growing)
        beside = [(room[0] + di, room[1] + dk) for di, dk in SIDES]
        new = [other for other in beside if other not in ways and max(map(abs, other)) <= reach]
        if not new:
            growing.remove(room)
            continue
        onward = draw.choice(new)
        ways[onward] = [*ways[room], onward]
        growing.append(onward)
    return ways
