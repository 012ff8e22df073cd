"""The lessons of the planner's adapter: whole episodes in shorthand."""

import random
import re
from contextlib import suppress

import gymnasium as gym
import pytest

import hewer
from hewer.core.options import STANDARD_OPTIONS
from hewer.envs.suite.catalogue import FAMILIES
from hewer.envs.suite.generation import generate
from hewer.eval.runner import run_episode
from hewer.llm.scripted import ScriptedModel
from hewer.planners.llm.adapter_prompt import AdapterPrompt
from hewer.train.llm.play import rewording
from hewer.train.llm.play.lessons import SUBJECTS, play
from hewer.train.llm.play.suite_teacher import SuiteTeacher
from hewer.train.llm.play.teacher import SYSTEM

PLACE = re.compile(r"\([-\d., ]+\)|id \d+")


def episode(family, planner, seed):
    env = gym.make("hewer/Task-v0", task=f"{family}/1", obs="state")
    return run_episode(env, hewer.make_agent(env.observation_space, env.action_space, planner=planner), seed)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_teacher_wins_and_names_no_place_or_id_that_it_was_not_told(family):
    assert family in SUBJECTS
    for seed in range(1_000_000, 1_000_003):
        teacher = SuiteTeacher(family)
        assert episode(family, teacher, seed).success
        ((messages, taught),) = teacher.parts
        for at in taught:
            heard = " ".join(message["content"] for message in messages[:at] if message["role"] == "user")
            assert all(place in heard for place in PLACE.findall(messages[at]["content"]))
            assert messages[at]["content"] != "impossible" or messages[at - 1]["content"].startswith("refused")


@pytest.mark.parametrize("family", ["craft", "rules", "search"])
def test_a_lesson_is_word_for_word_what_the_planner_shows(family, tmp_path, monkeypatch):
    monkeypatch.setattr(SuiteTeacher, "reword", lambda _, goal: goal)
    teacher = SuiteTeacher(family)
    episode(family, teacher, 1_000_000)
    ((messages, _),) = teacher.parts
    model = ScriptedModel([message["content"] for message in messages[2::2]])
    model.adapter_folder = tmp_path
    AdapterPrompt(SYSTEM, tuple(STANDARD_OPTIONS), "shorthand").write(tmp_path)
    assert episode(family, {"kind": "llm", "model": model}, 1_000_000).success
    assert model.requests[-1].messages == messages[:-1]


def test_a_refused_call_is_never_taught_unless_it_shows_a_goal_impossible():
    lessons = [lesson for seed in range(3_000_000, 3_000_008) for lesson in play(seed)]
    assert {lesson.by for lesson in lessons} == {"rules", "solver"}
    for lesson in lessons:
        after = [lesson.messages[at + 1]["content"] for at in lesson.taught[:-1]]
        assert lesson.subject == "craft" or not any(text.startswith("refused") for text in after)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_rewording_keeps_every_place_and_is_never_a_held_out_wording(family):
    rng = random.Random(0)
    goals = {True: [], False: []}
    for seed in range(500_000, 500_040):
        definition, facts = generate(f"{family}/1", seed)
        goals["wording" in facts["held_out"]].append(definition["goal"].lower())
    for goal in goals[False]:
        others = {rewording.reworded(goal, rng) for _ in range(12)}
        assert len(others) > 1 and all(sorted(PLACE.findall(other)) == sorted(PLACE.findall(goal)) for other in others)
    for way in (way for _, ways, _ in rewording.rules() for way in ways):
        with suppress(re.error):  # one that has a slot twice
            found = rewording._pattern(way).search
            assert any(map(found, goals[False])) or len(way) < 20 or not any(map(found, goals[True])), way
