"""The memory layout of a world: one record, which kernels pass around as a single pointer.

Snapshots store the lasting fields by name. A new one needs a migration in `snapshot`.
"""

from typing import Annotated, Any, TypeAlias

import numba
import numpy as np

from hewer._jit.intrinsics import LINE
from hewer.core.items import CHEST_SLOTS, OFFHAND
from hewer.core.rules import ENTITY, ENTITY_IDS, ITEM_IDS

MAX_PLAYERS = 8
MAX_ENTITIES = 384
MAX_CONTAINERS = 256
MAX_TIMERS = 4096
MAX_CHANGES = 2048
MAX_EVENTS = 1024
FIRST_PLACED_ID = 1001
"""The entities that a start places have the ids from this one on, and no other entity is given those."""
WINDOW = 7
"""Each player keeps a square of this many chunks a side loaded."""
VIEW = 44
"""How far the window always reaches from its player: three chunks, less the slack before it moves."""
SLACK = WINDOW // 2 * 16 - VIEW
"""How far a player may stray from the middle chunk of its window before the window follows."""
CHUNK = 16 * 16 * 128
"""A chunk's cells are indexed y << 8 | z << 4 | x."""
BAND = 2048
"""Eight layers of a chunk."""
MAX_SLOTS = WINDOW * WINDOW * MAX_PLAYERS
ROUTE = 12
QUEUE = 1 << 15
SPARE = 1 << 14

LIMITS = ("entities", "containers", "timers", "changes", "light", "events")
NO_ENTITY, NO_CONTAINER, NO_TIMER, NO_CHANGE, NO_LIGHT, NO_EVENT = (1 << n for n in range(len(LIMITS)))
"""Bits of a world's `limits`: it had no room for one of these, and so strayed from the game's rules."""

NEWS, STRAYED, STRAYING, UNDECIDED = 1, 2, 4, 8
"""What a tick reports.

NEWS: there was an event, a block changed, or a player's items or watched signs did, or it declared, is dead or is past
its tether. STRAYED: a player has left the middle of its window. STRAYING: it is about to. UNDECIDED: no world was
ticked, because a discrete action has yet to be turned into keys.
"""

PLAYER, ITEM, ARROW, FALLING_BLOCK, ZOMBIE, SKELETON, CREEPER, SPIDER, COW, PIG, SHEEP, CHICKEN = range(1, len(ENTITY))

CAUSES = (
    "none",
    "fall",
    "drowning",
    "lava",
    "fire",
    "starving",
    "suffocation",
    "cactus",
    "void",
    "player",
    "zombie",
    "skeleton",
    "creeper",
    "spider",
    "poison",
)
FALL, DROWNING, BY_LAVA, BY_FIRE, STARVING, SUFFOCATION, BY_CACTUS, VOID = range(1, 9)
BY_PLAYER, BY_ZOMBIE, BY_SKELETON, BY_CREEPER, BY_SPIDER, POISON = range(9, 15)

EVENT_KINDS = (
    "mined",
    "broke",
    "placed",
    "slipped",
    "fell",
    "used",
    "slept",
    "hit",
    "killed",
    "died",
    "hurt",
    "crafted",
    "smelted",
    "ate",
    "picked_up",
    "dropped",
    "deposited",
    "withdrew",
    "gave",
)
MINED, BROKE, PLACED, SLIPPED, FELL, USED, SLEPT, HIT, KILLED, DIED, HURT = range(11)
CRAFTED, SMELTED, ATE, PICKED_UP, DROPPED, DEPOSITED, WITHDREW, GAVE = range(11, len(EVENT_KINDS))
NOBODY = -1
NO_CELL = -(2**31)
"""The y of a cell that an event does not have."""


def _record(**fields: Any) -> np.dtype:
    """A dtype from `names=type`, where one key may hold several names joined by double underscores."""
    return np.dtype([(name, kind) for names, kind in fields.items() for name in names.split("__")], align=True)


STACK = _record(item__n__wear="i2")


def offset_of(record: np.dtype, name: str) -> int:
    """How many bytes into a record one of its fields begins."""
    fields: Any = record.fields
    return fields[name][1]


def _in_lines(record: np.dtype) -> np.dtype:
    """The same record, padded to whole cache lines."""
    names = record.names or ()
    formats = [record[name] for name in names]
    offsets = [offset_of(record, name) for name in names]
    size = -(-record.itemsize // LINE) * LINE
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size}, align=True)


# A mob at rest is ticked from the first two cache lines, and is observed from the first three.
_BODY = _record(
    x__y__z__vx__vy__vz__health="f8",
    wet="f8",  # how deep in water the feet are
    kind__id__age="i4",
    serial="i4",  # the order of its making, which staggers what it does only on some ticks
    invulnerable__burning__panic__idle__shorn="i4",
    timer="i4",  # a drop's pickup delay, a mob's attack wait, a creeper's fuse; 1 for a critical arrow
    prey="i4",  # the player that a mob is after, plus one
    route_at__route_end="i4",
    on_ground__bumped__in_lava__charging__wild="?",
    stack=STACK,
    yaw__pitch__width__height__fallen__last_damage="f8",
    jump_wait__cause="i4",
    owner="i4",  # the entity that shot an arrow or threw a drop
    herd="i4",  # a wild animal's bit in its home chunk's herd
    home_x__home_z="i4",
    regained="i4",  # how many of a drop's items have been in pockets or a container
    fell_from="i4",  # the level that a falling block left
    route=("i4", (ROUTE, 3)),
)
BODY = _in_lines(_BODY)

