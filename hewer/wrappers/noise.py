"""`state` as a robot's perception would give it."""

import math
from typing import Annotated, Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from hewer.core.blocks import UNKNOWN
from hewer.core.errors import HewerError
from hewer.core.observation import GRID_SIZE, mode_of
from hewer.core.recenter import entity_rows, keep_entities, seen_from
from hewer.core.settings import between, checked
from hewer.envs.env import Obs

Deviation = Annotated[float, between(0, 30)]
Chance = Annotated[float, between(0, 1)]
_DRIFT = 0.95
"""How much of one tick's error of position and heading is left on the next."""


class NoisyState(gym.ObservationWrapper, RecordConstructorArgs):
    """Adds a robot's errors to `state`. The noise follows the mission's seed.

    The player's own position and heading drift, as a localiser's do, and the blocks stay where they are in the world.

    Args:
        env: An env whose `obs` is `state` or `both`.
        position: The standard deviation of the player's position, sideways only, in blocks.
        look: The standard deviation of its yaw and pitch, in degrees.
        entities: The standard deviation of each entity's position, in blocks.
        block_dropout: The chance, on each tick, that a block is unknown.
        entity_dropout: The chance, on each tick, that an entity is absent.
    """

    @checked
    def __init__(
        self,
        env: gym.Env,
        position: Deviation = 0.05,
        look: Deviation = 1.0,
        entities: Deviation = 0.25,
        block_dropout: Chance = 0.02,
        entity_dropout: Chance = 0.2,
    ) -> None:
        RecordConstructorArgs.__init__(
            self,
            position=position,
            look=look,
            entities=entities,
            block_dropout=block_dropout,
            entity_dropout=entity_dropout,
        )
        gym.ObservationWrapper.__init__(self, env)
        if (mode := mode_of(env.observation_space)) not in ("state", "both"):
            raise HewerError(f"noise is added to obs=state, and this env gives {mode}")
        self._entities = entities
        self._blocks_lost = block_dropout
        self._entities_lost = entity_dropout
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
        x, y, z = observation["pos"].tolist()
        yaw, pitch = observation["look"].tolist()
        obs = seen_from(observation, (x + dx, y, z + dz))
        obs["look"][:] = (yaw + turn + 180) % 360 - 180, min(max(pitch + tilt, -90), 90)
        first = random.integers(7 * GRID_SIZE)
        np.putmask(obs["blocks"], self._mask[first : first + GRID_SIZE], UNKNOWN)
        if len(rows := entity_rows(obs)):
            rows[:, 2:5] = (rows[:, 2:5] + random.normal(0, self._entities, (len(rows), 3))).clip(-180, 180)
            keep_entities(obs, random.random(len(rows)) >= self._entities_lost)
        return obs
