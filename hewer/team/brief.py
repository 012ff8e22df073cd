"""The brief prompt of the team's adapter: a sub-goal, and only as much of the state as bears on it.

The shipped adapter is tuned on exactly these words, so a change here needs new weights.
"""

from collections.abc import Iterable
from functools import cache

from hewer.core import items
from hewer.core.names import spoken
from hewer.core.percept import Percept
from hewer.core.rules import ANIMALS, HOSTILES, ITEM
from hewer.lifelong import facts
from hewer.planners.llm.adapter_prompt import FIRST_PROMPT, AdapterPrompt
from hewer.planners.upkeep import MEAT
from hewer.team.blackboard import Blackboard
from hewer.team.roles import Role, held
from hewer.team.subgoals import FIT_TO_FIGHT, REACTION, SAME_LEVEL, TASK, Subgoal, Wanted, threat
from hewer.team.supply import NEAR_BASE, Supply, stations, trip

PROMPT = AdapterPrompt("You play Minecraft in a team.", (*FIRST_PROMPT.options, "equip", "drop", "wait"))
FORM = "team"
"""What a decision log calls this form of the state."""
ASSIST = "a brief prompt: what the goal's own recipe lacks, and only the goods that go into those"
_LISTED = 6


def brief(now: Percept, goal: Subgoal, role: Role, blackboard: Blackboard) -> str:
    """What the adapter is told. It never holds the step that the rules would take."""
    if goal.wanted:
        lines = _toward(goal.wanted, now, role, blackboard)
    elif goal.key == REACTION:
        lines = _in_danger(now, role)
    elif goal.key == TASK:
        mobs = dict.fromkeys(seen.kind for seen in now.entities if seen.kind in (*ANIMALS, *HOSTILES))
        lines = {"Goal": goal.text, "Near": ", ".join([*mobs][:_LISTED])}
    else:
        lines = {"Goal": goal.text, "Near": "site" if goal.key == "house" and "house" in blackboard.places else ""}
    return "\n".join(f"{name}: {spoken(text)}" for name, text in lines.items() if text)


@cache
def ingredients(item: str) -> tuple[str, ...]:
    """An item, and then all that goes into it at any depth, tools and stations included."""
    fact = facts.fact(item)
    return _all_of([item], *(ingredients(need.item) for need in (fact.needs if fact else ())))


def _all_of(*lists: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for names in lists for name in names))


def _is_tool(name: str) -> bool:
    return name in ITEM and bool(items.TOOL[ITEM[name]])


def _counted(name: str, n: int) -> str:
    return name if _is_tool(name) or name in facts.STATIONS else f"{n} {name}"


def _holding(now: Percept, name: str) -> str:
    """Of a kind of tool, only the best is named."""
    if not _is_tool(name):
        return _counted(name, n) if (n := held(now, name)) else ""
    alike = (item for item in now.inventory if items.TOOL[ITEM[item]] == items.TOOL[ITEM[name]])
    return max(alike, key=lambda item: items.TIER[ITEM[item]], default="")


def _toward(wanted: Wanted, now: Percept, role: Role, blackboard: Blackboard) -> dict[str, str]:
    supply = Supply(role, blackboard, now, frozenset())
    item = supply.specific(wanted.item)
    short = wanted.n - held(now, wanted.item)
    lacks = supply.lacks(item, short)
    bearing = _all_of(*map(ingredients, lacks))
    fact = facts.fact(item)
    # What goes into the furnace is named even when there is enough, since the answer counts it.
    load = [fact.what] if fact and fact.how == "smelt" else []
    has = dict.fromkeys(_holding(now, name) for name in _all_of(load, bearing))

    near = [name for name in stations(now, blackboard) if name in bearing]
    if item == "meat":
        near += [seen.kind for seen in now.entities if seen.kind in MEAT and seen.kind != "chicken"][:1]
    if "wheat" in (item, *bearing) and supply.field_is_due():
        near.append("field")

    fetchable = _all_of([wanted.item] if wanted.stash else [], bearing, ["log"] if wanted.item == "door" else [])
    stacks = [stack for name in fetchable for stack in blackboard.stash.free(name)[:1]]
    far = trip(now, blackboard.home) >= NEAR_BASE
    return {
        "Goal": f"Obtain {short} {item}.",
        "Lacks": ", ".join(_counted(name, n) for name, n in lacks.items()) or "nothing",
        "Has": ", ".join(filter(None, has)),
        "Near": ", ".join(near),
        "Far stash" if far else "Stash": ", ".join(dict.fromkeys(_counted(name, n) for _, name, n in stacks)),
    }


def _in_danger(now: Percept, role: Role) -> dict[str, str]:
    seen = threat(now)
    level = seen and abs(seen.pos[1] - now.y) < SAME_LEVEL
    state = ["on patrol" if "patrol" in role.projects else "at work"]
    if now.health <= FIT_TO_FIGHT:
        state.append("weak")
    return {"Goal": "Stay alive.", "Near" if level else "Far": seen.kind if seen else "", "Now": ", ".join(state)}
