"""What the embedded model is told and offered, and the lessons that it was tuned on."""

import pytest

from hewer.llm.scripted import ScriptedModel
from hewer.planners.llm.adapter_prompt import FIRST_PROMPT
from hewer.team import brief
from hewer.team.prompts import PromptBuilder
from hewer.team.subgoals import SubgoalChooser, Wanted
from hewer.train.llm.team_data import team_lessons
from tests.team.kit import farmer_at_home


def test_the_prompt_has_what_the_recipe_lacks_and_the_goods_that_bear_on_it():
    role, blackboard, now, _ = farmer_at_home({"stick": 2, "dirt": 9, "stone_pickaxe": 1, "wooden_pickaxe": 1})
    (goal,) = SubgoalChooser(role, blackboard, now, frozenset()).obtain("hoe", Wanted("iron_hoe", 1))
    assert brief.brief(now, goal, role, blackboard).splitlines() == [
        "Goal: Obtain 1 iron hoe.",
        "Lacks: 2 iron ingot",
        "Has: stone pickaxe, 2 stick",
        "Near: crafting table, furnace",
        "Stash: 1 iron ingot, 8 iron ore",
    ]


def test_what_is_being_got_for_the_stash_is_not_shown_there():
    role, blackboard, now, _ = farmer_at_home({})
    (goal,) = SubgoalChooser(role, blackboard, now, frozenset()).obtain("iron", Wanted("iron_ingot", 4, stash=False))
    assert brief.brief(now, goal, role, blackboard).endswith("Stash: 8 iron ore")


@pytest.mark.parametrize("tuned", [None, FIRST_PROMPT, brief.PROMPT])
def test_an_adapter_gets_the_prompt_and_the_options_that_it_was_tuned_on(tuned, tmp_path):
    role, blackboard, now, mission = farmer_at_home({"stick": 2, "iron_boots": 1})
    model = ScriptedModel([])
    model.takes_phrases = True
    model.adapter_folder = tmp_path
    if tuned:
        tuned.write(tmp_path)
    builder = PromptBuilder(role, blackboard, mission, model)
    (goal,) = SubgoalChooser(role, blackboard, now, frozenset()).obtain("hoe", Wanted("iron_hoe", 1))
    request = builder.menu_request(now, goal, builder.menu(now, goal))
    system, user = (message["content"] for message in request.messages)
    assert system == (tuned or FIRST_PROMPT).system and builder.lesson(now, goal)["situation"] == user
    assert any(phrase.words.startswith("drop") for phrase in request.phrases) == (tuned is brief.PROMPT)
    if tuned is not brief.PROMPT:
        assert user == (
            "Goal: Obtain 1 iron hoe.\nStage: bare hands\nHas: 1 iron boots, 2 stick\nNear: crafting table, furnace\n"
            "Now: at home\nStash: 8 iron ore, 1 iron ingot"
        )


def test_the_lessons_repeat_and_cover_every_step_to_an_iron_tool():
    lessons = list(team_lessons(400, lambda *_: None))
    assert lessons[:20] == list(team_lessons(20, lambda *_: None))
    answers = {lesson.answer.rstrip(" -0123456789") for lesson in lessons}
    steps = ("craft wooden pickaxe", "skill strip mine", "withdraw iron ore", "skill smelt ores", "craft iron sword")
    assert answers >= {*steps, "give iron ingot", "return home", "done"}
