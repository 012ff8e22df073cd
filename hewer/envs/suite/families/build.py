"""Build, copy, mirror or repair to a plan. The plan is in the words at first, and then it stands in the world."""

from collections import Counter
from contextlib import suppress
from itertools import permutations, product
from typing import Any

from hewer.core import rules
from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import Arena, NoRoom, above
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts import plan_steps, structures
from hewer.envs.suite.parts.plan_steps import Step
from hewer.envs.suite.parts.structures import HEIGHT, Structure, bounds, moved, random_structure, stands
from hewer.envs.suite.words import listed, place

TESTS = "both"
LEVELS = (
    "Put two or three blocks in cells that the words name.",
    "Fetch materials, and build from a plan that is given as layers, as two views or as relations.",
    "Copy a model that stands in the world, mirror it, or repair a damaged copy of it.",
    "Work out from a few blocks, four of them wrong, how a model was turned, moved and recoloured, and rebuild it.",
)

_MATERIALS = ("oak_planks", "stone_bricks", "sandstone", "white_wool", "terracotta", "dark_oak_planks")
"""Each is easy to tell from the others, and comes back whole when it is broken."""
_TOOLS = {"iron_pickaxe": 1, "iron_axe": 1, "shears": 1}
_DIRECTIONS = {"east": (1, 0), "west": (-1, 0), "south": (0, 1), "north": (0, -1)}
_COMPASS = "East is +x and south is +z."
_FLOORS = ("iron_block", "coal_block", "diamond_block")
_SIDE = 4
_FLOOR = _SIDE + 2
"""A floor has a rim of one block around what stands on it."""
_EACH = 5
"""How many blocks of each material the model of level 4 has."""
_RUIN = 11
_WRONG = 4
_LEAST_SHAPES = 12
_TRIES = 200


def generate(level: int, draw: Draw) -> Puzzle:
    """One instance of a level."""
    return (_named_cells, _from_a_plan, _from_a_model, _from_a_ruin)[level - 1](draw)


def _materials(draw: Draw, first: str, n: int) -> list[str]:
    return [first, *draw.sample([other for other in _MATERIALS if other != first], n - 1)]


def _alone(structure: Structure) -> list[dict[str, Any]]:
    """The structure stands, and no other block that the player placed does."""
    return [stands(structure, *bounds(structure)), {"placed": {"at_most": len(structure)}}]


def _named_cells(draw: Draw) -> Puzzle:
    shape, material = draw.combination(("column", "row along x", "row along z"), _MATERIALS)
    arena = Arena(draw, 7)
    dx, dy, dz = {"column": (0, 1, 0), "row along x": (1, 0, 0), "row along z": (0, 0, 1)}[shape]
    length = draw.randint(2, 3)
    blocks = moved({(n * dx, n * dy, n * dz): material for n in range(length)}, arena.free_cell(far=6, clear=2))
    goal = draw.wording(
        "Place {block} at {cells}. Leave no other blocks standing.",
        "Build a {shape} of {block} in the cells {cells}, and leave no other blocks standing.",
        "Fill the cells {cells} with {block}. Leave no block of yours anywhere else.",
        "The cells {cells} each need one {block}. No other block of yours may be left standing.",
    ).format(block=spoken(material), cells=listed(map(place, blocks)), shape=shape.split()[0])
    kit = dict.fromkeys(draw.shuffled(_materials(draw, material, 3)), 8) | _TOOLS
    definition = {"goal": goal, "max_ticks": 400, "start": arena.start(kit), "success": _alone(blocks)}
    return Puzzle(definition, {"plan": [plan_steps.build(blocks)]})


def _legend(structure: Structure) -> str:
    return listed(f"{letter} is {spoken(block)}" for block, letter in structures.letters(structure).items())


def _as_layers(draw: Draw, corner: Cell, materials: list[str]) -> tuple[Structure, str]:
    blocks = moved(random_structure(draw, 3, draw.randint(8, 11), materials), corner)
    drawing = structures.layers(blocks, corner, (corner[0] + 2, bounds(blocks)[1][1], corner[2] + 2))
    drawn = "; ".join(f"at y={corner[1] + n}: {' / '.join(rows)}" for n, rows in enumerate(drawing))
    return blocks, (
        f"The plan gives each layer as rows from north to south, and each row from west to east, so that the first "
        f"mark of the lowest layer is the cell {place(corner)}. A dot is empty, {_legend(blocks)}. The layers are "
        f"these: {drawn}"
    )


