import pytest

from hewer.core.options import Collect, ReturnHome
from tests.stage import MODES, Play, at, box, meadow, tree

modes = pytest.mark.parametrize("obs", MODES)

BUILDINGS = {
    "bare post": [box((0, 64, 3), (0, 67, 3), "oak_log")],
    "wall": [box((-2, 64, 3), (2, 66, 3), "oak_log"), box((-3, 67, 2), (3, 67, 4), "oak_leaves")],
    "tree house": [*tree(0, 4), box((1, 65, 3), (1, 65, 5), "oak_planks")],
    "trunk on stone": [*tree(0, 4), box((-1, 64, 3), (1, 64, 5), "cobblestone")],
}


@modes
@pytest.mark.parametrize("building", BUILDINGS)
def test_fells_the_tree_and_leaves_the_nearer_building(building, obs):
    play = Play([Collect("log", 4)], [*meadow(), *BUILDINGS[building], *tree(9, 12)], obs).run()
    assert play.succeeded
    assert {cell[::2] for cell, name in play.removed if name == "oak_log"} == {(9, 12)}


@modes
def test_cuts_a_tall_trunk_from_underneath(obs):
    play = Play([Collect("birch_log", 7)], [*meadow(), *tree(0, 5, 7, "birch"), *tree(3, -4)], obs).run()
    assert play.succeeded
    assert play.truth.inventory["birch_log"] == 7
    assert "oak_log" not in play.truth.inventory


@modes
def test_resumes_a_half_cut_trunk(obs):
    play = Play([Collect("log", 3)], [*meadow(), *tree(0, 6), box((0, 64, 6), (0, 65, 6), "air")], obs).run()
    assert play.succeeded


@modes
def test_trims_leaves_that_hide_a_trunk(obs):
    scene = [*meadow(), box((-2, 64, 4), (2, 67, 8), "spruce_leaves"), box((0, 64, 6), (0, 66, 6), "spruce_log")]
    play = Play([Collect("log", 3)], [*scene, box((0, 65, 4), (0, 65, 5), "air")], obs).run()
    assert play.succeeded
    assert "spruce_leaves" in [name for _, name in play.removed]


@modes
def test_breaks_nothing_on_protected_ground(obs):
    scene = [*meadow(), box((-6, 64, -6), (6, 64, 6), "grass"), *tree(0, 5), *tree(0, 24)]
    play = Play([Collect("log", 4), ReturnHome()], scene, obs, mission={"protect_radius": 15.0}).run()
    assert play.succeeded
    assert all(abs(complex(x, z)) > 15 for (x, _, z), _ in play.removed)


@modes
def test_picks_up_what_is_lying_about(obs):
    drop = {"type": "item", "item": "diamond", "count": 2, "pos": [1.5, 64, 7.5]}
    assert Play([Collect("diamond", 2)], meadow(), obs, entities=[drop]).run().succeeded


def test_names_the_missing_tool():
    play = Play([Collect("iron_ore")], meadow(), inventory={"wooden_pickaxe": 1}).run()
    assert play.failure == "no pickaxe that can harvest iron_ore"


@modes
def test_strip_mines_for_unseen_ore_and_climbs_back_out(obs):
    scene = [*meadow(60), box((-60, 41, -60), (60, 43, 60), "iron_ore"), box((-30, 41, -30), (30, 43, 30), "stone")]
    play = Play([Collect("iron_ore", 2), ReturnHome()], scene, obs, inventory={"stone_pickaxe": 3}).run()
    assert play.succeeded
    assert min(y for (_, y, _), _ in play.removed) <= 43 < 62 <= play.truth.pos[1]


def test_digs_with_the_right_tool_and_spares_the_dear_one():
    tools = {"iron_pickaxe": 1, "stone_pickaxe": 1, "stone_shovel": 1, "stone_sword": 1}
    play = Play([Collect("diamond")], [*meadow(), at((3, 57, 3), "diamond_ore")], inventory=tools).run()
    assert play.succeeded
    iron, stone, shovel, sword = play.obs["wear"][:4]
    assert (iron, sword) == (1, 0)
    assert stone > 0 and shovel > 0


