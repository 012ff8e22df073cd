import gymnasium as gym
import numpy as np
import pytest

from hewer.core.action import NOOP
from hewer.core.blocks import UNKNOWN
from hewer.core.errors import HewerError
from hewer.core.percept import Percept
from hewer.wrappers import NoisyState
from tests.stage import at, meadow

START = {"scene": [*meadow(), at((3, 65, 2), "gold_ore")], "pos": [0.02, 64, 0.98]}
START["entities"] = [{"type": "item", "item": "stick", "pos": [x, 64, 5]} for x in (-4, 6)]


def watch(ticks=600, seed=0, **noise):
    env = NoisyState(gym.make("hewer/Sandbox-v0", obs="state"), **noise)
    env.reset(seed=seed, options=START)
    seen = [env.step(NOOP)[0] for _ in range(ticks)]
    assert all(obs in env.observation_space for obs in seen[:20]) and env.unwrapped.truth.pos == (0.02, 64, 0.98)
    return [Percept(obs) for obs in seen]


def test_the_errors_and_dropouts_are_as_large_as_asked():
    seen = watch(1500, position=0.2, look=3, block_dropout=0.1, entity_dropout=0.3, entities=0.5)
    assert np.std([now.x for now in seen]) == pytest.approx(0.2, rel=0.3) and {now.y for now in seen} == {64}
    assert np.std([now.yaw for now in seen]) == pytest.approx(3, rel=0.3)
    assert np.mean([now.block(3, 65, 2) == UNKNOWN for now in seen]) == pytest.approx(0.1, abs=0.03)
    assert np.mean([len(now.entities) for now in seen]) == pytest.approx(1.4, abs=0.1)
    assert np.std([e.pos[0] for now in seen for e in now.entities if e.pos[0] > 1]) == pytest.approx(0.5, rel=0.15)


def test_blocks_stay_where_they_are_when_the_position_drifts_into_another_cell():
    seen = watch(block_dropout=0)
    assert len({now.cell for now in seen}) > 2 and len({now.block(3, 65, 2) for now in seen} - {0}) == 1
    assert all(now.block(3, 65, 2) for now in seen)


def test_the_noise_follows_the_seed():
    first, again, other = ([now.x for now in watch(5, seed)] for seed in (1, 1, 2))
    assert first == again != other


def test_it_is_for_state_alone():
    with pytest.raises(HewerError, match="obs=state"):
        NoisyState(gym.make("hewer/Sandbox-v0"))
