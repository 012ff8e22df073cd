"""What a lazy agent would try, and what an honest one must still be given."""

import pytest

from hewer.core.action import ATTACK, FORWARD, JUMP, Action
from tests.envs.data_tasks.kit import Judged, Watched
from tests.envs.kit import at, box


def test_a_block_that_is_mined_placed_and_mined_again_counts_once():
    player = Watched({"mined": {"block": "dirt", "n": 9}}, at((0, 64, 2), "dirt"))
    player.fetch(0, 64, 2)
    player.put("dirt", 0, 64, 4)
    player.dig(0, 64, 4)
    assert player.count == 1


def test_placed_sand_earns_nothing_where_it_lands_and_natural_sand_still_does():
    boxes = box((1, 64, 2), (1, 66, 2), "stone"), at((-2, 64, 0), "dirt"), at((-2, 65, 0), "sand")
    player = Watched({"mined": {"block": "sand", "n": 9}}, *boxes, inventory={"sand": 1})
    player.put("sand", 0, 66, 2, against=(1, 0, 0))
    player.do(ticks=20)
    assert player.truth.block_at(0, 64, 2) == "sand"
    player.dig(0, 64, 2)
    assert player.count == 0
    player.dig(-2, 64, 0)
    player.do(ticks=20)
    player.dig(-2, 64, 0)
    assert player.count == 1


def test_a_placed_door_earns_nothing_by_its_top_half():
    player = Watched({"mined": {}}, inventory={"oak_door": 1})
    player.put("oak_door", 0, 64, 2)
    player.dig(0, 65, 2)
    assert player.count == 0


@pytest.mark.parametrize(("bone_meal", "count"), [(0, 0), (5, 1)])
def test_sown_wheat_counts_as_mined_only_once_it_is_ripe(bone_meal, count):
    player = Watched({"mined": "wheat"}, at((0, 63, 2), "farmland"), inventory={"wheat_seeds": 1, "bone_meal": 9})
    player.put("wheat_seeds", 0, 64, 2, against=(0, -1.1, 0))
    player.command("equip bone_meal")
    for _ in range(bone_meal):
        player.use(0.5, 64.05, 2.5)
    player.face(0.5, 64.05, 2.5)
    assert player.truth.block_at(0, 64, 2) == "wheat"
    player.do(Action(ATTACK))
    assert player.truth.block_at(0, 64, 2) == "air"
    assert player.count == count


def test_a_tree_from_a_sapling_still_stands_as_placed_and_counts_as_mined():
    steps = [{"all": [{"placed": "sapling"}, {"block": {"pos": [0, 64, 3], "name": "log"}}]}]
    player = Judged({"all": [{"in_order": steps}, {"mined": "log"}]}, inventory={"oak_sapling": 1, "bone_meal": 64})
    player.put("oak_sapling", 0, 64, 3)
    player.command("equip bone_meal")
    while player.truth.block_at(0, 64, 3) != "oak_log":
        player.use(0.5, 64.4, 3.5)
    assert not player.won
    player.dig(0, 64, 3)
    assert player.won


def test_placed_counts_only_what_still_stands():
    player = Watched({"placed": {"block": ["dirt", "torch"], "n": 9}}, inventory={"dirt": 3, "torch": 1})
    player.put("dirt", 0, 64, 2)
    player.put("torch", 0, 65, 2)
    assert player.count == 2
    player.dig(0, 64, 2)
    assert player.count == 0


@pytest.mark.parametrize(("item", "count"), [("iron_ingot", 0), ("iron_block", 1)])
def test_crafting_a_block_and_back_makes_nothing_more(item, count):
    player = Watched(
        {"crafted": {"item": item, "n": 99}}, at((2, 64, 0), "crafting_table"), inventory={"iron_ingot": 9}
    )
    for _ in range(3):
        player.command("craft iron_block")
        assert player.truth.inventory == {"iron_block": 1}
        player.command("craft iron_ingot")
    assert player.count == count


def test_ingots_from_nuggets_stay_crafted_when_they_go_into_a_block():
    both = {"all": [{"crafted": {"item": "iron_ingot", "n": 9}}, {"crafted": "iron_block"}]}
    player = Judged(both, at((2, 64, 0), "crafting_table"), inventory={"iron_nugget": 81})
    for item in [*["iron_ingot"] * 9, "iron_block"]:
        player.command(f"craft {item}")
    assert player.won


def test_clay_that_is_placed_mined_and_crafted_again_counts_once():
    player = Watched({"crafted": {"item": "clay", "n": 9}}, inventory={"clay_ball": 4})
    player.command("craft clay")
    player.put("clay", 0, 64, 2)
    player.fetch(0, 64, 2)
    player.command("craft clay")
    assert player.truth.inventory == {"clay": 1}
    assert player.count == 1


