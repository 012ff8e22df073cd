"""Conditions on the blocks, chests and mobs of the world, whoever made them so."""

import hashlib
from typing import Annotated

from hewer.core import blocks
from hewer.core.rules import ANIMALS
from hewer.core.settings import between
from hewer.envs.tasks.base import state_field
from hewer.envs.tasks.conditions import phrases
from hewer.envs.tasks.conditions.arguments import Blocks, CellPlace, Items, Mobs, members_of, states_of
from hewer.envs.tasks.conditions.base import BLOCK_CHANGES, NO_HOME, AboutEntity, Boxed, Condition, Counting, one_of_two
from hewer.envs.tasks.conditions.moment import Moment, cell_of, is_within
from hewer.world.setup import MAX_PLACED, placed_id

_LIGHT_REACH = 15
_PLACED_IDS = range(placed_id(0), placed_id(0) + MAX_PLACED)


class Block(Condition):
    """A cell holds a block."""

    kind = "block"
    events_needed = BLOCK_CHANGES
    pos: CellPlace
    name: Blocks

    def test(self, now: Moment) -> bool:
        cell = self.pos.cell(NO_HOME)
        if now.tick == self.since or cell in now.changed:
            return bool(states_of(self.name)[now.truth.state_at(*cell)])
        return self.holds

    def reading(self) -> str:
        return f"the block at {phrases.spot(self.pos)} is {phrases.either(self.name)}"


class Count(Counting, Boxed):
    """A box holds some cells of a block, or some living mobs."""

    kind = "count"
    events_needed = BLOCK_CHANGES
    block: Blocks | None = None
    mob: Mobs | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of_two(block=self.block, mob=self.mob)

    def count(self, now: Moment) -> int:
        if self.block:
            return (
                int(states_of(self.block)[now.truth.blocks_in(*self.box)].sum()) if self.is_stale(now) else self.value
            )
        return sum(is_within(cell_of(mob.pos), *self.box) for mob in now.mobs(members_of(self.mob)))

    def reading(self) -> str:
        return f"{self.the_box()} has {self.amount(self.block or self.mob or ())}"


class Chest(Counting):
    """All the chests together hold some items, or the one at `pos` does."""

    kind = "chest"
    main = "item"
    events_needed = frozenset({"deposited", "withdrew"})
    item: Items | None = None
    pos: CellPlace | None = None

    def count(self, now: Moment) -> int:
        chests = now.truth.chests
        contents = [chests.get(self.pos.cell(NO_HOME), {})] if self.pos else chests.values()
        wanted = self.item and members_of(self.item)
        return sum(n for held in contents for item, n in held.items() if not wanted or item in wanted)

    def reading(self) -> str:
        holder = f"the chest at {phrases.spot(self.pos)} holds" if self.pos else "the chests hold"
        return f"{holder} {self.amount(self.item or ('item',))}"


class Alive(AboutEntity):
    """One entity is alive, and still in the world."""

    kind = "alive"
    main = "name"
    events_needed = frozenset({"died"})

    def __post_init__(self) -> None:
        one_of_two(name=self.name, id=self.id)

    def test(self, now: Moment) -> bool:
        assert self.id
        entity = now.truth.entity(self.id)
        # An animal that the start placed can go only by dying, which is an event. Any other may simply vanish.
        if self.id not in _PLACED_IDS or (entity and entity.type not in ANIMALS):
            now.wake_at(now.tick + 1)
        return entity is not None

    def reading(self) -> str:
        return f"{self.the_entity()} is alive"


class Lit(Boxed):
    """Every open cell of a box has some light from torches and the like. Daylight does not count."""

    kind = "lit"
    events_needed = BLOCK_CHANGES
    level: Annotated[int, between(1, 15)] = 8

    share_lit: float = state_field(0.0)
    unread: bool = state_field(True)
    """Light is known only near a player, so the box may have to wait to be read."""

    def test(self, now: Moment) -> bool:
        if self.unread or self.is_stale(now, _LIGHT_REACH):
            self._read(now)
        if self.unread:
            now.wake_at(now.tick + 1)
        return self.share_lit == 1

    def _read(self, now: Moment) -> None:
        light = now.truth.light_in(*self.box)[1]
        self.unread = bool(light.min() < 0)
        if not self.unread:
            open_cells = light[~blocks.OPAQUE[now.truth.blocks_in(*self.box)]]
            self.share_lit = float((open_cells >= self.level).mean()) if open_cells.size else 0.0
        elif now.touched(*self.box, _LIGHT_REACH):
            self.share_lit = 0.0

    def share(self) -> float:
        return self.share_lit

    def reading(self) -> str:
        return f"all of {self.the_box()} has a light of {self.level} or more, without the sky's"


class Unchanged(Boxed):
    """Each cell of a box holds the block that it began with. A crop may have grown, or a door have been opened."""

    kind = "unchanged"
    events_needed = BLOCK_CHANGES

    first_digest: str = state_field("")

    def test(self, now: Moment) -> bool:
        if not self.is_stale(now):
            return self.holds
        digest = hashlib.sha256(blocks.BASE[now.truth.blocks_in(*self.box)].tobytes()).hexdigest()
        self.first_digest = self.first_digest or digest
        return digest == self.first_digest

    def reading(self) -> str:
        return f"{self.the_box()} is unchanged"
