"""The page "Benchmark your model", followed against a mock server, on one family."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import hewer
from hewer.cli.main import main
from tests.llm.fake_server import DONE, FakeServer

PAGE = (Path(__file__).parent.parent.parent / "docs/benchmark-your-model.md").read_text("utf-8")
SMALLER = {
    "suite": ["--families", "aim", "--workers", "1", "--set", "rate_limit.requests=100000"],
    "replay": ["--size", "32x32"],
}


def blocks(kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_it_goes_from_a_key_to_a_score_with_its_cost(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    printed = []
    with FakeServer(DONE) as server:
        Path("my_model.yaml").write_text(blocks("yaml")[0].replace("https://openrouter.ai/api/v1", server.url))
        for line in "".join(blocks("sh")).splitlines():
            program, *words = shlex.split(line, comments=True)
            if program == "export":
                name, _, value = words[0].partition("=")
                monkeypatch.setenv(name, value.replace("https://openrouter.ai", server.url.removesuffix("/v1")))
            elif program == "hewer" and words != ["doctor"]:
                if "runs/other-model" in words:
                    shutil.copytree("runs/my-model", "runs/other-model")
                with pytest.raises(SystemExit, match="0"):
                    main([*words, *SMALLER.get(words[0], [])])
                printed.append(capsys.readouterr().out)
    trial, estimate, whole, report, replay, board, attribution = printed
    assert "solver planner" in attribution
    assert "cannot yet be told from" in board and "cost 0.0014" in whole
    assert "0 of 1" in trial and "19 to play; 1 done" in estimate and "reproduces its row" in replay
    assert "95% interval" in whole and "95% interval" in report
    assert len(server.requests) == 20 and set(server.keys) == {"Bearer ..."}
    assert hewer.read_run("runs/my-model").manifest.spent == {"calls": 20, "tokens": 2200, "cost": 0.0014}