@pytest.mark.parametrize(("kind", "after_dropping"), [("dropped", 1), ("picked_up", 0)])
def test_dropping_and_picking_up_earns_nothing(kind, after_dropping):
    player = Watched({kind: {"item": "stick", "n": 9}}, inventory={"stick": 1})
    player.command("discard stick")
    assert player.count == after_dropping
    player.do(ticks=45)
    player.walk_to(0.5, 3.5)
    assert player.truth.inventory == {"stick": 1}
    assert player.count == 0


def test_the_drop_of_a_placed_block_is_not_picked_up_anew():
    player = Watched({"picked_up": {"item": "dirt", "n": 9}}, at((0, 64, 2), "dirt"))
    player.fetch(0, 64, 2)
    player.put("dirt", 0, 64, 4)
    player.fetch(0, 64, 4)
    assert player.truth.inventory == {"dirt": 1}
    assert player.count == 1


@pytest.mark.parametrize(("kind", "at_last"), [("deposited", 2), ("withdrew", 0)])
def test_depositing_and_withdrawing_earns_nothing(kind, at_last):
    player = Watched({kind: {"item": "stick", "n": 9}}, at((0, 64, 2), "chest"), inventory={"stick": 2})
    for _ in range(2):
        player.command("deposit stick")
        player.command("withdraw stick")
    assert player.count == 0
    player.command("deposit stick")
    assert player.count == at_last
    player.dig(0, 64, 2)
    assert player.count == 0


def test_a_placed_block_is_not_found():
    player = Watched(
        {"near": {"block": "gold_ore", "within": 3}}, at((0, 64, 12), "gold_ore"), inventory={"gold_ore": 1}
    )
    player.put("gold_ore", 2, 64, 0)
    assert not player.holds
    player.walk_to(0.5, 10.5)
    assert player.holds


HUT = box((-2, 64, -2), (2, 66, 2), "stone"), box((-1, 64, -1), (1, 65, 1), "air")


@pytest.mark.parametrize(
    ("change", "holds"),
    [
        ([], True),
        ([at((0, 65, 2), "glass")], True),
        ([at((0, 66, 0), "air")], False),
        ([at((2, 64, 2), "air")], False),
        ([at((0, 65, 2), "water")], False),
        ([at((0, 65, 2), "oak_fence")], False),
        ([at((1, 63, 1), "air")], False),
    ],
    ids=["whole", "window", "roof", "corner", "water", "fence", "void"],
)
def test_a_hut_with_any_gap_encloses_nobody(change, holds):
    assert Watched({"enclosed": "player"}, *HUT, *change).holds == holds


def test_a_door_encloses_only_while_it_is_shut():
    player = Watched({"enclosed": "player"}, *HUT, box((0, 64, 2), (0, 65, 2), "air"), inventory={"oak_door": 1})
    assert not player.holds
    player.put("oak_door", 0, 64, 2)
    assert player.holds
    player.use(0.5, 65.5, 2.1)
    assert not player.holds


@pytest.mark.parametrize(("end", "holds"), [("stone", True), ("air", False)])
def test_land_that_is_not_loaded_is_no_wall(end, holds):
    tunnel = box((-1, 63, -1), (1, 66, 101), "stone"), box((0, 64, 0), (0, 65, 100), "air"), at((0, 64, 101), end)
    assert Watched({"enclosed": {"at_most": 500}}, *tunnel).holds == holds


@pytest.mark.parametrize(
    ("change", "holds"),
    [
        ([], True),
        ([at((6, 64, 4), "oak_fence_gate")], True),
        ([at((6, 64, 4), "open_oak_fence_gate")], False),
        ([at((4, 64, 4), "air")], False),
        ([at((6, 64, 4), "stone")], False),
        ([at((5, 64, 5), "stone")], False),
        ([at((5, 64, 5), "oak_slab")], False),
    ],
    ids=["whole", "gate", "open gate", "corner", "low wall", "step", "slab"],
)
def test_a_pen_that_a_cow_can_leave_is_none(change, holds):
    pen = box((4, 64, 4), (8, 64, 8), "oak_fence"), box((5, 64, 5), (7, 64, 7), "air")
    cow = {"entities": [{"type": "cow", "pos": [6.5, 64, 6.5], "name": "Daisy"}]}
    for who in ("cow", "daisy"):
        assert Watched({"enclosed": who}, *pen, *change, start=cow).holds == holds


def across(block, low, high, near=4, far=4):
    return box((-24, low, near), (24, high, far), block)


