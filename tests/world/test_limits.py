"""A world's limits lose as little as they can, and never in silence."""

import math

import numpy as np
import pytest

from hewer.core.blocks import AIR, BLOCK
from hewer.core.errors import HewerError
from hewer.core.rules import ITEM
from hewer.world import state
from hewer.world.chunks.scene_boxes import states_at
from hewer.world.mechanics.initial_spawn import add_entity
from hewer.world.setup import Setup
from tests.world.playing import FLOOR, Play, box


def crowd(play, item):
    """Fill the world's list with drops, far from the player and too far apart to merge."""
    for n in range(state.MAX_ENTITIES - play.record["bodies_used"]):
        add_entity(play.worlds.data, 0, state.ITEM, n % 20 + 10.5, 64.0, n // 20 + 10.5, ITEM[item], 1)


def test_a_great_fall_of_sand_loses_nothing():
    diamond = {"type": "item", "item": "diamond", "pos": [-9.5, 64, -9.5]}
    play = Play(box("sand", (2, 73, 2), (31, 75, 31)), entities=[diamond], pos=[-5.5, 64, 0.5])
    play.record["timers"][0], play.record["timers_used"] = (0, 16, 73, 16), 1
    play.wait(800)
    cells = [play.truth.block_at(x, y, z) for x in range(2, 32) for z in range(2, 32) for y in range(64, 76)]
    assert cells.count("sand") + play.loot().get("sand", 0) == 2700 and play.loot()["diamond"] == 1
    assert not any(play.truth.block_at(x, 73, z) == "sand" for x in range(2, 32) for z in range(2, 32))
    assert play.truth.limits_met == ["entities"]


def test_a_full_world_gives_up_its_cheapest_drop():
    play = Play(inventory={"iron_ingot": 1}, entities=[{"type": "item", "item": "diamond", "pos": [-9.5, 64, -9.5]}])
    crowd(play, "dirt")
    assert play.truth.limits_met == []
    play.do("discard iron_ingot")
    assert (play.loot()["diamond"], play.loot()["iron_ingot"], play.truth.limits_met) == (1, 1, ["entities"])


def test_dirt_never_takes_a_diamonds_place():
    play = Play(inventory={"dirt": 1})
    crowd(play, "diamond")
    play.do("discard dirt")
    assert play.loot() == {"diamond": state.MAX_ENTITIES - 1} and play.truth.limits_met == ["entities"]


def test_in_a_full_world_a_drop_joins_one_nearby():
    play = Play(inventory={"diamond": 1})
    crowd(play, "diamond")
    play.teleport(7.5, 64, 10.5)
    play.do("discard diamond")
    assert play.loot() == {"diamond": state.MAX_ENTITIES}


def test_a_chest_is_refused_only_when_every_other_holds_something():
    play = Play(box("chest", (0, 64, 2)), inventory={"dirt": 2})
    boxes = play.record["containers"]
    boxes["kind"], boxes["x"], boxes["slots"]["item"][:, 0], boxes["slots"]["n"][:, 0] = state.CHEST, 9, 1, 1
    play.record["containers_used"] = len(boxes)
    full = play.worlds.save(0)
    play.do("deposit dirt")
    assert play.truth.inventory == {"dirt": 2} and play.truth.limits_met == ["containers"]
    play.worlds.load(0, full)
    boxes["slots"][7] = 0
    play.do("deposit dirt")
    assert play.truth.contents_at(0, 64, 2) == {"dirt": 2} and play.truth.limits_met == []


def test_a_timer_that_does_not_fit_is_reported():
    play = Play(inventory={"water_bucket": 1})
    play.record["timers"]["due"], play.record["timers_used"] = 10**6, state.MAX_TIMERS
    play.use(0.5, 64, 2.5)
    assert play.truth.limits_met == ["timers"]


@pytest.mark.parametrize(
    "scene",
    [
        [box("chest", (0, 64, 0), (17, 64, 14))],
        [box("furnace" if n % 2 else "chest", (n, 64, 0)) for n in range(257)],
        [box("wheat", (0, 64, 0), (64, 64, 64))],
        [box("oak_sapling", (-(10**7), 0, -(10**7)), (10**7, 127, 10**7))],
    ],
)
def test_a_scene_past_the_limits_is_refused(scene):
    with pytest.raises(HewerError, match="has room for"):
        Setup.parse({"scene": [FLOOR, *scene]})


def test_what_a_later_box_hides_does_not_count():
    Setup.parse({"scene": [box("chest", (0, 64, 0), (17, 64, 14))] * 2 + [box("air", (0, 64, 0), (17, 64, 0))]})


def test_the_last_box_over_a_cell_gives_its_state():
    random = np.random.default_rng(0)
    corners = random.integers(-6, 6, (60, 3))
    boxes = np.column_stack((corners, corners + random.integers(0, 4, (60, 3)), random.integers(1, 99, 60)))
    cells = random.integers(-7, 9, (500, 3))
    for cell, found in zip(cells, states_at(boxes, cells), strict=True):
        assert found == [AIR, *(row[6] for row in boxes if (row[:3] <= cell).all() and (cell <= row[3:6]).all())][-1]


def test_each_of_ten_thousand_ladders_finds_its_wall():
    ladders = [box("ladder", (x, y, 4)) for x in range(100) for y in range(100)]
    scene = Setup.parse({"scene": [box("stone", (0, 0, 5), (99, 99, 5)), *ladders]}).scene
    assert len(set(scene[1:, 6])) == 1 and scene[1, 6] != BLOCK["ladder"]


@pytest.mark.parametrize("place", [(math.nan, 1, 1), (1, math.inf, 1), (1, 1, -1e300)])
def test_a_place_that_is_nowhere_is_refused(place):
    with pytest.raises(HewerError, match="a place is"):
        Play().truth.block_at(*place)
