"""Reads a config from a preset or a YAML file, with `--set` overrides on top. The text is data and nothing more."""

import io
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from hewer.core.errors import HewerError, unknown
from hewer.eval.config import Config
from hewer.llm.keys import check_ties

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent.parent / "presets").glob("*.yaml"))}
MAX_BYTES = 1 << 20
MAX_VALUES = 500_000
_OF_ANY_TASK = ("obs", "actions", "size", "backend", "start", "max_ticks", "mobs", "time")


def _check_plain(data: Any) -> None:
    """Only what JSON can hold, and not too much of it once aliases are expanded."""
    todo, seen = [(data, 0)], 0
    while todo:
        value, depth = todo.pop()
        seen += 1
        if seen > MAX_VALUES or depth > 32:
            raise ValueError("it is too large or too deeply nested")
        if isinstance(value, dict):
            if odd := [key for key in value if not isinstance(key, str)]:
                raise ValueError(f"the key {odd[0]!r:.40} is not a name")
            todo += [(part, depth + 1) for part in value.values()]
        elif isinstance(value, list):
            todo += [(part, depth + 1) for part in value]
        elif not isinstance(value, str | int | None) and not (isinstance(value, float) and math.isfinite(value)):
            raise ValueError(f"{value!s:.40} is not a number or text; put it in quotes")


def parse_yaml(text: str | bytes, where: str) -> Any:
    """YAML 1.2, in which `off` is a word and `10:20` is not a number of seconds."""
    try:
        data = YAML(typ="safe", pure=True).load(text)
        _check_plain(data)
    except MarkedYAMLError as error:
        problem = str(error.problem).partition(" with value")[0]
        hint = "; indent with spaces, not tabs" if "'\\t'" in problem else ""
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise HewerError(f"{where}{line}: {problem}{hint}") from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise HewerError(f"{where} cannot be read as YAML in UTF-8: {str(error).splitlines()[0]}") from None
    return data


def dump_yaml(data: Mapping[str, Any]) -> str:
    yaml, out = YAML(pure=True), io.StringIO()
    yaml.version = (1, 1)  # quote whatever a reader of either version could take for something else
    yaml.dump(data, out)
    return out.getvalue().partition("---\n")[2]


def read_yaml(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise HewerError(f"{path} is over 1 MiB, too large for a config")
    data = parse_yaml(text, str(path))
    if not isinstance(data, dict):
        raise HewerError(f"{path} must hold 'key: value' lines, such as 'env: {{id: hewer/Harvest-v0}}'")
    return data


def locate(source: str, presets: Mapping[str, Path] = PRESETS) -> Path:
    preset = source.lower().replace("_", "-")
    if Path(source).is_file():
        return Path(source)
    if preset in presets:
        return presets[preset]
    if Path(source).suffix or Path(source).is_dir():
        raise HewerError(f"there is no config file {source!r}")
    raise unknown("preset", source, presets)


def apply_sets(data: dict[str, Any], sets: Iterable[str]) -> dict[str, Any]:
    for text in sets:
        dotted, equals, value = text.partition("=")
        *parents, last = keys = dotted.strip().split(".")
        if not equals or not all(keys):
            raise HewerError(f"--set takes dotted.key=value, such as env.obs=visible, not {text!r:.60}")
        section = data
        for key in parents:
            inner = section.get(key)
            if key in ("planner", "controller", "clock", "backend", "mind", "brain") and isinstance(inner, str):
                inner = {"kind": inner}
            if not isinstance(inner, dict | None):
                raise HewerError(f"--set {dotted}: {key} is a single value, with no keys under it")
            section[key] = section = dict(inner or {})
        section[last] = parse_yaml(value, f"--set {dotted}")
        if keys in (["seed"], ["seeds"]):
            data.pop("seeds" if last == "seed" else "seed", None)
    return data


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
    path, sets = locate(source), list(sets)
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
