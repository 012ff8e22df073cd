"""Films an episode as it is played. A real game's keys cannot be played again, so this takes the place of a replay."""

import io
import tempfile
from pathlib import Path
from typing import Any

import gymnasium as gym
from PIL import Image

from hewer.envs.env import base_of
from hewer.eval.reports.video import caption, write_frames
from hewer.world.render import frame

SIZE = (180, 320)
_MOST = 1200
"""Frames. A longer episode keeps every second one, and so on."""


class Film(gym.Wrapper):
    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.caption, self._base = "", base_of(env)
        self._frames: list[tuple[bytes, str]] = []
        self._steps, self._every = 0, 2
        frame(self._base.worlds, size=8)  # load the renderer before the world starts to run

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        if self._steps % self._every == 0:
            Image.fromarray(self._base.frame(SIZE)).save(packed := io.BytesIO(), "JPEG", quality=90)
            self._frames.append((packed.getvalue(), self.caption))
        self._steps += 1
        if len(self._frames) > _MOST:
            self._frames, self._every = self._frames[::2], 2 * self._every
        return result

    def to_bytes(self) -> bytes | None:
        """An MP4, if any tick has been played."""
        if not self._frames:
            return None
        source = f"{self._base.backend}{', reconstructed' if self._base.live else ''}   {self._every}x"
        frames = (caption(Image.open(io.BytesIO(data)), (text, source)) for data, text in self._frames)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "episode.mp4")
            write_frames(path, frames, len(self._frames), SIZE)
            return path.read_bytes()
