import pytest

from hewer.config.yaml_text import dump_yaml
from hewer.core.errors import HewerError
from hewer.eval.loading import PRESETS, load_config

CLEAN = """\
# Ernte in der Dämmerung
env:
  id: hewer/Harvest-v0
  obs: visible
  mobs: true
  logs: 8
agent:
  safety:
    response: off
seeds: 10:20
"""


def load(tmp_path, content, *sets):
    (tmp_path / "mine.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(str(tmp_path / "mine.yaml"), sets)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        "---\n" + CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("visible", "Visible").replace("hewer/Harvest-v0", "harvest").replace("true", "yes"),
    ],
    ids=["clean", "bom", "utf-16", "crlf", "spaced", "spelling"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    config = load(tmp_path, content)
    assert config.env.id == "hewer/Harvest-v0"
    assert config.env.arguments() == {"obs": "visible", "actions": "flat", "size": (64, 64), "mobs": True, "logs": 8}
    assert (config.name, config.seed_range, config.agent.safety) == ("mine", range(10, 20), {"response": "off"})


_LAUGHS = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}1]\n" for n in range(12))
BAD = {
    "tabs": (CLEAN.replace("  ", "\t"), "line 3: .*not tabs"),
    "duplicate": (CLEAN + "seeds: 0:3\n", 'line 11: found duplicate key "seeds"'),
    "case": (CLEAN.replace("env:", "Env:"), "did you mean 'env'"),
    "nested-typo": (CLEAN.replace("safety", "saftey"), "agent: .*did you mean 'safety'"),
    "misplaced": (CLEAN + "planner: rules\n", "did you mean 'agent.planner'"),
    "id": (CLEAN.replace("Harvest", "Harvst"), "did you mean 'hewer/Harvest-v0'"),
    "old-id": (CLEAN.replace("-v0", "-v1"), "did you mean 'hewer/Harvest-v0'"),
    "no-id": ("env: {obs: state}", "needs env.id"),
    "scalar": ("env: harvest", "env must hold 'key: value' lines"),
    "latin-1": (CLEAN.encode("latin-1"), "UTF-8"),
    "empty": ("", "key: value"),
    "python": ("env: !!python/object/apply:print [1]", "constructor"),
    "date": (CLEAN + "name: 2024-01-02\n", "in quotes"),
    "aliases": (_LAUGHS, "too large"),
    "cycle": ("a: &a [*a]", "nested"),
    "huge": (CLEAN + "#" * 2**20, "1 MiB"),
    "newer": (CLEAN + "version: 9\n", "upgrade"),
    "seeds": (CLEAN.replace("10:20", "20:10"), "seeds: give A:B"),
    "workers": (CLEAN + "workers: 0\n", "workers must be greater"),
}


@pytest.mark.parametrize(("content", "message"), BAD.values(), ids=BAD)
def test_a_bad_file_gets_one_line_that_names_the_cause(tmp_path, content, message):
    with pytest.raises(HewerError, match=message) as caught:
        load(tmp_path, content)
    assert "\n" not in str(caught.value)


def test_set_overrides_at_any_depth(tmp_path):
    config = load(tmp_path, CLEAN, "env.size=[90, 160]", "seed=4", "env.start.inventory.dirt=3", "delay.action=2")
    assert (config.env.size, config.seed_range, config.delay.action) == ((90, 160), range(4, 5), 2)
    assert config.env.arguments()["start"] == {"inventory": {"dirt": 3}}
    assert load_config("harvest", ["agent.planner.x=1"]).agent.planner == {"kind": "rules", "x": 1}


def test_text_is_never_interpolated(tmp_path):
    assert load(tmp_path, CLEAN, "name=${oc.env:HOME}").name == "${oc.env:HOME}"


def test_a_stored_config_loads_as_it_was(tmp_path):
    stored = load(tmp_path, CLEAN).model_dump(mode="json")
    assert "response: 'off'" in dump_yaml(stored)
    assert load(tmp_path, dump_yaml(stored)).model_dump(mode="json") == stored


def test_the_manual_lists_every_preset_and_its_example_loads(tmp_path, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/commands.md").read_text("utf-8")
    assert [name for name in PRESETS if f"`{name}`" not in manual] == []
    assert load(tmp_path, manual.split("```yaml")[1].split("```")[0]).delay.observation == 2
