"""Noting what a player has done, for its HUD and for judges."""

from hewer._jit.compiler import kernel
from hewer.core.geometry import Cell
from hewer.world.state import Body, Person


@kernel
def note_kill(person: Person, victim: Body) -> None:
    person.kills[victim.kind] += 1
    person.last_kill[0] += 1
    person.last_kill[1], person.last_kill[2] = victim.kind, victim.id
    person.news = True


@kernel
def note_dig(person: Person, cell: Cell, state: int) -> None:
    person.removed[0], person.removed[1], person.removed[2] = cell
    person.last_dig[2], person.last_dig[3], person.last_dig[4] = cell
    person.removed[3] = person.last_dig[1] = state
    person.last_dig[0] += 1


@kernel
def note_placing(person: Person, cell: Cell, state: int) -> None:
    person.placed[0], person.placed[1], person.placed[2] = cell
    person.last_place[2], person.last_place[3], person.last_place[4] = cell
    person.placed[3] = person.last_place[1] = state
    person.last_place[0] += 1


@kernel
def note_use(person: Person, target: int, item: int) -> None:
    """`target` is numbered as in the `ids` image."""
    person.last_use[0] += 1
    person.last_use[1], person.last_use[2] = target, item
