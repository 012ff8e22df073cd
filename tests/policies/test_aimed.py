"""Options that name their cell or their mob touch that alone."""

import numpy as np
import pytest

from hewer.core.errors import HewerError
from hewer.core.options import (
    Attack,
    Build,
    Collect,
    Craft,
    Deposit,
    Dig,
    Drop,
    Equip,
    GoTo,
    Impossible,
    Place,
    Smelt,
    Use,
    Wait,
    Withdraw,
    make_option,
)
from hewer.core.percept import Percept
from hewer.eval.verdicts import verdict
from hewer.world.setup import placed_id
from tests.stage import MODES, Play, at, box, meadow, tree

modes = pytest.mark.parametrize("obs", MODES)
LOW = (-20, 58, -20)
HIGH = (20, 80, 20)


class Watched(Play):
    """Also keeps the world's events, and says which cells have changed."""

    def __init__(self, options, things=(), obs="state", ground=None, **setup):
        super().__init__(options, [*(ground or meadow()), *things], obs, **setup)
        self.before = self.truth.blocks_in(LOW, HIGH)
        self.events = []
        self.run(8000)

    def step(self):
        dead = super().step()
        self.events += self.truth.events
        return dead

    def of(self, kind):
        return [event for event in self.events if event.kind == kind]

    @property
    def changed(self):
        cells = np.argwhere(self.truth.blocks_in(LOW, HIGH) != self.before) + LOW
        return {tuple(cell) for cell in cells.tolist()}


def ring(a, b, block):
    inner = box((a[0] + 1, a[1], a[2] + 1), (b[0] - 1, b[1], b[2] - 1), "air")
    return [box(a, b, block), inner]


DIGS = {
    "in a wall of its like": ((5, 65, 1), [box((5, 64, -2), (5, 66, 3), "coal_ore")]),
    "behind its like": ((4, 64, 0), [box((3, 64, -1), (3, 66, 1), "coal_ore"), at((4, 64, 0), "coal_ore")]),
    "in the floor": ((3, 63, 2), [box((2, 63, 1), (4, 63, 3), "coal_ore")]),
    "far off": ((19, 64, -9), [at((19, 64, -9), "coal_ore")]),
    "high up": ((3, 71, 0), [at((3, 71, 0), "coal_ore")]),
}


@modes
@pytest.mark.parametrize("where", DIGS)
def test_dig_breaks_one_block_with_the_tool_for_it_and_picks_it_up(where, obs):
    cell, things = DIGS[where]
    play = Watched([Dig(*cell)], things, obs, inventory={"dirt": 9, "iron_shovel": 1, "wooden_pickaxe": 1})
    assert play.succeeded
    assert play.changed == {cell}
    assert play.truth.inventory["coal"] == 1


@modes
def test_dig_tunnels_to_a_buried_block_and_takes_whatever_falls(obs):
    rules = {"drops": {"iron_ore": "apple"}}
    play = Watched([Dig(3, 60, 0)], [at((3, 60, 0), "iron_ore")], obs, inventory={"stone_pickaxe": 1}, rules=rules)
    assert play.succeeded
    assert play.truth.inventory["apple"] == 1


@modes
@pytest.mark.parametrize(
    ("things", "reason"),
    [
        ([at((4, 64, 0), "bedrock")], "nothing breaks the bedrock"),
        ([], "only air"),
        ([at((4, 64, 0), "glass"), at((4, 65, 0), "lava")], "holds back lava"),
        ([box((3, 63, -1), (5, 65, 1), "bedrock"), at((4, 64, 0), "glass")], "the bedrock at"),
    ],
    ids=["bedrock", "air", "lava", "sealed"],
)
def test_dig_says_what_is_in_the_way(things, reason, obs):
    assert reason in Watched([Dig(4, 64, 0)], things, obs).failure


