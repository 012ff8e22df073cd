"""A `GoalPolicy` in play on the CPU, in NumPy and kernels. For a tick or a few, PyTorch's time goes on calling it.

This must compute what `eyes.py` and `network.py` do; a test holds them together. An episode's logits are the same to
the last bit whichever other episodes are in the batch.
"""

import math
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from hewer._jit.products import TILE
from hewer.core.rules import EYE
from hewer.policies.skills.frame_grid import PIXELS, RAYS, SIDE
from hewer.policies.skills.memory.features import WITHOUT_HUD
from hewer.policies.skills.segmentation import CHANNELS, DEPTH, TARGET
from hewer.policies.visual.eyes import INPUTS, SHADES, Eyes
from hewer.policies.visual.kernels import steps
from hewer.policies.visual.kernels.arrays import aligned, tiled
from hewer.policies.visual.network import LOGITS, Block, Core

Array = np.ndarray


def _copied(tensor: Tensor) -> Array:
    return tensor.detach().cpu().numpy().copy()


def _relu(x: Array) -> Array:
    return np.maximum(x, 0, out=x)


def _sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def _panels(weight: Tensor, bias: Tensor | None) -> tuple[Array, Array]:
    """A matrix [outputs, rows, inputs] as the kernels take it, with its outputs made up to a multiple of `TILE`."""
    outputs, rows, inputs = weight.shape
    padded = nn.functional.pad(weight.detach().cpu(), (0, 0, 0, 0, 0, tiled(outputs) - outputs))
    panels, biases = aligned(padded.numel(), len(padded))
    torch.from_numpy(panels).view(-1, rows, inputs, TILE).copy_(padded.unflatten(0, (-1, TILE)).permute(0, 2, 3, 1))
    if bias is not None:
        biases[:outputs] = _copied(bias)
    return panels.reshape(-1, inputs * TILE), biases


class _Linear:
    def __init__(self, layer: nn.Linear) -> None:
        self._outputs, self._inputs = layer.weight.shape
        self._panels, self._bias = _panels(layer.weight[:, None], layer.bias)

    def __call__(self, x: Array) -> Array:
        if x.shape[-1] != self._inputs:  # the kernel trusts it
            raise ValueError(f"this layer takes {self._inputs} numbers, not {x.shape[-1]}")
        out = np.empty((*x.shape[:-1], len(self._bias)), np.float32)
        steps.linear(out.ravel(), x.ravel(), self._panels, self._bias)
        return out[..., : self._outputs]


class _Convolution:
    def __init__(self, layer: nn.Conv2d, side: int) -> None:
        self._panels, self._bias = _panels(layer.weight.permute(0, 2, 3, 1).flatten(2), layer.bias)
        self._padded = np.zeros((side + 2, side + 2, layer.in_channels), np.float32)
        self._shape = side + 2, side // layer.stride[0], layer.kernel_size[0], layer.stride[0]
        self._outputs = layer.out_channels

    def __call__(self, x: Array) -> Array:
        self._padded[1:-1, 1:-1] = x
        out = np.empty((self._shape[1], self._shape[1], len(self._bias)), np.float32)
        steps.convolve(out.ravel(), self._padded.ravel(), self._panels, self._bias, self._shape)
        return out[..., : self._outputs]


