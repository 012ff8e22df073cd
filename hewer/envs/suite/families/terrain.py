"""Terrain puzzles: get past gaps, lava and walls that cannot be broken, with few blocks to build with."""

from collections.abc import Mapping
from itertools import combinations, pairwise
from typing import Any

from hewer.core.blocks import SIDES
from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import LEVEL, Arena, NoRoom, above, middle
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts import islands as lake
from hewer.envs.suite.parts import mazes
from hewer.envs.suite.parts.plan_steps import Step, at_cell, build, stand_in
from hewer.envs.suite.words import amount, place

TESTS = "both"
LEVELS = (
    "Reach a given place beyond one trench, stream of lava, bank or cliff, with blocks to spare.",
    "Find the way through a maze of bedrock, past doors, hedges and lava, unhurt.",
    "Cross a lake of lava by the few bridges that the logs on its islands will pay for. The direct way runs out.",
    "Plan bridges to three islands: a pickaxe, the pad that it uncovers, and a tower that takes blocks to climb.",
)

_PADS = ("gold_block", "diamond_block", "iron_block")
_BLOCKS = ("dirt", "cobblestone", "sandstone", "granite")
_WOODS = ("oak", "birch", "spruce", "acacia")
_OBSTACLES = ("trench", "lava", "bank", "cliff")
_ROOM = 4
"""From the middle of one room of a maze to the middle of the next."""
_MAZE_WALL = 8
"""Too high to pillar over with the blocks that a maze gives."""
_CLIMB = 2
"""The blocks that it takes to climb a tower of three."""
_UNHURT: dict[str, Any] = {"hurt": {}}


def _on(pad: Cell) -> dict[str, Any]:
    """The condition that the player stands on a block."""
    return {"at": {"pos": middle(above(pad)), "within": 0.75}}


def _crossing(draw: Draw) -> Puzzle:
    obstacle, block = draw.combination(_OBSTACLES, _BLOCKS)
    arena = Arena(draw, 12, ground="bedrock", soil="bedrock", wall=6)
    dx, dz = draw.choice(SIDES)

    def cell(ahead: int, aside: int, up: int) -> Cell:
        return dx * ahead + dz * aside, LEVEL + up, dz * ahead + dx * aside

    near = draw.randint(3, 4)
    far = near + draw.randint(2, 4)
    rise = draw.randint(2, 4) if obstacle == "cliff" else 0
    if obstacle == "cliff":
        arena.fill(cell(near, -12, 0), cell(12, 12, rise - 1), "bedrock")
    elif obstacle == "bank":
        arena.fill(cell(near, -12, 0), cell(near + 1, 12, 5), "dirt")
    else:
        arena.fill(cell(near, -12, -3), cell(far, 12, -1), "air")
    if obstacle == "lava":
        arena.fill(cell(near, -12, -3), cell(far, 12, -2), "lava")
    kind = draw.choice(_PADS)
    pad = arena.put(cell(draw.randint(far + 2, 11), draw.randint(-9, 9), rise - 1), kind)
    spot = place(middle(above(pad)))
    goal = draw.wording(
        f"Go to {spot}, and stand on the {spoken(kind)} there. Do not get hurt.",
        f"Stand on the {spoken(kind)}, with your feet at {spot}. You lose if you are hurt.",
        f"Get to {spot}, which is on top of the {spoken(kind)}, without losing any health.",
    )
    start = arena.start({block: draw.randint(12, 20), "iron_shovel": 1})
    definition = {"goal": goal, "max_ticks": 1200, "start": start, "success": _on(pad), "never": _UNHURT}
    tunnel = [cell(ahead, 0, up) for ahead in (near, near + 1) for up in (1, 0)] if obstacle == "bank" else []
    return Puzzle(definition, {"plan": [*(at_cell("dig", part) for part in tunnel), stand_in(above(pad))]})


def _passage(arena: Arena, room: mazes.Room, onward: mazes.Room, obstacle: str) -> None:
    """Open the wall between two rooms, and put something in the way."""
    x = _ROOM * (room[0] + onward[0]) // 2
    z = _ROOM * (room[1] + onward[1]) // 2
    dx = abs(room[1] - onward[1])
    dz = abs(room[0] - onward[0])

    def across(low: int, high: int, block: str) -> None:
        arena.fill((x - dx, LEVEL + low, z - dz), (x + dx, LEVEL + high, z + dz), block)

    if obstacle == "door":
        arena.fill((x, LEVEL, z), (x, LEVEL + 1, z), "oak_door")
    elif obstacle == "hedge":
        across(0, 2, "oak_leaves")
    else:
        across(0, _MAZE_WALL - 1, "air")
    if obstacle == "lava":
        across(-1, -1, "air")
        across(-2, -2, "lava")


