"""The colours of a tile of pixels, or on a GPU of one. Nothing here allocates or keeps state."""

from hewer._jit.compiler import Bytes, Words, inline
from hewer._jit.simd import Mask, Real, Reals, Whole, anywhere, look_up, where, whole
from hewer.core.blocks import AIR, LAVA
from hewer.core.geometry import MISS
from hewer.world.render.colours import added, either, mixed, tinted, unit
from hewer.world.render.scene import Scene
from hewer.world.render.shapes import BOX, CROSS, EMPTY, PANE, RAILS, SHAPE, TRAITS, WALL, WATERY, enter_shape
from hewer.world.render.sky import haze, heavens
from hewer.world.render.surfaces import daylit, face, figures, plant
from hewer.world.render.tracing import Rays, axis_of, cast, distance_of, key_of, state_at, step_of, walk
from hewer.world.state import VIEW

_FOG_START = 0.62 * VIEW
_WATER_SIGHT = 20.0
_SPENT = 0.04
Blend = tuple[Reals, Real, Real]
"""The colour so far, the share of light that still gets through, and the share that the fog has given to the sky."""


@inline
def _fog(distance: Real) -> Real:
    return unit((distance - _FOG_START) * (1 / (VIEW - _FOG_START)))


@inline
def _murk(scene: Scene) -> Reals:
    return scene.murk[0], scene.murk[1], scene.murk[2]


@inline
def _murkiness(scene: Scene, depth: Real) -> Real:
    return depth * (1 / 1.5 if scene.fluid == LAVA else 1 / _WATER_SIGHT)


@inline
def _lay(scene: Scene, lit: Bytes, blend: Blend, paint: tuple[Reals, Real], at: tuple[Real, Whole], wet: Real) -> Blend:
    """Put a colour and opacity, at a distance and lit from a place, under all that is before it."""
    (total, through, fogged), (colour, opacity), (distance, front) = blend, paint, at
    if anywhere(wet < MISS):
        drowned = mixed(tinted(colour, (0.6, 0.8, 1.0)), _murk(scene), unit(_murkiness(scene, distance - wet)))
        colour = either(wet < MISS, drowned, colour)
    share, fog = through * opacity, _fog(min(distance, wet))
    if anywhere(share * fog > 0):
        fogged += share * fog * daylit(scene, lit, front)
    return added(total, colour, share * (1 - fog)), through - share, fogged


@inline
def _pass_through(
    scene: Scene,
    pool: Bytes,
    lit: Bytes,
    atlas: Words,
    rays: Rays,
    stop: tuple[Whole, Whole, Whole, Whole, Mask],
    before: tuple[Blend, Real, Real],
) -> tuple[Blend, Real, Whole]:
    """Cross a cell that is no wall. Returns the blend, the distance from which rays are in water, and their medium."""
    (key, place, state, traits, going), (blend, wet, furthest) = stop, before
    shape, distance, front = where(going, traits & SHAPE, WALL), distance_of(key), place
    watery, pane, leaving = going & (traits & WATERY != 0), shape == PANE, (shape == EMPTY) & (wet < MISS)
    if anywhere(leaving):
        share = where(leaving, blend[1] * unit(0.3 + _murkiness(scene, distance - wet)), 0.0)
        blend, wet = (added(blend[0], _murk(scene), share), blend[1] - share, blend[2]), where(leaving, MISS, wet)
    swimming = watery & (wet < MISS)
    boxed = ((shape == BOX) | (shape == RAILS)) ^ swimming
    colour, opacity = _murk(scene), 0 * distance
    if anywhere(boxed | pane):
        inside, axis = enter_shape(scene.camera, pool, place, state, traits, rays[1])
        drawn = (boxed & (inside >= 0)) | (pane & (step_of(key) != 0))
        distance, front = where(boxed, inside, distance), where(pane, place - step_of(key), place)
        if anywhere(drawn):
            hit = distance, where(boxed, axis, axis_of(key)), front
            colour, opacity = face(scene, lit, atlas, rays, (place, state, traits), hit, drawn)
            opacity = where(drawn, opacity, 0.0)
    crossed = shape == CROSS
    if anywhere(crossed):
        leaf, cover, far = plant(scene, lit, atlas, rays[0], (place, state, traits), distance)
        colour, opacity = either(crossed, leaf, colour), where(crossed, cover, opacity)
        distance = where(crossed, far, distance)
    opacity = where(distance <= furthest, opacity, 0.0)
    diving = watery & (opacity > 0)
    # Water mirrors more, and shows less, at a glancing angle.
    opacity = where(diving, opacity + (1 - opacity) * unit(1 - 4 * abs(rays[0][1])), opacity)
    blend = _lay(scene, lit, blend, (colour, opacity), (distance, front), wet)
    return blend, where(diving, distance, wet), where(pane | swimming | diving, state, AIR)


@inline
def shade(scene: Scene, pool: Bytes, lit: Bytes, atlas: Words, row: Whole, column: Whole, crowded: bool) -> Whole:
    """Red, green and blue in a word's low three bytes. `crowded` says that these pixels may show an entity."""
    camera, dived = scene.camera, scene.fluid != AIR
    rays, stops, reach = cast(scene, row, column)
    ray, nothing = rays[0], 0 * rays[0][0]
    skin, furthest = (
        figures(scene, atlas, ray, row, column) if crowded else ((nothing, nothing, nothing), nothing + MISS)
    )
    reach, wet = min(reach, key_of(furthest)), nothing + (0.0 if dived else MISS)
    blend, medium, going = ((nothing, nothing, nothing), nothing + 1, nothing), 0 * row, nothing == 0
    walking = going & (scene.here == AIR)
    while True:
        limit = min(reach, key_of(wet + _WATER_SIGHT))  # so far into water, all is murk
        key, place, _ = stops = walk(camera, pool, rays, stops, medium, limit, walking)
        state = state_at(camera, pool, place)
        traits = look_up(TRAITS, state)
        going &= (key <= limit) & (traits & SHAPE != WALL)
        if not anywhere(going):
            break
        stop = key, place, state, traits, going
        blend, wet, medium = _pass_through(scene, pool, lit, atlas, rays, stop, (blend, wet, furthest))
        walking = going = going & (blend[1] >= _SPENT)

    # Every ray has now ended, so all the tile's walls are painted at once.
    unspent, walled = blend[1] >= _SPENT, key <= limit
    colour, front, distance = skin, where(walled, place - step_of(key), place), distance_of(key)
    if anywhere(unspent & walled):
        hit = distance, axis_of(key), front
        colour = either(walled, face(scene, lit, atlas, rays, (place, state, traits), hit, unspent & walled)[0], skin)
    opacity = where(unspent & (walled | (furthest < MISS)), 1.0, 0.0)
    total, through, sky = _lay(scene, lit, blend, (colour, opacity), (where(walled, distance, furthest), front), wet)
    through = where(through >= _SPENT, through, 0.0)
    if anywhere(through > 0):
        clear = where(wet < MISS, _fog(wet), 1.0)
        total, distant = added(total, _murk(scene), through * (1 - clear)), (wet == MISS) & (limit == key_of(VIEW))
        sky += through * where(distant, daylit(scene, lit, place), clear)
    if dived:
        total, sky = mixed(total, _murk(scene), 0.25), 0.75 * sky
    if anywhere(sky > 0):
        plain = haze(scene.sky, ray)
        total = added(total, mixed(plain, heavens(scene.sky, camera, atlas, ray, plain), sky * sky * sky * sky), sky)
    return min(whole(total[0]), 255) | min(whole(total[1]), 255) << 8 | min(whole(total[2]), 255) << 16
