"""The skill library: every version of every skill, and every attempt, in one SQLite file."""

import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from hewer.core.errors import HewerError, unknown
from hewer.core.versions import check_version
from hewer.programs import embedding
from hewer.programs.sandbox import Attempt, Callee
from hewer.programs.source import Program, read_program
from hewer.runtime.extras import needing_extra

with needing_extra("lifelong"):
    import apsw  # many builds of Python's own sqlite3 cannot load an extension
    import sqlite_vec

VERSION = 1
_MARK = 0x48455752
RATED = ("succeeded", "failed", "timed_out", "error")
"""The results that count for or against a skill."""
RETIRE_AFTER = 6
"""How many failures in a row retire a skill."""
_SLOW_AFTER = 2
_LEAST_PATIENCE = 600
_SCHEMA = f"""
create table skills(
    id integer primary key, name text unique not null, version integer not null, retired text, patience integer);
create table versions(
    name text not null, version integer not null, code text not null, description text not null, gives text,
    author text not null, state text not null, primary key(name, version));
create index giving on versions(gives);
create table attempts(
    name text not null, version integer not null, result text not null, ticks integer not null, reason text not null,
    player text not null);
create index tried on attempts(name, version, result);
create virtual table vectors using vec0(embedding float[{embedding.WIDTH}]);
pragma application_id = {_MARK};
pragma user_version = {VERSION};
"""
_parsed = lru_cache(maxsize=1024)(read_program)


@dataclass(frozen=True)
class Skill:
    """One version of a stored program, with its record."""

    name: str
    version: int
    code: str
    description: str
    gives: str | None
    """The item that it was verified to get."""
    author: str
    state: str
    """`verified`; a fix on `trial`, or `rejected` by one; or `imported` from a file."""
    retired: str | None
    patience: int | None
    successes: int
    tries: int

    @property
    def program(self) -> Program:
        return _parsed(self.code, stored=True)

    @property
    def rate(self) -> float:
        """An untried skill stands between the proven and the struggling."""
        return (self.successes + 1) / (self.tries + 2)

    @property
    def record(self) -> str:
        return f"{self.successes} of {self.tries}" if self.tries else "untried"


def ranked(skills: Iterable[Skill]) -> list[Skill]:
    """Some skills, each once, with the best success rate first."""
    return sorted({skill.name: skill for skill in skills}.values(), key=lambda skill: -skill.rate)


