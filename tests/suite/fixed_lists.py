"""Plays a list of options on an instance of the suite, as a lazy agent would."""

import gymnasium as gym

import hewer
from hewer.envs.suite.generation import generate
from hewer.eval.runner import run_episode

SEED = 1_000_000


class _Fixed(hewer.Planner):
    may_block = False

    def __init__(self, requests):
        self.left = ({key: value for key, value in one.items() if key != "may_fail"} for one in requests)

    def decide(self, now, last):
        return next(self.left, None)


def first_instance(task, suits=lambda puzzle: True):
    """The first training seed whose puzzle suits a test, and that puzzle."""
    return next((seed, puzzle) for seed in range(SEED, SEED + 100) if suits(puzzle := generate(task, seed)))


def play(task, seed, requests):
    """Ask for each option once, whatever comes of it."""
    env = gym.make("hewer/Task-v0", task=task, obs="state")
    agent = hewer.make_agent(env.observation_space, env.action_space, planner=_Fixed(requests), debug=True)
    return run_episode(env, agent, seed)
