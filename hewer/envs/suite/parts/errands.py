"""A yard of things to break, cover and count, in which instructions are given and the doing of them is judged."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import Arena, NoRoom, above
from hewer.envs.suite.draw import Draw
from hewer.envs.suite.parts.plan_steps import Step, at_cell
from hewer.envs.suite.words import amount, place

Condition = dict[str, Any]
KINDS = ("break", "cover", "store")
COVERS = ("oak_planks", "stone_bricks", "white_wool")
"""The blocks that the player has to place."""
_POSTS = ("pumpkin", "melon", "hay_block", "clay", "birch_log", "snow_block", "packed_ice", "dark_oak_log")
_TILES = ("gold_block", "iron_block", "diamond_block", "coal_block", "cobblestone", "red_sand")
GOODS = ("feather", "flint", "paper", "string", "leather", "brick")
"""What the player has to store. None of it is in the chest at the start."""
_STOCK = ("apple", "bone", "emerald", "arrow")
_PLURALS = {"cow": "cows", "pig": "pigs", "sheep": "sheep"}
_TOOLS = {"iron_pickaxe": 1, "iron_axe": 1, "iron_shovel": 1}


class Deed(NamedTuple):
    """One thing that can be asked for.

    Attributes:
        words: The request, such as `break the melon`.
        done: It has been done.
        begun: Any of it has been done, rightly or not.
        botched: It has been done wrongly, if that can be.
        step: How the solver does it.
    """

    words: str
    done: Condition
    begun: Condition
    botched: Condition | None
    step: Step


class Question(NamedTuple):
    """A statement about how the yard is at the start, and whether it is true."""

    words: str
    is_true: bool


def breaking(cell: Cell, words: str = "") -> Deed:
    """Breaking the block that began in a cell."""
    mined = {"mined": {"pos": list(cell)}}
    return Deed(words, mined, mined, None, at_cell("dig", cell))


def placing(cell: Cell, block: str, words: str = "") -> Deed:
    """Putting a block in a cell."""
    right = {"placed": {"block": block, "pos": list(cell)}}
    any_block = {"placed": {"pos": list(cell)}}
    return Deed(words, right, any_block, {"all": [any_block, {"not": right}]}, at_cell("place", cell, item=block))


def storing(chest: Cell, item: str, n: int, words: str = "") -> Deed:
    """Putting exactly n of an item in a chest."""
    begun, done, botched = ({"deposited": {"item": item, "n": count}} for count in (1, n, n + 1))
    return Deed(words, done, begun, botched, at_cell("deposit", chest, item=item, n=n))


class Yard(Arena):
    """An arena with a chest, blocks that stand on the grass, and tiles that are let into it.

    Args:
        draw: The instance's random stream.
        radius: As for an arena.
        posts: How many blocks stand on the grass. No two are alike.
        tiles: How many tiles there are. No two are alike.
        gives_places: Whether a request says where its subject is.
        has_pen: Whether there is a pen of animals to count.
    """

    def __init__(
        self, draw: Draw, radius: int, posts: int, tiles: int, gives_places: bool = False, has_pen: bool = False
    ) -> None:
        super().__init__(draw, radius)
        self._gives_places = gives_places
        self.herd = self._pen() if has_pen else Counter[str]()
        self.stock = dict(zip(draw.sample(_STOCK, 3), draw.sample(range(1, 10), 3), strict=True))
        self.store = self.chest(self.free_cell(), self.stock)
        self.posts = {block: self.put(self.free_cell(), block) for block in draw.sample(_POSTS, posts)}
        self.tiles = {block: self.put(above(self.free_cell(), -1), block) for block in draw.sample(_TILES, tiles)}
        self.unasked = {
            "break": [breaking(cell, f"break the {self._named(block, cell)}") for block, cell in self.posts.items()],
            "cover": [self._covering(tile, cell) for tile, cell in self.tiles.items()],
            "store": [self._storing(item) for item in draw.shuffled(GOODS)],
        }
        """The deeds of each kind that no instruction has mentioned."""
        self.possible = [deed for deeds in self.unasked.values() for deed in deeds]
        """Every deed that loses, unless the instructions call for it."""

    def _pen(self) -> Counter[str]:
        x, y, z = self.free_cell(clear=3)
        self.fill((x - 2, y, z - 2), (x + 2, y, z + 2), "oak_fence")
        self.fill((x - 1, y, z - 1), (x + 1, y, z + 1), "air")
        herd = Counter(dict(zip(self.draw.sample(list(_PLURALS), 2), self.draw.sample((1, 2, 3), 2), strict=True)))
        cells = self.draw.shuffled([(x + dx, y, z + dz) for dx, dz in product((-1, 0, 1), repeat=2)])
        for kind, cell in zip(herd.elements(), cells, strict=False):
            self.mob(kind, cell)
        return herd

    def _named(self, block: str, cell: Cell) -> str:
        return f"{spoken(block)} at {place(cell)}" if self._gives_places else spoken(block)

    def _covering(self, tile: str, cell: Cell) -> Deed:
        block = self.draw.choice(COVERS)
        where = f"on top of the {spoken(tile)}"
        if self._gives_places:
            where = f"at {place(above(cell))}"
        return placing(above(cell), block, f"place {amount(1, block)} {where}")

    def _storing(self, item: str) -> Deed:
        n = self.draw.randint(2, 7)
        return storing(self.store, item, n, f"put exactly {amount(n, item)} in the {self._named('chest', self.store)}")

    def deed(self, kind: str | None = None) -> Deed:
        """A deed that has not been mentioned yet, of a kind or of any."""
        return self.unasked[kind or self.draw.choice([kind for kind in KINDS if self.unasked[kind]])].pop()

    def question(self, subject: str) -> Question:
        """A question about the `chest`, the `pen`, `distance` or `direction`. It is true half of the time."""
        draw = self.draw
        if subject == "pen":
            one, other = draw.shuffled(list(self.herd))
            words = f"the pen has more {_PLURALS[one]} than {_PLURALS[other]}"
            return Question(words, self.herd[one] > self.herd[other])
        if subject == "chest":
            one, other = draw.sample(list(self.stock), 2)
            if draw.random() < 0.5:
                return Question(f"the chest holds more {one} than {other}", self.stock[one] > self.stock[other])
            parity = draw.randrange(2)
            words = f"the chest holds an {('even', 'odd')[parity]} number of {one}"
            return Question(words, self.stock[one] % 2 == parity)
        one, other = draw.sample(list(self.posts), 2)
        if subject == "distance":
            lead = math.dist(self.posts[other], self.store) - math.dist(self.posts[one], self.store)
            words = f"the {spoken(one)} is nearer to the chest than the {spoken(other)} is"
        else:
            axis, direction = draw.choice(((0, "east (+x)"), (2, "south (+z)")))
            lead = self.posts[one][axis] - self.posts[other][axis]
            words = f"the {spoken(one)} is further {direction} than the {spoken(other)}"
        if abs(lead) < 2:  # too close to tell by eye
            raise NoRoom
        return Question(words, lead > 0)

    def judged(self, steps: Sequence[Sequence[Deed]]) -> dict[str, Any]:
        """A task's `start`, `success` and `never`, for some steps in order. Each step is exactly one of its deeds."""
        asked = [deed for step in steps for deed in step]
        allowed = [deed.begun for deed in asked]
        never = [deed.begun for deed in self.possible if deed.begun not in allowed]
        never += [deed.botched for deed in asked if deed.botched]
        never += [{"all": [deed.begun for deed in step]} for step in steps if len(step) > 1]
        done = [_either([deed.done for deed in step]) for step in steps]
        for earlier, later in pairwise(range(len(steps))):
            too_soon = [_either([deed.begun for deed in steps[later]]), {"not": {"ever": done[earlier]}}]
            never.append({"all": too_soon})
        never.append({"deposited": {"item": [*COVERS, *_TOOLS]}})
        never.append({"mined": {"block": ["chest", "fence"]}})
        kit = _TOOLS | dict.fromkeys(COVERS, 12) | dict.fromkeys(GOODS, 12)
        return {"start": self.start(kit), "success": {"in_order": done}, "never": never}


def _either(conditions: list[Condition]) -> Condition:
    return conditions[0] if len(conditions) == 1 else {"any": conditions}
