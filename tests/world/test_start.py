"""Reset options that lay blocks, place things relative to the player, and change a world's rules."""

import math

import gymnasium as gym
import numpy as np
import pytest

from hewer.core.action import ATTACK, FORWARD, Action
from hewer.core.blocks import BLOCK, DOOR_TOP, NAMES, VARIANT
from hewer.core.errors import HewerError
from hewer.core.percept import Percept
from hewer.core.places import corners, read_place
from hewer.core.state_names import STATES_NAMED
from hewer.envs.replay import Playback, Replay
from hewer.envs.tasks import Sandbox
from hewer.envs.team import TeamEnv
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import DRY_BIOMES, Setup, placed_id
from hewer.world.worlds import Worlds
from hewer.wrappers import Record
from tests.world.playing import Play, box, mob

SEED = 1_000_001
CAMP = {
    "blocks": [
        {"from": ["~-4", "~-1", "~-4"], "to": ["~4", "~-1", "~4"], "block": "stone"},
        {"from": ["~-4", None, "~-4"], "to": ["~4", "~3", "~4"], "block": "air"},
        {"pos": ["~2", "~", "~"], "block": "chest", "items": {"apple": 70}},
        {"pos": ["~", "~1", "~1"], "block": "dirt"},
    ],
    "entities": [{"type": "cow", "pos": ["~-3", "~", "~"], "health": 3}],
    "rules": {"drops": {"dirt": "diamond"}},
}


def begun(seed=SEED, players=1, **options):
    worlds = Worlds(1, players)
    worlds.reset(0, seed, Setup.parse(options))
    return worlds, worlds.truth()


def from_home(truth, dx, dy, dz):
    x, y, z = map(math.floor, truth.pos)
    return x + dx, y + dy, z + dz


def test_places_count_from_the_cell_of_home():
    home = (-3.2, 64.0, 7.9)
    assert read_place("it", ["~2", None, 5.5]).point(home) == (-1.5, 64, 5.5)
    assert read_place("it", " Home").cell(home) == (-4, 64, 7)
    assert corners(read_place("a", ["~ -1", "~+2", 0]), read_place("b", "home"), home) == ((-5, 64, 0), (-4, 66, 7))


@pytest.mark.parametrize("biome", DRY_BIOMES)
def test_a_start_in_a_biome(biome):
    for seed in range(SEED, SEED + 3):
        _, truth = begun(seed, biome=biome)
        assert truth.biome == biome and truth.block_at(*from_home(truth, 0, -1, 0)) != "water"


def test_blocks_change_nothing_but_their_own_cells_and_the_plants_on_them():
    _, bare = begun(biome="plains")
    low, high = from_home(bare, -20, -9, -20), from_home(bare, 20, 9, 20)
    slab = {"from": ["~-9", "~-1", "~-9"], "to": ["~9", "~-1", "~9"], "block": "cobblestone"}
    _, paved = begun(biome="plains", blocks=[slab])
    before, after = bare.blocks_in(low, high), paved.blocks_in(low, high)
    assert paved.pos == bare.pos and (after[11:30, 8, 11:30] == BLOCK["cobblestone"]).all()
    plants = np.isin(before[11:30, 9, 11:30], [BLOCK[name] for name in ("grass", "poppy", "dandelion")])
    assert plants.any()
    before[11:30, 9, 11:30][plants] = 0
    before[11:30, 8, 11:30] = BLOCK["cobblestone"]
    assert np.array_equal(before, after)


def test_laid_blocks_shade_and_shine():
    shell = {"from": ["~-3", "~-1", "~-3"], "to": ["~3", "~3", "~3"], "block": "stone"}
    room = {"from": ["~-2", "~", "~-2"], "to": ["~2", "~2", "~2"], "block": "air"}
    _, truth = begun(blocks=[shell, room, {"pos": ["~2", "~", "~"], "block": "torch"}])
    sky, glow = truth.light_in(from_home(truth, 0, 0, 0), from_home(truth, 2, 0, 0))
    assert (sky.ravel().tolist(), glow.ravel().tolist()) == ([0, 0, 0], [12, 13, 14])
    assert truth.light_in((9000, 64, 0), (9000, 64, 0))[0].item() == -1


def test_far_blocks_are_there_and_their_crops_grow_when_the_player_comes():
    far = [{"pos": ["~500", y, "~"], "block": name} for y, name in ((119, "farmland"), (120, "wheat_age_6"))]
    far.append({"pos": ["~502", 119, "~"], "block": "chest", "items": {"coal": 1}})
    worlds, truth = begun(blocks=far)
    x, _, z = from_home(truth, 500, 0, 0)
    assert truth.block_at(x, 120, z) == "wheat" and truth.chests == {(x + 2, 119, z): {"coal": 1}}
    other = Worlds()
    other.load(0, worlds.save(0))
    body = other.data[0]["bodies"][0]
    body["x"], body["y"] = x + 2.5, 120
    other.lands[0].follow_players()
    assert (x, 120, z) in other.data[0]["timers"][["x", "y", "z"]].tolist()
    other.data[0]["timers"]["due"] = 0
    other.step()
    assert other.truth().state_at(x, 120, z) in STATES_NAMED["ripe_wheat"]


