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
from hewer.envs.env import base_of
from hewer.envs.replay import Replay
from hewer.envs.tasks.goals import items_to_hold
from hewer.eval.explore.config import Exploration
from hewer.eval.ticks import checked_step, with_verdicts
from hewer.lifelong.learner import ProgramResult
from hewer.lifelong.mind import LearningTask
from hewer.planners.program import ProgramPlanner
from hewer.programs.repair import Lookup
from hewer.programs.sandbox import Callee, Execution
from hewer.programs.source import Program
from hewer.storage.jsonl import Row
from hewer.wrappers import Record

_TRACK_EVERY = 100


@lru_cache(maxsize=4096)
def read_task(text: str) -> LearningTask:
    """A task from its words, with its items if holding them is all that it asks."""
    # The learner's own tasks name an item as the game does, so "get 3 stone" leaves no doubt here.
    own = re.fullmatch(r"get (?:([1-9][0-9]{0,8}) )?(\w+)", text)
    if own and (own[2] in rules.DATA["items"] or own[2] in rules.GROUPS):
        return LearningTask(text, {own[2]: int(own[1] or 1)})
    return LearningTask(text, items_to_hold(text, {}))


def targets(task: LearningTask, inventory: dict[str, int]) -> dict[str, int]:
    """How many of each item must be held at the end. To craft or mine what is held already is to get as many more."""
    anew = items_to_hold(task.text, inventory)
    return {item: anew.get(item, n) if rules.count(inventory, item) >= n else n for item, n in task.items.items()}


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

    def _refuse(self, option: Option) -> str | None:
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
        execution = Execution(Callee(program), arguments, self._mission, skills, self._refuse, self._config.limits)
        self._planner.execution = execution
        try:
            stop, held = self._play_ticks(task)
        except SetupError as fault:
            execution.close(str(fault))  # which gives its sandboxes back
            raise

        died = stop.startswith("death")
        reason = f"the player died ({stop.partition(': ')[2]})" if died else stop or self.agent.stop_reason
        execution.close(reason or "")
        assert execution.ending is not None
        done = not died and all(rules.count(truth.inventory, item) >= n for item, n in wanted.items())
        self._record |= {"inventory": truth.inventory, "death": stop if died else None}
        self._note_items()
        self._replay = self._recorder.replay() if self._recorder else None
        self._carry_on(stop)
        held |= self.now.inventory
        verdict = done if task.items else None
        return ProgramResult(execution.attempts, execution.ending, execution.printed, list(held), verdict)

    def _play_ticks(self, task: LearningTask) -> tuple[str, dict[str, int]]:
        """Returns why the env stopped, if it did, and every item that the HUD showed on the way."""
        agent = self.agent
        truth = self.base.truth
        obs = self.base.observe()
        held: dict[str, int] = {}
        shown = None
        judged = 0
        stop = ""
        while not (stop or agent.done):
            now = agent.look(obs)
            if now.inventory is not shown:
                shown = now.inventory
                held |= shown
                self._note_items()
            if now.tick % _TRACK_EVERY == 0:
                self._record["track"].append([round(truth.pos[0]), round(truth.pos[2])])
            action = agent.move()
            self._record["options"] += with_verdicts(agent.decisions[judged:], truth)
            judged = len(agent.decisions)
            if self._recorder:
                self._recorder.caption = f"{task.text}: {agent.caption}"
            obs, *_, info = checked_step(self.env, action)
            self._record["ticks"] += 1
            stop = info.get("stop_reason", "")
        return stop, held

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
