"""What an exploration is made of."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field, field_validator

from hewer.config.overrides import apply_sets
from hewer.config.presets import locate, presets_in
from hewer.config.sections import Count, Versioned
from hewer.config.yaml_text import read_yaml
from hewer.core.errors import HewerError
from hewer.eval.env_config import EnvConfig
from hewer.eval.loading import check_keys
from hewer.programs.limits import Limits

PRESETS = presets_in("explore")


class Exploration(Versioned):
    """The config of `hewer explore`."""

    name: str = Field(default="explore", min_length=1, max_length=100, coerce_numbers_to_str=True)
    """What results call it."""
    env: EnvConfig = EnvConfig(id="hewer/Survive-v0")
    """The world. It is Survive or Sandbox, with no time limit."""
    seed: Count = Field(default=0, ge=0, lt=2**63)
    """The world's seed."""
    iterations: Count = Field(default=80, ge=1, le=100_000)
    """How many attempts at tasks to make in all."""
    mind: Any = "llm"
    """`llm`, `rules` or `module:Class`, a mapping of `kind` and a model's settings, or your own `Mind`."""
    controller: Any = "scripted"
    """The controller, as for an agent."""
    safety: dict[str, Any] | None = None
    """The safety layer's settings, as for an agent."""
    upkeep: bool = True
    """Whether the player eats, shelters and replaces a worn pickaxe between a program's options."""
    skills: str | None = None
    """A library to start from: `starter`, a run's folder, or an exported one. It is copied, and never changed."""
    tasks: list[str] = Field(default_factory=list, max_length=10_000)
    """To do in turn, in place of the curriculum's own."""
    rounds: Count = Field(default=4, ge=1, le=100)
    """How many attempts one task gets."""
    library: bool = True
    """Whether programs that work are kept as skills."""
    curriculum: bool = True
    """Whether the mind proposes tasks and splits them. If not, each task is a random new item."""
    critic: bool = True
    """Whether attempts are judged. If not, any program that raises no error is taken as a success."""
    limits: Limits = Limits()
    """What one program may use up."""
    replays: bool = True
    """Whether a replay of each iteration is kept."""

    @field_validator("env", mode="before")
    @classmethod
    def _endless(cls, env: Any) -> Any:
        return {"id": "hewer/Survive-v0", **(env or {})} if isinstance(env, dict | None) else env

    @field_validator("env")
    @classmethod
    def _open_ended(cls, env: EnvConfig) -> EnvConfig:
        if env.id not in ("hewer/Survive-v0", "hewer/Sandbox-v0") or env.extras.get("max_ticks"):
            raise HewerError(
                "an exploration has no goal or time limit; its env is Survive or Sandbox, with no max_ticks"
            )
        return env

    @field_validator("library", mode="before")
    @classmethod
    def _on_or_off(cls, library: Any) -> Any:
        if isinstance(library, str) and library.lower() not in ("on", "off", "yes", "no", "true", "false"):
            raise HewerError(f"it is true or false; to start from a library, say skills={library:.60}")
        return library


def load_exploration(source: str, sets: Iterable[str] = ()) -> Exploration:
    """Read an exploration's config.

    Args:
        source: A preset's name, or a YAML file.
        sets: Overrides such as `iterations=20`.

    Raises:
        HewerError: If it cannot be read, or a value will not do.
    """
    path = locate(source, PRESETS)
    sets = list(sets)
    data = apply_sets(read_yaml(path), sets)
    check_keys(data, sets)
    return Exploration.parse({"name": path.stem, **data})
