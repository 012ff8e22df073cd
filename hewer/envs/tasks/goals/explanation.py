"""Tells the user how a goal was read, beyond what its conditions say of themselves."""

from collections.abc import Mapping

from hewer.core.names import spoken
from hewer.envs.tasks.conditions import phrases
from hewer.envs.tasks.goals import nouns
from hewer.envs.tasks.goals.meaning import Start
from hewer.world.truth import Truth

_SOME_TOOLS = {
    **{spoken(tool): (tool,) for tool in nouns.TOOLS},
    **{kind: nouns.KINDS[kind] for kind in nouns.TOOL_KINDS},
}
_FAMILIES = {
    **{word: names for word, names in nouns.FAMILIES.items() if len(names) > 3},
    **{f"tool but the {word}": tuple(t for t in nouns.TOOLS if t not in names) for word, names in _SOME_TOOLS.items()},
    "block": nouns.CUBES,
    "ore": nouns.ORES,
    "item that needs a crafting table": nouns.MADE_AT_A_TABLE,
    "piece of armour": nouns.ARMOUR,
}
_SHORTER = [
    pair
    for word, names in sorted(_FAMILIES.items(), key=lambda family: -len(family[1]))
    for pair in (
        (f"some {phrases.either(names)}", f"any {word}"),
        (f"1 {phrases.either(names)}", f"1 {word}"),
        (f"any {phrases.either(names)}", f"any {word}"),
        (phrases.either([phrases.plural(name) for name in names]), f"of any {word}"),
        (phrases.either(names), f"any {word}"),
    )
]


def shortened(reading: str) -> str:
    """A definition's reading, with one word for each whole family of items that it lists."""
    for long, short in _SHORTER:
        reading = reading.replace(long, short)
    return reading


def _amounts(counts: Mapping[str, int]) -> str:
    return phrases.listed(
        [f"{n} {spoken(name) if n == 1 else phrases.plural(name)}" for name, n in counts.items()], "and"
    )


def start_reading(start: Start, truth: Truth | None = None) -> str:
    """A start in English. With the world after a reset, it leaves out what the user's own options have replaced."""
    parts = []
    if start.biome and (truth is None or truth.biome == start.biome):
        parts.append(f"in the {spoken(start.biome)} biome")
    if start.time is not None and (truth is None or truth.time == start.time):
        parts.append(f"at the time of day {start.time:,}")
    if given := {item: n for item, n in start.items.items() if truth is None or truth.inventory.get(item) == n}:
        parts.append(f"with {_amounts(given)}")
    if start.mobs and (truth is None or set(start.mobs) <= {entity.type for entity in truth.entities}):
        parts.append(f"beside {_amounts({mob: start.mobs.count(mob) for mob in start.mobs})}")
    return f" You start {', '.join(parts)}." if parts else ""
