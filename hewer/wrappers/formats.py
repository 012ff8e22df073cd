"""Wrappers that do what `obs=` and `actions=` do, to an env that has already been made."""

from typing import Any, ClassVar

import gymnasium as gym
from gymnasium.utils import RecordConstructorArgs

from hewer.core.action import Action
from hewer.core.codecs import CODECS, as_action
from hewer.core.errors import HewerError
from hewer.envs.env import Obs, base_of
from hewer.world.sensors.sensor import Sensor
from hewer.wrappers.timing import ObservationDelay


class _Observe(gym.ObservationWrapper, RecordConstructorArgs):
    mode: ClassVar[str]

    def __init__(self, env: gym.Env, size: Any = None) -> None:
        RecordConstructorArgs.__init__(self, size=size)
        gym.ObservationWrapper.__init__(self, env)
        inner = env
        while isinstance(inner, gym.Wrapper):
            if isinstance(inner, ObservationDelay):
                raise HewerError(f"{type(self).__name__} reads the present tick; put ObservationDelay outside it")
            inner = inner.env
        self._base = base_of(env)
        self._sensor = Sensor(self._base.worlds, self.mode, self._base.size if size is None else size)
        self.observation_space = self._sensor.space

    def observation(self, observation: Any) -> Obs:
        return self._base.observe(self._sensor)


class PixelObservation(_Observe):
    """The first-person frame and the HUD."""

    mode = "pixels"


class VisibleObservation(_Observe):
    """The blocks and entities that the camera sees, with each pixel's id and depth."""

    mode = "visible"


class StateObservation(_Observe):
    """The HUD and every block and entity nearby, seen or not."""

    mode = "state"


class BothObservation(_Observe):
    """Pixels and state together."""

    mode = "both"


class _Act(gym.ActionWrapper, RecordConstructorArgs):
    format: ClassVar[str]

    def __init__(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self)
        gym.ActionWrapper.__init__(self, env)
        self._codec = CODECS[self.format]
        self.action_space = self._codec.space()

    def action(self, action: Any) -> Action:
        return as_action(self._codec, action)


class FlatActions(_Act):
    """One `MultiDiscrete` of buttons, camera bins and the inventory command."""

    format = "flat"


class VptActions(_Act):
    """VPT's pair of indices."""

    format = "vpt"


class MinerlActions(_Act):
    """MineRL's dict, with the camera in free degrees."""

    format = "minerl"
