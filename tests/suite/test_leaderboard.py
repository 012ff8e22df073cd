import csv
import json
import shutil
from dataclasses import replace

import pytest

from hewer.cli.main import main
from hewer.core.errors import HewerError
from hewer.envs.replay import Replay
from hewer.eval.evaluate import evaluate
from hewer.eval.leaderboard.ranking import rank
from hewer.eval.leaderboard.report import headline
from hewer.eval.loading import load_config
from hewer.eval.study.stats import PairedCounts, rate_difference
from hewer.storage.jsonl import read_rows, write_rows

PART = ["--families", "aim,craft", "--levels", "1", "--workers", "1", "--set", "videos=0"]


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as ending:
        main([str(argument) for argument in arguments])
    out, err = capsys.readouterr()
    return ending.value.code, err + out


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, planner, seeds in (("=solver", "solver", "1000000:1000004"), ("<b>rules", "rules", "1000000:1000005")):
        with pytest.raises(SystemExit, match="0"):
            main(["suite", *PART, "--seeds", seeds, "--set", f"agent.planner={planner}", "--out", str(folder / name)])
    return folder


@pytest.fixture
def runs(played, tmp_path):
    shutil.copytree(played, tmp_path / "runs")
    return tmp_path / "runs/=solver", tmp_path / "runs/<b>rules"


def edit(run, change):
    rows = read_rows(run / "episodes.jsonl")
    write_rows(run / "episodes.jsonl", change(rows))
    return rows[0]


def edit_replay(run, row, **changes):
    path = run / f"replays/{row['family']}-1-seed-{row['seed']}.replay"
    replay = Replay.load(path)
    replace(replay, **{key: change(replay) for key, change in changes.items()}).save(path)


def test_a_leaderboard_ranks_on_the_shared_instances_with_paired_leads(runs, tmp_path, capsys):
    code, said = command(capsys, "report", *reversed(runs), "--out", tmp_path / "board")
    assert code == 0 and "=solver scores 100.0, and is ahead of <b>rules: +100.0 (+" in said
    assert "On 8 instances of 2 tasks" in said and "2 episodes are left out" in said
    first, second = csv.DictReader((tmp_path / "board/leaderboard.csv").open(encoding="utf-8"))
    assert (first["agent"], first["score"], second["score"], second["lead"]) == ("'=solver", "100.0", "0.0", "")
    assert "hidden facts" in first["assists"] and second["assists"] == "none"
    page = (tmp_path / "board/leaderboard.html").read_text("utf-8")
    assert "&lt;b&gt;rules" in page and "<b>" not in page
    assert (tmp_path / "board/leaderboard.png").read_bytes().startswith(b"\x89PNG")


def test_equal_agents_cannot_be_told_apart(runs, tmp_path):
    shutil.copytree(runs[0], tmp_path / "=solver")
    ranking = rank([runs[0], tmp_path / "=solver", runs[0]])
    assert len({entry.name for entry in ranking.entries}) == 2
    assert ranking.leads[0].value == 0 and not ranking.leads[0].is_clear


def test_what_cannot_be_ranked_is_refused(runs, tmp_path, capsys):
    solver, rules = runs
    board = ("--out", tmp_path / "board")
    assert "is a file" in command(capsys, "report", solver, "--out", rules / "score.json")[1]
    assert "holds a run" in command(capsys, "report", solver, "--out", rules)[1]
    for log in (rules / "episodes.jsonl", rules / "decisions.jsonl"):
        write_rows(log, [row | {"suite": "hewer-suite-0"} for row in read_rows(log)])
    assert "different versions of the suite" in command(capsys, "report", solver, rules, *board)[1]
    edit(solver, lambda rows: rows[1:])
    assert "has 7 whole episodes" in command(capsys, "report", solver, *board)[1]
    edit(rules, lambda rows: [{key: value for key, value in row.items() if key != "family"} for row in rows])
    assert "has a damaged row" in command(capsys, "report", rules, *board)[1]
    assert not (tmp_path / "board").exists()


