"""An env's settings, noted on its action space. Stable-Baselines3 saves the space with a model, and so the note too."""

from typing import Any

from gymnasium import spaces

_KEY = "hewer_env"


def note_env(space: spaces.Space, **settings: Any) -> None:
    """Add some settings, as plain JSON, to a space's note."""
    vars(space)[_KEY] = env_of(space) | settings


def env_of(space: spaces.Space) -> dict[str, Any]:
    """The settings that are noted on a space, if any."""
    return dict(vars(space).get(_KEY, {}))
