"""Search and memory: what must be known is in chests, and a wrong guess loses."""

import math
from collections.abc import Sequence
from itertools import combinations

from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import HOME, LEVEL, Arena, NoRoom, above
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts.plan_steps import Step, at_cell
from hewer.envs.suite.words import listed, place

TESTS = "planner"
LEVELS = (
    "Find which of three chests holds an item, and take it.",
    "Follow a trail of clues through eight chests, and take from the last one only.",
    "Find five chests in a wide field, add up the steps that they hold, and dig where those lead.",
    "Find fourteen chests in a wide field, each of which accuses others, and work out which six of them lie.",
)

_TREASURES = ("diamond", "emerald", "gold_ingot", "iron_ingot", "golden_apple")
_TOKENS = ("coal", "redstone", "lapis_lazuli", "flint", "bone", "feather", "string", "brick", "paper", "leather")
_GROUNDS = ("grass_block", "podzol", "coarse_dirt", "snow_block")
_PLINTHS = (
    *("gold_block", "iron_block", "coal_block", "diamond_block", "pumpkin", "melon"),
    *("hay_block", "white_wool", "obsidian", "oak_planks", "terracotta", "packed_ice"),
)
_WITNESS_PLINTHS = (*_PLINTHS, "sandstone", "mossy_cobblestone")
_LIARS = 6
_NAMED = 4
"""How many others each chest speaks of."""
_STEPS = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}
_CHEST_BROKEN = {"mined": {"block": "chest"}}


def _junk(draw: Draw, tokens: Sequence[str], kinds: int) -> dict[str, int]:
    return {item: draw.randint(1, 9) for item in draw.sample(tokens, kinds)}


def _screens(arena: Arena, n: int) -> None:
    """Short walls and trees, so that the field cannot be taken in at a glance."""
    for _ in range(n):
        x, y, z = arena.free_cell(near=6, clear=3)
        dx, dz = arena.draw.choice(((2, 0), (0, 2), (0, 0)))
        if dx or dz:
            arena.fill((x - dx, y, z - dz), (x + dx, y + 2, z + dz), "stone_bricks")
        else:
            arena.tree((x, y, z), arena.draw.choice(("oak", "birch", "spruce")))


def _spread(arena: Arena, n: int, near: float, apart: float) -> list[Cell]:
    """Cells that are far from each other."""
    cells: list[Cell] = []
    for _ in range(6 * n):
        cell = arena.free_cell(near=near, clear=2)
        if all(math.dist(cell, other) >= apart for other in cells):
            cells.append(cell)
        if len(cells) == n:
            return cells
    raise NoRoom


def _open_all(cells: Sequence[Cell]) -> list[Step]:
    """Steps that look into chests, the nearest first. The solver has no need to, but an agent must have the time."""
    left = list(cells)
    tour = [HOME]
    while left:
        tour.append(min(left, key=lambda cell: math.dist(cell, tour[-1])))
        left.remove(tour[-1])
    return [at_cell("use", cell) for cell in tour[1:]]


def _rummage(draw: Draw) -> Puzzle:
    treasure, ground = draw.combination(_TREASURES, _GROUNDS)
    arena = Arena(draw, 10, ground)
    chests = _spread(arena, 3, near=5, apart=7)
    right = draw.choice(chests)
    for cell in chests:
        arena.chest(cell, _junk(draw, _TOKENS, 2) | ({treasure: 1} if cell == right else {}))
    places = listed(map(place, chests))
    name = spoken(treasure)
    order = draw.wording(
        f"There are chests at {places}. Take the {name} from the one that holds it.",
        f"Get the {name}. It is in one of the chests at {places}.",
        f"One of three chests hides the {name} that you need. They stand at {places}. Fetch it.",
    )
    definition = {
        "goal": f"{order} Do not take anything else or break a chest.",
        "max_ticks": 600,
        "start": arena.start(),
        "success": {"holds": {"item": treasure}},
        "never": {"any": [_CHEST_BROKEN, {"withdrew": {"item": list(_TOKENS)}}]},
    }
    return Puzzle(definition, {"plan": [at_cell("withdraw", right, item=treasure, n=1)]})


def _trail(draw: Draw) -> Puzzle:
    treasure, ground = draw.combination(_TREASURES, _GROUNDS)
    arena = Arena(draw, 14, ground)
    plinths = draw.sample(_PLINTHS, 8)
    chests = [above(cell) for cell in _spread(arena, len(plinths), near=4, apart=6)]
    # The clues run in a ring and every chest has the treasure, so no chest gives the end away.
    for cell, plinth, clue in zip(chests, plinths, [*plinths[1:], plinths[0]], strict=True):
        arena.put(above(cell, -1), plinth)
        arena.chest(cell, {clue: 1, treasure: 1})
    _screens(arena, 2)
    length = draw.randint(3, 5)
    end = chests[length - 1]
    nth = {3: "third", 4: "fourth", 5: "fifth"}[length]
    order = draw.wording(
        f"Take the {spoken(treasure)} from the {nth} chest of the trail.",
        f"Follow the trail to its {nth} chest, and take that chest's {spoken(treasure)}.",
        f"The {spoken(treasure)} that you need is the one in the trail's {nth} chest. Take it.",
    )
    goal = (
        f"Each chest stands on a different block. The first chest of a trail stands on {spoken(plinths[0])}. "
        f"Each chest holds a sample of the block that the next one stands on. {order} You may open any chest, but you "
        "lose if you take anything from another, or break a chest."
    )
    thefts = [{"withdrew": {"pos": list(cell)}} for cell in chests if cell != end]
    definition = {
        "goal": goal,
        "max_ticks": 1800,
        "start": arena.start(),
        "success": {"withdrew": {"item": treasure, "pos": list(end)}},
        "never": {"any": [_CHEST_BROKEN, *thefts]},
    }
    plan = [*(at_cell("use", cell) for cell in chests[: length - 1]), at_cell("withdraw", end, item=treasure, n=1)]
    return Puzzle(definition, {"plan": plan})


