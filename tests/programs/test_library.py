import json

import pytest

import hewer
from hewer.core.errors import HewerError
from hewer.programs import library_io
from hewer.programs.library import Library, ranked
from hewer.programs.repair import broken, fix_of
from hewer.programs.sandbox import Attempt
from hewer.programs.source import read_program
from tests.llm.fake_server import DONE, FakeServer
from tests.stage import Play, meadow, tree

pytestmark = [pytest.mark.slow, pytest.mark.network]  # skills are embedded by a model that is downloaded


def skill(name, line="pass"):
    return read_program(f"def {name}(n=1):\n    {line}\n")


def tried(name, *results, version=1, ticks=100):
    return [Attempt(name, version, result, ticks, "why") for result in results]


@pytest.fixture
def library(tmp_path):
    library = Library(tmp_path / library_io.FILE)
    library.add(skill("chop"), "Fell trees for logs.", "log")
    library.add(skill("fight"), "Kill a zombie.")
    return library


def test_versions_are_kept_and_the_file_holds_them(library):
    library.add(skill("chop", "collect('log')"), "Fell trees.", "log")
    library.add(skill("chop", "collect('log')"), "The same again.", "log")
    again = Library(library.path)
    assert [one.version for one in again.versions("chop")] == [1, 2] and again.giving("log").version == 2
    assert [one.name for one in again.search("get some wood")] == ["chop", "fight"]


def test_ranking_and_retirement_ignore_what_is_not_the_skills_fault(library):
    library.record(tried("chop", *["unmet", "passed_on", "interrupted"] * 5, "succeeded") + tried("fight", "failed"))
    assert [(one.name, one.record) for one in ranked(library.skills())] == [("chop", "1 of 1"), ("fight", "0 of 1")]
    assert len(library.attempts("chop")) == 16
    assert library.record(tried("fight", *["failed"] * 5)) == ["retired fight"]
    assert library.callee("fight") is None and [one.name for one in library.search("zombie")] == ["chop"]
    library.add(skill("fight", "attack()"), "Kill a zombie.")
    assert library.callee("fight").version == 2


def test_a_skill_that_keeps_timing_out_gives_up_early(library):
    library.record(tried("chop", "succeeded", ticks=500) + tried("chop", "timed_out", ticks=9000))
    assert library.callee("chop").patience is None
    library.record(tried("chop", "timed_out", ticks=9000))
    assert library.callee("chop").patience == 1000


@pytest.mark.parametrize(("result", "in_use"), [("succeeded", 2), ("error", 1)])
def test_a_fix_on_trial_is_judged_by_its_next_use(library, result, in_use):
    library.add(skill("chop", "collect('log')"), "Fell trees.", state="trial")
    assert library.get("chop").version == 1 and library.callee("chop").version == 2
    library.record(tried("chop", "unmet", version=2))
    assert library.callee("chop").version == 2
    library.record(tried("chop", result, version=2))
    assert library.get("chop").version == library.callee("chop").version == in_use


def test_repairs_are_bounded_and_keep_the_signature(library):
    errors = tried("chop", "error") + tried("fight", "failed")
    for n in range(2):
        assert [(one.name, why) for one, why in broken(library, errors)] == [("chop", "why")]
        library.add(skill("chop", f"x = {n}"), "", state="rejected")
    assert not list(broken(library, errors))
    with pytest.raises(hewer.HewerError, match=r"other skills call chop\(n\)"):
        fix_of(library.get("chop"), "def chop():\n    pass")


def test_export_and_import_as_a_person_saves_files(library, tmp_path):
    library.add(skill("chop", "collect('log')"), "Fell trees.", "log")
    library.retire("fight", "by the user")
    folder = tmp_path / "out"
    assert library_io.export(library, folder) == 1
    assert sorted(path.name for path in folder.rglob("*.py")) == ["chop.1.py", "chop.py", "fight.1.py"]
    (folder / "Mine.PY").write_bytes(b'\xef\xbb\xbfdef get_dirt(n=1):\r\n    """Dig."""\r\n    collect("dirt", n)\r\n')
    loaded = library_io.load(folder)
    assert {one.name: one.gives for one in loaded.skills()} == {"get_dirt": "dirt", "chop": "log"}
    (folder / "bad.py").write_text("def x(:\n")
    with pytest.raises(hewer.HewerError, match=r"bad\.py: line 1: SyntaxError"):
        library_io.load(folder)
    with pytest.raises(hewer.HewerError, match="holds other files"):
        library_io.export(library, tmp_path)


def test_what_is_not_a_library_is_named(library, tmp_path):
    (tmp_path / "notes.txt").write_text("not a database " * 20)
    library.db.pragma("user_version", 99)
    for source, error in (
        (tmp_path / "notes.txt", "cannot be opened"),
        ("nowhere", "no library"),
        (tmp_path, "upgrade"),
    ):
        with pytest.raises(hewer.HewerError, match=error):
            library_io.load(source)
    assert (tmp_path / "notes.txt").read_text().startswith("not a database")


def test_the_llm_planner_is_offered_skills_and_runs_the_one_it_picks():
    server = FakeServer(json.dumps({"option": "skill", "skill": "get_wooden_pickaxe", "n": 1}), DONE)
    planner = {"kind": "llm", "base_url": server.url, "model": "m", "skills": "starter"}
    play = Play(planner, [*meadow(), *tree(4, 0), *tree(-4, 3)], mission={"text": "Make a wooden pickaxe."}).run()
    server.http.shutdown()
    assert play.truth.inventory["wooden_pickaxe"] == 1 and len(server.requests) == 2
    first, second = (request["messages"][-1]["content"] for request in server.requests)
    assert (
        "get_wooden_pickaxe(n): Make a wooden pickaxe" in first and "skill(get_wooden_pickaxe, 1) succeeded" in second
    )
    assert play.agent.decisions[1]["by"] == "skill: get_wooden_pickaxe"
    assert "skill library" in play.agent.describe()["assists"]


@pytest.mark.parametrize("name", ["{}.py", "skills.json"])
def test_a_second_export_keeps_what_was_edited(tmp_path, name):
    library = library_io.load("starter")
    first = library.skills()[0].name
    path = tmp_path / name.format(first)
    library_io.export(library, tmp_path)
    library.retire(library.skills()[1].name, "by the user")
    library_io.export(library, tmp_path)
    path.write_text(edited := path.read_text() + "\n\n")
    with pytest.raises(HewerError, match="has been edited"):
        library_io.export(library, tmp_path)
    assert path.read_text() == edited
