"""One bot's planner. It decides when the bot is idle, is hurt, sees a monster or has ended an action."""

from collections import Counter
from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import Any

from hewer.core.mission import Mission
from hewer.core.names import spoken
from hewer.core.options import (
    Collect,
    Deposit,
    Eat,
    Give,
    GoTo,
    Option,
    Outcome,
    Place,
    ReturnHome,
    Shelter,
    Withdraw,
)
from hewer.core.percept import Percept, flat_distance
from hewer.core.provenance import Provenance
from hewer.core.roles import Planner
from hewer.planners.llm.phrases import UseSkill, phrase_of
from hewer.planners.skill_options import Skills
from hewer.planners.upkeep import Upkeep, bedtime, pickaxe_for
from hewer.programs.library import Library
from hewer.programs.repair import broken
from hewer.team import sites
from hewer.team.assignment import Assignment
from hewer.team.blackboard import Blackboard, Post
from hewer.team.llm_queue import LLMQueue
from hewer.team.llm_requests import Choice, LLMRequests
from hewer.team.option_expansion import OptionExpander
from hewer.team.prompts import PromptBuilder
from hewer.team.roles import Role
from hewer.team.subgoals import REACTION, REST, Subgoal, SubgoalChooser, guarding, threat
from hewer.team.supply import ration

HAND_WRITTEN = ("build_house", "strip_mine", "smelt_ores", "farm_wheat")
_REST_TICKS = 100
_LONGEST_PAUSE = 6000
_REACT_EVERY = 60
_SHARED_WORK = (Deposit, Withdraw, Place, Give)
"""A lone player may be interrupted in these, but in a team others count on them."""
_PATIENCE = 3
"""Unusable replies running, after which the rules decide once, if they may."""


