import io
import json
import mimetypes
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from hewer.core.errors import HewerError
from hewer.eval.evaluate import evaluate
from hewer.eval.loading import load_config
from hewer.eval.reports.watcher import Stopped
from hewer.eval.team import load_team, run_team
from hewer.ui.dashboard import mission_control
from tests.browser import chromium

pytestmark = pytest.mark.slow
TOKEN = "a secret for tests"


def wait_for(done, seconds=120):
    deadline = time.monotonic() + seconds
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def later_status(control, reports):
    """The status after the run has reported so many more times, which it does even while paused."""
    for _ in range(reports):
        wait_for(lambda last=control.status: control.status is not last)
    return control.status


@contextmanager
def showing(play):
    with mission_control(port=0) as (control, address):
        thread = threading.Thread(target=play, args=(control,))
        thread.start()
        try:
            wait_for(lambda: control.status)
            yield control, address
        finally:
            control.order("stop")
            thread.join()


def a_team(out):
    return showing(lambda control: run_team(load_team("rules", ["seed=1000000"]), out, watcher=control))


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    with a_team(tmp_path_factory.mktemp("team")) as both:
        yield both


def ask(address, path, method="GET", **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=120)
    try:
        connection.request(method, path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def live(address, **settings):
    return connect(f"ws://{urlsplit(address).netloc}/live", proxy=None, **settings)


def test_the_dashboard_shows_the_bots_and_a_viewer_s_words_as_text(watched):
    control, address = watched
    control.hear("<i>eve</i>", "Pike <b onmouseover=alert(1)>hello</b>")
    with chromium(1600, 900) as page:
        page.goto(address)
        page.wait_for_selector("#view[data-frames]")
        page.wait_for_selector("#chat :text('<b onmouseover=alert(1)>hello</b>')")
        page.wait_for_selector("#chat :text('Hello, <i>eve</i>!')")
        assert page.locator(".card .head b").all_inner_texts() == ["Wren", "Clover", "Basalt", "Joist", "Pike"]
        assert "no language model" in page.inner_text("#labels") and "not the real game" in page.inner_text("#labels")
        page.keyboard.press("3")
        page.wait_for_selector("#caption b:text('Basalt')")
        for name in ("view", "map"):
            picture = page.locator(f"#{name}")
            wait_for(lambda picture=picture: np.asarray(Image.open(io.BytesIO(picture.screenshot()))).std() > 10)
        assert not page.problems and all(url.startswith(address) for url in page.asked)


def test_an_overlay_is_transparent(watched):
    with chromium(1280, 720) as page:
        page.goto(watched[1] + "overlay/clover")
        page.wait_for_selector("#role:text('farmer')")
        opacity = np.asarray(Image.open(io.BytesIO(page.screenshot(omit_background=True))))[..., 3]
        assert 0.7 < (opacity == 0).mean() < 0.99 and not page.problems
    assert ask(watched[1], "/overlay/nobody") == 404


def test_views_differ_by_bot_and_by_person(watched):
    with live(watched[1]) as socket:
        frames = []
        for view in ("first Wren", "third Wren", "first Pike"):
            socket.send(view)
            frames.append(np.asarray(Image.open(io.BytesIO(socket.recv(120))), int))
    assert frames[0].shape == (360, 640, 3) and all(np.abs(frames[0] - other).mean() > 3 for other in frames[1:])


def test_a_browser_that_reads_nothing_does_not_hold_the_world_up(watched):
    control, address = watched
    with live(address, max_queue=1, close_timeout=0.1) as socket:
        for _ in range(3000):
            socket.send("first Wren")
        first = control.status["tick"]
        wait_for(lambda: control.status["tick"] - first > 60)


def test_other_origins_and_borrowed_names_are_refused(watched):
    control, address = watched
    for headers in ({"Origin": "http://other.test"}, {"Origin": "null"}, {"Host": "other.test"}):
        assert ask(address, "/control/stop", "POST", **headers) == 403
    with pytest.raises(InvalidStatus), live(address, origin="http://other.test"):
        pass
    assert ask(address, "/control/stop") == 405 and control.state == "running"


def test_beyond_loopback_it_needs_a_token_and_a_token_guards_all_that_is_the_run_s():
    with pytest.raises(HewerError, match="HEWER_TOKEN"), mission_control(host="0.0.0.0"):
        pass
    with mission_control(port=0, token=TOKEN) as (_, address):
        assert [ask(address, path) for path in ("/", "/status?token=x", "/pages/shared.js")] == [403, 403, 200]
        assert ask(address, "/control/pause", "POST", Authorization=f"Bearer {TOKEN}") == 200
        assert ask(address, "/?" + urlsplit(address).query) == 200
        with pytest.raises(HewerError, match="--port"), mission_control(port=urlsplit(address).port):
            pass


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    with mission_control(port=0) as (_, address), closing(HTTPConnection(urlsplit(address).netloc)) as connection:
        for name, kind in (("shared.js", "text/javascript"), ("shared.css", "text/css")):
            connection.request("GET", f"/pages/{name}")
            response = connection.getresponse()
            assert response.read() and response.headers.get_content_type() == kind
        assert ask(address, "/pages/nothing.js") == 404


def test_pause_resume_and_stop(tmp_path):
    with a_team(tmp_path) as (control, address), chromium() as page:
        page.goto(address)
        page.click("#pause")
        page.wait_for_selector("#state.paused")
        tick = later_status(control, 2)["tick"]
        assert later_status(control, 3)["tick"] == tick
        page.click("#pause")
        wait_for(lambda: control.status["tick"] > tick)
        page.click("#stop")
        page.click("#stop", delay=600)
        wait_for((tmp_path / "summary.json").exists)
    assert json.loads((tmp_path / "summary.json").read_text())["stop_reason"] == "stopped"


def test_one_agent_is_shown_on_the_same_page_and_a_stopped_episode_has_no_result(tmp_path):
    def play(control):
        with suppress(Stopped):
            evaluate(load_config("harvest", ["seed=1000000"]), tmp_path, watcher=control)

    with showing(play) as (_, address), chromium() as page:
        page.goto(address)
        page.wait_for_selector(".card .option:text('collect(log')")
        page.wait_for_selector("#view[data-frames]")
        assert page.locator(".card").count() == 1 and not page.locator("#stored").is_visible() and not page.problems
    assert not (tmp_path / "report.html").exists()
