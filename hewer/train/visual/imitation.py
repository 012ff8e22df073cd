"""What cloning and DAgger share: their settings, the losses and the gradient steps."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from hewer.config.sections import Count, Section
from hewer.policies.visual.checkpoint import load_policy, read_network, save_policy
from hewer.policies.visual.small import Inputs, Shape, SmallPolicy
from hewer.runtime.device import best_device
from hewer.train.checkpoint import Checkpointer, learning_rate_share, mixed_precision
from hewer.train.stages import CheckpointedStage, files_under
from hewer.train.visual.buttons_loss import buttons_loss
from hewer.train.visual.records import RecordStore

_NEAR_BINS = np.eye(11) + 0.06 * (np.eye(11, k=1) + np.eye(11, k=-1))
_NEAR_BINS[5] = np.eye(11)[5]  # a twitch where the teacher held still would lose a half-dug block


class Network(Section):
    """A config's way to write a `Shape`."""

    obs: str = Shape.obs
    """What the policy sees: `pixels` or `visible`."""
    size: Count = Shape.size
    """The side of a frame, a multiple of 16."""
    channels: Count = Shape.channels
    """The width of the convolutions."""
    width: Count = Shape.width
    """The width of all that follows them."""
    depth: Count = Shape.depth
    """The number of attention blocks."""
    window: Count = Shape.window
    """How many frames each attention block looks over."""
    hud: bool = Shape.hud
    """Whether it reads the HUD. Set it to false to learn from video that has none."""


class ImitationStage(CheckpointedStage):
    """The settings that cloning and DAgger share."""

    network: Network = Network()
    """The shape of a new policy."""
    start_from: str | None = None
    """A policy to go on from, in place of a new `network`: a file, a training folder, or `shipped`."""
    rounds: Count = Field(default=10, ge=1, le=100_000)
    """How many rounds to train for. Each ends with an evaluation and a checkpoint."""
    steps: Count = Field(default=200, ge=1, le=10**7)
    """Gradient steps in a round. Each round ends with an evaluation and a checkpoint."""
    batch: Count = Field(default=128, ge=1, le=2**16)
    """Frames in a gradient step."""
    learning_rate: float = Field(default=1.5e-3, gt=0, le=1)
    """The learning rate at its peak."""
    check_worlds: Count = Field(default=8, ge=0, le=1000)
    """How many worlds the policy plays in the evaluation that ends a round."""
    check_ticks: Count = Field(default=400, ge=1, le=100_000)
    """How many ticks it plays in each of them."""
    seed: Count = Field(default=0, ge=0, le=2**31)
    """The seed of the first weights and of every random choice."""

    def input_files(self) -> Iterator[Path]:
        if self.start_from:
            yield from files_under(self.start_from, (".safetensors",))


class Imitator:
    """A policy in training, with its optimizer, its records and its checkpoint.

    Args:
        settings: The stage.
        out: The training folder.
        data: What identifies the dataset, if there is one, for the checkpoint's recipe.
    """

    def __init__(self, settings: ImitationStage, out: Path, data: Any = None) -> None:
        torch.manual_seed(settings.seed)
        self.settings = settings
        self.out = out
        self._starting_card: dict[str, Any] = {}
        if settings.start_from:
            self.policy, self._starting_card = load_policy(settings.start_from, settings.network.obs)
        else:
            self.policy = SmallPolicy(Shape(**settings.network.model_dump()))
        self._device = best_device()
        self.policy.to(self._device)
        self.shape = self.policy.shape
        self.records = RecordStore(out / "frames", self.shape)
        self.optimizer = torch.optim.AdamW(self.policy.parameters(), betas=(0.9, 0.99), weight_decay=0.03, fused=True)
        self.checkpointer = Checkpointer(out, [settings.model_dump(), data], self.policy, self.optimizer)
        near = np.kron(*[_NEAR_BINS / _NEAR_BINS.sum(1, keepdims=True)] * 2)
        self._camera_targets = torch.tensor(near, dtype=torch.float32, device=self._device)

    def _losses(self, records: dict[str, Tensor], random: np.random.Generator) -> dict[str, Tensor]:
        batch = {name: tensor.flatten(0, 1) for name, tensor in records.items()}
        policy = self.policy
        (buttons, camera) = batch["action"].long().T
        first = torch.zeros_like(records["mapped"])
        with mixed_precision():
            seen, maps = policy.stem(Inputs(batch["image"], batch["cue"].long(), batch["hud"].float()), random)
            latent = policy.recall(seen.unflatten(0, first.shape), first, policy.initial_state(len(first)))[0].flatten(
                0, 1
            )
            of_buttons = buttons_loss(policy.buttons, latent, buttons)
            camera_logs = policy.camera(latent)
        maps = maps.float()
        (wanted, depth) = batch["maps"].float().unbind(-1)
        map_loss = 4 * binary_cross_entropy_with_logits(maps[..., 0], wanted / 252, reduction="none")
        map_loss += smooth_l1_loss(maps[..., 1], 3 - (depth + 1).log(), reduction="none")
        return {
            "buttons": of_buttons,
            "camera": -(camera_logs * self._camera_targets[camera]).sum(1).mean(),
            "maps": 2 * (map_loss.mean(1) * batch["mapped"]).mean(),
        }

    def fit(self, round_index: int, shards: range, weights: Any = 1.0) -> dict[str, float]:
        """One round's gradient steps. Returns the mean losses."""
        settings = self.settings
        stored = self.records.shards
        totals = torch.zeros(3, device=self._device)  # reading a loss at each step would wait for a GPU
        count = max(settings.batch // stored.record["action"].shape[0], 1)
        batches = stored.places(shards, count, np.random.default_rng([settings.seed, round_index]), weights)
        thinning = np.random.default_rng([settings.seed, round_index, 2])
        parameters = list(self.policy.parameters())
        for step in range(round_index * settings.steps, (round_index + 1) * settings.steps):
            share = learning_rate_share(step, settings.rounds * settings.steps)
            self.optimizer.param_groups[0]["lr"] = settings.learning_rate * share
            named = self._losses(self.records.read(next(batches), self._device), thinning)
            losses = torch.stack([*named.values()])
            self.optimizer.zero_grad()
            losses.sum().backward()
            torch.nn.utils.clip_grad_norm_(parameters, 2.0, foreach=self._device.type != "mps")
            self.optimizer.step()
            totals += losses.detach()
        means = (totals / settings.steps).tolist()
        return {f"loss_{name}": round(mean, 4) for name, mean in zip(named, means, strict=True)}

    def end_round(self, round_index: int, figures: dict[str, float], stage: dict[str, Any], skills: set[Any]) -> None:
        """The policy is written first, so that the checkpoint never claims a round whose policy is missing."""
        latest = read_network(self.out, "policy")[1] if round_index else self._starting_card
        practised = sorted({*map(tuple, latest.get("practised", ())), *skills})
        history = [
            *self._starting_card.get("history", ()),
            {**stage, **self.settings.model_dump(), **self.checkpointer.elapsed},
        ]
        save_policy(self.out / "policy.safetensors", self.policy, {"practised": practised, "history": history})
        self.checkpointer.log(round_index + 1, **figures, **self.checkpointer.elapsed)
        self.checkpointer.save()

    def result(self) -> dict[str, Any]:
        return {**self.checkpointer.rows[-1], "policy": self.out / "policy.safetensors"}
