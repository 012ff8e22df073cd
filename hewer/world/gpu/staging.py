"""What the CPU packs for a GPU's frame: each world's scene, and the bands of cells and light that have changed."""

from hewer._jit.compiler import Bytes, Ints, entry, inline, kernel
from hewer._jit.intrinsics import bytes_at, claim, copy_bytes
from hewer.world.chunks.prefetch import call_for
from hewer.world.render.daylight import Styles
from hewer.world.render.entities import FIGURE
from hewer.world.render.scene import SCENE, Scenes, set_scene
from hewer.world.render.stamps import MAX_STAMPS, STAMP
from hewer.world.state import BAND, MAX_ENTITIES, World, WorldArray, offset_of

_SCENE = SCENE.itemsize
_FIGURE = FIGURE.itemsize
_STAMP = STAMP.itemsize
_HUD = offset_of(SCENE, "hud")
_FIGURES = _HUD - MAX_ENTITIES * _FIGURE
_HUD_HEAD = SCENE["hud"].itemsize - MAX_STAMPS * _STAMP
Parcel = tuple[Ints, Ints, Bytes]
"""How many rows have been claimed, where each goes or -1, and the rows, of BAND bytes.

A place counts bytes through all the worlds' pools, and then on through their scenes.
"""


@inline
def _stirred(w: World) -> int:
    """How many bands have changed since they were last packed."""
    count = 0
    for band in range(w.pool_size // BAND):
        count += w.stirred[band]
    return count


@kernel
def _pack_bands(w: World, i: int, parcel: Parcel, row: int) -> None:
    _, places, rows = parcel
    pool = bytes_at(w.pool, 2 * w.pool_size)
    for band in range(w.pool_size // BAND):
        for half in range(2 * w.stirred[band]):
            start = half * w.pool_size + band * BAND
            places[row] = 2 * i * w.pool_size + start
            copy_bytes(rows, row * BAND, pool, start, BAND)
            row += 1
        w.stirred[band] = False


@entry
def pack(
    worlds: WorldArray,
    styles: Styles,
    span: tuple[int, int],
    size: tuple[int, int],
    scratch: Scenes,
    parcel: Parcel,
    packed: Bytes,
) -> None:
    """Add those of a range of worlds that are not yet `packed`, as far as they fit. Threads may share a parcel."""
    claimed, places, rows = parcel
    first, last = span
    scene = scratch[0]
    for i in range(first, last):
        if packed[i]:
            continue
        w = worlds[i]
        call_for(worlds, i, last)
        set_scene(scene, w, 0, styles[i], size[0], size[1], 0.0)
        head = (_FIGURES + scene.crowd.count * _FIGURE - 1) // BAND + 1
        count = head + (_HUD_HEAD + scene.hud.count * _STAMP - 1) // BAND + 1
        bands = _stirred(w)
        row = claim(claimed, count + 2 * bands)
        if row + count + 2 * bands > len(places):
            for unused in range(row, len(places)):
                places[unused] = -1
            return
        for n in range(count):
            start = n * BAND if n < head else _HUD + (n - head) * BAND
            places[row + n] = 2 * len(worlds) * w.pool_size + i * _SCENE + start
            copy_bytes(rows, (row + n) * BAND, bytes_at(scratch.ctypes.data, _SCENE), start, BAND)
        if bands:
            _pack_bands(w, i, parcel, row + count)
        packed[i] = True
