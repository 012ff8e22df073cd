"""Plays a replay's keys before the task's own judge, to check a line of results."""

from pathlib import Path

from hewer.envs.replay import Playback, Replay
from hewer.storage.jsonl import Row, iter_rows


def outcome_of(replay: Replay) -> Row:
    """What the task's own judge makes of a replay's actions."""
    playback = Playback(replay, judged=True).play()
    success = playback.episode.info()["success"]
    return {"success": success, "ticks": len(replay.actions), "inventory": playback.truth.inventory}


def check_row(log: Path, replay: Replay, condition: str | None) -> tuple[bool, str] | None:
    """Whether the replay gives what a log says of its episode, and a line that says so. None if the log lacks it."""
    for row in iter_rows(log):
        if row["seed"] == replay.seed and condition in (None, row["condition"]):
            found = outcome_of(replay)
            if wrong := [f"{key} is {value}, not {row[key]}" for key, value in found.items() if value != row[key]]:
                return False, f"seed {replay.seed} does not reproduce its row: {'; '.join(wrong)}"
            return True, f"seed {replay.seed} reproduces its row: {row['stop_reason']}, after {row['ticks']:,} ticks"
    return None
