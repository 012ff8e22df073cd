"""A world as named plain arrays, and back."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hewer.core import blocks, rules
from hewer.core.errors import HewerError
from hewer.storage import files
from hewer.world import state
from hewer.world.chunks.chunk_store import ChunkStore, Edits

VERSION = 2
_ADDED_IN_VERSION_2 = (
    "limits",
    "placed_ids",
    "drops",
    "crafts",
    "smelts",
    "bodies.serial",
    "bodies.regained",
    "bodies.fell_from",
    "containers.loader",
    "people.declared",
    "people.kills",
    "people.last_kill",
    "people.last_dig",
    "people.last_place",
    "people.last_use",
)
_GONE_IN_VERSION_2 = ("people.removed", "people.placed")
_USED = {"people": "players", "bodies": "bodies_used", "containers": "containers_used", "timers": "timers_used"}
_ITEMS = (0, len(rules.ITEMS) - 1)
_COORDINATE = (-2 * rules.BORDER, 2 * rules.BORDER)
# Kernels do not check their indices, so whatever they index with is checked here.
_LIMITS = {
    **dict.fromkeys(("people.slots.item", "containers.slots.item", "bodies.stack.item"), _ITEMS),
    **dict.fromkeys(("drops", "crafts", "smelts"), _ITEMS),
    **dict.fromkeys(("bodies.x", "bodies.y", "bodies.z"), _COORDINATE),
    **dict.fromkeys(("bodies.vx", "bodies.vy", "bodies.vz"), (-20, 20)),
    **dict.fromkeys(("bodies.width", "bodies.height"), (0, 2)),
    **dict.fromkeys(("bodies.route_at", "bodies.route_end"), (0, state.ROUTE)),
    **dict.fromkeys(("bodies.yaw", "bodies.pitch"), (-360, 360)),
    "bodies_used": (1, state.MAX_ENTITIES),
    "containers_used": (0, state.MAX_CONTAINERS),
    "timers_used": (0, state.MAX_TIMERS),
    "bodies.kind": (0, len(rules.ENTITIES) - 1),
    "bodies.prey": (0, state.MAX_PLAYERS),
    "bodies.cause": (0, len(state.CAUSES) - 1),
    "people.held": (0, 8),
    "people.container": (0, state.MAX_CONTAINERS),
    "containers.loader": (0, state.MAX_PLAYERS - 1),
    "chunks.top": (0, rules.HEIGHT),
    "chunks.biomes": (0, len(rules.BIOMES) - 1),
}


def _leaves(name: str, array: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if array.dtype.names is None:
        yield name, array
    for field in array.dtype.names or ():
        yield from _leaves(f"{name}.{field}", array[field])


def _fields(row: np.ndarray, slots: int) -> Iterator[tuple[str, np.ndarray]]:
    """Views of the lasting fields of a one-world array, each cut to the part in use. Counts come before their lists."""
    for name in state.LASTING:
        if name == "chunks":
            yield from _leaves(name, row[name][0, :slots])
        elif name in _USED:
            yield from _leaves(name, row[name][0, : row[_USED[name]][0]])
        else:
            yield from _leaves(name, row[name])


def save(row: np.ndarray, store: ChunkStore) -> dict[str, np.ndarray]:
    """Copies of all that lasts in a world, by name. `row` is a one-world array, and `store` holds its chunks."""
    slots = store.pool.shape[1]
    arrays = {name: view.copy() for name, view in _fields(row, slots)}
    # Slots that are not in use still hold the last chunk that was.
    loaded = arrays["chunks.loaded"]
    arrays |= {name: (a.T * loaded).T.copy() for name, a in arrays.items() if name.startswith("chunks.")}
    keys = sorted(store.edits)
    ledger = [(*key, store.edits[key].culled, len(store.edits[key].cells)) for key in keys]
    return arrays | {
        "pool": store.pool[:, loaded],
        "boxes": store.boxes.copy(),
        "edited_chunks": np.array(ledger, np.int64).reshape(-1, 4),
        "edits": np.concatenate([np.zeros(0, np.int32), *(store.edits[key].cells for key in keys)]),
    }


def _from_version_1(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Version 1 kept no tally of kills, digs, placings, uses or limits, so those count from the snapshot on."""
    blank = np.zeros(1, state.WORLD)
    blank["players"] = len(arrays.get("people.held", ()))
    ids = arrays.get("bodies.id", np.zeros(0)).ravel()[: state.MAX_ENTITIES]
    blank["bodies_used"] = len(ids)
    blank["bodies"]["serial"][0, : len(ids)] = ids
    blank["containers_used"] = np.size(arrays.get("containers.kind", ()))
    return {**arrays, **{name: view for name, view in _fields(blank, 0) if name in _ADDED_IN_VERSION_2}}


