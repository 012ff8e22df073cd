"""What the stage `rl` asks of a learner."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hewer.eval.achievements.log import EpisodeLog
from hewer.runtime.device import best_device
from hewer.train.rl.settings import RLSettings

SEEDS = (1_000_000, 2**62)
"""The range of the worlds that are trained in. Results are reported on none of them."""
_CHOSEN_SEEDS = (2_000_000, 1_000_000_000 - 1024)
"""Stable-Baselines3 takes seeds of 32 bits, and adds each world's number to one."""
Arrays = dict[str, np.ndarray]


class Learner(ABC):
    """Plays and learns a round at a time. Between rounds it can be saved, and taken up exactly where it was.

    Args:
        settings: The config.
        log: Counts the ticks. Every env that the learner plays in is wrapped in it.
    """

    network: torch.nn.Module | None = None
    optimizer: torch.optim.Optimizer | None = None
    result: str | None = None
    """The kind of network that `save` writes, which is also the stem of its file."""

    def __init__(self, settings: RLSettings, log: EpisodeLog) -> None:
        self.settings = settings
        self.log = log

    def round_seed(self, n: int) -> int:
        """The seed of the run's n-th round."""
        return int(np.random.default_rng([self.settings.seed, n]).integers(*_CHOSEN_SEEDS))

    def world_seed(self, n: int) -> int:
        """The seed of the n-th episode, for a learner that plays one at a time."""
        return int(np.random.default_rng([self.settings.seed, n, 1]).integers(*_CHOSEN_SEEDS))

    def ppo_arguments(self) -> dict[str, Any]:
        """Those that PPO and MaskablePPO share."""
        settings = self.settings
        return {
            "n_steps": settings.steps,
            "batch_size": settings.batch,
            "n_epochs": settings.epochs,
            "learning_rate": settings.learning_rate,
            "gamma": settings.gamma,
            "gae_lambda": settings.gae_lambda,
            "ent_coef": settings.entropy,
            "seed": settings.seed,
            # Some observations are float64, which Apple's MPS does not have.
            "device": "cpu" if best_device().type == "mps" else best_device(),
        }

    @abstractmethod
    def play(self, until: int, seed: int) -> dict[str, float]:
        """Go on until the log has counted some ticks, with random choices from a seed. Returns figures of its own."""

    @abstractmethod
    def dump_episodes(self) -> Arrays:
        """The episodes that are under way."""

    @abstractmethod
    def load_episodes(self, arrays: Arrays) -> None:
        """Take up what `dump_episodes` gave."""

    def save(self, path: Path, card: dict[str, Any]) -> None:
        """Write what has been learned, if there is a `result`."""
        raise NotImplementedError

    @abstractmethod
    def close(self) -> None:
        """Close the envs."""
