"""Which episodes a run plays: a world for each seed, or each task of the suite in each of those worlds."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pydantic import Field, field_validator

from hewer.config.sections import Count, Section
from hewer.core.errors import HewerError, choose
from hewer.envs.suite import catalogue


class Instance(NamedTuple):
    """One episode that every condition of a run plays. Outside the suite, only its seed is set."""

    seed: int
    family: str = ""
    level: int = 0
    repeat: int = 0
    """Counts from 0. A repeat has the same world, and another seed for the agent."""

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Instance":
        """The one that a row of either log belongs to."""
        if not str(row.get("suite")).startswith(catalogue.STEM):  # a task's own `info` may have a `level` too
            return cls(row["seed"])
        return cls(row["seed"], row["family"], row["level"], row.get("repeat", 0))

    @property
    def task(self) -> str:
        """Its task's name in the suite, such as `build/3`, or nothing."""
        return f"{self.family}/{self.level}" if self.family else ""

    @property
    def stem(self) -> str:
        """The name of its replay and its video, without the ending."""
        task = f"{self.family}-{self.level}-" if self.family else ""
        return f"{task}seed-{self.seed}" + (f"-repeat-{self.repeat}" if self.repeat else "")

    def row_keys(self) -> dict[str, Any]:
        """What its rows hold to name it."""
        if not self.family:
            return {"seed": self.seed}
        keys = {"seed": self.seed, "suite": catalogue.NAME, "family": self.family, "level": self.level}
        return keys | {"repeat": self.repeat}

    def __str__(self) -> str:
        return f"{self.task} seed {self.seed}".strip() + (f", repeat {self.repeat}" if self.repeat else "")


def _listed(value: Any) -> list[Any]:
    if isinstance(value, str):
        value = [part for part in value.split(",") if part.strip()]
    values = list(value) if isinstance(value, list | tuple) else [value]
    if not values:
        raise HewerError("it must name at least one")
    return values


class SuiteConfig(Section):
    """The part of the suite to play."""

    families: tuple[str, ...] = catalogue.FAMILIES
    """By default, all twelve."""
    levels: tuple[int, ...] = catalogue.LEVELS
    """By default, all four."""
    repeats: Count = Field(default=1, ge=1, le=1000)
    """How many times each instance is played, for an agent that samples."""

    @field_validator("families", mode="before")
    @classmethod
    def _known_families(cls, given: Any) -> tuple[str, ...]:
        chosen = {choose("family", name, catalogue.FAMILIES) for name in _listed(given)}
        return tuple(name for name in catalogue.FAMILIES if name in chosen)

    @field_validator("levels", mode="before")
    @classmethod
    def _known_levels(cls, given: Any) -> tuple[int, ...]:
        return tuple(sorted({catalogue.level_named(level) for level in _listed(given)}))


class Instances:
    """All the episodes of one condition, in the order that they are played. It lists none of them in memory."""

    def __init__(self, seeds: range, suite: SuiteConfig | None = None) -> None:
        self._seeds = seeds
        self._variants = [("", 0, 0)]
        if suite:
            tasks = [(family, level) for family in suite.families for level in suite.levels]
            self._variants = [(*task, repeat) for repeat in range(suite.repeats) for task in tasks]
        self._known = set(self._variants)

    def __iter__(self) -> Iterator[Instance]:
        return (Instance(seed, *variant) for seed in self._seeds for variant in self._variants)

    def __len__(self) -> int:
        return len(self._seeds) * len(self._variants)

    def __contains__(self, instance: Instance) -> bool:
        return instance.seed in self._seeds and instance[1:] in self._known