class Library:
    """Stores skills, and finds them by name or by meaning.

    Changes made within `with library.db:` are kept or lost together.

    Args:
        path: Its SQLite file. By default it lives in memory.
        embed: Turns descriptions into vectors. By default it is `hewer.programs.embedding.embed`.

    Raises:
        HewerError: If the file is not a library, or is from a newer Hewer.
    """

    def __init__(self, path: str | Path = ":memory:", embed: embedding.Embed | None = None) -> None:
        self.path = path
        self._embed = embed or embedding.embed
        self._lock = threading.RLock()
        try:
            self.db = apsw.Connection(str(path))
            self.db.set_busy_timeout(10_000)
            self.db.enable_load_extension(True)
            self.db.load_extension(sqlite_vec.loadable_path())
            self.db.enable_load_extension(False)
            if not self._rows("select 1 from sqlite_master"):
                with self.db:
                    self.db.execute(_SCHEMA)
            mark = self.db.pragma("application_id")
            version = self.db.pragma("user_version")
        except apsw.Error as error:
            raise HewerError(f"{path} cannot be opened as a skill library ({error})") from None
        if mark != _MARK:
            raise HewerError(f"{path} is a database, but not a skill library")
        check_version(path, version, VERSION)

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self._lock:
            return self.db.execute(query, values).fetchall()

    def _select(self, where: str, *values: Any) -> list[Skill]:
        tried = "select count(*) from attempts a where a.name = v.name and a.version = v.version and result in"
        query = f"""select v.*, retired, patience, ({tried} ('succeeded')), ({tried} {RATED})
            from skills s join versions v using (name) where {where}"""
        return [Skill(*row) for row in self._rows(query, *values)]

    def __len__(self) -> int:
        return self._rows("select count(*) from skills where retired is null")[0][0]

    def skills(self) -> list[Skill]:
        """Every skill at its present version, the retired ones too."""
        return self._select("v.version = s.version order by s.id")

    def tried(self, most: int = 12) -> list[Skill]:
        """The skills that have been called lately."""
        lately = "select name from attempts order by rowid desc limit 200"
        return ranked(self._select(f"v.version = s.version and name in ({lately})"))[:most]

    def versions(self, name: str) -> list[Skill]:
        """Every version of a skill, oldest first."""
        return self._select("name = ? order by v.version", name)

    def get(self, name: str) -> Skill | None:
        """The present version of a skill, or None."""
        return next(iter(self._select("name = ? and v.version = s.version", name)), None)

    def named(self, name: str) -> Skill:
        """The skill whose name a person has typed. Raises `HewerError`, with the nearest name, if there is none."""
        if skill := self.get(name) or self.get(re.sub(r"[\s-]+", "_", name.strip().lower())):
            return skill
        raise unknown("skill", name, (row[0] for row in self._rows("select name from skills")))

    def callee(self, name: str) -> Callee | None:
        """What a call of this name runs: a fix that is on trial, or else the present version."""
        found = self._select(
            "name = ? and retired is null and (v.version = s.version or state = 'trial') order by v.version desc", name
        )
        return Callee(found[0].program, found[0].version, found[0].patience) if found else None

    def giving(self, item: str) -> Skill | None:
        """The best skill that is verified to get an item, or None."""
        return next(iter(ranked(self._select("gives = ? and v.version = s.version and retired is null", item))), None)

    def search(self, text: str, most: int = 5) -> list[Skill]:
        """The skills that are nearest in meaning to some words, the nearest first."""
        if not self._rows("select 1 from skills limit 1"):
            return []
        query = "select rowid from vectors where embedding match ? and k = ? order by distance"
        nearest = self._rows(query, self._embed([text])[0].tobytes(), most)
        return [skill for (row,) in nearest for skill in self._select("id = ? and v.version = s.version", row)]

    def add(
        self, program: Program, description: str, gives: str | None = None, author: str = "", state: str = "verified"
    ) -> Skill:
        """Store a new skill, or a new version of one.

        Args:
            program: Its code.
            description: What it does. Searches go by this.
            gives: The item that it was verified to get.
            author: Who wrote it.
            state: One that is on `trial` or `rejected` does not take the present version's place.

        Returns:
            The version that holds this code.
        """
        name = program.name
        present = self.get(name)
        if present and present.code == program.code and not present.retired:
            return present
        version = self._rows("select coalesce(max(version), 0) + 1 from versions where name = ?", name)[0][0]
        with self._lock, self.db:
            self._rows("update versions set state = 'rejected' where name = ? and state = 'trial'", name)
            row = (name, version, program.code, description[:1000], gives, author, state)
            self._rows("insert into versions values (?, ?, ?, ?, ?, ?, ?)", *row)
            if state not in ("trial", "rejected"):
                self._make_present(name, version)
        return self.versions(name)[-1]

    def _make_present(self, name: str, version: int) -> None:
        ((row,),) = self._rows(
            """insert into skills(name, version) values (?1, ?2) on conflict(name)
            do update set version = ?2, retired = null, patience = null returning id""",
            name,
            version,
        )
        description = self.named(name).description
        self._rows("delete from vectors where rowid = ?", row)
        vector = self._embed([f"{name}. {description}"])[0].tobytes()
        self._rows("insert into vectors(rowid, embedding) values (?, ?)", row, vector)

    def retire(self, name: str, reason: str) -> None:
        """Stop a skill from being found or called. A new version brings it back."""
        with self._lock, self.db:
            for (row,) in self._rows("update skills set retired = ? where name = ? returning id", reason, name):
                self._rows("delete from vectors where rowid = ?", row)

    def record(self, attempts: Sequence[Attempt], player: str = "") -> list[str]:
        """Note some calls, and act on what they show. Returns a line for each change that follows."""
        stored = [attempt for attempt in attempts if attempt.version]
        with self._lock, self.db:
            self.db.executemany("insert into attempts values (?, ?, ?, ?, ?, ?)", [(*one, player) for one in stored])
            rated = dict.fromkeys(attempt[:2] for attempt in stored if attempt.result in RATED)
            changes = [self._review(name, version) for name, version in rated]
        return [change for change in changes if change]

    def attempts(self, name: str, most: int = 20) -> list[Attempt]:
        """A skill's latest calls, oldest first."""
        query = "select name, version, result, ticks, reason from attempts where name = ? order by rowid desc limit ?"
        return [Attempt(*row) for row in self._rows(query, name, most)[::-1]]

    def _review(self, name: str, version: int) -> str | None:
        (skill,) = self._select("name = ? and v.version = ?", name, version)
        where = "from attempts where name = ? and version = ? and result"
        latest = self._rows(f"select result, ticks {where} in {RATED} order by rowid desc limit 8", name, version)
        results = [result for result, _ in latest]
        if skill.state == "trial":
            passed = set(results) == {"succeeded"}
            state = "verified" if passed else "rejected"
            self._rows("update versions set state = ? where name = ? and version = ?", state, name, version)
            if passed:
                self._make_present(name, version)
            return f"the fix of {name} {'passed' if passed else 'failed'} on its next use"
        if version != self.named(name).version or skill.retired:
            return None
        if len(results) >= RETIRE_AFTER and "succeeded" not in results[:RETIRE_AFTER]:
            self.retire(name, f"it failed {RETIRE_AFTER} times running")
            return f"retired {name}"
        if results[:_SLOW_AFTER] == ["timed_out"] * _SLOW_AFTER:
            longest = self._rows(f"select max(ticks) {where} = 'succeeded'", name, version)[0][0] or 0
            patience = max(min(2 * longest or latest[0][1], latest[0][1] // 2), longest, _LEAST_PATIENCE)
            self._rows("update skills set patience = ? where name = ?", patience, name)
            return f"{name} now gives up after {patience} ticks"
        return None

    def take_in(self, other: "Library") -> None:
        """Become a copy of another library."""
        with self.db.backup("main", other.db, "main") as backup:
            backup.step()

    def close(self) -> None:
        self.db.close()
