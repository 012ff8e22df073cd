import itertools
import random

import pytest

import hewer
from hewer.agent.safety import Alarm
from hewer.core import blocks, blueprints
from hewer.core.action import NOOP
from hewer.core.codecs import CODECS
from hewer.core.mission import Mission
from hewer.core.options import (
    Attack,
    Build,
    Craft,
    Deposit,
    Eat,
    Explore,
    Flee,
    Give,
    GoTo,
    Place,
    Shelter,
    Smelt,
    Use,
    Withdraw,
)
from hewer.core.options.shelter import walls_of
from hewer.core.roles import Controller
from hewer.eval.verdicts import verdict
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds
from tests.stage import MODES, Listed, Play, at, box, meadow

modes = pytest.mark.parametrize("obs", MODES)
OFF = {"response": "off"}


@modes
def test_crafts_at_its_own_table(obs):
    steps = [Craft("planks", 12), Craft("crafting_table"), Craft("stick", 2), Craft("wooden_pickaxe")]
    play = Play(steps, meadow(), obs, inventory={"oak_log": 1, "birch_log": 2}).run()
    assert play.succeeded
    assert play.truth.inventory["wooden_pickaxe"] == 1


@modes
def test_walks_to_a_table_or_says_there_is_none(obs):
    kit = {"cobblestone": 8}
    assert Play([Craft("furnace")], [*meadow(), at((-6, 64, -7), "crafting_table")], obs, inventory=kit).run().succeeded
    assert "no crafting_table" in Play([Craft("furnace")], meadow(), obs, inventory=kit).run().failure


@modes
def test_smelts_with_no_more_fuel_than_it_takes(obs):
    play = Play([Smelt("iron_ore", 3)], meadow(), obs, inventory={"furnace": 1, "iron_ore": 4, "oak_planks": 5}).run()
    assert play.succeeded
    assert play.truth.inventory == {"iron_ore": 1, "oak_planks": 3, "iron_ingot": 3}


def test_makes_charcoal_with_logs_for_fuel():
    play = Play([Smelt("log", 1)], meadow(), inventory={"furnace": 1, "oak_log": 2}).run()
    assert play.succeeded
    assert play.truth.inventory == {"charcoal": 1}


@modes
def test_chests(obs):
    steps = [Deposit("dirt", 70), Withdraw("dirt", 5), Withdraw("coal")]
    play = Play(steps, [*meadow(), at((4, 64, 6), "chest")], obs, inventory={"dirt": 100}).run()
    assert [status for status, _ in play.endings] == ["succeeded", "succeeded", "failed"]
    assert play.truth.contents_at(4, 64, 6) == {"dirt": 65}


@modes
def test_places(obs):
    play = Play(
        [Place("torch"), Place("cobblestone", 7, 64, -3), Place("cobblestone", 7, 65, -3)],
        meadow(),
        obs,
        inventory={"torch": 1, "cobblestone": 2},
    ).run()
    assert play.succeeded
    assert play.truth.block_at(7, 65, -3) == "cobblestone"


def test_eats_the_best_food():
    play = Play([Eat()], meadow(), food=8, inventory={"rotten_flesh": 1, "apple": 1, "cooked_beef": 1}).run()
    assert play.succeeded
    assert play.truth.food == 16


@modes
def test_gives_to_another_player_in_the_same_world(obs):
    worlds = Worlds(players=2)
    worlds.reset(0, 0, Setup.parse({"scene": meadow(), "pos": [0.5, 64, 0.5], "inventory": {"coal": 9}}))
    worlds.data["bodies"]["x"][0, 1] = -7.5
    sensor, codec = Sensor(worlds, obs, (64, 64)), CODECS["flat"]
    agent = hewer.make_agent(sensor.space, codec.space(), planner=Listed([Give("coal", 4)]))
    agent.reset(Mission("Sandbox", "", (0.5, 64, 0.5)))
    while not agent.done:
        codec.decode(agent.act(sensor.observe()), worlds.actions[:1])
        worlds.step()
    assert agent.decisions[0]["status"] == "succeeded"
    assert [worlds.truth(0, player).inventory for player in (0, 1)] == [{"coal": 5}, {"coal": 13}]


