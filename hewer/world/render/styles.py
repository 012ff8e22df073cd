"""The look of each world of a batch, in the form that kernels read."""

from functools import lru_cache
from typing import Any

import numpy as np

from hewer.world.render.daylight import STYLE, palette_under
from hewer.world.render.look import Look

PLAIN = Look()


@lru_cache(maxsize=256)
def _palette(hue: float, saturation: float) -> tuple[int, ...]:
    return palette_under(Look(hue=hue, saturation=saturation).colour_matrix)


class Styles:
    """A row of `STYLE` for each of so many worlds. No atlas is painted until a frame needs it."""

    def __init__(self, count: int, look: Look = PLAIN) -> None:
        self.looks = [look] * count
        self.atlases: list[Any] = [None] * count
        """Those whose addresses the rows hold, which this keeps alive."""
        self._rows = np.zeros(count, STYLE)
        self._stale = set(range(count))

    def set(self, i: int, look: Look) -> None:
        """Give a world its look. Threads may set separate worlds at once."""
        if look != self.looks[i]:
            self._stale.add(i)
        self.looks[i] = look

    def rows(self, first: int, last: int) -> np.ndarray:
        """All the rows, of which `first` to `last` (excluded) are up to date."""
        for i in self._stale.intersection(range(first, last)) if self._stale else ():
            look = self.looks[i]
            self.atlases[i] = atlas = look.texels()
            self._rows[i] = atlas.ctypes.data, look.light, look.fog, _palette(look.hue, look.saturation)
            self._stale.discard(i)
        return self._rows

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy needs addresses of its own."""
        Styles.__init__(self, len(state["looks"]))
        self.looks = state["looks"]

    def __getstate__(self) -> dict[str, Any]:
        return {"looks": self.looks}
