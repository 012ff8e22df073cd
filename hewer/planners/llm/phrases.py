"""Options as short phrases, such as `craft stone pickaxe 1`, which a small model can read and say."""

import dataclasses

from hewer.core.names import spoken
from hewer.core.options import OPTIONS, Option
from hewer.core.options.base import an_amount, argument

DONE = "done"
_WORDS = ("item", "target", "blueprint", "skill")
_PLACE = ("x", "y", "z", "heading")
_NUMBERS = {"go_to": ("x", "y", "z"), "explore": ("distance",), "shelter": ("ticks",)}


@dataclasses.dataclass(frozen=True)
class UseSkill(Option):
    """A planner's choice of a skill. No controller sees it: the planner gives the skill's own options in its place."""

    name = "skill"
    skill: str = argument(lambda _, value: str(value))
    n: int | None = argument(an_amount, None)


def arguments_of(name: str) -> tuple[list[str], list[str]]:
    """The arguments that an option's phrase gives in words, and then in numbers."""
    fields = [field.name for field in dataclasses.fields(OPTIONS.get(name, UseSkill))]
    words = [field for field in fields if field in _WORDS and name != "eat"]
    return words, [field for field in fields if field in _NUMBERS.get(name, ("n",))]


def phrase_of(option: Option | None, numbers: bool = True) -> str:
    if option is None:
        return DONE
    request, (in_words, in_numbers) = option.to_dict(), arguments_of(option.name)
    words = [option.name, *(request[key].removeprefix("any_") for key in in_words if key in request)]
    counts = [str(int(request[key])) for key in in_numbers if numbers and key in request]
    return spoken(" ".join([*words, *counts]))


def choice_of(option: Option) -> str:
    """What two tries have in common if they are the same choice: the words and the place, whatever the amount."""
    request = option.to_dict()
    place = [f"{key}={round(request[key])}" for key in _PLACE if request.get(key) is not None]
    return " ".join([phrase_of(option, numbers=False), *place])


def _shape(name: str) -> str:
    in_words, in_numbers = arguments_of(name)
    return spoken(" ".join([name, *in_words, *in_numbers]))


INSTRUCTION = f"You play Minecraft. Choose the next option: {', '.join(map(_shape, OPTIONS))}, {DONE}."
"""The whole of the system prompt that the shipped adapter is tuned on."""
