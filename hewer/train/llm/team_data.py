"""Lessons for the team's adapter: made-up situations, answered by the rule brain. No world is played.

The rules' own play shows only the tidy states that the rules lead to. A model that has gone wrong once is in none of
those, so these states are drawn at random: with too much of one thing, too little of another, and far from home.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from hewer.core import blocks, items
from hewer.core.geometry import Vec
from hewer.core.names import spoken
from hewer.core.observation import IN_SIGHT, observation_space
from hewer.core.options import Attack, Drop, Equip, Explore, GoTo, Option, Place, Wait
from hewer.core.percept import Percept
from hewer.core.rules import ANIMALS, ENTITY, HOSTILES, ITEM, WOODS, members
from hewer.eval.team.config import Team
from hewer.lifelong import facts
from hewer.planners.llm.phrases import phrase_of
from hewer.team.blackboard import Blackboard, Post
from hewer.team.brief import brief
from hewer.team.roles import RAW, Role
from hewer.team.stash import CATEGORIES, category_of
from hewer.team.subgoals import REST, TASK, Subgoal, SubgoalChooser, Wanted, guarding, reaction_to
from hewer.team.supply import Supply
from hewer.train.llm.decision_dataset import Example

FIRST_SEED = 2_300_000
_SPACE = observation_space("state", (1, 1))
_HOME = (0.5, 64.0, 0.5)
_YARD = (8.5, 64.0, 0.5)
_FAR = (40.5, 40.0, 0.5)
_USUAL_MOST = {
    "log": 5,
    "planks": 8,
    "stick": 4,
    "cobblestone": 12,
    "coal": 3,
    "iron_ore": 9,
    "iron_ingot": 5,
    "wheat": 7,
    "wheat_seeds": 9,
    "torch": 4,
    "bread": 4,
    "meat": 9,
    "cooked_meat": 6,
}
_WORN = ("iron_helmet", "iron_chestplate", "iron_boots", "leather_boots", "shield", "stone_sword", "iron_axe")
_PLACED = ("torch", "chest", "furnace", "crafting_table", "dirt", "cobblestone", "oak_sapling")
_SHARES = {"obtain": 0.75, "any item": 0.06, "errand": 0.12, "reaction": 0.035, "deed": 0.035}
_WANTED = {
    "stone_pickaxe": 16,
    "stone_sword": 10,
    "iron_hoe": 10,
    "iron_ingot": 12,
    "iron_pickaxe": 3,
    "iron_sword": 5,
    "iron_axe": 4,
    "iron_ore": 5,
    "cooked_meat": 8,
    "bread": 6,
    "door": 5,
    "torch": 4,
    "cobblestone": 3,
    "coal": 2,
    "meat": 3,
    "log": 1.5,
}
"""How often each is the thing to obtain. It is most often where many different steps can come next."""
_ERRANDS = {"Put": 4, "Give": 3, "Take": 1, "Explore": 1, "Return": 1, "Place": 0.7, "Build": 1, "Rest.": 0.3}
"""The other sub-goals, by their first words."""


def _goods(rng: random.Random, wood: str, chance: float) -> dict[str, int]:
    """Some goods, each there by chance, and now and then in a glut."""
    raw = rng.choice(RAW)
    named = {"log": f"{wood}_log", "planks": f"{wood}_planks", "meat": raw, "cooked_meat": f"cooked_{raw}"}
    return {
        named.get(name, name): rng.randint(1, most if rng.random() < 0.8 else 6 * most)
        for name, most in _USUAL_MOST.items()
        if rng.random() < chance
    }


def _inventory(rng: random.Random, wood: str) -> dict[str, int]:
    held = _goods(rng, wood, rng.choice((0.2, 0.45, 0.6)))
    stage = rng.choices(range(4), (3, 2, 6, 1))[0]
    tools = [("wooden_pickaxe", stage > 0), ("stone_pickaxe", stage > 1), ("iron_pickaxe", stage > 2)]
    tools += [("stone_sword", stage > 1 and rng.random() < 0.7), ("wooden_hoe", rng.random() < 0.4)]
    tools += [("crafting_table", rng.random() < 0.25), ("furnace", rng.random() < 0.1)]
    tools += [(f"{wood}_door", rng.random() < 0.3)]
    if stage == 0 and rng.random() < 0.85:  # what is dug with a pickaxe is seldom held without one
        held = {item: n for item, n in held.items() if item.endswith(("log", "planks", "stick"))}
    return held | {tool: 1 for tool, there in tools if there}


def made_up_percept(
    inventory: Mapping[str, int], pos: Vec, health: float = 20, mobs: Sequence[tuple[str, int]] = ()
) -> Percept:
    """An observation with no blocks in it. Each mob is a kind, and how far above the player it stands."""
    obs = {key: np.zeros(box.shape or (), box.dtype) for key, box in _SPACE.items() if key != "blocks"}
    obs["pos"][:] = pos
    obs["vitals"][:2] = (health, 20)
    stacks = [(item, min(n - got, 64)) for item, n in inventory.items() for got in range(0, n, 64)]
    for slot, (item, n) in enumerate(stacks[: items.SLOTS]):
        obs["item_ids"][slot] = ITEM[item]
        obs["counts"][slot] = n
    rows = [(ENTITY[kind], n + 1, 5, above, 0, 0, 10, 0, 0, IN_SIGHT) for n, (kind, above) in enumerate(mobs)]
    obs["entities"][: 10 * len(rows)] = np.ravel(rows)
    return Percept(obs)


def _blackboard(rng: random.Random, wood: str, roles: Sequence[Role], pos: Vec) -> Blackboard:
    goods = _goods(rng, wood, rng.choice((0.0, 0.0, 0.2, 0.45)))
    goods = {item: n for item, n in goods.items() if not item.endswith(("seeds", "wheat", "torch"))}
    if rng.random() < 0.4:
        goods["iron_ore"] = rng.randint(1, 16)
    stash = [
        [category, (2 * n, 64, 3), [stack for stack in goods.items() if category_of(stack[0]) == category]]
        for n, category in enumerate(CATEGORIES)
    ]
    places = {name: (1, 64, 0) for name in ("crafting_table", "furnace", "field") if rng.random() < 0.55}
    progress = {"ripeness": rng.choice((0, 0, blocks.RIPE)), "house": int(rng.random() < 0.3)}
    blackboard = Blackboard(_HOME, stored={"stash": stash, "places": places, "tally": progress})
    if rng.random() < 0.3:
        blackboard.places["house"] = (20, 64, 0)
    for role in roles:
        asked = rng.choice(("iron_ingot", "iron_ingot", "iron_ore", "meat", "coal"))
        needs = {asked: rng.randint(1, 5)} if rng.random() < 0.2 else {}
        blackboard.posts[role.name] = Post(role.role, pos=pos, needs=needs)
    return blackboard


def _deed(rng: random.Random, now: Percept) -> Subgoal:
    """A team's task that is one plain deed, in words such as a user gives."""
    n = rng.randint(1, 5)
    seen = [mob.kind for mob in now.entities]
    mob = rng.choice(seen) if seen and rng.random() < 0.6 else rng.choice((*ANIMALS, *HOSTILES))
    worn = rng.choice(_WORN)
    block = rng.choice(_PLACED)
    x, y, z = rng.randint(-120, 120), rng.randint(50, 90), rng.randint(-120, 120)
    deeds: list[tuple[str, Option]] = [
        (f"{rng.choice(('Kill', 'Hunt'))} {n} {mob}s", Attack(mob) if mob in seen else Explore(48)),
        (f"Kill a {mob}", Attack(mob) if mob in seen else Explore(48)),
        (f"{rng.choice(('Wear', 'Equip', 'Put on'))} {spoken(worn)}", Equip(worn)),
        (f"Place {n} {spoken(block)}", Place(block)),
        (f"Go to {x} {y} {z}", GoTo(x, y, z)),
        (f"Drop {n} {spoken(block)}", Drop(block, n)),
        ("Survive", Wait(200)),
    ]
    text, step = rng.choices(deeds, (2, 2, 2, 2, 1.5, 1, 0.5))[0]
    return Subgoal(TASK, text.lower() if rng.random() < 0.4 else f"{text}.", step)


