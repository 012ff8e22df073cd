"""The llm planner in conversation, over real HTTP."""

import base64
import io
import json
from itertools import pairwise

import pytest
from PIL import Image

from hewer.core.errors import HewerError, SetupError
from hewer.llm.scripted import ScriptedModel
from hewer.planners.llm import planner as module
from hewer.planners.llm.planner import WITHDRAWAL, LLMPlanner
from hewer.planners.llm.programs import sandbox_installed
from hewer.text import VERSION, TextInterface
from tests.llm.fake_server import DONE, PLANKS, FakeServer, message, refusal, scene

CRAFT = {"option": "craft", "item": "planks", "n": 4}
STICKS = {"option": "craft", "item": "stick", "n": 4}
FIND = {"option": "find_nearest", "kind": "oak_log"}
FAILS = {"option": "withdraw", "item": "dirt"}
STAY = {"option": "return_home"}
LOCAL = {"base_url": "http://127.0.0.1:11434/v1", "model": "m"}
needs_sandbox = pytest.mark.skipif(not sandbox_installed(), reason="the lifelong extra is not installed")


def calls(*requests, **fields):
    listed = []
    for n, request in enumerate(requests):
        arguments = json.dumps({key: value for key, value in request.items() if key != "option"})
        listed.append(
            {"id": f"c{n}", "type": "function", "function": {"name": request["option"], "arguments": arguments}}
        )
    return message("tool_calls", tool_calls=listed, **fields)


def played(*replies, settings=None, **more):
    with FakeServer(*replies) as server:
        play = scene(server.planner(**settings or {}), **more).run()
    for request in server.requests:
        assert_whole(request["messages"])
    return play, server


def assert_whole(messages):
    """Each tool call is followed by its result, and the two sides take turns."""
    owed = []
    for before, one in pairwise(messages):
        if one["role"] == "tool":
            assert one["tool_call_id"] == owed.pop(0)
        else:
            assert not owed and one["role"] != before["role"]
            owed = [call["id"] for call in one.get("tool_calls", ())]
    assert not owed and messages[1]["role"] == "user" and messages[-1]["role"] != "assistant"


def options(play):
    return [row["option"] for row in play.agent.decisions]


def results(request):
    return [one["content"] for one in request["messages"] if one["role"] == "tool"]


def test_a_server_is_offered_the_text_interface_s_tools_and_a_query_takes_no_ticks():
    play, server = played(calls(FIND), calls(CRAFT), calls({"option": "done"}))
    first = server.requests[0]
    shared = TextInterface("state", play.agent.planner.offer).tools
    assert [tool["function"] for tool in first["tools"]][: len(shared)] == shared and "response_format" not in first
    assert options(play) == ["craft(planks, 4)", "done"] and play.agent.decisions[0]["start_tick"] == 0
    found, crafted = results(server.requests[2])
    assert "(4, 64, 4)" in found and "Inventory" not in found
    assert crafted.startswith("craft(planks, 4) succeeded") and "4 oak_planks" in crafted
    assert play.agent.metrics()["queries"] == 1 and play.agent.describe()["assists"] == []
    reply = play.agent.decisions[0]["replies"][1]
    assert json.loads(reply["calls"]) == CRAFT and reply["sent"]["tools"] == len(first["tools"])


@pytest.mark.parametrize(
    "turn",
    [
        calls(CRAFT, FIND, STICKS, FAILS, CRAFT),
        json.dumps([CRAFT, FIND, STICKS, FAILS, CRAFT]),
        f"Not {DONE}, but ```json\n{json.dumps({'thought': 'x', 'calls': [CRAFT, FIND, STICKS, FAILS, CRAFT]})}```",
        "".join(f"<tool_call>{json.dumps(one)}</tool_call>" for one in (CRAFT, FIND, STICKS, FAILS, CRAFT)),
    ],
    ids=range(4),
)
def test_calls_are_made_in_order_until_one_fails(turn):
    play, server = played(turn, DONE)
    assert options(play) == ["craft(planks, 4)", "craft(stick, 4)", "withdraw(dirt, 1)", "done"]
    assert len(server.requests) == 2 and "no chest" in server.said() and "not made" in server.said().lower()


