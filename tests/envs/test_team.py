import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from hewer.core.action import FORWARD, Action
from hewer.core.errors import HewerError
from hewer.core.percept import Percept
from hewer.envs.team import TeamEnv
from tests.stage import box, meadow

START = {"scene": meadow(), "pos": [0.5, 64, 0.5]}


@pytest.mark.parametrize("obs", ["state", "pixels"])
def test_it_passes_pettingzoo_s_checks(obs):
    parallel_api_test(TeamEnv(3, obs=obs, max_ticks=40), num_cycles=50)
    parallel_seed_test(lambda: TeamEnv(2, obs=obs), num_cycles=10)


def test_players_see_each_other():
    env = TeamEnv(["ann", "bob"], obs="both", start=START, mobs=False)
    before = env.reset(seed=0)[0]["ann"]["pov"]
    for _ in range(15):
        observations = env.step({"bob": Action(FORWARD)})[0]
    (seen,) = Percept(observations["ann"], None).entities
    assert seen.kind == "player" and seen.pos == pytest.approx(env.truth("bob").pos, abs=1e-3)
    assert env.truth("bob").pos[2] > env.truth("ann").pos[2] + 2
    middle = np.s_[30:45, 28:36]
    assert np.abs(observations["ann"]["pov"][middle].astype(int) - before[middle]).mean() > 15


@pytest.mark.parametrize("respawn", [True, False])
def test_a_death_is_reported_and_costs_the_inventory(respawn):
    lava = box((-2, 63, 3), (2, 63, 30), "lava")
    env = TeamEnv(2, respawn=respawn, start=START | {"scene": [*meadow(), lava], "inventory": {"stick": 3}})
    env.reset(seed=0)
    for _ in range(300):
        _, _, terminated, _, infos = env.step({"player_1": Action(FORWARD)})
        if infos["player_1"]:
            break
    assert infos["player_1"] == {"died": "lava"} and terminated == {"player_0": False, "player_1": not respawn}
    assert len(env.agents) == 1 + respawn and env.truth("player_0").inventory == {"stick": 3}
    assert not respawn or (env.truth("player_1").inventory, env.truth("player_1").health) == ({}, 20)


def test_a_snapshot_goes_on_as_the_original_does():
    first, second, moves = TeamEnv(2), TeamEnv(2), {"player_0": Action(FORWARD, 0, 3), "player_1": Action(FORWARD)}
    first.reset(seed=1_000_000)
    first.step(moves)
    second.reset(options={"snapshot": first.snapshot()})
    for _ in range(40):
        first.step(moves), second.step(moves)
    assert first.snapshot() == second.snapshot()


def test_bad_settings_get_one_line():
    for arguments, words in (({"players": 9}, "players"), ({"backend": "minerl"}, "one player")):
        with pytest.raises(HewerError, match=words):
            TeamEnv(**arguments)
    env = TeamEnv(2, start=START)
    env.reset(seed=0)
    with pytest.raises(HewerError, match="player_1"):
        env.step({"player1": Action()})
