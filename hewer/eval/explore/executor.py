"""The learner's player in its world: it plays programs, and checks tasks against the world itself."""

import re
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import hewer
from hewer.agent.clock import Clock
from hewer.core import rules
from hewer.core.errors import SetupError
from hewer.core.options import Option
from hewer.core.percept import Percept
from hewer.envs.backends.env import GameEnv
from hewer.envs.env import base_of
from hewer.envs.replay import Replay
from hewer.envs.tasks.goals import items_to_hold
from hewer.eval.explore.config import Exploration
from hewer.eval.side_task import NotJudged, SideTask, compiled
from hewer.eval.ticks import checked_step, with_verdicts
from hewer.lifelong.learner import ProgramResult
from hewer.lifelong.mind import LearningTask
from hewer.planners.program import ProgramPlanner
from hewer.programs.repair import Lookup
from hewer.programs.sandbox import Callee, Execution
from hewer.programs.source import Program
from hewer.storage.jsonl import Row
from hewer.text import TextInterface
from hewer.wrappers import Record

_TRACK_EVERY = 100
_FIRST_TOLD = 8
_LAST_TOLD = 24
"""Of a long program's outcomes, only the first and the last are kept."""


@lru_cache(maxsize=4096)
def read_task(text: str) -> LearningTask:
    """A task from its words, with its items if holding them is all that it asks, and otherwise its condition."""
    # The learner's own tasks name an item as the game does, so "get 3 stone" leaves no doubt here.
    own = re.fullmatch(r"get (?:([1-9][0-9]{0,8}) )?(\w+)", text)
    if own and (own[2] in rules.DATA["items"] or own[2] in rules.GROUPS):
        return LearningTask(text, {own[2]: int(own[1] or 1)})
    if items := items_to_hold(text, {}):
        return LearningTask(text, items)
    try:
        return LearningTask(text, condition=compiled(text, {}).definition.to_dict()["success"])
    except NotJudged:
        return LearningTask(text)


def targets(task: LearningTask, inventory: dict[str, int]) -> dict[str, int]:
    """How many of each item must be held at the end. To craft or mine what is held already is to get as many more."""
    anew = items_to_hold(task.text, inventory)
    return {item: anew.get(item, n) if rules.count(inventory, item) >= n else n for item, n in task.items.items()}


def _abridged(outcomes: list[str]) -> list[str]:
    left_out = len(outcomes) - _FIRST_TOLD - _LAST_TOLD
    if left_out <= 1:
        return outcomes
    return [*outcomes[:_FIRST_TOLD], f"({left_out} more are left out)", *outcomes[-_LAST_TOLD:]]


def _empty_record() -> Row:
    return {"ticks": 0, "items": [], "track": [], "options": [], "death": None}


