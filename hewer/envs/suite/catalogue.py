"""What the suite holds, and its version."""

import re

from hewer.core.errors import HewerError, choose

VERSION = 1
"""Goes up whenever any seed would give another task. Scores from different versions cannot be compared."""
STEM = "hewer-suite-"
NAME = f"{STEM}{VERSION}"
FAMILIES = (
    "aim",
    "tech",
    "craft",
    "rules",
    "terrain",
    "search",
    "build",
    "purpose",
    "fight",
    "farm",
    "logistics",
    "instructions",
)
"""Each is a module of `hewer.envs.suite.families`."""
LEVELS = (1, 2, 3, 4)


def looks_like_task_name(text: object) -> bool:
    """Whether it has the form `family/level`."""
    return isinstance(text, str) and bool(re.fullmatch(r"[A-Za-z_ ]+/\s*\d{1,9}", text.strip()))


def level_named(level: object) -> int:
    """A level, from a number or its digits."""
    if str(level).strip() not in map(str, LEVELS):
        raise HewerError(f"the suite's levels are {LEVELS[0]} to {LEVELS[-1]}, not {level!r:.40}")
    return int(str(level))


def family_and_level(name: str) -> tuple[str, int]:
    """The two halves of a name such as `build/3`.

    Raises:
        HewerError: If the suite has no such task.
    """
    family, _, level = name.partition("/")
    return choose("family", family, FAMILIES), level_named(level)
