"""Plays a run's actions again before the judge, to check its results. It needs no agent, model or key."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from hewer.core import rules
from hewer.core.errors import HewerError
from hewer.core.versions import BEHAVIOUR
from hewer.envs.replay import Playback, Replay, ending_of, this_platform
from hewer.envs.suite import catalogue
from hewer.envs.suite.task import SuiteTask
from hewer.eval.episode_folder import EpisodeFolder, key_of
from hewer.eval.episodes import Progress
from hewer.eval.instances import Instance
from hewer.eval.reports.rebuild import planned_episodes
from hewer.eval.score import score_of
from hewer.storage.jsonl import Row, iter_rows

Standing = Literal["verified", "edited", "cannot verify"]


@dataclass(frozen=True)
class Check:
    """What came of checking one episode, or the run as a whole."""

    subject: str
    standing: Standing
    why: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.standing}: {self.why}"


def _as_the_suite_poses_it(replay: Replay, instance: Instance) -> Replay:
    """Only the actions are kept, so that a replay cannot bring an easier task or start with it."""
    posed: dict[str, Any] = {"task_id": "SuiteTask", "task_class": SuiteTask, "settings": {"task": instance.task}}
    return replace(replay, seed=instance.seed, options={}, defaults={}, snapshots={}, generated={}, players=1, **posed)


def _play(replay: Replay) -> tuple[Row, bool]:
    """What the task's own judge makes of a replay's actions, and whether they end as the recording did."""
    playback = Playback(replay, judged=True)
    ticks = 0
    for ticks in playback:  # noqa: B007
        if playback.episode.stop_reason:
            break
    info = playback.episode.info()
    found = {"seed": replay.seed, "success": info["success"], "ticks": ticks, "inventory": playback.truth.inventory}
    found |= {key: info[key] for key in ("stop_reason", "progress") if key in info}
    verdicts_agree = all(replay.info.get(key) == info.get(key) for key in ("success", "progress"))
    same_course = verdicts_agree and ticks == len(replay.actions) and replay.ending == ending_of(playback.truth)
    return found | {"reward": playback.reward}, same_course


def _differences(row: Row, found: Row) -> list[str]:
    wrong = []
    crashed = str(row.get("stop_reason")).startswith("crash: ")  # such an episode is lost whatever the world says
    for key, value in found.items():
        told = row.get(key)
        if isinstance(value, float) and isinstance(told, int | float):
            agrees = math.isclose(value, told, rel_tol=1e-4, abs_tol=1e-3)
        else:
            agrees = value == told or (crashed and (key == "stop_reason" or (key == "success" and told is False)))
        if not agrees and not (key == "progress" and told is None):
            wrong.append(f"{key} is {value!r:.80}, not {told!r:.80}")
    if "stop_reason" not in found and row.get("stop_reason") == "success":
        wrong.append("the world never ended the episode")
    return wrong


def _other_conditions(replay: Replay, behaviour: Any) -> str | None:
    """Why the same actions could rightly play out otherwise here."""
    if (replay.rules, behaviour) != (rules.VERSION, BEHAVIOUR):
        return "it was played by another version of Hewer's rules"
    if replay.platform != this_platform():
        return f"it was played on {replay.platform or 'another platform'!r:.80}"
    return None


def check_episode(folder: EpisodeFolder, row: Row) -> Check:
    """Whether an episode's actions give what its row says."""
    instance = Instance.of(row)
    subject = f"{row['condition']}, {instance}" if folder.kind == "compare" else str(instance)
    path = folder.replay_file(instance, row["condition"])
    if not path.is_file():
        return Check(subject, "cannot verify", "it has no replay")
    if instance.task and row["suite"] != catalogue.NAME:
        return Check(subject, "cannot verify", f"it is of {row['suite']!r:.40}, and this Hewer has {catalogue.NAME}")
    try:
        replay = Replay.load(path)
        found, ends_as_recorded = _play(_as_the_suite_poses_it(replay, instance) if instance.task else replay)
    except HewerError as error:
        return Check(subject, "cannot verify", str(error))
    if not (wrong := _differences(row, found)):
        return Check(subject, "verified", f"{row['stop_reason']}, after {row['ticks']:,} ticks")
    fingerprint = folder.manifest.fingerprints.get(row["condition"])
    behaviour = fingerprint.parts.get("hewer", {}).get("behaviour") if fingerprint else None
    excuse = _other_conditions(replay, behaviour)
    # If it ends just as it was recorded, the platform has made no difference. Another version's judge still may.
    if excuse and not (ends_as_recorded and (replay.rules, behaviour) == (rules.VERSION, BEHAVIOUR)):
        return Check(subject, "cannot verify", f"{excuse}, and here {'; '.join(wrong)}")
    return Check(subject, "edited", "; ".join(wrong))


def _check_totals(folder: EpisodeFolder, rows: list[Row]) -> Iterator[Check]:
    """A score is also changed by leaving a failure out, or by putting a success in twice."""
    conditions, instances = planned_episodes(folder)
    counts = Counter(map(key_of, rows))
    if extra := [one for (_, one), count in counts.items() if count > 1 or one not in instances]:
        yield Check("the run", "edited", f"{extra[0]} is there twice, or is not among its episodes")
    if missing := conditions * len(instances) - len(counts) + sum(one not in instances for _, one in counts):
        finished = folder.score_file.exists()
        why = f"{missing:,} of its episodes have no row"
        yield Check(
            "the run", "edited" if finished else "cannot verify", why if finished else f"{why}; is it finished?"
        )
    elif folder.score_file.exists() and not extra:
        try:
            published = json.loads(folder.score_file.read_bytes())
        except ValueError:
            published = None
        if published != (score := score_of(rows)):
            yield Check("score.json", "edited", f"the rows give {score['score']:g}, and it is not what they give")


def verify_run(path: str | Path, progress: Progress = lambda *_: None) -> list[Check]:
    """Check every episode of an evaluation, a run of the suite or a study, and then its totals.

    Args:
        path: The run's folder, which is only read.
        progress: Hears a stage's name, its steps done and its steps in all.

    Returns:
        A check for each episode, and one for each fault of the run as a whole.

    Raises:
        HewerError: If the folder holds no episodes.
    """
    folder = EpisodeFolder.existing(path)
    rows = list(iter_rows(folder.episodes_file)) if folder.kind in ("eval", "compare") else []
    if not rows:
        raise HewerError(f"{folder.path} holds no episodes of `hewer eval`, `suite` or `compare`")
    checks = []
    for done, row in enumerate(rows):
        progress("episodes", done, len(rows))
        try:
            checks.append(check_episode(folder, row))
        except (KeyError, TypeError, ValueError) as error:
            raise HewerError(f"row {done + 1} of {folder.episodes_file} is damaged ({error!r:.80})") from None
    progress("episodes", len(rows), len(rows))
    return [*checks, *_check_totals(folder, rows)]


def check_replay(folder: EpisodeFolder, path: Path, condition: str | None = None) -> Check | None:
    """Check the episode whose replay has this name, or give None if the run has no row for it."""
    for row in iter_rows(folder.episodes_file):
        if Instance.of(row).stem == path.stem and condition in (None, row["condition"]):
            return check_episode(folder, row)
    return None
