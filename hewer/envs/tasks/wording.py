"""Reads a goal in plain words as things that a judge can check. No planner that is a model sees this reading."""

import re
from typing import Any

from hewer.core.names import item_meant

Stage = dict[str, Any]
"""`items` to hold, and whether to be at `home`, both at once."""

_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {
    **{word: n for n, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split(), 1)},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
}
_MULTIPLES = {"dozen": 12, "stack": 64, "stacks": 64, "hundred": 100, "couple": 2}
_HOME = {"home", "back", "base", "spawn", "return"}
_FILLER = (
    "a an some me us my our your yourself i we you i'd we'd i'll we'll let's it them to for of and also plus "
    "at least please thanks now first finally would could can will should must like want need needs have hold own go "
    "come head walk run make craft build create forge get obtain acquire collect gather fetch bring find mine dig chop "
    "cut harvest smelt cook up down out new single piece pieces block blocks pair here in inventory goal is task job"
)
_IGNORED = frozenset(_FILLER.split())
"""Not `the`: it points at a thing that exists, as in "go to the furnace"."""
_LONGEST_NAME = 4


def _stage(words: list[str]) -> Stage | None:
    stage: Stage = {"items": {}, "home": False}
    count, at = 0, 0
    while at < len(words):
        word = words[at]
        named = ((n, item_meant(" ".join(words[at : at + n]))) for n in range(_LONGEST_NAME, 0, -1))
        length, item = next(((n, item) for n, item in named if item), (1, None))
        if item:
            stage["items"][item], count = stage["items"].get(item, 0) + (count or 1), 0
        elif word in NUMBER_WORDS or (word.isdecimal() and len(word) < 10 and int(word)):
            count += NUMBER_WORDS.get(word) or int(word)
        elif word in _MULTIPLES:
            count = (count or 1) * _MULTIPLES[word]
        elif word in _HOME and "build" not in words:
            stage["home"] = True
        elif word not in _IGNORED and not (word == "the" and _HOME.intersection(words[at + 1 : at + 2])):
            return None
        at += length
    return None if count else stage


def read_goal(text: str) -> list[Stage]:
    """The stages that a goal asks for, in order; none if any word of it might change the meaning unnoticed."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text.lower().replace("\u2019", "'"))
    stages = [
        _stage(re.findall(r"(?<!\w)-\d+|\d+\.\d+|[\w']+", clause))
        for clause in re.split(r"\b(?:then|after that)\b", text)
    ]
    read = [stage for stage in stages if stage and (stage["items"] or stage["home"])]
    return [] if None in stages or not any(stage["items"] for stage in read) else read
