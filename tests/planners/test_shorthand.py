"""The calls and the transcript of a model that was tuned on shorthand. A scripted stand-in gives the replies."""

import random

import pytest

from hewer.core.errors import HewerError
from hewer.core.options import STANDARD_OPTIONS, make_option
from hewer.llm.model import PromptTooLong
from hewer.llm.scripted import ScriptedModel
from hewer.planners.llm import transcript
from hewer.planners.llm.adapter_prompt import AdapterPrompt
from hewer.planners.llm.planner import LLMPlanner
from hewer.planners.llm.shorthand import read_call, write_call
from hewer.text import TextInterface
from hewer.text.calls import arguments_meant
from tests.llm.fake_server import scene

TOOLS = TextInterface("state").tools
CELL = {"x": -7, "y": 64, "z": 5}
CALLS = {
    "withdraw gold ingot 1 (-7, 64, 5)": {"option": "withdraw", "item": "gold_ingot", "n": 1, **CELL},
    "dig (-7, 64, 5) spare chest, oak log": {"option": "dig", **CELL, "spare": ["chest", "oak_log"]},
    "use item bone meal (-7, 64, 5)": {"option": "use", "item": "bone_meal", **CELL},
    "use sheep item shears id 3": {"option": "use", "target": "sheep", "item": "shears", "id": 3},
    "go to (1.5, -10.5) within 0.5": {"option": "go_to", "x": 1.5, "z": -10.5, "within": 0.5},
    "explore 40 heading -90": {"option": "explore", "distance": 40, "heading": -90},
    "attack id 1001": {"option": "attack", "id": 1001},
    "build cells 3 64 -2 dirt, 4 64 -2 oak planks": {
        "option": "build",
        "cells": [[3, 64, -2, "dirt"], [4, 64, -2, "oak_planks"]],
    },
    "blocks in (0, 1, 2) (3, 4, 5)": {"option": "blocks_in", "x1": 0, "y1": 1, "z1": 2, "x2": 3, "y2": 4, "z2": 5},
    "show map 8 (1, 2) max_y 40": {"option": "show_map", "radius": 8, "x": 1, "z": 2, "max_y": 40},
    "return home": {"option": "return_home"},
}


def meant(text):
    call = read_call(text, TOOLS)
    return {"option": call["option"], **arguments_meant(call, next(t for t in TOOLS if t["name"] == call["option"]))}


@pytest.mark.parametrize(("text", "call"), CALLS.items())
def test_a_call_is_written_and_read_back(text, call):
    assert write_call(call, TOOLS) == text and meant(text) == call


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool["name"])
def test_every_argument_of_every_call_can_be_given(tool):
    values = {"string": "oak_log", "integer": -12, "number": 2.5, "array": ["oak_log"]}
    properties = tool["parameters"]["properties"]
    call = {"option": tool["name"], **{name: values[schema["type"]] for name, schema in properties.items()}}
    call |= {"cells": [[1, 2, 3, "oak_log"]]} if "cells" in call else {}
    assert meant(write_call(call, TOOLS)) == call


def test_case_spaces_underscores_and_a_full_stop_are_forgiven():
    assert make_option(meant("  Return_Home. ")) == make_option({"option": "return_home"})
    assert meant("Craft  stone_pickaxes 1\n") == {"option": "craft", "item": "stone_pickaxe", "n": 1}


def test_any_jumble_is_a_call_or_a_refusal():
    rng = random.Random(0)
    pieces = [word for text in CALLS for word in text.split()] + ["(", ")", "", "n", "x", "[", "1e999", "9" * 400]
    refused = 0
    for _ in range(2000):
        text = " ".join([rng.choice(TOOLS)["name"], *rng.choices(pieces, k=rng.randrange(5))])
        try:
            meant(text)
        except HewerError:
            refused += 1
    assert 200 < refused < 1800


@pytest.fixture
def tuned(tmp_path):
    AdapterPrompt("Play.", tuple(STANDARD_OPTIONS), "shorthand").write(tmp_path)

    def make(replies):
        model = ScriptedModel(replies)
        model.adapter_folder = tmp_path
        return model

    return make


def told(model):
    return [message["content"] for message in model.requests[-1].messages]


def test_it_hears_of_refusals_answers_and_what_changed(tuned):
    model = tuned(["craft stick 4", "find nearest oak log 1", "craft planks 4", "done"])
    play = scene({"kind": "llm", "model": model}).run()
    system, first, _, refusal, _, answer, said, outcome = told(model)
    assert (system, said) == ("Play.", "craft planks 4")
    assert first == "Goal: Make 4 planks.\nStage: bare hands\nHas: 2 oak log\nNow: at home"
    assert refusal == "refused: needs 2 planks and has 0" and answer.startswith("oak log at (4, ")
    assert outcome == "ok\nHas: 1 oak log, 4 oak planks"
    assert play.agent.describe()["assists"] == [] and play.agent.planner.metrics()["queries"] == 1
    assert not any(request.phrases or request.schema for request in model.requests)


def test_a_long_inventory_is_not_listed_again_for_one_change(tuned):
    model = tuned(["place dirt", "done"])
    kit = dict.fromkeys(("dirt", "coal", "flint", "bone", "paper", "string"), 3)
    scene({"kind": "llm", "model": model}, inventory=kit).run()
    assert told(model)[-1] == "ok\nHas 2 dirt, the rest as before"


def test_a_long_transcript_begins_again_with_the_goal_and_the_whole_state(tuned, monkeypatch):
    monkeypatch.setattr(transcript, "MAX_TURNS", 2)
    model = tuned(["craft planks 4", "wait 1", "done"])
    play = scene({"kind": "llm", "model": model}).run()
    assert told(model)[1:] == [
        "Goal: Make 4 planks.\nok\nStage: bare hands\nHas: 1 oak log, 4 oak planks\nNow: at home"
    ]
    assert play.agent.planner.metrics()["dropped_turns"] == 2


def test_so_does_one_that_overflows_the_context(tuned):
    replies = iter(["show map", "done"])

    def reply(request):
        if len(request.messages) > 2:
            raise PromptTooLong("too long")
        return next(replies)

    model = tuned(reply)
    scene({"kind": "llm", "model": model}).run()
    assert model.requests[-1].messages == model.requests[0].messages and next(replies, None) is None


def test_endless_queries_use_up_the_tries_and_a_fallback_keeps_the_roles_in_turn(tuned):
    model = tuned(lambda request: "list entities")
    play = scene({"kind": "llm", "model": model, "max_queries": 1, "retries": 0, "fallback": "rules"}).run()
    assert play.agent.decisions[0]["by"] == "fallback: rules"
    roles = [message["role"] for message in model.requests[-1].messages[1:]]
    assert len(roles) > 5 and set(roles[::2]) == {"user"} and set(roles[1::2]) == {"assistant"}


@pytest.mark.parametrize("setting", [{"hint": True}, {"withdraw": True}, {"conversation": False}, {"prompt": "brief"}])
def test_a_setting_that_needs_the_menu_gets_its_adapter_or_is_refused(tuned, setting):
    assert LLMPlanner(**setting).model.adapter_folder.name == "menu"
    with pytest.raises(HewerError, match="give adapter: menu"):
        LLMPlanner(model=tuned([]), **setting)
