import json

import gymnasium as gym
import pytest

import hewer
from hewer.core import action as keys
from hewer.core.errors import HewerError, SetupError
from hewer.core.options import Explore
from hewer.eval.runner import run_episode
from hewer.llm.model import Reply
from hewer.llm.scripted import ScriptedModel
from hewer.policies.mediated.bursts import Burst, read_burst
from tests.llm.fake_server import FakeServer, refusal
from tests.stage import Play, meadow


class Slow(ScriptedModel):
    def ask(self, request):
        return Reply(super().ask(request).text, 50, 10, seconds=0.5)


def mediated(model, **settings):
    return {"kind": "mediated", "model": model, **settings}


@pytest.mark.parametrize(
    "reply",
    [
        "hop 30 -10 8",
        '{"right": 30, "down": -10, "ticks": 8, "keys": ["forward", "jump"]}',
        '<think>{"ticks": 1}</think>Sure!\n```json\n{"Keys": ["Jump", "forward", "jump"], "ticks": 8.0, "right": 30, "down": -10}```',  # noqa: E501
    ],
)
def test_a_burst_is_read_as_models_write_it(reply):
    assert read_burst(reply) == Burst(keys.FORWARD | keys.JUMP, 30, -10, 8)


@pytest.mark.parametrize(
    "reply",
    ["", "onward!", "fly 0 0 5", "walk 0 0 999", '{"ticks": 5, "keys": ["teleport"]}', '{"ticks": 5, "keys": 3}'],
)
def test_a_bad_burst_is_an_error_for_the_model(reply):
    with pytest.raises(HewerError):
        read_burst(reply)


def test_its_camera_is_held_to_the_same_bins_as_any_controllers():
    *turn, last = Burst(keys.ATTACK, 47, -13, 1).actions(free_camera=False)
    assert max(abs(step.yaw) for step in turn) == pytest.approx(10) and last == (keys.ATTACK, 0, 0, 0, 0, 0)
    assert [sum(step[axis] for step in turn) for axis in (1, 2)] == pytest.approx([-13, 47], abs=0.4)
    assert next(Burst(0, 47, -13, 1).actions(free_camera=True))[1:3] == (-13, 47)


@pytest.mark.parametrize(("clock", "waits"), [("paused", 0), ("charged", 10)])
def test_the_clock_decides_whether_the_world_waits_for_each_burst(clock, waits):
    play = Play([Explore(40)], meadow(), controller=mediated(Slow(lambda _: "walk 0 0 5")), clock=clock)
    forward = "".join(str((play.step(), play.action[2])[1]) for _ in range(61)).lstrip("0")
    assert forward.startswith(("1" * 5 + "0" * waits) * 3)
    cadence, metrics = play.agent.cadence.metrics(), play.agent.metrics()
    assert (cadence["feedback_p50_ms"], cadence["latency_p50_ms"]) == (50 * (5 + waits), pytest.approx(500, abs=0.1))
    assert cadence["missed_deadlines"] >= 10 * (metrics["model_calls"] - 1) and metrics["tokens_in"] == 50 * metrics["model_calls"]  # noqa: E501 # fmt: skip


def test_a_model_that_makes_no_sense_fails_the_option_and_nothing_plays_for_it():
    model = ScriptedModel(lambda _: "I would rather not.")
    play = Play([Explore(5)], meadow(), controller=mediated(model)).run()
    assert "no usable answer in 3 tries" in play.failure and play.truth.pos == (0.5, 64, 0.5)
    assert "one burst" in model.requests[-1].messages[-1]["content"]
    assert len(play.agent.decisions[0]["bursts"][0]["replies"]) == 3
    assert "no language model" in play.agent.describe()["controller"]


def test_an_outage_fails_no_option_and_one_that_lasts_stops_the_run():
    walk = json.dumps({"ticks": 20, "keys": ["forward"]})
    with FakeServer(refusal(503, "down"), walk) as server:
        controller = server.planner(kind="mediated", retries=0)
        assert Play([Explore(3)], meadow(), controller=controller).run().succeeded
        server.replies = [refusal(503, "down")]
        with pytest.raises(SetupError, match="has not passed"):
            Play([Explore(3)], meadow(), controller=controller | {"patience": 0}).run()


def test_from_pixels_it_is_shown_the_frame_and_told_nothing_of_blocks():
    model = ScriptedModel(lambda _: json.dumps({"ticks": 20, "keys": ["forward"]}))
    with pytest.raises(HewerError, match="needs images"):
        Play([], meadow(), obs="pixels", controller=mediated(model))
    model.takes_images = True
    assert Play([Explore(3)], meadow(), obs="pixels", controller=mediated(model)).run().succeeded
    request = model.requests[0]
    assert request.image.startswith(b"\x89PNG") and "keys" in request.schema["properties"]
    assert [line.split(":")[0] for line in request.messages[1]["content"].split("\n")] == ["Task", "Way", "You"]


@pytest.mark.slow
@pytest.mark.network
def test_the_embedded_model_chops_a_tree_by_its_own_bursts():
    env = gym.make("hewer/Treechop-v0", obs="state", logs=1, max_ticks=300)
    agent = hewer.make_agent(env.observation_space, env.action_space, controller="mediated")
    result = run_episode(env, agent, 1_000_001)
    assert result.success and result.metrics["model_calls"] >= 1 and "shipped adapter" in agent.controller.name
    assert agent.controller.provenance().seeds[0][0] >= 1_000_000


@pytest.mark.slow
@pytest.mark.network
def test_the_embedded_vision_model_sees_its_picture():
    import numpy as np

    from hewer.llm.embedded import EmbeddedModel
    from hewer.llm.formats import png
    from hewer.llm.model import Phrase, Request
    from hewer.llm.weights import VISION_MODEL

    question, colours = [{"role": "user", "content": "What colour is this?"}], [Phrase("Red."), Phrase("Blue.")]
    pictures = (png(np.full((64, 64, 3), colour, np.uint8)) for colour in ((220, 0, 0), (0, 0, 220)))
    model = EmbeddedModel(VISION_MODEL)
    assert [model.ask(Request(question, phrases=colours, image=one)).text for one in pictures] == ["Red.", "Blue."]
