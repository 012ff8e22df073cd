"""The table of verbs, which the modules beside this one fill."""

from collections.abc import Callable

from hewer.envs.tasks.goals.meaning import Ask, Context
from hewer.envs.tasks.goals.words import Unread, Words

Reader = Callable[[Context, str], list[Ask]]
"""Reads what follows a verb, given the verb as it was written. It changes nothing but the place in the words."""
_VERBS: list[tuple[str, Reader]] = []
_IRREGULAR = {"made": "make", "got": "get", "gotten": "get", "built": "build", "found": "find", "dug": "dig"}
_IRREGULAR |= {"eaten": "eat", "slept": "sleep", "dying": "die", "slain": "slay"}


def verb(pattern: str) -> Callable[[Reader], Reader]:
    """Register the reader of some verbs. One verb may have several, which take different objects."""

    def register(reader: Reader) -> Reader:
        _VERBS.append((pattern, reader))
        return reader

    return register


def verbs_ahead(words: Words) -> list[tuple[str, Reader]]:
    """The verbs that the next words could be, the longest first."""
    found = [(word, reader) for pattern, reader in _VERBS if (word := words.ahead(pattern))]
    return sorted(found, key=lambda pair: -len(pair[0]))


def read_verb(goal: Context) -> list[Ask]:
    """Read a verb and its object, in whichever way takes in the most words."""
    words = goal.words
    start = words.at
    readings = []
    why = ""
    for word, reader in verbs_ahead(words):
        words.at = start + len(word) + 1
        try:
            readings.append((reader(goal, word), words.at, word))
        except Unread as error:
            why = why or str(error)
    words.at = start
    if not readings:
        raise Unread(why)
    asks, words.at, word = max(readings, key=lambda reading: reading[1])
    for ask in asks:
        ask.verb = word
    return asks


def uninflect(words: Words, is_verb: Callable[[Words], object] = verbs_ahead) -> None:
    """Turn a next word such as "mining" or "crafted" into the plain verb."""
    word = words.ahead("[a-z]+")
    stem = word.removesuffix("ing") if word.endswith("ing") else word.removesuffix("ed")
    if not word or (stem == word and word not in _IRREGULAR):
        return
    for plain in (_IRREGULAR.get(word, stem), f"{stem}e", stem[:-1] or stem):
        words.respell(plain)
        if is_verb(words):
            return
    words.respell(word)