def test_a_laid_block_that_is_dug_stays_gone():
    play = Play(blocks=[{"pos": ["~", "~1", "~2"], "block": "dirt"}])
    play.dig(0, 65, 2)
    play.teleport(900, 64, 0)
    play.teleport(0.5, 64, 0.5)
    assert play.truth.block_at(0, 65, 2) == "air"


def test_fixtures_fit_the_walls_that_were_there_before():
    laid = [{"pos": [0, 64, 4], "block": "ladder"}, {"pos": [3, 64, 0], "block": "open oak door"}]
    truth = Play(box("stone", (0, 64, 5)), blocks=laid).truth
    assert VARIANT[truth.state_at(0, 64, 4)] == 2
    halves = truth.blocks_in((3, 64, 0), (3, 65, 0)).ravel().tolist()
    assert set(halves) <= STATES_NAMED["open_oak_door"] and (VARIANT[halves] & DOOR_TOP).tolist() == [0, DOOR_TOP]


def test_a_chest_of_a_scene_holds_its_items_unless_it_is_covered():
    chests = [{"pos": [x, 64, 0], "block": "chest", "items": {"bow": {"uses_left": 1}, "coal": 65}} for x in (2, 9)]
    play = Play(*chests, box("dirt", (9, 64, 0)))
    assert play.truth.chests == {(2, 64, 0): {"bow": 1, "coal": 65}}
    play.do("withdraw bow")
    assert play.slot(0) == ("bow", 383)


@pytest.mark.parametrize("players", [1, 3])
def test_placed_entities_have_known_ids_among_the_herds(players):
    buried = {"type": "pig", "pos": ["~1", "~-3", "~"]}
    worlds, truth = begun(players=players, **CAMP | {"entities": [*CAMP["entities"], buried]})
    cow, pig = truth.entity(placed_id(0)), truth.entity(placed_id(1))
    assert (cow.type, cow.health, cow.pos) == ("cow", 3, (truth.pos[0] - 3, *truth.pos[1:]))
    assert pig.pos[1] == truth.pos[1] and len(truth.entities) > 2
    assert placed_id(0) in [seen.id for seen in Percept(Sensor(worlds, "state").observe()).entities]
    assert sorted(math.dist(player.pos, truth.pos) for player in truth.players) == [0, 1, 1][:players]


def test_no_later_entity_is_given_a_placed_id():
    play = Play(inventory={"dirt": 9}, entities=[mob("cow", 9.5, 9.5), mob("cow", -9.5, 9.5)])
    play.record["next_id"] = placed_id(0) - 3
    play.do(*["discard dirt 1"] * 6)
    assert len({entity.id for entity in play.truth.entities}) == 8


def test_equipment_is_worn_and_a_worn_tool_breaks():
    start = {"equipment": ["shield", "Iron Helmet"], "inventory": {"iron_shovel": {"n": 1, "uses_left": 2}}}
    play = Play(box("dirt", (0, 64, 2), (0, 65, 2)), **start)
    assert play.truth.worn == ["iron_helmet", "shield"]
    play.dig(0, 65, 2)
    assert play.truth.held == "iron_shovel"
    play.dig(0, 64, 2)
    assert "iron_shovel" not in play.truth.inventory


def test_changed_rules_hold_in_one_world_and_its_snapshots():
    rules = {"drops": {"log": "apple"}, "crafts": {"stick": "iron_sword"}, "smelts": {"iron_ingot": "diamond"}}
    start = {"inventory": {"oak_planks": 2, "iron_ore": 1, "coal": 1}}
    scene = box("birch_log", (0, 65, 2)), box("furnace", (2, 64, 0))
    changed, usual = Play(), Play(*scene, **start)
    changed.worlds.load(0, Play(*scene, rules=rules, **start).worlds.save(0))
    for play in (changed, usual):
        play.dig(0, 65, 2)
        play.do("craft stick", "smelt iron_ore", "fuel coal")
        play.wait(200)
        play.do("withdraw diamond", "withdraw iron_ingot")
    assert changed.loot() == {"apple": 1, "iron_sword": 4, "diamond": 1}
    assert usual.loot() == {"birch_log": 1, "stick": 4, "iron_ingot": 1}


