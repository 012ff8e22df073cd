"""Pins the words of this version of the text interface. If they are meant to change, raise `VERSION` and run this file.

How fast the controller works, where it stands and where it looks are not the interface's, and so are left out.
"""

import json
import re
import sys
from pathlib import Path

from hewer.core.observation import MODES
from hewer.text import QUERIES, VERSION, TextInterface
from tests.stage import at, box
from tests.text.play import corners, text_env

PINNED = Path(__file__).parents[1] / f"stored/text-interface-{VERSION}.txt"
_PACE = re.compile(r"(?<=tick )\d+|\d+(?= ticks ago| of 24000| left\. It)|(?<= in )\d+(?= ticks)|(?<=after )\d+")
_STEPS = re.compile(r" Moved from \(.*?\) to (?!\(-7, 64, 0\))\(.*?\)\.")
"""Any move but the one that is asked for."""
_GAZE = re.compile(r"facing [a-z-]+ \(yaw -?\d+, pitch -?\d+\)")
SCENE = [
    {"pos": [2, 64, 0], "block": "chest", "items": {"coal": 3, "oak_log": 2}},
    at((-1, 64, 0), "furnace"),
    at((0, 64, -2), "oak_door"),
    at((1, 63, 2), "farmland"),
    at((1, 64, 2), "wheat_age_5"),
    at((-1, 65, -1), "glass"),
    at((-3, 63, 3), "air"),
    box((-4, 64, 5), (-3, 65, 5), "gold_block"),
    box((2, 64, 5), (4, 64, 7), "oak_fence"),
    at((3, 64, 6), "air"),
]
START = {
    "inventory": {"iron_axe": 1, "iron_helmet": 1, "bone_meal": 1, "iron_ore": 1},
    "entities": [{"type": "cow", "pos": [3.5, 64, 6.5]}],
    "yaw": 0,
}
ASKING = [
    {"option": "observe"},
    {"option": "blocks_in", **corners((-4, 63, -2), (3, 65, 5))},
    {"option": "blocks_in", **corners((-4, 63, 2), (0, 63, 5))},
    {"option": "find_nearest", "kind": "gold_block"},
    {"option": "find_nearest", "kind": "wheat", "n": 1},
    {"option": "list_entities"},
    {"option": "show_map", "radius": 5},
    *({"option": "recipe_for", "item": item} for item in ("iron_pickaxe", "coal", "planks", "cooked_beef")),
    {"option": "chest_contents"},
]
DOING = [
    {"option": "withdraw", "item": "coal", "n": 2, "x": 2, "y": 64, "z": 0},
    {"option": "withdraw", "item": "log", "n": 3, "x": 2, "y": 64, "z": 0},
    [{"option": "craft", "item": "planks"}, {"option": "craft", "item": "bed"}, {"option": "wait", "ticks": 1}],
    {"option": "equip", "item": "iron_helmet"},
    {"option": "use", "x": 0, "y": 64, "z": -2},
    {"option": "use", "item": "bone_meal", "x": 1, "y": 64, "z": 2},
    {"option": "place", "item": "planks", "x": -2, "y": 64, "z": 2},
    {"option": "dig", "x": -1, "y": 65, "z": -1},
    {"option": "go_to", "x": -6.5, "y": 64, "z": 0.5, "within": 0.5},
    {"option": "chest_contents", "x": 2, "y": 64, "z": 0},
    {"option": "collect", "item": "lgo"},
    "chop a tree",
    {"option": "done"},
]
LOOKING = [
    {"option": "at_pixel", "column": 32, "row": 60},
    {"option": "look", "yaw": 180, "pitch": 0},
    {"option": "observe"},
    {"option": "find_nearest", "kind": "gold_block", "n": 1},
    {"option": "blocks_in", **corners((-4, 64, 4), (-3, 64, 6))},
    {"option": "find_nearest", "kind": "cow"},
]
EPISODES = {
    "state": ({}, [*ASKING, *DOING]),
    "visible": ({"images": True}, [{"option": "look", "yaw": 0, "pitch": 0}, *LOOKING]),
    "pixels": ({"images": True, "controller": "head"}, [{"option": "look", "pixel": [10, 32]}, {"option": "show_map"}]),
}


def transcript(obs):
    settings, turns = EPISODES[obs]
    env = text_env(SCENE, obs, START, **settings)
    lines = [f"# An episode under {obs}", env.state()]
    for turn in turns:
        lines += [f"> {json.dumps(turn)}", *(reply["text"] for reply in env.step(turn)[4]["replies"])]
    text = "\n".join([*lines, "> the last state", env.state()])
    return _GAZE.sub("facing _", _PACE.sub("_", _STEPS.sub("", text)))


def all_the_words():
    parts = [f"# Instructions under {mode}\n{TextInterface(mode).instructions()}" for mode in MODES]
    plain = TextInterface("state").tools
    pointing = TextInterface("both", images=True)
    parts.append(f"# Instructions with images, and a line for each tool\n{pointing.instructions(with_tools=True)}")
    parts.append("\n".join(["# Tools", *map(json.dumps, plain)]))
    parts.append("\n".join(["# Tools that images change", *(json.dumps(t) for t in pointing.tools if t not in plain)]))
    return "\n\n".join([*parts, *map(transcript, EPISODES)]) + "\n"


def test_the_same_episodes_are_told_in_the_same_words():
    assert all_the_words().splitlines() == PINNED.read_text("utf-8").splitlines()


def test_the_pinned_episodes_use_every_query():
    asked = {turn["option"] for _, turns in EPISODES.values() for turn in turns if isinstance(turn, dict)}
    assert asked >= {*QUERIES, "observe", "at_pixel", "done"}


if __name__ == "__main__":
    if PINNED.exists():
        sys.exit(f"version {VERSION} is frozen; raise VERSION in hewer/text/interface.py")
    PINNED.write_text(all_the_words(), "utf-8")
