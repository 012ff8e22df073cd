"""What a team's run is made of."""

import re
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_serializer, model_validator

from hewer.config.overrides import apply_sets
from hewer.config.presets import locate, presets_in
from hewer.config.sections import Count, Section, Size, Versioned
from hewer.config.yaml_text import read_yaml
from hewer.core.errors import HewerError, choose, whole
from hewer.core.names import nearest_item
from hewer.core.options import OPTIONS
from hewer.core.rules import item_name
from hewer.eval.loading import check_keys
from hewer.team.roles import KINDS, PROJECTS, Role

PRESETS = presets_in("team")


def shipped_roles() -> dict[str, Any]:
    """The five roles that a team has unless its config gives others."""
    return read_yaml(PRESETS["rules"].with_name("roles.yml"))["roles"]


class RoleSection(Section):
    """The fields of `hewer.team.roles.Role`."""

    role: str = Field(min_length=1, max_length=30)
    """What the role is called, such as `miner`."""
    character: str = Field(default="", max_length=2000)
    """A few words on its manner, for a model's prompt."""
    leash: float = Field(default=Role.leash, ge=24, le=100_000)
    """How many blocks from home it may go."""
    options: tuple[str, ...] = ()
    """The options that it may use beyond the common ones."""
    kit: tuple[str, ...] = ()
    """The tools that it gets for itself, in order."""
    supplies: dict[str, Count] = Field(default_factory=dict)
    """The goods that it produces, and how many of each it keeps in the stash."""
    projects: tuple[str, ...] = ()
    """Any of `stash`, `house`, `lights`, `farm`, `patrol` and `scout`."""
    voice: str = Role.voice
    """The piper voice that speaks its thoughts."""
    pitch: float = Field(default=Role.pitch, ge=0.5, le=2)
    """How much that voice is raised or lowered."""

    @field_validator("options", "kit", "projects")
    @classmethod
    def _known(cls, names: tuple[str, ...], field: Any) -> tuple[str, ...]:
        if field.field_name == "kit":
            return tuple(item_name(nearest_item(name)) for name in names)
        return tuple(
            choose(field.field_name[:-1], n, OPTIONS if field.field_name == "options" else PROJECTS) for n in names
        )

    @field_validator("supplies")
    @classmethod
    def _goods(cls, supplies: dict[str, int]) -> dict[str, int]:
        return {
            name.lower() if name.lower() in KINDS else nearest_item(name): whole(f"the stock of {name}", n, 1, 1000)
            for name, n in supplies.items()
        }


class World(Section):
    """The arguments of `hewer.envs.team.TeamEnv`."""

    obs: str = "state"
    """The observation mode."""
    size: Size = (64, 64)
    """The height and width of images."""
    mobs: bool = True
    """Whether monsters spawn."""
    backend: Any = "sim"
    """`sim`, or `mineflayer` for a server."""
    start: dict[str, Any] | None = None
    """The options of `reset`, such as a scene."""


class Team(Versioned):
    """The config of `hewer team`."""

    name: str = Field(default="team", min_length=1, max_length=100, coerce_numbers_to_str=True)
    """What results call it."""
    env: World = World()
    """The world."""
    seed: Count = Field(default=0, ge=0, lt=2**63)
    """The world's seed."""
    ticks: Count = Field(default=72_000, ge=1, le=2**31)
    """How long to run in all. A day is 24,000 ticks."""
    roles: dict[str, RoleSection] = Field(default_factory=shipped_roles, validate_default=True)
    """One role for each bot, under the bot's name."""
    brain: Any = "rules"
    """`rules` or `llm`, or a mapping of `kind` and a model's settings."""
    controller: Any = "scripted"
    """The controller, as for an agent."""
    safety: dict[str, Any] | None = None
    """The safety layer's settings, as for an agent."""
    bulletin: bool = True
    """Whether a bot can read what the others are doing, need and are bringing."""
    skills: str | None = None
    """A library to start from, with its statistics: an exploration's folder, an earlier team's, or an exported one."""
    clock: Literal["paused", "realtime"] = "paused"
    """Whether the world waits for the model (`paused`), or runs on at 20 ticks a second (`realtime`)."""
    goal: str | None = Field(default=None, min_length=1, max_length=2000)
    """A task for the team, in words. The run ends when the world has decided it."""
    task: Any = None
    """The same as data: the path of a task's file, or a mapping like the one that it holds."""
    won_by: Literal["team", "each"] = "team"
    """Whether it is enough for the bots to do the task between them, or `each` must do all of it."""

    @model_serializer(mode="wrap")
    def _without_an_unset_task(self, dump: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        """Stored teams, and the names of their folders, are from before a team could have a task."""
        unset = () if self.goal or self.task else ("goal", "task", "won_by")
        return {key: value for key, value in dump(self).items() if key not in unset}

    @field_validator("task")
    @classmethod
    def _canonical(cls, task: Any) -> Any:
        from hewer.envs.tasks.definition import read_definition  # which loads the simulator

        if task is None:
            return None
        if not isinstance(task, str | Mapping | PathLike) or (
            isinstance(task, str) and " " in task and "." not in task
        ):
            raise HewerError(f"it is the path of a task's file, or a mapping, not {task!r:.60}; for words, set goal")
        definition = read_definition(task)
        if definition["impossible"]:
            raise HewerError("a team cannot declare a task impossible, so it could never win this one")
        return definition

    @model_validator(mode="after")
    def _one_task(self) -> Self:
        if self.goal and self.task:
            raise HewerError("give the team a goal in words or a task as data, not both")
        if self.won_by != "team" and not (self.goal or self.task):
            raise HewerError("won_by is about a goal or a task, and this team has neither")
        return self

    @field_validator("roles", mode="before")
    @classmethod
    def _without_the_null(cls, roles: Any) -> Any:
        return {name: role for name, role in roles.items() if role is not None} if isinstance(roles, dict) else roles

    @field_validator("roles")
    @classmethod
    def _named(cls, roles: dict[str, RoleSection]) -> dict[str, RoleSection]:
        for name in roles:
            if not re.fullmatch(r"[A-Za-z]\w{0,15}", name, re.ASCII):
                raise HewerError(f"a bot's name is a letter and up to 15 more, digits or underscores, not {name!r:.30}")
        whole("the number of roles", len(roles), 1, 8)
        return roles

    def bot_roles(self) -> list[Role]:
        """A `Role` for each bot, in order."""
        return [Role(name, **section.model_dump()) for name, section in self.roles.items()]


def load_team(source: str, sets: Iterable[str] = ()) -> Team:
    """Read a team's config.

    Args:
        source: A preset's name, or a YAML file.
        sets: Overrides such as `ticks=2400`.

    Raises:
        HewerError: If it cannot be read, or a value will not do.
    """
    path = locate(source, PRESETS)
    sets = list(sets)
    data = apply_sets({"roles": shipped_roles(), **read_yaml(path)}, sets)
    check_keys(data, sets)
    return Team.parse({"name": path.stem, **data})
