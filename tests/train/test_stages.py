"""A user's own training stage."""

import importlib
import json
import sys

import numpy as np
import pytest

import hewer
from hewer.core.errors import HewerError
from hewer.core.registry import STAGES
from hewer.testing.stages import check_stage
from hewer.train.stages import Stage, load_training, run_training

SOURCE = """
from hewer.train.stages import Stage

class Mean(Stage):
    numbers: str = "numbers.txt"

    def train(self, out, progress):
        with open(self.numbers) as file:
            values = [float(line) for line in file]
        with open(out / "mean.txt", "a") as file:
            print(sum(values) / len(values), file=file)
        return {"count": len(values)}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_stage.py").write_text(SOURCE)
    (tmp_path / "numbers.txt").write_text("1\n3\n")
    (tmp_path / "mean.yaml").write_text("stage: my_stage:Mean\n")
    importlib.invalidate_caches()
    yield tmp_path
    sys.modules.pop("my_stage", None)


def train(config="mean.yaml"):
    return run_training(*load_training(config), "out")


def test_it_runs_once_and_its_saved_config_gives_the_same_result(project):
    assert train() == train("out/config.yaml") == {"count": 2}
    assert (project / "out/mean.txt").read_text() == "2.0\n"


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [("my_stage.py", SOURCE.replace("sum(", "max("), "code of my_stage"), ("numbers.txt", "5\n", "numbers.txt")],
)
def test_an_old_result_is_neither_passed_off_nor_replaced(project, file, text, said):
    train()
    (project / file).write_text(text)
    with pytest.raises(HewerError, match=said):
        train()
    assert (project / "out/mean.txt").read_text() == "2.0\n"


def test_a_failure_that_wrote_nothing_can_be_mended_in_the_same_folder(project):
    (project / "numbers.txt").write_text("")
    (project / "my_stage.py").write_text(SOURCE.replace("with open(self", "assert False\n        with open(self"))
    with pytest.raises(AssertionError):
        train()
    (project / "numbers.txt").write_text("4\n")
    (project / "my_stage.py").write_text(SOURCE)
    del sys.modules["my_stage"]
    assert train() == {"count": 1}


def test_a_folder_of_the_users_files_is_refused(project):
    (project / "out").mkdir()
    (project / "out/mean.txt").write_text("mine")
    with pytest.raises(HewerError, match="could overwrite"):
        train()
    assert [path.name for path in (project / "out").iterdir()] == ["mean.txt"]


def test_a_stage_that_an_import_registers_is_found_again_from_the_saved_config(project):
    (project / "my_stage.py").write_text(SOURCE + "\nimport hewer\nhewer.register_stage(Mean)\n")
    (project / "mean.yaml").write_text("imports: my_stage\nstage: mean\n")
    for config in ("mean.yaml", "out/config.yaml"):
        try:
            assert train(config) == {"count": 2}
        finally:
            STAGES.unregister("Mean")
            del sys.modules["my_stage"]


def test_a_registered_stage_is_named_in_a_config(project):
    @hewer.register_stage
    class Halve(Stage):
        value: int = 8

        def train(self, out, progress):
            return {"half": np.float32(self.value / 2)}

    try:
        (project / "halve.yaml").write_text("stage: halve\nvalue: 3\n")
        train("halve.yaml")
        assert json.loads((project / "out/manifest.json").read_text())["result"] == {"half": 1.5}
        check_stage("halve")
    finally:
        STAGES.unregister("Halve")


class NoTrain(Stage):
    pass


class NoFigures(Stage):
    def train(self, out, progress):
        return None


class NoResume(Stage):
    def train(self, out, progress):
        (out / "logs").mkdir()
        progress("rounds", 1, 2)
        return {}


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        (NoTrain, "needs a method train"),
        (NoFigures, "return a dict"),
        (NoResume, "after an interruption: FileExistsError"),
        ({"kind": NoFigures, "rounds": 1}, "unknown key"),
    ],
)
def test_the_checker_says_what_is_wrong(spec, said):
    with pytest.raises(AssertionError, match=said):
        check_stage(spec)
