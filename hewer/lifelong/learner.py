"""The loop: take a task, write a program, run it, judge it, keep it or try again, and mend what is broken."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Protocol

from hewer.core import items, rules
from hewer.core.errors import HewerError, SetupError
from hewer.core.percept import Percept
from hewer.lifelong import chores, facts
from hewer.lifelong.curriculum import Curriculum, Progress
from hewer.lifelong.mind import Assignment, Feedback, Mind, Situation, Task, Verdict
from hewer.llm.client import NoAnswer
from hewer.llm.reasoning import without_thinking
from hewer.programs import embedding
from hewer.programs.library import Library, Skill, ranked
from hewer.programs.queries import blocks_shown
from hewer.programs.repair import Lookup, broken, fix_of
from hewer.programs.sandbox import Attempt, Callee
from hewer.programs.source import Program, program_in

_CHORE_PAUSE = 5


class Played(NamedTuple):
    attempts: list[Attempt]
    ending: Attempt
    printed: str
    held: list[str]
    """The items that the HUD showed on the way."""
    done: bool | None
    """The world's verdict on the task, if it can give one."""


class Life(Protocol):
    """The player in its world. It is all that the learner can touch."""

    now: Percept
    can_rehearse: bool

    def read(self, text: str) -> Task: ...

    def play(self, program: Program, task: Task, skills: Lookup) -> Played: ...

    def rehearse(self, program: Program, task: Task, skills: Lookup) -> Played:
        """Play in a copy of the world as it was before the latest `play`."""


@dataclass(frozen=True)
class Method:
    rounds: int = 4
    library: bool = True
    curriculum: bool = True
    critic: bool = True
    tasks: tuple[str, ...] = ()
    seed: int = 0


