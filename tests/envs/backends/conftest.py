import json
import os
import shutil
from pathlib import Path

import pytest

OLD_PYTHON = Path(os.environ.get("HEWER_OLD_GYM") or Path(__file__).parents[3] / ".tools/oldgym/bin/python")
_HANDLERS = "import game\nglobals().update(game.handlers({}))"
PACKAGES = {
    "1.0": {
        "minerl/herobraine/hero/handlers.py": _HANDLERS.format("'PreferredSpawnBiome'"),
        "minerl/herobraine/env_specs/human_survival_specs.py": "from game import HumanSurvival",
    },
    "0.4": {
        "minerl/herobraine/hero/handlers.py": _HANDLERS.format(""),
        "minerl/herobraine/env_specs/obtain_specs.py": "from game import ObtainDiamond",
        "minerl/herobraine/env_specs/treechop_specs.py": "TREECHOP_WORLD_GENERATOR_OPTIONS = '{}'",
    },
    "minestudio": {"minestudio/simulator.py": "from game import MinecraftSim"},
}


class StandIn:
    """Lays the stand-in out as one flavour's package, for the old interpreter alone."""

    def __init__(self, folder):
        self.folder, self.log = folder, folder / "log.jsonl"

    def __call__(self, flavour="1.0", **settings):
        for name, text in PACKAGES[flavour].items():
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            (self.folder / name.split("/")[0] / "__init__.py").touch()
        python, path = self.folder / "python", f"{self.folder}:{Path(__file__).parent / 'standin'}"
        python.write_text(f"#!/bin/sh\nSTANDIN_LOG='{self.log}' PYTHONPATH='{path}' exec '{OLD_PYTHON}' \"$@\"\n")
        python.chmod(0o755)
        return {"kind": "minerl", "python": str(python), **settings}

    def saw(self, key):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [event[key] for event in map(json.loads, lines) if key in event]


@pytest.fixture
def standin(tmp_path):
    if not any(OLD_PYTHON.parents[1].glob("lib/*/site-packages/gym")):
        pytest.skip("there is no interpreter with the old gym; `make tools` makes one, under Python 3.11")
    return StandIn(tmp_path)


@pytest.fixture(scope="module")
def squid():
    if not shutil.which("node"):
        pytest.skip("Node.js is not installed")
    from tests.squid import Squid

    server = Squid()
    yield server
    server.close()
