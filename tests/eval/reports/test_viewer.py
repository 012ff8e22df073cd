"""The episode viewer, in a real browser."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from hewer.eval.config import Config
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.evaluate import evaluate
from hewer.eval.reports.html import write_report
from hewer.eval.reports.rebuild import rebuild_report
from hewer.eval.reports.viewer import page as packing
from hewer.eval.reports.viewer.details import Details
from hewer.eval.reports.viewer.episodes import ShownEpisode
from hewer.eval.study import Study, compare
from hewer.storage.jsonl import read_rows, write_rows
from tests.browser import DESKTOP, PHONE, chromium, packed, scrolls_sideways
from tests.cli.test_commands import hewer
from tests.eval.reports.parts import HOSTILE, TASK, joiner

pytestmark = pytest.mark.slow
STORED = Path(__file__).parents[2] / "stored/version-1"
SHARED = {"name": "joinery", "env": {"task": TASK}, "seeds": "1000000:1000002", "debug": True, "videos": 1}
SIZES = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
TICKS_A_FRAME = 4


@pytest.fixture(scope="module")
def browser():
    with chromium() as page:
        yield page


@pytest.fixture
def page(browser):
    browser.problems.clear()
    browser.asked.clear()
    yield browser
    assert browser.problems == [] and all(url.startswith(("file:", "blob:", "data:")) for url in browser.asked)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("viewer") / "a joiner's run"
    video = {"size": [36, 64], "speed": TICKS_A_FRAME}
    evaluate(Config.parse(SHARED | {"agent": {"planner": joiner("stick")}, "video": video}), out)
    return out


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    seconds = {"careful": "crafting_table", "careless": "stick", "also careful": "crafting_table"}
    conditions = {name: {"agent.planner": joiner(second)} for name, second in seconds.items()}
    compare(Study.parse(SHARED | {"conditions": conditions, "varies": "planner", "video_size": [36, 64]}), out)
    return out


def visit(page, folder, size=DESKTOP, episode=None):
    page.goto("about:blank")
    page.set_viewport_size(size)
    page.goto((folder / "report.html").as_uri() + (f"#episode={episode}" if episode else ""))
    page.wait_for_selector(f"#stage[data-episode{f'={episode}' if episode else ''}]")
    assert not scrolls_sideways(page)


@pytest.mark.parametrize(("won", "status"), [(True, "ended"), (False, "interrupted")])
def test_an_option_cut_short_by_a_win_is_not_shown_as_a_failure(won, status):
    decisions = [{"option": "explore(9)", "status": "interrupted", "reason": "the episode ended", "ticks": 5}]
    episode = ShownEpisode("seed-0", "seed 0", "", won, "", 5, decisions)
    assert [row["status"] for row in Details().of(episode, False)["decisions"]] == [status]


def tick_of(page):
    return int(page.input_value("#scrubber"))


def wait_for_frames(page, *frames):
    shown = "[...document.querySelectorAll('video')].map(v => v.seeking ? -1 : Math.floor(20 * v.currentTime))"
    page.wait_for_function(f"frames => String({shown}) === String(frames)", arg=list(frames))


def holding(page, within="#stage"):
    return page.eval_on_selector_all(f"{within} li.holds", "all => all.map(line => line.firstChild.textContent)")


@SIZES
def test_a_decision_shows_its_moment_its_exchange_and_the_conditions_of_the_time(page, run, size):
    decisions = read_rows(run / "decisions.jsonl")[:4]
    visit(page, run, size)
    assert page.inner_text("#goal") == TASK["goal"]
    assert holding(page) == ["you hold at least 4 sticks", "you hold at least 8 sticks"]
    assert "broken at 0:08" in page.inner_text(".rule.holds") and "question 4" in page.inner_text("#decision")
    assert page.locator("#moments th").all_inner_texts() == ["time", "decision", "outcome"]

    for number, held in ((3, ["you hold at least 4 sticks"]), (2, [])):
        start = decisions[number - 1]["start_tick"]
        page.locator("#moments .made").nth(number - 1).click()
        wait_for_frames(page, start // TICKS_A_FRAME + 1)
        told = page.inner_text("#decision")
        assert all(text in told for text in (f"question {number}", f"answer {number}", "hmm", HOSTILE, "no JSON"))
        assert tick_of(page) == start and holding(page) == held
    assert "met: you hold at least 4 sticks" in told and "Be brief." in page.text_content("#decision")

    page.keyboard.press("ArrowLeft")
    wait_for_frames(page, 0)
    page.click(".rule .when")
    assert tick_of(page) == read_rows(run / "episodes.jsonl")[0]["ticks"]


def test_playing_moves_the_video_and_the_decisions_together_and_stops_at_the_end(page, run):
    ticks = read_rows(run / "episodes.jsonl")[0]["ticks"]
    visit(page, run)
    page.locator(".lane i").first.click()
    assert "question 1" in page.inner_text("#decision")
    page.select_option("#speed", "10")
    page.click("#play")
    page.wait_for_selector("#decision :text('question 4')")
    page.wait_for_selector("#play:text('Play')")
    wait_for_frames(page, -(-ticks // TICKS_A_FRAME))
    assert tick_of(page) == ticks


def test_an_unfilmed_episode_shows_its_path_and_the_command_that_films_it(page, run, tmp_path):
    copy = shutil.copytree(run, tmp_path / run.name)
    visit(page, copy, episode="seed-1000001")
    assert page.locator(".screen canvas").is_visible() and len(holding(page)) == 2
    assert page.inner_text(".entry[aria-current=true]").startswith("seed 1000001")
    assert hewer(*shlex.split(page.inner_text("#unfilmed code"))[1:], "--size", "64x36", "--speed", 20) == 0
    page.reload()
    page.wait_for_function("() => document.querySelector('video')?.videoWidth === 64")
    assert not page.locator("#unfilmed").is_visible()


def test_a_page_without_its_videos_says_so_and_shows_the_path(page, run, tmp_path):
    shutil.copy(run / "report.html", tmp_path)
    visit(page, tmp_path)
    page.wait_for_selector("#unfilmed:has-text('videos/seed-1000000.mp4 is missing')")
    assert page.locator(".screen canvas").is_visible()
    page.problems[:] = [problem for problem in page.problems if "ERR_FILE_NOT_FOUND" not in str(problem)]


@SIZES
def test_a_study_plays_a_world_s_episodes_side_by_side_on_one_clock(page, study, size):
    visit(page, study, size)
    assert page.locator(".heading b").all_inner_texts() == ["careful", "careless", "also careful"]
    assert page.inner_text("#whose") == "Decisions of careless"
    assert [text.split()[:2] for text in page.locator("#groups summary").all_inner_texts()] == [
        ["2", "broke"],
        ["4", "won"],
    ]
    first, second, _ = (video.bounding_box() for video in page.locator("video").all())
    assert first["y"] == second["y"] and first["x"] + first["width"] <= second["x"]
    assert "you hold at least 1 crafting table" in " ".join(holding(page, ".pane:first-child"))

    page.locator(".lane").first.locator("i").nth(2).click()
    assert page.inner_text("#whose") == "Decisions of careful" and page.inner_text("#decision h4") == "wait(100)"
    tick = tick_of(page)
    wait_for_frames(page, *[tick + 1] * 3)
    page.uncheck("#partners label:has-text('careless') input")
    page.wait_for_selector("#panes.two")
    assert tick_of(page) == tick
    tops = [page.locator(part).first.bounding_box()["y"] for part in ("#headline", ".chart", "video", "h2 ~ .scroll")]
    assert tops == sorted(tops)


def test_a_study_s_world_can_be_filmed_afterwards(page, study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    visit(page, copy, episode="seed-1000001-careless")
    assert page.locator(".screen canvas").count() == 3
    assert hewer(*shlex.split(page.inner_text("#unfilmed code"))[1:], "--size", "32x32", "--speed", 50) == 0
    page.reload()
    page.wait_for_function("() => [...document.querySelectorAll('video')].filter(v => v.videoWidth).length === 3")


def copies_of(run, out, episodes, decisions=4):
    """A run of many episodes, which are copies of the first with three kinds of ending."""
    shutil.copytree(run, out)
    row = read_rows(run / "episodes.jsonl")[0]
    decision = read_rows(run / "decisions.jsonl")[0]
    endings = ["success", "time_limit", "time_limit", "crash: Oops()"]
    rows = [row | {"seed": n, "success": n % 4 == 0, "stop_reason": endings[n % 4]} for n in range(episodes)]
    rows[-1] |= {"traceback": f"line 7 {HOSTILE}", "ticks": decisions}
    write_rows(out / "episodes.jsonl", rows)
    counts = [*[4] * (episodes - 1), decisions]
    made = ({"seed": n, "start_tick": tick, "ticks": 1} for n, count in enumerate(counts) for tick in range(count))
    write_rows(out / "decisions.jsonl", (decision | own for own in made))
    write_report(EpisodeFolder.existing(out))
    return out


def test_a_large_run_builds_little_and_reaches_every_episode_and_decision(page, run, tmp_path):
    large = copies_of(run, tmp_path / "large", 2400, decisions=5000)
    visit(page, large)
    headings = [" ".join(text.split()) for text in page.locator("#groups summary").all_inner_texts()]
    assert headings == ["1,200 ran out of time", "600 crashed: Oops()", "600 won"]
    page.fill("#find", "2399")
    page.click(".entry")
    page.wait_for_selector("#stage[data-episode=seed-2399]")
    assert HOSTILE in page.inner_text("#facts") and page.url.endswith("#episode=seed-2399")
    page.click("#moments .more")
    assert page.locator("#moments .made").count() == 200

    visit(page, large, PHONE, episode="seed-2395")
    assert page.inner_text(".entry[aria-current=true]").startswith("seed 2395")
    page.click("#next")
    page.wait_for_selector("#stage[data-episode=seed-2399]")
    assert page.locator("body *:not(script)").count() < 3000


def test_past_its_size_a_page_keeps_every_decision_and_says_that_prompts_are_left_out(run, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "MAX_PACKED", 1)
    report = copies_of(run, tmp_path / "large", 3) / "report.html"
    won, lost = (packed(report, f"episode-{place}") for place in (0, 1))
    assert "prompt" in lost["decisions"][0] and not lost["notes"]
    assert len(won["decisions"]) == 4 and "prompt" not in json.dumps(won["decisions"]) and "logs" in won["notes"][0]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("run", "you hold the log 1 of 1"),
        ("model-run", '{"option": "collect", "item": "log", "n": 1}'),
        ("study", "To win"),
        ("exploration", "def get_dirt"),
        ("team", "0 decisions"),
    ],
)
def test_what_the_first_release_stored_gets_the_viewer(page, tmp_path, name, shown):
    copy = shutil.copytree(STORED / name, tmp_path / name)
    rebuild_report(copy)
    visit(page, copy, PHONE)
    assert shown in " ".join(page.inner_text("#stage").split())


def test_an_exploration_s_iteration_can_be_filmed_afterwards(tmp_path):
    copy = shutil.copytree(STORED / "exploration", tmp_path / "copy")
    assert hewer("replay", copy, "--iteration", 3) == 2
    assert hewer("replay", copy, "--iteration", 2, "--size", "32x32", "--speed", 50) == 0
    first, second = packed(copy / "report.html", "viewer-index")["episodes"]
    assert first["howToFilm"] == "--iteration 1" and second["video"]["address"] == "videos/iteration-00002.mp4"


def test_a_report_films_failures_on_request_and_a_damaged_replay_costs_only_its_video(run, tmp_path, capsys):
    copy = shutil.copytree(run, tmp_path / "copy")
    shutil.rmtree(copy / "videos")
    (copy / "replays/seed-1000000.replay").write_bytes(b"cut short")
    assert hewer("report", copy, "--videos", 2) == 0
    assert "warning: seed 1000000 could not be filmed" in capsys.readouterr().out
    assert [path.name for path in (copy / "videos").iterdir()] == ["seed-1000001.mp4"]
    assert packed(copy / "report.html", "episode-0")["notes"] == ["Its replay is damaged."]
    assert hewer("report", copy, run, "--videos", 1) == 2


def test_a_repeat_in_the_suite_has_a_command_of_its_own(tmp_path):
    part = {"suite": {"families": "aim", "levels": 1, "repeats": 2}, "seeds": "1000000:1000001"}
    evaluate(Config.parse({"name": "twice", "debug": True, **part}), tmp_path)
    again = packed(tmp_path / "report.html", "viewer-index")["episodes"][1]
    assert hewer("replay", tmp_path, *again["howToFilm"].split(), "--size", "32x32") == 0
    assert [path.stem for path in (tmp_path / "videos").iterdir()] == [again["key"]] == ["aim-1-seed-1000000-repeat-1"]
