"""The base of every config, and the kinds of value that configs share."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator, model_validator

from hewer.core.errors import HewerError, unknown
from hewer.core.observation import frame_size
from hewer.core.settings import explain
from hewer.core.versions import check_version

VERSION = 1
MAX_EPISODES = 1_000_000


def _size(value: Any) -> tuple[int, int]:
    if isinstance(value, str | Mapping):
        raise HewerError(f"a size is [height, width], such as [360, 640], not {value!r:.40}")
    return frame_size(value)


def seed_range(text: Any) -> range:
    match = re.fullmatch(r"(\d{1,18}):(\d{1,18})", re.sub(r"[ _]", "", str(text)))
    if not match or not 0 < int(match[2]) - int(match[1]) <= MAX_EPISODES:
        raise HewerError(f"give A:B for 1 to {MAX_EPISODES:,} seeds from A up to but not B, not {text!r:.40}")
    return range(int(match[1]), int(match[2]))


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise HewerError("it takes a number, not true or false")
    return value


def _one_or_many(value: Any) -> Any:
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value or ()


Size = Annotated[tuple[int, int], BeforeValidator(_size)]
Count = Annotated[int, BeforeValidator(_not_a_flag)]
Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]


class Section(BaseModel):
    """A mapping in a config. A field's docstring describes its key."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and cls.model_config.get("extra") != "allow":
            for key in data:
                if key not in cls.model_fields:
                    raise cls._unknown_key(key)
        return {} if data is None else data

    @classmethod
    def _unknown_key(cls, key: str) -> HewerError:
        if key == "clock":
            return HewerError("clock is a key of its own, at the top of the config")
        for name, field in cls.model_fields.items():
            if key in getattr(field.annotation, "model_fields", ()):
                return HewerError(f"unknown key {key!r}; did you mean '{name}.{key}'?")
        return unknown("key", key, cls.model_fields)

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Check plain data, as YAML gives it.

        Raises:
            HewerError: With one line that names the first key at fault.
        """
        try:
            return cls.model_validate(data)
        except ValidationError as errors:
            raise explain(errors) from None


class Versioned(Section):
    """A whole config, as a run's folder keeps it."""

    version: Count = VERSION
    """The version of the config's format."""
    versions: dict[str, Any] = Field(default_factory=dict)
    """What a run folder's `config.yaml` was made with. It sets nothing."""

    @field_validator("version")
    @classmethod
    def _readable(cls, version: int) -> int:
        check_version("this config", version, VERSION)
        return version
