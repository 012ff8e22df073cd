"""Names the extra that holds a missing package."""

from collections.abc import Iterator
from contextlib import contextmanager

from hewer.core.errors import missing_extra


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(extra, error) from None
