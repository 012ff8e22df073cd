"""All that a condition gives its agent, factor by factor, and how two conditions differ in it."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from hewer.agent.safety import Safety
from hewer.core.provenance import Provenance
from hewer.core.registry import CONTROLLERS, PLANNERS, Registry
from hewer.envs.env import base_of
from hewer.envs.suite import catalogue
from hewer.eval.fingerprints.fingerprint import short_hash
from hewer.eval.fingerprints.user_code import MISSING, WEIGHTS
from hewer.eval.runner import EpisodeRunner

FACTORS = (
    "task",
    "planner",
    "controller",
    "observations",
    "actions",
    "rate",
    "delay",
    "clock",
    "safety",
    "assists",
    "timeout",
)
Interface = dict[str, str]
_PACED = ("slowed", "open_loop")
_BRING_WEIGHTS = ("planner", "controller", "observations")
"""Other weights come with another planner or controller, and with the same one trained for another observation."""


def _listed(settings: Mapping[str, Any]) -> str:
    shown = (
        f"{key} {value if isinstance(value, str) else json.dumps(value, sort_keys=True)}"
        for key, value in sorted(settings.items())
    )
    return ", ".join(shown)


def _with(name: str, settings: Mapping[str, Any]) -> str:
    return f"{name} ({_listed(settings)})" if settings else name


def _part(registry: Registry[Any], spec: Any) -> tuple[str, dict[str, Any]]:
    """A planner or controller without any pacing, and the settings of that pacing."""
    kind = registry.name_in(spec)
    settings = {key: value for key, value in spec.items() if key != "kind"} if isinstance(spec, Mapping) else {}
    if kind in _PACED:
        inner, pacing = _part(registry, settings.pop("controller"))
        return inner, {**settings, **({"inner": pacing} if pacing else {})}
    return _with(kind, settings), {}


def interface_of(runner: EpisodeRunner, agent: Any) -> Interface:
    config, base = runner.config, base_of(runner.env)
    task = base.episode.task
    settings = {name: value for name, value in task.settings().items() if value is not None}
    if isinstance(settings.get("task"), Mapping):
        settings["task"] = f"defined as {short_hash(settings['task'])}"
    settings |= {"start": start} if (start := config.env.extras.get("start")) else {}
    controller, pacing = _part(CONTROLLERS, config.agent.controller)
    rate = agent.controller.rate
    pacing.pop("seconds", None)
    seen = base.mode if base.mode == "state" else f"{base.mode}, {base.size[1]}x{base.size[0]}"
    if look := base.episode.look_setting.settings():
        seen = _with(seen, look)
    safety, usual = asdict(Safety.parse(config.agent.safety)), asdict(Safety())
    made_from = Provenance.of_all((agent.planner, agent.controller))
    files = runner.fingerprint().files
    named = [digest for path, digest in files.items() if path.lower().endswith(WEIGHTS) and digest != MISSING]
    return {
        "task": catalogue.NAME if config.suite else _with(config.env.id.removeprefix("hewer/"), settings),
        "planner": _part(PLANNERS, config.agent.planner)[0],
        "controller": controller,
        "observations": seen if config.noise is None else _with(f"{seen}, noisy", config.noise.model_dump()),
        "actions": base.codec.name,
        "rate": rate if rate == "20 Hz" else _with(rate, pacing),
        "delay": f"observation {config.delay.observation} ticks, action {config.delay.action}",
        "clock": str(agent.clock),
        "safety": _with(safety["response"], {k: v for k, v in safety.items() if v != usual[k] and k != "response"}),
        "assists": ", ".join(sorted(map(str, agent.describe()["assists"]))) or "none",
        "timeout": f"{config.timeout:g} s",
        "weights": ", ".join([*made_from.weights, *named]) or "none",
    }


def factors_in(varies: str) -> list[str]:
    """The factors that a comparison's `varies` lists."""
    return [factor.strip() for factor in varies.split(",")]


def unmatched(baseline: Interface, candidate: Interface, varies: str) -> dict[str, tuple[str, str]]:
    """What differs besides the factors that are meant to."""
    excused = set(factors_in(varies))
    if excused.intersection(_BRING_WEIGHTS):
        excused.add("weights")
    return {key: (was, candidate[key]) for key, was in baseline.items() if was != candidate[key] and key not in excused}
