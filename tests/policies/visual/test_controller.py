"""The shipped policies, and the controller around them."""

import gymnasium as gym
import numpy as np
import pytest
import torch

import hewer
from hewer.core.action import NOOP
from hewer.core.errors import HewerError, SetupError
from hewer.core.options import Attack, Collect, Craft, Explore, GoTo, Place, ReturnHome, Shelter, Smelt
from hewer.eval.runner import run_episode
from hewer.llm.scripted import ScriptedModel
from hewer.policies.skills.cues import FEATURES
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.visual import Shape, SmallPolicy, load_policy
from hewer.policies.visual.checkpoint import SHIPPED, save_policy
from hewer.policies.visual.small import Inputs
from tests.stage import Play, box, meadow, tree

PLAYERS = [("reactive", "visible"), ("visual", "pixels"), ("visual", "visible")]
SPOTS = ((1, 6), (-3, 11), (4, 14), (0, 19))
"""Several, as a controller with no map does not come back to what it has passed."""


def outcrop(x, z):
    return [box((x - 1, 64, z), (x + 2, 66, z + 1), "stone"), box((x, 64, z), (x + 1, 65, z), "iron_ore")]


def chopped(change=None):
    env, logs = gym.make("hewer/Treechop-v0", obs="pixels", max_ticks=500), 0
    env = gym.wrappers.TransformObservation(env, change or (lambda obs: obs), env.observation_space)
    for seed in range(1_100_000, 1_100_003):
        agent = hewer.make_agent(env.observation_space, env.action_space, controller="visual")
        logs += run_episode(env, agent, seed).reward
    return logs


def test_blank_or_shuffled_frames_ruin_it():
    seen, random = [], np.random.default_rng(0)
    whole = chopped(lambda obs: seen.append(obs["pov"]) or obs)
    blank = chopped(lambda obs: obs | {"pov": 0 * obs["pov"]})
    shuffled = chopped(lambda obs: obs | {"pov": seen[random.integers(len(seen))]})
    assert whole >= 15 and max(blank, shuffled) <= whole / 6


@pytest.mark.parametrize(("controller", "obs"), PLAYERS)
@pytest.mark.parametrize(
    ("options", "more", "setup"),
    [
        ([Collect("log", 2)], [part for spot in SPOTS for part in tree(*spot)], {}),
        ([Collect("dirt", 2), Collect("cobblestone", 2)], [], {"inventory": {"stone_pickaxe": 1}}),
        ([Collect("sand", 2)], [box((-3, 63, 3), (3, 63, 8), "sand")], {}),
        (
            [Collect("iron_ore")],
            [part for spot in SPOTS for part in outcrop(*spot)],
            {"inventory": {"stone_pickaxe": 1}},
        ),
        (
            [GoTo(0, None, 24), ReturnHome(), Explore(8)],
            [box((-30, 62, 5), (30, 63, 9), "water"), box((-30, 64, 14), (30, 64, 18), "grass_block")],
            {},
        ),
        (
            [Craft("wooden_axe"), Collect("crafting_table"), Explore(3), Place("furnace"), Smelt("sand")],
            [],
            {"inventory": {"crafting_table": 1, "furnace": 1, "oak_planks": 9, "stick": 2, "sand": 1}},
        ),
    ],
    ids=["log", "dirt and stone", "sand", "ore", "hill and water", "workshop"],
)
def test_it_meets_the_options_own_contracts(controller, obs, options, more, setup):
    assert Play(options, [*meadow(), *more], obs=obs, controller=controller, **setup).run().succeeded


@pytest.mark.parametrize(("controller", "obs"), PLAYERS)
def test_it_kills_a_cow(controller, obs):
    setup = {"entities": [{"type": "cow", "pos": [1.5, 64, 4.5]}], "inventory": {"iron_sword": 1}}
    assert Play([Attack("cow")], meadow(), obs=obs, controller=controller, **setup).run().succeeded


