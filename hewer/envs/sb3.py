"""The native batched env as a Stable-Baselines3 `VecEnv`. Needs the `train` extra."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from hewer.core.errors import HewerError
from hewer.envs.info_rows import rows_of

_NATIVE = gym.VectorizeMode.VECTOR_ENTRY_POINT


def _in_numpy(array: Any) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.cpu().numpy()


class HewerVecEnv(VecEnv):
    """A batch of worlds for Stable-Baselines3, as in `HewerVecEnv("hewer/Treechop-v0", 16, obs="image")`.

    Args:
        env_id: A Gymnasium id. With `"hewer/Task-v0"`, `task=` takes a name, `module:Class` or a class.
        num_envs: How many worlds.
        wrap: Puts Gymnasium's vector wrappers round the batch, as `EpisodeLog.wrap` does.
        **kwargs: The other arguments of `gym.make_vec`.
    """

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        *,
        wrap: Callable[[gym.vector.VectorEnv], gym.vector.VectorEnv] = lambda envs: envs,
        **kwargs: Any,
    ) -> None:
        same_step = {"autoreset_mode": AutoresetMode.SAME_STEP}
        self._native = gym.VectorizeMode(kwargs.get("vectorization_mode") or _NATIVE) is _NATIVE
        if self._native:
            kwargs |= same_step
        else:
            kwargs["vector_kwargs"] = {**kwargs.get("vector_kwargs", {}), **same_step}
        self.envs = wrap(gym.make_vec(env_id, num_envs, **kwargs))
        super().__init__(num_envs, self.envs.single_observation_space, self.envs.single_action_space)

    def _handed_over(self, obs: Any) -> Any:
        """Stable-Baselines3 keeps its rollouts in NumPy."""
        return {key: _in_numpy(part) for key, part in obs.items()} if isinstance(obs, dict) else _in_numpy(obs)

    def reset(self) -> Any:
        for i, (seed, options) in enumerate(zip(self._seeds, self._options, strict=True)):
            # One reset of all the worlds serves, but for those whose options differ from the first one's.
            if i == 0 or options != self._options[0]:
                mask = (np.arange(self.num_envs) == i) | (i == 0)
                seeds: Any = self._seeds if i == 0 else [seed] * self.num_envs
                obs, infos = self.envs.reset(seed=seeds, options={**options, "reset_mask": mask})
                rows = rows_of(infos, self.num_envs)
                for k in np.flatnonzero(mask).tolist():
                    self.reset_infos[k] = rows[k]
        self._reset_seeds()
        self._reset_options()
        return self._handed_over(obs)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        obs, rewards, terminated, truncated, infos = self.envs.step(self._actions)
        dones = terminated | truncated
        rows = rows_of(infos, self.num_envs)
        for i in np.flatnonzero(dones).tolist():
            final_obs = rows[i].pop("final_obs")
            final = rows[i].pop("final_info")
            self.reset_infos[i] = rows[i]
            rows[i] = {**final, "is_success": final["success"], "terminal_observation": final_obs}
        for row, cut_short in zip(rows, (truncated & ~terminated).tolist(), strict=True):
            row["TimeLimit.truncated"] = cut_short
        return self._handed_over(obs), rewards.astype(np.float32), dones, rows

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        frames: Any = self.envs.render()
        return frames or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute of each world's episode, such as `truth` or `mission`, or else of the whole batch."""
        batch: Any = self.envs.unwrapped
        if not self._native:
            values = batch.get_attr(attr_name)
            return [values[i] for i in self._get_indices(indices)]
        episodes = batch.episodes
        owners = [episodes[i] if hasattr(episodes[i], attr_name) else batch for i in self._get_indices(indices)]
        return [getattr(owner, attr_name) for owner in owners]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise HewerError("the worlds of a batch share their settings; pass them when making the env")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
