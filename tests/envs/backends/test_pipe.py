import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from hewer.core.errors import SetupError
from hewer.envs.backends import bridge_install
from hewer.envs.backends.pipe import Broken, Pipe, Silent
from tests.envs.backends.waiting import LONGEST


def child(script):
    return closing(Pipe([sys.executable, "-c", f"import os, struct, subprocess, sys\n{script}"]))


def test_a_frame_comes_whole_however_much_the_child_complains():
    script = """
sys.stderr.write("noise " * 500_000)
sys.stdout.buffer.write(struct.pack("<II", 8, 700_000) + b'{"a": 1}' + bytes(700_000))"""
    with child(script) as pipe:
        assert pipe.receive(LONGEST) == ({"a": 1}, bytes(700_000))


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("print('Hello, I am a banner')", "not a message"),
        ("os.write(1, struct.pack('<II', 3, 0) + b'{{{')", "not a message"),
        ("os.write(1, struct.pack('<II', 30, 0) + b'{'); sys.exit('out of memory')", r"code 1 \(out of memory\)"),
        ("sys.exit('TypeError: no\\n    at main.js\\n\\nNode.js v20.1')", r"\(TypeError: no\)"),
        ("subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']); os._exit(3)", "code 3"),
    ],
)
def test_a_child_that_fails_is_reported_with_its_cause(script, cause):
    with child(script) as pipe, pytest.raises(Broken, match=cause):
        pipe.receive(LONGEST)


def test_a_child_that_says_nothing_is_given_up():
    with child("sys.stdin.read()") as pipe, pytest.raises(Silent, match=r"no answer in 0\.1 s"):
        pipe.receive(0.1)


@pytest.mark.slow
def test_time_spent_suspended_is_not_counted_against_the_child():
    """The test stops the parent for longer than its limit, and only then lets the child answer."""
    script = """
import sys, threading
from hewer.envs.backends.pipe import Pipe
pipe = Pipe([sys.executable, "-c", "import os\\nwhile frame := os.read(0, 10): os.write(1, frame)"])
pipe.send({})
pipe.receive(120)
threading.Timer(0.2, print, ["waiting"], {"flush": True}).start()
threading.Thread(target=lambda: (input(), threading.Timer(0.5, pipe.send, [{}]).start())).start()
pipe.receive(8)"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        python.stdout.readline()
        (parent := psutil.Process(python.pid)).suspend()
        with pytest.raises(subprocess.TimeoutExpired):
            python.wait(8.5)
        parent.resume()
        python.communicate(b"\n")
    assert python.returncode == 0


@pytest.mark.parametrize(("said", "found"), [("v18.2.0", None), ("v20.1.0", "supports only 22"), ("v22.3.0", "22.3.0")])
def test_a_node_that_is_too_old_is_refused(monkeypatch, said, found):
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: subprocess.CompletedProcess([], 0, said))
    if found:
        assert found in bridge_install.node_version(said)
    else:
        with pytest.raises(SetupError, match=r"node is 18\.2\.0; install Node\.js 22"):
            bridge_install.node_version(said)
