"""Reads a model's reply as one option. What cannot be read is an error worded for the model."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from hewer.core.errors import HewerError
from hewer.core.names import item_meant
from hewer.core.options import Offer, Option, make_option
from hewer.llm.formats import answer_in, objects_in
from hewer.planners.llm.phrases import DONE, UseSkill

_NAME_KEYS = ("option", "action", "name")
_NESTS = ("args", "arguments", "params", "parameters")
_ASIDES = ("thought", "reason", "reasoning", "explanation")
_COUNTS = ("count", "amount", "quantity")


def _flattened(answer: Mapping[str, Any]) -> dict[str, Any] | None:
    """The shapes that models give an option, as the one that `make_option` takes."""
    given = {key.lower(): value for key, value in answer.items() if value is not None}
    for key in ("action", "option"):
        if isinstance(given.get(key), dict):
            given = {key.lower(): value for key, value in given[key].items() if value is not None}
    named = next((key for key in _NAME_KEYS if key in given), None)
    if named is None:
        return None
    request = {"option": given.pop(named)}
    for nest in _NESTS:
        if isinstance(given.get(nest), dict):
            given |= given.pop(nest)
    for key, value in given.items():
        if key == "item":
            value = item_meant(value) or value
        elif isinstance(value, str) and re.fullmatch(r"-?\d{1,12}", value.strip(), re.ASCII):
            value = int(value)
        if key not in _ASIDES:
            request["n" if key in _COUNTS else key] = value
    return request


def _from_phrase(text: str, menu: Sequence[Offer]) -> Option:
    """The offer that a phrase such as `collect log 3` takes up."""
    words = text.split()
    numbers = [int(word) for word in words if re.fullmatch(r"-?[0-9]{1,12}", word)]
    for offer in menu:
        if str(offer).lower().split() == words[: len(words) - len(numbers)] and len(offer.numbers) == len(numbers):
            return offer.taken(*numbers)
    raise HewerError('the reply holds no JSON object with an "option"')


def read_answer(reply: str, menu: Sequence[Offer]) -> Option | None:
    """The option asked for, or None for `done`. Of several in one reply, the last counts.

    Raises:
        HewerError: If there is none, or it will not do. The message is worded for the model.
    """
    text = answer_in(reply)
    requests = [request for found in objects_in(text) if (request := _flattened(found))]
    if not requests:
        return None if text.lower().rstrip(".") == DONE else _from_phrase(text.lower(), menu)
    request = requests[-1]
    named = str(requests[-1]["option"]).strip()
    for offer in menu:
        # Models also give a skill's name as the option's.
        if offer.option == UseSkill.name and offer.words["skill"] in (named, request.get("skill")):
            return offer.taken(request.get("n", 1)) if offer.numbers else offer.taken()
    return None if named.lower() == DONE else make_option(request)
