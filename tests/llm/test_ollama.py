"""A real Ollama on loopback, serving the untuned SmolLM2. It is too small to play well, and need only answer."""

import os
import shutil
import socket
import subprocess
import time

import pytest

from hewer.core.errors import SetupError
from hewer.llm.weights import DEFAULT_MODEL
from tests.llm.fake_server import scene

pytestmark = pytest.mark.skipif(not shutil.which("ollama"), reason="ollama is not on PATH")
TEMPLATE = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    from huggingface_hub import snapshot_download

    home = tmp_path_factory.mktemp("ollama")
    shutil.copytree(snapshot_download(DEFAULT_MODEL, allow_patterns=["*.json", "model.safetensors"]), home / "weights")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{free.getsockname()[1]}"
    env = {**os.environ, "HOME": str(home), "OLLAMA_MODELS": str(home), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    with (home / "log").open("w") as log, subprocess.Popen(["ollama", "serve"], env=env, stderr=log) as server:
        try:
            while subprocess.run(["ollama", "list"], env=env, capture_output=True).returncode:
                assert server.poll() is None, (home / "log").read_text()
                time.sleep(0.2)
            for name, source, context in (("smol", home / "weights", 2048), ("cramped", "smol", 256)):
                settings = f"PARAMETER num_ctx {context}\nPARAMETER num_thread 1\n"
                (home / "Modelfile").write_text(f'FROM {source}\nTEMPLATE """{TEMPLATE}"""\n{settings}')
                subprocess.run(["ollama", "create", name], env=env, cwd=home, check=True, capture_output=True)
            yield {"kind": "llm", "base_url": f"http://{host}/v1", "model": "smol", "timeout": 300}
        finally:
            server.terminate()


def first_decision(planner):
    play = scene(planner)
    play.step()
    play.agent.close()
    return play.agent.decisions[0]


def test_the_schema_holds_the_model_to_the_menu(ollama):
    decision = first_decision(ollama)
    (reply,) = decision["replies"]
    assert "error" not in reply and '"action"' in reply["text"] and decision["option"] != "none"
    assert decision["tokens_in"] > 500 and decision["tokens_out"] > 5


def test_saycan_reads_the_log_probabilities_of_letters(ollama):
    decision = first_decision(ollama | {"kind": "saycan", "prompt": "brief", "offer": ["craft", "place"]})
    likelihoods = [likelihood for _, likelihood, _ in decision["ranking"]]
    assert len(set(likelihoods)) > 1 and 0 < sum(likelihoods) <= 1


def test_a_prompt_cut_in_silence_is_noticed(ollama):
    decision = first_decision(ollama | {"model": "cramped"})
    assert "read only" in decision["replies"][0]["error"] and "error" not in decision["replies"][-1]


def test_a_wrong_model_stops_the_run(ollama):
    with pytest.raises(SetupError, match="not found"):
        first_decision(ollama | {"model": "absent"})
