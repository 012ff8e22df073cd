import json

import gymnasium as gym
import pytest

import hewer
from hewer.core import action as keys
from hewer.core.errors import HewerError, SetupError
from hewer.core.options import Attack, Collect, Craft, Dig, Eat, Explore, GoTo, Place, Shelter, Use, Wait
from hewer.core.options.look import Look
from hewer.eval.runner import run_episode
from hewer.llm.model import Reply
from hewer.llm.scripted import ScriptedModel
from hewer.policies.mediated.bursts import Burst, read_burst
from hewer.train.llm.controller_data import tutor
from tests.llm.fake_server import FakeServer, refusal
from tests.stage import Play, at, meadow, tree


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


def phrased(answer):
    model = ScriptedModel(answer)
    model.takes_phrases = True
    return model, mediated(model, prompt="brief")


@pytest.mark.parametrize(
    ("option", "told"),
    [
        (Collect("log"), "Task: collect log\nFar target: right 0 down 1 walk 40\n"),
        (Explore(9, heading=90), "Task: travel\nWay: right 90 down 0 walk 40\n"),
        (Craft("furnace"), "Task: reach crafting table\nWay: right 0 down 0 walk 40\n"),
        (Attack("cow"), "Task: attack cow\nFar target: right 90 down 10 walk 20\n"),
        (Use("cow", "bucket"), "Task: use bucket on cow\nFar target: right 90 down 10 walk 20\n"),
        (Dig(0, 63, 2), "Task: break block\nClose target: right 0 down 47 digs in 18\n"),
        (Place("cobblestone", 0, 64, 2), "Task: place cobblestone\nClose target: right 0 down 39 walk 5\n"),
        (GoTo(0.5, 64, 5.5, spare=("dirt",)),
         "Task: travel\nWay: right 0 down 0 walk 20\nRule: on the way, break no dirt\n"),
    ],
    ids=lambda value: str(value).split("\n")[0],
)  # fmt: skip
def test_what_the_model_is_told(option, told):
    model, controller = phrased(lambda _: "wait 0 0 5")
    setup = {"inventory": {"cobblestone": 8, "bucket": 1}, "entities": [{"type": "cow", "pos": [-4.5, 64, 0.5]}]}
    Play([option], [*meadow(), at((0, 65, 12), "oak_log")], controller=controller, yaw=0, **setup).run(3)
    assert model.requests[0].messages[1]["content"] + "\n" == told


def test_a_model_that_copies_the_numbers_does_what_it_is_told():
    def answer(request):
        task, target, *_ = request.messages[1]["content"].split("\n")
        move = {"look": "wait", "place": "use"}.get(task.split()[1])
        return "{} {} {} 9".format(move, *target.split()[3:6:2]) if move else tutor(request)

    options = [Look(yaw=40, pitch=10), Look(), Place("dirt", 0, 64, -2), Dig(2, 63, 0), Collect("log"), GoTo(9, 64, 0)]
    play = Play(options, [*meadow(), *tree(0, 8)], controller=phrased(answer)[1], inventory={"dirt": 5}).run()
    assert play.succeeded and play.truth.block_at(0, 64, -2) == "dirt" and play.truth.block_at(0, 64, -1) == "air"


def test_waiting_and_eating_cost_no_calls():
    model, controller = phrased(tutor)
    assert Play([Wait(5), Eat()], meadow(), controller=controller, food=5, inventory={"apple": 1}).run().succeeded
    assert not model.requests


def test_it_refuses_what_bursts_cannot_express():
    controller = Play([], meadow(), controller=phrased(tutor)[1]).agent.controller
    assert "cannot shelter" in controller.cannot(Shelter()) and "cannot farm" in controller.cannot(Collect("wheat"))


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
