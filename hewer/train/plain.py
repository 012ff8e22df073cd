"""Loading a policy that was trained from nothing, to play it in an env."""

from pathlib import Path
from typing import Any

from hewer.policies.plain import read_plain


def load_plain(path: str | Path) -> Any:
    """Load what the stage `rl` wrote with the learner `ppo`, or the stage `ppo` without `start_from`.

    Args:
        path: The training folder, or its `plain.safetensors`.

    Returns:
        A Stable-Baselines3 policy. `policy.predict(obs)[0]` is an action for the env.

    Raises:
        HewerError: If the file is missing or damaged.
    """
    return read_plain(path)[0]
