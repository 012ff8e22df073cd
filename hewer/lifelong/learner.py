"""The loop: take a task, write a program, run it, judge it, keep it or try again, and mend what is broken."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Protocol

from hewer.core import items, rules
from hewer.core.errors import HewerError, SetupError
from hewer.core.percept import Percept
from hewer.lifelong import chores, facts
from hewer.lifelong.curriculum import Curriculum, Progress
from hewer.lifelong.mind import Feedback, LearningTask, Mind, PlayerState, ProgramRequest, Verdict
from hewer.llm.client import NoAnswer
from hewer.llm.reasoning import without_thinking
from hewer.programs import embedding
from hewer.programs.library import Library, Skill, ranked
from hewer.programs.queries import blocks_shown
from hewer.programs.repair import Lookup, broken, fix_of
from hewer.programs.sandbox import Attempt, Callee
from hewer.programs.source import Program, program_in

_CHORE_PAUSE = 5
_MOST_STEPS = 4
"""Of a task in several steps, so many have skills looked up for them."""


class ProgramResult(NamedTuple):
    """What came of running a program."""

    attempts: list[Attempt]
    ending: Attempt
    printed: str
    held: list[str]
    """The items that the HUD showed on the way."""
    done: bool | None
    """The world's verdict on the task, if it can give one."""
    outcomes: Sequence[str] = ()
    """What each option did, in the text interface's words."""
    judged_as: str | None = None
    """What the world checked, in plain English."""
    not_judged: str | None = None
    """Why it could give no verdict."""


class Executor(Protocol):
    """Runs programs in the world. It is all that the learner can touch."""

    now: Percept
    can_rehearse: bool

    def read(self, text: str) -> LearningTask:
        """A task from its words, with what the world can check of it."""

    def state_text(self) -> str:
        """The text interface's account of `now`."""

    def play(self, program: Program, task: LearningTask, skills: Lookup) -> ProgramResult:
        """Run a program to its end."""

    def rehearse(self, program: Program, task: LearningTask, skills: Lookup) -> ProgramResult:
        """Play in a copy of the world as it was before the latest `play`."""


@dataclass(frozen=True)
class LearnerSettings:
    """The keys of an exploration's config that the learner reads."""

    rounds: int
    library: bool
    curriculum: bool
    critic: bool
    tasks: tuple[str, ...]
    seed: int


