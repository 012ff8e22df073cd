"""Pins the instances of this version of the suite. If they are meant to change, raise `VERSION` and run this file."""

import hashlib
import json
import sys
from pathlib import Path

import pytest

from hewer.envs.suite.catalogue import FAMILIES, LEVELS, NAME
from hewer.envs.suite.generation import generate

PINNED = Path(__file__).parents[1] / "stored/suite.json"
SEEDS = (*range(5), 1_000_000)
"""The reported seeds, and one for training."""


def digest(family):
    """Of the definitions alone. The solver's plans may get better within a version."""
    definitions = [generate(f"{family}/{level}", seed).definition for level in LEVELS for seed in SEEDS]
    return hashlib.sha256(json.dumps(definitions, sort_keys=True).encode()).hexdigest()[:12]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_same_seed_gives_the_same_task(family):
    assert json.loads(PINNED.read_text("utf-8"))[NAME][family] == digest(family)


if __name__ == "__main__":
    pinned = json.loads(PINNED.read_text("utf-8"))
    if NAME in pinned:
        sys.exit(f"{NAME} is frozen; raise VERSION in hewer/envs/suite/catalogue.py")
    pinned[NAME] = {family: digest(family) for family in FAMILIES}
    PINNED.write_text(json.dumps(pinned, indent=1) + "\n", "utf-8")
