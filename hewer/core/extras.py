"""Names the extra that holds a missing package."""

from collections.abc import Iterator
from contextlib import contextmanager

from hewer.core.errors import SetupError


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(f"this needs {error.name}; run pip install '.[{extra}]' in Hewer's folder") from None
