"""Reads a goal in plain words as things that a judge can check. No planner that is a model sees this reading.

Every word must have its place in a small grammar. A goal is clauses, and each either asks for items or for going home.
"""

from typing import Any, NamedTuple

from hewer.core import items, rules
from hewer.core.names import item_meant
from hewer.envs.tasks.goal_verbs import MAKING, VERBS, Wish, is_cube, means_holding, used_in
from hewer.envs.tasks.goal_words import Words

Stage = dict[str, Any]
"""`items` to hold, and whether to be at `home`, both at once."""

_THEN = "then|after that|afterwards|next|finally"
_AND = "and|plus|also|[,.;!?&]"
_BREAK = f"{_THEN}|{_AND}"
_THANKS = "please|thanks|thank you|now"
_OPENING = (
    f"{_THANKS}|hey|ok|okay|let's|let us|try to|time to|make sure (?:that )?you(?= have | hold )"
    "|(?:can|could|would|will) you|you (?:should|must|need to|have to)|we (?:should|must|have to)"
    "|(?:i|we)(?: need| want|'d like| would like) (?:you )?to"
    "|(?:(?:your|the|our|my|today's) )?(?:task|goal|job) (?:is to|:)"
)
_WANTING = "(?:i|we)(?: need| want|'d like| would like|'ll need| will need)|you(?: need|'ll need| will need)"
_CLOSING = f"{_THANKS}|for (?:me|us|yourself)|in (?:your |the )?inventory"
_HOME = "(?:back )?(?:home|here|to (?:the |your |our |my )?(?:home base|home|base|spawn point|spawn))|back"
_GOING_HOME = f"(?:come|go|head|walk|run|hurry|return|make your way) (?:{_HOME})|get (?=back|home)(?:{_HOME})|return"
_BRINGING_HOME = f"(?:bring|carry|take) (?:it|them) (?:{_HOME})"
_ANY_VERB = "|".join(VERBS.values())
_IN_PAIRS = ("shears", "boots", "leggings")
_LONGEST_NAME = 4


class Reading(NamedTuple):
    stages: list[Stage]
    """What must hold, in turn. There are none if any word is unread."""
    wishes: list[Wish]
    unread: str
    """The words that might change the meaning unnoticed."""


class _Unread(Exception):
    """The clause cannot be read from a place in the text on."""

    def __init__(self, start: int) -> None:
        self.start = start


def _overlap(item: str, others: Any) -> bool:
    return any(member in rules.members(item) for other in others for member in rules.members(other))


def _shares_a_word(before: Wish, wish: Wish) -> bool:
    """As in "5 logs and dirt", "cooked beef and chicken" or "stone and iron pickaxes"."""
    if wish.article:
        return False
    first = before.name.split()[0]
    last = wish.name.split()[-1]
    return before.n > 1 or any(item_meant(name) for name in (f"{first} {wish.name}", f"{before.name} {last}"))


class _Reader:
    def __init__(self, text: str) -> None:
        self.words = Words(text)
        self.stages: list[Stage] = [{"items": {}, "home": False}]
        self.wishes: list[Wish] = []
        self.unread: list[str] = []
        self._start = 0
        """Where the clause in hand begins."""

    def read(self) -> None:
        words = self.words
        while not words.ended:
            if words.take(_THEN):
                self._next_stage()
            elif not (words.take(_AND) or words.take(_OPENING) or self._take_first()):
                try:
                    self._clause()
                except _Unread as error:
                    while not (words.ended or (words.at > error.start and words.ahead(_BREAK))):
                        words.take(r"\S+")
                    self.unread.append(words.since(error.start))

    def _take_first(self) -> str:
        """Later in a goal, "first" would turn its order round."""
        return self.words.take("first") if len(self.wishes) == 0 else ""

    def _next_stage(self) -> None:
        if self.stages[-1]["items"] or self.stages[-1]["home"]:
            self.stages.append({"items": {}, "home": False})

    def _require(self, sure: object) -> None:
        if not sure:
            raise _Unread(self._start)

    def _clause(self) -> None:
        words = self.words
        self._start = self.words.at
        if words.take(_BRINGING_HOME):
            # The judge follows only the last stage's items home.
            self._require(sum(bool(stage["items"]) for stage in self.stages) == 1)
            self.stages[-1]["home"] = True
        elif words.take(_GOING_HOME):
            self.stages[-1]["home"] = True
        else:
            self._errand()
        while words.take(_CLOSING) or (len(self.wishes) == 1 and words.take("first")):
            pass
        if not (words.ended or words.ahead(_BREAK)):
            raise _Unread(words.at)

    def _verb(self) -> str | None:
        words = self.words
        if words.take(_WANTING):
            return "get"
        words.take(f"go(?: and)?(?= (?:{_ANY_VERB}) )")
        for verb, pattern in VERBS.items():
            if word := words.take(pattern):
                # To bring or fetch someone a thing is to hand it over.
                if verb != "bring" and word != "fetch":
                    words.take("me|us|yourself")
                return verb
        return None

    def _errand(self) -> None:
        words = self.words
        before = self.wishes[-1] if self.wishes else None
        own_verb = self._verb()
        verb = own_verb or (before.verb if before else "get")
        home = verb == "bring" and words.take("home|back")
        wish = self._thing(verb)
        self._require(means_holding(wish) and not self.stages[-1]["home"])
        if not own_verb:
            self._require(not _shares_a_word(before, wish) if before else wish.article or " " in wish.name)
        # What one stage had to hold would count again for the next.
        self._require(not _overlap(wish.item, (earlier.item for earlier in self.wishes)))
        if own_verb in MAKING and any(_overlap(item, used_in(wish.item)) for item in self.stages[-1]["items"]):
            self._next_stage()
        self.stages[-1]["items"][wish.item] = wish.n
        self.wishes.append(wish)
        if verb == "bring":
            self._require(home or words.take(_HOME))
            self.stages[-1]["home"] = True
        elif verb in ("have", "hold") and words.take("at home"):
            self.stages[-1]["home"] = True

    def _thing(self, verb: str) -> Wish:
        """As in "at least 2 stacks of oak logs"."""
        words = self.words
        words.take("at least")
        start = words.at
        count = words.take_count()
        if not count:
            words.take("some")
        article = words.since(start)
        words.take("single|new")
        unit = words.take("(?:stack|pair|piece|block)s? of").split(" ")[0].removesuffix("s")
        names = (words.ahead(" ".join(["[a-z]+"] * length)) for length in range(_LONGEST_NAME, 0, -1))
        name = next((name for name in names if name and item_meant(name)), "")
        item = item_meant(name) or ""
        self._require(item and (count or not unit))
        words.take(name)
        if words.take("blocks?") or unit == "block":
            self._require(is_cube(item))
        n = count or 1
        if unit == "stack":
            n *= int(items.STACK[rules.ITEM[rules.members(item)[0]]])
        elif unit == "pair" and not item.endswith(_IN_PAIRS):
            n *= 2
        return Wish(verb, item, n, article, name, words.since(self._start))


def read(text: str) -> Reading:
    """Read a goal.

    Args:
        text: The goal, in English.

    Returns:
        Its stages and the items asked for, or else the words that could not be read exactly.
    """
    reader = _Reader(text)
    reader.read()
    if reader.unread or not reader.wishes:
        return Reading([], [], "; ".join(reader.unread) or text)
    return Reading([stage for stage in reader.stages if stage["items"] or stage["home"]], reader.wishes, "")


def read_goal(text: str) -> list[Stage]:
    """The stages that a goal asks for, in order; none if any word of it might change the meaning unnoticed."""
    return read(text).stages
