import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import psutil
import pytest

import hewer
from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.errors import HewerError, SetupError
from hewer.core.options import Collect, Place
from hewer.core.percept import Percept
from hewer.core.rules import ITEM
from hewer.eval.reports.live_view import Shown
from hewer.eval.runner import run_episode
from hewer.runtime import stopwatch
from hewer.ui.dashboard import mission_control
from tests.browser import chromium
from tests.envs.backends.waiting import eventually, until
from tests.squid import GROUND, Squid, box, harvest
from tests.stage import Listed

pytestmark = [pytest.mark.slow, pytest.mark.network]  # Node's packages are installed on first use


def joined(squid, x, obs="state", **start):
    env = gym.make("hewer/Sandbox-v0", obs=obs, backend=squid.backend())
    env.reset(seed=0, options={"pos": [x + 0.5, GROUND, 60.5], "yaw": 0, "pitch": 0, **start})
    env.name = env.unwrapped.game.username
    return env


def test_three_bots_at_once_leave_a_walled_home_fell_a_tree_and_come_back(squid):
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda seed: harvest(squid, seed), range(1_000_000, 1_000_003)))
    assert [(seen, result.stop_reason) for seen, result in outcomes] == [(True, "success")] * 3


def test_it_sees_other_players_and_mobs_and_draws_them(squid):
    with joined(squid, -40, "both") as env:
        alone = env.step(NOOP)[0]["pov"]
        squid.ask("summon", ["zombie", [-45.5, GROUND, 70.5]])

        def both_are_there(step):
            seen = Percept(step[0]).entities
            return any(e.kind == "player" and e.distance < 3.5 for e in seen) and any(e.kind == "zombie" for e in seen)

        with joined(squid, -40, pos=[-39.5, GROUND, 63.5]):
            obs = until(env, NOOP, both_are_there)[0]
        assert Percept(obs).hostiles[0].kind == "zombie" and np.mean(obs["pov"] != alone) > 0.02
        assert "reconstruction" in env.unwrapped.about


def test_mission_control_shows_an_episode_on_the_server_and_its_ending(squid):
    labels = {"world": "a server", "planner": "rules", "controller": "scripted", "observations": "state", "assists": []}
    env = gym.make("hewer/Treechop-v0", obs="state", backend=squid.backend(), logs=1, max_ticks=20)
    with env, mission_control(port=0) as (control, address), chromium() as page:
        agent = hewer.make_agent(env.observation_space, env.action_space)
        shown = Shown(env, agent, labels, control, "seed 0")
        shown.end(run_episode(shown, agent, 0, {"pos": [-19.5, GROUND, 60.5]}))
        control.end_run("finished")
        page.goto(address)
        page.wait_for_selector("#ending:has-text('ran out of time')")
        page.wait_for_selector("#view[data-frames]")
        place = " ".join(str(math.floor(round(part, 1))) for part in env.unwrapped.truth.pos)
        assert "0 of 1" in page.inner_text("#lines") and place in page.inner_text(".card") and not page.problems


def test_an_unknown_block_is_solid_and_never_broken(squid):
    squid.ask("build", [box((-81, GROUND, 62), (-79, GROUND + 1, 62), "slime_block")])  # which a touch would break
    with joined(squid, -80) as env:
        until(env, NOOP, lambda step: Percept(step[0]).aim.cell)
        for _ in range(25):
            now = Percept(env.step(Action(keys.ATTACK | keys.FORWARD))[0])
        assert now.aim.cell == (-80, GROUND + 1, 62) and squid.ask("player", env.name)["dug"] == []


def test_it_digs_and_places_by_the_same_options(squid):
    with gym.make("hewer/Sandbox-v0", obs="state", backend=squid.backend(), max_ticks=400) as env:
        options = [Place("cobblestone", -120, GROUND, 63), Collect("dirt")]
        agent = hewer.make_agent(env.observation_space, env.action_space, Listed(options))
        result = run_episode(
            env, agent, 0, {"pos": [-119.5, GROUND, 60.5], "inventory": {"cobblestone": 2, "iron_shovel": 1}}
        )
        assert [(d["status"], d["verdict"]) for d in result.decisions] == [("succeeded", True)] * 2
        assert squid.ask("block", [-120, GROUND, 63]) == "cobblestone"
        assert squid.ask("player", env.unwrapped.game.username)["inventory"]["dirt"] == 1


def test_a_command_that_cannot_be_done_does_nothing(squid):
    with joined(squid, -160, inventory={"coal": 2, "iron_ore": 1}) as env:
        for verb in (keys.CRAFT, keys.SMELT, keys.FUEL, keys.GIVE, keys.DEPOSIT, keys.WITHDRAW, keys.EQUIP):
            obs, _, _, truncated, info = env.step(Action(verb=verb, item=ITEM["iron_ore"]))
            assert not truncated and Percept(obs).inventory == {"coal": 2, "iron_ore": 1}
        assert Percept(obs).held == "iron_ore" and env.unwrapped.truth.tick - info["late_ticks"] < 40


