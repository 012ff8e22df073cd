"""A sentence as words to be taken one phrase at a time, and the counts that people write."""

import re

_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {
    **{word: n for n, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split(), 1)},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
}
_ANY_NUMBER = "|".join(NUMBER_WORDS)
_DIGIT = "|".join(_ONES.split()[:9])


class Words:
    """Every mark is a word of its own, so that none is passed over."""

    def __init__(self, text: str) -> None:
        text = text.lower().replace("\u2019", "'").replace("minecraft:", "")
        text = re.sub(r"\b[1-9]\d{0,2}(,\d{3})+\b", lambda number: number[0].replace(",", ""), text)
        text = re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", text)
        self._text = "".join(f"{word} " for word in re.findall(r"\d+(?:[.,]\d+)+|\w+(?:'\w+)?|\S", text))
        self.at = 0

    @property
    def ended(self) -> bool:
        return self.at == len(self._text)

    def ahead(self, pattern: str) -> str:
        """The next words, if they match a regular expression; otherwise nothing."""
        found = re.compile(f"(?:{pattern}) ").match(self._text, self.at)
        return found[0].strip() if found else ""

    def take(self, pattern: str) -> str:
        """As `ahead`, and move past them."""
        if found := self.ahead(pattern):
            self.at += len(found) + 1
        return found

    def since(self, start: int) -> str:
        return self._text[start : self.at].strip()

    def _below_a_hundred(self) -> int:
        word = self.take(_ANY_NUMBER)
        if word in _TENS.split() and (digit := self.take(_DIGIT)):
            return NUMBER_WORDS[word] + NUMBER_WORDS[digit]
        return NUMBER_WORDS.get(word, 0)

    def take_count(self) -> int:
        """A count such as "12", "a", "twenty-four", "two dozen" or "a hundred and five"; 0 if there is none."""
        if self.take("a couple of|a couple"):
            return 2
        if digits := self.take("[1-9][0-9]{0,8}"):
            n = int(digits)
        elif self.take("a|an"):
            n = 1
        else:
            n = self._below_a_hundred()
        if n and self.take("dozen"):
            return 12 * n
        if n and self.take("hundred"):
            self.take(f"and(?= (?:{_ANY_NUMBER}) )")
            return 100 * n + self._below_a_hundred()
        return n
