import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

from hewer.core.errors import HewerError
from hewer.eval.team import Team, load_team, run_team
from hewer.planners.llm.adapter_prompt import AdapterPrompt
from hewer.programs import library_io
from hewer.storage.jsonl import read_rows
from hewer.team import brief
from hewer.train.llm.decision_dataset import read_examples
from hewer.train.llm.lora import LoraStage
from tests.squid import GROUND, Squid, box
from tests.team.kit import settings

pytestmark = [pytest.mark.slow, pytest.mark.network]  # skills are embedded by a model that is downloaded

ROLES = {
    "Ann": {"role": "builder", "options": ["collect", "craft", "place", "build"], "projects": ["stash", "house"]},
    "Bob": {"role": "cutter", "options": ["collect"], "supplies": {"log": 6}},
}
KIT = {"inventory": {"chest": 5, "cobblestone": 128, "oak_door": 1, "torch": 2}}


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """A run that was killed after its first save, and what it held then and on resuming."""
    folder = tmp_path_factory.mktemp("team")
    (folder / "team.yaml").write_text(json.dumps(settings(ROLES, KIT, ticks=10**6)))
    command = [sys.executable, "-m", "hewer.cli", "team", str(folder / "team.yaml"), "--out", str(folder / "run")]
    process = subprocess.Popen([*command, "--set", "ticks=30000"], stderr=subprocess.PIPE, text=True)
    next(line for line in process.stderr if line.startswith("ticks: 3000/"))
    time.sleep(0.1)
    process.kill()
    process.communicate()
    subprocess.run([*command, "--set", "ticks=1"], check=True)
    return folder / "run", json.loads((folder / "run/summary.json").read_text())


def test_a_killed_team_resumes_with_its_world_and_stash(killed):
    out, saved = killed
    assert saved["ticks"] >= 2400 and saved["house_stands"] and saved["stash"]["oak_log"] >= 6
    assert saved["inventories"]["Bob"]["cobblestone"] == 128 and "no language model" in saved["planner"]
    later = run_team(Team.parse(settings(ROLES, KIT, ticks=saved["ticks"] + 400)), out)
    assert later["ticks"] == saved["ticks"] + 400 and later["ledger_errors"] == 0
    assert all(later[key] == saved[key] for key in ("stash", "stash_transfers", "house_stands"))
    with pytest.raises(HewerError, match="seed was 0"):
        run_team(Team.parse(settings(ROLES, KIT, seed=1)), out)


def test_ctrl_c_loses_no_tick_and_the_summary_tells_of_the_break(tmp_path):
    once = [200]

    def interrupt(stage, done, total):
        if done in once:
            once.clear()
            signal.raise_signal(signal.SIGINT)

    config = Team.parse(settings(ROLES, KIT, ticks=400))
    with pytest.raises(KeyboardInterrupt):
        run_team(config, tmp_path, interrupt)
    stopped = json.loads((tmp_path / "summary.json").read_text())
    assert (stopped["ticks"], stopped["stop_reason"], stopped["resumed_at"]) == (200, "stopped", [])
    summary = run_team(config, tmp_path)
    assert (summary["ticks"], summary["resumed_at"], summary["changes"]) == (400, [200], [])
    cut = [row for row in read_rows(tmp_path / "decisions.jsonl") if row["reason"] == "the run was stopped"]
    assert cut and all(row["tick"] + row["ticks"] == 200 for row in cut)
    assert "at tick 200" in (tmp_path / "report.html").read_text()


def test_a_team_goes_on_under_a_changed_agent_and_says_so(tmp_path):
    run_team(Team.parse(settings(ROLES, KIT, ticks=20)), tmp_path)
    summary = run_team(Team.parse(settings(ROLES, KIT, ticks=40, safety={"brake": False})), tmp_path)
    assert summary["ticks"] == 40 and summary["changes"][0].startswith("after tick 20: safety")


def test_its_decisions_are_lessons_and_its_statistics_carry_over(killed, tmp_path):
    out, _ = killed
    examples = list(read_examples(out))
    assert {"collect", "deposit", "skill"} <= {example.answer.split()[0] for example in examples}
    assert not any("chest" in example.answer for example in examples)  # an override is nobody's decision
    run_team(Team.parse(settings(ROLES, ticks=1, skills=str(out))), tmp_path)
    assert library_io.load(str(tmp_path)).get("build_house").successes == 1


def test_tuning_on_a_team_s_log_keeps_the_team_s_prompt(killed, tmp_path):
    stage = LoraStage(runs=[str(killed[0])], start_from="team", examples=1, batch=1)
    assert AdapterPrompt.read(stage.train(tmp_path, lambda *_: None)["adapter"]) == brief.PROMPT
    with pytest.raises(HewerError, match="lesson_kind: team"):
        stage.model_copy(update={"lessons": 1}).train(tmp_path, lambda *_: None)


def test_the_five_shipped_roles_get_to_work(tmp_path):
    summary = run_team(load_team("rules", ["seed=1000000", "ticks=3500"]), tmp_path)
    assert len(summary["inventories"]) == 5 and all(summary["inventories"].values())
    assert "first stone tool" in summary["first_ticks"] and summary["metrics"]["faults"] == 0


def test_the_embedded_model_decides(tmp_path):
    summary = run_team(load_team("llm", ["seed=1000000", "ticks=300"]), tmp_path)
    assert summary["planner"].startswith("llm (") and summary["metrics"]["model_calls"] >= 4
    run_team(load_team("llm", ["seed=1000000", "ticks=900"]), tmp_path)
    rows = [row for row in read_rows(tmp_path / "decisions.jsonl") if row["by"] == "model"]
    assert any(row["status"] == "succeeded" and row["option"].startswith("collect(log") for row in rows)


@pytest.mark.parametrize(
    ("change", "words"),
    [("roles.Wren.options=[colect]", "collect"), ("roles.Wren.kit=[iron_pik]", "iron_pickaxe"), ("tick=5", "ticks")],
)
def test_a_mistake_gets_a_suggestion(change, words):
    with pytest.raises(HewerError, match=words):
        load_team("rules", [change])


def test_a_team_plays_on_a_server(tmp_path):
    if not shutil.which("node"):
        pytest.skip("Node.js is not installed")
    squid, start = Squid(), {"pos": [8.5, GROUND, 8.5]}
    try:
        scout = {"role": "scout", "projects": ["patrol"]}
        cutter = {"role": "cutter", "options": ["collect"], "kit": ["oak_log"]}
        crown = box((6, GROUND + 3, 24), (10, GROUND + 4, 28), "oak_leaves")
        squid.ask("build", [crown, box((8, GROUND, 26), (8, GROUND + 3, 26), "oak_log")])
        env = {"backend": squid.backend(), "start": start}
        summary = run_team(Team.parse({"env": env, "roles": {"Ann": scout, "Bob": cutter}, "ticks": 360}), tmp_path)
    finally:
        squid.close()
    assert summary["backend"] == "mineflayer" and summary["stop_reason"] == "ticks"
    assert summary["inventories"]["Bob"].get("oak_log")
    assert any(row["bot"] == "Ann" and row["status"] == "succeeded" for row in read_rows(tmp_path / "decisions.jsonl"))
