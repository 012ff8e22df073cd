"""`actions="discrete"`: it reaches a diamond, it loses nothing, and random play gets started."""

import gymnasium as gym
import numpy as np
import pytest

from hewer.core.action import FORWARD, INVENTORY, Action
from hewer.core.codecs import CODECS
from hewer.core.discrete import NAMES, discrete_action
from hewer.core.errors import HewerError
from tests.envs.kit import Player, at, box, make, scene


class Chooser(Player):
    def __init__(self, options, task="Sandbox", repeat=4):
        super().__init__(make(task, actions="discrete", repeat=repeat), options)

    def choose(self, *names, times=1):
        for name in names:
            self.do(NAMES.index(name), times)

    def mine(self, times=1):
        """Dig the block at the eyes and the one under it, and walk into their place."""
        for _ in range(times):
            for look in ("noop", "look_down"):
                self.choose(look, times=2)
                dug = self.truth.last_dig
                self.do(NAMES.index("attack"), 20, lambda dug=dug: self.truth.last_dig != dug)
            self.choose("forward", times=4)


def test_the_numbers_stay_where_trained_policies_have_them():
    assert 20 <= len(NAMES) <= 30 and CODECS["discrete"].space() == gym.spaces.Discrete(len(NAMES))
    assert [NAMES.index(name) for name in ("noop", "forward", "attack", "craft_planks", "smelt")] == [0, 1, 11, 19, 27]


def test_it_goes_from_the_first_log_to_a_diamond():
    seam = ["birch_log", "oak_log", "oak_log", *["stone"] * 6, "coal_ore", "iron_ore", "iron_ore", "diamond_ore"]
    player = Chooser(
        scene(*(box((0, 64, z), (0, 65, z), block) for z, block in enumerate(seam, 1))), task="ObtainDiamond"
    )

    def at_a_new_table(*crafts):
        player.choose("craft_planks", "craft_planks", "craft_stick", "craft_table", "craft_planks")
        player.choose("spin_left", times=2)
        player.choose("look_down", "place_table", *crafts)

    def back_to_the_seam(spins=2):
        player.choose("spin_right", times=spins)
        player.choose("forward", times=2)

    player.mine(3)
    at_a_new_table("craft_pickaxe")
    assert player.truth.inventory["wooden_pickaxe"] == 1
    back_to_the_seam()
    player.mine(7)
    at_a_new_table("craft_pickaxe", "craft_furnace")
    back_to_the_seam()
    player.mine(2)
    at_a_new_table("spin_left", "spin_left", "place_furnace", "smelt")
    player.choose("noop", times=200)
    player.choose("smelt", "craft_stick", "craft_pickaxe")
    assert player.truth.inventory["iron_pickaxe"] == 1
    back_to_the_seam(4)
    player.mine()
    assert player.info["success"] and player.reward == 1571


