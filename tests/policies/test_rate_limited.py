import random

import gymnasium as gym
import numpy as np
import pytest

import hewer
from hewer.core import action as keys
from hewer.core.action import Action
from hewer.core.errors import HewerError
from hewer.core.options import Collect, Craft, Explore, GoTo
from hewer.core.percept import Percept
from hewer.core.roles import Controller
from hewer.eval.runner import run_episode
from hewer.policies.forward_model import ForwardModel
from tests.stage import Play, box, meadow, tree

GROVE = [*meadow(), *tree(3, 7), *tree(-4, 9)]


class Spy(Controller):
    def __init__(self, action):
        self.action, self.seen = action, []

    def act(self, now):
        self.seen.append(now)
        return self.action


def paced(kind, seconds, controller="scripted"):
    return {"kind": kind, "controller": controller, "seconds": seconds}


def keys_of(play, ticks):
    return [(play.step(), play.action.tolist())[1] for _ in range(ticks)]


@pytest.mark.parametrize("kind", ["slowed", "open-loop"])
def test_at_a_tick_it_is_the_controller_itself(kind):
    plain, wrapped = (Play([Collect("log", 3)], GROVE, controller=c) for c in ("scripted", paced(kind, 0.05)))
    assert keys_of(plain, 200) == keys_of(wrapped, 200)


def test_a_slowed_controller_is_consulted_once_a_period_and_labelled_as_no_model():
    spy = Spy(Action(keys.FORWARD | keys.ATTACK, 0, 10))
    play = Play([Explore(1), Explore(30)], meadow(), controller=paced("slowed", 0.5, spy))
    pressed = np.array(keys_of(play, 100))
    assert [now.tick for now in spy.seen] == list(range(10))
    assert pressed[:10, 0].all() and pressed[:10, 2].tolist() == [1] * 3 + [0] * 7 and (pressed[1:10, 21] == 5).all()
    cadence = play.agent.cadence.metrics()
    assert (cadence["feedback_p50_ms"], cadence["observation_age_ms"], cadence["missed_deadlines"]) == (500, 225, 0)
    assert play.agent.describe()["controller"] == "Spy, slowed at 0.5 s"


@pytest.mark.parametrize("controller", [paced("slowed", 0.25), paced("open_loop", 2)], ids=["slowed", "open loop"])
def test_it_still_gets_work_done(controller):
    options = [Collect("log", 3), Craft("planks", 8), Craft("crafting_table"), GoTo(-8, None, -8)]
    assert Play(options, GROVE, controller=controller).run().succeeded


@pytest.mark.parametrize(("obs", "inner"), [("state", "scripted"), ("visible", "scripted"), ("pixels", "visual")])
def test_a_batch_owes_nothing_to_the_observations_during_it(obs, inner):
    def played(blinded):
        play = Play(
            [Collect("log", 30)], GROVE, obs=obs, controller=paced("open_loop", 2, inner), safety={"brake": False}
        )
        first, actions = play.obs, []
        for _ in range(40):
            play.obs = first if blinded else play.obs
            actions += keys_of(play, 1)
        return actions

    assert played(True) == played(False) and len({tuple(action) for action in played(True)}) > 1


def test_reckoning_follows_the_world_over_steps_and_through_digging():
    env, rng = gym.make("hewer/Sandbox-v0", obs="state"), random.Random(0)
    scene = [*meadow(), box((-9, 64, 3), (9, 64, 9), "dirt"), box((-9, 65, 6), (9, 68, 9), "dirt")]
    env.reset(seed=0, options={"scene": scene, "pos": [0.5, 64, 0.5], "inventory": {"iron_shovel": 1}})
    before = Percept(env.step(Action())[0])
    guess = ForwardModel(Percept(env.step(Action())[0], before), Action())
    walk = [Action(keys.FORWARD | keys.SPRINT | keys.JUMP * (n > 3), 0, rng.choice((-2, 2))) for n in range(10)]
    for action in [*walk, *[Action(keys.FORWARD)] * 25, *[Action(keys.ATTACK, 1)] * 30]:
        real, foretold = Percept(env.step(action)[0]), guess.after(action)
        assert foretold.pos == pytest.approx(real.pos, abs=0.02) and foretold.aim == real.aim
    wall = [[now.block(x, y, 6) for x in range(-2, 3) for y in (65, 66)] for now in (foretold, real)]
    assert real.y == 65 and wall[0] == wall[1] and 0 in wall[1]
    assert guess.after(Action(verb=keys.CRAFT, item=1)) is None


def test_a_mixed_controller_says_how_many_ticks_each_part_drove():
    mixed = {"kind": "mixed", "collect": "visual", "default": "scripted"}
    play = Play([Collect("dirt"), GoTo(6, None, 0)], meadow(), obs="visible", controller=mixed).run()
    metrics = play.agent.metrics()
    assert play.succeeded and play.agent.describe()["controller"].endswith("; default: scripted)")
    assert [metrics["ticks_by_collect"], metrics["ticks_by_default"]] == [d["ticks"] for d in play.agent.decisions]


def test_the_envs_delay_is_part_of_an_observations_age():
    env = gym.make("hewer/Treechop-v0", obs="state", max_ticks=30)
    agent = hewer.make_agent(env.observation_space, env.action_space, safety={"delay": 3})
    metrics = run_episode(env, agent, 0).metrics
    assert (metrics["observation_age_ms"], metrics["feedback_p99_ms"]) == (150, 50) and metrics["latency_p50_ms"] > 0


@pytest.mark.parametrize(
    ("controller", "message"),
    [
        ("slowed", "needs another"),
        (paced("slowed", 0), "seconds"),
        (paced("open_loop", 1, "visual"), "needs obs to be one of pixels, visible, both"),
        ({"kind": "mixed", "collect": "scripted"}, "needs a default"),
        ({"kind": "mixed", "colect": "scripted"}, "did you mean 'collect'"),
        ({"kind": "os:system", "command": "true"}, "subclass of hewer.core.roles.Controller"),
        ("nowhere:Mine", "cannot import"),
    ],
)
def test_a_bad_combination_is_refused(controller, message):
    with pytest.raises(HewerError, match=message):
        Play([], meadow(), controller=controller)
