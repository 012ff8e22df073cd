"""What a planner, a controller or a model was made from, for a study to freeze."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Provenance(NamedTuple):
    weights: tuple[str, ...] = ()
    """Digests."""
    prompts: tuple[str, ...] = ()
    """The fixed text that a model is given."""
    seeds: tuple[tuple[int, int], ...] = ()
    """The ranges of worlds that it was trained in, each without its end."""

    @classmethod
    def of_all(cls, parts: Iterable[object]) -> "Provenance":
        found = [part.provenance() for part in parts if hasattr(part, "provenance")]
        return cls(*(sum(column, ()) for column in zip(*found, strict=True)))


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]
