"""A `SmallPolicy` for one frame at a time, in NumPy. At that size most of PyTorch's time goes on calling it.

This must compute what `small.py` and `transformer.py` do; a test holds the two together.
"""

from collections import deque

import numpy as np

from hewer.policies.visual.small import PATCH, SmallPolicy

Array = np.ndarray


def _softmax(x: Array) -> Array:
    x = np.exp(x - x.max(-1, keepdims=True))
    return x / x.sum(-1, keepdims=True)


def _relu(x: Array) -> Array:
    return np.maximum(x, 0, out=x)


def _neighbours(side: int, stride: int) -> Array:
    """The nine rows under each output of a 3x3 convolution. Row `side * side` stands for the padding."""
    rows = np.pad(np.arange(side * side).reshape(side, side), 1, constant_values=side * side)
    return np.lib.stride_tricks.sliding_window_view(rows, (3, 3))[::stride, ::stride].ravel()


class NumpyPolicy:
    """Holds a copy of the weights as they are now, and one episode's memory."""

    def __init__(self, policy: SmallPolicy) -> None:
        self.shape = policy.shape
        self._side = policy.shape.size // PATCH
        tensors = dict(policy.named_parameters()) | dict(policy.named_buffers())
        w = {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
        self._w = w
        # Each convolution becomes one matrix product.
        for name, kernel in w.items():
            if kernel.ndim == 4:
                w[name] = np.ascontiguousarray(kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1))
        self._choices = [np.hstack((w[f"{head}.parts"], w[f"{head}.together"])) for head in ("buttons", "camera")]
        steps = {"mix": (self._side, 1), "down.0": (self._side, 2), "down.2": (self._side // 2, 2)}
        self._rows = {name: _neighbours(*step) for name, step in steps.items()}
        self._past: list[deque[Array]] = [deque(maxlen=self.shape.window) for _ in range(self.shape.depth)]

    def _linear(self, name: str, x: Array) -> Array:
        return x @ self._w[f"{name}.weight"].T + self._w.get(f"{name}.bias", 0)

    def _norm(self, name: str, x: Array) -> Array:
        x = x - x.sum() / len(x)
        return x / np.sqrt(x @ x / len(x) + 1e-5) * self._w[f"{name}.weight"] + self._w[f"{name}.bias"]

    def _dense(self, name: str, x: Array) -> Array:
        return _relu(self._linear(f"{name}.layer", self._norm(f"{name}.norm", x)))

    def _convolve(self, name: str, rows: Array) -> Array:
        padded = np.concatenate((rows, np.zeros_like(rows[:1])))
        return self._linear(f"stem.{name}", padded.take(self._rows[name], 0).reshape(-1, 9 * rows.shape[1]))

    def _stem(self, image: Array, skill: int, target: int, hud: Array) -> Array:
        w = self._w
        side = self._side
        if self.shape.obs == "pixels":
            x = np.sqrt(image, dtype=np.float32) * 0.3 - 2.4
        else:
            traits = w["stem.traits"][target].take(image[..., 0], 0)
            x = np.concatenate((traits, 30 / (image[..., 1:] + np.float32(8))), -1)
        gain, bias, named = w["stem.targets.weight"][target].reshape(3, -1)
        patches = x.reshape(side, PATCH, side, -1).swapaxes(1, 2).reshape(side * side, -1)
        rows = _relu(self._linear("stem.patches", patches))
        rows = _relu(self._convolve("mix", rows) * (1 + gain) + bias + rows)
        maps = self._linear("stem.maps", rows)
        attention = _softmax((maps[:, 2:] + np.minimum(maps[:, :1], 1) + w["stem.pull"]).T.copy())
        points = np.concatenate((attention @ w["stem.grid"], attention @ rows), 1)
        down = _relu(self._convolve("down.2", _relu(self._convolve("down.0", rows))))
        cells = slice(side // 2 - 2, side // 2 + 2)
        pixels = slice(len(x) // 2 - 3, len(x) // 2 + 3)
        seen = np.concatenate((down, rows.reshape(side, side, -1)[cells, cells], x[pixels, pixels], points), None)
        told = np.concatenate((hud * self.shape.hud, w["stem.skills.weight"][skill], named))
        joined = np.concatenate((self._linear("stem.sight", seen), 2 * self._linear("stem.hud", told)))
        return self._dense("stem.join", _relu(joined))

    def _block(self, n: int, x: Array) -> Array:
        block = f"memory.blocks.{n}"
        attention = f"{block}.r.orc_block"
        z = self._norm(f"{block}.pre_r_ln", x)
        query, key, value, by_lag = (self._linear(f"{attention}.{part}_layer", z).reshape(4, -1) for part in "qkvr")
        self._past[n].appendleft(np.array((key, value)))
        keys, values = np.array(self._past[n]).transpose(1, 2, 0, 3)
        logits = (keys @ query[..., None])[..., 0] / query.shape[1]
        logits += (by_lag @ self._w[f"{attention}.b_nd"])[:, : logits.shape[1]]
        y = z + self._linear(f"{attention}.proj_layer", (_softmax(logits)[:, None] @ values).ravel())
        return y + self._linear(f"{block}.mlp1.layer", self._dense(f"{block}.mlp0", y))

    def logits(self, image: Array, cue: tuple[int, int], hud: Array) -> list[Array]:
        """The logits of the buttons and of the camera, for the next frame of the episode."""
        x = self._stem(image, *cue, hud)
        for n in range(self.shape.depth):
            x = self._block(n, x)
        x = self._norm("norm", x)
        heads = zip(("buttons", "camera"), self._choices, strict=True)
        return [choices @ self._linear(f"{head}.layer", x) for head, choices in heads]


def draw_one(logits: Array, random: np.random.Generator, temperature: float) -> int:
    """Draw one head's choice. At a temperature of 0 it is the likeliest."""
    if not temperature:
        return int(logits.argmax())
    # Few choices have any chance, and the exponentials of the others are slow denormals.
    (likely,) = (logits >= logits.max() - 20 * temperature).nonzero()
    totals = np.exp((logits[likely] - logits.max()) / temperature).cumsum()
    return int(likely[totals.searchsorted(random.random() * totals[-1])])
