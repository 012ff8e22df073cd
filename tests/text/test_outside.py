from concurrent.futures import ThreadPoolExecutor

import pytest

import hewer
from hewer.core.errors import HewerError
from hewer.envs.replay import Replay
from hewer.eval.config import Config
from hewer.eval.instances import Instance
from hewer.eval.outside import LEFT, OutsideRun
from hewer.eval.reports.rebuild import rebuild_report

ENV = {"id": "Obtain", "item": "stick", "start": {"inventory": {"oak_planks": 2}}}


def config(**more):
    return Config.parse({"name": "sticks", "env": ENV, "seeds": "1000000:1000004", **more})


def test_episodes_that_finish_at_once_make_an_ordinary_run(tmp_path):
    runs = [OutsideRun(config(), tmp_path, "a fixed list") for _ in range(2)]  # as two processes would

    def play(instance):
        episode = runs[instance.seed % 2].begin(instance)
        episode.env.step('{"option": "recipe_for", "item": "stick"}')
        if instance.seed != 1_000_003:
            episode.env.step('{"option": "craft", "item": "stick"}')
        assert episode.finish(metrics={"tokens": 7}) is episode.finish()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(play, runs[0].pending()))
    assert (tmp_path / "report.html").exists() and runs[1].summary().successes == 3
    first, *_, last = hewer.read_run(tmp_path).episodes
    assert (first.planner, first.controller, first.observations) == ("a fixed list", "scripted", "state")
    assert first.text_interface == 1 and (first.metrics["queries"], first.metrics["tokens"]) == (1, 7)
    assert [decision.verdict for decision in first.decisions] == [True]
    assert (last.success, last.stop_reason, last.ticks) == (False, LEFT, 0)
    assert len(Replay.load(next((tmp_path / "replays").glob("seed-1000000*"))).actions) == first.ticks
    assert rebuild_report(tmp_path)[1].successes == 3


def test_a_folder_is_gone_on_with_only_by_the_same_run(tmp_path):
    run = OutsideRun(config(), tmp_path, "one")
    episode = run.begin(Instance(1_000_000))
    with pytest.raises(HewerError, match="seed 1000000 is already being played"):
        run.begin(episode.instance)
    for other, planner in ((config(), "two"), (config(seeds="1000001:1000002"), "one")):
        with pytest.raises(HewerError, match="another run is being played"):
            OutsideRun(other, tmp_path, planner)
    episode.finish()
    with pytest.raises(HewerError, match="already holds seed 1000000"):
        run.begin(episode.instance)
    assert len(OutsideRun(config(), tmp_path, "one").pending()) == 3 and run.summary() is None
    with pytest.raises(HewerError, match="name was 'one' and is now 'two'"):
        OutsideRun(config(), tmp_path, "two")
    with pytest.raises(HewerError, match="of another run"):
        OutsideRun(config(seeds="1000001:1000002"), tmp_path, "one")
    with pytest.raises(HewerError, match="leave out noise"):
        OutsideRun(config(noise=True), tmp_path, "one")


def test_an_abandoned_episode_is_void_and_is_the_next_to_be_played(tmp_path):
    run = OutsideRun(config(seeds="1000000:1000002"), tmp_path, "one")
    first, second = run.begin(), run.begin()
    assert (first.instance.seed, second.instance.seed) == (1_000_000, 1_000_001)
    first.abandon("the server is down", {"model_calls": 1, "tokens_in": 10})
    with pytest.raises(HewerError, match="was abandoned"):
        first.finish()
    run.begin().finish(metrics={"model_calls": 2, "tokens_in": 20, "tokens_out": 3, "cost": 0.5})
    second.finish()
    second.abandon("too late")
    assert hewer.read_run(tmp_path).manifest.spent == {"calls": 3, "tokens": 33, "cost": 0.5}
    assert "voided: 1" in run.summary().notes[0] and "the server is down" in run.summary().notes[0]
    with pytest.raises(HewerError, match="already holds every episode"):
        run.begin()


def test_the_last_episode_of_a_part_of_the_suite_writes_its_score(tmp_path):
    part = Config.parse({"name": "s", "suite": {"families": "aim", "levels": [1, 2]}, "seeds": "1000000:1000001"})
    run = OutsideRun(part, tmp_path, "always done")
    for instance in run.pending():
        assert not (tmp_path / "score.json").exists()
        episode = run.begin(instance)
        episode.env.step('{"option": "wait", "ticks": 2}')
        episode.env.step('{"option": "done"}')
        episode.finish()
    read = hewer.read_run(tmp_path)
    assert read.summary["levels"] == {"1": 0, "2": 0} and [episode.family for episode in read.episodes] == ["aim"] * 2
    assert len(list((tmp_path / "replays").glob("aim-*"))) == 2
