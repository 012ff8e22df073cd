"""Lessons: episodes of the rule planner, knocked off course now and then so that they show how to recover."""

import multiprocessing
import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import gymnasium as gym

import hewer
from hewer.core.mission import Mission
from hewer.core.names import spoken
from hewer.core.options import Collect, Craft, Option, Outcome, Smelt
from hewer.core.percept import Percept
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.instances import Instance
from hewer.eval.runner import Result, run_episode
from hewer.planners.candidates import offers
from hewer.planners.llm.hint import next_subgoal
from hewer.planners.rules import RulePlanner
from hewer.storage.jsonl import read_rows
from hewer.train.goals import HELD_OUT_ITEMS, draw_task, draw_varied_task
from hewer.train.llm.decision_dataset import Example, read_examples

FIRST_SEED = {"exact": 1_000_000, "generous": 1_500_000, "varied": 1_700_000}
"""By kind of lesson."""
_SLIPS = 0.16
_HINTED = 0.12
_HEAD_STARTS = (
    {"oak_log": 9, "oak_planks": 12, "stick": 6, "crafting_table": 1, "dirt": 9},
    {"birch_log": 5, "birch_planks": 8, "stick": 4, "wooden_pickaxe": 1, "cobblestone": 12, "crafting_table": 1},
    {"oak_planks": 9, "stick": 4, "stone_pickaxe": 1, "cobblestone": 20, "coal": 4, "furnace": 1, "iron_ore": 5},
)
_ODD_STARTS = {
    "spruce_log": 3,
    "oak_planks": 7,
    "stick": 3,
    "wooden_pickaxe": 1,
    "wooden_sword": 1,
    "crafting_table": 1,
    "cobblestone": 40,
    "furnace": 1,
    "stone_sword": 1,
    "stone_pickaxe": 1,
    "iron_ore": 9,
    "iron_ingot": 4,
    "dirt": 20,
}
_ROUND = {"log": (6, 10, 16, 32), "cobblestone": (16, 32), "iron_ore": (4, 9, 16)}


def rounded_up(step: Option | None, now: Percept, mission: Mission) -> Option | None:
    """A small model cannot do the exact sums, and a count one short costs it a trip. Round ones it can learn."""
    if not isinstance(step, Collect | Craft | Smelt) or step.item in ("crafting_table", "furnace"):
        return step
    wanted = mission.items.get(step.item, 0)
    if mission.task == "Harvest":
        wanted -= 5  # the logs that the player starts with
    if isinstance(step, Collect):
        spare = next((n for n in _ROUND.get(step.item, ()) if n >= step.n), step.n + 1)
        return replace(step, n=max(wanted, step.n) if wanted > 0 else spare)
    most = max(wanted, 64 if isinstance(step, Smelt) else {"planks": 24, "stick": 8}.get(step.item, 0))
    possible = (replace(step, n=n) for n in range(most, step.n, -1))
    return next((option for option in possible if option.failed_precondition(now, mission) is None), step)


def head_start(rng: random.Random, odd: bool) -> dict[str, Any]:
    """The reset options of a start with some things in hand: those of a plan under way or, mostly if `odd`, any."""
    kit = rng.choice((*_HEAD_STARTS, *[_ODD_STARTS] * 6) if odd else _HEAD_STARTS)
    return {"inventory": {item: rng.randint(1, most) for item, most in kit.items() if rng.random() < 0.7}}


