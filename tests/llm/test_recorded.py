import json

import pytest

from hewer.core.errors import SetupError
from tests.llm.fake_server import DONE, PLANKS, FakeServer, refusal, scene

WALK = '{"option": "explore", "distance": 4}'


def test_a_replay_needs_no_server_and_repeats_faults_latencies_and_all(tmp_path):
    with FakeServer(refusal(500, "oops"), "what?", PLANKS, WALK, DONE) as server:
        planner = server.planner(cache=str(tmp_path))
        first = scene(planner, clock="charged").run()
    for mode in ("replay", "record"):
        again = scene(planner | {"cache_mode": mode}, clock="charged").run()
        assert again.agent.decisions == first.agent.decisions and again.agent.decisions[0]["waited"] >= 5
        assert again.env.unwrapped.snapshot() == first.env.unwrapped.snapshot()
        assert again.agent.metrics()["cached_calls"] == 4


def test_an_outage_is_replayed_but_not_recorded_for_good(tmp_path):
    with FakeServer(refusal(503, "down"), DONE) as server:
        planner = server.planner(cache=str(tmp_path), retries=0)
        assert "down" in scene(planner).run().agent.stop_reason
        assert "down" in scene(planner | {"cache_mode": "replay"}).run().agent.stop_reason
        assert scene(planner).run().agent.stop_reason == "finished"


@pytest.mark.parametrize("change", [{"model": "other"}, {"temperature": 1}, {"hint": True}])
def test_a_replay_of_something_else_is_refused(change, tmp_path):
    with FakeServer(DONE) as server:
        planner = server.planner(cache=str(tmp_path))
        scene(planner).run()
        with pytest.raises(SetupError, match="holds no reply"):
            scene(planner | change | {"cache_mode": "replay"}).run()
    assert len(server.requests) == 1


@pytest.mark.parametrize(("content", "message"), [("{", "is damaged"), (json.dumps({"version": 99}), "newer Hewer")])
def test_an_unreadable_entry_is_named(content, message, tmp_path):
    with FakeServer(DONE) as server:
        planner = server.planner(cache=str(tmp_path))
        scene(planner).run()
        next(tmp_path.iterdir()).write_text(content)
        with pytest.raises(SetupError, match=message):
            scene(planner).run()
