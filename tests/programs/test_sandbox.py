import pytest

import hewer
from hewer.core.options import Craft
from hewer.planners.program import ProgramPlanner
from hewer.programs.limits import Limits
from hewer.programs.sandbox import Callee, Execution
from hewer.programs.source import program_in, read_program
from tests.stage import Play, at, meadow, tree


def run(code, skills=(), limits=None, refuse=lambda _: None, scene=None, upkeep=False, patience=None, **setup):
    known = {program.name: Callee(program, 1, patience) for program in map(read_program, skills)}
    play = Play(ProgramPlanner(upkeep), scene or [*meadow(), *tree(4, 0)], **setup)
    mission = play.agent.supervisor.mission
    execution = Execution(Callee(read_program(code)), {}, mission, known.get, refuse, Limits(**limits or {}))
    play.agent.planner.execution = execution
    play.run()
    assert play.agent.stop_reason == "finished"
    return execution, play


def body(*lines):
    return "def main():\n" + "".join(f"    {line}\n" for line in lines)


def test_it_pauses_at_each_option_and_sees_the_result():
    execution, play = run(body('collect("logs", 2)', 'craft(item="planks", n=4 * count("log"))', "print(inventory())"))
    assert execution.ending.result == "succeeded" and play.truth.inventory["oak_planks"] >= 8
    assert "oak_planks" in execution.printed and execution.ticks > 100


def test_the_queries():
    lines = ('find_block("log")', "block_at(4, 64, 0)", "block_at(99, 0, 0)", 'short("stick", 9, 4)', "position()")
    more = ("nearby_entities()", '"oak_log" in nearby_blocks()', "health(), food(), is_night()")
    cow = [{"type": "cow", "pos": [0.5, 64, 6]}]
    execution, _ = run(body(*(f"print({line})" for line in lines + more)), inventory={"stick": 2}, entities=cow)
    assert execution.printed == "(4, 64, 0)\noak_log\nNone\n2\n(0, 64, 0)\n['cow']\nTrue\n20.0 20.0 False\n"
    assert execution.ending.result == "idle"


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        (["while True: pass"], "TimeoutError"),
        (["while True:", "    try:", "        while True: pass", "    except BaseException: pass"], "TimeoutError"),
        (["while True: health()"], "limit 300 exceeded"),
        (["x = 'a' * 10**10"], "line 2: MemoryError"),
        (["x = []", "while True: x.append('a' * 100000)"], "MemoryError"),
        (["10 ** 10 ** 10"], "MemoryError"),
        (["main()"], "RecursionError"),
        (["while True: print('a' * 1000)"], "TimeoutError"),
        (["().__class__.__bases__"], "line 2: AttributeError"),
        (["x = 1", "colect('log')"], "line 3: NameError: unknown function 'colect'; did you mean 'collect'?"),
        (["collect('oak_lgo')"], "line 2: ValueError: unknown item 'oak_lgo'; did you mean 'oak_log'?"),
        (["collect('log', 1, 'all', 2)"], "collect takes at most 3 arguments"),
        (["explore(10**400)"], "ValueError"),
        (["count(main)"], "Error"),
        (["print(nothing)"], "line 2: NameError"),
    ],
)
def test_a_runaway_or_a_mistake_ends_as_an_error_to_read(lines, error):
    execution, _ = run(body(*lines), limits={"seconds": 0.5, "calls": 300})
    assert execution.ending.result == "error" and error in execution.ending.reason
    assert len(execution.printed) <= 1000


def test_files_are_out_of_reach(tmp_path):
    (secret := tmp_path / "secret").write_text("words")
    for line in (f"print(open({str(secret)!r}).read())", f"open({str(tmp_path / 'new')!r}, 'w').write('x')"):
        execution, _ = run(body(line))
        assert "line 2: PermissionError" in execution.ending.reason and not execution.printed
    assert [path.name for path in tmp_path.iterdir()] == ["secret"]


@pytest.mark.parametrize(
    ("code", "error"),
    [
        (body("import socket"), "line 2: nothing can be imported"),
        (body("from os import system"), "nothing can be imported"),
        (body("exec('import os')"), "exec is not available"),
        (body("__import__('os')"), "__import__ is not available"),
        (body("if x"), "line 2: SyntaxError"),
        ("async " + body("pass"), "use plain functions"),
        ("collect('log')", "there is no function"),
        ("def craft(): pass", "a plain name of its own"),
        (body("x = " + "(" * 900 + ")" * 900), "nested"),
        (body(*["pass"] * 9000), "over 16,000 characters"),
    ],
    ids=range(10),
)
def test_what_is_not_a_program_is_refused(code, error):
    with pytest.raises(hewer.HewerError, match=error):
        read_program(code)


