"""The tasks' `info` dicts of a batch, as the arrays and masks that Gymnasium's vector envs give."""

from typing import Any

import numpy as np

_DTYPES = {bool: np.dtype(np.bool_), int: np.dtype(np.int64), float: np.dtype(np.float64)}
_OBJECT = np.dtype(object)


class BatchInfo:
    """Keeps each world's latest `info`, so that a step costs nothing for a world whose judge did not run.

    A task may add a key, drop one, or change the type of a value at any time.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._changed: dict[int, dict[str, Any]] = {}
        self._values: dict[str, np.ndarray] = {}
        self._masks: dict[str, np.ndarray] = {}

    def set(self, world: int, info: dict[str, Any]) -> None:
        """Note a world's `info`. Threads may do so for different worlds at once."""
        self._changed[world] = info

    def arrays(self) -> dict[str, Any]:
        """An array for each key, and under `_key` a mask of the worlds that have it."""
        for world, info in self._changed.items():
            for key, value in info.items():
                self._array_for(key, value)[world] = value
            for key, mask in self._masks.items():
                mask[world] = key in info
        self._changed.clear()
        infos = {}
        for key, values in self._values.items():
            infos[key] = values.copy()
            infos[f"_{key}"] = self._masks[key].copy()
        return infos

    def _array_for(self, key: str, value: Any) -> np.ndarray:
        dtype = value.dtype if isinstance(value, np.number | np.bool_) else _DTYPES.get(type(value), _OBJECT)
        if key not in self._values:
            self._values[key] = np.zeros(self._count, dtype)
            self._masks[key] = np.zeros(self._count, np.bool_)
        elif self._values[key].dtype != dtype:
            wider = np.promote_types(self._values[key].dtype, dtype)
            self._values[key] = self._values[key].astype(wider, copy=False)
        return self._values[key]
