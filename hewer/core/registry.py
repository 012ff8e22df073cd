"""The registries of tasks, options, planners, controllers, backends and training stages.

A part is named in a config by its registered name, or as `module:Class`. Hewer's own are registered in
`hewer/builtin.py`, and an installed package's through entry points such as `hewer.planners`.
"""

import inspect
import pkgutil
import re
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from hewer.core.errors import HewerError, missing_extra, unknown, where_and_why

if TYPE_CHECKING:
    from hewer.core.options.base import Option
    from hewer.core.roles import Controller, Planner

T = TypeVar("T")
C = TypeVar("C", bound=type)
_PATH = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_]\w*")


def is_path(name: object) -> bool:
    """Whether a name has the form `module:Class`."""
    return isinstance(name, str) and bool(_PATH.fullmatch(name.strip())) and not name.lower().startswith("minecraft:")


def path_of(kind: type | str) -> str:
    """A class as `module:Class`."""
    return kind if isinstance(kind, str) else f"{kind.__module__}:{kind.__qualname__}"


def imported(what: str, path: str, extra: str | None = None) -> Any:
    """What `module:name` stands for. Raises `HewerError`, which names `extra` if that would install what is missing."""
    try:
        return pkgutil.resolve_name(path)
    except ModuleNotFoundError as error:
        if extra:
            raise missing_extra(extra, error) from None
        raise HewerError(f"cannot import the {what} {path!r:.80}: {error}") from error
    except Exception as error:
        raise HewerError(f"cannot import the {what} {path!r:.80}: {where_and_why(error)}") from error


def _folded(name: object) -> str:
    return "_".join(str(name).lower().replace("-", " ").split())


def _mentions(annotation: Any, base: type) -> bool:
    return annotation is base or any(_mentions(part, base) for part in typing.get_args(annotation))