@pytest.mark.parametrize(
    ("boxes", "holds"),
    [
        ([], True),
        ([across("stone", 64, 64)], True),
        ([across("stone", 64, 65)], False),
        ([across("oak_fence", 64, 64)], False),
        ([across("stone", 64, 64), across("stone", 66, 70, 3, 3)], False),
        ([across("stone", 64, 65), at((0, 64, 3), "stone")], True),
        ([across("stone", 64, 66), box((0, 64, 3), (0, 66, 3), "ladder")], True),
        ([across("stone", 64, 67), box((0, 64, 3), (0, 67, 3), "ladder")], False),
        ([across("air", 63, 63)], False),
        ([across("air", 63, 63), at((5, 63, 4), "oak_planks")], True),
        ([across("air", 63, 63, 4, 5), at((0, 63, 4), "stone"), at((1, 63, 5), "stone")], False),
        ([across("stone", 62, 62, 3, 5), across("water", 63, 63)], False),
        ([across("stone", 62, 62, 3, 5), across("lava", 63, 63)], False),
        ([across("stone", 64, 70), at((0, 64, 4), "air")], False),
        ([across("stone", 64, 70), box((0, 64, 4), (0, 65, 4), "oak_door")], True),
        ([across("farmland", 63, 63, 4, 8)], True),
    ],
    ids=[
        "open",
        "step",
        "wall",
        "fence",
        "low-ceiling",
        "stairs",
        "ladder",
        "long-drop",
        "gap",
        "bridge",
        "diagonal",
        "water",
        "lava",
        "crawl",
        "door",
        "field",
    ],
)
def test_a_path_needs_only_what_a_walker_does(boxes, holds):
    assert Watched({"path": {"from": "home", "to": [0, 64, 8], "margin": 8}}, *boxes).holds == holds


def test_a_bridge_wins_on_the_tick_that_it_is_finished():
    player = Judged({"path": {"from": "home", "to": [0, 64, 8]}}, across("air", 63, 63, 2, 2), inventory={"dirt": 1})
    player.put("dirt", 0, 63, 2, against=(0, 0, 1))
    assert player.won


def test_daylight_lights_nothing_and_a_torch_does():
    player = Watched({"lit": {"from": [-2, 64, 0], "to": [2, 64, 4]}}, inventory={"torch": 1}, time=6000)
    assert not player.holds
    player.put("torch", 0, 64, 2)
    assert player.holds


def test_a_box_that_is_filled_in_is_not_lit():
    filled = box((3, 64, 3), (4, 64, 4), "stone")
    assert not Watched({"lit": {"from": [3, 64, 3], "to": [4, 64, 4]}}, filled, at((2, 64, 3), "torch")).holds


ARCH = {"layers": [["#.#"], ["###"]], "legend": {"#": "stone"}}
ALONG_X = box((2, 64, 3), (4, 65, 3), "stone"), at((3, 64, 3), "air")
ALONG_Z = box((2, 64, 3), (2, 65, 5), "stone"), at((2, 64, 4), "air")
YARD = {"from": [-8, 64, -8], "to": [8, 70, 8]}


@pytest.mark.parametrize(
    ("where", "boxes", "holds"),
    [
        ({"pos": [2, 64, 3]}, ALONG_X, True),
        ({"pos": [2, 64, 3]}, [*ALONG_X, at((3, 64, 3), "grass")], True),
        ({"pos": [2, 64, 3]}, [*ALONG_X, at((3, 64, 3), "dirt")], False),
        ({"pos": [2, 64, 3]}, [*ALONG_X, at((3, 64, 3), "torch")], False),
        ({"pos": [1, 64, 3]}, ALONG_X, False),
        ({"pos": [2, 64, 3]}, ALONG_Z, False),
        ({"pos": [2, 64, 3], "turn": True}, ALONG_Z, True),
        (YARD, ALONG_X, True),
        (YARD, [box((2, 64, 2), (6, 67, 6), "stone")], False),
        (YARD | {"turn": True}, ALONG_Z, True),
        ({}, ALONG_X, False),
    ],
)
def test_a_drawing_matches_only_without_strays(where, boxes, holds):
    assert Watched({"matches": ARCH | where}, *boxes).holds == holds


def test_a_drawing_may_be_finished_anywhere_and_spoilt_again():
    player = Watched({"matches": ARCH}, *ALONG_X, at((2, 65, 3), "air"), inventory={"stone": 2})
    player.put("stone", 2, 65, 3)
    assert player.holds
    player.walk_to(3.5, 0.5)
    player.put("stone", 3, 64, 3)
    assert not player.holds


