"""The log of training episodes, Crafter's score of it, and the published baselines."""

import json
import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from hewer.cli.score import score as score_command
from hewer.core.action import NOOP
from hewer.core.errors import HewerError
from hewer.envs.tasks.achievements import ACHIEVEMENTS
from hewer.eval.achievements import BUDGET, EpisodeLog, baselines, published, score
from hewer.eval.achievements.log import FILE
from hewer.storage.jsonl import read_rows, write_rows

ID = "hewer/Achievements-v0"
BRIEF = {"obs": "compact", "actions": "discrete", "repeat": 4, "max_ticks": 12}


def run(folder, *episodes, ticks=BUDGET):
    """Writes a log of (ticks, achievements) pairs."""
    rows = [{"ticks": end, "stop_reason": "time_limit", "achievements": list(names)} for end, names in episodes]
    rows.append({"ticks": ticks, "stop_reason": "unfinished", "achievements": list(ACHIEVEMENTS)})
    write_rows(folder / FILE, [{"version": 1, "seed": 1_000_000, **row} for row in rows])
    return folder


def test_the_score_is_crafters_and_counts_only_episodes_that_ended_within_the_budget(tmp_path):
    episodes = [(10, ["collect_log", "collect_dirt"]), (BUDGET, ["collect_log"]), (BUDGET + 1, ACHIEVEMENTS)]
    result = score(run(tmp_path, *episodes, ticks=BUDGET + 9))
    assert result.mean == pytest.approx((101 * 51) ** (1 / len(ACHIEVEMENTS)) - 1)
    assert (result.rates["collect_log"], result.rates["collect_dirt"], result.rates["craft_torch"]) == (100, 50, 0)
    assert (result.reward, result.episodes, result.interval) == (1.5, 2, None)
    assert score(run(tmp_path, (5, ACHIEVEMENTS))).mean == pytest.approx(100)
    assert score(run(tmp_path, (5, []))).mean == 0


def test_the_interval_is_over_training_seeds(tmp_path):
    for n in (20, 21, 22):
        run(tmp_path / str(n), (5, ACHIEVEMENTS[:n]))
    result = score(tmp_path)
    each = [101 ** (n / len(ACHIEVEMENTS)) - 1 for n in (20, 21, 22)]
    half = 4.303 * np.std(each, ddof=1) / math.sqrt(3)
    assert result.scores == pytest.approx(each)
    assert result.interval == pytest.approx((np.mean(each) - half, np.mean(each) + half), abs=0.01)
    assert not result.shortfalls and score([str(tmp_path / str(n)) for n in (20, 21, 22)]).mean == result.mean


def test_a_result_says_what_it_lacks_of_the_protocol(tmp_path):
    short = run(tmp_path / "short", (5, []), ticks=1000)
    whole = run(tmp_path / "whole", (5, []), (2000, ACHIEVEMENTS))
    assert str(score([short, whole])).endswith("; 2 of 3 training seeds; 1,000 ticks, not 4,000,000")
    assert score([short, whole]).mean == 0
    log = EpisodeLog()
    env = log.wrap(gym.make(ID, start={"inventory": {"iron_pickaxe": 1}}, **BRIEF))
    env.reset(seed=1_000_000, options={"time": 0})
    for _ in range(3):
        env.step(0)
    assert "the task was altered (inventory, max_ticks, time)" in score(log).shortfalls


