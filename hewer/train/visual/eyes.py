"""`hewer train eyes`: teaches a policy's eyes what each pixel shows and how far off it is, under many looks."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field, field_validator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from hewer.config.sections import Count
from hewer.core.observation import DEPTH_STEPS
from hewer.eval.episodes import Progress
from hewer.policies.skills.frame_grid import MIDDLE, PIXELS, SIDE
from hewer.policies.skills.segmentation import KIND_OF, KINDS, TRAITS_OF
from hewer.policies.visual.checkpoint import load_trainable, save_policy
from hewer.policies.visual.eyes import Eyes
from hewer.policies.visual.network import GoalPolicy, Shape
from hewer.runtime.device import best_device
from hewer.train.checkpoint import Checkpointer, learning_rate_share, mixed_precision
from hewer.train.data.shards import Shards
from hewer.train.muon import Muon
from hewer.train.stages import CheckpointedStage, files_under
from hewer.train.visual.actors import Actors
from hewer.train.visual.drills import WEIGHTS, checked_weights
from hewer.train.visual.eyes_data import RECORD, WORTH, FrameActor
from hewer.train.visual.looks import recoloured
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED

_ROUNDS_KEPT = 24
_ANY_PIXELS = 144
_RARE_PIXELS = 56
"""The loss is taken on so many pixels of a frame, drawn evenly; and on so many drawn by kind, so small things count."""
_NAMED_PIXELS = 96
"""The last so many of them are also asked their kind, which costs far more."""
_AT_THE_CROSSHAIR = (MIDDLE, MIDDLE + 1, MIDDLE + SIDE, MIDDLE + SIDE + 1)


class EyesStage(CheckpointedStage):
    """Trains the eyes of a visual policy, on the ids and depth of frames from the teacher's play."""

    name = "eyes"

    channels: Count = Shape.channels
    """The width of the eyes, a multiple of 16."""
    start_from: str | None = None
    """A policy whose eyes to go on from: a file, a training folder, or `shipped`."""
    drills: dict[str, float] = Field(default=WEIGHTS | {"gallery": 36, "hunt": 7, "chop": 14, "dig": 5})
    """How often each drill is played, by weight."""
    varied: float = Field(default=0.3, ge=0, le=1)
    """The share of episodes that have other textures, palette, light and fog."""
    recoloured: float = Field(default=0.3, ge=0, le=1)
    """The share of a batch's frames that get another hue, saturation and light. Some of those are grey, or blurred."""
    rounds: Count = Field(default=10, ge=1, le=100_000)
    """How many rounds to train for. Each ends with a checkpoint."""
    ticks: Count = Field(default=36_000, ge=1, le=10**8)
    """Ticks played in a round, over all the worlds."""
    worlds: Count = Field(default=48, ge=1, le=1024)
    """How many worlds each actor plays at once."""
    actors: Count = Field(default=1, ge=1, le=256)
    """How many actors share the playing. Several are spread over the cores, and play while the eyes learn."""
    steps: Count = Field(default=500, ge=1, le=10**7)
    """Gradient steps in a round."""
    batch: Count = Field(default=48, ge=1, le=2**16)
    """Frames in a gradient step."""
    learning_rate: float = Field(default=1.2e-3, gt=0, le=1)
    """The learning rate at its peak."""
    seed: Count = Field(default=0, ge=0, le=2**31)
    """The seed of the first weights and of every random choice."""

    _known = field_validator("drills")(checked_weights)

    def input_files(self) -> Iterator[Path]:
        if self.start_from:
            yield from files_under(self.start_from, (".safetensors",))

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        torch.manual_seed(self.seed)
        policy, card = load_trainable(self.start_from) if self.start_from else (GoalPolicy(Shape(self.channels)), {})
        eyes = policy.eyes.to(best_device())
        optimizer = Muon(eyes, weight_decay=0.1)
        checkpointer = Checkpointer(out, self.model_dump(), eyes, optimizer)
        shards = Shards(out / "frames", RECORD)
        with closing(Actors(partial(FrameActor, self, shards), self.actors)) as actors:
            played = actors.start("play", checkpointer.step)
            for round_index in range(checkpointer.step, self.rounds):
                progress("rounds", round_index, self.rounds)
                played()
                if round_index + 1 < self.rounds:
                    played = actors.start("play", round_index + 1)
                figures = self._fit(eyes, optimizer, shards, round_index)
                stage = {
                    "stage": "eyes",
                    "seeds": [FIRST_SEED, CHECK_SEED],
                    **self.model_dump(),
                    **checkpointer.elapsed,
                }
                save_policy(out / "policy.safetensors", policy, card | {"history": [*card.get("history", ()), stage]})
                checkpointer.log(round_index + 1, **figures, **checkpointer.elapsed)
                checkpointer.save()
                shards.delete_before((round_index + 1 - _ROUNDS_KEPT) * self.actors)
        progress("rounds", self.rounds, self.rounds)
        return {**checkpointer.rows[-1], "policy": out / "policy.safetensors"}

    def _fit(self, eyes: Eyes, optimizer: Muon, shards: Shards, round_index: int) -> dict[str, float]:
        random = np.random.default_rng([self.seed, round_index])
        generator = torch.Generator(best_device()).manual_seed(int(random.integers(2**62)))
        kept = range(max(round_index + 1 - _ROUNDS_KEPT, 0) * self.actors, (round_index + 1) * self.actors)
        batches = shards.places(kept, self.batch, random)
        totals = torch.zeros(4, device=best_device())
        for step in range(round_index * self.steps, (round_index + 1) * self.steps):
            optimizer.set_learning_rate(self.learning_rate * learning_rate_share(step, self.rounds * self.steps))
            figures = _losses(eyes, shards.read(next(batches)), self.recoloured, generator)
            optimizer.zero_grad()
            (4 * figures[0] + figures[1] + figures[2]).backward()
            optimizer.step()
            totals += figures.detach()
        names = ("loss_depth", "loss_traits", "loss_kinds", "kinds_right")
        return {name: round(total / self.steps, 4) for name, total in zip(names, totals.tolist(), strict=True)}


