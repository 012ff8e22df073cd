"""The `env` section of a config: which env it names, and making it."""

import re
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
from pydantic import ConfigDict, field_validator, model_validator

from hewer.config.imports import import_modules
from hewer.config.sections import Section, Size
from hewer.core.errors import HewerError, choose, unknown
from hewer.core.registry import is_path
from hewer.core.views import OBSERVATIONS, VIEWS

ANY_TASK = "hewer/Task-v0"
_MISNAMED = {"id": "id", "task": "id", "name": "id", "max_episode_steps": "max_ticks"}
"""Keys under `env` that would never reach the env's own check."""


def _registered_id(text: str) -> str | None:
    """The id that a user's spelling means. `harvest` and `Harvest-v0` will do for `hewer/Harvest-v0`."""
    if text in gym.registry:
        return text
    spelt = text.lower() if re.search(r"-v\d+$", text.lower()) else f"{text.lower()}-v0"
    ids = {known.lower(): known for known in gym.registry}
    return ids.get(f"hewer/{spelt}") or ids.get(spelt)


def _refuse_learners_settings(arguments: Mapping[str, Any]) -> None:
    if arguments["obs"] in VIEWS:
        mode = VIEWS[arguments["obs"]].mode
        raise HewerError(f"env.obs={arguments['obs']} is for training; an agent plays on env.obs={mode}")
    if arguments.get("repeat", 1) != 1:
        raise HewerError("env.repeat is for training; an agent acts on every tick, and its controller holds the keys")
    if arguments.get("worlds") is not None:
        raise HewerError("env.worlds is for training; give the worlds that an agent plays as seeds")


class EnvConfig(Section):
    """The arguments of `gym.make`. Keys beyond these are the task's settings, which the env checks."""

    model_config = ConfigDict(extra="allow")

    id: str
    """A task's name, its class as `module:Class`, or any Gymnasium id that makes one of Hewer's envs."""
    obs: str = "state"
    """The observation mode: `pixels`, `visible`, `state` or `both`; for a learner, also `image` or `compact`."""
    actions: str = "flat"
    """The action format: `flat`, `vpt` or `minerl`; for a learner, also `discrete`."""
    size: Size = (64, 64)
    """The height and width of images."""
    mobs: bool | None = None
    """Whether monsters spawn. By default, as the task has it."""

    @model_validator(mode="before")
    @classmethod
    def _with_registered_arguments(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        data = {"id": ANY_TASK, **data} if "task" in data else dict(data)
        env_id = _registered_id(str(data.get("id")).strip().rpartition(":")[2])
        for key in data.keys() - ({"task"} if env_id == ANY_TASK else set()):
            if (meant := _MISNAMED.get(key.lower(), key)) != key:
                raise HewerError(f"unknown key {key!r}; did you mean {meant!r}?")
        # What an id was registered with comes before this section's own defaults.
        registered = gym.spec(env_id).kwargs if env_id and not is_path(data["id"]) else {}
        return {key: value for key, value in registered.items() if key in cls.model_fields} | data

    @field_validator("id")
    @classmethod
    def _spelt_one_way(cls, text: str) -> str:
        """An unknown id is let through, so that a stored run opens without the code that registered it."""
        return _registered_id(text.strip()) or text.strip()

    @field_validator("obs")
    @classmethod
    def _mode(cls, text: str) -> str:
        return choose("observation mode", text, OBSERVATIONS)

    @property
    def extras(self) -> dict[str, Any]:
        """The keys beyond this section's own, such as `backend`, `start` and the task's settings."""
        return self.model_extra or {}

    @property
    def label(self) -> str:
        """What results call the task: the id, with the name or the file of a task that is given as `task`."""
        task = self.extras.get("task")
        return f"{self.id} ({task})" if isinstance(task, str) else self.id

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments of `gym.make`."""
        arguments = self.model_dump(exclude={"id", "mobs"} if self.mobs is None else {"id"})
        return {**arguments, "task": self.id} if is_path(self.id) else arguments

    def gym_id(self) -> str:
        """The id to give `gym.make`. As there, `module:Name-v0` imports the module first.

        Raises:
            HewerError: If it is not registered.
        """
        if is_path(self.id):
            return ANY_TASK
        module, _, name = self.id.rpartition(":")
        import_modules([module] if module else [])
        if found := _registered_id(name):
            return found
        ours = [known for known in gym.registry if known.startswith("hewer/") or "/" in name]
        raise HewerError(f"env.id: {unknown('env id', name if '/' in name else f'hewer/{name}-v0', ours)}")

    def make(self, **changes: Any) -> gym.Env:
        """The env for an agent to play, with some of its arguments changed.

        Raises:
            HewerError: If the id or a setting will not do.
        """
        env_id = self.gym_id()
        if str(gym.spec(env_id).entry_point).startswith("gymnasium."):
            raise HewerError(f"{env_id} is not one of Hewer's envs, so no agent of Hewer's can play it")
        arguments = self.arguments() | changes
        _refuse_learners_settings(arguments)
        return gym.make(env_id, **arguments)
