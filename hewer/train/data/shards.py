"""Training data on disk: short runs of consecutive frames, in shards from which batches are read at random."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hewer.core.errors import HewerError
from hewer.storage import files


class Shards:
    """Files of fixed-size records in a folder. Only their lengths are kept in memory."""

    def __init__(self, folder: Path, record: np.dtype) -> None:
        self.folder = folder
        self.record = record

    def path(self, n: int) -> Path:
        return self.folder / f"{n:06}.bin"

    def write(self, n: int, records: Iterable[np.ndarray]) -> None:
        with files.atomic(self.path(n)) as partial, partial.open("wb") as file:
            for record in records:
                file.write(record.tobytes())

    def lengths(self, numbers: Iterable[int]) -> np.ndarray:
        return np.array([self.path(n).stat().st_size // self.record.itemsize for n in numbers])

    def read(self, places: Iterable[tuple[int, int]]) -> np.ndarray:
        size = self.record.itemsize
        return np.concatenate([np.fromfile(self.path(n), self.record, 1, offset=at * size) for n, at in places])

    def batches(
        self, numbers: Sequence[int], size: int, random: np.random.Generator, weights: Any = 1.0
    ) -> Iterator[np.ndarray]:
        """Without end. `weights` says how much each shard's records are favoured."""
        lengths = self.lengths(numbers)
        if not lengths.any():
            raise HewerError("there is nothing to learn from: no stretch of play that can be taught is long enough")
        shares = lengths * weights / (lengths * weights).sum()
        while True:
            chosen = random.choice(len(numbers), size, p=shares)
            yield self.read(zip(np.take(numbers, chosen), random.integers(lengths[chosen]), strict=True))
