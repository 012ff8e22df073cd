"""The scripted controller: one routine for each option, under a few reflexes."""

from collections.abc import Callable
from typing import Any

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.errors import whole
from hewer.core.mission import Mission
from hewer.core.options import Option, OptionFailed
from hewer.core.percept import Percept
from hewer.core.roles import Controller
from hewer.policies.scripted.body import Body, Routine
from hewer.policies.scripted.navigation import aim, astar, move_costs, voxel_store
from hewer.policies.scripted.routines import build, collect, combat, crafting, journeys, place, shelter, use

ROUTINES: dict[str, Callable[[Body, Any], Routine[None]]] = {
    "collect": collect.collect,
    "go_to": journeys.go_to,
    "explore": journeys.explore,
    "return_home": journeys.return_home,
    "craft": crafting.craft,
    "smelt": crafting.smelt,
    "place": place.place,
    "attack": combat.attack,
    "flee": combat.flee,
    "eat": crafting.eat,
    "shelter": shelter.shelter,
    "use": use.use,
    "give": crafting.give,
    "deposit": crafting.deposit,
    "withdraw": crafting.withdraw,
    "build": build.build,
}
_KERNELS: tuple[Any, ...] = (
    *(voxel_store.remember, voxel_store.state_at, voxel_store.nearest, voxel_store.copy_box, aim.best_aim),
    *(move_costs.safe_to_open, move_costs.check_step, move_costs.footing),
    *(astar.begin, astar.advance, astar.trace, astar.gap_to_goal),
)


class ScriptedController(Controller):
    """`delay` is the ticks from a sight to the effect of acting on it; `node_budget` bounds a tick's search."""

    name = "scripted"
    observations = ("state", "visible", "both")
    options = tuple(ROUTINES)
    needs_commands = True

    def __init__(self, delay: int = 0, node_budget: int = 800) -> None:
        self.bot = Body(whole("delay", delay, 0, 400), whole("node_budget", node_budget, 10, 100_000))
        self._option: Option | None = None
        self._routine: Routine[None] | None = None
        self._seen: Percept | None = None
        # Compile or load the kernels now, so that no tick has to wait for one.
        for kernel in _KERNELS:
            kernel.prepare()

    @property
    def state(self) -> str:  # type: ignore[override]
        return self.bot.state

    def reset(self, mission: Mission) -> None:
        self.bot.reset(mission)
        self._option = self._routine = self._seen = None

    def state_dict(self) -> dict[str, Any]:
        bot = self.bot
        own = {"mine": sorted(bot.chart.mine), "buildings": sorted(bot.chart.buildings.items())}
        return own | {"surface": bot.surface, "heading": bot.heading, "deepest": bot.deepest}

    def load_state_dict(self, notes: dict[str, Any]) -> None:
        bot = self.bot
        bot.chart.mine = {(x, y, z) for x, y, z in notes.get("mine", ())}
        bot.chart.buildings = {(x, y, z): name for (x, y, z), name in notes.get("buildings", ())}
        bot.surface, bot.heading, bot.deepest = notes.get("surface"), notes.get("heading"), notes.get("deepest", 0)

    def metrics(self) -> dict[str, float]:
        return {"path_searches": self.bot.searched, "path_searches_cut_short": self.bot.gave_up}

    def start(self, option: Option) -> None:
        self._option, self._routine = option, None

    def act(self, now: Percept) -> Action:
        bot = self.bot
        if now is not self._seen:
            self._seen = now
            bot.observe(now)
        action = self._next(now)
        if now.in_water and bot.out_of_depth and not (action.buttons & keys.ATTACK and bot.high_enough_to_dig):
            action = action._replace(buttons=action.buttons & ~keys.SNEAK | keys.JUMP)
        bot.sent(action)
        return action

    def _next(self, now: Percept) -> Action:
        bot = self.bot
        if self._option is None:
            return NOOP
        if self._routine is None:
            bot.keep, bot.chart.wading = None, False
            bot.chart.forgive(now.pos)
            self._routine = ROUTINES[self._option.name](bot, self._option)
        try:
            return next(self._routine)
        except StopIteration:
            raise OptionFailed("the controller finished, but the observation does not show success") from None
