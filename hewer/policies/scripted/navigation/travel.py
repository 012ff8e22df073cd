"""Getting to a goal: search, walk a segment, and search again with what has been seen since."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from hewer.core.action import NOOP
from hewer.core.blocks import BASE, LAVA, NAMES, UNKNOWN
from hewer.core.geometry import Cell, Vec
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar, avoid_players
from hewer.policies.scripted.navigation.limits import EVERY_BLOCK, FREE, SCAFFOLD, Limits
from hewer.policies.scripted.navigation.move_costs import MAX_DANGERS, OPEN, OPENS
from hewer.policies.scripted.navigation.path_follower import follow, passage, peer

_BERTH = {"skeleton": 18.0, "creeper": 7.0, "zombie": 4.0, "spider": 4.0}
"""How many blocks a path keeps from each kind of monster."""
_TRIAL_NODES = 8000
"""The most nodes of a search for a gentler way than the option allows."""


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
    climb: bool = False
    """Build up to it rather than dig."""
    hope: int = 240
    """Ticks to look further for a gentle way, under `visible` or where a rough one would spend dear blocks."""


def at_cell(cell: Cell) -> Vec:
    """The point at which a player stands in the middle of a cell."""
    return cell[0] + 0.5, cell[1], cell[2] + 0.5


def set_up_search(body: Body, goal: Destination, limits: Limits | None = None) -> None:
    """Tell the search its goal, and what each step costs as things now stand, within limits or else the option's."""
    policy = body.map.policy
    state = body.searches[0]
    body.map.price(body.now.inventory, sum(body.spare_blocks().values()), limits or body.map.limits)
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


def _search(body: Body, goal: Destination, limits: Limits) -> Routine[tuple[int, list[Cell]]]:
    """Search from where the player stands, within each tick's share of nodes."""
    for _ in range(30):
        if body.supported or body.cell != body.now.cell:
            break
        yield NOOP
    if body.searched_on == body.now.tick:
        yield NOOP
    set_up_search(body, replace(goal, tunnel=False) if limits.spared is EVERY_BLOCK else goal, limits)
    if limits is not body.map.limits:
        body.searches[0]["limit"] = min(body.searches[0]["limit"], _TRIAL_NODES)
    body.searched += 1
    astar.begin(body.searches, body.cell)
    while (result := astar.advance(body.map.maps, body.map.rules, body.searches, body.node_budget)) == astar.SEARCHING:
        body.state = "searching"
        yield NOOP
    body.searched_on = body.now.tick
    if result == astar.PARTIAL and limits is body.map.limits:
        body.gave_up += 1
    length = astar.trace(body.searches, body.path)
    return result, [(x, y, z) for x, y, z in body.path[:length][::-1].tolist()]


def _gentler_limits(body: Body, goal: Destination) -> list[Limits]:
    """The limits to try before the option's own, the strictest first."""
    voxel_map = body.map
    own = voxel_map.limits
    if not voxel_map.careful:
        return []
    found = [FREE]
    if goal.climb and own.builds:
        found.append(Limits(EVERY_BLOCK))
    if voxel_map.lookalikes.any():
        found.append(own._replace(spared=own.spared | voxel_map.lookalikes))
    return [limits for limits in found if not limits.same_as(own)]


def _obstacle(body: Body, goal: Destination, end: Cell) -> str:
    """What stops a way at the nearest cell that it gets to, as the end of a reason."""
    if goal.kind in (astar.AWAY, astar.BELOW, astar.SKY) or not body.map.careful:
        return ""
    voxel_map = body.map
    x, y, z = end
    target = min(goal.targets, key=lambda point: math.dist(point, at_cell(end)))
    dx, dz = target[0] - x - 0.5, target[2] - z - 0.5
    rise = 0 if goal.kind == astar.FLAT else round(target[1] - y)
    if not voxel_map.limits.builds:
        means = ", and nothing may be broken or placed"
    else:
        means = "" if body.spare_blocks() else ", and no block is held to build with"
    if max(abs(dx), abs(dz)) < 1:
        cells = [(x, y + 2, z)] if rise > 0 else [(x, y - 1, z)]
    else:
        i, k = (x + int(math.copysign(1, dx)), z) if abs(dx) > abs(dz) else (x, z + int(math.copysign(1, dz)))
        cells = [(i, y + 1, k), (i, y, k)]
    for cell in cells:
        state = voxel_map.at(*cell)
        if state != UNKNOWN and not OPEN[state] and not OPENS[state]:
            spared = ", which is to be spared," if voxel_map.limits.spared[state] and voxel_map.limits.builds else ""
            return f"; the {NAMES[state]} at {cell}{spared} is in the way{means}"
    i, _, k = cells[-1]
    if BASE[voxel_map.at(i, y - 1, k)] == LAVA:
        return f"; the lava at {(i, y - 1, k)} is in the way{means}"
    if not voxel_map.footing((i, y, k)) and (i, k) != (x, z):
        return f"; there is a drop at {(i, y - 1, k)}{means}"
    return f"; it is {rise} blocks above {end}{means}" if rise > 1 else f"; the nearest that it gets is {end}{means}"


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
    closest = body.cell
    gentler = _gentler_limits(body, goal)
    hopeless: set[int] = set()

    def stalled() -> bool:
        nonlocal nearest, since, closest
        gap = astar.gap_to_goal(body.searches, *body.cell)
        if gap < nearest - 0.4:
            nearest = gap
            closest = body.cell
            since = body.now.tick
        # A whole path that is known may be a long way round.
        return body.now.tick - since > goal.patience * (3 if result == astar.FOUND else 1)

    def pause() -> bool:
        nonlocal stopped
        stopped = until is not None and until()
        return stopped or stalled()

    def search() -> Routine[tuple[int, list[Cell]]]:
        """Take the gentlest way that gets there, or that leads to the edge of the map and may."""
        for n, limits in enumerate(gentler):
            result, path = yield from _search(body, goal, limits)
            best = min(nearest, astar.gap_to_goal(body.searches, *body.cell))
            onward = astar.gap_to_goal(body.searches, *path[-1]) < best - (0 if body.now.masked else 3)
            dear = any(item not in SCAFFOLD or item in body.materials for item in body.spare_blocks())
            hoping = (body.now.masked or dear) and n not in hopeless and body.now.tick - since < goal.hope
            if result == astar.FOUND or (result == astar.FRONTIER and (onward or hoping)):
                return result, path
            hopeless.add(n)
        return (yield from _search(body, goal, body.map.limits))

    while True:
        result, path = yield from search()
        if result == astar.FOUND and len(path) == 1:
            return True
        if result == astar.NO_PATH or (result == astar.PARTIAL and len(path) < 3):
            raise Stuck(f"unreachable: there is no path{_obstacle(body, goal, path[-1])}")
        if stalled():
            raise Stuck(f"unreachable: no path leads any nearer{_obstacle(body, goal, closest)}")
        steps = len(path) - 1
        if result == astar.FRONTIER:
            # The last step is into the unknown, and more of the way will be in view before it is reached.
            steps = math.ceil((steps - 1) * 0.6)
            if steps == 0:
                yield from _peer(body, path[0], path[1])
                continue
        yield from follow(body, path, min(steps, 6 if body.map.policy["tunnel"] and body.now.masked else 40), pause)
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
