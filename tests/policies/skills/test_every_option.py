"""The scripted teacher under the sequencer, judged by the world. `Play` checks each success's claim against it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pytest

import hewer
from hewer.core.action import Action
from hewer.core.codecs import CODECS
from hewer.core.mission import Mission
from hewer.core.options import (
    Attack,
    Build,
    Collect,
    Craft,
    Deposit,
    Dig,
    Drop,
    Eat,
    Equip,
    Explore,
    Flee,
    Give,
    GoTo,
    Impossible,
    OptionFailed,
    Place,
    ReturnHome,
    Shelter,
    Smelt,
    Use,
    Wait,
    Withdraw,
)
from hewer.core.options.look import Look
from hewer.core.percept import Percept, flat_distance
from hewer.eval.verdicts import verdict
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.skills.steps import STEPS
from hewer.policies.skills.steps.script import hud_of
from hewer.policies.skills.teacher.controller import ReactiveController
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds
from tests.stage import Listed, Play, at, box, meadow, tree

OFF = {"response": "off"}
HOUSE = {"cobblestone": 40, "dirt": 24, "oak_door": 1, "torch": 1}
COWS = [{"type": "cow", "pos": [3.5, 64, 6.5]}, {"type": "cow", "pos": [-4.5, 64, -5.5]}]
PEN = [[x, y, z, "planks"] for x in (-1, 0, 1) for z in (-1, 0, 1) for y in (64, 65) if x or z]
WALL = box((-6, 64, 4), (6, 66, 4), "dirt")


class Shadowed(ReactiveController):
    """Beside it runs a sequencer that is shown the HUD alone, and that must ask for the same on every tick."""

    def reset(self, mission):
        super().reset(mission)
        self.blind = SkillController()
        self.blind.reset(mission)

    def start(self, option):
        super().start(option)
        self.blind.start(option)
        self.by_id = getattr(option, "id", None)

    def step(self, now):
        try:
            self.blind_step = self.blind.step(now if self.by_id else hud_of(now))
        except OptionFailed as failure:
            self.blind_step = failure
        step = super().step(now)
        assert step == self.blind_step
        assert not isinstance(step, Action) or step[:3] == (0, 0, 0), "the sequencer pressed a key or turned"
        return step

    def follow(self, move):
        action = super().follow(move)
        assert action == self.blind.follow(move) and action[:3] == move.action[:3]
        return action


def run(options, scene=(), kit=None, ticks=6000, safety=OFF, **setup):
    scene = [*meadow(), *scene]
    return Play(options, scene, "visible", safety, controller=Shadowed(), inventory=kit or {}, **setup).run(ticks)


@dataclass
class Case:
    options: list
    kit: dict = field(default_factory=dict)
    scene: list = field(default_factory=list)
    setup: dict = field(default_factory=dict)
    then: Callable = lambda truth: True


def holds(**items):
    return lambda truth: truth.inventory == items


def intact(part):
    (x0, y0, z0), (x1, y1, z1) = part["from"], part["to"]
    cells = [(x, y, z) for x in range(x0, x1 + 1) for y in range(y0, y1 + 1) for z in range(z0, z1 + 1)]
    return lambda truth: all(truth.block_at(*cell) == part["block"] for cell in cells)


def stands(name, cell=(0, 64, 0)):
    return lambda truth: verdict({"built": name, "cell": list(cell)}, truth)


CASES = {
    "logs": Case([Collect("log", 3)], scene=[*tree(3, 9), *tree(-5, 12)]),
    "stone, and then back up for a log": Case(
        [Collect("cobblestone", 3), Collect("log")], {"wooden_pickaxe": 1}, tree(4, 5)
    ),
    "ore": Case([Collect("iron_ore")], {"stone_pickaxe": 1}, [at((2, 64, 6), "iron_ore")]),
    "leaves with shears": Case([Collect("oak_leaves", 2)], {"shears": 1}, tree(0, 6, 4)),
    "seeds in spite of shears": Case(
        [Collect("wheat_seeds")], {"shears": 1, "stick": 1}, [box((-6, 64, 2), (6, 64, 9), "grass")]
    ),
    "hunt": Case([Collect("beef")], {"stone_sword": 1}, setup={"entities": COWS}),
    "farm": Case([Collect("wheat")], {"wooden_hoe": 1, "wheat_seeds": 1, "bone_meal": 12}),
    "take back": Case(
        [Place("crafting_table"), GoTo(9, 64, 9), Collect("crafting_table")], {"crafting_table": 1},
        then=holds(crafting_table=1),
    ),
    "pick up": Case([Drop("diamond"), Wait(10), Collect("diamond")], {"diamond": 1}, setup={"pitch": 10}),
    "protected radius": Case(
        [Collect("log")], scene=[*tree(0, 4), *(part for x in range(-30, 31, 6) for part in tree(x, 30))],
        setup={"mission": {"protect_radius": 8}}, then=intact(box((0, 64, 4), (0, 68, 4), "oak_log")),
    ),
    "go, and come home": Case([GoTo(12, None, -7), GoTo(-3.5, 64, 4.5, within=0.5), ReturnHome()]),
    "go up": Case([GoTo(4.5, 68, 4.5, within=1)], {"dirt": 8}),
    "go down": Case([GoTo(4.5, 61, 4.5, within=1)]),
    "spare": Case([GoTo(0.5, 64, 9, spare=("dirt",))], scene=[WALL], then=intact(WALL)),
    "explore": Case([Explore(12)]),
    "explore a way": Case([Explore(12, heading=90)], then=lambda truth: truth.pos[0] < -10),
    "flee": Case(
        [Flee(14)], setup={"entities": [{"type": "zombie", "pos": [0, 64, 5]}], "time": 15_000},
        then=lambda truth: not truth.damage_taken,
    ),
    "craft": Case(
        [Craft("planks", 12), Craft("crafting_table"), Craft("stick", 2), Craft("wooden_pickaxe")],
        {"oak_log": 1, "birch_log": 2},
    ),
    "craft at a found table": Case([Craft("furnace")], {"cobblestone": 8}, [at((-6, 64, -7), "crafting_table")]),
    "craft at a table that it left": Case(
        [Place("crafting_table"), GoTo(20, 64, 0), Craft("furnace")], {"cobblestone": 8, "crafting_table": 1}
    ),
    "smelt": Case(
        [Smelt("iron_ore", 2)], {"furnace": 1, "iron_ore": 3, "oak_planks": 5},
        then=holds(iron_ore=1, oak_planks=3, iron_ingot=2),
    ),
    "place": Case(
        [Place("torch"), Place("planks", 7, 64, -3), Place("planks", 7, 65, -3)], {"torch": 1, "oak_planks": 2}
    ),
    "place on high": Case(
        [Place("dirt", 3, 68, 3)], {"dirt": 12}, [box((3, 64, 3), (3, 67, 3), "stone")],
    ),
    "attack a kind": Case(
        [Attack("zombie")], {"stone_sword": 1, "iron_helmet": 1},
        setup={"entities": [{"type": "zombie", "pos": [-4, 64, 8]}], "time": 15_000},
        then=lambda truth: "iron_helmet" in truth.worn,
    ),
    "eat": Case([Eat(), Eat("apple")], {"apple": 1, "bread": 1}, setup={"food": 6}, then=holds()),
    "burrow, stay, and leave": Case([Shelter(30), Shelter(5), GoTo(6, 64, 6)]),
    "shelter until day": Case([Shelter()], setup={"time": 23_000}, then=lambda truth: truth.time >= 23_460),
    "shelter on bedrock, and break out": Case(
        [Shelter(5), GoTo(9, 64, 0)], {"oak_planks": 12}, [box((-9, 63, -9), (9, 63, 9), "bedrock")]
    ),
    "fill and empty a bucket": Case(
        [Use("water", "bucket"), Use(item="water_bucket", x=-4, y=63, z=0)], {"bucket": 1},
        [box((2, 63, 6), (4, 63, 8), "water")], then=holds(bucket=1),
    ),
    "milk": Case([Use("cow", "bucket")], {"bucket": 1}, setup={"entities": COWS}, then=holds(milk_bucket=1)),
    "till and sow a cell": Case(
        [Use(item="wooden_hoe", x=2, y=63, z=3), Use("farmland", "wheat_seeds")], {"wooden_hoe": 1, "wheat_seeds": 1},
        then=lambda truth: truth.block_at(2, 64, 3) == "wheat",
    ),
    "sleep": Case(
        [Place("white_bed"), Use("white_bed")], {"white_bed": 1}, setup={"time": 14_000},
        then=lambda truth: truth.time < 100,
    ),
    "a chest that it finds": Case(
        [Deposit("dirt", 70), Withdraw("dirt", 5)], {"dirt": 100}, [at((4, 64, 6), "chest")],
        then=lambda truth: truth.contents_at(4, 64, 6) == {"dirt": 65},
    ),
    "two chests of its own": Case(
        [Deposit("coal", 2), Place("chest", 9, 64, 0), Deposit("coal", 3, x=9, y=64, z=0), Withdraw("coal", 5)],
        {"coal": 5, "chest": 2}, then=holds(coal=5),
    ),
    "hut over holes": Case([Build("hut")], HOUSE, [at((0, 63, -1), "air"), at((-1, 63, 0), "air")]),
    "hut elsewhere": Case([Build("hut", 6, 64, 5)], HOUSE, [at((6, 64, 5), "dirt"), at((7, 64, 5), "poppy")]),
    "house, and out by the door": Case([Build("house"), GoTo(0.5, 64, 9)], HOUSE, then=stands("house")),
    "a pen, from outside it": Case([Build(cells=PEN), GoTo(9, 64, 0)], {"oak_planks": 16}),
    "a tower": Case([Build(cells=[[3, y, 3, "glass"] for y in range(64, 70)])], {"glass": 6, "dirt": 8}),
    "cells": Case(
        [Build(cells=[[2, 64, 3, "planks"], [2, 65, 3, "planks"], [3, 65, 3, "glass"], [0, 63, 4, "air"]])],
        {"oak_planks": 2, "glass": 1},
    ),
    "dig": Case([Dig(3, 64, 5)], {"stone_pickaxe": 1, "stick": 1}, [at((3, 64, 5), "coal_ore")],
                then=lambda truth: "coal" in truth.inventory),
    "dig what is buried": Case([Dig(3, 61, 5)]),
    "equip": Case([Equip("iron_boots"), Equip("log")], {"stick": 1, "iron_boots": 1, "oak_log": 1}),
    "drop": Case([Drop("log", 70)], {"oak_log": 66, "birch_log": 5}),
    "look": Case([Look(), Look(yaw=-120, pitch=-30), Look(x=3, y=63, z=1), Look(yaw=10, pitch=90)]),
    "wait": Case([Wait(15)], then=lambda truth: flat_distance(truth.pos, (0.5, 64, 0.5)) == 0),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_it_carries_out(name):
    case = CASES[name]
    play = run(case.options, case.scene, case.kit, **case.setup)
    assert play.succeeded and case.then(play.truth)


def test_every_option_is_tried():
    tried = {option.name for case in CASES.values() for option in case.options}
    assert tried | {"give", "impossible"} == set(STEPS) and len(STEPS) == 22


@pytest.mark.parametrize("which", [0, 1])
def test_an_id_picks_one_of_two_cows(which):
    play = run([], kit={"stone_sword": 1, "bucket": 1}, ticks=0, entities=COWS)
    cows = [entity.id for entity in play.truth.entities]
    play.agent.planner.todo += [Use(item="bucket", id=cows[which]), Attack(id=cows[which])]
    assert play.run().succeeded
    assert [entity.id for entity in play.truth.entities if entity.type == "cow"] == [cows[1 - which]]


def test_it_gives_to_another_player():
    worlds = Worlds(players=2)
    worlds.reset(0, 0, Setup.parse({"scene": meadow(), "pos": [0.5, 64, 0.5], "inventory": {"coal": 9}}))
    worlds.data["bodies"]["x"][0, 1] = -7.5
    sensor, codec = Sensor(worlds, "visible", (64, 64)), CODECS["flat"]
    agent = hewer.make_agent(sensor.space, codec.space(), Listed([Give("coal", 4)]), Shadowed())
    agent.reset(Mission("Sandbox", "", (0.5, 64, 0.5)))
    while not agent.done:
        codec.decode(agent.act(sensor.observe()), worlds.actions[:1])
        worlds.step()
    assert [worlds.truth(0, player).inventory for player in (0, 1)] == [{"coal": 5}, {"coal": 13}]


def test_it_declares_a_task_impossible():
    assert run([Impossible()], ticks=1).truth.declared


@pytest.mark.parametrize(
    ("options", "kit", "reason"),
    [
        ([Craft("furnace")], {"cobblestone": 8}, "no crafting_table near"),
        ([Craft("planks")], {"oak_log": 64, "dirt": 35 * 64}, "the inventory is full"),
        ([Smelt("iron_ore")], {"iron_ore": 1, "coal": 1}, "no furnace near"),
        ([Smelt("iron_ore")], {"furnace": 2, "iron_ore": 9, "coal": 9, "dirt": 33 * 64}, "no room for the iron_ingot"),
        ([Deposit("dirt"), Withdraw("dirt", 2)], {"chest": 1, "dirt": 1}, "too little dirt: 1 of 2"),
        ([Collect("crafting_table")], {}, "no crafting_table of this player's own"),
        ([Place("furnace"), Collect("furnace")], {"furnace": 1}, "no pickaxe that can harvest furnace"),
        ([Collect("wheat")], {}, "needs wheat_seeds and a hoe"),
        ([Attack("zombie")], {}, "found no zombie"),
        ([Attack(id=999)], {}, "no mob with the id 999"),
        ([Give("dirt")], {"dirt": 1}, "no player"),
        ([Place("dirt", 0, 70, -4)], {"dirt": 1}, "could not put dirt"),
        ([Build(cells=[[0, 64, -3, "dirt"], [1, 64, -3, "dirt"]])], {"dirt": 1}, "ran out of dirt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_says_why(options, kit, reason):
    assert reason in run(options, [box((-200, 63, -200), (200, 63, 200), "grass_block")], kit).failure


CABIN = [box((-2, 64, 9), (2, 66, 13), "oak_log"), box((-2, 67, 9), (2, 67, 13), "oak_planks")]


def test_it_passes_a_cabin_by_for_the_trees_behind_it():
    play = run([Collect("log", 2)], [*CABIN, *(part for x in (-9, -4, 4, 9) for part in tree(x, 24))])
    assert play.succeeded and intact(CABIN[0])(play.truth)


def on_the_hud(option, kit, ticks=6000):
    """Whether the world agrees when an option's test passes on the HUD alone, as under `pixels`."""
    play = run([option], kit=kit, ticks=0)
    now = start = Percept(play.obs)
    mission = play.agent.controller.mission
    test = option.success_test(hud_of(start), mission)
    for _ in range(ticks):
        play.step()
        now = Percept(play.obs, now)
        if test(hud_of(now)):
            return option.claim(start, mission).check(play.truth)
        if play.agent.done:
            break
    return None


@pytest.mark.parametrize("option", [Shelter(10), Build("hut")], ids=str)
def test_from_pixels_success_is_told_by_the_hud_and_is_true(option):
    assert on_the_hud(option, HOUSE)


def test_a_log_that_is_picked_up_while_logs_are_crafted_does_not_fail_the_craft():
    lying = [{"type": "item", "item": "oak_log", "pos": [0.5, 67, 0.5]}]
    setup = {"inventory": {"oak_log": 20}, "entities": lying}
    play = Play([Craft("planks", 80)], meadow(), obs="visible", controller="reactive", **setup).run()
    assert play.succeeded and play.truth.inventory == {"oak_log": 1, "oak_planks": 80}
