import numpy as np
import pytest

from hewer.core import blocks
from hewer.core.action import USE
from hewer.core.rules import DAY
from hewer.world.chunks.grid import DARKNESS
from tests.world.playing import NOON, Play, box

GRASS = box("grass_block", (-9, 63, -9), (9, 63, 9))


def count(play, table):
    return int(table[play.worlds.lands[0].pool[0]].sum())


def test_the_day_turns():
    play = Play(time=DAY - 10)
    play.wait(20)
    assert play.truth.time == 12
    assert [DARKNESS[time // 20] for time in (1000, 11000, 14000, 22000)] == [0, 0, 1, 1]


def test_light_fades_a_level_a_block():
    play = Play(box("stone", (-20, 67, 0), (20, 67, 40)), inventory={"torch": 1}, pos=[0.5, 64, 17.5])
    assert [play.truth.light_at(0, 64, z)[0] for z in (-1, 0, 5, 14)] == [15, 14, 9, 0]
    play.use(0.5, 64, 15.5)
    assert [play.truth.light_at(0, 64, z)[1] for z in (15, 16, 20, 29)] == [14, 13, 9, 0]
    play.dig(0, 64, 15)
    assert not np.any(play.worlds.lands[0].pool[1] & 15)
    play.dig(0, 67, 17)
    assert play.truth.light_at(0, 64, 17)[0] == 15


@pytest.mark.parametrize("block", ["sand", "gravel"])
def test_a_column_falls_when_its_support_goes(block):
    play = Play(box("dirt", (0, 66, 2)), box(block, (0, 67, 2), (0, 70, 2)))
    play.dig(0, 66, 2)
    play.until(lambda: play.all("falling_block"))
    play.wait(60)
    assert [play.truth.block_at(0, y, 2) for y in range(64, 71)] == [block] * 4 + ["air"] * 3


@pytest.mark.parametrize("z", [0, 2])
def test_sand_breaks_on_a_player_or_a_torch(z):
    play = Play(box("torch", (0, 64, 2)), box("dirt", (0, 67, z)), box("sand", (0, 68, z)))
    play.dig(0, 67, z)
    play.wait(60)
    assert play.loot() == {"dirt": 1, "sand": 1}


@pytest.mark.parametrize(("fluid", "spread", "delay"), [("water", 7, 5), ("lava", 3, 30)])
def test_a_source_spreads_and_dries_up_when_taken(fluid, spread, delay):
    play = Play(box("stone", (0, 64, 0)), pos=[0.5, 65, 0.9], inventory={f"{fluid}_bucket": 1})
    play.use(0.5, 64, 2.5)
    assert play.until(lambda: play.truth.block_at(0, 64, 2 + spread) == fluid) == spread * delay - 1
    play.wait(200)
    assert play.truth.block_at(0, 64, 3 + spread) == "air"
    play.use(0.5, 64.8, 2.5)
    play.wait(600)
    assert count(play, blocks.FLUID) == 0


def test_water_heads_for_a_hole_and_pours_down_it():
    play = Play(box("air", (3, 61, 3), (3, 63, 3)), inventory={"water_bucket": 1})
    play.use(0.5, 64, 3.5)
    play.wait(100)
    assert (play.truth.block_at(3, 61, 3), play.truth.block_at(-1, 64, 3)) == ("water", "air")


def test_running_water_carries_a_player_and_washes_plants_away():
    play = Play(box("torch", (1, 64, 2)), inventory={"water_bucket": 1})
    play.use(0.5, 64, 2.5)
    play.wait(80)
    assert play.truth.pos[2] < -1
    assert play.loot() == {"bucket": 1, "torch": 1}


def test_two_sources_make_a_third():
    play = Play(box("water", (-1, 63, 2), (1, 63, 2)), inventory={"bucket": 1})
    play.use(0.5, 63.85, 2.5)
    play.wait(20)
    assert (play.truth.state_at(0, 63, 2), play.truth.inventory) == (blocks.WATER, {"water_bucket": 1})


def test_water_turns_lava_to_obsidian():
    play = Play(box("lava", (0, 63, 4)), inventory={"water_bucket": 1})
    play.use(0.5, 64, 3.5)
    play.wait(20)
    assert play.truth.block_at(0, 63, 4) == "obsidian"


def test_broken_ice_leaves_water():
    play = Play(box("ice", (0, 63, 1)))
    play.dig(0, 63, 1)
    assert (play.truth.block_at(0, 63, 1), play.loot()) == ("water", {})


def test_leaves_decay_once_the_last_log_is_gone():
    play = Play(box("oak_leaves", (-2, 67, 0), (2, 69, 4)), box("oak_log", (0, 64, 2), (0, 67, 2)))
    for y in (64, 65, 66):
        play.dig(0, y, 2)
    play.wait(15_000)
    assert count(play, blocks.LEAVES) == 74
    play.teleport(0.5, 64, 2.5)
    play.dig(0, 67, 2)
    play.wait(1000)
    assert 15 < count(play, blocks.LEAVES) < 60
    play.wait(15_000)
    assert count(play, blocks.LEAVES) == 0


@pytest.mark.parametrize("wood", ["oak", "birch", "spruce"])
def test_a_sapling_becomes_a_tree(wood):
    play = Play(GRASS, inventory={f"{wood}_sapling": 1}, time=NOON)
    play.use(0.5, 64, 4.5)
    assert play.truth.block_at(0, 64, 4) == f"{wood}_sapling"
    play.until(lambda: play.truth.block_at(0, 64, 4) == f"{wood}_log", limit=100_000)
    assert count(play, blocks.LOG) >= 4
    assert count(play, blocks.LEAVES) >= 20


def test_wheat_is_sown_grown_and_reaped():
    play = Play(GRASS, box("water", (2, 63, 2)), inventory={"wooden_hoe": 1, "wheat_seeds": 1})
    play.use(0.5, 64, 2.5)
    play.do("equip wheat_seeds")
    play.use(0.5, 63.94, 2.5)
    ripe = blocks.STATE["wheat", blocks.RIPE]
    assert play.until(lambda: play.truth.state_at(0, 64, 2) == ripe, limit=100_000) > 5000
    play.dig(0, 64, 2)
    assert play.loot()["wheat"] == 1 <= play.loot()["wheat_seeds"]


@pytest.mark.parametrize("dark", [False, True])
def test_a_scenes_wheat_grows_unless_it_is_dark(dark):
    roof = [box("stone", (-40, 68, -40), (40, 68, 40))] if dark else []
    play = Play(*roof, box("farmland", (2, 63, 2), (9, 63, 9)), box("wheat", (2, 64, 2), (9, 64, 9)))
    play.wait(5000)
    assert (count(play, blocks.VARIANT > 0) == 0) == dark


def test_bone_meal_ripens_wheat():
    play = Play(box("farmland", (0, 63, 2)), box("wheat", (0, 64, 2)), inventory={"bone_meal": 9})
    play.look(0.5, 64.1, 2.5)
    play.hold(USE, 40)
    assert blocks.VARIANT[play.truth.state_at(0, 64, 2)] == blocks.RIPE
    assert 5 <= play.truth.inventory["bone_meal"] <= 7


def test_a_fire_burns_out():
    play = Play(inventory={"flint_and_steel": 1})
    play.use(0.5, 64, 3.5)
    assert 90 <= play.until(lambda: play.truth.block_at(0, 64, 3) != "fire") <= 200
