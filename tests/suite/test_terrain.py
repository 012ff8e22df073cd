import pytest

from hewer.envs.suite.arena import LEVEL
from hewer.envs.suite.draw import Draw
from hewer.envs.suite.generation import generate
from hewer.envs.suite.parts import islands, mazes
from hewer.envs.suite.parts.plan_steps import at_cell
from tests.suite.fixed_lists import SEED, play


def test_a_maze_reaches_every_room_by_steps_to_a_side():
    ways = mazes.carve(Draw("maze", SEED), 3)
    assert len(ways) == 49
    for (i, k), way in ways.items():
        assert len(way) == 1 or (abs(way[-2][0] - i) + abs(way[-2][1] - k) == 1 and ways[way[-2]] == way[:-1])


def test_a_maze_gives_too_few_blocks_to_climb_its_walls():
    for seed in range(SEED, SEED + 10):
        start = generate("terrain/2", seed).definition["start"]
        assert sum(start["inventory"].values()) + 2 < start["scene"][0]["to"][1] - LEVEL + 1


def test_a_side_trip_pays_for_a_bridge_that_was_too_long():
    lake = {
        (0, 0): islands.Island((0, LEVEL, 0), 0),
        (1, 0): islands.Island((8, LEVEL, 1), 0),
        (0, 1): islands.Island((1, LEVEL, 6), 1),
    }
    assert islands.span(lake[0, 0], lake[1, 0]) == [(x, LEVEL - 1, 0) for x in range(2, 7)]
    found = [(network.reached, network.planks) for network in islands.networks(lake, 4, 3)]
    assert found == [([(0, 0), (0, 1)], 5), ([(0, 0), (0, 1), (1, 0)], 0)]


@pytest.mark.slow
@pytest.mark.parametrize("task", ["terrain/3", "terrain/4"])
def test_heading_for_the_logs_and_then_the_pad_does_not_win(task):
    pad = generate(task, SEED).facts["plan"][-1]
    lazy = [{"option": "collect", "item": "log", "n": 8}, {"option": "craft", "item": "planks", "n": 32}, pad]
    assert not play(task, SEED, lazy).success


@pytest.mark.slow
def test_a_pad_cannot_be_mined_for_its_blocks():
    plan = generate("terrain/4", SEED).facts["plan"]
    n = next(n for n, step in enumerate(plan) if step["option"] == "withdraw")
    vault = plan[n + 2]
    result = play("terrain/4", SEED, [*plan[: n + 3], at_cell("dig", (vault["x"], LEVEL - 1, vault["z"]))])
    assert result.stop_reason.startswith("broke a rule")
