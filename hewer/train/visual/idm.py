"""`hewer train idm`: trains an inverse dynamics model on labelled play, and measures it on play held out."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice, tee
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, smooth_l1_loss

from hewer.config.sections import Count
from hewer.core.action import BUTTONS, JUMP
from hewer.core.codecs import CAMERA_DEGREES, CODECS, camera_bin
from hewer.core.errors import HewerError
from hewer.eval.episodes import Progress
from hewer.policies.visual.checkpoint import save_network
from hewer.policies.visual.egomotion import FOCAL
from hewer.policies.visual.flow import mirrored
from hewer.policies.visual.idm import SIDE, InverseModel
from hewer.runtime.device import best_device
from hewer.storage import files
from hewer.train.checkpoint import Checkpointer, learning_rate_share, mixed_precision
from hewer.train.data.dataset import Dataset, Demonstration, Obs, dataset_files
from hewer.train.data.pseudo_labels import infer
from hewer.train.data.shards import Shards
from hewer.train.stages import CheckpointedStage

_KEPT_STILL = 0.25
_JUMPING = 0.2
"""A run in which jump is held for this share of the ticks is learned from twice as often."""
_MISS_COST = 1.5
"""What a missed press costs, against a false one. At 1, the model misses more presses than it invents."""
_MIRRORED_KEYS = [BUTTONS.index({"left": "right", "right": "left"}.get(name, name)) for name in BUTTONS]
_CHECKED = 600
"""Ticks of each of two held-out episodes in the check that ends a round."""


class IDMStage(CheckpointedStage):
    """Trains an inverse dynamics model, which infers the actions in a video."""

    name = "idm"

    data: list[str] = Field(default_factory=list)
    """The folders or files of play to learn from."""
    held_out: float = Field(default=0.15, gt=0, lt=1)
    """The share of the episodes, from the last, that is kept for measuring."""
    width: Count = Field(default=192, ge=8, le=4096)
    """The width of the network."""
    flow: bool = False
    """Whether the network fits the camera's motion to dense optical flow, as in the preset. Hewer 0.1's did not."""
    rounds: Count = Field(default=10, ge=1, le=100_000)
    """How many rounds to train for. Each ends with an evaluation and a checkpoint."""
    steps: Count = Field(default=300, ge=1, le=10**7)
    """Gradient steps in a round."""
    batch: Count = Field(default=128, ge=8, le=2**16)
    """Frames in a gradient step, in whole runs of 32, or of 8 without `flow`."""
    learning_rate: float = Field(default=2e-3, gt=0, le=1)
    """The learning rate at its peak."""
    seed: Count = Field(default=0, ge=0, le=2**31)
    """The seed of the first weights and of every random choice."""

    def input_files(self) -> Iterator[Path]:
        return dataset_files(self.data)

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        if not self.data:
            raise HewerError("give the folders to learn from, as in --set data=[runs/demos]; `hewer record` makes one")
        dataset = Dataset(self.data)
        split = len(dataset.files) - max(round(self.held_out * len(dataset.files)), 1)
        if split < 1:
            raise HewerError("it takes at least two episodes, one to learn from and one to hold out")
        torch.manual_seed(self.seed)
        model = InverseModel(self.width, self.flow).to(best_device())
        optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
        # Migration: the checkpoints of the first release were made before `flow` was a setting.
        settings = self.model_dump(exclude=None if self.flow else {"flow"})
        checkpointer = Checkpointer(out, [settings, dataset.identity()], model, optimizer)

        shards = Shards(out / "runs", _record_type(model))
        for n, path in enumerate(dataset.files[:split]):
            progress("frames", n, split)
            if not (checkpointer.step and shards.path(n).exists()):
                demo = dataset.open(path, size=(SIDE, SIDE))
                shards.write(n, _records(model, demo, np.random.default_rng([self.seed, n])))

        held_out = dataset.files[split:]
        for round_index in range(checkpointer.step, self.rounds):
            progress("rounds", round_index, self.rounds)
            random = np.random.default_rng([self.seed, round_index])
            batches = map(shards.read, shards.places(range(split), max(self.batch // _run_length(model), 1), random))
            loss = self._fit_round(round_index, model, optimizer, batches)
            figures = measure(model, dataset, held_out[:2], _CHECKED)
            save_network(out / "idm.safetensors", "idm", model, self.model_dump() | checkpointer.elapsed)
            checkpointer.log(
                round_index + 1, loss=loss, key_accuracy=figures["key_accuracy"], camera_r2=figures["camera_r2"]
            )
            checkpointer.save()

        figures = measure(model, dataset, held_out)
        files.write_text(out / "held-out.json", json.dumps(figures, indent=2) + "\n")
        return {**_for_printing(figures), "model": out / "idm.safetensors"}

    def _fit_round(
        self, round_index: int, model: InverseModel, optimizer: torch.optim.Optimizer, batches: Iterator[np.ndarray]
    ) -> float:
        """Take one round's gradient steps, and return their mean loss."""
        mean = 0.0
        for step in range(round_index * self.steps, (round_index + 1) * self.steps):
            optimizer.param_groups[0]["lr"] = self.learning_rate * learning_rate_share(step, self.rounds * self.steps)
            loss = _loss(model, next(batches), mirror=self.flow and step % 2 == 1)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 2)
            optimizer.step()
            mean += loss.item() / self.steps
        return mean


