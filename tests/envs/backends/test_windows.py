"""The bridge's chests, furnaces and crafting, judged by what a scripted server holds afterwards."""

import gymnasium as gym
import pytest

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.options import Smelt
from hewer.core.percept import Percept
from hewer.core.rules import ITEM
from hewer.policies.furnace import tend
from tests.envs.backends.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.network]  # Node's packages are installed on first use

STATIONS = {"chest": [8, 5, 10], "furnace": [10, 5, 8], "crafting_table": [6, 5, 8]}
DIRT = ["dirt", 64]


class Workshop:
    def __init__(self, server, env):
        self.server, self.env, self.scenes = server, env, 0

    def set(self, blocks=STATIONS, **scene):
        self.server.ask("set", {"blocks": blocks, **scene})
        self.catch_up()

    def catch_up(self):
        """Until the bridge has heard all that the server has said, of which a new time of day is the last."""
        self.scenes += 1
        self.server.ask("send", ["update_time", {"age": [0, 0], "time": [0, self.scenes]}])
        self.now = Percept(until(self.env, NOOP, lambda _: self.env.unwrapped.truth.time == self.scenes)[0])

    def do(self, verb, item, amount=0):
        """What the server then holds, having checked that the player is shown the same."""
        obs, *_, self.info = self.env.step(Action(verb=verb, item=ITEM[item], amount=amount))
        self.now, held = Percept(obs), self.server.ask("holdings", None)
        assert self.now.inventory == held["pockets"]
        return {place: stacks for place, stacks in held.items() if stacks}


@pytest.fixture(scope="module")
def shop(scripted):
    with gym.make("hewer/Sandbox-v0", obs="state", backend=scripted.backend()) as env:
        env.reset(seed=0)
        yield Workshop(scripted, env)


@pytest.mark.parametrize(
    ("chest", "amount", "moved"),
    [([], 0, 40), ([], 3, 3), ([], 25, 25), ([DIRT] * 27, 0, 0), ([["diamond", 60], *[DIRT] * 26], 0, 4)],
)
def test_a_chest_takes_what_fits_and_the_rest_stays_in_the_pockets(shop, chest, amount, moved):
    shop.set(pockets=[["diamond", 30], None, ["diamond", 10]], chest=chest)
    there = sum(n for item, n in chest if item == "diamond")
    held = shop.do(keys.DEPOSIT, "diamond", amount)
    assert shop.now.count("diamond") == 40 - moved and "loose" not in held
    assert held["chest"].get("diamond", 0) == there + moved


@pytest.mark.parametrize(("pockets", "taken"), [([], 7), ([DIRT] * 36, 0), ([["coal", 62], *[DIRT] * 35], 2)])
def test_a_chest_gives_what_the_pockets_have_room_for(shop, pockets, taken):
    shop.set(pockets=pockets, chest=[["coal", 20]])
    held = shop.do(keys.WITHDRAW, "coal", 7)
    assert held["chest"] == {"coal": 20 - taken} and "loose" not in held


def test_the_far_half_of_a_double_chest_is_seen_and_reached(shop):
    shop.set(chest=[*[None] * 50, ["coal", 9]])
    assert shop.do(keys.WITHDRAW, "coal", 2)["pockets"] == {"coal": 2} and ("coal", 7) in shop.now.container[1]


@pytest.mark.parametrize(
    ("verb", "item", "furnace", "after"),
    [
        (keys.SMELT, "iron_ore", [], {"iron_ore": 5}),
        (keys.SMELT, "iron_ore", [["oak_log", 1]], {"oak_log": 1}),
        (keys.SMELT, "iron_ore", [["iron_ore", 62]], {"iron_ore": 64}),
        (keys.FUEL, "coal", [None, ["oak_planks", 1]], {"oak_planks": 1}),
        (keys.FUEL, "iron_ore", [], {}),
    ],
)
def test_a_furnace_is_given_only_what_its_slot_will_take(shop, verb, item, furnace, after):
    shop.set(pockets=[["iron_ore", 5], ["coal", 5]], furnace=furnace)
    held = shop.do(verb, item)
    assert held.get("furnace", {}) == after and "loose" not in held


