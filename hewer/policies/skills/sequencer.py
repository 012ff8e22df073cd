"""The scripted part of a learned controller. It splits options into goals and gives the inventory commands."""

from collections import Counter

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.mission import Mission
from hewer.core.options import Option, OptionFailed
from hewer.core.percept import Percept
from hewer.core.roles import Controller
from hewer.core.rules import ITEM
from hewer.policies.skills.course import GivesUp
from hewer.policies.skills.goals import Goal
from hewer.policies.skills.kit import items_for
from hewer.policies.skills.memory.spatial import Cue
from hewer.policies.skills.moves import GIVEN, Move
from hewer.policies.skills.steps import STEPS
from hewer.policies.skills.steps.script import Script, Steps

_SURE = 4
"""A policy must ask for so many ticks running to give a goal up, or to change tools while it digs."""
COUNTS = ("policy_ticks", "scripted_ticks", "goals_set", "goals_given_up", "equips_for_policy")


class SkillController(Controller):
    """Carries out every option as goals for a policy, and commands between them. It never presses a key or aims.

    A subclass defines `choose`, or else `perform`.
    """

    options = tuple(STEPS)
    needs_commands = True

    def choose(self, now: Percept, cue: Cue) -> Move:
        """The policy's move for one tick."""
        raise NotImplementedError

    def perform(self, now: Percept, cue: Cue) -> Action:
        """The action for a tick that falls to the policy. It may raise `GivesUp`."""
        return self.follow(self.choose(now, cue))

    def reset(self, mission: Mission) -> None:
        self.mission = mission
        self._script = Script(mission)
        self._steps: Steps[None] | None = None
        self._counts: Counter[str] = Counter()
        self._goal: Goal | None = None
        self._inventory: object = None
        self._last = Move()
        self._keys = 0
        self._asked_for = 0
        self._given_up_for = 0

    def metrics(self) -> dict[str, float]:
        return {name: self._counts[name] for name in COUNTS}

    def start(self, option: Option) -> None:
        self._steps = None
        if reason := self.cannot(option) or (option.name not in self.options and option.name):
            raise OptionFailed(f"the controller cannot do this: {reason}")
        self._script.begin(option)
        self._steps = STEPS[option.name](self._script, option)

    def step(self, now: Percept) -> Action | Cue:
        """What this tick calls for: a command, or a cue for the policy.

        Raises:
            OptionFailed: If the option cannot go on.
        """
        script = self._script
        script.note(now)
        script.digging = bool(self._keys & keys.ATTACK)
        step = NOOP if self._steps is None else next(self._steps, None)
        if step is None:
            raise OptionFailed("the controller finished, but the observation does not show success")
        if isinstance(step, Action):
            self.state = "at the inventory"
            self._counts["scripted_ticks"] += 1
            self._keys = 0
            return step
        if step is not self._goal or now.inventory is not self._inventory:
            self._take_stock(now, step)
        self._counts["policy_ticks"] += 1
        return Cue(step, self._hands, self._keys)

    def _take_stock(self, now: Percept, goal: Goal) -> None:
        if goal is not self._goal:
            self._counts["goals_set"] += 1
            self._given_up_for = 0
            self.state = str(goal)
        self._goal = goal
        self._inventory = now.inventory
        self._items = items_for(now, goal, self._script.reserved, self._script.weapon)
        self._hands = tuple(item is not None for item in self._items[1:])

    def follow(self, move: Move) -> Action:
        """The action for a policy's move, with the command that takes up what it has asked to hold."""
        self._given_up_for = (self._given_up_for + 1) * move.gives_up
        if self._given_up_for == _SURE:
            self._give_up()
        self._asked_for = self._asked_for + 1 if move.hand == self._last.hand else 1
        self._last = move
        action = move.action
        digging = action.buttons & self._keys & keys.ATTACK
        self._keys = action.buttons
        return action if digging and self._asked_for < _SURE else self.holding(action, move.hand)

    def holding(self, action: Action, hand: int = GIVEN) -> Action:
        """An action, with the command that takes up the item for one of `HANDS` if that is not held."""
        item = self._items[max(hand, GIVEN)]
        if item and item != self._script.now.held and self._script.now.count(item):
            self._counts["equips_for_policy"] += 1
            return action._replace(verb=keys.EQUIP, item=ITEM[item])
        return action

    def _give_up(self) -> None:
        self._script.gave_up = True
        self._counts["goals_given_up"] += 1

    def act(self, now: Percept) -> Action:
        step = self.step(now)
        if not isinstance(step, Cue):
            return step
        try:
            action = self.perform(now, step)
        except GivesUp:
            self._give_up()
            action = NOOP
        self._keys = action.buttons
        return action
