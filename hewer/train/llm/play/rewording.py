"""Says a goal in other words, so that a model learns what goals mean and not how the training worlds put them."""

import random
import re
from functools import cache
from pathlib import Path

from hewer.config.yaml_text import read_yaml

_FILE = Path(__file__).with_name("rewordings.yaml")
_PLACE = r"\([-\d., ]+\)"
_SLOTS = {"at": _PLACE, "places": rf"(?:{_PLACE}(?:, | and )?)+(?<=\))", "deed": rf"[a-z0-9 ]+ {_PLACE}", "n": r"\d+"}
"""What a slot takes, by its name without any digit. Any other takes a few words."""
_SENTENCE_START = re.compile(r"(?:^|(?<=[.!?] ))[a-z]")


def _pattern(template: str) -> re.Pattern[str]:
    start = "^" if template.startswith("^") else r"\b"
    pieces = re.split(r"\{(\w+)\}", template.removeprefix("^"))
    slots = [f"(?P<{name}>{_SLOTS.get(name.rstrip('123'), '[a-z0-9 ]+?')})" for name in pieces[1::2]]
    words = map(re.escape, pieces[::2])
    return re.compile(start + "".join(word + slot for word, slot in zip(words, [*slots, ""], strict=True)))


@cache
def rules() -> list[tuple[list[re.Pattern[str]], list[str], float]]:
    """For each rule in turn: what it matches, what it may put in its place, and how often it does."""
    return [
        ([_pattern(one) for one in rule["from"]], rule["to"], rule.get("chance", 0.75))
        for rule in read_yaml(_FILE)["rules"]
    ]


def reworded(goal: str, rng: random.Random) -> str:
    """The same goal, in words that are drawn at random."""
    text = goal.lower()
    for patterns, ways, chance in rules():
        found = next(filter(None, (pattern.search(text) for pattern in patterns)), None)
        if found and rng.random() < chance:
            text = text[: found.start()] + rng.choice(ways).format(**found.groupdict()) + text[found.end() :]
    return _SENTENCE_START.sub(lambda letter: letter[0].upper(), " ".join(text.split()))
