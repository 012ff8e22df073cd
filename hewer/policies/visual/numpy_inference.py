"""A `SmallPolicy` in play on the CPU, in NumPy and kernels. For a tick or a few, PyTorch's time goes on calling it.

This must compute what `small.py` and `transformer.py` do; a test holds the two together. An episode's logits are the
same to the last bit whichever other episodes are in the batch.
"""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from hewer._jit.products import TILE
from hewer.policies.visual.compiled_stem import FrozenSight
from hewer.policies.visual.kernels import steps
from hewer.policies.visual.kernels.arrays import aligned, tiled
from hewer.policies.visual.kernels.stem import forward
from hewer.policies.visual.small import Head, Shape, SmallPolicy, Stem
from hewer.policies.visual.transformer import Block, Unit

Array = np.ndarray


def _copied(tensor: Tensor) -> Array:
    return tensor.detach().cpu().numpy().copy()


def _relu(x: Array) -> Array:
    return np.maximum(x, 0, out=x)


class _Linear:
    """Its results have `spare` in the columns that make their number up to a multiple of `TILE`."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None, spare: float = 0.0) -> None:
        self.outputs, self._inputs = weight.shape
        padded = nn.functional.pad(weight.detach().cpu(), (0, 0, 0, tiled(self.outputs) - self.outputs))
        panels, self._bias = aligned(padded.numel(), len(padded))
        self._panels = panels.reshape(-1, self._inputs * TILE)
        torch.from_numpy(panels).view(-1, self._inputs, TILE).copy_(padded.unflatten(0, (-1, TILE)).mT)
        self._bias[self.outputs :] = spare
        if bias is not None:
            self._bias[: self.outputs] = _copied(bias)

    def padded(self, x: Array) -> Array:
        if x.shape[1] != self._inputs:  # the kernel trusts it
            raise ValueError(f"this layer takes {self._inputs} numbers, not {x.shape[1]}")
        out = np.empty((len(x), len(self._bias)), np.float32)
        steps.linear(out.ravel(), x.ravel(), self._panels, self._bias)
        return out

    def __call__(self, x: Array) -> Array:
        return np.ascontiguousarray(self.padded(x)[:, : self.outputs])


class _Norm:
    def __init__(self, norm: nn.Module) -> None:
        self._weight = _copied(norm.get_parameter("weight"))
        self._bias = _copied(norm.get_parameter("bias"))

    def __call__(self, x: Array) -> Array:
        out = np.empty_like(x)
        steps.normalise(out, x, self._weight, self._bias)
        return out


class _Dense:
    def __init__(self, unit: Unit) -> None:
        self._norm = _Norm(unit.get_submodule("norm"))
        self._layer = _Linear(unit.get_parameter("layer.weight"))

    def __call__(self, x: Array) -> Array:
        return _relu(self._layer(self._norm(x)))


class NumpyStem:
    """Holds a copy of a stem's weights as they are now, and gives its vector for each of some frames."""

    def __init__(self, stem: Stem) -> None:
        self._shape = stem.shape
        self._look = FrozenSight(stem)
        self._sight = _Linear(stem.sight.weight, stem.sight.bias)
        self._hud = _Linear(2 * stem.hud.weight, 2 * stem.hud.bias)
        self._join = _Dense(stem.join)
        self._skills = _copied(stem.skills.weight)
        self._targets = _copied(stem.targets.weight.chunk(3, -1)[2])

    def __call__(self, images: Array, cues: Array, huds: Array) -> Array:
        skills, targets = cues.T
        sight = self._look(images, targets)
        parts = (sight.down, sight.middle, sight.crosshair, sight.points)
        seen = np.concatenate([part.reshape(len(images), -1) for part in parts], 1)
        told = np.concatenate((huds * self._shape.hud, self._skills[skills], self._targets[targets]), 1)
        return self._join(_relu(np.concatenate((self._sight(seen), self._hud(told)), 1)))


class Recollection:
    """One episode's memory: the keys and values of each block's latest ticks."""

    def __init__(self, shape: Shape) -> None:
        self.ticks = 0
        self.pasts = np.zeros((shape.depth, shape.window, 2 * shape.width), np.float32)

    def advance(self) -> None:
        """Keep the latest frame, and go on to the next."""
        self.ticks += 1


class _Block:
    def __init__(self, block: Block, number: int) -> None:
        attention = block.attention
        layers = (attention.q_layer, attention.k_layer, attention.v_layer, attention.r_layer)
        biases = [layer.weight.new_zeros(layer.out_features) if layer.bias is None else layer.bias for layer in layers]
        self._number = number
        self._norm = _Norm(block.pre_r_ln)
        self._ask = _Linear(torch.cat([layer.weight for layer in layers]), torch.cat(tuple(biases)))
        self._lags = _copied(attention.b_nd)
        self._heads = attention.heads
        self._room = np.empty(attention.window)
        self._project = _Linear(attention.proj_layer.weight, attention.proj_layer.bias)
        self._widen = _Dense(block.mlp0)
        self._narrow = _Linear(*block.mlp1.parameters())  # type: ignore[arg-type]

    def __call__(self, x: Array, memories: Sequence[Recollection]) -> Array:
        z = self._norm(x)
        mixed = np.empty_like(z)
        for out, now, memory in zip(mixed, self._ask.padded(z), memories, strict=True):
            steps.attend(out, now, memory.pasts[self._number], memory.ticks, self._lags, self._heads, self._room)
        y = z + self._project(mixed)
        return y + self._narrow(self._widen(y))


class _Head:
    def __init__(self, head: Head) -> None:
        self._layer = _Linear(head.layer.weight, head.layer.bias)
        self._choices = _Linear(head.choices(), spare=-np.inf)

    def __call__(self, x: Array) -> Array:
        return self._choices.padded(self._layer(x))


class NumpyPolicy:
    """Holds a copy of a policy's weights as they are now. One thread at a time may use it."""

    @torch.no_grad()
    def __init__(self, policy: SmallPolicy) -> None:
        self.shape = policy.shape
        self._stem = NumpyStem(policy.stem)
        self._blocks = [_Block(block, n) for n, block in enumerate(policy.memory.blocks)]  # type: ignore[arg-type]
        self._norm = _Norm(policy.norm)
        self._heads = (_Head(policy.buttons), _Head(policy.camera))
        for kernel in (forward, steps.linear, steps.normalise, steps.attend, steps.draw):
            cast(Any, kernel).prepare()  # so that no tick has to wait for it

    def logits(self, images: Array, cues: Array, huds: Array, memories: Sequence[Recollection]) -> list[Array]:
        """The logits of the buttons and of the camera, for the next frame of each of some episodes.

        Each has a few more columns than there are choices, which hold minus infinity. Until a memory is told to
        `advance`, asking again takes the place of this frame.
        """
        x = self._stem(images, cues, huds)
        for block in self._blocks:
            x = block(x, memories)
        x = self._norm(x)
        return [head(x) for head in self._heads]


def draw_choices(heads: Sequence[Array], chances: Array, temperature: float) -> Array:
    """A choice of each head for each row, given a uniform number for each. At a temperature of 0 it is the likeliest.

    Raises:
        FloatingPointError: If some logits are not numbers.
    """
    drawn = np.empty(chances.shape[::-1], np.int64)
    for out, logits, column in zip(drawn, heads, chances.T, strict=True):
        room = np.empty(logits.shape[1], np.int64), np.empty(logits.shape[1])
        steps.draw(out, logits, np.ascontiguousarray(column), float(temperature), *room)
    if drawn.min() < 0:
        raise FloatingPointError("the policy's logits are not numbers")
    return drawn.T
