import gymnasium as gym

import hewer
from hewer.eval.runner import run_episode


def test_it_gives_up_on_a_mission_that_has_only_words():
    task = {"goal": "Wander about for a while.", "success": {"away": {"beyond": 50}}}
    env = gym.make("hewer/Task-v0", task=task, obs="state")
    result = run_episode(env, hewer.make_agent(env.observation_space, env.action_space), 1_000_000)
    assert result.stop_reason.startswith("agent: gave up") and "cannot read words" in result.stop_reason
