"""Walls, towers, floors, lines and pens of a stated size, and shelters."""

from dataclasses import dataclass, field

from hewer.envs.tasks.conditions.arguments import Names
from hewer.envs.tasks.conditions.drawing import MAX_SIDE
from hewer.envs.tasks.goals.meaning import Ask, Context, Data, joined
from hewer.envs.tasks.goals.noun_phrases import need_thing, take_noun
from hewer.envs.tasks.goals.nouns import CUBES, among, items_named, overlap
from hewer.envs.tasks.goals.numbers import BLOCKS, NUMBER, need_count
from hewer.envs.tasks.goals.recipes import used_in
from hewer.envs.tasks.goals.verbs.table import verb
from hewer.envs.tasks.goals.words import Words, require

_SHAPES = {
    "wall": "wall",
    **dict.fromkeys(("tower", "pillar", "column"), "tower"),
    **dict.fromkeys(("floor", "platform", "square"), "floor"),
    **dict.fromkeys(("line", "row"), "line"),
    **dict.fromkeys(("pen", "enclosure"), "pen"),
    "cube": "cube",
    "fence": "fence",
    **dict.fromkeys(("shelter", "hut"), "shelter"),
}
_SIDES = {"high": "high", "tall": "high", "height": "high", "long": "long", "length": "long"}
_SIDES |= {"wide": "wide", "width": "wide"}
_MATERIALS = {"wood": ("planks", "log"), "wooden": ("planks", "log"), "stone": ("cobblestone", "stone", "stone_bricks")}
_SMALLEST_SHELTER = 9
_OVERHEAD = "(?:it|the hole) (?:above you|(?:above|over) your head)|the top(?: one| block)?(?: up| in)?"


@dataclass
class _Plan:
    """What the words have said of a building."""

    material: Names = ()
    sides: dict[str, int] = field(default_factory=dict)
    by: list[int] = field(default_factory=list)
    """As in "3 by 4", or a number of blocks by itself."""

    def take_size(self, words: Words) -> bool:
        words.take("that is|which is|at least|(?:with|of|to) an?(?= (?:height|length|width) )")
        if side := words.take("height|length|width"):
            words.take("of")
        require(words.ahead(NUMBER))
        by = [need_count(words)]
        while words.take("by|x"):
            by.append(need_count(words))
        words.take(BLOCKS)
        side = side or words.take("(?:in )?(?:high|tall|long|wide|height|length|width)").removeprefix("in ")
        if side:
            require(len(by) == 1 and _SIDES[side] not in self.sides)
            self.sides[_SIDES[side]] = by[0]
        else:
            require(not self.by)
            self.by = by
        return True

    def take_material(self, words: Words) -> bool:
        require(not self.material)
        _, names = take_noun(words, lambda noun: _MATERIALS.get(noun) or items_named(noun))
        require(names and overlap(names, (*CUBES, "fence")))
        words.take("blocks?")
        self.material = names
        return True

    def take_afterwords(self, words: Words) -> bool:
        """One phrase after the noun, such as "of dirt", "of 8 dirt" or "and 2 blocks high"."""
        if words.take("(?:made )?(?:out of|of|from)|using|with") and not words.ahead("an?|height|length|width"):
            sized = words.attempt(lambda: self.take_size(words))
            words.take("of" if sized else "some")
            return bool(words.attempt(lambda: self.take_material(words)) or sized)
        joint = words.take("and|,|by|an?")
        # "And 3 logs" is no size.
        require(not joint or words.ahead(rf"(?:\S+ ){{1,3}}(?:{'|'.join(_SIDES)})|{'|'.join(_SIDES)}"))
        return self.take_size(words)


