from collections import Counter

import pytest

from hewer.core.action import BACK, FORWARD, USE
from hewer.core.rules import FUEL, RECIPES, SMELTING, members
from tests.world.playing import MIDNIGHT, NOON, Play, box, mob

TABLE, FURNACE, CHEST = box("crafting_table", (2, 64, 0)), box("furnace", (0, 64, 2)), box("chest", (-2, 64, 0))


@pytest.mark.slow
def test_every_recipe_takes_its_ingredients_and_no_fewer():
    for recipe in RECIPES:
        needs = Counter()
        for name, count in recipe.needs.items():
            needs[members(name)[-1]] += count
        play = Play(TABLE, inventory=needs)
        play.do(f"craft {recipe.result}")
        assert play.truth.inventory == {recipe.result: recipe.count}, recipe
        play = Play(inventory=needs)
        play.do(f"craft {recipe.result}")
        assert (play.truth.inventory == needs) == recipe.table, recipe
        needs[min(needs)] -= 1
        play = Play(TABLE, inventory=needs)
        play.do(f"craft {recipe.result}")
        assert play.truth.inventory == +needs, recipe


@pytest.mark.parametrize(("z", "made"), [(4, True), (6, False)])
def test_the_table_must_be_in_reach_and_woods_mix(z, made):
    play = Play(box("crafting_table", (0, 64, z)), inventory={"oak_planks": 1, "birch_planks": 2, "stick": 2})
    play.do("craft wooden_pickaxe")
    assert (play.truth.inventory == {"wooden_pickaxe": 1}) == made


def test_what_is_crafted_into_full_pockets_is_thrown():
    play = Play(inventory={"oak_log": 2, "dirt": 35 * 64})
    play.do("craft oak_planks")
    assert [(drop.item, drop.amount) for drop in play.all("item")] == [("oak_planks", 4)]


def test_a_furnace_needs_fuel_and_ten_seconds():
    play = Play(FURNACE, inventory={"iron_ore": 10, "coal": 1})
    play.do("smelt iron_ore")
    play.wait(300)
    assert play.truth.contents_at(0, 64, 2) == {"iron_ore": 10}
    play.do("fuel coal")
    assert play.until(lambda: "iron_ingot" in play.truth.contents_at(0, 64, 2)) == 199
    assert play.truth.light_at(0, 65, 2)[1] == 12
    play.wait(2000)
    play.do("withdraw iron_ingot")
    assert (play.truth.inventory, play.truth.contents_at(0, 64, 2)) == ({"iron_ingot": 8}, {"iron_ore": 2})
    assert play.truth.light_at(0, 65, 2)[1] == 0


def test_every_smelting_rule():
    for source, result in SMELTING.items():
        play = Play(FURNACE, inventory={source: 1, "lava_bucket": 1})
        play.do(f"smelt {source}", "fuel lava_bucket")
        play.wait(200)
        assert play.truth.contents_at(0, 64, 2) == {result: 1, "bucket": 1}


@pytest.mark.parametrize("fuel", ["oak_planks", "stick", "birch_log", "charcoal"])
def test_fuel_lasts_as_the_rules_say(fuel):
    play = Play(FURNACE, inventory={"sand": 64, fuel: 4})
    play.do("smelt sand", f"fuel {fuel}")
    play.wait(7000)
    assert play.truth.contents_at(0, 64, 2)["glass"] == 4 * FUEL[fuel] // 200


def test_a_furnace_takes_only_what_it_can_use_and_gives_its_product_first():
    play = Play(FURNACE, inventory={"oak_log": 3, "charcoal": 2, "dirt": 1})
    play.do("smelt dirt", "fuel dirt", "smelt oak_log", "fuel charcoal")
    play.wait(200)
    play.do("withdraw charcoal 1")
    assert play.truth.inventory == {"dirt": 1, "charcoal": 1}
    assert play.record["containers"][0]["slots"]["n"][:3].tolist() == [2, 1, 0]


def test_a_furnace_that_goes_out_far_away_is_dark_on_return():
    play = Play(FURNACE, box("stone", (500, 63, 0)), inventory={"sand": 1, "oak_planks": 1})
    play.do("smelt sand", "fuel oak_planks")
    play.teleport(500.5, 64, 0.5)
    play.wait(400)
    play.teleport(0.5, 64, 0.5)
    play.wait(1)
    assert (play.truth.light_at(0, 65, 2)[1], play.truth.contents_at(0, 64, 2)) == (0, {"glass": 1})


def test_a_chest_keeps_things_until_it_is_broken():
    play = Play(CHEST, FURNACE, inventory={"diamond": 10, "sand": 1})
    play.do("deposit diamond 7", "smelt sand", "withdraw diamond 2")
    assert (play.truth.inventory, play.truth.contents_at(-2, 64, 0)) == ({"diamond": 5}, {"diamond": 5})
    play.hold(BACK, 40)
    play.do("withdraw diamond", "deposit diamond")
    assert play.truth.inventory == {"diamond": 5}
    play.teleport(0.5, 64, 0.5)
    play.dig(-2, 64, 0)
    assert play.loot() == {"diamond": 10, "chest": 1}


def test_a_full_chest_takes_no_more():
    play = Play(CHEST, inventory={"dirt": 30 * 64})
    play.do(*["deposit dirt"] * 30)
    assert play.truth.inventory == {"dirt": 3 * 64}


