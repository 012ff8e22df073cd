"""Conditions on the shape of what has been built."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from hewer.core.blocks import BLOCK, SOLID
from hewer.core.errors import HewerError
from hewer.core.geometry import Cell, Vec
from hewer.core.rules import ADDED_BLOCKS, HEIGHT, SIZES
from hewer.core.settings import Setting, between
from hewer.envs.tasks.base import state_field
from hewer.envs.tasks.conditions import phrases
from hewer.envs.tasks.conditions.arguments import (
    MOB_GROUPS,
    MOBS,
    Blocks,
    CellPlace,
    Names,
    Point,
    entity_name,
    members_of,
    states_of,
)
from hewer.envs.tasks.conditions.base import BLOCK_CHANGES, NO_HOME, Boxed, Condition, Scope
from hewer.envs.tasks.conditions.drawing import ANYTHING, EMPTY, Drawing, Fit, best_fit
from hewer.envs.tasks.conditions.flood_fill import SAFE_DROP, Terrain, Walker, flood, gaps_around, is_sealing
from hewer.envs.tasks.conditions.moment import Moment, cell_of, is_within

MAX_PATH = 128
_SECTION = 8
"""A search of the whole world goes by cubes of this side that hold a placed block."""
_BLOCKS = Setting("legend", Blocks)
_ID = Setting("it", Annotated[int, between(1, 2**31 - 1)])


def _legend(given: Any) -> dict[str, Names]:
    if not isinstance(given, Mapping) or not 0 < len(given) <= 16:
        raise HewerError(f"it must give blocks for 1 to 16 characters, as in {{'#': stone}}, not {given!r:.40}")
    for mark in given:
        if not isinstance(mark, str) or len(mark) != 1 or mark in (EMPTY, ANYTHING):
            raise HewerError(f"its keys are single characters other than '.' and '?', not {mark!r:.20}")
    return {mark: _BLOCKS.check(names, repr(mark)) for mark, names in given.items()}


def _who(given: Any) -> str | int:
    if isinstance(given, Mapping) and len(given) == 1 and given.keys() <= {"name", "id", "mob"}:
        (given,) = given.values()
    return entity_name(given) if isinstance(given, str) else _ID.check(given)


def _without_terrain(states: np.ndarray, drawn: np.ndarray, low: list[int], now: Moment) -> np.ndarray:
    """A box in which the blocks of a drawing that no player placed have become bedrock."""
    is_terrain = drawn[states]
    offsets = np.subtract(list(now.ledger.standing), low)
    is_terrain[tuple(offsets[((offsets >= 0) & (offsets < states.shape)).all(axis=1)].T)] = False
    return np.where(is_terrain, BLOCK["bedrock"], states)


class Matches(Boxed):
    """Blocks match a drawing: at `pos`, anywhere in a box, or else anywhere that takes in a block a player placed.

    With `built`, players must have placed every block of it.
    """

    kind = "matches"
    needs_box = False
    events_needed = BLOCK_CHANGES
    layers: Annotated[Drawing, PlainValidator(Drawing)]
    legend: Annotated[dict[str, Names], PlainValidator(_legend)]
    pos: CellPlace | None = None
    turn: bool = False
    built: bool | None = None

    fits: dict[Cell, tuple[bool, float]] = state_field({})
    """The best fit in each part of the world that is searched."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pos and self.to:
            raise HewerError("give 'pos', or 'from' and 'to', but not both")
        if self.built and (self.pos or self.to):
            raise HewerError("'built' is for a drawing that may be anywhere; use 'placed' for a known place")
        if not self.layers.marks_used:
            raise HewerError("the drawing has no blocks; to ask for an empty box, use 'count' with the block air")
        for mark in self.layers.marks_used:
            if mark not in self.legend:
                raise HewerError(f"the drawing has {mark!r} and the legend does not; '.' is empty and '?' is anything")
        is_measured = self.to and self.from_ and self.from_.relative == self.to.relative
        turns = self.layers.turns(self.turn)
        if is_measured and not any(np.less_equal(marks.shape, self._sides()).all() for marks in turns):
            raise HewerError("the drawing does not fit in the box")

    def test(self, now: Moment) -> bool:
        if self.pos:
            self._test_at(now, self.pos.cell(NO_HOME))
        elif self.to and self.is_stale(now):
            self.fits = {self.box[0]: self._fit(now.truth.blocks_in(*self.box))}
        elif not self.to and (now.changed or now.tick == self.since):
            self._test_anywhere(now)
        return any(exact for exact, _ in self.fits.values())

    def _fit(self, states: np.ndarray, must_touch: np.ndarray | None = None) -> tuple[bool, float]:
        exact, share = max(best_fit(marks, self.legend, states, must_touch) for marks in self.layers.turns(self.turn))
        return exact, share

    def _test_at(self, now: Moment, low: Cell) -> None:
        if now.tick != self.since and not now.touched(low, low, max(self.layers.shape)):
            return
        best = Fit(False, 0.0)
        for marks in self.layers.turns(self.turn):
            states = now.truth.blocks_in(low, (np.add(low, marks.shape) - 1).tolist())
            best = max(best, best_fit(marks, self.legend, states))
        self.fits = {low: (best.exact, best.share)}

    def _test_anywhere(self, now: Moment) -> None:
        drawn = states_of(tuple(name for names in self.legend.values() for name in names))
        sections: dict[Cell, list[Cell]] = {}
        for (x, y, z), placing in now.ledger.standing.items():
            if drawn[placing.state]:
                sections.setdefault((x - x % _SECTION, y - y % _SECTION, z - z % _SECTION), []).append((x, y, z))
        width, height, depth = self.layers.shape
        margin = np.array([max(width, depth), height, max(width, depth)]) - 1
        self.fits = {corner: fit for corner, fit in self.fits.items() if corner in sections}
        for corner, cells in sections.items():
            low = (np.min(cells, axis=0) - margin).tolist()
            high = (np.max(cells, axis=0) + margin).tolist()
            if corner not in self.fits or now.touched(low, high, _SECTION):
                states = now.truth.blocks_in(low, high)
                if self.built:
                    states = _without_terrain(states, drawn, low, now)
                placed = np.zeros(states.shape, np.bool_)
                placed[tuple(np.subtract(cells, low).T)] = True
                self.fits[corner] = self._fit(states, placed)

    def share(self) -> float:
        return max((share for _, share in self.fits.values()), default=0.0)

    def to_dict(self) -> dict[str, Any]:
        return {self.kind: super().to_dict()[self.kind] | {"layers": [list(rows) for rows in self.layers.layers]}}

    def reading(self) -> str:
        size = " by ".join(map(str, self.layers.shape))
        materials = phrases.listed([phrases.either(names) for names in self.legend.values()], "and")
        where = f"in {self.the_box()}" if self.to else "anywhere"
        if self.built:
            where += ", all of it built"
        if self.pos:
            where = f"with its least corner at {phrases.spot(self.pos)}"
        return f"the {size} drawing in {materials} stands {where}{', turned any way' if self.turn else ''}"


