"""Plays the teachers' episodes, and keeps the transcripts of those that were won."""

import json
import multiprocessing
import random
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym

import hewer
from hewer.eval.episodes import Progress
from hewer.eval.runner import run_episode
from hewer.llm.model import Message
from hewer.storage import files
from hewer.train.goals import draw_task, draw_varied_task
from hewer.train.llm.planner_data import head_start
from hewer.train.llm.play.item_teacher import ItemTeacher
from hewer.train.llm.play.suite_teacher import SuiteTeacher
from hewer.train.llm.play.teacher import Teacher

ITEMS = "items"
SUBJECTS = {
    ITEMS: 26,
    "aim": 5,
    "tech": 3,
    "craft": 7,
    "rules": 6,
    "terrain": 3,
    "search": 5,
    "build": 5,
    "purpose": 3,
    "fight": 4,
    "farm": 6,
    "logistics": 6,
    "instructions": 14,
}
"""How often each is drawn: goals that ask for items, and level 1 of each family of the suite."""
_SAYS_DONE = 0.4
"""Stopping cannot be undone, so it is taught less often than it is right. The model must then be the surer of it."""
_MOST_TICKS = 8000


class Lesson(NamedTuple):
    """A transcript. The names of the fields are stored in `examples.jsonl`."""

    messages: list[Message]
    taught: list[int]
    """The positions of the messages that are to be learned."""
    subject: str
    by: str
    seed: int


def play(seed: int) -> list[Lesson]:
    """One episode, on a subject that is drawn from the seed. It gives no lesson if it is lost."""
    rng = random.Random(seed)
    (subject,) = rng.choices(list(SUBJECTS), list(SUBJECTS.values()))
    teacher: Teacher
    if subject == ITEMS:
        task, settings = (draw_varied_task if rng.random() < 0.3 else draw_task)(rng)
        options = head_start(rng, odd=True) if task in ("Goal", "Obtain") and rng.random() < 0.3 else None
        settings = {"max_ticks": _MOST_TICKS, **settings} if task == "Goal" else settings
        teacher = ItemTeacher()
    else:
        task = "Task"
        settings = {"task": f"{subject}/1"}
        options = None
        teacher = SuiteTeacher(subject)
    env = gym.make(f"hewer/{task}-v0", obs="state", **settings)
    agent = hewer.make_agent(env.observation_space, env.action_space, planner=teacher)
    if not run_episode(env, agent, seed, options).success:
        return []
    if task == "Goal" and rng.random() < _SAYS_DONE:
        # The judge ends an episode before the planner is asked again, but a goal that it cannot read has no judge.
        agent.act(env.unwrapped.observe())  # type: ignore[attr-defined]
    return [
        Lesson(messages[: taught[-1] + 1], taught, subject, teacher.name, seed)
        for messages, taught in teacher.parts
        if taught
    ]


def make_lessons(out: Path, seeds: range, workers: int, progress: Progress) -> list[Lesson]:
    """The lessons of some seeds. They are kept in `out`, so that a run which resumes need not play them again."""
    path = out / f"lessons-{seeds.start}-{seeds.stop}.json"
    if path.exists():
        return [Lesson(*fields) for fields in json.loads(path.read_bytes())]
    lessons = []
    with multiprocessing.get_context("spawn").Pool(min(workers, len(seeds))) as pool:
        for n, some in enumerate(pool.imap(play, seeds), 1):
            lessons += some
            progress("lessons", n, len(seeds))
    files.write_text(path, json.dumps(lessons))
    return lessons
