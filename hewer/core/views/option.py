"""The running option as numbers from -1 to 1, for a policy. They follow from the option and the observations alone."""

import math
import zlib
from typing import Any

import numpy as np
from gymnasium import spaces

from hewer.core.geometry import Vec
from hewer.core.mission import Mission
from hewer.core.options import STANDARD_OPTIONS, Build, Option, Stands
from hewer.core.options.building import states_for
from hewer.core.percept import Percept
from hewer.core.rules import ANIMALS, ENTITY, EYE, GROUPS, HOSTILES, ITEM, members

# A trained policy depends on these places, so each part has room to grow.
_POINTER = slice(0, 6)
_NUMBERS = slice(6, 10)
_NAMES = slice(10, 42)
_MOBS = slice(42, 74)
_OTHER_WORDS = slice(74, 90)
_ITEMS = slice(90, 346)
SIZE = _ITEMS.stop
_PLACES = ("x", "y", "z", "id")
_KINDS = {"monster": HOSTILES, "animal": ANIMALS}


def space() -> spaces.Box:
    """A pointer, four numbers, and flags for the option's name and for the mobs, items and other words in it."""
    return spaces.Box(-1, 1, (SIZE,), np.float32)


def _flag_word(features: np.ndarray, word: str) -> None:
    names = _KINDS.get(word) or (members(word) if word in GROUPS else (word,))
    for name in names:
        if name in ENTITY:
            features[_MOBS][ENTITY[name]] = 1
        if name in ITEM:
            features[_ITEMS][ITEM[name]] = 1
        if name not in ENTITY and name not in ITEM:
            others = features[_OTHER_WORDS]
            others[zlib.crc32(name.encode()) % len(others)] = 1


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


class OptionInput:
    """What a policy is told of one option, from its start to its end.

    Args:
        option: The option.
        start: The observation at which it began.
        mission: The episode's mission.
    """

    def __init__(self, option: Option, start: Percept, mission: Mission) -> None:
        self._option = option
        self._start = start
        self._arguments = option.to_dict()
        self._numbers = [name for name in option.arguments() if name not in _PLACES]
        self._fixed = np.zeros(SIZE, np.float32)
        if option.name in STANDARD_OPTIONS:
            self._fixed[_NAMES][STANDARD_OPTIONS.index(option.name)] = 1
            words = list(self._arguments.values())[1:]
        else:
            words = list(self._arguments.values())
        for word in words:
            if isinstance(word, str):
                _flag_word(self._fixed, word)
        claim = option.claim(start, mission)
        self._spot = claim.pos if isinstance(claim, Stands) else None
        self._flat = isinstance(claim, Stands) and claim.flat

    def at(self, now: Percept) -> np.ndarray:
        """The numbers for one tick."""
        features = self._fixed.copy()
        left = self._option.remainder(self._start, now)
        values = [value for name in self._numbers if _is_number(value := getattr(left, name))]
        numbers = features[_NUMBERS]
        for n, value in enumerate(values[: len(numbers)]):
            numbers[n] = math.copysign(min(math.log1p(abs(value)) / math.log1p(360), 1), value)
        if point := self._point(now, features):
            features[_POINTER] = _pointer(now, point)
        return features

    def _point(self, now: Percept, features: np.ndarray) -> Vec | None:
        """Where the option is aimed, if that is known. For a list of cells, it also flags the next one's block."""
        option = self._option
        if self._spot:
            x, y, z = self._spot
            return x, (now.y if self._flat else y) + EYE, z
        if entity_id := self._arguments.get("id"):
            seen = [entity.pos for entity in now.entities if entity.id == entity_id]
            return (seen[0][0], seen[0][1] + 0.5, seen[0][2]) if seen else None
        cell = [self._arguments.get(axis) for axis in "xyz"]
        if isinstance(option, Build):
            for *place, block in option.cells or ():
                if not states_for(block)[now.block(*place)]:
                    _flag_word(features, block)
                    cell = list(place)
                    break
        if not all(map(_is_number, cell)):
            return None
        x, y, z = (float(value or 0) + 0.5 for value in cell)
        return x, y, z


def _pointer(now: Percept, point: Vec) -> tuple[float, ...]:
    """That there is a point, how near it is, its bearing in three forms, and how far it is above the crosshair."""
    dx = point[0] - now.x
    dy = point[1] - now.y - EYE
    dz = point[2] - now.z
    flat = math.hypot(dx, dz)
    bearing = (math.atan2(-dx, dz) - math.radians(now.yaw) + math.pi) % math.tau - math.pi
    fine = min(max(bearing / (math.pi / 6), -1), 1)
    above = (math.atan2(dy, flat) + math.radians(now.pitch)) / math.pi
    return 1, 4 / (4 + math.hypot(flat, dy)), math.cos(bearing), math.sin(bearing), fine, above


def with_option(seen: Any, features: np.ndarray) -> Any:
    """An observation, or a batch of them, with the option's numbers added.

    A flat array grows longer, a dict gains the key `option`, and an image becomes a dict of `image` and `option`.
    """
    if isinstance(seen, dict):
        return {**seen, "option": features}
    if seen.ndim == features.ndim:
        return np.concatenate([seen, features], -1)
    return {"image": seen, "option": features}


def space_with_option(seen: Any) -> spaces.Space:
    """The space of what `with_option` gives."""
    if isinstance(seen, spaces.Dict):
        return spaces.Dict({**seen.spaces, "option": space()})
    if len(seen.shape) == 1:
        return spaces.Box(-1, 1, (seen.shape[0] + SIZE,), np.float32)
    return spaces.Dict({"image": seen, "option": space()})
