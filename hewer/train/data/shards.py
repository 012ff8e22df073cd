"""Training data on disk: short runs of consecutive frames, in shards from which batches are read at random."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from hewer.core.errors import HewerError
from hewer.storage import files

Place = tuple[int, int]
"""The number of a shard, and of a record in it."""
_SHARDS_A_BATCH = 128
"""Opening a file takes longer than reading a record."""


def _name(n: int) -> str:
    return f"{n:06}.bin"


class Shards:
    """Files of fixed-size records in a folder. Only their lengths are kept in memory."""

    def __init__(self, folder: Path, record: np.dtype) -> None:
        self.folder = folder
        self.record = record

    def path(self, n: int) -> Path:
        return self.folder / _name(n)

    def write(self, n: int, records: Iterable[np.ndarray]) -> None:
        with files.atomic(self.path(n)) as partial, partial.open("wb") as file:
            for record in records:
                file.write(record.tobytes())

    def delete_before(self, n: int) -> None:
        while self.path(n := n - 1).exists():
            self.path(n).unlink()

    def lengths(self, numbers: Iterable[int]) -> np.ndarray:
        return np.array([self.path(n).stat().st_size // self.record.itemsize for n in numbers])

    def read(self, places: Iterable[Place]) -> np.ndarray:
        places = list(places)
        size = self.record.itemsize
        records = np.empty((len(places), size), np.uint8)
        for n, group in groupby(sorted(enumerate(places), key=itemgetter(1)), lambda placed: placed[1][0]):
            with open(f"{self.folder}/{_name(n)}", "rb", buffering=0) as file:  # making a `Path` takes as long
                for row, (_, at) in group:
                    file.seek(at * size)
                    if file.readinto(records[row].data) != size:
                        raise HewerError(f"{self.path(n)} was cut short while it was being learned from")
        return records.view(self.record)[:, 0]

    def places(
        self, numbers: Sequence[int], size: int, random: np.random.Generator, weights: Any = 1.0
    ) -> Iterator[list[Place]]:
        """Random batches to `read`, without end. `weights` says how much each shard's records are favoured."""
        lengths = self.lengths(numbers)
        if not lengths.any():
            raise HewerError("there is nothing to learn from: no stretch of play that can be taught is long enough")
        shares = lengths * weights / (lengths * weights).sum()
        while True:
            chosen = np.resize(random.choice(len(numbers), min(size, _SHARDS_A_BATCH), p=shares), size)
            yield list(zip(np.take(numbers, chosen).tolist(), random.integers(lengths[chosen]).tolist(), strict=True))