class Registry(Mapping[str, type[T]], Generic[T]):
    """The classes of one kind of part, by name. A class is imported when it is first looked up.

    Args:
        role: What such a part is called, such as "planner".
        base: The class that all of them subclass, as `module:Class`.
    """

    def __init__(self, role: str, base: str) -> None:
        self.role = role
        self._base = base
        self._kinds: dict[str, type | str] = {}
        self._extras: dict[str, str] = {}
        self._names: dict[str, str] = {}
        """Each name, under its spelling in lower case."""
        self.on_register: list[Callable[[str], None]] = []
        """Functions that are called with each new name."""

    @property
    def base(self) -> type[T]:
        return pkgutil.resolve_name(self._base)

    @overload
    def register(self, kind: C, /, *, name: str | None = None) -> C: ...
    @overload
    def register(self, kind: str, /, *, name: str, extra: str | None = None) -> str: ...
    @overload
    def register(self, /, *, name: str) -> Callable[[C], C]: ...

    def register(self, kind: Any = None, /, *, name: str | None = None, extra: str | None = None) -> Any:
        """Give a class a name that configs can use. It works as a decorator, with or without arguments.

        Args:
            kind: The class, or `module:Class` to put off importing it.
            name: By default, the class's own `name`.
            extra: The extra of Hewer's that importing it needs.

        Returns:
            `kind`, unchanged.

        Raises:
            HewerError: If it is not a subclass of the base, or the name belongs to another class.
        """
        if kind is None:
            return lambda kind: self.register(kind, name=name)
        if isinstance(kind, str) and not (name and is_path(kind)):
            raise HewerError(f"register a {self.role} by its class, or as 'module:Class' with name=, not {kind!r:.60}")
        if not isinstance(kind, str):
            self._check_class(kind, repr(kind))
        name = name or kind.name
        if not re.fullmatch(r"[A-Za-z]\w{0,63}", name):
            raise HewerError(f"a {self.role}'s name is up to 64 letters, digits and underscores, not {name!r:.80}")
        taken = self._names.get(_folded(name))
        # A notebook defines a class again under the same path, and a worker imports `__main__` under another.
        if taken and len({path_of(one).replace("__mp_main__", "__main__") for one in (self._kinds[taken], kind)}) > 1:
            raise HewerError(f"the {self.role} {taken!r} is already {path_of(self._kinds[taken])}; give another name")
        self._names[_folded(name)] = taken or name
        self._kinds[taken or name] = kind
        if extra:
            self._extras[name] = extra
        for notify in [] if taken else self.on_register:
            notify(name)
        return kind

    def unregister(self, name: str) -> None:
        """Forget a name, as a test that has registered one should."""
        del self._kinds[self._names.pop(_folded(name))]

    def __getitem__(self, name: str) -> type[T]:
        kind = self._kinds[name]
        if isinstance(kind, str):
            kind = self._kinds[name] = self._imported(kind, self._extras.get(name))
        return kind

    def __setitem__(self, name: str, kind: type[T]) -> None:
        self.register(kind, name=name)

    def __contains__(self, name: object) -> bool:
        return name in self._kinds

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    def paths(self) -> dict[str, str]:
        """Each name's `module:Class`. It imports nothing."""
        return {name: path_of(kind) for name, kind in self._kinds.items()}

    def registered_name(self, name: object) -> str:
        """The registered name that a user's or a model's spelling means. It imports nothing.

        Raises:
            HewerError: If there is none.
        """
        if _folded(name) not in self._names:
            raise unknown(self.role, name, self._kinds)
        return self._names[_folded(name)]

    def name_in(self, spec: Any) -> str:
        """The registered name or the `module:Class` in a spec, which is a name, a class or a mapping with `kind`."""
        if isinstance(spec, Mapping):
            if "kind" not in spec:
                raise HewerError(f"a {self.role}'s settings need a 'kind': one of {', '.join(self)}")
            spec = spec["kind"]
        if isinstance(spec, type):
            return next((name for name, path in self.paths().items() if path == path_of(spec)), path_of(spec))
        return spec.strip() if is_path(spec) else self.registered_name(spec)

    def class_in(self, spec: Any) -> type[T]:
        """The class that a spec names.

        Raises:
            HewerError: If it is unknown, cannot be imported, or is not a subclass of the base.
        """
        given = spec.get("kind") if isinstance(spec, Mapping) else spec
        if isinstance(given, type):
            return self._check_class(given, given.__name__)
        name = self.name_in(spec)
        return self[name] if name in self else self._imported(name)

    def build(self, spec: Any, **supplied: Any) -> T:
        """Make a part.

        Args:
            spec: A name, a class, or a mapping of `kind` and settings. A setting that is annotated with this
                registry's base class is a spec too, and is built first.
            **supplied: Values for any of the constructor's arguments that have these names and are not in `spec`.

        Raises:
            HewerError: If the spec or a setting will not do.
        """
        from hewer.core.settings import REQUIRED, check_settings, settings_of  # Pydantic is slow to import

        kind = self.class_in(spec)
        owner = f"the {self.name_in(spec)} {self.role}"
        if inspect.isabstract(kind):
            raise HewerError(f"{owner} must define {', '.join(sorted(vars(kind)['__abstractmethods__']))}")
        settings = settings_of(typing.cast(type, kind))
        given = {key: value for key, value in spec.items() if key != "kind"} if isinstance(spec, Mapping) else {}
        inner = [key for key in given if key in settings and _mentions(settings[key].annotation, self.base)]
        values = check_settings(settings, {key: given[key] for key in given if key not in inner}, owner)
        for key in inner:
            is_spec = isinstance(given[key], str | Mapping | type)
            values[key] = self.build(given[key], **supplied) if is_spec else given[key]
        arguments = {key: value for key, value in supplied.items() if key in settings}
        arguments |= {key: values[key] for key in given}
        for name, setting in settings.items():
            if setting.default is REQUIRED and name not in arguments:
                raise HewerError(f"{owner} needs the setting {name!r}")
        return kind(**arguments)

    def _imported(self, path: str, extra: str | None = None) -> type[T]:
        return self._check_class(imported(self.role, path, extra), path)

    def _check_class(self, kind: Any, called: str) -> type[T]:
        """Only a subclass is accepted, so that a config cannot call any function that it likes."""
        if not (isinstance(kind, type) and issubclass(kind, self.base)):
            raise HewerError(f"{called:.80} must name a subclass of {self._base.replace(':', '.')}")
        return kind


TASKS: Registry[Any] = Registry("task", "hewer.envs.tasks:Task")
OPTIONS: "Registry[Option]" = Registry("option", "hewer.core.options.base:Option")
PLANNERS: "Registry[Planner]" = Registry("planner", "hewer.core.roles:Planner")
CONTROLLERS: "Registry[Controller]" = Registry("controller", "hewer.core.roles:Controller")
BACKENDS: Registry[Any] = Registry("backend", "hewer.envs.backends.base:Backend")
STAGES: Registry[Any] = Registry("stage", "hewer.train.stages:Stage")
REGISTRIES: tuple[Registry[Any], ...] = (TASKS, OPTIONS, PLANNERS, CONTROLLERS, BACKENDS, STAGES)
