"""A bot's brain. Events wake it: being idle, being hurt, a monster, the end of an action, or a word in the chat."""

from collections import Counter
from collections.abc import Generator
from dataclasses import replace
from typing import Any

from hewer.core.mission import Mission
from hewer.core.names import spoken
from hewer.core.options import Attack, Collect, Eat, Give, GoTo, Option, Outcome, Place, ReturnHome, Shelter
from hewer.core.percept import Percept, flat_distance
from hewer.core.provenance import Provenance
from hewer.core.roles import Planner
from hewer.planners.llm.phrases import UseSkill, phrase_of
from hewer.planners.skill_options import Skills
from hewer.planners.upkeep import Upkeep, bedtime, pickaxe_for
from hewer.programs.library import Library
from hewer.programs.repair import broken
from hewer.team import sites
from hewer.team.blackboard import Blackboard, Post
from hewer.team.llm_queue import LLMQueue
from hewer.team.llm_requests import Choice, Thinker
from hewer.team.option_expansion import Errands
from hewer.team.prompts import TeamBriefing, Teller, fixed_prompts
from hewer.team.roles import Role
from hewer.team.subgoals import REST, Goals, Subgoal
from hewer.team.supply import ration

HAND_WRITTEN = ("build_house", "strip_mine", "smelt_ores", "farm_wheat")
_NAP = 100
_LONGEST_PAUSE = 6000
_REACT_EVERY = 60
_ALERT = 16
_UNBROKEN = ("craft", "smelt", "eat", "attack", "flee", "deposit", "withdraw", "place", "give")
_PATIENCE = 3
"""Unusable replies running, after which the rules decide once, if they may."""


