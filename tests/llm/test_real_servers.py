"""Ollama and llama.cpp on loopback, serving the untuned SmolLM2. It is too small to play well, and need only answer."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

from hewer.core.errors import SetupError
from hewer.llm.model import PromptTooLong, Reply, Request
from hewer.llm.server import ServerModel
from hewer.llm.weights import DEFAULT_MODEL
from hewer.planners.llm.history import History
from hewer.text import TextInterface
from tests.llm.fake_server import first_decision

pytestmark = pytest.mark.skipif(
    not (shutil.which("ollama") and shutil.which("llama-server")), reason="ollama or llama-server is not on PATH"
)
TEMPLATE = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
WITH_TOOLS = TEMPLATE.replace(
    "{{ .Content }}", "{{ .Content }}{{ range .ToolCalls }}<tool_call>{{ .Function.Name }}</tool_call>{{ end }}"
).replace("{{ range .Messages }}", "{{ range .Tools }}{{ . }}\n{{ end }}{{ range .Messages }}")
JINJA_WITH_TOOLS = (
    "{% for tool in tools or [] %}{{ tool | tojson }}\n{% endfor %}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content or '' }}"
    "{% for call in m.tool_calls or [] %}<tool_call>"
    '{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }} }</tool_call>'
    "{% endfor %}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
KEY = "a-made-up-key-for-llama"


def free_host():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{free.getsockname()[1]}"


def is_up(host, path):
    connection = http.client.HTTPConnection(host, timeout=60)
    with suppress(OSError):
        connection.request("GET", path)
        with connection.getresponse() as response:
            return response.status == 200
    return False


@contextmanager
def serving(command, host, path, log, env=None):
    with log.open("w") as out, subprocess.Popen(command, env=env, stdout=out, stderr=out) as server:
        try:
            while not is_up(host, path):
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            yield {"kind": "llm", "base_url": f"http://{host}/v1", "model": "smol", "timeout": 300, "patience": 10}
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("servers")


@pytest.fixture(scope="module")
def ollama(home):
    from huggingface_hub import snapshot_download

    shutil.copytree(snapshot_download(DEFAULT_MODEL, allow_patterns=["*.json", "model.safetensors"]), home / "weights")
    host = free_host()
    env = {**os.environ, "HOME": str(home), "OLLAMA_MODELS": str(home), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    with serving(["ollama", "serve"], host, "/", home / "ollama.log", env) as planner:
        for name, source, context, template in (
            ("smol", home / "weights", 2048, TEMPLATE),
            ("cramped", "smol", 256, TEMPLATE),
            ("handy", "smol", 1024, WITH_TOOLS),
        ):
            settings = f"PARAMETER num_ctx {context}\nPARAMETER num_thread 1\n"
            (home / "Modelfile").write_text(f'FROM {source}\nTEMPLATE """{template}"""\n{settings}')
            subprocess.run(["ollama", "create", name], env=env, cwd=home, check=True, capture_output=True)
        yield planner


@pytest.fixture(scope="module")
def start_llama(ollama, home):
    """Ollama has converted the weights to GGUF, which is its largest file."""
    weights = max((home / "blobs").iterdir(), key=lambda path: path.stat().st_size)

    def start(context, *more):
        host = free_host()
        command = ["llama-server", "--model", weights, "--host", "127.0.0.1", "--port", host.partition(":")[2]]
        command += ["--ctx-size", str(context), "--parallel", "1", "--threads", "1", "--no-warmup", *more]
        return serving(command, host, "/health", home / f"llama-{context}.log")

    return start


@pytest.fixture(scope="module")
def llama(start_llama):
    with start_llama(2048) as planner:
        yield planner


@pytest.fixture(params=["ollama", "llama"])
def planner(request):
    return request.getfixturevalue(request.param)


def test_the_schema_holds_the_model_to_the_menu(planner):
    decision = first_decision(planner | {"conversation": False})
    (reply,) = decision["replies"]
    assert "error" not in reply and '"action"' in reply["text"] and decision["option"] != "none"
    assert decision["tokens_in"] > 500 and decision["tokens_out"] > 5
    assert reply["sent"]["response_format"] == "strict schema"


def test_a_model_whose_template_has_no_tools_is_held_to_their_schema(ollama, start_llama):
    """Ollama refuses the tools, and llama.cpp leaves them out without a word."""
    with start_llama(4096) as llama:
        for planner in (ollama, llama):
            decision = first_decision(planner | {"retries": 0, "max_queries": 0, "max_tokens": 24})
            reply = decision["replies"][0]
            assert reply["sent"]["tools"] is False and reply["sent"]["response_format"] == "strict schema"
            assert "- collect(item" in decision["prompt"][0]["content"] and '"thought"' in reply["text"]


def test_tools_and_a_history_of_calls_are_taken(ollama, start_llama, home):
    (home / "tools.jinja").write_text(JINJA_WITH_TOOLS)
    tools = [tool for tool in TextInterface("state").tools if tool["name"] in ("craft", "observe")]
    history = History("Make planks.", 1000)
    history.tell("Make planks.")
    history.add(Reply(calls=[{"function": {"name": "observe", "arguments": "{}"}}]), ["You have a log."])
    messages = [{"role": "system", "content": "Play."}, *history.messages()]
    request = Request(messages, max_tokens=8, conversation=True, tools=tools, instructions_in_words="Play.")
    with start_llama(1024, "--chat-template-file", home / "tools.jinja") as llama:
        for url, name in ((ollama["base_url"], "handy"), (llama["base_url"], "smol")):
            reply = ServerModel(url, name, timeout=300).ask(request)
            assert reply.sent["tools"] == 2 and reply.tokens_in > 150


def test_saycan_reads_the_log_probabilities_of_letters(planner):
    decision = first_decision(planner | {"kind": "saycan", "prompt": "brief", "offer": ["craft", "place"]})
    likelihoods = [likelihood for _, likelihood, _ in decision["ranking"]]
    assert len(set(likelihoods)) > 1 and 0 < sum(likelihoods) <= 1


def test_a_server_says_which_weights_it_has(planner):
    model = ServerModel(planner["base_url"], "smol")
    first = model.weights(offline=False)
    time.sleep(1)  # llama.cpp's list also holds the time, which must not count
    assert model.weights(offline=False) == first and any(json.loads(first)[1:])


def test_ollama_s_silent_cut_of_a_prompt_is_noticed(ollama):
    decision = first_decision(ollama | {"model": "cramped"})
    assert "read only" in decision["replies"][0]["error"] and "error" not in decision["replies"][-1]


def test_so_is_a_slight_cut_and_a_message_left_out(ollama):
    model = ServerModel(ollama["base_url"], "cramped")

    def ask(*texts):
        roles = ("system", "user", "assistant", "user")
        messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
        return model.ask(Request(messages, max_tokens=1))

    spare = 256 - ask("Count.", "1").tokens_in
    assert ask("Count.", "1" * (spare - 2)).tokens_in == 253
    with pytest.raises(PromptTooLong):
        ask("Count.", "1" * (spare - 2), "No.", "Please count.")
    with pytest.raises(PromptTooLong):
        ask("Count.", "1" * (spare + 10))


def test_ollama_s_lack_of_a_model_stops_the_run(ollama):
    with pytest.raises(SetupError, match="not found"):
        first_decision(ollama | {"model": "absent"})


def test_llama_with_a_key_and_a_small_context(start_llama, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("LLAMA_KEY", KEY)
    with start_llama(512, "--api-key", KEY) as planner:
        with pytest.raises(SetupError, match=r"401.*no key was sent"):
            first_decision(planner)
        decision = first_decision(planner | {"api_key_env": "LLAMA_KEY"})
    assert "context size" in decision["replies"][0]["error"] and "error" not in decision["replies"][-1]
