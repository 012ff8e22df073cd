"""Conditions that count events. What is undone is taken off again, so that no loop of actions raises a count."""

import math
from collections.abc import Hashable
from functools import cache
from typing import Annotated, Any, ClassVar

from hewer.core import blocks, items, rules
from hewer.core.errors import HewerError
from hewer.core.geometry import Cell
from hewer.core.settings import one_of
from hewer.envs.tasks.base import state_field
from hewer.envs.tasks.conditions import phrases
from hewer.envs.tasks.conditions.arguments import Blocks, Causes, CellPlace, Items, Mobs, Tools, members_of, states_of
from hewer.envs.tasks.conditions.base import NO_HOME, AboutEntity, Boxed, Counting
from hewer.envs.tasks.conditions.ledger import TAKEN_BACK
from hewer.envs.tasks.conditions.moment import Moment, is_within
from hewer.world.truth import Event

_ROUNDING = 1e-6
_WORKED_BY_HAND = ("door", "oak_fence_gate", "oak_trapdoor", "chest", "furnace", "white_bed")


class EventCondition(Counting):
    """A count of the player's events since the condition began. With `team`, those of every player count."""

    team: bool = False

    tally: dict[Any, float] = state_field({})
    """The net count under each key. A key whose count is below zero adds nothing."""

    verb: ClassVar[str]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "kind" in vars(cls):
            cls.events_needed = cls.events_needed | {cls.kind}

    def count(self, now: Moment) -> int:
        if not now.events or now.tick == self.since:
            return self.value
        for event in now.events:
            self.note(event, now)
        return self.total()

    def total(self) -> int:
        """The count, from the tally."""
        return math.ceil(sum(max(net, 0) for net in self.tally.values()) - _ROUNDING)

    def note(self, event: Event, now: Moment) -> None:
        """Take in an event of any kind."""
        if event.kind == self.kind and self.is_ours(event.player, now) and self.fits(event):
            self.add("", self.worth(event))

    def add(self, key: Hashable, n: float) -> None:
        """Change the net count under a key."""
        self.tally[key] = self.tally.get(key, 0) + n

    def is_ours(self, player: int, now: Moment) -> bool:
        """Whether a player's events count."""
        return player == now.truth.player or (self.team and player >= 0)

    def fits(self, event: Event) -> bool:
        """Whether an event passes every filter."""
        return True

    def worth(self, event: Event) -> float:
        """What an event adds to the count."""
        return 1

    def what(self) -> str:
        """What the verb is done to, as in "at least 2 cows"."""
        return self.amount(("time",))

    def how(self) -> str:
        """The filters in words, each with a space before it."""
        return ""

    def reading(self) -> str:
        return f"{'the team has' if self.team else 'you have'} {self.verb} {self.what()}{self.how()}"


class Somewhere(EventCondition, Boxed):
    """A deed that may be limited to one cell, or to a box."""

    needs_box = False
    reads_box = False
    pos: CellPlace | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pos and self.to:
            raise HewerError("give 'pos', or 'from' and 'to', but not both")

    def covers(self, cell: Cell | None) -> bool:
        """Whether a cell is among those that count."""
        if self.pos:
            return cell == self.pos.cell(NO_HOME)
        return not self.to or (cell is not None and is_within(cell, *self.box))

    def fits(self, event: Event) -> bool:
        return (self.covers(event.cell) or self.covers(event.other_half)) and super().fits(event)

    def how(self) -> str:
        if self.pos:
            return f"{super().how()} at {phrases.spot(self.pos)}"
        return f"{super().how()} in {self.the_box()}" if self.to else super().how()


class WithTool(EventCondition):
    """A deed that may be limited to those done with some item in hand."""

    using: Tools | None = None

    def fits(self, event: Event) -> bool:
        return (not self.using or event.using in members_of(self.using)) and super().fits(event)

    def how(self) -> str:
        tools = ["a bare hand" if tool == "air" else tool for tool in self.using or ()]
        return f"{super().how()} with {phrases.either(tools)}" if tools else super().how()


class ToBlock(Somewhere):
    """A deed that is done to a block."""

    main = "block"
    block: Blocks | None = None

    def fits(self, event: Event) -> bool:
        return (not self.block or bool(states_of(self.block)[event.state])) and super().fits(event)

    def what(self) -> str:
        return self.amount(self.block or ("block",))