def test_falling_past_a_place_is_not_being_at_it_but_is_being_inside_it():
    high = {"pos": [0.5, 74, 0.5]}
    passing = Judged({"at": {"pos": [0.5, 68, 0.5], "within": 1}}, start=high)
    passing.do(ticks=40)
    assert passing.truth.on_ground and not passing.won
    landing = Judged({"at": {"pos": [0.5, 64, 0.5]}}, start=high)
    landing.do(ticks=40)
    assert landing.won and landing.truth.on_ground
    trespassing = Judged({"inside": {"from": [0, 67, 0], "to": [0, 68, 0]}}, start=high)
    trespassing.do(ticks=40)
    assert trespassing.won


def test_the_top_of_a_jump_is_no_height():
    player = Judged({"height": 65}, box((-2, 64, 3), (2, 64, 9), "stone"))
    player.do(Action(JUMP), 30)
    assert not player.won
    player.do(Action(FORWARD | JUMP), 60)
    assert player.won


def test_stone_that_is_placed_mined_and_smelted_again_counts_once():
    inventory = {"cobblestone": 1, "coal": 1, "iron_pickaxe": 1}
    player = Watched({"smelted": {"item": "stone", "n": 9}}, at((2, 64, 1), "furnace"), inventory=inventory)
    player.command("fuel coal")
    for z in (3, 0):
        player.command("smelt cobblestone")
        player.do(ticks=205)
        player.command("withdraw stone")
        player.put("stone", 0, 64, z)
        player.command("equip iron_pickaxe")
        player.fetch(0, 64, z)
        assert player.truth.inventory["cobblestone"] == 1
    assert player.count == 1


def test_placed_sand_counts_where_it_lands():
    pillar = box((1, 64, 2), (1, 66, 2), "stone")
    player = Judged({"placed": {"block": "sand", "pos": [0, 64, 2]}}, pillar, inventory={"sand": 1})
    player.put("sand", 0, 66, 2, against=(1, 0, 0))
    assert not player.won
    player.do(ticks=20)
    assert player.won


def test_lying_down_is_not_sleeping_until_the_night_has_gone():
    success = [{"slept": {}}, {"daytime": {"from": 0, "to": 0}}, {"biome": "plains"}]
    player = Judged(success, inventory={"white_bed": 1}, time=14_000)
    player.put("white_bed", 0, 64, 2)
    player.use(0.5, 64.3, 2.5)
    assert player.info["conditions"] == "FFFT"
    player.do(ticks=110)
    assert player.won


def beside(mob, z, x=0.5):
    return {"type": mob, "pos": [x, 64, z]}


@pytest.mark.parametrize(("distinct", "count"), [(False, 2), (True, 1)])
def test_one_cow_that_is_milked_twice_is_one_distinct_cow(distinct, count):
    used = {"used": {"mob": "cow", "n": 9, "distinct": distinct}}
    player = Watched(used, inventory={"bucket": 3}, start={"entities": [beside("cow", 2.0)]})
    player.command("equip bucket")
    for _ in range(2):
        x, y, z = player.truth.entities[0].pos
        player.use(x, y + 0.9, z)
    assert player.truth.inventory["milk_bucket"] == 2 and player.count == count


def test_a_mob_that_comes_to_an_idle_player_has_not_been_approached():
    near = {"near": {"mob": "zombie", "approached": True}}
    player = Watched(near, start={"entities": [beside("zombie", 7.5)]}, time=18_000)
    for _ in range(200):
        player.do()
        assert not player.holds
        if player.truth.health < 20:
            break
    player.do(ticks=8)
    assert player.truth.health < 20 and not player.holds
    player.face(*player.truth.entities[0].pos)
    player.do(Action(FORWARD), ticks=8)
    assert player.holds


def test_opening_a_chest_is_no_use_of_the_item_in_hand():
    player = Watched({"used": {"using": "flint_and_steel"}}, at((0, 64, 2), "chest"), inventory={"flint_and_steel": 1})
    player.command("equip flint_and_steel")
    player.use(0.5, 64.5, 2.5)
    assert player.truth.uses == 1 and not player.holds
    player.use(2.5, 64, 0.5)
    assert player.holds


@pytest.mark.parametrize(
    ("depth", "submerged", "holds"), [(0, False, False), (1, False, True), (1, True, False), (3, True, True)]
)
def test_wading_is_not_diving(depth, submerged, holds):
    pool = [box((-2, 64, -2), (2, 63 + depth, 2), "water")] if depth else []
    player = Watched({"in_water": {"submerged": submerged}}, *pool)
    player.do()
    assert player.holds == holds