@pytest.mark.parametrize("repeat", [1, 4, 7])
def test_one_attack_cuts_a_log_whatever_is_chosen_meanwhile(repeat):
    player = Chooser(scene(at((0, 65, 2), "oak_log")), repeat=repeat)
    player.choose("noop", times=3)
    player.choose("attack")
    player.choose("spin_left", times=60 // repeat - 1)
    assert player.truth.yaw == 0
    player.choose("noop")
    assert player.truth.block_at(0, 65, 2) == "air"


def test_a_long_dig_holds_nobody():
    player = Chooser(scene(at((0, 65, 2), "stone")))
    player.choose("noop", "attack", "turn_right")
    assert player.truth.yaw == 15


def test_attack_takes_the_best_tool_from_anywhere_and_spares_it_on_dirt():
    junk = dict.fromkeys(["stick", "bone", "string", "flint", "coal", "egg", "paper", "sugar", "wooden_pickaxe"], 1)
    start = scene(at((0, 65, 2), "iron_ore"), at((0, 65, 3), "dirt"), inventory=junk | {"stone_pickaxe": 1})
    player = Chooser(start)
    player.choose("attack")
    assert player.truth.held == "stone_pickaxe"
    player.choose("attack", times=12)
    assert player.truth.block_at(0, 65, 3) == "air" and "pickaxe" not in player.truth.held


@pytest.mark.parametrize("repeat", [1, 4])
def test_it_kills_a_low_mob_with_the_sword_and_cooks_and_eats(repeat):
    pen = [box((-1, 64, 3), (1, 65, 3), "stone"), *(box((x, 64, 0), (x, 65, 2), "stone") for x in (-1, 1))]
    things = {"dirt": 1, "iron_axe": 1, "stone_sword": 1, "oak_planks": 4}
    start = scene(*pen, at((0, 65, 3), "furnace"), inventory=things, food=6)
    player = Chooser(start | {"entities": [{"type": "pig", "pos": [0.5, 64, 2.5]}]}, repeat=repeat)
    player.do(NAMES.index("attack"), 80, lambda: player.truth.kills)
    assert player.truth.kills == {"pig": 1} and player.truth.pitch > 0
    player.choose("forward", "smelt", times=32 // repeat)
    player.choose("noop", times=600 // repeat)
    player.choose("smelt", "eat", times=4 // repeat)
    player.choose("back", times=32 // repeat)
    assert player.truth.food == 14


def test_it_walks_up_a_step_climbs_out_of_a_pit_and_floats():
    player = Chooser(scene(box((-2, 64, 2), (2, 64, 9), "stone"), inventory={"dirt": 3}))
    player.choose("forward", times=5)
    assert player.truth.pos[1] == 65
    player.choose("noop", "climb", "noop", "noop", times=1)
    player.choose("climb", times=8)
    player.choose("noop", times=3)
    assert player.truth.pos[1] == 68
    swimmer = Chooser(scene(box((-9, 64, -9), (9, 70, 9), "water")))
    swimmer.choose("craft_stick", times=150)
    assert swimmer.truth.health == 20 and swimmer.truth.pos[1] > 69


def test_it_walls_itself_in():
    player = Chooser(
        scene(box((-2, 60, -2), (2, 67, 2), "dirt"), box((0, 64, 0), (0, 67, 0), "air"), inventory={"cobblestone": 1})
    )
    player.choose("look_up", "look_up", "place_block")
    assert player.truth.block_at(0, 66, 0) == "cobblestone"


def test_crafting_stops_at_enough():
    player = Chooser(scene(inventory={"oak_log": 9}))
    player.choose("craft_planks", "craft_stick", "craft_table", times=5)
    assert player.truth.inventory == {"oak_log": 7, "oak_planks": 2, "stick": 4, "crafting_table": 1}


def test_a_menu_that_other_keys_left_open_is_closed():
    player = Chooser(scene())
    player.do(Action(INVENTORY))
    player.choose("forward", times=3)
    assert player.truth.pos[2] > 1.5


def test_random_play_cuts_logs_by_hand_and_never_loses_an_item_or_opens_the_menu():
    envs = gym.make_vec("hewer/Treechop-v0", 8, obs="state", actions="discrete", repeat=4, threads=1)
    envs.reset(seed=1_000_000, options={"inventory": {"shears": 1}})
    random = np.random.default_rng(0)
    logs = np.zeros(8)
    for _ in range(1000):
        obs, rewards, *_ = envs.step(random.integers(len(NAMES), size=8))
        logs += rewards
        assert not obs["flags"][:, 2].any()
    assert (logs > 0).sum() >= 3 and all("shears" in episode.truth.inventory for episode in envs.episodes)


@pytest.mark.parametrize("actions", ["flat", "minerl"])
def test_a_controller_can_give_one_in_another_format(actions):
    native = make("Treechop", actions="discrete")
    other = make("Treechop", actions=actions)
    for env in (native, other):
        env.reset(seed=2)
    for choice in np.random.default_rng(0).integers(len(NAMES), size=200):
        native.step(choice)
        other.step(CODECS[actions].encode(discrete_action(choice)))
    assert native.unwrapped.snapshot() == other.unwrapped.snapshot()


@pytest.mark.parametrize("wrong", [-1, len(NAMES), 1.5, [1, 2], "forward", None])
def test_a_wrong_action_is_named(wrong):
    env = make("Sandbox", actions="discrete")
    env.reset(seed=0)
    with pytest.raises(HewerError, match="one whole number from 0 to"):
        env.step(wrong)
    with pytest.raises(HewerError, match="no room for keys"):
        CODECS["discrete"].encode(Action(FORWARD))
