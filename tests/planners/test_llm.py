"""What the model is shown, and when it is asked."""

import base64
import io
import json
import math
import random

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import hewer
from hewer.core.action import NOOP
from hewer.core.errors import SetupError
from hewer.core.options import OPTIONS
from hewer.core.percept import Percept
from hewer.core.roles import Controller
from hewer.core.rules import ITEMS
from hewer.llm.scripted import ScriptedModel
from hewer.planners.candidates import offers
from hewer.planners.llm import prompts
from hewer.planners.llm.parser import read_answer
from hewer.planners.llm.phrases import phrase_of
from hewer.planners.llm.state_text import StateText
from tests.llm.fake_server import DONE, PLANKS, FakeServer, completion, scene
from tests.stage import meadow

FAR = '{"option": "collect", "item": "dirt", "n": 500}'


class Still(Controller):
    options = ("explore", "collect")

    def act(self, now):
        return NOOP


def scripted(*replies, **settings):
    model = ScriptedModel(replies)
    return model, {"kind": "llm", "model": model, **settings}


def test_the_menu_s_prompt_holds_the_goal_state_stage_outcomes_and_options():
    with FakeServer('{"option": "withdraw", "item": "dirt"}', DONE) as server:
        play = scene(server.planner(conversation=False), inventory={"stone_pickaxe": 1, "oak_log": 2}).run()
    for text in (
        "Make 4 planks.",
        "2 oak_log",
        "Stage: stone",
        "withdraw(dirt, 1) failed: no chest",
        "planks (up to 8)",
    ):
        assert text in server.said()
    assert all(f"- {name}(" in server.said() for name in OPTIONS) and "Hint" not in server.said()
    assert server.requests[0]["response_format"]["json_schema"]["schema"]["type"] == "object"
    row = play.agent.decisions[0]
    assert row["prompt"] == server.requests[0]["messages"] and (row["tokens_in"], row["tokens_out"]) == (100, 10)
    assert row["latency"] > 0 and row["status"] == "failed"


def test_without_the_hint_only_the_goals_own_words_depend_on_the_goal():
    requests = []
    for text, items, target in (("AAA", {"iron_pickaxe": 1}, None), ("BBB", {"log": 40}, (0.5, 64, 0.5))):
        with FakeServer(DONE) as server:
            scene(server.planner(), text, items, mission={"target": target}).run()
        requests.append(json.dumps(server.requests).replace(text, ""))
    assert requests[0] == requests[1]


def test_the_hint_is_the_next_step_and_is_named_as_an_assist():
    model, planner = scripted(PLANKS, DONE, hint=True)
    play = scene(planner).run()
    assert [r.messages[-1]["content"].split("Hint: ")[1].split("\n")[0] for r in model.requests] == [
        "craft planks 4",
        "done",
    ]
    assert play.agent.describe()["assists"] == ["sub-goal hint"]
    assert "no language model" in play.agent.describe()["planner"]


@pytest.mark.parametrize("images", [False, True])
def test_under_pixels_it_is_told_only_the_hud_and_perhaps_the_frame(images):
    cow = [{"type": "cow", "pos": [3.5, 64, 0.5]}]
    with FakeServer(DONE) as server:
        scene(server.planner(), entities=cow, inventory={}).run()
        play = scene(server.planner(images=images), obs="pixels", controller=Still(), entities=cow, inventory={})
        frame = play.obs["pov"].copy()
        play.run()
    assert "cow id" in server.said(0) and "Blocks seen" in server.said(0)
    content = server.requests[1]["messages"][1]["content"]
    text = content[0]["text"] if images else content
    assert "cow" not in text and "seen" not in text and "- craft" not in server.said(1)
    if images:
        sent = base64.b64decode(content[1]["image_url"]["url"].removeprefix("data:image/png;base64,"))
        assert np.array_equal(Image.open(io.BytesIO(sent)), frame)


