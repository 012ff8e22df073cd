"""Measures the learned controller beside its two controls, for docs/results.md. It resumes if it is run again.

python -m benchmarks.visual suite treechop --rows pixels black
python -m benchmarks.visual fights journeys --before runs/policy
"""

import argparse
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym

import hewer
from benchmarks import visual_scenes
from benchmarks.suite import FixedList
from hewer.eval.evaluate import evaluate
from hewer.eval.loading import load_config, load_suite
from hewer.eval.reports.summary import Summary, wilson
from hewer.eval.runner import run_episode
from hewer.eval.score import score_of
from hewer.eval.study.stats import PairedCounts, exact_p, mean_of, mean_p, rate_difference

OUTSIDE = "/usr/share/games/minetest/games/minetest_game"
"""Debian's `minetest-data`."""


class Measure(NamedTuple):
    """A preset with its overrides, on so many seeds. The rule planner plans."""

    seeds: int
    control_seeds: int
    """Fewer, since a control plays most episodes to their time limit."""
    preset: str
    sets: tuple[str, ...] = ()


def _treechop(seeds: int, *sets: str) -> Measure:
    return Measure(seeds, 10, "treechop", ("env.max_ticks=2000", "env.logs=500", *sets))


TASKS = {
    "treechop": _treechop(50),
    "hue": _treechop(20, "env.look={hue: 60}"),
    "grey": _treechop(20, "env.look=grey"),
    "midnight": _treechop(20, "env.time=18000"),
    "outside": _treechop(20, f"env.look={OUTSIDE}"),
    "journeys": Measure(300, 10, "navigate", ("env.max_ticks=1200",)),
    "harvest": Measure(50, 5, "harvest"),
    "iron": Measure(20, 5, "iron-pickaxe", ("env.max_ticks=24000",)),
    "diamond": Measure(10, 5, "diamond", ("env.max_ticks=24000",)),
}
SUITES = {"suite": ("1,2", 5), "hard-suite": ("3,4", 2)}
SCENES: dict[str, tuple[int, Callable[[int], visual_scenes.Scene]]] = {
    "in-view": (60, partial(visual_scenes.look_alikes, in_view=True)),
    "out-of-view": (60, partial(visual_scenes.look_alikes, in_view=False)),
    "fights": (200, visual_scenes.fight),
}
ROWS = ("pixels", "black", "random", "visible", "scripted")
_ABLATIONS = {"black": "black_frames", "random": "random_keys"}


def agent_of(row: str, policy: str) -> tuple[Any, str]:
    """A row's controller and observation mode."""
    if row in ("scripted", "reactive"):
        return row, "visible"
    controller = {"kind": "visual", "policy": policy, "ablation": _ABLATIONS.get(row, "none")}
    return controller, "visible" if row == "visible" else "pixels"


def play_scene(name: str, controller: Any, obs: str, seed: int) -> tuple[bool, float]:
    """Whether it was won, and the health that was lost."""
    definition, options = SCENES[name][1](seed)
    env: Any = gym.make("hewer/Task-v0", task=definition, obs=obs)
    agent = hewer.make_agent(env.observation_space, env.action_space, FixedList(options), controller, debug=True)
    return run_episode(env, agent, seed).success, min(env.unwrapped.truth.damage_taken, 20)


def scene_results(name: str, controller: Any, obs: str, seeds: range, workers: int) -> list[tuple[bool, float]]:
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        return list(pool.map(partial(play_scene, name, controller, obs), seeds, chunksize=5))


def against_before(given: argparse.Namespace, row: str, seeds: range, after: list[tuple[bool, float]]) -> str:
    before = scene_results("fights", *agent_of(row, given.before), seeds, given.workers)
    saved = [old[1] - new[1] for old, new in zip(before, after, strict=True)]
    wins = PairedCounts.of([won for won, _ in before], [won for won, _ in after])
    return (
        f"; before, {sum(won for won, _ in before)} won. Health saved: {mean_of(saved)}, p {mean_p(saved):.2g}. "
        f"Wins gained: {rate_difference(wins)}, p {exact_p(wins):.2g}"
    )


def seed_count(name: str, row: str) -> int:
    if name in TASKS:
        return TASKS[name].control_seeds if row in _ABLATIONS else TASKS[name].seeds
    return SUITES[name][1] if name in SUITES else SCENES[name][0]


def measure(given: argparse.Namespace, name: str, row: str) -> str:
    count = given.seeds or seed_count(name, row)
    seeds = range(given.first, given.first + count)
    if name in SCENES:
        results = scene_results(name, *agent_of(row, given.policy), seeds, given.workers)
        health = statistics.mean(lost for _, lost in results)
        paired = against_before(given, row, seeds, results) if given.before and name == "fights" else ""
        wins = sum(won for won, _ in results)
        low, high = wilson(wins, count)
        return f"{wins} of {count} won ({low:.0%} to {high:.0%}), losing {health:.1f} health{paired}"
    summary = evaluated(given, name, row, given.policy, seeds, given.out)
    found = ", ".join(figures(name, summary))
    if given.before and name in TASKS:
        before = evaluated(given, name, row, given.before, seeds, given.out / "before")
        key = "reward" if TASKS[name].preset == "treechop" else "ticks"
        old, new = ({episode["seed"]: episode[key] for episode in one.episodes} for one in (before, summary))
        changes = [new[seed] - old[seed] for seed in seeds]
        found += f"; before, {', '.join(figures(name, before))}. Change in {key}: {mean_of(changes)}, "
        found += f"p {mean_p(changes):.2g}"
    return found


def evaluated(given: argparse.Namespace, name: str, row: str, policy: str, seeds: range, out: Path) -> Summary:
    controller, obs = agent_of(row, policy)
    sets = [f"env.obs={obs}", f"agent.controller={controller}", f"seeds={seeds.start}:{seeds.stop}", "videos=0"]
    sets.append(f"workers={given.workers}")
    if name in SUITES:
        config = load_suite("suite", [*sets, "agent.planner=solver", f"suite.levels={SUITES[name][0]}"])
    else:
        config = load_config(TASKS[name].preset, [*TASKS[name].sets, *sets])
    return evaluate(config, out / f"{name}-{row}")


def figures(name: str, summary: Summary) -> Iterator[str]:
    episodes = [dict(row) for row in summary.episodes]
    if name in SUITES:
        yield str(score_of(episodes))
    elif TASKS[name].preset == "treechop":
        logs = [episode["reward"] for episode in episodes]
        yield f"logs {mean_of(logs)}, and {statistics.mean(logs[:20]):.1f} in the first 20 worlds"
    else:
        yield f"{summary.rates['success']}, {summary.failures}"
    ticks = [episode["ticks"] for episode in episodes]
    yield f"{statistics.median(ticks):.0f} ticks at the median and {statistics.mean(ticks):.0f} on average"
    yield f"p99 of a tick {summary.metrics['agent_p99_ms'][1]} ms in the median episode"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measures", nargs="+", choices=[*SUITES, *TASKS, *SCENES])
    parser.add_argument("--rows", nargs="+", choices=[*ROWS, "reactive"], default=ROWS)
    parser.add_argument("--policy", default="shipped")
    parser.add_argument("--before", help="the policy that was fine-tuned, for a paired test")
    parser.add_argument("--seeds", type=int, help="how many, in place of each measure's own number")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("runs/visual"))
    given = parser.parse_args()
    for name in given.measures:
        for row in given.rows:
            print(f"{name}, {row}: {measure(given, name, row)}", flush=True)


if __name__ == "__main__":
    main()
