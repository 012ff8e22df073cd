import subprocess
import sys
from dataclasses import dataclass
from typing import Annotated, Any

import pytest

import hewer
from hewer.core.errors import HewerError
from hewer.core.registry import REGISTRIES, Registry
from hewer.core.settings import Supplied, between, checked, one_of, settings_from, settings_of


class Tool:
    name = "tool"


class Axe(Tool):
    name = "Stone_Axe"

    def __init__(
        self,
        swings: Annotated[int, between(1, 9)] = 1,
        wood: Annotated[str, one_of("wood", ("oak", "dark_oak"))] = "oak",
        sharp: bool = False,
        spare: Tool | None = None,
        owner: Annotated[str, Supplied] = "",
    ):
        self.swings, self.wood, self.sharp, self.spare, self.owner = swings, wood, sharp, spare, owner


class Labelled(Axe):
    def __init__(self, label, weight: "NeverImported" = 0, size: int = None, **rest):  # noqa: F821, RUF013
        super().__init__(**rest)
        self.label, self.weight, self.size = label, weight, size


@pytest.fixture
def tools():
    registry = Registry("tool", f"{__name__}:Tool")
    registry.register(Axe)
    return registry


@pytest.mark.parametrize(
    "spec", ["Stone_Axe", " stone axe", "STONE-AXE", Axe, {"kind": "stone_axe"}, f"{__name__}:Axe"]
)
def test_a_part_is_found_by_any_spelling_of_its_name_or_by_its_class(tools, spec):
    assert type(tools.build(spec)) is Axe


def test_settings_are_tidied_and_a_part_within_a_part_is_built(tools):
    axe = tools.build({"kind": Axe, "swings": 3.0, "wood": "Dark Oak", "spare": "stone_axe"}, owner="Wren", other=1)
    assert (axe.swings, axe.wood, axe.owner, axe.spare.owner) == (3, "dark_oak", "Wren", "Wren")
    assert type(axe.swings) is int


def test_a_subclass_passes_its_other_settings_on_and_need_not_annotate_well(tools):
    made = tools.build({"kind": Labelled, "label": [1], "weight": "any", "size": None, "swings": 2})
    assert (made.label, made.weight, made.size, made.swings) == ([1], "any", None, 2)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("stone_ax", "unknown tool 'stone_ax'; did you mean 'Stone_Axe'"),
        ({"swings": 1}, "need a 'kind': one of Stone_Axe"),
        ({"kind": Axe, "swing": 1}, "unknown setting of the Stone_Axe tool 'swing'; did you mean 'swings'"),
        ({"kind": Axe, "swings": 10}, "^swings must be a whole number from 1 to 9, not 10$"),
        ({"kind": Axe, "swings": True}, "swings must be a whole number"),
        ({"kind": Axe, "sharp": "very"}, "^sharp must be true or false, not 'very'$"),
        ({"kind": Axe, "wood": "oek"}, "did you mean 'oak'"),
        ({"kind": Axe, "owner": "me"}, "unknown setting"),
        ({"kind": Axe, "api_key": "secret"}, "would be saved with the run"),
        (Labelled, "needs the setting 'label'"),
        ("os:system", "must name a subclass"),
        ("nowhere_at_all:Axe", "cannot import the tool .*No module named"),
        (f"{__name__}:Axes", "cannot import the tool .*Axes"),
    ],
)
def test_a_bad_spec_gets_one_line(tools, spec, message):
    with pytest.raises(HewerError, match=message) as caught:
        tools.build(spec)
    assert "\n" not in str(caught.value)


def test_a_module_that_throws_is_named_with_its_line(tools, tmp_path, monkeypatch):
    (tmp_path / "broken_tool.py").write_text("import math\n\nmath.tua\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(HewerError, match=r"AttributeError.*tua.*\(broken_tool.py, line 3\)"):
        tools.build("broken_tool:Axe")


def test_a_name_is_never_taken_from_another_class_but_a_class_may_be_defined_again(tools):
    with pytest.raises(HewerError, match="already"):
        tools.register(Labelled, name="stone_axe")
    again = type("Axe", (Axe,), {"__module__": __name__})
    assert tools.register(again) is again is tools["Stone_Axe"]
    assert tools.register(name="other")(Labelled) is tools["other"]


def test_keyword_arguments_can_be_another_class_s_settings():
    @dataclass
    class Handle:
        length: Annotated[float, between(0, 2)] = 1

    class Broom(Tool):
        def __init__(self, **handle: Annotated[Any, settings_from(Handle)]):
            pass

    length = settings_of(Broom)["length"]
    assert length.adapter.json_schema() == {"type": "number", "minimum": 0, "maximum": 2}


def test_a_checked_constructor_checks_direct_calls():
    class Saw:
        @checked
        def __init__(self, teeth: Annotated[int, between(1, 99)]):
            self.teeth = teeth

    assert Saw(5.0).teeth == 5
    with pytest.raises(HewerError, match="teeth must be a whole number"):
        Saw(teeth=0)


@pytest.mark.slow
@pytest.mark.parametrize("registry", REGISTRIES, ids=lambda registry: registry.role)
def test_every_built_in_name_leads_to_a_class_of_its_kind(registry):
    assert registry and all(issubclass(kind, registry.base) for kind in registry.values())


def test_an_installed_package_registers_its_parts_by_entry_points(tmp_path):
    (tmp_path / "lab.py").write_text(
        "import hewer\n\nclass Idle(hewer.Planner):\n    def decide(self, now, last):\n        return None\n"
    )
    (about := tmp_path / "lab-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: lab\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text(
        "[hewer.planners]\nidle = lab:Idle\nrules = lab:Idle\n[hewer.tasks]\nLab = lab:Later\n"
    )
    script = (
        f"import sys; sys.path.append({str(tmp_path)!r}); import gymnasium, hewer\n"
        "from hewer.core.registry import PLANNERS\n"
        "assert 'lab' not in sys.modules and 'hewer/Lab-v0' in gymnasium.registry\n"
        "print(type(PLANNERS.build('idle')).__name__, PLANNERS.paths()['rules'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["Idle", "hewer.planners.rules:RulePlanner"], done.stderr
    assert "ignoring the entry point lab:Idle" in done.stderr


def test_every_exported_name_exists():
    assert all(getattr(hewer, name) for name in hewer.__all__)
