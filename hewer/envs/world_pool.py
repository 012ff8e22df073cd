"""`worlds=`: a finite pool of seeds that episodes are drawn from, so that other worlds can be held out."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from hewer.config.sections import seed_range
from hewer.core.errors import HewerError, whole
from hewer.envs.episode import FIRST_TRAINING_SEED, draw_seed

MAX_LISTED = 1_000_000
_LAST = 2**62


def read_pool(worlds: Any) -> Sequence[int] | None:
    """The seeds that `worlds=` names: a number of training worlds, `"A:B"`, a range or a list. None is every world.

    Raises:
        HewerError: If it is none of those, or is empty.
    """
    if worlds is None:
        return None
    if isinstance(worlds, Real):
        return range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + whole("the number of worlds", worlds, 1, 2**48))
    if isinstance(worlds, str):
        try:
            return seed_range(worlds)
        except HewerError as error:
            raise HewerError(f"worlds: {error}") from None
    if isinstance(worlds, range) and worlds:
        for seed in (worlds[0], worlds[-1]):
            whole("a seed in worlds", seed, 0, _LAST)
        return worlds
    is_list = isinstance(worlds, list | tuple) or (isinstance(worlds, np.ndarray) and worlds.ndim == 1)
    if not is_list or not 0 < len(worlds) <= MAX_LISTED:
        raise HewerError(f"worlds is a number, 'A:B', or a list of 1 to {MAX_LISTED:,} seeds, not {worlds!r:.60}")
    return tuple(whole("a seed in worlds", seed, 0, _LAST) for seed in worlds)


def world_seed(given: int | None, random: np.random.Generator, pool: Sequence[int] | None = None) -> int:
    """The seed of the next world: the one that was given, unless that is None or is outside the pool."""
    if given is not None and (pool is None or given in pool):
        return given
    if pool is None:
        return draw_seed(random)
    return pool[int(random.integers(len(pool)))]
