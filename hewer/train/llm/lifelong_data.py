"""Lessons for the lifelong learner's four roles: made-up situations, answered by the rules. No world is played."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from hewer.core.rules import ANIMALS, members
from hewer.lifelong import facts, prompts
from hewer.lifelong.facts import Fact, Need
from hewer.lifelong.mind import Feedback, LearningTask, PlayerState, ProgramRequest, Prospects
from hewer.lifelong.rules import RuleMind, advice, program_for
from hewer.programs.library import Skill
from hewer.train.llm.decision_dataset import Example

FIRST_SEED = 2_100_000
HELD_OUT_ITEMS = (
    "wooden_hoe",
    "stone_axe",
    "bowl",
    "ladder",
    "oak_boat",
    "oak_trapdoor",
    "birch_fence",
    "cobblestone_slab",
    "glass",
    "granite",
    "poppy",
    "mutton",
    "stone_bricks",
    "iron_shovel",
    "shield",
    "iron_boots",
)
"""No lesson names one of these, in its prompt or its answer."""
_NAMES_ONE = re.compile("|".join(HELD_OUT_ITEMS))
_BIOMES = {
    "forest": ("oak_log", "birch_log", "oak_leaves", "grass", "dandelion"),
    "birch_forest": ("birch_log", "birch_leaves", "grass"),
    "taiga": ("spruce_log", "spruce_leaves", "fern", "brown_mushroom"),
    "plains": ("oak_log", "grass", "dandelion", "pumpkin"),
    "desert": ("sand", "sandstone", "cactus", "dead_bush"),
    "river": ("sand", "clay", "sugar_cane", "oak_log"),
    "mountains": ("spruce_log", "snow", "gravel"),
}
_ANYWHERE = ("dirt", "gravel", "sand", "coal_ore", "iron_ore", "diorite", "andesite", *ANIMALS)
_ADJECTIVES = "copper quartz red blue mossy cut polished dark wooden stone iron bamboo acacia cracked"
_NOUNS = "lever lantern rail barrel anvil stairs button sign wall cart pot chain spear bell bars pane loom tile"
_ERRORS = (
    "line 4: craft({item}, 1) cannot start: needs 2 stick and has 0",
    "line 3: in get_log, line 3: collect(log, 8) timed out: not done after 6000 ticks",
    "line 3: collect({item}, 1): the program ran out of its 24000 ticks",
    "line 4: collect({item}, 1) failed: unreachable: there is no path",
    "line 3: NameError: unknown function 'get_{item}s'",
    "line 2: ValueError: unknown item '{item}_x'",
    "the player died (zombie)",
)


def _invented(rng: random.Random) -> str:
    """A name that is in no table, so that copying is the only way to get it right."""
    adjective = rng.choice(_ADJECTIVES.split())
    has_adjective = rng.random() < 0.7
    noun = rng.choice(_NOUNS.split())
    return f"{adjective}_{noun}" if has_adjective else noun


def _fact(rng: random.Random) -> Fact:
    fact = facts.fact(rng.choice((*facts.ITEMS, *["log", "planks", "stick", "cobblestone", "furnace", "coal"] * 3)))
    assert fact is not None
    if rng.random() < 0.35:
        item = _invented(rng)
        needs = tuple(Need(n.item, rng.randint(1, 9)) if n.each and fact.how == "craft" else n for n in fact.needs)
        lot = rng.choice((1, 1, 2, 3, 4, 6)) if fact.how == "craft" else fact.lot
        fact = Fact(item, fact.how, item if fact.what == fact.item else fact.what, lot, needs)
    return fact


def _task(item: str, rng: random.Random) -> LearningTask:
    n = rng.choice((1, 1, 1, 2, 3, 4, 5, 8, 9, 12))
    return LearningTask(f"get {item}" if n == 1 and rng.random() < 0.7 else f"get {n} {item}", {item: n})


def _writing(rng: random.Random) -> tuple[str, str]:
    fact = _fact(rng)
    bare = rng.random() < 0.15
    known = [need.item for need in fact.needs if not bare and rng.random() < 0.95]
    skills = [Skill(f"get_{item}", 1, "", "", item, "", "", None, None, 0, 0) for item in rng.sample(known, len(known))]
    error = rng.choice(_ERRORS).format(item=fact.item)
    last = Feedback("", error, critique=advice(error)) if rng.random() < 0.2 else None
    assignment = ProgramRequest(_task(fact.item, rng), PlayerState(), [fact], skills, last)
    return prompts.writing(assignment, False), program_for(fact, {item: f"get_{item}" for item in known}).rstrip()


def _splitting(rng: random.Random) -> tuple[str, str]:
    task = _task(_fact(rng).item, rng)
    lacking = {
        _fact(rng).item: rng.choice((1, 1, 2, 3, 4, 8, rng.randint(5, 70))) for _ in range(rng.choice((1, 1, 2, 3)))
    }
    return prompts.splitting(task, [], lacking, False), "\n".join(RuleMind().split(task, [], lacking))


def _judging(rng: random.Random) -> tuple[str, str]:
    task = _task(_fact(rng).item, rng)
    done = rng.random() < 0.55
    ((item, n),) = task.items.items()
    held = {_fact(rng).item: rng.randint(1, 20) for _ in range(rng.choice((0, 1, 2)))}
    held[rng.choice(members(item)[:3])] = n + rng.choice((0, 0, 1, 3)) if done else rng.choice((0, rng.randrange(n)))
    held = {name: count for name, count in held.items() if count}
    error = rng.choice(_ERRORS).format(item=item) if rng.random() < (0.15 if done else 0.7) else ""
    now = PlayerState(inventory=held)
    feedback = Feedback("", error, gained=held)
    verdict = RuleMind().judge(task, now, feedback)
    return prompts.judging(task, now, feedback, False), "yes" if verdict.success else f"no: {verdict.critique}"


def _proposals(rng: random.Random) -> Iterator[tuple[str, str]]:
    """An imagined career, in which every task succeeds and some are chosen at random."""
    held: list[str] = []
    route = rng.choices(list(_BIOMES), k=6)
    for turn in range(70):
        biome = route[turn // 12]
        seen = ["stone", *(name for name in (*_BIOMES[biome], *_ANYWHERE) if rng.random() < 0.6)]
        lists = (facts.recipes_open(held), facts.finds(seen, held), facts.ITEMS)
        recipes, finds, fresh = ([i for i in some if i not in held and not _NAMES_ONE.search(i)] for some in lists)
        prospects = Prospects(PlayerState(biome), held, [""] * turn, [], recipes, finds, fresh)
        told = replace(prospects, recipes=prompts.shown(recipes, turn), finds=prompts.shown(finds, turn))
        listed = [*told.recipes, *told.finds]
        answer = RuleMind(deeds_every=0).propose(replace(told, open_items=listed or fresh), lambda proposal: None)
        if rng.random() < (0.45 if turn < 25 else 0.15):
            prompt = prompts.proposing(prospects, False)
            # Now and then the answer goes by a new name, so that the model also picks what it has never met.
            plain = (item := answer.removeprefix("get ")) in listed and not item.endswith(("pickaxe", "table"))
            name = _invented(rng) if plain and turn > 8 and rng.random() < 0.2 else item
            yield re.sub(rf"(?<= ){item}\b", name, prompt), f"get {name}"
        held = [*held, rng.choice(listed) if listed and rng.random() < 0.3 else answer.removeprefix("get ")]


def role_lessons(careers: int, progress: Callable[[str, int, int], None]) -> Iterator[Example]:
    """Examples for all four roles, from so many imagined explorations."""
    for n in range(careers):
        progress("lessons", n, careers)
        rng = random.Random(FIRST_SEED + n)
        pairs = [*_proposals(rng), *(make(rng) for make in [_writing] * 22 + [_splitting] * 6 + [_judging] * 12)]
        yield from (Example(*pair, "rules", FIRST_SEED + n) for pair in pairs if not _NAMES_ONE.search(str(pair)))
