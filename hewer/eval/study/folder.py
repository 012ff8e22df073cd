"""A study's folder: a run's folder that holds several conditions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hewer.core import files
from hewer.core.errors import HewerError
from hewer.envs.replay import SUFFIX
from hewer.eval.folder import RunFolder, locked, versions
from hewer.eval.loading import dump_yaml, read_yaml
from hewer.eval.logs import iter_rows, keep_rows
from hewer.eval.study.design import Study, slug

Key = tuple[str, int]
"""A condition's name and a seed."""


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.run, self.protocol_file = path, RunFolder(path), path / "protocol.json"

    def replay_file(self, condition: str, seed: int) -> Path:
        return self.path / "replays" / slug(condition) / f"seed-{seed}{SUFFIX}"

    @contextmanager
    def opened(self, study: Study) -> Iterator[set[Key]]:
        """Hold the folder. Yields the episodes that are done, none of which a later sitting may leave out."""
        run, advice = self.run, "a result cannot be dropped from a study, so give another --out"
        with locked(self.path):
            if not self.protocol_file.exists() and (run.episodes_file.exists() or self._holds_other_config()):
                raise HewerError(f"{self.path} holds something other than a study; give another --out")
            done = {(row["condition"], row["seed"]) for row in iter_rows(run.episodes_file)}
            for name, seed in sorted(done):
                if name not in study.arms or seed not in study.seed_range:
                    raise HewerError(f"{self.path} holds {name!r} on world {seed}, which this study lacks; {advice}")
            for log in (run.episodes_file, run.decisions_file):
                keep_rows(log, lambda row: (row["condition"], row["seed"]) in done)
            files.write_text(
                run.config_file, dump_yaml({**study.model_dump(mode="json"), "versions": dict(versions())})
            )
            yield done

    def _holds_other_config(self) -> bool:
        file = self.run.config_file
        return file.exists() and not {"conditions", "versions"} <= read_yaml(file).keys()
