import json
import re

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

from hewer.agent import TextEnv
from hewer.core.errors import HewerError
from hewer.core.options import OPTIONS, STANDARD_OPTIONS
from hewer.text import QUERIES
from hewer.text.schemas import MAX_ENUM
from hewer.text.words import cell_of
from hewer.wrappers import Record
from tests.stage import at, meadow, tree
from tests.text.play import call, text_env

START = {"scene": [*meadow(), *tree(4, 0), *tree(-20, 9)], "pos": [0.5, 64, 0.5]}


def planks(obs="state"):
    return gym.make("hewer/Obtain-v0", item="planks", obs=obs, start=START)


def test_it_passes_the_checker_of_gymnasium():
    check_env(TextEnv(planks()), skip_render_check=True)


def test_the_world_gives_the_reward_and_the_verdicts_and_a_replay_has_captions():
    record = Record(planks())
    env = TextEnv(record)
    assert env.reset(seed=1_000_000)[0].startswith("Goal: Obtain 1 planks")
    calls = [{"option": "collect", "item": "logs"}, {"name": "craft", "arguments": '{"item": "planks", "n": "4"}'}]
    text, reward, terminated, truncated, info = env.step(json.dumps(calls))
    assert (reward, terminated, truncated, info["success"]) == (1, True, False, True)
    assert "Gained 4 oak_planks. Parted with 1 oak_log." in text and text.endswith("you won.")
    assert [row["verdict"] for row in env.decisions] == [True, True]
    assert [caption for _, caption in record.replay().captions] == ["collect(log, 1)", "craft(planks, 4)"]
    assert env.step('{"option": "explore"}')[1:3] == (0, True) and env.info()["tick"] == info["tick"]


def test_done_never_wins():
    env = TextEnv(planks())
    env.reset(seed=1_000_000)
    _, reward, terminated, _, info = env.step('{"option": "done"}')
    assert (reward, terminated, info["success"], info["stop_reason"]) == (0, True, False, "agent: finished")