def _wanted(rng: random.Random, item: str, roles: Sequence[Role]) -> tuple[Role, Wanted]:
    """A role that has a use for an item, and how many it wants."""
    uses = [(role, Wanted(item, 1)) for role in roles if item in role.kit]
    for role in roles:
        if item in role.supplies:
            uses.append((role, Wanted(item, rng.randint(2, max(role.supplies[item], 8) + 3), stash=False)))
        if "house" in role.projects and item in ("door", "torch", "cobblestone"):
            most = {"door": 1, "torch": rng.choice((1, 4)), "cobblestone": rng.randint(70, 80)}
            uses.append((role, Wanted(item, most[item])))
    return rng.choice(uses)


def _part_way(rng: random.Random, supply: Supply, wanted: Wanted, wood: str) -> Counter[str]:
    """What a bot might have gathered by some later step, since few states that are drawn blindly are near the end."""
    item = supply.specific(wanted.item)
    short = wanted.n
    gathered: Counter[str] = Counter()
    while lacks := supply.lacks(item, short):
        pending = rng.choice([*lacks]) if rng.random() < 0.6 else None
        for name, n in lacks.items():
            if name != pending:
                gathered[f"{wood}_{name}" if name in ("log", "planks") else members(name)[0]] += n
        if pending is None:
            break
        item = pending
        short = lacks[pending]
    return gathered


