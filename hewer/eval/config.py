"""What a run is made of: the env, the agent, the seeds and what to keep."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, Field, field_validator, model_validator

import hewer
from hewer.config.sections import Count, Section, Size, Versioned, seed_range
from hewer.core.errors import HewerError, choose, unknown
from hewer.core.observation import MODES

_MISNAMED = {"id": "id", "task": "id", "name": "id", "max_episode_steps": "max_ticks"}
"""Keys under `env` that would never reach the env's own check."""


class EnvConfig(Section):
    """The arguments of `gym.make`. Keys beyond these are the task's settings, which the env checks."""

    model_config = ConfigDict(extra="allow")

    id: str
    obs: str = "state"
    actions: str = "flat"
    size: Size = (64, 64)
    mobs: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _not_misnamed(cls, data: Any) -> Any:
        for key in data if isinstance(data, Mapping) else ():
            if (meant := _MISNAMED.get(key.lower(), key)) != key:
                raise HewerError(f"unknown key {key!r}; did you mean {meant!r}?")
        return data

    @field_validator("id")
    @classmethod
    def _registered(cls, text: str) -> str:
        """`harvest` and `Harvest-v0` will do for `hewer/Harvest-v0`."""
        full = "hewer/" + text.strip().lower().removeprefix("hewer/") + ("" if re.search(r"-v\d+", text) else "-v0")
        ids = {known.lower(): known for known in [f"hewer/{name}-v0" for name in hewer.TASK_NAMES]}
        if full not in ids:
            raise unknown("env id", text if "/" in text else full, [f"hewer/{name}-v0" for name in hewer.TASK_NAMES])
        return ids[full]

    @field_validator("obs")
    @classmethod
    def _mode(cls, text: str) -> str:
        return choose("observation mode", text, MODES)

    def arguments(self) -> dict[str, Any]:
        return self.model_dump(exclude={"id", "mobs"} if self.mobs is None else {"id"})


class Delay(Section):
    observation: Count = Field(default=0, ge=0, le=1200)
    action: Count = Field(default=0, ge=0, le=1200)


class Noise(Section):
    """The arguments of `hewer.wrappers.NoisyState`, which checks them."""

    position: float = 0.05
    look: float = 1.0
    entities: float = 0.25
    block_dropout: float = 0.02
    entity_dropout: float = 0.2


class AgentConfig(Section):
    """The arguments of `hewer.make_agent`, which checks them."""

    planner: Any = "rules"
    controller: Any = "scripted"
    safety: dict[str, Any] | None = None


class Video(Section):
    size: Size = (360, 640)
    speed: Count | None = Field(default=None, ge=1, le=10_000)
    """Ticks a frame, at 20 frames a second. By default, enough to keep the video to `seconds`."""
    seconds: float = Field(default=30, gt=0, le=3600)


class RunBudget(Section):
    """The most that all the episodes of a run may spend on models, over all its sittings."""

    calls: Count | None = Field(default=None, ge=0)
    tokens: Count | None = Field(default=None, ge=0)
    cost: float | None = Field(default=None, ge=0)


class Config(Versioned):
    name: str = Field(min_length=1, max_length=100, coerce_numbers_to_str=True)
    env: EnvConfig
    delay: Delay = Delay()
    noise: Noise | None = None
    """`true` is the usual amounts."""
    agent: AgentConfig = AgentConfig()
    clock: str | dict[str, Any] = "paused"
    """As `hewer.make_agent` takes it, or `{like: FOLDER}` to charge the ticks that another run waited."""
    seeds: str = "0:1"
    timeout: float = Field(default=900, gt=0, le=1_000_000)
    """Wall-clock seconds that an episode may take before it counts as failed."""
    workers: Count = Field(default=1, ge=1, le=4096)
    ray: str | None = None
    """Where to find workers, if not as processes here: `local`, or a Ray cluster's address."""
    budget: RunBudget = RunBudget()
    replays: bool = False
    """Whether each episode's replay also holds snapshots, so that it still plays after the rules have changed."""
    videos: Count = Field(default=0, ge=0)
    """How many episodes, from the first, get a video."""
    video: Video = Video()

    @field_validator("clock", mode="before")
    @classmethod
    def _a_clock(cls, clock: Any) -> Any:
        if not isinstance(clock, str | dict):
            raise HewerError(f"give paused, charged or realtime, not {clock!r:.40}")
        return clock

    @field_validator("seeds", mode="before")
    @classmethod
    def _range(cls, text: Any) -> str:
        seeds = seed_range(text)
        return f"{seeds.start}:{seeds.stop}"

    @field_validator("noise", mode="before")
    @classmethod
    def _on_or_off(cls, noise: Any) -> Any:
        return {} if noise is True else None if noise is False else noise

    @property
    def seed_range(self) -> range:
        return seed_range(self.seeds)
