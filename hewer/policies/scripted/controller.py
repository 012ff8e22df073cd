"""The scripted controller: one routine for each option, under a few reflexes."""

import inspect
from collections.abc import Callable, Collection
from functools import cache
from importlib import import_module
from typing import Annotated, Any, ClassVar, TypeVar, cast

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Attack, Build, Equip, GoTo, Option, OptionFailed, ReturnHome, TravellingOption, Use
from hewer.core.options.base import PositionedOption
from hewer.core.options.inventory import is_worn
from hewer.core.percept import Percept
from hewer.core.roles import Controller
from hewer.core.settings import between, checked
from hewer.policies.scripted.body import Body, Routine
from hewer.policies.scripted.navigation import aim, astar, move_costs, voxel_store
from hewer.policies.scripted.navigation.limits import Limits

RoutineFunction = Callable[[Body, Any], Routine[None]]
F = TypeVar("F", bound=RoutineFunction)
_BUILT_IN = (
    "build",
    "chests",
    "collect",
    "combat",
    "crafting",
    "dig",
    "eat",
    "in_place",
    "journeys",
    "look",
    "place",
    "shelter",
    "use",
)
"""The modules of `routines` that attach one. They import this module, so it imports them on first use."""
_KERNELS: tuple[Any, ...] = (
    voxel_store.remember,
    voxel_store.state_at,
    voxel_store.nearest,
    voxel_store.copy_box,
    aim.best_aim,
    move_costs.safe_to_open,
    move_costs.check_step,
    move_costs.footing,
    astar.begin,
    astar.advance,
    astar.trace,
    astar.gap_to_goal,
)


@cache
def _attach_built_in_routines() -> None:
    for module in _BUILT_IN:
        import_module(f"{__package__}.routines.{module}")


def _origin(function: RoutineFunction) -> str:
    """A notebook defines a function again under the same path, and a worker imports `__main__` under another."""
    return f"{function.__module__.replace('__mp_main__', '__main__')}:{function.__qualname__}"


def _names_its_place(option: Option) -> bool:
    """Whether an option says where to go or what to touch, and so asks for nothing else to be changed."""
    if isinstance(option, Build):
        return option.cells is not None
    if isinstance(option, Attack | Use) and option.id:
        return True
    return isinstance(option, GoTo | ReturnHome) or (isinstance(option, PositionedOption) and option.cell is not None)


def _from_a_fresh_press(body: Body, routine: Routine[None]) -> Routine[None]:
    """The last option may have ended with the use button down, and a click counts only once it has been let go."""
    for first in routine:
        if first.buttons & body.last.buttons & keys.USE:
            yield NOOP
        yield first
        yield from routine


class _AttachedOptions:
    """The names of the options that have a routine, read afresh from the class or from an instance."""

    def __get__(self, controller: object, kind: type["ScriptedController"]) -> tuple[str, ...]:
        return tuple(kind.routines())


