"""The reference pages are written from the code, and committed so that they can be read on a code host."""

import pytest


@pytest.mark.slow
def test_the_reference_pages_are_up_to_date():
    from docs.tools.reference import pages

    stale = [page.name for page, text in pages().items() if page.read_text("utf-8") != text]
    assert not stale, "run `make docs`, and commit docs/reference"
