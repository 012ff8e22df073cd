"""A Stable-Baselines3 model as a controller."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.preprocessing import is_image_space

from hewer.core.action_space_note import env_of
from hewer.core.errors import HewerError
from hewer.core.provenance import Provenance, digest_of
from hewer.core.settings import settings_from
from hewer.policies.plain import read_plain
from hewer.policies.trained.controller import TrainedController, TrainedOn
from hewer.policies.trained.sb3_file import read_normalizer, read_policy


def _file_of(model: str | Path) -> Path:
    path = Path(model).expanduser()
    # `model.save("chop")` writes chop.zip.
    for file in (path, path / "plain.safetensors", Path(f"{path}.zip")):
        if file.is_file():
            return file
    raise HewerError(f"there is no model at {path}")


@lru_cache(maxsize=4)
def _shared(path: Path, digest: str) -> tuple[BasePolicy, Mapping[str, Any], Provenance]:
    """One copy serves every episode. `digest` is in the cache's key, so that a changed file is read again."""
    if path.suffix != ".safetensors":
        policy = read_policy(path)
        return policy, env_of(policy.action_space), Provenance((digest,))
    policy, card = read_plain(path)
    seeds = (tuple(card["seeds"]),) if card.get("seeds") else ()
    return policy, {"repeat": 1, **card["env"]}, Provenance((digest,), seeds=seeds)


def _stacked(space: Any, array: np.ndarray, earlier: np.ndarray | None) -> np.ndarray:
    """One array as a policy takes it: an image with its channels first, and after earlier ones if it stacks them."""
    axis = -1
    if is_image_space(space) and array.shape[:2] == space.shape[1:]:
        array = array.transpose(2, 0, 1)
        axis = 0
    if array.shape == space.shape:
        return array
    same_but_for_the_axis = np.array_equal(np.delete(array.shape, axis), np.delete(space.shape, axis))
    if not same_but_for_the_axis or space.shape[axis] % array.shape[axis]:
        raise HewerError(f"the model takes an array of shape {space.shape}, and this env gives {array.shape}")
    earlier = np.zeros(space.shape, array.dtype) if earlier is None else earlier
    return np.concatenate([np.split(earlier, [array.shape[axis]], axis)[1], array], axis)


class SB3Controller(TrainedController):
    """Plays a Stable-Baselines3 model. One that was trained on Hewer's own env remembers how, and needs no settings.

    Args:
        model: The file that `model.save` wrote, a folder of `hewer train`, or the model itself.
        deterministic: Whether it always takes the likeliest action. By default it draws them, as in training.
        normalizer: The file that `VecNormalize.save` wrote, if the model was trained under one.
        key: The one key of a dict observation that a model was given, if it was given only one.
    """

    name = "sb3"
    may_block = False

    def __init__(
        self,
        model: str | Path | BaseAlgorithm,
        deterministic: bool = False,
        normalizer: Path | None = None,
        key: str = "pov",
        **trained_on: Annotated[Any, settings_from(TrainedOn)],
    ) -> None:
        remembered: Mapping[str, Any]
        if isinstance(model, BaseAlgorithm):
            self.policy, remembered, made_from = model.policy, env_of(model.action_space), Provenance()
        else:
            path = _file_of(model)
            self.policy, remembered, made_from = _shared(path, digest_of(path))
        self._normalizer = read_normalizer(normalizer) if normalizer else None
        if normalizer:
            made_from = made_from._replace(weights=(*made_from.weights, digest_of(normalizer)))
        self._deterministic = deterministic
        self._key = key
        super().__init__(trained_on, remembered, made_from)

    def choose(self, seen: Any, first: bool) -> Any:
        if first:
            self._memory = None
            self._inputs: dict[str, np.ndarray] = {}
        space = self.policy.observation_space
        wanted = space.spaces if isinstance(space, gym.spaces.Dict) else {self._key: space}
        parts = seen if isinstance(seen, dict) else {self._key: seen}
        if missing := wanted.keys() - parts.keys():
            raise HewerError(f"the model takes {min(missing)!r}, which is not in this env's observation")
        self._inputs = {key: _stacked(part, parts[key], self._inputs.get(key)) for key, part in wanted.items()}
        inputs = self._inputs if isinstance(space, gym.spaces.Dict) else self._inputs[self._key]
        if self._normalizer:
            inputs = self._normalizer.normalize_obs(inputs)
        action, self._memory = self.policy.predict(inputs, self._memory, np.array([first]), self._deterministic)
        return action
