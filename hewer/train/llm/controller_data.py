"""Lessons for the model-mediated controller: a script that reads the very text a model is given, and chops trees."""

import re
from collections.abc import Callable, Iterator

import gymnasium as gym

import hewer
from hewer.eval.runner import run_episode
from hewer.llm.model import Request
from hewer.llm.scripted import ScriptedModel
from hewer.train.llm.decision_dataset import Example

FIRST_SEED = 1_800_000


def tutor(request: Request) -> str:
    """It chooses a line and copies its numbers, since a very small model can learn that and cannot learn sums."""
    situation = request.messages[1]["content"]
    if "Last: hop, moved 0" in situation:
        return "attack 0 0 20" if "leaves" in situation else "right 0 0 12"
    if close := re.search(r"Close target: right (\S+) down (\S+)", situation):
        return "attack {} {} 20".format(*close.groups())
    places = (re.search(rf"{name}: right (\S+) down (\S+) walk (\d+)", situation) for name in ("Drop", "target", "Way"))
    return "hop {} {} {}".format(*next(filter(None, places)).groups())


def burst_lessons(episodes: int, progress: Callable[[str, int, int], None]) -> Iterator[Example]:
    """Every request and the script's answer, from so many episodes of Treechop."""
    env = gym.make("hewer/Treechop-v0", obs="state", logs=6, max_ticks=900)
    for n in range(episodes):
        progress("lessons", n, episodes)
        model = ScriptedModel(tutor)
        model.takes_phrases = True
        controller = {"kind": "mediated", "model": model, "prompt": "brief"}
        clock = {"seconds": 0.5}
        agent = hewer.make_agent(env.observation_space, env.action_space, "rules", controller, clock=clock)
        run_episode(env, agent, FIRST_SEED + n)
        yield from (Example(one.messages[1]["content"], tutor(one), "script", FIRST_SEED + n) for one in model.requests)
