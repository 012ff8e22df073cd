"""The baselines' training runs, which come with the package as one small file for each learner."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from hewer.envs.tasks.achievements import ACHIEVEMENTS
from hewer.eval.achievements.scoring import Score, Training, score
from hewer.storage import files

VERSION = 1
FOLDER = Path(__file__).parent / "baselines"
LEARNERS = ("random", "image", "compact", "options", "rules")
"""Each was trained by the preset `achievements-NAME`."""
_BITS = 1 << np.arange(len(ACHIEVEMENTS), dtype=np.int64)


def baselines() -> dict[str, Score]:
    """The published result of each baseline, with the episodes of its training runs, by its name."""
    found = {}
    for name in LEARNERS:
        if (path := FOLDER / f"{name}.json").exists():
            found[name] = score([_training(run) for run in json.loads(path.read_bytes())["runs"]])
    return found


def _training(run: dict[str, Any]) -> Training:
    return Training(np.array(run["ends"]), np.array(run["achieved"])[:, None] & _BITS != 0, run["ticks"])


def publish(name: str, result: Score, about: dict[str, Any], folder: Path = FOLDER) -> None:
    """Write a baseline's file. Bit i of each number in `achieved` stands for the i-th of `achievements`."""
    runs = [
        {"ticks": run.ticks, "ends": run.ends.tolist(), "achieved": (run.table @ _BITS).tolist()} for run in result.runs
    ]
    data = {"version": VERSION, **about, "achievements": ACHIEVEMENTS, "runs": runs}
    files.write_text(folder / f"{name}.json", json.dumps(data, separators=(",", ":")) + "\n")
