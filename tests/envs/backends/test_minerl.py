import json
import re
import subprocess
import sys
import time

import gymnasium as gym
import psutil
import pytest

import hewer
from hewer.cli.main import main
from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.blocks import any_of
from hewer.core.errors import HewerError, SetupError
from hewer.core.percept import Percept
from hewer.core.rules import ITEM
from hewer.envs.backends import requirements
from hewer.eval.runner import run_episode
from hewer.wrappers import StateObservation
from tests.envs.backends.waiting import eventually

pytestmark = pytest.mark.slow


def gone(pids):
    def running():
        return [one for one in psutil.process_iter(["status"]) if one.pid in pids and one.info["status"] != "zombie"]

    return bool(pids) and eventually(lambda: not running())


def played(env, action, most=100):
    for _ in range(most):
        step = env.step(action)
        if step[2] or step[3]:
            break
    return step


@pytest.mark.parametrize("flavour", ["1.0", "0.4"])
def test_state_is_refused_before_anything_is_launched(standin, flavour):
    with pytest.raises(HewerError, match="minerl backend serves obs='pixels', not 'state'"):
        gym.make("hewer/Treechop-v0", backend=standin(flavour), obs="state")
    with pytest.raises(HewerError, match="not 'state'"):
        StateObservation(gym.make("hewer/Treechop-v0", backend=standin(flavour))).observation({})
    assert standin.saw("java") == []


def test_with_no_minerl_it_says_what_to_install():
    with pytest.raises(HewerError, match="serves obs='pixels', not 'state'"):
        gym.make("hewer/Treechop-v0", backend="minerl", obs="state")
    with pytest.raises(HewerError, match="neither MineRL nor MineStudio; install"):
        gym.make("hewer/Treechop-v0", backend="MineRL")
    with pytest.raises(HewerError, match="no Python interpreter"):
        gym.make("hewer/Treechop-v0", backend={"kind": "minerl", "python": "/nowhere/python"})


@pytest.mark.parametrize("flavour", ["1.0", "0.4", "minestudio"])
def test_our_judge_pays_from_its_inventory_and_each_reset_is_seeded(standin, flavour):
    with gym.make("hewer/Treechop-v0", backend=standin(flavour), logs=2, actions="minerl") as env:
        for seed in (5, 6):
            env.reset(seed=seed)
            steps = [env.step({"attack": True}) for _ in range(20)]
            assert sum(step[1] for step in steps) == 2 and steps[-1][2:4] == (True, False) and steps[-1][4]["success"]
        assert Percept(steps[-1][0]).inventory == {"iron_axe": 1, "oak_log": 2} and steps[-1][0]["look"][0] == -10
    assert standin.saw("seed") == [5, 6] and gone(standin.saw("java"))


@pytest.mark.parametrize(
    ("seed", "cause"),
    [(91, "game error: .*timed out"), (92, "game error: TypeError"), (93, "game hung"), (94, "game crashed: .*code 9")],
)
def test_a_failure_truncates_with_its_cause_and_the_game_is_restarted(standin, seed, cause):
    with gym.make("hewer/ObtainDiamond-v0", backend=standin(step_timeout=6)) as env:
        env.reset(seed=seed)
        good = played(env, Action(keys.FORWARD), 19)[0]
        obs, reward, terminated, truncated, info = env.step(NOOP)
        assert (reward, terminated, truncated, info["success"]) == (0, False, True, False)
        assert re.match(cause, info["stop_reason"]) and all((obs[key] == good[key]).all() for key in good)
        assert info["setup_fault"] == info["stop_reason"] and gone(standin.saw("java")) and env.step(NOOP)[3]
        env.reset(seed=1)
        assert "setup_fault" not in played(env, NOOP, 25)[4] and len(standin.saw("java")) == 2


@pytest.mark.parametrize("flavour", ["1.0", "0.4", "minestudio"])
@pytest.mark.parametrize("seed", [95, 98], ids=["seen dead", "already respawned"])
def test_a_death_terminates_and_the_game_is_not_stepped_after_it(standin, flavour, seed):
    with gym.make("hewer/Treechop-v0", backend=standin(flavour)) as env:
        home = env.reset(seed=seed)[1]["mission"].home
        obs, _, terminated, truncated, info = played(env, NOOP)
        assert (terminated, truncated) == (True, False) and "setup_fault" not in info and Percept(obs).pos == home
        assert env.step(NOOP)[4]["stop_reason"].startswith("death") and "hard difficulty" in env.unwrapped.about
    assert len(standin.saw("action")) == 20


