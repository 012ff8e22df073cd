"""Runs the comparison of planners in docs/results.md and prints its table. It resumes if it is run again."""

import argparse
import json
import multiprocessing
import os
import statistics
import sys
from pathlib import Path
from typing import Any

from hewer.eval.folder import RunFolder
from hewer.eval.loading import load_config
from hewer.eval.runner import Result, Trial
from hewer.eval.summary import Summary
from hewer.train.goals import HELD_OUT

DECISIONS = 50
_BUDGET = {"budget": {"calls": DECISIONS}}
PLANNERS: dict[str, dict[str, Any]] = {
    "tuned": {"kind": "llm", **_BUDGET},
    "random": {"kind": "random", "decisions": DECISIONS},
    "untuned": {"kind": "llm", "adapter": None, **_BUDGET},
    "hinted": {"kind": "llm", "hint": True, **_BUDGET},
    "saycan": {"kind": "saycan", "budget": {"calls": 2 * DECISIONS}},
    "rules": {"kind": "rules"},
}
TASKS = ("harvest", "stone-pickaxe", "iron-pickaxe", "held-out")
Job = tuple[str, str, int]


def play(job: Job) -> tuple[Job, Result, dict[str, Any]]:
    planner, task, seed = job
    sets = [f"agent.planner={json.dumps(PLANNERS[planner])}", f"name={planner}", f"seed={seed}"]
    if task == "held-out":
        text, item, n, home = HELD_OUT[seed % len(HELD_OUT)]
        sets += [f"env.goal={json.dumps(text)}", f"env.items={{{item}: {n}}}", f"env.return_home={home}"]
    trial = Trial(load_config("goal" if task == "held-out" else task, sets))
    return job, trial.run(seed), trial.describe()


def cell(episodes: list[dict[str, Any]]) -> str:
    won = [episode["metrics"]["planner_calls"] for episode in episodes if episode["success"]]
    return f"{len(won)} ({statistics.median(won):g})" if won else "0"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="0:20")
    parser.add_argument("--planners", nargs="+", choices=PLANNERS, default=list(PLANNERS))
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("runs/planners"))
    given = parser.parse_args()
    folders = {(p, task): RunFolder(given.out / f"{p}-{task}") for p in given.planners for task in TASKS}
    jobs: list[Job] = []
    for key, folder in folders.items():
        done = {episode["seed"] for episode in folder.tidy()[0]}
        jobs += [(*key, seed) for seed in range(*map(int, given.seeds.split(":"))) if seed not in done]
    os.environ["OMP_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool(given.workers) as pool:
        for job, result, labels in pool.imap_unordered(play, jobs):
            folders[job[0], job[1]].add(result, labels)
            print(*job, result.stop_reason, file=sys.stderr, flush=True)

    print(f"| planner | {' | '.join(TASKS)} | decisions in all | median seconds |\n{'|---' * (len(TASKS) + 3)}|")
    causes = []
    for planner in given.planners:
        logs = {task: folders[planner, task].tidy() for task in TASKS}
        seconds = [row["latency"] for _, decisions in logs.values() for row in decisions if "latency" in row]
        cells = " | ".join(cell(episodes) for episodes, _ in logs.values())
        print(f"| {planner} | {cells} | {len(seconds)} | {statistics.median(seconds):.2f} |")
        causes += [(planner, task, *failure) for task in TASKS for failure in Summary(logs[task][0]).failures.items()]
    print("", *causes, sep="\n")


if __name__ == "__main__":
    main()
