"""Sleeping, waiting and staying alive."""

from hewer.core.rules import DAY
from hewer.envs.tasks.goals.meaning import DAYLIGHT, NIGHT, Ask, Context
from hewer.envs.tasks.goals.numbers import need_count, need_ticks
from hewer.envs.tasks.goals.verbs.table import verb
from hewer.envs.tasks.goals.words import Words, require

DAWN = "(?:the )?(?:next )?(?:morning|dawn|sunrise|daybreak)"
DUSK = "nightfall|night falls|night time|nighttime|night|dark|it gets dark|it is dark|it's dark"
_MOST_NIGHTS = 100


@verb("go to (?:bed|sleep)(?: and sleep)?|sleep|get some sleep")
def _sleep(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    while more := words.take(
        f"(?:in|on) (?:it|(?:an? |the |your )?bed)|(?:through|for) the night|(?:until|till) {DAWN}|at night"
        "|to (?:skip|pass) the night"
    ):
        require(not more.endswith(" it") or [thing.names for thing in goal.latest] == [("white_bed",)])
    return [Ask({"slept": {}}, uses=("white_bed", "white_wool", "planks", "log"))]


def _nights(words: Words) -> int:
    if words.take(f"(?:the|your|this) (?:first |whole |entire )?night|tonight|(?:until|till) {DAWN}"):
        words.take(f"(?:until|till) {DAWN}")
        return 1
    n = need_count(words)
    words.take("full|whole")
    words.need("nights?")
    require(n <= _MOST_NIGHTS)
    return n


@verb("survive|stay alive|last|live|make it|wait")
def _survive(goal: Context, word: str) -> list[Ask]:
    words = goal.words
    monsters = word != "wait"
    if words.take(f"(?:until|till|for(?<=wait for)) (?:{DUSK})"):
        return [Ask(NIGHT, monsters=monsters, passing=True)]
    words.take("for|through")
    words.take("at least")
    if nights := words.attempt(lambda: _nights(words)):
        return [Ask({"in_order": [NIGHT, DAYLIGHT] * nights}, monsters=monsters, ticks=nights * DAY)]
    ticks = need_ticks(words)
    return [Ask({"after": {"tick": ticks}}, monsters=monsters, ticks=ticks, passing=word == "wait")]
