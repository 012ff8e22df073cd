import json
import os
import shutil
from pathlib import Path

import pytest

_TOOLS = Path(__file__).parents[3] / ".tools/oldgym"
OLD_PYTHON = Path(
    os.environ.get("HEWER_OLD_GYM") or _TOOLS / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
)
_HANDLERS = "import game\nglobals().update(game.handlers({}))"
PACKAGES = {
    "1.0": {
        "minerl/herobraine/hero/handlers.py": _HANDLERS.format("'PreferredSpawnBiome', 'DoneOnDeath'"),
        "minerl/herobraine/env_specs/human_survival_specs.py": "from game import HumanSurvival",
    },
    "0.4": {
        "minerl/herobraine/hero/handlers.py": _HANDLERS.format(""),
        "minerl/herobraine/env_specs/obtain_specs.py": "from game import ObtainDiamond",
        "minerl/herobraine/env_specs/treechop_specs.py": "TREECHOP_WORLD_GENERATOR_OPTIONS = '{}'",
    },
    "minestudio": {
        "minestudio/simulator/__init__.py": "from game import MinecraftSim",
        "minestudio/simulator/minerl/herobraine/hero/handlers.py": _HANDLERS.format("'DoneOnDeath'"),
    },
}


class StandIn:
    """Lays the stand-in out as one flavour's package, where the old interpreter will find it."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.log = folder / "packages", folder / "log.jsonl"
        self.engine = folder / "engine/build/libs/mcprec-6.13.jar"
        self.engine.parent.mkdir(parents=True)
        self.engine.touch()
        monkeypatch.setenv("MINESTUDIO_DIR", str(folder))
        monkeypatch.setenv("STANDIN_LOG", str(self.log))
        for path in (self.folder, Path(__file__).parent / "standin"):
            monkeypatch.setenv("PYTHONPATH", str(path), prepend=os.pathsep)

    def __call__(self, flavour="1.0", **settings):
        shutil.rmtree(self.folder, ignore_errors=True)
        for name, text in PACKAGES[flavour].items():
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            (self.folder / name.split("/")[0] / "__init__.py").touch()
        return {"kind": "minerl", "python": str(OLD_PYTHON), **settings}

    def saw(self, key):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [event[key] for event in map(json.loads, lines) if key in event]


@pytest.fixture
def standin(tmp_path, monkeypatch):
    if not any(OLD_PYTHON.parents[1].glob("[Ll]ib/**/site-packages/gym")):
        pytest.skip("there is no interpreter with the old gym; `make tools` makes one, under Python 3.11")
    return StandIn(tmp_path, monkeypatch)


@pytest.fixture(scope="module")
def node():
    if not shutil.which("node"):
        pytest.skip("Node.js is not installed")


@pytest.fixture(scope="module")
def squid(node):
    from tests.squid import Squid

    server = Squid()
    yield server
    server.close()


@pytest.fixture(scope="module")
def scripted(node):
    from tests.envs.backends.scripted import Scripted

    server = Scripted()
    yield server
    server.close()
