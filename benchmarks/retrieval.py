"""How often a reworded task finds its starter skill, and how long a search among 10,000 takes, for docs/results.md."""

import statistics
import time

import numpy as np

from hewer.programs import embedding, library_io
from hewer.programs.library import Library
from hewer.programs.source import read_program

REWORDED = {
    "get_log": ("chop down a tree", "I need some timber"),
    "get_planks": ("turn wood into boards", "craft 8 oak planks"),
    "get_stick": ("craft a few sticks", "get rods to put on a tool"),
    "get_crafting_table": ("set up a workbench", "craft a table to craft on"),
    "get_wooden_pickaxe": ("craft a pick out of wood", "my very first pickaxe"),
    "get_wooden_sword": ("carve a blade from wood", "a basic wood weapon"),
    "get_wooden_hoe": ("a tool to till farmland", "craft a hoe"),
    "get_cobblestone": ("mine 20 stone", "gather some cobble"),
    "get_stone_pickaxe": ("upgrade to a cobblestone pick", "a pickaxe good enough for iron ore"),
    "get_stone_axe": ("craft a hatchet from rock", "something to cut trees quicker"),
    "get_stone_shovel": ("craft a spade", "a tool for digging sand and dirt"),
    "get_furnace": ("build a smelter", "craft something to cook in"),
    "get_coal": ("dig up coal ore", "find something to burn"),
    "get_charcoal": ("char some wood", "fuel without mining"),
    "get_torch": ("craft something to light up a cave", "get 16 torches"),
    "get_iron_ore": ("find a vein of iron", "dig 3 unsmelted iron"),
    "get_iron_ingot": ("refine iron bars", "melt down the iron ore"),
    "get_iron_pickaxe": ("forge a metal pick", "a pickaxe good enough for diamond ore"),
    "get_iron_sword": ("forge a steel blade", "a better weapon, of iron"),
    "get_iron_helmet": ("protect my head", "forge a metal hat"),
    "get_iron_chestplate": ("forge a breastplate", "get body armor"),
    "get_shield": ("something to stop skeletons shooting me", "craft a buckler"),
    "get_bucket": ("craft a pail", "a container to carry liquid"),
    "get_water_bucket": ("scoop water from a lake", "fetch water"),
    "get_shears": ("craft scissors", "a tool to take wool without killing"),
    "get_gold_ingot": ("get bars of gold", "refine golden ore"),
    "get_diamond": ("find precious gems underground", "mine diamond ore"),
    "get_diamond_pickaxe": ("craft the strongest pick", "a pickaxe of diamonds"),
    "get_dirt": ("gather soil", "shovel some earth"),
    "get_glass": ("something to make windows of", "smelt sand"),
    "get_chest": ("craft a storage box", "somewhere to keep my loot"),
    "get_door": ("craft an entrance for my house", "get an oak door"),
    "get_ladder": ("something to climb out of a shaft", "craft 3 ladders"),
    "get_wheat_seeds": ("find something to plant", "break tall grass"),
    "get_white_bed": ("somewhere to sleep", "craft a bed"),
    "get_cooked_beef": ("grill a steak", "roast cow meat"),
    "hunt_for_food": ("I am starving, slaughter a pig", "get something to eat"),
    "clear_monsters": ("kill the zombies", "defend against enemies"),
    "wait_out_night": ("survive until sunrise", "take cover in the dark"),
    "build_house": ("construct a home", "put up a hut"),
    "strip_mine": ("dig a long tunnel to look for ore", "go branch mining"),
    "farm_wheat": ("grow crops", "plant and reap grain"),
}


def main() -> None:
    starter = library_io.load("starter")
    asked = [(name, text) for name, texts in REWORDED.items() for text in texts]
    missed = [text for name, text in asked if name not in [skill.name for skill in starter.search(text)]]
    print(f"{len(asked) - len(missed)} of {len(asked)} in the top five of {len(starter)}; missed: {missed}")

    # A search reads every vector, so made-up ones cost what real ones do. The queries are really embedded.
    random, real = np.random.default_rng(0), embedding.embed

    def embed(texts: list[str]) -> np.ndarray:
        return random.normal(size=(1, embedding.WIDTH)).astype(np.float32) if "filler" in texts[0] else real(texts)

    large, times = Library(embed=embed), []  # type: ignore[arg-type]
    for n in range(10_000):
        large.add(read_program(f"def filler_{n}():\n    eat()\n"), "filler")
    for _, text in asked:
        started = time.thread_time()
        large.search(f"please {text}")
        times.append(1000 * (time.thread_time() - started))
    print(f"among 10,000: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
