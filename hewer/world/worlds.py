"""A batch of worlds, as Python sees it."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from hewer._jit.compiler import begin_aside
from hewer._jit.intrinsics import LINE
from hewer.core.blocks import AIR, CUBE, SIDES
from hewer.core.errors import whole
from hewer.core.geometry import Vec
from hewer.core.rules import BIOMES, ENTITIES, SIZES
from hewer.world import snapshot
from hewer.world.boxes import lay
from hewer.world.chunks.chunk_store import NO_BOXES, NO_PAPERS, ChunkStore
from hewer.world.chunks.window import follow
from hewer.world.discrete_keys import choose_keys
from hewer.world.mechanics.initial_spawn import add_entity, safe_ground
from hewer.world.mechanics.player import FULL_AIR
from hewer.world.mechanics.tick import advance
from hewer.world.setup import PlacedEntity, Setup, placed_id
from hewer.world.state import CHEST, CHUNK, ITEM, MAX_PLAYERS, PLAYER, STRAYED, UNDECIDED, WINDOW, WORLD
from hewer.world.terrain.generate import ANY_BIOME, find_land
from hewer.world.truth import Truth

MAX_WORLDS = 16_384
SEEDS = 2**63
"""How many different worlds there are. A larger seed wraps around."""
_STAGGER = 4096 + 5 * LINE
"""The bytes between two worlds' pools. Without them, the layers at ground level would all share a few cache sets."""
_FRESH = {"air": FULL_AIR, "air_speed": 0.02, "charge": 100}
_OUTLIVES_DEATH = ("damage_taken", "centre_x", "centre_z", "kills", "last_kill", "last_dig", "last_place", "last_use")


def _zeros_on_a_line(size: int) -> np.ndarray:
    """So many bytes, which start where a cache line does."""
    room = np.zeros(size + LINE, np.uint8)
    start = -room.ctypes.data % LINE
    return room[start : start + size]


def _spot_for(entity: PlacedEntity, truth: Truth) -> Vec:
    """Where an entity is put. The land is uneven, so one whose height is relative rises out of any block it is in."""
    x, y, z = entity.place.point(truth.pos)
    levels = range(math.ceil(SIZES[ENTITIES[entity.kind]][1]))
    while entity.place.relative[1] and any(CUBE[truth.state_at(x, y + level, z)] for level in levels):
        y = math.floor(y) + 1
    return x, y, z


def _spots_around(truth: Truth, most: int) -> list[Vec]:
    """The first player's spot, then the nearest that a level walk reaches, so that no wall parts a team."""
    spots = [truth.pos]
    for x, y, z in spots:
        for dx, dz in SIDES:
            if len(spots) == most:
                return spots
            floor, feet, head = (truth.state_at(x + dx, y + level, z + dz) for level in (-1, 0, 1))
            if CUBE[floor] and feet == head == AIR and (x + dx, y, z + dz) not in spots:
                spots.append((x + dx, y, z + dz))
    return spots


