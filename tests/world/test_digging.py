import json
from pathlib import Path

import pytest

from hewer.core.action import ATTACK, DROP, FORWARD, HOTBAR_1, SNEAK, USE
from hewer.core.rules import DATA
from tests.world.playing import Play, box

ROWS = json.loads((Path(__file__).parent.parent / "reference/dig_ticks.json").read_text())["rows"]
LEAF_LITTER = {"oak_sapling", "stick", "apple"}


@pytest.mark.parametrize("block", sorted({row["block"] for row in ROWS}))
def test_dig_times_and_harvests_match_the_reference(block):
    for row in (row for row in ROWS if row["block"] == block):
        water = [box("water", (0, 64, 0), (0, 66, 0))] if row["underwater"] else []
        wall = [box("stone", (0, 65, 3))] if block == "ladder" else []
        tools = {} if row["tool"] == "hand" else {row["tool"]: 1}
        play = Play(*water, box("stone", (0, 64, 2)), *wall, box(block, (0, 65, 2)), inventory=tools)
        play.look(0.5, 65.5, 2.5)
        ticks = 0
        while not play.truth.removed and ticks < 30_000:
            if not row["on_ground"]:
                play.body["y"], play.body["vy"], play.body["on_ground"] = 64.01, 0, False
            play.person["air"] = 300
            play.hold(ATTACK)
            ticks += 1
        assert ticks == max(row["ticks"], 1), row
        assert bool(play.loot().keys() - tools.keys() - LEAF_LITTER) == row["harvests"], row


def test_looking_away_or_letting_go_loses_the_progress():
    play = Play(box("oak_log", (0, 65, 2), (1, 65, 2)))
    for interrupt in ((1.5, 65.5, 2.5), (0.5, 90, 0.6), None):
        play.look(0.5, 65.5, 2.5)
        play.hold(ATTACK, 50)
        if interrupt:
            play.look(*interrupt)
        play.hold(ATTACK if interrupt else 0)
    assert play.dig(0, 65, 2) == 60


def test_five_ticks_pass_between_blocks():
    play = Play(box("dirt", (0, 65, 2), (0, 65, 3)))
    assert (play.dig(0, 65, 2), play.dig(0, 65, 3)) == (15, 20)


@pytest.mark.parametrize(("distance", "left"), [(4.49, "air"), (4.51, "dirt")])
def test_reach(distance, left):
    play = Play(box("dirt", (0, 65, 5)), pos=[0.5, 64, 5 - distance])
    play.hold(ATTACK, 30)
    assert play.truth.block_at(0, 65, 5) == left


def test_bedrock_stays():
    play = Play(box("bedrock", (0, 65, 2)), inventory={"diamond_pickaxe": 1})
    play.hold(ATTACK, 2000)
    assert play.truth.block_at(0, 65, 2) == "bedrock"


def test_a_drop_falls_and_waits_to_be_fetched():
    play = Play(box("oak_log", (0, 66, 4)))
    play.dig(0, 66, 4)
    play.wait(40)
    assert [(drop.item, drop.pos[1]) for drop in play.all("item")] == [("oak_log", 64)]
    play.until(lambda: play.truth.inventory == {"oak_log": 1}, FORWARD)
    assert not play.truth.entities


def test_full_pockets_take_only_what_fits():
    play = Play(
        inventory={"dirt": 36 * 64 - 2}, entities=[{"type": "item", "item": "dirt", "count": 5, "pos": [1, 64, 1]}]
    )
    assert (play.truth.inventory["dirt"], play.all("item")[0].amount) == (36 * 64, 3)


def test_thrown_items_merge_and_last_five_minutes():
    play = Play(inventory={"stick": 3})
    for _ in range(2):
        play.hold(DROP)
        play.wait(1)
    play.wait(100)
    assert [drop.amount for drop in play.all("item")] == [2]
    play.wait(5900)
    assert play.loot() == {"stick": 1}


def test_a_drop_is_pushed_out_of_a_placed_block():
    play = Play(inventory={"dirt": 1}, entities=[{"type": "item", "item": "stick", "pos": [0.5, 64, 3.5]}])
    play.use(0.5, 64, 3.5)
    play.wait(20)
    assert play.all("item")[0].pos[1] == 65


def test_a_tool_wears_out():
    play = Play(box("stone", (0, 65, 2), (0, 65, 3)), inventory={"wooden_pickaxe": 1})
    play.person["slots"][0]["wear"] = DATA["items"]["wooden_pickaxe"]["durability"] - 2
    play.dig(0, 65, 2)
    assert "wooden_pickaxe" in play.truth.inventory
    play.dig(0, 65, 3)
    assert play.loot() == {"cobblestone": 2}


def test_places_against_the_face_aimed_at():
    play = Play(box("stone", (0, 65, 3)), inventory={"stick": 1, "dirt": 2})
    play.hold(USE | HOTBAR_1 << 1)
    assert play.truth.placed == ((0, 65, 2), "dirt")
    assert play.truth.inventory["dirt"] == 1


def test_does_not_place_into_a_body_or_without_support():
    play = Play(inventory={"dirt": 1, "oak_sapling": 1})
    play.use(0.5, 64, 0.51)
    play.do("equip oak_sapling")
    play.use(0.5, 64, 2.5)
    assert play.truth.inventory == {"dirt": 1, "oak_sapling": 1}


def test_sneaking_places_on_a_chest_instead_of_opening_it():
    play = Play(box("chest", (0, 64, 1)), inventory={"dirt": 1})
    play.use(0.5, 64.87, 1.5)
    assert play.truth.block_at(0, 65, 1) == "air"
    play.hold(SNEAK, 2)
    play.body["pitch"] = 20
    play.hold(SNEAK | USE)
    assert play.truth.block_at(0, 65, 1) == "dirt"


@pytest.mark.parametrize(("item", "block"), [("torch", "wall_torch"), ("ladder", "ladder")])
def test_what_hangs_on_a_wall_falls_with_it(item, block):
    play = Play(box("dirt", (0, 65, 3)), inventory={item: 1})
    play.use(0.5, 65.5, 3)
    assert play.truth.block_at(0, 65, 2) == block
    play.teleport(0.5, 64, 6.5)
    play.dig(0, 65, 3)
    assert play.loot() == {item: 1, "dirt": 1}
