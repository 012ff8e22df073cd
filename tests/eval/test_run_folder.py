import gc
import multiprocessing
import os
import signal

import pytest

from hewer.core.errors import HewerError
from hewer.eval import workers
from hewer.eval.folder import RunFolder, read_rows, versions
from hewer.eval.hosts import Host
from hewer.eval.loading import load_config
from hewer.eval.report import write_report
from hewer.eval.runner import Result
from hewer.eval.summary import Summary, wilson
from hewer.policies.scripted.controller import ScriptedController

LABELS = {"condition": "c", "task": "t", "planner": "p", "controller": "k", "observations": "state", "assists": []}
DECISION = {"option": "go()", "status": "failed", "reason": "r", "start_tick": 0, "ticks": 1, "verdict": None}


def config(*sets):
    return load_config("navigate", ["seeds=0:4", *sets])


@pytest.fixture
def folder(tmp_path):
    folder = RunFolder(tmp_path / "run")
    with folder.opened(config()):
        for seed in (2, 0):
            folder.add(Result(seed, decisions=[DECISION]), LABELS)
    return folder


def test_an_episode_cut_off_while_being_written_is_run_again(folder):
    folder.add(Result(1, decisions=[DECISION]), LABELS)
    folder.episodes_file.write_bytes(folder.episodes_file.read_bytes()[:-20])
    with folder.opened(config("workers=2", "seeds=0:9")) as done:
        assert done == {0, 2}
        folder.add(Result(1, decisions=[DECISION]), LABELS)
        assert [[row["seed"] for row in rows] for rows in folder.tidy()] == [[0, 1, 2]] * 2


@pytest.mark.parametrize(
    ("change", "message"),
    [("env.obs=visible", "env.obs was 'state' and is now 'visible'"), ("seeds=1:4", "holds seed 0")],
)
def test_another_config_is_refused_and_changes_nothing(folder, change, message):
    before = folder.config_file.read_text(), folder.episodes_file.read_text()
    with pytest.raises(HewerError, match=message), folder.opened(config(change)):
        pass
    assert (folder.config_file.read_text(), folder.episodes_file.read_text()) == before


def test_a_users_own_config_is_not_overwritten(tmp_path):
    (tmp_path / "config.yaml").write_text("env: {id: Navigate}")
    with pytest.raises(HewerError, match="would overwrite"), RunFolder(tmp_path).opened(config()):
        pass


def test_two_runs_cannot_share_a_folder(folder):
    with folder.opened(config()), pytest.raises(HewerError, match="another run"), folder.opened(config()):
        pass


def test_a_damaged_line_is_named(folder):
    folder.episodes_file.write_text("{}\n")
    with pytest.raises(HewerError, match="line 1"):
        read_rows(folder.episodes_file)


def test_wilson_matches_published_values():
    assert wilson(95, 100) == pytest.approx((0.8882, 0.9785), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


def test_the_report_groups_failures_and_escapes_what_it_is_given(folder):
    hostile = "<script>alert(1)</script>"
    with folder.opened(config("seeds=0:9")):
        folder.add(Result(3, True, stop_reason="success"), LABELS)
        folder.add(Result(4, stop_reason="agent: stuck at -3, 7.5"), LABELS)
        folder.add(Result(5, stop_reason="agent: stuck at 12, 9"), LABELS)
        folder.add(Result(6, stop_reason=hostile, decisions=[{**DECISION, "reason": hostile}]), LABELS)
    episodes, decisions = folder.tidy()
    assert Summary(episodes).failures["agent: stuck at #, #"] == [4, 5]
    write_report(folder, episodes, decisions)
    page = folder.report_file.read_text()
    assert "1 of 6 (17%, 95% interval 3% to 56%)" in page
    assert "simulator" in page
    assert "<script" not in page
    assert "http" not in page


@pytest.mark.parametrize(("fate", "played"), [(signal.SIGKILL, True), (signal.SIGSTOP, False)])
def test_a_worker_that_dies_costs_nothing_and_one_that_hangs_costs_one_episode(monkeypatch, fate, played):
    monkeypatch.setattr(workers, "GRACE", 1)
    slow = load_config("survive", ["timeout=0.5", "env.obs=visible", "env.mobs=false"])
    results = workers.run_jobs(slow, [(seed, None) for seed in range(3)])
    first = next(results)
    (worker,) = multiprocessing.active_children()
    os.kill(worker.pid, fate)
    lost, last = results
    assert [result.seed for result in (first, lost, last)] == [0, 1, 2]
    assert (lost.stop_reason, lost.ticks > 0, lost.metrics.get("workers_lost", 0)) == ("timeout", played, played)
    assert last.ticks > 0
    assert multiprocessing.active_children() == []


def test_a_worker_keeps_no_agent_of_an_episode_that_is_over():
    host = Host()
    try:
        host.prepare(0, config("env.max_ticks=5"), versions()["source"])
        gc.disable()
        assert [host.play(0, seed, None, False)[0].ticks for seed in range(3)] == [5] * 3
        assert not [thing for thing in gc.get_objects() if type(thing) is ScriptedController]
    finally:
        gc.enable()
        gc.unfreeze()
