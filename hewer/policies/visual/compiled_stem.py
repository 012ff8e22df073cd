"""Runs a stem's convolutions and points through `kernels.stem`, as one step of PyTorch's autograd or on their own.

The kernels want channels in multiples of 16, so any other number is made up with channels that are always zero.
"""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from hewer._jit.products import TILE
from hewer.policies.visual.kernels import stem as kernels
from hewer.policies.visual.kernels.arrays import aligned, flat, sparse_room, suits_kernels, tiled
from hewer.policies.visual.kernels.convolutions import FILTER_TO_POINTS, room_for
from hewer.policies.visual.kernels.stem import CROSSHAIR, MAPS, MIDDLE, PATCH, SPOTS

if TYPE_CHECKING:
    from hewer.policies.visual.small import Shape, Stem

_FEWEST_FOR_A_THREAD = 8
_FEWEST_FOLLOWED = 16


class Sight(NamedTuple):
    """What a stem makes of some frames. Channels come last."""

    down: Any
    """The cells after both steps down."""
    middle: Any
    """The cells about the crosshair."""
    crosshair: Any
    """The pixels about it."""
    points: Any
    """Each point's place, and what is there."""
    maps: Any
    """For each cell: whether it shows the target, and how near it is."""


def _padded(tensor: Tensor, *axes: int) -> Tensor:
    extra = [tiled(length) - length if axis in axes else 0 for axis, length in enumerate(tensor.shape)]
    return nn.functional.pad(tensor, [n for more in reversed(extra) for n in (0, more)]) if any(extra) else tensor


def _matrix(layer: Any, *axes: int) -> Tensor:
    """A convolution's weights, with a column for each channel that it gives."""
    return _padded(layer.weight, *axes).permute(2, 3, 1, 0).flatten(0, 2)


def _points(filters: Tensor) -> Tensor:
    """From [in, out, 3, 3] to [point, in, out]."""
    return torch.from_numpy(FILTER_TO_POINTS) @ _padded(filters, 0, 1).permute(2, 3, 0, 1).reshape(9, -1)


def _weights(stem: "Stem") -> list[Tensor]:
    """As `kernels.Weights`."""
    first, _, second, _ = stem.down
    return [
        _matrix(stem.patches, 0),
        _padded(stem.patches.get_parameter("bias"), 0),
        _points(stem.mix.weight.transpose(0, 1)),
        _padded(stem.maps.weight.T, 0, 1),
        (stem.maps.bias + nn.functional.pad(stem.pull, (2, 0))).T,
        _matrix(first, 0, 1),
        _padded(first.get_parameter("bias"), 0),
        _matrix(second, 0, 1),
        _padded(second.get_parameter("bias"), 0),
    ]


def _modulation(stem: "Stem", gain: Tensor, shift: Tensor) -> tuple[Tensor, Tensor]:
    """The mix's bias becomes part of the shift."""
    return _padded(1 + gain, 1), _padded(shift + (1 + gain) * stem.mix.get_parameter("bias"), 1)


def _rows(tensor: Tensor) -> np.ndarray:
    return tensor.detach().flatten(1).contiguous().numpy()


