"""A factorial design: every combination of some planners, controllers, observations and clocks."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from hewer.config.sections import Section
from hewer.core.errors import HewerError, choose

_KEYS = {"planner": "agent.planner", "controller": "agent.controller", "observations": "env.obs", "clock": "clock"}
_VARIES = {"planner": "planner, assists", "controller": "controller, rate, assists"}
"""A part brings its own assists and pace. The report names them where they differ."""
_MOST_COMBINATIONS = 10_000
"""Before any are excluded."""


def _by_name(levels: Any) -> Any:
    """In a list, each level is its own name."""
    if isinstance(levels, str):
        levels = [name.strip() for name in levels.split(",") if name.strip()]
    if isinstance(levels, list) and all(isinstance(level, str) for level in levels):
        return {level: level for level in levels}
    if isinstance(levels, list) or (isinstance(levels, Mapping) and "kind" in levels):
        raise HewerError(
            "give a level that has settings a name, as in {small: {kind: llm, model: ...}, solver: solver}"
        )
    return levels or {}


Levels = Annotated[dict[str, Any], BeforeValidator(_by_name)]


class Cross(Section):
    """The levels of each factor: a list of names, or a mapping from a name of your own to a part's settings."""

    planner: Levels = Field(default_factory=dict)
    """Values of `agent.planner`."""
    controller: Levels = Field(default_factory=dict)
    """Values of `agent.controller`."""
    observations: Levels = Field(default_factory=dict)
    """Values of `env.obs`."""
    clock: Levels = Field(default_factory=dict)
    """Values of `clock`."""
    exclude: list[dict[str, str]] = Field(default_factory=list, max_length=200)
    """Combinations to leave out, such as `{controller: scripted, observations: pixels}`."""

    def _factors(self) -> dict[str, dict[str, Any]]:
        return {factor: levels for factor in _KEYS if (levels := getattr(self, factor))}

    def _combinations(self) -> dict[str, dict[str, str]]:
        """The level of each factor, by the condition's name."""
        factors = self._factors()
        if math.prod(map(len, factors.values())) > _MOST_COMBINATIONS:
            raise HewerError(f"a cross may have up to {_MOST_COMBINATIONS:,} combinations, before any are excluded")
        excluded = []
        for entry in self.exclude:
            named = {choose("crossed factor", factor, factors): level for factor, level in entry.items()}
            excluded.append({factor: choose(factor, level, factors[factor]) for factor, level in named.items()})
        found = {}
        for levels in product(*factors.values()):
            combination = dict(zip(factors, levels, strict=True))
            if not any(entry.items() <= combination.items() for entry in excluded):
                found[", ".join(levels)] = combination
        return found

    def conditions(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each condition's name, and what it changes in the study's shared keys."""
        factors = self._factors()
        for name, combination in self._combinations().items():
            yield name, {_KEYS[factor]: factors[factor][level] for factor, level in combination.items()}

    def neighbours(self) -> Iterator[tuple[str, str, str]]:
        """The baseline, the candidate and what varies: each condition against the first that differs in one factor."""
        combinations = self._combinations()
        for factor in self._factors():
            firsts: dict[tuple[str, ...], str] = {}
            for name, combination in combinations.items():
                rest = tuple(level for other, level in combination.items() if other != factor)
                if firsts.setdefault(rest, name) != name:
                    yield firsts[rest], name, _VARIES.get(factor, factor)
