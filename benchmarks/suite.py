"""Plays the baselines behind the suite's table in docs/results.md, and prints that table. It resumes if run again.

python -m benchmarks.suite solver blind --families build --seeds 1000000:1000003
"""

import argparse
import hashlib
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import gymnasium as gym

import hewer
from hewer.config.yaml_text import read_yaml
from hewer.envs.suite.generation import generate
from hewer.eval.config import Config
from hewer.eval.evaluate import evaluate
from hewer.eval.instances import Instance
from hewer.eval.loading import load_suite
from hewer.eval.runner import run_episode
from hewer.eval.score import breakdown, score_of
from hewer.storage.files import write_text

WORD_LISTS = Path(__file__).with_name("suite_word_lists.yaml")
"""For one instance of each task at levels 3 and 4, the options that a model chose from the goal's words alone."""
Requests = list[dict[str, Any]]
Row = dict[str, Any]


class FixedList(hewer.Planner):
    """Asks for some options in turn, whatever comes of them, and then waits for the time to run out."""

    may_block = False

    def __init__(self, requests: Requests) -> None:
        self._requests = requests

    def reset(self, mission: hewer.Mission) -> None:
        self._left = iter(self._requests)

    def decide(self, now: hewer.Percept, last: hewer.Outcome | None) -> dict[str, Any]:
        return next(self._left, {"option": "wait", "ticks": 1200})


def play_list(instance: Instance, requests: Requests) -> Row:
    env = gym.make("hewer/Task-v0", task=instance.task, obs="state")
    agent = hewer.make_agent(env.observation_space, env.action_space, planner=FixedList(requests))
    result = run_episode(env, agent, instance.seed)
    if result.traceback:
        raise RuntimeError(f"the list for {instance} did not run:\n{result.traceback}")
    return instance.row_keys() | {"success": result.success, "progress": result.info["progress"]}


def play_lists(lists: dict[Instance, Requests], workers: int) -> list[Row]:
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        return list(pool.map(play_list, lists, lists.values()))


def lists_of_another_seed(config: Config, solved: Path) -> dict[Instance, Requests]:
    """Each instance gets what the solver asked for in the next seed of the same task."""
    asked = {
        Instance.of(dict(episode)): [
            one.request for one in episode.decisions if one.source == "planner" and one.status != "ended"
        ]
        for episode in hewer.read_run(solved).episodes
    }
    seeds = config.seed_range
    if len(seeds) < 2:
        sys.exit("blind needs at least two seeds")
    return {one: asked[one._replace(seed=seeds[(seeds.index(one.seed) + 1) % len(seeds)])] for one in config.instances}


def lists_from_words(config: Config) -> dict[Instance, Requests]:
    written = read_yaml(WORD_LISTS)
    tasks = {one.task: one for one in config.instances if one.task in written}
    for task, entry in written.items():
        goal = generate(task, entry["seed"]).definition["goal"]
        if not hashlib.sha256(goal.encode()).hexdigest().startswith(entry["goal"]):
            sys.exit(f"the list for {task} was written for other words than it now has")
    return {one._replace(seed=written[task]["seed"]): written[task]["options"] for task, one in tasks.items()}


def rows_of(baseline: str, sets: list[str], out: Path) -> list[Row]:
    if baseline in ("solver", "random", "rules"):
        config = load_suite("suite", [*sets, f"agent.planner={baseline}"])
        return [dict(row) for row in evaluate(config, out / baseline).episodes]
    config = load_suite("suite", sets)
    if baseline == "blind":
        rows_of("solver", sets, out)
        lists = lists_of_another_seed(config, out / "solver")
    elif baseline == "words":
        lists = lists_from_words(config)
    else:
        lists = {one: [{"option": "impossible"}] if baseline == "impossible" else [] for one in config.instances}
    rows = play_lists(lists, config.workers)
    write_text(out / f"{baseline}.json", json.dumps(rows))
    return rows


def main() -> None:
    baselines = ["solver", "idle", "impossible", "random", "blind", "words", "rules"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("baselines", nargs="*", help=f"some of {', '.join(baselines)}; by default, all")
    for name in ("families", "levels", "seeds", "workers"):
        parser.add_argument(f"--{name}")
    parser.add_argument("--out", type=Path, default=Path("runs/suite"))
    given = parser.parse_args()
    if unknown := set(given.baselines) - set(baselines):
        parser.error(f"there is no baseline {unknown.pop()!r}")
    keys = {
        "suite.families": given.families,
        "suite.levels": given.levels,
        "seeds": given.seeds,
        "workers": given.workers,
    }
    sets = [f"{key}={value}" for key, value in keys.items() if value]
    for baseline in given.baselines or baselines:
        rows = rows_of(baseline, sets, given.out)
        score = score_of(rows)
        print("\n{}: {:.1f} ({:.1f} to {:.1f})".format(baseline, score["score"], *score["interval"]))
        head, table = breakdown(rows)
        print(*(f"| {' | '.join(row)} |" for row in (head, *table)), sep="\n")
        odd = [str(Instance.of(row)) for row in rows if row["success"] != (baseline == "solver")]
        print("lost:" if baseline == "solver" else "won:", "; ".join(odd) or "none", flush=True)


if __name__ == "__main__":
    main()
