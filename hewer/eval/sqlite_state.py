"""The state of one long life, beside its skill library. One transaction covers both, so a kill leaves them agreed."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from hewer.core.errors import HewerError, SetupError
from hewer.core.versions import check_version
from hewer.eval.fingerprints.fingerprint import canonical, changes_since, differences, successor, take_fingerprint
from hewer.programs import library_io
from hewer.programs.library import Library, apsw
from hewer.storage.manifest import Change
from hewer.storage.run_dir import RunDir

VERSION = 1
FILE = "run.sqlite"
_SCHEMA = f"""
create table run.state(id integer primary key, kind text not null, json text not null, snapshot blob);
create table run.log(id integer primary key, json text not null);
pragma run.user_version = {VERSION};
"""
_FIXED = ("seed", "env", "skills", "tasks", "library", "curriculum", "critic", "bulletin", "goal", "task", "won_by")
"""The keys that say which life this is. Under other values it would be another."""
_INERT = ("name", "iterations", "ticks", "replays", "version", "versions")
_LIFE = "life"


class Journal:
    def __init__(self, folder: RunDir) -> None:
        self.folder = folder
        self._holding = False
        self.library = Library(folder.path / library_io.FILE)
        self._db = self.library.db
        try:
            self._db.execute("attach ? as run", (str(folder.path / FILE),))
            version = self._db.pragma("user_version", schema="run")
            if not version:
                with self._db:
                    self._db.execute(_SCHEMA)
        except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError) as error:
            raise HewerError(f"{folder.path / FILE} is damaged ({error})") from None
        check_version(folder.path / FILE, version, VERSION)

    def state(self) -> tuple[dict[str, Any], bytes | None]:
        """Empty, if nothing has been saved."""
        saved: list[Any] = self._db.execute("select json, snapshot from run.state").fetchall()
        return (json.loads(saved[0][0]), saved[0][1]) if saved else ({}, None)

    def note_agent(self, parts: Iterable[object], after: str, tell: Callable[[str], None]) -> None:
        """Take this sitting's fingerprint. If it is not the last one's, the life goes on, and the change is recorded.

        Args:
            parts: The objects that decide and act.
            after: How far the life has come, such as `iteration 12`.
            tell: Hears of a change.
        """
        manifest = self.folder.manifest
        settings = {key: canonical(value) for key, value in manifest.config.items() if key not in _INERT + _FIXED}
        now = take_fingerprint(settings, parts)
        stored = manifest.fingerprints.get(_LIFE)
        if self.state()[0] and (changes := changes_since(stored, now)):
            manifest.changes.append(Change(after=after, differences=changes))
            tell(f"going on after {after} with a changed agent, which the summary will say: {'; '.join(changes)}")
        manifest.fingerprints[_LIFE] = successor(stored, now)
        self.folder.save()

    def changes(self) -> list[str]:
        """For a summary: a line for each time that the agent changed."""
        return [f"after {one.after}: {'; '.join(one.differences)}" for one in self.folder.manifest.changes]

    def hold(self) -> None:
        """From now on, a change to the library is kept only when `save` is next called."""
        self._db.execute("begin")
        self._holding = True

    def save(self, state: Mapping[str, Any], snapshot: bytes | None, rows: list[dict[str, Any]]) -> None:
        fingerprint = self.folder.manifest.fingerprints.get(_LIFE)
        made_by = {"fingerprint": fingerprint.id} if fingerprint else {}
        with self._db:
            saved = (self.folder.kind, json.dumps(state), snapshot)
            self._db.execute("replace into run.state values (1, ?, ?, ?)", saved)
            self._db.executemany("insert into run.log(json) values (?)", [(json.dumps(row | made_by),) for row in rows])
        if self._holding:
            self._db.execute("commit; begin")

    def rows(self) -> Iterator[dict[str, Any]]:
        return (json.loads(text) for (text,) in self._db.execute("select json from run.log order by id"))


def stored_config(config: BaseModel) -> dict[str, Any]:
    """As plain JSON, with any object of the user's given by its name."""
    return json.loads(json.dumps(config.model_dump(), default=lambda part: getattr(part, "name", type(part).__name__)))


def _which_life(config: Mapping[str, Any]) -> dict[str, Any]:
    return {key: config[key] for key in _FIXED if key in config} | {"bots": sorted(config.get("roles", ()))}


@contextmanager
def opened(path: str | Path, kind: str, config: dict[str, Any]) -> Iterator[Journal]:
    """Hold a folder for one sitting of an exploration or a team.

    Raises:
        HewerError: If the folder holds another life, or anything else that this would overwrite.
        SetupError: If the disk is full.
    """
    try:
        with RunDir(path, kind).held() as folder:
            if not folder.manifest.config:
                folder.save()  # so that the databases are never found without it
            journal = Journal(folder)
            try:
                if journal.state()[0]:
                    for change in differences(_which_life(folder.manifest.config or config), _which_life(config)):
                        raise HewerError(f"{path} holds a run with a different config ({change}); give another --out")
                elif config.get("skills"):
                    journal.library.take_in(library_io.load(config["skills"]))
                folder.begin(config)
                yield journal
            finally:
                journal.library.close()
    except (apsw.FullError, apsw.IOError, apsw.CantOpenError) as error:
        raise SetupError(f"cannot write to {path} ({error}); once there is room, run the command again") from None
    except apsw.CorruptError as error:
        raise HewerError(f"a database in {path} is damaged ({error})") from None
