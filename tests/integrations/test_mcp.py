"""`hewer mcp`, with the official client over real stdio; and by hand, for ways of leaving that it does not have."""

import asyncio
import base64
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, types
from PIL import Image

import hewer
from hewer.cli.main import main
from hewer.core.options import STANDARD_OPTIONS
from hewer.eval.outside import LEFT
from hewer.text.queries import QUERIES
from tests.integrations.sticks import task_file

COMMAND = [sys.executable, "-m", "hewer.cli", "mcp"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(hewer.__file__).parent.parent)}


def connect(folder, *arguments, name="tester", mode="auto"):
    program, *rest = map(str, [*COMMAND, *arguments])
    server = StdioServerParameters(command=program, args=rest, cwd=folder, env=ENVIRONMENT)
    return Client(server, client_info=types.Implementation(name=name, version="1"), mode=mode)


def text_of(result):
    return result.content[0].text


class ByHand:
    """A client of the older protocol, which shakes hands."""

    def __init__(self, folder, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.server = subprocess.Popen(
            [*COMMAND, *map(str, arguments)], cwd=folder, env=ENVIRONMENT, text=True, **pipes
        )
        client = {"name": "by\n hand" + "!" * 500, "version": "1"}
        self.send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}, id=0)
        self.read()
        self.send("notifications/initialized", {})

    def send(self, method, params, **more):
        print(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}), file=self.server.stdin)
        self.server.stdin.flush()

    def call(self, number, name, **arguments):
        self.send("tools/call", {"name": name, "arguments": arguments}, id=number)

    def read(self):
        return json.loads(self.server.stdout.readline())["result"]


def test_a_won_episode_is_written_at_once_and_replays(tmp_path, capsys):
    out = tmp_path / "run"

    async def play():
        async with connect(tmp_path, task_file(tmp_path), "--seed", 7, "--out", out, "--model", "none") as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools.keys() == {*STANDARD_OPTIONS, *QUERIES, "observe", "done"}
            assert tools["craft"].input_schema["required"] == ["item"] and "observe" in client.instructions
            assert tools["show_map"].annotations.read_only_hint and not tools["done"].annotations.read_only_hint
            assert not out.exists()
            assert text_of(await client.call_tool("observe")).startswith("Goal: Make sticks.")
            for name, arguments, words in (
                ("craft", {"item": "stik"}, "did you mean 'stick'"),
                ("crft", {}, "did you mean 'craft'"),
                ("craft", {}, "item"),
                ("craft", {"item": "stick", "n": "a\nfew"}, "n"),
                ("craft", {"item": "x" * 100_000}, "characters"),
                ("craft", {"item": "furnace"}, "cannot start"),
            ):
                refused = await client.call_tool(name, arguments)
                assert refused.is_error and words in text_of(refused) and "\n" not in text_of(refused)
            waits = await asyncio.gather(*(client.call_tool("wait", {"ticks": 20}) for _ in range(5)))
            ticks = [int(text_of(one).split("Time: tick ")[1].split(",")[0]) for one in waits]
            assert sorted(ticks) == [20, 40, 60, 80, 100]
            won = await client.call_tool("craft", {"item": "stick"})
            assert not won.is_error and text_of(won).endswith("you won.")
            assert hewer.read_run(out).episodes[0].success and (out / "report.html").exists()
            late = await client.call_tool("wait", {"ticks": 1})
            assert late.is_error and "The episode is over: you won." in text_of(late)

    asyncio.run(play())
    (episode,) = hewer.read_run(out).episodes
    assert (episode.seed, episode.planner, episode.controller) == (7, "MCP client tester, with none", "scripted")
    assert (episode.metrics["calls"], episode.metrics["bad_calls"], len(episode.decisions)) == (13, 6, 6)
    for command in (["report", out], ["replay", out, "--seed", 7, "--size", "32x32", "--gif"]):
        with pytest.raises(SystemExit, match="0"):
            main(list(map(str, command)))
    assert "reproduces its row" in capsys.readouterr().out

    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    for seed, words in ((7, "already holds seed 7"), (8, "holds seed 7 of another run")):
        with pytest.raises(SystemExit, match="2"):
            main(["mcp", str(task_file(tmp_path)), "--seed", str(seed), "--out", str(out)])
        assert words in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_each_start_plays_the_next_episode_of_a_suite_and_another_client_is_refused(tmp_path):
    part = ("suite", "--set", "suite.families=aim", "--set", "suite.levels=1", "--seeds", "1000000:1000002")

    async def play():
        async with connect(tmp_path, *part, "--out", "run") as first:
            await first.call_tool("observe")
            async with connect(tmp_path, *part, "--out", "run", name="stranger") as stranger:
                refused = await stranger.call_tool("done")
                assert refused.is_error and "another run is being played" in text_of(refused)
            async with connect(tmp_path, *part, "--out", "run", mode="legacy") as second:
                assert "you lost" in text_of(await second.call_tool("done"))

    asyncio.run(play())
    run = hewer.read_run(tmp_path / "run")
    assert [episode.stop_reason for episode in run.episodes] == [LEFT, "agent: finished"]
    assert {episode.planner for episode in run.episodes} == {"MCP client tester"} and run.summary["score"] == 0


