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
from hewer.envs.backends.base import SIM
from hewer.envs.env import base_of
from hewer.envs.vector import HewerVectorEnv
from hewer.eval.env_config import EnvConfig
from hewer.planners.rules import RulePlanner
from hewer.policies.visual.controller import TEMPERATURE
from hewer.policies.visual.heads import action_of
from hewer.policies.visual.numpy_inference import NumpyStem
from hewer.policies.visual.small import Shape, SmallPolicy
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED, Assignment, Rollouts, batch_settings
from hewer.train.visual.students import as_tensors, on_the_cpu


def _batch_of(env: EnvConfig, worlds: int, shape: Shape) -> Any:
    if gym.spec(env.gym_id()).vector_entry_point:
        return gym.make_vec(env.gym_id(), worlds, **env.arguments() | batch_settings(shape)).unwrapped
    # A user's own id may make only single envs, but all that matters here is its task and how that starts.
    with env.make() as single:
        base = base_of(single)
        if base.backend != SIM:
            raise HewerError(f"a policy is fine-tuned in the simulator, not on the {base.backend} backend")
        return HewerVectorEnv(worlds, base.episode.task, start=base.episode.default_options, **batch_settings(shape))


class SkillVecEnv(VecEnv):
    """A task under the rule planner, in which a step is a tick that falls to the policy. Commands play themselves.

    An observation is the stem's latest vectors, each with a last number that marks the first of an episode.
    """

    def __init__(self, policy: SmallPolicy, env: EnvConfig, worlds: int) -> None:
        shape = policy.shape
        self.policy = policy
        self.rollouts = Rollouts(_batch_of(env, worlds, shape), shape)
        self._features = np.zeros((worlds, shape.depth * (shape.window - 1) + 1, shape.width + 1), np.float32)
        super().__init__(worlds, gym.spaces.Box(-np.inf, np.inf, self._features.shape[1:]), CODECS["vpt"].space())

    @torch.no_grad()
    def _observe(self) -> np.ndarray:
        inputs: Any = self.rollouts.inputs()
        self._features = np.roll(self._features, -1, 1)
        if self._compiled:
            self._features[:, -1, :-1] = self._compiled(*inputs)
        else:
            self._features[:, -1, :-1] = self.policy.stem(as_tensors(inputs, self.policy))[0].cpu().numpy()
        self._features[:, -1, -1] = [player.cued == 1 for player in self.rollouts.players]
        return self._features.copy()

    def reset(self) -> np.ndarray:
        random = np.random.default_rng(self._seeds[0])
        self._compiled = NumpyStem(self.policy.stem) if on_the_cpu(self.policy) else None
        self._features[:] = 0
        self.rollouts.begin(lambda _: Assignment(RulePlanner(), int(random.integers(FIRST_SEED, CHECK_SEED))))
        return self._observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        before = [player.reward for player in self.rollouts.players]
        players = self.rollouts.step([action_of(indices) for indices in self._actions.tolist()])
        rewards = np.subtract([player.reward for player in players], before).astype(np.float32)
        dones = np.array([player.over for player in players])
        infos: list[dict[str, Any]] = [{} for _ in players]
        for row in np.flatnonzero(dones):
            infos[row]["terminal_observation"] = self._features[row].copy()
            infos[row]["TimeLimit.truncated"] = players[row].truncated
        return self._observe(), rewards, dones, infos

    def close(self) -> None:
        self.rollouts.envs.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.rollouts.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.rollouts.envs, attr_name, value)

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


def _drawn(head: Tensor) -> Tensor:
    """`multinomial` would draw a random number for each of the choices."""
    totals = head.exp().cumsum(1)
    return torch.searchsorted(totals, torch.rand_like(totals[:, :1]) * totals[:, -1:])[:, 0]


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
        drawn = [head.argmax(1) if deterministic else _drawn(head) for head in heads]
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
