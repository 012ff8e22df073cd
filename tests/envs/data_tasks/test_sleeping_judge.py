"""A judge that sleeps gives what one that looks at every tick does, and so does one that is restored on the way."""

import random

import gymnasium as gym
import numpy as np
import pytest

from hewer.core.action import ATTACK, FORWARD, JUMP, NOOP, SPRINT, USE, Action, parse_command
from hewer.core.codecs import CODECS
from hewer.envs.tasks.conditions.ledger import Ledger
from hewer.envs.tasks.conditions.moment import Moment
from hewer.envs.tasks.conditions.shapes import Enclosed
from tests.envs.data_tasks.kit import NOT_YET, definition, make
from tests.envs.kit import at, box

TICKS = 240
SCENE = (
    box((-9, 58, -9), (9, 62, 9), "dirt"),
    box((2, 64, 2), (4, 65, 3), "sand"),
    box((-4, 60, 1), (-2, 63, 3), "air"),
    box((-3, 64, -5), (3, 64, -3), "dirt"),
    at((1, 64, -1), "chest"),
    at((5, 64, -1), "gold_ore"),
)
START = {
    "pos": [0.5, 69, 0.5],
    "food": 19,
    "entities": [{"type": "pig", "pos": [1.5, 64, 4.5], "name": "pet", "health": 1}],
}
INVENTORY = {"sand": 9, "iron_shovel": 1, "torch": 9, "water_bucket": 1, "oak_log": 4}
COMMANDS = [f"{verb} {item}" for verb in ("equip", "discard", "deposit", "withdraw") for item in INVENTORY]


def leaf(draw):
    def cell():
        return [draw.randint(-4, 4), draw.randint(61, 66), draw.randint(-4, 4)]

    region = {"from": cell(), "to": cell()}
    n = draw.randint(1, 3)
    return draw.choice(
        [
            {"at": {"pos": cell(), "within": draw.uniform(1, 5), "flat": n == 1}},
            {"away": {"beyond": draw.uniform(4, 9), "flat": n == 1}},
            {"inside": region},
            {"height": {draw.choice(["n", "at_most"]): 62 + n}},
            {"near": {"block": draw.choice(["gold_ore", "sand", "water"]), "within": n + 1}},
            {"holds": {"item": "sand", "at_most": 10 - n}},
            {"count": {"block": ["air", "grass"], "n": n * 9, **region}},
            {"unchanged": region},
            {"lit": region},
            {"path": {**region, "margin": 2}},
            {"matches": {"layers": [["#."]], "legend": {"#": "sand"}, "turn": True}},
            {"enclosed": {"roofed": n == 1, "at_most": 30}},
            {draw.choice(["mined", "placed", "dropped", "picked_up", "deposited", "hurt", "used"]): {"n": n}},
            {"chest": {}},
            {"alive": "pet"},
            {"health": {"at_most": 20 - n}},
            {"food": {"at_most": 19 - n % 2}},
            {"in_hand": draw.choice(list(INVENTORY))},
            {"in_water": {"submerged": n == 1}},
            {"daytime": {"from": draw.randrange(TICKS), "to": draw.randrange(TICKS)}},
            {"after": draw.randint(1, TICKS)},
        ]
    )


def condition(draw, depth):
    if depth == 0:
        return leaf(draw)
    kind = draw.choice(["all", "any", "in_order", "not", "ever", "always", "at_end", "for", "by", "after"])
    if kind in ("all", "any", "in_order"):
        return {kind: [condition(draw, draw.randrange(depth)) for _ in range(2)]}
    part = condition(draw, depth - 1)
    if kind in ("for", "by", "after"):
        return {kind: {"ticks" if kind == "for" else "tick": draw.randint(1, 90), "is": part}}
    return {kind: part}


def actions(draw):
    played = [NOOP] * 14
    while len(played) < TICKS:
        keys = draw.choice([FORWARD, FORWARD | JUMP | SPRINT, ATTACK, ATTACK, USE, 0])
        played.append(Action(0, draw.uniform(-20, 40), draw.uniform(-90, 90), *parse_command(draw.choice(COMMANDS))))
        played += [Action(keys)] * draw.randint(1, 16)
    return [CODECS["flat"].encode(action) for action in played[:TICKS]]


def compare(seed):
    """Returns how many times the sleeping judge's marks changed."""
    draw = random.Random(seed)
    # Two thirds of the tasks cannot be won, so that their conditions are followed to the end.
    success = {"all": [condition(draw, draw.randrange(4)), {"after": 30} if seed % 3 == 0 else NOT_YET]}
    rewards = {"progress": 1, "milestones": [{"when": leaf(draw)} for _ in range(seed % 2)]}
    task = definition(success, *SCENE, inventory=INVENTORY, start=START, max_ticks=TICKS, rewards=rewards)
    watchful = make(task)
    restored = make(task)
    batch = gym.make_vec("hewer/Task-v0", 1, task=task, obs="state")
    for env in (watchful, restored, batch):
        env.reset(seed=seed)
    marks = set()
    for tick, action in enumerate(actions(draw)):
        if tick % 97 == 96:
            restored.unwrapped.restore(restored.unwrapped.snapshot())
        watchful.unwrapped.episode.task.watching = True
        expected = watchful.step(action)[1:]
        assert restored.step(action)[1:] == expected, (seed, tick, success)
        _, reward, terminated, truncated, infos = batch.step(np.stack([action]))
        found = reward[0], terminated[0], truncated[0], {key: infos[key][0] for key in expected[3]}
        assert found == expected, (seed, tick, success)
        marks.add(expected[3]["conditions"])
        if terminated[0] or truncated[0]:
            break
    return len(marks) - 1