@pytest.mark.parametrize(("pockets", "left"), [([], 0), ([DIRT] * 36, 8), ([["iron_ingot", 61], *[DIRT] * 35], 5)])
def test_a_product_that_has_no_room_stays_in_the_furnace(shop, pockets, left):
    shop.set(pockets=pockets, furnace=[None, None, ["iron_ingot", 8]])
    held = shop.do(keys.WITHDRAW, "iron_ingot")
    assert held.get("furnace", {}).get("iron_ingot", 0) == left and "loose" not in held


def test_a_furnace_that_is_opened_while_lit_shows_its_fire_every_time(shop):
    shop.set(pockets=[["iron_ore", 20], ["dirt", 20]], furnace=[["iron_ore", 1]], fire=[1200, 1600, 50])
    for _ in range(3):
        shop.do(keys.SMELT, "iron_ore", 1)
        assert shop.now.obs["container"][1:3].tolist() == [1200, 50]
        assert tend(shop.now, Smelt("iron_ore"), 1) is None  # it waits, and asks for no fuel
        shop.do(keys.DEPOSIT, "dirt", 1)
        assert shop.now.container[0] == "chest" and not shop.now.obs["container"][1:3].any()


def test_a_smelt_goes_through_by_the_controllers_own_commands(shop):
    shop.set(pockets=[["iron_ore", 3], ["coal", 2]])
    held = shop.do(keys.SMELT, "iron_ore", 3)
    for _ in range(12):
        if shop.now.count("iron_ingot") == 3:
            break
        if command := tend(shop.now, Smelt("iron_ore", 3), 3):
            held = shop.do(*command)
        else:
            shop.server.ask("burn", 200)
            until(shop.env, NOOP, lambda step: Percept(step[0]).container[1][2][1])
            shop.catch_up()
    assert held == {"pockets": {"iron_ingot": 3, "coal": 1}}


@pytest.mark.parametrize(
    ("item", "pockets", "after"),
    [
        ("oak_planks", [["oak_log", 2]], {"oak_log": 1, "oak_planks": 4}),
        ("crafting_table", [["oak_planks", 1], ["birch_planks", 4]], {"birch_planks": 1, "crafting_table": 1}),
        ("wooden_pickaxe", [["stick", 3], ["oak_planks", 2], ["spruce_planks", 1]], {"stick": 1, "wooden_pickaxe": 1}),
        ("wooden_pickaxe", [["stick", 1], ["oak_planks", 3]], {"stick": 1, "oak_planks": 3}),
    ],
)
def test_it_crafts_by_hand_and_at_a_table_from_any_mix_of_woods(shop, item, pockets, after):
    shop.set(pockets=pockets)
    assert shop.do(keys.CRAFT, item) == {"pockets": after}


def test_a_recipe_that_needs_a_table_does_nothing_without_one(shop):
    shop.set(blocks={}, pockets=[["stick", 2], ["oak_planks", 3]])
    assert shop.do(keys.CRAFT, "wooden_pickaxe") == {"pockets": {"stick": 2, "oak_planks": 3}}


@pytest.mark.parametrize("click", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("verb", "item"), [(keys.DEPOSIT, "oak_planks"), (keys.CRAFT, "crafting_table"), (keys.CRAFT, "wooden_pickaxe")]
)
def test_nothing_is_lost_when_the_server_disputes_a_click(shop, verb, item, click):
    shop.set(pockets=[["oak_planks", 9], ["stick", 2]], disputeIn=click)
    held = shop.do(verb, item, 3)
    planks = sum(stacks.get("oak_planks", 0) for stacks in held.values())
    assert planks == 9 and held["pockets"]["stick"] == 2 and "loose" not in held and "setup_fault" not in shop.info


def test_items_are_moved_to_the_hand_and_thrown_with_a_window_open(shop):
    shop.set(pockets=[["coal", 5], *[None] * 20, ["iron_axe", 1]])
    shop.do(keys.DEPOSIT, "coal", 1)
    assert shop.do(keys.DISCARD, "coal", 2)["loose"] == {"coal": 2}
    assert shop.do(keys.EQUIP, "iron_axe")["pockets"] == {"coal": 2, "iron_axe": 1} and shop.now.held == "iron_axe"


def test_a_click_that_is_never_answered_is_the_servers_fault(shop):
    shop.set(pockets=[["coal", 5]], deaf=True)
    assert shop.do(keys.DEPOSIT, "coal") == {"pockets": {"coal": 5}} and "unanswered" in shop.info["setup_fault"]
