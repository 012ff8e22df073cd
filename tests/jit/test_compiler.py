import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from hewer._jit import cache_key, disk_cache
from hewer._jit.compiler import Ints, entry, inline, kernel
from hewer.runtime import stopwatch


@inline
def _twice(n: int) -> int:
    return 2 * n


@kernel
def _pair(n: int) -> tuple[int, float]:
    return _twice(n), n / 2


@entry
def total(values: Ints) -> float:
    whole, half = _pair(values[0])
    return whole + half + _twice(np.uint8(200))


def test_kernels_take_the_types_of_their_annotations():
    assert total(np.array([3])) == 6 + 1.5 + 400
    with pytest.raises(TypeError):
        total(np.array([3.0]))


def test_python_cannot_call_an_inner_kernel():
    with pytest.raises(TypeError, match="only kernels can call _pair"):
        _pair(1)


def test_the_cache_key_follows_imports_at_any_depth(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_key, "_PACKAGE", tmp_path)
    (tmp_path / "core/data").mkdir(parents=True)
    sources = {
        "top.py": "from hewer.core import (\n    middle,\n)",
        "core/middle.py": "from hewer.core.leaf import f\nfrom . import sibling\nfrom ..far import g",
        "core/leaf.py": "import hewer.plain",
        "core/sibling.py": "try:\n    from hewer.core import passed_on\nexcept ImportError:\n    pass",
        "core/__init__.py": "from hewer.core.origin import passed_on",
        "core/origin.py": "",
        "far.py": "",
        "plain.py": "",
        "core/data/rules.json": "",
        "unrelated.py": "",
    }
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    for name, text in sources.items():
        before = cache_key.source_hash(tmp_path / "top.py")
        (tmp_path / name).write_text(text + "\n")
        assert (cache_key.source_hash(tmp_path / "top.py") == before) == (name == "unrelated.py")


def test_the_cache_key_follows_a_users_blocks(tmp_path, monkeypatch):
    keys = {cache_key.source_hash(Path(__file__))}
    monkeypatch.setenv("HEWER_BLOCKS", str(tmp_path / "blocks.json"))
    for text in ('{"marble": {}}', '{"slate": {}}'):
        (tmp_path / "blocks.json").write_text(text)
        keys.add(cache_key.source_hash(Path(__file__)))
    assert len(keys) == 3


def run(cache, patience, first="", last="", **variables):
    """Calls `total` in a new process. Returns how often it was found in the cache, and how many notices were shown."""
    script = f"""
import numba, numpy, pathlib, sys, time
{first}
from hewer._jit import compiler, progress
from tests.jit.test_compiler import total
progress._PATIENCE = {patience}
{last}
assert total(numpy.array([3])) == 407.5
print(sum((total.compiled if compiler.PLAIN else total).stats.cache_hits.values()))
"""
    env = {**os.environ, "HEWER_CACHE": str(cache), "PYTHONPATH": os.pathsep.join(sys.path), **variables}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert ("test_compiler, 2 of 2" in done.stderr) == (patience == 0 and done.stdout.strip() == "0")
    return int(done.stdout), done.stderr.count("compiling")


@pytest.mark.slow
def test_a_slow_first_compile_says_so_once_and_the_next_start_is_cached(tmp_path):
    assert [run(tmp_path, patience=0) for _ in range(2)] == [(0, 1), (1, 0)]


@pytest.mark.slow
def test_an_untested_numba_gets_plain_njit_and_a_cache_of_its_own(tmp_path):
    untested = "numba.__version__ = '0.999.0'"
    plain = "assert compiler.PLAIN and not {'hewer._jit.dispatchers', 'hewer._jit.linking'} & set(sys.modules)"
    assert [run(tmp_path, 0, untested, plain) for _ in range(2)] == [(0, 1), (1, 0)]
    assert run(tmp_path, 0, last=plain, HEWER_PLAIN_NUMBA="1") == (0, 1)


@pytest.mark.slow
def test_processes_that_start_together_compile_an_entry_once(tmp_path):
    with ThreadPoolExecutor() as pool:
        assert sorted(hits for hits, _ in pool.map(run, [tmp_path] * 2, [600] * 2)) == [0, 1]


@pytest.mark.slow
def test_another_core_can_compile_an_entry_ahead_of_its_first_call(tmp_path):
    aside = f"""
numba.config.NUMBA_DEFAULT_NUM_THREADS = 2
compiler.begin_aside(total)
while not any(pathlib.Path({str(tmp_path)!r}).rglob("*.nbc")):
    time.sleep(0.05)
"""
    assert run(tmp_path, 600, last=aside) == (1, 0)


@pytest.mark.slow
def test_a_quick_compile_is_silent_and_needs_no_cache(tmp_path):
    (tmp_path / "a_file").touch()
    assert run(tmp_path / "a_file", patience=600) == (0, 0)


def test_compiling_does_not_count_against_an_agent(tmp_path, monkeypatch):
    monkeypatch.setenv("HEWER_CACHE", str(tmp_path))
    fresh, readings = entry(total.py_func), []

    def read_twice(*_):
        readings.append(stopwatch.now())
        time.sleep(0.01)
        readings.append(stopwatch.now())
        return False

    monkeypatch.setattr(disk_cache, "_stored", read_twice)
    assert fresh(np.array([3])) == 407.5
    assert readings[1] == pytest.approx(readings[0], abs=1e-6)
    time.sleep(0.01)
    assert stopwatch.now() > readings[1]
