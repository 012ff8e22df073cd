import csv
import json
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from hewer.cli.main import main
from hewer.core.errors import HewerError
from hewer.eval.instances import Instance
from hewer.eval.reports.rebuild import rebuild_report
from hewer.eval.study import Study, compare, tables
from hewer.eval.study.runner import running_order
from hewer.eval.study.verdict import verdict_of
from hewer.storage.jsonl import read_rows
from tests.browser import chromium
from tests.eval.study.parts import walker

HOSTILE = "=<img src=x onerror=alert(2)> $x^$|"
SHORT = {"name": "short", "env": {"id": "treechop", "logs": 1, "max_ticks": 120}, "varies": "controller", "workers": 1}
MAIN = {
    **SHORT,
    "conditions": {
        "straight": walker(),
        "turning": walker(turn_at=9),
        "scripted": {"development_hours": 2},
        HOSTILE: walker(trouble="throw"),
    },
    "seeds": "1000000:1000007",
    "rates": {"development_hour": 50, "cpu_hour": 3600},
    "video_size": [72, 96],
}


def run(settings, out, **more):
    return compare(Study.parse(settings), out, **more)


def outcomes(folder):
    keys = ("condition", "seed", "success", "ticks", "stop_reason", "inventory", "start")
    return sorted(json.dumps([row[key] for key in keys]) for row in read_rows(folder / "episodes.jsonl"))


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    return run(MAIN, tmp_path_factory.mktemp("study"))


@pytest.fixture
def copy(findings, tmp_path):
    return shutil.copytree(findings.folder.path, tmp_path / "copy")


def test_each_world_is_one_snapshot_played_in_a_random_order(findings):
    rows = read_rows(findings.folder.episodes_file)
    assert (
        len(rows) == 28 and len({(row["seed"], row["start"]) for row in rows}) == len({r["start"] for r in rows}) == 7
    )
    assert [row["condition"] for row in rows[:4]] == running_order(findings.study, Instance(1_000_000))
    assert len({row["condition"] for row in rows if row["order"] == 0}) > 1
    assert all({"planner", "controller", "observations", "assists"} <= row.keys() for row in rows)


def test_the_findings_are_paired_and_keep_failures_in_the_denominator(findings):
    turning, scripted, throwing = findings.contrasts
    assert findings.matched and turning.diverged == [9] * 7 and throwing.diverged == [3] * 7
    assert scripted.table == (7, 0, 7) and scripted.p == pytest.approx(2 / 128)
    assert scripted.adjusted_p == pytest.approx(3 * scripted.p)
    assert throwing.table.worlds == 7 and findings.values(HOSTILE, "stops") == [1] * 7
    assert findings.values(HOSTILE, "task_seconds") == [6] * 7
    assert verdict_of(findings).findings[1].startswith("scripted is better than straight: success +100 points (+")


def test_cost_and_break_even_follow_the_users_rates(findings):
    saved = -findings.contrasts[1].differences["task_seconds"].value
    assert findings.contrasts[1].break_even == f"{-(-7200 // saved):,.0f} tasks"
    assert findings.contrasts[0].break_even == "never"
    cpu = sum(findings.values("scripted", "cpu_seconds")) / 7
    assert findings.cost("scripted") == pytest.approx((100, 0, 1000 * cpu))


def test_the_page_stands_alone_and_plays_its_video(findings, tmp_path):
    alone = shutil.copy(findings.folder.report_file, tmp_path / "alone.html")
    with chromium() as page:
        page.goto(alone.as_uri())
        page.wait_for_selector("#stage[data-episode]")
        page.wait_for_function("() => [...document.querySelectorAll('video')].every(video => video.readyState >= 2)")
        assert page.inner_text("#headline") == verdict_of(findings).headline
        assert page.eval_on_selector_all("video", "all => all.map(video => video.videoWidth)") == [96] * 4
        assert page.eval_on_selector_all("img", "all => all.map(img => img.naturalWidth)") == [1200, 1200]
        assert page.locator(".lane").count() == 4 and page.locator(".lane .unfinished").count() == 3
        assert HOSTILE in page.inner_text("body") and "<script>alert(#)</script>" in page.inner_text("body")
        fetched = [url for url in page.asked if not url.startswith(("data:", "blob:"))]
        assert page.problems == [] and fetched == [alone.as_uri()]


