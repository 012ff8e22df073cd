"""The `visible` mode: what each pixel shows and how far off it is, and the masks that follow from that."""

from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.compiler import Bytes, Shorts, Singles, Words, entry, inline, kernel
from hewer._jit.simd import (
    LANES,
    Mask,
    Real,
    Whole,
    anywhere,
    but,
    first_lane,
    lane,
    load,
    only,
    pick,
    store,
    where,
    whole,
)
from hewer.core import blocks
from hewer.core.blocks import AIR, BASE, FIRST_ENTITY, UNKNOWN, WATER
from hewer.core.geometry import MISS
from hewer.core.observation import DEPTH_STEPS, GRID_SIZE
from hewer.world.chunks.grid import cells
from hewer.world.render.camera import CAMERA, aim
from hewer.world.render.entities import CROWD, candidates, gather
from hewer.world.render.figures import touch
from hewer.world.render.first_stop import BEYOND, first_stop
from hewer.world.render.near_faces import NEAR, tag_faces
from hewer.world.render.open_space import (
    LAND,
    Stretch,
    all_sky,
    cross_open_water,
    land_from,
    reach_of,
    stretches,
    survey,
)
from hewer.world.render.rays import Rays, Stop, cast, distance_of, is_wall, key_of, walk
from hewer.world.render.seen_cells import SEEN, feel, forget, grid_exit, mark, mark_crossed
from hewer.world.render.shapes import enter_outline
from hewer.world.render.tiling import PATCH, TILE, new_words, put_tile, square, tile_at
from hewer.world.sensors.state_kernels import CROSSHAIR, ENTITIES, SINGLES, Span, read_entities
from hewer.world.state import MAX_ENTITIES, VIEW, WorldArray

SCRATCH = np.dtype(
    [
        ("camera", CAMERA),
        ("land", LAND),
        ("near", NEAR),
        ("crowd", CROWD),
        ("seen", SEEN),
        ("shown", "u1", (MAX_ENTITIES,)),
    ],
    align=True,
)
Sight: TypeAlias = Annotated[Any, numba.from_dtype(SCRATCH)]
Scratch = tuple[Annotated[Any, numba.from_dtype(SCRATCH)[::1]], Words]
"""One record, and a word for each pixel."""

_CLEAR = blocks.any_of("glass", "ice", "fence", "oak_fence_gate", "ladder")
_HIDES = (blocks.SOLID & ~_CLEAR) | blocks.any_of("lava")
"""What stops a ray that meets its outline."""


def new_scratch(size: tuple[int, int]) -> Scratch:
    """What `perceive` works in."""
    return np.empty(1, SCRATCH), new_words(size)


@inline
def _see_through(
    sight: Sight, pool: Bytes, rays: Rays, stop: Stop, keys: tuple[Whole, Whole], entity: Real, going: Mask
) -> tuple[Whole, Real, Real]:
    """Follow the rays that are `going`, from cells that are no walls.

    Returns:
        The first state that each shows, how far off that is, and how far off it is stopped. Those may be MISS.
    """
    camera = sight.camera
    inverse = rays[1]
    clear, limit = keys
    shown = 0 * limit
    depth = stopped = shown + MISS
    # Once a ray shows something it goes on only to mark cells, or to find whether an entity is hidden.
    last = where(entity < MISS, limit, min(limit, grid_exit(sight.seen, camera, inverse)))
    while True:
        key, place, states = stop
        mark(sight.seen, place, going)
        walled = going & is_wall(camera, states)
        distance = where(walled, distance_of(key), MISS)
        ended = walled
        medium = states
        left = but(going, walled | (states == AIR))
        while anywhere(left):
            state = lane(states, first_lane(left))
            these = left & (states == state)
            left = but(left, these)
            if not _HIDES[state]:
                these &= (shown == AIR) & (camera.fluid != WATER or BASE[state] != WATER)
            if anywhere(these):
                entered = enter_outline(camera, pool, inverse, stop, state, these)[0]
                met = these & (entered < entity)
                distance = where(met, entered, distance)
                medium = where(but(these, met), AIR, medium)
                ended |= met & _HIDES[state]
        first = (shown == AIR) & (distance < MISS)
        shown = where(first, states, shown)
        depth = where(first, distance, depth)
        stopped = where(ended, distance, stopped)
        end = where(shown == AIR, limit, last)
        stop = cross_open_water(camera, rays, stop, clear, going & (medium == WATER))
        going = but(going & (stop[0] < end), ended)
        if not anywhere(going):
            return shown, depth, stopped
        stop = walk(camera, pool, inverse, stop, medium, end, going)
        going &= stop[0] < end


