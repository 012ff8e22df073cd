"""The tasks that the rules set which are not items, such as a kill or a wall, and their programs."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping

from hewer.core import items
from hewer.core.rules import ANIMALS, ITEM
from hewer.lifelong.mind import Prospects

THEN = ", then "
_PLACED = ("torch", "chest", "oak_sapling", "birch_sapling", "spruce_sapling")
_Getter = Callable[[str, str], list[str]]
"""Gives the lines that get an item, from its name and the code for how many."""


def on_offer(prospects: Prospects) -> Iterator[str]:
    """The deeds that are within reach, in the order in which the rules take them up."""
    animals = [mob for mob in prospects.situation.entities if mob in ANIMALS]
    done = prospects.completed
    hunted = [mob for mob in animals if f"kill 1 {mob}" in done]
    if not any(text.startswith("kill") for text in done):
        yield from (f"kill 1 {mob}" for mob in animals)
    yield "build a 3x2 wall of cobblestone"
    yield from (f"wear {item}" for item in prospects.held if items.WORN_IN[ITEM[item]] >= 0 and _is_first("wear", done))
    yield from (f"place 2 {item}" for item in _PLACED if item in prospects.held and _is_first("place", done))
    yield "go 40 blocks away"
    if "go 40 blocks away" in done:
        yield from (f"go 20 blocks away{THEN}kill 2 {mob}" for mob in hunted if _is_first("go 20", done))
    yield "drop 4 dirt"
    if "build a 3x2 wall of cobblestone" in done:
        yield "build a 5x3 wall of cobblestone"
    yield from (f"kill 1 {mob}" for mob in animals)
    yield from (f"wear {item}" for item in prospects.held if items.WORN_IN[ITEM[item]] >= 0)


def _is_first(opening: str, done: Collection[str]) -> bool:
    return not any(text.startswith(opening) for text in done)


def _kill(get: _Getter, mob: str) -> list[str]:
    return [
        "for _ in range(n):",
        f'    while not (near := [one for one in list_entities("{mob}") if not one["ticks_ago"]]):',
        "        explore(32)",
        '    attack(id=near[0]["id"])',
    ]


def _place(get: _Getter, item: str) -> list[str]:
    return [*get(item, "n"), "for _ in range(n):", f'    place("{item}")']


def _wear(get: _Getter, item: str) -> list[str]:
    return [*get(item, "1"), f'equip("{item}")']


def _drop(get: _Getter, item: str) -> list[str]:
    return [*get(item, "n"), f'drop("{item}", n)']


def _wall(get: _Getter, item: str) -> list[str]:
    return [
        *get(item, "width * height"),
        "x, y, z = position()",
        f'while "{item}" in [block_at(x + i, y + j, z + 1) for i in range(width) for j in range(height)]:',
        "    z += 1",
        f'build(cells=[[x + i, y + j, z + 1, "{item}"] for i in range(width) for j in range(height)])',
    ]


def _away(get: _Getter, _: str) -> list[str]:
    return ["explore(distance + 2)"]


_DEEDS: list[tuple[str, str, Callable[[_Getter, str], list[str]]]] = [
    (r"kill (?P<n>\d+) (?P<what>\w+)", "kill_{}", _kill),
    (r"place (?P<n>\d+) (?P<what>\w+)", "place_{}", _place),
    (r"drop (?P<n>\d+) (?P<what>\w+)", "drop_{}", _drop),
    (r"wear (?P<what>\w+)", "wear_{}", _wear),
    (r"build a (?P<width>\d+)x(?P<height>\d+) wall of (?P<what>\w+)", "build_{}_wall", _wall),
    (r"go (?P<distance>\d+) blocks (?P<what>away)", "go_{}", _away),
]
"""The words of each deed, the name of its skill, and what writes that. Each number becomes a parameter."""


def program_for(text: str, skills: Collection[str], getters: Mapping[str, str]) -> str | None:
    """The code that does a deed, or several joined by `THEN`. It is None if the rules do not know the words.

    A deed that has a skill is not written again: the program calls that skill.

    Args:
        text: The task.
        skills: The names of the skills that may be called.
        getters: The name of the skill that gets each item. What has none must be held already.
    """

    def get(item: str, n: str) -> list[str]:
        return [f"{getters[item]}({n})"] if item in getters else []

    functions = []
    calls = []
    for step in text.split(THEN):
        known = (
            (found, name, write) for words, name, write in _DEEDS if (found := re.fullmatch(words, step, re.ASCII))
        )
        if not (deed := next(known, None)):
            return None
        found, name, write = deed
        numbers = found.groupdict()
        what = numbers.pop("what")
        name = name.format(what)
        given = ", ".join(f"{key}={int(value)}" for key, value in numbers.items())
        calls.append(f"{name}({given})")
        if name not in skills:
            functions.append(_function(name, given, write(get, what)))
    if len(calls) > 1 or not functions:
        # The name is the task's own, so that keeping this program does not replace a skill that it calls.
        functions.append(_function(f"do_{'_'.join(re.findall(r'[a-z0-9]+', text))}"[:60], "", calls))
    return "\n\n".join(functions)


def _function(name: str, parameters: str, body: list[str]) -> str:
    return f"def {name}({parameters}):\n" + "".join(f"    {line}\n" for line in body)
