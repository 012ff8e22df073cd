"""The convolutions and the points of `small.Stem`, forwards and backwards. `compiled_stem` lays out their arrays."""

from typing import TypeAlias

import numpy as np

from hewer._jit.compiler import Bytes, Bytes2, Ints, Singles, entry, inline, kernel
from hewer._jit.products import TILE, load, store
from hewer._jit.simd import LANES, Real, lane, where
from hewer.policies.visual.kernels.convolutions import Room, add_filters_gradient, convolve, fold, unfold
from hewer.policies.visual.kernels.matrices import (
    RUN,
    Singles2,
    Sparse,
    add_to,
    copy,
    exponential,
    multiply,
    multiply_sparse,
    rectify,
    rectify_backward,
)

PATCH = 4
"""The side, in pixels, of the patches that a frame is cut into."""
SPOTS = 4
"""How many points the stem chooses."""
MIDDLE = 4
"""The side of the square of cells, about the crosshair, that is passed on whole."""
CROSSHAIR = 6
"""The same, of pixels."""
MAPS = 2 + SPOTS
"""Numbers for each cell: two that training supervises, and each point's logit."""
TRAITS = 6
"""How many numbers stand for an id."""
_NEGLIGIBLE = -40.0
"""The least logit of a patch's attention. Below it, products would be slow denormals."""

Frames: TypeAlias = tuple[Bytes2, Ints, Singles2, Singles2]
"""For each frame: its image, its target's number, and the gain and the shift of each channel."""
Tables: TypeAlias = tuple[Singles, Singles2, Singles]
"""What each byte of a colour or of a depth stands for; each target's traits of each id; the cells' places, by axis."""
Weights: TypeAlias = tuple[Singles, Singles, Singles, Singles, Singles, Singles, Singles, Singles, Singles]
"""The patches' and their bias; the mix's; the maps' and their biases; each step down's and its bias."""
Layers: TypeAlias = tuple[Singles2, Singles2, Singles2, Singles2, Singles2]
"""Kept for the way back: the patches, their convolution, the cells, the attention, and the first step down."""
Results: TypeAlias = tuple[Singles2, Singles2, Singles2, Singles2, Singles2, Singles2]
"""The second step down, the middle cells, the points' places, what is at the points, the maps, and the
pixels about the crosshair."""
Unfolded: TypeAlias = tuple[Singles, Singles, Singles]
"""Room for the rows under the patches, and under each step down."""
Gradients: TypeAlias = tuple[Singles, Singles, Singles, Singles, Singles]
"""Room for those of the cells, the patches, a step down's rows and the first step down, and for a transpose."""


