"""A small world to play in, for tests that press keys and look at what happens."""

import math

from hewer.core.action import ATTACK, USE, parse_command
from hewer.core.rules import EYE, ITEMS
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds

NOON, MIDNIGHT = 6000, 18000


def box(block, start, end=None):
    return {"from": list(start), "to": list(end or start), "block": block}


def mob(kind, x, z, y=64):
    return {"type": kind, "pos": [x, y, z]}


FLOOR = box("stone", (-40, 60, -40), (40, 63, 40))


class Play:
    """Players at (0.5, 64, 0.5) on a stone floor, facing +z. `settle` idle ticks put their feet on it."""

    def __init__(self, *boxes, floor=FLOOR, players=1, seed=0, mobs=False, settle=2, **options):
        self.worlds = Worlds(1, players)
        scene = [floor, *boxes] if floor else list(boxes)
        self.worlds.reset(0, seed, Setup.parse({"scene": scene, "pos": [0.5, 64, 0.5], **options}), mobs=mobs)
        self.truth, self.record = self.worlds.truth(), self.worlds.data[0]
        self.body, self.person = self.record["bodies"][0], self.record["people"][0]
        self.hold(0, settle)

    def hold(self, buttons, ticks=1, command="", player=0):
        self.worlds.actions[:] = 0
        self.worlds.actions[player] = (buttons, 0, 0, *parse_command(command))
        for _ in range(ticks):
            self.worlds.step()

    def wait(self, ticks):
        self.hold(0, ticks)

    def until(self, condition, buttons=0, limit=400):
        """How many ticks it takes for a condition to hold."""
        for tick in range(1, limit + 1):
            self.hold(buttons)
            if condition():
                return tick
        raise AssertionError(f"it did not happen within {limit} ticks")

    def do(self, *commands):
        for command in commands:
            self.hold(0, command=command)

    def look(self, x, y, z):
        px, py, pz = self.truth.pos
        self.body["yaw"] = math.degrees(math.atan2(px - x, z - pz))
        self.body["pitch"] = math.degrees(math.atan2(py + EYE - y, math.hypot(x - px, z - pz)))

    def use(self, x, y, z):
        self.look(x, y, z)
        self.hold(USE)
        self.wait(1)

    def dig(self, x, y, z, limit=400):
        self.look(x + 0.5, y + 0.5, z + 0.5)
        return self.until(lambda: self.truth.removed and self.truth.last_dig.cell == (x, y, z), ATTACK, limit)

    def teleport(self, x, y, z, player=0):
        body = self.record["bodies"][player]
        body["x"], body["y"], body["z"] = x, y, z
        self.worlds.lands[0].follow_players()

    def all(self, kind):
        return [entity for entity in self.truth.entities if entity.type == kind]

    def loot(self):
        """Everything that is carried or lying about."""
        found = dict(self.truth.inventory)
        for drop in self.all("item"):
            found[drop.item] = found.get(drop.item, 0) + drop.amount
        return found

    def slot(self, n):
        stack = self.person["slots"][n]
        return ITEMS[stack["item"]], int(stack["wear"])
