"""Checks a training stage against what `hewer train` expects of it."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hewer.core.errors import HewerError, where_and_why
from hewer.core.registry import STAGES
from hewer.train.stages import Stage, stage_class


class _Interrupted(BaseException):
    """Stands for Ctrl-C, which `except Exception` does not catch either."""


def _interrupt_after_some_work(what: str, done: int, total: int) -> None:
    if 0 < done < total:
        raise _Interrupted


def _train(stage: Stage, out: Path, progress: Any, when: str) -> Any:
    out.mkdir(exist_ok=True)
    try:
        figures = stage.train(out, progress)
        stage.check_result(out)
    except Exception as error:
        raise AssertionError(f"{stage.name}.train failed {when}: {where_and_why(error)}") from error
    return figures


def check_stage(spec: Any) -> None:
    """Train in a temporary folder, and then again with an interruption. Give settings that make this quick.

    Args:
        spec: A class, a name, `module:Class`, or a mapping of `kind` and settings.

    Raises:
        AssertionError: With one line that says what is wrong.
    """
    given = {key: value for key, value in spec.items() if key != "kind"} if isinstance(spec, Mapping) else {}
    try:
        stage = stage_class(spec).parse(given)
    except HewerError as error:
        raise AssertionError(str(error)) from error
    name = STAGES.name_in(spec)
    try:
        saved = stage.model_dump(mode="json")
        same = type(stage).parse(json.loads(json.dumps(saved))).model_dump(mode="json") == saved
    except ValueError:
        same = False
    if not same:
        raise AssertionError(f"the settings of {name} change when saved and read again; use numbers, text and lists")

    with tempfile.TemporaryDirectory() as folder:
        figures = _train(stage, Path(folder, "whole"), lambda what, done, total: None, "in an empty folder")
        if not isinstance(figures, Mapping):
            raise AssertionError(f"{name}.train returned {figures!r:.40}; return a dict of figures, which may be empty")
        try:
            _train(stage, Path(folder, "parts"), _interrupt_after_some_work, "in a second empty folder")
        except _Interrupted:
            _train(stage, Path(folder, "parts"), lambda what, done, total: None, "to go on after an interruption")