class _Layout:
    """The sizes of a stem's arrays, and its fixed tables."""

    def __init__(self, stem: "Stem") -> None:
        self.side = stem.shape.size // PATCH
        self.cells = self.side**2
        self.channels = (stem.shape.channels, 3 * stem.shape.channels // 2, 2 * stem.shape.channels)
        self.wide, self.wider, self.widest = map(tiled, self.channels)
        self.colours = stem.patches.in_channels
        every_byte = torch.arange(256).view(1, 1, 256, 1).expand(1, 1, 256, 2)
        levels = stem.colours(every_byte, torch.zeros(1, dtype=torch.long))[..., -1]
        traits = _rows(stem.get_buffer("traits"))
        in_colour = stem.shape.obs == "pixels"
        self.tables: tuple[Any, ...] = (
            *flat([levels]),
            traits[:, :0].copy() if in_colour else traits,
            *flat([stem.get_buffer("grid").T]),
        )
        self.frame = (stem.shape.size, stem.shape.size, 3 if in_colour else 2)

    def images(self, images: np.ndarray) -> np.ndarray:
        """A row of bytes for each. The kernels trust that length."""
        if images.shape[1:] != self.frame:
            raise ValueError(f"this policy's images have the shape {self.frame}, not {images.shape[1:]}")
        return np.ascontiguousarray(images, np.uint8).reshape(len(images), np.prod(self.frame))

    def _arrays(self, count: int, lengths: Sequence[int]) -> tuple[np.ndarray, ...]:
        arrays = aligned(*(count * length for length in lengths), zeros=False)
        return tuple(array.reshape(count, length) for array, length in zip(arrays, lengths, strict=True))

    def layers(self, count: int) -> tuple[Any, ...]:
        image = self.cells * self.wide
        return self._arrays(count, (image, image, image, SPOTS * self.cells, self.cells // 4 * self.wider))

    def results(self, count: int) -> tuple[Any, ...]:
        down = self.cells // 16 * self.widest
        points = (2 * SPOTS, SPOTS * self.wide)
        crosshair = CROSSHAIR**2 * self.colours
        return self._arrays(count, (down, MIDDLE**2 * self.wide, *points, MAPS * self.cells, crosshair))

    def sight(self, results: Sequence[Any], join: Callable[..., Any]) -> Sight:
        """Without the channels that were added. It takes arrays or tensors, with the function that joins them."""
        down, middle, places, points, maps, crosshair = results
        count = len(down)
        return Sight(
            down.reshape(count, self.cells // 16, self.widest)[..., : self.channels[2]],
            middle.reshape(count, MIDDLE**2, self.wide)[..., : self.channels[0]],
            crosshair,
            join(
                (places.reshape(count, SPOTS, 2), points.reshape(count, SPOTS, self.wide)[..., : self.channels[0]]), -1
            ),
            maps.reshape(count, MAPS, self.cells)[:, :2].swapaxes(1, 2),
        )

    def _unfolded_lengths(self) -> tuple[int, int, int]:
        return self.cells * PATCH**2 * self.colours, self.cells // 4 * 9 * self.wide, self.cells // 16 * 9 * self.wider

    def forward_room(self) -> tuple[Any, Any]:
        return aligned(*self._unfolded_lengths()), aligned(*room_for(self.side, self.wide))

    def backward_room(self) -> tuple[Any, Any]:
        image = self.cells * self.wide
        first = self.cells // 4 * self.wider
        gradients = aligned(image, image, max(self._unfolded_lengths()[1:]), first, self.wide * TILE)
        return gradients, sparse_room(max(self.cells, self.widest), first)


_layouts: dict["Shape", _Layout] = {}


def _layout_of(stem: "Stem") -> _Layout:
    if stem.shape not in _layouts:
        _layouts[stem.shape] = _Layout(stem)
    return _layouts[stem.shape]


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "hewer-stem")


def _in_spans(job: Callable[[tuple[int, int]], Any], count: int) -> list[Any]:
    """Share some frames among as many threads as PyTorch may use. The results are in the frames' order."""
    threads = max(min(torch.get_num_threads(), count // _FEWEST_FOR_A_THREAD), 1)
    first, *others = pairwise(count * n // threads for n in range(threads + 1))
    futures = [_pool(torch.get_num_threads()).submit(job, span) for span in others]
    return [job(first), *(future.result() for future in futures)]


def _frames_to_follow(
    gradients: Sequence[np.ndarray], random: np.random.Generator | None
) -> tuple[np.ndarray, np.ndarray]:
    """The frames whose gradients are to be taken back through the convolutions, and the weight of each.

    With `random`, that is half of them. Each one's chance goes with the size of its gradient, and its weight is the
    inverse, so that the sum is unbiased. They are drawn at even steps, so that frames which are alike stand for each
    other. This adds about a sixth to the variance of the sum; taking any half would add two thirds.
    """
    sizes = np.sqrt(sum(np.einsum("ij,ij->i", part, part) for part in gradients), dtype=np.float64)
    wanted = len(sizes) // 2
    if random is None or wanted < _FEWEST_FOLLOWED or np.count_nonzero(sizes) <= wanted or not np.isfinite(sizes).all():
        return np.arange(len(sizes)), np.ones(len(sizes), np.float32)
    # The largest are sure to be taken, and the rest share the places that are left.
    rising = np.sort(sizes)
    scale = np.max(np.arange(1, wanted + 1) / rising.cumsum()[-wanted:])
    chances = np.minimum(scale * sizes, 1)
    (chosen,) = np.diff(np.floor(np.r_[0, chances.cumsum()] + random.random())).nonzero()
    return chosen, (1 / chances[chosen]).astype(np.float32)


class _Look(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, layout: _Layout, random: Any, image: Tensor, target: Tensor, mix_back: Tensor, *tensors: Tensor
    ) -> Any:
        gain, shift, *weights = tensors
        frames = (layout.images(image.numpy()), target.long().contiguous().numpy(), _rows(gain), _rows(shift))
        arrays = flat(weights)
        results = layout.results(len(image))
        kept = layout.layers(len(image)) if any(ctx.needs_input_grad) else None

        def job(span: tuple[int, int]) -> None:
            layers = kept or layout.layers(1)
            kernels.forward(span, frames, layout.side, layout.tables, arrays, layers, results, *layout.forward_room())

        _in_spans(job, len(image))
        outputs = tuple(map(torch.from_numpy, results))
        # Saved as tensors, so that they are freed by the backward pass.
        ctx.save_for_backward(mix_back, *weights, *outputs, *map(torch.from_numpy, kept or ()))
        ctx.layout = layout
        ctx.random = random
        ctx.frames = frames
        return outputs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *of_outputs: Tensor) -> Any:
        layout = ctx.layout
        mix_back, *saved = ctx.saved_tensors
        weights = saved[:9]
        results: Any = tuple(map(_rows, saved[9:15]))
        layers: Any = tuple(map(_rows, saved[15:]))
        turned = (3, 5, 7)
        transposed = flat([mix_back, *(weights[n].T for n in turned)])
        gradients = [_rows(gradient) for gradient in of_outputs[:5]]
        chosen, scales = _frames_to_follow(gradients, ctx.random)
        of_frames = (np.zeros_like(ctx.frames[2]), np.zeros_like(ctx.frames[3]))

        def job(span: tuple[int, int]) -> tuple[np.ndarray, ...]:
            rows = chosen[slice(*span)]
            of_results: Any = tuple(gradient[rows] * scales[slice(*span), None] for gradient in gradients)
            totals = aligned(*(weight.numel() for weight in weights))
            given = (rows, ctx.frames, layout.side, layout.tables, transposed, layers, results, of_results)
            room = (*layout.forward_room(), *layout.backward_room())
            kernels.backward(*given, totals, of_frames, *room)
            return totals

        of_weights = []
        for n, (first, *others) in enumerate(zip(*_in_spans(job, len(chosen)), strict=True)):
            total = torch.from_numpy(sum(others, first))
            of_weights.append(total.view(weights[n].T.shape).T if n in turned else total.view_as(weights[n]))
        return None, None, None, None, None, *map(torch.from_numpy, of_frames), *of_weights


def look(
    stem: "Stem", image: Tensor, target: Tensor, gain: Tensor, shift: Tensor, random: np.random.Generator | None = None
) -> Sight:
    """What `Stem.look` gives. Its gradients are the same too, or with `random` are the same on average."""
    layout = _layout_of(stem)
    # The gradient of a convolution's input is the convolution of its output's with the filters turned round.
    mix_back = _points(stem.mix.weight.detach().flip(2, 3))
    results = _Look.apply(layout, random, image, target, mix_back, *_modulation(stem, gain, shift), *_weights(stem))
    return layout.sight(results, torch.cat)


class FrozenSight:
    """`look` for NumPy arrays, with a copy of the weights as they are now. One thread at a time may use it."""

    @torch.no_grad()
    def __init__(self, stem: "Stem") -> None:
        if not suits_kernels(stem.pull):
            stem = copy.deepcopy(stem).to("cpu", torch.float32)
        self._layout = _layout_of(stem)
        self._weights = flat([weight.clone() for weight in _weights(stem)])
        gain, shift, _ = stem.targets.weight.chunk(3, -1)
        self._gains, self._shifts = map(_rows, _modulation(stem, gain, shift))
        self._layers = self._layout.layers(1)
        self._room = self._layout.forward_room()
        self._results = self._layout.results(0)

    def __call__(self, images: np.ndarray, targets: np.ndarray) -> Sight:
        """The arrays that it gives hold until the next call."""
        layout = self._layout
        count = len(images)
        if count != len(self._results[0]):
            self._results = layout.results(count)
        frames = (layout.images(images), np.ascontiguousarray(targets), self._gains[targets], self._shifts[targets])
        kernels.forward(
            (0, count), frames, layout.side, layout.tables, self._weights, self._layers, self._results, *self._room
        )
        return layout.sight(self._results, np.concatenate)
