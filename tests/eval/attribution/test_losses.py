"""Agents with a planted weakness, played on the suite."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from hewer.cli.main import main
from hewer.eval.attribution import wording
from hewer.eval.attribution.losses import Attribution
from hewer.eval.attribution.swaps import attribution_study
from hewer.eval.config import Config
from hewer.eval.score import Difference
from hewer.eval.study import Study, compare
from hewer.eval.study.verdict import verdict_of
from hewer.storage.jsonl import read_rows, write_rows
from tests.browser import chromium, packed
from tests.eval.attribution.parts import controller, planner
from tests.llm.fake_server import FakeServer

pytestmark = pytest.mark.slow
PART = {"name": "mine", "suite": {"families": "aim,craft", "levels": 1}, "seeds": "1000000:1000001", "debug": True}
FAINT = dict.fromkeys(("position", "look", "entities", "block_dropout", "entity_dropout"), 0) | {"entities": 0.001}
# It differs from the reference in every part, and is none the worse for it.
SOUND = {"agent": {"planner": planner(), "controller": controller()}, "noise": FAINT, "clock": "charged"}
PLANTED = {
    "planning": {"agent": {"planner": planner(flaw="no recipes"), "controller": controller()}},
    "control": {"agent": {"planner": planner(), "controller": controller(flaw="fumbles")}},
    "perception": {"noise": FAINT | {"block_dropout": 1, "entity_dropout": 1}},
    "delay": {"agent": {"planner": planner(flaw="slow"), "controller": controller()}},
}


@pytest.fixture(autouse=True)
def _only_the_plots_that_are_looked_at(monkeypatch, request):
    monkeypatch.setattr("hewer.eval.study.plots.plots", lambda _: ())
    if "page" not in request.node.name:
        monkeypatch.setattr("hewer.eval.attribution.plot.plot", lambda _: b"")


def attribute(settings, out):
    return Attribution(compare(attribution_study(Config.parse(PART | settings)), out, tell=lambda _: None))


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as ending:
        main([str(argument) for argument in arguments])
    return ending.value.code, "".join(capsys.readouterr())


@pytest.mark.parametrize("weak", PLANTED)
def test_a_planted_weakness_is_found_and_no_other(weak, tmp_path):
    found = attribute(SOUND | PLANTED[weak], tmp_path)
    family = "aim" if weak == "perception" else "craft"
    assert found.findings.matched
    assert all(loss.points.value == 0 for part, loss in found.losses.items() if part != weak)
    assert found.losses[weak].families[family].value == 100 and found.unexplained == 0
    assert f"It may lose {found.total.points.value:.0f} points to {weak}, but" in wording.headline(found)


def test_with_enough_instances_a_loss_is_clear(tmp_path):
    part = {"suite": {"families": "craft", "levels": 1}, "seeds": "1000000:1000006"}
    found = attribute(part | {"agent": {"planner": planner(flaw="no recipes")}}, tmp_path)
    assert (
        wording.headline(found)
        == "The agent scores 0, where the reference scores 100. It loses 100 points to planning."
    )


def test_two_weak_parts_do_not_add_up_and_the_page_says_so(tmp_path):
    agent = {"planner": planner(flaw="no recipes"), "controller": controller(flaw="lacks craft")}
    found = attribute({"agent": agent}, tmp_path / "run")
    assert [loss.points and loss.points.value for loss in found.losses.values()] == [0, 0, None, None]
    assert found.unexplained == 50
    alone = shutil.copy(tmp_path / "run/attribution.html", tmp_path / "alone.html")
    with chromium(375, 700) as page:
        page.goto(alone.as_uri())
        assert "The agent scores 50, where the reference scores 100." in page.inner_text("#headline")
        assert page.eval_on_selector("img", "img => img.naturalWidth") == 1200
        assert page.evaluate("document.documentElement.scrollWidth") == 375 and page.problems == []
        text = page.inner_text("body")
    for said in ("need not add up", "hidden facts", "In 1 of 2 episodes the solver asked for an option", "<b>I know"):
        assert said in text
    found.total = replace(found.total, points=Difference(50, 30, 70))  # as more instances would give
    assert "No one swap clearly helps, though all together gain 50 points." in wording.headline(found)


def test_a_swap_that_breaks_the_planner_gives_no_figure(tmp_path):
    settings = {"agent": {"planner": planner(flaw="reads ids")}, "env": {"obs": "visible"}, "debug": False}
    found = attribute(settings, tmp_path)
    loss = found.losses["perception"]
    assert loss.points is None and "2 of 2 episodes" in loss.note and "KeyError" in loss.note
    assert wording.headline(found).endswith("Perception could not be measured.")


def test_the_command_takes_a_finished_run_resumes_and_is_rebuilt(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text(json.dumps(PART | {"debug": False, "agent": {"planner": planner(flaw="no recipes")}}))
    assert command(capsys, "suite", "mine.yaml", "--seeds", "1000000:1000002", "--workers", 1, "--out", "run")[0] == 0
    assert "4 to play; 4 done" in command(capsys, "attribute", "run", "--out", "why", "--dry-run")[1]
    assert not Path("why").exists()
    code, said = command(
        capsys, "attribute", "run", "--out", "why", "--set", "agent.planner=rules", "--set", "env.obs=both"
    )
    assert code == 2 and "are another agent's" in said

    code, said = command(capsys, "attribute", "run", "--out", "why")
    assert code == 0 and "It may lose 50 points to planning, but there are too few instances" in said
    rows = read_rows(Path("why/episodes.jsonl"))
    own = [row["metrics"] for row in rows if row["condition"] == "agent"]
    assert own == [row["metrics"] for row in read_rows(Path("run/episodes.jsonl"))]
    assert command(capsys, "verify", "why")[1].startswith("verified: 8\n")

    write_rows(Path("why/episodes.jsonl"), rows[:2] + rows[4:])
    assert "to finish it" in command(capsys, "report", "why")[1]
    assert command(capsys, "attribute", "run", "--out", "why")[0] == 0
    assert len(read_rows(Path("why/episodes.jsonl"))) == 8 and not Path("why/superseded").exists()
    page = Path("why/attribution.html").read_bytes()
    Path("why/attribution.html").unlink()
    code, again = command(capsys, "report", "why")
    assert code == 0 and again.splitlines()[0] == said.splitlines()[0]
    assert Path("why/attribution.html").read_bytes() == page
    with Path("why/attribution.csv").open(newline="") as file:
        points = {(row["part"], row["family"]): row["points"] for row in csv.DictReader(file)}
    assert (points["planning", "all"], points["planning", "aim"], points["control", "all"]) == ("50.0", "0.0", "")


def test_a_dry_run_prices_only_the_conditions_that_keep_the_model(tmp_path, capsys):
    with FakeServer() as server:
        model = {"kind": "llm", "base_url": server.url, "model": "m", "price": {"input": 1, "output": 1}}
        config = PART | {"debug": False, "agent": {"planner": model}, "clock": "charged"}
        (tmp_path / "mine.yaml").write_text(json.dumps(config))
        code, said = command(capsys, "attribute", tmp_path / "mine.yaml", "--out", tmp_path / "why", "--dry-run")
        assert code == 0 and not server.requests and not (tmp_path / "why").exists()
    assert "6 to play" in said and said.count("calls no model") == 1 and "about 0.0000" not in said


def test_a_cross_goes_on_where_a_controller_lacks_an_option(tmp_path):
    cross = {
        "planner": {"solver": "solver", "ahead": planner(flaw="plans ahead")},
        "controller": {"scripted": "scripted", "partial": controller(flaw="lacks craft")},
    }
    found = compare(Study.parse(PART | {"cross": cross, "videos": 0}), tmp_path)
    assert (
        found.matched and [contrast.varied for contrast in found.contrasts] == [["planner"]] * 2 + [["controller"]] * 2
    )
    assert "solver, partial cannot yet be told from solver, scripted: score -50 " in str(verdict_of(found))
    listed = packed(found.folder.report_file, "viewer-index")["episodes"]
    assert sum("the controller cannot" in episode["group"] for episode in listed) == 2
    for name in ("solver, partial", "ahead, partial"):
        causes = found.failures(name)
        assert sum(map(len, causes.values())) == 1 and all("the controller cannot" in cause for cause in causes)
