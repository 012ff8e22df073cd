"""The peak memory of `hewer compare` and its worker at 100 and at 1,000 short episodes, for docs/results.md."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

SETS = ("conditions={a: null, b: {agent.controller.node_budget: 400}}", "env.max_ticks=40", "videos=0")


def peaks(episodes: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "hewer.cli", "compare", "open-loop", "--seeds", f"0:{episodes // 2}"]
        command += [*(f"--set={one}" for one in SETS), "--workers", "1", "--out", out]
        run, parent, worker = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0, 0
        while run.poll() is None:
            with suppress(psutil.Error):
                parent = max(parent, run.memory_info().rss)
                worker = max(worker, *(child.memory_info().rss for child in run.children()), 0)
            time.sleep(0.1)
        assert run.returncode == 0
    return parent / 1e6, worker / 1e6


if __name__ == "__main__":
    for count in (100, 1000):
        print("{} episodes: {:.0f} MB in the run, {:.0f} MB in its worker".format(count, *peaks(count)))
