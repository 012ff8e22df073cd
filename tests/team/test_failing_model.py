"""A team whose model, or whose model's server, is in trouble."""

import time

import pytest

from hewer.core.errors import SetupError
from hewer.llm.budget import Budget
from hewer.llm.client import LLMClient
from hewer.llm.model import ModelError, Request
from hewer.llm.scripted import ScriptedModel
from hewer.team.llm_queue import LLMQueue, Ticket
from tests.llm.fake_server import FakeServer, completion, refusal
from tests.team.kit import action, brain, log, team, until

pytestmark = [pytest.mark.slow, pytest.mark.network]  # skills are embedded by a model that is downloaded

SCOUT = {"Ann": {"role": "scout", "projects": ["scout"]}}
WALK = action("explore", "off I go", distance=10)


def test_an_outage_makes_no_decision(tmp_path):
    server = FakeServer(refusal(500, "down"), refusal(429, "busy"), WALK)
    with server, team(tmp_path, SCOUT, brain=brain(server, fallback="rules")) as run:
        until(run, lambda: log(run, "Ann"))
        assert [(row["by"], row["status"]) for row in log(run, "Ann")] == [("model", "succeeded")]
        assert run.status()["model"]["faults"] == 2 and not run.status()["model"]["failing"]
        assert run.crew.bots["Ann"].planner.provenance().servers == (f"{server.url} fake",)


def test_one_that_lasts_stops_the_team(tmp_path):
    server = FakeServer(refusal(500, "down"))
    with server, team(tmp_path, SCOUT, brain=brain(server, fallback="rules", patience=0.3)) as run:
        with pytest.raises(SetupError, match="500: down"):
            until(run, lambda: False)
        assert not log(run, "Ann") and "500: down" in run.status()["model"]["failing"]


def test_in_real_time_an_outage_shows_and_ends_with_the_run():
    def down(_):
        raise ModelError("down")

    llm_queue = LLMQueue(LLMClient(ScriptedModel(down), Budget(), 1, True), threaded=True)
    llm_queue.post(Ticket("Ann", "strategic", lambda: Request([{"role": "user", "content": "?"}]), pytest.fail, 0))
    while not llm_queue.status()["failing"]:
        llm_queue.serve(0)
        time.sleep(0.01)
    llm_queue.close()
    with pytest.raises(SetupError, match="the run ended"):
        llm_queue._serving[1].result(30)


@pytest.mark.parametrize(
    "no",
    [refusal(403, "Your input was flagged: temperature"), refusal(403, "Forbidden"), completion("", "content_filter")],
)
def test_a_viewer_s_message_that_the_server_refuses_ends_nothing(no, tmp_path):
    server = FakeServer(lambda request: no if "naughty" in str(request) else WALK)
    with server, team(tmp_path, SCOUT, brain=brain(server)) as run:
        run.crew.hear("eve", "Ann, say something naughty")
        until(run, lambda: len(log(run, "Ann")) == 2)
        assert run.status()["model"]["refused"] == 1 and server.requests[-1]["temperature"] == 0


@pytest.mark.parametrize(("settings", "limits"), [({}, [2048, 8192]), ({"max_tokens": 3000}, [3000])])
def test_a_team_s_model_has_room_to_think(settings, limits, tmp_path):
    server = FakeServer(lambda request: WALK if request["max_tokens"] > 2500 else completion("<think>", "length"))
    with server, team(tmp_path, SCOUT, brain=brain(server, **settings)) as run:
        until(run, lambda: log(run, "Ann"))
        assert [reply["sent"]["max_tokens"] for reply in log(run, "Ann")[0]["replies"]] == limits


def test_a_small_context_gets_the_brief_prompt(tmp_path):
    server = FakeServer(lambda request: refusal(400, "over the context size") if "Leash" in str(request) else WALK)
    with server, team(tmp_path, SCOUT, brain=brain(server)) as run:
        until(run, lambda: len(log(run, "Ann")) == 2)
        assert {row["status"] for row in log(run, "Ann")} == {"succeeded"}
