import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file

from hewer.core import action as keys
from hewer.core.action import NOOP
from hewer.core.options import Attack, Collect, Craft, Eat, Explore, Flee, GoTo, Place, Shelter, Smelt
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.visual.version_1 import Version1Player, Version1Policy, features
from tests.stage import Play, meadow

STORED = Path(__file__).parents[2] / "stored/version-1/dagger/policy.safetensors"


@pytest.fixture(scope="module")
def stored():
    with safe_open(STORED, "pt") as file:
        card = json.loads(file.metadata()["hewer"])
    policy = Version1Policy(**card["shape"])
    policy.load_state_dict(load_file(STORED))
    return policy, card


class Playing(SkillController):
    def __init__(self, player):
        self.player = player

    def reset(self, mission):
        super().reset(mission)
        self.player.reset(mission)

    def perform(self, now, cue):
        return self.player.act(now, cue)


class StandIn(Version1Player):
    """Notes what the network would be asked. It builds underfoot, digs there, or uses what is there."""

    def __init__(self):
        super().__init__(Version1Policy(size=16, channels=2, width=4), {}, 0)
        self.asked = {}

    def _decide(self, now, skill, target):
        self.asked.setdefault((skill, target), (now.held, self._course.way))
        if now.pitch < 89:
            return NOOP._replace(pitch=10)
        use = keys.USE * (now.tick % 2)
        return NOOP._replace(buttons={"place": keys.JUMP | use, "collect": keys.ATTACK, "reach": use}.get(skill, 0))


def asked(options, ticks=600, **setup):
    player = StandIn()
    return Play(options, meadow(), controller=Playing(player), **setup).run(ticks), player.asked


def test_its_logits_are_those_of_the_release_that_wrote_it(stored):
    policy, _ = stored
    random, state = np.random.default_rng(0), policy.memory.initial_state(1)
    for tick in range(6):
        image, hud = random.integers(0, 256, (16, 16, 3), np.uint8), random.normal(size=31).astype(np.float32)
        out, state = policy(torch.tensor(image), tick % 5, tick + 1, torch.tensor(hud), state)
    buttons = [-2.51115, -14.763, -11.49398, -12.43715, -11.07509, -10.79901]
    camera = [-6.37599, -4.38415, -5.65165, -4.22712, -5.57559, -4.56551]
    assert out.buttons[0, 0, ::1500].tolist() == pytest.approx(buttons, abs=1e-4)
    assert out.camera[0, 0, ::24].tolist() == pytest.approx(camera, abs=1e-4)


def test_its_features_are_those_of_that_release():
    now = SimpleNamespace(x=3.3, y=64.0, z=-7.8, yaw=40.0, pitch=20.0, moved=(0.1, -0.08, 0.05), charge=0.5, air=100)
    vars(now).update(on_ground=True, in_water=False, held="dirt")
    body = [0.4444, 0.6823, -1, -0.1299, -0.5437, -0.24, 0.1069, 1, 0, 0.5, 1]
    way = [-0.9677, 0.2522, -1, -0.6579, 0.3936, 0.4621, 0.3817, -0.7119, 1]
    assert features(now, (6, 66, -4), 700) == pytest.approx([*body, *way, 0, 0, 0, 2, *[0] * 7], abs=1e-4)


def test_it_plays_the_same_from_the_same_seed(stored):
    policy = Version1Policy(**stored[1]["shape"] | {"obs": "visible", "size": 64})

    def actions():
        play = Play([Collect("log")], meadow(), "visible", controller=Playing(Version1Player(policy, {}, 1.0)))
        return [(play.step(), play.action.tolist())[1] for _ in range(20)]

    first = actions()
    assert first == actions() and len(set(map(tuple, first))) > 1


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        (Collect("log"), None),
        (Craft("stick"), None),
        (Collect("sand"), "never trained to collect sand"),
        (Explore(), "never trained to travel"),
        (Collect("wheat"), "collects only"),
        (Place("dirt"), "places only"),
        (Attack(id=3), "by its id"),
        (Collect("log", spare=("dirt",)), "cannot spare"),
        (Shelter(), "cannot shelter"),
    ],
    ids=str,
)
def test_it_refuses_what_it_never_learned(stored, option, reason):
    refusal = Version1Player(*stored, 0.5).cannot(option)
    assert refusal is None if reason is None else reason in refusal


@pytest.mark.parametrize(
    ("option", "skill", "held", "way"),
    [
        (Collect("log"), ("collect", "log"), "stone_axe", (0.5, 64, 1000.5)),
        (Collect("cobblestone"), ("collect", "cobblestone"), "stone_pickaxe", (0.5, 64, 1000.5)),
        (Attack(), ("attack", "monster"), "stone_axe", (0.5, 64, 1000.5)),
        (Attack("cow"), ("attack", "cow"), "stone_axe", (0.5, 64, 1000.5)),
        (GoTo(9, 70, 5), ("travel", "none"), "dirt", (9, 70, 5)),
        (Explore(9, heading=90), ("travel", "none"), "dirt", (-999.5, 64, 0.5)),
        (Flee(), ("travel", "none"), "dirt", (0.5, 64, -999.5)),
    ],
    ids=str,
)
def test_a_goal_becomes_the_skill_that_it_was(option, skill, held, way):
    _, skills = asked([option], 3, inventory={"stick": 1, "dirt": 1, "stone_axe": 1, "stone_pickaxe": 1}, yaw=0)
    assert skills == {skill: (held, pytest.approx(way, abs=1e-3))}


def test_it_places_uses_and_takes_back_its_stations_and_eats():
    options = [Craft("furnace"), Collect("crafting_table"), Smelt("iron_ore"), Eat()]
    kit = {"crafting_table": 1, "cobblestone": 8, "iron_ore": 1, "coal": 1, "apple": 1}
    play, skills = asked(options, inventory=kit, food=10)
    assert play.succeeded and play.truth.inventory == {"crafting_table": 1, "iron_ingot": 1}
    tasks = [("place", "crafting_table"), ("collect", "crafting_table"), ("place", "furnace"), ("reach", "furnace")]
    assert list(skills) == tasks


def test_it_gives_up_the_search_for_a_table():
    assert "no crafting_table" in asked([Craft("furnace")], inventory={"cobblestone": 8})[0].failure