class ProgramExecutor:
    """Runs the learner's programs in one world that never ends.

    Each program starts with a fresh agent and the controller's saved state, so a resumed run goes on as it would have.

    Args:
        config: The exploration's config. Its env and agent are made here.
    """

    read = staticmethod(read_task)

    def __init__(self, config: Exploration) -> None:
        self._config = config
        env = config.env.make(max_ticks=None)
        self.base = base_of(env)
        self.can_rehearse = self.base.backend == "sim"
        self._recorder = Record(env, snapshot_every=2**31) if self.can_rehearse and config.replays else None
        self.env = self._recorder or env
        self._planner = ProgramPlanner(config.upkeep)
        clock = Clock("realtime", paced=False) if self.base.live else "paused"
        self.agent = hewer.make_agent(
            env.observation_space, env.action_space, self._planner, config.controller, config.safety, clock
        )
        self._interface = TextInterface(self.agent.mode)
        self.controller_state: dict[str, Any] = {}
        self.snapshot: bytes | None = None
        """The world between two programs. A real game has none."""
        self._record = _empty_record()
        self._replay: Replay | None = None

    def begin(self, snapshot: bytes | None = None, controller_state: dict[str, Any] | None = None) -> None:
        """Start in a new world, or from a saved one."""
        obs, info = self.env.reset(seed=self._config.seed, options={"snapshot": snapshot} if snapshot else None)
        self.now = Percept(obs)
        self._mission = replace(info["mission"], survive=False)
        self.controller_state = controller_state or {}
        self.snapshot = snapshot or (self.base.snapshot() if self.can_rehearse else None)

    def take_record(self) -> tuple[Row, Replay | None]:
        """What the world shows of all that has been played since this was last called, and its replay."""
        taken = self._record, self._replay
        self._record = _empty_record()
        self._replay = None
        return taken

    def state_text(self) -> str:
        """The text interface's account of the latest observation alone, which a resumed run has too."""
        self._interface.reset(self._mission)
        self._interface.observe(self.now)
        return self._interface.state(with_goal=False)

    def _refuse(self, option: Option) -> str | None:
        if option.ends_episode:
            return "an exploration has no end to declare"
        if option.name not in self.agent.controller.options:
            return f"the controller cannot {option.name}"
        return self.agent.cannot(option)

    def play(self, program: Program, task: LearningTask, skills: Lookup) -> ProgramResult:
        """Run a program until it ends or the player dies.

        Raises:
            SetupError: If a real game crashes or is lost, which says nothing of the program.
        """
        truth = self.base.truth
        self._before = (self.snapshot, self.controller_state)
        if self.snapshot:
            self.begin(*self._before)
        self.agent.reset(self._mission)
        self.agent.controller.load_memory(self.controller_state)
        wanted = targets(task, truth.inventory)
        arguments = program.arguments_for(task.n)
        side_task, not_judged = self._side_task(task)
        self._interface.reset(self._mission)
        limits = self._config.limits
        memory = self._interface.memory
        execution = Execution(Callee(program), arguments, self._mission, skills, self._refuse, limits, memory)
        self._planner.execution = execution
        try:
            stop, held, outcomes = self._play_ticks(task, side_task)
        except SetupError as fault:
            execution.close(str(fault))  # which gives its sandboxes back
            raise

        died = stop.startswith("death")
        reason = f"the player died ({stop.partition(': ')[2]})" if died else stop or self.agent.stop_reason
        execution.close(reason or "")
        assert execution.ending is not None
        done = None
        judged_as = None
        if wanted:
            done = not died and all(rules.count(truth.inventory, item) >= n for item, n in wanted.items())
            judged_as = f"Won if at the end you hold {', '.join(f'{n} {item}' for item, n in wanted.items())}."
        elif side_task:
            done = side_task.won
            judged_as = side_task.definition.reading()
        self._record |= {"inventory": truth.inventory, "death": stop if died else None}
        self._note_items()
        self._replay = self._recorder.replay() if self._recorder else None
        self._carry_on(stop)
        held |= self.now.inventory
        return ProgramResult(
            attempts=execution.attempts,
            ending=execution.ending,
            printed=execution.printed,
            held=list(held),
            done=done,
            outcomes=_abridged(outcomes),
            judged_as=judged_as,
            not_judged=not_judged,
        )

    def _side_task(self, task: LearningTask) -> tuple[SideTask | None, str | None]:
        """The judge of a task that is not just items to hold, or else why it can have none."""
        if task.items:
            return None, None
        events = self.base.game.events if isinstance(self.base, GameEnv) else None
        try:
            return SideTask.in_words(task.text, self.base.truth, self._mission.home, events), None
        except NotJudged as why:
            return None, str(why)

    def _play_ticks(self, task: LearningTask, side_task: SideTask | None) -> tuple[str, dict[str, int], list[str]]:
        """Returns why the env stopped, if it did, every item that the HUD showed, and what each option did."""
        agent = self.agent
        truth = self.base.truth
        obs = self.base.observe()
        held: dict[str, int] = {}
        shown = None
        judged = 0
        stop = ""
        outcomes: list[str] = []
        told = None
        while not (stop or agent.done):
            now = agent.look(obs)
            self._interface.observe(now)
            if now.inventory is not shown:
                shown = now.inventory
                held |= shown
                self._note_items()
            if now.tick % _TRACK_EVERY == 0:
                self._record["track"].append([round(truth.pos[0]), round(truth.pos[2])])
            ended = [agent.last_outcome]
            action = agent.move()
            for outcome in (*ended, agent.last_outcome):  # the option that `move` starts may end at once
                if outcome and outcome is not told:
                    told = outcome
                    outcomes.append(self._interface.report(outcome))
            self._record["options"] += with_verdicts(agent.decisions[judged:], truth)
            judged = len(agent.decisions)
            if self._recorder:
                self._recorder.caption = f"{task.text}: {agent.caption}"
            obs, *_, info = checked_step(self.env, action)
            if side_task:
                side_task.update()
            self._record["ticks"] += 1
            stop = info.get("stop_reason", "")
        return stop, held, outcomes

    def _note_items(self) -> None:
        noted = self._record["items"]
        noted += [item for item in self.base.truth.inventory if item not in noted]

    def _carry_on(self, stop: str) -> None:
        self.controller_state = {} if stop else self.agent.controller.dump_memory()
        if not self.can_rehearse and stop:
            self.begin()  # a real game respawns the player, or is started again
            return
        if stop:
            self.base.respawn()
        self.now = Percept(self.base.observe())
        self.snapshot = self.base.snapshot() if self.can_rehearse else None

    @cached_property
    def _rehearser(self) -> "ProgramExecutor":
        return ProgramExecutor(self._config.model_copy(update={"replays": False}))

    def rehearse(self, program: Program, task: LearningTask, skills: Lookup) -> ProgramResult:
        """Run a program in a copy of the world as it was before the latest `play`."""
        self._rehearser.begin(*self._before)
        self._rehearser.take_record()
        return self._rehearser.play(program, task, skills)
