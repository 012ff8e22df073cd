"""Lessons for the model-mediated controller: a script that reads the very text a model is given, and chops trees."""

import re
from collections.abc import Callable, Iterator

import gymnasium as gym

import hewer
from hewer.eval.runner import run_episode
from hewer.llm.model import Request
from hewer.llm.scripted import ScriptedModel
from hewer.train.examples import Example

FIRST_SEED = 1_800_000


def _place(situation: str, name: str) -> tuple[int, ...] | None:
    match = re.search(rf"{name}: right (\S+) down (\S+) away (\d+)", situation)
    return match and tuple(map(int, match.groups()))


def tutor(request: Request) -> str:
    """It mostly copies numbers, since a very small model can learn that and cannot learn sums."""
    situation = request.messages[1]["content"]
    target, drop, way = (_place(situation, name) for name in ("Target", "Drop", "Way"))
    if "Last: hop, moved 0" in situation:
        return "attack 0 0 20" if "leaves" in situation else "right 0 0 12"
    if target and target[2] <= 2:
        return f"attack {target[0]} {target[1]} 20"
    if drop:
        return f"hop {drop[0]} 0 {max(5 * drop[2], 5)}"
    right, down, away = target or way or (0, 0, 9)
    return f"hop {right} {down} {min(5 * away - 5, 40)}"


def burst_lessons(episodes: int, progress: Callable[[str, int, int], None]) -> Iterator[Example]:
    env = gym.make("hewer/Treechop-v0", obs="state", logs=6, max_ticks=900)
    for n in range(episodes):
        progress("lessons", n, episodes)
        model = ScriptedModel(tutor)
        model.takes_phrases = True
        controller, clock = {"kind": "mediated", "model": model, "prompt": "brief"}, {"seconds": 0.5}
        agent = hewer.make_agent(env.observation_space, env.action_space, "rules", controller, clock=clock)
        run_episode(env, agent, FIRST_SEED + n)
        yield from (Example(one.messages[1]["content"], tutor(one), "script", FIRST_SEED + n) for one in model.requests)