def _maze(draw: Draw) -> Puzzle:
    kind, block = draw.combination(_PADS, _BLOCKS)
    ways = mazes.carve(draw, 3)
    distant = [room for room, way in ways.items() if 12 <= len(way) <= 18]
    if not distant:
        raise NoRoom
    route = ways[draw.choice(distant)]
    streams = draw.randint(2, 3)
    obstacles = draw.shuffled([*["lava"] * streams, "door", "hedge", draw.choice(("door", "hedge"))])
    on_route = dict(zip(draw.sample(route[1:], len(obstacles)), obstacles, strict=True))

    arena = Arena(draw, 13, ground="bedrock", soil="bedrock", wall=_MAZE_WALL)
    arena.fill((-13, LEVEL, -13), (13, LEVEL + _MAZE_WALL - 1, 13), "bedrock")
    for room, way in ways.items():
        x, z = _ROOM * room[0], _ROOM * room[1]
        arena.fill((x - 1, LEVEL, z - 1), (x + 1, LEVEL + _MAZE_WALL - 1, z + 1), "air")
        if room != mazes.CENTRE:
            off_route = draw.choice(("", "", "", "lava", "door", "hedge"))
            _passage(arena, way[-2], room, on_route.get(room, "") if room in route else off_route)
    pad = arena.put((_ROOM * route[-1][0], LEVEL - 1, _ROOM * route[-1][1]), kind)
    order = draw.wording(
        f"Somewhere in the floor of this maze is one {spoken(kind)}. Stand on it.",
        f"Find the {spoken(kind)} in the floor of the maze, and stand on it.",
        f"You are in a maze, and your way ends on top of the {spoken(kind)} that is set in its floor.",
    )
    goal = (
        f"{order} Bedrock cannot be broken, and you have only {amount(streams + 1, block)}. You lose if you are hurt."
    )
    start = arena.start({block: streams + 1})
    # A player who sees only what is in view needs the time to try the wrong turnings.
    definition = {"goal": goal, "max_ticks": 3600, "start": start, "success": _on(pad), "never": _UNHURT}
    plan = []
    for (i, k), onward in pairwise(route):
        if on_route.get(onward) == "hedge":
            gap = (_ROOM * (i + onward[0]) // 2, LEVEL, _ROOM * (k + onward[1]) // 2)
            plan += [at_cell("dig", above(gap)), at_cell("dig", gap)]
        plan.append(stand_in((_ROOM * onward[0], LEVEL, _ROOM * onward[1])))
    return Puzzle(definition, {"plan": plan})


def _lake(draw: Draw, islands: Mapping[lake.Slot, lake.Island], wood: str) -> Arena:
    arena = Arena(draw, 22, ground="air", soil="lava", wall=6)
    for (x, y, z), logs in islands.values():
        arena.fill((x - 1, y - 3, z - 1), (x + 1, y - 1, z + 1), "bedrock")
        if logs:
            arena.fill((x, y, z), (x, y + logs - 1, z), f"{wood}_log")
    return arena


def _bridging(islands: Mapping[lake.Slot, lake.Island], network: lake.Network, wood: str) -> list[Step]:
    """The steps that build a network, with the logs of each island as it is reached."""
    steps = []
    for near, far in network.bridges:
        cells = lake.span(islands[near], islands[far])
        # Walk to the bridgehead first, so that no plank is spent on a short cut to it.
        (x, _, z), (i, _, k) = cells[:2]
        steps.append(stand_in((2 * x - i, LEVEL, 2 * z - k)))
        steps.append(build(dict.fromkeys(cells, f"{wood}_planks")))
        foot, logs = islands[far]
        steps += [at_cell("dig", above(foot, n)) for n in range(logs)]
        if logs:
            steps.append({"option": "craft", "item": f"{wood}_planks", "n": lake.PLANKS_A_LOG * logs})
    return steps


def _lake_rules(wood: str) -> str:
    return (
        f"You are on an island in a lake of lava. You have a few planks to bridge with, and each {wood} log on the "
        f"islands can be crafted into {lake.PLANKS_A_LOG} more. There are not enough for every route, so plan "
        "before you build. Wood does not catch fire here. You lose if you are hurt."
    )


def _detour(draw: Draw) -> Puzzle:
    kind, wood = draw.combination(_PADS, _WOODS)
    islands = lake.scatter(draw)
    planks = draw.randint(4, 6)
    shortest: dict[lake.Slot, lake.Network] = {}
    for network in lake.networks(islands, planks, 7):
        shortest.setdefault(network.reached[-1], network)
    ends = [
        slot
        for slot, network in shortest.items()
        if not islands[slot].logs and len(network.bridges) >= max(abs(slot[0]) + abs(slot[1]) + 2, 5)
    ]
    if not ends:
        raise NoRoom
    end = draw.choice(ends)
    arena = _lake(draw, islands, wood)
    pad = arena.put(above(islands[end].middle, -1), kind)
    order = draw.wording(
        f"Stand on the {spoken(kind)} that is set in one of the islands.",
        f"Find the island with the {spoken(kind)} in its floor, and stand on that block.",
        f"To win, get on top of the only {spoken(kind)} in the lake.",
    )
    definition = {
        "goal": f"{order} {_lake_rules(wood)}",
        "max_ticks": 3600,
        "start": arena.start({f"{wood}_planks": planks, "iron_axe": 1}),
        "success": _on(pad),
        "never": _UNHURT,
    }
    return Puzzle(
        definition, {"plan": [*_bridging(islands, shortest[end], wood), stand_in(above(pad))], "spare": ["all"]}
    )


def _three_ends(
    draw: Draw, islands: Mapping[lake.Slot, lake.Island], planks: int
) -> tuple[lake.Network, list[lake.Slot]]:
    """Three bare islands far apart that take at least eight bridges, and a network that leaves planks for a climb.

    No network of up to nine bridges leaves more than one plank over, so a careless route runs out.
    """
    shortest: dict[tuple[lake.Slot, ...], lake.Network] = {}
    roomy = set()
    for network in lake.networks(islands, planks, 9):
        bare = sorted(slot for slot in network.reached[1:] if not islands[slot].logs)
        if network.planks >= _CLIMB:
            for ends in combinations(bare, 3):
                shortest.setdefault(ends, network)
                if network.planks > _CLIMB + 1:
                    roomy.add(ends)
    hard = [
        ends
        for ends, network in shortest.items()
        if ends not in roomy
        and len(network.bridges) >= 8
        and all(abs(a[0] - b[0]) + abs(a[1] - b[1]) >= 2 for a, b in combinations(ends, 2))
    ]
    if not hard:
        raise NoRoom
    chosen = draw.choice(hard)
    return shortest[chosen], [slot for slot in shortest[chosen].reached if slot in chosen]


def _expedition(draw: Draw) -> Puzzle:
    buried, wood = draw.combination(_PADS, _WOODS)
    raised = draw.choice([kind for kind in _PADS if kind != buried])
    islands = lake.scatter(draw)
    planks = draw.randint(4, 6)
    network, ends = _three_ends(draw, islands, planks)
    chest, vault, tower = (islands[slot].middle for slot in draw.shuffled(ends))

    arena = _lake(draw, islands, wood)
    arena.chest(chest, {"diamond_pickaxe": 1})
    low = arena.put(above(vault, -1), buried)
    arena.fill((vault[0] - 1, LEVEL - 1, vault[2]), (vault[0] + 1, LEVEL - 1, vault[2]), buried)
    arena.fill(vault, above(vault), "obsidian")
    arena.fill(tower, above(tower), "bedrock")
    high = arena.put(above(tower, 2), raised)

    order = draw.wording(
        "Stand in two places, in either order:", "Visit two spots, in any order:", "Set foot on both of these:"
    )
    goal = (
        f"{order} the {spoken(buried)} that lies under two blocks of obsidian, and the {spoken(raised)} on top of the "
        f"tower. The only chest holds a diamond pickaxe, without which obsidian takes too long. {_lake_rules(wood)} "
        f"You also lose if you break any {spoken(buried)} or {spoken(raised)}."
    )
    plan = [
        *_bridging(islands, network, wood),
        at_cell("withdraw", chest, item="diamond_pickaxe", n=1),
        at_cell("dig", above(vault)),
        at_cell("dig", vault),
        stand_in(vault),
        stand_in((tower[0] + 1, LEVEL, tower[2])),
        stand_in(above(high)) | {"spare": [buried, raised]},
    ]
    definition = {
        "goal": goal,
        "max_ticks": 7000,
        "start": arena.start({f"{wood}_planks": planks, "iron_axe": 1}),
        "success": {"all": [{"ever": _on(low)}, {"ever": _on(high)}]},
        "never": {"any": [_UNHURT, {"mined": {"block": [buried, raised]}}]},
    }
    return Puzzle(definition, {"plan": plan, "spare": ["all"]})


def generate(level: int, draw: Draw) -> Puzzle:
    return (_crossing, _maze, _detour, _expedition)[level - 1](draw)
