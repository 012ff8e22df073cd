"""An option of a user's own, in every place that one of Hewer's can go."""

import dataclasses
import json
import runpy
from pathlib import Path
from typing import Annotated, Literal

import gymnasium as gym
import pytest

from hewer.agent import OptionEnv
from hewer.core.errors import HewerError, SetupError
from hewer.core.options import OPTIONS, STANDARD_OPTIONS, Claim, Collect, Holds, Offer, Option, make_option
from hewer.core.percept import Percept
from hewer.core.settings import between
from hewer.eval.verdicts import verdict
from hewer.llm.weights import SHIPPED
from hewer.planners.candidates import offers
from hewer.planners.llm import prompts
from hewer.planners.llm.adapter_prompt import FIRST_PROMPT, AdapterPrompt
from hewer.planners.llm.parser import read_answer
from hewer.planners.llm.state_text import StateText
from hewer.planners.program import ProgramPlanner
from hewer.policies.scripted import toolkit
from hewer.policies.scripted.controller import ScriptedController
from hewer.programs.sandbox import Callee, Execution
from hewer.programs.source import read_program
from hewer.team.brief import PROMPT as TEAM_PROMPT
from hewer.testing.options import check_option
from tests.llm.fake_server import FakeServer
from tests.stage import MODES, Play, at, meadow

EXAMPLE = Path(__file__).parents[2] / "examples/my_option.py"
TORCHES = {"torch": 8}


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    """Forget what a test registers and attaches."""
    monkeypatch.setattr(ScriptedController, "_routines", ScriptedController.routines())
    monkeypatch.setattr(OPTIONS, "_kinds", dict(OPTIONS._kinds))
    monkeypatch.setattr(OPTIONS, "_names", dict(OPTIONS._names))
    if "light_up" in OPTIONS:  # another test has imported the example
        OPTIONS.unregister("light_up")
        del ScriptedController._routines["light_up"]


@pytest.fixture
def light_up():
    return runpy.run_path(str(EXAMPLE), run_name="my_option")["LightUp"]


class Idle(Option):
    """Stand still."""

    def success_test(self, start, mission):
        return lambda now: now.tick > start.tick + 2


@pytest.mark.parametrize("decorate", [lambda kind: kind, dataclasses.dataclass, dataclasses.dataclass(frozen=True)])
def test_plain_fields_are_checked_arguments_with_or_without_the_decorator(decorate):
    @decorate
    class SpinRound(Option):
        way: Literal["left", "right"]
        n: int = 1

    OPTIONS.register(SpinRound)
    option = make_option({"option": "Spin Round", "way": "left", "n": 2.0})
    assert {option} == {SpinRound("left", 2)}
    assert (str(option), option.phrase(), option.budget(None, None)) == ("spin_round(left, 2)", "spin round left", 1200)
    with pytest.raises(HewerError, match=r"spin_round's n must be a valid integer.*'many'"):
        SpinRound("left", "many")
    with pytest.raises(dataclasses.FrozenInstanceError):
        option.n = 3


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"__annotations__": {"name": str}, "name": "x"}, "leave out the annotation"),
        ({"__annotations__": {"option": str}}, "cannot have an argument called 'option'"),
        ({"budget": 200}, "must be a method"),
    ],
)
def test_a_slip_in_the_class_is_refused_where_it_is_defined(members, message):
    with pytest.raises(HewerError, match=message):
        type("Slip", (Option,), members)


def test_a_request_cannot_import_a_class():
    with pytest.raises(HewerError, match="unknown option"):
        make_option({"option": "hewer.core.options:Eat"})


def test_the_schema_gives_names_ranges_and_defaults():
    schema = Collect.schema()
    assert schema["required"] == ["item"]
    assert {"log", "diamond"} <= set(schema["properties"]["item"]["enum"])
    assert schema["properties"]["n"] == {"type": "integer", "minimum": 1, "maximum": 2304, "default": 1}
    assert OPTIONS["go_to"].schema()["required"] == ["x", "z"]


@pytest.mark.slow
@pytest.mark.parametrize("name", STANDARD_OPTIONS)
def test_every_built_in_option_passes_the_checker(name):
    check_option(name)


