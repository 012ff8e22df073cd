"""What a report says first, and which episodes it films."""

import numpy as np
import pytest
from scipy import stats as distributions

from hewer.eval.instances import Instance
from hewer.eval.reports.charts import ending_bars
from hewer.eval.reports.filming import most_telling
from hewer.eval.reports.headline import commonest_failure, headline, too_few, worlds_for_precision
from hewer.eval.reports.summary import Summary, wilson
from hewer.eval.study import Study, compare, stats
from hewer.eval.study.verdict import verdict_of
from tests.eval.reports.parts import TASK, joiner


def rows(*endings, **more):
    return [
        {"seed": seed, "success": ending == "success", "stop_reason": ending, "ticks": 1500, **more}
        for seed, ending in enumerate(endings)
    ]


def test_a_run_says_what_it_won_why_it_lost_and_how_many_worlds_it_would_take():
    summary = Summary(rows("success", "death: lava", "agent: stuck at (1, 2, 3)", "agent: stuck at (4, 5, 6)"))
    assert headline(summary) == "The agent won 1 of 4 worlds (25%)."
    assert commonest_failure(summary) == "The commonest failure, in 2 of the 3 that it lost: stopped: stuck at (…)."
    assert too_few(summary) == (
        "4 worlds are too few to be sure: the true rate could be anywhere from 5% to 70%. "
        "About 87 worlds would narrow that to 10 points either way."
    )
    assert [(bar.name, bar.share) for bar in ending_bars(summary)][::2] == [("won", 0.25), ("died: lava", 0.25)]
    assert too_few(Summary(rows(*["success", "time_limit"] * 50))) == ""


def test_one_episode_is_told_as_it_ended_and_an_unjudged_run_claims_nothing():
    assert headline(Summary(rows("time_limit"))) == "The agent lost, after 1:15 of game time (ran out of time)."
    assert "protected block" in headline(Summary(rows("time_limit", protected_removed=1)))
    unjudged = Summary(rows("time_limit", "time_limit", judged_as=None))
    assert "Nothing was judged" in headline(unjudged) and not too_few(unjudged) and not commonest_failure(unjudged)


def test_the_suite_is_sized_in_seeds():
    played = [row | {"family": family} for family in ("aim", "craft") for row in rows("success", "time_limit")]
    summary = Summary([row | {"suite": "hewer-suite-1", "level": 1} for row in played])
    assert headline(summary) == "The agent won 2 of 4 episodes of the suite, for a score of 50 out of 100."
    assert "About 47 seeds for each task" in too_few(summary)


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (3, 3), (5, 10), (18, 20)])
def test_the_worlds_that_are_advised_do_narrow_the_interval(successes, trials):
    worlds = worlds_for_precision(successes, trials)
    low, high = wilson(successes / trials * worlds, worlds)
    assert trials < worlds < 100 and high - low <= 0.2


def test_the_worlds_that_are_advised_for_a_mean_give_the_power_asked_for():
    pilot = [1.0, -1.0, 2.0, 0.0]
    worlds = stats.worlds_for_mean(pilot, 0.05, 0.8)
    draws = np.random.default_rng(0).normal(np.mean(pilot), np.std(pilot, ddof=1), (4000, worlds))
    assert (distributions.ttest_1samp(draws, 0, axis=1).pvalue < 0.05).mean() == pytest.approx(0.8, abs=0.03)
    steady = stats.worlds_for_mean([2.0, 2.0], 0.05, 0.8)
    assert stats.mean_p([2.0] * steady) < 0.05 < stats.mean_p([2.0] * (steady - 1))
    assert stats.worlds_for_mean([1.0, -1.0], 0.05, 0.8) is None


def test_failures_are_filmed_first_and_one_of_each_cause_before_a_second():
    played = rows("success", "death: lava", "time_limit", "time_limit", "success", "time_limit")
    assert most_telling(played) == [Instance(seed) for seed in (2, 1, 3, 5, 0, 4)]


@pytest.mark.slow
def test_a_small_study_says_that_it_is_too_small_and_one_of_the_size_that_it_names_is_not(tmp_path):
    def verdict(second, worlds, out):
        conditions = {"a": {"agent.planner": joiner("crafting_table")}, "b": {"agent.planner": joiner(second)}}
        settings = {"name": "s", "env": {"task": TASK}, "conditions": conditions, "varies": "planner", "videos": 0}
        study = Study.parse(settings | {"seeds": f"1000000:{1_000_000 + worlds}", "debug": True})
        return verdict_of(compare(study, tmp_path / out, tell=lambda _: None))

    tied = verdict("crafting_table", 3, "tied")
    assert tied.headline == "Both conditions won 3 of 3 worlds."
    assert tied.findings == ["b cannot yet be told from a: success +0 points (-56 to +56)."]
    assert tied.too_few.startswith("3 worlds are too few to settle this. If the truth is as in this sample")
    small = verdict("stick", 2, "apart")
    assert small.headline == "Of 2 worlds, a won 2 and b won 0."
    enough = verdict("stick", int(small.too_few.split()[-1].rstrip(".")), "apart")
    assert enough.findings[0].startswith("b is inferior to a") and enough.too_few == ""
