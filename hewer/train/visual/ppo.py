"""`hewer train ppo`: fine-tunes a cloned policy under a KL term, or trains a plain one from nothing."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from hewer.config.sections import Count
from hewer.core.errors import HewerError
from hewer.envs.sb3 import HewerVecEnv
from hewer.eval.config import EnvConfig
from hewer.eval.episodes import Progress
from hewer.policies.visual.checkpoint import load_policy, save_network, save_policy
from hewer.train import plain
from hewer.train.checkpoint import Checkpointer
from hewer.train.stages import CheckpointedStage, files_under
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED, check
from hewer.train.visual.sb3_policy import AnchoredPolicy, SkillVecEnv
from hewer.train.visual.tensor_frames import TensorRollouts, TensorVecEnv
from hewer.world import gpu


class PPOStage(CheckpointedStage):
    """PPO, from a cloned policy or from nothing."""

    name = "ppo"

    env: EnvConfig
    start_from: str | None = None
    """A cloned policy: a file, a training folder, or `shipped`. Without one, this is plain PPO."""
    kl: float = Field(default=0.2, ge=0, le=1000)
    kl_fading: float = Field(default=0.98, gt=0, le=1)
    """The KL term's weight is multiplied by this each round."""
    rounds: Count = Field(default=10, ge=1, le=100_000)
    ticks: Count = Field(default=512, ge=2, le=100_000)
    """In each world between updates."""
    updates: Count = Field(default=2, ge=1, le=10_000)
    """In a round. Each round begins new episodes, which is what lets it resume exactly."""
    worlds: Count = Field(default=8, ge=1, le=1024)
    batch: Count = Field(default=512, ge=2, le=2**16)
    epochs: Count = Field(default=2, ge=1, le=100)
    learning_rate: float = Field(default=1e-4, gt=0, le=1)
    gamma: float = Field(default=0.99, gt=0, le=1)
    check_worlds: Count = Field(default=8, ge=0, le=1000)
    check_ticks: Count = Field(default=400, ge=1, le=100_000)
    seed: Count = Field(default=0, ge=0, le=2**31)

    def input_files(self) -> Iterator[Path]:
        if self.start_from:
            yield from files_under(self.start_from, (".safetensors",))

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        shared: dict[str, Any] = {"n_steps": self.ticks, "batch_size": self.batch, "n_epochs": self.epochs}
        shared |= {"learning_rate": self.learning_rate, "gamma": self.gamma, "seed": self.seed}
        env, network = self.env, None
        if self.start_from:
            network, card = load_policy(self.start_from, env.obs)
            if env.obs != network.shape.obs:
                plainly = "or leave start_from out for plain PPO"
                raise HewerError(f"{self.start_from} plays from {network.shape.obs}; set env.obs to that, {plainly}")
            envs = SkillVecEnv(network, env, self.worlds)
            model = PPO(AnchoredPolicy, envs, policy_kwargs={"network": network}, vf_coef=0.1, **shared)  # type: ignore[arg-type]
        elif env.actions == "minerl":
            raise HewerError("Stable-Baselines3 cannot give a dict of actions; set env.actions to flat or vpt")
        else:
            if env.obs in ("pixels", "both") and gpu.usable():
                batch: HewerVecEnv = TensorVecEnv(env.id, self.worlds, **{"device": "cuda", **env.arguments()})
                shared["rollout_buffer_class"] = TensorRollouts
            else:
                batch = HewerVecEnv(env.id, self.worlds, **env.arguments())
            model = PPO("MultiInputPolicy", batch, policy_kwargs=dict(plain.POLICY_SETTINGS), ent_coef=0.003, **shared)
        ledger = Checkpointer(out, self.model_dump(), model.policy, model.policy.optimizer, plain.upgraded)
        model.set_logger(Logger(None, []))
        path = out / f"{'policy' if network else 'plain'}.safetensors"
        for turn in range(ledger.step, self.rounds):
            progress("rounds", turn, self.rounds)
            model.set_random_seed(int(np.random.default_rng([self.seed, turn]).integers(FIRST_SEED, CHECK_SEED - 1024)))
            model.ent_coef = self.kl * self.kl_fading**turn if network else model.ent_coef
            model.learn(self.updates * self.ticks * self.worlds)
            figures = {"reward_per_1000_ticks": 1000 * float(model.rollout_buffer.rewards.mean())}
            figures["kl_to_cloned" if network else "entropy_loss"] = float(
                model.logger.name_to_value["train/entropy_loss"]
            )
            stage = {"stage": "ppo", "seeds": [FIRST_SEED, CHECK_SEED], **self.model_dump(), **ledger.spent}
            if network:
                figures |= check(network, self.check_worlds, self.check_ticks)
                save_policy(path, network, {**card, "history": [*card.get("history", ()), stage]})
            else:
                figures |= _check_plain(model, self)
                save_network(path, "plain", model.policy, stage)
            ledger.note(turn + 1, **{name: round(value, 4) for name, value in figures.items()}, **ledger.spent)
            ledger.save()
        progress("rounds", self.rounds, self.rounds)
        return {**ledger.rows[-1], "policy": path}


def _check_plain(model: PPO, settings: PPOStage) -> dict[str, float]:
    if not settings.check_worlds:
        return {}
    envs, total = HewerVecEnv(settings.env.id, settings.check_worlds, **settings.env.arguments()), 0.0
    envs.seed(CHECK_SEED)
    obs: Any = envs.reset()
    for _ in range(settings.check_ticks):
        obs, rewards, _, _ = envs.step(model.predict(obs)[0])
        total += float(rewards.mean())
    envs.close()
    return {"check_reward": round(total, 3)}