def added_blocks() -> dict[str, dict[str, list[int]]]:
    """For a stored file's header: the state and item number of each block that the user has added, if there are any."""
    numbers = {name: [blocks.BLOCK[name], rules.ITEM[name]] for name in rules.ADDED_BLOCKS}
    return {"blocks": numbers} if numbers else {}


def check_added_blocks(kind: str, meta: Mapping[str, Any]) -> None:
    """Refuse a file whose added blocks are missing here or have other numbers, since they would be misread."""
    stored = meta.get("blocks", {})
    if not isinstance(stored, dict):
        raise HewerError(f"this {kind} is damaged (its added blocks are not a mapping)")
    for name, numbers in stored.items():
        if name not in rules.ADDED_BLOCKS:
            raise HewerError(f"this {kind} has the added block {name!r:.60}; set HEWER_BLOCKS to the file that adds it")
        if numbers != [blocks.BLOCK[name], rules.ITEM[name]]:
            raise HewerError(
                f"the added block {name!r} had other numbers when this {kind} was made; "
                "use the same Hewer, and the same order of rows in HEWER_BLOCKS"
            )


def pack(kind: str, meta: Mapping[str, Any], arrays: dict[str, np.ndarray]) -> bytes:
    """A snapshot's bytes, from its header and the arrays that `save` gave."""
    return files.pack(kind, VERSION, {"rules": rules.VERSION, **added_blocks(), **meta}, arrays)


def unpack(kind: str, data: bytes) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header of a snapshot of any version, and its arrays as `load` takes them.

    Raises:
        HewerError: If it is damaged, is from a newer Hewer, or has blocks that have not been added here.
    """
    meta, arrays = files.unpack(kind, VERSION, data)
    check_added_blocks(kind, meta)
    return meta, _from_version_1(arrays) if meta["version"] == 1 else arrays


def matches(kind: str, data: bytes, now: Mapping[str, np.ndarray]) -> bool:
    """Whether the arrays that `save` gave are as a snapshot has them, in all that the snapshot's version kept."""
    stored = files.unpack(kind, VERSION, data)[1]
    kept = stored.keys() - _GONE_IN_VERSION_2
    return all(name in now and np.array_equal(now[name], stored[name]) for name in kept)


def _check(name: str, array: np.ndarray, low: float, high: float) -> None:
    if not np.all((array >= low) & (array <= high)):
        raise ValueError(f"{name} is out of range")


def load(row: np.ndarray, store: ChunkStore, arrays: Mapping[str, Any]) -> None:
    """Make a world as `save` found it. Nothing changes unless the whole of `arrays` is good.

    Raises:
        HewerError: If an array is missing, or holds what no world could.
    """
    slots = store.pool.shape[1]
    fresh = np.zeros(1, state.WORLD)
    try:
        players = int(arrays["players"][0])
        if players * state.WINDOW**2 != slots:
            raise ValueError(f"it is of a world with {players} players")
        for name, view in _fields(fresh, slots):
            if name not in arrays or arrays[name].shape != view.shape:
                raise ValueError(f"{name} is missing or cut")
            view[...] = arrays[name]
            _check(name, view, *_LIMITS.get(name, (-np.inf, np.inf)))
        bodies = fresh["bodies"][0]
        if np.flatnonzero(bodies["kind"] == state.PLAYER).tolist() != list(range(players)):
            raise ValueError("the players are not the first entities")
        _check("a player's id", bodies["id"][:players], 1, players)
        people = fresh["people"][0]
        _check("a kill", people["last_kill"][:, 1], 0, len(rules.ENTITIES) - 1)
        _check("a block", np.stack((people["last_dig"], people["last_place"]))[..., 1], 0, len(blocks.STATES) - 1)
        loaded = fresh["chunks"]["loaded"][0, :slots]
        pool = arrays["pool"].astype(np.uint8).reshape(2, loaded.sum(), state.CHUNK)
        boxes = arrays["boxes"].astype(np.int64).reshape(-1, 7)
        cells = arrays["edits"].astype(np.int32)
        _check("a box", boxes[:, [1, 4]], 0, rules.HEIGHT - 1)
        _check("a box", boxes[:, 6], 0, len(blocks.STATES) - 1)
        _check("an edit", cells, 0, (state.CHUNK << 8) - 1)
        ledger = arrays["edited_chunks"].reshape(-1, 4)
        if ledger[:, 3].sum() != len(cells):
            raise ValueError("its edits are cut")
        parts = np.split(cells, np.cumsum(ledger[:, 3]))
        edits = {(x, z): Edits(part, culled) for (x, z, culled, _), part in zip(ledger.tolist(), parts, strict=False)}
    except (KeyError, ValueError, IndexError, TypeError) as error:
        raise HewerError(f"this snapshot cannot be restored here: {error}") from None
    row[...] = fresh
    store.pool[:, loaded] = pool
    store.boxes = boxes
    store.edits = edits
    store.attach()
