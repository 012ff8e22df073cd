"""How many goals in words are read, and whether agents win them, for docs/goals.md.

python -m benchmarks.goals          counts the readings of tests/reference/goals.json, and prints any that have changed
python -m benchmarks.goals play     also plays some goals with the solver, and every goal with an idle player
"""

import json
import sys
from pathlib import Path

import gymnasium as gym

from hewer.core.action import NOOP
from hewer.core.errors import HewerError
from hewer.envs.tasks import Goal
from hewer.eval.instances import Instance
from hewer.eval.loading import load_config
from hewer.eval.runner import EpisodeRunner

ROWS = json.loads((Path(__file__).parent.parent / "tests/reference/goals.json").read_text("utf-8"))["goals"]
SEED = 1_000_000
IDLE_TICKS = 200
PLAYED = (
    "Mine 12 stone",
    "Cook 2 porkchops",
    "hunt a pig in plains with a stone sword and a shield",
    "Craft a chest, place it, and put 5 dirt inside.",
    "build a cobblestone tower 4 high",
    "Build a wall 3 long and 2 high out of dirt.",
    "Build a shelter before nightfall.",
    "Collect 3 logs within 3 minutes, then come home",
    "given an iron helmet, put it on",
    "shear a sheep with shears and a sheep nearby",
    "walk 20 blocks east and come back",
    "dig down 5 blocks",
)


def reading_of(goal: str) -> str | None:
    try:
        return Goal(goal=goal).info()["judged_as"]
    except HewerError:
        return None


def count_readings() -> None:
    for name in dict.fromkeys(row["set"] for row in ROWS):
        rows = [row for row in ROWS if row["set"] == name and row["in_world"]]
        print(f"{name}: {sum(bool(reading_of(row['goal'])) for row in rows)} of {len(rows)} read")
    for row in ROWS:
        if (reading := reading_of(row["goal"])) != row["judged_as"]:
            print(f"check this reading: {row['goal']!r} means {row['means']!r}, and is now read as {reading!r}")


def play() -> None:
    for goal in PLAYED:
        result, _ = EpisodeRunner(load_config("goal", ["agent.planner=solver"], goal)).play(Instance(SEED))
        print(f"solver: {result.stop_reason} after {result.ticks} ticks: {goal}", flush=True)
    goals = [row["goal"] for row in ROWS if row["judged_as"]]
    won = []
    for goal in goals:
        env = gym.make("hewer/Goal-v0", goal=goal, obs="state", max_ticks=IDLE_TICKS)
        info = env.reset(seed=SEED)[1]
        if unread := info["mission"].unread:
            print(f"not judged in this world: {unread}")
        while "stop_reason" not in info:
            info = env.step(NOOP)[4]
        won += [goal] if info["success"] else []
    print(f"idle: won {len(won)} of {len(goals)} in {IDLE_TICKS} ticks", *won, sep="\n  ")


if __name__ == "__main__":
    count_readings()
    if sys.argv[1:] == ["play"]:
        play()
