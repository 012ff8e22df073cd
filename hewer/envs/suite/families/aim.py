"""Aimed acts: break, open, light, kill or shear one thing among many that look alike. A wrong one loses."""

from collections.abc import Mapping, Sequence
from typing import Any

from hewer.core.geometry import Cell
from hewer.core.names import spoken
from hewer.envs.suite.arena import Arena, above
from hewer.envs.suite.draw import Draw, Puzzle
from hewer.envs.suite.parts.descriptions import Thing, describe
from hewer.envs.suite.parts.plan_steps import Step, at_cell, stand_in
from hewer.envs.suite.parts.riddles import riddle
from hewer.envs.suite.words import place

TESTS = "both"
LEVELS = (
    "Act on one of five identical posts, whose place is given.",
    "Act on the post or animal that a quality and a superlative pick out.",
    "Act on three of thirty things, each picked out by two qualities and a superlative.",
    "Find six things from statements about how they stand to each other, one of them false, and act on five.",
)

_MATERIALS = ("stone_bricks", "oak_planks", "terracotta", "gold_block", "packed_ice", "coal_block")
_CAPS = ("pumpkin", "melon", "white_wool", "hay_block")
_ANIMALS = ("sheep", "cow", "pig")
_POST_ACTS = ("break", "light", "open")
_ACTS = (*_POST_ACTS, "kill", "shear")
_ORDERS = {
    "break": "break the cap of {}",
    "light": "stand a torch on top of {}",
    "open": "open the chest on {}",
    "kill": "kill {}",
    "shear": "shear {}",
}
_KIT = {"iron_sword": 1, "iron_axe": 1, "shears": 1, "torch": 8, "dirt": 32}
_SCENE = "Around you are posts, each with a cap as its top block, and animals in stalls."
_COMPASS = "North is -z and east is +x. Distances are straight lines along the ground."
_RULE = (
    "You lose if you break any other cap, stand a torch on any other post, open any other chest, "
    "or hit or shear any other animal."
)


def _cap(post: Thing) -> Cell:
    return above(post.cell, post.height - 1)


def _post(arena: Arena, material: str, cap: str, height: int) -> Thing:
    post = Thing("post", arena.free_cell(near=3, clear=2), material, cap, height)
    arena.fill(post.cell, _cap(post), material)
    arena.put(_cap(post), cap)
    return post


def _stall(arena: Arena, animal: str) -> Thing:
    """An animal in a ring of fence, so that it stays where the words say."""
    x, y, z = arena.free_cell(near=4, clear=3)
    arena.fill((x - 1, y, z - 1), (x + 1, y, z + 1), "oak_fence")
    cell = arena.put((x, y, z), "air")
    return Thing(animal, cell, id=arena.mob(animal, cell))


