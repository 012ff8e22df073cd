"""Models that misbehave, over real HTTP."""

import json

import pytest

from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Outcome, make_option
from hewer.core.percept import Percept
from hewer.planners.llm.phrases import choice_of
from hewer.planners.llm.state_text import StateText
from tests.llm.fake_server import DONE, PLANKS, FakeServer, completion, refusal, scene

DECOY = '{"option": "explore", "distance": 99}'


@pytest.mark.parametrize(
    "reply",
    [
        PLANKS,
        f"```json\n{PLANKS}\n```",
        f"Sure! With {{2 logs}} in hand I choose: {PLANKS} Good luck {{",
        f"Not {DECOY}, but {PLANKS}",
        f"<think>Perhaps {DECOY}.</think>{PLANKS}",
        f"perhaps {DECOY}</think>\n{PLANKS}",
        f"{PLANKS}<THINK>or {DECOY}",
        f'{{"thought": "wood first", "action": {PLANKS}}}',
        '{"action": "Craft", "params": {"item": "Wooden Planks", "count": "4"}, "reason": "why not"}',
        '[{"Option": "craft", "item": "minecraft:plank", "n": 4.0, "x": null}]',
        "craft planks 4",
    ],
)
def test_an_untidy_answer_is_taken_at_the_first_try(reply):
    with FakeServer(reply, DONE) as server:
        play = scene(server.planner()).run()
    assert [row["option"] for row in play.agent.decisions] == ["craft(planks, 4)", "done"]
    assert play.truth.inventory["oak_planks"] == 4 and len(server.requests) == 2


