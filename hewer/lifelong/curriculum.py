"""What to try next: the tasks in hand, those done, and those put off. Its whole state is plain JSON."""

import math
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from hewer.core import rules
from hewer.lifelong import conditions, facts
from hewer.lifelong.mind import LearningTask, Mind, PlayerState, Prospects
from hewer.llm.client import NoAnswer
from hewer.programs.embedding import Embed
from hewer.programs.library import Library

FIRST_PAUSE = 25
"""Iterations for which a failed task is put off. It doubles with each failure."""
_ALIKE = 0.72
_MOST_SPLITS = 2
_DEEPEST = 12
_RECENT_BLOCKS = 24


@dataclass
class Progress:
    """How far an exploration has come. It is saved after each iteration."""

    iteration: int = 0
    held: list[str] = field(default_factory=list)
    """Every item that the HUD has shown, in order."""
    seen: list[str] = field(default_factory=list)
    completed: list[str] = field(default_factory=list)
    failed: list[dict[str, Any]] = field(default_factory=list)
    """Each with its `text`, how many `times`, and the iteration `until` which it is put off."""
    agenda: list[dict[str, Any]] = field(default_factory=list)
    """The task in hand comes last. `begin` gives the keys of each."""
    given: int = 0
    """How many of the user's own tasks have been taken up."""


