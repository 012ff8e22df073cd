import math

import numpy as np
import pytest

from hewer.core.action import DROP, Action
from hewer.core.blocks import CUBE, FLUID, SOLID
from hewer.core.errors import HewerError
from hewer.envs.tasks.obtain import MILESTONES
from tests.envs.kit import Player, at, make, scene


def drops(*items):
    return [{"type": "item", "item": item, "pos": [0.5, 64, 3.5 + 4 * n]} for n, item in enumerate(items)]


def test_treechop_is_minerls():
    player = Player(make("Treechop"))
    assert player.truth.inventory == {"iron_axe": 1}
    assert (player.mission.items, player.mission.max_ticks) == ({"log": 64}, 8000)


def test_treechop_pays_a_log_once_however_it_is_recycled():
    player = Player(make("Treechop"), scene(at((0, 64, 2), "oak_log")))
    player.fetch(0, 64, 2)
    assert player.reward == 1
    player.place("oak_log", 0, 64, 4)
    player.fetch(0, 64, 4)
    player.command("equip oak_log")
    player.do(Action(DROP, 90))
    assert "oak_log" not in player.truth.inventory
    player.do(ticks=60)
    assert (player.truth.inventory["oak_log"], player.reward) == (1, 1)


def test_the_last_log_ends_treechop_and_is_paid():
    player = Player(make("Treechop"), scene(at((0, 64, 2), "spruce_log"), inventory={"oak_log": 63}))
    player.fetch(0, 64, 2)
    assert (player.terminated, player.truncated, player.reward, player.last_reward) == (True, False, 1, 1)
    assert player.info == {"success": True, "stop_reason": "success"}


@pytest.mark.parametrize("task", ["Treechop", "Navigate", "Harvest", "Obtain", "ObtainDiamond", "Sandbox"])
def test_a_time_limit_truncates_on_its_tick(task):
    player = Player(make(task, max_ticks=7))
    player.do(ticks=20)
    assert (player.truth.tick, player.terminated, player.truncated, player.info["success"]) == (7, False, True, False)
    assert player.info["stop_reason"] == "time_limit"


@pytest.mark.parametrize("task", ["Treechop", "Navigate", "Harvest", "Obtain", "ObtainDiamond", "Survive", "Sandbox"])
def test_death_terminates_and_names_its_cause(task):
    player = Player(make(task), scene(pos=[0.5, 110, 0.5]))
    player.do(ticks=100)
    assert (player.terminated, player.truncated, player.info["success"]) == (True, False, False)
    assert player.info["stop_reason"] == "death: fall"


def test_lasting_is_success_in_survive():
    assert Player(make("Survive")).mission.max_ticks == 72_000
    player = Player(make("Survive", max_ticks=10))
    player.do(ticks=20)
    assert (player.terminated, player.truncated, player.last_reward, player.info["success"]) == (True, False, 1, True)
    assert player.mission.survive
    assert player.mission.mobs


@pytest.mark.parametrize("seed", range(12))
def test_navigates_target_is_a_dry_place_to_stand(seed):
    player = Player(make("Navigate"), seed=seed)
    (x, y, z), home = player.mission.target, player.mission.home
    feet, head = player.truth.state_at(x, y, z), player.truth.state_at(x, y + 1, z)
    assert CUBE[player.truth.state_at(x, y - 1, z)]
    assert not (SOLID | FLUID)[[feet, head]].any()
    assert 48 <= math.hypot(x - home[0], z - home[2]) <= 82
    assert player.obs["compass"] == pytest.approx(np.subtract((x, y, z), home))


@pytest.mark.parametrize("dense", [False, True])
def test_navigate_pays_on_arrival(dense):
    player = Player(make("Navigate", distance=12, dense=dense), scene())
    start = math.dist(player.truth.pos, player.mission.target)
    player.walk_to(*player.mission.target[::2])
    assert player.info["success"]
    assert player.reward == pytest.approx(100 + dense * (start - math.dist(player.truth.pos, player.mission.target)))


def test_navigate_says_so_if_there_is_nowhere_to_go():
    with pytest.raises(HewerError, match="no dry ground"):
        Player(make("Navigate"), {"scene": [at((0, 63, 0), "stone")]})


def test_obtain_counts_a_group_and_needs_the_whole_count():
    player = Player(make("Obtain", item="Planks", count=8), scene(inventory={"oak_log": 1, "birch_log": 1}))
    player.command("craft oak_planks")
    assert not player.terminated
    player.command("craft birch_planks")
    assert (player.terminated, player.reward, player.mission.items) == (True, 1, {"planks": 8})


def test_obtain_sees_a_goal_that_is_met_from_the_start():
    player = Player(make("Obtain", item="stick"), scene(inventory={"stick": 1}))
    player.do()
    assert player.info["success"]


def test_milestones_pay_once_each_in_any_order():
    assert sum(MILESTONES.values()) == 1571
    env = make("ObtainDiamond", mobs=False)
    player = Player(env, scene(inventory={"furnace": 1}, entities=drops("iron_ore", "oak_log", "birch_log", "diamond")))
    player.walk_to(0.5, 11.5)
    assert player.reward == 64 + 1
    player.walk_to(0.5, 15.5)
    assert (player.last_reward, player.terminated) == (1024, True)
    assert player.info["success"] is player.info["success_within_18000"] is True


def test_a_late_diamond_is_success_but_not_by_minerls_clock():
    player = Player(
        make("ObtainDiamond", mobs=False), scene(at((0, 64, 2), "diamond_ore"), inventory={"iron_pickaxe": 1})
    )
    player.do(ticks=18_000)
    player.fetch(0, 64, 2)
    assert (player.info["success"], player.info["success_within_18000"]) == (True, False)


def test_a_sandbox_has_no_clock_and_no_mobs_but_those_placed():
    player = Player(make("Sandbox", time=15_000))
    player.do(ticks=600)
    assert player.mission.max_ticks is None
    assert player.truth.entities == []
    placed = Player(player.env, scene(entities=[{"type": "cow", "pos": [3, 64, 3]}]))
    assert [entity.type for entity in placed.truth.entities] == ["cow"]


def test_start_sets_defaults_that_a_reset_can_override():
    env = make("Treechop", start={"inventory": {"stone_axe": 1}, "time": 6000})
    assert Player(env).truth.inventory == {"stone_axe": 1}
    player = Player(env, {"inventory": {}})
    assert (player.truth.inventory, player.truth.time) == ({}, 6000)
