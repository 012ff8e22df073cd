import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import llvmlite.binding as llvm
import numba
import numpy as np
import pytest

from hewer._jit import simd_memory
from hewer._jit.simd import LANES, lane, lane_numbers, look_up


@pytest.mark.parametrize("one_by_one", [False, True])
def test_both_ways_of_reading_a_table_give_each_lane_its_own_entry(monkeypatch, one_by_one):
    monkeypatch.setattr(simd_memory, "_GATHERS", not one_by_one)

    @numba.njit
    def read(table, out):
        found = look_up(table, lane_numbers() * 37 + 3 & 63)
        for n in range(LANES):
            out[n] = lane(found, n)

    for kind in (np.uint8, np.int32, np.float32):
        table, out = np.random.default_rng(0).uniform(0, 256, 64).astype(kind), np.zeros(LANES, kind)
        read(table, out)
        assert np.array_equal(out, table[np.arange(LANES) * 37 + 3 & 63])


def compile_lanes(features, *tasks):
    """What `lanes_program.py` prints, on a processor with only these features."""
    env = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    command = [sys.executable, "-m", "tests.jit.lanes_program", *tasks]
    done = subprocess.run(command, env=env, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="these are features of x86")
@pytest.mark.parametrize("features", ["+sse2", "+avx2", "+avx2,+sse4a", "+avx2,+avx512f"])
def test_every_operation_compiles_for_each_kind_of_x86_and_is_right_where_it_can_run(features):
    can_run = all(llvm.get_host_cpu_features().get(name[1:]) for name in features.split(","))
    assert compile_lanes(features, *["run"] if can_run else []) == "16 lanes\n"


@pytest.mark.slow
def test_every_operation_compiles_for_arm():
    printed = compile_lanes("", "run", "aarch64-unknown-linux-gnu", "arm64-apple-macosx14.0")
    assert printed.startswith("16 lanes")
    assert re.search(r"fsqrt\s+v\d+\.4s", printed)  # NEON, as Linux spells it
    assert re.search(r"fsqrt\.4s", printed)  # and as Apple does