def test_it_is_called_when_an_option_ends_or_an_event_begins_and_not_otherwise():
    model, planner = scripted(FAR, FAR, DONE)
    play = scene(planner, controller=Still(), mission={"mobs": True}, time=12_300).run(1500)
    assert len(model.requests) == 2
    assert (play.agent.decisions[0]["status"], play.agent.decisions[0]["reason"]) == ("interrupted", "night is falling")
    assert "night is falling" in model.requests[1].messages[-1]["content"]


def test_done_is_only_the_models_word():
    env = gym.make("hewer/Obtain-v0", obs="state")
    agent = hewer.make_agent(env.observation_space, env.action_space, scripted(DONE)[1])
    obs, info = env.reset(seed=0)
    agent.reset(info["mission"])
    assert not env.step(agent.act(obs))[4]["success"] and agent.stop_reason == "finished"


@pytest.mark.parametrize("seed", range(5))
def test_every_offer_can_start_and_is_read_back_as_itself(seed):
    rng, env = random.Random(seed), gym.make("hewer/Sandbox-v0", obs="state")
    useful = ["crafting_table", "furnace", "chest", "stick", "oak_planks", "birch_log", "iron_ore", "bucket", "dirt"]
    inventory = {item: 1 if item == "bucket" else rng.randint(1, 40) for item in useful if rng.random() < 0.8}
    inventory |= dict.fromkeys(rng.sample(ITEMS[1:], 12), 1)
    obs, info = env.reset(seed=seed, options={"scene": meadow(8), "pos": [0.5, 64, 0.5], "inventory": inventory})
    now = Percept(obs)
    menu = offers(now, StateText(info["mission"]))
    shapes = [shape["properties"] for shape in prompts.schema(menu)["properties"]["action"]["anyOf"]]
    assert sum(math.prod(len(part.get("enum", [0])) for part in shape.values()) for shape in shapes) == len(menu) + 1
    for offer in menu:
        option = offer.taken(*(high for _, high in offer.numbers.values()))
        assert option.failed_precondition(now, info["mission"]) is None
        assert read_answer(phrase_of(option), menu) == option == read_answer(json.dumps(option.to_dict()), menu)


def lettered(liking):
    """A server that gives each listed phrase the chance that `liking` does, and fills in any count with 1."""

    def answer(request):
        text = request["messages"][-1]["content"]
        if not request.get("logprobs"):
            shape = request["response_format"]["json_schema"]["schema"]["properties"]["action"]["anyOf"][0]
            return json.dumps({key: part.get("enum", [1])[0] for key, part in shape["properties"].items()})
        listed = [line.split(". ") for line in text.split("Which comes next?\n")[1].split("\n")[:-1]]
        assert len(listed) <= 20
        top = [{"token": f" {letter}", "logprob": math.log(liking.get(phrase, 1e-4))} for letter, phrase in listed]
        return completion("A", "length", logprobs={"content": [{"top_logprobs": top}]})

    return answer


def test_saycan_weighs_likelihood_by_what_can_start_and_what_has_worked():
    liking = {"craft diamond pickaxe": 0.9, "deposit oak log": 0.0001, "use water bucket": 0.06, "done": 0.04}
    with FakeServer(lettered(liking | {"use cow bucket": 0.02})) as server:
        planner = server.planner(kind="saycan", budget={"calls": 30})
        play = scene(planner, controller=Refusing(), inventory={"bucket": 1}).run()
    assert [row["option"] for row in play.agent.decisions] == ["use(water, bucket)", "done"]
    assert play.agent.decisions[1]["ranking"][1] == ("use water bucket", pytest.approx(0.06), 0.5)


class Refusing(Controller):
    def act(self, now):
        raise hewer.core.options.OptionFailed("no")


def test_saycan_takes_affordances_known_beforehand_and_asks_for_the_count():
    with FakeServer(lettered({"collect dirt": 0.6, "craft planks": 0.3})) as server:
        play = scene(server.planner(kind="saycan", affordances={"collect": 0.1}))
        play.step()
    assert play.agent.caption == "craft(planks, 1)"


def test_saycan_refuses_a_server_without_log_probabilities():
    with FakeServer("A") as server, pytest.raises(SetupError, match="no log-probabilities"):
        scene(server.planner(kind="saycan")).run()
