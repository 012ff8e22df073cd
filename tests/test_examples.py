"""The examples, and the Python in the README and the docs, run as they are written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def python(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_random_agent(tmp_path):
    assert "logs from frames of (64, 64, 3)" in python(tmp_path, ROOT / "examples/random_agent.py")


def test_ppo_learns(tmp_path):
    printed = python(tmp_path, ROOT / "examples/ppo.py")
    before, after = map(float, re.search(r"(\S+) before, (\S+) after", printed).groups())
    assert after > before + 10


def test_maskable_ppo_learns_to_plan(tmp_path):
    printed = python(tmp_path, ROOT / "examples/maskable_ppo.py")
    before, after = map(int, re.search(r"(\d+) before, (\d+) after", printed).groups())
    assert after >= before + 4


def _code(page):
    """A page's Python blocks, in order, as one script."""
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL))


def test_the_readmes_code(tmp_path):
    assert "True" in python(tmp_path, "-c", _code(ROOT / "README.md"))


@pytest.mark.parametrize("page", [p for p in sorted(ROOT.glob("docs/*.md")) if _code(p)], ids=lambda page: page.name)
def test_the_docs_code(page, tmp_path):
    assert python(tmp_path, "-c", _code(page) + "print('the end')").endswith("the end\n")
