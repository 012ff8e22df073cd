"""What the learner tells its mind is true, and what it hears from a failing setup is not held against it."""

from types import SimpleNamespace

import pytest

from hewer.core.errors import SetupError
from hewer.lifelong import prompts
from hewer.lifelong.curriculum import Curriculum, Progress
from hewer.lifelong.learner import Learner, LearnerSettings
from hewer.lifelong.mind import Feedback, LearningTask, PlayerState, ProgramRequest
from hewer.lifelong.rules import RuleMind
from hewer.programs.library import Library
from hewer.programs.source import read_program


def read(text):
    _, n, item = text.split()
    return LearningTask(text, {item: int(n)})


def test_what_is_held_is_not_said_to_be_lacking_but_is_still_practised():
    class Noting(RuleMind):
        def split(self, task, facts, lacking):
            self.told = lacking
            return super().split(task, facts, lacking)

    mind, progress = Noting(), Progress()
    curriculum = Curriculum(progress, mind, read, Library(), None)
    curriculum.begin("get 1 stone_pickaxe", "user")
    assert curriculum.split(PlayerState(inventory={"stick": 2, "crafting_table": 1}))
    assert mind.told == {"cobblestone": 3}
    assert [(entry["text"], entry["by"]) for entry in progress.agenda[:0:-1]] == [
        ("get 3 cobblestone", "split"),
        ("get 3 stick", "practice"),
        ("get 2 crafting_table", "practice"),
    ]


@pytest.mark.parametrize("code", ["def f(:\n", "def f(:", "Here:\n```python\ndef f(:\n```\nEnjoy.", "```py\ndef f(:"])
def test_the_last_code_is_in_one_fence(code):
    told = prompts.writing(
        ProgramRequest(LearningTask("dig"), PlayerState(), [], [], Feedback(code, "SyntaxError")), True
    )
    assert told.count("```") == 2 and "```python\ndef f(:\n```\n" in told


@pytest.mark.slow
@pytest.mark.network
def test_a_server_that_is_down_is_not_a_repair_that_failed():
    class Down(RuleMind):
        def write(self, request):
            raise SetupError("down")

    library = Library()
    skill = library.add(read_program("def chop():\n    collect('log', 1)\n"), "Chop.", None, "a test")
    executor = SimpleNamespace(read=read, now=SimpleNamespace(inventory={}))
    with pytest.raises(SetupError, match="down"):
        Learner(executor, Down(), library, LearnerSettings(4, True, True, True, (), 0), Progress())._repair(
            skill, "NameError", PlayerState(), None
        )
