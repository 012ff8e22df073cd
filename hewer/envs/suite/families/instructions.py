"""Follow instructions to the letter: or, unless, don't, if, order and exceptions. One wrong deed loses."""

from collections.abc import Sequence

from hewer.core.names import spoken
from hewer.envs.suite.arena import above
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts.errands import COVERS, GOODS, KINDS, Deed, Question, Yard, breaking, placing, storing
from hewer.envs.suite.parts.rulebook import draw_rules, put_up_pillars

TESTS = "planner"
LEVELS = (
    "Do one or two simple things, joined by `then`, `but first`, `or` or `don't`.",
    "Take two steps, each of which depends on something that can be seen.",
    "Take five steps whose conditions nest, and depend on a chest, a pen, the layout and earlier steps.",
    "Find the one way to treat twelve pillars that obeys all but one of some rules, which depend on the world.",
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


def _on_condition(draw: Draw, rule: str, question: Question, holds: bool) -> str:
    """A rule with a condition, by which it either holds or is void."""
    if question.is_true == holds:
        return draw.choice((f"if {question.words}: {rule}", f"{rule}; this rule applies only if {question.words}"))
    return draw.choice((f"unless {question.words}: {rule}", f"{rule}; ignore this rule if {question.words}"))


def _rulebook(draw: Draw) -> Puzzle:
    new_cap, item = draw.combination(COVERS, GOODS)
    yard = Yard(draw, 14, posts=0, tiles=0, has_pen=True)
    pillars = put_up_pillars(yard)
    fates, (needed, *rules), broken = draw_rules(draw, pillars)
    first, second, order = draw.shuffled([yard.question(subject) for subject in ("chest", "chest", "pen")])
    rules += [_on_condition(draw, needed, first, holds=True), _on_condition(draw, broken, second, holds=False)]

    steps = [[storing(yard.store, item, fates.count("kept"))]]
    for pillar, fate in sorted(
        zip(pillars, fates, strict=True), key=lambda one: one[0].cell[0 if order.is_true else 2]
    ):
        if fate != "kept":
            steps.append([breaking(above(pillar.cell))])
        if fate == "recapped":
            steps.append([placing(above(pillar.cell), new_cap)])

    opening = draw.wording(
        "Each of the twelve pillars is a foot with a cap on it.",
        "These rules are for the twelve pillars, each a cap on a foot.",
        "There are twelve pillars, with a foot below and a cap above.",
        "Twelve pillars stand here, and the upper block of each is its cap, the lower its foot.",
    )
    goal = (
        f"{opening} Each is to be kept as it is, or bared by breaking its cap, or recapped by breaking its cap and"
        f" putting {spoken(new_cap)} there. Exactly one of the rules that apply is a mistake, and must be broken."
        " Only one way of treating the pillars obeys all the others."
        f" {_numbered(draw.shuffled(rules))} Before you touch a pillar, put exactly one {spoken(item)} in the chest for"
        f" each pillar that is to be kept. Then finish the pillars one at a time: from west to east if"
        f" {order.words}, and otherwise from north to south. East is +x and south is +z. {_AT_THE_START} You lose if"
        " you do things out of order, break any other block that stands on the grass or on a foot, put on a cap that is"
        " not called for, or put anything else of yours in the chest."
    )
    return _puzzle(yard, goal, steps, 2400)
