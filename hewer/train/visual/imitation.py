"""What cloning and DAgger share: their settings, the losses and the gradient steps."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy

from hewer.config.sections import Count, Section
from hewer.policies.skills.memory.record import DIRECTIONS
from hewer.policies.skills.moves import UNLABELLED, Move
from hewer.policies.visual.checkpoint import load_trainable, save_policy
from hewer.policies.visual.network import Core, Shape, head_logits
from hewer.runtime.device import best_device
from hewer.train.checkpoint import Checkpointer, learning_rate_share, mixed_precision
from hewer.train.data.shards import Shards
from hewer.train.muon import Muon
from hewer.train.stages import CheckpointedStage, files_under
from hewer.train.visual.records import RAY_SCALE, record_of
from hewer.train.visual.students import evaluate_policy

_WEIGHTS = dict.fromkeys(Move._fields, 1.0) | {"click": 3.0, "hand": 2.0, "gives_up": 2.0, "direction": 0.5}


class Network(Section):
    """A new policy's core, and what it practises on."""

    obs: Literal["pixels", "visible", "both"] = "pixels"
    """The frames that it learns from. Any policy can then be played from either."""
    width: Count = Shape.width
    """The width of the core, a multiple of 16."""
    depth: Count = Shape.depth
    """The number of the core's gated blocks."""
    window: Count = Field(default=8, ge=1, le=512)
    """How many ticks a gradient goes back through the recurrent state."""
    hud: bool = Shape.hud
    """Whether it reads the HUD. Set it to false to learn from video that has none."""

    @property
    def modes(self) -> tuple[str, ...]:
        return ("pixels", "visible") if self.obs == "both" else (self.obs,)


class ImitationStage(CheckpointedStage):
    """The settings that cloning and DAgger share."""

    network: Network = Network()
    """The shape of a new policy."""
    start_from: str | None = None
    """A policy to go on from, in place of a new one: a file, a training folder, or `shipped`."""
    eyes: str | None = None
    """A policy whose eyes to use, which are not trained here. By default it is `start_from`, or else `shipped`."""
    rounds: Count = Field(default=10, ge=1, le=100_000)
    """How many rounds to train for. Each ends with an evaluation and a checkpoint."""
    steps: Count = Field(default=200, ge=1, le=10**7)
    """Gradient steps in a round. Each round ends with an evaluation and a checkpoint."""
    batch: Count = Field(default=1024, ge=1, le=2**16)
    """Frames in a gradient step."""
    learning_rate: float = Field(default=2e-3, gt=0, le=1)
    """The learning rate at its peak."""
    check_worlds: Count = Field(default=8, ge=0, le=1000)
    """How many worlds the policy plays in the evaluation that ends a round."""
    check_ticks: Count = Field(default=400, ge=1, le=100_000)
    """How many ticks it plays in each of them."""
    seed: Count = Field(default=0, ge=0, le=2**31)
    """The seed of the first weights and of every random choice."""

    def input_files(self) -> Iterator[Path]:
        for policy in filter(None, (self.start_from, self.eyes)):
            yield from files_under(policy, (".safetensors",))


