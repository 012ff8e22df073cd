"""A result belongs to exactly the agent and the task that it names."""

import shutil
import sys
from pathlib import Path

import pytest

from hewer.core.errors import HewerError, SetupError
from hewer.envs.replay import Replay
from hewer.eval.evaluate import evaluate
from hewer.eval.fingerprints.fingerprint import changes_since
from hewer.eval.loading import load_config
from hewer.eval.reports.rebuild import rebuild_report
from hewer.eval.runner import EpisodeRunner
from hewer.eval.verification import verify_run
from hewer.policies.visual import checkpoint
from hewer.storage.jsonl import read_rows
from tests.llm.fake_server import FakeServer

CHOP = '{"option": "collect", "item": "log", "n": 1}'
PLANNER = """
import json
from hewer.core.roles import Planner

class Mine(Planner):
    def __init__(self, path=None):
        self.path = path

    def decide(self, now, last):
        {body}
"""
MINE = "agent.planner=mine:Mine"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A user's own folder, whose modules are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] in ("mine", "helper", "pack")]:
        del sys.modules[name]


def write_planner(body):
    Path("mine.py").write_text(PLANNER.replace("{body}", body))


def config(*sets):
    return load_config("treechop", ["env.logs=1", "env.max_ticks=300", "seeds=1000000:1000002", *sets])


def run(*sets, **more):
    """The successes, and what it said."""
    told = []
    return evaluate(config(*sets), "run", tell=told.append, **more).successes, " ".join(told)


def fingerprint(*sets):
    return EpisodeRunner(config(*sets)).fingerprint()


def test_an_edited_planner_is_played_again_and_its_old_rows_are_kept():
    write_planner("return None")
    assert run(MINE) == (0, "")
    old = read_rows(Path("run/episodes.jsonl"))
    write_planner(f"return {CHOP}")
    won, said = run(MINE)
    assert won == 2 and "playing 2 episodes again, as the code of mine has changed" in said
    assert read_rows(Path("run/superseded/1/episodes.jsonl")) == old
    assert rebuild_report("run/superseded/1")[1].successes == 0
    assert "the code of mine has changed" in Path("run/report.html").read_text()

    rows = read_rows(Path("run/episodes.jsonl"))
    write_planner(f"return  {CHOP}  # a comment changes nothing")
    assert run(MINE, "workers=2", "timeout=1000", "name=renamed") == (2, "")
    assert [row["metrics"] for row in read_rows(Path("run/episodes.jsonl"))] == [row["metrics"] for row in rows]


def test_a_file_that_the_planner_reads_counts_and_one_that_it_writes_does_not():
    body = 'print(1, file=open("calls.txt", "a")); return json.load(open("".join(["pl", "an.cfg"])))'
    write_planner(body)
    Path("plan.cfg").write_text("null")
    assert run(MINE) == run(MINE) == (0, "")
    Path("plan.cfg").write_text(CHOP)
    won, said = run(MINE)
    assert won == 2 and "the file plan.cfg has changed" in said
    assert run(MINE) == (2, "")
    ids = [read_rows(Path(folder, "episodes.jsonl"))[0]["fingerprint"] for folder in ("run", "run/superseded/1")]
    assert ids[0] != ids[1]


def test_a_file_that_changes_under_a_run_stops_it():
    write_planner('return json.load(open("plan.cfg"))')
    Path("plan.cfg").write_text("null")

    def edit(stage, done, total):
        if done == 1:
            Path("plan.cfg").write_text(CHOP)

    with pytest.raises(SetupError, match=r"plan\.cfg changed while the run was under way"):
        run(MINE, progress=edit)
    assert len(read_rows(Path("run/episodes.jsonl"))) == 1
    assert run(MINE)[0] == 2


