"""Two worlds that differ only where the camera has never been must be told in the same words."""

import pytest

from hewer.text import QUERIES
from tests.stage import at, box
from tests.text.play import call, corners, text_env

WALL = box((-12, 64, -4), (12, 70, -4), "stone")


def world(obs, secret, mob):
    hidden = [
        at((1, 62, 1), f"{secret}_ore"),
        at((0, 64, -6), f"{secret}_block"),
        {"pos": [2, 64, 3], "block": "chest", "items": {f"{secret}_ingot": 3}},
        box((-3, 64, -10), (3, 67, -7), "cobblestone"),
        box((-2, 64, -9), (2, 66, -8), "air"),
    ]
    start = {"entities": [{"type": mob, "pos": [0, 64, -9]}]}
    controller = "head" if obs == "pixels" else "scripted"
    return text_env([WALL, *hidden], obs, start, controller=controller, images=obs != "state")


def everything_told(env):
    queries = [
        {"option": "observe"},
        {"option": "blocks_in", **corners((-6, 60, -10), (6, 68, 6))},
        *({"option": "find_nearest", "kind": kind} for kind in ("gold_ore", "iron_ore", "gold_block", "cow", "air")),
        {"option": "list_entities"},
        *({"option": "show_map", **more} for more in ({}, {"max_y": 62}, {"radius": 128})),
        {"option": "recipe_for", "item": "gold_ingot"},
        {"option": "chest_contents"},
        {"option": "chest_contents", "x": 2, "y": 64, "z": 3},
        *({"option": "at_pixel", "column": 32, "row": row} for row in range(0, 64, 9)),
    ]
    assert {query["option"] for query in queries} >= set(QUERIES)
    moves = [{"option": "look"}, {"option": "look", "x": 0, "y": 64, "z": -6}, {"option": "go_to", "x": 4, "z": -2}]
    return [env.step(turn)[0] for move in moves for turn in (*queries, move)]


@pytest.mark.parametrize("obs", ["visible", "pixels"])
def test_what_the_camera_never_saw_changes_no_answer(obs):
    told = everything_told(world(obs, "gold", "cow"))
    assert told == everything_told(world(obs, "iron", "pig"))
    assert any("look() succeeded" in text for text in told)
    assert any("chest at (2, 64, 3)" in text for text in told) == (obs == "visible")


def test_the_same_questions_do_tell_the_worlds_apart_under_state():
    told = "\n".join(everything_told(world("state", "gold", "cow")))
    assert "gold_ore at (1, 62, 1)" in told and "gold_block at (0, 64, -6)" in told and "cow id 1001" in told
    assert "3 gold_ingot" not in told


def test_looking_shows_what_was_behind():
    env = text_env([at((0, 64, -3), "gold_block")], "visible")
    assert call(env, "find_nearest", kind="gold_block") == "No gold_block has been seen."
    assert call(env, "look", yaw=180).startswith("look(180) succeeded")
    assert call(env, "find_nearest", kind="gold_block", n=1) == "gold_block at (0, 64, -3) 3 away"
    call(env, "look", yaw=0)
    assert call(env, "find_nearest", kind="gold_block", n=1).endswith("remembered")


def test_under_pixels_a_pixel_is_only_a_direction():
    env = text_env(obs="pixels", controller="head", images=True)
    assert "no depth" in call(env, "at_pixel", column=32, row=60)
    call(env, "look", pixel=[63, 32])
    assert env.interface.memory.now.yaw == pytest.approx(34.6, abs=1)