def _as_views(draw: Draw, corner: Cell, materials: list[str]) -> tuple[Structure, str]:
    heights = draw.shuffled([1, draw.randint(1, HEIGHT), draw.randint(2, HEIGHT)])
    front = {(x, y, 0): draw.choice(materials) for x, height in enumerate(heights) for y in range(height)}
    footprint = [(x, z) for x in range(3) for z in draw.sample(range(3), draw.randint(1, 3))]
    blocks = {(x, y, z): front[x, y, 0] for x, z in footprint for y in range(heights[x])}
    if not 7 <= len(blocks) <= 12 or len(set(front.values())) < 2 or len(footprint) == 9:
        raise NoRoom
    top = ["".join("#" if (x, z) in footprint else "." for x in range(3)) for z in range(3)]
    side = [rows[0] for rows in reversed(structures.layers(front, *bounds(front)))]
    return moved(blocks, corner), (
        f"The plan is two views of a box whose lowest north-west cell is {place(corner)}. Rows run from west to east. "
        f"From above, north row first, it is {' / '.join(top)} where # is built on. From the south, top row first, it "
        f"is {' / '.join(side)} where {_legend(front)}. A dot is empty. Fill every cell that is filled in both views, "
        f"with the block that the view from the south shows."
    )


def _as_relations(draw: Draw, corner: Cell, materials: list[str]) -> tuple[Structure, str]:
    along, across = draw.shuffled([draw.choice(("east", "west")), draw.choice(("north", "south"))])
    (ax, az), (bx, bz) = _DIRECTIONS[along], _DIRECTIONS[across]
    height, span, gap = (draw.randint(2, 3) for _ in range(3))
    first, second = materials
    blocks = {(0, y, 0): first for y in range(height)}
    blocks |= {(span * ax, y, span * az): second for y in range(height)}
    blocks |= {(n * ax, height - 1, n * az): first for n in range(1, span)}
    blocks |= {(span * ax + gap * bx, y, span * az + gap * bz): second for y in range(height - 1)}
    return moved(blocks, corner), (
        f"A pillar of {spoken(first)}, {height} high, has its lowest block at {place(corner)}. A second pillar, of "
        f"{spoken(second)} and just as high, stands {span} steps {along} of it. A beam of the first pillar's material "
        f"fills the gap between their top blocks. A third pillar stands {gap} steps {across} of the second; it is of "
        f"the same material as the second, and one block lower."
    )


def _from_a_plan(draw: Draw) -> Puzzle:
    describe, material = draw.combination((_as_layers, _as_views, _as_relations), _MATERIALS)
    *materials, unwanted = _materials(draw, material, 3)
    arena = Arena(draw, 10)
    blocks, plan = describe(draw, arena.free_cell(clear=4), materials)
    needed = Counter(blocks.values())
    stock = {block: needed[block] + draw.randint(2, 6) for block in draw.shuffled([*materials, unwanted])}
    chest = arena.chest(arena.free_cell(far=8), stock)
    goal = draw.wording(
        "Build to this plan, with materials from the chest at {chest}, and leave no other blocks standing.",
        "The chest at {chest} has materials. Put up what this plan shows, and leave no other blocks standing.",
        "Fetch blocks from the chest at {chest} and follow this plan. Leave no block of yours anywhere else.",
        "What follows is to be built out of the chest at {chest}. No other block of yours may be left standing.",
    ).format(chest=place(chest))
    definition = {
        "goal": f"{goal} {_COMPASS} {plan}",
        "max_ticks": 1200,
        "start": arena.start(_TOOLS),
        "success": _alone(blocks),
    }
    return Puzzle(definition, {"plan": [*plan_steps.take(chest, needed), plan_steps.build(blocks)]})


