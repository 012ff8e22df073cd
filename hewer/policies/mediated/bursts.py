"""A burst is a turn of the camera, and then some keys held for some ticks."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from hewer.core import action as keys
from hewer.core.action import BUTTONS, Action
from hewer.core.codecs import CAMERA_DEGREES, camera_bin
from hewer.core.errors import HewerError, choose, number
from hewer.llm.formats import answer_in, object_schema, objects_in
from hewer.llm.model import Phrase

MOVES = {
    "walk": keys.FORWARD,
    "hop": keys.FORWARD | keys.JUMP,
    "run": keys.FORWARD | keys.SPRINT | keys.JUMP,
    "back": keys.BACK,
    "left": keys.LEFT,
    "right": keys.RIGHT,
    "attack": keys.ATTACK,
    "use": keys.USE,
    "build": keys.USE | keys.JUMP | keys.SNEAK,
    "wait": 0,
}
"""A word for each set of keys, for a model that answers in phrases."""
KEYS = {name: 1 << bit for bit, name in enumerate(BUTTONS[:9])}
_RANGES = {"right": (-180, 180), "down": (-180, 180), "ticks": (1, 100)}
PHRASES = [Phrase(word, tuple(_RANGES.values())) for word in MOVES]
SCHEMA = object_schema(
    {name: {"type": "integer", "minimum": low, "maximum": high} for name, (low, high) in _RANGES.items()}
    | {"keys": {"type": "array", "items": {"type": "string", "enum": list(KEYS)}, "maxItems": 4}}
)


class Burst(NamedTuple):
    """The keys to hold, the degrees to turn right and down first, and the ticks to hold them for."""

    buttons: int
    right: float
    down: float
    ticks: int

    @property
    def word(self) -> str:
        """What a prompt calls its keys."""
        named = (word for word, buttons in MOVES.items() if buttons == self.buttons)
        return next(named, " and ".join(name for name, key in KEYS.items() if key & self.buttons))

    def actions(self, free_camera: bool) -> Iterator[Action]:
        """An action for each tick. Where the camera moves by bins, a turn takes as long as for any other controller."""
        down = self.down
        right = self.right
        while max(abs(down), abs(right)) > 0.4:
            step = [left if free_camera else float(CAMERA_DEGREES[camera_bin(left)]) for left in (down, right)]
            yield Action(0, *step)  # type: ignore[arg-type]
            down -= step[0]
            right -= step[1]
        yield from [Action(self.buttons)] * self.ticks


def _burst(buttons: int, *numbers: Any) -> Burst:
    right, down, ticks = (number(name, n, *_RANGES[name]) for name, n in zip(_RANGES, numbers, strict=True))
    return Burst(buttons, right, down, round(ticks))


def read_burst(reply: str) -> Burst:
    """From JSON, or from a phrase such as `walk 30 -10 8`. What cannot be read is an error worded for the model."""
    text = answer_in(reply).lower()
    if found := [answer for answer in objects_in(text) if "ticks" in answer]:
        answer = found[-1]
        named = answer.get("keys") or []
        if not isinstance(named, list | str):
            raise HewerError('keys is a list, such as ["forward", "jump"]')
        pressed = {KEYS[choose("key", name, KEYS)] for name in ([named] if isinstance(named, str) else named)}
        return _burst(sum(pressed), *(answer.get(name) or 0 for name in _RANGES))
    if match := re.fullmatch(r"([a-z]+)" + r"\s+(-?[0-9]{1,4})" * 3, text):
        return _burst(MOVES[choose("move", match[1], MOVES)], *map(int, match.groups()[1:]))
    raise HewerError('the reply holds no JSON object with "ticks"')