class TeamPlanner(Planner):
    """With no `desk` it decides by rule. `log` gains a line for each choice that ends."""

    def __init__(
        self,
        role: Role,
        board: Blackboard,
        library: Library,
        traded: frozenset[str],
        desk: LLMQueue | None,
        fallback: bool,
    ) -> None:
        self.role, self._board, self._traded, self._desk, self._fallback = role, board, traded, desk, fallback
        self.post = board.posts[role.name] = Post(role.role)
        self._skills = Skills(library, lambda option: role.refusal(option) or self.cannot(option), role.name)
        self._skills.always = HAND_WRITTEN
        self._errands = Errands(role, board)
        self._steps: Generator[Option, Outcome, Outcome] | None = None
        self.log: list[dict[str, Any]] = []

    def reset(self, mission: Mission) -> None:
        self.abandon("the bot started afresh")
        self._mission, self._upkeep = mission, Upkeep(mission, self.cannot)
        self._skills.reset(mission)
        self._teller = Teller(self.role, self._board, TeamBriefing(mission))
        parts = (self._board, self._teller, self._skills, lambda: (self._now, self._goal()))
        self.thinker = Thinker(self.role.name, self._desk, *parts) if self._desk else None
        self._next: Option | None = None
        self._answer: Choice | None = None
        self._reaction: Choice | None = None
        self._setbacks: Counter[str] = Counter()
        self._put_off: dict[str, int] = {}
        self._wakes = self._reacted = self._unusable = 0

    def abandon(self, reason: str) -> None:
        if self._steps:
            self._steps.close()
            self._skills.stop(reason)
            self._ended(Outcome(self._choice.option or ReturnHome(), "interrupted", reason, 0, 0))

    def sense(self, now: Percept) -> None:
        """On every tick, before the agent moves."""
        self._now = self._errands.now = now
        self.post.pos, tick = now.pos, self._board.tick
        if tick - self._reacted < _REACT_EVERY or not (now.lost or now.tick % 10 == 0):
            return
        seen = next((mob for mob in now.hostiles if mob.in_sight and mob.distance < _ALERT), None)
        if now.lost or seen:
            self._reacted = tick
            event = f"a {seen.kind} is near" if seen else "you are hurt"
            if self.thinker:
                self.thinker.choose("damage" if now.lost else "hostile", self._react, event)
            elif seen and "patrol" in self.role.projects and now.health > 12 and abs(seen.pos[1] - now.y) < 4:
                self._react(Choice(Attack(seen.kind), "rules", Subgoal("guard", f"Stay alive: {event}.", None)))

    def _react(self, choice: Choice) -> None:
        if choice.option and not self._barred(choice.goal.key):
            self._reaction, self._reacted = choice, self._board.tick

    def _barred(self, key: str) -> bool:
        return self._put_off.get(key, 0) > self._board.tick

    def _goal(self) -> Subgoal:
        goals = Goals(self.role, self._board, self._now, self._traded)
        goal = goals.best([key for key in self._put_off if self._barred(key)])
        for item in sorted(goals.needs.keys() - self.post.needs.keys()) if self._board.bulletin else ():
            if not self._barred(f"ask {item}"):
                self._put_off[f"ask {item}"] = self._board.tick + 2400
                self._board.say(self.role.name, f"Can anyone spare {goals.needs[item]} {spoken(item)}?")
        self.post.needs = goals.needs
        return goal

    def _meal(self) -> Option | None:
        """A hunt can take minutes, so what the stash holds comes first."""
        need = self._upkeep.need(self._now, Eat())
        stored = ration(self._board, "cooked_meat", "bread", "meat") if isinstance(need, Collect) else None
        return stored or need

    def _override(self, work: Option | None) -> Choice | None:
        """What is done without asking the model."""
        now, board, home = self._now, self._board, self._board.home
        mining = work and (pickaxe_for(work) or getattr(work, "skill", "") == "strip_mine")
        wanted: list[tuple[str, str, Option | None]] = [
            ("water", "Get out of the water.", GoTo(home[0], None, home[2], 4) if now.in_water else None),
            ("upkeep", "Eat.", self._meal()),
            ("night", "Wait for morning.", Shelter() if bedtime(now, self._mission) and not mining else None),
            ("leash", "Return home.", ReturnHome() if flat_distance(now.pos, home) > self.role.leash else None),
        ]
        if "stash" in self.role.projects and board.stash.missing:
            goals = Goals(self.role, board, now, self._traded)
            step = Place("chest") if now.count("chest") else goals.toward("chest", len(board.stash.missing))
            wanted.append(("stash", "Found the stash.", step))
        for key, text, option in wanted:
            if option and not (self._barred(key) or self.cannot(option)):
                return Choice(option, f"override: {key}", Subgoal(key, text, option))
        return None

    def _by_rule(self, goal: Subgoal, by: str) -> Choice:
        situation = {"situation": self._teller.brief(self._now, goal)} if goal.step else {}
        return Choice(goal.step, by, goal, account=situation)

    def _choose(self) -> Choice | None:
        reaction, self._reaction = self._reaction, None
        if reaction and self._board.tick - self._reacted < _REACT_EVERY:
            return reaction
        answer, self._answer = self._answer, None
        if answer:
            self._unusable = self._unusable + 1 if answer.error else 0
            return answer
        waiting = self.thinker is not None and self.thinker.pending("strategic")
        # An outage can last minutes, in which a bot must still eat and take shelter.
        stranded = waiting and self._desk is not None and bool(self._desk.failing) and self._board.tick % 20 == 0
        if (self._board.tick < self._wakes or waiting) and not (self._now.in_water or stranded):
            return None
        self._errands.notice(self._mission)
        goal = self._goal()
        if override := self._override(goal.step):
            return override
        if stranded:
            self.post.doing = "waiting for the model, which is failing"
            return None
        resting, turn = goal is REST and not self._barred("aside"), [*self._board.posts].index(self.role.name)
        if resting and (spot := sites.aside(self._now, self._board, turn)):
            self._put_off["aside"] = self._board.tick + _NAP + 20 * turn
            return Choice(GoTo(*spot, 1), "override: aside", Subgoal("aside", "Stand clear of the chests.", None))
        if goal.key == "inspection":  # a model is not told where the house is
            return Choice(goal.step, "override: inspection", goal)
        if self.thinker is None or goal is REST:
            return self._by_rule(goal, "rules")
        if self._fallback and self._unusable >= _PATIENCE:
            self._unusable = 0
            return self._by_rule(goal, "fallback: rules")
        if not waiting:
            self.post.doing = "thinking"
            self.thinker.choose("strategic", lambda choice: setattr(self, "_answer", None if self._steps else choice))
        return None

    def _carry_out(self, option: Option) -> Generator[Option, Outcome, Outcome]:
        if not isinstance(option, UseSkill):
            return (yield from self._errands.run(option))
        step = self._skills.begin(option, self._now)
        while isinstance(step, Option):
            began = self._now.tick
            outcome = yield from self._errands.run(step)
            step = self._skills.step(self._now, replace(outcome, ticks=self._now.tick - began))
        for skill, error in broken(self._skills.library, self._skills.attempts) if self.thinker else ():
            self.thinker.repair(skill, error)  # type: ignore[union-attr]
        return step

    def _begin(self, choice: Choice) -> None:
        post, goal, self._choice, self._began = self.post, choice.goal, choice, self._board.tick
        for taker in goal.bringing.keys() & self._board.posts.keys() - post.bringing.keys():
            self._board.say(self.role.name, f"{taker}, I have some for you. On my way.")
        post.goal, post.bringing, post.doing = goal.text, goal.bringing, str(choice.option or "resting")
        plan = f" Next: {phrase_of(choice.option)}." * bool(choice.option and goal.text.startswith(("Obtain", "Found")))
        post.thought = choice.thought or goal.text + plan
        if choice.option:
            self._steps = self._carry_out(choice.option)
            return
        self._wakes = self._board.tick + _NAP
        if choice.by == "model":
            self._ended(Outcome(ReturnHome(), "failed", choice.error or "it chose to do nothing", 0, 0))

    def _row(self, status: str, reason: str) -> dict[str, Any]:
        choice, option = self._choice, self._choice.option
        row = {"tick": self._began, "ticks": self._board.tick - self._began, "bot": self.role.name, "by": choice.by}
        row |= {"goal": choice.goal.text, "option": str(option or "none"), "answer": phrase_of(option)}
        return row | {"status": status, "reason": reason, **choice.account}

    def under_way(self, reason: str) -> dict[str, Any] | None:
        """The log's line for the running choice, were it interrupted now; None if none is running."""
        return self._row("interrupted", reason) if self._steps else None

    def provenance(self) -> Provenance:
        if self._desk is None:
            return Provenance()
        client = self._desk.client
        return client.provenance(fixed_prompts(client.model.takes_phrases))

    def _ended(self, outcome: Outcome) -> None:
        choice, tick, self._steps = self._choice, self._board.tick, None
        key, option = choice.goal.key, choice.option
        self.log.append(self._row(outcome.status, outcome.reason))
        strayed = outcome.status == "interrupted" and flat_distance(self._now.pos, self._board.home) > self.role.leash
        if strayed or outcome.status in ("failed", "timed_out"):
            self._setbacks[key] += 1
            self._put_off[key] = tick + min(10 * 3 ** (self._setbacks[key] - 1), _LONGEST_PAUSE)
            self._setbacks[key] = min(self._setbacks[key], 8)
        elif outcome.status == "succeeded":
            self._setbacks[key] = 0
            self._wakes = tick + 2 * _NAP * (choice.goal.idle and key != "bread") + 20 * (tick - self._began < 2)
            if isinstance(option, Give):
                self._board.say(self.role.name, f"There you are: {option.n} {spoken(option.item)}.")
        self.post.bringing = {name: n for name, n in self.post.bringing.items() if name not in self._board.posts}
        if option:
            outcome = replace(outcome, option=option, ticks=tick - self._began)
            self._teller.briefing.update(self._now, outcome)
            if self.thinker and choice.by == "model":
                self.thinker.criticise(outcome)

    def ready(self, now: Percept, last: Outcome | None) -> bool:
        if self._steps and last:
            self._advance(last)
        if not self._steps and (choice := self._choose()):
            self._begin(choice)
            self._advance(None)
        return self._steps is not None

    def _advance(self, last: Outcome | None) -> None:
        try:
            if self._steps:
                self._next = self._steps.send(last) if last else next(self._steps)
        except StopIteration as end:
            self._ended(end.value)

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        return self._next

    def interrupt_reason(self, now: Percept, running: Option) -> str | None:
        if running.name in _UNBROKEN or isinstance(running, Shelter):
            return None
        choice = self._choice
        if self._reaction and self._board.tick - self._reacted < _REACT_EVERY:
            return "a monster is near"
        if now.tick % _NAP or choice.by in ("override: water", "override: leash"):
            return self._skills.overdue(now)
        if isinstance(running, Collect) and running.item == "wheat":
            self._errands.notice(self._mission)
        override = self._override(running if isinstance(running, Collect) else choice.option)
        if override and override.by != choice.by and override.goal.key in ("night", "leash", "upkeep"):
            return override.goal.text
        if choice.goal.idle and not self._goal().idle:
            return "there is work to do"
        return self._skills.overdue(now)