def _lesson(rng: random.Random, kind: str, subject: str, roles: Sequence[Role]) -> tuple[str, str] | None:
    """A prompt and the rules' answer, unless the situation that was drawn has no such sub-goal."""
    role = rng.choice(roles)
    wanted = None
    mobs = [(rng.choice(ANIMALS), 0) for _ in range(rng.randrange(3))]
    if kind == "obtain":
        role, wanted = _wanted(rng, subject, roles)
    elif kind == "any item":
        wanted = Wanted(rng.choice(facts.ITEMS), rng.choice((1, 1, 2, 4)))
    elif kind == "reaction":
        role = rng.choice([role, *(one for one in roles if "patrol" in one.projects)])
        mobs = [(rng.choice(HOSTILES), rng.choice((0, 0, 0, 6)))] if rng.random() < 0.9 else []

    wood = rng.choice(WOODS)
    pos = rng.choices((_HOME, _YARD, _FAR), (5, 3, 2))[0]
    health = rng.choice((20, 20, 20, 8))
    inventory = _inventory(rng, wood)
    blackboard = _blackboard(rng, wood, roles, pos)
    traded = frozenset(name for one in roles for name in one.supplies)
    now = made_up_percept(inventory, pos, health, mobs)
    if wanted and rng.random() < 0.55:
        gathered = _part_way(rng, Supply(role, blackboard, now, traded), wanted, wood)
        now = made_up_percept(gathered + Counter(inventory), pos, health, mobs)
    elif subject == "Build":
        now = made_up_percept(inventory | {"cobblestone": 75, "torch": 4, f"{wood}_door": 3}, pos, health, mobs)

    chooser = SubgoalChooser(role, blackboard, now, traded)
    if wanted:
        goals = [*chooser.obtain(wanted.item, wanted)]
    elif kind == "reaction":
        goals = [reaction_to("a monster is near")._replace(step=guarding(role, now))]
    elif kind == "deed":
        goals = [_deed(rng, now)]
    else:
        goals = [goal for goal in (*chooser.all(), REST) if goal.text.split()[0] == subject]
    if not goals:
        return None
    goal = rng.choice(goals)
    return brief(now, goal, role, blackboard), phrase_of(goal.step)


def _drawn(rng: random.Random, shares: Mapping[str, float]) -> str:
    return rng.choices([*shares], [*shares.values()])[0]


def team_lessons(count: int, progress: Callable[[str, int, int], None]) -> Iterator[Example]:
    """So many examples, for the five roles that a team has by default."""
    roles = Team().bot_roles()
    for n in range(count):
        if n % 100 == 0:
            progress("lessons", n, count)
        rng = random.Random(FIRST_SEED + n)
        kind = _drawn(rng, _SHARES)
        subject = _drawn(rng, _ERRANDS) if kind == "errand" else _drawn(rng, _WANTED)
        while not (lesson := _lesson(rng, kind, subject, roles)):
            pass
        yield Example(*lesson, "rules", FIRST_SEED + n)