@pytest.mark.parametrize(
    ("turn", "said"),
    [
        ("chop a tree", "this is not JSON"),
        ("[" * 50_000, "this is not JSON"),
        (" " * 70_000, "may have 65,536 characters"),
        ("[]", "from 1 to 32 calls"),
        ("3", 'names its "option"'),
        ('{"option": "colect"}', "did you mean 'collect'?"),
        ('{"option": ["collect"]}', "did you mean 'collect'?"),
        ('{"option": "collect"}', "collect needs 'item'"),
        ('{"option": "collect", "item": "lgo"}', "did you mean 'log'?"),
        ('{"option": "collect", "itme": "log"}', "did you mean 'item'?"),
        ('{"option": "go_to", "x": NaN, "z": 0}', "must be a number"),
        ('{"option": "craft", "item": "stick"}', "cannot start: needs 2 planks and has 0"),
        ('{"option": "find_nearest", "kind": "chets"}', "did you mean 'chest'?"),
        ('{"option": "find_nearest", "kind": {"a": 1}}', "unknown kind"),
        ('{"option": "place", "item": "dirt", "pixel": [1, 1]}', "unknown argument of place 'pixel'"),
        ('{"option": "blocks_in", "x1": 0, "y1": 0, "z1": 0, "x2": 30, "y2": 30, "z2": 30}', "fewer layers"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_call_gets_one_line_and_takes_no_ticks(turn, said):
    info = text_env().step(turn)[4]
    (reply,) = info["replies"]
    assert said in reply["text"] and "\n" not in reply["text"] and not reply["ok"]
    assert (info["tick"], info["calls"], info["bad_calls"], info["queries"]) == (0, 1, 1, 0)


def test_a_list_stops_at_the_first_refusal_and_calls_run_out():
    env = text_env(max_calls=3)
    text, *_, info = env.step('\ufeff```json\n[{"option": "Observe"}, {"option": "eat"}, {"option": "explore"}]\n```')
    assert [reply["ok"] for reply in info["replies"]] == [True, False] and "were not made (1)" in text
    _, _, terminated, truncated, info = env.step([{"option": "observe"}] * 2)
    assert (terminated, truncated, info["stop_reason"], info["calls"]) == (False, True, "call_limit", 3)


def _schemas(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]:
        yield from _schemas(inner)


def test_every_option_is_a_plain_tool_with_all_its_arguments():
    tools = {tool["name"]: tool for tool in text_env().tools}
    assert list(tools) == [*STANDARD_OPTIONS, "observe", *QUERIES, "done"]
    for name, tool in tools.items():
        properties = tool["parameters"]["properties"]
        assert tool["description"]
        assert name not in OPTIONS or list(properties) == list(OPTIONS[name].arguments())
        for key, schema in properties.items():
            assert schema["description"] != f"The {key}.", f"{name}'s docstring says nothing of {key}"
        for schema in _schemas(tool["parameters"]):
            assert set(schema) <= {
                "type",
                "description",
                "properties",
                "required",
                "items",
                "enum",
                "minimum",
                "maximum",
            }
            assert isinstance(schema["type"], str) and len(schema.get("enum", ())) <= MAX_ENUM


def test_rows_of_mixed_values_are_offered_as_strings_and_read_either_way():
    env = text_env(start={"inventory": {"dirt": 2}})
    (build,) = (tool for tool in env.tools if tool["name"] == "build")
    assert build["parameters"]["properties"]["cells"]["items"]["type"] == "string"
    for cells in (["2 64 -1 dirt"], [[2, 64, -1, "dirt"]], ["[2, 64, -1, dirt]"], '[[2, 64, -1, "dirt"]]'):
        assert env.interface.read({"option": "build", "cells": cells}).cells == ((2, 64, -1, "dirt"),)


def test_a_snapshot_branches_exactly_in_another_env():
    env = TextEnv(planks("visible"))
    env.reset(seed=1_000_000, options={"food": 15})
    call(env, "explore", distance=8)  # which way it goes on depends on the controller's memory
    call(env, "colect")
    snapshot = env.snapshot()
    state = env.state()
    turn = [{"option": "explore", "distance": 6}, {"option": "show_map", "radius": 30}]
    first = env.step(turn)
    other = TextEnv(planks("visible"))
    assert other.restore(snapshot)[0] == state
    assert other.step(turn) == first and other.decisions == env.decisions
    assert other.env.unwrapped.snapshot() == env.env.unwrapped.snapshot()


def test_a_snapshot_that_does_not_fit_is_refused():
    env = TextEnv(planks())
    env.reset(options={"snapshot": _world()})
    snapshot = env.snapshot()
    assert env.restore(snapshot)[1]["calls"] == 0
    with pytest.raises(HewerError, match="made with observations 'state', not 'visible'"):
        TextEnv(planks("visible")).restore(snapshot)
    with pytest.raises(HewerError, match="damaged"):
        env.restore(snapshot[:-30])
    with pytest.raises(HewerError, match="led somewhere else"):
        env.restore(text_env().snapshot())
    with pytest.raises(gym.error.ResetNeeded):
        env.step("{}")


def _world():
    env = planks()
    env.reset(seed=1_000_000)
    return env.unwrapped.snapshot()


def test_use_says_what_has_become_of_its_cell():
    scene = [at((2, 64, 0), "oak_door"), at((0, 63, 2), "farmland"), at((0, 64, 2), "carrots")]
    env = text_env(scene, start={"inventory": {"bone_meal": 8}})
    assert call(env, "use", x=2, y=64, z=0).endswith("(2, 64, 0) is now open_oak_door.")
    doses = [call(env, "use", item="bone_meal", x=0, y=64, z=2) for _ in range(5)]
    assert re.search(r"is now unripe_carrots \(age [2-5] of 7\)\.$", doses[0])
    assert "ripe already" in doses[-1] and not any("does not answer" in dose for dose in doses)


def test_a_reply_says_what_was_left_lying():
    env = text_env([at((4, 64, 0), "oak_planks")], start={"inventory": {"iron_axe": 1}})
    assert "Not picked up: 1 oak_planks at (4, 64, 0)." in call(env, "build", cells=["4 64 0 air"])


def test_a_line_for_a_tool_gives_its_defaults():
    assert "- go_to(x, y?, z, within=2.0, spare?): " in text_env().instructions(with_tools=True)


def test_a_mob_on_the_ground_is_never_said_to_be_in_it():
    env = text_env(start={"entities": [{"type": "cow", "pos": [-6.5, 64, 0.5]}]})
    cow = env.interface.memory.now.entities[0]
    assert cell_of(cow._replace(pos=(-6.5, 63.99999, 0.5))) == (-7, 64, 0)


def test_only_the_use_of_a_chest_tells_what_is_in_it():
    env = text_env([{"pos": [2, 64, 0], "block": "chest", "items": {"coal": 3}}, at((0, 64, -2), "oak_door")])
    assert "3 coal" in call(env, "use", x=2, y=64, z=0)
    assert "coal" not in call(env, "use", x=0, y=64, z=-2)
