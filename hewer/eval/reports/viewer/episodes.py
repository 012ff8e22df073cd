"""What the viewer is told of each episode."""

import shlex
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from hewer.envs.env import SIMULATOR
from hewer.eval.episode_folder import EpisodeFolder, Key, key_of
from hewer.eval.instances import Instance
from hewer.eval.reports.summary import cause_of, causes_in_words
from hewer.eval.reports.wording import ending_in_words, goods
from hewer.storage.jsonl import Row, iter_rows


@dataclass
class ShownEpisode:
    """An episode of a run, an iteration of an exploration, or a bot of a team."""

    key: str
    """What follows `#episode=` in a link to it."""
    world: str
    """Such as `seed 3`. Episodes that have the same one play side by side."""
    group: str
    """Its heading in the list, such as the cause of a failure."""
    won: bool | None
    """None if it was not judged."""
    ending: str
    ticks: int
    decisions: list[Row]
    name: str = ""
    """What tells it from the others in its world."""
    goal: str = ""
    """By default, that of its replay."""
    progress: float | None = None
    facts: dict[str, str] = field(default_factory=dict)
    """Texts to show under these titles, such as a traceback."""
    replay: Path | None = None
    video: Path | None = None
    holds_ending: bool = True
    """Whether its video stays on the last frame for a second, as those made from replays do."""
    embed_video: bool = False
    """Whether the video goes inside the page, which can then be sent on its own."""
    how_to_film: str = ""
    """What `hewer replay FOLDER` must be given to film it."""


def _film_flags(instance: Instance) -> str:
    task = f"--task {shlex.quote(instance.task)} " if instance.task else ""
    return f"{task}--seed {instance.seed}" + (f" --repeat {instance.repeat}" if instance.repeat else "")


def _shown(folder: EpisodeFolder, row: Row, cause: str, decisions: list[Row]) -> ShownEpisode:
    name, instance = key_of(row)
    replay = folder.replay_file(instance, name)
    video = folder.video_file(instance, name)
    won = None if row.get("judged_as", True) is None else bool(row["success"])
    ending = ending_in_words(row["stop_reason"])
    if row.get("protected_removed"):
        ending = f"removed a protected block, and {ending}"
    facts = {"Traceback": row.get("traceback"), "Judged as": row.get("judged_as")}
    facts["Held at the end"] = goods(row["inventory"])
    episode = ShownEpisode(
        key=video.stem,
        world=str(instance),
        group={None: "not judged", True: "won", False: cause}[won],
        won=won,
        ending=ending,
        ticks=row["ticks"],
        decisions=decisions,
        name=name if folder.kind == "compare" else "",
        progress=row["progress"] if isinstance(row.get("progress"), int | float) else None,
        facts={title: str(text) for title, text in facts.items() if text},
        video=video if video.exists() else None,
        holds_ending=row.get("world", SIMULATOR) == SIMULATOR,
    )
    if replay.exists():
        episode.replay = replay
        episode.how_to_film = _film_flags(instance)
    return episode


def episodes_of(folder: EpisodeFolder, explain: Callable[[Row], Row] = lambda row: row) -> list[ShownEpisode]:
    """Those of an evaluation or a study, world by world. `explain` may give a row a more telling cause."""
    decisions: dict[Key, list[Row]] = defaultdict(list)
    for decision in iter_rows(folder.decisions_file):
        decisions[key_of(decision)].append(decision)
    rows = sorted(iter_rows(folder.episodes_file), key=Instance.of)
    causes = causes_in_words(map(explain, rows))
    return [_shown(folder, row, causes[cause_of(explain(row))], decisions[key_of(row)]) for row in rows]
