"""Episodes that wait on a server share a process, and each keeps every guarantee."""

import json
import threading
import time
from itertools import count

import pytest

from hewer.cli.main import main
from hewer.core.errors import SetupError
from hewer.eval.evaluate import estimate, evaluate
from hewer.eval.loading import load_config
from hewer.eval.runner import EpisodeRunner
from hewer.eval.study import compare, load_study
from hewer.eval.workers import pool
from hewer.eval.workers.sharing import may_share
from hewer.storage.jsonl import read_rows
from hewer.storage.manifest import read_manifest
from tests.llm.fake_server import FakeServer, refusal

CHOP = '{"option": "collect", "item": "log", "n": 1}'
FIRST = 1_000_000
SHARED = ("workers=4", "processes=1")


def chop(server, *sets, **planner):
    planner = server.planner(**planner) if "kind" not in planner else planner
    sets = ["env.logs=1", f"seeds={FIRST}:{FIRST + 4}", f"agent.planner={json.dumps(planner)}", *sets]
    return load_config("treechop", sets)


def troubled(server, trouble, *sets):
    kind = "tests.eval.sharing_parts:Troubled"
    world = EpisodeRunner(chop(server)).env.reset(seed=FIRST + 1)[1]["mission"].seed
    return chop(server, *sets, kind=kind, url=server.url, trouble=trouble, world=world)


def when_all_have_asked(reply, many=4):
    """No request is answered until there are `many`, which proves that they were under way together."""
    asked, everyone = count(1), threading.Event()

    def answer(_):
        if next(asked) >= many:
            everyone.set()
        return reply if everyone.wait(50) else refusal(401, "they did not come together")

    return answer


def rows(folder):
    return read_rows(folder / "episodes.jsonl")


@pytest.mark.slow
def test_shared_episodes_give_the_same_results_and_their_files_are_noted(tmp_path, monkeypatch):
    monkeypatch.setenv("NOTES", str(tmp_path / "notes"))
    (tmp_path / "notes").write_text("chop")
    heard = []
    with FakeServer(when_all_have_asked(CHOP)) as server:
        evaluate(troubled(server, "read", *SHARED), tmp_path / "many", meter=heard.append)
        evaluate(troubled(server, "read"), tmp_path / "one")
    many, one = rows(tmp_path / "many"), rows(tmp_path / "one")
    assert len({row["metrics"]["process"] for row in many}) == 1 and all(row["success"] for row in many)
    for ours, theirs in zip(many, one, strict=True):
        assert ours | {"metrics": ours["metrics"]["draw"]} == theirs | {"metrics": theirs["metrics"]["draw"]}
    manifest = read_manifest(tmp_path / "many")
    assert str(tmp_path / "notes") in manifest.fingerprints["treechop"].files
    assert manifest.spent == heard[-1] == {"calls": 4, "tokens": 440}


@pytest.mark.slow
@pytest.mark.parametrize(("trouble", "ending"), [("die", "crash"), ("hold_the_gil", "timeout")])
def test_one_that_kills_or_blocks_its_process_costs_the_others_only_a_replay(tmp_path, monkeypatch, trouble, ending):
    monkeypatch.setattr(pool, "GRACE", 0)
    with FakeServer(when_all_have_asked(CHOP)) as server:
        evaluate(troubled(server, trouble, *SHARED, "timeout=8"), tmp_path)
    played = rows(tmp_path)
    assert [row["success"] for row in played] == [True, False, True, True]
    assert played[1]["stop_reason"].startswith(ending)
    assert not any("workers_lost" in row["metrics"] for row in played)
    assert read_manifest(tmp_path).spent["calls"] == len(server.requests)


@pytest.mark.slow
def test_a_run_backs_off_together_and_keeps_its_rate_off_the_stopwatch(tmp_path, capfd):
    times = []

    def answer(_):
        times.append(time.monotonic())
        return refusal(429, "slow down", Retry_After=4) if len(times) == 1 else CHOP

    with FakeServer(answer) as server:
        evaluate(chop(server, "workers=4", "processes=2", "rate_limit.requests=30"), tmp_path)
    assert len(times) == 5 and times[-1] - times[0] >= 4 + 3 * 2
    assert all(row["success"] and row["metrics"]["model_seconds"] < 4 for row in rows(tmp_path))
    assert capfd.readouterr().err.count("trying again") == 1


