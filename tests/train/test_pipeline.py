"""Recording, datasets and every stage of training a visual policy, at a small scale."""

import json
import multiprocessing
import tracemalloc
from itertools import islice

import gymnasium as gym
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from hewer.core import action as keys
from hewer.core.errors import HewerError
from hewer.policies.visual import GoalPolicy, Shape, load_policy
from hewer.policies.visual.idm import InverseModel
from hewer.testing.stages import check_stage
from hewer.train.data.dataset import Dataset
from hewer.train.data.minari import write_lossless
from hewer.train.data.pseudo_labels import infer
from hewer.train.plain import load_plain
from hewer.train.stages import load_training, run_training
from hewer.train.visual import actors
from hewer.train.visual.students import logs_chopped
from hewer.wrappers import Record
from tests.cli.test_commands import hewer

pytestmark = pytest.mark.slow

TINY = "network={obs: pixels, width: 32}"
BRIEF = ["rounds=2", "steps=3", "batch=16"]
CHECKED = ["check_worlds=1", "check_ticks=5"]


def train(stage, out, *sets, **more):
    return run_training(*load_training(stage, sets), out, **more)


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    out = tmp_path_factory.mktemp("data") / "demos"
    assert hewer("record", "--seeds", "1000000:1000008", "--set", "env.max_ticks=300", "--out", out) == 0
    return out


@pytest.fixture(scope="module")
def idm(demos, tmp_path_factory):
    out = tmp_path_factory.mktemp("idm")
    return out, train("idm", out, f"data=[{demos}]", "rounds=1", "steps=120", "batch=48", "width=64")


def test_training_really_learns(tmp_path):
    sets = ["drills={chop: 1}", "rounds=3", "ticks=3000", "worlds=8", "steps=100", "batch=128", "teacher_fading=0.5"]
    train("dagger-visible", tmp_path, *sets, "network.width=64", "learning_rate=0.004")
    torch.manual_seed(0)
    policies = GoalPolicy(Shape(width=64)), load_policy(tmp_path)[0]
    untrained, trained = (sum(logs_chopped(policy, "visible", range(6), 300)) for policy in policies)
    assert trained >= untrained + 6


def test_the_eyes_really_learn(tmp_path):
    sets = ["channels=16", "rounds=3", "ticks=800", "worlds=4", "steps=40", "batch=8", "varied=0", "drills={chop: 1}"]
    last = train("eyes", tmp_path, *sets, "learning_rate=0.005")
    first = json.loads((tmp_path / "curves.jsonl").read_text().splitlines()[0])
    assert last["loss_kinds"] < 0.9 * first["loss_kinds"] and last["loss_depth"] < 0.92 * first["loss_depth"]


def test_a_dataset_draws_the_frames_that_the_player_saw_at_any_size(tmp_path):
    with Record(gym.make("hewer/Navigate-v0", obs="pixels", size=(48, 80)), tmp_path) as env:
        env.action_space.seed(0)
        seen = [env.reset(seed=3)[0], *(env.step(env.action_space.sample())[0] for _ in range(30))]
    dataset = Dataset([tmp_path])
    for live, (obs, _) in zip(seen[:-1], dataset.open(dataset.files[0], size=(48, 80)).ticks, strict=True):
        assert live.keys() == obs.keys() and all(np.array_equal(live[key], obs[key]) for key in live)


