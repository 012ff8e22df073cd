"""Keys go only where they were meant to. Every key here is made up, and every connection is to a mock on loopback."""

import json
from types import SimpleNamespace

import pytest

from hewer.core.errors import HewerError
from hewer.eval.explore.config import load_exploration
from hewer.eval.loading import check_keys, load_config
from hewer.eval.team.config import load_team
from hewer.llm import keys
from hewer.llm.connection import Connection
from hewer.llm.server import ServerModel
from tests.llm.fake_server import DONE, FakeServer, first_decision

SECRETS = {
    **{
        name: f"made-up-{name}" for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY")
    },
    "OPENAI_CUSTOM_HEADERS": "X-Own: made-up-header",
    "MY_KEY": "my-own-key-0123",
}
URL, OTHER = "https://models.example/v1", "https://other.example/v1"


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    monkeypatch.delenv(keys.TIES, raising=False)
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("named", [None, "MY_KEY"])
def test_a_server_gets_the_key_named_for_it_and_nothing_of_openai_s(named, capsys):
    with FakeServer(DONE) as server:
        first_decision(server.planner(api_key_env=named))
    assert "made-up" not in json.dumps(server.headers)
    assert server.keys == [f"Bearer {SECRETS.get(named, 'none')}"]
    assert (f"the key in MY_KEY goes to {server.url[:-3]}\n" in capsys.readouterr().err) == bool(named)


def test_a_redirect_carries_no_key_to_another_server():
    with FakeServer(DONE) as far, FakeServer((307, "", {"Location": f"{far.url}/chat/completions"})) as near:
        assert first_decision(near.planner(api_key_env="MY_KEY"))["option"] == "done"
    assert "my-own" in near.keys[0] and "my-own" not in str(far.headers) and "made-up" not in str(far.headers)


@pytest.mark.parametrize(
    ("url", "own"),
    [
        ("https://api.openai.com/v1", True),
        ("HTTPS://API.OpenAI.com:443/v1/", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com:8443/v1", False),
        ("https://api.openai.com.models.example/v1", False),
        ("https://models.example/api.openai.com/v1", False),
        ("https://models.example#api.openai.com", False),
    ],
)
def test_openai_s_key_and_ids_are_for_its_own_host_alone(url, own):
    url = keys.checked_url(url)
    variable = keys.variable_for(url, None)
    assert variable == ("OPENAI_API_KEY" if own else None)
    connection = Connection(url, variable)
    for target, kept in ((url, own), (OTHER, False)):
        request = SimpleNamespace(url=target, headers={"OpenAI-Organization": "org"})
        connection._screen(request)
        whole = {"OpenAI-Organization": "org", "Authorization": "Bearer made-up-OPENAI_API_KEY"}
        assert request.headers == (whole if kept else {"Authorization": "Bearer none"})
    if not own:
        with pytest.raises(HewerError, match="goes only to"):
            ServerModel(url, "m", "OPENAI_API_KEY")


@pytest.mark.parametrize(
    ("load", "section"),
    [
        (load_config, "agent.planner"),
        (load_config, "agent.controller"),
        (load_team, "brain"),
        (load_exploration, "mind"),
    ],
)
def test_a_file_sends_a_key_only_where_the_user_has_tied_it(load, section, tmp_path, monkeypatch):
    data = {"kind": "llm", "model": "m", "base_url": URL, "api_key_env": "MY_KEY"}
    for key in section.split(".")[::-1]:
        data = {key: data}
    file = tmp_path / "theirs.yaml"
    file.write_text(json.dumps(data | ({"env": {"id": "Harvest"}} if load is load_config else {})))
    for sets in ([], [f"{section}.base_url={URL}"], [f"{section}.model=other"]):
        with pytest.raises(HewerError, match=r"set HEWER_KEYS=MY_KEY=https://models\.example in your"):
            load(str(file), sets)
    load(str(file), [f"{section}.api_key_env=MY_KEY"])
    load(str(file), [f"{section}.cache_mode=replay"])
    for ties in ("MY_KEY=https://other.example", "MY_KEY=http://models.example", "YOUR_KEY=https://models.example"):
        monkeypatch.setenv(keys.TIES, ties)
        with pytest.raises(HewerError, match="would send the key in MY_KEY"):
            load(str(file))
    monkeypatch.setenv(keys.TIES, "A=http://127.0.0.1:8000, MY_KEY=models.example")
    load(str(file))


def test_a_key_named_for_one_server_is_not_lent_to_a_file_s_other():
    parts = [{"base_url": url, "api_key_env": "MY_KEY"} for url in (URL, OTHER)]
    with pytest.raises(HewerError, match=r"to https://other\.example"):
        check_keys(parts, [f"agent.planner={json.dumps(parts[0])}"])
    with pytest.raises(HewerError, match="would send"):
        check_keys(parts, ["agent.planner.api_key_env=MY_KEY"])
