"""What a planner, a controller or a model was made from, for a run's fingerprint."""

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
    servers: tuple[str, ...] = ()
    """The address and model of each server that it asks."""
    paid: bool = False
    """Whether playing an episode again may spend money."""

    @classmethod
    def of_all(cls, parts: Iterable[object]) -> "Provenance":
        found = [part.provenance() for part in parts if hasattr(part, "provenance")]
        return cls(
            weights=tuple(digest for one in found for digest in one.weights),
            prompts=tuple(text for one in found for text in one.prompts),
            seeds=tuple(span for one in found for span in one.seeds),
            servers=tuple(server for one in found for server in one.servers),
            paid=any(one.paid for one in found),
        )


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]
