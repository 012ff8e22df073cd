"""`hewer run` with a model on a server."""

import json

import pytest

from hewer.core.errors import HewerError
from hewer.eval.loading import load_config
from hewer.storage.jsonl import read_rows
from tests.browser import packed
from tests.cli.test_commands import hewer
from tests.llm.fake_server import DONE, FakeServer, refusal

KEY = "sk-a-key-that-must-stay-secret"
DIG, HOME = '{"option": "collect", "item": "dirt", "n": 2}', '{"option": "return_home"}'


def run(server, out, goal, *sets, **settings):
    sets = ("videos=0", f"agent.planner={json.dumps(server.planner(**settings))}", *sets)
    return hewer("run", "--goal", goal, "--out", out, *(word for text in sets for word in ("--set", text)))


def test_a_goal_is_judged_from_the_world_and_the_key_is_kept_nowhere(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MY_KEY", f"{KEY}\r\n")
    with FakeServer(refusal(500, f"choked on {KEY}"), f"<b>{KEY}</b>", DIG, HOME) as server:
        settings = {"cache": str(tmp_path / "cache"), "api_key_env": "MY_KEY"}
        assert run(server, tmp_path / "run", "dig 2 dirt, then come home", **settings) == 0
    (episode,) = read_rows(tmp_path / "run/episodes.jsonl")
    assert episode["success"] and episode["planner"] == "llm (fake, on a server)" and episode["clock"] == "paused"
    printed = capsys.readouterr()
    assert "you hold at least 2 dirt, then" in printed.out and set(server.keys) == {f"Bearer {KEY}"}
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert KEY.encode() not in stored and KEY not in printed.out + printed.err
    shown = str(packed(tmp_path / "run/report.html", "episode-0"))
    assert "<b>[key]" in shown and KEY not in shown


def test_a_wrong_key_stops_the_run_and_records_no_episode(tmp_path, capsys):
    with FakeServer(refusal(401, "no such key"), DONE) as server:
        assert run(server, tmp_path, "do a dance", "seeds=0:5") == 2
        assert "no such key; no key was sent" in capsys.readouterr().err.splitlines()[-1]
        assert read_rows(tmp_path / "episodes.jsonl") == [] and len(server.requests) == 1
        assert run(server, tmp_path, "do a dance", model="another") == 0
    assert "not judged" in capsys.readouterr().out and not read_rows(tmp_path / "episodes.jsonl")[0]["success"]


def test_a_success_by_fallback_is_set_apart_and_a_run_repeats_from_its_waits(tmp_path, capsys):
    with FakeServer("no") as server:
        settings = {"retries": 0, "fallback": "rules"}
        assert run(server, tmp_path / "a", "dig 2 dirt", "clock={seconds: 1}", **settings) == 0
        assert "without fallback  0 of 1" in capsys.readouterr().out
        assert run(server, tmp_path / "b", "dig 2 dirt", f"clock.like={tmp_path / 'a'}", **settings) == 0
    first, again = (read_rows(tmp_path / name / "episodes.jsonl")[0] for name in "ab")
    assert first["success"] and first["ticks"] == again["ticks"] and again["metrics"]["waited_ticks"] == 20


def test_a_goal_keeps_a_presets_world_and_is_never_read_as_yaml():
    config = load_config("harvest-dusk", [], "no: [logs")
    assert (config.env.id, config.env.mobs, config.agent.planner) == ("hewer/Goal-v0", True, "llm")
    assert config.env.arguments()["goal"] == "no: [logs"
    with pytest.raises(HewerError, match="at the top of the config"):
        load_config("goal", ["agent.clock=charged"])
