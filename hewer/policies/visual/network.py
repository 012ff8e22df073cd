"""The visual policy: eyes, and a recurrent core that turns what the memory reads out into a move."""

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Annotated, NamedTuple

import torch
from torch import Tensor, nn

from hewer.core.errors import HewerError
from hewer.core.settings import between, check_settings, settings_of
from hewer.policies.skills.memory.features import FEATURES, RAY_FEATURES, WITHOUT_HUD
from hewer.policies.skills.memory.record import DIRECTIONS
from hewer.policies.skills.moves import CHOICES
from hewer.policies.visual.eyes import Eyes

RAY_WIDTH = 48
STATE = 96
"""The size of the recurrent state."""
ATTENTIONS = 2
_STARTS = [0, *accumulate(CHOICES)]
HEADS = tuple(slice(start, end) for start, end in pairwise(_STARTS))
"""Where each head's logits lie among those that go with one click."""
LOGITS = _STARTS[-1]
_KEYS = slice(HEADS[1].start, HEADS[5].stop)


@dataclass(frozen=True)
class Shape:
    """The architecture of a `GoalPolicy`.

    Args:
        channels: The width of the eyes, a multiple of 16.
        width: The width of the core, a multiple of 16.
        depth: The number of the core's gated blocks.
        hud: Whether it is given the HUD. Without it, it can learn from plain video, but has no pointer and no spatial
            memory.
    """

    channels: Annotated[int, between(16, 512)] = 48
    width: Annotated[int, between(16, 4096)] = 256
    depth: Annotated[int, between(1, 16)] = 2
    hud: bool = True

    def __post_init__(self) -> None:
        values = check_settings(settings_of(Shape), vars(self), "a policy's shape")
        vars(self).update(values)  # the dataclass is frozen
        for name in ("channels", "width"):
            if values[name] % 16:
                raise HewerError(f"{name} must be a multiple of 16")


class Output(NamedTuple):
    """What the core gives. Each has the batch's axes first."""

    logits: Tensor
    """[..., 3, LOGITS]: those of every head, for each click. As in VPT, the camera's depend on the buttons."""
    directions: Tensor
    """[..., DIRECTIONS]: where its first attention looks, which training steers to the way that the teacher walks."""
    latent: Tensor
    """What the last block is given."""


def compass() -> Tensor:
    """[DIRECTIONS, 3]: what attention to each direction says of the turn to it."""
    turns = (torch.arange(DIRECTIONS) * math.tau / DIRECTIONS + math.pi) % math.tau - math.pi
    return 2 * torch.stack((turns.sin(), turns.cos(), (4 * turns).tanh()), 1)


class Block(nn.Module):
    """A gated layer, with which one number can choose among others: the verb says which point to turn to."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.widen = nn.Linear(width, 2 * width)
        self.narrow = nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        gate, value = self.widen(self.norm(x)).chunk(2, -1)
        return x + self.narrow(gate.relu() * value)


class Core(nn.Module):
    """From the memory's features to the heads. It is the same for `pixels` and `visible`."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = shape.width
        self.hud = shape.hud
        self.register_buffer("compass", compass(), persistent=False)
        self.features = nn.Linear(FEATURES, width)
        self.first = Block(width)
        self.context = nn.Linear(width, RAY_WIDTH)
        self.rays = nn.Linear(RAY_FEATURES, RAY_WIDTH)
        self.beside = nn.Linear(3 * RAY_WIDTH, RAY_WIDTH)
        self.attention_head = nn.Linear(RAY_WIDTH, ATTENTIONS)
        self.pooled = nn.Linear(ATTENTIONS * (RAY_WIDTH + 3) + 2 * RAY_WIDTH, width)
        self.remember = nn.Linear(width, 2 * STATE)
        self.recur = nn.Linear(STATE, 2 * STATE, bias=False)
        self.recall = nn.Linear(STATE, width)
        self.blocks = nn.Sequential(*(Block(width) for _ in range(shape.depth)))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, 3 * LOGITS)
        # Some units begin by keeping their state for a tick or two, and others for seconds.
        self.remember.bias.data[:STATE] = torch.linspace(-5, 0, STATE)

    def _look_round(self, x: Tensor, rays: Tensor) -> tuple[Tensor, Tensor]:
        """The same layers weigh each direction, so what is learned of one holds for all."""
        each = (self.rays(rays) + self.context(x)[..., None, :]).relu()
        each = each + self.beside(torch.cat((each.roll(1, -2), each, each.roll(-1, -2)), -1)).relu()
        scores = self.attention_head(each).mT
        attention = scores.softmax(-1)
        attended = torch.cat((attention @ each, attention @ self.get_buffer("compass")), -1).flatten(-2)
        return self.pooled(torch.cat((attended, each.mean(-2), each[..., 0, :]), -1)), scores[..., 0, :]

    def forward(self, features: Tensor, rays: Tensor, state: Tensor) -> tuple[Output, Tensor]:
        """The output for [B, T] ticks, and the state after them."""
        if not self.hud:
            features = nn.functional.pad(features[..., :WITHOUT_HUD], (0, FEATURES - WITHOUT_HUD))
            rays = torch.zeros_like(rays)
        x = self.first(self.features(features))
        around, directions = self._look_round(x, rays)
        x = x + around
        states = []
        for told in self.remember(x).unbind(1):
            rate, value = (told + self.recur(state)).float().chunk(2, -1)
            state = torch.lerp(state, value.tanh(), rate.sigmoid())
            states.append(state)
        latent = self.blocks[:-1](x + self.recall(torch.stack(states, 1)))
        return Output(self.logits_of(latent), directions.float(), latent), state

    def logits_of(self, latent: Tensor) -> Tensor:
        """The last block and the head."""
        logits: Tensor = self.head(self.norm(self.blocks[-1](latent)))
        return logits.float().unflatten(-1, (3, LOGITS))


def head_logits(logits: Tensor, clicks: Tensor) -> list[Tensor]:
    """Each head's, from `Output.logits`. Those of the keys and the camera are the ones that go with the clicks."""
    chosen = logits.gather(-2, clicks[..., None, None].expand(*clicks.shape, 1, LOGITS))[..., 0, :]
    return [(chosen if _KEYS.start <= head.start < _KEYS.stop else logits[..., 0, :])[..., head] for head in HEADS]


class GoalPolicy(nn.Module):
    """The network of the visual controller. Between its two parts is a `SpatialMemory`, which has no weights."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.eyes = Eyes(shape.channels)
        self.core = Core(shape)
