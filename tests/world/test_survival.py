import pytest

from hewer.core.action import FORWARD, JUMP, SPRINT, USE
from tests.world.playing import MIDNIGHT, Play, box, mob

IRON = ["iron_helmet", "iron_chestplate", "iron_leggings", "iron_boots"]


def test_air_lasts_fifteen_seconds_and_comes_back():
    play = Play(box("water", (0, 61, 0), (0, 63, 0)), pos=[0.5, 61, 0.5], settle=0)
    assert play.until(lambda: play.truth.air == 0) == 300
    assert play.until(lambda: play.truth.health < 20) == 20
    assert (play.truth.health, play.truth.hurt_by) == (18, "drowning")
    play.until(lambda: play.truth.air == 300, JUMP)


def test_holding_jump_keeps_the_head_above_water():
    play = Play(box("water", (-3, 61, -3), (3, 63, 3)))
    play.hold(JUMP, 600)
    assert play.truth.air > 280


def test_sprinting_costs_food_and_walking_does_not():
    for buttons, food in ((FORWARD, 20), (FORWARD | SPRINT, 18)):
        play = Play(box("stone", (0, 63, 0), (0, 63, 400)))
        play.until(lambda play=play: play.truth.pos[2] > 300, buttons, 2000)
        assert play.truth.food == food


def test_eating_takes_a_second_and_a_half_and_needs_an_appetite():
    play = Play(inventory={"bread": 3}, food=12)
    assert play.until(lambda: play.truth.food == 17, USE) == 33
    play.hold(USE, 200)
    assert (play.truth.food, play.truth.inventory) == (20, {"bread": 1})


@pytest.mark.parametrize(("food", "health"), [(20, 13.5), (18, 11), (17, 10), (0, 9)])
def test_health_follows_food(food, health):
    play = Play(health=10, food=food)
    play.wait(140)
    assert play.truth.health == pytest.approx(health)


def test_starving_leaves_half_a_heart():
    play = Play(food=0)
    play.wait(3000)
    assert (play.truth.health, play.truth.hurt_by) == (1, "starving")


def test_lava_kills_and_the_dead_do_nothing():
    play = Play(box("lava", (0, 63, 0)))
    assert play.until(lambda: play.truth.health == 0) < 70
    where = play.truth.pos
    play.hold(FORWARD | JUMP, 100)
    assert (play.truth.pos, play.truth.health, play.truth.hurt_by) == (where, 0, "lava")


def test_water_puts_out_a_burning_player():
    play = Play(box("fire", (0, 64, 1)), box("water", (0, 63, 4), (0, 63, 8)))
    play.until(lambda: play.body["burning"] > 0, FORWARD)
    assert play.until(lambda: play.body["burning"] == 0, FORWARD) < 40


def test_cactus_pricks():
    play = Play(box("cactus", (0, 64, 2)))
    play.until(lambda: play.truth.hurt_by == "cactus", FORWARD)
    assert play.truth.health == 19


def test_armour_softens_a_blow_and_wears():
    play = Play(inventory=dict.fromkeys(IRON, 1), entities=[mob("zombie", 0.5, 4.5)], time=MIDNIGHT)
    play.do(*(f"equip {piece}" for piece in IRON))
    play.until(lambda: play.truth.damage_taken)
    assert play.truth.damage_taken == pytest.approx(3 * (1 - (15 - 3 / 2) / 25))
    assert [play.slot(36 + n) for n in range(4)] == [(piece, 1) for piece in IRON]


@pytest.mark.parametrize("kind", ["zombie", "skeleton", "creeper"])
@pytest.mark.parametrize(("yaw", "hurt"), [(0, False), (180, True)])
def test_a_shield_guards_the_front(kind, yaw, hurt):
    play = Play(inventory={"shield": 1}, entities=[mob(kind, 0.5, 6.5)], time=MIDNIGHT, yaw=yaw)
    play.do("equip shield")
    play.hold(USE, 200)
    assert (play.truth.damage_taken > 0) == hurt
    assert (play.slot(40)[1] > 0) != hurt