def test_every_folder_under_runs_can_be_ranked_twice_over(runs, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hewer.eval.leaderboard.plot.plot", lambda _: b"")
    for _ in range(2):
        assert command(capsys, "report", *tmp_path.glob("runs/*"))[0] == 0
    assert len(list(tmp_path.glob("runs/leaderboard-*/leaderboard.html"))) == 1


def test_runs_of_one_task_are_compared_world_by_world(runs, tmp_path):
    def played(name, *sets):
        config = load_config(
            "treechop", ["env.logs=1", "env.max_ticks=150", "seeds=1000000:1000002", "debug=true", *sets]
        )
        evaluate(config, tmp_path / name)
        return tmp_path / name

    chops = played("chops")
    ranking = rank([played("idles", "agent.planner={kind: random, decisions: 1}", "env.obs=both"), chops])
    assert [entry.name for entry in ranking.entries] == ["chops", "idles"]
    assert ranking.leads[0] == pytest.approx([100 * end for end in rate_difference(PairedCounts(2, 0, 2))])
    assert "On 2 worlds of hewer/Treechop-v0" in headline(ranking) and "seeds to show" in headline(ranking)
    with pytest.raises(HewerError, match=r"different tasks.*max_ticks was 150 and is now 1"):
        rank([chops, played("shorter", "env.max_ticks=1")])
    with pytest.raises(HewerError, match="only one is a run of the suite"):
        rank([chops, runs[0]])


def test_honest_runs_are_verified(runs, capsys):
    code, said = command(capsys, "verify", *runs)
    assert code == 0 and f"{runs[0]}: verified: 8\n{runs[1]}: verified: 10\n" in said


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: [rows[0] | {"success": True}, *rows[1:]], "success is False, not True"),
        (lambda rows: [rows[0] | {"progress": 0.9}, *rows[1:]], "progress is"),
        (lambda rows: rows[1:], "1 of its episodes have no row"),
        (lambda rows: [*rows[1:], rows[1]], "is there twice"),
    ],
)
def test_an_edited_row_fails(runs, capsys, change, message):
    edit(runs[1], change)
    code, said = command(capsys, "verify", runs[1])
    assert code == 1 and ": edited: " in said and message in said


def test_an_edited_score_fails(runs, capsys):
    path = runs[1] / "score.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"score": 61.5}))
    code, said = command(capsys, "verify", runs[1])
    assert code == 1 and "score.json: edited" in said


def test_a_replay_cannot_bring_another_world(runs, capsys):
    replays = runs[0] / "replays"
    shutil.copy(replays / "aim-1-seed-1000001.replay", replays / "aim-1-seed-1000000.replay")
    code, said = command(capsys, "verify", runs[0])
    assert code == 1 and "aim/1 seed 1000000: edited" in said


@pytest.mark.parametrize("elsewhere", [{"platform": lambda _: "Darwin arm64"}, {"rules": lambda _: 0}])
def test_a_divergence_elsewhere_is_not_called_an_edit(runs, capsys, elsewhere):
    row = edit(runs[0], list)
    edit_replay(runs[0], row, **elsewhere)
    assert command(capsys, "verify", runs[0])[0] == 0
    edit_replay(runs[0], row, actions=lambda replay: 0 * replay.actions)
    code, said = command(capsys, "verify", runs[0])
    assert code == 3 and "cannot verify: it was played" in said and "edited" not in said


def test_another_platform_is_no_excuse_where_the_episode_took_the_same_course(runs, capsys):
    row = edit(runs[1], lambda rows: [rows[0] | {"success": True}, *rows[1:]])
    edit_replay(runs[1], row, platform=lambda _: "Darwin arm64")
    assert f"seed {row['seed']}: edited" in command(capsys, "verify", runs[1])[1]
