"""What Mission Control's pages say as a run goes on and ends. Most of these play each tick by hand."""

import io
import subprocess
import sys
import threading
import wave
from contextlib import contextmanager
from urllib.parse import urlsplit

import gymnasium as gym
import numpy as np
import psutil
import pytest
from PIL import Image

import hewer
from hewer.core import rules
from hewer.core.action import NOOP
from hewer.core.errors import SetupError
from hewer.eval.evaluate import evaluate
from hewer.eval.loading import load_config
from hewer.eval.reports.live_view import Shown
from hewer.eval.reports.watcher import Stopped, card
from hewer.eval.runner import Result
from hewer.eval.team import Team, run_team
from hewer.ui import speech
from hewer.ui.dashboard import control as controls
from hewer.ui.dashboard import mission_control
from hewer.ui.dashboard.pictures import MapPicture
from tests.browser import DESKTOP, PHONE, chromium, scrolls_sideways
from tests.llm.fake_server import FakeServer, refusal
from tests.team.kit import IDLE, settings, team
from tests.ui.test_dashboard import live, wait_for

pytestmark = pytest.mark.slow
LABELS = {"world": "simulator", "planner": "rules", "controller": "scripted", "observations": "state", "assists": []}
SIZES = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
LONG_NAME = "Wilhelmina_Wwwww"


@pytest.fixture(scope="module")
def browser():
    with chromium() as page:
        yield page


@pytest.fixture
def page(browser, monkeypatch):
    monkeypatch.setattr(controls, "ENDING_SECONDS", 0)
    monkeypatch.setattr(controls, "STALL_SECONDS", 3600)
    monkeypatch.setattr(controls, "LAST_WORD_SECONDS", 60)
    browser.set_viewport_size(DESKTOP)
    browser.problems.clear()
    yield browser
    browser.goto("about:blank")
    # A browser notes each request that finds no server. A script's error is not a string.
    assert [problem for problem in browser.problems if not isinstance(problem, str)] == []


def episode(control, seed=1_000_000, task="Harvest", **more):
    """An episode on its first tick."""
    env = gym.make(f"hewer/{task}-v0", obs="state", **more)
    agent = hewer.make_agent(env.observation_space, env.action_space)
    shown = Shown(env, agent, LABELS, control, f"seed {seed}")
    agent.reset(shown.reset(seed=seed)[1]["mission"])
    shown.step(NOOP)
    return shown


@contextmanager
def two_bots(folder, control, inventory=None):
    roles = {"Ann": IDLE, LONG_NAME: {"role": "the keeper of the western wood"}}
    with team(folder, roles, {"inventory": inventory or {}}) as run:
        control.tick(run.show)
        yield run


def says(page, selector, text):
    page.wait_for_selector(f"{selector}:visible:has-text('{text}')")


def can_be_ordered(page):
    return [page.is_enabled(button) for button in ("#pause", "#stop")] == [True, True]


@SIZES
def test_one_agent_s_page_shows_its_progress_each_ending_and_the_next_world(page, size):
    page.set_viewport_size(size)
    with mission_control(port=0) as (control, address):
        page.goto(address)
        says(page, "#note", "first tick")
        first = episode(control, logs=4)
        says(page, "#lines", "you hold the new logs 0 of 4")  # and not the five that it starts with
        assert page.inner_text("#title").lower() == "seed 1000000" and page.inner_text("#elapsed") == "0:00 of 20:00"
        assert page.inner_text("#goal").startswith("Cut 4 logs") and page.inner_text("#state") == "running"
        assert not page.is_visible("#said") and not page.is_visible("#ending") and not scrolls_sideways(page)

        first.end(Result(1_000_000, ticks=40, stop_reason="death: creeper"))
        says(page, "#ending", "lost (died: creeper), after 0:02")
        second = episode(control, 1_000_001)
        says(page, "#title", "seed 1000001")
        assert not page.is_visible("#ending") and "seed 1000000 lost (died: creeper)" in page.inner_text("#results")
        second.end(Result(1_000_001, True, 1200, "success"))
    says(page, "#state", "finished")
    assert "won, after 1:00" in page.inner_text("#ending") and page.inner_text("#tally") == "1 of 2 won"
    assert not page.is_enabled("#pause") and not page.is_enabled("#stop")