class ToMob(Somewhere, AboutEntity):
    """A deed that is done to a mob."""

    main = "mob"
    mob: Mobs | None = None

    def fits(self, event: Event) -> bool:
        right_kind = not self.mob or event.name in members_of(self.mob)
        return right_kind and self.id in (None, event.id) and super().fits(event)

    def what(self) -> str:
        if self.the_entity() and (self.n, self.at_most) == (1, None):
            return self.the_entity()
        return self.amount((self.the_entity(),) if self.the_entity() else self.mob or ("mob",))


class ToItem(EventCondition):
    """A deed that is done to items, and counts them."""

    main = "item"
    item: Items | None = None

    def covers_item(self, name: str) -> bool:
        """Whether an item is among those that count."""
        return not self.item or name in members_of(self.item)

    def fits(self, event: Event) -> bool:
        return self.covers_item(event.name) and super().fits(event)

    def worth(self, event: Event) -> float:
        return event.n

    def what(self) -> str:
        return self.amount(self.item or ("item",))


class Mined(ToBlock, WithTool):
    """The player has dug blocks. One that a player placed counts only if it has grown: a ripe crop, or a tree."""

    kind = "mined"
    verb = "mined"
    events_needed = frozenset({"placed"})


class Placed(ToBlock):
    """Blocks that the player has placed still stand. A sapling that has become a tree does."""

    kind = "placed"
    verb = "placed"
    events_needed = frozenset({"mined"})

    def count(self, now: Moment) -> int:
        if not (now.changed or now.events):
            return self.value
        return sum(
            placing.tick > self.since
            and self.is_ours(placing.player, now)
            and self.fits(Event("placed", placing.player, "", cell=cell, state=placing.state))
            for cell, placing in now.ledger.standing.items()
        )


@cache
def _dropped_by(block: str) -> dict[str, int]:
    """The most that a block gives back to whoever placed it."""
    if block in blocks.CROPS:
        return {rules.ITEMS[items.PLACES.tolist().index(blocks.BLOCK[block])]: 1}
    rule = blocks.drop_rule(block)
    return {block: 1} if "one_of" in rule else {drop["item"]: drop["max"] for drop in rule["drops"]}


@cache
def _undone_by(result: str, count: int) -> tuple[str, int] | None:
    """The product of the recipe that another reverses, as one iron block is of that for nine ingots."""
    for recipe in rules.RECIPES:
        if (recipe.result, recipe.count) == (result, count):
            for other in rules.RECIPES:
                if other.needs == {result: count} and recipe.needs == {other.result: other.count}:
                    return other.result, other.count
    return None


@cache
def _breaks_into_its_makings(block: str) -> bool:
    """As clay does into the balls that it is crafted from, and stone into the cobblestone that it is smelted from."""
    makings = {need for recipe in rules.RECIPES if recipe.result == block for need in recipe.needs}
    makings |= {source for source, product in rules.SMELTING.items() if product == block}
    return not makings.isdisjoint(_dropped_by(block))


class Made(ToItem):
    """A deed that makes items. The count is the most that have been made and not unmade at any one time."""

    def note(self, event: Event, now: Moment) -> None:
        if event.kind == TAKEN_BACK and self.covers_item(event.name) and _breaks_into_its_makings(event.name):
            self.add((event.name, 1), -1)
        elif event.kind == self.kind and self.is_ours(event.player, now):
            if self.fits(event):
                self.add((event.name, int(event.n)), event.n)
            undone = _undone_by(event.name, int(event.n)) if event.kind == "crafted" else None
            if undone and self.covers_item(undone[0]):
                self.add(undone, -undone[1])

    def total(self) -> int:
        return max(super().total(), self.value)


class Crafted(Made):
    """The player has crafted items."""

    kind = "crafted"
    verb = "crafted"


class Smelted(Made):
    """Furnaces that the player loaded have made items."""

    kind = "smelted"
    verb = "smelted"


class Ate(ToItem):
    """The player has eaten or drunk items."""

    kind = "ate"
    verb = "eaten"


class PickedUp(ToItem):
    """The player has picked up items that no player had dropped, stored or placed."""

    kind = "picked_up"
    verb = "picked up"

    def note(self, event: Event, now: Moment) -> None:
        if event.kind == TAKEN_BACK:
            for item, n in _dropped_by(event.name).items():
                if self.covers_item(item):
                    self.add(item, -n)
        elif event.kind == self.kind and self.is_ours(event.player, now) and self.fits(event):
            self.add(event.name, event.n - event.regained)

    def total(self) -> int:
        return max(super().total(), self.value)


