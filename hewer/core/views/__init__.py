"""`obs="image"` and `obs="compact"`: one array each, for stock learners.

Each is worked out from an observation of one of the modes and from nothing else. So a controller that is given that
mode can show its policy just what the policy saw in training: `VIEWS["compact"].of(obs)`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from hewer.core.errors import choose
from hewer.core.observation import MODES, Observation
from hewer.core.views import compact, image


class View(NamedTuple):
    """One array that is made from a dict observation."""

    mode: str
    """The observation mode that it is made from."""
    space: Callable[[tuple[int, int]], spaces.Box]
    """Its space, given the size of images."""
    of_batch: Callable[[Observation], Any]
    """The view of each row of a batch's observation. It may be drawn over that observation's own image."""

    def of(self, obs: Observation) -> np.ndarray:
        """The view of one observation, which is left as it is."""
        return self.of_batch({key: part[None].copy() if key == "pov" else part[None] for key, part in obs.items()})[0]


VIEWS = {
    "image": View("pixels", image.space, image.with_panel),
    "compact": View("state", compact.space, compact.features),
}
OBSERVATIONS = (*MODES, *VIEWS)
"""All that an env's `obs=` takes."""


def read_obs(name: object) -> tuple[str, View | None]:
    """The mode that an env's `obs=` needs, and the view of it if there is one. Raises `HewerError` if it is unknown."""
    name = choose("observation mode", name, OBSERVATIONS)
    return (VIEWS[name].mode, VIEWS[name]) if name in VIEWS else (name, None)