def test_the_map_has_nothing_of_the_previous_world(page):
    def land():
        picture = page.request.get(f"{address}map.png?west=-16&north=-16&side=32").body()
        return np.asarray(Image.open(io.BytesIO(picture)))

    with mission_control(port=0) as (control, address):
        episode(control)
        before = land()
        episode(control, 1_000_001)
        fresh = MapPicture()
        fresh.update(control.show.seats)
        assert np.array_equal(land(), Image.open(io.BytesIO(fresh.png(-16, -16, 32)))) and (before != land()).any()


def test_an_evaluation_says_that_it_has_finished_and_that_a_second_has_nothing_to_show(page, tmp_path):
    config = load_config("treechop", ["seeds=1000000:1000002", "env.max_ticks=3"])
    told = []
    for results in (["ran out of time"] * 2, []):
        with mission_control(port=0) as (control, _):
            evaluate(config, tmp_path, watcher=control, tell=told.append)
            status = control.for_a_page()
        assert status["state"] == "finished" and [result["words"] for result in status["results"]] == results
    assert len(told) == 1 and "nothing to watch" in told[0]


def test_a_team_s_task_ends_on_the_page(page, tmp_path):
    task = {"goal": "Hold a diamond.", "success": {"holds": "diamond"}}
    config = Team.parse(settings({"Ann": IDLE}, task=task, ticks=3))
    with mission_control(port=0) as (control, address):
        run_team(config, tmp_path, watcher=control)
        page.goto(address)
        says(page, "#ending", "lost (played all its ticks)")
        page.wait_for_selector("#view[data-frames]")
        assert [page.inner_text(part) for part in ("#state", "#goal", "#percent")] == ["finished", task["goal"], "0%"]


def test_stopping_takes_a_second_click_and_not_a_double_one(page):
    with mission_control(port=0) as (control, address):
        shown = episode(control)
        page.goto(address)
        says(page, "#state", "running")
        page.evaluate("const stop = document.getElementById('stop'); stop.focus(); stop.click(); stop.click()")
        page.wait_for_timeout(600)
        assert page.inner_text("#stop") == "Really stop?" and control.state == "running"
        page.click("#stop")
        says(page, "#state", "stopping")
        with pytest.raises(Stopped):
            shown.step(NOOP)
    says(page, "#state", "stopped")
    assert "stopped from Mission Control" in page.inner_text("#note") and not can_be_ordered(page)


@pytest.mark.parametrize(
    ("error", "state", "note"),
    [(KeyboardInterrupt(), "stopped", "from the terminal"), (SetupError("the game has gone"), "failed", "has gone")],
)
def test_a_run_that_is_cut_short_says_why(page, error, state, note):
    def watch():
        with mission_control(port=0) as (control, address):
            episode(control)
            page.goto(address)
            says(page, "#state", "running")
            raise error

    with pytest.raises(type(error)):
        watch()
    says(page, "#state", state)
    assert note in page.inner_text("#note")


def test_a_suspended_process_is_stalled_and_a_killed_one_is_offline(page, tmp_path):
    command = [sys.executable, "-m", "hewer.cli", "run", "harvest", "--seed", "1000000", "--port", "0"]
    with psutil.Popen([*command, "--out", str(tmp_path)], stderr=subprocess.PIPE, text=True) as process:
        try:
            page.goto(next(line for line in process.stderr if "Mission Control is at" in line).split()[-1])
            page.wait_for_selector("#state.running", timeout=120_000)
            process.suspend()
            says(page, "#note", "stopped answering")
            assert page.inner_text("#state") == "stalled"
        finally:
            process.kill()
    says(page, "#state", "offline")
    assert not can_be_ordered(page)


def test_a_world_that_waits_on_a_failing_model_is_stalled_and_not_running(page, tmp_path, monkeypatch):
    monkeypatch.setattr(controls, "STALL_SECONDS", 0.2)
    replies = ['{"option": "wait", "ticks": 2}']
    seen = threading.Event()

    def answer(_):
        return replies.pop() if replies else refusal(401 if seen.is_set() else 500, "down")

    def play():
        with pytest.raises(SetupError):
            evaluate(config, tmp_path, watcher=control)

    with FakeServer(answer) as server, mission_control(port=0) as (control, address):
        config = load_config("treechop", ["seed=1000000", f"agent.planner={server.planner()}"])
        thread = threading.Thread(target=play)
        thread.start()
        try:
            page.goto(address)
            says(page, "#note", "The model is failing")
            assert page.inner_text("#state") == "stalled" and can_be_ordered(page)
        finally:
            seen.set()
            thread.join()