def test_bad_input_is_refused_in_a_line(tmp_path):
    with pytest.raises(HewerError, match=f"there is no {FILE}"):
        score(tmp_path)
    with pytest.raises(HewerError, match="no run to score"):
        score([])
    with pytest.raises(HewerError, match="no episode that ended"):
        score(run(tmp_path))
    with pytest.raises(HewerError, match="did you mean 'collect_log'"):
        score(run(tmp_path, (5, ["colect_log"])))
    with pytest.raises(HewerError, match="log of another run"):
        EpisodeLog(tmp_path)
    write_rows(tmp_path / FILE, [{"version": 1, "seed": 0, "ticks": 5}])
    with pytest.raises(HewerError, match="a task other than"):
        score(tmp_path)
    with pytest.raises(HewerError, match=r"wrappers=\[log.wrap\]"):
        EpisodeLog().wrap(gym.make_vec(ID, 2, "sync", **BRIEF))
    with pytest.raises(HewerError, match="another process"):
        pickle.dumps(EpisodeLog().wrap)


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_log_counts_every_tick_and_episode_of_a_batch(native, mode, tmp_path):
    log = EpisodeLog(tmp_path)
    if native:
        envs = log.wrap(gym.make_vec(ID, 2, autoreset_mode=mode, **BRIEF))
    else:
        envs = gym.make_vec(ID, 2, "sync", {"autoreset_mode": mode}, [log.wrap], **BRIEF)
    envs.reset(seed=1_000_000)
    for _ in range(9 if mode is AutoresetMode.NEXT_STEP else 7):
        truncated = envs.step(np.zeros(2, int))[3]
        if mode is AutoresetMode.DISABLED and truncated.any():
            envs.reset(options={"reset_mask": truncated})
    envs.close()
    assert log.ticks == 56 and read_rows(tmp_path / FILE) == log.rows
    assert [(row["length"], row["stop_reason"]) for row in log.rows] == [(12, "time_limit")] * 4 + [
        (4, "unfinished")
    ] * 2
    assert [row["ticks"] for row in log.rows[1::2]] == [24, 48, 56]
    seeds = [row["seed"] for row in log.rows]
    assert seeds[:2] == [1_000_000, 1_000_001] and len(set(seeds)) == 6
    assert EpisodeLog(tmp_path, resume=True).ticks == 56


def test_an_episode_that_is_abandoned_counts_as_it_stood():
    log = EpisodeLog()
    env = log.wrap(gym.make(ID, obs="state", actions="minerl"))
    env.reset(seed=1_000_000)
    env.reset(seed=1_000_001, options={"inventory": {"oak_log": 1}})
    env.step({"command": "craft oak_planks"})
    env.reset(seed=1_000_002)
    env.step({})
    env.reset()
    first, second = log.rows
    assert (first["stop_reason"], first["achievements"], first["reward"]) == ("reset", ["craft_planks"], 1)
    assert "altered" not in second and score(log).rates["craft_planks"] == 50


def test_an_episode_that_begins_from_another_ones_snapshot_is_marked():
    log = EpisodeLog()
    env = log.wrap(gym.make(ID, obs="state"))
    env.reset(seed=1_000_000, options={"yaw": np.float64(3)})
    env.step(NOOP)
    saved = env.unwrapped.snapshot()
    env.reset(seed=1_000_000)
    env.reset(options={"snapshot": saved})
    env.step(NOOP)
    env.close()
    assert [row["altered"] for row in log.rows] == ["yaw", "snapshot"]


def test_a_baselines_file_gives_back_its_result(tmp_path, monkeypatch):
    result = score(run(tmp_path, (5, ACHIEVEMENTS[::2]), (9, ACHIEVEMENTS[-1:])))
    published.publish("random", result, {}, tmp_path)
    monkeypatch.setattr(published, "FOLDER", tmp_path)
    assert baselines()["random"].rates == result.rates


def test_the_baselines_number_the_achievements_as_the_task_does_and_the_docs_give_their_scores(pytestconfig):
    page = (pytestconfig.rootpath / "docs/achievements.md").read_text("utf-8")
    assert all(f"`{name}`" in page for name in ACHIEVEMENTS)
    for name, result in baselines().items():
        assert json.loads((published.FOLDER / f"{name}.json").read_bytes())["achievements"] == list(ACHIEVEMENTS)
        (line,) = (line for line in page.splitlines() if line.startswith(f"| `{name}` | {result.mean:.1f} "))
        assert f"| {len(result.runs)} | {result.ticks:,} |" in line


def test_the_command_scores_a_run_beside_the_baselines_and_plots_it(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    run(tmp_path, (5, ACHIEVEMENTS), (BUDGET, []))
    score_command([tmp_path], name="mine", rates=True, plot=tmp_path / "curves.svg")
    printed = capsys.readouterr().out
    assert "50.00; 1 of 3 training seeds" in printed and all(name in printed for name in baselines())
    assert "mine (1 seed)" in (tmp_path / "curves.svg").read_text("utf-8")