@pytest.mark.slow
def test_a_spent_budget_and_ctrl_c_lose_no_count_and_the_run_goes_on(tmp_path):
    def interrupt(stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with FakeServer(CHOP) as server:
        with pytest.raises(SetupError, match="budget"):
            evaluate(chop(server, *SHARED, "budget.calls=2"), tmp_path)
        assert len(server.requests) == len(rows(tmp_path)) == 2
        server.replies = [when_all_have_asked(CHOP, 2)]
        with pytest.raises(KeyboardInterrupt):
            evaluate(chop(server, *SHARED), tmp_path, interrupt)
        assert read_manifest(tmp_path).spent["calls"] == len(server.requests) == 4
        assert evaluate(chop(server, *SHARED), tmp_path).successes == 4


@pytest.mark.slow
def test_a_study_shares_only_the_condition_that_waits(tmp_path):
    with FakeServer(CHOP) as server:
        model = {"kind": "tests.eval.sharing_parts:Troubled", "url": server.url}
        study = {"env": {"id": "hewer/Treechop-v0", "logs": 1}, "varies": "planner", "videos": 0}
        study["conditions"] = {"rules": {}, "model": {"agent": {"planner": model}}}
        (tmp_path / "study.yaml").write_text(json.dumps(study))
        sets = [f"seeds={FIRST}:{FIRST + 4}", "workers=2", "processes=1"]
        compare(load_study(tmp_path / "study.yaml", sets), tmp_path / "run")
    played = rows(tmp_path / "run")
    assert len(played) == 8 and all(row["success"] for row in played)
    assert len({row["metrics"]["process"] for row in played if row["condition"] == "model"}) == 1


def shares(config, modules=(), timed=False):
    told = []
    return may_share(config, EpisodeRunner(config), modules, told.append, timed), " ".join(told)


def test_what_computes_or_is_charged_measured_time_keeps_its_own_process():
    with FakeServer(CHOP) as server:
        assert shares(chop(server, "workers=4096")) == shares(chop(server, *SHARED, "clock={seconds: 2}")) == (True, "")
        assert shares(chop(server, *SHARED, kind="rules")) == shares(chop(server)) == (False, "")
        assert not shares(chop(server, *SHARED), timed=True)[0]
        for clock in ("charged", "realtime"):
            shared, told = shares(chop(server, *SHARED, f"clock={clock}"))
            assert not shared and "clock" in told


@pytest.mark.parametrize(
    ("code", "safe"),
    [
        ("NAMES = ['a']\nclass A:\n assists = ['b']\n def f(self): self.seen = {}; self.seen[1] = NAMES[0]", True),
        ("SEEN = []\ndef f(): SEEN.clear()", False),
        ("def f():\n global seen\n seen = 1", False),
        ("class A:\n seen = {}\n def f(self): self.seen[1] = 2", False),
        ("class A:\n def f(self): A.seen = 1", False),
        ("import random\nCHANCE = random.Random(0)", False),
        ("from concurrent.futures import ThreadPoolExecutor", False),
    ],
)
def test_code_that_keeps_state_outside_its_objects_shares_only_if_told_to(tmp_path, monkeypatch, code, safe):
    (tmp_path / "mine.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    with FakeServer(CHOP) as server:
        shared, told = shares(chop(server, "workers=4096"), ["mine"])
        assert shared == safe and ("set processes" in told) != safe
        assert shares(chop(server, *SHARED), ["mine"])[0]


def test_a_dry_run_calls_nothing_and_writes_nothing(tmp_path, capsys):
    with FakeServer(CHOP) as server:
        settings = {"price": {"input": 1, "output": 2}, "budget": {"calls": 9}, "cache": str(tmp_path / "cache")}
        sets = ["--set", f"agent.planner={json.dumps(server.planner(**settings))}", "--set", "env.logs=1"]
        sets += ["--seeds", f"{FIRST}:{FIRST + 3}", "--set", "budget.cost=5", "--out", str(tmp_path / "run")]
        with pytest.raises(SystemExit, match="0"):
            main(["eval", "treechop", "--dry-run", *sets])
    said = capsys.readouterr().out
    assert not server.requests and not list(tmp_path.iterdir())
    for words in ("3 to play; 0 done", "at most 27", "at most 5.0000", "set budget.tokens", "as long as the first"):
        assert words in said


def test_a_dry_run_needs_no_key(tmp_path, monkeypatch):
    monkeypatch.delenv("NO_SUCH_KEY", raising=False)
    with FakeServer(CHOP) as server:
        assert estimate(chop(server, api_key_env="NO_SUCH_KEY"), tmp_path).expected["calls"]
    assert not server.requests


def test_it_counts_what_is_left_from_what_is_done(tmp_path):
    def stored():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in tmp_path.rglob("*")}

    with FakeServer(CHOP) as server:
        guess = estimate(chop(server), tmp_path).expected
        evaluate(chop(server, "debug=true", f"seeds={FIRST}:{FIRST + 1}"), tmp_path)
        before = stored()
        rest = estimate(chop(server, "debug=true", "budget.calls=3", "name=renamed"), tmp_path)
        changed = estimate(chop(server, "debug=true", hint=True), tmp_path)
    assert 0.5 < guess["tokens"] / guess["calls"] / (len(json.dumps(server.requests[0])) / 4) < 1.5
    assert (rest.episodes, rest.done, rest.expected["tokens"], rest.most["calls"]) == (3, 1, 330, 2)
    assert "budget.calls would stop" in str(rest) and (changed.episodes, changed.out_of_date) == (4, 1)
    assert stored() == before and len(server.requests) == 1
