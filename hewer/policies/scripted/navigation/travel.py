"""Getting to a goal: search, walk a segment, and search again with what has been seen since."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hewer.core.action import NOOP
from hewer.core.blocks import UNKNOWN
from hewer.core.geometry import Cell, Vec
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar, avoid_players
from hewer.policies.scripted.navigation.move_costs import MAX_DANGERS
from hewer.policies.scripted.navigation.path_follower import follow, passage, peer

_BERTH = {"skeleton": 18.0, "creeper": 7.0, "zombie": 4.0, "spider": 4.0}
"""How many blocks a path keeps from each kind of monster."""


@dataclass(frozen=True)
class Destination:
    """Any one of some targets, met in the way that `kind` says.

    NEAR: within `radius`. FLAT: the same, at any height. AWAY: at least `radius` off. BESIDE: next to
    a block, or up to `radius` under it. PICK_UP: close enough to a drop. BELOW: at or under the target's
    level. SKY: at or over its level, with no roof.
    """

    kind: int
    targets: Sequence[Vec]
    radius: float = 0.0
    tunnel: bool = False
    """Dig into unseen cells as if they were stone, and do not walk toward them for a look."""
    greed: float = 6.0
    """Ticks that the search expects each remaining block to take. Above the truth, it is quick rather than exact."""
    patience: int = 700
    """Ticks without getting nearer after which the goal counts as unreachable."""
    wary: bool = True
    """Keep away from monsters."""


def at_cell(cell: Cell) -> Vec:
    """The point at which a player stands in the middle of a cell."""
    return cell[0] + 0.5, cell[1], cell[2] + 0.5


def set_up_search(body: Body, goal: Destination) -> None:
    """Tell the search its goal, and what each step costs as things now stand."""
    policy = body.map.policy
    state = body.searches[0]
    body.map.price(body.now.inventory, body.keep)
    dangers = [(*mob.pos, _BERTH[mob.kind]) for mob, _ in body.monsters.values() if goal.wary]
    if goal.tunnel:
        dangers += [(*seen.pos, 2.5) for seen in avoid_players.others(body)]
    del dangers[MAX_DANGERS:]
    policy["tunnel"] = goal.tunnel
    policy["dangers_used"] = len(dangers)
    if dangers:
        policy["dangers"][: len(dangers)] = dangers
    targets = goal.targets[: astar.MAX_TARGETS]
    state["targets"][: len(targets)] = targets
    state["targets_used"] = len(targets)
    state["kind"] = goal.kind
    state["radius"] = goal.radius
    state["greed"] = goal.greed
    state["limit"] = astar.MAX_NODES if goal.patience > 200 else 3000


def _search(body: Body, goal: Destination) -> Routine[tuple[int, list[Cell]]]:
    """Search from where the player stands, within each tick's share of nodes."""
    for _ in range(30):
        if body.supported or body.cell != body.now.cell:
            break
        yield NOOP
    if body.searched_on == body.now.tick:
        yield NOOP
    set_up_search(body, goal)
    body.searched += 1
    astar.begin(body.searches, body.cell)
    while (result := astar.advance(body.map.maps, body.map.rules, body.searches, body.node_budget)) == astar.SEARCHING:
        body.state = "searching"
        yield NOOP
    body.searched_on = body.now.tick
    if result == astar.PARTIAL:
        body.gave_up += 1
    length = astar.trace(body.searches, body.path)
    return result, [(x, y, z) for x, y, z in body.path[:length][::-1].tolist()]


def travel(body: Body, goal: Destination, until: Callable[[], bool] | None = None) -> Routine[bool]:
    """Go to a destination.

    Args:
        body: The player.
        goal: Where to go.
        until: Asked after each step whether to stop.

    Returns:
        True at the goal, or False if `until` said to stop.

    Raises:
        Stuck: If the goal is unreachable.
    """
    nearest = math.inf
    since = body.now.tick
    stopped = False

    def stalled() -> bool:
        nonlocal nearest, since
        gap = astar.gap_to_goal(body.searches, *body.cell)
        if gap < nearest - 0.4:
            nearest = gap
            since = body.now.tick
        # A whole path that is known may be a long way round.
        return body.now.tick - since > goal.patience * (3 if result == astar.FOUND else 1)

    def pause() -> bool:
        nonlocal stopped
        stopped = until is not None and until()
        return stopped or stalled()

    while True:
        result, path = yield from _search(body, goal)
        if result == astar.FOUND and len(path) == 1:
            return True
        if result == astar.NO_PATH or (result == astar.PARTIAL and len(path) < 3):
            raise Stuck("unreachable: there is no path")
        if stalled():
            raise Stuck("unreachable: no path leads any nearer")
        steps = len(path) - 1
        if result == astar.FRONTIER:
            # The last step is into the unknown, and more of the way will be in view before it is reached.
            steps = math.ceil((steps - 1) * 0.6)
            if steps == 0:
                yield from _peer(body, path[0], path[1])
                continue
        yield from follow(body, path, min(steps, 6 if goal.tunnel and body.now.masked else 40), pause)
        if stopped:
            return False
        if result == astar.FOUND and body.cell == path[-1] and goal.kind != astar.SKY:
            return True


def _peer(body: Body, a: Cell, b: Cell) -> Routine[None]:
    """Get sight of what a step depends on, and ban the step if that fails."""
    for cell in (*passage(a, b), (b[0], b[1] - 1, b[2])):
        if body.map.at(*cell) == UNKNOWN:
            if not (yield from peer(body, a, b, cell)):
                body.map.ban(b)
            return
    body.map.ban(b)
