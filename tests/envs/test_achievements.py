"""Each achievement can be had with the discrete actions, is paid once, and cannot be had by a trick."""

import gymnasium as gym
import numpy as np
import pytest

from hewer.core import rules
from hewer.core.action import USE, Action
from hewer.core.discrete import NAMES
from hewer.envs.tasks.achievements import ACHIEVEMENTS
from tests.envs.kit import Player, at, box, make, scene

ID = "hewer/Achievements-v0"
LONG_FLOOR = box((-4, 63, 0), (4, 63, 160), "bedrock")


class Life:
    """Plays by the names of the discrete actions, as the benchmark's learners do."""

    def __init__(self, *boxes, **options):
        self.env = gym.make(ID, obs="compact", actions="discrete", repeat=4, mobs=False)
        self.truth = self.env.unwrapped.truth
        _, self.info = self.env.reset(seed=1_000_000, options=scene(*boxes, **options))
        self.reward = 0

    def do(self, *names):
        for name in names:
            _, reward, self.terminated, _, self.info = self.env.step(NAMES.index(name))
            self.reward += reward

    def until(self, achievement, *names):
        for _ in range(400):
            if achievement in self.info["achievements"]:
                return
            self.do(*names)
        raise AssertionError(f"no {achievement}, with {self.truth.inventory} at {self.truth.pos}")

    def gather(self, item, n):
        """Dig through the row of blocks ahead."""
        for _ in range(400):
            if rules.count(self.truth.inventory, item) >= n:
                return
            self.do("forward", "forward", "forward", "attack", *["noop"] * 16)
        raise AssertionError(f"too few {item}, with {self.truth.inventory} at {self.truth.pos}")

    def aside(self, *names):
        """Do something with one's back to the row, and walk no way."""
        self.do(*["spin_left"] * 4, *names, *["spin_right"] * 4)

    def at_a_table(self, *names):
        self.do("craft_planks", "craft_planks", "craft_stick", "craft_table")
        self.aside("place_table")
        for name in names:
            self.do("craft_planks", "craft_stick", name)


def row(*runs):
    """Blocks at the height of the eyes, one behind another."""
    blocks = [block for block, n in runs for _ in range(n)]
    return [at((0, 65, 2 + n), block) for n, block in enumerate(blocks)]


def from_nothing_to_a_diamond():
    ores = [("stone", 16), ("coal_ore", 3), ("iron_ore", 6), ("diamond_ore", 2), ("oak_leaves", 100)]
    life = Life(LONG_FLOOR, *row(("dirt", 2), ("oak_log", 12), *ores))
    life.gather("dirt", 2)
    life.aside("place_block")
    life.gather("log", 11)
    life.at_a_table("craft_pickaxe", "craft_sword")
    life.gather("cobblestone", 15)
    life.at_a_table("craft_pickaxe", "craft_sword", "craft_furnace")
    life.gather("coal", 2)
    life.do("craft_planks", "craft_stick", "craft_torch")
    life.aside("place_torch")
    life.gather("iron_ore", 5)
    life.do("spin_left", "spin_left", "place_furnace", "spin_right", "spin_right", *["smelt"] * 270)
    life.at_a_table("craft_pickaxe", "craft_sword")
    life.gather("diamond", 1)
    life.gather("sapling", 1)
    return life


def a_meal():
    pen = [box((-1, 64, -1), (1, 66, 3), "glass"), box((0, 64, 0), (0, 66, 2), "air"), at((1, 64, 0), "furnace")]
    life = Life(*pen, entities=[{"type": "cow", "pos": [0.5, 64, 2.2]}], inventory={"coal": 1}, food=10)
    life.until("kill_animal", "attack")
    life.do(*["forward"] * 6)
    life.until("cook_meat", "smelt")
    life.until("eat_food", "smelt", "eat")
    return life


def a_fight(mob):
    half = int(mob == "spider")  # which is too wide for one cell
    alley = [box((-2, 64, -2), (2, 67, 4), "glass"), box((0, 64, 0), (0, 66, 1), "air")]
    alley.append(box((-half, 64, 1), (half, 66, 2 + half), "air"))
    entities = [{"type": mob, "pos": [0.5, 64, 2.5]}]
    life = Life(*alley, entities=entities, inventory={"iron_sword": 1}, time=15_000)
    life.until(f"kill_{mob}", "attack")
    return life


