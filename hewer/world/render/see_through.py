"""Takes rays on through the cells that are no walls: water, plants, glass, and blocks that do not fill their cells."""

from hewer._jit.compiler import Bytes, Words, inline, kernel
from hewer._jit.simd import Mask, Real, Whole, anywhere, but, first_lane, lane, only, pick, where
from hewer.core import blocks
from hewer.core.blocks import BASE, FLUID, WATER
from hewer.core.geometry import MISS
from hewer.world.render.blending import SPENT, Blend, added, lay
from hewer.world.render.colours import ALL
from hewer.world.render.open_space import WATER_SIGHT, cross_open_water
from hewer.world.render.paint import level_for, opacity_of, scaled, share_of, tinted
from hewer.world.render.rays import Rays, Stop, distance_of, eye_from, is_wall, key_of, walk
from hewer.world.render.scene import Scene
from hewer.world.render.shapes import CROSS, EMPTY, PANE, RAILS, SHAPES, enter_fence, enter_outline, enter_plant
from hewer.world.render.surfaces import Hit, face_texel, light_at, light_colour, shaded

_GLOWS = blocks.any_of("lava", "fire", "torch", "wall_torch")
Layer = tuple[Real, Whole, Whole, Whole]
"""What rays meet in a cell: its distance or MISS, the way that they meet it, its colour and its opacity."""


@inline
def wall_hit(scene: Scene, stop: Stop, walled: Mask) -> Hit:
    """The faces by which some rays have entered their cells."""
    key, place, state = stop
    return where(walled, distance_of(key), MISS), key & 7, place, state, place - pick(scene.camera.steps, key)


@kernel
def _plant(scene: Scene, lit: Bytes, atlas: Words, rays: Rays, stop: Stop, state: int, these: Mask) -> Layer:
    key, place, _ = stop
    width = distance_of(key) * scene.camera.pixel
    distance, leaf = enter_plant(eye_from(scene.camera, place), rays[0], atlas, state, level_for(width * width))
    colour = scaled(leaf, where(place == scene.aimed, 192, ALL))
    if not _GLOWS[state] and anywhere(these & (distance < MISS)):
        colour = tinted(colour, light_colour(scene, light_at(scene, lit, place, these)))
    return distance, 0, colour, opacity_of(leaf)


@inline
def _box(scene: Scene, pool: Bytes, lit: Bytes, atlas: Words, rays: Rays, stop: Stop, state: int, these: Mask) -> Layer:
    place = stop[1]
    if SHAPES[state] == RAILS:
        distance, way = enter_fence(scene.camera, pool, rays[1], place, state)
    else:
        distance, way = enter_outline(scene.camera, pool, rays[1], stop, state, these)
    met = these & (distance < MISS)
    if not anywhere(met):
        return distance, way, 0, 0
    hit = distance, way, place, state, place
    found = face_texel(scene, atlas, rays, hit, scene.ripple if FLUID[state] else 0)[0]
    opacity = opacity_of(found)
    if _GLOWS[state]:
        return distance, way, found, opacity
    if BASE[state] == WATER:  # it mirrors more, and shows less, at a glancing angle
        opacity += (ALL - opacity) * share_of(1 - 4 * abs(rays[0][1])) >> 8
    front = place - pick(scene.camera.steps, way) if SHAPES[state] == PANE else place
    return distance, way, shaded(scene, found, light_colour(scene, light_at(scene, lit, front, met)), way), opacity


@inline
def see_through(
    scene: Scene,
    pool: Bytes,
    lit: Bytes,
    atlas: Words,
    rays: Rays,
    stop: Stop,
    keys: tuple[Whole, Whole],
    before: tuple[Blend, Real, Real],
    going: Mask,
) -> tuple[Stop, Hit, Blend, Real]:
    """Follow the rays that are `going`, from cells that are no walls, until each meets a solid face or ends.

    Args:
        keys: Those before which the rays meet no land, and past which they meet nothing.
        before: The blend so far, the distance from which rays are in water, and that of the entity that they meet.

    Returns:
        Where the rays ended, the solid faces that they met, the blend, and the distance from which they are in water.
    """
    camera = scene.camera
    clear, limit = keys
    blend, wet, entity = before
    solid = 0 * wet + MISS
    solid_way = 0 * limit
    while True:
        key, place, states = stop
        medium = 0 * limit
        left = going
        # A tile seldom stands in more than one kind of block, and for one kind the branches are plain ones.
        while anywhere(left):
            state = lane(states, first_lane(left))
            these = left & (states == state)
            left = but(left, these)
            if SHAPES[state] == EMPTY:
                leaving = these & (wet < MISS)
                murky = share_of(0.3 + (distance_of(key) - wet) * scene.murk_rate)
                blend = added(blend, scene.murk, only(leaving, blend[2] * murky >> 8))
                wet = where(leaving, MISS, wet)
                continue
            if BASE[state] == WATER:
                medium = where(these & (wet < MISS), state, medium)
                these &= wet == MISS
            if SHAPES[state] == CROSS:
                distance, way, colour, opacity = _plant(scene, lit, atlas, rays, stop, state, these)
            else:
                distance, way, colour, opacity = _box(scene, pool, lit, atlas, rays, stop, state, these)
            met = these & (distance < entity)
            if SHAPES[state] == PANE:
                medium = where(these, state, medium)
            elif SHAPES[state] != CROSS and not (_GLOWS[state] or FLUID[state]):
                # This is painted with the walls, in their smooth light.
                ended = met & (opacity == ALL)
                solid = where(ended, distance, solid)
                solid_way = where(ended, way, solid_way)
                going = but(going, ended)
                met = but(met, ended)
            if anywhere(met):
                blend = lay(scene, lit, blend, colour, only(met, opacity), (distance, place), wet)
            if BASE[state] == WATER:
                medium = where(met, state, medium)
                wet = where(met, distance, wet)
        # So far into water, less than SPENT is not murk.
        end = min(limit, key_of(wet + WATER_SIGHT * (1 - SPENT / max(blend[2], SPENT))))
        stop = cross_open_water(camera, rays, stop, clear, going & (wet < MISS))
        going &= (blend[2] > SPENT) & (stop[0] < end)
        if not anywhere(going):
            break
        stop = walk(camera, pool, rays[1], stop, medium, end, going)
        going &= stop[0] < end
        walled = going & is_wall(camera, stop[2])
        solid = where(walled, distance_of(stop[0]), solid)
        going = but(going, walled)
        if not anywhere(going):
            break
    key, place, states = stop
    boxed = solid_way > 0
    front = where(boxed, place, place - pick(camera.steps, key))
    return stop, (solid, where(boxed, solid_way, key & 7), place, states, front), blend, wet
