"""A training folder's checkpoint and curves, kept so that a stopped run goes on exactly as it would have."""

import hashlib
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch.utils.tensorboard import SummaryWriter

from hewer.core.errors import HewerError
from hewer.core.versions import check_version
from hewer.storage import files

VERSION = 1


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision() -> torch.autocast:
    """bfloat16 on a GPU that has it. It has float32's range, so the loss needs no scaling."""
    return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_available() and torch.cuda.is_bf16_supported())


def schedule(step: float, steps: float) -> float:
    """The share of the peak learning rate: a short rise, a plateau, and a straight fall to nothing."""
    return min((step + 1) / (0.03 * steps), 1, (steps - step) / (0.6 * steps))


class Checkpointer:
    """Resumes `network` and `optimizer` from `out` if it can. `recipe` is all that decides the result.

    `upgraded` brings the tensors of an earlier release's checkpoint to today's shapes.
    """

    def __init__(
        self,
        out: Path,
        recipe: Any,
        network: torch.nn.Module,
        optimizer: torch.optim.Optimizer,
        upgraded: Callable[[Any], dict[str, torch.Tensor]] = dict,
    ) -> None:
        self._file, self._curves, self._optimizer = out / "checkpoint.safetensors", out / "curves.jsonl", optimizer
        self._identity = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()
        self._tuned = {name: value for name, value in network.named_parameters() if value.requires_grad}
        self.step, self._before = 0, (0.0, 0.0)
        self.rows: list[dict[str, float]] = []
        """The curves. The checkpoint holds them too, so `curves.jsonl` can always be written again."""
        if self._file.exists():
            self._resume(upgraded)
        files.write_text(self._curves, "".join(json.dumps(row) + "\n" for row in self.rows))
        self._board = SummaryWriter(out / "tensorboard", purge_step=self.step + 1)
        self._started = time.monotonic(), time.process_time()

    @property
    def spent(self) -> dict[str, float]:
        """Over all sittings."""
        now = time.monotonic(), time.process_time()
        totals = (round(before + b - a, 1) for before, a, b in zip(self._before, self._started, now, strict=True))
        return dict(zip(("wall_seconds", "cpu_seconds"), totals, strict=True))

    def note(self, step: int, **figures: float) -> None:
        self.step = step
        self.rows.append({"step": step, **figures})
        with self._curves.open("a", encoding="utf-8") as file:
            print(json.dumps(self.rows[-1]), file=file)
        for name, value in figures.items():
            self._board.add_scalar(name, value, step)

    def save(self) -> None:
        state = {f"value/{name}": value.detach() for name, value in self._tuned.items()}
        for name, value in self._tuned.items():
            state |= {f"{key}/{name}": part for key, part in self._optimizer.state.get(value, {}).items()}
        about = {"version": VERSION, "identity": self._identity, "step": self.step, "spent": [*self.spent.values()]}
        with files.atomic(self._file) as partial:
            tensors = {key: part.contiguous() for key, part in state.items()}
            partial.write_bytes(save(tensors, {"hewer": json.dumps(about | {"rows": self.rows})}))
        self._board.flush()

    def _logged_rows(self) -> list[dict[str, float]]:
        """Migration: the first release kept the curves only in their own file."""
        try:
            logged = map(json.loads, self._curves.read_text("utf-8").split("\n")[:-1])
            rows = [row for row in logged if row["step"] <= self.step]
        except (OSError, ValueError, KeyError):
            rows = []
        if not rows or rows[-1]["step"] != self.step:
            raise HewerError(f"{self._curves} is missing or cut short; restore it, or give another --out")
        return rows

    def _resume(self, upgraded: Callable[[Any], dict[str, torch.Tensor]]) -> None:
        try:
            with safe_open(self._file, "pt") as stored:
                about = json.loads(stored.metadata()["hewer"])
                state = upgraded({key: stored.get_tensor(key) for key in stored.keys()})  # noqa: SIM118
        except (SafetensorError, KeyError, TypeError, ValueError):
            raise HewerError(f"{self._file} is damaged; delete it to train afresh") from None
        check_version(self._file, about["version"], VERSION)
        if about["identity"] != self._identity:
            raise HewerError(f"{self._file.parent} holds training with other settings or data; give another --out")
        self.step, self._before = about["step"], tuple(about["spent"])
        self.rows = about["rows"] if "rows" in about else self._logged_rows()
        for name, value in self._tuned.items():
            value.data.copy_(state[f"value/{name}"])
            if f"step/{name}" in state:
                moments = {
                    key: torch.empty_like(value).copy_(state[f"{key}/{name}"]) for key in ("exp_avg", "exp_avg_sq")
                }
                self._optimizer.state[value] = {"step": state[f"step/{name}"].to(value.device, copy=True), **moments}