@kernel
def _cut(patches: Singles, image: Bytes, levels: Singles, traits: Singles, side: int) -> None:
    """A row of numbers for each patch. There are no traits if the image is in colour."""
    for y in range(side * PATCH):
        for x in range(side):
            pixel = (y * side + x) * PATCH
            place = ((y // PATCH * side + x) * PATCH + y % PATCH) * PATCH
            if len(traits) == 0:
                for n in range(3 * PATCH):
                    patches[np.uint64(3 * place + n)] = levels[image[np.uint64(3 * pixel + n)]]
                continue
            for n in range(PATCH):
                at = (place + n) * (TRAITS + 1)
                kind = TRAITS * int(image[np.uint64(2 * (pixel + n))])
                for k in range(TRAITS):
                    patches[np.uint64(at + k)] = traits[np.uint64(kind + k)]
                patches[np.uint64(at + TRAITS)] = levels[image[np.uint64(2 * (pixel + n) + 1)]]


@kernel
def _crop(out: Singles, patches: Singles, side: int) -> None:
    """The pixels about the crosshair."""
    colours = len(out) // CROSSHAIR**2
    margin = (side * PATCH - CROSSHAIR) // 2
    at = 0
    for y in range(margin, margin + CROSSHAIR):
        for x in range(margin, margin + CROSSHAIR):
            place = ((y // PATCH * side + x // PATCH) * PATCH + y % PATCH) * PATCH + x % PATCH
            for n in range(colours):
                out[at] = patches[place * colours + n]
                at += 1


@kernel
def _modulate(cells: Singles, mixed: Singles, patches: Singles, gain: Singles, shift: Singles) -> None:
    for at in range(0, len(cells), len(gain)):
        for c in range(0, len(gain), LANES):
            scaled = load(mixed, at + c) * load(gain, c) + load(shift, c)
            store(cells, at + c, max(scaled + load(patches, at + c), 0.0))


@kernel
def _modulate_backward(
    of_cells: Singles,
    of_patches: Singles,
    cells: Singles,
    mixed: Singles,
    gain: Singles,
    of_gain: Singles,
    of_shift: Singles,
) -> None:
    """`of_cells` becomes the gradient of `mixed`, and `of_patches` that of the patches by way of the skip."""
    for first in range(0, len(cells), RUN * len(gain)):
        for c in range(0, len(gain), LANES):
            scale = load(gain, c)
            for_gain = load(of_gain, c)
            for_shift = load(of_shift, c)
            for at in range(first + c, first + RUN * len(gain), len(gain)):
                passed = where(load(cells, at) > 0.0, load(of_cells, at), 0.0)
                for_gain += passed * load(mixed, at)
                for_shift += passed
                store(of_patches, at, passed)
                store(of_cells, at, passed * scale)
            store(of_gain, c, for_gain)
            store(of_shift, c, for_shift)


@inline
def _lanes_sum(lanes: Real) -> float:
    total = 0.0
    for n in range(LANES):
        total += lane(lanes, n)
    return total


@kernel
def _attend(attention: Singles, places: Singles, maps: Singles, grid: Singles) -> None:
    """For each point, a softmax over the cells, and the place that it comes to."""
    count = len(grid) // 2
    for spot in range(SPOTS):
        shares = attention[spot * count : (spot + 1) * count]
        highest = load(maps, (2 + spot) * count) + min(load(maps, 0), 1.0)
        for n in range(0, count, LANES):
            logits = load(maps, (2 + spot) * count + n) + min(load(maps, n), 1.0)
            highest = max(highest, logits)
            store(shares, n, logits)
        top = lane(highest, 0)
        for n in range(LANES):
            top = max(top, lane(highest, n))
        totals = 0.0 * highest
        for n in range(0, count, LANES):
            store(shares, n, exponential(max(load(shares, n) - top, _NEGLIGIBLE)))
            totals += load(shares, n)
        scale = 1 / _lanes_sum(totals)
        down = 0.0 * highest
        across = 0.0 * highest
        for n in range(0, count, LANES):
            store(shares, n, load(shares, n) * scale)
            down += load(shares, n) * load(grid, n)
            across += load(shares, n) * load(grid, count + n)
        places[2 * spot] = _lanes_sum(down)
        places[2 * spot + 1] = _lanes_sum(across)


@kernel
def _attend_backward(of_maps: Singles, of_places: Singles, attention: Singles, maps: Singles, grid: Singles) -> None:
    """The points' rows of `of_maps` come as the attention's gradient, by way of what is at the points."""
    count = len(grid) // 2
    for spot in range(SPOTS):
        shares = attention[spot * count :]
        row = of_maps[(2 + spot) * count :]
        weighted = 0.0 * load(shares, 0)
        for n in range(0, count, LANES):
            by_place = of_places[2 * spot] * load(grid, n) + of_places[2 * spot + 1] * load(grid, count + n)
            store(row, n, load(row, n) + by_place)
            weighted += load(row, n) * load(shares, n)
        mean = _lanes_sum(weighted)
        for n in range(0, count, LANES):
            of_logits = load(shares, n) * (load(row, n) - mean)
            store(row, n, of_logits)
            store(of_maps, n, load(of_maps, n) + where(load(maps, n) <= 1.0, of_logits, 0.0))


@kernel
def _dot_each_cell(out: Singles, cells: Singles, vectors: Singles, rows: int, room: Singles) -> None:
    """Add the product of each of a few vectors with each cell to `out`, which is [vector, cell].

    `vectors` is [channel, TILE].
    """
    wide = len(vectors) // TILE
    count = len(cells) // wide
    multiply((room, TILE, 1), (cells, wide, 1), (vectors, TILE, 1), count, wide, TILE, False)
    for row in range(rows):
        for n in range(count):
            out[np.uint64(row * count + n)] += room[np.uint64(n * TILE + row)]


@kernel
def _step_down(out: Singles, image: Singles, weights: Singles, bias: Singles, side: int, rows: Singles) -> None:
    depth = len(weights) // len(bias)
    unfold(rows, image, side, depth // 9)
    multiply((out, len(bias), 1), (rows, depth, 1), (weights, len(bias), 1), side * side // 4, depth, len(bias), False)
    rectify(out, bias)


@kernel
def _step_down_backward(
    gradients: tuple[Singles, Singles, Singles, Singles, Singles],
    out: Singles,
    image: Singles,
    weights: Singles,
    side: int,
    rows: Singles,
    sparse: Sparse,
) -> None:
    """`weights`, and their gradient, are transposed. The image's gradient is added to."""
    of_out, of_image, of_weights, of_bias, of_rows = gradients
    count = side * side // 4
    wide = len(of_bias)
    depth = len(weights) // wide
    rectify_backward(of_out, out, of_bias)
    unfold(rows, image, side, depth // 9)
    multiply_sparse((of_weights, depth, 1), (of_out, 1, wide), (rows, depth, 1), wide, count, depth, True, sparse)
    multiply_sparse((of_rows, depth, 1), (of_out, wide, 1), (weights, depth, 1), count, wide, depth, False, sparse)
    fold(of_image, of_rows, side, depth // 9)


@kernel
def _middle_row(side: int, y: int) -> int:
    """The number of the first cell in a row of the middle square."""
    margin = (side - MIDDLE) // 2
    return (margin + y) * side + margin


@entry
def forward(
    span: tuple[int, int],
    frames: Frames,
    side: int,
    tables: Tables,
    weights: Weights,
    layers: Layers,
    results: Results,
    unfolded: Unfolded,
    room: Room,
) -> None:
    """For the frames in a span. `layers` may have a single row, if they are not to be kept."""
    images, targets, gains, shifts = frames
    levels, traits, grid = tables
    to_patch, patch_bias, to_mix, to_maps, maps_bias, to_first, first_bias, to_second, second_bias = weights
    count = side * side
    wide = len(patch_bias)
    depth = len(to_patch) // wide
    for n in range(span[0], span[1]):
        kept = n % len(layers[0])
        patches = layers[0][kept]
        mixed = layers[1][kept]
        cells = layers[2][kept]
        attention = layers[3][kept]
        first = layers[4][kept]
        maps = results[4][n]

        _cut(unfolded[0], images[n], levels, traits[targets[n]], side)
        _crop(results[5][n], unfolded[0], side)
        multiply((patches, wide, 1), (unfolded[0], depth, 1), (to_patch, wide, 1), count, depth, wide, False)
        rectify(patches, patch_bias)
        convolve(mixed, patches, to_mix, side, wide, room)
        _modulate(cells, mixed, patches, gains[n], shifts[n])

        copy(maps, 0, maps_bias, 0, len(maps))
        _dot_each_cell(maps, cells, to_maps, MAPS, room[2])
        _attend(attention, results[2][n], maps, grid)
        multiply((results[3][n], wide, 1), (attention, count, 1), (cells, wide, 1), SPOTS, count, wide, False)
        for y in range(MIDDLE):
            copy(results[1][n], y * MIDDLE * wide, cells, _middle_row(side, y) * wide, MIDDLE * wide)

        _step_down(first, cells, to_first, first_bias, side, unfolded[1])
        _step_down(results[0][n], first, to_second, second_bias, side // 2, unfolded[2])


@entry
def backward(
    chosen: Ints,
    frames: Frames,
    side: int,
    tables: Tables,
    transposed: tuple[Singles, Singles, Singles, Singles],
    layers: Layers,
    results: Results,
    of_results: tuple[Singles2, Singles2, Singles2, Singles2, Singles2],
    of_weights: Weights,
    of_frames: tuple[Singles2, Singles2],
    unfolded: Unfolded,
    room: Room,
    gradients: Gradients,
    sparse: Sparse,
) -> None:
    """Add the gradients of the chosen frames to `of_weights` and `of_frames`.

    `of_results` has a row for each that is chosen, and is spoilt. `transposed` has the weights of the mix, the maps
    and the steps down. The last three's gradients are transposed too.
    """
    images, targets, gains, _ = frames
    levels, traits, grid = tables
    mix_back, maps_back, first_back, second_back = transposed
    of_cells, of_patches, of_rows, of_first, turned = gradients
    count = side * side
    wide = len(of_weights[1])
    depth = len(of_weights[0]) // wide
    for row in range(len(chosen)):
        n = chosen[row]
        patches = layers[0][n]
        cells = layers[2][n]
        attention = layers[3][n]
        first = layers[4][n]
        of_points = of_results[3][row]
        of_maps = of_results[4][row]

        for spot in range(SPOTS):
            for c in range(wide):
                turned[c * TILE + spot] = of_points[spot * wide + c]
        _dot_each_cell(of_maps[2 * count :], cells, turned, SPOTS, room[2])
        _attend_backward(of_maps, of_results[2][row], attention, results[4][n], grid)
        add_to(of_weights[4], 0, of_maps, 0, len(of_maps))
        multiply((of_weights[3], wide, 1), (of_maps, count, 1), (cells, wide, 1), MAPS, count, wide, True)
        multiply((of_cells, wide, 1), (of_maps, 1, count), (maps_back, wide, 1), count, MAPS, wide, False)
        multiply((of_cells, wide, 1), (attention, 1, count), (of_points, wide, 1), count, SPOTS, wide, True)
        for y in range(MIDDLE):
            add_to(of_cells, _middle_row(side, y) * wide, of_results[1][row], y * MIDDLE * wide, MIDDLE * wide)

        for at in range(0, len(of_first), LANES):
            store(of_first, at, 0.0)
        of_second = (of_results[0][row], of_first, of_weights[7], of_weights[8], of_rows)
        _step_down_backward(of_second, results[0][n], first, second_back, side // 2, unfolded[2], sparse)
        of_step = (of_first, of_cells, of_weights[5], of_weights[6], of_rows)
        _step_down_backward(of_step, first, cells, first_back, side, unfolded[1], sparse)

        _modulate_backward(of_cells, of_patches, cells, layers[1][n], gains[n], of_frames[0][n], of_frames[1][n])
        add_filters_gradient(of_weights[2], of_cells, patches, side, wide, room)
        convolve(of_cells, of_cells, mix_back, side, wide, room)
        add_to(of_patches, 0, of_cells, 0, len(of_cells))
        rectify_backward(of_patches, patches, of_weights[1])
        _cut(unfolded[0], images[n], levels, traits[targets[n]], side)
        multiply((of_weights[0], wide, 1), (unfolded[0], 1, depth), (of_patches, wide, 1), depth, count, wide, True)