class Worlds:
    """A batch of worlds. Threads may step, reset and observe separate worlds at once.

    Args:
        count: How many worlds.
        players: How many players each has.
    """

    def __init__(self, count: int = 1, players: int = 1) -> None:
        self.count = whole("the number of worlds", count, 1, MAX_WORLDS)
        self.players = whole("the number of players", players, 1, MAX_PLAYERS)
        self.data = _zeros_on_a_line(self.count * WORLD.itemsize).view(WORLD)
        # One array, because NumPy asks for huge pages only for a large one, and a tick reads all over the pool.
        size = 2 * WINDOW * WINDOW * self.players * CHUNK
        pools = _zeros_on_a_line(self.count * (size + _STAGGER)).reshape(self.count, -1)
        self.lands = [ChunkStore(self.data, i, pool[:size].reshape(2, -1, CHUNK)) for i, pool in enumerate(pools)]
        """Each world's blocks."""
        self.actions = np.zeros((self.count * self.players, 6))
        """What `step` carries out: a row like `Action` for each player of each world."""
        self.live = np.zeros(self.count, np.int64)
        """Which worlds `step` advances. A reset or a restore makes a world live."""
        self.alarms = np.full(self.count, 2**62)
        """The tick from which each world reports NEWS, whatever happens in it."""
        self.tethers = np.tile([0, 0, 0, np.inf, 0], (self.count * self.players, 1))
        """A row (x, y, z, radius, signs) for each player. Its world reports NEWS while it is that far from that
        point, and when those bits of its `SIGNS` change."""
        self.reports = np.zeros(self.count, np.int64)
        begin_aside(advance)

    def step(self, first: int = 0, last: int | None = None) -> int:
        """Tick a range of worlds. Returns their `reports`, or-ed together.

        A row of `actions` that is a discrete action is first replaced by this tick's keys.
        """
        last = self.count if last is None else last
        anything = UNDECIDED
        while anything == UNDECIDED:
            anything = advance(self.data, first, last, self.actions, self.live, self.alarms, self.tethers, self.reports)
            if anything == UNDECIDED:
                choose_keys(self.data, first, last, self.actions, self.live)
        if anything & STRAYED and follow(self.data, first, self.reports[first:last], NO_PAPERS, False):
            for i in np.flatnonzero(self.reports[first:last] & STRAYED):
                self.lands[first + i].follow_players()
        return anything

    def reset(
        self,
        i: int,
        seed: int,
        setup: Setup = Setup(),  # noqa: B008
        *,
        mobs: bool = False,
        animals: bool = True,
        wooded: bool = False,
    ) -> None:
        """Make a new world.

        Args:
            i: Which world of the batch.
            seed: What its terrain and its chances follow from.
            setup: How the players start.
            mobs: Whether monsters spawn.
            animals: Whether the terrain has herds.
            wooded: Whether the players start in a forest, unless `setup` names a biome.
        """
        seed %= SEEDS
        if setup.pos is not None:
            self._begin(i, seed, setup, mobs, animals, setup.pos)
        elif setup.scene is not None:
            x0, _, z0, x1, _, z1, _ = setup.scene[0].tolist() if len(setup.scene) else [0] * 7
            self._settle(i, seed, setup, mobs, animals, (x0 + x1 + 1) // 2, (z0 + z1 + 1) // 2)
        else:
            self._settle_in_terrain(i, seed, setup, mobs, animals, wooded)
        if setup.blocks or setup.chests or setup.entities:
            self._furnish(i, seed, setup, mobs, animals)
        self.live[i] = 1
        self.reports[i] = 0

    def _settle_in_terrain(self, i: int, seed: int, setup: Setup, mobs: bool, animals: bool, wooded: bool) -> None:
        wanted = (wooded, ANY_BIOME) if setup.biome is None else (False, setup.biome)
        self.data["seed"][i] = seed
        for skip in itertools.count():
            x, z = find_land(self.data, i, 4 * skip, *wanted)
            settled = self._settle(i, seed, setup, mobs, animals, x, z)
            if settled and (setup.biome is None or self.truth(i).biome == BIOMES[setup.biome]):
                return

    def _furnish(self, i: int, seed: int, setup: Setup, mobs: bool, animals: bool) -> None:
        """Add all that may be placed relative to the first player, now that it is known where that one starts."""
        truth = self.truth(i)
        home = truth.pos
        if setup.blocks:
            # The blocks become part of how chunks are made, so they need no edits however far off they lie.
            boxes = lay(setup.blocks, home, self.lands[i].boxes, truth.state_at)
            self._begin(i, seed, setup, mobs, animals, home, boxes)
            if setup.pos is None:
                for p, pos in enumerate(_spots_around(truth, self.players)):
                    self._put(i, p, pos)
        world = self.data[i]
        for cell, stacks in {box.first.cell(home): box.stacks for box in setup.chests}.items():
            if stacks and truth.block_at(*cell) == "chest":
                chest = world["containers"][world["containers_used"]]
                chest["x"], chest["y"], chest["z"] = cell
                chest["kind"] = CHEST
                chest["slots"][: len(stacks)] = stacks
                world["containers_used"] += 1
        world["placed_ids"] = len(setup.entities)
        for n, entity in enumerate(setup.entities):
            body = self._add(i, entity.kind, _spot_for(entity, truth), entity.item, entity.amount)
            body["id"] = placed_id(n)
            if entity.health is not None:
                body["health"] = entity.health

    def _add(self, i: int, kind: int, pos: Vec, item: int, count: int) -> Any:
        """Add an entity, and return its record."""
        add_entity(self.data, i, kind, *pos, item, count)
        world = self.data[i]
        found = np.flatnonzero(world["bodies"]["serial"][: world["bodies_used"]] == world["next_id"])
        return world["bodies"][found[-1]] if len(found) else world["nowhere"]

    def _settle(self, i: int, seed: int, setup: Setup, mobs: bool, animals: bool, x: int, z: int) -> bool:
        """Begin near a column, and stand each player on safe ground if there is enough."""
        self._begin(i, seed, setup, mobs, animals, (x + 0.5, 64, z + 0.5))
        for p in range(self.players):
            a, y, c = safe_ground(self.data, i, x, z, 3 * p)
            if y < 0:
                return False
            self._put(i, p, (a + 0.5, y, c + 0.5))
        self.lands[i].follow_players()
        return True

    def _begin(
        self, i: int, seed: int, setup: Setup, mobs: bool, animals: bool, pos: Vec, boxes: np.ndarray | None = None
    ) -> None:
        self.data[i : i + 1].view(np.uint8)[:] = 0
        world = self.data[i]
        store = self.lands[i]
        world["seed"] = seed
        world["random"] = seed
        world["time"] = setup.time
        world["players"] = self.players
        world["mobs"] = mobs
        world["animals"] = animals
        world["scene"] = setup.scene is not None
        for table, changes in setup.rules.items():
            world[table][list(changes)] = list(changes.values())
        for p in range(self.players):
            add_entity(self.data, i, PLAYER, *pos, 0, 0)
            body = world["bodies"][p]
            person = world["people"][p]
            body["yaw"] = setup.yaw
            body["pitch"] = setup.pitch
            body["health"] = setup.health
            person["food"] = setup.food
            person["saturation"] = 5 if setup.food == 20 else 0
            for name, value in _FRESH.items():
                person[name] = value
            person["centre_x"], person["centre_z"] = math.floor(pos[0]) >> 4, math.floor(pos[2]) >> 4
            for slot, (item, count) in enumerate(setup.inventory):
                person["slots"][slot] = (item, count, setup.wear.get(slot, 0))
            for slot, item in setup.equipment.items():
                person["slots"][slot] = (item, 1, 0)
        if boxes is None:
            boxes = NO_BOXES if setup.scene is None else setup.scene
        store.boxes = boxes
        store.edits = {}
        store.attach()
        store.follow_players()

    def _put(self, i: int, p: int, pos: Vec) -> None:
        body = self.data[i]["bodies"][p]
        body["x"], body["y"], body["z"] = pos

    def respawn(self, i: int, p: int, home: Vec) -> None:
        """As in the game: all that a dead player had is dropped where it fell, and it wakes on the ground at home."""
        world = self.data[i]
        body = world["bodies"][p]
        person = world["people"][p]
        for item, n, wear in person["slots"][person["slots"]["n"] > 0].tolist():
            drop = self._add(i, ITEM, (body["x"], max(body["y"], 1) + 0.5, body["z"]), item, n)
            drop["stack"]["wear"] = wear
            drop["regained"] = n
        kept = {name: person[name].copy() for name in _OUTLIVES_DEATH}
        world["people"][p : p + 1].view(np.uint8)[:] = 0
        for name, value in (kept | _FRESH | {"food": 20, "saturation": 5}).items():
            person[name] = value
        for name in ("vx", "vy", "vz", "fallen", "wet", "burning", "invulnerable", "last_damage", "in_lava"):
            body[name] = 0
        body["health"] = 20
        self._put(i, p, home)
        self.lands[i].follow_players()
        x, y, z = safe_ground(self.data, i, math.floor(home[0]), math.floor(home[2]), 0)
        if y >= 0:
            self._put(i, p, (x + 0.5, y, z + 0.5))

    def truth(self, i: int = 0, player: int = 0) -> Truth:
        """A live view of one player of world `i`."""
        return Truth(self.lands[i], player)

    def save(self, i: int) -> dict[str, np.ndarray]:
        """World `i` as named arrays, for `load`."""
        return snapshot.save(self.data[i : i + 1], self.lands[i])

    def load(self, i: int, arrays: Mapping[str, np.ndarray]) -> None:
        """Make world `i` as `save` found one. Raises `HewerError`, and changes nothing, if the arrays are damaged."""
        snapshot.load(self.data[i : i + 1], self.lands[i], arrays)
        self.live[i] = 1
        self.reports[i] = 0
