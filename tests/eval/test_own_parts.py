"""A user's own modules, ids and parts in a config, and `--debug`."""

import subprocess
import sys
from pathlib import Path

import pytest

import hewer
from hewer.core.errors import HewerError
from hewer.eval.loading import load_config

pytestmark = pytest.mark.slow
LAB = """
import gymnasium
import hewer

@hewer.register_planner(name="chopper")
class Chopper(hewer.Planner):
    def __init__(self, n: int = 1, threads: int = 1):
        self.n = n

    def decide(self, now, last):
        return {"option": "collect", "item": "log", "n": self.n} if last is None else None

class Typo(hewer.Planner):
    def decide(self, now, last):
        return now.invetory

gymnasium.register(
    "Lab/OneLog-v1", "hewer.envs.factory:make_env", kwargs={"task": "Treechop", "logs": 1, "obs": "visible"}
)
"""
SHORT = "env: {id: lab/onelog-v1, max_ticks: 400}\nimports: lab\nseeds: '1000000:1000002'\nagent: {planner: chopper}\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lab.py").write_text(LAB)
    Path("mine.yaml").write_text(SHORT)


def python(*arguments):
    return subprocess.run([sys.executable, "-B", *arguments], capture_output=True, text=True)


def command(*arguments):
    return python("-m", "hewer.cli", *arguments)


def test_imports_reach_the_workers_and_the_run_opens_without_them():
    done = command("eval", "mine.yaml", "--workers", "2", "--out", "run")
    assert done.returncode == 0, done.stderr
    Path("lab.py").write_text(LAB.replace('"logs": 1', '"logs": 2'))
    run = hewer.read_run("run")
    assert [(e.success, e.task, e.observations) for e in run.episodes] == [(True, "Lab/OneLog-v1", "visible")] * 2
    assert "playing 2 episodes again" in command("eval", "mine.yaml", "--out", "run").stderr
    Path("lab.py").unlink()
    assert "0 of 2" in command("report", "run").stdout
    assert "cannot import 'lab'" in command("eval", "run/config.yaml").stderr


def test_what_a_script_has_registered_reaches_its_workers():
    Path("script.py").write_text(
        "from hewer.eval.evaluate import evaluate\nfrom hewer.eval.loading import load_config\n"
        "if __name__ == '__main__':\n    import lab\n"
        "    sets = ['env.logs=1', 'seed=1000000', 'agent.planner=chopper']\n"
        "    print(evaluate(load_config('treechop', sets), 'run').successes)"
    )
    done = python("script.py")
    assert done.stdout == "1\n", done.stderr


def test_debug_plays_again_lets_the_exception_through_and_leaves_the_results_alone():
    same = ["eval", "mine.yaml", "--set", "agent.planner=lab:Typo", "--out", "run"]
    done = command(*same)
    assert done.returncode == 0 and 'lab.py", line' in done.stderr
    before = Path("run/episodes.jsonl").read_bytes()
    done = command(*same, "--debug")
    assert done.returncode == 1 and "now.invetory" in done.stderr and "AttributeError" in done.stderr
    assert Path("run/episodes.jsonl").read_bytes() == before


def test_a_breakpoint_works_under_debug_and_the_result_says_that_it_had_no_watchdog():
    Path("lab.py").write_text(LAB.replace('return {"option"', 'breakpoint()\n        return {"option"'))
    arguments = [sys.executable, "-m", "hewer.cli", "eval", "mine.yaml", "--seeds", "1000000:1000001", "--debug"]
    done = subprocess.run([*arguments, "--out", "run"], input="p 6 * 7\nc\n", capture_output=True, text=True)
    assert "42" in done.stdout, done.stderr
    assert hewer.read_run("run").episodes[0].assists == ["debug: no watchdog or timeout"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("imports=parts/lab.py", "such as 'parts.lab'"),
        ("imports=[not_here]", "cannot import 'not_here'"),
        ("env.id=Harvst", "did you mean 'hewer/Harvest-v0'"),
    ],
)
def test_a_bad_name_gets_one_line(change, message):
    with pytest.raises(HewerError, match=message):
        load_config("harvest", [change])


def test_an_env_that_is_not_hewer_s_is_refused():
    with pytest.raises(HewerError, match="not one of Hewer's envs"):
        load_config("harvest", ["env.id=CartPole-v1"]).env.make()
