"""`hewer suite`, and a study whose task is the suite."""

import json
from pathlib import Path

import pytest

import hewer
from hewer.cli.main import main
from hewer.eval.score import paired_difference
from hewer.eval.study import compare, load_study
from hewer.storage.jsonl import read_rows

pytestmark = pytest.mark.slow
PART = ["--families", "aim,Build", "--levels", "1", "--seeds", "1000000:1000002", "--workers", "1", "--out", "run"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(arguments))
    printed = capsys.readouterr()
    return ended.value.code, printed.out + printed.err


def test_it_scores_resumes_grows_and_replays(capsys):
    solver = ["suite", "--set", "agent.planner=solver", *PART]
    code, printed = command(capsys, *solver)
    assert code == 0 and "100.0 (95% interval" in printed and "hidden facts" in printed
    score = json.loads(Path("run/score.json").read_text())
    assert (score["suite"], score["families"], score["levels"]) == (
        "hewer-suite-1",
        {"aim": 100, "build": 100},
        {"1": 100},
    )
    for log in ("episodes", "decisions"):
        assert {(row["family"], row["level"]) for row in read_rows(Path(f"run/{log}.jsonl"))} == {
            ("aim", 1),
            ("build", 1),
        }

    first = read_rows(Path("run/episodes.jsonl"))
    assert command(capsys, *solver, "--repeats", "2")[0] == 0
    run = hewer.read_run("run")
    assert len(run.episodes) == 8 and run.summary == score
    assert [row for row in read_rows(Path("run/episodes.jsonl")) if not row["repeat"]] == first
    assert "would leave out" in command(capsys, *solver)[1]

    assert "100.0" in command(capsys, "report", "run")[1]
    code, printed = command(capsys, "replay", "run", "--task", "build/1", "--seed", "1000001", "--size", "64x36")
    assert code == 0 and "build/1 seed 1000001 reproduces its row" in printed


def test_a_repeat_gives_the_agent_another_seed_in_the_same_world(capsys):
    Path("sampler.py").write_text(
        "import hewer\n\nclass Sampler(hewer.Planner):\n    def reset(self, mission):\n        self.mission = mission\n"
        "    def decide(self, now, last):\n        raise hewer.GiveUp(f'{self.mission.seed} {self.mission.text}')\n"
    )
    command(capsys, "suite", "--set", "agent.planner=sampler:Sampler", *PART, "--families", "aim", "--repeats", "2")
    once, again = (episode.stop_reason.split(" ", 4)[3:] for episode in hewer.read_run("run").episodes[:2])
    assert once[0] != again[0] and once[1] == again[1]


def test_a_study_pairs_two_agents_on_every_instance():
    Path("study.yaml").write_text(
        "suite: {families: [aim, build], levels: 1}\nseeds: '1000000:1000002'\nvaries: planner\nvideo_size: [36, 64]\n"
        "conditions: {idle: {agent.planner: {kind: random, decisions: 1}}, solver: {agent.planner: solver}}\n"
    )
    findings = compare(load_study("study.yaml"), "study")
    assert findings.contrasts[0].table.gained == 4
    assert findings.contrasts[0].simultaneous.low == pytest.approx(paired_difference(*findings.rows.values()).low / 100)
    assert [a["start"] == b["start"] for a, b in zip(*findings.rows.values(), strict=True)] == [True] * 4
    assert "4 paired instances of the suite" in Path("study/report.md").read_text()
    assert "seed,family,level" in Path("study/pairs.csv").read_text()
    assert Path("study/videos/aim-1-seed-1000000-solver.mp4").exists()
