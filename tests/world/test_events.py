"""A player's own kills, digs, placings and uses, as the world notes them."""

import numpy as np
import pytest

from hewer.core.action import ATTACK, USE
from hewer.core.percept import Percept
from hewer.world.sensors.sensor import Sensor
from tests.world.playing import NOON, Play, box, mob


def slay(play, kind):
    while victims := play.all(kind):
        x, y, z = victims[0].pos
        play.teleport(x, y, z - 1.5)
        play.look(x, y + 0.3, z)
        play.hold(ATTACK)
        play.wait(13)


@pytest.mark.parametrize("mode", ["pixels", "visible", "state", "both"])
def test_every_mode_shows_what_the_truth_does(mode):
    start = {"inventory": {"dirt": 2, "diamond_sword": 1}, "entities": [mob("chicken", 8.5, 8.5)]}
    play = Play(box("oak_leaves", (0, 65, 2)), box("chest", (2, 64, 0)), **start)
    sensor, truth = Sensor(play.worlds, mode, (8, 8)), play.truth
    now = Percept(sensor.observe())
    assert now.last_kill is now.last_dig is now.last_place is now.last_use is None
    chicken = play.all("chicken")[0].id
    play.dig(0, 65, 2)
    play.use(0.5, 64, 2.5)
    play.use(-1.5, 64, 0.5)
    play.use(2.5, 64.5, 0.5)
    play.do("equip diamond_sword")
    slay(play, "chicken")
    now = Percept(sensor.observe())
    assert sensor.space.contains(now.obs)
    assert now.last_kill == truth.last_kill == (1, "chicken", chicken)
    assert now.last_dig == truth.last_dig and now.last_place == truth.last_place
    assert (now.last_dig.number, now.last_dig.block, now.last_dig.cell) == (1, "oak_leaves", (0, 65, 2))
    assert (now.last_place.number, now.last_place.block, now.last_place.cell) == (2, "dirt", (-2, 64, 0))
    assert now.last_use == truth.last_use == (1, "chest", "air")
    assert (truth.kills, truth.uses) == ({"chicken": 1}, 1)


def test_an_arrows_kill_is_the_archers():
    play = Play(players=2, inventory={"bow": 1, "arrow": 1}, entities=[mob("chicken", 0.5, 3.5)])
    play.teleport(9.5, 64, 9.5, player=1)
    play.hold(USE, 25)
    play.look(*np.add(play.all("chicken")[0].pos, (0, 0.4, 0)))
    play.wait(5)
    assert play.truth.kills == {"chicken": 1} and play.worlds.truth(0, 1).last_kill is None


def test_a_mob_that_dies_by_itself_is_nobodys_kill():
    play = Play(time=NOON, entities=[mob("zombie", 30.5, 30.5)], inventory={"dirt": 1})
    play.record["bodies"][1]["health"] = 2
    play.until(lambda: not play.all("zombie"))
    assert play.truth.kills == {} and play.truth.last_kill is None


def test_only_a_use_with_an_effect_counts():
    play = Play(box("white_bed", (0, 64, 2)), box("oak_fence_gate", (2, 64, 0)), time=NOON, inventory={"bucket": 1})
    play.use(0.5, 64.3, 2.5)
    play.use(-1.5, 64, 0.5)
    assert play.truth.uses == 0
    play.use(2.5, 64.5, 0.5)
    assert play.truth.last_use == (1, "oak_fence_gate", "bucket")

    play = Play(inventory={"bucket": 1}, entities=[mob("cow", 0.5, 2.5)])
    play.use(0.5, 65, 2.5)
    play.use(0.5, 65, 2.5)
    assert play.truth.last_use == (1, "cow", "bucket")


def test_the_tally_outlives_a_death_and_a_snapshot():
    play = Play(box("dirt", (0, 65, 2)), inventory={"diamond_sword": 1}, entities=[mob("chicken", 8.5, 8.5)])
    play.dig(0, 65, 2)
    slay(play, "chicken")
    before = play.truth.kills, play.truth.last_kill, play.truth.last_dig
    play.body["health"] = 0
    play.worlds.respawn(0, 0, (0.5, 64, 0.5))
    other = Play()
    other.worlds.load(0, play.worlds.save(0))
    assert (other.truth.kills, other.truth.last_kill, other.truth.last_dig) == before
