"""Takes rays from the eye to the first cell that is not air, by the quickest of three means."""

from hewer._jit.compiler import Bytes, inline
from hewer._jit.simd import Whole, anywhere, only, where
from hewer.core.blocks import AIR, WATER
from hewer.world.render.camera import GOING_DOWN, STILL, Camera
from hewer.world.render.near_faces import NO_TAG, Near, box_exit, tagged_stop
from hewer.world.render.open_space import Land, Stretch, open_air, reach_of
from hewer.world.render.rays import Rays, Stop, cell_at, key_of, place_along, walk
from hewer.world.terrain.climate import SEA

BEYOND = 2**30
"""The key of a ray that meets nothing."""


@inline
def first_stop(
    camera: Camera, land: Land, near: Near, pool: Bytes, rays: Rays, known: tuple[Whole, Stretch], sight: float
) -> Stop:
    """`known` is the rays' tags and their stretch. A ray that meets nothing within `sight` has the key BEYOND."""
    tags, stretch = known
    ray, inverse, _ = rays
    if camera.state != AIR:
        return STILL, camera.place, camera.state
    # A ray that ends near the eye has had its stop written down.
    tagged = tagged_stop(camera, tags, inverse)
    left = tags == NO_TAG
    if not anywhere(left):
        return tagged
    # Any other jumps over what is known to be air, which may take it into the sea.
    reach = min(reach_of(land, rays, stretch), sight)
    open_until = open_air(land, rays, stretch)
    start = min(max(box_exit(near, inverse), open_until), reach)
    place = where(left, place_along(camera, ray, start), tagged[1])
    key = where(left, key_of(start) | GOING_DOWN, tagged[0])
    state = where(left, only((cell_at(place)[1] < SEA) & (start == open_until) & (start > 0), WATER), tagged[2])
    # And then it walks.
    walking = left & (state == AIR) & (start < reach)
    if anywhere(walking):
        key, place, state = walk(camera, pool, inverse, (key, place, state), AIR, key_of(reach), walking)
    return where(left & (key >= key_of(reach)), BEYOND, key), place, state
