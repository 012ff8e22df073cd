"""What a task asks for, line by line, and how far a player has got with each. It is for people, and judges nothing."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

from hewer.core import rules
from hewer.core.geometry import Vec
from hewer.envs.episode import Episode
from hewer.envs.tasks import DataTask
from hewer.envs.tasks.achievements import ACHIEVEMENTS, Achievements
from hewer.envs.tasks.conditions import Condition
from hewer.envs.tasks.definition import Definition
from hewer.envs.tasks.harvest import Harvest

Role = Literal["goal", "rule", "milestone"]
Info = Mapping[str, Any]
_HEADINGS = {"all": "all of these", "any": "any of these", "in_order": "these, in order"}


class Line(NamedTuple):
    """A goal is met, and a rule is broken, while its line holds."""

    role: Role
    depth: int
    text: str


class Reading(NamedTuple):
    """How a line stands."""

    holds: bool
    note: str = ""
    """Such as `3 of 8`."""
    share: float | None = None
    """How much of it is done, if it counts towards the progress of a task that reports none."""


def _outline(condition: Condition, role: Role, depth: int, letter: int) -> Iterator[tuple[Line, int]]:
    """The lines of a condition, each with the place of its letter in `info["conditions"]`."""
    # A part of a rule's `all` may hold while the rule is kept, so only a rule's `any` is taken apart.
    if condition.kind not in (("any",) if role == "rule" else _HEADINGS):
        yield Line(role, depth, condition.reading()), letter
        return
    implied_by_the_list = role == "rule" or (role, condition.kind, depth) == ("goal", "all", 0)
    if not implied_by_the_list:
        yield Line(role, depth, _HEADINGS[condition.kind]), letter
        depth += 1
    letter += 1
    for part in condition.parts:
        yield from _outline(part, role, depth, letter)
        letter += sum(1 for _ in part.walk())


def lines_of(definition: Definition) -> Iterator[tuple[Line, int]]:
    """The lines of a task that is written as data, each with the place of its letter in `info["conditions"]`."""
    roots: list[tuple[Role, Condition | None]] = [("goal", definition.success), ("rule", definition.never)]
    roots += [("milestone", milestone.when) for milestone in definition.milestones]
    letter = 0
    for role, root in roots:
        if root is None:
            continue
        if not (role == "goal" and definition.impossible):
            yield from _outline(root, role, 0, letter)
        letter += sum(1 for _ in root.walk())


def _counted(done: int, wanted: int) -> Reading:
    return Reading(done >= wanted, f"{done:,} of {wanted:,}", min(done / max(wanted, 1), 1.0))


def _read_letter(letter: int, info: Info) -> Reading:
    return Reading(info.get("conditions", "")[letter : letter + 1] == "T")


def _read_success(info: Info) -> Reading:
    return Reading(bool(info.get("success")))


def _read_achievement(name: str, info: Info) -> Reading:
    return Reading(name in info.get("achievements", ()))


def _read_new_logs(wanted: int, info: Info) -> Reading:
    return _counted(info.get("new_logs", 0), wanted)


class Checklist:
    """The lines of an episode that has begun. Those of a task written in Python come from its mission.

    It holds no closure, so that an env which has one can be copied and pickled.
    """

    def __init__(self, episode: Episode) -> None:
        task = episode.task
        self.lines: list[Line] = []
        self._readers: list[Callable[[Info], Reading]] = []
        self._truth = episode.truth
        self._first_removal = ""
        self._is_of_data = isinstance(task, DataTask)
        self._guards_blocks = isinstance(task, Harvest)
        if isinstance(task, DataTask):
            self._add_conditions(task.definition)
        elif isinstance(task, Achievements):
            for name in ACHIEVEMENTS:
                self._add("goal", name.replace("_", " "), partial(_read_achievement, name))
        else:
            self._add_mission(episode)

    def _add(self, role: Role, text: str, reader: Callable[[Info], Reading], depth: int = 0) -> None:
        self.lines.append(Line(role, depth, text))
        self._readers.append(reader)

    def _add_conditions(self, definition: Definition) -> None:
        if definition.impossible:
            self._add("goal", "you declare the task impossible", _read_success)
        for line, letter in lines_of(definition):
            self._add(line.role, line.text, partial(_read_letter, letter), line.depth)

    def _add_mission(self, episode: Episode) -> None:
        task = episode.task
        mission = episode.mission
        if isinstance(task, Harvest):  # whose logs count only if they were cut in the right place
            self._add("goal", "you hold the new logs", partial(_read_new_logs, task.logs))
        else:
            for name, wanted in mission.items.items():
                if name in rules.ITEM or name in rules.GROUPS:
                    self._add("goal", f"you hold the {name.replace('_', ' ')}", partial(self._read_item, name, wanted))
        if target := mission.target:
            to_go = math.dist(self._truth.pos, target) - mission.within
            text = "you are at home" if target == mission.home else "you are at the target"
            self._add("goal", text, partial(self._read_place, target, mission.within, to_go))
        if mission.survive and mission.max_ticks:
            reader = partial(self._read_time, episode.deadline, mission.max_ticks)
            self._add("goal", "you live to the time limit", reader)
        if self._guards_blocks:
            self._add("rule", "you have removed a protected block", self._read_protection)

    def _read_item(self, name: str, wanted: int, _: Info) -> Reading:
        return _counted(rules.count(self._truth.inventory, name), wanted)

    def _read_time(self, deadline: int, limit: int, _: Info) -> Reading:
        return _counted(self._truth.tick - (deadline - limit), limit)

    def _read_place(self, target: Vec, within: float, to_go: float, _: Info) -> Reading:
        """`to_go` is how far outside `within` the player began."""
        apart = math.dist(self._truth.pos, target)
        share = min(max(1 - (apart - within) / to_go, 0.0), 1.0) if to_go > 0 else None
        return Reading(apart <= within, f"{apart:.0f} blocks away" if apart > within else "", share)

    def _read_protection(self, info: Info) -> Reading:
        broken = bool(info.get("protected_removed"))
        if broken and not self._first_removal and (removed := self._truth.removed):
            cell, block = removed
            self._first_removal = f"{block.replace('_', ' ')} at {tuple(cell)}"
        return Reading(broken, self._first_removal)

    def sign(self, info: Info) -> Any:
        """Something quick to compare, which changes on any tick on which a line turns, but for one about a place."""
        if self._is_of_data:
            return info.get("conditions")
        return self._truth.slots_key, bool(self._guards_blocks and info.get("protected_removed"))

    def read(self, info: Info) -> tuple[list[Reading], float | None]:
        """How each line stands on the latest tick, and the progress from 0 to 1 if that can be told."""
        readings = [reader(info) for reader in self._readers]
        if isinstance(progress := info.get("progress"), int | float) and 0 <= progress <= 1:
            return readings, float(progress)
        shares = [reading.share for reading in readings if reading.share is not None]
        return readings, sum(shares) / len(shares) if shares else None
