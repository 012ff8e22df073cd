"""Crafter and Craftax, which are 2D games."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np

from hewer.bench.workloads import Stepper
from hewer.core.errors import SetupError

BATCHES = (16, 128, 1024)


def crafter_steps() -> Stepper:
    """Random actions at 64x64. Its resets are not timed, which favours it."""
    import crafter

    env = crafter.Env(size=(64, 64), seed=0)
    random = np.random.default_rng(0)
    while True:
        env.reset()
        done = False
        while not done:
            action = random.integers(env.action_space.n)
            started = time.perf_counter()
            done = env.step(action)[2]
            yield 1, time.perf_counter() - started


def craftax_rates(python: str, seconds: float, most: int) -> dict[str, dict[str, Any]]:
    """For `pixels` and `symbolic`: the best `batch` size of up to `most`, its `rate`, and its seconds to `compile`."""
    batches = [batch for batch in BATCHES if batch <= most] or [most]
    # -P keeps this folder's modules from hiding any of that interpreter's.
    command = [python, "-P", Path(__file__).with_name("craftax_program.py"), seconds, *batches]
    done = subprocess.run([*map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise SetupError(f"Craftax did not run under {python}: {''.join(done.stderr.splitlines()[-1:]):.200}")
    rows = sorted(json.loads(done.stdout.splitlines()[-1]), key=lambda row: row["rate"])
    return {row["name"].split("-")[2].lower(): row for row in rows}
