"""The action formats, each a translation to and from rows laid out like `Action`."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces

from hewer._jit.compiler import Floats2, Ints2, entry
from hewer.core import action as keys
from hewer.core import discrete
from hewer.core.action import BUTTONS, DISCRETE, MAX_COUNT, NOOP, VERB_IDS, Action, checked, parse_command
from hewer.core.errors import HewerError, choose, unknown
from hewer.core.rules import ITEM_IDS

CAMERA_DEGREES = np.array([math.copysign(11 ** (abs(b) / 5) - 1, b) for b in range(-5, 6)])
"""VPT's mu-law camera bins."""
_EDGES = [math.copysign(11 ** (abs(b + 0.5) / 5) - 1, b + 0.5) for b in range(-5, 5)]
COMMAND = (VERB_IDS, ITEM_IDS, MAX_COUNT + 1)
"""How many verbs, items and amounts a command chooses among."""
VERSION_1_COMMAND = (9, 202, 65)
"""The same in the action spaces of datasets and weights that Hewer 0.1 stored."""
_KEYS_AND_CAMERA = [2] * len(BUTTONS) + [11, 11]
_FLAT = np.array([*_KEYS_AND_CAMERA, *COMMAND])
_BITS = 1 << np.arange(len(BUTTONS))


def camera_bin(degrees: float) -> int:
    """The index of the nearest of `CAMERA_DEGREES`."""
    return bisect(_EDGES, degrees)


class Codec(Protocol):
    """An action format."""

    name: str
    has_commands: bool

    def space(self, command: Sequence[int] = COMMAND) -> spaces.Space: ...

    def encode(self, action: Action) -> Any:
        """The member of `space()` nearest to an action."""

    def decode(self, actions: Any, out: np.ndarray) -> None:
        """Write one action, or a batch of them, into the rows of `out`."""


def _integers(name: str, actions: Any, rows: int, width: int) -> np.ndarray:
    is_ready = type(actions) is np.ndarray and actions.dtype == np.int64 and actions.flags.carray
    if is_ready and actions.shape == (rows, width):
        return actions
    try:
        given = np.asarray(actions)
        if given.dtype.kind not in "biu" and not np.all((given == np.floor(given)) & (np.abs(given) < 2**31)):
            raise ValueError
        return np.array(given, np.int64, order="C").reshape(rows, width)
    except (TypeError, ValueError, OverflowError):
        raise HewerError(f"a {name!r} action is {width} whole numbers, not {actions!r:.60}") from None


@entry
def _decode_flat(actions: Ints2, out: Floats2) -> int:
    """Returns the column of a value that is out of range, or -1."""
    for row in range(len(actions)):
        for column in range(25):
            if not 0 <= actions[row, column] < _FLAT[column]:
                return column
        pressed = 0
        for column in range(20):
            pressed |= actions[row, column] << column
        out[row, 0] = pressed
        out[row, 1] = CAMERA_DEGREES[actions[row, 20]]
        out[row, 2] = CAMERA_DEGREES[actions[row, 21]]
        for column in range(3):
            out[row, 3 + column] = actions[row, 22 + column]
    return -1


class Flat:
    """20 buttons, pitch bin, yaw bin, then the command's verb, item and amount."""

    name = "flat"
    has_commands = True

    def __init__(self) -> None:
        self._rows: dict[int, np.ndarray] = {}

    def space(self, command: Sequence[int] = COMMAND) -> spaces.Space:
        return spaces.MultiDiscrete([*_KEYS_AND_CAMERA, *command])

    def encode(self, action: Action) -> np.ndarray:
        if action.buttons not in self._rows:
            self._rows[action.buttons] = np.append(action.buttons & _BITS > 0, (5, 5, 0, 0, 0))
        row = self._rows[action.buttons].copy()
        row[20] = camera_bin(action.pitch)
        row[21] = camera_bin(action.yaw)
        if action.verb:
            row[22:] = action[3:]
        return row

    def decode(self, actions: Any, out: np.ndarray) -> None:
        column = _decode_flat(_integers(self.name, actions, len(out), len(_FLAT)), out)
        if column >= 0:
            raise HewerError(f"number {column} of a 'flat' action must be from 0 to {_FLAT[column] - 1}")