@pytest.mark.parametrize(
    ("body", "file"),
    [
        ("import helper", "helper.py"),
        ("from pack.inner import X", "pack/inner.py"),
        ("from pack import inner", "pack/deeper.py"),
        ("'weights/net.safetensors'", "weights/net.safetensors"),
        ("'weights'", "weights/net.safetensors"),
        ("'later.pt'", "later.pt"),
        ("pass", "named.dat"),
    ],
)
def test_what_the_users_code_imports_or_names_is_part_of_it(body, file):
    files = {"helper.py": "", "pack/__init__.py": "", "pack/inner.py": "from . import deeper", "pack/deeper.py": ""}
    for name, text in (files | {"weights/net.safetensors": "", "named.dat": "", "unused.py": ""}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    write_planner(body)
    planner = "agent.planner={kind: 'mine:Mine', path: named.dat}"
    before = fingerprint(planner)
    Path("unused.py").write_text("X = 2")
    assert changes_since(before, fingerprint(planner)) == []
    Path(file).write_text("X = 2")
    assert changes_since(before, fingerprint(planner))


def test_retrained_weights_are_another_agent():
    sets = ("env.obs=pixels", "agent.controller={kind: visual, policy: policy.safetensors}")
    shutil.copy(checkpoint.SHIPPED, "policy.safetensors")
    before = fingerprint(*sets)
    policy, card = checkpoint.load_policy("policy.safetensors")
    next(policy.parameters()).data += 1
    checkpoint.save_policy(Path("policy.safetensors"), policy, {"history": card["history"]})
    assert changes_since(before, fingerprint(*sets)) == ["the weights have changed"]


def test_another_spelling_of_a_config_is_the_same_one():
    assert fingerprint().id == fingerprint("agent.planner={kind: rules}", "delay.action=0", "env.size=64").id
    assert fingerprint().id != fingerprint("noise=true").id


def test_an_edited_config_in_the_folder_is_never_pooled():
    run()
    path = Path("run/config.yaml")
    path.write_text(path.read_text().replace("logs: 1", "logs: 64").replace("1000002", "1000003"))
    assert rebuild_report("run")[1].successes == 2
    summary = evaluate(load_config(str(path)), "run")
    assert (summary.successes, len(summary.episodes)) == (0, 3)


def test_another_run_altogether_is_refused_and_changes_nothing():
    run()
    before = {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}
    for other in (config("seeds=1000001:1000005"), config("name=other", "env.logs=3"), load_config("navigate")):
        with pytest.raises(HewerError, match="give another --out"):
            evaluate(other, "run")
    assert before == {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}


def test_a_cut_log_of_decisions_is_refused_by_the_report_and_repaired_by_the_run():
    run()
    log = Path("run/decisions.jsonl")
    whole = log.read_bytes()
    log.write_bytes(whole[: len(whole) * 3 // 4])
    with pytest.raises(HewerError, match="has 1 whole episodes"):
        rebuild_report("run")
    assert "playing 1 episode again" in run()[1] and log.read_bytes() == whole


def test_playing_again_at_a_cost_must_be_asked_for():
    def planner(server):
        return f"agent.planner={{kind: llm, model: m, base_url: '{server.url}', price: {{input: 1, output: 1}}}}"

    with FakeServer(CHOP) as good, FakeServer('{"option": "done"}') as idle:
        assert run(planner(good)) == (2, "")
        with pytest.raises(HewerError, match="may spend money; add --rerun"):
            run(planner(idle))
        assert idle.requests == [] and rebuild_report("run")[1].successes == 2
        assert run(planner(idle), rerun=True)[0] == 0


def test_every_episode_keeps_its_seed_and_actions_in_a_few_kilobytes():
    evaluate(load_config("harvest", ["seed=1000000", "env.start={time: 3000, inventory: {dirt: 5}}"]), "run")
    path = Path("run/replays/seed-1000000.replay")
    replay = Replay.load(path)
    assert len(replay.actions) > 2000 and path.stat().st_size < 8000
    assert {check.standing for check in verify_run("run")} == {"verified"}


def test_snapshots_can_be_added_to_the_replays_of_a_finished_run():
    run()
    run("replays=true")
    evaluate(config("replays=true"), "fresh")
    added, fresh = (Replay.load(f"{folder}/replays/seed-1000000.replay") for folder in ("run", "fresh"))
    assert len(added.snapshots) == 2 and added.snapshots == fresh.snapshots
