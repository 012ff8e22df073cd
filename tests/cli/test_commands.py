import json
import subprocess
import sys
import time

import av
import numpy as np
import pytest
from PIL import Image

from hewer.cli.main import main
from hewer.config.yaml_text import read_yaml
from hewer.envs.replay import Replay
from hewer.storage.jsonl import read_rows
from tests.browser import packed

SMALL_VIDEO = ("--set", "video.size=[90, 160]", "--set", "video.seconds=2")


def hewer(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def frames(path):
    with av.open(str(path)) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "a run"
    assert hewer("run", "treechop", "--set", "env.logs=3", "--seed", 1, "--out", out, *SMALL_VIDEO) == 0
    return out


def test_run_writes_the_whole_folder(run):
    (episode,) = read_rows(run / "episodes.jsonl")
    expected = {"seed": 1, "condition": "treechop", "success": True, "stop_reason": "success", "assists": []}
    expected |= {"planner": "rules", "controller": "scripted", "observations": "state", "backend": "sim"}
    assert expected.items() <= episode.items()
    assert sum(count for name, count in episode["inventory"].items() if name.endswith("_log")) >= 3
    assert episode["ticks"] == len(Replay.load(run / "replays/seed-1.replay").actions)
    assert any("collect" in decision["option"] for decision in read_rows(run / "decisions.jsonl"))
    assert read_yaml(run / "config.yaml")["versions"]["rules"] >= 1
    assert packed(run / "report.html", "viewer-index")["episodes"][0]["video"]["address"] == "videos/seed-1.mp4"
    video = frames(run / "videos/seed-1.mp4")
    assert video[0].shape == (90, 160, 3)
    assert np.abs(video[0].astype(int) - video[-1]).mean() > 5


def test_replay_writes_any_size_and_speed_with_the_caption(run, tmp_path):
    replay = Replay.load(run / "replays/seed-1.replay")
    assert any("collect" in caption for _, caption in replay.captions)
    assert hewer("replay", run, "--size", "161x91", "--speed", 25, "--out", tmp_path / "odd.mp4") == 0
    assert len(frames(tmp_path / "odd.mp4")) == (len(replay.actions) - 1) // 25 + 1 + 20
    replay.captions = []
    replay.save(tmp_path / "bare.replay")
    for source in (run, tmp_path / "bare.replay"):
        assert hewer("replay", source, "--gif", "--size", "160x90", "--speed", 50, "--out", tmp_path) == 0
    with Image.open(tmp_path / "seed-1.gif") as captioned, Image.open(tmp_path / "bare.gif") as bare:
        assert captioned.n_frames > 1
        change = np.abs(np.asarray(captioned.convert("L"), int) - np.asarray(bare.convert("L")))
    assert change[:32].mean() > 5 * change[32:].mean()


def _outcomes(folder):
    episodes = [{**row, "metrics": None} for row in read_rows(folder / "episodes.jsonl")]
    return episodes, read_rows(folder / "decisions.jsonl")


def test_eval_resumes_after_a_kill_to_the_same_result(tmp_path, capsys):
    command = ["eval", "navigate", "--seeds", "0:16", "--set", "env.max_ticks=400", "--out"]
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    with subprocess.Popen([sys.executable, "-m", "hewer.cli", *command, killed]) as process:
        while len(read_rows(killed / "episodes.jsonl")) < 2 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    kept = read_rows(killed / "episodes.jsonl")
    assert 2 <= len(kept) < 16
    assert hewer(*command, killed, "--workers", 2) == hewer(*command, whole) == 0
    assert read_rows(killed / "episodes.jsonl")[: len(kept)] == kept
    assert [row["seed"] for row in read_rows(killed / "episodes.jsonl")] == list(range(16))
    assert _outcomes(killed) == _outcomes(whole)
    assert len(list(whole.glob("replays/*"))) == 16 and not (whole / "videos").exists()
    assert "of 16" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run harvst", "did you mean 'harvest'"),
        ("run missing.yaml", "no config file"),
        ("run harvest --set env.ob=visible", "did you mean 'obs'"),
        ("run harvest --set env.obs=visble", "did you mean 'visible'"),
        ("run harvest --set obs=visible", "did you mean 'env.obs'"),
        ("run harvest --set env.id=hewer/Harvst-v0", "did you mean 'hewer/Harvest-v0'"),
        ("run harvest --set env.max_episode_steps=5", "did you mean 'max_ticks'"),
        ("run harvest --set env.obs", "dotted.key=value"),
        ("run harvest --set agent.planner=rule", "did you mean 'rules'"),
        ("run harvest --set agent.safety.respons=stop", "did you mean 'response'"),
        ("run harvest --set env.obs=pixels", "pixels"),
        ("run obtain --set env.item=iron_pickax", "did you mean 'iron_pickaxe'"),
        ("eval harvest --seeds 5", "A:B"),
        ("replay nowhere", "no replay or run folder"),
        ("replay .", "holds no"),
        ("replay . --size big", "WIDTHxHEIGHT"),
        ("play", "no display"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert hewer(*arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert list(tmp_path.iterdir()) == []


def test_play_can_record(tmp_path):
    assert hewer("play", "harvest", "--seed", 2, "--ticks", 3, "--size", "64x36", "--out", tmp_path) == 0
    assert len(Replay.load(tmp_path / "seed-2.replay").actions) == 3


def test_bench_measures_every_target(tmp_path, capsys):
    assert hewer("bench", "navigate", "--seeds", "0:1", "--seconds", 0.02, "--out", tmp_path) == 0
    figures = {figure["name"]: figure for figure in json.loads((tmp_path / "bench.json").read_text())["figures"]}
    assert {"pixels / Crafter", "pixels, two threads / one", "state at night, mobs on / off"} <= figures.keys()
    assert figures["state / Crafter"]["value"] > figures["pixels / Crafter"]["value"] > 1
    assert 3 < figures["memory a world"]["value"] <= 4.1
    assert figures["pixels 640x360, sea"]["value"] < figures["pixels 64x64, sea"]["value"]
    assert (tmp_path / "bench.png").stat().st_size > 10_000
    assert "reset, median" in capsys.readouterr().out


def test_doctor_passes_here_and_fails_a_config_that_cannot_run(capsys):
    assert hewer("doctor") == 0
    assert capsys.readouterr().out.count("ok: ") == 4
    assert hewer("doctor", "obtain", "--set", "env.item=bedrock") == 1
    assert "FAILED: bedrock cannot be obtained" in capsys.readouterr().out


def test_a_video_replaces_no_file_unasked(run, tmp_path):
    theirs = tmp_path / "my.mp4"
    theirs.write_text("a holiday")
    assert hewer("replay", run, "--out", theirs, *SMALL_VIDEO) == 2 and theirs.read_text() == "a holiday"
    assert hewer("replay", run, "--out", theirs, "--force", *SMALL_VIDEO) == 0 and frames(theirs)
