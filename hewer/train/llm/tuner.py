"""A language model with a LoRA adapter, and the loop that trains the adapter."""

import json
import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import peft
import torch
from pydantic import Field
from safetensors.torch import save

from hewer.config.sections import Count
from hewer.core.errors import HewerError
from hewer.eval.episodes import Progress
from hewer.llm import weights
from hewer.runtime.device import best_device
from hewer.storage import files
from hewer.train.checkpoint import Checkpointer, learning_rate_share
from hewer.train.llm.packed_batch import Row, answer_losses, use_packing
from hewer.train.stages import CheckpointedStage, files_under

_SAVE_SECONDS = 60
_CHECKED_AT_ONCE = 5


class Encoded(NamedTuple):
    """An example, ready to learn."""

    row: Row
    weights: Sequence[float]
    """How much each token that is asked for counts in the loss."""
    checked: int
    """How many of them, from the first, the model must get right to agree with the example."""


class TuningStage(CheckpointedStage):
    """The settings that every stage which tunes an adapter has."""

    model: str = weights.DEFAULT_MODEL
    """The base model: a Hugging Face id, or a folder."""
    start_from: str | None = None
    """An adapter's folder to go on from, or `shipped` for the one that Hewer ships for this kind of prompt."""
    epochs: Count = Field(default=1, ge=1, le=1000)
    """Passes over the examples."""
    batch: Count = Field(default=10, ge=1, le=256)
    """Examples in a gradient step."""
    rank: Count = Field(default=8, ge=1, le=256)
    """The rank of the adapter's matrices."""
    learning_rate: float = Field(default=2e-3, gt=0, le=1)
    """The learning rate at its peak."""
    seed: Count = Field(default=0, ge=0, le=2**32)
    """The seed of the first weights and of every random choice."""
    bfloat16: bool = False
    """Twice as fast on a processor that has it, and far slower on one that has not."""
    frozen_layers: Count = Field(default=0, ge=0, le=1000)
    """How many of the lowest layers are left as they are. No gradient has to go back through those."""
    workers: Count = Field(default=2, ge=1, le=256)
    """How many processes play the lessons."""

    def input_files(self) -> Iterator[Path]:
        if self.start_from:
            yield from files_under(self.start_from, (".safetensors",))


class Tuner:
    """Trains an adapter.

    Args:
        network: The base model.
        settings: The stage's settings.
        start: The folder of an adapter to go on from.
    """

    def __init__(self, network: Any, settings: TuningStage, start: Path | None) -> None:
        self._settings = settings
        self._start = start
        torch.manual_seed(settings.seed)
        use_packing(network)
        if settings.bfloat16:
            for weight in network.parameters():
                weight.data = weight.data.bfloat16()
        if start:
            self.network = peft.PeftModel.from_pretrained(network, start, is_trainable=True)
        else:
            shape = peft.LoraConfig(r=settings.rank, lora_alpha=2 * settings.rank, target_modules="all-linear")
            self.network = peft.get_peft_model(network, shape)
        self.network.to(best_device())
        if settings.frozen_layers:
            network.get_decoder().layers[: settings.frozen_layers].requires_grad_(False)
        self._tuned = {name: value for name, value in self.network.named_parameters() if value.requires_grad}
        if not self._tuned:
            raise HewerError(f"frozen_layers is {settings.frozen_layers}, which leaves no layer to train")
        # LoRA learns faster when its second matrix, which starts at zero, has the larger rate.
        groups = [
            {"params": [value for name, value in self._tuned.items() if matrix in name], "share": share}
            for matrix, share in (("lora_A", 0.25), ("lora_B", 1.0))
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0, fused=True)

    def _losses(self, batch: Sequence[Encoded]) -> tuple[Any, list[bool]]:
        """The loss, and for each example whether the model agrees with it."""
        with torch.autocast(best_device().type, torch.bfloat16, self._settings.bfloat16):
            losses, chosen = answer_losses(self.network, [example.row for example in batch])
        shares = torch.tensor([share for example in batch for share in example.weights], device=losses.device)
        parts = chosen.split([len(example.row.asked) for example in batch])
        right = [bool(part[: example.checked].all()) for part, example in zip(parts, batch, strict=True)]
        return losses @ shares / len(batch), right

    def fit(self, examples: Sequence[Encoded], checkpointer: Checkpointer, progress: Progress) -> None:
        """Train, going on from the checkpoint's step."""
        size = self._settings.batch
        saved = time.monotonic()
        per_epoch = math.ceil(len(examples) / size)
        steps = per_epoch * self._settings.epochs
        for step in range(checkpointer.step, steps):
            progress("steps", step, steps)
            for group in self.optimizer.param_groups:
                group["lr"] = self._settings.learning_rate * learning_rate_share(step, steps) * group["share"]
            first = step % per_epoch * size
            loss, right = self._losses(examples[first : first + size])
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self._tuned.values(), 1.0)
            self.optimizer.step()
            self.optimizer.zero_grad()
            checkpointer.log(step + 1, loss=loss.item(), agrees=sum(right) / len(right))
            if time.monotonic() - saved > _SAVE_SECONDS or step + 1 == steps:
                checkpointer.save()
                saved = time.monotonic()
        progress("steps", steps, steps)

    def agrees(self, examples: Sequence[Encoded]) -> list[bool]:
        """For each example, whether the model would have answered so."""
        batches = (examples[n : n + _CHECKED_AT_ONCE] for n in range(0, len(examples), _CHECKED_AT_ONCE))
        with torch.no_grad():
            return [right for batch in batches for right in self._losses(batch)[1]]

    def export(self, folder: Path, card: dict[str, Any]) -> None:
        """Write the adapter in PEFT's own layout, at half precision, with its card and that of its start."""
        card = {"version": weights.CARD_VERSION, **card}
        if self._start and (self._start / weights.CARD).exists():
            card["earlier"] = json.loads((self._start / weights.CARD).read_bytes())
        shape: Any = self.network.peft_config["default"]
        layers = sorted({name.rpartition(".")[2] for name in shape.target_modules})
        config = {"peft_type": "LORA", "base_model_name_or_path": self._settings.model, "target_modules": layers}
        config |= {"r": shape.r, "lora_alpha": shape.lora_alpha}
        state = peft.get_peft_model_state_dict(self.network, save_embedding_layers=False)
        with files.atomic(folder / weights.ADAPTER_FILES[1]) as partial:
            partial.write_bytes(save({name: value.half() for name, value in state.items()}))
        for name, content in ((weights.ADAPTER_FILES[0], config), (weights.CARD, card)):
            files.write_text(folder / name, json.dumps(content, indent=2) + "\n")
