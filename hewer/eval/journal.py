"""The state of a long run, beside its skill library. One transaction covers both, so a kill leaves them agreed."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hewer.core import files
from hewer.core.errors import HewerError
from hewer.eval.folder import flatten, locked, versions
from hewer.eval.loading import dump_yaml, read_yaml
from hewer.programs import exchange
from hewer.programs.library import Library, apsw

VERSION = 1
FILE = "run.sqlite"
_SCHEMA = f"""
create table run.state(id integer primary key, kind text not null, json text not null, snapshot blob);
create table run.log(id integer primary key, json text not null);
pragma run.user_version = {VERSION};
"""


class Journal:
    def __init__(self, folder: Path, kind: str) -> None:
        self.folder, self._kind, self._holding = folder, kind, False
        self.library = Library(folder / exchange.FILE)
        self._db = self.library.db
        try:
            self._db.execute("attach ? as run", (str(folder / FILE),))
            version = self._db.pragma("user_version", schema="run")
            if not version:
                with self._db:
                    self._db.execute(_SCHEMA)
        except apsw.Error as error:
            raise HewerError(f"{folder / FILE} is damaged ({error})") from None
        if version > VERSION:
            raise HewerError(f"{folder} was written by a newer Hewer; upgrade Hewer")

    def state(self) -> tuple[dict[str, Any], bytes | None]:
        """Empty, if nothing has been saved."""
        saved: list[Any] = self._db.execute("select kind, json, snapshot from run.state").fetchall()
        for kind, text, snapshot in saved:
            if kind != self._kind:
                raise HewerError(f"{self.folder} holds a run of `hewer {kind}`; give another --out")
            return json.loads(text), snapshot
        return {}, None

    def hold(self) -> None:
        """From now on, a change to the library is kept only when `save` is next called."""
        self._db.execute("begin")
        self._holding = True

    def save(self, state: Mapping[str, Any], snapshot: bytes | None, rows: list[dict[str, Any]]) -> None:
        with self._db:
            self._db.execute("replace into run.state values (1, ?, ?, ?)", (self._kind, json.dumps(state), snapshot))
            self._db.executemany("insert into run.log(json) values (?)", [(json.dumps(row),) for row in rows])
        if self._holding:
            self._db.execute("commit; begin")

    def rows(self) -> Iterator[dict[str, Any]]:
        return (json.loads(text) for (text,) in self._db.execute("select json from run.log order by id"))

    def write_log(self, name: str, rows: Iterator[dict[str, Any]]) -> None:
        with files.atomic(self.folder / name) as partial, partial.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)


@contextmanager
def opened(folder: Path, kind: str, config: dict[str, Any], free: tuple[str, ...]) -> Iterator[Journal]:
    """Hold a folder for a run. Of its config, only the keys that are `free` may differ from the last sitting's."""
    with locked(folder):
        path = folder / "config.yaml"
        if path.exists() and not (folder / FILE).exists():
            raise HewerError(f"{folder} holds files that this would overwrite; give another --out")
        journal = Journal(folder, kind)
        try:
            if journal.state()[0]:
                old, new = (flatten(one) for one in (read_yaml(path) if path.exists() else config, config))
                # A key that a later release adds is not in an older run's config, and stands at its default.
                for key in old.keys() & new.keys():
                    if old[key] != new[key] and key.partition(".")[0] not in (*free, "versions"):
                        change = f"{key} was {old[key]!r:.40} and is now {new[key]!r:.40}"
                        raise HewerError(f"{folder} holds a run with a different config ({change}); give another --out")
                for key in {key.partition(".")[0] for key in old.keys() - new.keys()} - {*free, "versions"}:
                    raise HewerError(f"{folder} holds a run with a different {key}; give another --out")
            elif config.get("skills"):
                journal.library.take_in(exchange.load(config["skills"]))
            files.write_text(path, dump_yaml(config | {"versions": dict(versions())}))
            yield journal
        finally:
            journal.library.close()