def _for_printing(figures: dict[str, Any]) -> dict[str, Any]:
    rows = {name: round(value, 3) for name, value in figures.items() if name != "keys"}
    for name, key in figures["keys"].items():
        accuracy = f"{key['accuracy']:.1%}, against {key['never_pressed']:.1%} for never"
        rows[f"key {name}"] = f"{accuracy}; finds {key['recall']:.0%}, and {key['precision']:.0%} of guesses are right"
    return rows


def _run_length(model: InverseModel) -> int:
    """Long enough that most of a run's ticks have the neighbours which bear on them."""
    return 32 if model.flow else 8


def _record_type(model: InverseModel) -> np.dtype:
    ticks = _run_length(model)
    blank = model.prepare(torch.zeros(ticks + 1, SIDE, SIDE, 3, dtype=torch.uint8)).numpy()
    return np.dtype([("seen", blank.dtype, blank.shape), ("actions", "u1", (ticks, 22)), ("body", "f4", (ticks, 4))])


def _body(shown: Sequence[Obs]) -> np.ndarray:
    """The speed ahead, right and up, and the pitch, after each tick, at about unit size. Plain video gives NaN."""
    if "pos" not in shown[0] or "look" not in shown[0]:
        return np.full((len(shown) - 1, 4), np.nan)
    east, up, south = np.diff([obs["pos"] for obs in shown], axis=0).T
    yaw, pitch = np.radians([obs["look"] for obs in shown[1:]]).T
    ahead, right = south * np.cos(yaw) - east * np.sin(yaw), -east * np.cos(yaw) - south * np.sin(yaw)
    return np.stack((8 * ahead, 16 * right, 5 * up, 2 * pitch), 1)


def _records(model: InverseModel, demo: Demonstration, random: np.random.Generator) -> Iterator[np.ndarray]:
    record_type, length = _record_type(model), _run_length(model)
    while len(ticks := list(islice(demo.ticks, length + 1))) > length:
        shown, actions = [obs for obs, _ in ticks], [action for _, action in ticks[:-1]]
        # The hard frames are those in which the player both turns and moves, and most of all where it jumps.
        if not any(action.pitch or action.yaw for action in actions) and random.random() > _KEPT_STILL:
            continue
        seen = model.prepare(torch.from_numpy(np.array([obs["pov"] for obs in shown]))).numpy()
        record = np.array((seen, [CODECS["flat"].encode(one)[:22] for one in actions], _body(shown)), record_type)
        yield record
        if sum(action.buttons & JUMP != 0 for action in actions) >= _JUMPING * length:
            yield record


