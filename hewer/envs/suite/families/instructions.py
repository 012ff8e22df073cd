"""Follow instructions to the letter: or, unless, don't, if, order and exceptions. One wrong deed loses."""

from collections.abc import Callable, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import LEVEL, NoRoom, above
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts.errands import COVERS, GOODS, KINDS, Deed, Question, Yard, breaking, placing, storing

TESTS = "planner"
LEVELS = (
    "Do one or two simple things, joined by `then`, `but first`, `or` or `don't`.",
    "Take two steps, each of which depends on something that can be seen.",
    "Take five steps whose conditions nest, and depend on a chest, a pen, the layout and earlier steps.",
    "Apply rules that overrule each other to nine pillars, in an order that depends on the world.",
)

_STRICTLY = (
    "You lose if you do things out of order, or do more than you are told: if you break any other block that stands on"
    " the grass, place a block on any other tile in the ground or the wrong one on a tile, or put anything else of"
    " yours in the chest."
)
_AT_THE_START = "Every condition is about how things are at the start."


def generate(level: int, draw: Draw) -> Puzzle:
    """One instance of a level."""
    return (_connective, _two_branches, _five_steps, _rulebook)[level - 1](draw)


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _puzzle(yard: Yard, goal: str, steps: Sequence[Sequence[Deed]], max_ticks: int) -> Puzzle:
    definition = {"goal": goal, "max_ticks": max_ticks, **yard.judged(steps)}
    return Puzzle(definition, {"plan": [step[0].step for step in steps], "spare": ["all"]})


def _connective(draw: Draw) -> Puzzle:
    form, kind = draw.combination(("then", "but first", "or", "don't"), KINDS)
    yard = Yard(draw, 7, posts=3, tiles=3, gives_places=True)
    # One of the deeds is done at a place, so that no list of deposits could win.
    a, b = draw.shuffled([yard.deed(kind), yard.deed(draw.choice(("break", "cover")))])
    if form == "then":
        ways = "{a}, and then {b}", "first {a}. After that, {b}", "{b} once you have done this: {a}"
        steps = [[a], [b]]
    elif form == "but first":
        ways = "{b}, but first {a}", "before you {b}, {a}", "{b}, though not until you {a}"
        steps = [[a], [b]]
    elif form == "or":
        ways = "either {a} or {b}. Then {c}", "{a} or {b}, but not both. Then {c}", "{c}, after you either {a} or {b}"
        steps = [[a, b], [yard.deed("cover")]]
    else:
        ways = "don't {b}. Instead, {a}", "{a}, and do not {b}", "rather than {b}, {a}"
        steps = [[a]]
    words = draw.wording(*ways).format(a=a.words, b=b.words, c=steps[-1][0].words)
    return _puzzle(yard, f"{_sentence(words)} Anything more, or out of order, loses.", steps, 600)


def _branch(draw: Draw, question: Question, yes: Deed, no: Deed) -> tuple[str, Deed]:
    """An instruction to do one of two deeds, and the one that is right."""
    words = draw.wording(
        "if {question}, {yes}; otherwise {no}",
        "{no}, unless {question}, in which case {yes} instead",
        "{yes} if {question}, and {no} if not",
        "see whether {question}. If that is false, {no}; if it is true, {yes}",
    ).format(question=question.words, yes=yes.words, no=no.words)
    return words, yes if question.is_true else no


def _numbered(instructions: Sequence[str]) -> str:
    return " ".join(f"({n}) {_sentence(words)}" for n, words in enumerate(instructions, 1))


def _two_branches(draw: Draw) -> Puzzle:
    subject, kind = draw.combination(("distance", "direction"), KINDS)
    yard = Yard(draw, 9, posts=4, tiles=4, gives_places=True, has_pen=True)
    questions = draw.shuffled([yard.question("pen"), yard.question(subject)])
    first, a = _branch(draw, questions[0], yard.deed(kind), yard.deed())
    second, b = _branch(draw, questions[1], yard.deed("cover"), yard.deed("break"))
    goal = f"Do these in order. {_numbered([first, second])} {_AT_THE_START} {_STRICTLY}"
    return _puzzle(yard, goal, [[a], [b]], 900)


