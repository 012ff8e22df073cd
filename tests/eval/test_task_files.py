from pathlib import Path

import pytest

import hewer
from hewer.eval.evaluate import evaluate
from hewer.eval.loading import load_config
from hewer.eval.study import compare, load_study
from hewer.eval.verification import verify_run

pytestmark = pytest.mark.slow
TASK = "goal: Get a log.\nmax_ticks: 600\nstart: {biome: forest}\nsuccess: {holds: {item: log, n: 1}}\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("logs.yaml").write_text(TASK)


def test_an_edited_task_is_played_again_and_a_replay_outlives_its_file():
    told = []
    assert evaluate(load_config("logs.yaml", ["seed=1000000"]), "run").successes == 1
    Path("logs.yaml").write_text(TASK.replace("n: 1", "n: 60"))
    assert evaluate(load_config("logs.yaml", ["seed=1000000"]), "run", tell=told.append).successes == 0
    assert "the task's definition has changed" in told[0]
    Path("logs.yaml").unlink()
    assert {check.standing for check in verify_run("run")} == {"verified"}
    assert 0 < hewer.read_run("run").episodes[0].progress < 1


def test_a_study_takes_a_task_file():
    Path("study.yaml").write_text(
        "env: {id: hewer/Task-v0, task: logs.yaml}\nvaries: observations\nseeds: '1000000:1000002'\nvideos: 0\n"
        "conditions: {state: {}, visible: {env.obs: visible}}\n"
    )
    findings = compare(load_study("study.yaml"), "study")
    assert findings.matched and findings.values("state", "success") == [1, 1]
