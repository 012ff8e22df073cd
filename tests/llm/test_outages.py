"""Faults of the setup: those that pass are waited out, those that last stop the run, and none is the agent's."""

import threading
import time
from email.utils import formatdate

import pytest

from hewer.core.errors import SetupError
from hewer.llm import outages
from hewer.llm.model import ModelError, Reply
from hewer.llm.server_errors import read_error
from hewer.runtime import stopwatch
from tests.llm.fake_server import CUT, DONE, DROP, HANG, PLANKS, TRICKLE, FakeServer, message, refusal, scene

BY_THE_MINUTE = "You exceeded your current quota, please check your plan and billing details. Please retry in 31s."
PASSING = [
    refusal(429, "slow down"),
    refusal(429, "Rate limit reached on tokens per min: too many tokens"),
    (429, [{"error": {"code": 429, "message": BY_THE_MINUTE, "status": "RESOURCE_EXHAUSTED"}}]),
    refusal(500, "the system is overloaded while checking a schema at this temperature"),
    refusal(529, "Overloaded"),
    (503, "<html>busy"),
    (200, {}),
    (200, {"error": {"message": "Provider returned error", "code": 502}}),
    (200, {"error": "the model is loading"}),
    (200, {"choices": [{"message": {"content": DONE}, "error": {"code": 502, "message": "it fell over"}}]}),
    message("error", content=DONE),
    *(HANG, DROP, TRICKLE, CUT),
]


@pytest.fixture
def brisk(monkeypatch):
    monkeypatch.setattr(outages, "_FIRST_PAUSE", 0.01)


def impatient(server, fault, **settings):
    return server.planner(timeout=1 if fault in (HANG, TRICKLE) else 30, retries=0, fallback="rules", **settings)


@pytest.mark.parametrize("fault", PASSING, ids=lambda fault: str(fault)[:50])
def test_a_passing_fault_takes_no_try_budget_or_fallback(fault, brisk, capsys):
    with FakeServer(fault, PLANKS, fault, DONE) as server:
        agent = scene(impatient(server, fault, budget={"calls": 2})).run().agent
    assert [(row["option"], row["by"]) for row in agent.decisions] == [("craft(planks, 4)", "model"), ("done", "model")]
    assert server.requests[0] == server.requests[1] and all(len(row["replies"]) == 1 for row in agent.decisions)
    metrics = agent.metrics()
    assert (metrics["model_calls"], metrics["model_faults"], metrics["bad_replies"]) == (2, 2, 0)
    assert capsys.readouterr().err.count("trying again in") == 2


@pytest.mark.parametrize("fault", PASSING, ids=lambda fault: str(fault)[:50])
def test_one_that_does_not_pass_stops_the_run(fault, brisk):
    with FakeServer(PLANKS, fault) as server, pytest.raises(SetupError, match="has not passed"):
        scene(impatient(server, fault, patience=0.1)).run()


def test_an_outage_is_waited_out_for_ten_minutes(monkeypatch):
    slept = []
    monkeypatch.setattr(outages.Waiter, "_rest", lambda _, seconds: slept.append(seconds))

    def down_for(seconds):
        if sum(slept) < seconds:
            raise ModelError("down")
        return Reply("up")

    assert outages.Waiter(600).call_until_reply(lambda: down_for(590)).text == "up"
    slept.clear()
    with pytest.raises(SetupError, match="down; it has not passed in 600 s"):
        outages.Waiter(600).call_until_reply(lambda: down_for(610))


def test_a_server_is_left_alone_as_long_as_it_asks_and_that_is_not_charged():
    times, lost = [], stopwatch.lost()

    def noting(reply):
        return lambda _: times.append(time.monotonic()) or reply

    with FakeServer(noting(refusal(429, "wait", Retry_After=2)), noting(DONE)) as server:
        agent = scene(server.planner(), clock="charged").run().agent
    (decision,) = agent.decisions
    assert times[1] - times[0] >= 2 and decision["latency"] < 2 and decision["waited"] < 40
    assert stopwatch.lost() - lost >= 2 and agent.metrics()["outage_seconds"] >= 2
    assert read_error(429, "", formatdate(time.time() + 100, usegmt=True)).wait == pytest.approx(100, abs=10)


def test_a_server_that_is_started_again_between_episodes_is_waited_for():
    with FakeServer(DONE) as server:
        scene(server.planner()).run()
    play, again = scene(server.planner()), []

    def start():
        while not play.agent.planner.client.waiter.failing:
            time.sleep(0.01)
        again.append(FakeServer(DONE, port=server.http.server_port))

    threading.Thread(target=start, daemon=True).start()
    assert play.run().agent.stop_reason == "finished"
    again[0].close()


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (refusal(401, "bad key"), "no key was sent"),
        (refusal(400, "API key not valid"), "api_key_env"),
        (refusal(404, "model 'fake' not found"), "model 'fake' not found; check model"),
        (refusal(400, "fake is an invalid model ID"), "check model"),
        ((429, {"error": {"message": "pay up", "code": "insufficient_quota"}}), "pay up; the account has no quota"),
        (refusal(402, "This request requires more credits, or fewer max_tokens"), "no quota"),
        (refusal(400, "Your credit balance is too low"), "no quota"),
        (refusal(429, "come back tomorrow", Retry_After=40_000), "left alone for 40000 s"),
        (refusal(403, "Your input was flagged"), "filter refuses this prompt"),
        (message("content_filter"), "filter refuses this prompt"),
        ((200, "<html>Welcome to nginx</html>"), "check base_url"),
        ((200, {"error": "Unexpected endpoint or method. (POST /chat/completions)"}), "and base_url"),
        ((501, "Unsupported method"), "answered 501"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_wrong_setup_stops_at_once_even_with_a_fallback(reply, advice):
    with FakeServer(reply) as server, pytest.raises(SetupError, match=advice):
        scene(server.planner(fallback="rules")).run()
    assert len(server.requests) == 1


def test_a_wrong_url_stops_at_once(brisk):
    with FakeServer(DONE) as server, pytest.raises(SetupError, match=r"add /v1"):
        scene(server.planner(base_url=server.url.removesuffix("/v1"))).run()
    with pytest.raises(SetupError, match="is the server running"):
        scene(server.planner()).run()
    with FakeServer((200, {"status": "ok"})) as server, pytest.raises(SetupError, match="check base_url"):
        scene(server.planner()).run()
    assert len(server.requests) == 3


def test_a_context_too_small_for_any_prompt_stops_the_run():
    server = FakeServer(refusal(400, "the request exceeds the available context size"))
    with server, pytest.raises(SetupError, match="too small for even the brief prompt"):
        scene(server.planner(fallback="rules")).run()


def test_a_server_s_words_cannot_drive_the_terminal():
    with FakeServer(refusal(404, "\x1b[2Jgone\nfor good")) as server, pytest.raises(SetupError) as caught:
        scene(server.planner()).run()
    assert str(caught.value).isprintable()
