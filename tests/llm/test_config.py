"""One set of settings builds the model of every job, and a user's own option reaches what should see it."""

from typing import Annotated

import pytest

from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import OPTIONS, STANDARD_OPTIONS, Option
from hewer.core.registry import CONTROLLERS, PLANNERS
from hewer.core.settings import between
from hewer.lifelong import prompts as explorer_prompts
from hewer.lifelong.mind import make_mind
from hewer.llm.config import LLMConfig
from hewer.llm.model import Model, Reply, Request
from hewer.llm.scripted import ScriptedModel
from hewer.planners.llm import prompts as planner_prompts
from hewer.planners.llm.adapter_prompt import FIRST_PROMPT
from hewer.policies.mediated import prompts as burst_prompts
from hewer.programs.sandbox import Callee, Execution
from hewer.programs.source import read_program
from hewer.team import prompts as team_prompts
from hewer.team.brain import make_brain

CLIENTS = {
    "llm": lambda settings: PLANNERS.build({"kind": "llm", **settings}).client,
    "saycan": lambda settings: PLANNERS.build({"kind": "saycan", **settings}).client,
    "mediated": lambda settings: CONTROLLERS.build({"kind": "mediated", **settings}, clock=None).client,
    "mind": lambda settings: make_mind(settings)._client,
    "brain": lambda settings: make_brain(settings).client,
}


class Wave(Option):
    """Wave an arm."""

    times: Annotated[int, between(1, 5)] = 1

    def success_test(self, start, mission):
        return lambda now: True


@pytest.fixture
def wave():
    OPTIONS.register(Wave)
    yield
    OPTIONS.unregister("wave")


@pytest.mark.parametrize(
    ("job", "calls", "retries"),
    [
        ("llm", 200, 3),
        ("saycan", 1000, 3),
        ("mediated", 2000, 2),
        ("mind", float("inf"), 3),
        ("brain", float("inf"), 1),
    ],
)
def test_each_job_has_its_defaults_and_takes_the_same_settings(job, calls, retries):
    client = CLIENTS[job]({"model": ScriptedModel([]), "budget": {"tokens": 9000}})
    assert (client.budget.limits["calls"], client.budget.limits["tokens"], client.retries) == (calls, 9000, retries)
    with pytest.raises(HewerError, match="did you mean 'retries'"):
        CLIENTS[job]({"retrys": 1})
    with pytest.raises(HewerError, match=r"^retries must be a whole number from 0 to 100"):
        CLIENTS[job]({"retries": -1})


@pytest.mark.parametrize(("job", "folder"), [("llm", "adapter"), ("mediated", "bursts")])
def test_the_default_model_gets_the_job_s_own_adapter_and_its_brief_prompt(job, folder):
    client = CLIENTS[job]({})
    assert client.model.adapter_folder.name == folder and not client.full


def test_a_resumed_client_counts_its_cost_once():
    class Counted(Model):
        def ask(self, request):
            return Reply("ok", 1000, 0)

    config = LLMConfig(model=Counted(), price={"input": 1000})
    metrics = {}
    for calls in (1, 2, 3):
        client = config.make_client("a word")
        client.resume(metrics)
        client.ask(lambda _: Request([{"role": "user", "content": "?"}]), lambda reply: reply.text)
        metrics = client.metrics()
        assert (metrics["model_calls"], metrics["cost"]) == (calls, calls)


def test_a_new_option_changes_no_shipped_adapter_s_prompt(wave):
    planner = PLANNERS.build({"kind": "llm", "offer": ["standard", "wave"]})
    assert planner.offer == tuple(STANDARD_OPTIONS)
    planner = PLANNERS.build({"kind": "llm", "adapter": "menu", "offer": ["standard", "wave"]})
    assert planner.offer == FIRST_PROMPT.options
    assert planner_prompts.instructions(False, "phrase", planner.offer) == FIRST_PROMPT.system
    team_model = LLMConfig(adapter="team").make_client("one option").model
    assert team_prompts.brief_instructions(team_model) == "You play Minecraft in a team."
    assert explorer_prompts.instructions("write", False) == "You explore Minecraft."
    assert burst_prompts.instructions(False, True) == (
        "You play Minecraft. Give a move (walk, hop, run, back, left, right, attack, use, build, wait), "
        "degrees right, degrees down and ticks."
    )


def test_a_model_with_no_adapter_is_told_of_a_new_option(wave):
    planner = PLANNERS.build({"kind": "llm", "model": ScriptedModel([]), "offer": ["standard", "wave"]})
    assert any("- wave(times=1): Wave an arm." in prompt for prompt in planner.provenance().prompts)


def test_a_program_can_call_a_new_option(wave):
    program = read_program("def greet():\n    wave(3)")
    assert Execution(Callee(program), {}, Mission("", "", (0, 0, 0))).step(None) == Wave(3)
