"""Servers that refuse some part of a request, in their own words."""

import json
import math

import pytest

from hewer.core.errors import SetupError
from tests.llm.fake_server import DONE, PLANKS, FakeServer, completion, first_decision, refusal, scene

USUAL = {"seed": 7, "max_tokens": 2048, "response_format": "strict schema", "temperature": 0}


def schema_of(request):
    return request.get("response_format", {}).get("json_schema", {})


def has_system(request):
    return request["messages"][0]["role"] == "system"


def sent_to(*rules, **settings):
    """Each rule is a test of a request, and the refusal that follows from it."""

    def answer(request):
        return next((no for refuses, no in rules if refuses(request)), None) or next(replies)

    replies = iter([PLANKS, DONE, DONE])
    with FakeServer(answer) as server:
        planner = server.planner(retries=0, budget={"calls": 2}, **{"tools": False} | settings)
        agent = scene(planner).run().agent
        asked = len(server.requests)
        scene(planner).run()
    assert [row["option"] for row in agent.decisions] == ["craft(planks, 4)", "done"]
    assert len(server.requests) == asked + 1 or "max_tokens" in str(rules), "the next episode need not learn it again"
    return agent.decisions[0]["replies"][0]["sent"]


def changes(sent):
    sent = sent | ({"seed": 7} if "seed" in sent else {})  # which is the episode's own
    return {key: sent.get(key) for key in USUAL | sent if sent.get(key) != USUAL.get(key)}


def test_a_request_that_is_taken_is_logged():
    assert changes(sent_to()) == {}


def test_openai_s_reasoning_models(capsys):
    limit = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    heat = "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) is supported."
    rules = ((lambda r: "max_tokens" in r, refusal(400, limit)), (lambda r: "temperature" in r, refusal(400, heat)))
    assert changes(sent_to(*rules)) == {"max_tokens": None, "max_completion_tokens": 2048, "temperature": None}
    assert capsys.readouterr().err.count("is sent no temperature, max_completion_tokens") == 1


