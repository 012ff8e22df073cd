"""Training that begins on a GPU, which is skipped without one."""

import os
import shutil
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from hewer.train.stages import load_training, run_training
from hewer.world import gpu

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not gpu.usable(), reason="there is no GPU")]
BRIEF = ["rounds=2", "worlds=2", "batch=16", "check_worlds=1", "check_ticks=5"]
RUNS = {
    "dagger": ("dagger", ["steps=3", "ticks=400", "drills={dig: 1, fight: 1}"], "policy"),
    "tuned": ("ppo", ["ticks=16", "env.max_ticks=20"], "policy"),
    "plain": ("ppo", ["ticks=16", "env.max_ticks=20", "start_from=null"], "plain"),
}
ON_THE_CPU = """
import sys, torch
from hewer.policies.visual.checkpoint import load_policy
from hewer.train.plain import load_plain
from hewer.train.stages import load_training, run_training
from pathlib import Path
kind, trained, halfway, preset, *sets = sys.argv[1:]
assert not torch.cuda.is_available()
load_plain(trained) if kind == "plain" else load_policy(trained)
assert run_training(*load_training(preset, sets), Path(halfway))["step"] == 2
"""


def stop_after_a_round(name, done, total):
    if done == 1:
        raise KeyboardInterrupt


@pytest.mark.parametrize("run", RUNS)
def test_it_resumes_exactly_there_and_goes_on_and_loads_without_a_gpu(run, tmp_path):
    preset, sets, kind = RUNS[run]
    training = load_training(preset, [*BRIEF, *sets])
    whole, parts, halfway = tmp_path / "whole", tmp_path / "parts", tmp_path / "halfway"
    run_training(*training, whole)
    with pytest.raises(KeyboardInterrupt):
        run_training(*training, parts, stop_after_a_round)
    shutil.copytree(parts, halfway)
    assert run_training(*training, parts)["step"] == 2

    command = [sys.executable, "-c", ON_THE_CPU, kind, parts, halfway, preset, *BRIEF, *sets]
    done = subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    torch.testing.assert_close(*(load_file(out / f"{kind}.safetensors") for out in (whole, parts)), rtol=0, atol=0)