def _keeps_to_gaps(now: Moment) -> bool:
    """Whether the player can move only from gap to gap: it is alive and in no wall, and no block has a new shape."""
    x, y, z = now.pos
    half = SIZES["player"][0] / 2 - 0.001
    body = now.truth.blocks_in((x - half, y + 0.25, z - half), (x + half, y + 1.49, z + half))
    return now.truth.health > 0 and not SOLID[body].any() and not ADDED_BLOCKS


def _stays_at_large(now: Moment) -> bool:
    """A player in the open cannot walk into a space that has no gap, so only a new solid block can shut it in."""
    return now.truth.health > 0 and not any(SOLID[now.truth.state_at(*cell)] for cell in now.changed)


class Enclosed(Condition):
    """The player, one entity, or `n` mobs of a kind are shut into a space of at most `at_most` cells.

    With `roofed` there must be no gap at all. Without it, it is enough that the subject cannot walk, jump, swim or
    climb out, and the cells are those that it can stand in. With `corners`, two blocks of a wall that touch only along
    an upright edge leave a gap.
    """

    kind = "enclosed"
    main = "who"
    events_needed = BLOCK_CHANGES
    who: Annotated[str | int, PlainValidator(_who)] = "player"
    n: Annotated[int, between(1, 64)] = 1
    at_most: Annotated[int, between(1, 4096)] = 256
    roofed: bool = None  # type: ignore[assignment]
    corners: bool = True

    found: int = state_field(0)

    def __post_init__(self) -> None:
        if self.roofed is None:
            self.roofed = self.who == "player"
        if self.n > 1 and not self._is_kind:
            raise HewerError("n goes with a kind of mob, as in who: cow")
        self._answers: dict[tuple[Cell, str], bool] = {}
        self._boxes_read: set[tuple[Cell, Cell]] = set()
        self._is_at_large = False

    @property
    def _is_kind(self) -> bool:
        return self.who in MOBS or self.who in MOB_GROUPS

    def entity_names(self) -> list[str]:
        return [self.who] if isinstance(self.who, str) and self.who != "player" and not self._is_kind else []

    def _resolved_arguments(self, scope: Scope) -> dict[str, Any]:
        return super()._resolved_arguments(scope) | ({"who": scope.ids[str(self.who)]} if self.entity_names() else {})

    def _subjects(self, now: Moment) -> list[tuple[Vec, str]]:
        if self.who == "player":
            return [(now.pos, "player")]
        if isinstance(self.who, str):
            return [(mob.pos, mob.type) for mob in now.mobs(members_of((self.who,)))]
        now.wake_at(now.tick + 1)
        entity = now.truth.entity(self.who)
        return [(entity.pos, entity.type)] if entity else []

    def test(self, now: Moment) -> bool:
        if len(self._answers) > 100_000 or (now.changed and any(now.touched(*box) for box in self._boxes_read)):
            self._answers.clear()
            self._boxes_read.clear()
        if self._is_at_large and _stays_at_large(now):
            return False
        self.found = sum(self._is_shut_in(now, cell_of(pos), kind) for pos, kind in self._subjects(now))
        if self.who == "player":
            self._is_at_large = self.roofed and not self.found and _keeps_to_gaps(now)
            if not self._is_at_large:
                x, y, z = now.pos
                now.wake_beyond(min(min(part % 1, -part % 1) for part in (x, y + 0.25, z)))
        return self.found >= self.n

    def _is_shut_in(self, now: Moment, cell: Cell, kind: str) -> bool:
        if not 0 <= cell[1] < HEIGHT:
            return False
        if (cell, kind) not in self._answers:
            terrain = Terrain(now.truth)
            if self.roofed or kind == "spider":  # which climbs any wall
                self._fill(terrain, cell, kind)
            else:
                self._answers[cell, kind] = self._is_penned(terrain, cell, kind)
            self._boxes_read.add(terrain.box_read())
        return self._answers[cell, kind]

    def _fill(self, terrain: Terrain, cell: Cell, kind: str) -> None:
        x, y, z = cell
        start = (x, y + 1, z) if is_sealing(terrain(x, y, z)) else cell  # it may stand on a slab or a bed
        if is_sealing(terrain(*start)):
            self._answers[cell, kind] = False
            return
        reach = flood(start, lambda here: gaps_around(terrain, here, self.corners), self.at_most)
        # A gap goes both ways, so the answer is the same from every cell that was reached.
        self._answers.update({(reached, kind): not reach.leaks for reached in (cell, *reach.cells)})

    def _is_penned(self, terrain: Terrain, cell: Cell, kind: str) -> bool:
        walker = Walker(terrain, SIZES[kind][1], swims=True, reckless=True, corners=self.corners)
        x, y, z = cell
        start = walker.footing(cell, HEIGHT) or walker.footing((x, y - 1, z), 0)
        return start is not None and not flood(start, walker.steps, self.at_most).leaks

    def share(self) -> float:
        return self.found / self.n

    def reading(self) -> str:
        if self.who == "player":
            subject = "you are"
        elif self._is_kind:
            subject = f"{phrases.amount(self.n, None, [str(self.who)])} {'is' if self.n == 1 else 'are'}"
        else:
            subject = f"the mob {'named' if isinstance(self.who, str) else 'with the id'} {self.who} is"
        how = "walled and roofed" if self.roofed else "penned"
        return f"{subject} {how} into at most {self.at_most:,} cells"


