"""A class's settings are the arguments of its constructor, and their annotations say what each may be.

    def __init__(self, retries: Annotated[int, between(0, 100)] = 3, hint: bool = False) -> None: ...

The same annotations serve a dataclass and a config's section. Pydantic checks them, and gives their JSON schema.
"""

import functools
import inspect
import sys
import typing
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import CoreSchema, core_schema

from hewer.core.errors import HewerError, choose, number, unknown, whole
from hewer.core.registry import REGISTRIES

F = TypeVar("F", bound=Callable[..., Any])
REQUIRED = inspect.Parameter.empty
_ANY_CLASS = ConfigDict(arbitrary_types_allowed=True)
_SECRETS = ("api_key", "key", "token")
_SUBJECT = "it"
"""What a check calls its value. `Setting.check` puts the setting's name there."""


@dataclass(frozen=True)
class between:
    """Annotates an `int` or a `float` with its least and greatest value. True and false are not numbers."""

    low: float
    high: float

    def __get_pydantic_core_schema__(self, kind: Any, handler: Any) -> CoreSchema:
        read: Any = whole if kind is int else number
        bounded: Any = core_schema.int_schema if kind is int else core_schema.float_schema
        return core_schema.no_info_before_validator_function(
            lambda value: read(_SUBJECT, value, self.low, self.high), bounded(ge=self.low, le=self.high)
        )


@dataclass(frozen=True, eq=False)
class one_of:
    """Annotates a `str` with the names that it may be. Letter case and spaces are forgiven.

    Args:
        what: What such a name is called in an error, such as "item".
        names: The names. A registry will do, and is then read afresh at each check.
    """

    what: str
    names: Collection[str]

    def __get_pydantic_core_schema__(self, kind: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_before_validator_function(
            lambda value: choose(self.what, value, self.names), core_schema.str_schema()
        )

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: Any) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.names)}


@dataclass(frozen=True)
class settings_from:
    """Annotates `**kwargs` with the class whose settings they are. Without it they are those of the base class."""

    kind: type


@dataclass(frozen=True, eq=False)
class keyed_by:
    """Annotates `**kwargs` with the names that its keys may be. A registry will do, and may grow."""

    names: Collection[str]


class Supplied:
    """Annotates an argument that only the code which builds the class may give, and a config may not."""


@dataclass(frozen=True)
class Setting:
    """One argument of a constructor."""

    name: str
    annotation: Any
    default: Any = REQUIRED

    @property
    def supplied(self) -> bool:
        return Supplied in getattr(self.annotation, "__metadata__", ())

    @functools.cached_property
    def adapter(self) -> TypeAdapter[Any]:
        for config in (_ANY_CLASS, None):  # a dataclass or a model has its own, and refuses another
            try:
                return TypeAdapter(self.annotation, config=config)
            except (PydanticUserError, TypeError):
                continue
        return TypeAdapter(Any)

    def check(self, value: Any, called: str = "") -> Any:
        """A value as the annotation would have it.

        Args:
            value: What was given.
            called: What to call the setting in an error, if not by its name.

        Raises:
            HewerError: If the value will not do.
        """
        if value is None and self.default is None:
            return None
        try:
            return self.adapter.validate_python(value)
        except ValidationError as errors:
            raise explain(errors, called or self.name) from None


def explain(errors: ValidationError, name: str = "") -> HewerError:
    """The first of Pydantic's errors, as one line that names the value by its dotted path under `name`."""
    error = errors.errors()[0]
    # A union adds the name of each kind that it tried, such as `list[str]`, to the path.
    keys = [str(key) for key in error["loc"] if not any(mark in str(key) for mark in "[(")]
    place = ".".join([name, *keys] if name else keys)
    if error["type"] == "missing":
        return HewerError(f"the config needs {place}")
    if cause := error.get("ctx", {}).get("error"):
        message = str(cause)
    elif error["type"] in ("model_type", "dict_type"):
        message = f"{_SUBJECT} must hold 'key: value' lines, not {error['input']!r:.40}"
    elif error["type"] in ("bool_type", "bool_parsing"):
        message = f"{_SUBJECT} must be true or false, not {error['input']!r:.40}"
    else:
        message = f"{error['msg'].replace('Input should', f'{_SUBJECT} must')}, not {error['input']!r:.40}"
    if place and message.startswith(f"{_SUBJECT} "):
        return HewerError(place + message.removeprefix(_SUBJECT))
    return HewerError(f"{place}: {message}" if place else message)


def _annotation(parameter: inspect.Parameter, owners: Iterable[Any]) -> Any:
    """An annotation that is missing, or names what only a type checker imports, lets any value through."""
    if parameter.annotation is REQUIRED:
        return Any
    holder = type("Holder", (), {"__annotations__": {"value": parameter.annotation}})
    for owner in owners:
        try:
            return typing.get_type_hints(holder, vars(sys.modules[owner.__module__]), {}, include_extras=True)["value"]
        except (KeyError, NameError, TypeError, AttributeError):
            continue
    return Any


def _settings(function: Callable[..., Any], owners: tuple[Any, ...]) -> Iterator[Setting]:
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        annotation = _annotation(parameter, owners)
        if parameter.kind is parameter.VAR_KEYWORD:
            for keys in (one for one in getattr(annotation, "__metadata__", ()) if isinstance(one, keyed_by)):
                yield from (Setting(name, annotation, None) for name in keys.names)
                return
            named = [one.kind for one in getattr(annotation, "__metadata__", ()) if isinstance(one, settings_from)]
            bases = [base for base in owners[1:] if vars(base).get("__init__", function) is not function]
            for source in (named or bases)[:1]:
                yield from settings_of(source).values()
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            yield Setting(parameter.name, annotation, parameter.default)


@functools.cache
def settings_of(kind: type) -> dict[str, Setting]:
    """The settings of a class, by name, in the order of its constructor's arguments."""
    constructor = cast(Any, kind).__init__
    if constructor is object.__init__:
        return {}
    found: dict[str, Setting] = {}
    for setting in _settings(constructor, kind.__mro__):
        found.setdefault(setting.name, setting)
    return found


for _registry in REGISTRIES:
    _registry.on_register.append(lambda _: settings_of.cache_clear())  # for `keyed_by`


def refuse_unknown(what: str, given: Iterable[object], known: Collection[str]) -> None:
    """Raise `HewerError` for the first key that is not known, with the nearest that is."""
    for key in given:
        if key not in known and str(key).lower() in _SECRETS:
            raise HewerError("a key would be saved with the run; put it in a variable, and name that with api_key_env")
        if key not in known:
            raise unknown(what, key, known)


def check_settings(settings: Mapping[str, Setting], given: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """The values that a user gave, checked and tidied.

    Args:
        settings: What `settings_of` returned.
        given: The values, by name.
        owner: What has these settings, for errors, such as "the llm planner".

    Raises:
        HewerError: If one is unknown, or its value will not do.
    """
    refuse_unknown(f"setting of {owner}", given, [name for name, one in settings.items() if not one.supplied])
    return {name: settings[name].check(value) for name, value in given.items()}


def checked(constructor: F) -> F:
    """Decorates an `__init__` that users call themselves, so that its arguments are checked as a config's are."""
    signature = inspect.signature(constructor)
    settings = {setting.name: setting for setting in _settings(constructor, (constructor,))}

    @functools.wraps(constructor)
    def checking(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        for name in [name for name in bound.arguments if name in settings]:
            bound.arguments[name] = settings[name].check(bound.arguments[name])
        return constructor(*bound.args, **bound.kwargs)

    return cast(F, checking)
