import io
import time
import wave
from contextlib import closing

import numpy as np
import pytest

from hewer.core.errors import SetupError
from hewer.ui.speech import STALE, Speaker, SpeechQueue, load_voice

VOICE = "en_US-john-medium"


def test_a_bot_keeps_its_place_but_only_its_latest_thought_and_stale_ones_go():
    turns = SpeechQueue()
    turns.note({"a": ("one", VOICE, 1), "b": ("two", VOICE, 1)}, 0)
    turns.note({"a": ("three", VOICE, 1), "b": ("two", VOICE, 1)}, STALE)
    assert turns.take(STALE + 1) == ("a", ("three", VOICE, 1)) and turns.take(STALE + 1) is None


@pytest.mark.slow
@pytest.mark.network
def test_each_bot_is_spoken_in_its_own_voice_one_after_the_other():
    lines, deadline = {"a": ("I need wood.", VOICE, 0.8), "b": ("So do I.", VOICE, 1.2)}, time.monotonic() + 120
    with closing(Speaker(lambda: lines)) as speaker:
        while speaker.latest["number"] < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
    assert speaker.latest == {"number": 2, "bot": "b", "text": "So do I."}
    rates = []
    for clip in speaker.clips.values():
        with wave.open(io.BytesIO(clip)) as sound:
            rates.append(sound.getframerate())
            assert np.frombuffer(sound.readframes(10**6), np.int16).std() > 500
    assert rates[1] == 1.5 * rates[0]


def test_a_missing_voice_is_named(tmp_path):
    with pytest.raises(SetupError, match="cannot load the voice"):
        load_voice(str(tmp_path / "none.onnx"))
