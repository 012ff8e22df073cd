"""An installed copy does the main job away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as a repository of its own, so that changes not yet committed are tested too."""
    copy = tmp_path / "source"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for step in (("init",), ("add", "."), (*author, "commit", "--message", "Test")):
        run("git", *step, cwd=copy)
    return copy


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_harvests(route, repository, tmp_path):
    source = f"git+{repository.as_uri()}"
    if route == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", repository)
        (source,) = (tmp_path / "dist").glob("*.whl")
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    # Borrow this environment's packages. A path added in this way does not bring the editable Hewer with it.
    (next(venv.glob("lib/python*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python, outside = venv / "bin/python", {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": ""}}
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed")
    run(python, "-m", "pip", "install", *offline, source, **outside)
    shutil.rmtree(repository)

    assert run(python, "-c", "import hewer; print(hewer.__file__)", **outside).startswith(str(venv))
    video = ("--set", "video.size=[90, 160]", "--set", "video.seconds=2")
    run(venv / "bin/hewer", "run", "harvest", *video, "--out", "run", **outside)
    assert json.loads((tmp_path / "run/episodes.jsonl").read_text())["success"]
    assert (tmp_path / "run/videos/seed-0.mp4").stat().st_size > 5000
    assert "1 of 1" in (tmp_path / "run/report.html").read_text()
