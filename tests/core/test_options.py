import pytest

from hewer.core import blocks, sources
from hewer.core.errors import HewerError
from hewer.core.options import Collect, GoTo, make_option
from hewer.world.worlds import Worlds


def test_an_option_is_read_from_a_mapping_and_written_back():
    assert make_option({"option": "Collect", "item": "Oak Log", "n": 3.0}) == Collect("oak_log", 3)
    assert make_option({"option": "go_to", "x": 1, "z": 2}) == GoTo(1, None, 2)
    assert make_option(GoTo(1, None, 2).to_dict()) == GoTo(1, None, 2)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"option": "colect", "item": "log"}, "did you mean 'collect'"),
        ({"option": "craft", "item": "wooden_pickaxes"}, "did you mean 'wooden_pickaxe'"),
        ({"option": "craft", "itm": "stick"}, "did you mean 'item'"),
        ({"option": "craft"}, "needs 'item'"),
        ({"option": "collect", "item": "log", "n": 10**9}, "whole number from 1"),
        ({"option": "go_to", "x": float("nan"), "z": 0}, "must be a number"),
        ({"option": "smelt", "item": "iron_ingot"}, "did you mean 'iron_ore'"),
    ],
)
def test_a_bad_request_gets_one_line(request_, message):
    with pytest.raises(HewerError, match=message):
        make_option(request_)


def test_at_least_150_items_can_be_had_in_survival():
    items = sources.obtainable()
    assert len(items) >= 150
    assert {"diamond_chestplate", "bread", "bow", "lava_bucket"} <= items
    assert not {"bedrock", "jungle_planks", "cod", "grass_block"} & items


def test_the_blocks_that_count_as_natural_are_all_generated():
    worlds, found = Worlds(), set()
    worlds.reset(0, 1_000_000)
    for n in range(2500):
        found |= set(worlds.lands[0].pristine((n % 50 * 5, n // 50 * 5)).tobytes())
    assert set(sources.NATURAL) <= {blocks.NAMES[state] for state in found}