def _torn_map(draw: Draw) -> Puzzle:
    marker, ground = draw.combination(_PLINTHS[:4], _GROUNDS)
    arena = Arena(draw, 26, ground)
    tokens = draw.shuffled(_TOKENS)
    meaning = dict(zip(tokens, _STEPS, strict=False))
    pieces = [_junk(draw, tokens[:4], 2) | _junk(draw, tokens[4:], 2) for _ in range(5)]
    walks = [(n, _STEPS[meaning[item]]) for piece in pieces for item, n in piece.items() if item in meaning]
    east = sum(n * dx for n, (dx, _) in walks)
    south = sum(n * dz for n, (_, dz) in walks)

    origin = arena.put(arena.free_cell(near=5, far=12, clear=2), marker)
    x, z = origin[0] + east, origin[2] + south
    if max(abs(x), abs(z)) >= arena.radius or math.hypot(east, south) < 4 or math.hypot(x, z) < 3:
        raise NoRoom
    spot = (x, LEVEL - 1, z)
    arena.reserve(spot, spot)
    chests = _spread(arena, len(pieces), near=12, apart=14)
    for cell, piece in zip(chests, pieces, strict=True):
        arena.chest(cell, dict(draw.shuffled(list(piece.items()))))
    _screens(arena, 12)

    key = listed(f"each {spoken(item)} is one block {way}" for item, way in meaning.items())
    order = draw.wording(
        "Dig up the block of ground where they end.",
        "Break the top block of the ground at the place that they lead to.",
        "Where the last step lands, dig out one block of the ground.",
    )
    goal = (
        f"Five chests in this walled field hold the pieces of a map. In them, {key}. Other items mean nothing. "
        f"Count all of these steps from the {spoken(marker)}. {order} North is -z and east is +x. You have one try: "
        "you lose if you break any other block."
    )
    found = {"mined": {"pos": list(spot)}}
    definition = {
        "goal": goal,
        "max_ticks": 5000,
        "start": arena.start({"iron_shovel": 1}),
        "success": found,
        "never": {"all": [{"mined": {}}, {"not": found}]},
    }
    return Puzzle(definition, {"plan": [*_open_all(chests), at_cell("dig", spot)], "spare": ["all"]})


def _has_one_answer(named: Sequence[Sequence[int]], claims: Sequence[int]) -> bool:
    """Whether only one choice of liars agrees with what every chest says."""

    def agrees(liars: tuple[int, ...]) -> bool:
        truths = (sum(other in liars for other in others) == claim for others, claim in zip(named, claims, strict=True))
        return all(is_true != (n in liars) for n, is_true in enumerate(truths))

    return sum(map(agrees, combinations(range(len(claims)), _LIARS))) == 1


def _testimony(draw: Draw, witness: int, chests: int, liars: Sequence[int]) -> tuple[list[int], int]:
    """Whom a chest names, and how many of them it says are liars. It never says none or all, which would tell much."""
    while True:
        named = draw.sample([other for other in range(chests) if other != witness], _NAMED)
        claim = sum(other in liars for other in named) + (draw.choice((-1, 1)) if witness in liars else 0)
        if 0 < claim < _NAMED:
            return named, claim


def _witnesses(draw: Draw) -> Puzzle:
    treasure, ground = draw.combination(_TREASURES, _GROUNDS)
    token = draw.choice(_TOKENS)
    plinths = draw.shuffled(_WITNESS_PLINTHS)
    everyone = range(len(plinths))
    liars = draw.sample(everyone, _LIARS)
    named, claims = zip(*(_testimony(draw, n, len(plinths), liars) for n in everyone), strict=True)
    if not _has_one_answer(named, claims):
        raise NoRoom

    arena = Arena(draw, 24, ground)
    chests = [above(cell) for cell in _spread(arena, len(plinths), near=5, apart=7)]
    for cell, plinth, others, claim in zip(chests, plinths, named, claims, strict=True):
        arena.put(above(cell, -1), plinth)
        arena.chest(cell, {plinths[other]: 1 for other in others} | {token: claim, treasure: 1})
    _screens(arena, 8)

    name = spoken(treasure)
    order = draw.wording(
        f"Take the {name} from each chest that lies.",
        f"Find the six liars, and take the {name} from each.",
        f"What you need is the {name} of every lying chest.",
    )
    goal = (
        "Fourteen chests stand in this walled field, each on a different block. Each holds samples of the blocks that "
        f"four others stand on, and says how many of those four are liars: it holds that many {spoken(token)}. "
        f"Exactly six chests are liars, whose number is wrong. The other eight are right. {order} You "
        "may open any chest, but you lose if you take anything else, or break a chest."
    )
    thefts = [{"withdrew": {"pos": list(chests[n])}} for n in everyone if n not in liars]
    definition = {
        "goal": goal,
        "max_ticks": 6000,
        "start": arena.start(),
        "success": [{"withdrew": {"item": treasure, "pos": list(chests[n])}} for n in liars],
        "never": {"any": [_CHEST_BROKEN, {"withdrew": {"item": [*plinths, token]}}, *thefts]},
    }
    taking = [at_cell("withdraw", chests[n], item=treasure, n=1) for n in liars]
    return Puzzle(definition, {"plan": [*_open_all(chests), *taking]})


def generate(level: int, draw: Draw) -> Puzzle:
    return (_rummage, _trail, _torn_map, _witnesses)[level - 1](draw)
