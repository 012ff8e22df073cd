import sys

import pytest

from hewer.core.errors import SetupError
from hewer.runtime.extras import installed, left_out, needing_extra


def test_a_missing_extra_is_named_in_the_error_and_in_the_report(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    assert not installed("video")
    assert left_out("video").startswith("Videos were left out") and "pip install '.[video]'" in left_out("video")
    with pytest.raises(SetupError, match=r"needs av; run pip install '\.\[video\]'"), needing_extra("video"):
        import av  # noqa: F401
