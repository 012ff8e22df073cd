"""Pins the instances of this version of the suite. If they are meant to change, raise `VERSION` and run this file."""

import hashlib
import json
from pathlib import Path

import pytest

from hewer.envs.suite.catalogue import FAMILIES, LEVELS, NAME
from hewer.envs.suite.generation import generate

PINNED = Path(__file__).parents[1] / "stored/suite.json"
SEEDS = (0, 1, 1_000_000)


def digest(family):
    """Of the definitions alone. The solver's plans may get better within a version."""
    definitions = [generate(f"{family}/{level}", seed).definition for level in LEVELS for seed in SEEDS]
    return hashlib.sha256(json.dumps(definitions, sort_keys=True).encode()).hexdigest()[:12]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_same_seed_gives_the_same_task(family):
    assert json.loads(PINNED.read_text("utf-8"))[NAME][family] == digest(family)


if __name__ == "__main__":
    PINNED.write_text(json.dumps({NAME: {family: digest(family) for family in FAMILIES}}, indent=1) + "\n", "utf-8")
