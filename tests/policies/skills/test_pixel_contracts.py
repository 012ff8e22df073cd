"""What `shelter` and `build` make of the HUD's latest dig and placing, when no block shows."""

import gymnasium as gym
import numpy as np
import pytest

from hewer.core import blueprints
from hewer.core.blocks import BLOCK
from hewer.core.options import Build, Shelter
from hewer.core.percept import Percept
from tests.stage import meadow

ROOF, SIDE = (0, 66, 0), (1, 64, 0)


class Hud:
    def __init__(self):
        env = gym.make("hewer/Sandbox-v0", obs="pixels")
        obs, info = env.reset(seed=0, options={"scene": meadow(4), "pos": [0.5, 64, 0.5]})
        self.now, self.mission = Percept(obs), info["mission"]

    def begin(self, option):
        self.test = option.success_test(self.now, self.mission)

    def passes_after(self, event=None, cell=None, block="dirt"):
        obs = dict(self.now.obs)
        if event:
            obs[event] = np.array([obs[event][0] + 1, BLOCK[block], *cell])
        self.now = Percept(obs, self.now)
        return self.test(self.now)


@pytest.fixture
def hud():
    return Hud()


def test_a_shelter_needs_a_solid_roof_and_each_dug_wall_filled(hud):
    hud.begin(Shelter(0))
    assert not hud.passes_after("last_place", ROOF, "torch")
    assert not hud.passes_after("last_dig", SIDE) and not hud.passes_after("last_place", ROOF)
    assert not hud.passes_after("last_place", SIDE) and hud.passes_after("last_place", ROOF)


def test_a_roof_that_is_dug_out_no_longer_counts(hud):
    hud.begin(Shelter(2))
    assert not hud.passes_after("last_place", ROOF) and not hud.passes_after("last_dig", ROOF)
    assert not any(hud.passes_after() for _ in range(5))
    hud.begin(Shelter(0))
    assert not hud.passes_after() and hud.passes_after("last_place", ROOF)


def test_a_hut_needs_every_block_placed_and_nothing_left_in_its_room(hud):
    hud.begin(Build("hut"))
    walls = [cell for cell, part in blueprints.site("hut", (0, 64, 0)).items() if part == "wall"]
    assert not any(hud.passes_after("last_place", cell) for cell in (*walls, (0, 65, 0)))
    assert not hud.passes_after("last_place", (0, 64, -1), "oak_door")
    assert hud.passes_after("last_dig", (0, 65, 0))