class Path(Condition):
    """A player could walk from one cell to another without digging, placing, leaping a gap or being hurt."""

    kind = "path"
    events_needed = BLOCK_CHANGES
    from_: Point
    to: Point
    margin: Annotated[int, between(0, 32)] = 16
    swim: bool = False
    doors: bool = True

    nearest: float = state_field(0.0)
    box_read: tuple[Cell, Cell] | None = state_field(None)

    def __post_init__(self) -> None:
        for a, a_relative, b, b_relative in zip(*self.from_, *self.to, strict=True):
            if a_relative == b_relative and abs(a - b) > MAX_PATH:
                raise HewerError(
                    f"the ends of a path may be {MAX_PATH} blocks apart along each axis, not {abs(a - b):g}"
                )

    def cells_read(self) -> int:
        return MAX_PATH**2 * 16  # a search costs far more for each cell than a box does

    def test(self, now: Moment) -> bool:
        if self.box_read is None or now.touched(*self.box_read):
            terrain = Terrain(now.truth)
            self.nearest = self._search(Walker(terrain, SIZES["player"][1], self.swim, self.doors))
            self.box_read = terrain.box_read()
        return self.nearest == 0

    def _search(self, walker: Walker) -> float:
        first = self.from_.cell(NO_HOME)
        last = self.to.cell(NO_HOME)
        start = walker.footing(first, SAFE_DROP)
        if start is None:
            return max(math.dist(first, last), 1.0)
        low = min(first[0], last[0]), min(first[1], last[1]) - SAFE_DROP, min(first[2], last[2])
        high = max(first[0], last[0]), max(first[1], last[1]), max(first[2], last[2])
        # An end that is given as the cell above a slab or farmland is reached by standing on that.
        goal = walker.footing(last, 0) or walker.footing((last[0], last[1] - 1, last[2]), 0)
        if goal and goal != last and not is_sealing(walker.terrain(*goal)):
            goal = None
        return walker.nearest_approach(start, goal or last, lambda cell: is_within(cell, low, high, self.margin))

    def share(self) -> float:
        return 1 - self.nearest / max(math.dist(self.from_.coordinates, self.to.coordinates), 1)

    def reading(self) -> str:
        how = "walk or swim" if self.swim else "walk"
        doors = "" if self.doors else " without opening a door"
        return f"one could {how} from {phrases.spot(self.from_)} to {phrases.spot(self.to)}{doors}"
