"""A folder of episodes, as `eval` and `compare` write it. Its logs hold only rows that are current."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hewer.core.errors import HewerError
from hewer.envs.replay import SUFFIX
from hewer.eval.config import Config
from hewer.eval.fingerprints.fingerprint import changes_since, successor
from hewer.eval.instances import Instance
from hewer.eval.runner import Result
from hewer.storage.jsonl import VERSION, Row, append_rows, iter_rows, read_rows, write_rows
from hewer.storage.manifest import Change, Fingerprint
from hewer.storage.run_dir import PLOTS, REPORTS, RunDir

Key = tuple[str, Instance]
"""A condition's name, and one of its episodes."""
_LISTED = 3


@dataclass
class PreparedCondition:
    """A config that has been built once, and so is known to run."""

    config: Config
    labels: dict[str, Any]
    """What each of its rows says of the agent and the task."""
    fingerprint: Fingerprint
    paid: bool = False
    batches: bool = False
    """Whether its episodes can share a forward pass, and get the same results."""


def slug(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip(".-").lower()


def key_of(row: Row) -> Key:
    return row["condition"], Instance.of(row)


def _timed_otherwise(row: Row, timeout: float) -> bool:
    """Whether the episode could have ended differently under this timeout."""
    if row["stop_reason"] == "timeout":
        return timeout > row.get("timeout", 0)
    return timeout < row.get("timeout", 0) and timeout < row["metrics"].get("wall_seconds", 0)


class EpisodeFolder(RunDir):
    def __init__(self, path: str | Path, kind: str = "eval") -> None:
        super().__init__(path, kind)
        self.episodes_file = self.path / "episodes.jsonl"
        self.decisions_file = self.path / "decisions.jsonl"
        self.score_file = self.path / "score.json"

    def replay_file(self, instance: Instance, condition: str = "") -> Path:
        """Only a study keeps a folder for each `condition`."""
        own = slug(condition) if self.kind == "compare" else ""
        return self.path / "replays" / own / f"{instance.stem}{SUFFIX}"

    def video_file(self, instance: Instance, condition: str = "") -> Path:
        """Only a study names the `condition` in it."""
        own = f"-{slug(condition)}" if self.kind == "compare" else ""
        return self.path / "videos" / f"{instance.stem}{own}.mp4"

    def incomplete(self) -> set[Key]:
        """The episodes that have lost some of their decisions, as when that log has been cut."""
        logged = Counter(map(key_of, iter_rows(self.decisions_file)))
        rows = iter_rows(self.episodes_file)
        return {key_of(row) for row in rows if logged[key_of(row)] < row["metrics"].get("decisions", 0)}

    def take_up(
        self, conditions: Mapping[str, PreparedCondition], rerun: bool, tell: Callable[[str], None]
    ) -> set[Key]:
        """Set aside the episodes that are no longer results of these conditions. Call it while the folder is held.

        Args:
            conditions: By name. Each one's `fingerprint` becomes the one that the folder goes on under.
            rerun: Whether episodes may be played again even where that spends money.
            tell: Hears what is set aside, and why.

        Returns:
            The episodes that are done.

        Raises:
            HewerError: If playing again would spend money, and `rerun` is false. Nothing has then been changed.
        """
        if not self.manifest.config:
            self.save()  # so that the logs are never found without it
        stale = self.stale(conditions)
        if stale:
            reasons = list(dict.fromkeys(reason for found in stale.values() for reason in found))
            self._supersede(stale, reasons, conditions, rerun, tell)
        for name, condition in conditions.items():
            condition.fingerprint = successor(self.manifest.fingerprints.get(name), condition.fingerprint)
        # A label may follow a setting that cannot alter a result, such as a longer timeout.
        current = (row for row in iter_rows(self.episodes_file) if key_of(row) not in stale)
        rows = {key_of(row): row | conditions[row["condition"]].labels for row in current}
        write_rows(self.episodes_file, rows.values())
        write_rows(self.decisions_file, (row for row in iter_rows(self.decisions_file) if key_of(row) in rows))
        self.manifest.fingerprints = {name: condition.fingerprint for name, condition in conditions.items()}
        return set(rows)

    def stale(self, conditions: Mapping[str, PreparedCondition]) -> dict[Key, list[str]]:
        """The episodes that are no longer results of these conditions, each with the reasons."""
        stored = self.manifest.fingerprints
        changes = {name: changes_since(stored.get(name), one.fingerprint) for name, one in conditions.items()}
        incomplete = self.incomplete()
        stale = {}
        for row in iter_rows(self.episodes_file):
            name = row["condition"]
            if changes[name]:
                stale[key_of(row)] = changes[name]
            elif row.get("fingerprint") != stored[name].id:
                stale[key_of(row)] = ["some rows were made by another agent or task"]
            elif _timed_otherwise(row, conditions[name].config.timeout):
                stale[key_of(row)] = ["the timeout has changed"]
            elif key_of(row) in incomplete:
                stale[key_of(row)] = [f"{self.decisions_file.name} has lost some lines"]
        return stale

    def _supersede(
        self,
        stale: Mapping[Key, list[str]],
        reasons: list[str],
        conditions: Mapping[str, PreparedCondition],
        rerun: bool,
        tell: Callable[[str], None],
    ) -> None:
        why = "; ".join(reasons[:_LISTED]) + ("; and more" if len(reasons) > _LISTED else "")
        count = f"{len(stale):,} episode" + ("s" if len(stale) > 1 else "")
        if not rerun and any(conditions[name].paid for name, _ in stale):
            raise HewerError(
                f"{self.path} has {count} out of date ({why}), and playing again may spend money; add --rerun to "
                f"do so, give another --out, or see the old results with `hewer report {self.path}`"
            )
        videos = [self.video_file(one).with_suffix(kind) for _, one in stale for kind in (".mp4", ".gif")]
        if self.kind == "compare":
            videos = [self.path / "videos"]  # some show several conditions
        replays = [self.replay_file(one, name) for name, one in stale]
        reports = [self.report_file, self.score_file]
        if self.kind == "compare":
            reports = [self.path / name for name in (*REPORTS, *PLOTS)]
        copied = (self.episodes_file.name, self.decisions_file.name, "protocol.json")
        aside = self.set_aside(copied, [*reports, *videos, *replays])
        kept_in = aside.relative_to(self.path).as_posix()
        self.manifest.changes.append(Change(after=count, differences=reasons, kept_in=kept_in))
        tell(f"playing {count} again, as {why}; the old results are kept in {aside}")

    def add(self, instance: Instance, result: Result, labels: Mapping[str, Any]) -> None:
        """The episode's own line goes last: once it is whole, the episode is done."""
        body = asdict(result)
        head = {"version": VERSION, **instance.row_keys(), "condition": labels["condition"]}
        decisions = body.pop("decisions")
        # A task's own keys, and a planner's, must not pass for those that name and judge the episode.
        info = {key: value for key, value in body.pop("info").items() if key not in (*head, *body)}
        if body["traceback"] is None:
            del body["traceback"]
        append_rows(self.decisions_file, [head | decision | head for decision in decisions])
        append_rows(self.episodes_file, [{**head, **body, **info, **labels}])

    def tidy(self) -> tuple[list[Row], list[Row]]:
        """Sort both logs by seed, and drop what an unfinished episode left. Returns episodes and decisions."""
        episodes = {key_of(row): row for row in iter_rows(self.episodes_file)}
        decisions = [row for row in read_rows(self.decisions_file) if key_of(row) in episodes]
        ordered = sorted(episodes.values(), key=Instance.of)
        decisions.sort(key=Instance.of)
        write_rows(self.episodes_file, ordered)
        write_rows(self.decisions_file, decisions)
        return ordered, decisions

    def check_whole(self, wanted: int) -> None:
        """Refuse to report on logs that lack episodes or decisions, or that mix agents.

        Args:
            wanted: How many episodes the finished run has.
        """
        rows = [(key_of(row), row.get("fingerprint")) for row in iter_rows(self.episodes_file)]
        current = {name: fingerprint.id for name, fingerprint in self.manifest.fingerprints.items()}
        advice = f"run `hewer {self.kind} {self.config_file} --out {self.path}` to finish it"
        if any(made_by != current.get(name) for (name, _), made_by in rows):
            raise HewerError(f"{self.episodes_file} has rows that another agent or task made; {advice}")
        whole = len({key for key, _ in rows} - self.incomplete())
        if whole != wanted or len(rows) != wanted:
            raise HewerError(f"{self.path} has {whole:,} whole episodes in {len(rows):,} rows, of {wanted:,}; {advice}")

    def notes(self) -> list[str]:
        """What a report must say besides the results."""
        notes = [f"warning: {warning}" for warning in self.manifest.warnings]
        if voided := self.manifest.voided:
            causes = "; ".join(cause for cause, _ in Counter(void.cause for void in voided).most_common(_LISTED))
            notes.append(f"voided: {len(voided):,}, each played again after a fault of the setup ({causes})")
        for change in self.manifest.changes:
            why = "; ".join(change.differences[:_LISTED])
            notes.append(f"played again on {change.at}: {change.after}, as {why}; the old are in {change.kept_in}")
        if spent := self.manifest.spent:
            cost = f", cost {spent['cost']:,.4f}" if "cost" in spent else ""
            notes.append(f"spent: {spent.get('calls', 0):,.0f} calls, {spent.get('tokens', 0):,.0f} tokens{cost}")
        return notes
