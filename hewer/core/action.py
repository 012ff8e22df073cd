"""The one action that every controller gives: twenty buttons, a camera move and an inventory command."""

from typing import NamedTuple

from hewer.core.errors import HewerError, choose, whole
from hewer.core.rules import ITEM, ITEM_IDS, ITEMS, item_name

BUTTONS = (
    "attack",
    "back",
    "forward",
    "jump",
    "left",
    "right",
    "sneak",
    "sprint",
    "use",
    "drop",
    "inventory",
    *(f"hotbar.{slot}" for slot in range(1, 10)),
)
ATTACK, BACK, FORWARD, JUMP, LEFT, RIGHT, SNEAK, SPRINT, USE, DROP, INVENTORY, HOTBAR_1 = (1 << i for i in range(12))
MOVES = FORWARD | BACK | LEFT | RIGHT

VERBS = ("none", "craft", "smelt", "fuel", "equip", "give", "deposit", "withdraw", "discard", "declare")
CRAFT, SMELT, FUEL, EQUIP, GIVE, DEPOSIT, WITHDRAW, DISCARD, DECLARE = range(1, 10)
"""DECLARE says that the task is impossible. It needs item and amount 0, which random play seldom draws."""
VERB_IDS = 32
"""The verbs that action spaces have room for."""
DISCRETE = VERB_IDS - 1
"""With no button down, this verb makes the item the number of a discrete action, for which the env chooses the keys.
The amount is 0 on a step's first tick, and 1 on the others."""
MAX_COUNT = 64
MAX_REPEAT = 1200


class Action(NamedTuple):
    """One tick of input. `Action()` presses nothing."""

    buttons: int = 0
    """The keys that are down, such as `FORWARD | JUMP`. Bit i is `BUTTONS[i]`."""
    pitch: float = 0.0
    """Degrees to look further down."""
    yaw: float = 0.0
    """Degrees to turn right."""
    verb: int = 0
    """The inventory command, such as `CRAFT`, or 0 for none."""
    item: int = 0
    """The number of the command's item, as in `hewer.core.rules.ITEM["stick"]`."""
    amount: int = 0
    """How many items the command moves; 0 means as many as fit, up to a stack."""


NOOP = Action()


def checked(action: Action) -> Action:
    """The same action, less a command whose numbers stand for nothing. One outside the spaces is refused."""
    buttons, pitch, yaw, verb, item, amount = action
    keys = 0 <= buttons < 1 << len(BUTTONS) and abs(pitch) + abs(yaw) < 1e9
    if not (keys and 0 <= verb < VERB_IDS and 0 <= item < ITEM_IDS and 0 <= amount <= MAX_COUNT):
        raise HewerError(f"out of range: {action}")
    if verb == DISCRETE and not buttons:
        return action
    if verb >= len(VERBS) or item >= len(ITEMS) or (verb == DECLARE and (item or amount)):
        return Action(buttons, pitch, yaw)
    return action


def held(action: Action) -> Action:
    """What a step's later ticks do: they hold the keys and keep turning, but give no command again."""
    if action.verb == DISCRETE and not action.buttons:
        return action._replace(amount=1)
    return Action(action.buttons, action.pitch, action.yaw)


def parse_command(text: str) -> tuple[int, int, int]:
    """(verb, item, amount) for text such as "craft stick", "deposit oak_log 12" or "declare impossible"."""
    words = text.split()
    verb = VERBS.index(choose("command", words[0], VERBS)) if words else 0
    if verb == 0:
        return 0, 0, 0
    if verb == DECLARE:
        if [word.lower() for word in words[1:]] not in ([], ["impossible"]):
            raise HewerError(f"the one thing to declare is 'impossible', not {' '.join(words[1:])!r:.60}")
        return DECLARE, 0, 0
    amount = whole("a command's amount", int(words.pop()), 0, MAX_COUNT) if words[-1].isdecimal() else 0
    if len(words) < 2:
        raise HewerError(f"the command {words[0]!r} needs an item, as in '{words[0]} stick'")
    return verb, ITEM[item_name(" ".join(words[1:]))], amount
