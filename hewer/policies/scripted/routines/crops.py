"""Growing a crop: till, sow, wait and reap."""

from contextlib import suppress

from hewer.core import blocks
from hewer.core.action import NOOP
from hewer.core.blocks import AIR, BLOCK, RIPE, VARIANT
from hewer.core.geometry import Cell
from hewer.core.options import OptionFailed
from hewer.core.sources import SEEDS
from hewer.policies.scripted import hands
from hewer.policies.scripted.body import Body, Routine, Stuck
from hewer.policies.scripted.navigation.travel import at_cell
from hewer.policies.scripted.routines import journeys, place
from hewer.policies.scripted.routines.approach import approach
from hewer.policies.scripted.routines.drops import DropTracker
from hewer.policies.scripted.routines.standpoints import eye_at, in_view, take_stand

_TILLABLE = blocks.any_of("grass_block", "dirt", "farmland")
_WATER = blocks.any_of("water")
_LEGS_TO_WATER = 8


def till(body: Body, soil: Cell, hoe: str) -> Routine[None]:
    """A hoe works on any face, and seeds on the top alone, so till only from where the top shows."""
    voxel_map = body.map
    above = (soil[0], soil[1] + 1, soil[2])

    def sees_the_top(spot: Cell) -> bool:
        # An edge of the top may be in reach when no point that the hoe would be aimed at is.
        return bool(hands.click_points(body, above, eye_at(spot), on_floor=True)) and in_view(body, spot, soil)

    voxel_map.ban(soil)  # so that the way there is not dug through it
    yield from take_stand(body, above, sees_the_top, set())
    if not (yield from body.inspect(above)) or voxel_map.at(*above) != AIR:
        yield from hands.dig(body, above)
    if not hands.click_points(body, above, body.eye, on_floor=True):
        yield from take_stand(body, above, sees_the_top, {body.cell})
    if not hands.click_points(body, above, body.eye, on_floor=True):
        raise Stuck(f"nothing could be sown at {above}")
    yield from body.hold(hoe)
    voxel_map.unban(soil)
    voxel_map.own_blocks.add(soil)
    yield from hands.use_block(body, soil)


def _sow(body: Body, soil: Cell, seed: str, hoe: str) -> Routine[None]:
    if body.map.at(*soil) != BLOCK["farmland"]:
        yield from till(body, soil, hoe)
    yield from place.put(body, (soil[0], soil[1] + 1, soil[2]), seed, on_floor=True)


def farm(body: Body, crop: str, drops: DropTracker) -> Routine[None]:
    """Reap, feed, sow or wait, whichever is next for a crop, until the option ends.

    Raises:
        OptionFailed: If none grows near, and there is no seed or no hoe.
    """
    voxel_map = body.map
    seed = SEEDS[crop]
    growing = blocks.any_of(crop)
    yield from journeys.leave_protected_ground(body)
    for _ in range(_LEGS_TO_WATER if body.now.count(seed) and not body.now.count("bone_meal") else 0):
        if not voxel_map.nearest(growing | _WATER, body.cell):
            yield from journeys.scout(body, _WATER, lambda: bool(voxel_map.nearest(_WATER, body.cell)))
    while True:
        plants = voxel_map.nearest(growing, body.cell)
        hoe = next((item for item in body.now.inventory if item.endswith("_hoe")), None)
        ripe = [cell for cell in plants if VARIANT[voxel_map.at(*cell)] == RIPE]
        with suppress(Stuck):
            if ripe:
                body.state = "reaping"
                voxel_map.own_blocks.add(ripe[0])
                yield from approach(body, ripe[0])
                yield from hands.dig(body, ripe[0])
                yield from drops.pick_up()
            elif plants and body.now.count("bone_meal"):
                yield from approach(body, plants[0])
                yield from body.hold("bone_meal")
                yield from hands.use_block(body, plants[0])
            elif hoe and body.now.count(seed) and (soil := _best_soil(body)):
                body.state = "sowing"
                try:
                    yield from _sow(body, soil, seed, hoe)
                finally:
                    voxel_map.ban(soil)
            elif plants:
                body.state = "waiting for the crop"
                for _ in range(100):
                    yield body.face(at_cell(plants[body.now.tick // 100 % len(plants)]))
            elif hoe and body.now.count(seed):
                yield from journeys.scout(body, _TILLABLE, lambda: bool(_best_soil(body)))
            else:
                raise OptionFailed(f"no {crop} grows near, and sowing it needs {seed} and a hoe")
        yield NOOP


def _best_soil(body: Body) -> Cell | None:
    """Open soil, beside water if any is near, since a watered crop grows twice as fast."""
    voxel_map = body.map
    shores = [((x, y, z), 0) for x, y, z in voxel_map.nearest(_WATER, body.cell)[::8]]
    for near, climb in (*shores, (body.cell, 1)):
        for x, y, z in voxel_map.nearest(_TILLABLE, near, 4, climb):
            if blocks.REPLACEABLE[state := voxel_map.at(x, y + 1, z)] and not blocks.FLUID[state]:
                return x, y, z
    return None
