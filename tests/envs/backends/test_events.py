"""On a server, the HUD tells of the player's own kills, digs, placings and uses, and of nobody else's."""

import gymnasium as gym
import pytest

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.percept import Percept
from tests.envs.backends.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.network]  # Node's packages are installed on first use

AHEAD, NEARER = (8, 6, 10), (8, 6, 9)
COW = ["cow", 70, [8.5, 5.5, 10.5]]


@pytest.fixture(scope="module")
def joined(scripted):
    with gym.make("hewer/Sandbox-v0", obs="state", backend=scripted.backend(username="Doer")) as env:
        yield env


@pytest.fixture
def env(joined):
    joined.reset(seed=0)
    return joined


def caught_up(scripted, env):
    """What the player sees, once it has heard all that the server has said."""
    time = env.unwrapped.truth.time + 1
    scripted.ask("send", ["update_time", {"age": [0, 0], "time": [0, time]}])
    return Percept(until(env, NOOP, lambda _: env.unwrapped.truth.time == time)[0])


def first(env, action, event):
    return getattr(Percept(until(env, action, lambda step: getattr(Percept(step[0]), event))[0]), event)


def test_a_kill_is_the_players_only_if_its_blow_was_the_last(scripted, env):
    scripted.ask("set", {})
    scripted.ask("summon", COW)
    caught_up(scripted, env)
    env.step(Action(keys.ATTACK))
    until(env, NOOP, lambda _: scripted.ask("blows", None))
    for status in (2, 3):  # hurt by another, and dead
        scripted.ask("send", ["entity_status", {"entityId": 70, "entityStatus": status}])
    assert caught_up(scripted, env).last_kill is None

    scripted.ask("set", {"lethal": True})
    scripted.ask("summon", COW)
    (cow,) = caught_up(scripted, env).entities
    assert first(env, Action(keys.ATTACK), "last_kill") == (1, "cow", cow.id) and env.unwrapped.truth.kills == {
        "cow": 1
    }
    assert Percept(env.reset()[0]).last_kill is None


def test_a_dig_and_a_placing_name_their_cells(scripted, env):
    used = {"block": {"at": NEARER, "name": "dirt"}, "held": None}
    scripted.ask("set", {"blocks": {"stone": AHEAD}, "pockets": [["dirt", 1]], "used": used})
    caught_up(scripted, env)
    placed = first(env, Action(keys.USE), "last_place")
    dug = first(env, Action(keys.ATTACK), "last_dig")
    assert placed == dug and (dug.number, dug.block, dug.cell) == (1, "dirt", NEARER)
    assert caught_up(scripted, env).last_use is None


@pytest.mark.parametrize(
    ("block", "item", "used", "target"),
    [
        ("chest", "air", None, "chest"),
        ("oak_fence_gate", "air", {"block": {"at": AHEAD, "name": "oak_fence_gate", "offset": -2}}, "oak_fence_gate"),
        ("stone", "bucket", {"held": ["water_bucket", 1]}, "water"),
        ("stone", "lava_bucket", {"held": ["bucket", 1]}, "stone"),
        ("cow", "bucket", {"held": ["milk_bucket", 1]}, "cow"),
        ("stone", "bone_meal", {}, None),
    ],
)
def test_a_use_counts_if_it_has_an_effect(scripted, env, block, item, used, target):
    blocks = {} if block == "cow" else {block: AHEAD}
    scripted.ask("set", {"blocks": blocks, "pockets": [] if item == "air" else [[item, 1]], "used": used})
    if block == "cow":
        scripted.ask("summon", COW)
    caught_up(scripted, env)
    env.step(Action(keys.USE))
    if target:
        assert first(env, NOOP, "last_use") == (1, target, item)
    for _ in range(5):
        env.step(NOOP)
    now = caught_up(scripted, env)
    assert env.unwrapped.truth.uses == bool(target) and now.last_place is None


def test_declaring_ends_the_episode(env):
    _, _, terminated, truncated, info = env.step(Action(verb=keys.DECLARE))
    assert (terminated, truncated, info["stop_reason"]) == (True, False, "declared impossible")
