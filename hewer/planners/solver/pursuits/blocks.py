"""Pursuits of conditions on blocks and shapes."""

from collections import Counter
from collections.abc import Mapping
from itertools import product

from hewer.core import rules, sources
from hewer.core.blocks import SOLID
from hewer.core.geometry import Cell
from hewer.core.state_names import states_named
from hewer.planners.solver.attempt import Attempt, Stuck, Work, names_in
from hewer.planners.solver.pursuits.base import Condition, cells_of, most_held, pursues, subject, xyz
from hewer.planners.solver.pursuits.search import nearest_block, search
from hewer.planners.solver.supplies import obtain

_TORCH_SPACING = 6


def _build(attempt: Attempt, cells: Mapping[Cell, str]) -> Work:
    wrong = {cell: name for cell, name in cells.items() if not states_named([name])[attempt.now.block(*cell)]}
    yield from obtain(attempt, Counter(name for name in wrong.values() if name != "air"))
    listed = [[*cell, name if name == "air" else most_held(attempt, [name])] for cell, name in wrong.items()]
    if listed:
        yield from attempt.run({"option": "build", "cells": listed})


@pursues("block")
def _block(attempt: Attempt, arguments: Condition) -> Work:
    yield from _build(attempt, dict.fromkeys(cells_of(arguments), subject(arguments, "name", "air")))


@pursues("placed", "count")
def place_blocks(attempt: Attempt, arguments: Condition) -> Work:
    if arguments.get("mob"):
        return
    block, n = subject(arguments, "block", "dirt"), arguments.get("n", 1)
    if cells := list(cells_of(arguments)):
        wanted = states_named([block])
        cells.sort(key=lambda cell: (not wanted[attempt.now.block(*cell)], bool(SOLID[attempt.now.block(*cell)])))
        yield from _build(attempt, dict.fromkeys(cells[:n], block))
        return
    yield from obtain(attempt, {block: n})
    for _ in range(n):
        yield from attempt.run({"option": "place", "item": most_held(attempt, [block])})


@pursues("matches")
def _matches(attempt: Attempt, arguments: Condition) -> Work:
    here = attempt.now.cell
    x, y, z = arguments.get("pos") or min(cells_of(arguments), default=(here[0] + 2, here[1], here[2] + 2))
    legend = {".": "air"} | {key: names_in(names)[0] for key, names in arguments["legend"].items()}
    cells = {
        (x + i, y + j, z + k): legend[character]
        for j, layer in enumerate(arguments["layers"])
        for k, row in enumerate(layer)
        for i, character in enumerate(row)
        if character in legend
    }
    yield from _build(attempt, cells)


@pursues("mined")
def _mined(attempt: Attempt, arguments: Condition) -> Work:
    blocks = names_in(arguments.get("block")) or ["dirt"]
    tool = subject(arguments, "using", "") or sources.least_tool(rules.members(blocks[0])[0])
    if tool and tool != "air":
        yield from obtain(attempt, {tool: 1})
    named = [cell for cell in cells_of(arguments) if not arguments.get("block") or arguments.get("pos")]
    for n in range(arguments.get("n", 1)):
        if n < len(named):
            cell = named[n]
        else:
            cell = yield from search(attempt, lambda: nearest_block(attempt, blocks), blocks[0])
        yield from attempt.run({"option": "dig", **xyz(cell)})


@pursues("lit")
def _lit(attempt: Attempt, arguments: Condition) -> Work:
    x, y, z = (sorted(ends) for ends in zip(arguments["from"], arguments["to"], strict=True))
    step = max(min(_TORCH_SPACING, 14 - arguments["level"] - (y[1] - y[0])), 1)
    xs, zs = ({min(at + step // 2, high) for at in range(low, high + 1, step)} for low, high in (x, z))
    yield from _build(attempt, {(i, y[0], k): "torch" for i, k in product(sorted(xs), sorted(zs))})


@pursues("enclosed")
def _enclosed(attempt: Attempt, arguments: Condition) -> Work:
    if arguments.get("who", "player") != "player":
        raise Stuck("it has no plan for shutting a mob in")
    yield from attempt.run({"option": "shelter", "ticks": 20})