def test_an_open_tab_and_an_overlay_follow_a_new_run_on_the_same_port(page, tmp_path):
    overlay = page.context.browser.new_page()
    with mission_control(port=0) as (control, address), two_bots(tmp_path, control):
        page.goto(address)
        overlay.goto(address + "overlay/ann")
        page.click(".card >> nth=1")
        says(page, "#caption", LONG_NAME)
        says(overlay, "#role", "idler")
    says(overlay, "#standing", "finished")
    assert not overlay.is_visible("#who")
    with mission_control(port=urlsplit(address).port) as (control, _):
        episode(control)
        says(page, "#caption", "Agent")
        assert page.locator(".card").count() == 1 and page.inner_text("#state") == "running" and can_be_ordered(page)
        says(overlay, "#standing", "No bot is called ann. This run has Agent.")
        assert overlay.goto(address + "overlay/nobody").status == 404
        says(overlay, "#standing", "No bot is called nobody.")
    overlay.close()


@SIZES
def test_cards_show_every_item_and_long_names_and_a_reload_keeps_the_choice(page, tmp_path, size):
    page.set_viewport_size(size)
    blocks = [name for name in rules.ITEMS if name.endswith(("_planks", "_log", "_wool"))][:19]
    inventory = dict.fromkeys(blocks, 12) | {"iron_ingot": 1}
    with mission_control(port=0) as (control, address), two_bots(tmp_path, control, inventory):
        page.goto(address)
        second = page.locator(".card").nth(1)
        second.click()
        page.click("#third")
        page.reload()
        says(page, "#caption", LONG_NAME)
        assert page.get_attribute("#third", "aria-pressed") == "true" and second.locator("kbd").inner_text() == "2"
        assert second.locator(".slot").count() == len(inventory) > 13
        assert second.locator(".slot").first.get_attribute("title") == "1 iron ingot"
        assert second.locator(".slot b").first.evaluate("count => parseFloat(getComputedStyle(count).fontSize)") >= 11
        boxes = [part.bounding_box() for part in (*second.locator(".head > *").all(), second)]
        ends = [box["x"] + box["width"] for box in boxes]
        assert all(end <= box["x"] for end, box in zip(ends, boxes[1:-1], strict=False)) and ends[-2] <= ends[-1]
        second.click()
        view = page.locator("#view").bounding_box()
        assert 0 <= view["y"] < size["height"] - view["height"] and not scrolls_sideways(page)


def test_a_bot_that_is_chosen_again_gets_no_old_frame(page, tmp_path, monkeypatch):
    with mission_control(port=0) as (control, address), two_bots(tmp_path, control) as run, live(address) as socket:
        control.want("Ann")
        control.tick(run.show)
        socket.send("first Ann")
        assert socket.recv(120)
        monkeypatch.setattr(controls, "_INTEREST_SECONDS", 0)
        for _ in range(10):
            control.tick(run.show)
        socket.send("third Ann")
        assert socket.recv(120) == b""


def test_the_day_turns_at_midnight_whenever_the_world_began():
    env = gym.make("hewer/Sandbox-v0", obs="state", time=17_999)
    env.reset(seed=1_000_000)
    days = [card("Ann", env.unwrapped.worlds, 0)["day"]]
    env.step(NOOP)
    assert [*days, card("Ann", env.unwrapped.worlds, 0)["day"]] == [1, 2]


def test_an_overlay_plays_its_own_bot_s_voice_and_no_other(page, tmp_path, monkeypatch):
    with wave.open(silence := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(160))
    monkeypatch.setattr(speech, "load_voice", lambda name: name)
    monkeypatch.setattr(speech, "synthesize", lambda *_: (silence.getvalue(), 0.01))

    def think(name):
        run.crew.bots[name].planner.post.thought = f"I am {name}."
        wait_for(
            lambda: control.tick(run.show) and page.request.get(address + "status").json()["speech"].get("bot") == name
        )

    with mission_control(port=0, speak=True) as (control, address), two_bots(tmp_path, control) as run:
        page.goto(address + "overlay/ann")
        says(page, "#role", "idler")
        think(LONG_NAME)
        with page.expect_response("**/speech/*") as heard:
            think("Ann")
        assert urlsplit(heard.value.url).path == "/speech/2.wav" and heard.value.ok
