"""The choices that a model has beside options, and how any choice is put in a few words."""

from hewer.core.options import Amount, Offer, Option

DONE = "done"
_PLACE = ("x", "y", "z", "heading", "id")


class UseSkill(Option):
    """A planner's choice of a skill. No controller sees it: the planner gives the skill's own options in its place."""

    name = "skill"
    phrase_arguments = ("skill", "n")
    skill: str
    n: Amount | None = None


class SkillOffer(Offer):
    """A skill on a menu. `UseSkill` is not registered, so that a model can name only the skills that are offered."""

    def taken(self, *numbers: int) -> UseSkill:
        return UseSkill(self.words["skill"], *numbers)


def phrase_of(option: Option | None, numbers: bool = True) -> str:
    """The phrase of a planner's choice, where None is `done`."""
    return DONE if option is None else option.phrase(numbers)


def choice_of(option: Option) -> str:
    """What two tries have in common if they are the same choice: the words and the place, whatever the amount."""
    request = option.to_dict()
    place = [f"{key}={round(request[key])}" for key in _PLACE if isinstance(request.get(key), int | float)]
    details = [f"{key}={request[key]}" for key in ("cells", "spare") if key in request]
    return " ".join([option.phrase(numbers=False), *place, *details])
