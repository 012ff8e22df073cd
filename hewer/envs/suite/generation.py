"""Makes any instance of the suite from its name and its seed."""

from importlib import import_module
from types import ModuleType

from hewer.envs.suite.arena import NoRoom
from hewer.envs.suite.catalogue import family_and_level
from hewer.envs.suite.draw import Draw, Puzzle

_TRIES = 2000


def family_module(family: str) -> ModuleType:
    """The module that generates a family."""
    return import_module(f"hewer.envs.suite.families.{family}")


def generate(name: str, seed: int) -> Puzzle:
    """One instance of a task.

    Args:
        name: Such as `build/3`.
        seed: Seeds from 1,000,000 up never give the wordings and combinations that are held out.

    Raises:
        HewerError: If the suite has no such task.
    """
    family, level = family_and_level(name)
    draw = Draw(f"{family}/{level}", seed)
    for _ in range(_TRIES):
        draw.held_out.clear()
        try:
            definition, facts = family_module(family).generate(level, draw)
        except NoRoom:
            continue
        return Puzzle(definition, {**facts, "held_out": sorted(set(draw.held_out))})
    raise RuntimeError(f"{name} found no layout for seed {seed}")