def _joined(draw: Draw, one: Question, other: Question) -> Question:
    return draw.choice(
        (
            Question(f"both {one.words} and {other.words}", one.is_true and other.is_true),
            Question(f"{one.words} or {other.words} (or both)", one.is_true or other.is_true),
            Question(f"either {one.words} or {other.words} (but not both)", one.is_true != other.is_true),
        )
    )


def _five_steps(draw: Draw) -> Puzzle:
    subject, kind = draw.combination(("distance", "direction"), KINDS)
    yard = Yard(draw, 10, posts=6, tiles=5, has_pen=True)
    chest, pen, layout = (yard.question(about) for about in ("chest", "pen", subject))
    told: list[tuple[str, Deed | None]] = []

    breaks, stores = yard.deed("break"), yard.deed("store")
    told.append(_branch(draw, chest, *draw.shuffled([breaks, stores])))
    broke = Question("step 1 had you break something", told[0][1] == breaks)
    told.append(_branch(draw, _joined(draw, pen, layout), yard.deed("cover"), yard.deed("cover")))

    exception, deed = yard.question("direction"), yard.deed(kind)
    told.append((f"{deed.words}, but skip this step if {exception.words}", None if exception.is_true else deed))
    skipped = Question("you had to skip step 3", exception.is_true)

    outer, inner = yard.question("distance"), yard.question("chest")
    a, b, c = yard.deed("break"), yard.deed("cover"), yard.deed("store")
    words = (
        f"if {outer.words}, {a.words}, except that if {inner.words} as well, {b.words} instead; in any other case,"
        f" {c.words}"
    )
    told.append((words, (b if inner.is_true else a) if outer.is_true else c))
    told.append(_branch(draw, _joined(draw, broke, skipped), yard.deed("break"), yard.deed()))

    goal = f"Do these in order. {_numbered([words for words, _ in told])} {_AT_THE_START} {_STRICTLY}"
    return _puzzle(yard, goal, [[deed] for _, deed in told if deed], 1500)


_FEET = ("cobblestone", "sandstone", "dark_oak_planks")
_CAPS = ("pumpkin", "melon", "hay_block")


class _Pillar(NamedTuple):
    cell: Cell
    foot: str
    cap: str
    has_torch: bool


class _Trait(NamedTuple):
    """Something that a pillar may have or be, in words that follow "it"."""

    words: str
    fits: Callable[[_Pillar], bool]


def _pillars(yard: Yard) -> list[_Pillar]:
    """A pillar of each foot and cap. No two share an x or a z, so that they have an order along each."""
    draw = yard.draw
    span = range(2 - yard.radius, yard.radius - 1)
    columns = draw.shuffled(list(product(span, span)))
    pillars: list[_Pillar] = []
    for foot, cap in draw.shuffled(list(product(_FEET, _CAPS))):
        apart = (
            (x, LEVEL, z)
            for x, z in columns
            if all(x != other.cell[0] and z != other.cell[2] for other in pillars)
            and yard.taken.isdisjoint(product(range(x - 2, x + 3), range(z - 2, z + 3)))
        )
        if (cell := next(apart, None)) is None:
            raise NoRoom
        pillars.append(_Pillar(cell, foot, cap, draw.random() < 0.4))
        yard.put(cell, foot)
        yard.put(above(cell), cap)
        yard.possible += [breaking(cell), breaking(above(cell)), placing(above(cell), COVERS[0])]
        if pillars[-1].has_torch:
            yard.possible.append(breaking(yard.put((cell[0] + 1, LEVEL, cell[2]), "torch")))
    return pillars