class Learner:
    """Learns skills, one iteration at a time.

    Args:
        executor: What runs its programs.
        mind: What proposes, writes and judges.
        library: Where its skills are kept.
        settings: Its number of rounds, its ablations and any tasks of the user's.
        progress: How far it has come, which is changed in place.
    """

    def __init__(
        self, executor: Executor, mind: Mind, library: Library, settings: LearnerSettings, progress: Progress
    ) -> None:
        self._executor = executor
        self._mind = mind
        self._library = library
        self._settings = settings
        self.progress = progress
        known = library if settings.library else None
        self._curriculum = Curriculum(progress, mind, executor.read, known, embedding.embed)
        self._skills: Lookup = library.callee if settings.library else lambda _: None
        self._note_held(executor.now.inventory)

    def _note_held(self, shown: Iterable[str]) -> None:
        self.progress.held = list(dict.fromkeys([*self.progress.held, *shown]))

    def _situation(self) -> PlayerState:
        now = self._executor.now
        near = blocks_shown(now)
        worn = now.obs["item_ids"][items.SLOTS :].tolist()
        self._curriculum.saw(near)
        mobs = [seen.kind for seen in sorted(now.entities, key=lambda seen: seen.distance) if seen.kind != "item"]
        equipment = [item for item in (now.held, *(rules.ITEMS[n] for n in worn)) if item != "air"]
        return PlayerState(
            biome=now.biome,
            time=now.time,
            health=now.health,
            food=now.food,
            position=now.cell,
            equipment=equipment,
            inventory=now.inventory,
            blocks=near,
            earlier_blocks=self.progress.seen[len(near) :],
            entities=list(dict.fromkeys(mobs)),
            text=self._executor.state_text(),
        )

    def _settle_task(self, now: PlayerState) -> bool:
        """Have a task in hand that is not to be split further. Returns False when the user's own have run out."""
        progress = self.progress
        settings = self._settings
        curriculum = self._curriculum
        while True:
            if progress.agenda:
                if curriculum.needless(now):
                    progress.agenda.pop()
                elif not (settings.curriculum and curriculum.split(now)):
                    return True
            elif settings.tasks:
                if progress.given == len(settings.tasks):
                    return False
                curriculum.begin(settings.tasks[progress.given], "user")
                progress.given += 1
            elif settings.curriculum:
                curriculum.propose(now)
            else:
                curriculum.draw(settings.seed, now)

    def iterate(self, last_chore: int) -> dict[str, Any] | None:
        """Play one round of one task.

        Args:
            last_chore: The iteration in which spare items were last put away.

        Returns:
            A row for the log, or None if there are no more tasks.

        Raises:
            NoAnswer: If the mind can propose no task.
        """
        progress = self.progress
        now = self._situation()
        if progress.iteration - last_chore >= _CHORE_PAUSE and (chore := chores.chore(self._executor.now)):
            played = self._executor.play(chore, LearningTask(chores.TASK), self._skills)
            self._note_held(played.held)
            row = {"task": chores.TASK, "by": "chore", "round": 1, "code": chore.code, "error": played.ending.reason}
            row |= {"success": not played.ending.reason, "world": None, "critic": None, "changes": []}
        elif self._settle_task(now):
            row = self._attempt(progress.agenda[-1], now)
        else:
            return None
        progress.iteration += 1
        return {
            "iteration": progress.iteration,
            **row,
            "skills": len(self._library),
            "calls": [],
            **self._mind.log_fields(),
        }

    def _program_request(self, task: LearningTask, now: PlayerState, last: Feedback | None) -> ProgramRequest:
        own = [found for item in task.items if (found := facts.fact(item))]
        needed = list(dict.fromkeys([*(need.item for fact in own for need in fact.needs), *task.uses]))
        skills: list[Skill] = []
        if self._settings.library:
            skills = self._library.search(" ".join([task.text, *([last.error, last.critique] if last else [])]))
            if len(steps := re.split(r",? then ", task.text)) > 1:
                skills += [skill for step in steps[:_MOST_STEPS] for skill in self._library.search(step, 2)]
            skills += filter(None, map(self._library.giving, needed))
        return ProgramRequest(task, now, [*own, *filter(None, map(facts.fact, needed))], ranked(skills), last)

    def _attempt(self, entry: dict[str, Any], before: PlayerState) -> dict[str, Any]:
        task = self._executor.read(entry["text"])
        settings = self._settings
        entry["round"] += 1
        request = self._program_request(task, before, entry["feedback"] and Feedback(**entry["feedback"]))
        reply = ""
        program = None
        played = None
        try:
            reply = self._mind.write(request)
            program = program_in(reply)
            if program.needs_arguments:
                raise HewerError(f"give every parameter of {program.name} a default, so that it can be called")
            played = self._executor.play(program, task, self._skills)
        except (HewerError, NoAnswer) as error:
            if isinstance(error, HewerError) and type(error) is not HewerError:
                raise
            feedback = Feedback(without_thinking(reply)[-2000:], str(error))
        verdict = None
        success = False
        changes: list[str] = []
        if program and played:
            self._note_held(played.held)
            after = self._situation()
            gained = {item: n - before.inventory.get(item, 0) for item, n in after.inventory.items()}
            gained = {item: n for item, n in gained.items() if n > 0}
            feedback = Feedback(program.code, played.ending.reason, played.printed, gained, outcomes=played.outcomes)
            if settings.critic:
                with suppress(NoAnswer):
                    verdict = self._mind.judge(task, after, feedback)
                feedback = replace(feedback, critique=verdict.critique if verdict else "")
            success = self._decide(played, verdict)
            changes = self._learn(program, task, played, success, after) if settings.library else []
        row = {"task": task.text, "by": entry["by"], "round": entry["round"], **asdict(feedback), "success": success}
        row |= {"world": played and played.done, "critic": verdict and verdict.success, "changes": changes}
        row |= {"judged_as": played and played.judged_as, "not_judged": played and played.not_judged}
        row["deed"] = not task.items
        entry["feedback"] = asdict(feedback)
        if success:
            self._curriculum.succeeded()
        elif entry["round"] >= settings.rounds:
            self._curriculum.failed()
        return row

    def _decide(self, played: ProgramResult, verdict: Verdict | None) -> bool:
        if not self._settings.critic:
            return not played.ending.reason
        return bool(verdict and verdict.success) if played.done is None else played.done

    def _learn(
        self, program: Program, task: LearningTask, played: ProgramResult, success: bool, now: PlayerState
    ) -> list[str]:
        library = self._library
        attempts = played.attempts
        changes = []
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
            changes.append(
                self._repair(skill, error, now, lambda skills: self._executor.rehearse(program, task, skills))
            )
        return changes

    def _repair(self, skill: Skill, error: str, now: PlayerState, rehearse: Callable[[Lookup], ProgramResult]) -> str:
        task = self._executor.read(f"get {skill.gives}") if skill.gives else LearningTask(skill.description)
        request = replace(self._program_request(task, now, Feedback(skill.code, error)), repair=True)
        try:
            fix = fix_of(skill, self._mind.write(request))
        except SetupError:
            raise
        except (HewerError, NoAnswer) as cause:
            return f"no fix for {skill.name}: {cause}"
        state = "trial"
        if self._executor.can_rehearse:
            played = rehearse(lambda name: Callee(fix) if name == skill.name else self._skills(name))
            results = {attempt.result for attempt in played.attempts[:-1] if attempt.name == skill.name}
            passed = "succeeded" in results and results <= {"succeeded", "idle"} and played.done is not False
            state = "verified" if passed else "rejected"
        self._library.add(fix, skill.description, skill.gives, self._mind.name, state)
        return f"a fix of {skill.name} is " + ("on trial" if state == "trial" else f"{state} from the snapshot")
