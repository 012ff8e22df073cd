import pytest

from hewer.core.options import Collect
from tests.stage import Play, box, meadow, tree

POSTS = [box((x, 64, z), (x, 66, z), "oak_log") for x in (-2, 2) for z in (9, 13)]
HUT = [box((-2, 64, 9), (2, 66, 13), "oak_log"), box((-2, 67, 9), (2, 67, 13), "oak_planks")]


@pytest.mark.parametrize("building", [POSTS, HUT], ids=["bare posts", "hut"])
def test_the_teacher_passes_a_building_by_for_the_trees_behind_it(building):
    trees = [part for x in (-9, -4, 4, 9) for part in tree(x, 24)]
    play = Play([Collect("log", 2)], [*meadow(), *building, *trees], obs="visible", controller="reactive").run()
    truth = play.env.unwrapped.truth
    assert play.succeeded
    assert all(truth.block_at(x, y, z) == "oak_log" for x in (-2, 2) for y in (64, 65, 66) for z in (9, 13))
