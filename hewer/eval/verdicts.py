"""The evaluator's own verdict on an option, read from the world. The agent never sees it."""

import math
from collections.abc import Mapping
from typing import Any

from hewer.core import blueprints, rules
from hewer.core.blocks import SOLID
from hewer.core.options.interaction import placed_states, shows_kill, shows_use, walls_of
from hewer.world.truth import Truth


def _borne_out(claim: Mapping[str, Any], truth: Truth) -> object:
    """None for a kind of claim that the world has no way to check, such as one of a user's own option."""
    if "killed" in claim:
        return shows_kill(claim, truth.last_kill)
    if "used" in claim:
        return shows_use(claim, truth.last_use, truth.last_place, truth.state_at)
    if "item" in claim:
        return claim.get("at_least", 0) <= rules.count(truth.inventory, claim["item"]) <= claim.get("at_most", math.inf)
    if "pos" in claim:
        dx, dy, dz = (there - here for there, here in zip(claim["pos"], truth.pos, strict=True))
        apart = math.hypot(dx, 0 if claim["flat"] else dy, dz)
        return claim.get("beyond", 0) <= apart <= claim.get("within", math.inf)
    if "food" in claim:
        return truth.food > claim["food"]
    if "placed" in claim:
        return placed_states(claim["placed"])[truth.state_at(*claim["cell"])]
    if "built" in claim:
        parts = blueprints.site(claim["built"], claim["cell"]).items()
        return all(blueprints.SATISFIES[part][truth.state_at(*cell)] for cell, part in parts if part != "floor")
    if "walled_in" in claim:
        x, y, z = map(math.floor, truth.pos)
        return all(SOLID[truth.state_at(*wall)] for wall in walls_of((x, y, z)))
    return None


def verdict(claim: Mapping[str, Any] | None, truth: Truth) -> bool | None:
    """Whether the world bears out a decision's claim; None if it makes none, or none of a known kind."""
    borne_out = None if claim is None else _borne_out(claim, truth)
    return None if borne_out is None else bool(borne_out)
