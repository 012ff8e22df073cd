import json
import shutil
from pathlib import Path

import pytest

import hewer
from hewer.eval.evaluate import evaluate
from hewer.eval.loading import load_config

STORED = Path(__file__).parent.parent / "stored/version-1"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records") / "run"
    evaluate(load_config("treechop", ["env.logs=1", "seeds=1000000:1000002", "debug=true"]), folder)
    return folder


def test_a_run_loads_as_typed_records(played):
    run = hewer.read_run(played)
    first = run.episodes[0]
    assert (run.kind, first.seed, first.success, first.planner) == ("eval", 1_000_000, True, "rules")
    assert first.backend == "sim" and first.decisions[0].request["option"] == "collect"
    assert run.decisions == [*first.decisions, *run.episodes[1].decisions]
    assert list(run.conditions) == ["treechop"]
    assert [(row["seed"], row["decisions"]) for row in run.table()] == [
        (e.seed, len(e.decisions)) for e in run.episodes
    ]


@pytest.mark.parametrize(
    ("change", "message"), [({"fingerprint": "other"}, "another agent"), ({"ticks": "many"}, "damaged row.*ticks")]
)
def test_a_foreign_or_damaged_row_is_refused(played, tmp_path, change, message):
    log = shutil.copytree(played, tmp_path / "run") / "episodes.jsonl"
    first, second = log.read_text().splitlines()
    log.write_text(f"{first}\n{json.dumps(json.loads(second) | change)}\n")
    with pytest.raises(hewer.HewerError, match=message):
        hewer.read_run(log.parent)


def test_every_kind_of_run_from_the_first_release_loads():
    runs = [hewer.read_run(path.parent) for path in STORED.glob("*/config.yaml")]
    assert {run.kind for run in runs} >= {"eval", "compare", "explore", "team", "train"}
    for run in runs:
        assert bool(run.episodes) == (run.kind in ("eval", "compare"))
        assert run.decisions or run.kind in ("train", "team")
        assert run.summary or run.kind not in ("explore", "team")
