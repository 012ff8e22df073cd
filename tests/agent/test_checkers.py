"""`check_planner` and `check_controller` pass Hewer's own parts and the examples, and catch beginners' mistakes."""

import random
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import hewer
from hewer.core.action import CRAFT, FORWARD, JUMP, Action
from hewer.core.options import Explore, GoTo, Option, OptionFailed
from hewer.core.registry import OPTIONS
from hewer.core.roles import Controller, GiveUp, Planner
from hewer.eval.runner import run_episode
from hewer.llm.model import Reply
from hewer.llm.scripted import ScriptedModel
from hewer.testing.controllers import check_controller
from hewer.testing.planners import check_planner
from tests.stage import Play, box, meadow

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
EXAMPLES = Path(__file__).parents[2] / "examples"


class GoodPlanner(Planner):
    def decide(self, now, last):
        return Explore(4)


class GoodController(Controller):
    options = ("go_to",)
    observations = ("state",)

    def act(self, now):
        return Action(FORWARD)


def mine(base, **members):
    return type("Mine", (base,), members)


def returning(value):
    return lambda *_: value


def raising(error):
    def method(*_):
        raise error

    return method


def counting(self, *_):
    self.calls += 1
    return self.calls


def spend(self, now, *_):
    now.inventory["dirt"] = 3


def scribble(self, now, *_):
    now.obs["blocks"][:] = 0


SHARED_MISTAKES = [
    ({"metrics": returning({"score": np.float32(1)})}, r"metrics\['score'\] must be a finite int or float"),
    ({"metrics": returning({"score": float("nan")})}, "finite"),
    ({"metrics": returning(None)}, "metrics must return a dict"),
    ({"log_fields": returning({"seen": {1, 2}})}, r"log_fields\['seen'\] is not plain JSON"),
    ({"log_fields": returning({"reason": "why not"})}, "overwrite the log's own 'reason'"),
    ({"dump_memory": returning({"map": np.zeros(2)})}, r"dump_memory\['map'\] is not plain JSON"),
    ({"load_memory": lambda self, state: state["map"]}, "load_memory raised KeyError"),
    ({"provenance": returning({"weights": "a.pt"})}, "must return a hewer.core.provenance.Provenance"),
    ({"assists": "a map"}, "not one string"),
    ({"reset": lambda self: None}, "Mine.reset raised TypeError"),
    ({"__init__": lambda self, needed: None}, "needs the setting 'needed'"),
    ({"__init__": lambda self: 1 / 0}, "cannot be built: ZeroDivisionError"),
    ({"calls": 0, "metrics": lambda self: {"calls": counting(self)}}, "keeps state across reset: its metrics"),
]
PLANNER_MISTAKES = [
    ({"decide": Planner.decide}, "must define decide"),
    ({"decide": returning("explore")}, "decide must return an Option, a mapping such as"),
    ({"decide": returning(Explore)}, "decide must return an Option"),
    ({"decide": returning({"option": "explor"})}, "did you mean 'explore'"),
    ({"decide": returning(None)}, r"chose no option \(finished\)"),
    ({"decide": lambda self, now, last: last.status}, r"decide raised AttributeError.*\(test_checkers.py, line \d+\)"),
    ({"decide": raising(OptionFailed("no"))}, "a planner gives up with GiveUp"),
    ({"decide": spend}, "decide changed now.inventory"),
    ({"decide": scribble}, r"decide changed now.obs\['blocks'\]"),
    ({"calls": 0, "decide": lambda self, *_: Explore(3 + counting(self))}, "across reset: its decisions"),
    ({"ready": returning(None)}, "ready must return True or False"),
    ({"interrupt_reason": returning(True)}, "must return a reason or None"),
    ({"planned_options": returning(["collect"])}, "a list of Options"),
    ({"required_options": "collect"}, "not one string"),
    ({"required_options": ("fly",)}, "needs fly"),
]
CONTROLLER_MISTAKES = [
    ({"act": Controller.act}, "must define act"),
    ({"act": returning(FORWARD)}, "must return a hewer.core.action.Action"),
    ({"act": returning(None)}, "must return a hewer.core.action.Action"),
    ({"act": returning(Action([FORWARD, JUMP]))}, "keys joined by"),
    ({"act": returning(Action(yaw=float("nan")))}, "a finite number of degrees"),
    ({"act": returning(Action(verb=CRAFT, item="stick"))}, "item='stick'"),
    ({"act": returning(Action(1 << 30))}, "out of range"),
    ({"act": returning(Action(verb=CRAFT, item=1))}, "needs_commands = True"),
    ({"act": raising(GiveUp("no"))}, "gives up with OptionFailed"),
    ({"act": raising(OptionFailed())}, "no reason"),
    ({"act": scribble}, r"act changed now.obs\['blocks'\]"),
    ({"calls": 0, "act": lambda self, now: Action(yaw=counting(self))}, "across reset: its actions"),
    ({"start": returning(Action())}, "start must return nothing"),
    ({"cannot": returning(False)}, "must return a reason or None"),
    ({"options": "go_to"}, "not one string"),
    ({"options": (GoTo,)}, "each a string"),
    ({"options": ("goto",)}, "did you mean 'go_to'"),
    ({"options": ()}, "is empty"),
    ({"observations": ("pixel",)}, "needs obs to be one of pixel,"),
    ({"options": OPTIONS, "start": lambda self, option: option.x and None}, r"start, given collect\(log, 1\)"),
    ({"observations": ("state", "pixels"), "act": lambda self, now: Action(int(now.obs["blocks"][0] > 0))}, "'pixels'"),
]


