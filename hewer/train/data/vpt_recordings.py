"""Reads the recordings that VPT's contractors made: a video, and a line of JSON for each frame."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from hewer.core import action as keys
from hewer.core.action import Action, checked
from hewer.core.codecs import camera_bin
from hewer.core.errors import HewerError

_KEYS = {
    "w": keys.FORWARD,
    "s": keys.BACK,
    "a": keys.LEFT,
    "d": keys.RIGHT,
    "space": keys.JUMP,
    "q": keys.DROP,
    "left.shift": keys.SNEAK,
    "left.control": keys.SPRINT,
    "e": keys.INVENTORY,
} | {str(slot + 1): keys.HOTBAR_1 << slot for slot in range(9)}
_DEGREES_A_COUNT = 360 / 2400
_MENU_SCALES = {"5.7": 0.5, "5.8": 0.5, "6.7": 2.0, "6.8": 2.0, "6.9": 2.0}
"""By the recorder's version, what its mouse counts must be multiplied by while a menu is open."""
_RECORDED_HEIGHT = 720
_ROWS, _COLUMNS = np.indices((16, 16))
_POINTER = (_COLUMNS <= _ROWS) & (_ROWS + 0.4 * _COLUMNS < 15)


def _with_pointer(frame: np.ndarray, x: float, y: float) -> np.ndarray:
    """The videos show no cursor, without which a menu cannot be followed."""
    row, column = (max(int(at * len(frame) / _RECORDED_HEIGHT), 0) for at in (y, x))
    frame = frame.copy()
    patch = frame[row : row + 16, column : column + 16]
    patch[_POINTER[: patch.shape[0], : patch.shape[1]]] = 255
    return frame


def read(path: Path, frames: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, Action]]:
    """Each frame with its action, leaving out those on which the player did nothing.

    The name of the file's folder is the recorder's version, as in the published index.
    """
    stuck = False
    slot = 0
    menu_scale = _MENU_SCALES.get(path.absolute().parent.name, 1.0)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        for n, ((number, line), frame) in enumerate(zip(lines, frames, strict=False)):
            try:
                row = json.loads(line)
                mouse = row["mouse"]
                held = row["keyboard"]["keys"]
                # A recording that begins with a click shows the button as held until it is next pressed.
                stuck = mouse["newButtons"] == [0] if n == 0 else stuck and 0 not in mouse["newButtons"]
                buttons = sum({_KEYS.get(key.removeprefix("key.keyboard."), 0) for key in held})
                if 0 in mouse["buttons"] and not stuck:
                    buttons |= keys.ATTACK
                if 1 in mouse["buttons"]:
                    buttons |= keys.USE
                if row.get("hotbar", slot) != slot:  # the wheel changes slot with no key
                    slot = row["hotbar"]
                    buttons |= keys.HOTBAR_1 << slot
                degrees = _DEGREES_A_COUNT
                if row.get("isGuiOpen"):
                    degrees *= menu_scale
                    frame = _with_pointer(frame, mouse["x"], mouse["y"])
                    if "key.keyboard.escape" in held:  # a policy has no Escape, and closes a menu as it opened it
                        buttons |= keys.INVENTORY
                action = checked(Action(buttons, mouse["dy"] * degrees, mouse["dx"] * degrees))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise HewerError(f"{path}, line {number} is not a line of a VPT recording ({error!r:.80})") from None
            if buttons or (camera_bin(action.pitch), camera_bin(action.yaw)) != (5, 5):
                yield frame, action
