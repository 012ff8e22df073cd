"""What a planner, a controller or a model was made from, for a run's fingerprint."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple


class Provenance(NamedTuple):
    """What decides a part's behaviour besides its code and settings. A study refuses to go on if that changes."""

    weights: tuple[str, ...] = ()
    """The digest of each file of weights, as `digest_of` gives it."""
    prompts: tuple[str, ...] = ()
    """The fixed text that a model is given."""
    seeds: tuple[tuple[int, int], ...] = ()
    """The ranges of worlds that it was trained in, each without its end."""
    servers: tuple[str, ...] = ()
    """The address and model of each server that it asks."""
    paid: bool = False
    """Whether playing an episode again may spend money."""

    @classmethod
    def of_all(cls, parts: Iterable[Any]) -> "Provenance":
        """The provenance of several planners, controllers or minds together."""
        found = [part.provenance() for part in parts]
        return cls(
            weights=tuple(digest for one in found for digest in one.weights),
            prompts=tuple(text for one in found for text in one.prompts),
            seeds=tuple(span for one in found for span in one.seeds),
            servers=tuple(server for one in found for server in one.servers),
            paid=any(one.paid for one in found),
        )


def digest_of(path: Path) -> str:
    """The first 12 digits of a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]
