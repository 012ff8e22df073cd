"""`state` as a robot's perception would give it."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from hewer.core.blocks import UNKNOWN
from hewer.core.errors import HewerError, number
from hewer.core.observation import GRID_SIZE, mode_of
from hewer.core.recenter import entity_rows, keep_entities, seen_from
from hewer.envs.env import Obs

_DRIFT = 0.95
"""How much of one tick's error of position and heading is left on the next."""


class NoisyState(gym.ObservationWrapper, RecordConstructorArgs):
    """Errors are standard deviations in blocks or degrees, and dropouts are chances on each tick.

    The player's own position (sideways only) and heading drift, as a localiser's do, and the blocks stay where they
    are in the world. A dropped block is unknown, and a dropped entity is absent. The noise follows the mission's seed.
    """

    def __init__(
        self,
        env: gym.Env,
        position: float = 0.05,
        look: float = 1.0,
        entities: float = 0.25,
        block_dropout: float = 0.02,
        entity_dropout: float = 0.2,
    ) -> None:
        errors = {"position": position, "look": look, "entities": entities}
        dropouts = {"block_dropout": block_dropout, "entity_dropout": entity_dropout}
        RecordConstructorArgs.__init__(self, **errors, **dropouts)  # type: ignore[arg-type]
        gym.ObservationWrapper.__init__(self, env)
        if (mode := mode_of(env.observation_space)) not in ("state", "both"):
            raise HewerError(f"noise is added to obs=state, and this env gives {mode}")
        position, look, self._entities = (number(f"the noise in {name}", size, 0, 30) for name, size in errors.items())
        self._blocks_lost, self._entities_lost = (number(name, share, 0, 1) for name, share in dropouts.items())
        self._sizes = np.array([position, position, look, look])

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(seed=seed, options=options)
        self._random = np.random.default_rng([info["mission"].seed, 1])
        self._error = self._random.normal(size=4)
        # Each tick takes a stretch of one long mask, which is far quicker than drawing a chance for each block.
        self._mask = self._random.random(8 * GRID_SIZE) < self._blocks_lost
        return self.observation(obs), info

    def observation(self, observation: Any) -> Obs:
        random = self._random
        self._error = _DRIFT * self._error + math.sqrt(1 - _DRIFT**2) * random.normal(size=4)
        dx, dz, turn, tilt = (self._error * self._sizes).tolist()
        (x, y, z), (yaw, pitch) = observation["pos"].tolist(), observation["look"].tolist()
        obs = seen_from(observation, (x + dx, y, z + dz))
        obs["look"][:] = (yaw + turn + 180) % 360 - 180, min(max(pitch + tilt, -90), 90)
        first = random.integers(7 * GRID_SIZE)
        np.putmask(obs["blocks"], self._mask[first : first + GRID_SIZE], UNKNOWN)
        if len(rows := entity_rows(obs)):
            rows[:, 2:5] = (rows[:, 2:5] + random.normal(0, self._entities, (len(rows), 3))).clip(-180, 180)
            keep_entities(obs, random.random(len(rows)) >= self._entities_lost)
        return obs
