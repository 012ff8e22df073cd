"""What a model at the controls is told: its task, the HUD, and from `state` where things are. Never what to press."""

import math
from typing import NamedTuple

import numpy as np

from hewer.core import blocks, items
from hewer.core.geometry import Vec
from hewer.core.names import spoken
from hewer.core.observation import SIDEWAYS, VERTICAL, block_grid
from hewer.core.options import Attack, Collect, Option, TravellingOption, Use
from hewer.core.percept import Percept, flat_distance
from hewer.core.rules import EYE, ITEM, members
from hewer.policies.mediated.bursts import KEYS, MOVES
from hewer.policies.skills.course import Course, ahead_and_right
from hewer.policies.skills.goals import Goal
from hewer.policies.skills.segmentation import target_ids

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


class Task(NamedTuple):
    """A goal, as a model is told it."""

    words: str
    way: Vec
    """Where to head while no target shows."""
    kinds: tuple[str, ...] = ()
    """The blocks or mobs that may be the target."""
    point: Vec | None = None
    """The target, if a pointer names it."""
    id: int | None = None
    """The one mob that will do."""
    drops: tuple[str, ...] | None = ()
    """The dropped items that are worth pointing out. None stands for all."""
    digs: bool = False
    """Whether the target is to be dug."""
    rule: str = ""


def _words(goal: Goal, option: Option) -> str:
    """The shipped adapter is tuned on "collect log" and "travel"."""
    what = goal.target[0] if goal.target else "block"
    if isinstance(option, Attack | Use) and goal.verb == option.name:
        what = option.target or ("mob" if option.id else what)
    if isinstance(option, Collect) and goal.verb in ("gather", "break", "pick_up"):
        return f"collect {option.item}"
    if goal.verb == "go" or (goal.verb == "use" and not isinstance(option, Use)):
        return f"reach {what}" if what != "chest" else "open chest"
    return {
        "look": "look at the target",
        "pick_up": "pick up the drop",
        "place": f"place {goal.item}",
        "use": f"use {goal.item} on {what}" if goal.item else f"use {what}",
    }.get(goal.verb, f"{goal.verb} {what}")


def task_of(goal: Goal, option: Option, course: Course) -> Task:
    """What to tell a model of one of an option's goals. `course` has followed that goal."""
    rule = ""
    if isinstance(option, TravellingOption) and option.spare:
        rule = f"on the way, break {'and place nothing' if not goal.builds else 'no ' + ' or '.join(option.spare)}"
    if course.travelling:
        return Task("travel", course.way, rule=rule)
    point = goal.pointer
    if point and goal.verb == "place":  # a block is put on what the crosshair meets
        point = point[0], point[1] - 0.5, point[2]
    drops: tuple[str, ...] | None = None if goal.verb == "pick_up" else ()
    if isinstance(option, Collect):
        drops = members(option.item)
    mob = option.id if isinstance(option, Attack | Use) else None
    digs = goal.verb in ("gather", "break")
    return Task(_words(goal, option), course.way, goal.target, point, mob, drops, digs, rule)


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


def _nearest_block(now: Percept, kinds: tuple[str, ...]) -> Vec | None:
    """Of those at about the player's own height."""
    grid = block_grid(now.obs)
    cells = np.argwhere(target_ids(kinds)[grid]) - (SIDEWAYS, VERTICAL, SIDEWAYS)
    middles = cells + now.cell + 0.5
    flat = np.hypot(middles[:, 0] - now.x, middles[:, 2] - now.z)
    up = middles[:, 1] - now.y - 1
    costs = np.where((up > -2 - flat / 3) & (up < 3 + flat / 3), flat + abs(up), np.inf)
    if not np.isfinite(costs).any():
        return None
    x, y, z = middles[costs.argmin()].tolist()
    return x, y, z


def _target(now: Percept, task: Task) -> dict[str, str]:
    if mob := next((seen for seen in now.entities if seen.kind in task.kinds and task.id in (None, seen.id)), None):
        return {_named(now, mob.pos): _place(now, (mob.pos[0], mob.pos[1] + 0.7, mob.pos[2]))}
    point = task.point or (_nearest_block(now, task.kinds) if task.kinds and "blocks" in now.obs else None)
    if point is None:
        return {}
    name = _named(now, point)
    place = _place(now, point)
    state = now.block(*map(math.floor, point))
    if task.digs and name == "Close target" and state != blocks.UNKNOWN:
        ticks = math.ceil(1 / max(items.DIG_RATE[ITEM[now.held], state], 1e-3))
        place = f"{place.partition(' walk')[0]} digs in {ticks}"
    return {name: place}


def _sights(now: Percept, task: Task) -> dict[str, str]:
    found = _target(now, task)
    lying = (e for e in now.entities if e.kind == "item" and (task.drops is None or e.item in task.drops))
    if drop := next((e for e in lying if e.distance < 6 and e.pos[1] < now.y + 2), None):
        found["Drop"] = _place(now, drop.pos)
    if now.aim.cell:
        found["Crosshair"] = spoken(blocks.NAMES[now.aim.state])
    return found


def situation(now: Percept, task: Task, last: str | None, moved: float, full: bool) -> str:
    """The user's message.

    Args:
        now: The latest observation.
        task: What the model is to do.
        last: The word for the burst before, if there was one.
        moved: The blocks that it took the player.
        full: Whether to add what the player holds, its pitch and its health.
    """
    lines = {"Task": spoken(task.words), **_sights(now, task)}
    if not lines.keys() & {"Close target", "Far target"}:
        lines["Way"] = _place(now, (task.way[0], now.y + EYE, task.way[2]))
    if task.rule:
        lines["Rule"] = spoken(task.rule)
    if full:
        lines["You"] = f"hold {spoken(now.held)}, look {round(now.pitch)} down, health {now.health:.0f}"
    if now.in_water:
        lines["In"] = "water"
    if last:
        lines["Last"] = f"{last}, moved {round(moved)}"
    return "\n".join(f"{name}: {text}" for name, text in lines.items())
