"""Runs the evaluations behind docs/results.md and prints its tables. It resumes if it is run again."""

import argparse
import statistics
import sys
from pathlib import Path

from hewer.eval.evaluate import evaluate
from hewer.eval.loading import load_config
from hewer.eval.reports.summary import Summary, wilson
from hewer.eval.runner import TICKS_A_SECOND

PRESETS = ("harvest", "harvest-dusk", "iron-pickaxe", "diamond", "survive")


def row(preset: str, obs: str, summary: Summary) -> str:
    episodes = summary.episodes
    low, high = wilson(summary.successes, len(episodes))
    won = [episode["ticks"] for episode in episodes if episode["success"]]
    speeds = [e["ticks"] / TICKS_A_SECOND / e["metrics"]["cpu_seconds"] for e in episodes if e["metrics"]]
    cells = [
        f"`{preset}`",
        f"`{obs}`",
        f"{summary.successes} of {len(episodes)}",
        f"{low:.0%} to {high:.0%}",
        f"{statistics.median(won):,.0f}" if won else "",
        f"{statistics.median(speeds):.0f}x",
        f"{summary.metrics['agent_p99_ms'][2]:.1f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="0:100")
    parser.add_argument("--workers", default="2")
    parser.add_argument("--out", type=Path, default=Path("runs/results"))
    given = parser.parse_args()
    results = {}
    for preset in PRESETS:
        for obs in ("state", "visible"):
            config = load_config(preset, [f"env.obs={obs}", f"seeds={given.seeds}", f"workers={given.workers}"])
            results[preset, obs] = summary = evaluate(config, given.out / f"{preset}-{obs}")
            print(preset, obs, summary.rates, file=sys.stderr, flush=True)
    print("| preset | `obs` | success | 95% interval | median ticks | median speed | worst p99 ms |")
    print("|---|---|---|---|---|---|---|")
    print(*(row(*key, summary) for key, summary in results.items()), sep="\n")
    print("\n| preset | `obs` | cause | seeds |\n|---|---|---|---|")
    for (preset, obs), summary in results.items():
        for cause, seeds in summary.failures.items():
            print(f"| `{preset}` | `{obs}` | {cause} | {', '.join(map(str, seeds))} |")


if __name__ == "__main__":
    main()
