import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from hewer.agent import OptionEnv
from hewer.core.errors import HewerError
from hewer.core.options import Collect, Craft, Explore
from hewer.planners.option_view import GOODS
from tests.stage import meadow, tree

START = {"scene": [*meadow(20), *tree(4, 4)], "pos": [0.5, 64, 0.5]}
STEPS = [Collect("log", 1), Craft("planks", 4), Craft("crafting_table")]


def make(item="crafting_table", options=STEPS, start=START, **settings):
    return OptionEnv(gym.make("hewer/Obtain-v0", item=item, obs="state", start=start), options, **settings)


@pytest.mark.filterwarnings("ignore:.*not having a spec")
def test_it_passes_gymnasiums_checks():
    check_env(make(), skip_render_check=True)


def test_one_step_is_one_option_and_the_mask_follows_the_inventory():
    env = make()
    obs, info = env.reset(seed=0)
    assert obs["wanted"][GOODS.index("crafting_table")] > 0
    for action in range(3):
        assert info["action_mask"].tolist() == env.action_masks().tolist() == [n in (0, action) for n in range(3)]
        obs, reward, terminated, truncated, info = env.step(np.int64(action))
        assert (info["outcome"]["option"], info["outcome"]["status"]) == (str(STEPS[action]), "succeeded")
        assert (reward, terminated, truncated) == (action == 2, action == 2, False)
    assert info["success"] and not obs["wanted"].any()


def test_a_masked_option_fails_in_a_tick_and_decisions_are_limited():
    env = make(max_decisions=2)
    env.reset(seed=0)
    assert env.step(2)[4]["outcome"]["reason"] == "needs 4 planks and has 0" and env.env.unwrapped.truth.tick == 1
    *_, truncated, info = env.step(1)
    assert truncated and info["stop_reason"] == "decision_limit"


def test_a_step_lasts_through_a_fight():
    start = START | {"entities": [{"type": "zombie", "pos": [0.5, 64, 4.5]}], "inventory": {"iron_sword": 1}}
    env = make(options=[Explore(8)], start=start | {"time": 15_000})
    env.reset(seed=0)
    assert env.step(0)[4]["outcome"]["status"] == "succeeded" and env.agent.decisions[1]["source"] == "safety"


def test_the_default_mask_does_not_depend_on_the_goal():
    masks = [make(item, None).reset(seed=0)[1]["action_mask"] for item in ("stick", "diamond")]
    assert np.array_equal(*masks) and 0 < masks[0].sum() < len(masks[0])


def test_bad_input_is_refused():
    with pytest.raises(HewerError, match="options is empty"):
        make(options=[])
    env = make()
    env.reset(seed=0)
    with pytest.raises(HewerError, match="from 0 to 2"):
        env.step(3)
