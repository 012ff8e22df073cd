"""Trains the baselines of docs/achievements.md, and writes their data files, their plot and their table.

python -m benchmarks.achievements train --out runs/achievements --jobs 4      # it resumes if stopped
python -m benchmarks.achievements publish --out runs/achievements

Each run is one `hewer train` on one thread. `publish` takes the runs as they stand, and says how far they got.
"""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from hewer import read_run
from hewer.eval.achievements import baselines, published, score
from hewer.eval.achievements.scoring import SEEDS

CHEAPEST_FIRST = ("random", "compact", "rules", "options", "image")
PLOT = Path(__file__).parent.parent / "docs/achievements.png"


def train(out: Path, learners: list[str], jobs: int) -> bool:
    def one(learner: str, seed: int) -> bool:
        folder = out / learner / str(seed)
        command = ["train", f"achievements-{learner}", "--set", f"seed={seed}", "--out", str(folder)]
        environment = os.environ | {"OMP_NUM_THREADS": "1", "HEWER_DEVICE": "cpu"}
        done = subprocess.run([sys.executable, "-m", "hewer.cli", *command], env=environment, capture_output=True)
        print("hewer", *command, "done" if done.returncode == 0 else done.stderr.decode()[-500:], flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(jobs) as pool:
        runs = [pool.submit(one, learner, seed) for learner in learners for seed in range(SEEDS)]
    return all(run.result() for run in runs)


def publish(out: Path, learners: list[str]) -> None:
    from hewer.eval.achievements.plots import plot

    for learner in learners:
        folders = [path.parent for path in sorted(out.glob(f"{learner}/*/checkpoint.safetensors"))]
        if not folders:
            continue
        configs = [read_run(folder).config for folder in folders]
        last_rounds = [json.loads((folder / "curves.jsonl").read_bytes().splitlines()[-1]) for folder in folders]
        about = {
            "config": {key: value for key, value in configs[0].items() if key != "seed"},
            "seeds": [config["seed"] for config in configs],
            "cpu_seconds": [row["cpu_seconds"] for row in last_rounds],
        }
        published.publish(learner, score(folders), about)
    results = baselines()
    plot(results, PLOT)
    print("| learner | score | 95% interval | each seed | achievements a life | seeds | ticks | CPU minutes a seed |")
    for name, result in results.items():
        minutes = fmean(json.loads((published.FOLDER / f"{name}.json").read_bytes())["cpu_seconds"]) / 60
        interval = "{:.1f} to {:.1f}".format(*result.interval) if result.interval else "none"
        each = ", ".join(f"{one:.1f}" for one in result.scores)
        cells = [f"`{name}`", f"{result.mean:.1f}", interval, each, f"{result.reward:.1f}", len(result.runs)]
        print("", *cells, f"{result.ticks:,}", f"{minutes:.1f} |", sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("train", "publish"))
    parser.add_argument("--out", type=Path, default=Path("runs/achievements"))
    parser.add_argument("--learners", nargs="+", choices=CHEAPEST_FIRST, default=list(CHEAPEST_FIRST))
    parser.add_argument("--jobs", type=int, default=1, help="how many runs go at once")
    arguments = parser.parse_args()
    if arguments.step == "publish":
        publish(arguments.out, arguments.learners)
    elif not train(arguments.out, arguments.learners, arguments.jobs):
        sys.exit(1)


if __name__ == "__main__":
    main()