def _unfolded(x: Array) -> Array:
    side, _, wide = x.shape
    return x.reshape(side, side, 2, 2, wide // 4).swapaxes(1, 2).reshape(2 * side, 2 * side, wide // 4)


class NumpyEyes:
    """Holds a copy of some eyes' weights as they are now. One thread at a time may use it."""

    def __init__(self, eyes: Eyes) -> None:
        sides = {"down_1": 32, "across_1": 16, "down_2": 16, "across_2": 8, "down_3": 8, "across_3": 4}
        self._layers: dict[str, Any] = {
            name: _Convolution(layer, sides[name]) if isinstance(layer, nn.Conv2d) else _Linear(cast(nn.Linear, layer))
            for name, layer in eyes.named_children()
        }
        self._kinds = _copied(eyes.kinds_head.weight), _copied(eyes.kinds_head.bias)
        cast(Any, steps.convolve).prepare()

    def __call__(self, frame: Array, pitch: float, kinds: Array) -> Array:
        """The maps of one `fitted` frame, given the `target_kinds`."""
        layers = self._layers
        quads = SHADES.take(frame.reshape(SIDE, 2, SIDE, 6).swapaxes(1, 2)).reshape(SIDE, SIDE, 12)
        brightness = quads.mean()
        inputs = np.empty((SIDE, SIDE, INPUTS), np.float32)
        inputs[..., :12] = quads - brightness
        inputs[..., 12] = brightness - 8
        _, up, ahead = RAYS.reshape(3, SIDE, SIDE)
        rise = up * math.cos(math.radians(pitch)) - ahead * math.sin(math.radians(pitch))
        inputs[..., 13] = 2 * rise
        inputs[..., 14] = np.log(np.maximum(-rise, 0.04) / EYE) / 1.5 + 1.2
        inputs[..., 15] = 8 * ahead - 7
        near = _relu(layers["down_1"](inputs))
        near = _relu(layers["across_1"](near) + near)
        middle = _relu(layers["down_2"](near))
        far = _relu(layers["down_3"](middle))
        far = _relu(layers["across_3"](far) + far)
        middle = _relu(_unfolded(layers["up_2"](far)) + middle)
        middle = _relu(layers["across_2"](middle) + middle)
        near = _relu(layers["mix"](_unfolded(layers["up_1"](middle)) + near))
        fine = _relu(layers["detail"](inputs) + _unfolded(layers["up_0"](near)))
        embedded = (_relu(layers["last"](fine)) + fine).reshape(PIXELS, -1)
        dense = layers["maps_head"](embedded)
        maps = np.empty((PIXELS, CHANNELS), np.float32)
        maps[:, 1:] = _sigmoid(dense)
        maps[:, DEPTH] = np.exp(np.minimum(dense[:, 0], 4))
        weights, biases = (part[kinds[kinds >= 0]] for part in self._kinds)
        maps[:, TARGET] = np.minimum(np.exp(np.minimum(weights @ embedded.T + biases[:, None], 1)).sum(0), 1)
        return maps


class _Norm:
    def __init__(self, norm: nn.LayerNorm) -> None:
        self._weight = _copied(norm.weight)
        self._bias = _copied(norm.bias)

    def __call__(self, x: Array) -> Array:
        out = np.empty(x.shape, np.float32)
        steps.normalise(out, np.ascontiguousarray(x), self._weight, self._bias)
        return out


class _Block:
    def __init__(self, block: Block) -> None:
        self._norm = _Norm(block.norm)
        self._widen = _Linear(block.widen)
        self._narrow = _Linear(block.narrow)

    def __call__(self, x: Array) -> Array:
        both = self._widen(self._norm(x))
        return x + self._narrow(_relu(both[:, : x.shape[1]]) * both[:, x.shape[1] :])


class NumpyCore:
    """Holds a copy of a core's weights as they are now."""

    def __init__(self, core: Core) -> None:
        self._hud = core.hud
        self._layers = {name: _Linear(layer) for name, layer in core.named_children() if isinstance(layer, nn.Linear)}
        self._first = _Block(core.first)
        self._blocks = [_Block(cast(Block, block)) for block in core.blocks]
        self._norm = _Norm(core.norm)
        self._compass = _copied(core.get_buffer("compass"))
        for kernel in (steps.linear, steps.normalise):
            cast(Any, kernel).prepare()  # so that no tick has to wait for it

    def _look_round(self, x: Array, rays: Array) -> Array:
        layers = self._layers
        each = _relu(layers["rays"](rays) + layers["context"](x)[:, None])
        ring = np.concatenate((each[:, -1:], each, each[:, :1]), 1)
        each = each + _relu(layers["beside"](np.concatenate((ring[:, :-2], each, ring[:, 2:]), -1)))
        scores = np.ascontiguousarray(layers["attention_head"](each).swapaxes(1, 2))
        attention = np.exp(scores - scores.max(-1, keepdims=True))
        attention /= attention.sum(-1, keepdims=True)
        attended = np.concatenate((attention @ each, attention @ self._compass), -1).reshape(len(x), -1)
        return layers["pooled"](np.concatenate((attended, each.mean(1), each[:, 0]), -1))

    def __call__(self, features: Array, rays: Array, states: Array) -> tuple[Array, Array]:
        """The logits for one tick of each of some episodes, [B, 3, LOGITS], and their states after it."""
        layers = self._layers
        if not self._hud:
            features[:, WITHOUT_HUD:] = rays[:] = 0
        x = self._first(layers["features"](features))
        x = x + self._look_round(x, rays)
        told = layers["remember"](x) + layers["recur"](states)
        size = states.shape[1]
        states = states + _sigmoid(told[:, :size]) * (np.tanh(told[:, size:]) - states)
        x = x + layers["recall"](states)
        for block in self._blocks:
            x = block(x)
        return layers["head"](self._norm(x)).reshape(len(x), 3, LOGITS), states
