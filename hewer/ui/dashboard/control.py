"""Where a run and its audience meet. The run leaves copies and takes messages, and never waits for a page."""

import threading
import time
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from hewer.core.errors import choose
from hewer.eval.reports.watcher import Show
from hewer.world.worlds import Worlds

ORDERS = ("pause", "resume", "stop")
_STATUS_SECONDS = 0.2
_INTEREST_SECONDS = 5.0
_INBOX = 20


class WorldCopy(NamedTuple):
    """A bot's world between two ticks. Its blocks are not copied, so a picture may show one a tick early."""

    worlds: Worlds
    record: np.ndarray
    player: int
    number: int


class Control:
    """A `Watcher`. `tick` is for the run's thread; all else is for any."""

    def __init__(self) -> None:
        self.state = "running"
        self.show: Show | None = None
        self.status: dict[str, Any] = {}
        self.world_copies: dict[str, WorldCopy] = {}
        self._inbox: deque[tuple[str, str]] = deque(maxlen=_INBOX)
        self._wanted: dict[str, float] = {}
        self._unpaused = threading.Event()
        self._unpaused.set()
        self._reported = -_STATUS_SECONDS
        self._ticks = 0

    def order(self, word: str) -> None:
        word = choose("order", word, ORDERS)
        if self.state != "stopping":
            self.state = {"pause": "paused", "resume": "running", "stop": "stopping"}[word]
            if word == "pause":
                self._unpaused.clear()
            else:
                self._unpaused.set()

    def hear(self, viewer: str, text: str) -> None:
        self._inbox.append((viewer, text))

    def want(self, name: str) -> None:
        """Ask for copies of a bot's world, for the next few seconds."""
        if self.show and name in self.show.seats:
            self._wanted[name] = time.monotonic()

    def thoughts(self) -> dict[str, Any]:
        """What each bot that has a voice is thinking, with that voice and its pitch."""
        voices = self.show.voices if self.show else {}
        bots = self.status.get("bots", ())
        return {bot["name"]: (bot["thought"], *voices[bot["name"]]) for bot in bots if bot["name"] in voices}

    def _copy_worlds(self, show: Show, now: float) -> None:
        copies: dict[int, np.ndarray] = {}
        for name, (worlds, player) in show.seats.items():
            old = self.world_copies.get(name)
            if now - self._wanted.get(name, -np.inf) < _INTEREST_SECONDS and not (old and old.number == self._ticks):
                if id(worlds) not in copies:
                    copies[id(worlds)] = worlds.data[:1].view(np.uint8).copy().view(worlds.data.dtype)
                self.world_copies[name] = WorldCopy(worlds, copies[id(worlds)], player, self._ticks)

    def tick(self, show: Show) -> bool:
        self.show = show
        self._ticks = self._ticks + 1
        while True:
            now = time.monotonic()
            if self._inbox:
                show.hear(*self._inbox.popleft())
            self._copy_worlds(show, now)
            if now - self._reported >= _STATUS_SECONDS:
                self.status = show.status()
                self._reported = now
            if self._unpaused.is_set():
                return self.state != "stopping"
            self._unpaused.wait(0.05)
            show.rested()
