"""What `make_agent` makes of classes, plain objects and settings."""

import threading
import traceback

import gymnasium as gym
import pytest

import hewer
from hewer.agent import BaseAgent, Clock, Safety
from hewer.agent.protocol import as_agent
from hewer.agent.watchdog import InlineWatchdog, ThreadWatchdog, watchdog_for
from hewer.core.action import FORWARD, NOOP, Action
from hewer.core.adapters import as_controller
from hewer.core.errors import HewerError
from hewer.core.options import OPTIONS, STANDARD_OPTIONS, Collect, Explore, Option
from hewer.core.roles import Controller, Planner, parts_of
from hewer.policies.compound import MixedController
from hewer.policies.skills.teacher.controller import ReactiveController
from tests.stage import Play, meadow


class Runner(Controller):
    def act(self, now):
        return Action(FORWARD)


class Offered(Planner):
    def __init__(self, offer):
        self.offer = offer

    def decide(self, now, last):
        return None


class BarePlanner:
    def reset(self, mission):
        pass

    def decide(self, now, last):
        return None if last else {"option": "explore", "distance": 2}


class BareController:
    def reset(self, mission):
        pass

    def start(self, option):
        pass

    def act(self, now):
        self.state = f"tick {now.tick}"
        return Action(FORWARD)

    def metrics(self):
        return {"mine": 1}


class Step(Option):
    def success_test(self, start, mission):
        return lambda now: now.z > start.z + 1


@pytest.fixture(scope="module")
def env():
    return gym.make("hewer/Sandbox-v0", obs="visible", actions="minerl", size=(32, 48))


@pytest.fixture
def agent_of(env):
    yield lambda *parts, **more: hewer.make_agent(env.observation_space, env.action_space, *parts, **more)
    if "step" in OPTIONS:
        OPTIONS.unregister("step")


def test_plain_objects_play_and_stay_within_reach_of_a_fingerprint():
    planner, controller = BarePlanner(), BareController()
    play = Play(planner, meadow(), controller={"kind": "mixed", "explore": controller, "default": Runner}).run()
    agent = play.agent
    assert play.succeeded
    assert agent.describe()["planner"] == "BarePlanner"
    assert agent.describe()["controller"] == "mixed (explore: BareController; default: Runner)"
    assert agent.metrics()["mine"] == 1
    assert planner in parts_of(agent.planner) and controller in parts_of(agent.controller)
    assert agent.controller.parts[0].state == controller.state != ""
    assert vars(planner) == {}


def test_a_subclass_inherits_neither_its_parents_name_nor_its_promise_not_to_block():
    class Mine(ReactiveController):
        pass

    assert (Mine.name, ReactiveController.name) == ("Mine", "reactive")
    for inner, kind in [(ReactiveController(), InlineWatchdog), (Mine(), ThreadWatchdog)]:
        assert type(watchdog_for(inner, 1)) is kind
        assert type(watchdog_for(MixedController(default=inner), 1)) is kind
    assert type(watchdog_for(as_controller(BareController()), 1)) is ThreadWatchdog


def test_a_networks_own_state_dict_is_not_hidden():
    class Network:
        def load_state_dict(self, weights):
            self.weights = weights

    class Learned(Runner, Network):
        pass

    controller = Learned()
    controller.load_state_dict({"w": 1})
    assert controller.weights == {"w": 1}


def test_a_constructor_is_given_what_it_names(agent_of):
    class Curious(Runner):
        options = ("explore", "collect")

        def __init__(self, obs, size, actions, clock, delay=0, own=7):
            self.given = (obs, size, actions, clock.kind, delay, own)

        def cannot(self, option):
            return "too deep" if option == Collect("diamond") else None

    agent = agent_of(Offered, Curious, {"delay": 3}, "charged")
    assert agent.controller.given == ("visible", (32, 48), "minerl", "charged", 3, 7)
    assert agent.planner.offer == ("explore", "collect")
    assert (agent.planner.cannot(Collect("diamond")), agent.planner.cannot(Explore())) == ("too deep", None)
    assert "cannot" not in vars(agent.planner)


def test_a_new_option_is_offered_only_if_asked_for_and_can_be_given_to_a_controller(agent_of):
    mixed = {"kind": "mixed", "step": Runner, "default": "reactive"}
    with pytest.raises(HewerError, match="unknown setting of the mixed controller 'step'"):
        agent_of(Offered, mixed)
    assert agent_of(Offered, mixed, options=[Step]).planner.offer == (*ReactiveController.options, "step")
    assert agent_of(Offered, Runner).planner.offer == STANDARD_OPTIONS
    with pytest.raises(HewerError, match="the reactive controller cannot do the option step"):
        agent_of(Offered, "reactive", options=["step"])
    play = Play([Step()], meadow(), obs="visible", controller=mixed).run()
    assert play.succeeded and play.agent.metrics()["ticks_by_step"] > 0


@pytest.mark.parametrize("clock", ["paused", "realtime"])
@pytest.mark.parametrize("faulty", ["decide", "act"])
def test_debugging_calls_in_this_thread_and_lets_the_exception_through(faulty, clock, env, agent_of):
    threads = []

    def typo(*_):
        threads.append(threading.current_thread())
        raise KeyError("lgo")

    planner, controller = BarePlanner(), Runner()
    setattr(planner if faulty == "decide" else controller, faulty, typo)
    agent = agent_of(planner, controller, clock=clock, debug=True)
    obs, info = env.reset(seed=0, options={"scene": meadow(5), "pos": [0.5, 64, 0.5]})
    agent.reset(info["mission"])
    with pytest.raises(KeyError) as caught:
        agent.act(obs)
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "typo"
    assert threads == [threading.current_thread()]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"safety": Safety(response="fle")}, "did you mean 'flee'"),
        ({"safety": "flee"}, "a mapping of settings"),
        ({"clock": {"paced": False}}, "unknown setting of the clock"),
        ({"clock": {"waits": [1, -1]}}, "waits.1 must be a whole number"),
        ({"controller": {"kind": "slowed", "controller": "scripted", "seconds": 0}}, "seconds must be a number"),
        ({"controller": {"kind": "mixed", "default": 3}}, "an object with the methods"),
        ({"options": "step"}, "a list of options"),
    ],
)
def test_a_bad_setting_is_refused(parts, message, agent_of):
    with pytest.raises(HewerError, match=message):
        agent_of(**parts)


def test_settings_are_read_as_users_type_them():
    assert Safety.parse({"response": False}) == Safety.parse({"response": " Off"}) == Safety("off")
    assert str(Clock.parse({"seconds": 2})) == "charged, 2 s a decision"


def test_any_object_with_reset_and_act_is_an_agent():
    class Bare:
        done = False

        def reset(self, mission):
            pass

        def act(self, obs):
            self.done = True
            return NOOP

    agent = as_agent(Bare())
    assert isinstance(agent, BaseAgent) and as_agent(agent) is agent
    assert (agent.done, agent.act({}), agent.done) == (False, NOOP, True)
    assert (agent.decisions, agent.metrics(), agent.timing_metrics(), agent.realtime) == ((), {}, {}, False)
    with pytest.raises(HewerError, match="reset, act"):
        as_agent(Bare)
