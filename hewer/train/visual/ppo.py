"""`hewer train ppo`: fine-tunes a cloned policy under a KL term, or trains a plain one from nothing."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from pydantic import Field, field_validator

from hewer.config.sections import Count
from hewer.core.errors import HewerError
from hewer.envs.backends.base import SIM
from hewer.envs.env import base_of
from hewer.envs.vector import HewerVectorEnv
from hewer.eval.env_config import EnvConfig
from hewer.eval.episodes import Progress
from hewer.policies.visual.checkpoint import load_trainable, save_policy
from hewer.runtime.device import best_device, cpu_count
from hewer.train.checkpoint import Checkpointer, learning_rate_share
from hewer.train.rl.stage import RLStage
from hewer.train.stages import CheckpointedStage, files_under
from hewer.train.visual.actors import Actors
from hewer.train.visual.drills import checked_weights
from hewer.train.visual.fine_tuning import Experience, FineTuner
from hewer.train.visual.ppo_actor import PPOActor
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED, batch_settings
from hewer.train.visual.students import evaluate_policy


class PPOStage(CheckpointedStage):
    """PPO, from a cloned policy or from nothing."""

    name = "ppo"

    env: EnvConfig
    """The env to learn in."""
    start_from: str | None = None
    """A cloned policy: a file, a training folder, or `shipped`. Without one, the stage `rl` runs with these keys."""
    drills: dict[str, float] | None = None
    """Drills to play in place of the env's task, by weight. They pay for journeys and blows, and charge for harm."""
    rehearsed: float = Field(default=0.1, ge=0, lt=1)
    """With `drills`, the share of episodes that are any drill at all, in which only the KL term counts."""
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
    """How many worlds each actor plays at once."""
    actors: Count = Field(default=1, ge=1, le=256)
    """How many actors play a cloned policy. Several are spread over the cores."""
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

    @field_validator("drills")
    @classmethod
    def _known(cls, drills: dict[str, float] | None) -> dict[str, float] | None:
        return drills and checked_weights(drills)

    def input_files(self) -> Iterator[Path]:
        if self.start_from:
            yield from files_under(self.start_from, (".safetensors",))

    def code_classes(self) -> list[type]:
        with gym.make(self.env.gym_id(), **self.env.arguments()) as env:
            task = base_of(env).episode.task
        return [*super().code_classes(), type(task)]

    def batch_of_worlds(self) -> Any:
        """One actor's."""
        env = self.env
        if env.obs not in ("pixels", "visible"):
            raise HewerError(
                "a cloned policy plays from pixels or visible; set env.obs to one, or leave start_from out"
            )
        if gym.spec(env.gym_id()).vector_entry_point:
            return gym.make_vec(env.gym_id(), self.worlds, **env.arguments() | batch_settings(env.obs)).unwrapped
        # A user's own id may make only single envs, but all that matters here is its task and how that starts.
        with env.make() as single:
            base = base_of(single)
            if base.backend != SIM:
                raise HewerError(f"a policy is fine-tuned in the simulator, not on the {base.backend} backend")
            start = base.episode.default_options
            return HewerVectorEnv(self.worlds, base.episode.task, start=start, **batch_settings(env.obs))

    def _from_nothing(self) -> RLStage:
        """Plain PPO is the stage `rl`, under this stage's keys."""
        shared = {"env", "rounds", "worlds", "batch", "epochs", "learning_rate", "gamma", "seed"}
        steps = self.rounds * self.updates * self.ticks * self.worlds
        own = {"budget": steps * self.env.arguments().get("repeat", 1), "steps": self.ticks, "entropy": 0.003}
        return RLStage.parse(self.model_dump(include=shared) | own | {"threads": cpu_count()})

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        if not self.start_from:
            plain = self.model_dump(exclude={"drills", "rehearsed", "actors"})
            return self._from_nothing().train_as(plain, out, progress)
        torch.manual_seed(self.seed)
        policy, card = load_trainable(self.start_from)
        path = out / "policy.safetensors"
        with closing(Actors(partial(PPOActor, self), self.actors)) as actors:
            tuner = FineTuner(policy.to(best_device()))
            checkpointer = Checkpointer(out, self.model_dump(), tuner, tuner.optimizer)
            for round_index in range(checkpointer.step, self.rounds):
                progress("rounds", round_index, self.rounds)
                figures = self._train_round(tuner, actors, round_index)
                figures |= evaluate_policy(policy, self.env.obs, self.check_worlds, self.check_ticks)
                stage = {"stage": "ppo", "seeds": [FIRST_SEED, CHECK_SEED], **self.model_dump(), **checkpointer.elapsed}
                save_policy(path, policy, {**card, "history": [*card.get("history", ()), stage]})
                checkpointer.log(round_index + 1, **figures, **checkpointer.elapsed)
                checkpointer.save()
        progress("rounds", self.rounds, self.rounds)
        return {**checkpointer.rows[-1], "policy": path}

    def _train_round(self, tuner: FineTuner, actors: Actors, round_index: int) -> dict[str, float]:
        draws = np.random.default_rng([self.seed, round_index])
        tuner.set_learning_rate(self.learning_rate * learning_rate_share(round_index, self.rounds))
        rewards, divergences = [], []
        for update in range(self.updates):
            plays = actors.start("play", tuner.policy, round_index, update, self.ticks)()
            rewards += [play.rewards.sum() / max(play.rewarded.sum(), 1) for play in plays]
            played = tuner.experience_of(plays, self.gamma)
            acts = bool(round_index or update) or self.updates == 1  # the critic has the first update to itself
            for _ in range(self.epochs):
                order = torch.from_numpy(draws.permutation(len(played.moves)))
                for chosen in order.split(self.batch):
                    batch = Experience(*(part[chosen] for part in played))
                    divergences.append(tuner.learn(batch, self.kl * self.kl_fading**round_index, acts))
        return {
            "reward_per_1000_ticks": round(1000 * float(np.mean(rewards)), 4),
            "kl_to_cloned": round(float(np.mean(divergences)), 5),
        }
