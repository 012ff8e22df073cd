import numpy as np
import pytest

from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.programs.embedding import WIDTH
from hewer.programs.library import Library
from hewer.programs.sandbox import Callee, Execution
from hewer.programs.source import Program, read_program
from tests.programs.test_sandbox import body, run
from tests.stage import at, meadow


def test_a_program_gets_the_queries_as_plain_data():
    lines = [
        'print(find_nearest("gold_block"), find_block("gold_block"), blocks_in(2, 64, 0, 2, 65, 0))',
        'print(list_entities("cow")[0]["id"], recipe_for("stick")["crafted"][0]["needs"], chest_contents())',
        "print(show_map(radius=2)[(2, 0)])",
    ]
    cow = [{"type": "cow", "pos": [5, 64, 5]}]
    execution, _ = run(body(*lines), scene=[*meadow(), at((2, 64, 0), "gold_block")], entities=cow)
    assert execution.printed.splitlines() == [
        "[(2, 64, 0)] (2, 64, 0) {(2, 64, 0): 'gold_block', (2, 65, 0): 'air'}",
        "1001 {'planks': 2} {}",
        "('gold_block', 64)",
    ]
    assert execution.queries == 6


@pytest.mark.parametrize("name", ["find_nearest", "flee"])
def test_a_stored_skill_keeps_a_name_that_a_query_or_an_option_now_has(name):
    code = f"def {name}():\n    return 'mine'\n"
    with pytest.raises(HewerError, match="a plain name of its own"):
        read_program(code)
    library = Library(embed=lambda texts: np.ones((len(texts), WIDTH), np.float32))
    library.add(Program(code, name), "as an earlier release stored it")
    caller = Callee(read_program(body(f"print({name}())")))
    execution = Execution(caller, {}, Mission("", "", (0, 0, 0)), library.callee)
    assert execution.step(None) is None and execution.printed == "mine\n"