def measure(model: InverseModel, dataset: Dataset, paths: Sequence[Path], most: int | None = None) -> dict[str, Any]:
    """Compare a model's guesses with the true actions of some episodes.

    Args:
        model: The inverse dynamics model.
        dataset: The dataset that holds the episodes.
        paths: Their files.
        most: How many ticks of each to use. By default, all.

    Returns:
        The share of the true presses that were found, and of the guessed presses that were right, in all and for each
        key; each key's accuracy beside that of always guessing "not pressed"; the camera's R² in degrees, and the
        share of its moves, on either axis, that were put in the right bin.

    Raises:
        HewerError: If the episodes have no ticks.
    """
    bits = np.arange(len(BUTTONS))
    counts = np.zeros((len(BUTTONS), 2, 2), int)  # by key, whether it was pressed, and whether it was guessed
    sums = np.zeros((3, 2))  # of the camera's moves, their squares and their squared errors
    ticks = right_bins = 0
    for path in paths:
        kept, watched = tee(islice(dataset.open(path, size=(SIDE, SIDE)).ticks, most))
        for guess, (_, action) in zip(infer(model, (obs["pov"] for obs, _ in watched)), kept, strict=False):
            counts[bits, action.buttons >> bits & 1, guess.buttons >> bits & 1] += 1
            move = np.clip(action[1:3], -10, 10)
            sums += np.array([move, move**2, (move - guess[1:3]) ** 2])
            right_bins += sum(camera_bin(a) == camera_bin(b) for a, b in zip(action[1:3], guess[1:3], strict=True))
            ticks += 1
    if not ticks:
        raise HewerError("the episodes held out have no ticks")
    keys = {
        name: {
            "accuracy": table.trace() / ticks,
            "never_pressed": table[0].sum() / ticks,
            "recall": table[1, 1] / table[1].sum(),
            "precision": table[1, 1] / max(table[:, 1].sum(), 1),
        }
        for name, table in zip(BUTTONS, counts, strict=True)
        if table[1].any()
    }
    return {
        "ticks": ticks,
        "key_accuracy": float(np.mean([key["accuracy"] for key in keys.values()] or [1])),
        "presses_found": float(counts[:, 1, 1].sum() / max(counts[:, 1].sum(), 1)),
        "presses_right": float(counts[:, 1, 1].sum() / max(counts[:, :, 1].sum(), 1)),
        "camera_bins_right": right_bins / (2 * ticks),
        "camera_r2": float(1 - sums[2].sum() / max((sums[1] - sums[0] ** 2 / ticks).sum(), 1e-9)),
        "keys": keys,
    }


def _loss(model: InverseModel, records: np.ndarray, mirror: bool) -> torch.Tensor:
    device = best_device()
    seen, actions, body = (torch.tensor(records[name], device=device) for name in ("seen", "actions", "body"))
    pressed, bins = actions[..., :20].float(), actions[..., 20:].long()
    if mirror:
        seen, pressed = mirrored(seen), pressed[..., _MIRRORED_KEYS]
        bins[..., 1] = len(CAMERA_DEGREES) - 1 - bins[..., 1]
        body[..., 1] *= -1
    with mixed_precision():
        guess = model.guess(seen)
    degrees = torch.tensor(CAMERA_DEGREES, dtype=torch.float32, device=device)
    miss_cost = torch.tensor(_MISS_COST, device=device)
    loss = binary_cross_entropy_with_logits(guess.keys, pressed, pos_weight=miss_cost) * len(BUTTONS)
    loss = loss + 2 * cross_entropy(guess.camera.flatten(0, 2), bins.flatten())
    if guess.body is None or guess.turns is None:
        return loss
    # Cross-entropy minds a near miss as much as a turn the wrong way.
    loss = loss + 0.15 * (guess.camera.softmax(-1) @ degrees - degrees[bins]).square().mean()
    # The keys say little about each tick's flow. The true motion says much more, where the recording has it.
    known = body.isfinite()
    body = body.nan_to_num()
    loss = loss + 4 * (known * smooth_l1_loss(guess.body, body, reduction="none", beta=0.2)).mean()
    turns = FOCAL * degrees[bins].deg2rad()
    turns[..., 1] *= (body[..., 3] / 2).cos()  # looking up or down, the rest of a yaw shows as roll
    return loss + 0.5 * smooth_l1_loss(guess.turns, turns[:, :, None].expand_as(guess.turns), beta=0.3)
