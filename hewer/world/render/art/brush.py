"""Ways to paint a tile: a 16 x 16 array of RGBA floats from 0 to 255."""

import zlib

import numpy as np

Tile = np.ndarray
Y, X = np.mgrid[:16, :16]
RIM = np.maximum(abs(X - 7.5), abs(Y - 7.5)).astype(int)
"""Square rings: 0 in the middle and 7 at the edge."""


def rgba(colour: int, opacity: float = 255) -> np.ndarray:
    return np.array([colour >> 16, colour >> 8 & 255, colour & 255, opacity], float)


def noise(seed: str, wide: int = 1, tall: int = 1) -> np.ndarray:
    """Values from 0 to 1, in patches of `wide` x `tall`. A plain hash, so that no library's version can change it."""
    shift = 0 if wide == 1 or wide == tall else Y // tall * 7
    bits = ((X + shift) % 16 // wide + 16 * (Y // tall) + zlib.crc32(seed.encode())).astype(np.uint32)
    for multiplier in (0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35):
        bits = (bits ^ bits >> 15) * np.uint32(multiplier)
    return (bits >> 8) / 2**24


def blank() -> Tile:
    return np.zeros((16, 16, 4))


def shaded(tile: Tile, light: np.ndarray | float) -> Tile:
    out = tile.copy()
    out[..., :3] *= np.asarray(light)[..., None]
    return out


def grain(colour: int, contrast: float = 0.1, wide: int = 1, tall: int = 1, opacity: float = 255) -> Tile:
    """A colour in a few tones."""
    tones = np.floor(2.5 * (noise(str(colour), wide, tall) + noise(f"{colour} fine"))) / 2 - 1
    return shaded(np.tile(rgba(colour, opacity), (16, 16, 1)), 1 + contrast * tones)


def over(tile: Tile, where: np.ndarray, paint: Tile | int) -> Tile:
    return np.where(where[..., None], grain(paint, 0.06) if isinstance(paint, int) else paint, tile)


def area(x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
    return (x0 <= X) & (x1 > X) & (y0 <= Y) & (y1 > Y)


def disc(x: float, y: float, wide: float, tall: float | None = None) -> np.ndarray:
    return ((X - x) / wide) ** 2 + ((Y - y) / (tall or wide)) ** 2 <= 1


def stroke(*path: float, width: float = 0.75) -> np.ndarray:
    """The texels near a line through the points x0, y0, x1, y1, ..."""
    near = np.zeros((16, 16), bool)
    for at in range(0, len(path) - 2, 2):
        x, y, dx, dy = path[at], path[at + 1], path[at + 2] - path[at], path[at + 3] - path[at + 1]
        along = np.clip(((X - x) * dx + (Y - y) * dy) / (dx * dx + dy * dy), 0, 1)
        near |= np.hypot(X - x - along * dx, Y - y - along * dy) <= width
    return near


def sketch(base: Tile, rows: str, **palette: int) -> Tile:
    """Paint a square of letters, stretched over the tile. Rows are parted by spaces, and a dot paints nothing."""
    letters = np.array([list(row) for row in rows.split()])
    letters = letters[Y * len(letters) // 16, X * len(letters[0]) // 16]
    for letter, colour in palette.items():
        base = over(base, letters == letter, colour)
    return base


def layers(*parts: tuple[np.ndarray, int]) -> Tile:
    """Shapes laid on a clear tile in order, each lit from the upper left."""
    tile = blank()
    for where, colour in parts:
        padded = np.pad(where, 1)
        lit = ~(padded[:-2, 1:-1] & padded[1:-1, :-2])
        dim = ~(padded[2:, 1:-1] & padded[1:-1, 2:])
        tile = over(tile, where, shaded(grain(colour, 0.05), 1 + 0.14 * lit - 0.3 * dim))
    return tile
