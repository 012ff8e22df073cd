"""`--set dotted.key=value`."""

from collections.abc import Iterable
from typing import Any

from hewer.config.yaml_text import parse_yaml
from hewer.core.errors import HewerError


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
            if key in ("suite", "noise") and isinstance(inner, bool):
                inner = {}
            if not isinstance(inner, dict | None):
                raise HewerError(f"--set {dotted}: {key} is a single value, with no keys under it")
            section[key] = section = dict(inner or {})
        section[last] = parse_yaml(value, f"--set {dotted}")
        if keys in (["seed"], ["seeds"]):
            data.pop("seeds" if last == "seed" else "seed", None)
    return data
