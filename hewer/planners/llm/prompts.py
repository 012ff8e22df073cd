"""The instructions, the menu and the schema that a model is given, all made from the registry of options."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from hewer.core.names import spoken
from hewer.core.options import OPTIONS, STANDARD_OPTIONS, Offer
from hewer.core.options.arguments import MAX_AMOUNT
from hewer.llm.formats import object_schema
from hewer.llm.model import Phrase
from hewer.planners.llm.adapter_prompt import FIRST_PROMPT, AdapterPrompt
from hewer.planners.llm.first_descriptions import FIRST_DESCRIPTIONS
from hewer.planners.llm.phrases import DONE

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


def instructions(
    full: bool, form: str, among: Collection[str], tuned: AdapterPrompt | None = None, released: bool = False
) -> str:
    """The system prompt.

    Args:
        full: Whether to say what each option does, or only to list them.
        form: How the model is to answer: `json`, `phrase` or `letter`.
        among: The names of the options on offer.
        tuned: What the model's adapter was tuned on, if it has one. That is then the brief prompt.
        released: Whether to describe the options as Hewer 0.1 did.
    """
    names = [name for name in STANDARD_OPTIONS if name in among] + sorted(set(among) - set(STANDARD_OPTIONS))
    if not full:
        brief = tuned.system if tuned else _brief(names)
        return f"{brief} {_FORMS[form]}" if form == "json" else brief
    kinds = [OPTIONS[name] for name in names]
    lines = [f"- {kind.name}({', '.join(kind.arguments_in_phrase())}): {kind.summary()}" for kind in kinds]
    if released:
        lines = [
            f"- {FIRST_DESCRIPTIONS[n]}" if n in FIRST_DESCRIPTIONS else new
            for n, new in zip(names, lines, strict=True)
        ]
    opening = "You play Minecraft in survival. Reach the goal by choosing one option at a time."
    return "\n".join([opening, *lines, f"- {DONE}(): The whole goal is reached.", _RULES, _FORMS[form]]).strip()


def _brief(names: Sequence[str]) -> str:
    """The first adapter's prompt, with any options that it does not list."""
    more = [[name, *OPTIONS[name].arguments_in_phrase()] for name in names if name not in FIRST_PROMPT.options]
    listing = "".join(f"{spoken(' '.join(words))}, " for words in more)
    return f"{FIRST_PROMPT.system.removesuffix(f'{DONE}.')}{listing}{DONE}."


def menu_text(menu: Sequence[Offer]) -> str:
    """The menu as a list, with a line for each option that has words to choose."""
    choices: dict[str, list[str]] = {offer.option: [] for offer in menu}
    for offer in menu:
        text = " with ".join(offer.words.values())
        _, most = offer.numbers.get("n", (0, MAX_AMOUNT))
        if most < MAX_AMOUNT:
            text += f" (up to {most})"
        if text:
            choices[offer.option].append(text.strip())
    lines = [f"- {option}: {', '.join(texts)}" for option, texts in choices.items() if texts]
    bare = [option for option, texts in choices.items() if not texts]
    return "\n".join(["Options that can start now:", *lines, f"- {', '.join([*bare, DONE])}"])


def _one_of(*words: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


def schema(menu: Sequence[Offer], done: bool = True) -> dict[str, Any]:
    """The JSON schema of an answer that is on the menu, or, if `done`, that says the goal is reached."""
    # Offers that differ in their first word alone share a shape.
    alike: dict[Any, list[Offer]] = defaultdict(list)
    for offer in menu:
        later_words = list(offer.words.values())[1:]
        alike[offer.option, *offer.words, *later_words, *offer.numbers.items()].append(offer)
    shapes = []
    for group in alike.values():
        properties = {"option": _one_of(group[0].option)}
        for key in group[0].words:
            properties[key] = _one_of(*dict.fromkeys(offer.words[key] for offer in group))
        for key, (low, high) in group[0].numbers.items():
            properties[key] = {"type": "integer", "minimum": low, "maximum": high}
        shapes.append(object_schema(properties))
    if done:
        shapes.append(object_schema({"option": _one_of(DONE)}))
    # Hosted servers refuse a choice of shapes at the top level, so the option is one level down.
    return object_schema({"thought": {"type": "string", "maxLength": 200}, "action": {"anyOf": shapes}})


def phrases(menu: Sequence[Offer], done: bool = True) -> list[Phrase]:
    """The answers that are open to a model which answers in phrases."""
    allowed = [Phrase(str(offer), tuple(offer.numbers.values())) for offer in menu]
    if done:
        allowed.append(Phrase(DONE, odds=DONE_ODDS))
    return allowed
