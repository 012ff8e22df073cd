import gymnasium as gym
import pytest

import hewer
from hewer.core.action import NOOP
from hewer.core.errors import HewerError
from hewer.core.options import Collect, Craft, Explore, ReturnHome
from hewer.envs.tasks.wording import read_goal
from hewer.eval.runner import run_episode
from tests.stage import Listed, meadow, tree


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
    ],
)
def test_a_goal_in_any_doubt_is_not_guessed_at(goal):
    assert read_goal(goal) == []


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