def test_the_old_game_shows_every_item_so_a_diamond_wins(standin):
    with gym.make("hewer/ObtainDiamond-v0", backend=standin("0.4"), start={"inventory": {"birch_log": 2}}) as env:
        env.reset(seed=99)
        obs, *_, info = played(env, NOOP)
    found = {"diamond": 1, "dark_oak_log": 2, "sand": 3, "charcoal": 4, "granite": 5, "lapis_lazuli": 6}
    assert info["success"] and Percept(obs).inventory == {"birch_log": 2, **found}


@pytest.mark.parametrize("flavour", ["1.0", "0.4", "minestudio"])
def test_digs_placings_and_kills_come_from_the_games_statistics_and_declaring_ends_it(standin, flavour):
    with gym.make("hewer/Sandbox-v0", backend=standin(flavour)) as env:
        assert "use" in env.reset(seed=99)[1]["mission"].lacks
        now = Percept(played(env, Action(keys.ATTACK), 25)[0])
        assert now.last_dig[:2] == (2, "oak_log") and now.last_place[:2] == (1, "cobblestone")
        assert now.last_kill == (2, "zombie", 0) and env.unwrapped.truth.kills == {"zombie": 2}
        _, _, terminated, _, info = env.step(Action(verb=keys.DECLARE))
        assert terminated and info["stop_reason"] == "declared impossible" and info["commands_ignored"] == 0
        assert Percept(env.reset(seed=1)[0]).last_dig is None


def test_what_the_old_game_cannot_make_or_hold_is_refused(standin):
    with pytest.raises(HewerError, match="no action that makes iron_sword"):
        gym.make("hewer/Obtain-v0", backend=standin("0.4"), item="iron_sword")
    with pytest.raises(HewerError, match="has no smooth_stone"):
        gym.make("hewer/Sandbox-v0", backend=standin("0.4"), start={"inventory": {"smooth_stone": 1}})
    for item in ("planks", "iron_pickaxe", "sand"):
        gym.make("hewer/Obtain-v0", backend=standin("0.4"), item=item).close()


@pytest.mark.parametrize("flavour", ["1.0", "0.4"])
def test_the_horizon_is_where_the_simulator_would_draw_it(standin, flavour):
    with gym.make("hewer/Sandbox-v0", backend=standin(flavour), size=(100, 100)) as env:
        env.reset(seed=0)
        column = env.step(Action(0, 20, 0))[0]["pov"][:, 50, 0]
    # Looking down by 20 degrees raises it by tan(20) / tan(35) of the upper half. A coarser frame would blur it more.
    assert abs((column > 130).sum() - 24) <= 1 and ((column > 60) & (column < 200)).sum() <= 2


def test_minestudio_without_its_engine_says_how_to_get_it(standin):
    backend, advice = standin("minestudio"), "no engine in .*MINESTUDIO_DIR.*minestudio.simulator.entry -y"
    assert requirements.needs_of("minerl", backend)["interpreter"]().startswith("MineStudio")
    standin.engine.unlink()
    with pytest.raises(HewerError, match=advice):
        requirements.needs_of("minerl", backend)["interpreter"]()
    with gym.make("hewer/Treechop-v0", backend=backend) as env, pytest.raises(SetupError, match=advice):
        env.reset(seed=0)


def test_a_reset_is_tried_in_a_new_game_and_then_given_up(standin):
    with gym.make("hewer/Treechop-v0", backend=standin(restart_every=1)) as env:
        env.reset(seed=97)
        env.reset(seed=1)
        assert len(standin.saw("java")) == 3
        with pytest.raises(SetupError, match=r"would not start .*did not answer"):
            env.reset(seed=96)
    assert gone(standin.saw("java"))


def test_no_java_is_left_when_the_parent_is_killed_in_the_middle_of_a_hang(standin):
    script = f"""
import gymnasium, hewer
env = gymnasium.make("hewer/Treechop-v0", backend={standin()}, actions="minerl")
env.reset(seed=93)
while True: env.step({{}})"""
    parent, deadline = subprocess.Popen([sys.executable, "-c", script]), time.monotonic() + 120
    while len(standin.saw("action")) < 20:
        assert parent.poll() is None and time.monotonic() < deadline
        time.sleep(0.1)
    family = [one.pid for one in psutil.Process(parent.pid).children(recursive=True)]
    parent.kill()
    parent.wait()
    assert standin.saw("java")[0] in family and gone(family)


