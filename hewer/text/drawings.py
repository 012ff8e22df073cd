"""Blocks drawn as letters: a box layer by layer, and a map from above. North is up, and east is to the right."""

import itertools
import math
import string
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from hewer.core.blocks import AIR, REPLACEABLE, UNKNOWN
from hewer.core.geometry import Cell
from hewer.core.rules import HEIGHT
from hewer.text.memory import Memory
from hewer.text.words import LABELS, feet

MAP_SIDE = 33
"""The most letters along each side of a map. A wider one shows only every few columns."""
_LISTED = 12
"""The legend gives the cells of a block that is in no more than this many."""
_AXES = "Columns are x (east is right) and rows are z (south is down)."
_OTHER = "*"


def _letters(states: np.ndarray) -> dict[str, str]:
    """A capital for each kind of block, the commonest first. It is one from the block's name, where one is free."""
    counts = Counter(LABELS[state] for state in states.ravel().tolist() if state not in (AIR, UNKNOWN))
    letters: dict[str, str] = {}
    for label, _ in counts.most_common():
        liked = "".join(word[0] for word in label.split("_")) + label.replace("_", "") + string.ascii_lowercase
        free = (letter for letter in liked.upper() if letter.isalpha() and letter not in letters.values())
        letters[label] = next(free, _OTHER)
    return letters


def _symbols(states: np.ndarray, in_view: np.ndarray, letters: dict[str, str]) -> np.ndarray:
    marks = letters | {"air": ".", "unknown": "?"}
    seen = np.array([marks.get(label, _OTHER) for label in LABELS])
    remembered = np.array([mark.lower().replace(".", ",") for mark in seen])
    return np.where(in_view, seen[states], remembered[states])


def _key(symbols: np.ndarray) -> str:
    """What the marks that are not capitals mean, for those that a drawing has."""
    used = set(symbols.ravel().tolist())
    meanings = {".": "air", ",": "air when last seen", "?": "never seen", "@": "you"}
    parts = [f"'{mark}' is {meaning}" for mark, meaning in meanings.items() if mark in used]
    if any(mark.islower() for mark in used):
        parts.append("a small letter is a block that is only remembered")
    return f" {'; '.join(parts)}." if parts else ""


def _legend(letter: str, label: str, cells: Sequence[Cell]) -> str:
    """Counting columns in a wide drawing goes wrong easily, so a rare block's cells are spelt out."""
    where = f"at {', '.join(map(str, cells))}" if len(cells) <= _LISTED else f"in {len(cells)} cells"
    return f"{letter} is {label}, {where}"


def _grid(symbols: np.ndarray, xs: Sequence[int], zs: Sequence[int]) -> list[str]:
    width = max(len(str(cell)) for cell in (*xs, *symbols.ravel().tolist()))
    margin = max(len(f"z={z}") for z in zs)

    def row(head: str, cells: Iterable[object]) -> str:
        return " ".join([head.ljust(margin), *(str(cell).rjust(width) for cell in cells)])

    return [row("x=", xs), *(row(f"z={z}", line) for z, line in zip(zs, symbols.tolist(), strict=True))]


