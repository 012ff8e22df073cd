"""The evaluator's own verdict on an option, read from the world. The agent never sees it."""

from collections.abc import Mapping
from typing import Any

from hewer.core.options import Claim, World


def verdict(claim: Mapping[str, Any] | None, truth: World) -> bool | None:
    """Whether the world bears out the `claim` in a decision's row; None if it makes none, or none of a known kind."""
    known = None if claim is None else Claim.from_dict(claim)
    return None if known is None else bool(known.check(truth))
