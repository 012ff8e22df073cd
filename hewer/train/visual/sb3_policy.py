"""A cloned policy as Stable-Baselines3 sees it. The stem is frozen, so the env can give its vectors as observations."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from hewer.core.codecs import CODECS
from hewer.core.errors import HewerError
from hewer.eval.env_config import EnvConfig
from hewer.planners.rules import RulePlanner
from hewer.policies.visual.controller import TEMPERATURE, inputs_of
from hewer.policies.visual.heads import action_of
from hewer.policies.visual.small import Inputs, SmallPolicy
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED, RolloutWorld


class SkillVecEnv(VecEnv):
    """A task under the rule planner, in which a step is a tick that falls to the policy. Commands play themselves.

    An observation is the stem's latest vectors, each with a last number that marks the first of an episode.
    """

    render_mode = None

    def __init__(self, policy: SmallPolicy, env: EnvConfig, worlds: int) -> None:
        shape = policy.shape
        self.policy = policy
        self.rollouts = [RolloutWorld(shape) for _ in range(worlds)]
        self.envs = [env.make(size=shape.size) for _ in self.rollouts]
        self._features = np.zeros((worlds, shape.depth * (shape.window - 1) + 1, shape.width + 1), np.float32)
        super().__init__(worlds, gym.spaces.Box(-np.inf, np.inf, self._features.shape[1:]), CODECS["vpt"].space())

    def _begin(self, row: int) -> Any:
        self.rollouts[row].play(self.envs[row], RulePlanner(), int(self._random.integers(FIRST_SEED, CHECK_SEED)))
        if not (cued := self.rollouts[row].next_cue()):
            raise HewerError(f"this task leaves the policy nothing to do ({self.rollouts[row].agent.stop_reason})")
        return cued

    @torch.no_grad()
    def _observe(self, cued: list[Any]) -> np.ndarray:
        inputs = (part[:, 0].to(self.policy.norm.weight.device) for part in inputs_of(self.policy.shape, cued))
        self._features = np.roll(self._features, -1, 1)
        self._features[:, -1, :-1] = self.policy.stem(Inputs(*inputs))[0].cpu().numpy()
        self._features[:, -1, -1] = [world.fresh for world in self.rollouts]
        for world in self.rollouts:
            world.fresh = False
        return self._features.copy()

    def reset(self) -> np.ndarray:
        self._random = np.random.default_rng(self._seeds[0])
        self._features[:] = 0
        return self._observe([self._begin(row) for row in range(self.num_envs)])

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        cued = []
        rewards = np.zeros(self.num_envs, np.float32)
        dones = np.zeros(self.num_envs, bool)
        infos: list[dict[str, Any]] = [{} for _ in self.rollouts]
        for row, (world, indices) in enumerate(zip(self.rollouts, self._actions, strict=True)):
            before = world.reward
            world.step(action_of(indices))
            tick = world.next_cue()
            rewards[row] = world.reward - before
            dones[row] = tick is None
            if tick is None:
                infos[row] = {
                    "terminal_observation": self._features[row].copy(),
                    "TimeLimit.truncated": world.truncated,
                }
            cued.append(tick or self._begin(row))
        return self._observe(cued), rewards, dones, infos

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs[row], attr_name) for row in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        for row in self._get_indices(indices):
            setattr(self.envs[row], attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def _heads(policy: SmallPolicy, obs: Tensor) -> tuple[list[Tensor], Tensor]:
    """At the temperature that the controller plays at, so that what is tuned is what is used."""
    out, _ = policy.decide(obs[..., :-1], obs[..., -1] > 0, policy.initial_state(len(obs)), last=True)
    return [(head[:, 0] / TEMPERATURE).log_softmax(-1) for head in (out.buttons, out.camera)], out.value


def _log_probability(heads: list[Tensor], actions: Tensor) -> Tensor:
    return torch.stack([head.gather(1, actions[:, n, None].long())[:, 0] for n, head in enumerate(heads)]).sum(0)


class AnchoredPolicy(BasePolicy):
    """Reports -KL(cloned ‖ tuned) as its entropy, so PPO's entropy coefficient is the weight of VPT's KL term."""

    def __init__(self, observation_space: Any, action_space: Any, rate: Any, network: SmallPolicy, **_: Any) -> None:
        super().__init__(observation_space, action_space)
        network.stem.requires_grad_(False)
        self.network = network
        self.cloned = copy.deepcopy(network).requires_grad_(False)
        self.optimizer = torch.optim.Adam([p for p in network.parameters() if p.requires_grad], rate(1), eps=1e-5)

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        heads, value = _heads(self.network, obs)
        drawn = [head.argmax(1) if deterministic else head.exp().multinomial(1)[:, 0] for head in heads]
        actions = torch.stack(drawn, 1)
        return actions, value, _log_probability(heads, actions)

    def evaluate_actions(self, obs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        heads, value = _heads(self.network, obs)
        pairs = zip(_heads(self.cloned, obs)[0], heads, strict=True)
        divergence = torch.stack([(prior.exp() * (prior - head)).sum(1) for prior, head in pairs]).sum(0)
        return value, _log_probability(heads, actions), -divergence

    def predict_values(self, obs: Tensor) -> Tensor:
        return _heads(self.network, obs)[1]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self(observation, deterministic)[0]