def test_a_bad_call_is_answered_and_a_broken_list_is_not_made_in_part():
    broken = message(tool_calls=[{"function": {"name": "craft", "arguments": '{"item": '}}])
    play, server = played(broken, f"[{PLANKS}, {DONE}", calls(CRAFT, {"option": "fly"}, STICKS), DONE)
    assert options(play) == ["craft(planks, 4)", "done"] and play.agent.metrics()["bad_replies"] == 2
    assert server.requests[1]["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert "not whole JSON" in server.said() and results(server.requests[-1])[2].startswith("Refused: unknown")


def test_queries_are_bounded_for_each_decision():
    play, server = played(calls(FIND, FIND), calls(CRAFT), calls(FIND), settings={"max_queries": 2, "retries": 1})
    assert play.agent.metrics()["queries"] == 4 and len(server.requests) == 6
    assert "only 2 queries" in play.agent.stop_reason


def test_the_history_is_bounded_keeps_its_prefix_and_its_notes_and_is_logged_once():
    note = {"option": "note", "text": "The table is at 1 2 3."}
    play, server = played(calls(note, STAY), *[calls(STAY)] * 39, DONE, settings={"history": 2000})
    sent = [request["messages"] for request in server.requests]
    breaks = sum(later[: len(earlier)] != earlier for earlier, later in pairwise(sent))
    assert 1 <= breaks <= 8 and play.agent.metrics()["dropped_turns"] > 25
    assert max(len(json.dumps(messages[2:])) for messages in sent) < 8000
    assert note["text"] in sent[-1][1]["content"] and "Make 4 planks." in sent[-1][1]["content"]
    assert [len(row["prompt"]) for row in play.agent.decisions] == [2, 2, *[1] * 39]


def test_a_budget_counts_the_tools_and_the_history_before_they_are_sent():
    def answer(request):
        usage = {"prompt_tokens": len(json.dumps([request["messages"], request["tools"]])) // 4, "completion_tokens": 9}
        return calls(STAY, usage=usage)

    play, server = played(answer, settings={"budget": {"tokens": 2000}})
    assert not server.requests and "budget" in play.agent.stop_reason
    play, server = played(answer, settings={"budget": {"tokens": 30_000}})
    spent = play.agent.metrics()
    assert "budget" in play.agent.stop_reason and 20_000 < spent["tokens_in"] + spent["tokens_out"] <= 30_000


def test_a_context_that_fills_up_loses_old_turns_and_no_try():
    def answer(request):
        if len(json.dumps(request["messages"])) > 7000:
            return refusal(400, "the request exceeds the available context size")
        return next(replies, DONE)

    replies = iter([calls(STAY)] * 30)
    play, server = played(answer, settings={"retries": 0})
    assert len(options(play)) == 31 and play.agent.stop_reason == "finished"
    assert play.agent.metrics()["model_faults"] == 1 and "tools" in server.requests[-1]


def test_a_context_too_small_for_the_schemas_gets_the_tools_in_words():
    too_long = refusal(400, "over the context size")
    play, server = played(lambda request: too_long if "tools" in request else DONE)
    assert play.agent.stop_reason == "finished" and "- find_nearest(" in server.said() and len(server.requests) == 2


def test_reasoning_goes_back_with_its_calls_and_is_never_acted_on():
    fields = {"reasoning_content": f"Or {DONE}", "reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}]}
    reply = calls(CRAFT, content=f"<think>{DONE}</think>Planks.", **fields)
    signed = {"google": {"thought_signature": "abc"}}
    reply[1]["choices"][0]["message"]["tool_calls"][0]["extra_content"] = signed
    play, server = played(reply, DONE)
    back = server.requests[1]["messages"][2]
    assert options(play) == ["craft(planks, 4)", "done"] and back["content"] == "Planks."
    assert fields.items() <= back.items() and back["tool_calls"][0]["extra_content"] == signed


@pytest.mark.parametrize("said", ["'messages.2': property 'reasoning' is unsupported for role 'assistant'", "no"])
def test_reasoning_is_left_out_for_a_server_that_refuses_it(said):
    def answer(request):
        return refusal(400, said) if "reasoning" in request["messages"][2] else DONE

    play, server = played(calls(CRAFT, reasoning="Hm."), answer)
    assert play.agent.decisions[1]["replies"][0]["sent"]["reasoning_passed_back"] is False
    assert "tools" in server.requests[-1]


def test_tools_refused_in_the_middle_leave_the_whole_conversation_in_words():
    _, server = played(calls(CRAFT, FIND), refusal(400, "tool messages are not supported"), DONE)
    system, _, said, told = server.requests[-1]["messages"]
    assert "- craft(" in system["content"] and json.loads(said["content"]) == [CRAFT, FIND]
    assert told["role"] == "user" and "succeeded" in told["content"] and "(4, 64, 4)" in told["content"]


def test_only_the_latest_frame_is_sent_and_a_pixel_can_be_named():
    pointing = {"option": "at_pixel", "column": 32, "row": 60}
    _, server = played(calls(CRAFT), calls(pointing), DONE, settings={"images": True}, obs="both")
    for request in server.requests:
        assert json.dumps(request).count("data:image") == 1
        url = request["messages"][-1]["content"][1]["image_url"]["url"]
        assert Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).size == (64, 64)
    assert "grass_block" in results(server.requests[-1])[-1]


@needs_sandbox
def test_a_program_runs_its_options_without_the_model_and_names_the_line_that_fails():
    code = "for _ in range(2):\n    craft('planks', 4)\nprint(len(find_nearest('oak_log', 3)))\nwithdraw('dirt')\n"
    play, server = played(calls({"option": "run_program", "code": code}, STICKS), DONE)
    assert options(play) == ["craft(planks, 4)", "craft(planks, 4)", "withdraw(dirt, 1)", "done"]
    ran, skipped = results(server.requests[1])
    assert "line 4: withdraw" in ran and "8 oak_planks" in ran and ran.endswith("It printed:\n3")
    assert skipped.startswith("Not made") and play.agent.decisions[1]["by"] == "model's program"
    assert (play.agent.metrics()["queries"], play.agent.metrics()["programs"]) == (1, 1)


@needs_sandbox
@pytest.mark.parametrize(("code", "told"), [("import os", "line 1: nothing can be"), ("print(1)", "only 1 queries")])
def test_a_program_that_does_nothing_cannot_go_on_for_ever(code, told):
    play, _ = played(calls({"option": "run_program", "code": code}), settings={"max_queries": 1, "retries": 0})
    assert told in play.agent.stop_reason


def test_without_the_sandbox_no_program_is_offered(monkeypatch):
    monkeypatch.setattr(module, "sandbox_installed", lambda: False)
    assert "run_program" not in json.dumps(played(DONE)[1].requests)


@pytest.mark.parametrize("conversation", [True, False])
def test_no_choice_is_withdrawn_unless_asked(conversation):
    play, _ = played(*[json.dumps(FAILS)] * 4, DONE, settings={"conversation": conversation})
    assert len(options(play)) == 5 and play.agent.describe()["assists"] == []


def test_withdrawal_is_an_assist_and_failures_at_two_cells_ban_no_other():
    def place(x, y):
        return calls({"option": "place", "item": "dirt", "x": x, "y": y, "z": 0})

    replies = [place(2, 40), place(3, 40), place(2, 40), place(2, 40), place(2, 64), DONE]
    play, server = played(*replies, settings={"withdraw": True}, inventory={"dirt": 5})
    assert [row["status"] for row in play.agent.decisions] == ["failed", "failed", "failed", "succeeded", "ended"]
    assert "come to nothing twice" in server.said() and play.agent.describe()["assists"] == [WITHDRAWAL]


def test_the_model_is_told_what_a_fallback_did():
    _, server = played("no", DONE, settings={"retries": 0, "fallback": "rules"})
    assert "Another planner chose for you. craft(" in server.said()


def test_a_model_of_one_s_own_is_sent_plain_messages():
    model = ScriptedModel([json.dumps(FIND), PLANKS, DONE])
    assert options(scene({"kind": "llm", "model": model}).run()) == ["craft(planks, 4)", "done"]
    last = model.requests[-1]
    assert not last.tools and all(one.keys() == {"role", "content"} for one in last.messages)
    assert "Goal: Make 4 planks." in last.messages[-1]["content"]


def test_a_conversation_is_replayed_only_with_the_same_tools(tmp_path):
    with FakeServer(calls(FIND, CRAFT, reasoning_content="Hm."), calls(STICKS), DONE) as server:
        planner = server.planner(cache=str(tmp_path))
        first = scene(planner).run()
    planner["cache_mode"] = "replay"
    assert scene(planner).run().agent.decisions == first.agent.decisions
    with pytest.raises(SetupError, match="holds no reply"):
        scene(planner | {"offer": ["craft"]}).run()


def test_a_key_in_a_tool_call_is_never_kept(monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", "sk-made-up-0123")
    reply = json.dumps(calls({"option": "note", "text": "sk-made-up-0123"}, reasoning="sk-made-up-0123")[1])
    settings = {"api_key_env": "MY_KEY", "cache": str(tmp_path)}
    play, _ = played((200, reply.replace("sk-", "\\u0073k-")), DONE, settings=settings)
    assert "made-up" not in json.dumps(play.agent.decisions) + "".join(path.read_text() for path in tmp_path.iterdir())


def test_the_fingerprint_covers_the_instructions_the_tools_and_the_interface_s_version():
    prompts = LLMPlanner(**LOCAL).provenance().prompts
    first = played(DONE)[1].requests[0]
    assert f"text interface {VERSION}" in prompts and first["messages"][0]["content"] in prompts
    assert json.dumps([tool["function"] for tool in first["tools"]]) in prompts


def test_a_conversation_that_cannot_be_had_is_refused():
    with pytest.raises(HewerError, match="a conversation needs"):
        LLMPlanner(**LOCAL, conversation=True, prompt="brief")