def a_night_in_a_hole():
    life = Life(box((-4, 56, -4), (4, 62, 4), "dirt"), time=23_000)
    life.do("look_down", "look_down", "look_down")
    while life.truth.pos[1] > 61:
        life.do("attack", *["noop"] * 8)
    assert "build_shelter" not in life.info["achievements"]
    life.do(*["look_up"] * 5, "place_block")
    assert "build_shelter" in life.info["achievements"]
    life.until("survive_night", "noop")
    assert life.truth.time < 4
    return life


def test_every_achievement_can_be_had_with_the_discrete_actions_and_pays_once():
    lives = [from_nothing_to_a_diamond(), a_meal(), a_night_in_a_hole()]
    lives += map(a_fight, ("zombie", "skeleton", "spider"))
    for life in lives:
        assert life.reward == len(life.info["achievements"]) == len(set(life.info["achievements"]))
    assert {name for life in lives for name in life.info["achievements"]} == set(ACHIEVEMENTS)
    assert lives[0].info["achievements"][:3] == ["collect_dirt", "place_block", "collect_log"]
    assert len(ACHIEVEMENTS) >= 25


def player(*boxes, **options):
    return Player(make("Achievements", mobs=False), scene(*boxes, **options))


@pytest.mark.parametrize("item", ["oak_log", "dirt", "cobblestone", "iron_ore"])
def test_what_was_given_is_not_collected_by_placing_or_dropping_it(item):
    one = player(inventory={item: 2, "iron_pickaxe": 1})
    for _ in range(2):
        one.place(item, 0, 64, 2)
        one.command("equip iron_pickaxe")
        one.fetch(0, 64, 2)
        one.walk_to(0.5, 0.5)
    one.command(f"discard {item}")
    one.do(ticks=45)
    x, _, z = one.truth.entities[0].pos
    one.walk_to(x, z)
    assert one.truth.inventory[item] == 2
    assert one.info["achievements"] == (["place_block"] if item in ("dirt", "cobblestone") else [])
    assert one.reward == len(one.info["achievements"])


def test_a_roof_with_a_gap_under_it_is_no_shelter():
    hut = [box((-1, 64, -1), (1, 66, 2), "stone"), box((0, 64, 0), (0, 64, 2), "air"), at((0, 65, 0), "air")]
    for gap, sheltered in (([], True), ([at((1, 65, 0), "air")], False)):
        one = player(*hut, *gap, inventory={"oak_planks": 1})
        one.place("oak_planks", 0, 64, 1)
        assert one.info["achievements"] == ["build_shelter"] * sheltered


def test_sleeping_through_the_night_is_surviving_it():
    one = player(at((0, 64, 2), "white_bed_foot"), at((0, 64, 3), "white_bed_head"), time=15_000)
    one.face(0.5, 64.3, 2.5)
    one.do(Action(USE))
    one.do(ticks=120)
    assert one.info["achievements"] == ["survive_night"] and one.reward == 1


def test_to_have_them_all_is_a_success():
    one = player(inventory={"oak_log": 1})
    one.env.unwrapped.episode.task.unlocked = [name for name in ACHIEVEMENTS if name != "craft_planks"]
    one.command("craft oak_planks")
    assert one.terminated and one.info["success"] and one.info["progress"] == 1


def test_a_snapshot_remembers_what_was_paid_and_what_was_placed():
    one = player(inventory={"dirt": 2})
    one.place("dirt", 0, 64, 2)
    other = Player(make("Achievements"), {"snapshot": one.env.unwrapped.snapshot()})
    other.fetch(0, 64, 2)
    other.place("dirt", 0, 64, 4)
    assert other.reward == 0 and other.info["achievements"] == ["place_block"]
    other.fetch(0, 63, 1)
    assert other.reward == 1 and other.info["achievements"] == ["place_block", "collect_dirt"]


def test_a_batch_pays_as_single_envs_do_and_random_play_finds_the_first_few():
    settings = {"obs": "compact", "actions": "discrete", "repeat": 4}
    batches = [gym.make_vec(ID, 4, mode, **settings) for mode in (None, "sync")]
    totals = np.zeros((2, 4))
    for batch in batches:
        batch.reset(seed=1_000_000)
    for actions in np.random.default_rng(0).integers(len(NAMES), size=(700, 4)):
        results = [batch.step(actions) for batch in batches]
        totals += [result[1] for result in results]
    native, single = ([*result[4]["achievements"]] for result in results)
    assert native == single and totals[0].tolist() == totals[1].tolist() == [len(names) for names in native]
    assert any("collect_dirt" in names for names in native)
