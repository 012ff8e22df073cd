"""A fault of the setup voids an episode. A fault of the agent fails it."""

import errno
import multiprocessing
import re
import threading
import time
from pathlib import Path

import psutil
import pytest

import hewer
from hewer.core.action import NOOP
from hewer.core.errors import SetupError
from hewer.core.roles import Controller, Planner
from hewer.eval.evaluate import evaluate
from hewer.eval.loading import load_config
from hewer.eval.runner import run_episode
from hewer.eval.workers import pool
from hewer.runtime import stopwatch
from hewer.storage.jsonl import read_rows
from tests.envs.kit import make
from tests.llm.fake_server import FakeServer, refusal

CHOP = '{"option": "collect", "item": "log", "n": 1}'


class Troubled(Controller):
    """Meets some trouble on its third tick."""

    def __init__(self, trouble, mark=None):
        self.trouble, self.mark = trouble, mark

    def act(self, now):
        if now.tick == 3:
            getattr(self, self.trouble)()
        return NOOP

    def typo(self):
        return self.tpyo

    def hang(self):
        while True:
            time.sleep(0.01)

    def hold_the_gil(self):
        re.fullmatch("(a+)+b", "a" * 80)

    def full_disk(self):
        raise OSError(errno.ENOSPC, "No space left on device")

    def outage(self):
        with stopwatch.excused():
            time.sleep(3)

    def one_outage(self):
        if not Path(self.mark).exists():
            Path(self.mark).touch()
            self.outage()

    def be_suspended(self):
        Path(self.mark).touch()
        while Path(self.mark).exists():
            time.sleep(0.01)

    def dawdle(self):
        time.sleep(1)


class Wanderer(Planner):
    def decide(self, now, last):
        return {"option": "explore", "distance": 30}


def survive(trouble, *sets, mark="null", seeds="0:1"):
    controller = f"agent.controller={{kind: '{__name__}:Troubled', trouble: {trouble}, mark: {mark}}}"
    sets = ["env.max_ticks=10", f"agent.planner={__name__}:Wanderer", controller, f"seeds={seeds}", *sets]
    return load_config("survive", sets)


def play(trouble):
    env = make("Survive", max_ticks=10)
    parts = {"planner": Wanderer(), "controller": Troubled(trouble), "safety": {"watchdog_seconds": 1}}
    return run_episode(env, hewer.make_agent(env.observation_space, env.action_space, **parts), 0)


@pytest.mark.parametrize(("trouble", "ending"), [("typo", "threw AttributeError"), ("hang", "hung for 1 s")])
def test_an_agent_that_throws_or_hangs_fails_with_its_traceback(trouble, ending):
    result = play(trouble)
    assert not result.success and ending in result.stop_reason
    assert f"in {trouble}" in result.traceback and __file__ in result.traceback


def test_a_full_disk_is_not_the_agents_fault():
    with pytest.raises(SetupError, match="out of room"):
        play("full_disk")


def test_an_outage_sets_off_no_watchdog_or_timeout(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "GRACE", 0)
    assert evaluate(survive("outage", "timeout=2", "agent.safety.watchdog_seconds=2"), tmp_path).successes == 1


def test_a_suspended_worker_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "GRACE", 0)
    mark = tmp_path / "mark"

    def suspend():
        while not mark.exists():
            time.sleep(0.01)
        worker = psutil.Process(multiprocessing.active_children()[0].pid)
        worker.suspend()
        time.sleep(6)
        worker.resume()
        mark.unlink()

    threading.Thread(target=suspend, daemon=True).start()
    config = survive("be_suspended", "timeout=3", "agent.safety.watchdog_seconds=3", mark=mark)
    assert evaluate(config, tmp_path / "run").successes == 1


def test_a_hang_that_no_thread_can_interrupt_costs_only_its_episode(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "GRACE", 0)
    assert evaluate(survive("hold_the_gil", "timeout=1"), tmp_path).failures == {"timeout": [0]}


def test_a_longer_timeout_plays_again_what_timed_out(tmp_path):
    assert evaluate(survive("dawdle", "timeout=0.5"), tmp_path).failures == {"timeout": [0]}
    assert evaluate(survive("dawdle", "timeout=100"), tmp_path).successes == 1


def test_an_episode_in_real_time_that_an_outage_spoils_is_played_again(tmp_path):
    summary = evaluate(survive("one_outage", "clock=realtime", mark=tmp_path / "mark"), tmp_path / "run")
    assert summary.successes == 1 and summary.notes[0].startswith("voided: ")


def chop(server, *sets):
    planner = f"agent.planner={{kind: llm, model: m, base_url: '{server.url}'}}"
    return load_config("treechop", ["env.logs=1", "seeds=1000000:1000003", planner, *sets])


def test_a_lasting_fault_voids_its_episode_which_is_played_on_resume(tmp_path):
    with FakeServer(CHOP, refusal(401, "the key has expired")) as server:
        with pytest.raises(SetupError, match="seed 1000001 is void"):
            evaluate(chop(server), tmp_path)
        assert len(read_rows(tmp_path / "episodes.jsonl")) == 1
        server.replies = [CHOP]
        summary = evaluate(chop(server), tmp_path)
    assert summary.successes == 3 and summary.notes[0].startswith("voided: 1,")
    assert "the key has expired" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("count", [1, 2])
def test_a_runs_budget_holds_over_workers_and_sittings_and_fails_no_episode(tmp_path, count):
    with FakeServer(CHOP) as server:
        for _ in range(2):
            with pytest.raises(SetupError, match="budget"):
                evaluate(chop(server, "budget.calls=2", f"workers={count}"), tmp_path)
        assert len(server.requests) == 2
        assert evaluate(chop(server, "budget.calls=10"), tmp_path).successes == 3