def box_drawing(memory: Memory, corner: Cell, shape: tuple[int, int, int]) -> str:
    """The layers of a box from the bottom up, with a legend. Layers that are alike are drawn once."""
    x, y, z = corner
    states = memory.blocks.read(corner, shape)
    letters = _letters(states)
    symbols = _symbols(states, memory.in_view(corner, shape), letters)
    px, py, pz = feet(memory.now)
    own = (py - y, pz - z, px - x)
    if all(0 <= index < length for index, length in zip(own, shape, strict=True)) and REPLACEABLE[states[own]]:
        symbols[own] = "@"

    lines = [_AXES + _key(symbols)]
    labels = np.array(LABELS)[states]
    for label, letter in letters.items():
        cells = [(x + i, y + j, z + k) for j, k, i in np.argwhere(labels == label).tolist()]
        lines.append(_legend(letter, label, cells))
    holes = [(x + i, y + j, z + k) for j, k, i in np.argwhere(states == AIR).tolist()]
    if 0 < len(holes) <= min(_LISTED, states.size // 4):
        lines.append(_legend(".", "air", holes))
    for _, alike in itertools.groupby(range(shape[0]), key=lambda j: symbols[j].tobytes()):
        first, *rest = alike
        head = f"y={y + first} to {y + rest[-1]}" if rest else f"y={y + first}"
        layer = symbols[first]
        if (layer == layer[0, 0]).all():
            lines.append(f"{head}: all '{layer[0, 0]}'")
        else:
            lines += [f"{head}:", *_grid(layer, range(x, x + shape[2]), range(z, z + shape[1]))]
    return "\n".join(lines)


def top_blocks(memory: Memory, middle: Cell, radius: int) -> tuple[range, range, np.ndarray, np.ndarray]:
    """The highest block that has been seen in each column around a cell, no higher than that cell.

    Returns:
        The columns' x and z, then each one's state and height, indexed [z, x]. With no block, it is unknown.
    """
    x, top, z = middle
    step = math.ceil(radius / (MAP_SIDE // 2))
    reach = radius // step * step
    side = 2 * reach + 1
    layers = min(max(top + 1, 1), HEIGHT)
    states = memory.blocks.read((x - reach, 0, z - reach), (layers, side, side))[:, ::step, ::step]
    filled = (states != AIR) & (states != UNKNOWN)
    heights = layers - 1 - filled[::-1].argmax(axis=0)
    tops = np.where(filled.any(axis=0), np.take_along_axis(states, heights[None], axis=0)[0], UNKNOWN)
    return range(x - reach, x + reach + 1, step), range(z - reach, z + reach + 1, step), tops, heights


def map_drawing(memory: Memory, middle: Cell, radius: int) -> str:
    """The view from above. Each column has the letter of its top block, and its height if that is not the usual."""
    now = memory.now
    xs, zs, tops, heights = top_blocks(memory, middle, radius)
    known = tops != UNKNOWN
    if not known.any():
        return "No block has been seen there."
    # Edges where nothing has been seen are left off.
    down, across = (slice(seen.min(), seen.max() + 1) for seen in known.nonzero())
    xs = xs[across]
    zs = zs[down]
    tops, heights, known = (array[down, across] for array in (tops, heights, known))
    columns = zip(itertools.product(zs, xs), heights.ravel().tolist(), strict=True)
    in_view = np.array([now.block(x, y, z) != UNKNOWN for (z, x), y in columns]).reshape(tops.shape)
    letters = _letters(tops)
    symbols = _symbols(tops, in_view, letters)
    row = round((now.cell[2] - zs.start) / zs.step)
    column = round((now.cell[0] - xs.start) / xs.step)
    if 0 <= row < len(zs) and 0 <= column < len(xs):
        symbols[row, column] = "@"
    usual = int(np.bincount(heights[known]).argmax())
    key = _key(symbols).replace("never seen", "a column with no block seen")
    rises = np.where(known & (heights != usual) & (symbols != "@"), np.char.mod("%+d", heights - usual), "")
    lines = [
        f"The highest block seen in each column. {_AXES}{key}",
        f"A block is at y={usual}, unless a number after its letter says how much higher or lower.",
    ]
    labels = np.array(LABELS)[tops]
    for label, letter in letters.items():
        cells = [(xs[i], int(heights[k, i]), zs[k]) for k, i in np.argwhere(labels == label).tolist()]
        lines.append(_legend(letter, label, cells))
    if xs.step > 1:
        lines.append(f"Only one column in {xs.step} is shown each way, so small things may fall between them.")
    return "\n".join([*lines, *_grid(np.char.add(symbols, rises), xs, zs)])
