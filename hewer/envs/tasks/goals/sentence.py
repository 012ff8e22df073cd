"""How clauses are joined: "and", "or", "then", "before" and "after"."""

from hewer.envs.tasks.goals import chat
from hewer.envs.tasks.goals.absent import absent_from_the_world
from hewer.envs.tasks.goals.clause import read_clause
from hewer.envs.tasks.goals.limits import DONT, take_limit
from hewer.envs.tasks.goals.meaning import Ask, Context, Limit, either, joined
from hewer.envs.tasks.goals.nouns import among, items_named, overlap
from hewer.envs.tasks.goals.numbers import NUMBER
from hewer.envs.tasks.goals.start import take_start
from hewer.envs.tasks.goals.verbs.table import uninflect, verbs_ahead
from hewer.envs.tasks.goals.words import MARKS, Unread, require

_THEN = "then|after that|afterwards?|next|finally|lastly|(?:when|once) (?:you're|you are|that's|that is) done"
_AND = f"and|but|plus|{MARKS}"
_BREAK = f"{_THEN}|{_AND}"
_ORDER = "before|after|once"
_SUBJECTS = ("item", "block", "mob")


class _Leftover(Unread):
    """A clause has been read, and the words after it cannot be."""


def _counted(ask: Ask) -> dict[str, list[str]]:
    """The subject of an ask that is a single count, under its kind."""
    ((kind, arguments),) = ask.condition.items()
    if not (isinstance(arguments, dict) and "n" in arguments):
        return {}
    return {kind: [name for key in _SUBJECTS for name in arguments.get(key, ())]}


def _found_to_be_acted_on(earlier: Ask, ask: Ask) -> bool:
    """In "find a cow and kill it", the kill shows that it was found, even from a bowshot away."""
    subject = [name for key in _SUBJECTS[1:] for name in (ask.work[1].get(key, ()) if ask.work else ())]
    is_finding = earlier.passing and ("near" in earlier.condition or "any" in earlier.condition)
    return is_finding and len(earlier.things) == 1 and overlap(earlier.things[0].names, subject)


def _is_spelt_out(earlier: Ask, ask: Ask) -> bool:
    """In "I need torches, craft 16 torches", the second part says what the first left open."""
    is_vague = "holds" in earlier.condition and not earlier.proof and not any(one.counted for one in earlier.things)
    is_vague = is_vague and not any(one.more for one in ask.things)
    return is_vague and "holds" in ask.condition and among(ask.keeps, earlier.keeps) and earlier.clause != ask.clause


