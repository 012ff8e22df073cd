"""A new option, `light_up`, with its claim and its scripted routine. See docs/how-to/option.md."""

from itertools import product
from typing import Annotated

from hewer import Claim, Mission, Option, Percept, register_option
from hewer.core.options import Test, World
from hewer.core.settings import between
from hewer.policies.scripted.toolkit import Body, Routine, ScriptedController, place, walk_to

NEAR = 3  # a torch counts for a spot if it is this many blocks from it, or fewer


class Lit(Claim):
    spots: tuple[tuple[int, int], ...]

    def check(self, world: World) -> bool:  # the evaluator's verdict, read from the real world
        around = list(product(range(-NEAR, NEAR + 1), range(128), range(-NEAR, NEAR + 1)))
        return all(any("torch" in world.block_at(x + dx, y, z + dz) for dx, y, dz in around) for x, z in self.spots)


@register_option
class LightUp(Option):
    """Put down n torches in a row that runs east from here, some blocks apart."""

    needs_command = True  # taking a torch in hand is an inventory command
    n: Annotated[int, between(1, 8)] = 2
    spacing: Annotated[int, between(7, 16)] = 8

    def spots(self, start: Percept) -> tuple[tuple[int, int], ...]:
        x, _, z = start.cell
        return tuple((x + i * self.spacing, z) for i in range(self.n))

    def failed_precondition(self, now: Percept, mission: Mission) -> str | None:
        return f"needs {self.n} torch and has {now.count('torch')}" if now.count("torch") < self.n else None

    def success_test(self, start: Percept, mission: Mission) -> Test:  # from observations, so fair to any controller
        dark = set(self.spots(start))

        def all_lit(now: Percept) -> bool:
            if now.last_place and now.last_place != start.last_place and "torch" in now.last_place.block:
                x, _, z = now.last_place.cell
                dark.difference_update(product(range(x - NEAR, x + NEAR + 1), range(z - NEAR, z + NEAR + 1)))
            return not dark

        return all_lit

    def budget(self, start: Percept, mission: Mission) -> int:
        return 200 + 40 * self.n * self.spacing

    def claim(self, start: Percept, mission: Mission) -> Claim:
        return Lit(self.spots(start))


@ScriptedController.routine(LightUp)
def light_up(body: Body, option: LightUp) -> Routine:
    for x, z in option.spots(body.now):
        yield from walk_to(body, x + 0.5, None, z + 0.5)
        yield from place(body, "torch")