def test_commands_become_what_each_version_has(standin):
    start = {"inventory": {"oak_log": 1, "stone_axe": 1, "dirt": 2}}
    actions = [Action(verb=keys.EQUIP, item=ITEM["stone_axe"]), Action(verb=keys.CRAFT, item=ITEM["oak_planks"])]
    with gym.make("hewer/Sandbox-v0", backend=standin("0.4"), start=start) as env:
        env.reset(seed=0)
        obs, *_, info = [env.step(one) for one in (*actions, Action(keys.HOTBAR_1 << 2 | keys.USE))][-1]
    assert standin.saw("action") == [{"equip": "stone_axe"}, {"craft": "planks"}, {"equip": "air", "place": "dirt"}]
    assert Percept(obs).count("oak_planks") == 4 and info["commands_ignored"] == 0
    with gym.make("hewer/Sandbox-v0", backend=standin("1.0"), start=start) as env:
        env.reset(seed=0)
        obs, *_, info = [env.step(one) for one in actions][-1]
    assert standin.saw("action")[3:] == [{"hotbar.2": 1}, {}] and Percept(obs).held == "stone_axe"
    assert info["commands_ignored"] == 1


def test_what_a_version_cannot_do_is_refused_before_the_first_tick(standin):
    with gym.make("hewer/Obtain-v0", backend=standin(), item="stick") as env:
        agent = hewer.make_agent(env.observation_space, env.action_space, controller="visual")
        with pytest.raises(SetupError, match="no way to craft"):
            run_episode(env, agent, 0)
        for options in ({"time": 6000}, {"scene": []}, {"snapshot": b"x"}):
            with pytest.raises(HewerError, match="cannot"):
                env.reset(options=options)
    with pytest.raises(HewerError, match="Navigate cannot be judged"):
        gym.make("hewer/Navigate-v0", backend=standin())
    assert standin.saw("action") == []


def test_harvest_is_judged_by_where_the_player_was_when_a_block_broke(standin):
    with gym.make("hewer/Harvest-v0", backend=standin(), logs=1, protect_radius=3) as env:
        env.reset(seed=0)
        played(env, Action(keys.FORWARD), 25)
        played(env, Action(keys.ATTACK), 10)
        env.step(Action(0, 0, 180))
        assert played(env, Action(keys.FORWARD))[4]["success"]
        env.reset(seed=0)
        assert played(env, Action(keys.ATTACK), 10)[4]["protected_removed"] == 1


def test_minestudios_voxels_stay_put_as_the_player_moves(standin):
    with gym.make("hewer/Sandbox-v0", backend=standin("minestudio"), obs="state") as env:
        env.reset(seed=0)
        now = Percept(played(env, Action(keys.FORWARD), 15)[0])
        assert env.unwrapped.truth.block_at(104, 64, -195) == "bedrock" and now.shows(any_of("bedrock"), 16) == 1
        assert [mob.kind for mob in now.hostiles] == ["zombie"]


def test_the_backend_is_the_only_key_to_change_and_results_name_it(standin, tmp_path, monkeypatch):
    monkeypatch.setenv("HEWER_MINERL_PYTHON", standin()["python"])
    sets = ["env.obs=pixels", "agent.controller=visual", "env.max_ticks=30", "env.backend=minerl"]
    with pytest.raises(SystemExit) as ending:
        main(["run", "treechop", "--seeds", "90:92", "--out", str(tmp_path / "run"), *(f"--set={one}" for one in sets)])
    rows = [json.loads(line) for line in (tmp_path / "run/episodes.jsonl").read_text().splitlines()]
    # The second world's game fails, which stops the run and is not counted against the agent.
    assert ending.value.code == 2 and [row["stop_reason"] for row in rows] == ["time_limit"]
    assert rows[0]["backend"] == "minerl" and gone(standin.saw("java"))
    with pytest.raises(SystemExit) as ending:
        main(["run", "treechop", "--seeds", "90:91", "--out", str(tmp_path / "run"), *(f"--set={one}" for one in sets)])
    assert ending.value.code == 0 and "simulator" not in (tmp_path / "run/report.html").read_text()
    assert (tmp_path / "run/videos/seed-90.mp4").exists()


@pytest.mark.parametrize("ready", [True, False])
def test_doctor_says_what_to_install_or_runs_the_contract(standin, monkeypatch, capsys, ready):
    monkeypatch.setattr(requirements, "_version", lambda *_: "1.8.0" if ready else "17.0.2")
    sets = [f"--set=env.backend.python={standin()['python']}"] if ready else []
    monkeypatch.setenv("DISPLAY", ":9" * ready)
    with pytest.raises(SystemExit) as ending:
        main(["doctor", "--backend", "minerl", *sets])
    said = capsys.readouterr().out
    wanted = ["MineRL 1.0", "positive is right and down"] if ready else ["JDK 8", "xvfb", "pip install git", "not run"]
    assert ending.value.code == (not ready) and all(words in said for words in wanted)