class SentenceReader:
    """Reads a whole goal into its context, and collects the words that it cannot read."""

    def __init__(self, goal: Context) -> None:
        self.goal = goal
        self.words = goal.words
        self.unread: list[str] = []
        self._said_then = False

    def read(self) -> None:
        words = self.words
        while not words.ended:
            if words.take(_THEN):
                self._next_step()
                self._said_then = bool(self.goal.asks)
            elif not (words.take(_AND) or words.take(chat.OPENING) or (not self.goal.asks and words.take("first"))):
                start = words.at
                try:
                    self._part()
                except Unread as error:
                    self._pass_over(words.at if isinstance(error, _Leftover) else start, str(error))
                self._said_then = False

    def _pass_over(self, start: int, why: str) -> None:
        words = self.words
        words.at = max(words.at, start)
        while not (words.ended or (words.at > start and words.ahead(_BREAK))):
            words.take(r"\S+")
        text = words.since(start)
        if absent := absent_from_the_world(text):
            why = f"this world has no {' and no '.join(absent)}"
        self.unread.append(f"{text} ({why})" if why else text)

    def _part(self) -> None:
        goal = self.goal
        words = self.words
        words.take("(?:do (?:it|this|that) )?all(?= within | in | without | before )|do (?:it|this|that)")
        if limit := take_limit(goal):
            require(not self._said_then)
            goal.limits.append(limit)
            if limit.ticks:
                words.take("to")
        elif not take_start(goal):
            require(not words.ahead(DONT) or words.ahead("without"))
            if words.ahead(_ORDER):
                self._order_first()
            else:
                self._clauses()
            self._require_an_end()
            return
        while words.take(chat.CLOSING):
            pass
        # "In the desert find a cactus" needs no comma, but "don't kill cows that are..." must not be cut short.
        if limit and limit.never and not words.ahead("(?:without|within|before) .*"):
            self._require_an_end()

    def _require_an_end(self) -> None:
        if not (self.words.ended or self.words.ahead(_BREAK)):
            raise _Leftover

    def _next_step(self) -> None:
        if self.goal.steps[-1]:
            self.goal.steps.append([])

    def _add(self, asks: list[Ask]) -> None:
        goal = self.goal
        last = next((step for step in reversed(goal.steps) if step), [])
        if last and _found_to_be_acted_on(last[-1], asks[0]):
            last.pop()
            goal.steps[:] = [step for step in goal.steps[:-1] if step] + goal.steps[-1:]
        if any(ask.passing for ask in goal.steps[-1]):
            self._next_step()
        for ask in asks:
            if not goal.limits:
                goal.steps[-1][:] = [other for other in goal.steps[-1] if not _is_spelt_out(other, ask)]
            # What one part had to hold or do would count again for another.
            for kind, names in _counted(ask).items():
                rivals = goal.asks if kind == "holds" else goal.steps[-1]
                is_twice = any(overlap(names, _counted(other).get(kind, ())) for other in rivals)
                require(not is_twice, "the same thing is counted twice")
            placed = [name for other in goal.asks for name in _counted(other).get("placed", ())]
            require(not overlap(placed, _counted(ask).get("mined", ())), "a block that the player placed is not mined")
            goal.steps[-1].append(ask)

    def _clauses(self) -> None:
        goal = self.goal
        words = self.words
        words.take("either")
        is_first = not goal.asks
        is_an_object = words.ahead(f"an?|some|{NUMBER}") or (
            not verbs_ahead(words) and items_named(words.ahead("[a-z]+"))
        )
        if self._said_then and is_an_object:  # as in "make a table, then a pickaxe"
            require(goal.asks[-1].verb and not goal.start and not goal.limits)
            words.put_back(goal.asks[-1].verb)
        asks = read_clause(goal)
        while words.take("(?:, )?or(?: else)?"):
            more = read_clause(goal)
            require(len(asks) == len(more) == 1 and not goal.steps[-1], '"and" and "or" are mixed')
            require(not any(limit.clause for limit in goal.limits) and not goal.start)
            require(not words.ahead("(?:, )?and(?! then )"), '"and" and "or" are mixed')
            asks = [either([*asks, *more])]
        self._add(asks)
        if is_first:
            words.take("first")
        if word := words.take(_ORDER + "(?! that )") if not words.ahead(_THEN) else "":
            require(is_first)
            self._order_last(word, asks)

    def _subordinate(self) -> list[Ask]:
        """The clause after "before" or "after", as in "you mine stone" or "mining stone"."""
        words = self.words
        words.take("you've|you have(?= [a-z]+(?:ed|en) | made | got | built | found | dug )|you|having(?= [a-z]+ed )")
        uninflect(words)
        require(not words.ahead("[a-z]+ any"), "it may be a rule, or a thing to do")
        return read_clause(self.goal)

    def _not_before(self, later: list[Ask], earlier: list[Ask]) -> None:
        """ "Before" forbids the other order, which "then" only fails to reward."""
        if not any(ask.passing for ask in later):
            done = {"ever": joined("all", [ask.condition for ask in earlier])}
            self.goal.limits.append(Limit({"all": [joined("all", [ask.condition for ask in later]), {"not": done}]}))

    def _put_first(self, asks: list[Ask]) -> None:
        """What the later step was read as may have rested on its being the first."""
        goal = self.goal
        require(not goal.start and not any(limit.clause for limit in goal.limits))
        require(not any(ask.passing and not ask.things for ask in goal.asks))
        require(not any(overlap(ask.keeps, other.keeps) for ask in asks for other in goal.asks))
        goal.steps.insert(0, asks)

    def _order_last(self, word: str, main: list[Ask]) -> None:
        other = self._subordinate()
        if word == "before":
            self._next_step()
            self._add(other)
            self._not_before(other, main)
        else:
            self._put_first(other)

    def _order_first(self) -> None:
        word = self.words.need(_ORDER)
        if word != "before":
            require(not self.goal.asks or self._is_recap())
            if not self.goal.asks:
                self._add(self._subordinate())
            self._next_step()
            self.words.take(",")
            self.words.take(chat.OPENING)
            self._clauses()
            return
        require(not self.goal.asks)
        later = self._subordinate()
        self._add(later)
        self.words.take(",")
        self.words.take(chat.OPENING)
        earlier = read_clause(self.goal)
        require(self.words.ended or self.words.ahead("[.!;]"))
        self._put_first(earlier)
        self._not_before(later, earlier)

    def _is_recap(self) -> bool:
        """As in "Get 3 logs. Once you have them, ..."."""
        return bool(self.words.take("you have (?:them|it)|you've got (?:them|it)|doing (?:so|that)"))
