"""What a study declares before it runs."""

import copy
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, field_validator

from hewer.config.overrides import apply_sets
from hewer.config.presets import locate, presets_in
from hewer.config.sections import Count, Section, Size
from hewer.config.yaml_text import read_yaml
from hewer.core.errors import HewerError, choose, number, unknown
from hewer.eval.config import Config, EpisodesConfig
from hewer.eval.episode_folder import slug
from hewer.eval.loading import check_keys, import_listed
from hewer.eval.study.crossing import Cross
from hewer.eval.study.interfaces import FACTORS, factors_in
from hewer.eval.study.measures import ENDPOINTS

PRESETS = presets_in("studies")
MAX_CONDITIONS = 200
SHARED = ("env", "agent", "delay", "noise", "clock", "timeout")
"""The keys of a run's config that a study gives to all its conditions, and that a condition may change."""
_PARTS = ("planner", "controller", "clock")


def _joined(factors: Any) -> Any:
    return ", ".join(map(str, factors)) if isinstance(factors, list | tuple) else factors


Factors = Annotated[str | None, BeforeValidator(_joined)]


class Comparison(Section):
    """Two conditions to compare."""

    baseline: str = Field(coerce_numbers_to_str=True)
    """The condition to compare with."""
    candidate: str = Field(coerce_numbers_to_str=True)
    """The condition in question."""
    varies: Factors = None
    """The factor or factors in which they differ, if not the study's."""

    @property
    def name(self) -> str:
        return f"{self.candidate} against {self.baseline}"


class Sweep(Section):
    """Runs each condition at each value of one key."""

    key: str
    """A dotted key, such as `delay.action`."""
    values: list[float] = Field(min_length=2, max_length=MAX_CONDITIONS)
    """Its values. The first is the baseline."""
    unit: str = ""
    """Their unit, for labels."""


class Swap(Section):
    """How an attribution measures one part of its agent."""

    baseline: str | None = None
    """The condition that has the agent's own part. There is none if the swap is not played."""
    candidate: str | None = None
    """The condition that has the reference in its place."""
    possible: bool = True
    """Whether the swap can be made. One that can, and is not played, would have changed nothing."""
    note: str = ""
    """Why it is not played, or what else a reader must know of it."""


class Rates(Section):
    """In any one currency."""

    development_hour: float = Field(default=0, ge=0)
    """An hour of building an agent."""
    input_tokens: float | None = Field(default=None, ge=0)
    """A million of them. If neither price is given, each model's own `price` counts."""
    output_tokens: float | None = Field(default=None, ge=0)
    """A million of them."""
    intervention: float = Field(default=0, ge=0)
    """One response of the safety layer."""
    cpu_hour: float = Field(default=0, ge=0)
    """An hour of one core."""
    gpu_hour: float = Field(default=0, ge=0)
    """An hour of a GPU."""
    tasks: Count = Field(default=1000, ge=1, le=10**15)
    """How many tasks the total cost is for."""


class Condition(NamedTuple):
    config: Config
    development_hours: float | None
    series: str
    """Its name before any sweep."""
    value: float | None