@modes
@pytest.mark.parametrize("kind", ["cow", "zombie"])
def test_attack_hits_only_the_mob_named(kind, obs):
    herd = [{"type": kind, "pos": [x + 0.5, 64, z + 0.5]} for x, z in ((0, 5), (1, 6), (0, 7), (-1, 6))]
    kit = {"diamond_sword": 1, "iron_chestplate": 1, "shield": 1, "bow": 1, "arrow": 9}
    pen = ring((-9, 64, -9), (9, 67, 9), "bedrock")
    play = Watched([Attack(id=placed_id(2))], pen, obs, entities=herd, inventory=kit, time=15_000)
    assert play.succeeded
    assert {event.id for event in play.of("hit")} == {placed_id(2)}
    assert set(play.truth.worn) == ({"iron_chestplate", "shield"} if kind == "zombie" else set())


@modes
def test_a_mob_that_cannot_be_reached_is_shot(obs):
    island = [box((-3, 63, -3), (3, 63, 3), "stone"), at((0, 63, 14), "stone")]
    setup = {"entities": [{"type": "chicken", "pos": [0.5, 64, 14.5]}], "inventory": {"bow": 1, "arrow": 6}}
    play = Watched([Attack(id=placed_id(0))], (), obs, island, **setup)
    assert play.succeeded
    assert {event.using for event in play.of("hit")} == {"bow"}


@pytest.mark.parametrize("weapon", ["bow", "wooden_axe"])
def test_the_weapon_that_the_planner_equips_is_the_one_used(weapon):
    kit = {"diamond_sword": 1, "wooden_axe": 1, "bow": 1, "arrow": 16}
    cow = [{"type": "cow", "pos": [0.5, 64, 5.5]}]
    play = Watched([Equip(weapon), Attack("cow")], entities=cow, inventory=kit)
    assert play.succeeded
    assert {event.using for event in play.of("hit")} == {weapon}


@modes
def test_a_shield_stops_arrows(obs):
    archer = [{"type": "skeleton", "pos": [0.5, 64, 14.5]}]
    corridor = ring((-1, 64, -2), (1, 67, 16), "bedrock")
    kit = {"wooden_sword": 1, "shield": 1}
    play = Watched([Attack("skeleton")], corridor, obs, entities=archer, inventory=kit, time=15_000)
    assert play.succeeded
    assert play.truth.damage_taken == 0


@modes
def test_goes_in_by_the_door_to_a_mob_just_behind_the_wall(obs):
    hut = [*ring((1, 64, -1), (3, 66, 5), "bedrock"), box((2, 64, 5), (2, 65, 5), "air"), at((1, 65, 0), "glass")]
    pig = [{"type": "pig", "pos": [2.5, 64, 0.5]}]
    steps = [Place("oak_door", 2, 64, 5), GoTo(0.5, 64, 0.5, 0.5), Attack(id=placed_id(0))]
    kit = {"iron_sword": 1, "oak_door": 1}
    assert Watched(steps, hut, obs, entities=pig, inventory=kit, yaw=-90, pitch=20).succeeded


def test_collects_carrots_from_a_field_in_a_world_without_monsters():
    field = [at((3, 63, 0), "farmland"), at((3, 64, 0), "carrots")]
    assert Watched([Collect("carrot")], field, inventory={"bone_meal": 8}).succeeded


def test_the_safety_layer_lets_a_wait_be():
    cage = ring((2, 64, -1), (4, 64, 1), "oak_fence")
    play = Watched([Wait(100)], cage, entities=[{"type": "zombie", "pos": [3.5, 64, 0.5]}], time=15_000)
    assert [(row["option"], row["ticks"]) for row in play.agent.decisions] == [("wait(100)", 100)]


@modes
def test_use_milks_the_cow_named(obs):
    cows = [{"type": "cow", "pos": [0.5, 64, z]} for z in (3.5, 7.5)]
    cows[1]["pos"][0] = 3.5
    play = Watched([Use(item="bucket", id=placed_id(1))], (), obs, entities=cows, inventory={"bucket": 1})
    assert play.succeeded
    assert [event.id for event in play.of("used")] == [placed_id(1)]


