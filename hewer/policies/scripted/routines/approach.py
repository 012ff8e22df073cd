"""Getting within reach of a block or an entity."""

from contextlib import suppress

from hewer.core.geometry import Cell
from hewer.core.options import OptionFailed
from hewer.core.percept import VisibleEntity
from hewer.core.rules import SIZES
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation import astar
from hewer.policies.scripted.navigation.travel import Destination, at_cell, travel
from hewer.policies.scripted.routines import journeys


def approach(body: Body, cell: Cell) -> Routine[None]:
    """Get to where a block is in reach and in plain view."""
    if body.map.aim(body.eye, cell)[0] or not body.supported:
        yield from travel(body, Destination(astar.BESIDE, [at_cell(cell)], 2, patience=400))


def walk_up_to(body: Body, kind: str, within: float) -> Routine[int]:
    """Get near to the nearest entity of a kind, and face it. Returns its id."""
    for attempt in range(12):
        found = [entity for entity in body.now.entities if entity.kind == kind]
        if not found:
            for _ in range(36 if body.now.masked else 0):
                if not any(entity.kind == kind for entity in body.now.entities):
                    yield body.turn(body.yaw + 10, 10)
            if not any(entity.kind == kind for entity in body.now.entities):
                if kind == "player":
                    break
                yield from journeys.wander(body, lambda: any(entity.kind == kind for entity in body.now.entities))
            continue
        if found[0].distance > within or attempt % 3 == 2:
            yield from travel(body, Destination(astar.NEAR, [found[0].pos], within - 1, patience=200))
        x, y, z = found[0].pos
        if (yield from hands.point_at(body, (x, y + 0.9, z), lambda aim: aim.entity == found[0].id)):  # noqa: B023
            return found[0].id
    raise OptionFailed(f"no {kind} within reach")


def entity_with(body: Body, id_: int) -> VisibleEntity | None:
    """The entity that has an id, if the observation shows it."""
    return next((entity for entity in body.now.entities if entity.id == id_), None)


def look_for(body: Body, id_: int) -> Routine[VisibleEntity | None]:
    """The entity that has an id, after turning all round for it, and going to where it was last seen, if need be."""
    found = yield from _turn_for(body, id_)
    if not found and (last := body.sightings.pop(id_, None)):
        goal = Destination(astar.NEAR, [last], 1.5, patience=300, wary=False)
        with suppress(Stuck):
            yield from travel(body, goal, lambda: entity_with(body, id_) is not None)
        found = yield from _turn_for(body, id_)
    return found


def _turn_for(body: Body, id_: int) -> Routine[VisibleEntity | None]:
    for tick in range(76 if body.now.masked else 3):
        if found := entity_with(body, id_):
            return found
        body.state = "looking"
        yield body.turn(body.yaw + 10, 10 if tick < 38 else 35)
    return None


def walk_up_to_one(body: Body, id_: int) -> Routine[str]:
    """Get the crosshair onto the mob that has an id. Returns its kind.

    Raises:
        Stuck: If it is not seen, or cannot be got at.
    """
    reason = "something is always in the way"
    for attempt in range(16):
        if not (mob := (yield from look_for(body, id_))):
            raise Stuck(f"no mob with id {id_} is in sight")
        if mob.distance > 2.8 or attempt % 2:
            try:
                yield from travel(
                    body, Destination(astar.NEAR, [mob.pos], 1.2 if attempt % 4 == 3 else 2, patience=250)
                )
            except Stuck as stuck:
                reason = str(stuck)
                if attempt > 2:
                    break
        x, y, z = (entity_with(body, id_) or mob).pos
        if (yield from hands.point_at(body, (x, y + 0.8 * SIZES[mob.kind][1], z), lambda aim: aim.entity == id_)):
            return mob.kind
    raise Stuck(f"cannot get at the mob with id {id_}: {reason}")