def _merge(into: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Keys may be dotted. A planner, controller or clock that names its kind replaces the one before, whole."""
    for dotted, value in changes.items():
        key, _, rest = dotted.partition(".")
        value, before = {rest: value} if rest else value, into.get(key)
        if not isinstance(value, dict):
            into[key] = copy.deepcopy(value)
        elif key in _PARTS and "kind" in value and not rest:
            into[key] = _merge({}, value)
        else:
            named = {"kind": before} if key in _PARTS and isinstance(before, str) else {}
            into[key] = _merge(before if isinstance(before, dict) else named, value)
    return into


def changed(shared: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the keys that conditions share, with one condition's changes."""
    return _merge(_merge({}, shared), changes)


class Study(EpisodesConfig):
    """The config of `hewer compare`."""

    question: str = Field(default="", max_length=2000)
    """What the study asks, for the top of its report."""
    env: dict[str, Any] = Field(default_factory=dict)
    """The env of all conditions, as in a run's config."""
    agent: dict[str, Any] = Field(default_factory=dict)
    """Their agent."""
    delay: dict[str, Any] = Field(default_factory=dict)
    """Their delays."""
    noise: Any = None
    """The noise on their observations."""
    clock: Any = "paused"
    """Their clock."""
    conditions: dict[str, dict[str, Any] | None] = Field(default_factory=dict)
    """What each condition changes in those shared keys, by its name."""
    cross: Cross | None = None
    """In place of `conditions`: one for every combination of some planners, controllers and observations."""
    sweep: Sweep | None = None
    varies: Factors = None
    """The factor in which the conditions are meant to differ, or several that go together."""
    comparisons: list[Comparison] = Field(default_factory=list, max_length=1000)
    """By default, each condition against the first, or in a cross against those that differ in one factor."""
    attribution: dict[str, Swap] | None = None
    """The swaps, by the part that each measures. `hewer attribute` writes this."""
    seeds: str = "0:50"
    """The worlds, as `A:B`. Every condition plays each of them."""
    endpoint: str = "success"
    """The measure that the verdict is about."""
    margin: float = Field(default=0.1, gt=0, lt=1)
    """How much lower a candidate's success rate may be, for it to count as not inferior."""
    alpha: float = Field(default=0.05, ge=1e-6, le=0.5)
    """The chance of a false verdict."""
    power: float = Field(default=0.8, ge=0.5, le=0.9999)
    """The power that a pilot sizes the study for."""
    order_seed: Count = Field(default=0, ge=0)
    """Shuffles the conditions within each world."""
    rates: Rates = Rates()
    workers: Count = Field(default=2, ge=1, le=4096)
    """How many episodes are played at once."""
    videos: Count | list[Count] = 1
    """The worlds whose episodes are filmed for the report: their seeds, or how many to choose."""
    video_size: Size = (180, 320)
    """The height and width of each condition's picture in those videos."""

    @field_validator("endpoint")
    @classmethod
    def _measured(cls, name: str) -> str:
        return choose("endpoint", name, ENDPOINTS)

    @property
    def by_score(self) -> bool:
        """Whether the verdict rests on the suite's paired score."""
        return self.suite is not None and self.endpoint == "success"

    @cached_property
    def series(self) -> dict[str, dict[str, Any] | None]:
        """What each condition changes, by its name before any sweep."""
        if self.cross and self.conditions:
            raise HewerError("a study takes conditions or cross, and not both")
        return dict(self.cross.conditions()) if self.cross else self.conditions

    @cached_property
    def arms(self) -> dict[str, Condition]:
        """Each condition in full, by name."""
        values: list[float | None] = [*self.sweep.values] if self.sweep else [None]
        if not 2 <= len(self.series) * len(values) <= MAX_CONDITIONS:
            raise HewerError(f"a study compares from 2 to {MAX_CONDITIONS} conditions")
        arms = [self._arm(name, value) for name in self.series for value in values]
        slugs = [slug(arm.config.name) for arm in arms]
        for arm, folder in zip(arms, slugs, strict=True):
            if not folder or slugs.count(folder) > 1:
                raise HewerError(f"the condition {arm.config.name!r} needs a name of its own, with a letter or digit")
        return {arm.config.name: arm for arm in arms}

    def _arm(self, series: str, value: float | None) -> Condition:
        own, name = dict(self.series[series] or {}), series
        try:
            hours = own.pop("development_hours", None)
            hours = None if hours is None else number("development_hours", hours, 0, 10**7)
            data = changed({key: getattr(self, key) for key in SHARED}, own)
            if self.sweep:
                name, data = f"{series}, {value:g} {self.sweep.unit}".strip(), _merge(data, {self.sweep.key: value})
            for key in data.keys() - SHARED:
                if key in Study.model_fields:
                    raise HewerError(f"{key} is the same for all conditions, so it goes at the top of the study")
                raise Config._unknown_key(key)
            if isinstance(data["agent"], dict) and data["agent"].get("options") != self.agent.get("options"):
                raise HewerError("agent.options is the same for all conditions, so it goes at the top of the study")
            config = Config.parse(
                {**data, "name": name, **self.model_dump(include={"seeds", "suite", "imports", "debug"})}
            )
            return Condition(config, hours, series, value)
        except HewerError as error:
            raise HewerError(f"condition {name!r:.60}: {error}") from None

    @cached_property
    def pairs(self) -> list[Comparison]:
        """As declared, or else each condition against the first; in a sweep, against the first of its own series."""
        firsts = {arm.series if self.sweep else "": name for name, arm in reversed(self.arms.items())}
        against = {name: firsts[arm.series if self.sweep else ""] for name, arm in self.arms.items()}
        usual = [Comparison(baseline=first, candidate=name) for name, first in against.items() if name != first]
        if self.cross and not self.sweep:
            usual = [Comparison(baseline=a, candidate=b, varies=varies) for a, b, varies in self.cross.neighbours()]
            if not usual and not self.comparisons:
                raise HewerError("no two conditions of the cross differ in just one factor, so list the comparisons")
        pairs = []
        for pair in self.comparisons or usual:
            baseline, candidate = self.named(pair.baseline), self.named(pair.candidate)
            if baseline == candidate:
                raise HewerError(f"a comparison needs two conditions, and this has {baseline!r} twice")
            if not (varies := pair.varies or self.varies):
                raise HewerError(f"say which factor varies, as in 'varies: controller': one of {', '.join(FACTORS)}")
            factors = dict.fromkeys(choose("factor", factor, FACTORS) for factor in factors_in(varies))
            pairs.append(Comparison(baseline=baseline, candidate=candidate, varies=", ".join(factors)))
        return pairs

    def check(self) -> None:
        """Refuse a study whose conditions, comparisons or episodes will not do.

        Raises:
            HewerError: With the first thing that is wrong.
        """
        compared = {(pair.baseline, pair.candidate) for pair in self.pairs}  # which checks the conditions too
        if self.suite and self.suite.repeats > 1:
            raise HewerError(
                "a study's tests need each pair to be a new world, so give it more seeds in place of repeats"
            )
        chosen = self.videos if isinstance(self.videos, list) else []
        if outside := [seed for seed in chosen if seed not in self.seed_range]:
            raise HewerError(f"videos names world {outside[0]}, which is not in {self.seeds}")
        for swap in (self.attribution or {}).values():
            if not self.suite or (swap.baseline and (swap.baseline, swap.candidate) not in compared):
                raise HewerError("attribution names swaps that this study lacks; let `hewer attribute` write it")

    def named(self, name: str) -> str:
        """The condition that a name spells, whatever its case and punctuation."""
        for known in self.arms:
            if slug(known) == slug(name):
                return known
        raise unknown("condition", name, self.arms)


def load_study(source: str | Path, sets: Iterable[str] = ()) -> Study:
    """A study, as `compare` takes it.

    Args:
        source: A YAML file, or a preset's name.
        sets: Overrides, each as `dotted.key=value`.

    Raises:
        HewerError: If it cannot be read, or a key or a value will not do.
    """
    path = locate(str(source), PRESETS)
    sets = list(sets)
    data = apply_sets(read_yaml(path), sets)
    if not data.keys() & {"conditions", "cross"}:
        raise HewerError(f"{path} names no conditions to compare; to measure one agent, use `hewer eval`")
    import_listed(data)
    study = Study.parse({"name": path.stem, **data})
    study.check()
    check_keys([arm.config.model_dump() for arm in study.arms.values()], sets)
    return study
