import json
import random
from pathlib import Path

import gymnasium as gym
import pytest

import hewer
from hewer.core.action import NOOP
from hewer.core.errors import HewerError
from hewer.core.options import Collect, Craft, Explore, ReturnHome
from hewer.core.sources import obtainable
from hewer.envs.tasks import Goal
from hewer.envs.tasks.goal_parser import read, read_goal
from hewer.eval.explore.executor import read_task, targets
from hewer.eval.runner import run_episode
from hewer.train.goals import HELD_OUT, draw_varied_task
from tests.stage import Listed, meadow, tree

PEOPLES = json.loads((Path(__file__).parent.parent / "reference/goals.json").read_text())["goals"]


def judged_as(goal, **settings):
    return gym.make("hewer/Goal-v0", goal=goal, obs="state", **settings).reset(seed=0)[1]["judged_as"]


@pytest.mark.parametrize(
    ("goal", "reading"),
    [
        ("make a stone pickaxe, then come home", "hold 1 stone_pickaxe, then be at home"),
        ("  Please get me TWO Wooden Pickaxes!\r\n", "hold 2 wooden_pickaxe"),
        ("Mine twenty-four cobblestone and bring it back", "hold 24 cobblestone at home"),
        ("I\u2019d like a dozen torches and 3 iron_ingot", "hold 12 torch and 3 iron_ingot"),
        ("chop 2 stacks of wood, then craft a crafting table", "hold 128 log, then hold 1 crafting_table"),
        ("dig 1,000 dirt", "hold 1000 dirt"),
        ("find diamonds and return to the base", "hold 1 diamond at home"),
        ("get 3 logs, then make a dozen sticks and come back", "hold 3 log, then hold 12 stick at home"),
        ("Collect 3 logs and craft a crafting table.", "hold 3 log, then hold 1 crafting_table"),
        ("mine 3 iron ore, smelt 3 iron ingots", "hold 3 iron_ore, then hold 3 iron_ingot"),
        ("make a wooden pickaxe and mine 3 cobblestone", "hold 1 wooden_pickaxe and 3 cobblestone"),
        ("craft 4 planks and 4 sticks", "hold 4 planks and 4 stick"),
        ("make a stone sword and shield", "hold 1 stone_sword and 1 shield"),
        ("craft a flint and steel", "hold 1 flint_and_steel"),
        ("Could you get me a hundred and five dirt, please?", "hold 105 dirt"),
        ("get a stack of snowballs", "hold 16 snowball"),
        ("make a pair of iron boots and a pair of torches", "hold 1 iron_boots and 2 torch"),
        ("collect at least 3 blocks of sand", "hold 3 sand"),
        ("cook 2 steaks", "hold 2 cooked_beef"),
        ("bake bread", "hold 1 bread"),
        ("make 4 stone", "hold 4 stone"),
        ("build a furnace", "hold 1 furnace"),
        ("bring 5 logs home", "hold 5 log at home"),
        ("Your task is to have 6 coal in your inventory.", "hold 6 coal"),
        ("First get 2 dirt. After that, walk home", "hold 2 dirt, then be at home"),
        ("8 torches", "hold 8 torch"),
    ],
)
def test_plain_goals_are_read(goal, reading):
    assert judged_as(goal) == reading


@pytest.mark.parametrize(
    "goal",
    [
        "build a house",
        "build a stone home",
        "don't collect any logs",
        "get a pickaxe",
        "get 5 logs or 5 dirt",
        "place a torch",
        "get 3 logs, then kill a zombie",
        "go home",
        "get logs 5",
        "get 0 logs",
        "get -3 logs",
        "get 1.5 logs",
        "return to the furnace",
        "go to the crafting table",
        "make a torch with a stick",
        # The verb asks for something other than holding.
        *(
            "go to bed",
            "make a cobblestone base",
            "stack oak fences",
            "make a fence",
            "build a ladder",
            "build a table",
        ),
        *(
            "find a bed",
            "find sand",
            "find a boat",
            "find a chicken",
            "get 2 chickens",
            "hold a shield",
            "have an apple",
        ),
        *("bring me 5 logs", "fetch me a log", "bring 5 logs", "take 3 logs", "return 3 logs", "get in a boat"),
        *("cut 3 leaves", "chop 4 planks", "cut sandstone", "mine a chest", "make obsidian", "dig down 3 dirt"),
        *("craft a chest at home", "I have 3 logs", "torch", "craft iron bars", "get a log and leave"),
        # What is held afterwards is another item.
        *("smelt 8 sand", "smelt 4 stone", "cook 4 raw beef", "smelt 4 raw iron", "bake 2 potatoes", "smelt 3 logs"),
        *("smelt 2 iron ingots and 2 sand", "collect 10 stone", "mine 2 diamond ore", "dig 4 clay", "gather melons"),
        *("get a block of coal", "get 3 blocks of diamond", "dig 3 grass blocks"),
        # The count is in doubt.
        *("get 2 3 logs", "get 3-5 logs", "get 1/2 stack of logs", "get half a stack of logs", "get <5 logs"),
        *("get 5+ logs", "get five six logs", "get 3 more logs", "get exactly 3 logs", "get 3,5 logs", "get 1,00 dirt"),
        *("get 3 logs twice", "get stacks of logs", "get a few logs", "1. get logs", "get 3 logs in 5"),
        *("get 5 logs and dirt", "get 3 logs and 2 oak logs", "get 3 logs, then get 3 logs"),
        # A word is shared, or the order or the logic is not the judge's.
        *("make stone and iron pickaxes", "get some cooked beef and mutton", "get a birch log and planks"),
        *("get dirt, but first get logs", "get dirt. First get logs", "go home and get 3 logs", "get no logs"),
        *(
            "get a log/stick",
            "get logs without dirt",
            "get a log, then get 2 dirt, then bring them home",
            "...",
            "please",
        ),
    ],
)
def test_a_goal_in_any_doubt_is_not_guessed_at(goal):
    assert read_goal(goal) == []


