"""The two checks that every loop makes on each tick of an agent in an env."""

from collections.abc import Iterable
from typing import Any

import gymnasium as gym

from hewer.core.errors import SetupError
from hewer.eval.verdicts import verdict
from hewer.storage.jsonl import Row
from hewer.world.truth import Truth


def with_verdicts(decisions: Iterable[Row], truth: Truth) -> list[Row]:
    """Some lines of an agent's log, each with the world's `verdict` on its claim. Call it before the world moves on."""
    return [{**decision, "verdict": verdict(decision["claim"], truth)} for decision in decisions]


def checked_step(env: gym.Env, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
    """What `env.step` returns.

    Raises:
        SetupError: If the env says that the setup is at fault, so that the agent is not blamed.
    """
    obs, reward, terminated, truncated, info = env.step(action)
    if "setup_fault" in info:
        raise SetupError(info["setup_fault"])
    return obs, reward, terminated, truncated, info