def _yard(arena: Arena, material: str, posts: int, tallest: int, stalls: int) -> list[Thing]:
    """Sheep and one other animal, and posts of three materials with three caps, of which one is a chest."""
    draw = arena.draw
    materials = [material, *draw.sample([other for other in _MATERIALS if other != material], 2)]
    caps = ["chest", *draw.sample(_CAPS, 2)]
    herd = draw.shuffled(["sheep", draw.choice(_ANIMALS[1:])] * (stalls // 2))
    things = [_stall(arena, animal) for animal in herd]
    return things + [_post(arena, materials[n % 3], caps[n // 3 % 3], draw.randint(2, tallest)) for n in range(posts)]


def _suits(act: str, thing: Thing) -> bool:
    if thing.kind != "post":
        return act == "kill" or (act, thing.kind) == ("shear", "sheep")
    return act == "open" if thing.cap == "chest" else act in ("break", "light")


def _choices(draw: Draw, things: Sequence[Thing], act: str, taken: Sequence[Thing]) -> list[Thing]:
    """The things of one kind that an act could be asked for."""
    suited = [thing for thing in things if _suits(act, thing) and thing not in taken]
    kind = draw.choice(suited).kind if suited else None
    return [thing for thing in suited if thing.kind == kind]


def _done(act: str, thing: Thing) -> dict[str, Any]:
    """The condition that an act has been done to a thing."""
    conditions: dict[str, dict[str, Any]] = {
        "break": {"mined": {"pos": list(_cap(thing))}},
        "light": {"placed": {"block": "torch", "pos": list(above(_cap(thing)))}},
        "open": {"used": {"block": "chest", "pos": list(_cap(thing))}},
        "hit": {"hit": {"id": thing.id}},
        "kill": {"killed": {"id": thing.id}},
        "shear": {"used": {"id": thing.id, "using": "shears"}},
    }
    return conditions[act]


def _step(act: str, thing: Thing) -> Step:
    steps: dict[str, Step] = {
        "break": at_cell("dig", _cap(thing)),
        "light": at_cell("place", above(_cap(thing)), item="torch"),
        "open": at_cell("use", _cap(thing)),
        "kill": {"option": "attack", "id": thing.id},
        "shear": {"option": "use", "id": thing.id, "item": "shears"},
    }
    return steps[act]


def _mistakes(thing: Thing, asked: Sequence[tuple[str, Thing]]) -> list[dict[str, Any]]:
    """The acts on one thing that lose."""
    if thing.kind == "post":
        acts = ["break", "open" if thing.cap == "chest" else "light"]
    else:
        acts = ["hit", "shear"] if thing.kind == "sheep" else ["hit"]
    return [_done(act, thing) for act in acts if ("kill" if act == "hit" else act, thing) not in asked]


def _puzzle(arena: Arena, goal: str, things: Sequence[Thing], asked: Sequence[tuple[str, Thing]]) -> Puzzle:
    definition = {
        "goal": goal,
        "max_ticks": 200 + 600 * len(asked),
        "start": arena.start(_KIT),
        "success": {"all": [_done(act, thing) for act, thing in asked]},
        "never": {"any": [mistake for thing in things for mistake in _mistakes(thing, asked)]},
    }
    plan = []
    for act, thing in asked:
        if thing.kind != "post":  # a camera must have an animal in view to know it by its id
            plan.append(stand_in(thing.cell) | {"within": 2.5})
        plan.append(_step(act, thing))
    return Puzzle(definition, {"plan": plan})


def _by_place(draw: Draw) -> Puzzle:
    act, material = draw.combination(_POST_ACTS, _MATERIALS)
    arena = Arena(draw, 8)
    cap = "chest" if act == "open" else draw.choice(_CAPS)
    posts = [_post(arena, material, cap, 2) for _ in range(5)]
    target = draw.choice(posts)
    order = {
        "break": f"break the {spoken(cap)} at {place(_cap(target))}",
        "light": f"place a torch at {place(above(_cap(target)))}, on top of the {spoken(cap)}",
        "open": f"open the chest at {place(_cap(target))}",
    }[act]
    rule = {
        "break": f"break any other {spoken(cap)} or stand a torch on one",
        "light": f"break any {spoken(cap)} or stand a torch on another",
        "open": "break any chest or open another",
    }[act]
    goal = draw.wording(
        f"{order.capitalize()}. You lose if you {rule}.",
        f"Please {order}. Do not {rule}.",
        f"Your job is to {order}. Never {rule}.",
    )
    return _puzzle(arena, goal, posts, [(act, target)])


def _by_description(draw: Draw) -> Puzzle:
    act, material = draw.combination(_ACTS, _MATERIALS)
    arena = Arena(draw, 13)
    things = _yard(arena, material, posts=9, tallest=3, stalls=6)
    target, words = describe(draw, things, _choices(draw, things, act, []), 1)
    order = _ORDERS[act].format(words)
    opening = draw.wording(f"Now {order}.", f"Your job is to {order}.", f"All that you have to do is {order}.")
    return _puzzle(arena, f"{_SCENE} {opening} {_COMPASS} {_RULE}", things, [(act, target)])


def _orders(draw: Draw, acts: Mapping[str, str]) -> str:
    """The sentences that ask for an act on each of some letters."""
    lead = draw.wording("In any order:", "Do all of these, in any order:", "The order is up to you, but you must")
    orders = "; ".join(_ORDERS[act].format(letter) for letter, act in acts.items())
    return f"{lead} {orders}. All of this is said of things as they are at the start. {_COMPASS} {_RULE}"


def _by_letters(draw: Draw) -> Puzzle:
    first, material = draw.combination(_POST_ACTS, _MATERIALS)
    arena = Arena(draw, 16)
    things = _yard(arena, material, posts=24, tallest=4, stalls=6)
    acts = dict(zip("ABC", [first, *draw.sample([act for act in _ACTS if act != first], 2)], strict=True))
    named: dict[str, Thing] = {}
    sentences = []
    for letter, act in acts.items():
        choices = _choices(draw, things, act, list(named.values()))
        named[letter], words = describe(draw, things, choices, 2 if act in _POST_ACTS else 1)
        sentences.append(f"{letter} is {words}.")
    goal = f"{_SCENE} {' '.join(sentences)} {_orders(draw, acts)}"
    return _puzzle(arena, goal, things, [(act, named[letter]) for letter, act in acts.items()])


def _by_riddle(draw: Draw) -> Puzzle:
    first, material = draw.combination(("break", "light"), _MATERIALS)
    arena = Arena(draw, 16)
    things = _yard(arena, material, posts=24, tallest=6, stalls=6)
    acts = {"A": first, "B": "light" if first == "break" else "break", "C": "open", "E": "shear", "F": "kill"}
    posts = [thing for thing in things if thing.kind == "post"]
    choices = {letter: [post for post in posts if _suits(acts[letter], post)] for letter in "ABC"} | {
        "D": posts,
        "E": [thing for thing in things if thing.kind == "sheep"],
        "F": [thing for thing in things if thing.kind not in ("post", "sheep")],
    }
    answer: dict[str, Thing] = {}
    for letter, options in choices.items():
        answer[letter] = draw.choice([thing for thing in options if thing not in answer.values()])
    goal = (
        f"{_SCENE} A, B, C and D are four different posts. C is capped with a chest, and A and B are not. E is a sheep "
        f"and F is a {answer['F'].kind}. Exactly one of the following statements is false, and that leaves "
        f"only one possibility: {'; '.join(riddle(draw, choices, answer))}. {_orders(draw, acts)}"
    )
    return _puzzle(arena, goal, things, [(act, answer[letter]) for letter, act in acts.items()])


def generate(level: int, draw: Draw) -> Puzzle:
    return (_by_place, _by_description, _by_letters, _by_riddle)[level - 1](draw)