class Vpt:
    """VPT's pair of indices: 8641 button combinations and 121 camera moves."""

    name = "vpt"
    has_commands = False
    _MENU = 8640
    _GROUPS = (
        (0, *(keys.HOTBAR_1 << slot for slot in range(9))),
        (0, keys.FORWARD, keys.BACK),
        (0, keys.LEFT, keys.RIGHT),
        (0, keys.SPRINT, keys.SNEAK),
        *((0, key) for key in (keys.USE, keys.DROP, keys.ATTACK, keys.JUMP)),
    )

    def __init__(self) -> None:
        self._pressed = np.append(sum(np.ix_(*self._GROUPS, (0, 0))), keys.INVENTORY)

    def space(self, command: Sequence[int] = COMMAND) -> spaces.Space:
        return spaces.MultiDiscrete([self._MENU + 1, 121])

    def encode(self, action: Action) -> np.ndarray:
        if action.verb:
            raise HewerError("the 'vpt' action format has no room for an inventory command")
        pressed = action.buttons
        if pressed & keys.INVENTORY:
            return np.array([self._MENU, 60])
        for pair in (keys.FORWARD | keys.BACK, keys.LEFT | keys.RIGHT):
            if pressed & pair == pair:
                pressed ^= pair
        index = 0
        for group in self._GROUPS:
            index = index * len(group) + max((i for i, key in enumerate(group) if pressed & key), default=0)
        camera = 11 * camera_bin(action.pitch) + camera_bin(action.yaw)
        return np.array([2 * index + (camera != 60), camera])

    def decode(self, actions: Any, out: np.ndarray) -> None:
        pairs = _integers(self.name, actions, len(out), 2)
        if ((pairs < 0) | (pairs > (self._MENU, 120))).any():
            raise HewerError("a 'vpt' action is a button index from 0 to 8640 and a camera index from 0 to 120")
        index, camera = pairs.T
        camera = np.where((index % 2 == 1) | (index == self._MENU), camera, 60)
        out[:, 0] = self._pressed[index]
        out[:, 1] = CAMERA_DEGREES[camera // 11]
        out[:, 2] = CAMERA_DEGREES[camera % 11]
        out[:, 3:] = 0


class Minerl:
    """MineRL's dict, with the camera in free degrees, plus `command`. An absent key is not pressed."""

    name = "minerl"
    has_commands = True
    _IGNORED = ("ESC", "pickItem", "swapHands")

    def space(self, command: Sequence[int] = COMMAND) -> spaces.Space:
        return spaces.Dict(
            {
                **{name: spaces.Discrete(2) for name in BUTTONS},
                "camera": spaces.Box(-180, 180, (2,), np.float32),
                "command": spaces.MultiDiscrete([*command]),
            }
        )

    def encode(self, action: Action) -> dict[str, Any]:
        return {
            **{name: action.buttons >> bit & 1 for bit, name in enumerate(BUTTONS)},
            "camera": np.array(action[1:3], np.float32),
            "command": np.array(action[3:]),
        }

    def decode(self, actions: Any, out: np.ndarray) -> None:
        if not isinstance(actions, Mapping):
            raise HewerError(f"a 'minerl' action is a dict such as {{'forward': 1}}, not {actions!r:.60}")
        out[:] = 0
        for name, value in actions.items():
            if name in BUTTONS:
                out[:, 0] += self._button(name, value, len(out)) << BUTTONS.index(name)
            elif name == "camera":
                out[:, 1:3] = self._camera(value, len(out))
            elif name == "command":
                out[:, 3:] = self._command(value, len(out))
            elif name not in self._IGNORED:
                raise unknown("action key", name, [*BUTTONS, "camera", "command"])

    @staticmethod
    def _button(name: str, value: Any, rows: int) -> np.ndarray:
        pressed = _integers(name, value, rows, 1)[:, 0]
        if (pressed >> 1).any():
            raise HewerError(f"{name} is 0 or 1, not {value!r:.60}")
        return pressed

    @staticmethod
    def _camera(value: Any, rows: int) -> np.ndarray:
        try:
            return np.asarray_chkfinite(value, np.float64).reshape(rows, 2)
        except (TypeError, ValueError):
            raise HewerError(f"camera is [pitch, yaw] in finite degrees, not {value!r:.60}") from None

    @staticmethod
    def _command(value: Any, rows: int) -> Any:
        if isinstance(value, str):
            return parse_command(value)
        command = _integers("command", value, rows, 3)
        if ((command < 0) | (command >= COMMAND)).any():
            raise HewerError(f"command is (verb, item, amount), each from 0 and below {COMMAND}")
        return command


class Discrete:
    """One number, for a row of `hewer.core.discrete.CHOICES`."""

    name = "discrete"
    has_commands = False

    def space(self, command: Sequence[int] = COMMAND) -> spaces.Space:
        return spaces.Discrete(len(discrete.NAMES))

    def encode(self, action: Action) -> int:
        if action.verb != DISCRETE and action != NOOP:
            raise HewerError("the 'discrete' action format has no room for keys or a command of one's own choosing")
        return action.item

    def decode(self, actions: Any, out: np.ndarray) -> None:
        try:
            choices = _integers(self.name, actions, len(out), 1)[:, 0]
        except HewerError:
            choices = None
        if choices is None or choices.view(np.uint64).max() >= len(discrete.NAMES):
            raise HewerError(
                f"a 'discrete' action is one whole number from 0 to {len(discrete.NAMES) - 1} for each world, "
                f"not {actions!r:.60}"
            )
        out[:] = Action(verb=DISCRETE)
        out[:, 4] = choices


CODECS: dict[str, Codec] = {codec.name: codec for codec in (Flat(), Vpt(), Minerl(), Discrete())}


def codec_named(name: str) -> Codec:
    """The codec of `flat`, `vpt`, `minerl` or `discrete`. Raises `HewerError` for another name."""
    return CODECS[choose("action format", name, CODECS)]


def codec_of(space: spaces.Space, commands: Sequence[Sequence[int]] = (COMMAND,)) -> Codec:
    """The codec whose action space this is. Raises `HewerError` if there is none."""
    for codec in CODECS.values():
        if any(codec.space(command) == space for command in commands):
            return codec
    raise HewerError(f"not one of Hewer's action spaces ({', '.join(CODECS)}): {space!s:.80}")


def as_action(codec: Codec, action: Any) -> Action:
    """One action in a codec's format, or an `Action` already, as an `Action`."""
    if type(action) is Action:
        return checked(action)
    row = np.empty((1, 6))
    codec.decode(action, row)
    buttons, pitch, yaw, verb, item, amount = row[0].tolist()
    return checked(Action(int(buttons), pitch, yaw, int(verb), int(item), int(amount)))