@pytest.fixture(scope="module")
def env():
    return gym.make("hewer/Sandbox-v0", obs="state", start={"scene": meadow(20), "pos": [0.5, 64, 0.5]})


@pytest.mark.parametrize(("members", "message"), PLANNER_MISTAKES + SHARED_MISTAKES)
def test_a_planners_mistake_is_named_in_one_line(members, message, env):
    with pytest.raises(AssertionError, match=message) as caught:
        check_planner(mine(GoodPlanner, **members), env=env, ticks=22)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(("members", "message"), CONTROLLER_MISTAKES + SHARED_MISTAKES)
def test_a_controllers_mistake_is_named_in_one_line(members, message):
    with pytest.raises(AssertionError, match=message) as caught:
        check_controller(mine(GoodController, **members), ticks=2)
    assert "\n" not in str(caught.value)


def test_chance_that_the_mission_does_not_seed_is_a_warning(env):
    shared = random.Random(0)
    with pytest.warns(UserWarning, match="mission.seed"):
        check_planner(mine(GoodPlanner, decide=lambda *_: Explore(4, shared.random())), env=env, ticks=2)
    with pytest.warns(UserWarning, match="mission.seed"):
        check_controller(mine(GoodController, act=lambda *_: Action(yaw=shared.random())))


def test_an_option_whose_arguments_cannot_be_guessed_is_tried_only_if_given():
    class Spin(Option):
        degrees: float

        def success_test(self, start, mission):
            return lambda now: False

    OPTIONS.register(Spin)
    try:
        spinner = mine(GoodController, options=("spin",), act=returning("left"))
        with pytest.warns(UserWarning, match="not tried with spin"):
            check_controller(spinner)
        with pytest.raises(AssertionError, match="must return"):
            check_controller(spinner, options=[Spin(90)])
    finally:
        OPTIONS.unregister("spin")


@pytest.mark.parametrize("planner", ["rules", "random", "my_planner:Forager", GoodPlanner()])
def test_a_sound_planner_passes(planner, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    assert check_planner(planner, ticks=200) is None


@pytest.mark.parametrize(
    "controller",
    [
        "scripted",
        "reactive",
        "my_controller:Walker",
        {"kind": "slowed", "controller": "scripted", "seconds": 0.1},
        {"kind": "open_loop", "controller": "scripted", "seconds": 0.1},
        {"kind": "mixed", "go_to": "my_controller:Walker", "default": "scripted"},
        pytest.param("visual", marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_a_sound_controller_passes(controller, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    assert check_controller(controller, ticks=3) is None


def test_the_parts_that_ask_a_model_pass_with_a_scripted_stand_in():
    explorer = ScriptedModel(lambda _: '{"option": "explore", "distance": 8}')
    assert check_planner({"kind": "llm", "model": explorer}, ticks=30) is None
    walker = ScriptedModel(lambda _: '{"ticks": 2, "keys": ["forward"]}')
    assert check_controller({"kind": "mediated", "model": walker}, ticks=3) is None


def test_saycan_passes_with_a_scripted_stand_in():
    class Scorer(ScriptedModel):
        def score(self, request, candidates):
            return Reply(scores=[0.0 if phrase == "explore" else -9.0 for phrase in candidates])

    explorer = Scorer(lambda _: '{"option": "explore", "distance": 8}')
    assert check_planner({"kind": "saycan", "model": explorer}, ticks=30) is None


def test_the_example_controller_gets_round_a_wall(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    scene = [*meadow(), box((-1, 64, 4), (1, 66, 4), "stone"), box((-9, 64, 8), (9, 64, 20), "dirt")]
    play = Play([GoTo(0.5, 65, 14)], scene, obs="pixels", controller="my_controller:Walker").run()
    assert play.succeeded
    assert play.agent.metrics()["detours"] > 0


def test_the_example_planner_fetches_logs(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    env = gym.make("hewer/Treechop-v0", logs=2, obs="state")
    agent = hewer.make_agent(env.observation_space, env.action_space, "my_planner:Forager")
    assert run_episode(env, agent, seed=1_000_000).success