@pytest.mark.parametrize(
    "no",
    [
        refusal(400, "registry.ollama.ai/library/fake does not support tools"),
        refusal(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        refusal(404, "No endpoints found that support tool use."),
        refusal(500, "tools param requires --jinja flag"),
        refusal(400, "Bad request"),
        completion("I have no tools.", usage=(600, 5)),
    ],
    ids=range(6),
)
def test_tools_that_are_refused_or_ignored_are_put_in_words(no):
    assert changes(sent_to((lambda r: "tools" in r, no), tools=True)) == {"tools": False}


def test_tools_and_then_the_schema_can_both_be_refused_without_a_word():
    rule = (lambda r: "tools" in r or schema_of(r), refusal(400, "Bad request"))
    assert changes(sent_to(rule, tools=True)) == {"tools": False, "response_format": "json"}


def test_anthropic():
    bounds = "response_format.json_schema.schema: For 'integer' type, properties maximum, minimum are not supported"
    sent = sent_to(
        (lambda r: not schema_of(r).get("strict"), refusal(400, "response_format.json_schema.strict: Field required")),
        (lambda r: "minimum" in json.dumps(schema_of(r)), refusal(400, bounds)),
        (lambda r: "temperature" in r, refusal(400, "`temperature` is deprecated for this model.")),
    )
    assert changes(sent) == {"response_format": "strict schema, no bounds", "temperature": None}


ECHO = {"detail": [{"loc": ["body", "seed"], "msg": "Extra inputs are not permitted", "input": {"temperature": 0}}]}
GEMINI = [{"error": {"code": 400, "message": 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'}}]


@pytest.mark.parametrize(
    ("refuses", "no", "changed"),
    [
        (lambda r: "seed" in r, (400, GEMINI), {"seed": None}),
        (lambda r: "seed" in r, (422, ECHO), {"seed": None}),
        (lambda r: "seed" in r, (200, {"error": {"message": "seed is not supported"}}), {"seed": None}),
        (lambda r: "strict" in schema_of(r), refusal(400, "unknown field strict"), {"response_format": "schema"}),
        (
            lambda r: "maxLength" in json.dumps(schema_of(r)),
            refusal(400, "Invalid schema for response_format 'answer': In context=('thought',), no 'maxLength'."),
            {"response_format": "strict schema, no bounds"},
        ),
        (schema_of, refusal(400, "This response_format type is unavailable now"), {"response_format": "json"}),
        (lambda r: "response_format" in r, refusal(400, "JSON mode is not enabled"), {"response_format": None}),
        (has_system, refusal(400, "Developer instruction is not enabled for this model"), {"system_role": False}),
        (has_system, refusal(500, "System role not supported"), {"system_role": False}),
        (lambda r: "temperature" in r, refusal(400, "Bad request"), {"temperature": None}),
        (has_system, refusal(400, "Bad request"), {"system_role": False}),
        (lambda r: "seed" in r or "temperature" in r, (422, "no"), {"seed": None, "temperature": None}),
        (
            lambda r: r["max_tokens"] > 1500,
            refusal(400, "max_tokens: 2048 > 1500, which is the maximum allowed number of output tokens"),
            {"max_tokens": 1500},
        ),
        (
            lambda r: r["max_tokens"] > 1200,
            refusal(400, "'max_tokens' or 'max_completion_tokens' is too large. The context length is 2000, less 800"),
            {"max_tokens": 1200},
        ),
        (lambda r: r["max_tokens"] > 600, refusal(400, "over the context length with max_tokens"), {"max_tokens": 512}),
        (lambda r: r["max_tokens"] > 1024, refusal(429, "Request too large: lower max_tokens"), {"max_tokens": 1024}),
    ],
    ids=lambda value: "" if callable(value) else str(value)[:40],
)
def test_only_the_part_refused_is_changed(refuses, no, changed):
    assert changes(sent_to((refuses, no))) == changed


def test_a_setting_of_the_user_s_own_is_dropped_only_if_it_is_named():
    rule = (lambda r: "top_k" in r, refusal(400, "Unrecognized request argument supplied: top_k"))
    assert changes(sent_to(rule, extra={"top_k": 5, "top_p": 0.5})) == {"top_p": 0.5}


def test_a_context_that_does_not_blame_the_limit_is_tried_with_a_lower_one():
    with FakeServer(lambda r: refusal(400, "context length exceeded") if r["max_tokens"] > 1024 else DONE) as server:
        assert first_decision(server.planner())["replies"][-1]["sent"]["max_tokens"] == 1024


def test_a_server_that_takes_nothing_stops_the_run_and_changes_no_later_request():
    with FakeServer(refusal(400, "no")) as server:
        with pytest.raises(SetupError, match="answered 400: no"):
            first_decision(server.planner(fallback="rules"))
        assert len(server.requests) < 25
        server.replies = [DONE]
        assert "tools" in first_decision(server.planner())["replies"][0]["sent"] and "tools" in server.requests[-1]
        assert changes(first_decision(server.planner(tools=False))["replies"][0]["sent"]) == {}


def test_an_image_is_never_left_out():
    with (
        FakeServer(refusal(400, "this model takes no image input")) as server,
        pytest.raises(SetupError, match="images"),
    ):
        scene(server.planner(images=True), obs="visible").run()
    assert len(server.requests) == 1


def letters(*tokens, **more):
    listed = [{"token": token, "logprob": math.log(0.5 / n)} for n, token in enumerate(tokens, 1)]
    return completion(tokens[0], "length", logprobs={"content": [{"top_logprobs": listed}]}, **more)


def test_saycan_takes_fewer_log_probabilities_and_a_longer_limit():
    def answer(request):
        if request.get("top_logprobs", 0) > 5:
            return refusal(400, "top_logprobs must be at most 5")
        if request["max_tokens"] < 16:
            return refusal(400, "Invalid 'max_tokens': integer below minimum value. Expected a value >= 16")
        return letters("A", "B") if "logprobs" in request else PLANKS

    with FakeServer(answer) as server:
        sent = first_decision(server.planner(kind="saycan", offer=["craft"]))["replies"][0]["sent"]
    assert (sent["top_logprobs"], sent["max_tokens"]) == (5, 16)


@pytest.mark.parametrize(
    "reply", [refusal(403, "You are not allowed to request logprobs from this model"), letters("<think>", "A")]
)
def test_saycan_says_why_it_can_have_no_scores(reply):
    with FakeServer(reply) as server, pytest.raises(SetupError, match="gives no log-probabilities"):
        first_decision(server.planner(kind="saycan"))


def test_a_model_that_gives_no_letter_fails():
    with FakeServer(letters("Well")) as server:
        assert "did not begin with a letter" in scene(server.planner(kind="saycan")).run().agent.stop_reason
