"""Where rays meet the figures of a crowd."""

from hewer._jit.compiler import Words, inline, kernel
from hewer._jit.simd import Real, Reals, Whole, anywhere, only, where, whole
from hewer.core.geometry import MISS
from hewer.world.render.camera import GOING_DOWN, GOING_NORTH, GOING_UP, STILL
from hewer.world.render.entities import BITS, Crowd, Figure
from hewer.world.render.models import FIRST_PART, FLAT_ITEM, PART_SHAPE, PART_TILE
from hewer.world.render.paint import opacity_of, texel
from hewer.world.render.shapes import enter_box
from hewer.world.render.tiles import BOTTOM, FRONT, SIDE, TOP

Touch = tuple[Real, Whole, Whole, Whole, Whole, Whole]
"""Where rays meet figures: the distance or MISS, the figure, the side, its tile, and u and v there."""


@inline
def _along(origin: Real, ray: Real, distance: Real, low: float, high: float) -> Whole:
    return min(max(whole((origin + ray * distance - low) * (256 / (high - low + 1e-6))), 0), 255)


@inline
def _touch_part(figure: Figure, n: int, part: int, ray: Reals, atlas: Words, best: Touch) -> Touch:
    """`ray` is in the model's own axes."""
    low = PART_SHAPE[part, 0], PART_SHAPE[part, 1], PART_SHAPE[part, 2]
    high = PART_SHAPE[part, 3], PART_SHAPE[part, 4], PART_SHAPE[part, 5]
    swing = PART_SHAPE[part, 6] * figure.stride
    droop = PART_SHAPE[part, 7]
    fan = PART_SHAPE[part, 8]
    # A limb is sheared, not turned: shearing the ray the other way leaves a plain box.
    x = figure.eye[0]
    y = figure.eye[1] + droop * x
    z = figure.eye[2] + swing * (figure.eye[1] - high[1]) - fan * x
    dx = ray[0]
    dy = ray[1] + droop * dx
    dz = ray[2] + swing * ray[1] - fan * dx
    distance, way = enter_box((x, y, z), (1 / (dx + 1e-20), 1 / (dy + 1e-20), 1 / (dz + 1e-20)), low, high)
    nearer = distance < best[0]
    if not anywhere(nearer):
        return best
    along = _along(z, dz, distance, low[2], high[2])
    u = where(abs(way - STILL) == 1, along, _along(x, dx, distance, low[0], high[0]))
    v = where(abs(way - STILL) == 3, along, 255 - _along(y, dy, distance, low[1], high[1]))
    side = where(way == GOING_DOWN, TOP, where(way == GOING_UP, BOTTOM, where(way == GOING_NORTH, FRONT, SIDE)))
    tile = side + (PART_TILE[part] if PART_TILE[part] >= 0 else figure.tile)
    if figure.model == FLAT_ITEM:
        tile -= side
        if len(atlas) > 0:
            nearer &= opacity_of(texel(atlas, tile, u, v, only(distance > 4, 1))) > 51
    return (
        where(nearer, distance, best[0]),
        where(nearer, n, best[1]),
        where(nearer, side, best[2]),
        where(nearer, tile, best[3]),
        where(nearer, u, best[4]),
        where(nearer, v, best[5]),
    )


@kernel
def touch(crowd: Crowd, bits: int, ray: Reals, wall: Real, atlas: Words) -> Touch:
    """The nearest of some `candidates` before a wall's distance. With an empty atlas, an icon fills its square."""
    zero = whole(0 * wall)
    best = wall, zero, zero, zero, zero, zero
    for n in range(crowd.count):
        figure = crowd.figures[n]
        if bits >> n % BITS & 1 and anywhere(best[0] > figure.near):
            x = ray[0] * figure.cos + ray[2] * figure.sin
            z = ray[2] * figure.cos - ray[0] * figure.sin
            for part in range(FIRST_PART[figure.model], FIRST_PART[figure.model + 1]):
                best = _touch_part(figure, n, part, (x, ray[1] * figure.stretch, z), atlas, best)
    return where(best[0] < wall, best[0], MISS), best[1], best[2], best[3], best[4], best[5]
