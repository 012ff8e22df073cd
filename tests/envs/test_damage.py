"""A damaged snapshot is refused, never restored as another world."""

from pathlib import Path

import numpy as np
import pytest

from hewer.core.errors import HewerError
from hewer.storage import files
from hewer.world import snapshot
from tests.envs.kit import make

OLD = (Path(__file__).parent.parent / "stored/version-1.snapshot").read_bytes()


@pytest.fixture
def env():
    env = make("Harvest").unwrapped
    env.restore(OLD)
    return env


def test_a_flipped_bit_in_an_old_snapshots_index_is_harmless_or_refused(env):
    whole, refused, random = env.snapshot(), 0, np.random.default_rng(0)
    for at in random.integers(OLD.index(b"PK\x01\x02"), len(OLD), 120).tolist():
        try:
            env.restore(OLD[:at] + bytes([OLD[at] ^ 1 << random.integers(8)]) + OLD[at + 1 :])
            assert env.episode.matches(whole)
        except HewerError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("version", [1, snapshot.VERSION])
@pytest.mark.parametrize("name", ["chunks.x", "people.food", "bodies.health", "time", "edits"])
def test_a_field_that_is_missing_is_no_zero(env, version, name):
    meta, arrays = files.unpack("snapshot", version, OLD if version == 1 else env.snapshot())
    del arrays[name]
    with pytest.raises(HewerError, match=name):
        env.restore(files.pack("snapshot", version, meta, arrays))


def test_only_version_1_may_lack_the_tally(env):
    meta, arrays = files.unpack("snapshot", snapshot.VERSION, env.snapshot())
    del arrays["people.kills"]
    with pytest.raises(HewerError, match=r"people\.kills"):
        env.restore(files.pack("snapshot", snapshot.VERSION, meta, arrays))