class Learner:
    def __init__(self, life: Life, mind: Mind, library: Library, method: Method, progress: Progress) -> None:
        self._life, self._mind, self._library, self._method, self.progress = life, mind, library, method, progress
        known = library if method.library else None
        self._curriculum = Curriculum(progress, mind, life.read, known, embedding.embed)
        self._skills: Lookup = library.callee if method.library else lambda _: None
        self._hold(life.now.inventory)

    def _hold(self, shown: Any) -> None:
        self.progress.held = list(dict.fromkeys([*self.progress.held, *shown]))

    def _situation(self) -> Situation:
        now = self._life.now
        near, worn = blocks_shown(now), now.obs["item_ids"][items.SLOTS :].tolist()
        self._curriculum.saw(near)
        mobs = [seen.kind for seen in sorted(now.entities, key=lambda seen: seen.distance) if seen.kind != "item"]
        equipment = [item for item in (now.held, *(rules.ITEMS[n] for n in worn)) if item != "air"]
        vitals = (now.biome, now.time, now.health, now.food, now.cell, equipment, now.inventory)
        return Situation(*vitals, near, self.progress.seen[len(near) :], list(dict.fromkeys(mobs)))

    def _settle_task(self, now: Situation) -> bool:
        """Have a task in hand that is not to be split further. Returns False when the user's own have run out."""
        past, method, curriculum = self.progress, self._method, self._curriculum
        while True:
            if past.agenda:
                if curriculum.needless(now):
                    past.agenda.pop()
                elif not (method.curriculum and curriculum.split(now)):
                    return True
            elif method.tasks:
                if past.given == len(method.tasks):
                    return False
                curriculum.begin(method.tasks[past.given], "user")
                past.given += 1
            elif method.curriculum:
                curriculum.propose(now)
            else:
                curriculum.draw(method.seed, now)

    def iterate(self, last_chore: int) -> dict[str, Any] | None:
        """One round of one task, as a row for the log; None if there are no more tasks."""
        past, now = self.progress, self._situation()
        if past.iteration - last_chore >= _CHORE_PAUSE and (chore := chores.chore(self._life.now)):
            played = self._life.play(chore, Task(chores.TASK), self._skills)
            self._hold(played.held)
            row = {"task": chores.TASK, "by": "chore", "round": 1, "code": chore.code, "error": played.ending.reason}
            row |= {"success": not played.ending.reason, "world": None, "critic": None, "changes": []}
        elif self._settle_task(now):
            row = self._attempt(past.agenda[-1], now)
        else:
            return None
        past.iteration += 1
        return {"iteration": past.iteration, **row, "skills": len(self._library), "calls": self._mind.account()}

    def _assignment(self, task: Task, now: Situation, last: Feedback | None) -> Assignment:
        own = [found for item in task.items if (found := facts.fact(item))]
        needed = list(dict.fromkeys(need.item for fact in own for need in fact.needs))
        skills: list[Skill] = []
        if self._method.library:
            skills = self._library.search(" ".join([task.text, *([last.error, last.critique] if last else [])]))
            skills += filter(None, map(self._library.giving, needed))
        return Assignment(task, now, [*own, *filter(None, map(facts.fact, needed))], ranked(skills), last)

    def _attempt(self, entry: dict[str, Any], before: Situation) -> dict[str, Any]:
        task, method, changes = self._life.read(entry["text"]), self._method, []
        entry["round"] += 1
        assignment = self._assignment(task, before, entry["feedback"] and Feedback(**entry["feedback"]))
        reply, program, played = "", None, None
        try:
            program = program_in(reply := self._mind.write(assignment))
            if program.needs_arguments:
                raise HewerError(f"give every parameter of {program.name} a default, so that it can be called")
            played = self._life.play(program, task, self._skills)
        except (HewerError, NoAnswer) as error:
            if isinstance(error, HewerError) and type(error) is not HewerError:
                raise
            feedback = Feedback(without_thinking(reply)[-2000:], str(error))
        verdict, success = None, False
        if program and played:
            self._hold(played.held)
            after = self._situation()
            gained = {item: n - before.inventory.get(item, 0) for item, n in after.inventory.items()}
            gained = {item: n for item, n in gained.items() if n > 0}
            feedback = Feedback(program.code, played.ending.reason, played.printed, gained)
            if method.critic:
                with suppress(NoAnswer):
                    verdict = self._mind.judge(task, after, feedback)
                feedback = replace(feedback, critique=verdict.critique if verdict else "")
            success = self._decide(played, verdict)
            changes = self._learn(program, task, played, success, after) if method.library else []
        row = {"task": task.text, "by": entry["by"], "round": entry["round"], **asdict(feedback), "success": success}
        row |= {"world": played and played.done, "critic": verdict and verdict.success, "changes": changes}
        entry["feedback"] = asdict(feedback)
        if success:
            self._curriculum.succeeded()
        elif entry["round"] >= method.rounds:
            self._curriculum.failed()
        return row

    def _decide(self, played: Played, verdict: Verdict | None) -> bool:
        if not self._method.critic:
            return not played.ending.reason
        return bool(verdict and verdict.success) if played.done is None else played.done

    def _learn(self, program: Program, task: Task, played: Played, success: bool, now: Situation) -> list[str]:
        library, attempts, changes = self._library, played.attempts, []
        # A program that had nothing to do, or that reached the goal and then went wrong, has not been verified.
        sound = played.ending.result == "succeeded" or (played.ending.result in ("failed", "unmet") and played.done)
        if success and sound:
            fact = facts.fact(task.item) if task.item else None
            about = program.doc or (f"Get {fact}" if fact else task.text)
            skill = library.add(program, about, task.item, self._mind.name)
            attempts = [*attempts[:-1], played.ending._replace(version=skill.version, result="succeeded", reason="")]
            changes.append(f"kept {skill.name}, version {skill.version}")
        changes += library.record(attempts)
        for skill, error in broken(library, attempts):
            changes.append(self._repair(skill, error, now, lambda skills: self._life.rehearse(program, task, skills)))
        return changes

    def _repair(self, skill: Skill, error: str, now: Situation, rehearse: Callable[[Lookup], Played]) -> str:
        task = self._life.read(f"get {skill.gives}") if skill.gives else Task(skill.description)
        assignment = replace(self._assignment(task, now, Feedback(skill.code, error)), repair=True)
        try:
            fix = fix_of(skill, self._mind.write(assignment))
        except SetupError:
            raise
        except (HewerError, NoAnswer) as cause:
            return f"no fix for {skill.name}: {cause}"
        state = "trial"
        if self._life.can_rehearse:
            played = rehearse(lambda name: Callee(fix) if name == skill.name else self._skills(name))
            results = {attempt.result for attempt in played.attempts[:-1] if attempt.name == skill.name}
            passed = "succeeded" in results and results <= {"succeeded", "idle"} and played.done is not False
            state = "verified" if passed else "rejected"
        self._library.add(fix, skill.description, skill.gives, self._mind.name, state)
        return f"a fix of {skill.name} is " + {"trial": "on trial"}.get(state, f"{state} from the snapshot")