def test_names_stay_text_in_csv_and_markdown(findings):
    with (findings.folder.path / "episodes.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 28 and rows[-1]["condition"] == f"'{HOSTILE}" and rows[0]["feedback_p99_ms"] == "50"
    assert (findings.folder.path / "pairs.csv").read_text().count("\n") == 22
    assert " <img" not in (text := (findings.folder.path / "report.md").read_text()) and r"=\<img" in text


def test_replay_reproduces_a_row_and_notices_a_false_one(copy, capsys):
    def replay(*more):
        with pytest.raises(SystemExit) as ending:
            main(["replay", str(copy), "--seed", "1000002", "--size", "64x48", *more])
        return ending.value.code, "".join(capsys.readouterr())

    code, said = replay()
    assert code == 0 and said.count("reproduces its row") == 4
    log = copy / "episodes.jsonl"
    log.write_text(log.read_text().replace('"success": false', '"success": true'))
    code, said = replay("--condition", "Straight")
    assert code == 2 and "success is False, not True" in said


def test_a_changed_condition_is_played_again_and_nothing_can_be_dropped(copy):
    told, before = [], outcomes(copy)
    unchanged = run(MAIN | {"workers": 2, "videos": 0}, copy, tell=told.append)
    assert told == [] and "not changed since" in tables.standing(unchanged) and outcomes(copy) == before
    others = [row for row in read_rows(copy / "episodes.jsonl") if row["condition"] != "turning"]
    conditions = MAIN["conditions"] | {"turning": walker(turn_at=5)}
    patched = run(MAIN | {"conditions": conditions, "margin": 0.3, "seeds": "1000000:1000008", "videos": 0}, copy)
    page = (copy / "report.md").read_text()
    assert "patch after 28 episodes: config.margin was 0.1 and is now 0.3" in page and "config.seeds was" in page
    assert "7 episodes, as agent.controller.turn_at was 9 and is now 5" in page
    assert patched.matched and patched.contrasts[0].diverged == [5] * 8
    assert read_rows(copy / "episodes.jsonl")[:21] == others
    assert outcomes(copy / "superseded/1") == before
    assert rebuild_report(copy / "superseded/1")[1].contrasts[1].table == (7, 0, 7)
    with pytest.raises(HewerError, match="cannot be dropped"):
        run(MAIN, copy)


def test_a_finished_study_given_another_task_plays_it(tmp_path):
    settings = SHORT | {"conditions": {"still": walker(), "scripted": None}, "seeds": "1000000:1000001", "videos": 0}
    assert run(settings, tmp_path).values("scripted", "success") == [1]
    harder = run(settings | {"env": SHORT["env"] | {"logs": 64}}, tmp_path)
    assert harder.values("scripted", "success") == [0] and harder.matched


def test_a_longer_timeout_leaves_a_study_matched(copy):
    before = outcomes(copy)
    found = run(MAIN | {"timeout": 1800, "seeds": "1000000:1000008", "videos": 0}, copy)
    assert found.matched and set(before) < set(outcomes(copy)) and not (copy / "superseded").exists()


def test_a_damaged_replay_costs_only_its_video(copy):
    path = copy / "replays/turning/seed-1000000.replay"
    path.write_bytes(path.read_bytes()[:200])
    found = rebuild_report(copy)[1]
    assert found.contrasts[0].diverged == [None] + [9] * 6
    assert "the replay of turning on seed 1000000 is damaged" in (copy / "report.md").read_text()


def test_a_sweep_claims_only_what_it_has_shown(tmp_path):
    sweep = {"key": "delay.action", "values": [0, 1, 2], "unit": "ticks"}
    settings = {"conditions": {"scripted": None}, "sweep": sweep, "varies": "delay", "videos": 0}
    found = run(SHORT | settings | {"seeds": "1000000:1000002"}, tmp_path)
    assert verdict_of(found).findings == [
        "Against 0 ticks, the success of scripted is inconclusive at 1 ticks, 2 ticks."
    ]
    assert verdict_of(found).too_few.startswith("2 worlds are too few to settle this.")
    found.contrasts[0].non_inferiority, found.contrasts[1].non_inferiority = "not inferior", "inferior"
    assert verdict_of(found).findings[0].endswith("is not inferior as far as 1 ticks, and inferior at 2 ticks.")


def test_freezing_prints_every_difference_and_any_overlap_with_training(tmp_path):
    told, learned = [], {"env.obs": "pixels", "agent.controller": "visual", "delay.action": 1}
    settings = SHORT | {"conditions": {"scripted": None, "learned": learned}, "seeds": "1999998:2000003"}
    assert run(settings, tmp_path, tell=told.append, freeze_only=True) is None
    assert [line.split(", ")[1].split()[0] for line in told[:2]] == ["observations", "delay"]
    assert told[2] == "warning: 3 of the worlds are in the range of seeds that learned was trained on"
    (entry,) = json.loads((tmp_path / "protocol.json").read_text())["entries"]
    assert list(entry["hashes"]) == ["config", "code", "weights", "prompts"] and entry["contents"]["weights"]["learned"]
    assert outcomes(tmp_path) == []


def test_an_episode_that_kills_every_worker_counts_as_a_crash(tmp_path):
    settings = SHORT | {"conditions": {"sound": None, "fatal": walker(trouble="exit")}, "seeds": "1000000:1000001"}
    found = run(settings | {"video_size": 48}, tmp_path)
    assert found.failures("fatal") == {"crash: the process ended with code #": [1_000_000]}
    assert found.contrasts[0].table == (0, 1, 1) and found.contrasts[0].diverged == [None]


def _is_ray_s_agent(process):
    try:
        return " ".join(process.cmdline()).startswith(("ray::RuntimeEnvAgent", "ray::DashboardAgent"))
    except psutil.NoSuchProcess:
        return False


def test_on_ray_a_killed_worker_and_a_killed_run_lose_and_repeat_nothing(findings, tmp_path):
    pytest.importorskip("ray")
    marks, out = tmp_path / "marks", tmp_path / "out"
    conditions = {
        "straight": walker(trouble="exit once", marks=str(marks)),
        "turning": walker(turn_at=9, trouble="dawdle"),
    }
    study = tmp_path / "study.yaml"
    study.write_text(json.dumps(MAIN | {"conditions": MAIN["conditions"] | conditions, "videos": 0}))
    command = [sys.executable, "-m", "hewer.cli", "compare", str(study), "--ray", "local", "--out", str(out)]
    first, deadline = subprocess.Popen(command), time.monotonic() + 240
    while len(done := read_rows(out / "episodes.jsonl")) < 8:
        assert first.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)
    # Ray's own two agents play nothing, and take a minute or more to see that the run has gone.
    family = [one for one in psutil.Process(first.pid).children(recursive=True) if not _is_ray_s_agent(one)]
    first.kill()
    first.wait()
    assert len(outcomes(out)) < 28
    subprocess.run(command, check=True)
    assert outcomes(out) == outcomes(findings.folder.path)
    rows = read_rows(out / "episodes.jsonl")
    assert rows[: len(done)] == done and sum(row["metrics"].get("workers_lost", 0) for row in rows) == 1
    # Seven episodes, the one whose worker died, and at most the one that was under way at the kill.
    assert len(marks.read_text().split()) in (8, 9)
    assert all(one.status() == "zombie" for one in psutil.wait_procs(family, timeout=30)[1])


def test_record_on_ray_gives_the_same_demonstrations(tmp_path):
    pytest.importorskip("ray")
    for name, more in (("here", []), ("ray", ["--ray", "local"])):
        settings = ["--seeds", "1000000:1000002", "--set", "env.max_ticks=30", "--out", str(tmp_path / name)]
        subprocess.run([sys.executable, "-m", "hewer.cli", "record", *settings, *more], check=True)
    here, there = (
        [path.read_bytes() for path in sorted(tmp_path.glob(f"{name}/replays/*"))] for name in ("here", "ray")
    )
    assert len(here) == 2 and here == there
