"""Pursuits of kills and uses."""

from hewer.planners.solver.attempt import Attempt, Work, names_in
from hewer.planners.solver.pursuits.base import Condition, pursues, subject, wait, xyz
from hewer.planners.solver.pursuits.blocks import place_blocks
from hewer.planners.solver.pursuits.logic import await_daytime
from hewer.planners.solver.pursuits.search import nearest_block, nearest_mob, search
from hewer.planners.solver.supplies import obtain
from hewer.planners.upkeep import BEDTIME


@pursues("killed", "died", "hit")
def _killed(attempt: Attempt, arguments: Condition) -> Work:
    mobs = names_in(arguments.get("mob")) or ["animal"]
    if (weapon := subject(arguments, "using", "air")) != "air":
        yield from obtain(attempt, {weapon: 1})
    if (ids := arguments.get("id")) is not None:
        for one in (ids if isinstance(ids, list) else [ids])[: arguments.get("n", 1)]:
            yield from attempt.run({"option": "attack", "id": one})
        return
    for _ in range(arguments.get("n", 1)):
        mob = yield from search(attempt, lambda: nearest_mob(attempt, mobs), mobs[0])
        yield from attempt.run({"option": "attack", "target": mob.kind})


@pursues("used")
def _used(attempt: Attempt, arguments: Condition) -> Work:
    request = {"option": "use", "target": subject(arguments, "block", subject(arguments, "mob", "")) or None}
    if (item := subject(arguments, "using", "air")) != "air":
        yield from obtain(attempt, {item: 1})
        request["item"] = item
    for _ in range(arguments.get("n", 1)):
        yield from attempt.run({**request, "id": arguments.get("id"), **xyz(arguments.get("pos"))})


@pursues("slept")
def _slept(attempt: Attempt, arguments: Condition) -> Work:
    if not nearest_block(attempt, ["white_bed"]):
        yield from place_blocks(attempt, {"block": "white_bed"})
    yield from await_daytime(attempt, {"from": BEDTIME, "to": 23_000})
    yield from attempt.run({"option": "use", "target": "white_bed"})
    yield from wait(attempt, 120)
