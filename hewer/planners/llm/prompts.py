"""The instructions, the menu and the schema that a model is given, all made from the registry of options."""

import inspect
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from hewer.core.options import OPTIONS
from hewer.core.options.base import MAX_AMOUNT
from hewer.llm.formats import object_schema
from hewer.llm.formats import png as png
from hewer.llm.model import Phrase
from hewer.planners.candidates import Offer
from hewer.planners.llm.phrases import DONE, INSTRUCTION, arguments_of

_RULES = (
    "A controller carries each option out, finding and walking to whatever it needs; then you choose again. "
    "n counts the items gained, except that smelt counts those put in. `log` and `planks` stand for any wood. "
    "Recipes, tools and drops are those of Java Edition 1.16."
)
DONE_ODDS = 20.0
"""Stopping cannot be undone, so a model whose chances are known must be this sure of it."""
_FORMS = {
    "json": 'Reply with JSON alone, like {"thought": "why, briefly", "action": {"option": "explore", "distance": 40}}.',
    "phrase": "Reply with the option alone, like: explore 40",
    "letter": "",
}


def instructions(full: bool, form: str, among: Collection[str]) -> str:
    """The system prompt. `form` is how the model is to answer: json, phrase or letter."""
    if not full:
        return f"{INSTRUCTION} {_FORMS[form]}" if form == "json" else INSTRUCTION
    lines = [
        f"- {name}({', '.join(argument for group in arguments_of(name) for argument in group)}): {inspect.getdoc(kind)}"
        for name, kind in OPTIONS.items()
        if name in among
    ]
    opening = "You play Minecraft in survival. Reach the goal by choosing one option at a time."
    return "\n".join([opening, *lines, f"- {DONE}(): The whole goal is reached.", _RULES, _FORMS[form]]).strip()


def menu_text(menu: Sequence[Offer]) -> str:
    choices: dict[str, list[str]] = defaultdict(list)
    for offer in menu:
        most = offer.numbers.get("n", (0, MAX_AMOUNT))[1]
        words = " with ".join(offer.words.values()) + (f" (up to {most})" if most < MAX_AMOUNT else "")
        choices[offer.option] += [words] if words else []
    lines = [f"- {option}: {', '.join(words)}" for option, words in choices.items() if words]
    bare = [option for option, words in choices.items() if not words]
    return "\n".join(["Options that can start now:", *lines, f"- {', '.join([*bare, DONE])}"])


def _one_of(*words: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


def schema(menu: Sequence[Offer], done: bool = True) -> dict[str, Any]:
    """Hosted servers refuse a choice of shapes at the top level, so the option is one level down."""
    alike: dict[Any, list[Offer]] = defaultdict(list)
    for offer in menu:
        alike[offer.option, *offer.words, *list(offer.words.values())[1:], *offer.numbers.items()].append(offer)
    shapes = []
    for first, *others in alike.values():
        words = {key: _one_of(*dict.fromkeys(o.words[key] for o in (first, *others))) for key in first.words}
        numbers = {key: {"type": "integer", "minimum": a, "maximum": b} for key, (a, b) in first.numbers.items()}
        shapes.append(object_schema({"option": _one_of(first.option), **words, **numbers}))
    shapes += [object_schema({"option": _one_of(DONE)})] if done else []
    return object_schema({"thought": {"type": "string", "maxLength": 200}, "action": {"anyOf": shapes}})


def phrases(menu: Sequence[Offer], done: bool = True) -> list[Phrase]:
    return [Phrase(str(offer), tuple(offer.numbers.values())) for offer in menu] + [Phrase(DONE, odds=DONE_ODDS)] * done
