"""What to say, or to leave out, when one of Hewer's extras is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from hewer.core.errors import missing_extra

_OPTIONAL = {"video": ("av", "Videos"), "plots": ("matplotlib", "Plots"), "play": ("pygame", "Windows")}
"""For each extra that a run can do without: the module that it installs, and what that makes."""


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Wraps the imports of an extra's packages.

    Raises:
        SetupError: If one is missing. It says how to install the extra.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(extra, error) from None


def installed(extra: str) -> bool:
    """Whether `video`, `plots` or `play` is installed. It imports nothing."""
    module, _ = _OPTIONAL[extra]
    return find_spec(module) is not None


def left_out(extra: str) -> str:
    """What a report says in place of the videos or plots that an extra would have made."""
    module, things = _OPTIONAL[extra]
    return (
        f"{things} were left out, because {module} is not installed. "
        f"To get them, run pip install '.[{extra}]' in Hewer's folder."
    )