@modes
def test_farms_a_named_cell(obs):
    soil = {"x": 4, "y": 63, "z": 3}
    crop = {"x": 4, "y": 64, "z": 3}
    steps = [Use(item="wooden_hoe", **soil), Use(item="wheat_seeds", **soil), Use(item="bone_meal", **crop)]
    steps += [Use(item="bone_meal", x=6, y=64, z=3), Dig(6, 64, 3)]
    field = [box((5, 63, 2), (7, 63, 4), "farmland"), box((5, 64, 2), (7, 64, 4), "carrots")]
    play = Watched(steps, field, obs, inventory={"wooden_hoe": 1, "wheat_seeds": 1, "bone_meal": 2})
    assert play.succeeded
    assert [event.cell for event in play.of("mined")] == [(6, 64, 3)]
    assert play.truth.block_at(4, 64, 3) == "wheat"
    assert play.truth.inventory["carrot"] >= 1


@modes
def test_fills_and_empties_a_bucket_at_named_cells(obs):
    things = [at((3, 63, 0), "water"), at((5, 63, 0), "water"), at((-4, 63, 2), "air")]
    steps = [Use(item="bucket", x=5, y=63, z=0), Use(item="water_bucket", x=-4, y=63, z=2)]
    play = Watched(steps, things, obs, inventory={"bucket": 1})
    assert play.succeeded
    assert play.changed == {(5, 63, 0), (-4, 63, 2)}


@modes
def test_works_the_chest_named(obs):
    chests = [{"pos": [3, 64, z], "block": "chest", "items": {"apple": 2 + z}} for z in (0, 1, 2)]
    steps = [Withdraw("apple", 9, 3, 64, 1), Deposit("apple", 1, 3, 64, 2), Use(x=3, y=64, z=0)]
    play = Watched(steps, (), obs, blocks=chests)
    assert play.endings == [
        ("failed", "the chest at (3, 64, 1) held too little apple: 3 of 9"),
        ("succeeded", ""),
        ("succeeded", ""),
    ]
    assert [play.truth.contents_at(3, 64, z) for z in (0, 1, 2)] == [{"apple": 2}, {}, {"apple": 5}]
    assert Percept(play.obs).container[1][0] == ("apple", 2)


@modes
@pytest.mark.parametrize(
    ("cell", "things"),
    [((2, 72, 0), [box((2, 64, 0), (2, 71, 0), "bedrock")]), ((3, 68, 1), [])],
    ids=["on a tower", "in the air"],
)
def test_place_takes_its_scaffolding_down(cell, things, obs):
    play = Watched([Place("cobblestone", *cell)], things, obs, inventory={"cobblestone": 5, "oak_planks": 12})
    assert play.succeeded
    assert play.changed == {cell}
    assert [event.name for event in play.of("placed")].count("cobblestone") == 1


def solid(a, b, block):
    spans = [range(low, high + 1) for low, high in zip(a, b, strict=True)]
    return {(x, y, z): block for x in spans[0] for y in spans[1] for z in spans[2]}


def shell(a, b, block):
    """Walls and a roof."""
    return solid(a, b, block) | solid((a[0] + 1, a[1], a[2] + 1), (b[0] - 1, b[1] - 1, b[2] - 1), "air")


