"""Plays an exploration's keys again from its first snapshot, and checks every iteration against the log."""

from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from hewer.core.errors import HewerError
from hewer.envs.replay import Playback, Replay
from hewer.eval.config import Video
from hewer.eval.explore.runner import replay_file
from hewer.eval.reports.video import FPS, caption, speed_for, write_frames
from hewer.eval.sqlite_state import Journal
from hewer.storage.jsonl import Row
from hewer.storage.run_dir import RunDir
from hewer.world.render import frame


def _played_rows(folder: Path) -> list[Row]:
    """How each iteration that took any ticks ended."""
    run_dir = RunDir.existing(folder)
    if run_dir.kind != "explore":
        raise HewerError(f"{folder} is a team's folder, which keeps no replays")
    journal = Journal(run_dir)
    wanted = ("iteration", "ticks", "inventory", "death")
    rows = [{key: row[key] for key in wanted} for row in journal.rows() if row["ticks"]]
    journal.library.close()
    if not rows or not all(replay_file(folder, row["iteration"]).exists() for row in rows):
        raise HewerError(f"{folder} lacks replays; they are kept in the simulator, unless replays is false")
    return rows


def replay_exploration(folder: Path, video: Path, settings: Video, progress: Callable[[int, int], None]) -> str:
    """Play a whole exploration again, and write it as one video.

    Args:
        folder: The exploration's folder.
        video: The file to write.
        settings: The video's size and speed.
        progress: Hears the ticks played, and the ticks in all.

    Returns:
        A line that says it was reproduced.

    Raises:
        HewerError: If the folder has no replays, or an iteration does not end as its row says.
    """
    rows = _played_rows(folder)
    total = sum(row["ticks"] for row in rows)
    speed = speed_for(total, settings)
    first = Replay.load(replay_file(folder, rows[0]["iteration"]))
    playback = Playback(first, judged=True)
    episode = playback.episode
    episode.restore(first.start())

    def frames() -> Iterator[Image.Image]:
        played = 0
        for row in rows:
            episode.restore(episode.snapshot())  # as the run did between programs
            for _ in playback.go_on(Replay.load(replay_file(folder, row["iteration"]))):
                if played % speed == 0:
                    image = Image.fromarray(frame(playback.worlds, 0, 0, settings.size))
                    yield caption(image, (playback.caption, f"iteration {row['iteration']}   {speed}x"))
                    progress(played, total)
                played += 1
            if playback.truth.inventory != row["inventory"] or (playback.truth.health <= 0) != bool(row["death"]):
                raise HewerError(f"iteration {row['iteration']} does not reproduce its row")
            if row["death"]:
                episode.respawn()

    write_frames(video, frames(), total // speed + FPS, settings.size)
    return f"all {len(rows)} programs reproduce their rows, over {total:,} ticks from the first snapshot"
