"""VPT's transformer block: attention over a sliding window of past frames. Names are those of the released weights."""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

_BASES = 10


class Past(NamedTuple):
    """One block's keys and values of the latest frames, and which of them belong to the present episode."""

    keys: Tensor
    values: Tensor
    valid: Tensor


State = tuple[Past, ...]


class Unit(nn.Module):
    """A norm if there is one, a layer, and by default a ReLU."""

    def __init__(self, layer: nn.Module, norm: nn.Module | None = None, relu: bool = True) -> None:
        super().__init__()
        self.norm = norm
        self.layer = layer
        self.relu = relu

    def forward(self, x: Tensor) -> Tensor:
        x = x if self.norm is None else self.norm(x)
        return self.layer(x).relu() if self.relu else self.layer(x)


def dense(inputs: int, outputs: int) -> Unit:
    """A layer norm, a linear layer and a ReLU."""
    return Unit(nn.Linear(inputs, outputs, bias=False), nn.LayerNorm(inputs))


class Attention(nn.Module):
    """Attention to the latest `window` frames of the same episode, with a learned bias for each lag."""

    def __init__(self, width: int, heads: int, window: int) -> None:
        super().__init__()
        self.heads = heads
        self.window = window
        self.q_layer = nn.Linear(width, width)
        self.proj_layer = nn.Linear(width, width)
        self.k_layer = nn.Linear(width, width, bias=False)
        self.v_layer = nn.Linear(width, width, bias=False)
        self.r_layer = nn.Linear(width, _BASES * heads)
        self.b_nd = nn.Parameter(0.2 * torch.randn(_BASES, window))

    def forward(self, z: Tensor, first: Tensor, past: Past) -> tuple[Tensor, Past]:
        batch, steps, width = z.shape
        window = self.window
        keys = torch.cat((past.keys, self.k_layer(z)), 1)
        values = torch.cat((past.values, self.v_layer(z)), 1)
        # Number the episodes, so that one may begin anywhere in a chunk. What is no longer valid gets -1.
        episode = torch.cat((past.valid.long() - 1, first.cumsum(1)), 1)
        places = torch.arange(window + steps, device=z.device)
        lag = places[window:, None] - places
        allowed = (lag >= 0) & (lag < window) & (episode[:, window:, None] == episode[:, None])

        def split(x: Tensor) -> Tensor:
            return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)

        # VPT divides by a head's size, and not by its root.
        logits = split(self.q_layer(z)) @ split(keys).mT * (self.heads / width)
        by_lag = split(self.r_layer(z)) @ self.b_nd
        logits = logits + by_lag.gather(-1, lag.clamp(0, window - 1).expand(batch, self.heads, -1, -1))
        mixed = logits.masked_fill(~allowed[:, None], -torch.inf).softmax(-1) @ split(values)
        kept = Past(keys[:, steps:].detach(), values[:, steps:].detach(), (episode == episode[:, -1:])[:, steps:])
        return self.proj_layer(mixed.transpose(1, 2).flatten(2)), kept


class Block(nn.Module):
    """Attention, then an MLP that is `ratio` times as wide."""

    def __init__(self, width: int, heads: int, window: int, ratio: int) -> None:
        super().__init__()
        self.pre_r_ln = nn.LayerNorm(width)
        self.r = nn.ModuleDict({"orc_block": Attention(width, heads, window)})
        self.mlp0 = dense(width, ratio * width)
        self.mlp1 = Unit(nn.Linear(ratio * width, width), relu=False)

    @property
    def attention(self) -> Attention:
        return cast(Attention, self.r["orc_block"])

    def forward(self, x: Tensor, first: Tensor, past: Past) -> tuple[Tensor, Past]:
        z = self.pre_r_ln(x)
        attended, past = self.attention(z, first, past)
        y = z + attended  # the skip carries the normalised input
        return y + self.mlp1(self.mlp0(y)), past


class Memory(nn.Module):
    """A stack of blocks. It takes [B, T, width] and a state, and gives the same."""

    def __init__(self, width: int, depth: int, heads: int, window: int, ratio: int) -> None:
        super().__init__()
        self.width = width
        self.window = window
        self.blocks = nn.ModuleList(Block(width, heads, window, ratio) for _ in range(depth))

    def initial_state(self, batch: int) -> State:
        empty = next(self.parameters()).new_zeros(batch, self.window, self.width)
        return (Past(empty, empty, empty[..., 0].bool()),) * len(self.blocks)

    def forward(self, x: Tensor, first: Tensor, state: State) -> tuple[Tensor, State]:
        after = []
        for block, past in zip(self.blocks, state, strict=True):
            x, kept = block(x, first, past)
            after.append(kept)
        return x, tuple(after)
