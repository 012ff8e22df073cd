"""Takes one condition's episodes from an earlier run of the same agent, so that nobody pays for them twice."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from hewer.core.errors import HewerError
from hewer.eval.episode_folder import EpisodeFolder, Key, PreparedCondition
from hewer.eval.fingerprints.fingerprint import add_file_access, changes_since
from hewer.eval.instances import Instance
from hewer.eval.study.config import Study
from hewer.eval.workers.local import EpisodeJob
from hewer.storage import files
from hewer.storage.jsonl import Row, append_rows, iter_rows


class EarlierRun:
    """The episodes of an evaluation or a run of the suite that a study can use. That folder is only read.

    Raises:
        HewerError: If it holds another kind of run, or no condition has its fingerprint.
    """

    def __init__(self, path: str | Path, study: Study, conditions: Mapping[str, PreparedCondition]) -> None:
        self._folder = EpisodeFolder.existing(path)
        fingerprints = self._folder.manifest.fingerprints
        if self._folder.kind != "eval" or not fingerprints:
            raise HewerError(f"{path} holds no run of `hewer eval` or `hewer suite` whose episodes can be used again")
        called = self._folder.manifest.config["name"]
        self._fingerprint = fingerprints[called]
        changes = {name: changes_since(self._fingerprint, one.fingerprint) for name, one in conditions.items()}
        name = next((name for name, found in changes.items() if not found), None)
        if name is None:
            why = next(iter(changes.values()))[0]
            raise HewerError(
                f"the episodes in {path} are another agent's ({why}); to play afresh, give {self._folder.config_file}"
            )
        self._condition = conditions[name]
        stale = self._folder.stale({called: self._condition})
        instances = study.instances
        self.rows: dict[Key, Row] = {}
        """Each usable episode's row, under the name of its condition in the study."""
        for row in iter_rows(self._folder.episodes_file):
            instance = Instance.of(row)
            if instance in instances and (called, instance) not in stale:
                self.rows[name, instance] = row | {"condition": name}

    def copy_into(self, folder: EpisodeFolder, jobs: Iterable[EpisodeJob]) -> set[Key]:
        """Write the episodes of some jobs, all of which must be among `rows`, as if they had just been played."""
        condition = self._condition
        add_file_access(condition.fingerprint, self._fingerprint.files, self._fingerprint.outputs)
        folder.save()
        decisions = defaultdict(list)
        for row in iter_rows(self._folder.decisions_file):
            decisions[Instance.of(row)].append(row | {"condition": condition.config.name})
        own = {"fingerprint": condition.fingerprint.id, "reused_from": self._folder.path.resolve().name}
        copied = set()
        for job in jobs:
            if (replay := self._folder.replay_file(job.instance)).exists():
                with files.atomic(folder.replay_file(job.instance, job.config.name)) as partial:
                    partial.write_bytes(replay.read_bytes())
            append_rows(folder.decisions_file, decisions[job.instance])
            append_rows(folder.episodes_file, [self.rows[job.key] | condition.labels | dict(job.labels) | own])
            copied.add(job.key)
        return copied
