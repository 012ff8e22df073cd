"""A learned controller's episodes share a forward pass, and each keeps every guarantee."""

import json
from types import SimpleNamespace

import pytest

from hewer.envs.replay import Replay
from hewer.eval.episodes import prepare_condition
from hewer.eval.evaluate import evaluate
from hewer.eval.instances import Instance
from hewer.eval.loading import load_config
from hewer.eval.runner import EpisodeRunner
from hewer.eval.workers import pool
from hewer.eval.workers.local import EpisodeJob, PlayedEpisode
from hewer.eval.workers.sharing import batch_size, may_share
from hewer.storage.jsonl import read_rows

FIRST = 1_000_000
TIMING = ("seconds", "_ms", "real_time_multiple", "missed_deadlines")


def learned(*sets):
    sets = ["env.obs=pixels", "agent.controller=visual", "env.max_ticks=120", f"seeds={FIRST}:{FIRST + 4}", *sets]
    return load_config("treechop", sets)


def troubled(trouble, *sets):
    world = EpisodeRunner(learned()).env.reset(seed=FIRST + 1)[1]["mission"].seed
    planner = {"kind": "tests.eval.sharing_parts:TroubledChopper", "trouble": trouble, "world": world}
    return learned(f"agent.planner={json.dumps(planner)}", *sets)


def untimed(row):
    return row | {"metrics": {key: value for key, value in row["metrics"].items() if not key.endswith(TIMING)}}


@pytest.mark.slow
def test_a_batch_that_is_stopped_and_resumed_gives_the_rows_and_actions_of_one_at_a_time(tmp_path):
    def interrupt(stage, done, total):
        if done == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(learned(), tmp_path, interrupt)
    evaluate(learned(), tmp_path)
    runner = EpisodeRunner(learned())
    rows = read_rows(tmp_path / "episodes.jsonl")
    assert len(rows) == 4
    for row in rows:
        result, replay = runner.play(Instance(row["seed"]))
        (tmp_path / "alone.replay").write_bytes(replay)
        alone, batched = (
            Replay.load(tmp_path / name) for name in ("alone.replay", f"replays/seed-{row['seed']}.replay")
        )
        assert (alone.actions == batched.actions).all()
        assert untimed(row)["metrics"] == untimed(vars(result))["metrics"] and row["reward"] == result.reward
        assert row["metrics"]["agent_p99_ms"] > 0 and row["metrics"]["cpu_seconds"] > 0


@pytest.mark.slow
@pytest.mark.parametrize(("trouble", "ending"), [("throw", "threw"), ("spin", "hung"), ("die", "crash")])
def test_trouble_in_one_episode_of_a_batch_is_its_own(tmp_path, trouble, ending):
    evaluate(troubled(trouble, "workers=4", "processes=1", "agent.safety.planner_seconds=3"), tmp_path)
    rows = read_rows(tmp_path / "episodes.jsonl")
    assert ending in rows.pop(1)["stop_reason"]
    assert [row["stop_reason"] for row in rows] == ["time_limit"] * 3
    assert trouble == "die" or len({row["metrics"]["process"] for row in rows}) == 1


@pytest.mark.slow
def test_who_is_batched():
    def size(config, episodes=100):
        return batch_size(config, prepare_condition(EpisodeRunner(config)), episodes)

    assert [size(learned()), size(learned("clock={seconds: 1}")), size(learned("workers=2"), 5)] == [8, 8, 3]
    for setting in ("processes=1", "clock=charged", "clock=realtime", "ray=local"):
        assert size(learned(setting)) == 1
    assert size(learned("agent.controller=scripted", "env.obs=state")) == size(troubled("none")) == 1
    for sets, shared in ((["workers=4096"], False), (["workers=4", "processes=1"], True)):
        config = troubled("none", *sets)
        assert may_share(config, EpisodeRunner(config), (), print) == shared


class Pretend:
    """Workers that answer at once, one at a time. Each is the number of its process and of its place there."""

    def __init__(self):
        self.processes = 0
        self.calls = {}
        self.busy = []

    def start(self, shared):
        return self.start_batch(1)[0]

    def start_batch(self, size):
        self.processes += 1
        return [(self.processes, place) for place in range(size)]

    def send(self, worker, *call):
        self.calls[worker] = call

    def answered(self, workers):
        self.busy.append([process for process, _ in workers])
        return workers[:1]

    def receive(self, worker):
        return PlayedEpisode() if self.calls.pop(worker)[0] == "play" else None

    def alive(self, worker):
        return True

    def has_the_turn(self, worker):
        return False

    def stop(self, worker):
        assert all(process != worker[0] for process, _ in self.calls)

    def close(self):
        pass


@pytest.mark.parametrize("batches", [[4] * 6, [4] * 20, [1, 4, 4] * 7])
def test_a_batch_is_one_worker_and_all_the_workers_are_used(batches, monkeypatch):
    workers = Pretend()
    monkeypatch.setattr(pool, "Processes", lambda *_: workers)
    config = SimpleNamespace(name="any", env=SimpleNamespace(extras={}), timeout=900)
    jobs = [EpisodeJob(config, Instance(seed), batch=batch) for seed, batch in enumerate(batches)]
    assert sorted(job.instance.seed for job, _ in pool.run_jobs(jobs, 2)) == list(range(len(jobs)))
    assert max(len(set(busy)) for busy in workers.busy) == 2 and workers.processes <= 4
    if 1 not in batches:
        assert sorted(workers.busy[0]) == [1] * min(len(jobs) // 2, 4) + [2] * min(len(jobs) // 2, 4)
