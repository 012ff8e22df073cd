"""Plays a replay's keys before the task's own judge, to check a line of results."""

from pathlib import Path

from hewer.envs.replay import Playback, Replay
from hewer.eval.instances import Instance
from hewer.storage.jsonl import Row, iter_rows


def outcome_of(replay: Replay) -> Row:
    """What the task's own judge makes of a replay's actions."""
    playback = Playback(replay, judged=True).play()
    success = playback.episode.info()["success"]
    return {"success": success, "ticks": len(replay.actions), "inventory": playback.truth.inventory}


def check_row(log: Path, path: Path, condition: str | None = None) -> tuple[bool, str] | None:
    """Whether a run's replay gives what its log says of that episode, and a line that says so.

    Args:
        log: The run's `episodes.jsonl`.
        path: The replay, under the name that the run gave it.
        condition: In a study, whose replay it is.

    Returns:
        None if the log has no such episode.
    """
    for row in iter_rows(log):
        instance = Instance.of(row)
        if instance.stem == path.stem and condition in (None, row["condition"]):
            replay = Replay.load(path)
            found = {"seed": replay.seed, **outcome_of(replay)}
            if wrong := [f"{key} is {value}, not {row[key]}" for key, value in found.items() if value != row[key]]:
                return False, f"{instance} does not reproduce its row: {'; '.join(wrong)}"
            return True, f"{instance} reproduces its row: {row['stop_reason']}, after {row['ticks']:,} ticks"
    return None
