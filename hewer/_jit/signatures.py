"""Reads a kernel's one signature from its annotations.

Left to itself, Numba would compile a copy of a function for every literal and integer width that it is called with.
"""

import typing
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from numba import types

SCALARS: Mapping[Any, Any] = {int: types.int64, float: types.float64, bool: types.boolean, type(None): types.none}


def numba_type(hint: Any, scalars: Mapping[Any, Any]) -> Any:
    """The Numba type of an annotation. `scalars` gives those of `int`, `float`, `bool` and `None`."""
    if typing.get_origin(hint) is Annotated:
        return hint.__metadata__[0]
    if typing.get_origin(hint) is tuple:
        return types.Tuple([numba_type(part, scalars) for part in typing.get_args(hint)])
    return scalars[hint]


def signature_of(function: Callable[..., Any], scalars: Mapping[Any, Any]) -> Any:
    """The Numba signature of a function whose arguments and result are all annotated."""
    hints = typing.get_type_hints(function, include_extras=True)
    result = numba_type(hints.pop("return"), scalars)
    return result(*(numba_type(hint, scalars) for hint in hints.values()))
