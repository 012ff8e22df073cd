"""Optical flow between 64x64 frames: each cell of a grid is found in the next frame, to a fraction of a pixel."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, grid_sample, pad

from hewer._jit.compiler import Singles, entry, kernel
from hewer._jit.simd import LANES, lane, lane_numbers, load, store, where

SIDE = 64
CELL = 8
GRID = SIDE // CELL
MEASURES = 20
"""How many numbers `measure_cells` gives for a cell."""
_REACH = LANES
"""The most pixels by which a cell is shifted to find its match."""
_SPAN = 2 * _REACH
_SHIFTS = _SPAN**2
_PADDED = SIDE + _SPAN
_WORST = 0.25
"""The most that one pixel can count against a match, so that what moves otherwise does not spoil it."""
_REFINEMENTS = 2


@kernel
def _compare(costs: Singles, before: Singles, after: Singles, trust: Singles) -> None:
    """How much each cell differs from the next frame at each shift. `after` has a border of `_REACH`."""
    for cell in range(GRID * GRID):
        top = cell // GRID * CELL
        left = cell % GRID * CELL
        for down in range(0, _SPAN, 2):
            # Two rows of shifts at once, in four sums that need not wait for one another.
            a = b = c = d = 0.0 * load(after, 0)
            for y in range(top, top + CELL):
                for x in range(left, left + CELL):
                    pixel = before[y * SIDE + x]
                    weight = trust[y * SIDE + x]
                    there = (y + down) * _PADDED + x
                    a += min(abs(load(after, there) - pixel), _WORST) * weight
                    b += min(abs(load(after, there + LANES) - pixel), _WORST) * weight
                    c += min(abs(load(after, there + _PADDED) - pixel), _WORST) * weight
                    d += min(abs(load(after, there + _PADDED + LANES) - pixel), _WORST) * weight
            at = cell * _SHIFTS + down * _SPAN
            store(costs, at, a)
            store(costs, at + LANES, b)
            store(costs, at + 2 * LANES, c)
            store(costs, at + 3 * LANES, d)


@kernel
def _best_shift(costs: Singles, cell: int, share: float) -> int:
    """The shift that suits a cell best, when each of the cells around it counts for a `share` as much."""
    row = cell // GRID
    column = cell % GRID
    least = 0.0 * load(costs, 0) + 1e9
    shifts = lane_numbers()
    for shift in range(0, _SHIFTS, LANES):
        # Where all shifts match alike, as in a clear sky, the shortest wins.
        length = abs(lane_numbers() * 1.0 + (shift % _SPAN - _REACH)) + abs(shift // _SPAN - _REACH)
        total = (1 - share) * load(costs, cell * _SHIFTS + shift) + 0.008 * length
        for y in range(max(row - 1, 0), min(row + 2, GRID)):
            for x in range(max(column - 1, 0), min(column + 2, GRID)):
                total += share * load(costs, (y * GRID + x) * _SHIFTS + shift)
        shifts = where(total < least, lane_numbers() + shift, shifts)
        least = min(least, total)
    best = 0
    for n in range(1, LANES):
        if lane(least, n) < lane(least, best):
            best = n
    return lane(shifts, best)


@entry
def _search(out: Singles, before: Singles, after: Singles, trust: Singles, costs: Singles) -> None:
    """For each cell: its own best shift right and down, that of its neighbourhood, and its cost at each of the two."""
    _compare(costs, before, after, trust)
    for cell in range(GRID * GRID):
        for wide in range(2):
            shift = _best_shift(costs, cell, 0.8 if wide else 0.12)
            out[6 * cell + 2 * wide] = shift % _SPAN - _REACH
            out[6 * cell + 2 * wide + 1] = shift // _SPAN - _REACH
            out[6 * cell + 4 + wide] = costs[cell * _SHIFTS + shift]


def centres() -> Tensor:
    """How many pixels right of and below the middle of the frame each cell is: [cells, 2]."""
    along = (torch.arange(GRID) + 0.5) * CELL - SIDE / 2
    return torch.cartesian_prod(along, along).flip(1)


def _by_cell(images: Tensor) -> Tensor:
    """From [T, 64, 64] to [T, cells, pixels]."""
    return images.reshape(-1, GRID, CELL, GRID, CELL).transpose(2, 3).reshape(-1, GRID**2, CELL**2)


def _blurred(images: Tensor) -> Tensor:
    """Textures are drawn without smoothing, so their finest grain does not move with them."""
    x = pad(images, (1, 1, 1, 1), "replicate")
    x = (x[..., :-2] + x[..., 2:]).add_(x[..., 1:-1], alpha=3)
    return (x[..., :-2, :] + x[..., 2:, :]).add_(x[..., 1:-1, :], alpha=3).div_(25)


def _refined(grey: Tensor, trust: Tensor, shifts: Tensor) -> tuple[Tensor, ...]:
    """Lucas and Kanade's method, from the whole `shifts`, for cells that may also stretch and shear.

    Returns:
        The shifts, the rate at which each grows along its own axis, how firmly each is fixed, and the mismatch left.
    """
    along = torch.arange(CELL) - (CELL - 1) / 2
    offsets = torch.cartesian_prod(along, along).flip(1)
    squares = offsets.square()
    target = _by_cell(grey[:-1])
    down, right = map(_by_cell, torch.gradient(grey[:-1], dim=(1, 2)))
    trust = _by_cell(trust)
    strain = torch.zeros(*shifts.shape, 2)
    for _ in range(_REFINEMENTS):
        places = (centres() + shifts)[..., None] + (strain + torch.eye(2)) @ offsets.T
        found = grid_sample(grey[1:, None], places.mT / (SIDE / 2), padding_mode="border", align_corners=False)
        error = target - found[:, 0]
        weight = trust / (1 + 100 * error.square())
        by_x, by_y = weight * right, weight * down
        slopes = torch.stack((by_x * right, by_y * down), 2)
        pulls = torch.stack((by_x * error, by_y * error), 2)
        firmness = slopes.sum(-1) + 1e-3
        coupling = (by_x * down).sum(-1, keepdim=True)
        pull = pulls.sum(-1)
        step = (firmness.flip(-1) * pull - coupling * pull.flip(-1)) / (firmness.prod(-1, True) - coupling.square())
        shifts = shifts + step.clamp(-1, 1)
        strain = strain + (0.5 * (pulls @ offsets) / (slopes @ squares + 0.02)).clamp(-0.15, 0.15)
    return shifts, strain.diagonal(dim1=2, dim2=3), firmness, error.abs().mean(-1, keepdim=True)


@torch.no_grad()
def measure_cells(frames: Tensor) -> Tensor:
    """From uint8 frames [T + 1, 64, 64, 3] on the CPU: how each cell looks and moves, as [T, `MEASURES`, cells].

    The first two measures are the pixels by which it moves right and down, and the next two are the whole pixels by
    which its neighbourhood does. The rest are of about unit size.
    """
    # In logarithms, bark in the shade has as much contrast as grass in the sun.
    colours = frames.permute(0, 3, 1, 2).contiguous().float().add_(16).log_()
    grey = colours.mean(1)
    change = grey.diff(dim=0)
    # The hand, the crosshair and the hotbar stay put, and would hold their cells still.
    trust = (change.abs() * 50).clamp_(0.15, 1)
    smooth = _blurred(grey)
    padded = pad(smooth[1:], (_REACH,) * 4, "replicate")
    matches = torch.empty(len(change), GRID**2, 6)
    costs = np.empty(GRID**2 * _SHIFTS, np.float32)
    arrays = (part.flatten(1).numpy() for part in (matches, smooth[:-1], padded, trust))
    for found, before, after, trusted in zip(*arrays, strict=True):
        _search(found, before, after, trusted, costs)
    shifts, stretch, firmness, mismatch = _refined(smooth, trust, matches[..., :2])
    means = avg_pool2d(torch.stack((change, change.abs(), trust), 1), CELL).flatten(2).mT
    tint = avg_pool2d(colours[1:], CELL).flatten(2).mT
    pixels = _by_cell(grey[1:])
    parts = (
        shifts,
        matches[..., 2:4],
        10 * stretch,
        firmness.log() / 2 + 1.5,
        (mismatch + 0.005).log() + 3.5,
        (matches[..., 4:] / means[..., 2:] + 0.2).log() - 0.6,
        (shifts - matches[..., :2]).norm(dim=-1, keepdim=True),
        (20 * means[..., :1]).asinh(),
        (means[..., 1:2] + 0.003).log() / 2 + 1.5,
        3 * means[..., 2:] - 1.5,
        2 * (tint[..., 1:2] - 4.3),
        3 * (tint[..., ::2] - tint[..., 1:2]) + 1,
        2 * pixels.amin(-1, keepdim=True) - 7.5,
        2 * pixels.amax(-1, keepdim=True) - 9,
    )
    return torch.cat(parts, -1).mT.contiguous()


def mirrored(cells: Tensor) -> Tensor:
    """What `measure_cells` would give for the same frames with left and right swapped."""
    flipped = cells.unflatten(-1, (GRID, GRID)).flip(-1).flatten(-2)
    flipped[..., (0, 2), :] *= -1
    return flipped