def test_giving_needs_someone_to_give_to():
    assert "no player" in Play([Give("dirt")], meadow(), inventory={"dirt": 1}).run().failure


@modes
@pytest.mark.parametrize(
    ("option", "things", "gained"),
    [
        (Use("water", "bucket"), {"scene": [box((2, 63, 6), (4, 63, 8), "water")]}, "water_bucket"),
        (Use("cow", "bucket"), {"entities": [{"type": "cow", "pos": [3, 64, 6]}]}, "milk_bucket"),
    ],
)
def test_fills_a_bucket(obs, option, things, gained):
    scene = meadow() + things.get("scene", [])
    play = Play([option], scene, obs, entities=things.get("entities"), inventory={"bucket": 1}).run()
    assert play.succeeded
    assert play.truth.inventory == {gained: 1}


def test_sleeps_through_the_night():
    play = Play([Place("white_bed"), Use("white_bed")], meadow(), time=14_000, inventory={"white_bed": 1}).run()
    assert play.succeeded
    assert play.truth.time < 100


@modes
@pytest.mark.parametrize("mob", ["zombie", "skeleton", "spider", "creeper"])
def test_wins_a_fight(obs, mob):
    entities = [{"type": mob, "pos": [-4, 64, 8]}]
    play = Play([Attack(mob)], meadow(), obs, OFF, entities=entities, time=15_000, inventory={"stone_sword": 1}).run()
    assert play.succeeded
    assert mob not in [entity.type for entity in play.truth.entities]
    assert play.truth.damage_taken <= 8


def test_a_creeper_that_blows_up_is_no_kill():
    class Idle(Controller):
        def act(self, now):
            return NOOP

    creeper = [{"type": "creeper", "pos": [0.5, 64, 3.4]}]
    play = Play([Attack()], meadow(), safety=OFF, controller=Idle(), entities=creeper).run()
    assert play.truth.hurt_by == "creeper"
    assert "succeeded" not in [status for status, _ in play.endings]


def test_attack_claims_no_kill_when_there_is_nothing_to_kill():
    assert Play([Attack("zombie")], meadow()).run().failure == "no zombie in sight"


@modes
def test_flees(obs):
    play = Play([Flee(14)], meadow(), obs, OFF, entities=[{"type": "zombie", "pos": [0, 64, 4]}], time=15_000).run()
    assert play.succeeded
    assert play.truth.pos[2] < -8
    assert play.truth.damage_taken == 0