def test_a_program_is_found_in_a_chatty_reply():
    code = 'def helper(): pass\r\ndef go(n=1):\r\n    """Go."""\r\n    helper()\r\ngo()\r\n'
    program = program_in(f"<think>def no(): pass</think>Here:\n```Python\n{code}```\nRun it with ```\ngo()\n```")
    assert (program.signature, program.doc) == ("go(n)", "Go.") and not program.code.endswith("go()\n\n")
    assert program.code.count("\n") == 4


def test_each_failure_has_one_owner():
    skills = ["def outer():\n    inner()", "def inner():\n    x = 1\n    x / 0"]
    execution, _ = run(body("outer()"), skills)
    assert [attempt[:3] for attempt in execution.attempts] == [
        ("inner", 1, "error"),
        ("outer", 1, "passed_on"),
        ("main", 0, "passed_on"),
    ]
    assert "line 2: in outer, line 2: in inner, line 3: ZeroDivisionError" in execution.ending.reason
    execution, _ = run(body("inner(1, 2)"), skills)
    assert [attempt[:3] for attempt in execution.attempts] == [("main", 0, "error")]


def test_a_missing_precondition_is_unmet_and_a_caller_may_catch_it():
    skills = ["def mine():\n    collect('iron_ore')", "def bake():\n    require(count('wheat'), 'wheat')"]
    lines = (
        "for name in 'ab':",
        "    try: mine() if name == 'a' else bake()",
        "    except RuntimeError as e: print(e)",
    )
    execution, _ = run(body(*lines), skills)
    assert [attempt.result for attempt in execution.attempts] == ["unmet", "unmet", "idle"]
    assert "no pickaxe that can harvest iron_ore" in execution.printed and "needs wheat" in execution.printed


def test_skills_cannot_nest_without_end_or_redefine_one_another():
    execution, _ = run(body("ping()"), ["def ping():\n    pong()", "def pong():\n    ping()"], {"depth": 6})
    assert len(execution.attempts) == 6 and "over 6 deep" in execution.attempts[0].reason
    execution, _ = run("def count(_): return 7\n" + body("print(held())"), ["def held():\n    return count('log')"])
    assert execution.printed == "0\n"


def test_the_limit_of_ticks_cannot_be_caught_and_patience_can():
    stubborn = body("while True:", "    try: walk()", "    except BaseException: print('caught')")
    execution, play = run(stubborn, ["def walk():\n    explore(5000)"], {"ticks": 100}, patience=40)
    assert "ran out of its 100 ticks" in execution.ending.reason and play.truth.tick < 130
    assert execution.attempts[0].result == "timed_out" and "gave up after 40 ticks" in execution.attempts[0].reason
    assert "caught" in execution.printed


def test_a_refused_option_never_reaches_the_controller_even_from_a_skill():
    refuse = lambda option: "not this one's job" if isinstance(option, Craft) else None  # noqa: E731
    execution, play = run(
        body("saw()"), ["def saw():\n    craft('planks', 4)"], refuse=refuse, inventory={"oak_log": 1}
    )
    assert "not this one's job" in execution.ending.reason and play.truth.inventory == {"oak_log": 1}


def test_the_safety_monitor_interrupts_a_program_which_then_goes_on():
    zombie = [{"type": "zombie", "pos": [0.5, 64, 9.5]}]
    execution, play = run(body("collect('log', 3)"), entities=zombie, time=18000, inventory={"iron_sword": 1})
    assert "safety" in [decision["source"] for decision in play.agent.decisions]
    assert execution.ending.result == "succeeded" and play.truth.inventory["oak_log"] >= 3


def test_upkeep_eats_before_the_work():
    execution, play = run(body("collect('log')"), upkeep=True, food=10, inventory={"cooked_beef": 1})
    assert [decision["by"] for decision in play.agent.decisions[:2]] == ["upkeep", "program"]
    assert execution.ending.result == "succeeded" and play.truth.food > 10


def test_a_pickaxe_that_wears_out_does_not_end_a_program_that_has_another():
    scene = [*meadow(), at((0, 63, 0), "stone")]
    tools = {"wooden_pickaxe": 1, "iron_pickaxe": 1}
    execution, play = run(body("collect('cobblestone', 70)"), scene=scene, inventory=tools)
    assert execution.ending.result == "succeeded" and play.truth.inventory["cobblestone"] >= 70