class TeamPlanner(Planner):
    """Chooses for one bot. Its `log` gains a line for each choice that ends.

    Args:
        role: What the bot is for.
        blackboard: What the bots share.
        library: The team's skills.
        traded: The goods that some role supplies.
        llm_queue: The queue of the team's model, or None to decide by rule.
        fallback: Whether the rules decide once after several unusable replies.
        task: The definition of the team's task, if it has one.
    """

    may_block = False  # it posts its requests, and never waits for one

    def __init__(
        self,
        role: Role,
        blackboard: Blackboard,
        library: Library,
        traded: frozenset[str],
        llm_queue: LLMQueue | None,
        fallback: bool,
        task: Mapping[str, Any] | None = None,
    ) -> None:
        self._task = task
        self.role = role
        self._blackboard = blackboard
        self._traded = traded
        self._llm_queue = llm_queue
        self._fallback = fallback
        self.post = blackboard.posts[role.name] = Post(role.role)
        self._skills = Skills(library, lambda option: role.refusal(option) or self.cannot(option), role.name)
        self._skills.always = HAND_WRITTEN
        self._expander = OptionExpander(role, blackboard)
        self._steps: Generator[Option, Outcome, Outcome] | None = None
        self.log: list[dict[str, Any]] = []

    def reset(self, mission: Mission) -> None:
        self.abandon("the bot started afresh")
        self._mission = mission
        self._upkeep = Upkeep(mission, self.cannot)
        self._skills.reset(mission)
        model = self._llm_queue.client.model if self._llm_queue else None
        self._assignment = None
        if self._task or (mission.text and model and not model.takes_phrases):
            self._assignment = Assignment(self._task, self.role, mission, self.cannot)
        self._prompts = PromptBuilder(self.role, self._blackboard, mission, model)
        self.llm_requests: LLMRequests | None = None
        if self._llm_queue:
            self.llm_requests = LLMRequests(
                self.role,
                mission,
                self._llm_queue,
                self._blackboard,
                self._prompts,
                self._skills,
                lambda: (self._now, self._goal()),
                self.cannot,
            )
        self._next: Option | None = None
        self._answer: Choice | None = None
        self._reaction: Choice | None = None
        self._setbacks: Counter[str] = Counter()
        self._put_off: dict[str, int] = {}
        self._rests_until = 0
        self._reacted_at = 0
        self._unusable = 0

    def abandon(self, reason: str) -> None:
        """End the running choice, if there is one, and log it as interrupted."""
        if self._steps:
            self._steps.close()
            self._skills.stop(reason)
            self._ended(Outcome(self._choice.option or ReturnHome(), "interrupted", reason, 0, 0))

    def on_tick(self, now: Percept) -> None:
        if self.llm_requests:
            self.llm_requests.observe(now)
        if self._skills.running:
            self._skills.execution.memory.observe(now)

    def metrics(self) -> dict[str, float]:
        return self.llm_requests.metrics() if self.llm_requests else {}

    def sense(self, now: Percept) -> None:
        """Take the latest observation, and react to damage or a monster. Call it on every tick, before `move`."""
        self._now = self._expander.now = now
        self.post.pos = now.pos
        tick = self._blackboard.tick
        if tick - self._reacted_at < _REACT_EVERY or not (now.lost or now.tick % 10 == 0):
            return
        seen = threat(now)
        if now.lost or seen:
            self._reacted_at = tick
            event = f"a {seen.kind} is near" if seen else "you are hurt"
            if self.llm_requests:
                self.llm_requests.choose("damage" if now.lost else "hostile", self._react, event)
            elif attack := guarding(self.role, now):
                self._react(Choice(attack, "rules", Subgoal(REACTION, f"Stay alive: {event}.", None)))

    def _react(self, choice: Choice) -> None:
        if choice.option and not self._is_put_off(choice.goal.key):
            self._reaction = choice
            self._reacted_at = self._blackboard.tick

    def _is_put_off(self, key: str) -> bool:
        return self._put_off.get(key, 0) > self._blackboard.tick

    def _goal(self) -> Subgoal:
        goals = SubgoalChooser(self.role, self._blackboard, self._now, self._traded, self._assignment)
        goal = goals.best([key for key in self._put_off if self._is_put_off(key)])
        for item in sorted(goals.needs.keys() - self.post.needs.keys()) if self._blackboard.bulletin else ():
            if not self._is_put_off(f"ask {item}"):
                self._put_off[f"ask {item}"] = self._blackboard.tick + 2400
                self._blackboard.say(self.role.name, f"Can anyone spare {goals.needs[item]} {spoken(item)}?")
        self.post.needs = goals.needs
        return goal

    def _meal(self) -> Option | None:
        """A hunt can take minutes, so what the stash holds comes first."""
        need = self._upkeep.need(self._now, Eat())
        stored = ration(self._blackboard, "cooked_meat", "bread", "meat") if isinstance(need, Collect) else None
        return stored or need

    def _override(self, work: Option | None) -> Choice | None:
        """What is done without asking the model."""
        now = self._now
        blackboard = self._blackboard
        home = blackboard.home
        mining = work and (pickaxe_for(work) or (isinstance(work, UseSkill) and work.skill == "strip_mine"))
        wanted: list[tuple[str, str, Option | None]] = [
            ("water", "Get out of the water.", GoTo(home[0], None, home[2], 4) if now.in_water else None),
            ("upkeep", "Eat.", self._meal()),
            ("night", "Wait for morning.", Shelter() if bedtime(now, self._mission) and not mining else None),
            ("leash", "Return home.", ReturnHome() if flat_distance(now.pos, home) > self.role.leash else None),
        ]
        if "stash" in self.role.projects and blackboard.stash.missing:
            goals = SubgoalChooser(self.role, blackboard, now, self._traded)
            step = Place("chest") if now.count("chest") else goals.toward("chest", len(blackboard.stash.missing))
            wanted.append(("stash", "Found the stash.", step))
        for key, text, option in wanted:
            if option and not (self._is_put_off(key) or self.cannot(option)):
                return Choice(option, f"override: {key}", Subgoal(key, text, option))
        return None

    def _by_rule(self, goal: Subgoal, by: str) -> Choice:
        return Choice(goal.step, by, goal, log_fields=self._prompts.lesson(self._now, goal) if goal.step else {})

    def _choose(self) -> Choice | None:
        reaction, self._reaction = self._reaction, None
        if reaction and self._blackboard.tick - self._reacted_at < _REACT_EVERY:
            return reaction
        answer, self._answer = self._answer, None
        if answer:
            self._unusable = self._unusable + 1 if answer.error else 0
            return answer
        waiting = self.llm_requests is not None and self.llm_requests.pending("strategic")
        # An outage can last minutes, in which a bot must still eat and take shelter.
        stranded = (
            waiting
            and self._llm_queue is not None
            and bool(self._llm_queue.failing)
            and self._blackboard.tick % 20 == 0
        )
        if (self._blackboard.tick < self._rests_until or waiting) and not (self._now.in_water or stranded):
            return None
        self._expander.note_places(self._mission)
        goal = self._goal()
        if override := self._override(goal.step):
            return override
        if stranded:
            self.post.doing = "waiting for the model, which is failing"
            return None
        resting = goal is REST and not self._is_put_off("aside")
        turn = list(self._blackboard.posts).index(self.role.name)
        if resting and (spot := sites.aside(self._now, self._blackboard, turn)):
            self._put_off["aside"] = self._blackboard.tick + _REST_TICKS + 20 * turn
            return Choice(GoTo(*spot, 1), "override: aside", Subgoal("aside", "Stand clear of the chests.", None))
        if goal.key == "inspection":  # a model is not told where the house is
            return Choice(goal.step, "override: inspection", goal)
        if self.llm_requests is None or goal is REST:
            return self._by_rule(goal, "rules")
        if self._fallback and self._unusable >= _PATIENCE:
            self._unusable = 0
            return self._by_rule(goal, "fallback: rules")
        if not waiting:
            self.post.doing = "thinking"
            self.llm_requests.choose("strategic", self._take_answer)
        return None

    def _take_answer(self, choice: Choice) -> None:
        """An answer that comes while the bot is doing something else is out of date."""
        self._answer = None if self._steps else choice

    def _carry_out(self, option: Option) -> Generator[Option, Outcome, Outcome]:
        if not isinstance(option, UseSkill):
            return (yield from self._expander.run(option))
        step = self._skills.begin(option, self._now)
        while isinstance(step, Option):
            began = self._now.tick
            outcome = yield from self._expander.run(step)
            step = self._skills.step(self._now, replace(outcome, ticks=self._now.tick - began))
        if self.llm_requests:
            for skill, error in broken(self._skills.library, self._skills.attempts):
                self.llm_requests.repair(skill, error)
        return step

    def _begin(self, choice: Choice) -> None:
        self._choice = choice
        self._began_at = self._blackboard.tick
        post = self.post
        goal = choice.goal
        for taker in goal.bringing.keys() & self._blackboard.posts.keys() - post.bringing.keys():
            self._blackboard.say(self.role.name, f"{taker}, I have some for you. On my way.")
        post.goal = goal.text
        post.bringing = goal.bringing
        post.doing = str(choice.option or "resting")
        post.thought = choice.thought or goal.text
        if not choice.thought and choice.option and goal.text.startswith(("Obtain", "Found")):
            post.thought += f" Next: {phrase_of(choice.option)}."
        if choice.option:
            self._steps = self._carry_out(choice.option)
            return
        self._rests_until = self._blackboard.tick + _REST_TICKS
        if choice.by == "model":
            self._ended(Outcome(ReturnHome(), "failed", choice.error or "it chose to do nothing", 0, 0))

    def _row(self, status: str, reason: str) -> dict[str, Any]:
        choice = self._choice
        return {
            "tick": self._began_at,
            "ticks": self._blackboard.tick - self._began_at,
            "bot": self.role.name,
            "by": choice.by,
            "goal": choice.goal.text,
            "option": str(choice.option or "none"),
            "answer": phrase_of(choice.option),
            "status": status,
            "reason": reason,
            **choice.log_fields,
        }

    def under_way(self, reason: str) -> dict[str, Any] | None:
        """The log's line for the running choice, were it interrupted now; None if none is running."""
        return self._row("interrupted", reason) if self._steps else None

    def provenance(self) -> Provenance:
        return self.llm_requests.provenance() if self.llm_requests else Provenance()

    def _ended(self, outcome: Outcome) -> None:
        self._steps = None
        tick = self._blackboard.tick
        choice = self._choice
        key = choice.goal.key
        option = choice.option
        self.log.append(self._row(outcome.status, outcome.reason))
        strayed = (
            outcome.status == "interrupted" and flat_distance(self._now.pos, self._blackboard.home) > self.role.leash
        )
        if strayed or outcome.status in ("failed", "timed_out"):
            self._setbacks[key] += 1
            self._put_off[key] = tick + min(10 * 3 ** (self._setbacks[key] - 1), _LONGEST_PAUSE)
            self._setbacks[key] = min(self._setbacks[key], 8)
        elif outcome.status == "succeeded":
            self._setbacks[key] = 0
            self._rests_until = tick
            if choice.goal.idle and key != "bread":
                self._rests_until += 2 * _REST_TICKS
            if tick - self._began_at < 2:
                self._rests_until += 20  # or a choice that takes no time would be made on every tick
            if isinstance(option, Give):
                self._blackboard.say(self.role.name, f"There you are: {option.n} {spoken(option.item)}.")
        self.post.bringing = {name: n for name, n in self.post.bringing.items() if name not in self._blackboard.posts}
        if option:
            outcome = replace(outcome, option=option, ticks=tick - self._began_at)
            self._prompts.state_text.update(self._now, outcome)
            if self._assignment:
                self._assignment.ended(outcome)
            if self.llm_requests:
                self.llm_requests.ended(choice, outcome)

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
        if not running.interruptible or isinstance(running, _SHARED_WORK):
            return None
        choice = self._choice
        if self._reaction and self._blackboard.tick - self._reacted_at < _REACT_EVERY:
            return "a monster is near"
        if now.tick % _REST_TICKS or choice.by in ("override: water", "override: leash"):
            return self._overdue(now)
        if isinstance(running, Collect) and running.item == "wheat":
            self._expander.note_places(self._mission)
        override = self._override(running if isinstance(running, Collect) else choice.option)
        if override and override.by != choice.by and override.goal.key in ("night", "leash", "upkeep"):
            return override.goal.text
        if choice.goal.idle and not self._goal().idle:
            return "there is work to do"
        return self._overdue(now)

    def _overdue(self, now: Percept) -> str | None:
        return self._skills.overdue(now) or (self.llm_requests.overdue(now) if self.llm_requests else None)
