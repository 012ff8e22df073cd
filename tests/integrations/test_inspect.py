"""The suite's Inspect task, with the real library. Its models are scripts: mockllm, and a server on loopback."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import anyio
import inspect_ai
import pytest
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, solver
from inspect_ai.tool import ToolCall
from inspect_ai.util import time_limit

import hewer
from hewer.eval.outside import LEFT
from hewer.eval.reports.rebuild import rebuild_report
from hewer.integrations.inspect_task import suite
from tests.llm.fake_server import FakeServer, message, refusal

ONE = {"families": "aim", "levels": 1, "seeds": "1000000:1000001"}
USAGE = {"input_tokens": 100, "input_tokens_cache_read": 20, "output_tokens": 10, "total_tokens": 130}


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("INSPECT_DISPLAY", "none")


def reply(*calls, **more):
    output = ModelOutput.from_content("mockllm", "", **more)
    output.message.tool_calls = [ToolCall(f"call-{n}", name, given) for n, (name, given) in enumerate(calls)] or None
    output.usage = ModelUsage(**USAGE)  # without it, mockllm downloads a tokenizer
    return output


def opens_chests(goal):
    """The call that wins `aim/1` where it asks to open a chest. Anywhere else it gives up."""
    found = re.search(r"pen the chest at \((-?\d+), (\d+), (-?\d+)\)", goal)
    return ("use", dict(zip("xyz", map(int, found.groups()), strict=True))) if found else ("done", {})


def scripted(answer):
    return get_model("mockllm/model", custom_outputs=lambda messages, *_: answer(messages), memoize=False)


def play(answer, arguments=ONE, **options):
    (log,) = inspect_ai.eval(suite(**arguments, out="run"), scripted(answer), ctl_server=False, **options)
    return log


def metrics_of(log):
    return {name: one.value for name, one in log.results.scores[0].metrics.items()}


def test_epochs_played_at_once_give_hewers_own_score_and_folder():
    waiting = []

    async def answer(messages):
        waiting.append(None)
        while len(waiting) < 4:
            await anyio.sleep(0.01)
        return reply(opens_chests(messages[1].text))

    arguments = {"families": ["aim", "craft"], "levels": 1, "seeds": "1000000:1000003"}
    log = play(answer, arguments, epochs=2, max_samples=4)
    run = hewer.read_run("run")
    found = metrics_of(log)
    assert log.status == "success" and len(run.episodes) == found["episodes"] == 12
    assert 0 < found["score"] == run.summary["score"] and [found["low"], found["high"]] == run.summary["interval"]
    assert (found["aim"], found["craft"]) == (run.summary["families"]["aim"], 0)
    scored = {(one.id, one.epoch): one.scores["world_state"].value for one in log.samples}
    assert scored == {(f"{one.family}-1-seed-{one.seed}", one.repeat + 1): one.success for one in run.episodes}
    first = run.episodes[0]
    assert (first.planner, first.assists) == ("mockllm/model through Inspect", [])
    assert (first.metrics["tokens_in"], first.metrics["tokens_out"]) == (120, 10) and "cost" not in first.metrics
    assert run.manifest.spent == {"calls": 12, "tokens": 12 * 130}
    assert rebuild_report("run")[1].score == run.summary and len(list(Path("run/replays").iterdir())) == 12

    again = play(lambda _: 1 / 0, arguments, epochs=2)
    assert metrics_of(again) == found
    other = play(lambda _: 1 / 0, arguments, epochs=2, temperature=0.5)
    assert other.status == "error" and "-T rerun=true" in other.error.message
    assert hewer.read_run("run").episodes == run.episodes


def test_calls_are_forgiven_refused_and_counted_as_in_any_other_harness():
    turns = [
        reply(("wait", {"ticks": "2"}), ("go_too", {}), ("wait", {"ticks": 50})),
        reply(),
        reply(("look", {"yaw": 90, "x": None}), ("done", {}), ("wait", {"ticks": 1})),
    ]
    log = play(lambda _: turns.pop(0), ONE | {"obs": "both"})
    _, first, _, waited, unknown, skipped, _, nudge, _, looked, done, late = log.samples[0].messages
    assert first.text.startswith("Goal: ") and [part.type for part in first.content] == ["text", "image"]
    assert "Time: tick 2," in waited.text and "did you mean 'go_to'" in unknown.error.message
    assert "was not made" in skipped.error.message and "not a tool call" in nudge.text
    assert looked.content[1].type == "image" and "you lost" in done.text and "is over" in late.error.message
    (episode,) = hewer.read_run("run").episodes
    assert (episode.metrics["calls"], episode.metrics["bad_calls"], episode.metrics["model_calls"]) == (4, 1, 3)


@solver
def out_of_time(ready):
    """Asks the model, and meets a time limit once `ready()`, however busy the machine is."""

    async def solve(state, generate):
        async with anyio.create_task_group() as group:
            group.start_soon(generate, state)
            while not ready():
                await anyio.sleep(0.01)
            group.cancel_scope.cancel()
        with time_limit(0.01):
            await anyio.sleep_forever()

    return solve


def test_a_model_that_thinks_past_the_time_limit_loses():
    asked = []

    async def think(messages):
        asked.append(None)
        await anyio.sleep_forever()

    assert metrics_of(play(think, solver=out_of_time(lambda: asked)))["score"] == 0
    assert hewer.read_run("run").episodes[0].stop_reason == "Inspect's time limit"


@pytest.mark.parametrize(
    ("answer", "options", "reason", "calls"),
    [
        (lambda _: reply(("observe", {})), {"message_limit": 6}, "Inspect's message limit", 2),
        (lambda _: reply(("observe", {})), {"token_limit": 300}, "Inspect's token limit", 3),
        (lambda _: reply(), {}, "agent: 4 replies in a row had no call", 4),
        (lambda _: reply(), {"solver": generate()}, LEFT, 1),
        (lambda _: reply(("done", {})), {"solver": generate()}, "agent: finished", 1),
    ],
)
def test_a_limit_or_a_model_that_stops_is_a_lost_episode(answer, options, reason, calls):
    log = play(answer, **options)
    (episode,) = hewer.read_run("run").episodes
    assert log.status == "success" and metrics_of(log)["score"] == 0
    assert (episode.stop_reason, episode.metrics["model_calls"]) == (reason, calls)


def test_a_full_context_drops_the_older_turns_and_keeps_the_goal():
    seen = []

    def answer(messages):
        seen.append(len(messages))
        if len(messages) > 8:
            return reply(stop_reason="model_length")
        return reply(("observe", {}) if len(seen) < 6 else opens_chests(messages[1].text))

    assert metrics_of(play(answer))["score"] == 100 and seen == [2, 4, 6, 8, 10, 6]


def _raising(error):
    def answer(messages):
        raise error

    return answer


@pytest.mark.parametrize(
    "answer",
    [
        _raising(ConnectionError("no route")),
        _raising(TimeoutError("no answer")),
        lambda _: reply(stop_reason="model_length"),
    ],
)
def test_a_fault_is_never_scored_even_if_inspect_is_told_to(answer):
    log = play(answer, fail_on_error=False, score_on_error=True)
    assert log.samples[0].error and not log.samples[0].scores
    run = hewer.read_run("run")
    assert not run.episodes and len(run.manifest.voided) == 1


def tool_call(request):
    name, arguments = opens_chests(request["messages"][1]["content"])
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    status, body = message("tool_calls", usage, tool_calls=[call])
    body["choices"][0]["index"] = 0
    return status, body | {"model": "fake"}


def served(server, monkeypatch, arguments, **options):
    monkeypatch.setenv("LOCAL_API_KEY", "secret-key")
    # Inspect keeps each model that it has made, so the address must be an argument and not only in the environment.
    monkeypatch.setenv("LOCAL_BASE_URL", server.url)
    options |= {"model_base_url": server.url, "task_args": arguments, "ctl_server": False}
    (log,) = inspect_ai.eval("hewer/suite", "openai-api/local/fake", **options)
    return log


@pytest.mark.parametrize("installed", [True, False], ids=["installed", "from inside a clone"])
def test_retries_of_a_sample_and_of_the_eval_finish_one_folder_with_its_cost(installed, monkeypatch):
    monkeypatch.setattr("inspect_ai._util.package.package_is_installed_editable", lambda _: installed)
    price = {"input": 2, "output": 10, "input_cache_write": 2, "input_cache_read": 1}
    inspect_ai.model.set_model_info("openai-api/local/fake", inspect_ai.model.ModelInfo(cost=price))
    broken = refusal(401, "bad key")
    with FakeServer(broken, tool_call, broken, broken, tool_call) as server:
        failed = served(server, monkeypatch, ONE | {"seeds": "1000000:1000002"}, max_samples=1, retry_on_error=1)
        (out,) = Path("runs").iterdir()
        assert failed.status == "error" and len(hewer.read_run(out).episodes) == 1
        (log,) = inspect_ai.eval_retry(failed, max_connections=3, ctl_server=False)
    run = hewer.read_run(out)
    assert log.status == "success" and metrics_of(log)["score"] == run.summary["score"] == 100
    assert len(server.requests) == 5 and len(run.manifest.voided) == 3
    assert [episode.metrics["cost"] for episode in run.episodes] == [0.003, 0.003]
    offered = {tool["function"]["name"]: tool["function"] for tool in server.requests[0]["tools"]}
    assert offered["dig"]["parameters"]["required"] == ["x", "y", "z"]
    assert not any(b"secret-key" in path.read_bytes() for path in out.rglob("*") if path.is_file())


def test_the_command_finds_the_task_by_its_entry_point(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(hewer.__file__).parent.parent))
    with FakeServer(tool_call) as server:
        monkeypatch.setenv("LOCAL_API_KEY", "key")
        monkeypatch.setenv("LOCAL_BASE_URL", server.url)
        flags = "--model openai-api/local/fake -M strict_tools=false -T families=aim,craft -T levels=1 -T seeds=0:2"
        flags += " -T 'price={input: 2, output: 10}' -T out=run --display plain"
        command = [sys.executable, "-m", "inspect_ai", "eval", "hewer/suite", *shlex.split(flags)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    run = hewer.read_run("run")
    assert len(run.episodes) == 4 and run.manifest.spent == {"calls": 4, "tokens": 4400, "cost": 0.012}
    assert re.search(rf"score +{run.summary['score']:.3f}", done.stdout) and "hewer: wrote" in done.stdout + done.stderr


def test_a_time_limit_that_an_outage_used_up_is_not_scored(monkeypatch):
    with FakeServer(refusal(503, "down")) as server:
        solving = out_of_time(lambda: len(server.requests) > 1)
        log = served(server, monkeypatch, ONE | {"out": "{model}"}, solver=solving)
    run = hewer.read_run("openai-api-local-fake")
    assert log.status == "error" and not run.episodes and "the provider had failed" in run.manifest.voided[0].cause


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"families": "buld"}, "did you mean 'build'"),
        ({"levels": [1, 5]}, "levels are 1 to 4"),
        ({"seeds": 310}, "base 60"),
        ({"images": True}, "images need obs"),
        ({"price": {"inputs": 1}}, "did you mean 'input'"),
        ({"max_calls": 0}, "max_calls must be"),
    ],
)
def test_bad_arguments_are_refused_before_a_model_is_called(arguments, words):
    with pytest.raises(PrerequisiteError, match=words):
        suite(**arguments)