PLANS = {
    "a sealed room around the player": shell((-2, 64, -2), (2, 66, 2), "cobblestone"),
    "a house": shell((3, 64, 3), (7, 67, 7), "planks")
    | {(5, 64, 3): "oak_door", (5, 65, 3): "oak_door", (4, 65, 5): "torch", (7, 65, 5): "glass"},
    "a tower": solid((3, 64, 0), (3, 72, 0), "cobblestone"),
    "an arch": solid((3, 64, -2), (3, 68, 2), "cobblestone") | solid((3, 64, -1), (3, 67, 1), "air"),
    "a pen": solid((-2, 64, -2), (2, 64, 2), "oak_fence")
    | solid((-1, 64, -1), (1, 64, 1), "air")
    | {(2, 64, 0): "oak_fence_gate"},
    "a sunken floor": solid((2, 63, 2), (4, 63, 4), "planks") | {(3, 63, 3): "air"},
}
KIT = {"cobblestone": 64, "oak_planks": 80, "dirt": 12, "oak_door": 1, "torch": 1, "glass": 1}
KIT |= {"oak_fence": 15, "oak_fence_gate": 1}


def building(plan):
    return Build(cells=[[*cell, block] for cell, block in plan.items()])


@modes
@pytest.mark.parametrize("name", PLANS)
def test_builds_a_list_of_cells_and_nothing_else(name, obs):
    plan = PLANS[name]
    play = Watched([building(plan), GoTo(-6.5, 64, -6.5, spare="all")], (), obs, inventory=KIT)
    assert play.succeeded
    # Grass turns to dirt under a block.
    assert {cell for cell in play.changed - set(plan) if play.truth.block_at(*cell) != "dirt" or cell[1] > 63} == set()


@modes
def test_builds_out_over_the_void(obs):
    plan = solid((2, 63, 0), (6, 63, 1), "oak_planks")
    play = Watched([building(plan)], (), obs, [box((-1, 63, -1), (1, 63, 1), "bedrock")], inventory={"oak_planks": 10})
    assert play.succeeded


@modes
def test_build_says_what_it_lacks(obs):
    play = Watched([building(solid((2, 64, 3), (4, 64, 3), "glass"))], (), obs, inventory={"glass": 1})
    assert play.failure == "needs 3 glass and has 1"
    assert not play.changed


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([], "must be a list"),
        ([[0, 64, 0]], r"each cell is \[x, y, z, block\]"),
        ([[0, 64, 0, "stick"]], "stick is not a block"),
        ([[0, 64, 0, "dirt"], [0, 64, 0, "air"]], "both dirt and air"),
        ([[0, 64, 0, "dirt"], [99, 64, 0, "dirt"]], "span 48"),
        ([[0, 64, 0, "dirt"]] * 513, "512 cells at most"),
    ],
)
def test_a_bad_list_of_cells_gets_one_line(cells, message):
    with pytest.raises(HewerError, match=message):
        make_option({"option": "build", "cells": cells})


@modes
@pytest.mark.parametrize("spare", [None, "leaves", "all"])
def test_walks_round_a_hedge(spare, obs):
    play = Watched([GoTo(6.5, 64, 0.5, spare=spare)], [box((3, 64, -7), (3, 66, 7), "oak_leaves")], obs)
    assert play.succeeded
    assert not play.of("mined")


@modes
def test_says_what_it_was_told_to_spare(obs):
    hedge = [box((-3, 63, -3), (3, 63, 3), "bedrock"), *ring((-2, 64, -2), (2, 67, 2), "oak_leaves")]
    play = Watched([GoTo(6.5, 64, 0.5, spare="Leaves")], hedge, obs)
    assert "the oak_leaves at (2, 65, 0), which is to be spared, is in the way" in play.failure
    assert not play.changed


@modes
def test_collects_logs_and_spares_the_leaves(obs):
    play = Watched([Collect("log", 4, spare="leaves")], [*tree(5, 5), *tree(-6, 4)], obs)
    assert play.succeeded
    assert {event.name for event in play.of("mined")} == {"oak_log"}


def corridor(*things):
    return [box((-2, 55, -2), (12, 68, 2), "bedrock"), box((-1, 64, -1), (11, 67, 1), "air"), *things]


