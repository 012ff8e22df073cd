"""The movement keys for a direction."""

from hewer.core import action as keys

_COMPASS = (
    keys.FORWARD,
    keys.FORWARD | keys.RIGHT,
    keys.RIGHT,
    keys.BACK | keys.RIGHT,
    keys.BACK,
    keys.BACK | keys.LEFT,
    keys.LEFT,
    keys.FORWARD | keys.LEFT,
)


def keys_for(degrees: float) -> int:
    """The keys that move the player most nearly some degrees to the right of where it faces."""
    return _COMPASS[round(degrees / 45) % 8]
