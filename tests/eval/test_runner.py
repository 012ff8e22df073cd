import time

import pytest

from hewer.core.action import FORWARD, NOOP, Action
from hewer.eval.config import Config
from hewer.eval.loading import PRESETS, load_config
from hewer.eval.runner import EpisodeRunner, run_episode
from tests.envs.kit import make, scene


class Boaster:
    """Walks ahead, and on given ticks reports an option as succeeded, whatever the truth."""

    caption, stop_reason = "walk", "enough"

    def __init__(self, claims=(), each_tick=lambda tick: None):
        self.claims, self.each_tick = dict(claims), each_tick

    def reset(self, mission):
        self.tick, self.done, self.decisions = 0, False, []

    def act(self, obs):
        self.each_tick(self.tick)
        if self.tick in self.claims:
            self.decisions.append({"option": "walk", "status": "succeeded", "claim": self.claims[self.tick]})
        self.tick += 1
        self.done = self.tick == 60
        return NOOP if self.done else Action(FORWARD)

    def close(self, obs):
        self.decisions.append({"option": "walk", "status": "interrupted", "claim": None})

    def metrics(self):
        return {"steps": self.tick}


def test_claims_are_checked_against_the_world_on_their_own_tick():
    start = {"pos": [0.5, 90, 0.5], "within": 1, "flat": True}
    claims = {0: start, 1: {**start, "flat": False}, 2: {"item": "log", "at_least": 3}, 40: start}
    claims[41] = {"item": "oak_log", "at_least": 3}
    result = run_episode(make("Sandbox"), Boaster(claims), 0, scene(inventory={"oak_log": 2, "birch_log": 1}))
    assert [decision["verdict"] for decision in result.decisions] == [True, False, True, False, False, None]
    assert (result.success, result.ticks, result.stop_reason) == (False, 60, "agent: enough")
    assert (result.metrics["false_claims"], result.metrics["steps"]) == (3, 60)


def test_the_envs_ending_comes_before_the_agents():
    result = run_episode(make("Survive", max_ticks=60), Boaster(), 0)
    assert (result.success, result.stop_reason, result.reward) == (True, "success", 1)


def test_a_crash_is_a_failure_with_its_traceback():
    result = run_episode(make("Survive", max_ticks=20), Boaster(each_tick=lambda tick: 1 / (tick - 9)), 0)
    assert (result.success, result.ticks) == (False, 9)
    assert result.stop_reason.startswith("crash: ZeroDivisionError")
    assert "each_tick" in result.traceback


def test_a_slow_agent_times_out_and_waiting_is_not_cpu_time():
    result = run_episode(make("Sandbox"), Boaster(each_tick=lambda _: time.sleep(0.1)), 0, timeout=0.25)
    assert (result.success, result.stop_reason) == (False, "timeout")
    assert result.metrics["wall_seconds"] >= 0.25
    assert result.metrics["agent_p99_ms"] < 50


def test_safety_is_told_the_whole_delay():
    config = Config.parse({"name": "late", "env": {"id": "Harvest"}, "delay": {"observation": 2, "action": 3}})
    assert EpisodeRunner(config).describe()["safety"]["delay"] == 5


@pytest.mark.parametrize("preset", [name for name in PRESETS if name != "suite"])
def test_every_preset_runs(preset):
    result = EpisodeRunner(load_config(preset, ["env.max_ticks=30"])).run(0)
    assert result.traceback is None
    assert result.ticks == 30