def _blurred(choices: int, share: float, ring: bool) -> Tensor:
    """Row i is the target for label i, of which a share goes to each neighbour. The last row, for no label, is zero."""
    same = np.eye(choices)
    beside = np.roll(same, 1, 0) + np.roll(same, -1, 0) if ring else np.eye(choices, k=1) + np.eye(choices, k=-1)
    if not ring:
        beside[choices // 2] = 0  # a twitch where the teacher held still would lose a half-dug block
    rows = same + share * beside
    return torch.tensor(np.vstack((rows / rows.sum(1, keepdims=True), np.zeros(choices))), dtype=torch.float32)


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
        network = settings.network
        self.policy, card = load_trainable(settings.eyes or settings.start_from or "shipped")
        self._history = [stage for stage in card.get("history", ()) if stage["stage"] == "eyes"]
        if settings.start_from:
            earlier, card = load_trainable(settings.start_from)
            self._history += [stage for stage in card.get("history", ()) if stage["stage"] != "eyes"]
            self.policy.shape = replace(earlier.shape, channels=self.policy.shape.channels)
            self.policy.core = earlier.core
        else:
            self.policy.shape = replace(self.policy.shape, width=network.width, depth=network.depth, hud=network.hud)
            self.policy.core = Core(self.policy.shape)
        self._device = best_device()
        self.policy.to(self._device)
        self.shards = Shards(out / "frames", record_of(network.window))
        self.optimizer = Muon(self.policy.core, weight_decay=0.05)
        self.checkpointer = Checkpointer(out, [settings.model_dump(), data], self.policy.core, self.optimizer)
        camera = _blurred(11, 0.05, False).to(self._device)
        self._targets = {"pitch": camera, "yaw": camera, "direction": _blurred(DIRECTIONS, 0.25, True).to(self._device)}

    def _losses(self, records: np.ndarray, states: Tensor | None) -> tuple[Tensor, Tensor]:
        """One for each of `_WEIGHTS`, and the core's states at the records' ends."""
        features, rays, labels, stored = (
            torch.from_numpy(records[name].copy()).to(self._device) for name in ("features", "rays", "labels", "state")
        )
        with mixed_precision(on_the_cpu=True):
            output, ends = self.policy.core(
                features.float(), rays / RAY_SCALE, stored.float() if states is None else states
            )
        labels = labels.long()
        heads = [*head_logits(output.logits, labels[..., 0].clamp(min=0)), output.directions]
        losses = []
        for name, logits, label in zip(_WEIGHTS, heads, labels.flatten(0, 1).T, strict=True):
            target = self._targets[name][label] if name in self._targets else label
            losses.append(
                cross_entropy(
                    logits.flatten(0, 1), target, reduction="sum", ignore_index=-100 if target.ndim > 1 else UNLABELLED
                )
            )
        return torch.stack(losses) / labels[..., 0].numel(), ends.detach()

    def fit(self, round_index: int, shards: range, weights: Any = 1.0, has_states: bool = True) -> dict[str, float]:
        """One round's gradient steps. Returns the mean losses.

        Records that no policy played have no states. Each then begins from where another ended.
        """
        settings = self.settings
        scales = torch.tensor([*_WEIGHTS.values()], device=self._device)
        totals = torch.zeros_like(scales)  # reading a loss at each step would wait for a GPU
        count = max(settings.batch // settings.network.window, 1)
        batches = self.shards.places(shards, count, np.random.default_rng([settings.seed, round_index]), weights)
        ends = None
        for step in range(round_index * settings.steps, (round_index + 1) * settings.steps):
            share = learning_rate_share(step, settings.rounds * settings.steps)
            self.optimizer.set_learning_rate(settings.learning_rate * share)
            losses, ends = self._losses(self.shards.read(next(batches)), None if has_states else ends)
            self.optimizer.zero_grad()
            (losses @ scales).backward()
            self.optimizer.step()
            totals += losses.detach()
        means = dict(zip(_WEIGHTS, (totals / settings.steps).tolist(), strict=True))
        keys = sum(means[name] for name in ("step", "jump", "pace"))
        named = {"click": means["click"], "buttons": keys, "camera": means["pitch"] + means["yaw"]}
        return {f"loss_{name}": round(mean, 4) for name, mean in named.items()}

    def end_round(self, round_index: int, figures: dict[str, float], stage: dict[str, Any]) -> None:
        """The policy is written first, so that the checkpoint never claims a round whose policy is missing."""
        settings = self.settings
        figures |= evaluate_policy(self.policy, settings.network.modes[0], settings.check_worlds, settings.check_ticks)
        history = [*self._history, {**stage, **settings.model_dump(), **self.checkpointer.elapsed}]
        save_policy(self.out / "policy.safetensors", self.policy, {"history": history})
        self.checkpointer.log(round_index + 1, **figures, **self.checkpointer.elapsed)
        self.checkpointer.save()

    def result(self) -> dict[str, Any]:
        return {**self.checkpointer.rows[-1], "policy": self.out / "policy.safetensors"}
