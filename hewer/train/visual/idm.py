"""`hewer train idm`: trains an inverse dynamics model on labelled play, and measures it on play held out."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice, tee
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from hewer.config.sections import Count
from hewer.core.action import BUTTONS
from hewer.core.codecs import CODECS
from hewer.core.errors import HewerError
from hewer.eval.episodes import Progress
from hewer.policies.visual.checkpoint import save_network
from hewer.policies.visual.idm import SIDE, InverseModel
from hewer.runtime.device import best_device
from hewer.storage import files
from hewer.train.checkpoint import Checkpointer, learning_rate_share, mixed_precision
from hewer.train.data.dataset import Dataset, Demonstration, dataset_files
from hewer.train.data.pseudo_labels import infer
from hewer.train.data.shards import Shards
from hewer.train.stages import CheckpointedStage

_TICKS = 8
_RECORD = np.dtype([("frames", "u1", (_TICKS + 1, SIDE, SIDE, 3)), ("actions", "u1", (_TICKS + 1, 22))])
_KEPT_STILL = 0.25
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
    rounds: Count = Field(default=10, ge=1, le=100_000)
    """How many rounds to train for. Each ends with an evaluation and a checkpoint."""
    steps: Count = Field(default=300, ge=1, le=10**7)
    """Gradient steps in a round."""
    batch: Count = Field(default=128, ge=_TICKS, le=2**16)
    """Frames in a gradient step."""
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
        model = InverseModel(self.width).to(best_device())
        optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
        checkpointer = Checkpointer(out, [self.model_dump(), dataset.identity()], model, optimizer)

        shards = Shards(out / "frames", _RECORD)
        for n, path in enumerate(dataset.files[:split]):
            progress("frames", n, split)
            if not (checkpointer.step and shards.path(n).exists()):
                demo = dataset.open(path, size=(SIDE, SIDE))
                shards.write(n, _records(demo, np.random.default_rng([self.seed, n])))

        held_out = dataset.files[split:]
        for round_index in range(checkpointer.step, self.rounds):
            progress("rounds", round_index, self.rounds)
            random = np.random.default_rng([self.seed, round_index])
            batches = map(shards.read, shards.places(range(split), self.batch // _TICKS, random))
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
            loss = _loss(model, next(batches))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            mean += loss.item() / self.steps
        return mean


def _for_printing(figures: dict[str, Any]) -> dict[str, Any]:
    rows = {name: round(value, 3) for name, value in figures.items() if name != "keys"}
    for name, key in figures["keys"].items():
        accuracy = f"{key['accuracy']:.1%}, against {key['never_pressed']:.1%} for never"
        rows[f"key {name}"] = f"{accuracy}; finds {key['recall']:.0%}"
    return rows


def _records(demo: Demonstration, random: np.random.Generator) -> Iterator[np.ndarray]:
    while len(ticks := list(islice(demo.ticks, _TICKS + 1))) > _TICKS:
        # The hard frames are those in which the player both turns and moves.
        if not any(action.pitch or action.yaw for _, action in ticks) and random.random() > _KEPT_STILL:
            continue
        frames = [obs["pov"] for obs, _ in ticks]
        actions = [CODECS["flat"].encode(one)[:22] for _, one in ticks]
        yield np.array((frames, actions), _RECORD)


def measure(model: InverseModel, dataset: Dataset, paths: Sequence[Path], most: int | None = None) -> dict[str, Any]:
    """Compare a model's guesses with the true actions of some episodes.

    Args:
        model: The inverse dynamics model.
        dataset: The dataset that holds the episodes.
        paths: Their files.
        most: How many ticks of each to use. By default, all.

    Returns:
        Each key's accuracy beside that of always guessing "not pressed", and the camera's R² in degrees.

    Raises:
        HewerError: If the episodes have no ticks.
    """
    bits = np.arange(len(BUTTONS))
    counts = np.zeros((len(BUTTONS), 2, 2), int)  # by key, whether it was pressed, and whether it was guessed
    sums = np.zeros((3, 2))  # of the camera's moves, their squares and their squared errors
    ticks = 0
    for path in paths:
        kept, watched = tee(islice(dataset.open(path, size=(SIDE, SIDE)).ticks, most))
        for guess, (_, action) in zip(infer(model, (obs["pov"] for obs, _ in watched)), kept, strict=False):
            counts[bits, action.buttons >> bits & 1, guess.buttons >> bits & 1] += 1
            move = np.clip(action[1:3], -10, 10)
            sums += np.array([move, move**2, (move - guess[1:3]) ** 2])
            ticks += 1
    if not ticks:
        raise HewerError("the episodes held out have no ticks")
    keys = {
        name: {
            "accuracy": table.trace() / ticks,
            "never_pressed": table[0].sum() / ticks,
            "recall": table[1, 1] / table[1].sum(),
        }
        for name, table in zip(BUTTONS, counts, strict=True)
        if table[1].any()
    }
    return {
        "ticks": ticks,
        "key_accuracy": float(np.mean([key["accuracy"] for key in keys.values()] or [1])),
        "presses_found": float(counts[:, 1, 1].sum() / max(counts[:, 1].sum(), 1)),
        "camera_r2": float(1 - sums[2].sum() / max((sums[1] - sums[0] ** 2 / ticks).sum(), 1e-9)),
        "keys": keys,
    }


def _loss(model: InverseModel, records: np.ndarray) -> torch.Tensor:
    actions = torch.tensor(records["actions"][:, :-1], device=best_device())
    with mixed_precision():
        keys, camera = model(torch.tensor(records["frames"], device=best_device()))
    pressed = binary_cross_entropy_with_logits(keys, actions[..., :20].float()) * len(BUTTONS)
    return pressed + 2 * cross_entropy(camera.flatten(0, 2), actions[..., 20:].flatten().long())