class Curriculum:
    """Keeps the agenda of tasks.

    Args:
        progress: The state, which is changed in place.
        mind: What proposes tasks and splits them.
        read: Reads a task from its words.
        library: The skills. With none, a need is met only by holding the item.
        embed: Turns sentences into vectors, by which two wordings of one task are told.
    """

    def __init__(
        self, progress: Progress, mind: Mind, read: Callable[[str], LearningTask], library: Library | None, embed: Embed
    ) -> None:
        self.progress = progress
        self._mind = mind
        self._read = read
        self._library = library
        self._embed = embed

    def saw(self, blocks: Sequence[str]) -> None:
        """Remember the kinds of block that are near now."""
        self.progress.seen = list(dict.fromkeys([*blocks, *self.progress.seen]))[: len(blocks) + _RECENT_BLOCKS]

    def _same(self, a: str, b: str) -> bool:
        """However they are spelled: by what the world would check if it can, and otherwise by meaning."""
        first, second = self._read(a), self._read(b)
        if first.items or second.items:
            return first.items.keys() == second.items.keys()
        if first.condition and second.condition:
            return conditions.without_counts(first.condition) == conditions.without_counts(second.condition)
        vectors = self._embed([re.sub(r"\d+|\b(an?|the|one|some)\b", " ", text.lower()) for text in (a, b)])
        return float(vectors[0] @ vectors[1]) >= _ALIKE

    def _put_off(self) -> list[str]:
        return [entry["text"] for entry in self.progress.failed if entry["until"] > self.progress.iteration]

    def objection(self, text: str, now: PlayerState) -> str | None:
        """Why a task should not be taken up, or None."""
        if any(self._same(text, other) for other in self._put_off()):
            return "has failed, and is put off; propose something else"
        items = self._read(text).items
        if items and all(rules.count(now.inventory, item) >= n for item, n in items.items()):
            return "is done already; propose something new"
        return None

    def prospects(self, now: PlayerState) -> Prospects:
        """What the mind is told when it is to propose a task."""
        progress = self.progress
        put_off = self._put_off()
        barred = {item for text in put_off for name in self._read(text).items for item in rules.members(name)}
        finds = facts.finds([*now.blocks, *now.entities], progress.held)
        return Prospects(
            situation=now,
            held=progress.held,
            completed=progress.completed,
            failed=put_off,
            recipes=[item for item in facts.recipes_open(progress.held) if item not in barred],
            finds=[item for item in finds if item not in barred],
            open_items=[item for item in facts.ITEMS if item not in progress.held and item not in barred],
        )

    def begin(self, text: str, by: str, depth: int = 0) -> None:
        """Put a task on top of the agenda. `by` is who set it, for the log."""
        self.progress.agenda.append({"text": text, "by": by, "depth": depth, "splits": 0, "round": 0, "feedback": None})

    def propose(self, now: PlayerState) -> None:
        """Take up the task that the mind proposes."""
        self.begin(self._mind.propose(self.prospects(now), lambda text: self.objection(text, now)), "curriculum")

    def draw(self, seed: int, now: PlayerState) -> None:
        """Take up any new item at random, as the ablation with no curriculum does."""
        if not (fresh := self.prospects(now).open_items):
            raise NoAnswer("every item has been held or put off")
        self.begin(f"get {random.Random(f'{seed} {self.progress.iteration}').choice(fresh)}", "chance")

    def lacking(self, task: LearningTask, now: PlayerState) -> dict[str, int]:
        """What a task needs that is not held and that no skill gets, with how many to be holding."""
        return {item: n for item, n in self._unskilled(task, now).items() if rules.count(now.inventory, item) < n}

    def _unskilled(self, task: LearningTask, now: PlayerState) -> dict[str, int]:
        """What a task needs that no skill gets, in the order in which to get it."""
        needs = {}
        for fact, n in ((found, n) for item, n in task.items.items() if (found := facts.fact(item))):
            lots = math.ceil(max(n - rules.count(now.inventory, fact.item), 1) / fact.lot)
            for need in fact.needs:
                wanted = need.each * lots or 1
                needs[need.item] = wanted
        library = self._library
        return {item: n for item, n in (needs | task.uses).items() if library is None or not library.giving(item)}

    def _with_practice(self, parts: list[str], order: list[str], held: list[str], now: PlayerState) -> dict[str, str]:
        """Each sub-task and who set it. A skill is verified by really getting one, so what is `held` is got again."""
        steps = [(part, "split") for part in parts]
        named = [self._read(part).item for part in parts]
        for item in held:
            if item not in named:
                later = order[order.index(item) + 1 :]
                at = next((n for n, other in enumerate(named) if other in later), len(named))
                steps.insert(at, (f"get {rules.count(now.inventory, item) + 1} {item}", "practice"))
                named.insert(at, item)
        return dict(steps)

    def split(self, now: PlayerState) -> bool:
        """Put sub-tasks before the task in hand, if it lacks something or has failed twice. Returns whether it did."""
        entry = self.progress.agenda[-1]
        task = self._read(entry["text"])
        lacking = self.lacking(task, now)
        order = [] if self._library is None else list(self._unskilled(task, now))
        held = [item for item in order if item not in lacking]
        hard = lacking or (entry["round"] == 2 and not entry["splits"] and not task.items)
        if not (hard or held) or entry["splits"] >= _MOST_SPLITS or entry["depth"] >= _DEEPEST:
            return False
        entry["splits"] += 1
        known = [found for item in task.items if (found := facts.fact(item))]
        try:
            parts = self._mind.split(task, known, lacking) if hard else []
        except NoAnswer:
            return False
        above = [other["text"] for other in self.progress.agenda if other["splits"]]
        steps = self._with_practice([part for part in parts[:6] if not self.objection(part, now)], order, held, now)
        parts = [p for p in steps if not self.objection(p, now) and not any(self._same(p, t) for t in above)]
        for part in parts[::-1]:
            self.begin(part, steps[part], entry["depth"] + 1)
        return bool(parts)

    def needless(self, now: PlayerState) -> bool:
        """Whether an earlier sub-task has already seen to the one in hand."""
        entry = self.progress.agenda[-1]
        item = self._read(entry["text"]).item
        if entry["by"] not in ("split", "practice") or entry["round"] or not item:
            return False
        if self._library is not None and self._library.giving(item):
            return True
        if self.objection(entry["text"], now) and self._library is not None:
            entry["text"] = f"get {rules.count(now.inventory, item) + 1} {item}"
        return self.objection(entry["text"], now) is not None

    def succeeded(self) -> None:
        """Mark the task in hand as done."""
        progress = self.progress
        text = progress.agenda.pop()["text"]
        progress.completed = [other for other in progress.completed if other != text] + [text]
        progress.failed = [entry for entry in progress.failed if not self._same(entry["text"], text)]

    def failed(self) -> None:
        """Put off the task in hand, and the tasks that it was a part of."""
        progress = self.progress
        for entry in [other for other in progress.agenda[:-1] if other["splits"]] + progress.agenda[-1:]:
            known = next((other for other in progress.failed if self._same(other["text"], entry["text"])), None)
            if known is None:
                progress.failed.append(known := {"text": entry["text"], "times": 0})
            known["until"] = progress.iteration + FIRST_PAUSE * 2 ** known["times"]
            known["times"] += 1
        progress.agenda.clear()