def test_a_task_of_the_suite_with_images(tmp_path):
    async def play():
        async with connect(tmp_path, "build/1", "--seed", 1_000_000, "--set", "env.obs=both") as client:
            _, image = (await client.call_tool("observe")).content
            assert Image.open(io.BytesIO(base64.b64decode(image.data))).size == (64, 64)
            _, turned = (await client.call_tool("look", {"yaw": 90, "pitch": 80})).content
            assert turned.mime_type == "image/png" and turned.data != image.data
            pointed = await client.call_tool("at_pixel", {"column": 32, "row": 32})
            assert not pointed.is_error and len(pointed.content) == 1

    asyncio.run(play())
    (out,) = (tmp_path / "runs").iterdir()
    (episode,) = hewer.read_run(out).episodes
    assert (episode.task, episode.images, episode.stop_reason) == ("hewer/Task-v0 (build/1)", True, LEFT)


NOISY = """
import atexit, os
from hewer.policies.scripted.controller import ScriptedController

print("on import")
os.write(1, b"as C code would\\n")
atexit.register(print, "at the exit")

class Noisy(ScriptedController):
    def act(self, *arguments):
        print("on a tick")
        return super().act(*arguments)
"""


def test_stdout_has_nothing_but_the_protocol(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    suite_task = ("--set", "env.id=hewer/Task-v0", "--set", "env.task=build/3", "--seed", 1_000_000)
    client = ByHand(tmp_path, *suite_task, "--set", "agent.controller=noisy:Noisy", "--out", "run")
    print("not JSON", file=client.server.stdin, flush=True)
    client.call(1, "wait", ticks=2)
    while (message := json.loads(client.server.stdout.readline()))["id"] != 1:
        assert "error" in message
    rest, told = client.server.communicate()
    assert client.server.returncode == 0 and rest == "" and "Traceback" not in told
    assert all(words in told for words in ("on import", "as C code would", "on a tick", "at the exit"))
    assert hewer.read_run(tmp_path / "run").episodes[0].planner == "MCP client by hand" + "!" * 53


SLOW = """
import sys, time
from hewer.policies.scripted.controller import ScriptedController

class Slow(ScriptedController):
    def act(self, *arguments):
        print("acting", file=sys.stderr, flush=True) if arguments[0].tick == 0 else time.sleep(0.05)
        return super().act(*arguments)
"""


@pytest.mark.parametrize("leaving", ["SIGTERM", "every pipe closed"])
def test_a_client_that_leaves_in_the_middle_of_an_option(tmp_path, leaving):
    (tmp_path / "slow.py").write_text(SLOW)
    client = ByHand(tmp_path, task_file(tmp_path), "--set", "agent.controller=slow:Slow", "--out", "run")
    client.call(1, "wait", ticks=1000)
    client.call(2, "craft", item="stick")
    assert "acting\n" in client.server.stderr
    if leaving == "SIGTERM":
        client.server.send_signal(signal.SIGTERM)
    else:  # as when the client is killed
        for pipe in (client.server.stdout, client.server.stderr, client.server.stdin):
            pipe.close()
    assert client.server.wait() == 0
    (episode,) = hewer.read_run(tmp_path / "run").episodes
    assert episode.stop_reason == LEFT and 0 < episode.ticks < 1000 and not episode.success


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["buld/3"], "did you mean 'build'"),
        (["build/9"], "levels are 1 to 4"),
        (["suite"], "240 episodes"),
        (["--images"], "images need obs"),
        (["--max-calls", "0"], "max_calls"),
        (["--set", "noise=true"], "leave out noise"),
        (["--set", "agent.controller=scriptd"], "did you mean 'scripted'"),
        (["--out", "sticks.yaml"], "is a file"),
    ],
)
def test_bad_input_is_refused_before_anything_is_served(tmp_path, monkeypatch, capfd, arguments, words):
    monkeypatch.chdir(tmp_path)
    task_file(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(["mcp", *arguments])
    printed, told = capfd.readouterr()
    assert printed == "" and words in told and told.count("\n") == 1 and not (tmp_path / "runs").exists()


def test_the_missing_extra_is_named(monkeypatch, capfd):
    monkeypatch.delitem(sys.modules, "hewer.integrations.mcp_server", raising=False)
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(SystemExit, match="2"):
        main(["mcp"])
    assert capfd.readouterr().err == "hewer: this needs mcp; run pip install '.[mcp]' in Hewer's folder\n"