HAZARDS = {
    "a gate": corridor(box((4, 64, -1), (4, 64, 1), "oak_fence"), at((4, 64, 1), "oak_fence_gate")),
    "lava": corridor(box((4, 63, -1), (6, 63, 1), "lava")),
    "a chasm": corridor(box((4, 56, -1), (7, 63, 1), "air")),
    "a pit": corridor(box((-1, 64, -1), (11, 72, 1), "air"), box((3, 64, -1), (11, 67, 1), "bedrock")),
    "the void": [box((-1, 63, -1), (1, 63, 1), "bedrock"), box((8, 63, -1), (11, 63, 1), "bedrock")],
}


@modes
@pytest.mark.parametrize("hazard", HAZARDS)
def test_gets_past_with_the_blocks_in_hand(hazard, obs):
    play = Watched([GoTo(10.5, None, 0.5, 1)], (), obs, HAZARDS[hazard], inventory={"oak_planks": 8})
    assert play.succeeded
    assert play.truth.damage_taken == 0


@modes
@pytest.mark.parametrize(("hazard", "reason"), [("lava", "the lava at"), ("the void", "a drop at")])
def test_with_no_blocks_it_stops_short(hazard, reason, obs):
    play = Watched([GoTo(10.5, None, 0.5, 1)], (), obs, HAZARDS[hazard])
    assert reason in play.failure
    assert "no block is held" in play.failure
    assert play.truth.damage_taken == 0


@modes
def test_dig_crosses_a_gap_and_keeps_the_way_back(obs):
    steps = [Dig(10, 64, 0), GoTo(0.5, 64, 0.5, 1)]
    play = Watched(steps, [at((10, 64, 0), "oak_log")], obs, HAZARDS["the void"], inventory={"dirt": 7})
    assert play.succeeded
    assert play.truth.inventory["oak_log"] == 1


@modes
def test_build_spends_nothing_that_it_could_not_get_back(obs):
    play = Watched([building(solid((3, 64, 3), (3, 69, 3), "cobblestone"))], (), obs, inventory={"cobblestone": 6})
    assert "it takes scaffolding to reach it, and no block can be spared" in play.failure
    assert play.truth.inventory == {"cobblestone": 3}


def test_craft_stops_when_something_else_comes_out():
    play = Watched([Craft("stick", 16)], inventory={"oak_planks": 8}, rules={"crafts": {"stick": "apple"}})
    assert play.failure == "the recipe for stick gave 4 apple instead"
    assert play.truth.inventory["oak_planks"] == 6


def test_smelt_stops_when_something_else_comes_out():
    kit = {"furnace": 1, "iron_ore": 5, "coal": 1}
    play = Watched([Smelt("iron_ore", 5)], inventory=kit, rules={"smelts": {"iron_ingot": "apple"}})
    assert play.failure == "smelting iron_ore gave apple instead of iron_ingot"
    assert play.truth.inventory == {"iron_ore": 4, "apple": 1}


def test_equips_and_drops():
    steps = [Equip("iron_boots"), Equip("log"), Drop("dirt", 70), Wait(80)]
    play = Watched(
        steps, [box((-3, 64, 1), (3, 66, 1), "bedrock")], inventory={"dirt": 80, "oak_log": 1, "iron_boots": 1}
    )
    assert play.succeeded
    assert (play.truth.worn, play.truth.held, play.truth.inventory["dirt"]) == (["iron_boots"], "oak_log", 10)


def test_impossible_succeeds_by_ending_the_episode():
    play = Watched([Impossible()])
    play.agent.close(play.obs)
    (row,) = play.agent.decisions
    assert (row["status"], verdict(row["claim"], play.truth)) == ("succeeded", True)


@pytest.mark.parametrize(
    "option", [Dig(2, 63, 0), Place("dirt", 2, 66, 0), Use(x=0, y=64, z=3), Build(cells=[[2, 64, 0, "dirt"]])], ids=str
)
def test_success_shows_on_the_hud_alone(option):
    play = Play([option, Wait(5)], [*meadow(), at((0, 64, 3), "chest")], inventory={"dirt": 9})
    now = None
    passed = []
    while not play.agent.done:
        now = Percept({key: play.obs[key] for key in play.obs if key not in ("blocks", "entities", "crosshair")}, now)
        if not now.tick:
            test = option.success_test(now, play.agent.supervisor.mission)
        passed.append(test(now))
        play.step()
    assert play.succeeded
    assert not passed[0] and passed[-1]


