import time

import pytest

from hewer.agent import Clock
from hewer.core.errors import HewerError, SetupError
from hewer.core.options import Explore
from tests.llm.fake_server import DONE, HANG, FakeServer, refusal, scene
from tests.stage import Listed, Play, meadow

WALK = '{"option": "explore", "distance": 2}'


class Slow(Listed):
    def decide(self, now, last):
        time.sleep(0.22)
        return super().decide(now, last)


def walks(clock, planner=Slow, **more):
    return Play(planner([Explore(2), Explore(2)]), meadow(), clock=clock, **more).run()


def test_paused_costs_no_ticks():
    first = walks("paused").agent.decisions[0]
    assert (first["start_tick"], first["waited"]) == (0, 0) and "latency" not in first


def test_charged_lets_the_world_run_for_the_measured_latency():
    first = walks("charged").agent.decisions[0]
    assert first["start_tick"] == first["waited"] == pytest.approx(first["latency"] * 20 + 0.5, abs=0.51)


def test_a_set_latency_is_charged_without_being_slept():
    started = time.monotonic()
    play = walks({"kind": "charged", "seconds": 60}, Listed)
    assert [row["waited"] for row in play.agent.decisions] == [1200] * 3 and time.monotonic() - started < 60
    assert play.agent.metrics()["waited_ticks"] == 3600 and play.agent.describe()["clock"] == "charged, 60 s a decision"


def test_the_safety_layer_acts_while_the_planner_thinks():
    zombie = [{"type": "zombie", "pos": [12.5, 64, 0.5]}]
    play = walks({"seconds": 20}, Listed, entities=zombie, inventory={"iron_sword": 1}, time=15_000)
    assert play.agent.decisions[0]["source"] == "safety" and "waited" not in play.agent.decisions[0]
    assert next(row for row in play.agent.decisions if row["source"] == "planner")["start_tick"] == 400


def test_a_real_time_run_keeps_to_20_hz_and_repeats_from_its_logged_waits():
    started = time.monotonic()
    live = walks("realtime")
    assert time.monotonic() - started >= (live.truth.tick - 1) / 20
    waits = [row["waited"] for row in live.agent.decisions]
    assert min(waits) >= 1
    assert walks({"waits": waits}, Listed).env.unwrapped.snapshot() == live.env.unwrapped.snapshot()


def test_in_real_time_a_dead_model_never_stalls_a_tick():
    with FakeServer(HANG, WALK, DONE) as server:
        play = scene(server.planner(), clock="realtime")
        while not server.requests:
            play.step()
        before = play.truth.tick
        # The server answers nothing until it is released, so each of these ticks came without it.
        play.run(20)
        assert play.truth.tick == before + 20 and play.agent.caption == "thinking" and len(server.requests) == 1
        server.released.set()
        play.run(600)
    assert play.agent.stop_reason == "finished" and play.agent.decisions[0]["waited"] >= 20


def test_in_real_time_a_wrong_key_still_stops_the_run():
    with FakeServer(refusal(401, "no")) as server, pytest.raises(SetupError):
        scene(server.planner(), clock="realtime").run(600)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("real-time", "did you mean 'realtime'"),
        ({"kind": "paused", "seconds": 1}, "only a charged"),
        ({"s": 1}, "unknown"),
    ],
)
def test_a_bad_clock_is_refused(settings, message):
    with pytest.raises(HewerError, match=message):
        Clock.parse(settings)