def test_a_near_miss_item_name_is_understood():
    with FakeServer('{"option": "craft", "item": "Wooden Pickaxes", "n": 1}', DONE) as server:
        play = scene(server.planner(), inventory={"oak_planks": 3, "stick": 2, "crafting_table": 1}).run()
    assert play.truth.inventory["wooden_pickaxe"] == 1


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ("", "holds no answer"),
        (completion(None), "holds no answer"),
        (f"<think>{DECOY}", "holds no answer"),
        (completion('{"thought": "I will', "length"), "cut off"),
        (completion(f"Let me see, {DECOY} or", "length"), "cut off"),
        ("I would chop a tree.", "no JSON object"),
        ('{"option": "craft", "item": "planks", "n": 4', "no JSON object"),
        ('{"a":' * 5000, "no JSON object"),
        ("x" * 300_000, "too long"),
        ('{"option": "colect", "item": "log"}', "did you mean 'collect'"),
        ('{"option": "teleport"}', "unknown option or query 'teleport'"),
        ('{"option": ["craft"]}', "unknown option"),
        ('{"option": "craft", "item": "wodden_pikaxe"}', "did you mean 'wooden_pickaxe'"),
        ('{"option": "craft", "item": {"a": 1}}', "unknown item"),
        ('{"option": "craft"}', "needs 'item'"),
        ('{"option": "collect", "item": "log", "n": 1000000}', "from 1 to 2,304"),
        ('{"option": "collect", "item": "log", "n": -3}', "from 1 to 2,304"),
        ('{"option": "collect", "item": "log", "n": NaN}', "whole number"),
        ('{"option": "explore", "distance": 1' + "0" * 400 + "}", "distance must be"),
        ('{"option": "collect", "item": "iron_ore"}', "no pickaxe that can harvest iron_ore"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_error_goes_back_to_the_model(reply, told):
    with FakeServer(reply, PLANKS, DONE) as server:
        play = scene(server.planner()).run()
    assert told in server.requests[1]["messages"][-1]["content"]
    first = play.agent.decisions[0]
    assert (first["option"], first["status"], first["by"]) == ("craft(planks, 4)", "succeeded", "model")
    assert told in first["replies"][0]["error"] and play.agent.metrics()["bad_replies"] == 1
    assert len(server.said(1)) < len(server.said(0)) + 1000


def test_more_than_can_be_carried_is_refused():
    with FakeServer('{"option": "collect", "item": "snowball", "n": 2000}') as server:
        play = scene(server.planner(retries=0), inventory={"wooden_shovel": 1}).run()
    assert "more than can be carried" in play.agent.stop_reason


def test_retries_are_bounded_and_the_run_stops_with_the_cause():
    with FakeServer('{"option": "fly"}') as server:
        play = scene(server.planner(retries=2)).run()
    assert len(server.requests) == 3
    assert play.agent.stop_reason.startswith("gave up: no usable answer in 3 tries; the last: unknown option or query")
    assert len(play.agent.decisions[0]["replies"]) == 3 and play.agent.metrics()["fallbacks"] == 0


def test_a_fallback_is_named_counted_and_not_credited_to_the_model():
    with FakeServer("no") as server:
        play = scene(server.planner(retries=0, fallback="rules")).run()
    assert play.truth.inventory["oak_planks"] == 4
    assert {row["by"] for row in play.agent.decisions} == {"fallback: rules"}
    assert play.agent.metrics()["fallbacks"] == 2 and play.agent.describe()["assists"] == ["fallback to rules"]


@pytest.mark.parametrize(
    "too_long",
    [refusal(400, "This model's maximum context length is 512 tokens"), completion(DECOY, usage=(256, 9))],
    ids=["refused", "cut in silence"],
)
def test_a_prompt_too_long_for_the_context_is_made_brief(too_long):
    def answer(request):
        text = json.dumps([request["messages"], request.get("tools")])
        return too_long if len(text) > 1500 else DONE if "oak planks" in text else PLANKS

    with FakeServer(answer) as server:
        play = scene(server.planner()).run()
    assert [row["option"] for row in play.agent.decisions] == ["craft(planks, 4)", "done"]
    assert len(server.requests) == 4 and "Make 4 planks." in server.said()


def test_failures_at_two_cells_ban_neither_a_third_nor_the_block():
    far, other = ({"option": "place", "item": "dirt", "x": x, "y": 62, "z": 0} for x in (3, 4))
    briefing = StateText(Mission("", "", (0, 0, 0)))
    now = Percept(scene([]).obs)
    for request in (far, other):
        briefing.update(now, Outcome(make_option(request), "failed", "no", 0, 5))
    assert not briefing.withdrawn
    briefing.update(now, Outcome(make_option(far), "failed", "no", 0, 5))
    assert list(briefing.withdrawn) == [choice_of(make_option(far))] == ["place dirt x=3 y=62 z=0"]


def test_a_choice_that_keeps_failing_is_withdrawn():
    with FakeServer('{"option": "withdraw", "item": "dirt", "n": 1}') as server:
        play = scene(server.planner(retries=1, withdraw=True)).run()
    assert [row["status"] for row in play.agent.decisions] == ["failed", "failed", "ended"]
    assert "no chest near" in server.said(1) and "come to nothing twice" in server.said()
    assert "come to nothing twice" in play.agent.stop_reason and len(server.requests) == 4


def test_a_rut_is_broken_even_if_each_step_of_it_succeeds():
    with FakeServer('{"option": "collect", "item": "dirt"}') as server:
        play = scene(server.planner(retries=0, withdraw=True)).run()
    assert "3 times running" in play.agent.stop_reason and play.truth.inventory["dirt"] == 3


def test_a_choice_that_succeeds_without_doing_anything_is_withdrawn():
    with FakeServer('{"option": "return_home"}') as server:
        play = scene(server.planner(retries=0, withdraw=True)).run()
    assert "nothing to do" in play.agent.stop_reason and len(server.requests) == 3


@pytest.mark.parametrize(
    ("settings", "calls"),
    [
        ({"budget": {"calls": 2}}, 2),
        ({"budget": {"tokens": 3600}}, 3),
        ({"budget": {"cost": 0.036}, "price": {"input": 10, "output": 10}}, 3),
    ],
)
def test_a_budget_is_never_passed(settings, calls):
    with FakeServer(completion('{"option": "explore", "distance": 1}', usage=(950, 50))) as server:
        play = scene(server.planner(fallback="rules", conversation=False, **settings)).run()
    assert len(server.requests) == calls and "budget" in play.agent.stop_reason
    spent = play.agent.metrics()
    assert spent["tokens_in"] + spent["tokens_out"] == 1000 * calls
    assert spent["cost"] == (0.03 if "price" in settings else 0)
    assert server.requests[-1]["max_tokens"] < 1600 or "calls" in settings["budget"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"api_key": "sk-secret"}, "name that with api_key_env"),
        ({"api_key_env": "sk-secret"}, "name of an environment variable"),
        ({"api_key_env": "secret"}, "is not set"),
        ({"base_url": "http://me:secret@127.0.0.1:1/v1"}, "no login"),
        ({"base_url": "localhost:11434"}, "must be like"),
        ({"model": None}, "name of the server's model"),
        ({"adapter": "shipped"}, "setting of the embedded model"),
        ({"base_url": None, "timeout": 3}, "needs base_url"),
        ({"hnit": True}, "did you mean 'hint'"),
        ({"budget": {"cost": 1}}, "give the price"),
        ({"budget": {"call": 1}}, "did you mean 'calls'"),
        ({"fallback": "rule"}, "did you mean 'rules'"),
        ({"cache_mode": "replay"}, "needs cache"),
        ({"offer": "collect"}, "a list of options"),
    ],
)
def test_bad_settings_are_refused_before_the_first_tick(settings, message):
    with FakeServer(DONE) as server, pytest.raises(HewerError, match=message) as caught:
        scene(server.planner(**settings))
    assert "secret" not in str(caught.value) and not server.requests
