import math
from collections import Counter

import pytest

from hewer.core.action import ATTACK
from hewer.core.rules import ANIMALS, DATA, HOSTILES
from hewer.world.mechanics.mob_spawns import MONSTERS_A_PLAYER, MONSTERS_IN_CAVES
from tests.world.playing import MIDNIGHT, NOON, Play, box, mob


def spawned(play, ticks):
    """Where each monster was first seen."""
    first = {}
    for _ in range(ticks // 4):
        play.teleport(0.5, 64, 0.5)
        play.wait(4)
        play.body["health"] = 20
        first = {entity.id: entity for entity in play.truth.entities if entity.type in HOSTILES} | first
    return list(first.values())


def test_monsters_spawn_in_the_dark_and_at_a_distance():
    play = Play(mobs=True, time=14000)
    monsters = spawned(play, 8000)
    assert {monster.type for monster in monsters} == set(HOSTILES)
    assert min(math.dist(monster.pos, (0.5, 64, 0.5)) for monster in monsters) >= 22
    assert sum(len(play.all(kind)) for kind in HOSTILES) <= MONSTERS_A_PLAYER


def test_no_monsters_by_day_by_torchlight_or_when_switched_off():
    torches = [box("torch", (x, 64, z)) for x in range(-40, 41, 5) for z in range(-40, 41, 5)]
    for play in (Play(mobs=True, time=1000), Play(*torches, mobs=True, time=14000), Play(time=14000)):
        assert spawned(play, 4000) == []


def test_monsters_in_caves_leave_room_for_some_on_the_surface():
    play = Play(box("stone", (-40, 48, -40), (40, 59, 40)), box("air", (-24, 49, -24), (24, 52, 24)), mobs=True)
    play.wait(12_000)
    assert {entity.pos[1] < 60 for entity in play.truth.entities} == {True}
    assert any(monster.pos[1] == 64 for monster in spawned(play, 3000))
    assert sum(entity.pos[1] < 60 for entity in play.truth.entities) <= MONSTERS_IN_CAVES


def test_monsters_spawn_under_a_roof_by_day():
    hall = box("stone", (-40, 64, -40), (40, 68, 40)), box("air", (-39, 64, -39), (39, 67, 39))
    monsters = spawned(Play(*hall, mobs=True, time=1000), 2000)
    assert {monster.pos[1] for monster in monsters} == {64}


@pytest.mark.parametrize("kind", HOSTILES)
@pytest.mark.parametrize("half", [3, 8])
def test_a_monster_finds_its_way_round_a_wall(kind, half):
    play = Play(box("obsidian", (-half, 64, 4), (half, 67, 4)), entities=[mob(kind, 0.5, 8.5)], time=MIDNIGHT)
    play.until(lambda: play.truth.damage_taken, limit=600)
    assert play.truth.hurt_by == kind


def test_a_zombie_climbs_steps_and_keeps_out_of_lava():
    steps = [box("stone", (-2, 64, -2), (2, 64 + n, 4 - n)) for n in range(3)]
    lava = box("lava", (-3, 63, 7), (3, 63, 8))
    play = Play(*steps, lava, pos=[0.5, 67, 0.5], entities=[mob("zombie", 0.5, 12.5)], time=MIDNIGHT)
    play.until(lambda: play.truth.damage_taken, limit=600)
    assert play.all("zombie")[0].health == 20


@pytest.mark.parametrize("kind", HOSTILES)
def test_walls_and_a_roof_keep_monsters_out(kind):
    hut = box("dirt", (-1, 64, -1), (1, 66, 1)), box("air", (0, 64, 0), (0, 65, 0))
    play = Play(*hut, entities=[mob(kind, 0.5, 5.5)], time=MIDNIGHT)
    play.wait(1000)
    assert play.truth.damage_taken == 0


def test_a_zombie_bites_once_a_second_and_knocks_back():
    play = Play(entities=[mob("zombie", 0.5, 3.5)], time=MIDNIGHT, food=10)
    play.until(lambda: play.truth.health == 17)
    play.wait(10)
    assert play.truth.pos[2] < -0.5
    assert play.until(lambda: play.truth.health == 14) >= 10


@pytest.mark.parametrize("distance", [5, 14.7, 15.9])
def test_a_skeleton_shoots_real_arrows(distance):
    play = Play(entities=[mob("skeleton", 0.5, 0.5 + distance)], time=MIDNIGHT, food=10)
    assert play.until(lambda: play.all("arrow")) == 19
    assert play.truth.health == 20
    play.until(lambda: play.truth.health < 20)
    assert 3 <= play.truth.damage_taken <= 5
    assert play.truth.hurt_by == "skeleton"


def test_a_skeleton_holds_its_fire_beyond_sixteen_blocks():
    cage = box("oak_fence", (-1, 64, 18), (1, 64, 20)), box("air", (0, 64, 19))
    play = Play(*cage, entities=[mob("skeleton", 0.5, 19.5)], time=MIDNIGHT)
    with pytest.raises(AssertionError, match="did not happen"):
        play.until(lambda: play.all("arrow"))


def test_a_creeper_hisses_then_blows_a_crater():
    ground = box("dirt", (-9, 60, -9), (9, 63, 9)), box("obsidian", (1, 63, 3))
    play = Play(*ground, entities=[mob("creeper", 0.5, 3.4)], settle=0)
    assert play.until(lambda: not play.all("creeper")) == 30
    assert play.truth.hurt_by == "creeper"
    assert 12 <= play.truth.damage_taken <= 20
    assert (play.truth.block_at(0, 63, 3), play.truth.block_at(1, 63, 3)) == ("air", "obsidian")
    assert play.loot()["dirt"] > 3


def test_a_creeper_calms_down_when_its_prey_gets_away():
    play = Play(entities=[mob("creeper", 0.5, 3)])
    play.wait(20)
    play.teleport(0.5, 64, -20)
    play.wait(60)
    assert play.all("creeper")


@pytest.mark.parametrize(("kind", "reaches"), [("spider", True), ("zombie", False)])
def test_only_a_spider_climbs(kind, reaches):
    tower = box("stone", (-1, 64, -1), (1, 68, 1))
    play = Play(tower, pos=[0.5, 69, 1.5], entities=[mob(kind, 0.5, 8.5)], time=MIDNIGHT)
    play.wait(300)
    assert (play.truth.damage_taken > 0) == reaches


def test_a_spider_is_peaceful_by_day():
    play = Play(entities=[mob("spider", 0.5, 4.5)], time=NOON)
    play.wait(600)
    assert play.truth.damage_taken == 0


@pytest.mark.parametrize("roofed", [False, True])
def test_the_undead_burn_in_sunlight(roofed):
    roof = [box("stone", (-40, 68, -40), (40, 68, 40))] if roofed else []
    monsters = [mob(kind, 8 * n - 12, 0) for n, kind in enumerate(HOSTILES)]
    play = Play(*roof, box("stone", (0, 110, 0)), pos=[0.5, 111, 0.5], entities=monsters, time=NOON)
    play.wait(600)
    left = {entity.type for entity in play.truth.entities} - {"item"}
    assert left == (set(HOSTILES) if roofed else {"creeper", "spider"})


@pytest.mark.parametrize(("wait", "damage"), [(13, 6), (3, 6 * (0.2 + 0.8 * (4.5 / 12.5) ** 2))])
def test_a_hasty_swing_is_weak(wait, damage):
    play = Play(inventory={"iron_sword": 1}, entities=[mob("cow", 0.5, 2.5)], pitch=-90)
    play.hold(ATTACK)
    play.wait(wait)
    play.look(0.5, 65, 2.5)
    play.hold(ATTACK)
    assert 10 - play.all("cow")[0].health == pytest.approx(damage)
    play.wait(8)
    assert play.all("cow")[0].pos[2] > 3.5


def test_a_mob_beyond_three_blocks_is_out_of_reach():
    play = Play(entities=[mob("creeper", 0.5, 3.9)], settle=0)
    play.hold(ATTACK)
    assert play.all("creeper")[0].health == 20


@pytest.mark.parametrize("kind", [*ANIMALS, *HOSTILES])
def test_a_killed_mob_drops_what_the_rules_say(kind):
    rules, seen = DATA["mobs"][kind], Counter()
    for seed in range(12):
        play = Play(inventory={"diamond_axe": 1}, entities=[mob(kind, 0.5, 2.5)], time=MIDNIGHT, seed=seed)
        play.record["bodies"][1]["health"] = 1
        play.look(0.5, 64.4, 2.5)
        play.hold(ATTACK)
        loot = play.loot()
        assert not play.all(kind)
        assert all(loot.get(drop["item"], 0) <= drop["max"] for drop in rules["drops"])
        seen.update(loot)
    rare = rules.get("rare_drop", {}).get("one_of", [])
    assert seen.keys() - {"diamond_axe", *rare} == {drop["item"] for drop in rules["drops"]}


@pytest.mark.parametrize("kind", ANIMALS)
def test_animals_wander_but_not_off_a_cliff(kind):
    play = Play(floor=box("grass_block", (-6, 63, -6), (6, 63, 6)), entities=[mob(kind, 3.5, 3.5)])
    places = set()
    for _ in range(60):
        play.wait(100)
        places.add(tuple(map(round, play.all(kind)[0].pos)))
    assert len(places) > 5
    assert {y for _, y, _ in places} == {64}
