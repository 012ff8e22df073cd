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


def test_a_stored_skill_may_have_the_name_of_a_query():
    execution, _ = run(body("print(find_nearest())"), skills=["def find_nearest():\n    return 'mine'"])
    assert execution.printed == "mine\n"
