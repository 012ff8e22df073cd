"""A controller of your own: it walks to a point by the HUD alone, so it works under every kind of observation.

It does one option. Leave the others to the scripted controller:
    controller: {kind: mixed, go_to: "my_controller:Walker", default: scripted}
"""

import math
import random

from hewer import Action, Controller, Mission, Option, OptionFailed, Percept
from hewer.core.action import FORWARD, JUMP


class Walker(Controller):
    """Heads straight for the point, jumps at whatever stops it, and steps aside if that does not help."""

    options = ("go_to",)

    def reset(self, mission: Mission) -> None:  # once an episode
        self.random = random.Random(mission.seed)
        self.detours = 0

    def start(self, option: Option) -> None:  # once an option
        self.goal = option.to_dict()
        self.nearest = math.inf
        self.stalled = 0  # the ticks since it last came nearer
        self.aside = 0

    def act(self, now: Percept) -> Action:  # once a tick, until the option's own test says that it has succeeded
        dx = self.goal["x"] - now.x
        dz = self.goal["z"] - now.z
        self.stalled += 1
        if math.hypot(dx, dz) < self.nearest - 0.5:
            self.nearest = math.hypot(dx, dz)
            self.stalled = 0
        if self.stalled > 300:
            raise OptionFailed("the way is blocked")

        # Each time that it has been stalled for two more seconds, it walks off to one side for a second.
        if self.stalled % 40 == 20:
            self.aside = self.random.choice((-90, 90))
            self.detours += 1
        elif self.stalled % 40 == 0:
            self.aside = 0

        heading = math.degrees(math.atan2(-dx, dz)) + self.aside  # a yaw of 0 faces +z, and 90 faces -x
        turn = (heading - now.yaw + 180) % 360 - 180
        buttons = FORWARD if abs(turn) < 45 else 0
        blocked = buttons and math.hypot(now.moved[0], now.moved[2]) < 0.05
        if blocked or now.in_water:
            buttons |= JUMP
        return Action(buttons, yaw=max(-10, min(turn, 10)))

    def metrics(self) -> dict[str, float]:
        return {"detours": self.detours}
