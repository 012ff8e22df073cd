"""What the game's own rules say of an item. A world whose rules have been changed may do otherwise."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hewer.core.blocks import PROPERTIES, drop_rule
from hewer.core.rules import DATA, FOOD, FUEL, GROUPS, RECIPES, SMELT_TICKS, SMELTING, members
from hewer.core.sources import least_tool, sources_of
from hewer.text.words import counted, some

_LISTED = 12


def _dropped(rule: Mapping[str, Any], *keys: str) -> list[str]:
    return list(dict.fromkeys(drop["item"] for key in keys for drop in rule.get(key, ())))


def _drops_of(block: str) -> list[str]:
    return _dropped(drop_rule(block), "drops", "one_of", "when_ripe")


def _with_tool(block: str) -> str:
    tool = least_tool(block)
    return f"{block} (needs {tool} or better)" if tool else block


def _any_in(names: Iterable[str], wanted: Iterable[str]) -> bool:
    return not {member for name in names for member in members(name)}.isdisjoint(wanted)


def entry(name: str) -> dict[str, Any]:
    """The ways to get an item or a group, and what it is used in, as plain data."""
    wanted = members(name)
    return {
        "crafted": [
            {"item": one.result, "n": one.count, "needs": dict(one.needs), "table": one.table}
            for one in RECIPES
            if one.result in wanted
        ],
        "smelted_from": [raw for raw, result in SMELTING.items() if result in wanted],
        "dug_from": [block for block in PROPERTIES if _any_in(_drops_of(block), wanted)],
        "dropped_by": [mob for mob, row in DATA["mobs"].items() if _any_in(_dropped(row, "drops"), wanted)],
        "used_in": list(dict.fromkeys(one.result for one in RECIPES if _any_in(one.needs, wanted))),
    }


def _properties(name: str) -> Iterator[str]:
    item = members(name)[0]
    if name in PROPERTIES and PROPERTIES[name]["hardness"] < 0:
        yield "As a block, it cannot be dug."
    elif name in PROPERTIES and _drops_of(name) != [name]:
        yield f"Digging {_with_tool(name)} can give {', '.join(_drops_of(name)) or 'nothing'}."
    if item in SMELTING:
        yield f"Smelting it gives {SMELTING[item]}."
    if item in FUEL:
        yield f"As fuel, one smelts {FUEL[item] / SMELT_TICKS:g} items."
    if item in FOOD:
        yield f"Eating one restores {FOOD[item]} food."
    if item in DATA["attack"]:
        blow = DATA["attack"][item]
        yield f"A blow does {blow['damage']:g} damage, up to {blow['per_second']:g} times a second."
    if item in DATA["armor"]:
        yield f"Worn, it gives {DATA['armor'][item]['points']} armour points."
    if uses := DATA["items"].get(item, {}).get("durability"):
        yield f"It lasts {uses} uses."


def page(name: str) -> str:
    """The same in words, with what the item does as a block, a fuel, a food, a tool or armour."""
    found = entry(name)
    lines = [f"{name} stands for any of {', '.join(GROUPS[name])}."] if name in GROUPS else []
    for recipe in found["crafted"]:
        where = "at a crafting_table" if recipe["table"] else "by hand"
        lines.append(f"Craft {recipe['n']} {recipe['item']} from {counted(recipe['needs'])}, {where}.")
    if not found["crafted"]:
        lines.append(f"No recipe crafts {name}.")
    if found["smelted_from"]:
        raws = " or ".join(found["smelted_from"])
        lines.append(f"Smelt {raws} in a furnace, with fuel: one takes {SMELT_TICKS} ticks.")
    if found["dug_from"]:
        lines.append(f"Dig {some([_with_tool(block) for block in found['dug_from']], _LISTED)}.")
    if found["dropped_by"]:
        lines.append(f"Kill a {' or a '.join(found['dropped_by'])}.")
    lines += [f"Use a {', '.join(way.consumes)} on {way.what}." for way in sources_of(name, "use")]
    lines += _properties(name)
    if found["used_in"]:
        lines.append(f"It goes into {some(found['used_in'], _LISTED)}.")
    return "\n".join(lines)
