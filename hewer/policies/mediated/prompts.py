"""What a model at the controls is told: the skill, the HUD, and from `state` where things are. Never what to press."""

import math

import numpy as np

from hewer.core import blocks, items
from hewer.core.geometry import Vec
from hewer.core.names import spoken
from hewer.core.observation import SIDEWAYS, VERTICAL, block_grid
from hewer.core.percept import Percept, flat_distance
from hewer.core.rules import EYE, ITEM, members
from hewer.policies.mediated.bursts import KEYS, MOVES
from hewer.policies.skills.cues import IDS_OF, MOBS_OF, Cue, ahead_and_right

_TICKS_A_BLOCK = 5
_LONGEST_WALK = 40
BRIEF = f"You play Minecraft. Give a move ({', '.join(MOVES)}), degrees right, degrees down and ticks."
"""The whole of the system prompt that the shipped adapter for bursts is tuned on."""
_RULES = (
    "You are at the controls of a Minecraft player. Each answer is one burst: the camera turns some degrees right and "
    "down (negative for left and up), and then keys are held for some ticks, 20 to the second. "
    "To dig a block that is close, turn to it and hold attack; walk over a drop to pick it up. Places are given "
    "as the degrees right and down that would face them, and the ticks of walking, up to 40, that would reach them."
)
_EXAMPLE = '{"right": 30, "down": 0, "ticks": 10, "keys": ["forward"]}'
_JSON = f"Keys: {', '.join(KEYS)}. Reply with JSON alone, like {_EXAMPLE}."
_PHRASE = f"Reply with a move ({', '.join(MOVES)}), degrees right, degrees down and ticks, like: walk 30 0 10"


def instructions(full: bool, phrases: bool) -> str:
    """The system prompt. `phrases` says whether the model answers in a phrase, and not in JSON."""
    return BRIEF if phrases and not full else f"{_RULES} {_PHRASE if phrases else _JSON}"


def _place(now: Percept, point: Vec) -> str:
    ahead, right = ahead_and_right(now, point[0] - now.x, point[2] - now.z)
    flat = math.hypot(ahead, right)
    drop = now.y + EYE - point[1]
    turn = math.degrees(math.atan2(right, ahead))
    tilt = math.degrees(math.atan2(drop, flat)) - now.pitch
    return (
        f"right {round(turn)} down {round(tilt)} walk {min(max(round(_TICKS_A_BLOCK * (flat - 1)), 3), _LONGEST_WALK)}"
    )


def _named(now: Percept, target: Vec) -> str:
    return "Close target" if flat_distance(now.pos, target) < 2.5 else "Far target"


def _nearest_block(now: Percept, target: str) -> tuple[Vec, int] | None:
    """Of those at about the player's own height."""
    grid = block_grid(now.obs)
    cells = np.argwhere(IDS_OF[target][grid]) - (SIDEWAYS, VERTICAL, SIDEWAYS)
    middles = cells + now.cell + 0.5
    flat = np.hypot(middles[:, 0] - now.x, middles[:, 2] - now.z)
    up = middles[:, 1] - now.y - 1
    costs = np.where((up > -2 - flat / 3) & (up < 3 + flat / 3), flat + abs(up), np.inf)
    if not np.isfinite(costs).any():
        return None
    x, y, z = middles[costs.argmin()].tolist()
    return (x, y, z), now.block(*map(math.floor, (x, y, z)))


def _sights(now: Percept, cue: Cue) -> dict[str, str]:
    found = {}
    if mob := next((seen for seen in now.entities if seen.kind in MOBS_OF.get(cue.target, ())), None):
        found[_named(now, mob.pos)] = _place(now, (mob.pos[0], mob.pos[1] + 0.7, mob.pos[2]))
    elif block := _nearest_block(now, cue.target):
        ticks = math.ceil(1 / max(items.DIG_RATE[ITEM[now.held], block[1]], 1e-3))
        name = _named(now, block[0])
        place = _place(now, block[0])
        found[name] = f"{place.partition(' walk')[0]} digs in {ticks}" if name == "Close target" else place
    wanted = members(cue.target) if cue.skill == "collect" else ()
    if drop := next((e for e in now.entities if e.item in wanted and e.distance < 6 and e.pos[1] < now.y + 2), None):
        found["Drop"] = _place(now, drop.pos)
    if now.aim.cell:
        found["Crosshair"] = spoken(blocks.NAMES[now.aim.state])
    return found


def situation(now: Percept, cue: Cue, last: str | None, moved: float, full: bool) -> str:
    """The user's message.

    Args:
        now: The latest observation.
        cue: The skill that is being performed.
        last: The word for the burst before, if there was one.
        moved: The blocks that it took the player.
        full: Whether to add what the player holds, its pitch and its health.
    """
    lines = {"Task": spoken(f"{cue.skill} {cue.target}".removesuffix(" none"))}
    if "blocks" in now.obs:
        lines |= _sights(now, cue)
    if not lines.keys() & {"Close target", "Far target"}:
        lines["Way"] = _place(now, (cue.goal[0], now.y + EYE, cue.goal[2]))
    if full:
        lines["You"] = f"hold {spoken(now.held)}, look {round(now.pitch)} down, health {now.health:.0f}"
    if now.in_water:
        lines["In"] = "water"
    if last:
        lines["Last"] = f"{last}, moved {round(moved)}"
    return "\n".join(f"{name}: {text}" for name, text in lines.items())