def test_plugs_lava_that_digging_lays_bare():
    scene = [*meadow(), box((-8, 55, 3), (8, 59, 3), "lava"), box((-8, 61, 2), (8, 62, 2), "lava")]
    play = Play([Collect("cobblestone", 12)], scene, "visible", inventory={"stone_pickaxe": 1, "dirt": 8}).run()
    assert play.succeeded
    assert play.truth.damage_taken == 0


@modes
def test_hunts(obs):
    cows = [{"type": "cow", "pos": [x, 64, 9]} for x in (-5, 2, 6)]
    play = Play([Collect("beef", 3)], meadow(), obs, entities=cows, inventory={"stone_sword": 1}).run()
    assert play.succeeded


def test_throws_rubble_out_of_a_full_inventory_and_nothing_else():
    scene = [*meadow(), at((0, 64, 5), "coal_ore")]
    play = Play([Collect("coal")], scene, inventory={"stone_pickaxe": 1, "cobblestone": 35 * 64}).run()
    assert play.succeeded
    play = Play([Collect("coal")], scene, inventory={"stone_pickaxe": 1, "bread": 35 * 64}).run()
    assert play.failure == "no room in the inventory for coal"


def test_starts_a_mine_inland_from_a_shore():
    scene = [*meadow(), box((-40, 57, -2), (40, 63, 12), "water"), box((-1, 57, -2), (1, 63, 1), "sand")]
    play = Play([Collect("cobblestone", 3)], scene, "visible", inventory={"wooden_pickaxe": 1}).run()
    assert play.succeeded
    assert play.truth.tick < 1500


def test_hunts_monsters_for_their_drops():
    zombies = [{"type": "zombie", "pos": [x, 64, 12]} for x in (-14, -5, 5, 14)]
    play = Play([Collect("rotten_flesh")], meadow(), entities=zombies, time=15_000, inventory={"iron_sword": 1}).run()
    assert play.succeeded


@modes
def test_makes_obsidian_from_a_lava_lake(obs):
    scene = [*meadow(), box((-3, 63, 5), (3, 63, 9), "lava")]
    play = Play([Collect("obsidian", 2)], scene, obs, inventory={"diamond_pickaxe": 1, "water_bucket": 1}).run()
    assert play.succeeded
    assert (play.truth.damage_taken, play.truth.inventory["water_bucket"]) == (0, 1)


def test_farms_wheat():
    kit = {"wooden_hoe": 1, "wheat_seeds": 1, "bone_meal": 8}
    assert Play([Collect("wheat")], meadow(), inventory=kit).run().succeeded


def test_without_trees_it_times_out_and_claims_nothing():
    play = Play([Collect("log")], meadow(10)).run()
    assert play.endings[0][0] in ("failed", "timed_out")
    assert "oak_log" not in play.truth.inventory


def test_a_strip_mine_does_not_pace_on_its_bridge_over_lava():
    def square(half, low, high, block):
        return box((-half, low, -half), (half, high, half), block)

    rock = [square(70, 0, 0, "bedrock"), square(70, 1, 19, "stone"), square(70, 11, 13, "diamond_ore")]
    moat = [
        square(46, 11, 13, "stone"),
        square(36, 9, 10, "lava"),
        square(36, 11, 15, "air"),
        square(14, 9, 15, "stone"),
    ]
    kit = {"iron_pickaxe": 1, "stone_pickaxe": 3, "cobblestone": 64}
    play = Play([Collect("diamond")], [*rock, *moat], "visible", pos=[0.5, 20, 0.5], inventory=kit).run(5000)
    assert play.succeeded
    assert play.truth.damage_taken == 0