@modes
@pytest.mark.parametrize("ground", ["dirt", "sand"])
def test_shelters_with_bare_hands_until_morning(obs, ground):
    play = Play([Shelter()], [*meadow(), box((-40, 58, -40), (40, 63, 40), ground)], obs, time=22_000).run()
    assert play.succeeded
    here = tuple(int(axis // 1) for axis in play.truth.pos)
    assert all(blocks.SOLID[play.truth.state_at(*wall)] for wall in walls_of(here))
    assert play.truth.time >= 23_460


def test_shelters_on_the_spot_though_it_has_seen_little():
    play = Play([Shelter(0)], meadow(), "visible", pitch=80).run()
    assert play.succeeded
    assert play.truth.tick < 400
    assert max(abs(play.truth.pos[0]), abs(play.truth.pos[2])) < 5


@modes
@pytest.mark.parametrize("name", blueprints.BLUEPRINTS)
def test_builds_on_rough_ground(obs, name):
    rough = [
        *meadow(),
        at((1, 64, 1), "dirt"),
        at((-1, 63, 0), "air"),
        at((1, 64, -1), "grass"),
        at((2, 64, 0), "poppy"),
    ]
    play = Play([Build(name)], rough, obs, inventory={"cobblestone": 64, "birch_door": 1, "torch": 1}).run()
    assert play.succeeded
    for cell, part in blueprints.site(name, (0, 64, 0)).items():
        assert blueprints.SATISFIES[part][play.truth.state_at(*cell)], (cell, part)


def test_build_names_what_is_missing():
    assert Play([Build()], meadow(), inventory={"dirt": 64}).run().failure == "needs 1 door and has 0"


def hillside(east, south, seed):
    """Ground that rises by so much a block to the east and to the south, with bumps and dips of a block or two."""
    bumps, columns = random.Random(seed), []
    for x, z in itertools.product(range(-5, 6), repeat=2):
        top = 63 + east * x + south * z + (bumps.randint(-2, 2) if seed and (x or z) else 0)
        columns.append(box((x, 30, z), (x, top, z), "dirt"))
    return columns


@modes
@pytest.mark.parametrize("slope", [(1, 0, 0), (0, -1, 0), (3, 0, 0), (-1, 2, 1), (0, 1, 2), (1, 1, 3)], ids=str)
def test_builds_on_steep_ground(obs, slope):
    kit = {"cobblestone": 80, "oak_door": 1, "torch": 1}
    play = Play([Build()], hillside(*slope), obs, inventory=kit).run()
    assert play.succeeded
    assert play.truth.damage_taken == 0


@modes
@pytest.mark.parametrize("ground", [[], [box((-9, 64, -9), (9, 67, -3), "dirt")]], ids=["level", "door to a hill"])
def test_leaves_its_house_by_the_door(obs, ground):
    kit = {"cobblestone": 64, "oak_door": 1, "torch": 1, "iron_pickaxe": 1}
    play = Play([Build(), GoTo(0.5, 64, 12)], [*meadow(), *ground], obs, inventory=kit).run()
    assert play.succeeded
    assert verdict({"built": "house", "cell": [0, 64, 0]}, play.truth)


def test_build_counts_the_floor_that_a_slope_lacks():
    kit = {"cobblestone": 40, "oak_door": 1, "torch": 1}
    cliff = [*meadow(), box((1, 55, -9), (9, 63, 9), "air")]
    assert Play([Build()], cliff, inventory=kit).run().failure.startswith("needs 65 blocks")


def interrupted(option, obs, distance, **setup):
    """Plays an option, and once it has used up some of its materials has the safety layer run off."""
    play = Play([option], meadow(60), obs, **setup)
    held = play.truth.inventory
    while all(play.truth.inventory.get(item, 0) == n for item, n in held.items() if item != "furnace"):
        play.step()
    agent = play.agent
    agent.monitor.alarms = lambda now: [Alarm("near_hostile", "a test")]
    agent._reflexes.answer = lambda alarms, *_: (Explore(distance), alarms[0])
    play.step()
    del agent.monitor.alarms
    return play.run()


@modes
@pytest.mark.parametrize("furnaces", [1, 2])
@pytest.mark.parametrize("distance", [3, 30])
def test_a_smelt_goes_back_for_its_ore_after_an_interruption(obs, distance, furnaces):
    play = interrupted(Smelt("iron_ore", 3), obs, distance, inventory={"furnace": furnaces, "iron_ore": 3, "coal": 1})
    assert [status for status, _ in play.endings] == ["interrupted", "succeeded"]
    assert play.truth.inventory["iron_ingot"] == 3


def test_a_smelt_outlasts_a_real_monster():
    kit = {"furnace": 1, "iron_ore": 3, "coal": 1, "stone_sword": 1}
    zombie = [{"type": "zombie", "pos": [0.5, 64, 14]}]
    play = Play([Smelt("iron_ore", 3)], meadow(), entities=zombie, time=15_000, inventory=kit).run()
    assert [status for status, _ in play.endings] == ["interrupted", "succeeded"]


@modes
def test_a_craft_goes_back_to_its_table_after_an_interruption(obs):
    play = interrupted(Craft("furnace", 2), obs, 30, inventory={"crafting_table": 1, "cobblestone": 16})
    assert [status for status, _ in play.endings] == ["interrupted", "succeeded"]


def test_a_controller_with_no_map_goes_back_for_its_ore_too():
    kit = {"furnace": 2, "iron_ore": 3, "coal": 1}
    play = interrupted(Smelt("iron_ore", 3), "visible", 20, controller="reactive", inventory=kit)
    assert [status for status, _ in play.endings] == ["interrupted", "succeeded"]