def test_giving_needs_the_other_player_in_reach_and_keeps_wear():
    play = Play(players=2, inventory={"stick": 5, "iron_axe": 1})
    other = play.worlds.truth(0, 1)
    play.person["slots"][1]["wear"] = 9
    play.do("give stick 2", "give iron_axe")
    assert (play.truth.inventory, other.inventory) == ({"stick": 3}, {"stick": 7, "iron_axe": 2})
    assert play.record["people"][1]["slots"]["wear"].sum() == 9
    play.hold(FORWARD, 40, player=1)
    play.do("give stick")
    assert (play.truth.inventory, play.truth.pos) == ({"stick": 3}, (0.5, 64, 0.5))


def test_equip_brings_an_item_to_the_hand_or_the_body():
    play = Play(inventory={"dirt": 9 * 64, "iron_sword": 1, "iron_helmet": 1, "shield": 1})
    play.do("equip iron_sword", "equip iron_helmet", "equip shield")
    assert [play.slot(n)[0] for n in (0, 36, 40)] == ["iron_sword", "iron_helmet", "shield"]
    play.do("discard shield")
    assert [drop.item for drop in play.all("item")] == ["shield"]


@pytest.mark.parametrize("placed", [True, False])
def test_a_door_stops_a_player_until_it_is_opened(placed):
    wall = box("stone", (-3, 64, 2), (3, 67, 2)), box("air" if placed else "oak_door", (0, 64, 2), (0, 65, 2))
    play = Play(*wall, inventory={"oak_door": int(placed)})
    if placed:
        play.use(0.5, 64, 2.5)
    play.look(0.5, 65.5, 9)
    play.hold(FORWARD, 30)
    assert play.truth.pos[2] < 2
    play.use(0.5, 65.5, 9)
    play.hold(FORWARD, 15)
    assert play.truth.pos[2] > 3
    play.teleport(0.9, 64, 4.5)
    play.look(0.1, 65.5, 2.5)
    play.until(lambda: play.truth.removed, buttons=1)
    assert (play.truth.block_at(0, 64, 2), play.truth.block_at(0, 65, 2)) == ("air", "air")
    assert play.loot() == {"oak_door": 1}


@pytest.mark.parametrize(
    ("time", "entities", "skips"), [(MIDNIGHT, [], True), (NOON, [], False), (MIDNIGHT, [mob("zombie", 7, 3)], False)]
)
def test_a_bed_skips_a_quiet_night(time, entities, skips):
    play = Play(inventory={"white_bed": 1}, time=time, entities=entities)
    play.use(0.5, 64, 2.5)
    assert play.truth.block_at(0, 64, 3) == "white_bed"
    play.use(0.5, 64.5, 2.5)
    play.wait(110)
    assert (play.truth.time < 100) == skips


def test_beds_end_to_end_do_not_multiply():
    play = Play(inventory={"white_bed": 2})
    play.use(0.5, 64, 3.5)
    play.do("equip white_bed")
    play.use(0.5, 64, 1.5)
    play.teleport(3.5, 64, 2.5)
    for z in (2, 1, 3, 4):
        if play.truth.block_at(0, 64, z) != "air":
            play.dig(0, 64, z)
    assert play.loot() == {"white_bed": 2}


@pytest.mark.parametrize("fluid", ["water", "lava"])
def test_a_bucket_carries_a_source(fluid):
    play = Play(box(fluid, (0, 63, 2)), box("air", (2, 63, 0)), inventory={"bucket": 1})
    play.use(0.5, 63.85, 2.5)
    assert (play.truth.inventory, play.truth.block_at(0, 63, 2)) == ({f"{fluid}_bucket": 1}, "air")
    play.use(3, 63.7, 0.5)
    assert (play.truth.inventory, play.truth.block_at(2, 63, 0)) == ({"bucket": 1}, fluid)


def test_milking_and_shearing():
    play = Play(inventory={"bucket": 2, "shears": 1}, entities=[mob("cow", 0.5, 2.5), mob("sheep", 2.5, 0.5)])
    play.use(0.5, 65, 2.5)
    play.do("equip shears")
    for _ in range(2):
        play.use(2.5, 65, 0.5)
    assert play.truth.inventory["milk_bucket"] == play.truth.inventory["bucket"] == play.slot(1)[1] == 1
    assert 1 <= play.loot()["white_wool"] <= 3


@pytest.mark.parametrize(("draw", "low", "high"), [(25, 6, 10), (8, 2, 3)])
def test_a_bow_hits_harder_when_fully_drawn(draw, low, high):
    play = Play(inventory={"bow": 1, "arrow": 2}, entities=[mob("spider", 0.5, 4.5)], time=NOON)
    play.look(0.5, 64.6, 4.5)
    play.hold(USE, draw)
    play.wait(8)
    assert low <= 16 - play.all("spider")[0].health <= high
    assert (play.truth.inventory["arrow"], play.slot(0)) == (1, ("bow", 1))


def test_an_arrow_that_misses_can_be_picked_up():
    play = Play(box("stone", (-2, 64, 9), (2, 70, 9)), inventory={"bow": 1, "arrow": 1})
    play.hold(USE, 25)
    play.wait(30)
    assert play.truth.inventory == {"bow": 1}
    assert play.loot() == {"bow": 1, "arrow": 1}
