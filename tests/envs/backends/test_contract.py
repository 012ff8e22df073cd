import pytest

from hewer.core import blocks, items
from hewer.envs.backends import game_names
from hewer.envs.backends.minerl import fill_slots
from hewer.testing.backends import conformance


@pytest.mark.parametrize(
    ("kind", "obs", "actions"),
    [
        ("sim", "both", "flat"),
        ("1.0", "pixels", "flat"),
        ("1.0", "pixels", "vpt"),
        ("0.4", "pixels", "minerl"),
        ("minestudio", "both", "flat"),
        ("mineflayer", "both", "flat"),
    ],
)
def test_every_backend_keeps_the_contract(request, kind, obs, actions):
    if kind == "mineflayer":
        backend = request.getfixturevalue("squid").backend()
    else:
        backend = kind if kind == "sim" else request.getfixturevalue("standin")(kind)
    found = dict(conformance(backend, obs, actions))
    assert len(found) == 7 and found["reset"] == "it holds Treechop's axe"
    assert (found["blocks"] == "not served") == (obs == "pixels")


@pytest.mark.parametrize(
    ("name", "properties", "solid", "shown"),
    [
        ("minecraft:bookshelf", {}, None, "bedrock"),
        ("oak_slab", {"type": "top"}, True, "bedrock"),
        ("cave_air", {}, False, "air"),
        ("tall_grass", {}, None, "air"),
        ("kelp", {}, False, "water"),
        ("oak_sign", {"waterlogged": True}, False, "water"),
        ("magma_block", {}, True, "lava"),
        ("sweet_berry_bush", {}, False, "lava"),
    ],
)
def test_an_unknown_block_has_a_class_that_cannot_be_dug(name, properties, solid, shown):
    state = game_names.block_state(name, properties, solid)
    assert blocks.NAMES[state] == shown and (state == blocks.AIR or not items.DIG_RATE[:, state].any())


def test_a_known_block_keeps_its_variant():
    told = [("water", {"level": "11"}), ("wheat", {"age": 7}), ("furnace", {"lit": True}), ("oak_log", {"axis": "x"})]
    assert [blocks.STATES[game_names.block_state(*one)][1] for one in told] == [8, 7, 1, 0]


def test_totals_are_put_in_slots_as_the_game_would():
    slots = [(1, 60, 0), (0, 0, 0), (2, 5, 0), (0, 0, 0)]
    fill_slots(slots, {1: 70, 3: 1})
    assert slots == [(1, 64, 0), (1, 6, 0), (3, 1, 0), (0, 0, 0)]