class ScriptedController(Controller):
    """Keeps a map of what it has seen, and carries out each option by a routine that is attached to it.

    Args:
        delay: The ticks from an observation to the effect of acting on it.
        node_budget: The most nodes that a path search may expand in one tick.
    """

    name = "scripted"
    observations = ("state", "visible", "both")
    options = cast(Collection[str], _AttachedOptions())
    needs_commands = True
    may_block = False
    _routines: ClassVar[dict[str, RoutineFunction]] = {}
    """Those that are attached to this very class."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._routines = {}

    @classmethod
    def routine(cls, option: type[Option]) -> Callable[[F], F]:
        """A decorator that attaches a routine, a generator function of `(body, option)`, to this class.

        `hewer.policies.scripted.toolkit` has the steps that routines are made of. To replace one of Hewer's
        routines, attach yours to a subclass, which leaves the `scripted` controller as it was.

        Args:
            option: The class of the option that the routine carries out.

        Raises:
            HewerError: If the function is not a generator, or this class has another routine for the option.
        """
        if not (isinstance(option, type) and issubclass(option, Option)):
            raise HewerError(f"give the option's class, as in @{cls.__name__}.routine(MyOption), not {option!r:.60}")

        def attach(function: F) -> F:
            if not inspect.isgeneratorfunction(function):
                raise HewerError(f"the routine for {option.name} must yield actions, as in `yield from wait(1)`")
            if not function.__module__.startswith(f"{__package__}."):
                _attach_built_in_routines()  # so that a clash is reported here, whatever was imported first
            earlier = cls._routines.get(option.name, function)
            if _origin(earlier) != _origin(function):
                raise HewerError(
                    f"{cls.__name__} already does {option.name} by {_origin(earlier)}; attach yours to a subclass"
                )
            cls._routines[option.name] = function
            return function

        return attach

    @classmethod
    def routines(cls) -> dict[str, RoutineFunction]:
        """The routine for each option's name. A subclass's own replace its parent's."""
        _attach_built_in_routines()
        found: dict[str, RoutineFunction] = {}
        for kind in reversed(cls.__mro__):
            if issubclass(kind, ScriptedController):
                found |= kind._routines
        return found

    @checked
    def __init__(
        self, delay: Annotated[int, between(0, 400)] = 0, node_budget: Annotated[int, between(10, 100_000)] = 800
    ) -> None:
        _attach_built_in_routines()
        self.body = Body(delay, node_budget)
        self._option: Option | None = None
        self._routine: Routine[None] | None = None
        self._seen: Percept | None = None
        # Compile or load the kernels now, so that no tick has to wait for one.
        for kernel in _KERNELS:
            kernel.prepare()

    @property
    def state(self) -> str:  # type: ignore[override]
        return self.body.state

    def reset(self, mission: Mission) -> None:
        self.body.reset(mission)
        self._option = self._routine = self._seen = None

    def dump_memory(self) -> dict[str, Any]:
        body = self.body
        return {
            "mine": sorted(body.map.own_blocks),
            "buildings": sorted(body.map.buildings.items()),
            "surface": body.surface,
            "heading": body.heading,
            "deepest": body.deepest,
        }

    def load_memory(self, state: dict[str, Any]) -> None:
        body = self.body
        body.map.own_blocks = {(x, y, z) for x, y, z in state.get("mine", ())}
        body.map.buildings = {(x, y, z): name for (x, y, z), name in state.get("buildings", ())}
        body.surface = state.get("surface")
        body.heading = state.get("heading")
        body.deepest = state.get("deepest", 0)

    def metrics(self) -> dict[str, float]:
        return {"path_searches": self.body.searched, "path_searches_cut_short": self.body.gave_up}

    def start(self, option: Option) -> None:
        if isinstance(option, Equip) and not is_worn(option.item):
            self.body.equipped = option.item
        self._option = option
        self._routine = None

    def act(self, now: Percept) -> Action:
        body = self.body
        if now is not self._seen:
            self._seen = now
            body.observe(now)
        action = self._next(now)
        if now.in_water and body.out_of_depth and not (action.buttons & keys.ATTACK and body.high_enough_to_dig):
            action = action._replace(buttons=action.buttons & ~keys.SNEAK | keys.JUMP)
        body.sent(action)
        return action

    def _next(self, now: Percept) -> Action:
        body = self.body
        if self._option is None:
            return NOOP
        if self._routine is None:
            body.keep = None
            body.materials = {}
            spare = self._option.spare if isinstance(self._option, TravellingOption) else None
            body.map.begin_option(Limits.sparing(spare or ()), _names_its_place(self._option))
            body.map.clear_marks(now.pos)
            self._routine = _from_a_fresh_press(body, self.routines()[self._option.name](body, self._option))
        try:
            return next(self._routine)
        except StopIteration:
            raise OptionFailed("the controller finished, but the observation does not show success") from None
