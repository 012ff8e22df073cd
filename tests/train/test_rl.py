"""The stage `rl`: each learner learns, keeps to its budget, resumes exactly, and leaves something that plays."""

import json

import gymnasium as gym
import pytest
import torch
from safetensors.torch import load_file

from hewer import make_agent, read_run
from hewer.core.errors import HewerError
from hewer.eval.achievements import score
from hewer.eval.achievements.log import FILE
from hewer.eval.runner import run_episode
from hewer.policies.plain import read_plain
from hewer.storage.jsonl import read_rows
from hewer.train.stages import load_training, run_training
from tests.cli.test_commands import hewer
from tests.envs.kit import box, scene

BRIEF = {
    "random": ["worlds=2", "budget=800", "env.max_ticks=300", "env.start={inventory: {oak_log: 4}}"],
    "compact": ["worlds=2", "steps=25", "batch=25", "budget=800", "env.max_ticks=120"],
    "image": ["worlds=2", "steps=25", "batch=25", "budget=800", "env.max_ticks=120", "env.size=32"],
    "options": ["steps=4", "batch=4", "budget=2400", "env.max_ticks=500"],
    "rules": ["budget=800", "env.max_ticks=200"],
}


def train(learner, out, *sets, **more):
    return run_training(*load_training(f"achievements-{learner}", sets), out, **more)


class Killed(Exception):
    pass


def kill(what, done, total):
    if done:
        raise Killed


def curves(folder):
    rows = map(json.loads, (folder / "curves.jsonl").read_text().splitlines())
    return [{key: value for key, value in row.items() if not key.endswith("_seconds")} for row in rows]


@pytest.mark.parametrize("learner", BRIEF)
def test_it_resumes_exactly_in_the_middle_of_episodes(learner, tmp_path):
    sets = ["rounds=2", *BRIEF[learner]]
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    figures = train(learner, whole, *sets)
    with pytest.raises(Killed):
        train(learner, parts, *sets, progress=kill)
    with pytest.raises(HewerError, match="other settings"):
        train(learner, parts, *sets, "seed=1")
    for _ in range(2):
        train(learner, parts, *sets)
        assert read_rows(whole / FILE) == read_rows(parts / FILE) and curves(whole) == curves(parts)
    rows = read_rows(whole / FILE)
    assert sum(row["length"] for row in rows) == figures["ticks"] == rows[-1]["ticks"]
    assert all(row["stop_reason"] in ("time_limit", "unfinished") for row in rows)
    assert min(row["seed"] for row in rows) >= 1_000_000 and len({row["seed"] for row in rows}) == len(rows)
    assert score(whole, load_training(f"achievements-{learner}", sets)[1].budget).mean == pytest.approx(
        figures["score"], abs=1e-4
    )
    if "policy" in figures:
        first, second = (load_file(folder / figures["policy"].name) for folder in (whole, parts))
        assert all(torch.equal(first[key], second[key]) for key in first)


def test_a_log_is_never_replaced_or_passed_off_when_it_has_lost_rows(tmp_path):
    train("random", tmp_path, *BRIEF["random"], "rounds=1")
    (tmp_path / FILE).write_text("")
    with pytest.raises(HewerError, match="missing or cut short"):
        train("random", tmp_path, *BRIEF["random"], "rounds=1")
    (tmp_path / "checkpoint.safetensors").unlink()
    with pytest.raises(HewerError, match="other settings"):
        train("random", tmp_path, *BRIEF["random"], "rounds=1", "seed=1")


@pytest.mark.parametrize(("sees", "obs"), [("compact", "state"), ("image", "pixels")])
def test_a_folder_that_was_trained_on_an_option_is_its_controller(sees, obs, tmp_path):
    train(sees, tmp_path, "env.id=Option", "env.option=go_to", "worlds=2", "steps=4", "batch=8", "budget=32")
    env = gym.make("hewer/Option-v0", option="go_to", obs=obs, max_ticks=8)
    agent = make_agent(env.observation_space, env.action_space, "given", {"kind": "sb3", "model": str(tmp_path)})
    assert list(agent.controller.options) == ["go_to"]
    assert run_episode(env, agent, 0).ticks == 8


def rise(folder):
    """The mean reward of the first fifth of the episodes, and that of the last."""
    rewards = [row["reward"] for row in read_rows(folder / FILE) if row["stop_reason"] != "unfinished"]
    fifth = len(rewards) // 5
    return sum(rewards[:fifth]) / fifth, sum(rewards[-fifth:]) / fifth


@pytest.mark.parametrize("learner", ["compact", "image"])
def test_ppo_learns_to_chop_and_its_folder_plays(learner, tmp_path):
    start = scene(box((-12, 64, 2), (12, 65, 20), "oak_log"))
    env = {"id": "hewer/Treechop-v0", "obs": learner, "actions": "discrete", "repeat": 4, "size": [32, 32]}
    env |= {"max_ticks": 160, "start": start}
    sets = ["worlds=8", "steps=20", "batch=80", "epochs=3", "gamma=0.9", "learning_rate=0.003", "rounds=1"]
    train(learner, tmp_path, f"env={json.dumps(env)}", "budget=24000", *sets)
    before, after = rise(tmp_path)
    assert after > 1.8 * before
    policy, card = read_plain(tmp_path)
    played = gym.make(**{key: card["env"][key] for key in env})
    obs, _ = played.reset(seed=0)
    total = 0
    torch.manual_seed(0)
    for _ in range(40):
        obs, reward, *_ = played.step(policy.predict(obs)[0])
        total += reward
    assert total > 1.8 * before


def test_a_planner_is_learned_and_then_plans_in_an_eval(tmp_path):
    crafts = ("crafting_table", "stick", "bowl", "chest", "wooden_sword", "wooden_shovel", "wooden_pickaxe")
    options = [{"option": "craft", "item": item} for item in crafts]
    env = {"id": "hewer/Obtain-v0", "item": "wooden_pickaxe", "max_ticks": 20}
    env["start"] = scene(inventory={"oak_planks": 11})
    sets = [f"env={json.dumps(env)}", f"options={json.dumps(options)}", "steps=48", "batch=24", "rounds=1"]
    train("options", tmp_path / "run", "budget=2400", "learning_rate=0.003", *sets)
    before, after = rise(tmp_path / "run")
    assert before < 0.45 and after > 0.65
    planner = f"agent.planner={{kind: learned, policy: {tmp_path / 'run'}}}"
    arguments = ["--set", planner, "--set", sets[0], "--seeds", "0:6", "--workers", "1", "--set", "videos=0"]
    assert hewer("eval", "obtain", *arguments, "--out", tmp_path / "eval") == 0
    episodes = read_run(tmp_path / "eval").episodes
    assert sum(episode.success for episode in episodes) >= 3 and episodes[0].planner == "learned"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["achievements-image", "--set", "learner=pp0"], "unknown learner"),
        (["achievements-image", "--set", "env.size=16"], "at least 32 by 32"),
        (["achievements-random", "--set", "env.actions=minerl"], "cannot give a dict"),
        (["achievements-options", "--set", "options=[colect]"], "did you mean 'collect'"),
        (["achievements-rules", "--set", "env.id=Sandbox"], "cannot play this task"),
    ],
)
def test_bad_input_gets_one_line(arguments, message, tmp_path, capsys):
    assert hewer("train", *arguments, "--out", tmp_path) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
