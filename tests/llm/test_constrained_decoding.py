import pytest

from hewer.llm.constrained_decoding import TokenConstraint
from hewer.llm.model import Phrase


def all_answers(phrases):
    speller = TokenConstraint(lambda text: list(text.encode()), 0)
    todo, found = [((), speller.start(phrases))], set()
    while todo:
        path, places = todo.pop()
        onward = speller.following(places)
        assert onward, f"{bytes(path)} leads nowhere"
        for token, after in onward.items():
            if token == speller.end:
                found.add(bytes(path).decode())
                assert speller.spell(bytes(path).decode()) == (*path, token)
            else:
                todo.append(((*path, token), after))
    return found


@pytest.mark.parametrize(("low", "high"), [(1, 1), (0, 9), (8, 256), (-130, 12), (-25, -7), (95, 1003), (0, 0)])
def test_exactly_the_numbers_in_range_can_be_written(low, high):
    assert all_answers([Phrase("go", ((low, high),))]) == {f"go {n}" for n in range(low, high + 1)}


def test_phrases_may_begin_alike():
    phrases = [Phrase("stone"), Phrase("stone", ((1, 2),)), Phrase("stone axe", ((1, 1), (-1, 0)))]
    assert all_answers(phrases) == {"stone", "stone 1", "stone 2", "stone axe 1 -1", "stone axe 1 0"}
