"""Measures controllers under the rule planner, for docs/results.md. It resumes if it is run again.

A row is one of random, untrained, pixels, visible, reactive and scripted, or else a training folder.
"""

import argparse
import random
import statistics
from pathlib import Path
from typing import Any

import torch
from cells import fill

from hewer.core.action import Action
from hewer.core.mission import Mission
from hewer.core.percept import Percept
from hewer.core.roles import Controller
from hewer.eval.loading import load_config
from hewer.eval.reports.summary import Summary
from hewer.eval.runner import EpisodeRunner
from hewer.policies.visual import Shape, SmallPolicy
from hewer.policies.visual.heads import BUTTON_CHOICES, CAMERA_CHOICES, action_of

TASKS = ("treechop", "wooden-pickaxe", "stone-pickaxe", "harvest")


class RandomKeys(Controller):
    name = "random keys"

    def reset(self, mission: Mission) -> None:
        self._random = random.Random(mission.seed)

    def act(self, now: Percept) -> Action:
        return action_of([self._random.randrange(n) for n in (BUTTON_CHOICES - 1, CAMERA_CHOICES)])


def runner_for(row: str, task: str, seed: int) -> EpisodeRunner:
    torch.manual_seed(0)
    named: dict[str, Any] = {"random": RandomKeys(), "pixels": "visual", "visible": "visual"}
    named |= {"reactive": "reactive", "scripted": "scripted"}
    policy = SmallPolicy(Shape()) if row == "untrained" else row.replace("+", "/")
    sets = [f"env.obs={'visible' if row in ('visible', 'reactive', 'scripted') else 'pixels'}", f"seed={seed}"]
    config = load_config(task, sets + ["env.max_ticks=2000", "env.logs=500"] * (task == "treechop"))
    config.agent.controller = named.get(row, {"kind": "visual", "policy": policy})
    return EpisodeRunner(config)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--seeds", default="0:50")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("runs/visual"))
    given = parser.parse_args()
    cells = [(row.replace("/", "+"), task) for row in given.rows for task in given.tasks]
    for cell, (episodes, _) in fill(runner_for, cells, given.seeds, given.out, given.workers).items():
        summary, logs = Summary(episodes), [episode["reward"] for episode in episodes]
        if cell[1] == "treechop":
            error = statistics.stdev(logs) / len(logs) ** 0.5
            print(
                *cell, f"{statistics.mean(logs):.1f} ± {error:.1f} logs, a log in {sum(map(bool, logs))} of {len(logs)}"
            )
        else:
            print(*cell, summary.rates["success"], summary.failures)
        print("    median episode's p99 of a tick:", summary.metrics["agent_p99_ms"][1], "ms")


if __name__ == "__main__":
    main()