def test_the_example_passes_the_checker(light_up):
    check_option(light_up, must_succeed=True)
    assert len(EXAMPLE.read_text("utf-8").splitlines()) < 60


def test_its_claim_is_judged_from_the_stored_row(light_up):
    play = Play([{"option": "light_up", "n": 3}, light_up(8)], meadow(), inventory=TORCHES).run()
    assert play.endings == [("succeeded", ""), ("failed", "needs 8 torch and has 5")]
    stored = json.loads(json.dumps(play.agent.decisions))
    assert [verdict(row["claim"], play.truth) for row in stored] == [True, False]
    assert verdict({"class": "os:system", "item": "torch"}, play.truth) is None


def test_an_option_changes_no_run_that_does_not_ask_for_it():
    def played():
        play = Play({"kind": "random", "decisions": 12}, meadow(), inventory=TORCHES).run(600)
        play.agent.close()
        return [row["option"] for row in play.agent.decisions], OptionEnv(play.env).options

    before = played()
    runpy.run_path(str(EXAMPLE), run_name="my_option")
    assert played() == before


def test_the_random_planner_can_be_offered_it(light_up):
    play = Play({"kind": "random", "decisions": 1, "offer": ["light_up"]}, meadow(), inventory=TORCHES).run()
    assert play.agent.decisions[0]["request"]["option"] == "light_up"
    assert play.truth.inventory != TORCHES


def test_a_model_can_be_offered_it(light_up):
    play = Play([], meadow(), inventory=TORCHES)
    among = (*STANDARD_OPTIONS, "light_up")
    menu = offers(Percept(play.obs), StateText(play.agent.supervisor.mission), among)
    assert menu[-1] == Offer("light_up", numbers={"n": (1, 8), "spacing": (7, 16)})
    assert "- light_up(n, spacing): Put down n torches" in prompts.instructions(True, "json", among)
    assert prompts.instructions(False, "phrase", among).endswith("wait ticks, impossible, light up n spacing, done.")
    assert prompts.instructions(False, "phrase", among, FIRST_PROMPT) == FIRST_PROMPT.system
    assert read_answer('{"option": "light_up", "n": 3}', menu) == read_answer("light up 3 8", menu) == light_up(3)


@pytest.mark.parametrize(("settings", "chosen"), [({}, False), ({"offer": ["standard", "light_up"]}, True)])
def test_a_server_is_told_of_it_only_when_it_is_offered(light_up, settings, chosen):
    with FakeServer('{"option": "light_up", "n": 1}', '{"option": "done"}') as server:
        play = Play({**server.planner(), **settings}, meadow(), inventory=TORCHES).run()
    assert ("light_up" in json.dumps(server.requests[0])) is chosen
    assert (play.truth.inventory == {"torch": 7}) is chosen


def test_a_program_can_call_it(light_up):
    play = Play(ProgramPlanner(upkeep=False), meadow(), inventory=TORCHES)
    program = Callee(read_program("def main():\n    light_up(2, spacing=9)\n"))
    play.agent.planner.execution = Execution(program, {}, play.agent.supervisor.mission, {}.get, lambda _: None)
    assert play.run().succeeded
    assert play.agent.decisions[0]["option"] == "light_up(2, 9)"


def test_the_option_env_can_be_given_it(light_up):
    env = OptionEnv(gym.make("hewer/Sandbox-v0", obs="state"), ["standard", light_up, light_up(3)])
    _, info = env.reset(seed=0, options={"scene": meadow(), "pos": [0.5, 64, 0.5], "inventory": {"torch": 2}})
    assert info["action_mask"][-2:].tolist() == [True, False]
    assert env.step(len(env.options) - 2)[-1]["outcome"]["status"] == "succeeded"
    with pytest.raises(HewerError, match="Idle is not registered"):
        OptionEnv(env.env, [Idle()])


