"""The examples, and the Python in the README and the docs, run as they are written."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hewer

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parent.parent
TUTORIAL = ROOT / "docs/tutorial.md"


def python(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_random_agent(tmp_path):
    assert "logs from frames of (64, 64, 3)" in python(tmp_path, ROOT / "examples/random_agent.py")


def test_ppo_draws_its_curve_and_its_model_goes_through_the_study(tmp_path):
    assert "logs an episode" in python(tmp_path, ROOT / "examples/ppo.py", "2600").splitlines()[-1]
    assert (tmp_path / "chop.png").stat().st_size > 0
    few = ("--seeds", "0:2", "--workers", "1", "--set", "env.max_ticks=40", "--out", "study")
    python(tmp_path, "-m", "hewer.cli", "compare", ROOT / "examples/chop_study.yaml", *few)
    played = hewer.read_run(tmp_path / "study").conditions["ppo"]
    assert [(episode.controller.split()[0], episode.stop_reason) for episode in played] == [("sb3", "time_limit")] * 2


@pytest.mark.parametrize(
    "command",
    ["dqn.py 30000", "cleanrl_ppo.py --env hewer/Treechop-v0 --max-ticks 600 --ticks 150000 --gamma 0.95 --steps 32"],
)
def test_a_learner_in_one_file_learns_to_chop(command, tmp_path):
    example, *arguments = command.split()
    printed = python(tmp_path, ROOT / "examples" / example, *arguments)
    before, after = map(float, re.search(r"(\S+) before, (\S+) after", printed).groups())
    assert after > before + 1.5


def test_the_cleanrl_loop_is_scored_on_the_benchmark(tmp_path):
    brief = ("--worlds", "2", "--steps", "16", "--ticks", "256", "--max-ticks", "40", "--out", "mine")
    assert "256 ticks, not 4,000,000" in python(tmp_path, ROOT / "examples/cleanrl_ppo.py", *brief)


def test_maskable_ppo_learns_to_plan(tmp_path):
    printed = python(tmp_path, ROOT / "examples/maskable_ppo.py")
    before, after = map(int, re.search(r"(\d+) before, (\d+) after", printed).groups())
    assert after >= before + 4


def _code(page):
    """A page's Python blocks, in order, as one script."""
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL))


def test_the_readmes_code(tmp_path):
    assert "True" in python(tmp_path, "-c", _code(ROOT / "README.md"))


PAGES = [page for page in sorted(ROOT.glob("docs/**/*.md")) if _code(page) and page != TUTORIAL]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT / "docs").as_posix())
def test_the_docs_code(page, tmp_path):
    for example in ROOT.glob("examples/my_*"):
        shutil.copy(example, tmp_path)
    (tmp_path / "page.py").write_text(_code(page) + "\nif __name__ == '__main__':\n    print('the end')", "utf-8")
    assert python(tmp_path, "page.py").endswith("the end\n")


def test_the_tutorial_goes_as_it_says(tmp_path):
    printed = []
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", TUTORIAL.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        if kind == "sh":
            program, *arguments = shlex.split(block)
            printed.append(python(tmp_path, *{"hewer": ["-m", "hewer.cli"], "python": []}[program], *arguments))
        else:
            (tmp_path / block.split()[1]).write_text(block, "utf-8")
    first, state, visible, wrong, mended, study, replay, times = printed
    assert "1 of 1" in first and "10 of 10" in state and "10 of 10" in visible
    assert "0 of 1" in wrong and "pickaxe" in wrong.split("gave up")[1].splitlines()[0]
    assert "1 of 1" in mended and "mine is not inferior to rules" in study.splitlines()[1]
    assert "reproduces its row" in replay and "mine won 40 worlds" in times


def test_the_four_example_parts_go_through_a_study_and_its_replays(tmp_path):
    for example in ROOT.glob("examples/my_*"):
        assert len(example.read_text("utf-8").splitlines()) < 60
        shutil.copy(example, tmp_path)
    hewer_command = ("-m", "hewer.cli")
    few = ("--seeds", "1000000:1000003", "--workers", "2", "--set", "videos=0", "--out", "study")
    assert "Matched" in python(tmp_path, *hewer_command, "compare", "my_study.yaml", *few)
    run = hewer.read_run(tmp_path / "study")
    assert {(episode.task, episode.planner) for episode in run.episodes} == {("my_task:FetchLogs", "Forager")}
    assert all(episode.success for episode in run.conditions["scripted"])
    assert any(episode.success and episode.metrics["ticks_by_go_to"] for episode in run.conditions["walker"])
    assert {(one.status, one.verdict) for one in run.decisions if "light_up" in one.option} == {("succeeded", True)}
    replayed = python(tmp_path, *hewer_command, "replay", "study", "--seed", "1000001", "--size", "96x54")
    assert replayed.count("reproduces its row") == 2
