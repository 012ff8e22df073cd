"""What a policy chooses on a tick: a choice for each of a few heads, which stand for keys and the mouse."""

from typing import NamedTuple

from hewer.core import action as keys
from hewer.core.action import Action
from hewer.core.codecs import CAMERA_DEGREES, camera_bin

HANDS = ("given", "block", "pickaxe", "axe", "shovel", "weapon")
"""What a policy may ask to hold. `given` is the goal's own item, or the tool for its target."""
GIVEN, BLOCK, PICKAXE, AXE, SHOVEL, WEAPON = range(len(HANDS))
NO_CLICK, ATTACK_CLICK, USE_CLICK = range(3)
WALKING, SPRINTING, SNEAKING = range(3)
_CLICKS = (0, keys.ATTACK, keys.USE)
_STEPS = tuple(ahead | aside for ahead in (keys.BACK, 0, keys.FORWARD) for aside in (keys.LEFT, 0, keys.RIGHT))
_PACES = (0, keys.SPRINT, keys.SNEAK)
_DEGREES = CAMERA_DEGREES.tolist()
UNLABELLED = -1


class Move(NamedTuple):
    """The defaults press nothing."""

    click: int = NO_CLICK
    step: int = 4
    """3 times (back, neither, forward), plus (left, neither, right)."""
    jump: int = 0
    pace: int = WALKING
    pitch: int = 5
    """This and `yaw` are VPT's camera bins."""
    yaw: int = 5
    hand: int = GIVEN
    gives_up: int = 0

    @property
    def action(self) -> Action:
        """Its keys and camera move."""
        buttons = _CLICKS[self.click] | _STEPS[self.step] | keys.JUMP * self.jump | _PACES[self.pace]
        return Action(buttons, _DEGREES[self.pitch], _DEGREES[self.yaw])

    @classmethod
    def nearest_to(cls, action: Action) -> "Move":
        """A recorded action, as a label. A recording does not say what was asked of the hand."""
        down = [bool(action.buttons & key) for key in (keys.FORWARD, keys.BACK, keys.RIGHT, keys.LEFT)]
        return cls(
            click=ATTACK_CLICK if action.buttons & keys.ATTACK else USE_CLICK * bool(action.buttons & keys.USE),
            step=3 * (1 + down[0] - down[1]) + 1 + down[2] - down[3],
            jump=int(bool(action.buttons & keys.JUMP)),
            pace=SNEAKING if action.buttons & keys.SNEAK else SPRINTING * bool(action.buttons & keys.SPRINT),
            pitch=camera_bin(action.pitch),
            yaw=camera_bin(action.yaw),
            hand=UNLABELLED,
        )


CHOICES = Move(len(_CLICKS), len(_STEPS), 2, len(_PACES), len(_DEGREES), len(_DEGREES), len(HANDS), 2)
"""How many choices each head has."""
