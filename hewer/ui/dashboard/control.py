"""Where a run and its audience meet. The run leaves copies and takes messages, and never waits for a page."""

import secrets
import threading
import time
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from hewer.core.errors import HewerError, choose
from hewer.eval.reports.watcher import Ending, Show
from hewer.world.worlds import Worlds

ORDERS = ("pause", "resume", "stop")
_STATUS_SECONDS = 0.2
_INTEREST_SECONDS = 5.0
_INBOX = 20
_RESULTS_LISTED = 20
OVER = ("finished", "stopped", "failed")
STALL_SECONDS = 5.0
"""Without a tick for so long, a run that is not paused has stalled."""
ENDING_SECONDS = 3.0
"""How long an episode's ending stays on a page that is open, before the run goes on."""
LAST_WORD_SECONDS = 2.0
"""The longest that the server outlasts its run, so that open pages learn how it ended."""


class WorldCopy(NamedTuple):
    """A bot's world between two ticks. Its blocks are not copied, so a picture may show one a tick early."""

    worlds: Worlds
    record: np.ndarray
    player: int
    number: int


class Control:
    """A `Watcher`. That protocol's methods are for the run's thread; all else is for any."""

    def __init__(self) -> None:
        self.state = "running"
        """`running`, `paused` or `stopping`, and in the end `finished`, `stopped` or `failed`."""
        self.show: Show | None = None
        self.scene = 0
        """Counts the worlds that have been shown."""
        self.world_stands = False
        """False between two episodes, when the world is being made anew."""
        self.ticks = 0
        self.status: dict[str, Any] = {}
        self.world_copies: dict[str, WorldCopy] = {}
        self.following: set[object] = set()
        """The open pages that have not yet been told that the run is over."""
        self._run = secrets.token_hex(8)
        self._note = ""
        self._ending: Ending | None = None
        self._results: list[Ending] = []
        self._inbox: deque[tuple[str, str]] = deque(maxlen=_INBOX)
        self._wanted: dict[str, float] = {}
        self._unpaused = threading.Event()
        self._unpaused.set()
        self._ordering = threading.Lock()
        self._reported = -np.inf
        self._ticked_at = time.monotonic()

    def _standing(self) -> tuple[str, str]:
        """The state that a page shows, and a note on it."""
        state = self.state
        silence = time.monotonic() - self._ticked_at
        if state in OVER:
            return state, self._note
        if self.show is None:
            return "starting" if state == "running" else state, "The first tick has not been played yet."
        if silence < STALL_SECONDS:
            return state, ""
        why = self.show.delay() if self.world_stands else "The next episode has not begun."
        return "stalled" if state == "running" else state, f"No tick for {silence:.0f} s. {why}".strip()

    def for_a_page(self) -> dict[str, Any]:
        """The latest status, with how the run stands and how its episodes have ended."""
        state, note = self._standing()
        results = self._results[:]
        ending = self._ending
        return self.status | {
            "run": self._run,
            "state": state,
            "note": note,
            "ending": ending and ending._asdict(),
            "results": [result._asdict() for result in results[-_RESULTS_LISTED:]],
            "played": len(results),
            "won": sum(bool(result.won) for result in results),
        }

    def order(self, word: str) -> None:
        word = choose("order", word, ORDERS)
        with self._ordering:
            if self.state not in ("running", "paused"):
                return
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

    def _copy_worlds(self, show: Show, everyone: bool = False) -> None:
        now = time.monotonic()
        copies: dict[int, np.ndarray] = {}
        for name, (worlds, player) in show.seats.items():
            old = self.world_copies.get(name)
            wanted = everyone or now - self._wanted.get(name, -np.inf) < _INTEREST_SECONDS
            if wanted and not (old and old.number == self.ticks):
                if id(worlds) not in copies:
                    copies[id(worlds)] = worlds.data[:1].view(np.uint8).copy().view(worlds.data.dtype)
                self.world_copies[name] = WorldCopy(worlds, copies[id(worlds)], player, self.ticks)

    def _report(self, show: Show) -> None:
        self.status = show.status() | {"scene": self.scene}
        self._reported = time.monotonic()

    def _take(self, show: Show) -> None:
        """Take in one more tick, which may be the first of another world."""
        self._ticked_at = time.monotonic()
        self.ticks += 1
        if show is not self.show:
            self.world_copies = {}
            self.show = show
            self.scene += 1
            self._ending = None
            self._report(show)
            self.world_stands = True

    def tick(self, show: Show) -> bool:
        self._take(show)
        while True:
            if self._inbox:
                show.hear(*self._inbox.popleft())
            self._copy_worlds(show)
            if time.monotonic() - self._reported >= _STATUS_SECONDS:
                self._report(show)
            if self._unpaused.is_set():
                break
            self._unpaused.wait(0.05)
            self._ticked_at = time.monotonic()
            show.rested()
        if self.state == "stopping":
            self.end_run("stopped", "It was stopped from Mission Control.")
        return self.state != "stopped"

    def end_episode(self, show: Show, ending: Ending) -> None:
        self._take(show)
        self._copy_worlds(show, everyone=True)
        self._report(show)
        self._results.append(ending)
        self._ending = ending
        if self.following:
            time.sleep(ENDING_SECONDS)
        self._ticked_at = time.monotonic()
        self.world_stands = False

    def end_run(self, state: str, note: str = "") -> None:
        with self._ordering:
            self._note = note
            self.state = state
        if self.show and self._ending:  # no other world has taken its place
            self.world_stands = True

    def close(self, error: BaseException | None) -> None:
        """Let open pages hear how the run ended. If it has not said so itself, the exception that ended it does."""
        if self.state not in OVER:
            self._end_by(error)
        deadline = time.monotonic() + LAST_WORD_SECONDS
        while self.following and time.monotonic() < deadline:
            time.sleep(0.02)

    def _end_by(self, error: BaseException | None) -> None:
        if error is None:
            self.end_run("finished")
        elif isinstance(error, KeyboardInterrupt) or isinstance(error.__context__, KeyboardInterrupt):
            self.end_run("stopped", "It was stopped from the terminal.")
        else:
            self.end_run("failed", f"{error!s:.300}" if isinstance(error, HewerError) else "The terminal says why.")
