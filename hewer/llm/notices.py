"""Lines for the user about a model's setup. They go straight to stderr, so that a worker's are seen too."""

import sys
from functools import cache


def notice(text: str) -> None:
    print(f"hewer: {text}", file=sys.stderr, flush=True)


@cache
def notice_once(text: str) -> None:
    """Every episode has a new model, and each would say the same."""
    notice(text)
