import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hewer._jit import compiler
from hewer._jit.compiler import Ints, entry, inline, kernel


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
    monkeypatch.setattr(compiler, "_PACKAGE", tmp_path)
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
        before = compiler.source_hash(tmp_path / "top.py")
        (tmp_path / name).write_text(text + "\n")
        assert (compiler.source_hash(tmp_path / "top.py") == before) == (name == "unrelated.py")


def run(cache, patience, first=""):
    script = (
        f"from tests.jit.test_compiler import jit, np, total; jit._PATIENCE = {patience}\n{first}\n"
        "total(np.array([3])); print(sum(total.stats.cache_hits.values()))"
    )
    env = {**os.environ, "HEWER_CACHE": str(cache), "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=env, capture_output=True, text=True, check=True, timeout=120
    )
    return int(done.stdout), done.stderr.count("compiling")


def test_a_slow_first_compile_says_so_once_and_the_next_start_is_cached(tmp_path):
    assert [run(tmp_path, patience=0) for _ in range(2)] == [(0, 1), (1, 0)]


def test_processes_that_start_together_compile_an_entry_once(tmp_path):
    with ThreadPoolExecutor() as pool:
        assert sorted(hits for hits, _ in pool.map(run, [tmp_path] * 2, [600] * 2)) == [0, 1]


def test_another_core_can_compile_an_entry_ahead_of_its_first_call(tmp_path):
    wait = f"while not any(jit.Path({str(tmp_path)!r}).rglob('*.nbc')): jit.time.sleep(0.05)"
    assert run(tmp_path, 600, f"jit.numba.config.NUMBA_DEFAULT_NUM_THREADS = 2; jit.begin_aside(total)\n{wait}") == (
        1,
        0,
    )


def test_a_quick_compile_is_silent_and_needs_no_cache(tmp_path):
    (tmp_path / "a_file").touch()
    assert run(tmp_path / "a_file", patience=600) == (0, 0)
