"""Opens pages in the system's Chromium, and reads what a report holds without one."""

import base64
import gzip
import json
import re
import shutil
from contextlib import contextmanager

import pytest

_QUIET = ("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking")
_QUIET += ("--disable-component-update", "--disable-sync")
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 667}


def packed(report, name):
    """One of the compressed blocks of a report's viewer."""
    (text,) = re.findall(f'id="{name}">([^<]*)<', report.read_text("utf-8"))
    return json.loads(gzip.decompress(base64.b64decode(text)))


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


@contextmanager
def chromium(width=1200, height=900):
    """Yields a page, whose `problems` lists its errors and dialogs, and `asked` the addresses that it fetched."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=list(_QUIET))
        page = browser.new_page(viewport={"width": width, "height": height})
        page.problems, page.asked = [], []
        page.on("pageerror", lambda error: page.problems.append(error))
        page.on("dialog", lambda dialog: (page.problems.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda note: note.type == "error" and page.problems.append(note.text))
        page.on("request", lambda request: page.asked.append(request.url))
        yield page
        browser.close()
