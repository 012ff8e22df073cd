"""What cloning and DAgger learn from: records of a few ticks each, and which of them to keep."""

import numpy as np

from hewer.policies.skills.memory.features import FEATURES, RAY_FEATURES
from hewer.policies.skills.memory.record import DIRECTIONS
from hewer.policies.skills.moves import UNLABELLED, Move
from hewer.policies.visual.network import STATE

RAY_SCALE = 127
_KEPT_EASY = 0.1
_KEPT_FOR_A_MISS = 0.25


def record_of(window: int) -> np.dtype:
    """The layout of a record of so many ticks. A tick's labels are its `Move`, and the direction to walk in."""
    return np.dtype(
        [
            ("features", "<f2", (window, FEATURES)),
            ("rays", "i1", (window, DIRECTIONS, RAY_FEATURES)),
            ("labels", "i1", (window, len(Move._fields) + 1)),
            ("state", "<f2", (STATE,)),
        ]
    )


def misses(guess: Move, label: Move) -> int:
    """How badly a move differs from the right one. A click that is missed or misplaced is the worst."""
    keys = guess[1:4] != label[1:4] or guess[6:] != label[6:]
    return 4 * (guess.click != label.click) + (
        keys or abs(guess.pitch - label.pitch) > 1 or abs(guess.yaw - label.yaw) > 1
    )


class RecordCutter:
    """Cuts one episode's ticks into records, and drops most of those in which there is nothing to learn."""

    def __init__(self, window: int, random: np.random.Generator) -> None:
        self._layout = record_of(window)
        self._random = random
        self._ticks: list[tuple[np.ndarray, np.ndarray, tuple[int, ...]]] = []
        self._window = window
        self._misses = 0

    def add(
        self, inputs: tuple[np.ndarray, np.ndarray], state: np.ndarray, labels: tuple[int, ...], missed: int
    ) -> np.ndarray | None:
        """Take a tick, with the core's state before it. Returns a record, if this ends one that is to be kept."""
        if not self._ticks:
            self._state = state
        self._ticks.append((*inputs, labels))
        self._misses += missed
        return self.finish() if len(self._ticks) == self._window else None

    def finish(self) -> np.ndarray | None:
        """The record of the ticks that are waiting, if it is to be kept."""
        ticks, self._ticks = self._ticks, []
        missed, self._misses = self._misses, 0
        if not ticks or self._random.random() > _KEPT_EASY + _KEPT_FOR_A_MISS * missed:
            return None
        record = np.zeros((), self._layout)
        features, rays, labels = zip(*ticks, strict=True)
        record["features"][: len(ticks)] = features
        record["rays"][: len(ticks)] = np.array(rays) * RAY_SCALE
        record["labels"] = UNLABELLED
        record["labels"][: len(ticks)] = labels
        record["state"] = self._state
        return record
