import threading
import time

import gymnasium as gym
import pytest

import hewer
from hewer.agent.supervisor import Command
from hewer.agent.watchdog import Hang, InlineWatchdog
from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.errors import HewerError
from hewer.core.options import Explore, GoTo
from hewer.core.percept import Percept
from hewer.core.roles import Controller, Planner
from tests.stage import Play, meadow


def hang():
    threading.Event().wait(20)


def spin():
    while True:
        pass


def throw():
    raise RuntimeError("boom")


class Walker(Controller):
    def __init__(self, fault=None):
        self.fault, self.starts = fault, 0

    def start(self, option):
        self.starts += 1

    def act(self, now):
        if self.fault and now.tick == 5:
            self.fault()
        return Action(keys.FORWARD | keys.ATTACK)


def supervised():
    play = Play([], meadow(), controller=Walker(), safety={"lease_ticks": 10})
    return play, play.agent.supervisor, Percept(play.obs)


def test_a_repeated_command_is_harmless():
    play, supervisor, now = supervised()
    first = supervisor.submit(Command("a", Explore()), now)
    assert (first.id, first.state, first.lease_left) == ("a", "running", 10)
    assert supervisor.submit(Command("a", Explore()), now) == first
    supervisor.submit(Command("b", GoTo(9, 64, 9)), now)
    assert supervisor.submit(Command("a", Explore()), now).state == "interrupted"
    assert supervisor.status("b", now).state == "running"
    assert play.agent.controller.starts == 2


@pytest.mark.parametrize("renewed", [True, False])
def test_a_lease_expires_without_renewal(renewed):
    play, supervisor, now = supervised()
    supervisor.submit(Command("a", Explore()), now)
    for _ in range(12):
        now = Percept(play.obs, now)
        if renewed:
            supervisor.renew(now)
        supervisor.judge(now)
    assert (supervisor.drive(now) != NOOP) == renewed
    assert supervisor.status("a", now).reason == ("" if renewed else "the lease expired")


@pytest.mark.parametrize(("fault", "word"), [(hang, "hung"), (spin, "hung"), (throw, "RuntimeError: boom")])
def test_a_faulty_controller_loses_every_key(fault, word):
    play = Play([Explore()], meadow(), controller=Walker(fault), safety={"watchdog_seconds": 0.3}).run(5)
    assert play.action[:20].any()
    play.step()
    assert not play.action[:20].any()
    assert play.agent.stop_reason.startswith("watchdog: the controller")
    assert word in play.agent.stop_reason


@pytest.mark.parametrize(("fault", "word"), [(hang, "hung"), (throw, "threw")])
def test_a_planner_that_fails_in_mid_option_loses_every_key(fault, word):
    class Faulty(Planner):
        def decide(self, now, last):
            return {"option": "explore"}

        def interrupt_reason(self, now, running):
            fault()

    play = Play(Faulty(), meadow(), safety={"planner_seconds": 0.3}).run(100)
    assert play.agent.stop_reason.startswith(f"watchdog: the planner {word}")
    assert play.truth.pos[2] > 2
    assert not play.action[:20].any()


def test_the_inline_watchdog_breaks_an_endless_loop_and_only_that():
    watchdog = InlineWatchdog(0.1)
    with pytest.raises(Hang):
        watchdog.call(spin)
    assert watchdog.call(abs, -1) == 1
    time.sleep(0.3)


def test_a_controller_cannot_claim_success():
    class Idle(Controller):
        def act(self, now):
            return NOOP

    assert Play([GoTo(9, 64, 9)], meadow(), controller=Idle()).run().endings[0][0] == "timed_out"


class Woodcutter(Planner):
    required_options = ("collect",)

    def decide(self, now, last):
        return {"option": "collect", "item": "log"}


@pytest.mark.parametrize(
    ("env", "agent", "message"),
    [
        ({"obs": "pixels"}, {}, "needs obs to be one of state"),
        ({"actions": "vpt"}, {}, "no room"),
        ({}, {"planner": "rule"}, "did you mean 'rules'"),
        ({}, {"planner": 3}, "an object with the methods"),
        ({}, {"controller": {"kind": "scripted", "node_budgt": 5}}, "did you mean 'node_budget'"),
        ({}, {"safety": {"response": "fite"}}, "did you mean 'fight'"),
        ({}, {"safety": {"delay": -1}}, "delay must be"),
        ({}, {"planner": Woodcutter(), "controller": type("Legs", (Walker,), {"options": ("go_to",)})()}, "cannot do"),
    ],
)
def test_a_mismatch_is_an_error_before_the_first_tick(env, agent, message):
    env = gym.make("hewer/Harvest-v0", **{"obs": "state", **env})
    with pytest.raises(HewerError, match=message):
        hewer.make_agent(env.observation_space, env.action_space, **agent)
