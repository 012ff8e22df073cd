"""A whole run's budget, and what a run's fingerprint knows of its models."""

import pytest

from hewer.core.errors import SetupError
from hewer.lifelong.mind import make_mind
from hewer.llm.budget import RunOverBudget, limited_to
from hewer.planners.llm.planner import LLMPlanner
from hewer.planners.saycan import SayCanPlanner
from hewer.programs.library import Library
from hewer.programs.source import read_program
from tests.llm.fake_server import DONE, FakeServer, completion, refusal, scene

PRICE = {"input": 10, "output": 10}
LOCAL = {"base_url": "http://127.0.0.1:11434/v1", "model": "m"}


@pytest.mark.parametrize("limits", [{"calls": 3}, {"tokens": 3600}, {"cost": 0.036}])
def test_episodes_together_never_pass_a_run_s_budget(limits):
    with FakeServer(refusal(503, "busy"), completion(DONE, usage=(950, 50))) as server:
        with pytest.raises(RunOverBudget, match=f"budget.{next(iter(limits))}"), limited_to(limits) as spending:
            for _ in range(10):
                scene(server.planner(price=PRICE, fallback="rules", conversation=False)).run()
        assert spending.spent == pytest.approx({"calls": 3, "tokens": 3000, "cost": 0.03}) and len(server.requests) == 4
        assert scene(server.planner()).run().agent.stop_reason == "finished"


def test_a_reply_that_the_run_s_budget_cuts_short_is_not_the_model_s_failure():
    server = FakeServer(lambda request: completion("<think>", "length", (500, request["max_tokens"])))
    with server, pytest.raises(RunOverBudget), limited_to({"tokens": 2000}) as spending:
        scene(server.planner(retries=0, conversation=False)).run()
    assert 1000 < spending.spent["tokens"] <= 2000


def test_a_limit_on_cost_needs_a_price():
    with FakeServer(DONE) as server, pytest.raises(SetupError, match="price"), limited_to({"cost": 1}):
        scene(server.planner()).run()
    assert not server.requests


@pytest.mark.parametrize(
    ("settings", "paid"),
    [
        ({}, False),
        ({"base_url": "http://localhost:8000/v1"}, False),
        ({"base_url": "http://192.168.1.5/v1"}, False),
        ({"base_url": "https://models.example/v1"}, True),
        ({"api_key_env": "MY_KEY"}, True),
        ({"price": PRICE}, True),
    ],
)
def test_provenance_names_the_server_and_says_whether_it_may_charge(settings, paid, tmp_path):
    settings = LOCAL | settings
    for more in ({}, {"cache": str(tmp_path)}):
        found = LLMPlanner(**settings, **more).provenance()
        assert (found.servers, found.paid) == ((f"{settings['base_url']} m",), paid)
    assert not LLMPlanner(**settings, cache=str(tmp_path), cache_mode="replay").provenance().paid


@pytest.mark.slow
@pytest.mark.network
def test_provenance_holds_every_prompt_and_skill():
    assert len(LLMPlanner(**LOCAL, conversation=False).provenance().prompts) == 2
    assert len(SayCanPlanner(**LOCAL).provenance().prompts) == 4
    found = make_mind(LOCAL).provenance()
    assert len(found.prompts) == 6 and found.servers == ("http://127.0.0.1:11434/v1 m",)
    library = Library()
    library.add(read_program("def chop():\n    collect('log', 1)\n"), "Chop.", "", "a test")
    assert "collect('log', 1)" in LLMPlanner(**LOCAL, skills=library).provenance().prompts[-1]
