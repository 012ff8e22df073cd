"""Speaks the bots' thoughts with piper, one at a time."""

import io
import json
import logging
import re
import threading
import time
import wave
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from hewer.core.errors import SetupError
from hewer.runtime.extras import needing_extra

with needing_extra("speech"):
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice, SynthesisConfig

VOICES = "rhasspy/piper-voices"
STALE = 15.0
"""Seconds after which a thought that has not had its turn is dropped."""
_CLIPS_KEPT = 10
Line = tuple[str, str, float]
"""A thought, a voice and a pitch."""
log = logging.getLogger("hewer")


def load_voice(name: str) -> Any:
    """By piper's name, such as `en_US-john-medium`, or from an `.onnx` file with its `.json` beside it."""
    try:
        if parts := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", name):
            stem = f"{parts[2]}/{parts[1]}/{parts[3]}/{parts[4]}/{name}.onnx"
            model, config = (hf_hub_download(VOICES, stem + end) for end in ("", ".json"))
        else:
            model, config = (str(Path(name + end).expanduser()) for end in ("", ".json"))
        settings = PiperConfig.from_dict(json.loads(Path(config).read_bytes()))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # the world needs the other core
        return PiperVoice(onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]), settings)
    except Exception as error:
        raise SetupError(f"cannot load the voice {name!r:.80} ({str(error).strip().splitlines()[0]:.120})") from None


def synthesize(voice: Any, text: str, pitch: float) -> tuple[bytes, float]:
    """A WAV and its seconds. Spoken slower and played faster, a voice is higher at the same pace."""
    chunks = voice.synthesize(text.replace("_", " "), SynthesisConfig(length_scale=pitch))
    sound = b"".join(chunk.audio_int16_bytes for chunk in chunks)
    rate = round(voice.config.sample_rate * pitch)
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(sound)
    return buffer.getvalue(), len(sound) / 2 / rate


class SpeechQueue:
    """Each bot has one place in the queue, which holds its latest thought."""

    def __init__(self) -> None:
        self._heard: dict[str, Line] = {}
        self._waiting: dict[str, float] = {}

    def note(self, lines: Mapping[str, Line], now: float) -> None:
        for name, line in lines.items():
            if line[0] and line != self._heard.get(name):
                self._heard[name] = line
                self._waiting[name] = now

    def take(self, now: float) -> tuple[str, Line] | None:
        while self._waiting:
            name = next(iter(self._waiting))
            if now - self._waiting.pop(name) <= STALE:
                return name, self._heard[name]
        return None


class Speaker:
    """`lines` gives what each bot is thinking now. A page plays the clip that `latest` names."""

    def __init__(self, lines: Callable[[], Mapping[str, Line]]) -> None:
        self.clips: dict[int, bytes] = {}
        self.latest: dict[str, Any] = {"number": 0}
        self._lines = lines
        self._closed = threading.Event()
        self._voices: dict[str, Any] = {}
        self._thread = threading.Thread(target=self._work, name="hewer-speech", daemon=True)
        self._thread.start()

    def _voice(self, name: str) -> Any:
        if name not in self._voices:
            try:
                self._voices[name] = load_voice(name)
            except SetupError as error:
                log.warning("hewer: %s; that bot will be silent", error)
                self._voices[name] = None
        return self._voices[name]

    def _work(self) -> None:
        turns = SpeechQueue()
        busy_until = 0.0
        while not self._closed.wait(0.1):
            turns.note(self._lines(), now := time.monotonic())
            if now < busy_until or not (turn := turns.take(now)):
                continue
            name, (text, voice_name, pitch) = turn
            if voice := self._voice(voice_name):
                number = self.latest["number"] + 1
                self.clips[number], seconds = synthesize(voice, text, pitch)
                self.clips.pop(number - _CLIPS_KEPT, None)
                self.latest = {"number": number, "bot": name, "text": text}
                busy_until = time.monotonic() + seconds

    def close(self) -> None:
        self._closed.set()
        self._thread.join(10)
