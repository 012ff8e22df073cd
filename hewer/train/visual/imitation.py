"""What cloning and DAgger share: the records, which of them to keep, and the gradient steps."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from hewer.config.sections import Count, Section
from hewer.core.action import ATTACK, Action
from hewer.core.observation import Observation
from hewer.core.percept import Percept
from hewer.policies.skills.cues import FEATURES, IDS_OF, Cue
from hewer.policies.skills.view import SIDE, View
from hewer.policies.visual.checkpoint import load_policy, read_network, save_policy
from hewer.policies.visual.heads import indices_of
from hewer.policies.visual.small import PATCH, Inputs, Shape, SmallPolicy, cue_numbers
from hewer.runtime.device import best_device
from hewer.train.checkpoint import Checkpointer, learning_rate_share, mixed_precision
from hewer.train.data.shards import Shards
from hewer.train.stages import CheckpointedStage, files_under

_KEPT_HOLDING = 0.12
_KEPT_STEADY = 0.4
_HOLDING = tuple(indices_of(Action(ATTACK)))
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


class RecordBuilder:
    """Cuts one episode's ticks into records, and drops most of those in which nothing changes."""

    def __init__(self, shape: Shape, random: np.random.Generator) -> None:
        self.shape = shape
        self._random = random
        self.record = record_of(shape)
        self._ticks: list[tuple[Any, ...]] = []

    def add(
        self, obs: Observation, cue: Cue, hud: Any, action: Action, truth: Observation, missed: bool = False
    ) -> Iterator[np.ndarray]:
        """`truth` may hold `ids` and `depth`. `missed` says that the student would have done otherwise."""
        self._ticks.append((obs, cue, hud, tuple(indices_of(action)), truth, missed))
        if len(self._ticks) < self.record["action"].shape[0]:
            return
        ticks = self._ticks
        self._ticks = []
        actions = {tick[3] for tick in ticks}
        steady = len(actions) == 1 and not any(tick[5] for tick in ticks)
        if steady and self._random.random() > (_KEPT_HOLDING if actions == {_HOLDING} else _KEPT_STEADY):
            return
        record = np.zeros((), self.record)
        for n, (obs, cue, hud, indices, truth, _) in enumerate(ticks):
            record["image"][n] = self.shape.image(obs)
            record["cue"][n] = cue_numbers(cue)
            record["hud"][n] = hud
            record["action"][n] = indices
            record["mapped"][n] = "ids" in truth
            if "ids" in truth:
                side = self.shape.size // PATCH
                step = len(truth["ids"]) // (2 * side)
                ids = truth["ids"][::step, ::step, 0]
                depth = truth["depth"][step :: 2 * step, step :: 2 * step, 0]
                spared = View(Percept(truth)).built if cue.target == "log" and len(ids) == SIDE else np.False_
                wanted = (IDS_OF[cue.target][ids] & ~spared).reshape(side, 2, side, 2).sum((1, 3))
                record["maps"][n] = np.stack((wanted * 63, depth), -1).reshape(-1, 2)
        yield record


def record_of(shape: Shape) -> np.dtype:
    """The layout of one record: as many consecutive ticks as the policy can look back over."""
    ticks = shape.depth * (shape.window - 1) + 1
    colours = 3 if shape.obs == "pixels" else 2
    return np.dtype(
        [
            ("image", "u1", (ticks, shape.size, shape.size, colours)),
            ("cue", "u1", (ticks, 2)),
            ("hud", "<f2", (ticks, FEATURES)),
            ("action", "<i2", (ticks, 2)),
            ("mapped", "?", (ticks,)),
            ("maps", "u1", (ticks, (shape.size // PATCH) ** 2, 2)),
        ]
    )


class Imitator:
    """A policy in training, with its optimizer, its shards of records and its checkpoint.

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
        self.policy.to(best_device())
        self.shape = self.policy.shape
        self.shards = Shards(out / "frames", record_of(self.policy.shape))
        self.optimizer = torch.optim.AdamW(self.policy.parameters(), betas=(0.9, 0.99), weight_decay=0.03, fused=True)
        self.checkpointer = Checkpointer(out, [settings.model_dump(), data], self.policy, self.optimizer)
        near = np.kron(*[_NEAR_BINS / _NEAR_BINS.sum(1, keepdims=True)] * 2)
        self._camera_targets = torch.tensor(near, dtype=torch.float32, device=best_device())

    def _losses(self, records: np.ndarray) -> dict[str, torch.Tensor]:
        batch = {
            name: torch.tensor(records[name], device=best_device()).flatten(0, 1) for name in records.dtype.names or ()
        }
        policy = self.policy
        (buttons, camera) = batch["action"].long().T
        first = torch.zeros(records["mapped"].shape, dtype=torch.bool, device=best_device())
        with mixed_precision():
            seen, maps = policy.stem(Inputs(batch["image"], batch["cue"].long(), batch["hud"].float()))
            out, _ = policy.decide(seen.unflatten(0, first.shape), first, policy.initial_state(len(first)))
        maps = maps.float()
        (wanted, depth) = batch["maps"].float().unbind(-1)
        map_loss = 4 * binary_cross_entropy_with_logits(maps[..., 0], wanted / 252, reduction="none")
        map_loss += smooth_l1_loss(maps[..., 1], 3 - (depth + 1).log(), reduction="none")
        return {
            "buttons": -out.buttons.flatten(0, 1).gather(1, buttons[:, None]).mean(),
            "camera": -(out.camera.flatten(0, 1) * self._camera_targets[camera]).sum(1).mean(),
            "maps": 2 * (map_loss.mean(1) * batch["mapped"]).mean(),
        }

    def fit(self, round_index: int, shards: range, weights: Any = 1.0) -> dict[str, float]:
        """One round's gradient steps. Returns the mean losses."""
        settings = self.settings
        totals = dict.fromkeys(("buttons", "camera", "maps"), 0.0)
        records = max(settings.batch // self.shards.record["action"].shape[0], 1)
        batches = self.shards.batches(shards, records, np.random.default_rng([settings.seed, round_index]), weights)
        for step in range(round_index * settings.steps, (round_index + 1) * settings.steps):
            share = learning_rate_share(step, settings.rounds * settings.steps)
            self.optimizer.param_groups[0]["lr"] = settings.learning_rate * share
            losses = self._losses(next(batches))
            self.optimizer.zero_grad()
            torch.stack([*losses.values()]).sum().backward()
            torch.nn.utils.clip_grad_norm_(self.policy.parameters(), 2.0)
            self.optimizer.step()
            totals = {name: total + losses[name].item() / settings.steps for name, total in totals.items()}
        return {f"loss_{name}": round(total, 4) for name, total in totals.items()}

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
