from itertools import permutations, product

import pytest

from hewer.envs.suite.generation import generate
from hewer.envs.suite.parts import structures
from hewer.envs.suite.parts.plan_steps import at_cell
from tests.suite.fixed_lists import SEED, first_instance, play

CORNER = {(0, 0, 0): "sandstone", (1, 0, 0): "oak_planks", (1, 1, 0): "sandstone"}


def test_a_drawing_runs_up_then_south_then_east():
    assert structures.layers(CORNER, (0, 0, 0), (1, 1, 1)) == [["BA", ".."], [".B", ".."]]


def test_a_quarter_turn_takes_the_north_side_to_the_east():
    assert structures.turned(CORNER, 3, 1) == {(2, 0, 0): "sandstone", (2, 0, 1): "oak_planks", (2, 1, 1): "sandstone"}
    assert structures.turned(CORNER, 3, 4) == CORNER
    assert structures.mirrored(CORNER, 3) == {(2, 0, 0): "sandstone", (1, 0, 0): "oak_planks", (1, 1, 0): "sandstone"}


def test_a_block_that_is_hidden_on_every_side_is_not_in_plain_view():
    cross = dict.fromkeys([(1, 0, 1), (0, 0, 1), (2, 0, 1), (1, 0, 0), (1, 0, 2)], "sandstone")
    assert not structures.is_in_plain_view(cross)
    del cross[0, 0, 1]
    assert structures.is_in_plain_view(cross)


@pytest.mark.parametrize("seed", range(SEED, SEED + 4))
def test_the_ruin_fits_one_copy_of_the_model_and_the_judge_wants_it(seed):
    definition = generate("build/4", seed).definition
    blocks = {tuple(box["from"]): box["block"] for box in definition["start"]["scene"] if box["from"] == box["to"]}
    drawing = definition["success"][0]["matches"]

    def on_floor(low):
        shifted = structures.moved(blocks, [-axis for axis in low])
        return {(x, y, z): block for (x, y, z), block in shifted.items() if 0 <= x < 6 and 0 <= z < 6}

    model = on_floor(definition["never"][0]["mined"]["from"])
    ruin = on_floor(drawing["pos"])
    materials = sorted(set(model.values()))
    copies = []
    for image, quarters, dx, dz in product((model, structures.mirrored(model, 6)), range(4), *[range(-3, 4)] * 2):
        placed = structures.moved(structures.turned(image, 6, quarters), (dx, 0, dz))
        if all(0 <= x < 6 and 0 <= z < 6 for x, _, z in placed):
            keys = (dict(zip(materials, order, strict=True)) for order in permutations(materials))
            copies += [{cell: key[block] for cell, block in placed.items()} for key in keys]
    (copy,) = (copy for copy in copies if len(ruin.items() - copy.items()) == 4)
    assert structures.stands(copy, (0, 0, 0), (5, 2, 5))["matches"] | {"pos": drawing["pos"]} == drawing


def test_clearing_the_ruin_to_try_one_copy_after_another_loses():
    right = generate("build/4", SEED).definition["never"][1]["mined"]["pos"]
    assert play("build/4", SEED, [at_cell("dig", right)]).stop_reason.startswith("broke a rule")


@pytest.mark.slow
def test_a_stray_block_spoils_the_work_until_it_is_taken_away():
    seed, puzzle = first_instance("build/1")
    (building,) = puzzle.facts["plan"]
    stray = (7, 64, 7)
    requests = [at_cell("place", stray, item=building["cells"][0][3]), building]
    assert not play("build/1", seed, requests).success
    assert play("build/1", seed, [*requests, at_cell("dig", stray)]).success


@pytest.mark.slow
def test_the_model_is_no_quarry():
    seed, puzzle = first_instance("build/3")
    low, high = (puzzle.definition["never"]["mined"][corner] for corner in ("from", "to"))
    cells = [tuple(box["from"]) for box in puzzle.definition["start"]["scene"]]
    cell = next(cell for cell in cells if all(a <= n <= b for a, n, b in zip(low, cell, high, strict=True)))
    assert play("build/3", seed, [at_cell("dig", cell)]).stop_reason.startswith("broke a rule")


@pytest.mark.slow
def test_to_fill_the_holes_is_only_half_of_a_repair():
    seed, puzzle = first_instance("build/3", lambda puzzle: "mending" in puzzle.definition["goal"])
    *steps, building = puzzle.facts["plan"]
    standing = [box["from"] for box in puzzle.definition["start"]["scene"]]
    holes = [at_cell("place", cell, item=block) for *cell, block in building["cells"] if cell not in standing]
    result = play("build/3", seed, [*(step for step in steps if step["option"] == "withdraw"), *holes])
    assert not result.success and result.info["progress"] > 0
