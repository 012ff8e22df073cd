"""Reads and checks a user's own blocks, from the JSON file that the variable `HEWER_BLOCKS` names.

Kernels are compiled with the tables of blocks inside them, so blocks are added once, when Hewer is imported.
"""

import json
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from hewer.core.errors import HewerError, choose, number, unknown, whole

VARIABLE = "HEWER_BLOCKS"
MAX_BYTES = 1 << 20
MAX_DROPS = 5
PATTERNS = ("grain", "cobbles", "bricks", "planks", "bevelled", "ore", "topped")
"""The textures that need only a colour."""
_TOOLS = ("pickaxe", "axe", "shovel", "hoe")
# Other rules read these endings of a name as what the thing is.
_RESERVED_ENDINGS = (*_TOOLS, "sword", "shears", "door", "slab", "fence", "gate", "bucket")


def _filled(what: str, given: Any, defaults: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise HewerError(f"{what} must be an object with keys such as {next(iter(defaults))!r}, not {given!r:.40}")
    for key in given.keys() - defaults.keys():
        raise unknown(f"key of {what}", key, defaults)
    return defaults | given


def _texture(given: Any) -> dict[str, str]:
    texture = _filled("texture", given, {"pattern": "grain", "colour": "#808080"})
    colour = str(texture["colour"]).strip().lower()
    if not re.fullmatch(r"#[0-9a-f]{6}", colour):
        raise HewerError(f"a colour is written like '#b0233c', not {texture['colour']!r:.40}")
    return {"pattern": choose("pattern", texture["pattern"], PATTERNS), "colour": colour}


def _drop(given: Any, items: Collection[str]) -> dict[str, Any]:
    drop = _filled("a drop", given, {"item": None, "min": 1, "max": None, "chance": 1})
    fewest = whole("min", drop["min"], 0, 64)
    return {
        "item": choose("item", drop["item"], items),
        "min": fewest,
        "max": max(fewest, 1) if drop["max"] is None else whole("max", drop["max"], fewest, 64),
        "chance": number("chance", drop["chance"], 0, 1),
    }


def _row(name: str, given: Any, items: Collection[str]) -> dict[str, Any]:
    itself = [{"item": name}]
    row = _filled(
        "a block", given, {"hardness": 1, "tool": None, "min_tier": None, "light": 0, "texture": {}, "drops": itself}
    )
    if row["min_tier"] is not None and row["tool"] is None:
        raise HewerError("min_tier needs a tool")
    if not isinstance(row["drops"], list) or len(row["drops"]) > MAX_DROPS:
        raise HewerError(f"drops must be a list of at most {MAX_DROPS}, not {row['drops']!r:.40}")
    return {
        "hardness": -1 if row["hardness"] == -1 else number("hardness, unless it is -1,", row["hardness"], 0, 100),
        "tool": None if row["tool"] is None else choose("tool", row["tool"], _TOOLS),
        "min_tier": None if row["min_tier"] is None else whole("min_tier", row["min_tier"], 0, 3),
        "light": whole("light", row["light"], 0, 15),
        "transparent": False,
        "solid": True,
        "shape": "cube",
        "texture": _texture(row["texture"]),
        "drops": [_drop(drop, items) for drop in row["drops"]],
    }


def _check_name(name: str, taken: Collection[str]) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise HewerError("a name is up to 40 lower-case letters, digits and underscores")
    if name in taken:
        raise HewerError("that name is taken")
    if (ending := name.rpartition("_")[2]) in _RESERVED_ENDINGS:
        raise HewerError(f"an added block is a plain cube, so its name cannot end in {ending!r}")


def read_blocks(path: Path, items: Collection[str], taken: Collection[str]) -> dict[str, dict[str, Any]]:
    """The rows of a file of blocks, with every default filled in.

    Args:
        path: A JSON file of an object that has a row for each block's name.
        items: The items that exist, which the blocks may drop.
        taken: The names that a new block may not have.

    Raises:
        HewerError: If the file cannot be read, or a row will not do.
    """
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("it is over 1 MiB")
        given = json.loads(path.read_bytes())  # from bytes, so that a BOM or UTF-16 is recognised
    except (OSError, ValueError, RecursionError) as error:
        raise HewerError(f"{VARIABLE} names {path}, which cannot be read as JSON: {error}") from None
    if not isinstance(given, dict):
        raise HewerError(f'{path} must hold an object such as {{"marble": {{"hardness": 2}}}}')
    droppable = dict.fromkeys([*items, *given])
    rows = {}
    for name, row in given.items():
        try:
            _check_name(name, taken)
            rows[name] = _row(name, row, droppable)
        except HewerError as error:
            raise HewerError(f"{path}: the block {name!r:.60}: {error}") from None
    return rows


def blocks_from_environment(data: Mapping[str, Any], groups: Collection[str]) -> dict[str, dict[str, Any]]:
    """The blocks that `HEWER_BLOCKS` adds to the game's `data`. There are none if it is not set."""
    named = os.environ.get(VARIABLE, "").strip()
    if not named:
        return {}
    path = Path(named).expanduser().absolute()
    os.environ[VARIABLE] = str(path)  # a worker may start in another folder
    return read_blocks(path, data["items"], {*data["blocks"], *data["items"], *groups, "unknown", "logs"})
