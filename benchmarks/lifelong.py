"""Runs the explorations in docs/results.md and prints a line for each. It resumes if it is run again."""

import argparse
from collections import Counter
from pathlib import Path

from hewer.eval.explore import explore, load_exploration
from hewer.storage.jsonl import read_rows
from hewer.train.llm.lifelong_data import HELD_OUT_ITEMS

UNSEEN = "tasks=[get 1 iron_helmet, get 1 cooked_mutton, get 4 glass, get 1 golden_shovel]"
ITEMS_ONLY = "mind.deeds_every=0"
ROWS = {
    "rules": ("rules", [ITEMS_ONLY]),
    "deeds": ("rules", ["iterations=40"]),
    "model": ("llm", ["iterations=40"]),
    **{
        f"no-{part}": ("rules", [ITEMS_ONLY, f"{part}=false", "iterations=40"])
        for part in ("library", "curriculum", "critic")
    },
    "transfer-empty": ("rules", [UNSEEN, "iterations=40"]),
    "transfer-learned": ("rules", [UNSEEN, "iterations=40"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+", choices=ROWS)
    parser.add_argument("--seeds", default="0:3")
    parser.add_argument("--out", type=Path, default=Path("runs/lifelong"))
    given = parser.parse_args()
    for row in given.rows:
        preset, sets = ROWS[row]
        if row == "transfer-learned":
            # Learnt in another world, and stopped early enough to have no skill for any of the tasks.
            explore(load_exploration("rules", [ITEMS_ONLY, "seed=1000000", "iterations=20"]), given.out / "teacher")
            sets = [*sets, f"skills={given.out / 'teacher'}"]
        for seed in range(*map(int, given.seeds.split(":"))):
            out = given.out / f"{row}-{seed}"
            summary = explore(load_exploration(preset, [*sets, f"seed={seed}"]), out)
            iterations = read_rows(out / "iterations.jsonl")
            by = {n: len({item for one in iterations[:n] for item in one["items"]}) for n in (40, 80, 160)}
            held_out = {one["task"]: one["success"] for one in iterations if one["task"].endswith(HELD_OUT_ITEMS)}
            told = {
                key: summary[key]
                for key in ("iterations", "ticks", "deaths", "skills", "milestones", "critic", "deeds")
            }
            told |= {"items by iteration": by, "tasks": summary["tasks"], "stop": summary["stop_reason"]}
            told |= {"held-out tasks": held_out, "attempts": Counter(one["success"] for one in iterations)}
            print(row, seed, told, summary["metrics"], flush=True)


if __name__ == "__main__":
    main()
