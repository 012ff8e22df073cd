"""Files written by earlier versions still open whole. Never write them again: add one for each new version."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from hewer.core import blocks, rules
from hewer.core.action import ATTACK, Action
from hewer.envs.replay import Playback, Replay
from tests.cli.test_commands import hewer as command

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Works in a copy of the folders, where they were made."""
    shutil.copytree(STORED / "version-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def rows(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_no_stored_number_has_moved():
    pinned = json.loads((STORED / "numbers.json").read_text())
    today = {"items": rules.ITEMS, "entities": rules.ENTITIES, "biomes": rules.BIOMES}
    today["block_states"] = [list(state) for state in blocks.STATES]
    for kind, names in pinned.items():
        assert list(today[kind][: len(names)]) == names


def test_a_version_1_snapshot_goes_on_from_the_middle_of_a_dig():
    env = gym.make("hewer/Harvest-v0", obs="state")
    obs, info = env.reset(options={"snapshot": (STORED / "version-1.snapshot").read_bytes()})
    truth = env.unwrapped.truth
    assert (truth.tick, truth.inventory, info["new_logs"]) == (114, {"oak_log": 5, "spruce_log": 1}, 1)
    assert truth.pos == pytest.approx((-2.36619, 71, 1.24670), abs=1e-5)
    assert obs["crosshair"][9] == pytest.approx(31 / 60)
    for _ in range(29):
        env.step(Action(ATTACK))
    assert truth.removed == ((-4, 72, 1), "spruce_log")


def test_a_version_1_replay_plays_to_its_end():
    playback = Playback(Replay.load(STORED / "version-1.replay"))
    assert list(playback)[-1] == 159
    assert playback.truth.inventory == {"oak_log": 5, "spruce_log": 2}
    assert playback.replay.info["success"] and playback.warning() is None
    assert playback.truth.last_dig.number == 2


def test_the_replays_of_runs_and_studies_reproduce_their_rows(stored, capsys):
    assert command("replay", "run", "--seed", "1", "--size", "32x32") == 0
    assert command("replay", "study", "--size", "32x32") == 0
    assert command("replay", "exploration", "--size", "32x32") == 0
    out, err = capsys.readouterr()
    assert out.count("reproduces its row") == 3 and "drifts" not in out + err


@pytest.mark.parametrize(
    ("folder", "said"),
    [
        ("run", "2 of 2"),
        ("model-run", "1 of 1"),
        ("study", "On 2 paired worlds"),
        ("exploration", "unique items"),
        ("team", "stash transfers"),
        ("dagger", "loss_buttons"),
    ],
)
def test_a_report_is_rebuilt_without_touching_the_results(stored, folder, said, capsys):
    logs = {path: path.read_bytes() for path in Path(folder).glob("*.json*")}
    Path(folder, "report.html").unlink(missing_ok=True)
    assert command("report", folder) == 0
    assert said in capsys.readouterr().out
    assert Path(folder, "report.html").exists() == (folder != "dagger")
    assert logs == {path: path.read_bytes() for path in logs}


@pytest.mark.parametrize(("name", "folder"), [("eval", "run"), ("compare", "study")])
def test_rows_without_a_fingerprint_are_kept_aside_and_played_again(stored, name, folder):
    before = rows(f"{folder}/episodes.jsonl")
    assert command(name, f"{folder}/config.yaml", "--out", folder) == 0
    assert rows(f"{folder}/superseded/1/episodes.jsonl") == before
    after = rows(f"{folder}/episodes.jsonl")
    assert len(after) == len(before) and all(row["fingerprint"] for row in after)
    assert command("report", f"{folder}/superseded/1") == 0


def test_a_team_whose_config_an_eval_replaced_goes_on(stored):
    shutil.copy("run/config.yaml", "team")
    assert command("eval", "treechop", "--out", "team") == 2
    assert command("team", "rules", "--set", "ticks=210", "--out", "team") == 0


def test_a_trained_policy_is_not_replaced(stored):
    assert command("train", "dagger/config.yaml", "--out", "dagger") == 2
    assert (
        Path("dagger/policy.safetensors").read_bytes() == (STORED / "version-1/dagger/policy.safetensors").read_bytes()
    )


def test_an_exploration_and_a_team_go_on(stored):
    before = rows("exploration/iterations.jsonl")
    assert command("explore", "rules", "--set", "iterations=3", "--out", "exploration") == 0
    after = rows("exploration/iterations.jsonl")
    assert len(after) == 3 and after[:2] == before
    assert command("team", "rules", "--set", "ticks=220", "--out", "team") == 0
    assert json.loads(Path("team/summary.json").read_text())["ticks"] == 220


@pytest.mark.parametrize("library", ["exploration", "skills"])
def test_a_skill_library_opens(stored, library):
    from hewer.programs.library_io import load

    assert {skill.name for skill in load(library).skills()} == {"get_dirt", "get_sand"}


def test_a_cache_plays_its_replies_back(stored):
    sets = ["--set", "agent.planner.cache_mode=replay"]
    assert command("eval", "model-run/config.yaml", *sets, "--out", "again") == 0
    (row,) = rows("again/episodes.jsonl")
    assert row["success"] and row["metrics"]["cached_calls"] == 1


def test_clips_and_minari_datasets_give_what_their_replay_gives(stored, monkeypatch):
    from hewer.train.data.dataset import Dataset

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(stored / "minari"))
    assert command("data", "import", "hewer/chop-v0", "--out", "imported") == 0
    sets = [Dataset([name]) for name in ("run/replays/seed-0.replay", "clips", "imported")]
    played, *others = (list(dataset.open(dataset.files[0], size=(16, 16)).ticks) for dataset in sets)
    for ticks in others:
        for (obs, action), (again, same) in zip(played, ticks, strict=True):
            assert same == pytest.approx(action) and again.keys() == obs.keys()
            # Version 1 kept no events, so its clips show none.
            events = {key for key in obs if key.startswith("last_")}
            assert all(np.array_equal(obs[key], again[key]) for key in obs.keys() - events - {"pov"})
            assert not any(again[key].any() for key in events)


