"""Which swaps are made in an agent. No episode is played here."""

import pytest

from hewer.core.errors import HewerError
from hewer.eval.attribution.swaps import attribution_study
from hewer.eval.config import Config
from tests.eval.attribution.parts import controller, planner
from tests.llm.fake_server import FakeServer

PART = {"name": "mine", "suite": {"families": "aim", "levels": 1}, "seeds": "1000000:1000001"}


def study_of(obs="state", actions="flat", agent=None, **settings):
    env = {"obs": obs, "actions": actions}
    return attribution_study(Config.parse(PART | {"env": env, "agent": agent or {}} | settings))


def test_a_condition_that_equals_another_is_not_played():
    study = study_of(agent={"planner": "rules", "controller": {"kind": "Scripted"}}, clock={"kind": "paused"})
    assert list(study.arms) == ["agent", "solver planner"] and len(study.pairs) == 1
    assert study.attribution["all"].candidate == "solver planner"
    assert all(study.attribution[part].possible for part in ("control", "perception", "delay"))
    assert "clock=charged" in study.attribution["delay"].note


def test_the_reference_has_nothing_to_swap():
    with pytest.raises(HewerError, match="nothing to swap"):
        study_of(agent={"planner": "solver"})


def test_each_swap_changes_its_own_factor_alone():
    agent = {"controller": {"kind": "slowed", "controller": "scripted"}}
    study = study_of("visible", agent=agent, clock={"seconds": 1}, delay={"action": 2})
    assert {pair.candidate: pair.varies for pair in study.pairs if pair.baseline == "agent"} == {
        "solver planner": "planner, assists",
        "scripted controller": "rate",
        "full observation": "observations",
        "no delay": "delay, clock",
        "reference": "planner, observations, rate, delay, clock, assists",
    }


def test_on_pixels_control_is_measured_where_both_controllers_can_play():
    study = study_of("pixels", agent={"controller": controller(takes=["pixels", "both"])})
    swap = study.attribution["control"]
    assert [study.arms[name].config.env.obs for name in (swap.baseline, swap.candidate)] == ["both", "both"]
    assert swap.baseline == study.attribution["perception"].candidate
    assert "still acts on pixels" in study.attribution["perception"].note


def test_a_controller_that_takes_only_pixels_leaves_two_swaps_unmade():
    swaps = study_of("pixels", agent={"controller": controller(takes=["pixels"])}).attribution
    assert [part for part, swap in swaps.items() if not swap.possible] == ["control", "perception"]
    assert "only pixels" in swaps["control"].note and "nothing fuller than pixels" in swaps["perception"].note


def test_a_model_that_is_shown_images_keeps_them():
    with FakeServer() as server:
        agent = {"planner": {"kind": "llm", "base_url": server.url, "model": "m", "images": True}}
        assert study_of("visible", agent=agent).arms["full observation"].config.env.obs == "both"
        agent["controller"] = controller(takes=["visible", "state"])
        swap = study_of("visible", agent=agent).attribution["perception"]
        assert not swap.possible and "images" in swap.note and not server.requests


def test_a_planner_that_cannot_do_without_its_frames_is_told_so():
    swap = study_of("visible", agent={"planner": planner(flaw="watches ids")}).attribution["perception"]
    assert not swap.possible and "KeyError" in swap.note and "ids" in swap.note


def test_a_planner_from_another_harness_can_only_be_replaced():
    swaps = study_of("visible", agent={"planner": {"kind": "hewer.eval.outside:Outside", "name": "theirs"}}).attribution
    assert swaps["planning"].candidate and "outside Hewer" in swaps["perception"].note


def test_the_scripted_controller_gets_an_action_format_with_commands():
    study = study_of("both", "vpt", {"controller": "tests.eval.study.parts:Walker"})
    assert study.arms["scripted controller"].config.env.actions == "flat"
