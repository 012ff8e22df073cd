import math

import pytest

from hewer.core import blocks, items
from hewer.core.action import FORWARD
from hewer.core.rules import ITEM
from hewer.envs.backends import game_names
from hewer.envs.backends.base import Backend
from hewer.envs.backends.mineflayer import Mineflayer
from hewer.envs.backends.minerl import fill_slots
from hewer.testing.backends import check_backend, conformance


@pytest.mark.parametrize(
    ("kind", "obs", "actions"),
    [
        ("sim", "both", "flat"),
        pytest.param("1.0", "pixels", "flat", marks=pytest.mark.slow),
        pytest.param("1.0", "pixels", "vpt", marks=pytest.mark.slow),
        pytest.param("0.4", "pixels", "minerl", marks=pytest.mark.slow),
        pytest.param("minestudio", "both", "flat", marks=pytest.mark.slow),
        pytest.param("mineflayer", "both", "flat", marks=[pytest.mark.slow, pytest.mark.network]),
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


class Floor(Backend):
    """A stone floor to walk on."""

    def __init__(self, turn: float = 1, clock: bool = True):
        super().__init__()
        self.turn = turn
        self.clock = clock

    def begin(self, seed, task, start):
        self.mirror.clear()
        self.mirror.set_blocks(((x, 63, z), blocks.BLOCK["stone"]) for x in range(-8, 8) for z in range(-8, 8))
        self.mirror.set_slots([(ITEM[name], count, 0) for name, count in start["inventory"].items()])

    def advance(self, action):
        truth = self.mirror.worlds.truth()
        x, y, z = truth.pos
        if action.buttons & FORWARD:
            x -= 0.2 * math.sin(math.radians(truth.yaw))
            z += 0.2 * math.cos(math.radians(truth.yaw))
        self.mirror.move((x, y, z), truth.yaw + self.turn * action.yaw, truth.pitch + action.pitch)
        self.mirror.record["tick"] += self.clock


class WithoutPictures(Floor):
    modes = ("state",)


@pytest.mark.parametrize("spec", ["sim", Floor, WithoutPictures, f"{__name__}:Floor"])
def test_the_checker_passes_a_sound_backend(spec):
    assert check_backend(spec) is None


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["minerl", pytest.param("mineflayer", marks=pytest.mark.network)])
def test_the_checker_passes_the_real_backends(request, kind):
    spec = request.getfixturevalue("standin")() if kind == "minerl" else request.getfixturevalue("squid").backend()
    assert check_backend(spec) is None


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        (Backend, "must define begin"),
        ({"kind": Floor, "turn": -1}, "camera: 30 right and down gave -30"),
        ({"kind": Floor, "clock": False}, "time limit"),
        ({"kind": Floor, "trun": 1}, "did you mean 'turn'"),
    ],
)
def test_the_checker_says_what_is_wrong(spec, said):
    with pytest.raises(AssertionError, match=said):
        check_backend(spec)


@pytest.mark.parametrize(("typed", "meant"), [(1.20, "1.20"), (1.16, "1.16"), ("1.20.4", "1.20.4")])
def test_a_version_that_yaml_took_for_a_number_is_the_one_that_was_typed(typed, meant):
    assert Mineflayer(version=typed)._settings["version"] == meant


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