@inline
def _look(
    sight: Sight, pool: Bytes, row: Whole, column: Whole, known: tuple[Whole, Stretch], crowd: int
) -> tuple[Whole, Real, Real]:
    """What some pixels show, how far off it is, and how far their rays go. Either distance may be MISS."""
    camera = sight.camera
    rays = cast(camera, row, column)
    if all_sky(sight.land, rays, known[1]) and not crowd:
        return AIR, MISS, MISS
    key, place, state = stop = first_stop(camera, sight.land, sight.near, pool, rays, known, VIEW)
    # A ray outside the frame would mark what the camera does not see.
    framed = (row < camera.height) & (column < camera.width)
    stopped = framed & (key < BEYOND)
    walled = stopped & is_wall(camera, state)
    shown = only(walled, state)
    depth = end = where(walled, distance_of(key), MISS)
    if anywhere(walled):
        mark(sight.seen, place, walled)
        mark(sight.seen, place - pick(camera.steps, key), walled)

    figure = 0 * row
    entity = figure + MISS
    if crowd:
        entity, figure, _, _, _, _ = touch(sight.crowd, crowd, rays[0], end, camera.starts[:0])

    going = but(stopped, walled)
    if anywhere(going):
        clear = key_of(land_from(rays, known[1]))
        limit = key_of(min(min(reach_of(sight.land, rays, known[1]), VIEW), entity))
        veil, veil_depth, veil_end = _see_through(sight, pool, rays, stop, (clear, limit), entity, going)
        shown = where(going, veil, shown)
        depth = where(going, veil_depth, depth)
        end = where(going, veil_end, end)

    # An entity shows through the plants and water in front of it.
    left = framed & (entity < end)
    while anywhere(left):
        n = lane(figure, first_lane(left))
        these = left & (figure == n)
        left = but(left, these)
        sight.shown[sight.crowd.figures[n].body] = 1
        shown = where(these, FIRST_ENTITY + sight.crowd.figures[n].kind, shown)
        depth = where(these, entity, depth)
    return shown, depth, min(end, entity)


@kernel
def _look_at_patch(sight: Sight, pool: Bytes, ids: Bytes, depths: Bytes, tags: Words, top: int, left: int) -> None:
    camera = sight.camera
    tops, lefts = square(top, left, TILE)
    first, last = stretches(sight.land, camera, tops, lefts, TILE)
    for n in range(LANES):
        row = top + TILE * (n >> 2)
        column = left + TILE * (n & 3)
        if row < camera.height and column < camera.width:
            rows, columns = square(row, column, 1)
            at = tile_at(camera, row, column)
            known = load(tags, at), (lane(first, n), lane(last, n))
            shown, depth, end = _look(sight, pool, rows, columns, known, candidates(sight.crowd, row, column))
            steps = where(shown == AIR, 255, whole(min(depth * DEPTH_STEPS + 0.5, 254.0)))
            put_tile(ids, camera, row, column, shown, 2)
            put_tile(depths, camera, row, column, steps, 1)
            store(tags, at, key_of(end))  # the tags have been read, and this takes their room


@kernel
def _hide_unseen(grid: Shorts, seen: Bytes) -> None:
    # UNKNOWN has every bit of a state set. An `if` would make a store of each cell on its own.
    for n in range(GRID_SIZE):
        grid[n] |= (seen[n] - 1) & UNKNOWN


@entry
def perceive(
    worlds: WorldArray,
    span: Span,
    size: tuple[int, int],
    scratch: Scratch,
    singles: Singles,
    grid: Shorts,
    images: tuple[Bytes, Bytes],
) -> None:
    """After `sense`: draw the bytes of `ids` and `depth`, mask `blocks`, and list the entities that show."""
    players, first, last, base = span
    height, width = size
    sight = scratch[0][0]
    tags = scratch[1]
    for viewer in range(first, last):
        w = worlds[viewer // players]
        p = viewer % players
        at = viewer - base
        aim(sight.camera, w, p, height, width, 0.0)
        survey(sight.land, sight.camera, w)
        gather(sight.crowd, sight.camera, w, p)
        forget(sight.seen, sight.camera, w.bodies[p])
        for n in range(MAX_ENTITIES):
            sight.shown[n] = 0
        ids = images[0][2 * at * height * width :]
        depths = images[1][at * height * width :]
        tag_faces(sight.near, sight.camera, cells(w), tags, sight.land.close)
        for top in range(0, height, PATCH):
            for left in range(0, width, PATCH):
                _look_at_patch(sight, cells(w), ids, depths, tags, top, left)
        mark_crossed(sight.seen, sight.camera, tags)
        feel(sight.seen, w.bodies[p], singles[at * SINGLES + CROSSHAIR :])
        _hide_unseen(grid[at * GRID_SIZE :], sight.seen.cells[:])
        read_entities(w, p, singles[at * SINGLES + ENTITIES :], sight.shown[:])