def _sizes(shape: str, plan: _Plan) -> list[tuple[int, int, int]]:
    """The length, width and height that the words give. "A 4 by 3 wall" may have either side up."""
    by = plan.by
    high = plan.sides.get("high")
    across = [n for side, n in plan.sides.items() if side != "high"]
    if len(by) > 1 or (high and across):
        require(not across or not by)
    match shape, [*by, *across], high:
        case "wall", [long], int():
            return [(long, 1, high)]
        case "wall", [a, b], None if not across:
            return list(dict.fromkeys([(a, 1, b), (b, 1, a)]))
        case "tower", [], int():
            return [(1, 1, high)]
        case "tower", [n] | [1, 1, n], None if not across:
            return [(1, 1, n)]
        case "tower", [1, 1], int():
            return [(1, 1, high)]
        case "floor" | "pen", [a, b], None:
            return [(a, b, 1)]
        case "line" | "fence", [n], None:
            return [(n, 1, 1)]
        case "cube", [a, b, c], None if a == b == c:
            return [(a, b, c)]
    return []


def _drawing(shape: str, size: tuple[int, int, int], material: Names) -> Data:
    long, wide, high = size
    require(max(size) <= MAX_SIDE, f"a side may be {MAX_SIDE} blocks at the most")
    rows = ["#" * long] * wide
    if shape == "pen":
        require(min(long, wide) >= 3)
        rows[1:-1] = [f"#{'?' * (long - 2)}#"] * (wide - 2)
    return {"matches": {"layers": [rows] * high, "legend": {"#": list(material)}, "turn": True, "built": True}}


def _building(shape: str, plan: _Plan) -> list[Ask]:
    uses = (*plan.material, *used_in(plan.material)) if plan.material else CUBES
    if shape == "shelter":
        require(not plan.by and not plan.sides, "the size of a shelter is not judged")
        placed = {"block": list(plan.material), "n": _SMALLEST_SHELTER} if plan.material else {}
        enclosed = {"who": "player", "corners": False}
        return [Ask({"all": [{"placed": placed}, {"enclosed": enclosed}]}, uses=uses, passing=True)]
    material = plan.material or CUBES
    if shape in ("pen", "fence"):
        require(plan.material in ((), _MATERIALS["wood"]) or among(plan.material, ("fence",)))
        fences = plan.material if plan.material and among(plan.material, ("fence",)) else ("fence",)
        material = uses = (*fences, "oak_fence_gate")
        shape = "pen" if len(plan.by) == 2 else shape
    sizes = _sizes(shape, plan)
    require(sizes, "it does not give the whole size")
    return [Ask(joined("any", [_drawing(shape, size, material) for size in sizes]), uses=uses)]


@verb("build|make|construct|create|erect|put up|lay down|lay|place|raise")
def _build(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    plan = _Plan()
    words.take("me|us|yourself")
    words.take("an?")
    while not (noun := words.take("(?:fence |fenced )?(?:pen|enclosure)|" + "|".join(_SHAPES))):
        is_plain = words.take("simple|basic|small|straight|solid|flat|,")
        require(is_plain or words.attempt(lambda: plan.take_size(words)) or plan.take_material(words))
    while words.attempt(lambda: plan.take_afterwords(words)):
        pass
    if _SHAPES.get(noun) == "shelter":
        is_lived_in = words.take("around yourself|and (?:get|go|hide|stay) (?:inside it|inside|in it)")
        require(is_lived_in or noun == "shelter", "a hut need not be shut, and its shape is not judged")
        words.take("for the night")
    return _building(_SHAPES[noun.split()[-1]], plan)


@verb("place|put|lay|stack up|stack|pile up")
def _arrange(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    thing = need_thing(goal, lambda noun: CUBES if noun == "blocks" else items_named(noun))
    require(thing.counted and thing.n > 1 and overlap(thing.names, (*CUBES, "fence", "torch")))
    in_a_row = words.take("in a (?:straight )?(?:row|line)")
    require(in_a_row or words.take("on top of (?:each other|one another)|vertically|high") or "stack" in word)
    return _building("line" if in_a_row else "tower", _Plan(thing.names, by=[thing.n]))


@verb(f"(?:fill in|fill|cover|close|seal|plug) (?:{_OVERHEAD})")
def _roof_the_hole(goal: Context, word: str) -> list[Ask]:
    require(goal.asks and "height" in goal.asks[-1].condition.get("all", [{}])[0], "no hole has been dug")
    return _building("shelter", _Plan())


@verb("(?:wall|seal|box|shut|enclose) yourself(?: in)?|take shelter")
def _shut_yourself_in(goal: Context, word: str) -> list[Ask]:
    return _building("shelter", _Plan())