def test_a_batch_and_a_replay_start_as_a_single_env_does(tmp_path):
    env = Record(gym.make("hewer/Sandbox-v0", obs="state", start=CAMP, max_ticks=60), tmp_path, snapshot_every=None)
    obs, _ = env.reset(seed=SEED + 1)
    batch, _ = gym.make_vec("hewer/Sandbox-v0", num_envs=2, obs="state", start=CAMP).reset(seed=SEED)
    assert all(np.array_equal(batch[key][1], obs[key]) for key in obs)
    for tick in range(60):
        env.step(Action(FORWARD if 25 < tick < 32 else ATTACK))
    env.close()
    playback = Playback(Replay.load(next(tmp_path.iterdir())))
    events = [(event.kind, event.name) for _ in playback for event in playback.truth.events]
    assert events[0] == ("mined", "dirt") and ("picked_up", "diamond") in events


def test_a_team_starts_together_among_the_blocks():
    env = TeamEnv(["ann", "bob"], obs="state", start=CAMP)
    env.reset(seed=SEED)
    ann, bob = env.truth("ann"), env.truth("bob")
    assert math.dist(ann.pos, bob.pos) == 1 and bob.chests == {from_home(ann, 2, 0, 0): {"apple": 70}}
    seen = []
    for _ in range(25):
        env.step({"ann": Action(ATTACK)})
        seen += [(event.kind, event.player) for event in bob.events]
    assert seen[0] == ("mined", 0)


def test_a_box_of_blocks_is_what_each_cell_says():
    _, truth = begun()
    low, high = (-70, 120, 13), (-47, 130, 18)
    for a, b in ((low, high), ((-70, -2, 13), (-47, 70, 17))):
        states = truth.blocks_in(b, a)
        for index in np.random.default_rng(0).integers(0, states.shape, (60, 3)):
            assert NAMES[states[tuple(index)]] == truth.block_at(*(index + a))
    with pytest.raises(HewerError, match="512 to a side"):
        truth.blocks_in((0, 0, 0), (600, 0, 0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"biome": "dessert"}, "did you mean 'desert'"),
        ({"biome": "ocean"}, "no dry ground"),
        ({"biome": "desert", "pos": [0, 64, 0]}, "cannot be given with pos"),
        ({"pos": ["~1", 64, 0]}, "three numbers"),
        ({"scene": [{"pos": "home", "block": "dirt"}]}, "needs a pos"),
        ({"blocks": [{"pos": ["3~", 0, 0], "block": "dirt"}]}, "such as ~3"),
        ({"blocks": [{"pos": ["~0.5", 0, 0], "block": "dirt"}]}, "whole number"),
        ({"blocks": [{"pos": "home", "to": "home", "block": "dirt"}]}, "either 'pos'"),
        ({"blocks": [{"pos": "home", "block": "ripe_weat"}]}, "did you mean 'ripe_wheat'"),
        ({"blocks": [{"pos": "home", "block": "dirt", "items": {}}]}, "only a chest"),
        ({"blocks": [{"pos": "home", "block": "chest", "items": {"bow": 28}}]}, "needs 28 slots"),
        ({"blocks": [{"from": "home", "to": ["~20", "~", "~20"], "block": "chest"}]}, "room for 256"),
        ({"entities": [{"type": "cow", "pos": "home", "health": 0}]}, "cow's health"),
        ({"equipment": ["iron_sword"]}, "in the inventory"),
        ({"equipment": ["iron_boots", "leather_boots"]}, "same place"),
        ({"inventory": {"dirt": {"uses_left": 1}}}, "does not wear out"),
        ({"inventory": {"bow": {"uses": 1}}}, "did you mean 'uses_left'"),
        ({"rules": {"drop": {}}}, "did you mean 'drops'"),
        ({"rules": {"crafts": {"dirt": "coal"}}}, "no recipe makes dirt"),
        ({"rules": {"smelts": {"iron_ore": "coal"}}}, "name the product, iron_ingot"),
    ],
)
def test_a_bad_start_is_named(options, message):
    with pytest.raises(HewerError, match=message):
        begun(**options)


class Stocked(Sandbox):
    def options(self):
        return {"blocks": CAMP["blocks"]}


@pytest.mark.parametrize(
    ("task", "start", "message"),
    [
        (Stocked, {}, "cannot set blocks"),
        (Sandbox, {"inventory": {"bow": {"uses_left": 1}}}, "worn tool"),
        ({"goal": "Eat.", "success": {"ate": {"item": "bread"}}}, {}, "does not report these events: ate"),
    ],
)
def test_a_real_game_refuses_what_it_cannot_set_up_or_report(task, start, message):
    with pytest.raises(HewerError, match=message):
        gym.make("hewer/Task-v0", task=task, start=start, backend="mineflayer")