def test_memory_does_not_grow_with_the_dataset(demos, tmp_path):
    peaks = []
    for copies in (1, 1, 4):
        tracemalloc.start()
        data = [str(demos / "replays/seed-1000000.replay")] * copies
        train(
            "bc",
            tmp_path / str(len(peaks)),
            f"data={data}",
            *BRIEF,
            "check_worlds=0",
            "network={obs: visible, width: 16}",
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 1_500_000  # three more episodes' records would be 3 MB


def test_minari_round_trip_loses_nothing_that_cloning_needs(demos, tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    source = demos / "replays/seed-1000001.replay"
    assert hewer("data", "export", source, "hewer/chop-v0", "--size", "32x32") == 0
    assert minari.load_dataset("hewer/chop-v0").total_steps == 300
    assert hewer("data", "export", source, "hewer/chop-v0") == 2
    assert hewer("data", "import", "hewer/chop-v0", "--out", tmp_path / "clips") == 0
    sets = [Dataset([folder]) for folder in (source, tmp_path / "clips")]
    before, after = (dataset.open(dataset.files[0], size=(32, 32)) for dataset in sets)
    assert (before.mission, before.option_starts, before.seed) == (
        after.mission,
        after.option_starts,
        after.seed,
    ) and after.option_starts
    for (obs, action), (again, same) in zip(before.ticks, after.ticks, strict=True):
        assert same == pytest.approx(action) and all(np.array_equal(obs[key], again[key]) for key in obs)


def line(held=(), buttons=(), new=(), dx=0, dy=0, hotbar=0, gui=False):
    mouse = {"x": 640, "y": 360, "dx": dx, "dy": dy, "buttons": list(buttons), "newButtons": list(new)}
    keyboard = {"keys": [f"key.keyboard.{key}" for key in held]}
    return json.dumps({"mouse": mouse, "keyboard": keyboard, "hotbar": hotbar, "isGuiOpen": gui})


def write_mp4(path, frames, rate=20):
    import av

    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", rate=rate)
        stream.height, stream.width = frames[0].shape[:2]
        for frame in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        video.mux(stream.encode())


def test_contractor_recordings_are_read_with_their_quirks(tmp_path):
    lines = [
        line(["w", "left.control", "f3"], buttons=[0], new=[0]),
        line(buttons=[0]),
        line(buttons=[0, 1], new=[0], dx=10, dy=-30),
        line(dx=1),
        line(hotbar=2),
        line(["e"], hotbar=2, gui=True),
    ]
    (tmp_path / "a.jsonl").write_text("\r\n".join(lines), "utf-8-sig")
    write_mp4(tmp_path / "a.mp4", [np.full((360, 640, 3), (20 * n, 0, 0), np.uint8) for n in range(6)])
    dataset = Dataset([tmp_path])
    frames, actions = zip(*dataset.open(dataset.files[0], size=(360, 640)).ticks, strict=True)
    expected = [keys.FORWARD | keys.SPRINT, keys.ATTACK | keys.USE, keys.HOTBAR_1 << 2, keys.INVENTORY]
    assert [action.buttons for action in actions] == expected and actions[1][1:3] == pytest.approx((-4.5, 1.5))
    assert [round(obs["pov"][0, 0, 0] / 20) for obs in frames] == [0, 2, 4, 5]
    assert [obs["pov"][184, 321, 1] > 200 for obs in frames] == [False, False, False, True]
    (tmp_path / "a.jsonl").write_text(lines[0] + "\n{")
    with pytest.raises(HewerError, match="line 2"):
        list(dataset.open(dataset.files[0]).ticks)


def test_the_inverse_model_beats_guessing_on_held_out_play(idm):
    figures = json.loads((idm[0] / "held-out.json").read_text())
    assert figures["camera_r2"] > 0.2 and "for never" in idm[1]["key attack"]
    assert figures["keys"]["attack"]["accuracy"] > figures["keys"]["attack"]["never_pressed"] + 0.1


@pytest.mark.parametrize("length", [1, 2, 64, 65, 131])
def test_labels_do_not_depend_on_where_a_video_is_cut_into_blocks(length, monkeypatch):
    torch.manual_seed(0)
    model, frames = InverseModel(16), np.random.default_rng(0).integers(256, size=(length, 64, 64, 3), dtype=np.uint8)
    in_blocks = list(infer(model, frames))
    monkeypatch.setattr("hewer.train.data.pseudo_labels._BLOCK", 1000)
    assert in_blocks == list(infer(model, frames)) and len(in_blocks) == length - 1


def test_plain_video_is_labelled_and_cloned(demos, idm, tmp_path):
    dataset = Dataset([demos])
    frames = [obs["pov"] for obs, _ in islice(dataset.open(dataset.files[0], size=(72, 128)).ticks, 61)]
    write_mp4(tmp_path / "Play.MP4", [frame for frame in frames for _ in range(3)], rate=60)
    write_lossless(tmp_path / "other.mkv", np.array(frames))
    assert hewer("data", "label", tmp_path, "--idm", idm[0], "--out", tmp_path / "clips") == 0
    clips = Dataset([tmp_path / "clips"])
    assert [len(list(clips.open(path).ticks)) for path in clips.files] == [60, 60]
    sets = [f"data=[{tmp_path / 'clips'}]", TINY, *BRIEF, *CHECKED]
    with pytest.raises(HewerError, match=r"network\.hud=false"):
        train("bc", tmp_path / "bc", *sets)
    train("bc", tmp_path / "bc", *sets, "network.hud=false")
    card = load_policy(tmp_path / "bc")[1]
    assert card["history"][-1]["label_kinds"] == ["inferred"] and not card["shape"]["hud"]


class Killed(Exception):
    pass


def kill(stage, done, total):
    if stage in ("rounds", "ticks") and 0 < done < total:
        raise Killed


@pytest.mark.parametrize(
    ("preset", "sets"),
    [
        ("eyes", [*BRIEF, "channels=16", "ticks=120"]),
        ("dagger", [TINY, *BRIEF, "ticks=240", "drills={dig: 1, fight: 1}"]),
        ("ppo-journeys", ["rounds=2", "updates=2", "ticks=8", "batch=16"]),
    ],
)
def test_actors_in_processes_train_what_they_would_in_the_learner_s_own(preset, sets, tmp_path, monkeypatch):
    monkeypatch.setenv("HEWER_DEVICE", "cpu")
    sets = [*sets, "actors=3", "worlds=2"]
    others = set(multiprocessing.active_children())
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        monkeypatch.setattr(actors, "cpu_count", lambda: 1)
        train(preset, tmp_path / "here", *sets)
        monkeypatch.setattr(actors, "cpu_count", lambda: 2)
        train(preset, tmp_path / "spread", *sets)
    finally:
        torch.set_num_threads(threads)
    here, spread = (load_file(tmp_path / folder / "policy.safetensors") for folder in ("here", "spread"))
    assert all(torch.equal(here[key], spread[key]) for key in here)
    assert set(multiprocessing.active_children()) <= others


@pytest.mark.parametrize("stage", ["idm", "eyes", "bc", "dagger", "ppo", "plain"])
def test_each_stage_resumes_exactly_and_leaves_curves(stage, demos, idm, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    data = f"data={[str(path) for path in sorted(demos.glob('replays/*'))[:2]]}"
    ppo = ["rounds=2", "ticks=16", "worlds=2", "batch=16", "env.max_ticks=20", *CHECKED]
    sets = {
        "idm": [data, *BRIEF, "width=8"],
        "eyes": [*BRIEF, "channels=16", "ticks=100", "worlds=2", "varied=0.5"],
        "bc": [data, f"labels={idm[0]}", TINY, *BRIEF, *CHECKED],
        "dagger": [TINY, *BRIEF, *CHECKED, "ticks=200", "worlds=2", "drills={dig: 1, fight: 1}"],
        "ppo": ppo,
        "plain": [*ppo, "start_from=null", "env.obs=state"],
    }[stage]
    preset, name = stage.replace("plain", "ppo"), f"{stage if stage in ('idm', 'plain') else 'policy'}.safetensors"
    train(preset, tmp_path / "whole", *sets)
    with pytest.raises(Killed):
        train(preset, tmp_path / "parts", *sets, progress=kill)
    with pytest.raises(HewerError, match="other settings"):
        train(preset, tmp_path / "parts", *sets, "seed=1")
    for events in tmp_path.glob("parts/tensorboard/*"):  # so that TensorBoard would read it after the next one
        events.rename(events.with_name("events.out.tfevents.9999999999"))
    train(preset, tmp_path / "parts", *sets)
    whole, parts = (load_file(tmp_path / folder / name) for folder in ("whole", "parts"))
    assert all(torch.equal(whole[key], parts[key]) for key in whole)
    curves = EventAccumulator(str(tmp_path / "parts/tensorboard")).Reload()
    assert [event.step for event in curves.Scalars(curves.Tags()["scalars"][0])] == [1, 2]


def test_a_finished_training_is_never_replaced_or_passed_off_when_damaged(tmp_path):
    sets = [TINY, *BRIEF, "check_worlds=0", "ticks=200", "worlds=2", "drills={chop: 1}"]
    figures = train("dagger", tmp_path, *sets)
    policy, curves = tmp_path / "policy.safetensors", tmp_path / "curves.jsonl"
    weights, rows = policy.read_bytes(), curves.read_text()
    curves.write_text("")
    assert train("dagger", tmp_path, *sets) == figures and curves.read_text() == rows
    policy.write_bytes(weights[: len(weights) // 2])
    with pytest.raises(HewerError, match="is damaged"):
        train("dagger", tmp_path, *sets)
    policy.write_bytes(weights)
    (tmp_path / "checkpoint.safetensors").unlink()
    with pytest.raises(HewerError, match="seed was 0 and is now 5"):
        train("dagger", tmp_path, *sets, "seed=5")
    assert train("dagger", tmp_path, *sets)["loss_buttons"] == figures["loss_buttons"]
    assert policy.read_bytes() == weights


def test_the_kl_term_holds_a_tuned_policy_near_the_cloned_one(tmp_path):
    sets = ["rounds=1", "updates=3", "ticks=32", "worlds=2", "batch=16", "check_worlds=0", "learning_rate=0.0003"]
    free, held = (train("ppo", tmp_path / str(kl), *sets, f"kl={kl}")["kl_to_cloned"] for kl in (0, 30))
    assert 0 < held < free / 2


def test_a_plain_policy_loads_and_acts(tmp_path):
    sets = ["start_from=null", "rounds=1", "ticks=4", "worlds=2", "batch=8", "check_worlds=0"]
    train("ppo", tmp_path, *sets)
    env = gym.make("hewer/Treechop-v0", obs="pixels")
    assert env.action_space.contains(load_plain(tmp_path).predict(env.reset(seed=0)[0])[0])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.gpu
def test_it_trains_on_cuda_in_mixed_precision(tmp_path):
    assert np.isfinite(train("dagger", tmp_path, TINY, *BRIEF, *CHECKED, "ticks=400")["loss_buttons"])
    assert torch.cuda.max_memory_allocated() and load_policy(tmp_path)[0].shape.width == 32


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bc"], "give the folders"),
        (["daggr"], "did you mean 'dagger'"),
        (["dagger", "--set", "network.width=50"], "multiple of 16"),
        (["dagger", "--set", "drills.chopp=1"], "did you mean 'chop'"),
        (["ppo", "--set", "env.obs=state"], "leave start_from out"),
        (["idm", "--set", "data=[nowhere]"], "holds no replay"),
    ],
)
def test_bad_input_gets_one_line(arguments, message, tmp_path, capsys):
    assert hewer("train", *arguments, "--out", tmp_path) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_built_in_stage_passes_the_checker(demos):
    data = [str(path) for path in sorted(demos.glob("replays/*"))[:2]]
    assert check_stage({"kind": "idm", "data": data, "rounds": 2, "steps": 2, "batch": 16, "width": 8}) is None