PERSON = _record(
    slots=(STACK, (OFFHAND + 1,)),
    saturation__exhaustion__progress__air_speed="f8",
    damage_taken="f8",
    held__food__air__food_timer__buttons="i4",
    dig_wait__use_wait__using__swing__charge__asleep__poison__queasy="i4",
    container="i4",  # the chest or furnace in use, plus one
    centre_x__centre_z="i4",  # the chunk that the window is centred on
    digging=("i4", (3,)),
    sprinting__sneaking__menu__news="?",
    declared="?",  # on this tick
    last_kill=("i4", (3,)),  # these four are rows as `hewer.core.events` reads them
    last_dig__last_place=("i4", (5,)),
    last_use=("i4", (3,)),
    kills=("i4", (ENTITY_IDS,)),
)

CONTAINER = _record(
    x__y__z__kind="i4",
    burn__cooked="i4",
    loader="i4",  # the player who last gave a furnace something to smelt
    slots=(STACK, (CHEST_SLOTS,)),
)
CHEST = 1
FURNACE = 2

EVENT = _record(
    n="f8",
    kind__player="i2",
    subject="i2",  # an item; a cause of `hurt`; or else a block or mob, numbered as in the `ids` image
    using="i2",  # an item, a kind of container or a cause of death; or -1
    regained="i4",
    id__x__y__z="i4",
    second_x__second_y__second_z="i4",  # where a falling block began, or the other half of a door or bed
)

TIMER = _record(due="i8", x__y__z="i4")

CHUNK_INFO = _record(
    x__z="i4",
    top="i4",  # every layer from this one up is air
    culled="i4",  # bits of its herd that have been killed
    sides=("i4", (4,)),  # the slots of its neighbours, or -1
    loaded__edited="?",
    biomes=("u1", (256,)),
)

_BEFORE = _record(x__z="f8", signs="i8", slots=(STACK, (OFFHAND + 1,)))

CORNERS = _record(seed__i__k="i8", values=("f8", (4,)), known="?")
"""The square of a noise's lattice that was last sampled."""

_LASTING: dict[str, Any] = {
    "seed__tick__time": "i8",
    "random": "u8",
    "players__bodies_used__containers_used__timers_used__next_id__limits__placed_ids": "i4",
    "mobs__animals__scene": "?",
    "people": (PERSON, (MAX_PLAYERS,)),
    "bodies": (BODY, (MAX_ENTITIES,)),  # player i is body i
    "containers": (CONTAINER, (MAX_CONTAINERS,)),
    "timers": (TIMER, (MAX_TIMERS,)),
    "chunks": (CHUNK_INFO, (MAX_SLOTS,)),
    # This world's own rules. Each is the item that is had instead, or 0.
    "drops": ("i2", (256,)),  # by the state that is broken
    "crafts__smelts": ("i2", (ITEM_IDS,)),  # by the usual product
}
_WORLD = _record(
    # Every tick reads these. With the numbers that follow they make two cache lines, so each body starts on a line.
    pool__pool_size="i8",  # the address and length of the chunks' cells; their light follows
    pagings="i8",  # counts the times that chunks have come or gone
    events_used__changes_used="i4",
    changes_made="i4",  # how many rows of `changes` the latest tick left
    boxed="?",  # whether its chunks are made with boxes, from a scene or laid over the terrain
    padding=("u1", (27,)),
    **_LASTING,
    directory=("i8", (1024,)),  # a hash table of chunks: a position and a slot in each entry, or 0
    stirred=("u1", (MAX_SLOTS * CHUNK // BAND,)),  # the bands that have changed since a copy of the pool caught up
    shelved=("u1", (1024,)),  # by bucket of the directory: whether a chunk out of the pool may have edits
    events=(EVENT, (MAX_EVENTS + 1,)),  # the latest tick's; the last takes those for which there is no room
    before=(_BEFORE, (MAX_PLAYERS,)),  # each player as the latest tick found it
    nowhere=BODY,  # takes the entity for which there is no room
    changes=("i4", (MAX_CHANGES, 4)),
    queue=("i4", (QUEUE,)),
    spare=("i4", (SPARE,)),
    corners=(CORNERS, (16,)),  # by the noise's salt
    knots=("f8", (12, 3, 3)),
    lattice=("f4", (2, 33, 5, 5)),
    clear=("i8", (4, 5, 5)),
    survey=("f8", (2, 7, 7)),
    heights=("u1", (24, 24)),
    strata=("u1", (10, 256)),
    sheets=("u1", (4, 320)),
)
WORLD = _in_lines(_WORLD)
LASTING = _record(**_LASTING).names or ()
"""The fields that a snapshot holds. The others are addresses, indexes and scratch space."""

World: TypeAlias = Annotated[Any, numba.from_dtype(WORLD)]
WorldArray: TypeAlias = Annotated[Any, numba.from_dtype(WORLD)[::1]]
Body: TypeAlias = Annotated[Any, numba.from_dtype(BODY)]
Person: TypeAlias = Annotated[Any, numba.from_dtype(PERSON)]
Container: TypeAlias = Annotated[Any, numba.from_dtype(CONTAINER)]
EventRecord: TypeAlias = Annotated[Any, numba.from_dtype(EVENT)]
Stack: TypeAlias = Annotated[Any, numba.from_dtype(STACK)]
Stacks: TypeAlias = Annotated[Any, numba.from_dtype(STACK)[::1]]
