"""The base of options and claims, which makes each subclass a frozen dataclass."""

import dataclasses
from typing import Any, ClassVar, dataclass_transform


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
class Frozen:
    """A subclass's annotated attributes are its fields. It needs no `@dataclass`, and one does no harm."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        if (
            Frozen in cls.__bases__
        ):  # were `Option` itself frozen, a subclass with a plain `@dataclass` would be refused
            return
        dataclasses.dataclass(frozen=True)(cls)
        # A second `@dataclass` refuses to replace these, so they are inherited instead.
        del cls.__setattr__, cls.__delattr__

    def __setattr__(self, name: str, value: Any) -> None:
        raise dataclasses.FrozenInstanceError(f"{type(self).__name__} is frozen, so {name!r} cannot be set")

    def __delattr__(self, name: str) -> None:
        raise dataclasses.FrozenInstanceError(f"{type(self).__name__} is frozen, so {name!r} cannot be deleted")
