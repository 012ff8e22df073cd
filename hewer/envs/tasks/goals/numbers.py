"""Numbers, coordinates and lengths of time, as people write them."""

from hewer.core.rules import DAY, HEIGHT
from hewer.envs.tasks.goals.words import Words, require

_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {
    **{word: n for n, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split(), 1)},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
}
_ANY_NUMBER = "|".join(NUMBER_WORDS)
_DIGIT = "|".join(_ONES.split()[:9])
_TICKS = {"tick": 1, "step": 1, "second": 20, "sec": 20, "minute": 1200, "min": 1200, "hour": 72_000, "day": DAY}
NUMBER = rf"\d+|{_ANY_NUMBER}"
BLOCKS = "blocks?|met(?:er|re)s?"
"""The units of length."""


def _below_a_hundred(words: Words) -> int:
    word = words.take(_ANY_NUMBER)
    if word in _TENS.split() and (digit := words.take(_DIGIT)):
        return NUMBER_WORDS[word] + NUMBER_WORDS[digit]
    return NUMBER_WORDS.get(word, 0)


def take_count(words: Words) -> int:
    """A count such as "12", "a", "twenty-four", "two dozen" or "a hundred and five"; 0 if there is none."""
    if words.take("a couple of|a couple"):
        return 2
    if words.take("half a dozen"):
        return 6
    if digits := words.take("[1-9][0-9]{0,8}"):
        n = int(digits)
    elif words.take("a|an"):
        n = 1
    else:
        n = _below_a_hundred(words)
    if n and words.take("dozen"):
        return 12 * n
    if n and words.take("hundred"):
        words.take(f"and(?= (?:{_ANY_NUMBER}) )")
        return 100 * n + _below_a_hundred(words)
    return n


def need_count(words: Words) -> int:
    n = take_count(words)
    require(n)
    return n


def need_integer(words: Words) -> int:
    """A coordinate, which may be zero or less."""
    return int(words.need("-?[0-9]{1,7}"))


def need_ticks(words: Words) -> int:
    """A length of time. Minutes are the clock's, at 20 ticks a second, and a day is the game's."""
    halved = words.take("half(?= an? )")
    n = need_count(words)
    words.take("full|whole|entire")
    words.take("(?:in game|game|minecraft)(?= days? | ticks? )")
    ticks = n * _TICKS[words.need(f"(?:{'|'.join(_TICKS)})s?").removesuffix("s")]
    require(ticks <= 1000 * DAY, "that is too long")
    return max(ticks // 2, 1) if halved else ticks


def _coordinates(words: Words) -> dict[str, int]:
    found: dict[str, int] = {}
    while words.ahead("(?:(?:,|and) )?[xyz]"):
        words.take(",|and")
        axis = words.need("[xyz]")
        words.take("[=:]")
        require(axis not in found)
        found[axis] = need_integer(words)
    if found:
        return found
    numbers = [need_integer(words)]
    while len(numbers) < 3 and words.take(r",(?= -?\d+ )") + words.ahead(r"-?\d+"):
        numbers.append(need_integer(words))
    require(len(numbers) > 1)
    return dict(zip("xyz" if len(numbers) == 3 else "xz", numbers, strict=True))


def need_place(words: Words) -> dict[str, int]:
    """As in "(10, 64, -5)" or "x=10, z=-5". It has `x` and `z`, and perhaps `y`."""
    words.take("(?:the )?(?:coordinates?|coords|position|location|point)")
    bracket = words.take(r"[(\[]")
    place = _coordinates(words)
    require(not bracket or words.take(r"[)\]]"))
    require("x" in place and "z" in place)
    require(0 <= place.get("y", 0) < HEIGHT, f"this world's y runs from 0 to {HEIGHT - 1}")
    return place