def test_all_but_commands_comes_from_the_policy():
    class Idle(SkillController):
        def perform(self, now, cue):
            return NOOP

    kit = {"crafting_table": 1, "oak_planks": 9, "stick": 2, "dirt": 2, "iron_axe": 1}
    for option in (Collect("log"), GoTo(9, None, 9), Craft("wooden_axe"), Place("crafting_table"), Attack()):
        play = Play([option], meadow(), obs="pixels", controller=Idle(), inventory=kit, mission={"protect_radius": 5})
        for _ in range(200):
            play.step()
            assert not play.action[:20].any() and play.action[20:22].tolist() == [5, 5]


def agent_for(env, **parts):
    return hewer.make_agent(env.observation_space, env.action_space, **{"controller": "visual", **parts})


def test_what_it_cannot_do_is_said_before_the_first_tick():
    env = gym.make("hewer/Obtain-v0", item="cooked_beef", obs="pixels")
    with pytest.raises(SetupError, match=r"needs collect\(beef, 1\)"):
        run_episode(env, agent_for(env), 0)
    assert env.unwrapped.truth.tick == 0
    assert "cannot shelter" in agent_for(env).controller.cannot(Shelter())
    for settings, message in (
        ({"obs": "state"}, "pixels, both"),
        ({"size": 128}, "size"),
        ({"actions": "vpt"}, "no room"),
    ):
        with pytest.raises(HewerError, match=message):
            agent_for(gym.make("hewer/Treechop-v0", **settings))


def test_a_model_is_offered_only_what_the_policy_was_trained_to_do(tmp_path):
    save_policy(tmp_path / "policy.safetensors", SmallPolicy(Shape()), {"practised": [["collect", "log"]]})
    model, env = ScriptedModel(["done"]), gym.make("hewer/Treechop-v0")
    controller = {"kind": "visual", "policy": tmp_path}
    planner = {"kind": "llm", "model": model, "conversation": False}
    run_episode(env, agent_for(env, planner=planner, controller=controller), 0)
    assert model.requests[0].messages[1]["content"].endswith("start now:\n- collect: log\n- done")

    model = ScriptedModel(['{"option": "collect", "item": "dirt"}', '{"option": "done"}'])
    result = run_episode(env, agent_for(env, planner={"kind": "llm", "model": model}, controller=controller), 0)
    assert "Refused" in model.requests[1].messages[-1]["content"] and result.ticks <= 1


@torch.no_grad()
@pytest.mark.parametrize("shape", [Shape(), Shape("visible", 32, 8, 32, 2, 3)])
def test_a_small_policy_gives_the_same_stepwise_and_in_chunks(shape):
    torch.manual_seed(0)
    policy, colours = SmallPolicy(shape), 3 if shape.obs == "pixels" else 2
    image = torch.randint(256, (2, 7, shape.size, shape.size, colours), dtype=torch.uint8)
    inputs, first = Inputs(image, torch.randint(4, (2, 7, 2)), torch.randn(2, 7, FEATURES)), torch.rand(2, 7) < 0.2
    whole, state = policy(inputs, first, policy.initial_state(2))[0], policy.initial_state(2)
    for t in range(7):
        out, state = policy(Inputs(*(part[:, t : t + 1] for part in inputs)), first[:, t : t + 1], state)
        assert torch.allclose(out.buttons[:, 0], whole.buttons[:, t], atol=1e-4)
    assert whole.buttons.shape == (2, 7, 8641) and whole.camera.shape == (2, 7, 121)


@pytest.mark.parametrize("obs", ["pixels", "visible"])
def test_the_shipped_policies_are_small_and_never_saw_a_report_seed(obs):
    assert (SHIPPED / f"{obs}.safetensors").stat().st_size <= 15_000_000
    policy, card = load_policy("shipped", obs)
    assert policy.shape.obs == obs and all(stage["seeds"][0] >= 1_000_000 for stage in card["history"])


def test_a_file_that_is_no_policy_is_named(tmp_path):
    (tmp_path / "x.weights").write_text("not a policy")
    with pytest.raises(HewerError, match="use the vpt controller"):
        load_policy(tmp_path / "x.weights")
    with pytest.raises(HewerError, match="there is no file"):
        load_policy(tmp_path)
