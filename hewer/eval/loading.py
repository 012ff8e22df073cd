"""Reads a config from a preset or a YAML file, with `--set` overrides on top."""

from collections.abc import Iterable
from typing import Any

from hewer.config.overrides import apply_sets
from hewer.config.presets import locate, presets_in
from hewer.config.yaml_text import parse_yaml, read_yaml
from hewer.core.errors import HewerError
from hewer.eval.config import Config
from hewer.llm.keys import check_ties

PRESETS = presets_in()
_OF_ANY_TASK = ("obs", "actions", "size", "backend", "start", "max_ticks", "mobs", "time")


def check_keys(configs: Any, sets: Iterable[str]) -> None:
    """Refuse what came from a file, if it would send a key that the user has not tied to that server.

    Args:
        configs: A config as plain data, or a list of them, with `sets` applied and any shared parts merged in.
        sets: The user's own `--set` overrides.
    """
    typed = (text.partition("=") for text in sets)
    check_ties(configs, ({dotted.strip(): parse_yaml(value, f"--set {dotted}")} for dotted, _, value in typed))


def _with_goal(data: dict[str, Any], goal: str) -> dict[str, Any]:
    """The config's world and controller, with this goal in place of its task and a language model in charge."""
    env, agent = (section if isinstance(section := data.get(key), dict) else {} for key in ("env", "agent"))
    planner = agent.get("planner")
    kind = planner.get("kind") if isinstance(planner, dict) else planner
    env = {key: value for key, value in env.items() if key in _OF_ANY_TASK} | {"id": "hewer/Goal-v0", "goal": goal}
    return data | {"env": env, "agent": agent | {"planner": planner if kind in ("llm", "saycan") else "llm"}}


def load_config(source: str, sets: Iterable[str] = (), goal: str | None = None, **defaults: Any) -> Config:
    """`defaults` are a command's own values for top-level keys that neither the file nor `sets` gives."""
    path, sets = locate(source, PRESETS), list(sets)
    data = apply_sets(read_yaml(path) if goal is None else _with_goal(read_yaml(path), goal), sets)
    if "conditions" in data:
        raise HewerError(f"{path} is a study; run it with `hewer compare`")
    check_keys(data, sets)
    if "seed" in data:
        if "seeds" in data:
            raise HewerError(f"{path} gives both seed and seeds; keep one")
        seed = data.pop("seed")
        if type(seed) is not int or seed < 0:
            raise HewerError(f"seed must be a whole number from 0, not {seed!r:.40}")
        data["seeds"] = f"{seed}:{seed + 1}"
    return Config.parse({"name": path.stem, **defaults, **data})
