"""A sentence as words to be taken one phrase at a time."""

import re
from collections.abc import Callable
from functools import cache
from typing import TypeVar

T = TypeVar("T")
MARKS = "[,.;!?:]"
_SPELLINGS = (
    ("\u2019", "'"),
    ("minecraft:", ""),
    ("&", " and "),
    (r"(?<=\d) ?[x\u00d7] ?(?=\d)", " by "),
    (r"(?<=\w)[-_](?=[a-z])|(?<=\d)(?=x\b)|(?<=\b[xyz])(?=-?\d)", " "),
    (r"\barmou?rs?\b", "armor"),
    (r"\ba shear\b", "a pair of shears"),
    (r"\bu\b", "you"),
    (r"\bur(?=self\b|\b)", "your"),
    (r"\bdo not\b|\bdont\b", "don't"),
)


class Unread(Exception):
    """The words in hand cannot be read exactly. It may say why."""


def require(sure: object, why: str = "") -> None:
    """Refuse to read on unless something is certain."""
    if not sure:
        raise Unread(why)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?:{pattern}) ")


class Words:
    """Every mark is a word of its own, so that none is passed over. Patterns match whole words."""

    def __init__(self, text: str) -> None:
        text = text.lower()
        for written, spelt in _SPELLINGS:
            text = re.sub(written, spelt, text)
        # In "10,100,200" the commas may part coordinates, so only one comma is taken for a thousands mark.
        text = re.sub(r"(?<![\d,])([1-9]\d?),(\d{3})(?![\d]|,-?\d)", r"\1\2", text)
        self._text = "".join(f"{word} " for word in re.findall(r"(?<!\w)-\d+|\d+\.\d+|\w+(?:'\w+)?|\S", text))
        self.at = 0

    @property
    def ended(self) -> bool:
        return self.at == len(self._text)

    def ahead(self, pattern: str) -> str:
        """The next words, if they match a regular expression; otherwise nothing."""
        found = _compiled(pattern).match(self._text, self.at)
        return found[0].strip() if found else ""

    def take(self, pattern: str) -> str:
        """As `ahead`, and move past them."""
        if found := self.ahead(pattern):
            self.at += len(found) + 1
        return found

    def need(self, pattern: str) -> str:
        """As `take`, but the words must be there."""
        found = self.take(pattern)
        require(found)
        return found

    def attempt(self, read: Callable[[], T]) -> T | None:
        """What a reader gives. If it gives nothing or cannot read the words, they are left untaken."""
        at, text = self.at, self._text
        try:
            if found := read():
                return found
        except Unread:
            pass
        self.at, self._text = at, text
        return None

    def put_back(self, phrase: str) -> None:
        """Have these words come next, as when one object serves two verbs."""
        self._text = f"{self._text[: self.at]}{phrase} {self._text[self.at :]}"

    def respell(self, word: str) -> None:
        """Replace the next word."""
        self._text = f"{self._text[: self.at]}{word}{self._text[self._text.index(' ', self.at) :]}"

    def since(self, start: int) -> str:
        return self._text[start : self.at].strip()