@pytest.mark.parametrize(
    ("blow", "ending"), [("kick", (False, True, "kicked: Out you go")), ("kill", (True, False, "death: unknown"))]
)
def test_a_kick_and_a_death_are_reported_as_such_and_it_can_start_again(squid, blow, ending):
    with joined(squid, -200) as env:
        squid.ask(blow, env.name)
        *_, terminated, truncated, info = until(env, NOOP)
        assert (terminated, truncated, info["stop_reason"]) == ending
        assert info.get("setup_fault") == (info["stop_reason"] if blow == "kick" else None)
        env.reset(seed=1)
        assert env.step(NOOP)[2:4] == (False, False) and env.unwrapped.truth.health == 20


def test_a_lost_connection_is_reported_as_such(squid):
    doomed = Squid()
    with joined(doomed, 0) as env:
        doomed.close()
        info = until(env, NOOP)[4]
        assert info["stop_reason"].startswith("connection lost") and info["setup_fault"] == info["stop_reason"]
        with pytest.raises(SetupError, match=r"cannot play on 127\.0\.0\.1.*ECONNREFUSED"):
            env.reset()


@pytest.mark.parametrize("fate", ["suspend", "kill"])
def test_the_keys_are_released_if_python_hangs_or_dies(squid, fate):
    script = f"""
import gymnasium, hewer
env = gymnasium.make("hewer/Sandbox-v0", obs="state", actions="minerl", backend={squid.backend(username=fate)})
env.reset()
for tick in range(10**6):
    env.step({{"forward": 1, "sprint": 1}})
    if tick == 10: print(flush=True)"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as python:
        try:
            assert python.stdout.readline()
            getattr(psutil.Process(python.pid), fate)()
            if fate == "kill":
                eventually(lambda: squid.ask("player", fate) is None)
                return
            before = squid.ask("player", fate)
            after = eventually(lambda: (now := squid.ask("player", fate))["still"] >= before["still"] + 2 and now)
            assert math.dist(before["pos"], after["pos"]) < 6
        finally:
            python.kill()


def test_a_python_that_is_late_is_counted_and_sees_the_present(squid):
    with joined(squid, -240) as env:
        env.step(NOOP)
        before = squid.ask("player", env.name)["still"]
        eventually(lambda: squid.ask("player", env.name)["still"] >= before + 2)
        info = env.step(NOOP)[4]
        assert info["late_ticks"] >= 1 and env.unwrapped.truth.tick == info["late_ticks"] + 2


def test_a_player_that_is_left_alone_in_water_comes_up_for_air(squid):
    squid.ask("build", [box((-362, 1, 58), (-357, GROUND - 1, 63), "water")])
    with joined(squid, -360) as env:
        until(env, NOOP, lambda _: squid.ask("player", env.name)["pos"][1] < 2)
        eventually(lambda: squid.ask("player", env.name)["pos"][1] > GROUND - 1)


def test_a_world_that_ran_on_through_an_outage_is_a_fault_of_the_setup(squid):
    with joined(squid, -280) as env:
        stopwatch.forgive(10)
        *_, truncated, info = env.step(NOOP)
        assert "ran on for" in info["setup_fault"] and not truncated and "setup_fault" not in env.step(NOOP)[4]


def test_ground_that_hewer_cannot_see_is_a_fault_of_the_setup(squid):
    squid.ask("build", [box((-401, 139, 59), (-399, 139, 61), "stone")])
    with joined(squid, -400) as env:
        assert "setup_fault" not in env.step(NOOP)[4]
        squid.ask("teleport", [env.name, [-399.5, 141, 60.5]])
        assert "height 140" in until(env, NOOP, lambda step: "setup_fault" in step[4])[4]["setup_fault"]


def test_a_kick_stops_an_evaluation_and_is_not_the_agents_failure(squid):
    with gym.make("hewer/Treechop-v0", obs="state", backend=squid.backend(username="Kicked")) as env:
        agent = hewer.make_agent(env.observation_space, env.action_space)
        act = agent.act
        agent.act = lambda obs: (squid.ask("kick", "Kicked"), act(obs))[1]
        with pytest.raises(SetupError, match="kicked: Out you go"):
            run_episode(env, agent, 0)


def test_an_operator_starts_each_episode_afresh(squid):
    with joined(squid, -320, inventory={"coal": 2}) as env:
        truth = env.unwrapped.truth
        squid.ask("hurt", env.name)
        until(env, NOOP, lambda _: truth.health < 20)
        env.reset(options={"inventory": {"stick": 1}, "time": 18_000})
        assert truth.inventory == {"stick": 1} and truth.health == 20 and truth.time >= 18_000


def test_a_start_that_the_server_does_not_set_is_refused(squid):
    env = gym.make("hewer/Sandbox-v0", obs="state", backend=squid.backend(username="Guest"))
    with env, pytest.raises(SetupError, match="did not carry out /time; is Guest an operator"):
        env.reset(options={"time": 12_000})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"backend": {"kind": "mineflayer", "prot": 1}}, "did you mean 'port'"),
        ({"backend": {"kind": "mineflayer", "username": "a b; /op me"}}, "username"),
        ({"backend": {"kind": "mineflayer", "operator": True}}, "needs a username"),
        ({"backend": {"port": 1}}, "need a 'kind'"),
        ({"backend": "mineflayer", "start": {"inventory": {"dirt": 1}}}, "operator"),
        ({"backend": "mineflayer", "start": {"scene": []}}, "on the server"),
    ],
)
def test_bad_settings_are_refused_before_joining(settings, message):
    with pytest.raises(HewerError, match=message):
        gym.make("hewer/Sandbox-v0", **settings)
