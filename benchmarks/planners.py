"""Runs the comparison of planners in docs/results.md and prints its table. It resumes if it is run again."""

import argparse
import json
import statistics
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.cells import fill
from hewer.eval.loading import load_config
from hewer.eval.reports.summary import Summary
from hewer.eval.runner import EpisodeRunner
from hewer.train.goals import HELD_OUT

DECISIONS = 40
_BUDGET = {"budget": {"calls": DECISIONS}}
PLANNERS: dict[str, dict[str, Any]] = {
    "tuned": {"kind": "llm", **_BUDGET},
    "menu": {"kind": "llm", "adapter": "menu", **_BUDGET},
    "random": {"kind": "random", "decisions": DECISIONS},
    "untuned": {"kind": "llm", "adapter": None, **_BUDGET},
    "hinted": {"kind": "llm", "hint": True, **_BUDGET},
    "rules": {"kind": "rules"},
}
TASKS = ("harvest", "stone-pickaxe", "iron-pickaxe", "held-out")


def runner_for(cache: Path, planner: str, task: str, seed: int) -> EpisodeRunner:
    sets = [f"agent.planner={json.dumps(PLANNERS[planner])}", f"name={planner}", f"seed={seed}"]
    # Many worlds give the same prompt. The cache answers those as before, with the latency first measured.
    sets += [f"agent.planner.cache={json.dumps(str(cache))}"] if PLANNERS[planner]["kind"] == "llm" else []
    if task == "held-out":
        text, item, n, home = HELD_OUT[seed % len(HELD_OUT)]
        sets += [f"env.goal={json.dumps(text)}", f"env.items={{{item}: {n}}}", f"env.return_home={home}"]
    return EpisodeRunner(load_config("goal" if task == "held-out" else task, sets))


def cell(episodes: list[dict[str, Any]]) -> str:
    won = [episode["metrics"]["planner_calls"] for episode in episodes if episode["success"]]
    return f"{len(won)} of {len(episodes)}" + (f" ({statistics.median(won):g})" if won else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="0:20")
    parser.add_argument("--planners", nargs="+", choices=PLANNERS, default=list(PLANNERS))
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("runs/planners"))
    given = parser.parse_args()
    cells = [(planner, task) for planner in given.planners for task in TASKS]
    table = fill(partial(runner_for, given.out / "cache"), cells, given.seeds, given.out, given.workers)
    print(f"| planner | {' | '.join(TASKS)} | decisions in all | median seconds |\n{'|---' * (len(TASKS) + 3)}|")
    causes = []
    for planner in given.planners:
        logs = {task: table[planner, task] for task in TASKS}
        seconds = [one.get("latency", 0) for _, decisions in logs.values() for one in decisions if "waited" in one]
        row = " | ".join(cell(episodes) for episodes, _ in logs.values())
        print(f"| {planner} | {row} | {len(seconds)} | {statistics.median(seconds):.2f} |")
        causes += [(planner, task, *failure) for task in TASKS for failure in Summary(logs[task][0]).failures.items()]
    print("", *causes, sep="\n")


if __name__ == "__main__":
    main()
