"""Chooses the episodes of a run that get videos, and films them into its folder."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, zip_longest

from hewer.core.errors import HewerError, SetupError
from hewer.envs.replay import Replay
from hewer.eval.config import Video
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.instances import Instance
from hewer.eval.reports.summary import cause_of
from hewer.eval.reports.video import speed_for, write_video
from hewer.storage.jsonl import Row, iter_rows

Progress = Callable[[str, int, int], None]


def most_telling(rows: Iterable[Row]) -> list[Instance]:
    """Failures first, taking one of each cause in turn, from the commonest; and then the episodes that were won."""
    by_cause = defaultdict(list)
    won = []
    for row in sorted(rows, key=Instance.of):
        if row["success"]:
            won.append(Instance.of(row))
        else:
            by_cause[cause_of(row)].append(Instance.of(row))
    in_turn = chain.from_iterable(zip_longest(*sorted(by_cause.values(), key=len, reverse=True)))
    return [*filter(None, in_turn), *won]


def film_world(
    folder: EpisodeFolder, instance: Instance, conditions: Iterable[str], settings: Video, progress: Progress
) -> list[str]:
    """Film those of a world's episodes that have a replay and no video, all at one speed.

    Args:
        folder: The run's or the study's.
        instance: The world.
        conditions: Whose episodes to film. Only a study needs their names.
        settings: The size and speed.
        progress: Hears a stage's name, its steps done and its steps in all.

    Returns:
        A warning for each episode that could not be filmed, which costs a report a video and not its results.
    """
    warnings = []
    replays = {}

    def warn(name: str, error: HewerError) -> None:
        warnings.append(f"warning: {f'{name} on ' if name else ''}{instance} could not be filmed: {error}")

    for name in conditions:
        if folder.replay_file(instance, name).exists() and not folder.video_file(instance, name).exists():
            try:
                replays[name] = Replay.load(folder.replay_file(instance, name))
            except HewerError as error:
                warn(name, error)
    longest = max((len(replay.actions) for replay in replays.values()), default=0)
    settings = settings.model_copy(update={"speed": speed_for(longest, settings)})
    for name, replay in replays.items():
        stage = f"video of {instance}{f', {name}' if name else ''}"
        try:
            write_video(replay, folder.video_file(instance, name), settings, partial(progress, stage))
        except SetupError:
            raise
        except HewerError as error:
            warn(name, error)
    return warnings


def film_run(folder: EpisodeFolder, count: int, settings: Video, progress: Progress) -> list[str]:
    """Film the most telling episodes of an evaluation. Returns warnings, as `film_world` does."""
    if not count:
        return []
    rows = (row for row in iter_rows(folder.episodes_file) if folder.replay_file(Instance.of(row)).exists())
    chosen = most_telling(rows)[:count]
    return [warning for instance in chosen for warning in film_world(folder, instance, [""], settings, progress)]