@pytest.mark.parametrize("row", PEOPLES, ids=lambda row: row["goal"])
def test_no_goal_of_other_peoples_is_misread(row):
    try:
        assert Goal(goal=row["goal"]).info()["judged_as"] == row["judged_as"]
    except HewerError as error:
        assert "cannot be obtained" in str(error) and row["judged_as"] is None


def test_the_lessons_wordings_are_read_rightly_or_not_at_all():
    rng = random.Random(0)
    drawn = [settings for name, settings in (draw_varied_task(rng) for _ in range(600)) if name == "Goal"]
    drawn += [{"goal": text, "items": {item: n}, "return_home": home} for text, item, n, home in HELD_OUT]
    read_ones = [(settings, stages) for settings in drawn if (stages := read_goal(settings["goal"]))]
    assert len(read_ones) > len(drawn) / 2
    for settings, stages in read_ones:
        assert (stages[0]["items"], stages[-1]["home"]) == (settings["items"], settings["return_home"])


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("get 5 logs or 5 dirt", "or 5 dirt"),
        ("Get 3 logs, then kill a zombie and come home quickly.", "kill a zombie; quickly"),
        ("Please mine 12 stone", "mine 12 stone"),
        ("go home", "go home"),
    ],
)
def test_it_says_which_words_it_could_not_read(goal, words):
    assert (
        read(goal).unread
        == gym.make("hewer/Goal-v0", goal=goal, obs="state").reset(seed=0)[1]["mission"].unread
        == words
    )


@pytest.mark.parametrize(
    ("goal", "judged", "won"),
    [
        ("craft 4 sticks", False, False),
        ("craft 8 sticks", False, False),
        ("get 4 sticks", False, False),
        ("get 8 sticks", True, False),
        ("have 4 sticks", True, True),
    ],
)
def test_what_is_held_at_the_start_is_not_taken_for_work(goal, judged, won):
    env = gym.make("hewer/Goal-v0", goal=goal, obs="state").unwrapped
    mission = env.reset(seed=0, options={"inventory": {"stick": 4}})[1]["mission"]
    env.restore(env.snapshot())
    info = env.step(NOOP)[4]
    assert (info["judged_as"] is not None, not mission.unread, info["success"]) == (judged, judged, won)
    assert env.reset(seed=0)[1]["judged_as"]


def test_an_exploration_reads_its_own_tasks_and_misreads_no_others():
    assert all(read_task(f"get 2 {item}").items == {item: 2} for item in obtainable())
    assert not any(read_task(text).items for text in ("Mine 12 stone", "Cook 2 porkchops", "go to a crafting table"))
    assert targets(read_task("craft 4 sticks"), {"stick": 5}) == {"stick": 9}
    assert targets(read_task("get 4 stick"), {"stick": 5}) == {"stick": 4}


def test_the_user_can_say_what_to_check():
    assert judged_as("light it up", items={"Torches": 4}, return_home=True) == "hold 4 torch at home"
    with pytest.raises(HewerError, match="cannot be obtained"):
        judged_as("get bedrock")
    with pytest.raises(HewerError, match="1 to 2,000 characters"):
        judged_as(" ")


def outcome(goal, *options):
    env = gym.make("hewer/Goal-v0", goal=goal, obs="state")
    agent = hewer.make_agent(env.observation_space, env.action_space, Listed(options))
    return run_episode(env, agent, 0, {"scene": [*meadow(30), *tree(7, 7)], "pos": [0.5, 64, 0.5]}).success


def test_the_judge_wants_every_stage_in_order():
    assert outcome("get a log, then come home", Collect("log"), ReturnHome())
    assert not outcome("get a log, then come home", Collect("log"), Explore(4))
    assert not outcome("get a log, then come home", Collect("log"), Craft("planks"), ReturnHome())
    assert outcome("get a log, then make 4 planks", Collect("log"), Craft("planks"))
    assert not outcome("get 2 logs, then make 4 planks", Collect("log"), Craft("planks"))


def test_an_unread_goal_never_succeeds_and_a_snapshot_keeps_the_goal():
    env = gym.make("hewer/Goal-v0", goal="dance", obs="state").unwrapped
    env.reset(seed=0)
    assert env.step(NOOP)[4] == {"success": False, "judged_as": None}
    other = gym.make("hewer/Goal-v0", obs="state")
    assert other.reset(options={"snapshot": env.snapshot()})[1]["mission"].text == "dance"
