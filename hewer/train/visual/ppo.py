"""`hewer train ppo`: fine-tunes a cloned policy under a KL term, or trains a plain one from nothing."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from pydantic import Field
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from hewer.config.sections import Count
from hewer.core.errors import HewerError
from hewer.envs.env import base_of
from hewer.eval.env_config import EnvConfig
from hewer.eval.episodes import Progress
from hewer.policies.visual.checkpoint import load_policy, save_policy
from hewer.policies.visual.small import SmallPolicy
from hewer.runtime.device import best_device, cpu_count
from hewer.train.checkpoint import Checkpointer
from hewer.train.rl.stage import RLStage
from hewer.train.stages import CheckpointedStage, files_under
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED
from hewer.train.visual.sb3_policy import AnchoredPolicy, SkillVecEnv
from hewer.train.visual.students import evaluate_policy


class PPOStage(CheckpointedStage):
    """PPO, from a cloned policy or from nothing."""

    name = "ppo"

    env: EnvConfig
    """The env to learn in."""
    start_from: str | None = None
    """A cloned policy: a file, a training folder, or `shipped`. Without one, the stage `rl` runs with these keys."""
    kl: float = Field(default=0.2, ge=0, le=1000)
    """The weight of the KL term, which holds the policy near the cloned one."""
    kl_fading: float = Field(default=0.98, gt=0, le=1)
    """The KL term's weight is multiplied by this each round."""
    rounds: Count = Field(default=10, ge=1, le=100_000)
    """How many rounds to train for. Each ends with an evaluation and a checkpoint."""
    ticks: Count = Field(default=512, ge=2, le=100_000)
    """Ticks in each world between updates."""
    updates: Count = Field(default=2, ge=1, le=10_000)
    """Updates in a round. Each round begins new episodes, which is what lets it resume exactly."""
    worlds: Count = Field(default=8, ge=1, le=1024)
    """How many worlds are played at once."""
    batch: Count = Field(default=512, ge=2, le=2**16)
    """Ticks in a gradient step."""
    epochs: Count = Field(default=2, ge=1, le=100)
    """Passes over the ticks of each update."""
    learning_rate: float = Field(default=1e-4, gt=0, le=1)
    """The learning rate."""
    gamma: float = Field(default=0.99, gt=0, le=1)
    """The discount for each tick."""
    check_worlds: Count = Field(default=8, ge=0, le=1000)
    """How many worlds a cloned policy plays in the evaluation that ends a round."""
    check_ticks: Count = Field(default=400, ge=1, le=100_000)
    """How many ticks it plays in each of them."""
    seed: Count = Field(default=0, ge=0, le=2**31)
    """The seed of the first weights and of every random choice."""

    def input_files(self) -> Iterator[Path]:
        if self.start_from:
            yield from files_under(self.start_from, (".safetensors",))

    def code_classes(self) -> list[type]:
        with gym.make(self.env.gym_id(), **self.env.arguments()) as env:
            task = base_of(env).episode.task
        return [*super().code_classes(), type(task)]

    def _shared_arguments(self) -> dict[str, Any]:
        return {
            "n_steps": self.ticks,
            "batch_size": self.batch,
            "n_epochs": self.epochs,
            "learning_rate": self.learning_rate,
            "gamma": self.gamma,
            "seed": self.seed,
            # Some observations are float64, which Apple's MPS does not have.
            "device": "cpu" if best_device().type == "mps" else best_device(),
        }

    def _fine_tuning_model(self, network: SmallPolicy) -> PPO:
        if self.env.obs != network.shape.obs:
            advice = "set env.obs to that, or leave start_from out for plain PPO"
            raise HewerError(f"{self.start_from} plays from {network.shape.obs}; {advice}")
        envs = SkillVecEnv(network, self.env, self.worlds)
        policy: Any = AnchoredPolicy
        return PPO(policy, envs, policy_kwargs={"network": network}, vf_coef=0.1, **self._shared_arguments())

    def _from_nothing(self) -> RLStage:
        """Plain PPO is the stage `rl`, under this stage's keys."""
        shared = {"env", "rounds", "worlds", "batch", "epochs", "learning_rate", "gamma", "seed"}
        steps = self.rounds * self.updates * self.ticks * self.worlds
        own = {"budget": steps * self.env.arguments().get("repeat", 1), "steps": self.ticks, "entropy": 0.003}
        return RLStage.parse(self.model_dump(include=shared) | own | {"threads": cpu_count()})

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        if not self.start_from:
            return self._from_nothing().train_as(self.model_dump(), out, progress)
        network, card = load_policy(self.start_from, self.env.obs)
        model = self._fine_tuning_model(network)
        path = out / "policy.safetensors"
        checkpointer = Checkpointer(out, self.model_dump(), model.policy, model.policy.optimizer)
        model.set_logger(Logger(None, []))
        for round_index in range(checkpointer.step, self.rounds):
            progress("rounds", round_index, self.rounds)
            random = np.random.default_rng([self.seed, round_index])
            model.set_random_seed(int(random.integers(FIRST_SEED, CHECK_SEED - 1024)))
            model.ent_coef = self.kl * self.kl_fading**round_index
            model.learn(self.updates * self.ticks * self.worlds)
            figures = {"reward_per_1000_ticks": 1000 * float(model.rollout_buffer.rewards.mean())}
            entropy_loss = float(model.logger.name_to_value["train/entropy_loss"])
            history = {"stage": "ppo", "seeds": [FIRST_SEED, CHECK_SEED], **self.model_dump(), **checkpointer.elapsed}
            figures["kl_to_cloned"] = entropy_loss
            figures |= evaluate_policy(network, self.check_worlds, self.check_ticks)
            save_policy(path, network, {**card, "history": [*card.get("history", ()), history]})
            rounded = {name: round(value, 4) for name, value in figures.items()}
            checkpointer.log(round_index + 1, **rounded, **checkpointer.elapsed)
            checkpointer.save()
        progress("rounds", self.rounds, self.rounds)
        return {**checkpointer.rows[-1], "policy": path}
