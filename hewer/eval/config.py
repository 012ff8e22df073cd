"""What a run is made of: the env, the agent, the seeds and what to keep."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, field_validator, model_validator

from hewer.config.sections import Count, Names, Section, Size, Versioned, seed_range
from hewer.core.errors import HewerError
from hewer.eval.env_config import ANY_TASK, EnvConfig
from hewer.eval.instances import Instances, SuiteConfig

OF_THE_AGENT = ("obs", "actions", "size", "look")
"""The keys under `env` that say how the agent meets a task, and not what the task is."""


def _switched(section: Any) -> Any:
    """`true` is a section with its defaults, and `false` is none."""
    if isinstance(section, bool):
        return {} if section else None
    return section


class Delay(Section):
    """Latency between the agent and the world, in ticks."""

    observation: Count = Field(default=0, ge=0, le=1200)
    """How old each observation is when the agent gets it."""
    action: Count = Field(default=0, ge=0, le=1200)
    """How long each action takes to reach the world."""


class Noise(Section):
    """The arguments of `hewer.wrappers.NoisyState`, which checks them."""

    position: float = 0.05
    """How far the player's own place drifts, in blocks."""
    look: float = 1.0
    """How far its heading drifts, in degrees."""
    entities: float = 0.25
    """How far entities jitter, in blocks."""
    block_dropout: float = 0.02
    """The chance that a block is unknown on a tick."""
    entity_dropout: float = 0.2
    """The chance that an entity is left out on a tick."""


class AgentConfig(Section):
    """The arguments of `hewer.make_agent`, which checks them."""

    planner: Any = "rules"
    """A name, `module:Class`, or a mapping of `kind` and that planner's settings."""
    controller: Any = "scripted"
    """A name, `module:Class`, or a mapping of `kind` and that controller's settings."""
    safety: dict[str, Any] | None = None
    """The settings of the safety layer."""
    options: Names = ()
    """Options of your own to register and to offer the planner, each as `module:Class`."""


class Video(Section):
    """How videos are made."""

    size: Size = (360, 640)
    """Their height and width."""
    speed: Count | None = Field(default=None, ge=1, le=10_000)
    """Ticks a frame, at 20 frames a second. By default, enough to keep the video to `seconds`."""
    seconds: float = Field(default=30, gt=0, le=3600)
    """The longest that a video lasts, unless `speed` is given."""


class RunBudget(Section):
    """The most that all the episodes of a run may spend on models, over all its sittings."""

    calls: Count | None = Field(default=None, ge=0)
    """Calls to a model."""
    tokens: Count | None = Field(default=None, ge=0)
    """Tokens, in and out."""
    cost: float | None = Field(default=None, ge=0)
    """Money, at each model's `price`."""


class RateLimit(Section):
    """The most that all the workers of a run send to each server in a minute."""

    requests: float | None = Field(default=None, ge=0.01, le=10**9)
    """Requests, including those that are tried again."""
    tokens: Count | None = Field(default=None, ge=1)
    """Tokens, in and out."""


class EpisodesConfig(Versioned):
    """What a run and a study both say about their episodes."""

    name: str = Field(min_length=1, max_length=100, coerce_numbers_to_str=True)
    """By default, the file's name."""
    imports: Names = ()
    """Modules of your own to import first, here and in every worker, so that what they register can be named."""
    seeds: str = "0:1"
    """The worlds, as `A:B` for the seeds from A up to but not including B."""
    suite: SuiteConfig | None = None
    """Play the benchmark suite in each of those worlds, in place of one task: `true`, or a part of it."""
    timeout: float = Field(default=900, gt=0, le=1_000_000)
    """Wall-clock seconds that an episode may take before it counts as failed."""
    workers: Count = Field(default=1, ge=1, le=4096)
    """How many episodes are played at once. Unless `processes` is set, a learned controller plays eight for each."""
    processes: Count | None = Field(default=None, ge=1, le=4096)
    """How many processes are shared by episodes that wait on a server or batch a network. By default, one a core."""
    ray: str | None = None
    """Where to find workers, if not as processes here: `local`, or a Ray cluster's address."""
    debug: bool = False
    """Whether to play in this process, with no watchdog or timeout, and let the agent's exceptions through."""
    budget: RunBudget = RunBudget()
    rate_limit: RateLimit = RateLimit()
    replays: bool = False
    """Whether each episode's replay also holds snapshots, so that it still plays after the rules have changed."""

    @field_validator("seeds", mode="before")
    @classmethod
    def _range(cls, text: Any) -> str:
        seeds = seed_range(text)
        return f"{seeds.start}:{seeds.stop}"

    @field_validator("suite", mode="before")
    @classmethod
    def _all_or_none(cls, suite: Any) -> Any:
        return _switched(suite)

    @property
    def seed_range(self) -> range:
        return seed_range(self.seeds)

    @property
    def instances(self) -> Instances:
        """The episodes that each condition plays."""
        return Instances(self.seed_range, self.suite)


class Config(EpisodesConfig):
    """The config of `hewer run`, `eval` and `record`."""

    env: EnvConfig
    delay: Delay = Delay()
    noise: Noise | None = None
    """`true` is the usual amounts."""
    agent: AgentConfig = AgentConfig()
    clock: str | dict[str, Any] = "paused"
    """As `hewer.make_agent` takes it, or `{like: FOLDER}` to charge the ticks that another run waited."""
    videos: Count = Field(default=0, ge=0)
    """How many episodes get a video: failures first, or on a real game the first that are played."""
    video: Video = Video()

    @field_validator("clock", mode="before")
    @classmethod
    def _a_clock(cls, clock: Any) -> Any:
        if not isinstance(clock, str | dict):
            raise HewerError(f"give paused, charged or realtime, not {clock!r:.40}")
        return clock

    @field_validator("noise", mode="before")
    @classmethod
    def _on_or_off(cls, noise: Any) -> Any:
        return _switched(noise)

    @model_validator(mode="before")
    @classmethod
    def _env_of_the_suite(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or _switched(data.get("suite")) is None:
            return data
        env = data.get("env") or {}
        if not isinstance(env, Mapping):
            return data
        for key in env:
            # What a stored config says of these changes nothing.
            if key not in OF_THE_AGENT and (key, env[key]) not in (("id", ANY_TASK), ("mobs", None)):
                raise HewerError(
                    f"the suite sets each task up itself, so env takes {', '.join(OF_THE_AGENT)}, not {key}"
                )
        return {**data, "env": {**env, "id": ANY_TASK}}