def _traits(yard: Yard, pillars: list[_Pillar]) -> list[_Trait]:
    """Two traits that a pillar has by itself, and then four more, some of which it has by its place among others."""
    draw = yard.draw
    feet, caps = draw.sample(_FEET, 2), draw.sample(_CAPS, 2)
    landmark = draw.choice(sorted(pillars, key=lambda pillar: pillar.cell[2])[2:-2])
    by_x = sorted(pillars, key=lambda pillar: pillar.cell[0])
    next_east = dict(pairwise(by_x))
    return [
        _Trait(f"has a foot of {spoken(feet[0])}", lambda pillar: pillar.foot == feet[0]),
        _Trait(f"has a cap of {spoken(caps[0])}", lambda pillar: pillar.cap == caps[0]),
        *draw.shuffled(
            [
                _Trait("has a torch beside it", lambda pillar: pillar.has_torch),
                _Trait(f"has a foot of {spoken(feet[1])}", lambda pillar: pillar.foot == feet[1]),
                _Trait(
                    f"is further north than the pillar of {spoken(landmark.foot)} and {spoken(landmark.cap)}",
                    lambda pillar: pillar.cell[2] < landmark.cell[2],
                ),
                _Trait(
                    f"comes just before a pillar with a cap of {spoken(caps[1])}, counting from west to east",
                    lambda pillar: pillar in next_east and next_east[pillar].cap == caps[1],
                ),
            ]
        ),
    ]


def _rulebook(draw: Draw) -> Puzzle:
    new_cap, item = draw.combination(COVERS, GOODS)
    yard = Yard(draw, 12, posts=0, tiles=0, has_pen=True)
    pillars = _pillars(yard)
    foot, cap, spared, unless, if_so, if_not = _traits(yard, pillars)
    which, order = draw.shuffled([yard.question("chest"), yard.question("pen")])

    marked = [pillar for pillar in pillars if foot.fits(pillar) or cap.fits(pillar)]
    bared = [pillar for pillar in marked if not spared.fits(pillar) or unless.fits(pillar)]
    recapped = [pillar for pillar in pillars if (if_so if which.is_true else if_not).fits(pillar)]
    touched = [pillar for pillar in pillars if pillar in bared or pillar in recapped]
    every_rule_matters = any(pillar not in touched for pillar in marked) and len(touched) > len(recapped) > 0
    if not every_rule_matters or not 4 <= len(touched) <= 7:
        raise NoRoom
    steps = [[storing(yard.store, item, len(pillars) - len(touched))]]
    for pillar in sorted(touched, key=lambda pillar: pillar.cell[0 if order.is_true else 2]):
        steps.append([breaking(above(pillar.cell))])
        if pillar in recapped:
            steps.append([placing(above(pillar.cell), new_cap)])

    opening = draw.wording(
        "Each of the nine pillars is a foot with a cap on it. A later rule overrules an earlier one.",
        "These rules are for the nine pillars, each a cap on a foot. Where two disagree, the later one holds.",
        "There are nine pillars, with a foot below and a cap above. The last rule that applies to one decides.",
        "Nine pillars stand here, and the upper block of each is its cap, the lower its foot. Each rule gives way to"
        " those that follow it.",
    )
    rulebook = [
        "a pillar is left alone",
        f"its cap is to be broken if it {foot.words} or {cap.words}",
        f"it is left alone if it {spared.words}; but ignore this rule if it {unless.words}",
        f"its cap is to be broken and replaced with {spoken(new_cap)} if it is chosen. If {which.words}, a pillar is"
        f" chosen when it {if_so.words}; otherwise, when it {if_not.words}",
    ]
    goal = (
        f"{opening} {_numbered(rulebook)} Before you touch a pillar, put exactly one {spoken(item)} in the chest for"
        f" each pillar that is to be left alone. Then finish the pillars one at a time: from west to east if"
        f" {order.words}, and otherwise from north to south. East is +x and south is +z. {_AT_THE_START} You lose if"
        " you do things out of order, break any other block that stands on the grass or on a foot, put on a cap that is"
        " not called for, or put anything else of yours in the chest."
    )
    return _puzzle(yard, goal, steps, 2400)
