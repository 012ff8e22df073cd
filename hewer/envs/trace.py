"""An episode in outline, small enough to keep for every one: where the player was, and how the task stood."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from hewer.envs.checklist import Checklist, Info
from hewer.envs.episode import Episode

_FIRST_STRIDE = 5
_MOST_SAMPLES = 160
_MOST_CHANGES = 500
"""After so many, as when a condition flickers, a change is noted only at the next sample."""


class Sample(NamedTuple):
    """One tick of a trace."""

    tick: int
    pos: list[float]
    health: float
    progress: float | None
    marks: str
    """A `T` or an `F` for each line of the checklist."""
    notes: list[str]
    """One for each line, or none at all."""


def _thinned(samples: Iterable[Sample], stride: int) -> list[Sample]:
    kept: list[Sample] = []
    for sample in samples:
        if not kept or sample.marks != kept[-1].marks or sample.tick - kept[-1].tick >= stride:
            kept.append(sample)
    return kept


class Tracer:
    """Follows an episode that has just begun. It samples evenly, and also whenever a line of the checklist turns."""

    def __init__(self, episode: Episode) -> None:
        self._truth = episode.truth
        self._checklist = Checklist(episode)
        self._info: Info = episode.info()
        self._sign = self._checklist.sign(self._info)
        self._tick = 0
        self._looked_at = 0
        self._stride = _FIRST_STRIDE
        self._changes = 0
        self._samples = [self._sample()]

    def _sample(self) -> Sample:
        readings, progress = self._checklist.read(self._info)
        notes = [reading.note for reading in readings]
        return Sample(
            tick=self._tick,
            pos=[round(part, 1) for part in self._truth.pos],
            health=round(max(self._truth.health, 0), 1),
            progress=None if progress is None else round(progress, 3),
            marks="".join(["T" if reading.holds else "F" for reading in readings]),
            notes=notes if any(notes) else [],
        )

    def note(self, tick: int, info: Info) -> None:
        """Take in the `info` of the latest tick, which counts from the episode's start."""
        self._tick = tick
        self._info = info
        sign = self._checklist.sign(info)
        if sign == self._sign and tick - self._looked_at < _FIRST_STRIDE:
            return
        self._sign = sign
        self._looked_at = tick
        sample = self._sample()
        last = self._samples[-1]
        if sample.marks != last.marks and self._changes < _MOST_CHANGES:
            self._changes += 1
        elif tick - last.tick < self._stride:
            return
        self._samples.append(sample)
        if tick > self._stride * _MOST_SAMPLES:
            self._stride *= 2
            self._samples = _thinned(self._samples, self._stride)

    def trace(self, world_is_current: bool = True) -> dict[str, Any]:
        """The checklist's `lines` and the `samples`, as JSON.

        Args:
            world_is_current: Whether the world is still at the tick that was last noted, which is then sampled too.
        """
        samples = self._samples
        if world_is_current:
            samples = [*(sample for sample in samples if sample.tick < self._tick), self._sample()]
        return {"lines": [list(line) for line in self._checklist.lines], "samples": [list(one) for one in samples]}
