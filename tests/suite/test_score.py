import numpy as np
import pytest

from hewer.core.errors import HewerError
from hewer.envs.suite.catalogue import FAMILIES, LEVELS
from hewer.eval.instances import Instance, Instances, SuiteConfig
from hewer.eval.loading import load_suite
from hewer.eval.score import paired_difference, score_of


def rows(won, seeds=range(5), **suite):
    return [one.row_keys() | {"success": won(one)} for one in Instances(seeds, SuiteConfig.parse(suite))]


def test_the_score_is_the_mean_over_families():
    score = score_of(rows(lambda one: one.family == "build" or one.level == 1))
    assert list(score) == ["suite", "score", "interval", "families", "levels"]
    assert score["score"] == pytest.approx((100 + 11 * 25) / 12)
    assert (score["families"]["build"], score["families"]["aim"]) == (100, 25)
    assert score["levels"] == {"1": 100, "2": 8.33, "3": 8.33, "4": 8.33}


def test_an_agent_that_never_wins_still_gets_an_interval():
    assert score_of(rows(lambda _: False))["interval"] == [0, 1.24]
    assert score_of(rows(lambda _: True, range(1), families="aim", levels=1))["interval"] == [5, 100]


def test_repeats_do_not_pass_for_new_worlds():
    once, thrice = (score_of(rows(lambda one: (one.seed + one.level) % 2, repeats=n)) for n in (1, 3))
    assert once == thrice


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [1, 2, 5])
def test_the_interval_covers_the_truth_95_times_in_100(seeds, monkeypatch):
    monkeypatch.setattr("hewer.eval.score.DRAWS", 1000)
    random = np.random.default_rng(0)

    def covers():
        rates = {(family, level): random.beta(5 - level, level) for family in FAMILIES for level in LEVELS}
        low, high = score_of(rows(lambda one: random.random() < rates[one.family, one.level], range(seeds)))["interval"]
        return low <= 100 * np.mean(list(rates.values())) <= high

    assert np.mean([covers() for _ in range(500)]) >= 0.93


@pytest.mark.parametrize(("seeds", "clear"), [(5, False), (6, True)])
def test_a_clean_sweep_is_clear_where_the_sign_test_finds_it_so(seeds, clear):
    lost, won = (rows(lambda _, won=won: won, range(seeds), families="aim", levels=1) for won in (False, True))
    assert paired_difference(lost, won).is_clear == clear
    assert paired_difference(won, lost).high == -paired_difference(lost, won).low


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [1, 2, 5])
def test_a_paired_interval_covers_the_truth(seeds, monkeypatch):
    monkeypatch.setattr("hewer.eval.score.DRAWS", 1000)
    random = np.random.default_rng(0)

    def covers():
        rates = random.beta(1, 1, (2, 5))
        sides = [
            rows(lambda one, own=own: random.random() < own[one.level], range(seeds), families="aim,build")
            for own in rates
        ]
        _, low, high = paired_difference(*sides)
        return low <= 100 * np.mean(rates[1, 1:] - rates[0, 1:]) <= high

    assert np.mean([covers() for _ in range(300)]) >= 0.93


def test_a_part_is_named_as_people_type_it():
    config = load_suite("harvest", ["suite.families=Build, AIM", "suite.levels=2,1", "env.obs=visible", "seeds=3:4"])
    assert [one.task for one in config.instances] == ["aim/1", "aim/2", "build/1", "build/2"]
    assert (config.env.id, config.env.obs) == ("hewer/Task-v0", "visible")
    assert Instance(3, "aim", 2) in config.instances and Instance(3, "aim", 3) not in config.instances
    assert len(load_suite().instances) == 240


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("suite.families=biuld", "did you mean 'build'"),
        ("suite.levels=5", "levels are 1 to 4"),
        ("suite.levels=[]", "at least one"),
        ("env.max_ticks=99999", "sets each task up itself"),
        ("env.start={inventory: {diamond: 1}}", "sets each task up itself"),
    ],
)
def test_a_change_that_would_not_be_the_suite_is_refused(change, message):
    with pytest.raises(HewerError, match=message):
        load_suite("suite", [change])