class Dropped(ToItem):
    """The player has thrown items away, and has not picked them up again."""

    kind = "dropped"
    verb = "dropped"

    def note(self, event: Event, now: Moment) -> None:
        if event.kind == self.kind and self.is_ours(event.player, now) and self.fits(event):
            self.add(event.name, event.n)
        elif event.kind == "picked_up" and self.is_ours(event.player, now) and self.fits(event):
            self.add(event.name, -min(event.regained, self.tally.get(event.name, 0)))


class Moved(ToItem, Somewhere):
    """A deed that moves items into a container or out of it. Each container has its own net count."""

    using: Annotated[str, one_of("container", ("chest", "furnace"))] = "chest"

    reverse: ClassVar[str]
    preposition: ClassVar[str]

    def note(self, event: Event, now: Moment) -> None:
        relevant = event.kind in (self.kind, self.reverse) and event.using == self.using
        if relevant and self.is_ours(event.player, now) and self.fits(event):
            self.add((event.name, event.cell), event.n if event.kind == self.kind else -event.n)

    def how(self) -> str:
        return f" {self.preposition} a {self.using}{super().how()}"


class Deposited(Moved):
    """The player has put items into containers, and has not taken them out or spilt them again."""

    kind = "deposited"
    verb = "put"
    reverse = "withdrew"
    preposition = "into"

    def note(self, event: Event, now: Moment) -> None:
        super().note(event, now)
        if event.kind in ("mined", "broke", TAKEN_BACK):
            self.tally = {key: net for key, net in self.tally.items() if key[1] != event.cell}


class Withdrew(Moved):
    """The player has taken more items out of containers than it has put into them."""

    kind = "withdrew"
    verb = "taken"
    reverse = "deposited"
    preposition = "out of"


class Gave(ToItem):
    """The player has handed other players more items than it has been handed by them."""

    kind = "gave"
    verb = "given away"

    def note(self, event: Event, now: Moment) -> None:
        if event.kind == self.kind and self.fits(event):
            for player, n in ((event.player, event.n), (event.id - 1, -event.n)):
                if self.is_ours(player, now):
                    self.add((event.name, player), n)


class Killed(ToMob, WithTool):
    """The player has killed mobs, by blow or by arrow."""

    kind = "killed"
    verb = "killed"


class Repeatable(ToMob):
    """A deed that can be done to one mob again. With `distinct`, each mob counts once."""

    distinct: bool | None = None

    def note(self, event: Event, now: Moment) -> None:
        if not self.distinct:
            super().note(event, now)
        elif event.kind == self.kind and self.is_ours(event.player, now) and self.fits(event):
            self.tally[event.id] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.distinct and not self.mob:
            raise HewerError("'distinct' counts mobs, so it needs 'mob'")

    def how_often(self, target: str) -> str:
        """As in "any cow at least 2 times"."""
        if self.distinct and self.mob:
            return self.amount(self.mob)
        return f"{self.the_entity() or f'any {target}'} {self.amount(('time',))}"


class Hit(Repeatable, WithTool):
    """The player has landed blows or arrows."""

    kind = "hit"
    verb = "hit"

    def what(self) -> str:
        return self.how_often(phrases.either(self.mob or ("mob",)))


class Died(ToMob):
    """Mobs have died, of any cause."""

    kind = "died"

    def is_ours(self, player: int, now: Moment) -> bool:
        return True

    def reading(self) -> str:
        return f"{self.what()} {'has' if (self.at_most or self.n) == 1 else 'have'} died{self.how()}"


class Used(ToBlock, Repeatable, WithTool):
    """The player's use button has had an effect on a block or a mob."""

    kind = "used"
    verb = "used"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.block and (self.mob or self.the_entity()):
            raise HewerError("a use is of a block or of a mob, not both")

    def fits(self, event: Event) -> bool:
        # A door that is opened with a bucket in hand is no use of the bucket.
        if self.using and not (self.block or self.pos) and states_of(_WORKED_BY_HAND)[event.state]:
            return False
        return super().fits(event)

    def what(self) -> str:
        return self.how_often(phrases.either(self.block or self.mob or ("block", "mob")))


class Slept(EventCondition):
    """The player has slept through nights."""

    kind = "slept"
    verb = "slept through"

    def what(self) -> str:
        return self.amount(("night",))


class Hurt(EventCondition):
    """The player has lost health. The sum is rounded up, so any harm at all counts as 1."""

    kind = "hurt"
    main = "by"
    verb = "lost"
    by: Causes | None = None

    def fits(self, event: Event) -> bool:
        return not self.by or event.name in members_of(self.by)

    def worth(self, event: Event) -> float:
        return event.n

    def what(self) -> str:
        return f"{phrases.bounds(self.n, self.at_most)} health" + (f" to {phrases.either(self.by)}" if self.by else "")