class _Floor:
    """A square that is let into the ground, and the structure that stands on it."""

    def __init__(self, arena: Arena, block: str, structure: Structure) -> None:
        x, y, z = arena.free_cell(clear=_FLOOR // 2 + 1)
        self._arena = arena
        self.block = block
        self.low = (x - _FLOOR // 2, y, z - _FLOOR // 2)
        self.high = (self.low[0] + _FLOOR - 1, y + HEIGHT - 1, self.low[2] + _FLOOR - 1)
        self.blocks = self.set_on(structure)
        arena.fill(above(self.low, -1), above(self.high, -HEIGHT), block)
        for cell, material in self.blocks.items():
            arena.put(cell, material)

    def set_on(self, structure: Structure) -> Structure:
        """A structure, in the cells that it would have on this floor."""
        return moved(moved(structure, (1, 0, 1)), self.low)

    def holds_only(self, blocks: Structure) -> list[dict[str, Any]]:
        """The conditions that these blocks are all that is on it, at any height."""
        sky = {"from": list(above(self.low, HEIGHT)), "to": [self.high[0], rules.HEIGHT - 1, self.high[2]]}
        return [stands(blocks, self.low, self.high), {"placed": {**sky, "at_most": 0}}]

    def is_damaged(self) -> dict[str, Any]:
        """The condition that the player has broken a block of what stood on it."""
        return {"mined": {"from": list(self.low), "to": list(self.high)}}


def _damaged(draw: Draw, structure: Structure, lost: int, wrong: int, extra: int) -> Structure:
    """A structure that lacks some blocks, has some of the wrong material, and has some that do not belong."""
    ruin = dict(structure)
    materials = sorted(set(structure.values()))
    for _ in range(lost):
        del ruin[draw.choice([cell for cell in ruin if above(cell) not in ruin])]
    for cell in draw.sample(list(ruin), wrong):
        ruin[cell] = draw.choice([other for other in materials if other != ruin[cell]])
    ground = [(x, 0, z) for x in range(_SIDE) for z in range(_SIDE)]
    for _ in range(extra):
        resting = [cell for cell in (*ground, *map(above, ruin)) if cell[1] < HEIGHT]
        stray = draw.choice([cell for cell in resting if cell not in ruin and cell not in structure])
        ruin[stray] = draw.choice(materials)
    if not structures.is_in_plain_view(ruin):
        raise NoRoom
    return ruin


def _rebuilding(ruin: Structure, wanted: Structure) -> tuple[Counter[str], list[Step]]:
    """The blocks that a ruin cannot supply, and the steps that make it what is wanted."""
    wrong = sorted((cell for cell in ruin if ruin[cell] != wanted.get(cell)), key=lambda cell: -cell[1])
    missing = {cell: block for cell, block in wanted.items() if ruin.get(cell) != block}
    steps = [*(plan_steps.at_cell("dig", cell) for cell in wrong), plan_steps.build(missing)]
    return Counter(missing.values()) - Counter(ruin[cell] for cell in wrong), steps


def _floors(model: _Floor, plot: _Floor) -> str:
    return f"The model is on the floor of {spoken(model.block)}, and your plot is the floor of {spoken(plot.block)}."


_JOBS = {
    "copy": "an exact copy of the model, facing the same way and in the same place on its floor",
    "mirror": "the model's mirror image, as if its whole floor were flipped so that east and west change places",
    "repair": "an exact copy of the model, made by mending the damaged one that is there",
}


def _from_a_model(draw: Draw) -> Puzzle:
    job, material = draw.combination(tuple(_JOBS), _MATERIALS)
    materials = _materials(draw, material, 3)
    original = random_structure(draw, _SIDE, draw.randint(16, 18) if job == "repair" else 13, materials)
    arena = Arena(draw, 11)
    floors = draw.sample(_FLOORS, 2)
    model = _Floor(arena, floors[0], original)
    plot = _Floor(arena, floors[1], _damaged(draw, original, 4, 2, 2) if job == "repair" else {})
    wanted = plot.set_on(structures.mirrored(original, _SIDE) if job == "mirror" else original)
    needed, steps = _rebuilding(plot.blocks, wanted)
    stock = {block: needed[block] + draw.randint(2, 4) for block in draw.shuffled(materials)}
    chest = arena.chest(arena.free_cell(), stock)
    goal = draw.wording(
        "{floors} On the plot, make {job}. The chest has materials.",
        "{floors} Take what you need from the chest, and give the plot {job}.",
        "There are materials in the chest. {floors} Your job is to make {job}.",
        "{floors} The owner has left materials in the chest, and wants the plot to have {job}.",
    ).format(floors=_floors(model, plot), job=_JOBS[job])
    definition = {
        "goal": f"{goal} Leave nothing else on the plot. You lose if you break a block of the model. {_COMPASS}",
        "max_ticks": 2000,
        "start": arena.start(_TOOLS),
        "success": plot.holds_only(wanted),
        "never": model.is_damaged(),
    }
    plan = [*plan_steps.take(chest, {block: stock[block] for block in needed}), *steps]
    return Puzzle(definition, {"plan": plan, "spare": materials})


def _placements(structure: Structure) -> list[Structure]:
    """Every way in which a structure could stand on a floor: turned, mirrored and moved."""
    images = (structure, structures.mirrored(structure, _SIDE))
    turns = [structures.turned(image, _SIDE, quarters) for image in images for quarters in range(4)]
    return [moved(turn, (dx, 0, dz)) for turn in turns for dx, dz in product((-1, 0, 1), repeat=2)]


def _check_riddle(original: Structure, ruin: Structure, materials: list[str]) -> None:
    """The ruin must fit one copy alone, and its shape must fit several, so that the materials matter."""
    by_shape = [one for one in _placements(original) if len(ruin.keys() - one.keys()) <= _WRONG]
    keys = [dict(zip(materials, order, strict=True)) for order in permutations(materials)]
    errors = [
        sum(key.get(one.get(cell, "")) != block for cell, block in ruin.items()) for one in by_shape for key in keys
    ]
    if sum(n <= _WRONG for n in errors) != 1 or len(by_shape) < _LEAST_SHAPES:
        raise NoRoom


def _from_a_ruin(draw: Draw) -> Puzzle:
    strays, material = draw.combination((1, 2), _MATERIALS)
    materials = _materials(draw, material, 4)
    for _ in range(_TRIES):
        with suppress(NoRoom):
            original = random_structure(draw, _SIDE, _EACH * len(materials), materials)
            key = dict(zip(materials, draw.shuffled(materials), strict=True))
            image = structures.turned(
                draw.choice((original, structures.mirrored(original, _SIDE))), _SIDE, draw.randrange(4)
            )
            copy = {cell: key[block] for cell, block in image.items()}
            shift = (draw.randint(-1, 1), 0, draw.randint(-1, 1))
            ruin = moved(_damaged(draw, copy, len(copy) - _RUIN + strays, _WRONG - strays, strays), shift)
            _check_riddle(original, ruin, materials)
            break
    else:
        raise NoRoom
    arena = Arena(draw, 12)
    floors = draw.sample(_FLOORS, 2)
    model = _Floor(arena, floors[0], original)
    plot = _Floor(arena, floors[1], ruin)
    wanted = plot.set_on(moved(copy, shift))
    _, steps = _rebuilding(plot.blocks, wanted)
    # The chest has a whole copy's worth, so that its counts tell nothing.
    chest = arena.chest(arena.free_cell(), dict.fromkeys(draw.shuffled(materials), _EACH))
    goal = draw.wording(
        "{floors} The ruin on the plot was once a copy of the model. Restore it.",
        "{floors} Rebuild the copy of the model whose ruin stands on the plot.",
        "A copy of a model has fallen into ruin, and is to be put back as it was. {floors}",
        "{floors} The owner wants the ruin on the plot made whole, as the copy of the model that it used to be.",
    ).format(floors=_floors(model, plot))
    goal += (
        " The copy may have been turned or mirrored, though it stood upright, and it may have been anywhere on its"
        " floor. Its four materials may have changed places, in the same way throughout. Exactly four of the ruin's"
        " blocks are wrong: they are of the wrong material, or stand where the copy had none. That leaves one"
        " possibility. The chest has materials. Leave nothing else on the plot. You lose if you break a block of the"
        " model, or one of the ruin that is right."
    )
    right = [cell for cell, block in plot.blocks.items() if wanted.get(cell) == block]
    definition = {
        "goal": goal,
        "max_ticks": 2000,
        "start": arena.start(_TOOLS),
        "success": plot.holds_only(wanted),
        "never": [model.is_damaged(), *({"mined": {"pos": list(cell)}} for cell in right)],
    }
    taking = plan_steps.take(chest, dict.fromkeys(materials, _EACH))
    return Puzzle(definition, {"plan": [*taking, *steps], "spare": materials})
