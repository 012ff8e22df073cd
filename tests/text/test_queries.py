import numpy as np
import pytest

from hewer.core.blocks import BLOCK, UNKNOWN, any_of
from hewer.core.options import Attack, Dig
from hewer.core.rules import ITEMS
from hewer.text import block_memory, recipe_book
from hewer.text.block_memory import BlockMemory
from tests.stage import at, box
from tests.text.play import call, corners, text_env


def test_a_box_is_drawn_layer_by_layer():
    env = text_env([box((1, 64, 1), (2, 65, 1), "cobblestone"), at((-1, 64, 0), "chest")])
    assert call(env, "blocks_in", **corners((2, 67, 1), (-1, 63, 0))).splitlines() == [
        "Columns are x (east is right) and rows are z (south is down). '.' is air; '@' is you.",
        "G is grass_block, at " + ", ".join(f"({x}, 63, {z})" for z in (0, 1) for x in (-1, 0, 1, 2)),
        "C is cobblestone, at (1, 64, 1), (2, 64, 1), (1, 65, 1), (2, 65, 1)",
        "H is chest, at (-1, 64, 0)",
        "y=63: all 'G'",
        "y=64:",
        "x=  -1  0  1  2",
        "z=0  H  @  .  .",
        "z=1  .  .  C  C",
        "y=65:",
        "x=  -1  0  1  2",
        "z=0  .  .  .  .",
        "z=1  .  .  C  C",
        "y=66 to 67: all '.'",
    ]


def test_what_is_passed_during_an_option_is_remembered_and_marked():
    scene = [at((0, 64, 3), "gold_block"), at((-20, 64, 0), "iron_block")]
    env = text_env(
        scene, start={"pos": [-35.5, 64, 0.5], "entities": [{"type": "item", "item": "coal", "pos": [-30, 64, 9]}]}
    )
    assert call(env, "find_nearest", kind="gold_block") == "No gold_block has been seen."
    call(env, "go_to", x=30.5, z=0.5, within=0.5)
    assert call(env, "find_nearest", kind="gold block", n=1) == "gold_block at (0, 64, 3) 30 away, remembered"
    drawing = call(env, "blocks_in", **corners((0, 64, 3), (0, 64, 20)))
    assert "z=3  g" in drawing and "z=4  ," in drawing and "z=20 ?" in drawing
    assert "dropped 1 coal id 1001" in (entities := call(env, "list_entities")) and "last seen" in entities
    assert " b+1" in call(env, "show_map", x=0, z=0, radius=3)
    assert call(env, "show_map", radius=128).count("\nz=") == 5  # the strip that was in view, every 8 blocks
    assert env.info()["queries"] == 6


def test_the_state_says_what_is_worn_and_held_and_tells_ripe_from_unripe():
    scene = [at((2, 63, 0), "farmland"), at((2, 64, 0), "ripe_wheat")]
    kit = {"inventory": {"stone_axe": {"n": 1, "uses_left": 5}, "dirt": 70}, "equipment": ["iron_helmet"]}
    state = text_env(scene, start=kit).state()
    assert "Inventory: 70 dirt, stone_axe (5 uses left). In hand: stone_axe. Worn: iron_helmet." in state
    assert "- ripe_wheat at (2, 64, 0) 2 away" in state


def test_the_ground_is_below_the_players_cell_on_farmland_too():
    env = text_env([at((0, 63, 0), "farmland")])
    call(env, "wait", ticks=5)
    assert "You: at (0, 64, 0)" in env.state() and "under you is farmland" in env.state()


def test_a_chest_is_known_only_once_it_has_been_open():
    chests = [{"pos": [3, 64, z], "block": "chest", "items": {item: 5}} for z, item in ((0, "coal"), (2, "bone"))]
    env = text_env(chests)
    assert call(env, "chest_contents").startswith("You have opened no chest")
    assert call(env, "use", x=3, y=64, z=2).endswith("Open chest at (3, 64, 2): 5 bone.")
    call(env, "withdraw", item="bone", n=2, x=3, y=64, z=2)
    assert "Open chest at (3, 64, 2): 3 bone." in env.state()
    call(env, "go_to", x=-12, z=0)
    told = call(env, "chest_contents")
    assert told.startswith("The chest at (3, 64, 2) held") and told.endswith(": 3 bone") and "coal" not in told


