"""A training folder's checkpoint and curves, kept so that a stopped run goes on exactly as it would have."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch.utils.tensorboard import SummaryWriter

from hewer.core.errors import HewerError
from hewer.core.versions import check_version
from hewer.runtime.device import best_device
from hewer.storage import files
from hewer.storage.run_dir import CHECKPOINT

VERSION = 1


def has_bfloat16() -> bool:
    """Whether the device that trains is a CUDA GPU or a processor that multiplies in bfloat16."""
    kind = best_device().type
    return torch.cuda.is_bf16_supported() if kind == "cuda" else kind == "cpu" and torch.cpu._is_avx512_bf16_supported()


def mixed_precision(on_the_cpu: bool = False) -> torch.autocast:
    """bfloat16 on a GPU that has it, and if asked on a processor. It has float32's range, so needs no loss scaling."""
    on_a_gpu = best_device().type == "cuda"
    return torch.autocast("cuda" if on_a_gpu else "cpu", torch.bfloat16, (on_a_gpu or on_the_cpu) and has_bfloat16())


def learning_rate_share(step: float, steps: float) -> float:
    """The share of the peak learning rate at a step: a short rise, a plateau, and a straight fall to nothing."""
    return min((step + 1) / (0.03 * steps), 1, (steps - step) / (0.6 * steps))


def _cpu_seconds() -> float:
    """Of this process and those that it has started, such as actors."""
    total = time.process_time() + sum(os.times()[2:4])
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:2])
    return total


class Checkpointer:
    """Keeps a network's trained weights, its optimizer's state and its curves, and loads any that `out` has.

    Args:
        out: The training folder.
        recipe: All that decides the result, as plain JSON. A checkpoint with another recipe is refused.
        network: Its parameters that need a gradient are kept. A baseline that learns nothing has none.
        optimizer: Adam, AdamW or Muon, if there is a network.
        upgraded: Brings the tensors of an earlier release's checkpoint to today's shapes.

    Raises:
        HewerError: If the checkpoint is damaged, or has another recipe.
    """

    def __init__(
        self,
        out: Path,
        recipe: Any,
        network: torch.nn.Module | None,
        optimizer: torch.optim.Optimizer | None,
        upgraded: Callable[[Any], dict[str, torch.Tensor]] = dict,
    ) -> None:
        self._file = out / CHECKPOINT
        self._curves = out / "curves.jsonl"
        self._moments: dict[torch.Tensor, Any] = optimizer.state if optimizer else {}
        self._identity = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()
        named = () if network is None else network.named_parameters()
        self._tuned = {name: value for name, value in named if value.requires_grad}
        self._wall_before = 0.0
        self._cpu_before = 0.0
        self.step = 0
        """The latest step that was logged, or that the checkpoint had reached."""
        self.rows: list[dict[str, float]] = []
        """The curves. The checkpoint holds them too, so their files can always be written again."""
        self.progress = b""
        """Whatever else the stage needs to go on, such as its worlds' snapshots. `save` keeps it."""
        if self._file.exists():
            self._resume(upgraded)
        files.write_text(self._curves, "".join(json.dumps(row) + "\n" for row in self.rows))
        # TensorBoard reads files in the order of their names, which is not always the order they were written in.
        for events in out.glob("tensorboard/events.out.tfevents.*"):
            events.unlink()
        self._tensorboard = SummaryWriter(out / "tensorboard", purge_step=0)
        for row in self.rows:
            self._plot(row)
        self._wall_start = time.monotonic()
        self._cpu_start = _cpu_seconds()

    @property
    def elapsed(self) -> dict[str, float]:
        """The time that training has taken, with that of the runs which this one resumes."""
        return {
            "wall_seconds": round(self._wall_before + time.monotonic() - self._wall_start, 1),
            "cpu_seconds": round(self._cpu_before + _cpu_seconds() - self._cpu_start, 1),
        }

    def log(self, step: int, **figures: float) -> None:
        """Add a point to the curves, and count the steps up to `step` as done."""
        self.step = step
        self.rows.append({"step": step, **figures})
        with self._curves.open("a", encoding="utf-8") as file:
            print(json.dumps(self.rows[-1]), file=file)
        self._plot(self.rows[-1])

    def _plot(self, row: dict[str, float]) -> None:
        for name, value in row.items():
            if name != "step":
                self._tensorboard.add_scalar(name, value, row["step"])

    def save(self) -> None:
        """Write the checkpoint, atomically."""
        state = {f"value/{name}": value.detach() for name, value in self._tuned.items()}
        for name, value in self._tuned.items():
            state |= {f"{key}/{name}": part for key, part in self._moments.get(value, {}).items()}
        if self.progress:
            state["progress"] = torch.from_numpy(np.frombuffer(self.progress, np.uint8).copy())
        about = {"version": VERSION, "identity": self._identity, "step": self.step, "spent": [*self.elapsed.values()]}
        with files.atomic(self._file) as partial:
            tensors = {key: part.contiguous() for key, part in state.items()}
            partial.write_bytes(save(tensors, {"hewer": json.dumps(about | {"rows": self.rows})}))
        self._tensorboard.flush()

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
        self.step = about["step"]
        self.progress = state["progress"].numpy().tobytes() if "progress" in state else b""
        self._wall_before, self._cpu_before = about["spent"]
        self.rows = about["rows"] if "rows" in about else self._logged_rows()
        for name, value in self._tuned.items():
            value.data.copy_(state[f"value/{name}"])
            if f"step/{name}" in state:
                kept = [key for key in ("exp_avg", "exp_avg_sq") if f"{key}/{name}" in state]
                moments = {key: torch.empty_like(value).copy_(state[f"{key}/{name}"]) for key in kept}
                self._moments[value] = {"step": state[f"step/{name}"].to(value.device, copy=True), **moments}
