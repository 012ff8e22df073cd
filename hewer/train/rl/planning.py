"""The learners that choose options for the scripted controller: one that learns to, and the rule planner."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from hewer.agent import OptionEnv, make_agent
from hewer.agent.safety import LONGEST_CALL
from hewer.core.errors import HewerError
from hewer.eval.achievements.log import EpisodeLog
from hewer.eval.runner import run_episode
from hewer.planners import learned
from hewer.train.rl.learner import Arrays, Learner
from hewer.train.rl.settings import RLSettings

_UNHURRIED = {"watchdog_seconds": LONGEST_CALL, "planner_seconds": LONGEST_CALL}
"""A busy machine must not end an episode."""


class RulesLearner(Learner):
    """The rule planner plays whole episodes, as it does in `hewer eval`."""

    def __init__(self, settings: RLSettings, log: EpisodeLog) -> None:
        super().__init__(settings, log)
        self.env = log.wrap(settings.env.make())
        self._episodes = 0

    def play(self, until: int, seed: int) -> dict[str, float]:
        while self.log.ticks < until:
            agent = make_agent(self.env.observation_space, self.env.action_space, safety=_UNHURRIED)
            result = run_episode(self.env, agent, self.world_seed(self._episodes))
            if result.ticks <= 1 and result.stop_reason.startswith(("agent", "crash")):
                raise HewerError(f"the rule planner cannot play this task ({result.stop_reason})")
            self.log.end_episodes(result.stop_reason)
            self._episodes += 1
        return {}

    def dump_episodes(self) -> Arrays:
        return {"episodes": np.array(self._episodes)}

    def load_episodes(self, arrays: Arrays) -> None:
        self._episodes = int(arrays["episodes"])

    def close(self) -> None:
        self.env.close()


class _Retraceable(gym.Wrapper):
    """A controller's memory cannot be saved, so an episode is taken up again by repeating its choices."""

    def __init__(self, env: OptionEnv, learner: Learner) -> None:
        super().__init__(env)
        self._learner = learner
        self.episode = -1
        self.choices: list[int] = []
        self._retraced: tuple[Any, dict[str, Any]] | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if self._retraced:
            result = self._retraced
            self._retraced = None
            return result
        self.episode += 1
        self.choices = []
        return self.env.reset(seed=self._learner.world_seed(self.episode))

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        self.choices.append(int(action))
        obs, reward, terminated, truncated, info = self.env.step(action)
        if terminated or truncated:
            self._learner.log.end_episodes(info["stop_reason"])
        return obs, reward, terminated, truncated, info

    def retrace(self, episode: int, choices: list[int]) -> None:
        """Play an episode up to where it was. The next `reset` goes on from there."""
        self.episode = episode - 1
        obs, info = self.reset()
        for choice in choices:
            obs, _, _, _, info = self.step(choice)
        self._retraced = obs, info


class OptionsLearner(Learner):
    """MaskablePPO in an `OptionEnv`. Every tick of every option counts against the budget."""

    result = learned.KIND

    def __init__(self, settings: RLSettings, log: EpisodeLog) -> None:
        super().__init__(settings, log)
        self._option_env = OptionEnv(log.wrap(settings.env.make()), settings.options, safety=_UNHURRIED)
        self.env = _Retraceable(self._option_env, self)
        network = learned.architecture(settings.width)
        self.model = MaskablePPO("MultiInputPolicy", self.env, policy_kwargs=network, **self.ppo_arguments())
        self.model.set_logger(Logger(None, []))
        self.network = self.model.policy
        self.optimizer = self.model.policy.optimizer

    def play(self, until: int, seed: int) -> dict[str, float]:
        self.model.set_random_seed(seed)
        while self.log.ticks < until:
            self.model.learn(self.settings.steps, reset_num_timesteps=False)
        return {"entropy": -float(self.model.logger.name_to_value["train/entropy_loss"])}

    def dump_episodes(self) -> Arrays:
        return {"episode": np.array(self.env.episode), "choices": np.array(self.env.choices, np.int64)}

    def load_episodes(self, arrays: Arrays) -> None:
        self.env.retrace(int(arrays["episode"]), arrays["choices"].tolist())

    def save(self, path: Path, card: dict[str, Any]) -> None:
        learned.save_planner(path, self.model.policy, self._option_env.options, card)

    def close(self) -> None:
        self.env.close()