class Teacher(RulePlanner):
    """The rule planner, with deliberate mistakes. They are logged as slips and never learned; what it does next is."""

    name = "rules"
    may_block = False

    def __init__(self, generous: bool = False) -> None:
        self.generous = generous

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._random = random.Random(mission.seed)
        self._hinted = self._random.random() < _HINTED
        self._by = "rules"

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        step = super().decide(now, last)
        step = rounded_up(step, now, self.mission) if self.generous else step
        hint = next_subgoal(now, self.mission, self.briefing.stations(now)) if self._hinted else None
        self._situation = self.briefing.brief(now, hint)
        self._by = "rules"
        # Stopping short of the goal itself is the slip that matters most: it shows that some is not enough.
        final = getattr(step, "item", None) in self.mission.items and getattr(step, "n", 1) > 1
        if step is not None and self._random.random() < (0.4 if final else _SLIPS):
            slip = self._slip(step, now, final)
            if slip != step and slip.failed_precondition(now, self.mission) is None:
                step = slip
                self._by = "slip"
        return step

    def _slip(self, step: Option, now: Percept, final: bool) -> Option:
        rng = self._random
        if isinstance(step, Collect | Craft) and (final or rng.random() < 0.7) and step.item != "crafting_table":
            return replace(
                step, n=rng.randint(1, step.n) if final or rng.random() < 0.5 else step.n + rng.randint(1, 8)
            )
        near_misses = [
            offer
            for offer in offers(now, self.briefing, ("craft", "collect", "return_home"))
            if offer.words.get("item") not in HELD_OUT_ITEMS
            and (offer.option != "collect" or offer.words["item"] in ("log", "dirt", "cobblestone"))
        ]
        return rng.choice(rng.choice(near_misses).samples()[:2]) if near_misses else step

    def log_fields(self) -> dict[str, Any]:
        return {"by": self._by, "situation": self._situation}


def lesson(seed: int, kind: str = "exact") -> Result:
    """Play one episode of the teacher, on a task that is drawn from the seed."""
    rng = random.Random(seed)
    generous = kind != "exact"
    task, settings = (draw_varied_task if kind == "varied" else draw_task)(rng)
    options = None
    if task in ("Goal", "Obtain") and rng.random() < (0.5 if kind == "generous" else 0.2):
        options = head_start(rng, generous)
    env = gym.make(f"hewer/{task}-v0", obs="state", **settings)
    agent = hewer.make_agent(env.observation_space, env.action_space, planner=Teacher(generous))
    result = run_episode(env, agent, seed, options)
    if result.success and task != "Survive":
        # The judge ends an episode before the planner is asked again. Ask it, for a lesson in when to stop.
        agent.act(env.unwrapped.observe())  # type: ignore[attr-defined]
        result.decisions += [row | {"verdict": None} for row in agent.decisions[-1:] if row["option"] == "done"]
    return result


def write_lessons(out: Path, episodes: int, kind: str, workers: int, progress: Callable[[str, int, int], None]) -> None:
    """Add the lessons that `out` lacks, in the form of a run's two logs."""
    folder = EpisodeFolder(out)
    out.mkdir(parents=True, exist_ok=True)
    folder.tidy()
    done = {row["seed"] for row in read_rows(folder.episodes_file)}
    labels = {"condition": "lessons", "planner": "rules, with slips", "controller": "scripted", "backend": "sim"}
    todo = [seed for seed in range(FIRST_SEED[kind], FIRST_SEED[kind] + episodes) if seed not in done]
    if todo:
        with multiprocessing.get_context("spawn").Pool(min(workers, len(todo))) as pool:
            for n, result in enumerate(pool.imap(partial(lesson, kind=kind), todo), episodes - len(todo) + 1):
                folder.add(Instance(result.seed), result, labels | {"observations": "state", "assists": []})
                progress("lessons", n, episodes)


def read_lessons(out: Path, episodes: int, kind: str) -> list[Example]:
    """The rule planner may hunt a held-out item for its own supper, and that decision is no lesson."""
    held_out = tuple(map(spoken, HELD_OUT_ITEMS))
    rng = random.Random(0)
    examples = [example for example in read_examples(out) if 0 <= example.seed - FIRST_SEED[kind] < episodes]
    if kind == "varied":
        # Every goal begins with the same tools. It is the last few decisions that depend on its words.
        played = (list(episode) for _, episode in groupby(examples, lambda example: example.seed))
        examples = [
            e for episode in played for n, e in enumerate(episode) if n + 3 >= len(episode) or rng.random() < 0.2
        ]
    return [example for example in examples if not example.answer.rstrip(" 0123456789").endswith(held_out)]
