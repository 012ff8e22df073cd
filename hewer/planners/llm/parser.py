"""Reads a model's reply as one option, or as a turn of calls. What cannot be read is an error worded for the model."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from hewer.core.errors import HewerError, unknown
from hewer.core.names import item_meant
from hewer.core.options import Offer, Option, make_option
from hewer.llm.formats import answer_in, objects_in, values_in
from hewer.llm.model import Reply
from hewer.llm.tool_calls import as_text, json_object
from hewer.planners.llm.phrases import DONE, UseSkill

_NAME_KEYS = ("option", "action", "name")
_NESTS = ("args", "arguments", "params", "parameters")
_ASIDES = ("thought", "reason", "reasoning", "explanation")
_COUNTS = ("count", "amount", "quantity")
_LIST_OF_CALLS = re.compile(r'\[\s*\{\s*"(option|name)"')
_TEXTS = ("text", "code")
Arguments = Mapping[str, Collection[str]]
"""The names of each tool's arguments."""


def _flattened(answer: Mapping[str, Any], arguments: Arguments | None = None) -> dict[str, Any] | None:
    """The shapes that models give an option, as the one that `make_option` takes."""
    given = {key.lower(): value for key, value in answer.items() if value is not None}
    for key in ("action", "option", "function"):
        if isinstance(given.get(key), dict):
            given = {key.lower(): value for key, value in given[key].items() if value is not None}
    named = next((key for key in _NAME_KEYS if key in given), None)
    if named is None:
        return None
    request = {"option": given.pop(named)}
    own = (arguments or {}).get(str(request["option"]), ())
    for nest in _NESTS:
        if isinstance(given.get(nest), str) and (decoded := json_object(given[nest])) is not None:
            given[nest] = decoded
        if isinstance(given.get(nest), dict):
            given |= given.pop(nest)
    for key, value in given.items():
        if key == "item":
            value = item_meant(value) or value
        elif key not in _TEXTS and isinstance(value, str) and re.fullmatch(r"-?\d{1,12}", value.strip(), re.ASCII):
            value = int(value)
        if key in own:
            request[key] = value
        elif key not in _ASIDES:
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
    if skill := skill_named(request, menu):
        return skill
    return None if str(request["option"]).strip().lower() == DONE else make_option(request)


def skill_named(request: Mapping[str, Any], menu: Sequence[Offer]) -> Option | None:
    """The skill on the menu that a request asks for, if any. Models also give a skill's name as the option's."""
    named = str(request["option"]).strip()
    skills = {offer.words["skill"]: offer for offer in menu if offer.option == UseSkill.name}
    for name, offer in skills.items():
        if name in (named, request.get("skill")):
            return offer.taken(request.get("n", 1)) if offer.numbers else offer.taken()
    if skills and named == UseSkill.name:
        raise unknown("skill", request.get("skill"), skills)
    return None


def _turn(found: Any, arguments: Arguments) -> list[dict[str, Any]]:
    """The calls that one JSON value holds. It holds none unless all of its entries are calls."""
    if isinstance(found, dict):
        lists = (found[key] for key in ("calls", "tool_calls", "actions", "action") if isinstance(found.get(key), list))
        found = next(lists, [found])
    calls = [_flattened(entry, arguments) if isinstance(entry, dict) else None for entry in found]
    return [call for call in calls if call] if all(calls) else []


def _native(function: Mapping[str, Any], arguments: Arguments) -> dict[str, Any]:
    answer = json_object(as_text(function))
    if answer is None:
        raise HewerError(f"the arguments of {function['name']:.60} hold no JSON object")
    return _flattened(answer, arguments) or {"option": function["name"]}


def read_calls(reply: Reply, arguments: Arguments, menu: Callable[[], Sequence[Offer]]) -> list[dict[str, Any]]:
    """A turn's calls: the reply's tool calls, or else the last call, or list of calls, in its content.

    Args:
        reply: The reply.
        arguments: The names of each tool's arguments.
        menu: Gives the offers that a bare phrase could take up.

    Raises:
        HewerError: If there are none. The message is worded for the model.
    """
    if reply.cut_off:
        raise HewerError(f"the reply was cut off after {reply.tokens_out} tokens; be brief")
    if reply.calls:
        return [_native(call["function"], arguments) for call in reply.calls]
    text = answer_in(reply.text)
    values = list(values_in(text))
    turns = [turn for found in values if (turn := _turn(found, arguments))]
    if not turns:
        return [{"option": DONE} if text.lower().rstrip(".") == DONE else _from_phrase(text.lower(), menu()).to_dict()]
    if text.count("<tool_call>") == len(turns):  # a server that does not read this mark leaves it in the content
        return [call for turn in turns for call in turn]
    # The last call of a broken list must not be made without those before it.
    lists = [found for found in values if isinstance(found, list) or any(type(one) is list for one in found.values())]
    if _LIST_OF_CALLS.search(text) and not any(_turn(found, arguments) for found in lists):
        raise HewerError("the list of calls is not whole JSON")
    return turns[-1]
