"""All that the bots share: the bulletin, the chat, the stash, and where things stand. It gives no orders."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from hewer.core.geometry import Cell, Vec
from hewer.team import moderation
from hewer.team.stash import Stash

BASE_RADIUS = 8.0
"""Nobody digs this near home."""
_REMEMBERED = 60


@dataclass
class Post:
    """One bot's line in the bulletin."""

    role: str
    doing: str = "starting"
    pos: Vec = (0, 0, 0)
    thought: str = ""
    goal: str = ""
    needs: dict[str, int] = field(default_factory=dict)
    """What it has asked for."""
    bringing: dict[str, int] = field(default_factory=dict)
    """What it is getting for the team, or for the bot that is the key."""


class Blackboard:
    """The state that the bots share.

    Args:
        home: The base.
        bulletin: If False, a bot learns nothing of the others but what the stash and its own eyes show.
        stored: What `stored` returned, to resume from.
    """

    def __init__(self, home: Vec, bulletin: bool = True, stored: dict[str, Any] | None = None) -> None:
        stored = stored or {}
        self.home = home
        self.bulletin = bulletin
        self.tick = 0
        self.posts: dict[str, Post] = {}
        self.stash = Stash(stored.get("stash"))
        self.places: dict[str, Cell] = {name: tuple(cell) for name, cell in stored.get("places", {}).items()}
        """The table, the furnace, the house and the field."""
        self.progress: dict[str, int] = stored.get("tally", {})
        """How far the projects have got."""
        self.chat: deque[dict[str, Any]] = deque(stored.get("chat", ()), maxlen=_REMEMBERED)

    def stored(self) -> dict[str, Any]:
        """Its state as plain JSON. Posts are left out, since each bot writes its own again."""
        return {"stash": self.stash.stored(), "places": self.places, "tally": self.progress, "chat": [*self.chat]}

    def others(self, name: str) -> dict[str, Post]:
        """The posts that a bot can read, by their authors' names."""
        return {other: post for other, post in self.posts.items() if other != name and self.bulletin}

    def say(self, who: str, text: str, viewer: bool = False) -> str | None:
        """The only way into the chat. Returns the text as it was let through, if it was."""
        shown = moderation.screen(text)
        if shown is not None:
            who = moderation.screen(who[:25]) or "a viewer"
            self.chat.append({"tick": self.tick, "who": who, "text": shown, "viewer": viewer})
        return shown
