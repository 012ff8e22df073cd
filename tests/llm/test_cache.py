import hashlib
import json

import pytest

from hewer.core.errors import SetupError
from hewer.core.provenance import Provenance
from hewer.llm.cache import RecordedModel
from hewer.llm.embedded import EmbeddedModel
from hewer.llm.model import Request
from hewer.llm.scripted import ScriptedModel
from tests.llm.fake_server import DONE, PLANKS, FakeServer, refusal, scene

WALK = '{"option": "explore", "distance": 4}'
ASKED = Request([{"role": "user", "content": "?"}])


def options(planner):
    return [row["option"] for row in scene(planner).run().agent.decisions]


def test_a_replay_needs_no_server_and_repeats_bad_replies_latencies_and_all(tmp_path):
    with FakeServer(refusal(500, "oops"), "what?", PLANKS, WALK, DONE) as server:
        planner = server.planner(cache=str(tmp_path))
        first = scene(planner, clock="charged").run()
    for mode in ("replay", "record"):
        again = scene(planner | {"cache_mode": mode}, clock="charged").run()
        assert again.agent.decisions == first.agent.decisions and again.agent.decisions[0]["waited"] >= 1
        assert again.env.unwrapped.snapshot() == first.env.unwrapped.snapshot()
        assert again.agent.metrics()["cached_calls"] == 4


def test_an_outage_is_not_recorded(tmp_path):
    with FakeServer(refusal(503, "down"), DONE) as server:
        planner = server.planner(cache=str(tmp_path), patience=0)
        with pytest.raises(SetupError, match="down"):
            options(planner)
        assert not list(tmp_path.iterdir()) and options(planner) == ["done"]


def test_a_small_context_is_replayed_but_not_held_against_a_larger_one(tmp_path):
    with FakeServer(refusal(400, "over the context size"), DONE, PLANKS, DONE) as server:
        planner = server.planner(cache=str(tmp_path))
        assert options(planner) == options(planner | {"cache_mode": "replay"}) == ["done"]
        assert options(planner) == ["craft(planks, 4)", "done"]


def test_one_server_s_replies_are_never_another_s(tmp_path):
    with FakeServer(PLANKS, DONE) as good, FakeServer(DONE) as idle:
        first, second = (server.planner(cache=str(tmp_path)) for server in (good, idle))
        assert options(first) == ["craft(planks, 4)", "done"]
        with pytest.raises(SetupError, match="holds no reply"):
            options(second | {"cache_mode": "replay"})
        assert options(second) == ["done"] and len(idle.requests) == 1
    assert options(first | {"cache_mode": "replay"}) == ["craft(planks, 4)", "done"]


def test_other_weights_at_the_same_address_are_asked_afresh(tmp_path):
    with FakeServer(PLANKS, DONE) as server:
        planner = server.planner(cache=str(tmp_path))
        for file, expected in (("a.gguf", 2), ("b.gguf", 1), ("a.gguf", 2)):
            server.models = [{"id": file, "created": len(server.requests)}]
            assert len(options(planner)) == expected
    assert len(server.requests) == 3
    with pytest.raises(SetupError, match="several sets of weights"):
        options(planner | {"cache_mode": "replay"})


def test_a_model_of_one_s_own_is_told_apart_by_its_class_and_its_weights(tmp_path):
    class Tuned(ScriptedModel):
        def provenance(self):
            return Provenance(weights=(self.digest,))

    models = [ScriptedModel(["a"]), Tuned(["b"]), Tuned(["c"]), Tuned(["never asked"])]
    models[1].digest, models[2].digest, models[3].digest = "1", "2", "1"
    assert [RecordedModel(model, tmp_path).ask(ASKED).text for model in models] == ["a", "b", "c", "b"]


def test_a_model_in_a_folder_is_told_apart_by_its_files(tmp_path):
    seen = set()
    for name, content in (("model.safetensors", "1"), ("model.safetensors", "22"), ("chat_template.jinja", "3")):
        (tmp_path / name).write_text(content)
        seen.add(EmbeddedModel(str(tmp_path)).weights(offline=True))
    assert len(seen) == 3


def test_version_1_is_replayed_with_its_outages_and_serves_no_recording(tmp_path):
    model = ScriptedModel(["fresh"])
    asked = [model.identity(), ASKED.messages, None, (), None, ASKED.max_tokens, 0, None]
    key = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()[:32]
    fault = {"message": "busy", "seconds": 1, "too_long": False, "wait": 2}
    for turn, entry in enumerate(({"fault": fault}, {"reply": {"text": "old", "seconds": 0.5}})):
        (tmp_path / f"{key}-{turn}.json").write_text(json.dumps({"version": 1, **entry}))
    reply = RecordedModel(model, tmp_path, "replay").ask(ASKED)
    assert (reply.text, reply.seconds) == ("old", 3.5)
    assert RecordedModel(model, tmp_path).ask(ASKED).text == "fresh"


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
