"""An installed copy does the main job away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path
from venv import EnvBuilder

import pytest

ROOT = Path(__file__).parent.parent
STUDY = """
question: Does seeing through walls help?
env: {id: hewer/Treechop-v0, logs: 2, max_ticks: 600}
conditions: {state: {env.obs: state}, visible: {env.obs: visible}}
varies: observations
seeds: "1000000:1000002"
videos: 1
"""
HIDING = """
from importlib.machinery import PathFinder

find = PathFinder.find_spec
PathFinder.find_spec = lambda name, path=None, target=None: None if name in {modules!r} else find(name, path, target)
"""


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


def build_wheel(repository, folder):
    """By way of a source archive, so that both must be whole."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository)
    (wheel,) = folder.glob("*.whl")
    return wheel


class Installed:
    """A new environment, with Hewer installed from a source and every other package borrowed from this one."""

    def __init__(self, source, folder):
        self.folder = folder
        EnvBuilder(symlinks=os.name != "nt").create(folder / "venv")
        paths = sysconfig.get_paths("venv", {"base": folder / "venv", "platbase": folder / "venv"})
        self.scripts, self.packages = Path(paths["scripts"]), Path(paths["purelib"])
        # A path added in this way does not bring the editable Hewer with it.
        (self.packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        offline = ("--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed")
        self.run("python", "-m", "pip", "install", *offline, source)
        assert self.run("python", "-c", "import hewer; print(hewer.__file__)").startswith(str(self.packages))

    def hide(self, *modules):
        (self.packages / "hidden.py").write_text(HIDING.format(modules=modules))
        (self.packages / "hidden.pth").write_text("import hidden")

    def run(self, program, *arguments):
        return run(self.scripts / program, *arguments, cwd=self.folder, env=os.environ | {"PYTHONPATH": ""})


def test_an_install_from_git_harvests_and_films_it(repository, tmp_path):
    installed = Installed(f"git+{repository.as_uri()}", tmp_path)
    shutil.rmtree(repository / "hewer")

    video = ("--set", "video.size=[90, 160]", "--set", "video.seconds=2")
    installed.run("hewer", "run", "harvest", *video, "--out", "run")
    assert json.loads((tmp_path / "run/episodes.jsonl").read_text("utf-8"))["success"]
    assert (tmp_path / "run/videos/seed-0.mp4").stat().st_size > 5000
    assert "1 of 1" in (tmp_path / "run/report.html").read_text("utf-8")


def test_the_wheel_holds_every_file_and_does_the_main_job_with_no_extra(repository, tmp_path):
    tracked = set(run("git", "ls-files", "-z", "hewer", cwd=repository).split("\0")) - {""}
    (repository / "hewer/__pycache__").mkdir()
    (repository / "hewer/__pycache__/builtin.cpython-311.pyc").touch()
    wheel = build_wheel(repository, tmp_path / "dist")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("hewer/")} == tracked
    assert "hewer/py.typed" in tracked

    installed = Installed(wheel, tmp_path)
    installed.hide("av", "matplotlib", "pygame", "torch", "fastapi", "ray")
    shutil.rmtree(repository / "hewer")

    installed.run("hewer", "doctor")
    installed.run("hewer", "run", "harvest", "--out", "run")
    report = (tmp_path / "run/report.html").read_text("utf-8")
    assert "1 of 1" in report and "Videos were left out" in report
    (tmp_path / "study.yaml").write_text(STUDY)
    installed.run("hewer", "compare", "study.yaml", "--out", "study")
    assert "Plots were left out" in (tmp_path / "study/report.html").read_text("utf-8")