def test_sleeping_changes_no_verdict_progress_or_reward():
    assert sum(map(compare, range(16))) > 12


@pytest.mark.slow
def test_sleeping_changes_nothing_in_many_more_tasks():
    assert sum(map(compare, range(16, 150))) > 120


def test_the_judge_does_sleep(monkeypatch):
    watched = [{"food": 3}, {"health": 3}, {"in_hand": "air"}, {"in_water": {}}, {"biome": "desert"}, {"enclosed": {}}]
    task = definition({"all": [{"holds": "log"}, {"at": [20, 64, 0]}, *watched]}, never={"mined": "leaves"})
    env = make(task)
    env.reset(seed=0)
    episode = env.unwrapped.episode
    ticks = []
    judge = episode.judge
    monkeypatch.setattr(episode, "judge", lambda: ticks.append(episode.truth.tick) or judge())
    for _ in range(200):
        env.step(Action(FORWARD | USE, 0, 30, *parse_command("craft stick")))
    assert ticks == [1]


@pytest.mark.parametrize(
    ("watched", "member", "keys"),
    [
        ({"food": 17}, "food", FORWARD | JUMP | SPRINT),
        ({"health": 11}, "health", 0),
        ({"in_water": {}}, "in_water", FORWARD | JUMP),
        ({"in_water": {"submerged": True}}, "submerged", FORWARD),
    ],
)
def test_what_changes_with_no_event_is_seen_on_its_tick(watched, member, keys):
    pond = [box((-9, 60, 3), (9, 63, 9), "water")] if "in_water" in watched else []
    env = make(definition({"all": [watched, NOT_YET]}, *pond, start={"food": 18, "health": 10}))
    env.reset(seed=0)
    seen = set()
    for _ in range(500):
        marks = env.step(Action(keys, 0, 0 if pond else 5))[4]["conditions"]
        value = getattr(env.unwrapped.truth, member)
        assert (marks[1] == "T") == (value if pond else value >= watched[member])
        seen.add(marks)
    assert len(seen) == 2


def test_a_change_of_biome_is_seen_on_its_tick():
    task = {"goal": "Stay.", "start": {"biome": "beach"}, "success": {"all": [{"biome": "beach"}, NOT_YET]}}
    env = make(task)
    env.reset(seed=0)
    marks = [(env.step(Action(FORWARD | JUMP))[4]["conditions"][1], env.unwrapped.truth.biome) for _ in range(400)]
    assert {(mark, biome == "beach") for mark, biome in marks} == {("T", True), ("F", False)}


def test_a_player_at_large_is_shut_in_exactly_when_a_fresh_fill_says_so():
    changes = 0
    for seed in range(12):
        draw = random.Random(seed)
        cellar = box((-3, 64, -3), (3, 66, 3), "dirt"), box((-1, 64, -1), (1, 65, 1), "air"), at((0, 66, 0), "air")
        things = {"oak_trapdoor": 20, "dirt": 30, "oak_slab": 20, "oak_door": 5, "ladder": 9, "diamond_shovel": 1}
        env = make(definition({"all": [{"enclosed": {"at_most": 60}}, NOT_YET]}, *cellar, inventory=things))
        env.reset(seed=seed)
        truth = env.unwrapped.truth
        before = False
        for tick in range(400):
            if tick % 5 == 0:
                keys = draw.choice([FORWARD | JUMP, ATTACK, USE, USE])
                equip = parse_command(f"equip {'diamond_shovel' if keys == ATTACK else draw.choice(list(things))}")
                action = Action(keys, draw.uniform(-90, 10) - truth.pitch, draw.uniform(-90, 90), *equip)
            marks = env.step(action if tick % 5 == 0 else Action(keys))[4]["conditions"]
            fresh = Enclosed(at_most=60).update(Moment(truth, Ledger(), False))
            assert (marks[1] == "T") == fresh, (seed, tick)
            changes += fresh != before
            before = fresh
    assert changes >= 3


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize(
    ("kind", "arguments"),
    [("at", {"pos": "home"}), ("at", {"pos": [-6, 64, 3], "within": 3}), ("away", {"beyond": 6})],
)
def test_a_lone_place_is_watched_exactly(kind, arguments, flat):
    task = definition({"all": [{kind: arguments | {"flat": flat}}, NOT_YET]})
    watchful = make(task)
    sleeping = make(task)
    seen = set()
    for env in (watchful, sleeping):
        env.reset(seed=0)
    for tick in range(400):
        action = Action(FORWARD | JUMP if tick % 50 < 25 else FORWARD, 0, 3)
        watchful.unwrapped.episode.task.watching = True
        info = watchful.step(action)[4]
        assert sleeping.step(action)[4] == info
        seen.add(info["conditions"])
    assert seen == {"FFF", "FTF"}
