import functools

import numpy as np
import pytest

from hewer.eval.study import stats
from hewer.eval.study.stats import PairedCounts

interval = functools.cache(stats.rate_difference)


def samples(gain, loss, worlds, count=3000):
    drawn = np.random.default_rng(0).multinomial(worlds, [gain, loss, 1 - gain - loss], count)
    return [PairedCounts(gained, lost, worlds) for gained, lost, _ in drawn.tolist()]


@pytest.mark.parametrize("worlds", [20, 50])
@pytest.mark.parametrize(
    ("gain", "loss"), [(0, 0), (0.01, 0), (0, 0.04), (0.05, 0.05), (0.1, 0.3), (0.4, 0.4), (0, 0.97), (1, 0)]
)
def test_the_interval_covers_the_true_difference(gain, loss, worlds):
    covered = [interval(t).low <= gain - loss <= interval(t).high for t in samples(gain, loss, worlds)]
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize("outcome", [0, 1])
def test_all_success_and_all_failure_keep_an_honest_width(outcome):
    table = PairedCounts.of([outcome] * 50, [outcome] * 50)
    half = 1.959964**2 / (50 + 1.959964**2)
    assert interval(table) == pytest.approx((0, -half, half), abs=1e-6)
    assert stats.exact_p(table) == 1
    assert stats.against_margin(interval(table), 0.05) == "inconclusive"
    assert stats.against_margin(interval(table), 0.1) == "not inferior"


def test_one_side_winning_every_world_is_no_certainty():
    estimate = interval(PairedCounts.of([1] * 10, [0] * 10))
    assert estimate.value == estimate.low == -1 and -0.5 < estimate.high < -0.4
    assert stats.against_margin(estimate, 0.1) == "inferior"


def test_a_candidate_at_the_margin_is_seldom_passed():
    passed = [stats.against_margin(interval(t), 0.1) == "not inferior" for t in samples(0.02, 0.12, 100)]
    assert np.mean(passed) <= 0.035


def test_the_exact_test_is_the_binomial_of_the_split_worlds():
    assert stats.exact_p(PairedCounts(9, 1, 50)) == pytest.approx(22 / 1024)
    assert np.mean([stats.exact_p(t) < 0.05 for t in samples(0.2, 0.2, 50, 600)]) <= 0.05


def test_holm_steps_down():
    assert stats.holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_the_interval_of_a_mean_covers_skewed_differences():
    drawn = np.random.default_rng(0).exponential(1, (2, 800, 50))
    estimates = [stats.mean_of(steps) for steps in 2 * drawn[0] - drawn[1]]
    assert 0.92 <= np.mean([low <= 1 <= high for _, low, high in estimates]) <= 0.97
    assert stats.mean_p([0.0] * 8) == 1 and stats.mean_p([2.0] * 8) == pytest.approx(2 / 256)


@pytest.mark.parametrize(("gain", "loss", "edge"), [(0.05, 0.05, -0.1), (0.25, 0.1, 0)])
def test_the_sample_size_gives_the_power_that_it_promises(gain, loss, edge):
    worlds = stats.worlds_needed(PairedCounts(2000 * gain, 2000 * loss, 2000), edge, 0.05, 0.8)
    assert 0.75 <= np.mean([interval(t).low > edge for t in samples(gain, loss, worlds)]) <= 0.88


def test_break_even_is_never_unless_time_is_saved():
    assert [stats.break_even(3600, saved) for saved in (7, 0, -1)] == [515, None, None]
    assert stats.break_even(-3600, 7) == 0
