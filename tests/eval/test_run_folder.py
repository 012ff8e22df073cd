import gc
import multiprocessing

import psutil
import pytest

from hewer.core.errors import HewerError
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.instances import Instance
from hewer.eval.loading import load_config
from hewer.eval.reports.html import write_report
from hewer.eval.reports.summary import wilson
from hewer.eval.runner import Result
from hewer.eval.workers import pool
from hewer.eval.workers.local import EpisodeJob, Worker
from hewer.policies.scripted.controller import ScriptedController
from hewer.storage.jsonl import read_rows
from hewer.storage.run_dir import WRITES, RunDir

LABELS = {"condition": "c", "task": "t", "planner": "p", "controller": "k", "observations": "state", "assists": []}
DECISION = {"option": "go()", "status": "failed", "reason": "r", "start_tick": 0, "ticks": 1, "verdict": None}


def config(*sets):
    return load_config("navigate", ["seeds=0:4", *sets])


@pytest.fixture
def folder(tmp_path):
    with EpisodeFolder(tmp_path / "run").held() as folder:
        folder.begin({})
        for seed in (2, 0):
            folder.add(Instance(seed), Result(seed, decisions=[DECISION]), LABELS)
    return folder


def test_an_episode_cut_off_while_being_written_is_dropped(folder):
    folder.add(Instance(1), Result(1, decisions=[DECISION]), LABELS)
    folder.episodes_file.write_bytes(folder.episodes_file.read_bytes()[:-20])
    assert [[row["seed"] for row in rows] for rows in folder.tidy()] == [[0, 2]] * 2


def test_a_log_as_an_editor_saves_it_is_read_whole(folder):
    rows = read_rows(folder.episodes_file)
    folder.episodes_file.write_bytes(
        b"\xef\xbb\xbf" + folder.episodes_file.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip()
    )
    assert read_rows(folder.episodes_file) == rows


@pytest.mark.parametrize("kind", WRITES)
def test_no_kind_of_run_takes_over_a_users_file_or_another_kinds_folder(kind, tmp_path):
    for n, name in enumerate(("config.yaml", "manifest.json", *WRITES[kind])):
        theirs = tmp_path / str(n) / name
        theirs.parent.mkdir(parents=True)
        theirs.write_text("name: mine")
        before = sorted((tmp_path / str(n)).rglob("*"))
        with pytest.raises(HewerError, match="give another"), RunDir(tmp_path / str(n), kind).held():
            pass
        assert sorted((tmp_path / str(n)).rglob("*")) == before and theirs.read_text() == "name: mine"
    (tmp_path / "own").mkdir()
    (tmp_path / "own/notes.txt").touch()
    with RunDir(tmp_path / "own", kind).held() as own:
        own.begin({})
    for other in WRITES.keys() - {kind}:
        with pytest.raises(HewerError, match=f"holds a run of `hewer {kind}`"), RunDir(own.path, other).held():
            pass


def test_two_runs_cannot_share_a_folder(folder):
    with folder.held(), pytest.raises(HewerError, match="another run"), EpisodeFolder(folder.path).held():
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
    with folder.held():
        folder.add(Instance(3), Result(3, True, stop_reason="success"), LABELS)
        folder.add(Instance(4), Result(4, stop_reason="agent: stuck at -3, 7.5"), LABELS)
        folder.add(Instance(5), Result(5, stop_reason="agent: stuck at 12, 9"), LABELS)
        folder.add(Instance(6), Result(6, stop_reason=hostile, decisions=[{**DECISION, "reason": hostile}]), LABELS)
    assert write_report(folder).failures["agent: stuck at #, #"] == [4, 5]
    page = folder.report_file.read_text()
    assert "1 of 6 (17%, 95% interval 3% to 56%)" in page
    assert "simulator" in page
    assert "<script>alert" not in page
    assert "://" not in page


def test_a_worker_that_dies_costs_nothing():
    short = config("env.max_ticks=20")
    answers = pool.run_jobs([EpisodeJob(short, Instance(seed)) for seed in range(3)], 1)
    first = next(answers)
    (worker,) = multiprocessing.active_children()
    psutil.Process(worker.pid).kill()
    results = [played.result for _, played in (first, *answers)]
    assert [(one.seed, one.ticks, one.metrics.get("workers_lost", 0)) for one in results] == [
        (0, 20, 0),
        (1, 20, 1),
        (2, 20, 0),
    ]
    assert multiprocessing.active_children() == []


def test_a_worker_keeps_no_agent_of_an_episode_that_is_over():
    host = Worker()
    try:
        short = config("env.max_ticks=5")
        host.prepare(EpisodeJob(short, Instance(0)))
        gc.disable()
        assert [host.play(EpisodeJob(short, Instance(seed)), {}).result.ticks for seed in range(3)] == [5] * 3
        assert not [thing for thing in gc.get_objects() if type(thing) is ScriptedController]
    finally:
        gc.enable()
        gc.unfreeze()
