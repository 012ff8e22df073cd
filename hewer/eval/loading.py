"""Reads a config from a preset or a YAML file, with `--set` overrides on top."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hewer.config.imports import import_modules
from hewer.config.overrides import apply_sets
from hewer.config.presets import locate, presets_in
from hewer.config.yaml_text import parse_yaml, read_yaml
from hewer.core.errors import HewerError
from hewer.eval.config import OF_THE_AGENT, Config, EpisodesConfig
from hewer.llm.keys import check_ties
from hewer.runtime.device import cpu_count

PRESETS = presets_in()
_MOST_WORKERS = 8
"""By default. More would meet a model server's rate limit."""
_OF_ANY_TASK = ("obs", "actions", "size", "backend", "start", "max_ticks", "mobs", "time")


def check_keys(configs: Any, sets: Iterable[str]) -> None:
    """Refuse what came from a file, if it would send a key that the user has not tied to that server.

    Args:
        configs: A config as plain data, or a list of them, with `sets` applied and any shared parts merged in.
        sets: The user's own `--set` overrides.
    """
    typed = (text.partition("=") for text in sets)
    check_ties(configs, ({dotted.strip(): parse_yaml(value, f"--set {dotted}")} for dotted, _, value in typed))


def import_listed(data: Mapping[str, Any]) -> None:
    """Import a config's `imports` before it is parsed, since they may register the env that it names."""
    import_modules(EpisodesConfig.parse({"name": "-", "imports": data.get("imports")}).imports)


def _with_goal(data: dict[str, Any], goal: str) -> dict[str, Any]:
    """The config's world and controller, with this goal in place of its task and a language model in charge."""
    env, agent = (section if isinstance(section := data.get(key), dict) else {} for key in ("env", "agent"))
    planner = agent.get("planner")
    kind = planner.get("kind") if isinstance(planner, dict) else planner
    env = {key: value for key, value in env.items() if key in _OF_ANY_TASK} | {"id": "hewer/Goal-v0", "goal": goal}
    return data | {"env": env, "agent": agent | {"planner": planner if kind in ("llm", "saycan") else "llm"}}


def load_config(source: str | Path, sets: Iterable[str] = (), goal: str | None = None, **defaults: Any) -> Config:
    """The config of a run, as `hewer.eval.evaluate.evaluate` takes it.

    Args:
        source: A config's or a task's YAML file, or a preset's name.
        sets: Overrides, each as `dotted.key=value`.
        goal: A goal in words, to take the place of the config's task.
        **defaults: Values for top-level keys that neither the file nor `sets` gives.

    Raises:
        HewerError: If it cannot be read, or a key or a value will not do.
    """
    path = locate(str(source), PRESETS)
    data = read_yaml(path)
    if "env" not in data and data.keys() & {"goal", "success"}:
        data = {"env": {"task": str(path)}}  # a task's own file, with the default agent
    return _checked(path, data if goal is None else _with_goal(data, goal), list(sets), defaults)


def load_suite(source: str | Path = "suite", sets: Iterable[str] = ()) -> Config:
    """The config that scores an agent on the benchmark suite, as `hewer.eval.evaluate.evaluate` takes it.

    Args:
        source: A YAML file, or a preset's name. The suite takes the place of any task that it names.
        sets: Overrides, each as `dotted.key=value`, such as `suite.levels=1,2`.

    Raises:
        HewerError: If it cannot be read, or a key or a value will not do.
    """
    path = locate(str(source), PRESETS)
    data = read_yaml(path)
    if not data.get("suite") and isinstance(data.get("env"), dict):
        data["env"] = {key: value for key, value in data["env"].items() if key in OF_THE_AGENT}
    data["suite"] = data.get("suite") or True
    return _checked(path, data, list(sets), {"seeds": "0:5", "workers": min(cpu_count(), _MOST_WORKERS)})


def _checked(path: Path, data: dict[str, Any], sets: list[str], defaults: Mapping[str, Any]) -> Config:
    data = apply_sets(data, sets)
    if data.keys() & {"conditions", "cross"}:
        raise HewerError(f"{path} is a study; run it with `hewer compare`")
    check_keys(data, sets)
    if "seed" in data:
        if "seeds" in data:
            raise HewerError(f"{path} gives both seed and seeds; keep one")
        seed = data.pop("seed")
        if type(seed) is not int or seed < 0:
            raise HewerError(f"seed must be a whole number from 0, not {seed!r:.40}")
        data["seeds"] = f"{seed}:{seed + 1}"
    import_listed(data)
    config = Config.parse({"name": path.stem, **defaults, **data})
    config.env.gym_id()  # which refuses an unknown one
    return config
