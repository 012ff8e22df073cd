"""What a model is told in each role. The brief forms are those that the shipped adapter is tuned on."""

from collections.abc import Mapping, Sequence
from typing import Any

from hewer.core import rules
from hewer.core.options import OPTIONS, STANDARD_OPTIONS, described
from hewer.lifelong.facts import Fact
from hewer.lifelong.mind import Feedback, LearningTask, PlayerState, ProgramRequest, Prospects
from hewer.programs.queries import queries_text

BRIEF = "You explore Minecraft."
SHOWN = 7
"""How many recipes, and how many finds, a brief prompt lists."""
_IN_A_LIFE = [name for name in STANDARD_OPTIONS if not OPTIONS[name].ends_episode]
_SETTING = "You help a player explore Minecraft (Java Edition 1.16, survival) and learn skills. "
_ROLES = {
    "propose": "Propose the one next task. Aim at items that have never been held and deeds that have never been done, "
    "in an order that builds on what is known. It should be neither too hard nor one that has failed. Word it briefly "
    "and exactly, with its count or size, like 'get 3 iron_ore', 'kill 2 zombies', 'place 4 torches', 'wear iron "
    "boots', 'build a 4x3 wall of cobblestone' or 'go 50 blocks away'. Reply with JSON alone: "
    + '{"thought": "why, briefly", "task": "..."}',
    "split": "Split a hard task into the tasks that must come first, in order, each worded like 'get 3 iron_ingot', "
    "with the number to be holding. Reply with JSON alone: " + '{"tasks": ["...", "..."]}',
    "judge": "Judge from what the options did, and from the player's state after them, whether the task is done. If "
    "it is not, say what to do differently. Reply with JSON alone: " + '{"success": true, "critique": "..."}',
    "write": "Write one Python function that does the task, in a ```python block. Make it general, so that it works "
    "from any inventory and can be reused: give it a plain name, a one-line docstring, and a parameter n=1 if it gets "
    "items or repeats a deed. Call the skills listed where they help. There are no imports, files or classes of error. "
    "An option returns when it has succeeded, and otherwise raises RuntimeError. n counts the items gained, except "
    "that smelt counts those put in. craft and smelt put down a table or furnace that is held; collect takes it up "
    "again. A place is a cell (x, y, z): east is +x, up is +y and south is +z.",
}


def instructions(role: str, full: bool) -> str:
    """The system prompt for a role: propose, split, write or judge."""
    if not full:
        return BRIEF
    functions = (
        [f"- {call}: {doc}" for call, doc in (*described(_IN_A_LIFE), *queries_text())] if role == "write" else []
    )
    return "\n".join([_SETTING + _ROLES[role], *functions])


def _lines(head: str, lines: Mapping[str, Any]) -> str:
    told = {name: text if isinstance(text, str) else ", ".join(map(str, text)) for name, text in lines.items()}
    return "\n".join([head, *(f"{name}: {text}".replace(": \n", ":\n") for name, text in told.items() if text)])


def _counted(items: Mapping[str, int]) -> list[str]:
    return [f"{n} {item}" for item, n in items.items()]


def _state(now: PlayerState) -> dict[str, Any]:
    return {"State": now.text and f"\n{now.text}", "Blocks seen earlier": now.earlier_blocks}


def _outcomes(feedback: Feedback) -> dict[str, Any]:
    listed = "".join(f"\n- {outcome}" for outcome in feedback.outcomes)
    told = {"What its options did": listed, "Gained in all": _counted(feedback.gained)}
    return told | {"Error": feedback.error or "none", "Printed": feedback.printed}


def shown(items: Sequence[str], turn: int) -> list[str]:
    """A window on a long list, which moves from task to task. It knows nothing of which item is best."""
    first = turn * SHOWN % len(items) if len(items) > SHOWN else 0
    return [*items[first:], *items[:first]][:SHOWN]


def proposing(prospects: Prospects, full: bool) -> str:
    """The question that asks for the next task."""
    turn = len(prospects.completed) + len(prospects.failed)
    if not full:
        best = next((item for item in prospects.held[::-1] if item.endswith("_pickaxe")), "none")
        lists = {"Recipes": shown(prospects.recipes, turn), "Finds": shown(prospects.finds, turn)}
        return _lines("Next task?", {"Biome": prospects.situation.biome, "Pickaxe": best, **lists})
    history = {
        "Ever held": prospects.held,
        "Completed": prospects.completed[-60:],
        "Failed, and put off": prospects.failed,
    }
    hints = {
        "New recipes whose parts are known": prospects.recipes,
        "New items that what is seen gives": prospects.finds,
    }
    return _lines("Next task?", _state(prospects.situation) | history | hints)


def splitting(task: LearningTask, facts: Sequence[Fact], lacking: Mapping[str, int], full: bool) -> str:
    """The question that asks for a hard task's parts."""
    known = {"Facts": "\n" + "\n".join(map(str, facts))} if full and facts else {}
    return _lines("Split it.", {"Task": task.text, **known, "Lacks": _counted(lacking)})


def _fenced(code: str) -> str:
    """A reply that could not be read is kept as it came, with fences of its own."""
    blocks = [block.partition("\n")[2] for block in code.split("```")[1::2]]
    code = next((block for block in blocks[::-1] if "def " in block), code.replace("```", ""))
    return f"\n```python\n{code.rstrip()}\n```"


def writing(request: ProgramRequest, full: bool) -> str:
    """The question that asks for a program, or for a fix of one."""
    last = request.feedback
    skills = request.skills
    lines: dict[str, Any] = {"Task": request.task.text}
    if not full:
        needed = {need.item for fact in request.facts[:1] for need in fact.needs}
        lines |= {"Fact": request.facts[:1], "Skills": [skill.name for skill in skills if skill.gives in needed]}
        # A small model copies its old code, error and all, so it is shown only what went wrong.
        return _lines("Write it.", lines | ({"Error": last.error[-90:], "Advice": last.critique[:60]} if last else {}))
    listed = (f"\n- {skill.program.signature}: {skill.description} ({skill.record})" for skill in skills)
    lines |= _state(request.situation) | {"Facts": "".join(f"\n- {fact}" for fact in request.facts)}
    lines |= {"Skills, with how often each has worked": "".join(listed)}
    if last:
        lines |= {"Last code": _fenced(last.code), **_outcomes(last), "Critique": last.critique}
    head = "This skill threw an error. Correct it, keeping its name and parameters." if request.repair else "Write it."
    return _lines(head, lines)


def judging(task: LearningTask, now: PlayerState, feedback: Feedback, full: bool) -> str:
    """The question that asks whether an attempt succeeded."""
    if full:
        return _lines("Is it done?", {"Task": task.text} | _outcomes(feedback) | _state(now))
    # An inventory is too long for a small model: it is shown what has changed, and what the task names.
    named = [item for name in task.items for item in rules.members(name)]
    held = {item: now.inventory[item] for item in (*[*feedback.gained][:2], *named) if item in now.inventory}
    lines = {"Task": task.text, "Has": _counted(dict(sorted(held.items()))) or "nothing", "Error": feedback.error[-60:]}
    return _lines("Is it done?", lines)
