"""Puts the parts of a goal together as a task's definition."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.geometry import Vec
from hewer.core.names import nearest_item
from hewer.core.rules import DAY
from hewer.envs.tasks.conditions.arguments import members_of
from hewer.envs.tasks.goals import nouns
from hewer.envs.tasks.goals.meaning import Ask, Context, Data, Limit, Start, Thing, joined
from hewer.envs.tasks.goals.sentence import SentenceReader
from hewer.envs.tasks.goals.start import reset_options
from hewer.envs.tasks.goals.verbs.get import going_home, to_hold
from hewer.envs.tasks.goals.words import Unread, Words, require

MAX_GOAL = 2000
_USUAL_LEVEL = 64


@dataclass
class Reading:
    """What a goal was read as. If any words are `unread`, the rest is empty."""

    steps: list[Data] = field(default_factory=list)
    """The conditions to meet in turn."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The other keys of the definition."""
    deadline: int = 0
    start: Start = field(default_factory=Start)
    items: dict[str, int] = field(default_factory=dict)
    """The items to fetch, if the goal asks for nothing but those and for coming home."""
    home: bool = False
    survive: bool = False
    unread: str = ""

    def definition(self, text: str, skip: int = 0) -> dict[str, Any]:
        """The task, as its file would have it, with `skip` of its steps left out."""
        success = joined("in_order", self.steps[min(skip, len(self.steps) - 1) :])
        if self.deadline:
            success = {"by": {"tick": self.deadline, "is": success}}
        return {"goal": text, "success": success, **self.settings}


def _lasts(ask: Ask, step: list[Ask]) -> bool:
    """Whether an ask must still hold when its step ends. It need not if the rest of the step undoes it."""
    later = step[step.index(ask) + 1 :]
    if ask.passing:
        return not any(other.passing for other in later)
    is_station = nouns.overlap(ask.keeps, nouns.STATIONS)
    return not any(nouns.overlap(ask.keeps, other.uses) for other in later if is_station or other.clause != ask.clause)


def _step(step: list[Ask], before: list[Ask], proofs: bool) -> Data:
    parts = []
    if all(ask.home for ask in step):  # what was fetched must still be held on coming home
        parts += [ask.condition for ask in before if ask.keeps and _lasts(ask, before) and _is_a_state(ask.condition)]
        parts += [
            part for ask in before if _lasts(ask, before) for part in ask.condition.get("all", ()) if "holds" in part
        ]
    for ask in step:
        parts.append(ask.condition if _lasts(ask, step) else {"ever": ask.condition})
        parts += [ask.proof] if ask.proof and proofs else []
    return joined("all", parts)


def _is_a_state(condition: Data) -> bool:
    return "holds" in condition or all("holds" in part for part in condition.get("any", [{}]))


def _place_limit(goal: Context, limit: Limit, reading: Reading) -> Data | None:
    """Give a rule or a deadline its reach: the whole goal, or its first clause. Returns what it adds to `never`."""
    asks = [ask for ask in goal.asks if not ask.home or ask.clause == limit.clause]
    own = [ask for ask in goal.asks if ask.clause == limit.clause]
    is_last = bool(own) and own[-1] is goal.asks[-1]
    if limit.clause is None or (is_last and len(goal.steps) == 1) or not (limit.never or limit.ticks):
        require(not (limit.ticks and reading.deadline), "there are two deadlines")
        reading.deadline = limit.ticks or reading.deadline
        return limit.never
    require(own and own[0] is asks[0], "it is not clear how much of the goal a rule or a deadline covers")
    undone = {"not": {"ever": joined("all", [ask.condition for ask in own])}}
    return {"all": [limit.never or {"after": {"tick": limit.ticks + 1}}, undone]}


def _composed(goal: Context, proofs: bool) -> Reading:
    goal.steps[:] = [step for step in goal.steps if step]
    asks = goal.asks
    require(asks, "it asks for nothing that can be done")
    befores: list[list[Ask]] = [[], *goal.steps[:-1]]
    steps = [_step(step, before, proofs) for step, before in zip(goal.steps, befores, strict=True)]
    reading = Reading(steps, start=goal.start, survive=any(ask.ticks and ask.monsters for ask in asks))
    never = [rule for limit in goal.limits if (rule := _place_limit(goal, limit, reading))]
    to_put_on = members_of(tuple(item for ask in asks for item in ask.condition.get("wears", ())))
    waits = sum(ask.ticks for ask in asks)
    has_work = any(not ask.ticks for ask in asks)
    longest = max([DAY, waits + DAY * has_work, *(limit.ticks for limit in goal.limits)])
    reading.settings = {
        "max_ticks": reading.deadline or longest,
        "mobs": any(ask.monsters for ask in asks),
        "time": goal.start.time,
        "start": reset_options(goal.start, to_put_on),
        "never": joined("any", never) if never else None,
    }
    if all(ask.wanted is not None for ask in asks):
        reading.items = {item: n for ask in asks for item, n in (ask.wanted or {}).items()}
        reading.home = any(ask.home for ask in asks)
    return reading


def _finished(goal: Context, return_home: bool, proofs: bool) -> Reading:
    if return_home and goal.asks and not goal.asks[-1].home:
        next(step for step in reversed(goal.steps) if step).append(going_home())
    return _composed(goal, proofs)


def read_goal(
    text: str,
    held: Mapping[str, int] | None = None,
    level: int = _USUAL_LEVEL,
    return_home: bool = False,
    proofs: bool = True,
) -> Reading:
    """Read a goal in English.

    Args:
        text: The goal.
        held: What the player has at the reset. By default it is what the words give it.
        level: The y that the player starts at.
        return_home: Whether it must also end at home.
        proofs: Whether an item that is to be made, and could also be found, needs the event of its making.

    Raises:
        HewerError: If it asks for an item that cannot be had, or for more than can be carried.
    """
    goal = Context(Words(text), held or {}, level)
    reader = SentenceReader(goal)
    reader.read()
    if held is None and goal.start.items:
        return read_goal(text, goal.start.items, level, return_home, proofs)
    if reader.unread:
        return Reading(unread="; ".join(reader.unread))
    try:
        return _finished(goal, return_home, proofs)
    except Unread as error:
        return Reading(unread=f"{text} ({error})")


def stated_goal(items: Mapping[str, int], return_home: bool) -> Reading:
    """The reading of a goal whose items the user has listed."""
    goal = Context(Words(""), {}, _USUAL_LEVEL)
    counts = {nearest_item(item): n for item, n in items.items()}
    goal.steps[0] += [to_hold(goal, Thing((item,), n), False) for item, n in counts.items()]
    for ask in goal.asks:
        ask.uses = ()
    return _finished(goal, return_home, False)


def asked_for(text: str, held: Mapping[str, int], home: Vec) -> dict[str, Any]:
    """A mission's `items` and `target`, from a goal's words alone. It is empty unless they say it all."""
    try:
        reading = read_goal(text, held) if len(text) <= MAX_GOAL else Reading()
    except HewerError:
        return {}
    return {"items": reading.items, "target": home if reading.home else None} if reading.items else {}


def items_to_hold(text: str, held: Mapping[str, int]) -> dict[str, int]:
    """The items that a goal asks for, if holding them is all that it asks."""
    try:
        reading = read_goal(text, held, proofs=False) if len(text) <= MAX_GOAL else Reading()
    except HewerError:
        return {}
    holding = [{"holds": {"item": [item], "n": n}} for item, n in reading.items.items()]
    is_all = holding and reading.steps == [joined("all", holding)]
    return reading.items if is_all and not (reading.start or reading.deadline or reading.settings["never"]) else {}
