import pytest

from hewer.core import blocks, items
from hewer.core.options import Collect, Place, Use
from hewer.core.rules import ITEM
from hewer.policies.scripted.routines.block_support import ground_for
from hewer.world.mechanics.support import NEEDS
from tests.stage import MODES, Play, at, box, meadow

modes = pytest.mark.parametrize("obs", MODES)
KIT = {"cobblestone": 20, "torch": 1, "wheat_seeds": 2, "oak_door": 1, "oak_sapling": 1, "wooden_hoe": 1}


def run(options, things=(), obs="state", **setup):
    return Play(options, [*meadow(), *things], obs, inventory=KIT, **setup).run()


@modes
def test_builds_a_wall_through_leaves(obs):
    wall = [(2, y, z) for y in (64, 65, 66) for z in (-1, 0, 1)]
    play = run([Place("cobblestone", *cell) for cell in wall], [box((2, 64, -2), (3, 66, 0), "oak_leaves")], obs)
    assert play.succeeded
    assert {play.truth.block_at(*cell) for cell in wall} == {"cobblestone"}


@modes
@pytest.mark.parametrize(
    ("cell", "things"),
    [
        ((3, 64, 0), [box((2, 64, -2), (2, 66, 2), "bedrock")]),
        ((3, 66, 0), [box((2, 64, 0), (2, 66, 0), "bedrock")]),
        ((2, 65, 0), [at((2, 64, 0), "chest")]),
        ((2, 70, 0), [box((2, 64, 0), (2, 69, 0), "bedrock")]),
        ((0, 64, 0), []),
        ((0, 63, 0), []),
        ((3, 61, 0), []),
        ((25, 64, 9), []),
    ],
    ids=["behind a wall", "far side", "on a chest", "high up", "own cell", "underfoot", "buried", "far off"],
)
def test_finds_where_to_stand(cell, things, obs):
    assert run([Place("cobblestone", *cell)], things, obs).succeeded


@modes
@pytest.mark.parametrize(
    ("option", "things", "reason"),
    [
        (Place("cobblestone", 2, 66, 0, spare="all"), [], "no block touches that cell"),
        (Place("cobblestone", 2, 64, 0), [at((2, 64, 0), "bedrock")], "nothing breaks it"),
        (Place("cobblestone", 2, 64, 0), [at((2, 64, 0), "glass")], "someone else put it there"),
        (Place("cobblestone", 2, 300, 0), [], "levels are 0 to"),
        (Place("torch", 2, 63, 0), [at((2, 63, 0), "water")], "cannot stand in water"),
        (Place("wheat_seeds", 2, 64, 0), [], "needs farmland under it, and there is grass_block"),
        (Place("wheat_seeds"), [], "needs farmland under it"),
        (Place("oak_door", 2, 64, 0), [at((2, 65, 0), "stone")], "two blocks high"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_says_why_it_cannot_place(option, things, reason, obs):
    assert reason in run([option], things, obs).failure


def test_says_that_the_ground_is_protected():
    assert "protected" in run([Place("cobblestone", 2, 63, 0)], mission={"protect_radius": 9.0}).failure


def test_says_who_is_in_the_way():
    pen = [box((1, 63, -1), (3, 64, 1), "bedrock"), box((2, 63, 0), (2, 64, 0), "air")]
    play = run([Place("cobblestone", 2, 63, 0)], pen, entities=[{"type": "pig", "pos": [2.5, 63, 0.5]}])
    assert "a pig is standing there" in play.failure


@modes
def test_takes_back_what_it_placed(obs):
    steps = [Place("crafting_table"), Collect("crafting_table")]
    assert Play(steps, meadow(), obs, inventory={"crafting_table": 1}).run().succeeded


@modes
def test_walks_to_the_ground_that_a_plant_needs(obs):
    play = run([Place("wheat_seeds")], [at((3, 63, 6), "farmland")], obs)
    assert play.succeeded
    assert play.truth.block_at(3, 64, 6) == "wheat"


TERRACES = {
    "a ledge at eye level": [box((1, 64, -3), (6, 64, 3), "stone"), box((1, 65, -3), (6, 65, 3), "grass_block")],
    "under a bush": [at((1, 64, 0), "grass_block"), at((1, 66, 0), "oak_leaves")],
    "overgrown": [box((1, 63, -1), (3, 63, 1), "grass_block"), box((1, 64, -1), (3, 64, 1), "grass")],
}


@modes
@pytest.mark.parametrize("sow", [Use("farmland", "wheat_seeds"), Place("wheat_seeds")], ids=str)
@pytest.mark.parametrize("ground", TERRACES)
def test_sows_where_it_has_tilled(ground, sow, obs):
    rock = box((-20, 63, -20), (20, 63, 20), "stone")
    play = run([Use("grass_block", "wooden_hoe"), sow], [rock, *TERRACES[ground]], obs, yaw=-90)
    assert play.succeeded
    grown = [play.truth.block_at(x, y, z) for x in range(1, 7) for y in (64, 65, 66) for z in range(-3, 4)]
    assert grown.count("wheat") == 1


def test_knows_which_blocks_need_ground_as_the_world_does():
    needy = {item for item, number in ITEM.items() if items.PLACES[number] and NEEDS[items.PLACES[number]]}
    known = {item for item in ITEM if ground_for(item)}
    assert known == needy - {"torch", "ladder"}, "only these two can hang on a wall"
    assert ground_for("wheat_seeds").states[blocks.BLOCK["farmland"]]