@cache
def _tables(device: torch.device) -> list[Tensor]:
    return [torch.tensor(table, device=device) for table in (KIND_OF, TRAITS_OF, WORTH, _AT_THE_CROSSHAIR)]


def _sampled_pixels(kinds: Tensor, generator: torch.Generator) -> Tensor:
    *_, worth, at_the_crosshair = _tables(kinds.device)
    counts = kinds.new_zeros((len(kinds), len(KINDS))).scatter_add_(1, kinds, torch.ones_like(kinds))
    shares = (worth * counts.clamp(min=1) ** -0.8).gather(1, kinds).cumsum(1)
    draws = torch.rand((len(kinds), _ANY_PIXELS + _RARE_PIXELS), generator=generator, device=kinds.device)
    rare = torch.searchsorted(shares, draws[:, _ANY_PIXELS:] * shares[:, -1:])
    anywhere = (draws[:, :_ANY_PIXELS] * PIXELS).long()
    anywhere[:, :4] = at_the_crosshair
    return torch.cat((anywhere, rare), 1).clamp_(max=PIXELS - 1)


def _losses(eyes: Eyes, records: np.ndarray, share: float, generator: torch.Generator) -> Tensor:
    """Those of depth, traits and kinds, and the share of pixels whose kind is right."""
    kind_of, traits_of, *_ = _tables(generator.device)
    frames, labels, pitches = (
        torch.from_numpy(records[name].copy()).to(generator.device) for name in ("frame", "labels", "pitch")
    )
    pixels = _sampled_pixels(kind_of[labels[:, 0].long()], generator)
    ids, depths, timber = labels.gather(2, pixels[:, None].expand(-1, 3, -1)).long().unbind(1)
    traits = traits_of[ids]
    traits[..., -1] = timber
    kinds = kind_of[ids[:, -_NAMED_PIXELS:]]
    log_depths = (depths.clamp(min=1) / DEPTH_STEPS).log()
    inputs = eyes.inputs(recoloured(frames, share, generator), pitches)
    with mixed_precision(on_the_cpu=True):
        embedded = eyes.embed(inputs, pixels)
    maps = eyes.maps_head(embedded.float())
    logits = eyes.kinds_head(embedded[:, -_NAMED_PIXELS:].float())
    # Softmax learns fastest, and holding its sum near 1 lets play read one kind's chance from that kind's logit alone.
    total = logits.logsumexp(-1)
    of_kind = logits.gather(-1, kinds[..., None])[..., 0] - total
    return torch.stack(
        (
            ((maps[..., 0] - log_depths).abs() * torch.where(log_depths < 2, 1.0, 0.4)).mean(),
            binary_cross_entropy_with_logits(maps[..., 1:], traits) * traits.shape[-1],
            (0.2 * total.square() - of_kind).mean(),
            (of_kind > -0.69).float().mean(),
        )
    )
