"""Runs the teams in docs/results.md and prints a line for each. Run it as `python -m benchmarks.team`; it resumes."""

import argparse
import shutil
import threading
from pathlib import Path
from typing import Any

from hewer.eval.team import load_team, run_team
from hewer.ui.dashboard import mission_control

ROWS = {
    "long": ("rules", ["ticks=252000"]),
    "bulletin": ("rules", ["ticks=36000"]),
    "no-bulletin": ("rules", ["ticks=36000", "bulletin=false"]),
    "model-iron": ("llm", []),
    "watched": ("rules", ["ticks=2400"]),
}


def watched(config: Any, out: Path) -> dict[str, Any]:
    """In real time, with the dashboard open in Chromium on the same machine."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        raise SystemExit("the watched row needs Chromium on the PATH")
    summary: dict[str, Any] = {}
    with mission_control(port=0) as (control, address), sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(address)
        # Playwright keeps an event loop on this thread, so the team runs on another.
        run = threading.Thread(target=lambda: summary.update(run_team(config, out, watcher=control)))
        run.start()
        run.join()
        return summary | {"frames shown": page.get_attribute("#view", "data-frames")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+", choices=ROWS)
    parser.add_argument("--seeds", default="0:3")
    parser.add_argument("--out", type=Path, default=Path("runs/team"))
    given = parser.parse_args()
    for row in given.rows:
        for seed in range(*map(int, given.seeds.split(":"))):
            preset, sets = ROWS[row]
            config = load_team(preset, [*sets, f"seed={seed}"])
            out = given.out / f"{row}-{seed}"
            until = "iron tools for all" if row == "model-iron" else None
            summary = watched(config, out) if row == "watched" else run_team(config, out, until=until)
            memory = summary.pop("memory_mb")
            told = {key: value for key, value in summary.items() if key not in ("inventories", "safety", "assists")}
            print(
                row, told, f"MB at a tenth of the run {memory[len(memory) // 10]}, at its end {memory[-1]}", flush=True
            )


if __name__ == "__main__":
    main()