@modes
def test_a_click_counts_straight_after_another(obs):
    door = [at((2, 64, 0), "oak_door")]
    play = Watched([Use(x=2, y=64, z=0)] * 3, door, obs)
    assert play.succeeded and len(play.of("used")) == 3


@modes
def test_build_uses_again_what_it_clears(obs):
    swapped = Build(cells=[[3, 64, 0, "cobblestone"], [3, 64, 4, "oak_planks"]])
    things = [at((3, 64, 0), "oak_planks"), at((3, 64, 4), "cobblestone")]
    assert Watched([swapped], things, obs, inventory={"wooden_pickaxe": 1}, yaw=-60).succeeded
    assert "needs 1 cobblestone" in Watched([swapped], things, obs, yaw=-60).failure


def test_dig_soon_gives_up_a_drop_that_it_cannot_reach():
    shelf = [box((2, 64, -1), (4, 67, 1), "bedrock"), at((2, 68, 0), "oak_planks"), at((0, 64, 0), "air")]
    play = Watched([Dig(2, 68, 0)], shelf, inventory={"iron_axe": 1})
    assert play.succeeded and play.truth.tick < 200


@modes
@pytest.mark.parametrize("item", ["cobblestone", "white_wool"])
def test_collect_soon_gives_up_in_an_arena_and_names_the_block_that_it_leaves(item, obs):
    things = [*ring((-8, 64, -8), (8, 66, 8), "bedrock"), at((0, 64, 4), item)]
    ground = [box((-20, 60, -20), (20, 60, 20), "bedrock"), box((-20, 61, -20), (20, 63, 20), "dirt")]
    play = Watched([Collect(item)], things, obs, ground, inventory={"wooden_pickaxe": 1, "dirt": 16})
    assert "inside these walls" in play.failure and "built at (0, 64, 4), use dig" in play.failure
    assert not play.changed and play.truth.tick < 300


def test_attack_goes_straight_to_the_door_of_a_walled_off_mob():
    den = [*ring((8, 64, -3), (14, 66, 3), "bedrock"), box((8, 67, -3), (14, 67, 3), "bedrock")]
    den += [box((11, 64, 3), (11, 65, 3), "air"), at((11, 64, 3), "oak_door")]
    zombie = {"type": "zombie", "pos": [11.5, 64, 0.5]}
    play = Watched([Attack(id=placed_id(0))], den, entities=[zombie], inventory={"iron_sword": 1})
    assert play.succeeded and play.truth.tick < 170


LAKE = [box((-9, 60, -9), (15, 62, 9), "lava"), box((-1, 60, -1), (1, 63, 1), "bedrock")]


@modes
def test_a_bridge_over_lava_is_left_standing(obs):
    island = [box((4, 60, -1), (6, 63, 1), "bedrock"), box((5, 64, 0), (5, 65, 0), "oak_log")]
    play = Watched([Dig(5, 65, 0), Dig(5, 64, 0)], island, obs, LAKE, inventory={"oak_planks": 2, "iron_axe": 1})
    assert play.succeeded and play.truth.inventory["oak_log"] == 2


def test_with_too_few_blocks_to_cross_it_bridges_to_within_reach():
    island = [box((7, 60, -1), (9, 63, 1), "bedrock"), {"pos": [8, 64, 0], "block": "chest", "items": {"coal": 1}}]
    play = Watched([Withdraw("coal", 1, 8, 64, 0)], island, ground=LAKE, inventory={"oak_planks": 4})
    assert play.succeeded and play.truth.damage_taken == 0