def test_the_recipe_book_is_the_games_and_not_the_worlds():
    env = text_env(start={"rules": {"crafts": {"stick": "diamond"}}})
    assert "Craft 4 stick from 2 planks, by hand." in call(env, "recipe_for", item="sticks")
    assert "Dig diamond_ore (needs iron_pickaxe or better)." in call(env, "recipe_for", item="diamond")
    assert "A blow does 6 damage" in call(env, "recipe_for", item="iron_sword")
    assert "6 armour points" in call(env, "recipe_for", item="iron_chestplate")
    assert max(len(recipe_book.page(item)) for item in ITEMS[1:]) < 1000


@pytest.mark.parametrize("seed", range(3))
def test_the_block_memory_agrees_with_a_dict(seed):
    random = np.random.default_rng(seed)
    memory = BlockMemory()
    cells = {}
    for _ in range(20):
        x, y, z = random.integers((-40, -3, -40), (40, 4, 40)).tolist()
        states = random.choice([UNKNOWN, BLOCK["dirt"], BLOCK["sand"]], (3, 19, 18), p=[0.5, 0.49, 0.01])
        memory.write((x, y, z), states)
        cells |= {(x + i, y + j, z + k): states[j, k, i] for j, k, i in np.argwhere(states != UNKNOWN) if y + j >= 0}
    read = memory.read((-50, -5, -50), (15, 120, 120))
    assert {(i - 50, j - 5, k - 50): read[j, k, i] for j, k, i in np.argwhere(read != UNKNOWN)} == cells
    gaps = sorted(np.dot(cell, cell) for cell, state in cells.items() if state == BLOCK["sand"])
    assert [np.dot(cell, cell) for cell in memory.nearest(any_of("sand"), (0, 0, 0), 9)] == gaps[:9]


def test_the_block_memory_forgets_what_is_furthest(monkeypatch):
    monkeypatch.setattr(block_memory, "MAX_CHUNKS", 2)
    memory = BlockMemory()
    for x in (0, 100, 30):
        memory.write((x, 5, 0), np.full((1, 1, 1), BLOCK["dirt"]))
    assert memory.nearest(any_of("dirt"), (0, 0, 0), 5) == [(0, 5, 0), (30, 5, 0)]


@pytest.mark.parametrize("obs", ["visible", "both"])
def test_a_pixel_names_what_the_renderer_drew_there(obs):
    scene = [box((-2, 64, 5), (0, 65, 5), "oak_planks"), at((2, 64, 4), "gold_block")]
    start = {"pitch": 15, "yaw": 10, "entities": [{"type": "cow", "pos": [-2, 64, 3]}], "inventory": {"dirt": 1}}
    ids = text_env(scene, "visible", start, (48, 80), images=True).interface.memory.now.obs["ids"][..., 0]
    env = text_env(scene, obs, start, (48, 80), images=True)
    assert env.info()["frame"].shape == (48, 80, 3)

    def middle(drawn):
        return np.argwhere(drawn).mean(axis=0).round().astype(int).tolist()[::-1]

    def named(pixel):
        return call(env, "at_pixel", column=pixel[0], row=pixel[1])

    gold = middle(ids == BLOCK["gold_block"])
    assert named(gold).startswith("gold_block at (2, 64, 4)") and named(middle(ids > 224)).startswith("cow id 1001")
    assert "the sky" in named([40, 0]) and "from 0 to 79" in named([80, 0])
    read = env.interface.read
    assert read({"option": "dig", "pixel": gold}) == Dig(2, 64, 4)
    assert read({"option": "attack", "pixel": middle(ids > 224)}) == Attack(id=1001)
    assert "needs a mob" in call(env, "attack", pixel=gold)
    assert "Placed dirt at (2, 64, 3)" in call(env, "place", item="dirt", pixel=gold)


def test_a_drawing_spells_out_holes_and_a_map_its_rare_blocks():
    env = text_env([at((2, 63, 1), "air"), at((-3, 64, 2), "gold_block")])
    assert ". is air, at (2, 63, 1)" in call(env, "blocks_in", **corners((0, 63, 0), (4, 63, 4)))
    assert "is gold_block, at (-3, 64, 2)" in call(env, "show_map", radius=4)