def test_an_adapter_keeps_its_prompt(tmp_path):
    assert AdapterPrompt.read(tmp_path) == FIRST_PROMPT
    for name, prompt in (("menu", FIRST_PROMPT), ("team", TEAM_PROMPT)):
        assert (SHIPPED[name] / "prompt.json").exists()
        assert AdapterPrompt.read(SHIPPED[name]) == prompt
    AdapterPrompt("Choose.", ("eat",)).write(tmp_path)
    assert AdapterPrompt.read(tmp_path) == AdapterPrompt("Choose.", ("eat",))
    (tmp_path / "prompt.json").write_text("{}")
    with pytest.raises(SetupError, match="damaged"):
        AdapterPrompt.read(tmp_path)


def test_the_controllers_options_follow_its_routines_and_a_subclass_has_its_own():
    class Lazy(ScriptedController):
        pass

    def rest(body, option):
        yield from toolkit.wait(5)

    controller = Lazy()
    assert set(STANDARD_OPTIONS) <= set(controller.options) and "idle" not in controller.options
    ScriptedController.routine(Idle)(rest)
    assert "idle" in controller.options
    Lazy.routine(Collect)(rest)
    assert Lazy.routines()["collect"] is rest is not ScriptedController.routines()["collect"]
    with pytest.raises(HewerError, match="attach yours to a subclass"):
        ScriptedController.routine(Collect)(rest)
    with pytest.raises(HewerError, match="must yield actions"):
        Lazy.routine(Idle)(lambda body, option: None)
    with pytest.raises(HewerError, match="give the option's class"):
        Lazy.routine(rest)


@pytest.mark.parametrize("obs", MODES)
def test_the_toolkits_steps(obs):
    class Chores(Idle):
        def success_test(self, start, mission):
            return lambda now: now.x > 25

    @ScriptedController.routine(Chores)
    def chores(body, option):
        yield from toolkit.look_around(body)
        (sand,) = toolkit.find_blocks(body, "sand")
        yield from toolkit.dig(body, sand)
        yield from toolkit.place(body, "planks", sand)
        yield from toolkit.use(body, (-3, 63, 3), "wooden_hoe")
        yield from toolkit.look_at(body, (99, 65, 3))
        with pytest.raises(toolkit.Stuck, match="no torch"):
            yield from toolkit.place(body, "torch")
        while True:
            yield from toolkit.explore(body)

    inventory = {"birch_planks": 1, "wooden_hoe": 1}
    play = Play([Chores()], [*meadow(), at((-7, 64, -2), "sand")], obs, inventory=inventory).run()
    assert play.succeeded
    assert (play.truth.block_at(-7, 64, -2), play.truth.block_at(-3, 63, 3)) == ("birch_planks", "farmland")


class Listing(Claim):
    cells: list[int]


def crash(body, option):
    yield 1 / 0


def rest(body, option):
    yield from toolkit.wait(9)


@pytest.mark.parametrize(
    ("members", "routine", "message"),
    [
        ({"success_test": Option.success_test}, None, "needs a method success_test"),
        ({"__doc__": None}, None, "needs a docstring"),
        ({"name": "collect"}, None, "give another name"),
        ({"success_test": lambda *_: True}, None, "must return a function"),
        ({"failed_precondition": lambda *_: False}, None, "a reason in words"),
        ({"budget": lambda *_: None}, None, "number of ticks"),
        ({"claim": lambda *_: {"item": "log"}}, None, "must return a Claim"),
        ({"claim": lambda *_: Listing([1])}, None, "comes back from a log changed"),
        ({"claim": lambda *_: Listing((1,))}, None, "needs a method check"),
        ({"phrase_arguments": ("n",)}, None, "not an argument"),
        ({"__annotations__": {"n": int}}, None, "no planner can be offered"),
        ({"__annotations__": {"n": Annotated[int, between(1, 2)]}}, crash, r"ZeroDivisionError.*test_own_options"),
        ({"claim": lambda *_: Holds("diamond", at_least=1)}, rest, "the world denies"),
    ],
)
def test_the_checker_names_a_fault(members, routine, message):
    kind = type("Faulty", (Idle,), {"__doc__": "Go wrong.", **members})
    if routine:
        ScriptedController.routine(kind)(routine)
    with pytest.raises(AssertionError, match=message):
        check_option(kind)
    assert "faulty" not in OPTIONS
