"""Thinking has room, is counted, and is never acted on."""

import json

import pytest

from hewer.core.errors import SetupError
from hewer.llm.reasoning import without_thinking
from tests.llm.fake_server import DONE, PLANKS, FakeServer, completion, first_decision, message, refusal, scene

DECOY = '{"option": "explore", "distance": 99}'
MARKS = [
    *((f"<{tag}>", f"</{tag}>") for tag in ("think", "Thinking", "thought", "reasoning", "seed:think", "scratchpad")),
    ('<think effort="high">', "</thinking>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysisWe could ", "assistantfinal"),
]


@pytest.mark.parametrize(("opening", "closing"), MARKS)
def test_thinking_is_left_out_whether_or_not_it_is_opened_or_closed(opening, closing):
    assert without_thinking(f"{opening}{DECOY}{closing}\n{PLANKS}") == PLANKS
    assert without_thinking(f"{DECOY}{closing}{PLANKS}") == PLANKS
    assert without_thinking(f"{opening}{DECOY}") == without_thinking(f"{opening}{DECOY}{closing}") == ""


def test_thinking_within_thinking_or_after_the_answer_is_left_out():
    assert without_thinking(f"<think><reflection>a</reflection>{DECOY}") == ""
    assert without_thinking(f"<think><think>a</think>{DECOY}</think>{PLANKS}") == PLANKS
    assert without_thinking(f"{PLANKS}<think>{DECOY}</think>") == PLANKS
    assert without_thinking("if reason < 3 and thought > 2: pass") == "if reason < 3 and thought > 2: pass"


def call(name, arguments):
    return {"type": "function", "function": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize(
    "reply",
    [
        message(content=PLANKS, reasoning_content=DECOY),
        message(content="", reasoning_content=f" {PLANKS}\n"),
        message(reasoning=f"```json\n{PLANKS}\n```"),
        message(content=[{"type": "text", "text": PLANKS}, {"type": "reasoning", "text": DECOY}]),
        message(content=[{"type": "thinking", "thinking": [{"type": "text", "text": DECOY}]}, {"text": PLANKS}]),
        message(content=[{"text": PLANKS}, {"text": DECOY, "thought": True}]),
        message("tool_calls", tool_calls=[call("craft", '{"item": "planks", "n": 4}'), call("done", "")]),
        message("tool_calls", tool_calls=[call("answer", {"action": json.loads(PLANKS)})], reasoning=DECOY),
        message("function_call", content="Planks first.", function_call=call("act", PLANKS)["function"]),
    ],
    ids=range(9),
)
def test_the_answer_is_found_wherever_the_server_puts_it(reply):
    with FakeServer(reply) as server:
        assert first_decision(server.planner(retries=0))["option"] == "craft(planks, 4)"


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (message(reasoning_content=f"Perhaps {DECOY}"), "outside its reasoning"),
        (message(reasoning_content=f"{DECOY}\n{PLANKS}"), "outside its reasoning"),
        (message(None, reasoning_content=DECOY), "outside its reasoning"),
        (message("length", reasoning_content=DECOY), "cut off"),
        (message(content="Hm.", reasoning_content=DECOY), "no JSON object"),
        (message(content=[{"type": "thinking", "text": DECOY}]), "no answer"),
        (message(refusal="I will not"), "the model declined: I will not"),
        (message("tool_calls", tool_calls=[call("explore", '{"distance": ')]), "no JSON object"),
    ],
    ids=range(8),
)
def test_a_model_that_only_thinks_fails(reply, told):
    with FakeServer(reply) as server:
        decision = first_decision(server.planner(retries=0))
    assert decision["option"] == "none" and told in decision["reason"]


def thinks_for(tokens):
    def answer(request):
        if request["max_tokens"] < tokens:
            return completion(f"I could {DECOY}", "length", (100, request["max_tokens"]))
        return completion(f"I could {DECOY}</think>{next(replies)}", usage=(100, tokens))

    replies = iter([PLANKS, DONE])
    return answer


def test_the_limit_grows_until_the_thinking_fits_and_takes_no_try():
    with FakeServer(thinks_for(25_000)) as server:
        agent = scene(server.planner(retries=0)).run().agent
    assert [request["max_tokens"] for request in server.requests] == [2048, 8192, 32_768, 32_768]
    assert agent.stop_reason == "finished" and agent.metrics()["bad_replies"] == 0
    assert agent.metrics()["tokens_out"] == 2048 + 8192 + 2 * 25_000


@pytest.mark.parametrize(("settings", "most"), [({}, 32_768), ({"max_tokens": 3000}, 3000)])
def test_a_model_that_never_stops_thinking_fails(settings, most):
    with FakeServer(thinks_for(10**6)) as server:
        assert "cut off" in scene(server.planner(**settings)).run().agent.stop_reason
    assert max(request["max_tokens"] for request in server.requests) == most


def test_a_server_with_no_room_to_think_is_no_failure_of_the_model():
    def answer(request):
        if request["max_tokens"] > 300:
            return refusal(400, "max_tokens must be at most 300")
        return completion("<think>Let me", "length", (100, 300))

    with FakeServer(answer) as server, pytest.raises(SetupError, match="max_tokens of only 300"):
        scene(server.planner()).run()


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 1100},
        {"prompt_tokens": 100, "completion_tokens": 1000, "completion_tokens_details": {"reasoning_tokens": 990}},
        {"prompt_tokens": 100, "completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 990}},
        None,
    ],
)
def test_thinking_is_counted(usage):
    with FakeServer(message(usage=usage, content=DONE, reasoning="x" * (4000 - len(DONE)))) as server:
        assert first_decision(server.planner())["tokens_out"] == 1000
