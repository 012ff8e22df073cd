"""Plays an exploration's keys again from its first snapshot, and checks every iteration against the log."""

from collections.abc import Callable, Iterator
from pathlib import Path

import gymnasium as gym
from PIL import Image

from hewer.core.action import Action
from hewer.core.errors import HewerError
from hewer.envs.env import base_of
from hewer.envs.replay import Replay
from hewer.eval.config import Video
from hewer.eval.explore.runner import replay_file
from hewer.eval.reports.video import FPS, caption, speed_for, write_frames
from hewer.eval.sqlite_state import Journal
from hewer.storage.run_dir import RunDir


def replay_exploration(folder: Path, video: Path, settings: Video, progress: Callable[[int, int], None]) -> str:
    """Writes one video of the whole run. Returns a line that says it was reproduced, or raises where it was not."""
    if RunDir.existing(folder).kind != "explore":
        raise HewerError(f"{folder} is a team's folder, which keeps no replays")
    journal, wanted = Journal(RunDir.existing(folder)), ("iteration", "ticks", "inventory", "death")
    rows = [{key: row[key] for key in wanted} for row in journal.rows() if row["ticks"]] if journal.state()[0] else []
    journal.library.close()
    if not rows or not all(replay_file(folder, row["iteration"]).exists() for row in rows):
        raise HewerError(f"{folder} lacks replays; they are kept in the simulator, unless replays is false")
    total = sum(row["ticks"] for row in rows)
    speed, start = speed_for(total, settings), Replay.load(replay_file(folder, rows[0]["iteration"]))
    env = base_of(gym.make(f"hewer/{start.mission.task}-v0", obs="state", **start.settings))
    env.restore(start.snapshots[0])

    def frames() -> Iterator[Image.Image]:
        played = 0
        for row in rows:
            replay, text = Replay.load(replay_file(folder, row["iteration"])), ""
            captions = dict(replay.captions)
            env.restore(env.snapshot())  # as the run did between programs
            for tick, (buttons, pitch, yaw, *command) in enumerate(replay.actions.tolist()):
                env.step(Action(int(buttons), pitch, yaw, *map(int, command)))
                text = captions.get(tick, text)
                if played % speed == 0:
                    status = f"iteration {row['iteration']}   {speed}x"
                    yield caption(Image.fromarray(env.frame(settings.size)), (text, status))
                    progress(played, total)
                played += 1
            if env.truth.inventory != row["inventory"] or (env.truth.health <= 0) != bool(row["death"]):
                raise HewerError(f"iteration {row['iteration']} does not reproduce its row")
            if row["death"]:
                env.respawn()

    write_frames(video, frames(), total // speed + FPS, settings.size)
    return f"all {len(rows)} programs reproduce their rows, over {total:,} ticks from the first snapshot"
