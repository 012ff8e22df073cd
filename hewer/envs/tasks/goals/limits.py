"""Rules and deadlines: "don't break any leaves", "without taking damage", "within 5 minutes"."""

from hewer.envs.tasks.conditions.arguments import Names
from hewer.envs.tasks.goals import nouns
from hewer.envs.tasks.goals.meaning import DAYLIGHT, NIGHT, Context, Data, Limit, joined
from hewer.envs.tasks.goals.noun_phrases import Lookup, take_noun
from hewer.envs.tasks.goals.nouns import among, blocks_named, items_named, mobs_named
from hewer.envs.tasks.goals.numbers import BLOCKS, need_count, need_integer, need_ticks
from hewer.envs.tasks.goals.verbs.handle import any_use_of
from hewer.envs.tasks.goals.verbs.live import DAWN, DUSK
from hewer.envs.tasks.goals.verbs.table import uninflect
from hewer.envs.tasks.goals.words import Words, require

_MUST_NOT = "(?:you )?(?:(?:must|may|should) not|mustn't|can't|cannot)|you (?:lose|fail) if you"
DONT = rf"(?:{_MUST_NOT}|don't|never|avoid|without|no(?= \w+ing ))(?: ever)?"
_DEEDS: tuple[tuple[str, str, str, Lookup], ...] = (
    ("break|mine|dig up|dig|destroy|chop down|chop|cut down|cut", "mined", "block", blocks_named),
    ("kill|slay|hunt", "killed", "mob", mobs_named),
    ("hurt|harm|attack|hit|fight", "hit", "mob", mobs_named),
    ("place|put down", "placed", "block", blocks_named),
    ("craft", "crafted", "item", items_named),
    ("smelt|cook", "smelted", "item", lambda noun: ()),
    ("eat", "ate", "item", lambda noun: () if noun in nouns.MEAT_OF.values() else items_named(noun)),
    ("drop", "dropped", "item", items_named),
)
_OTHER_VERBS = "die|sleep|take|get|lose|be|use|wear|go|leave|stray|wander|touch|enter|step"
_ANY_VERB = "|".join([*(pattern for pattern, *_ in _DEEDS), _OTHER_VERBS])
_HOME = "(?:the |your |our )?(?:home|base|spawn point|spawn|start)"


def take_kinds(words: Words, lookup: Lookup) -> Names:
    """As in "any cows or pigs". Under a negation, "and" and "or" both rule out each of them."""

    def one() -> Names:
        words.take("any of the|a single|any|an?|the|your")
        names = take_noun(words, lookup)[1]
        require(names)
        words.take("blocks?")
        return names

    names = one()
    while more := words.attempt(lambda: words.need("(?:, )?(?:or|nor|and)|,") and one()):
        names += tuple(more)
    return tuple(dict.fromkeys(names))


def _away(words: Words) -> Data:
    n = need_count(words)
    words.need(f"(?:{BLOCKS}) (?:away from|from|of) {_HOME}")
    require(n <= 10_000)
    return {"away": {"beyond": n, "flat": True}}


def _forbidden(words: Words) -> list[Data]:
    """One thing that must not be done. Dying needs no rule."""
    uninflect(words, lambda _: words.ahead(_ANY_VERB))
    if words.take("die|(?:get|be) killed"):
        return []
    if words.take("sleep(?: in a bed)?|go to (?:bed|sleep)|use (?:an?|the|your) bed"):
        return [{"slept": {}}]
    if words.take("(?:touch|enter|(?:go|get|step) (?:in|into)) (?:the |any )?water"):
        return [{"in_water": {}}]
    if words.take("take (?:any )?fall damage"):
        return [{"hurt": {"by": "fall"}}]
    if words.take("take (?:any )?damage|(?:get|be) hurt|lose (?:any )?(?:health|hearts)"):
        return [{"hurt": {}}]
    if words.take("(?:get|be) hit"):
        return [{"hurt": {"by": "monster"}}]
    if words.take("(?:wear )?(?:any )?armor"):
        return [{"wears": list(nouns.ARMOUR)}]
    if words.take("(?:go|stray|wander) (?:more|further|farther) than"):
        return [_away(words)]
    if words.take("(?:go|dig) below y(?: level)?(?: =)?"):
        return [{"height": {"at_most": need_integer(words) - 1}}]
    if words.take("use"):
        tools = take_kinds(words, items_named)
        require(among(tools, nouns.TOOLS))
        return [any_use_of(tools)]
    for pattern, kind, subject, lookup in _DEEDS:
        if words.take(pattern):
            if words.take("anything|(?:any |a single |a )?blocks?" if subject == "block" else "anything"):
                return [{kind: {}}]
            names = words.attempt(lambda: take_kinds(words, lookup))  # noqa: B023
            require(names or kind != "mined")
            return [{kind: {subject: list(names)} if names else {}}]
    require(False)
    return []


def _rule(words: Words) -> Limit:
    if words.take("(?:stay|staying|keep|remain) within"):
        return Limit(_away(words))
    if words.take("(?:stay|staying) alive(?! (?:for|until|till|through) )"):
        return Limit()
    if words.take("(?:take|taking) no damage"):
        return Limit({"hurt": {}})
    if words.take("(?:with |wearing )?no armor(?: on)?"):
        return Limit({"wears": list(nouns.ARMOUR)})
    if words.take("without a bed"):
        return Limit({"slept": {}})
    words.need(DONT)
    deeds = _forbidden(words)
    while more := words.attempt(lambda: words.need("(?:, )?(?:or|nor)") and [_forbidden(words)]):
        deeds += more[0]
    # In "don't kill cows and eat beef", the "don't" may reach the second verb.
    require(
        not words.ahead(f"and (?:{_ANY_VERB}|[a-z]+ing)")
        or (not deeds and words.ahead("and (?:get|go|craft|mine)(?! hurt | hit )"))
    )
    return Limit(joined("any", deeds) if deeds else None)


def _deadline(goal: Context) -> Limit:
    words = goal.words
    if words.take(f"(?:before|by) (?:{DUSK})"):
        return Limit(NIGHT)
    if words.take("(?:before|by) (?:sunset|dusk|sundown|the sun (?:sets|goes down))"):
        return Limit({"daytime": {"from": 12_000, "to": 23_459}})
    if words.take(f"(?:before|by) {DAWN}"):
        return Limit({"in_order": [NIGHT, DAYLIGHT]})
    words.need("within|in (?:under|less than|at most|no more than)|in|you have|time limit(?: :| is)?")
    ticks = need_ticks(words)
    words.take("or less")
    return Limit(ticks=ticks)


def take_limit(goal: Context) -> Limit | None:
    """Read one rule or deadline, if that is what comes next."""
    words = goal.words
    return words.attempt(lambda: _rule(words)) or words.attempt(lambda: _deadline(goal))