def test_policies_load_and_play(stored):
    from hewer.train.plain import load_plain

    sets = ["env.obs=pixels", "env.size=16", "env.max_ticks=20", "agent.controller={kind: visual, policy: dagger}"]
    assert command("eval", "treechop", "--seeds", "0:1", *(f"--set={one}" for one in sets), "--out", "out") == 0
    assert rows("out/episodes.jsonl")[0]["stop_reason"] == "time_limit"
    env = gym.make("hewer/Treechop-v0", obs="state")
    assert env.action_space.contains(load_plain(stored / "plain").predict(env.reset(seed=0)[0])[0])


def test_plain_weights_choose_as_they_did(stored):
    import torch
    from safetensors.torch import load_file

    from hewer.train.plain import load_plain

    policy, weights = load_plain(stored / "plain"), load_file("plain/plain.safetensors")
    obs = policy.obs_to_tensor(gym.make("hewer/Treechop-v0", obs="state").reset(seed=0)[0])[0]
    with torch.no_grad():
        latent = policy.mlp_extractor.forward_actor(policy.extract_features(obs))[0]
        logits = weights["action_net.weight"] @ latent + weights["action_net.bias"]
        heads = policy.get_distribution(obs).distribution
    for head, before in zip(heads, logits.split([2] * 20 + [11, 11, 9, 202, 65]), strict=True):
        assert torch.allclose(head.probs[0, : len(before)], before.softmax(0), atol=1e-6)


def test_a_checkpoint_is_taken_up(stored):
    from safetensors.numpy import load_file

    before = load_file("idm/idm.safetensors")
    assert command("train", "idm/config.yaml", "--out", "idm") == 0
    after = load_file("idm/idm.safetensors")
    learned = [key for key in before if key.endswith(("weight", "bias"))]
    assert learned and all(np.array_equal(before[key], after[key]) for key in learned)


def test_an_adapter_loads_and_decides(stored):
    planner = "--set=agent.planner={kind: llm, adapter: lora, budget: {calls: 1}}"
    assert command("eval", "treechop", "--seeds", "0:1", planner, "--set=env.max_ticks=5", "--out", "out") == 0
    assert rows("out/decisions.jsonl")[0]["by"] == "model"


def test_the_shipped_adapters_are_asked_as_they_were_taught():
    from hewer.lifelong import prompts as explorer
    from hewer.planners.llm import prompts as planner
    from hewer.policies.mediated import prompts as bursts

    assert planner.instructions(False, "phrase", ()) == (
        "You play Minecraft. Choose the next option: collect item n, go to x y z, explore distance, return "
        "home, craft item n, smelt item n, place item, attack target, flee, eat, shelter ticks, use target "
        "item, give item n, deposit item n, withdraw item n, build blueprint, done."
    )
    assert bursts.instructions(False, True) == (
        "You play Minecraft. Give a move (walk, hop, run, back, left, right, attack, use, build, wait), "
        "degrees right, degrees down and ticks."
    )
    assert explorer.instructions("write", False) == "You explore Minecraft."
