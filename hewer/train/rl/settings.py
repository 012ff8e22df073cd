"""The keys of a config of the stage `rl`."""

from typing import Any

from pydantic import Field, field_validator

from hewer.config.sections import Count, Section
from hewer.core.errors import choose
from hewer.eval.achievements.scoring import BUDGET
from hewer.eval.env_config import EnvConfig

LEARNERS = ("ppo", "options", "random", "rules")


class RLSettings(Section):
    """What is learned, where, and for how long. A learner ignores the keys that it has no use for."""

    env: EnvConfig
    """The env to learn in."""
    learner: str = "ppo"
    """`ppo` learns to act, and `options` learns to plan for the scripted controller. `random` and `rules` only play."""
    budget: Count = Field(default=BUDGET, ge=1, le=2**50)
    """The ticks to play, in all worlds together. The last update or episode may run past it."""
    rounds: Count = Field(default=20, ge=1, le=100_000)
    """How many parts the budget is spent in. Each ends with a point on the curves and a checkpoint."""
    seed: Count = Field(default=0, ge=0, le=2**31)
    """The seed of the first weights, of the worlds and of every random choice."""
    worlds: Count = Field(default=32, ge=1, le=1024)
    """How many worlds `ppo` and `random` play at once. The others play one."""
    threads: Count = Field(default=1, ge=1, le=1024)
    """How many threads step the worlds, and how many train the network."""
    steps: Count = Field(default=128, ge=2, le=100_000)
    """Steps in each world between updates. For `options`, a step is one option."""
    batch: Count = Field(default=512, ge=2, le=2**16)
    """Steps in a gradient step."""
    epochs: Count = Field(default=2, ge=1, le=100)
    """Passes over the steps of each update."""
    learning_rate: float = Field(default=1e-3, gt=0, le=1)
    """The learning rate."""
    gamma: float = Field(default=0.99, gt=0, le=1)
    """The discount for each step."""
    gae_lambda: float = Field(default=0.95, ge=0, le=1)
    """How far advantages rest on the rewards that followed, and not on the value network."""
    entropy: float = Field(default=0.01, ge=0, le=10)
    """The weight of the entropy bonus."""
    width: Count = Field(default=64, ge=1, le=4096)
    """The units in each of the network's last layers."""
    options: list[Any] | None = None
    """What `options` chooses among, as `OptionEnv` takes them. By default, its standard list."""

    @field_validator("learner")
    @classmethod
    def _known_learner(cls, name: str) -> str:
        return choose("learner", name, LEARNERS)
