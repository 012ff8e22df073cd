import numba
import numpy as np
import pytest

from hewer._jit import simd
from hewer._jit.simd import LANES, lane, lane_numbers, look_up


@pytest.mark.parametrize("one_by_one", [False, True])
def test_both_ways_of_reading_a_table_give_each_lane_its_own_entry(monkeypatch, one_by_one):
    monkeypatch.setattr(simd, "_SLOW_GATHERS", one_by_one)

    @numba.njit
    def read(table, out):
        found = look_up(table, lane_numbers() * 37 + 3 & 63)
        for n in range(LANES):
            out[n] = lane(found, n)

    for kind in (np.uint8, np.int32, np.float32):
        table, out = np.random.default_rng(0).uniform(0, 256, 64).astype(kind), np.zeros(LANES, kind)
        read(table, out)
        assert np.array_equal(out, table[np.arange(LANES) * 37 + 3 & 63])
