"""Plays a replay's keys before the task's own judge, to check a line of results."""

from pathlib import Path

import gymnasium as gym

from hewer.core.action import Action
from hewer.envs.env import base_of
from hewer.envs.replay import Replay
from hewer.storage.jsonl import Row, iter_rows


def outcome_of(replay: Replay) -> Row:
    env = base_of(gym.make(f"hewer/{replay.mission.task}-v0", obs="state", **replay.settings))
    _, info = env.reset(options={"snapshot": replay.start()})
    for buttons, pitch, yaw, *command in replay.actions.tolist():
        info = env.step(Action(int(buttons), pitch, yaw, *map(int, command)))[4]
    return {"success": info["success"], "ticks": len(replay.actions), "inventory": env.truth.inventory}


def check_row(log: Path, replay: Replay, condition: str | None) -> tuple[bool, str] | None:
    """Whether the replay gives what a log says of its episode, and a line that says so. None if the log lacks it."""
    for row in iter_rows(log):
        if row["seed"] == replay.seed and condition in (None, row["condition"]):
            found = outcome_of(replay)
            if wrong := [f"{key} is {value}, not {row[key]}" for key, value in found.items() if value != row[key]]:
                return False, f"seed {replay.seed} does not reproduce its row: {'; '.join(wrong)}"
            return True, f"seed {replay.seed} reproduces its row: {row['stop_reason']}, after {row['ticks']:,} ticks"
    return None
