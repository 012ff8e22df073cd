"""Tasks and programs made by rule from the game's facts. It is no model: it shows what the machinery can reach."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from hewer.core import rules
from hewer.core.settings import between, checked
from hewer.core.sources import needs_monsters, ticks_to_get
from hewer.lifelong import deeds, facts
from hewer.lifelong.facts import STATIONS, Fact
from hewer.lifelong.mind import Feedback, LearningTask, Mind, Objection, PlayerState, ProgramRequest, Prospects, Verdict
from hewer.llm.client import NoAnswer

_FIRST = (
    "crafting_table",
    "stick",
    "wooden_pickaxe",
    "cobblestone",
    "stone_pickaxe",
    "stone_sword",
    "furnace",
    "coal",
    "iron_ore",
    "iron_ingot",
    "iron_pickaxe",
    "iron_sword",
    "diamond",
    "diamond_shovel",
)
"""What opens up the most, or keeps the player alive."""
_UNDERFOOT = ("cobblestone", "coal", "iron_ore", "gold_ore", "redstone", "lapis_lazuli", "diamond")
_LONGEST_SMELT = 8
_LONG_SEARCH = 12_000


def _estimated_cost(item: str, prospects: Prospects) -> float:
    """Roughly the ticks that it will take. What has not been seen may be a long search away."""
    shown = item in prospects.recipes or item in prospects.finds
    if not (shown or facts.within_reach(item, prospects.held)):
        return 1e9 + ticks_to_get(item)
    if item in _FIRST:
        return _FIRST.index(item) - len(_FIRST)
    ticks = ticks_to_get(item)
    if not (shown or item in _UNDERFOOT):
        ticks += _LONG_SEARCH
    if needs_monsters(item):
        ticks += _LONG_SEARCH
    return ticks


def _times(each: int) -> str:
    return "k" if each == 1 else f"{each} * k"


def program_for(fact: Fact, skills: Mapping[str, str]) -> str:
    """The code of a skill that gets an item.

    Args:
        fact: How the item is got.
        skills: The name of the skill that gets each item. What has none must be held already.
    """
    item = fact.item
    lot = f", {fact.lot}" if fact.lot > 1 else ""
    body = [f"{skills[n.item]}({_times(n.each) if n.each else ''})" for n in fact.needs if n.item in skills]
    calls = {"smelt": f'smelt("{fact.what}", min(k, {_LONGEST_SMELT}))', "use": f'use("{fact.what}", "bucket")'}
    body.append(calls.get(fact.how, f'{fact.how}("{item}", {_times(fact.lot)})'))
    for station in (need.item for need in fact.needs if need.item in STATIONS):
        body.append(f'collect("{station}")')
    lines = "".join(f"        {line}\n" for line in body)
    return f'def get_{item}(n=1):\n    while k := short("{item}", n{lot}):\n{lines}'


def advice(error: str) -> str:
    """A few words on what to do about an error."""
    for sign, words in (
        ("Error", "correct that line"),
        ("cannot start", "get what it needs first"),
        ("died", "start again"),
    ):
        if sign in error:
            return words
    return "try again" if error else "it is not held yet"


class RuleMind(Mind):
    """Proposes the cheapest new item, and now and then a deed such as a kill or a wall. It writes from templates.

    Args:
        deeds_every: Once it has had a stone pickaxe, it sets a deed after so many other tasks. With 0 it sets none.
    """

    name = "rules, no language model"
    deeds_every = 5

    @checked
    def __init__(self, deeds_every: Annotated[int, between(0, 1000)] = deeds_every) -> None:
        self.deeds_every = deeds_every

    def _deed_is_due(self, prospects: Prospects) -> bool:
        latest = prospects.completed[-self.deeds_every :]
        only_items = len(latest) == self.deeds_every and all(text.startswith("get ") for text in latest)
        return bool(self.deeds_every) and only_items and "stone_pickaxe" in prospects.held

    def propose(self, prospects: Prospects, objection: Objection) -> str:
        for deed in deeds.on_offer(prospects) if self._deed_is_due(prospects) else ():
            if deed not in prospects.completed and not objection(deed):
                return deed
        if not prospects.open_items:
            raise NoAnswer("every item has been held or put off")
        return f"get {min(prospects.open_items, key=lambda item: _estimated_cost(item, prospects))}"

    def split(self, task: LearningTask, facts: Sequence[Fact], lacking: Mapping[str, int]) -> list[str]:
        return [f"get {n} {item}" for item, n in lacking.items()]

    def write(self, request: ProgramRequest) -> str:
        fact = facts.fact(request.task.item) if request.task.item else None
        getters = {skill.gives: skill.name for skill in request.skills[::-1] if skill.gives}
        if fact:
            return program_for(fact, getters)
        # A skill that has just gone wrong is written afresh, and not called again.
        callable_skills = [] if request.feedback else [skill.name for skill in request.skills]
        if code := deeds.program_for(request.task.text, callable_skills, getters):
            return code
        raise NoAnswer("the rules write programs only for getting one item, and for the deeds that they set")

    def judge(self, task: LearningTask, situation: PlayerState, feedback: Feedback) -> Verdict:
        if task.condition:
            done = bool(feedback.outcomes) and not feedback.error
            return Verdict(done, "" if done else advice(feedback.error or "nothing was done"))
        held = bool(task.items) and all(rules.count(situation.inventory, item) >= n for item, n in task.items.items())
        return Verdict(held, "" if held else advice(feedback.error))
