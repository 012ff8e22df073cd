"""The learner's player in its world: it plays programs, and checks tasks against the world itself."""

import re
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import gymnasium as gym

import hewer
from hewer.agent.clock import Clock
from hewer.core import rules
from hewer.core.percept import Percept
from hewer.envs.env import base_of
from hewer.envs.replay import Replay
from hewer.envs.tasks.goal_parser import read, read_goal
from hewer.eval.explore.config import Exploration
from hewer.eval.verdicts import verdict
from hewer.lifelong.learner import Played
from hewer.lifelong.mind import Task
from hewer.planners.program import ProgramPlanner
from hewer.programs.repair import Lookup
from hewer.programs.sandbox import Callee, Execution, Limits
from hewer.programs.source import Program
from hewer.wrappers import Record

_TRACK_EVERY = 100


@lru_cache(maxsize=4096)
def read_task(text: str) -> Task:
    # The learner's own tasks name an item as the game does, so "get 3 stone" leaves no doubt here.
    own = re.fullmatch(r"get (?:([1-9][0-9]{0,8}) )?(\w+)", text)
    if own and (own[2] in rules.DATA["items"] or own[2] in rules.GROUPS):
        return Task(text, {own[2]: int(own[1] or 1)})
    stages = read_goal(text)
    return Task(text, stages[0]["items"] if len(stages) == 1 and not stages[0]["home"] else {})


def targets(task: Task, inventory: dict[str, int]) -> dict[str, int]:
    """How many of each item must be held at the end. To craft or mine what is held already is to get as many more."""
    wanted = dict(task.items)
    for wish in read(task.text).wishes:
        held = rules.count(inventory, wish.item)
        if wish.adds and wish.item in wanted and held >= wish.n:
            wanted[wish.item] += held
    return wanted


class ProgramExecutor:
    """Each program starts with a fresh agent and the controller's notes, so a resumed run goes on as it would have."""

    read = staticmethod(read_task)

    def __init__(self, config: Exploration) -> None:
        self._config = config
        env = gym.make(config.env.id, **config.env.arguments() | {"max_ticks": None})
        self.base = base_of(env)
        self.can_rehearse = self.base.backend == "sim"
        self._recorder = Record(env, snapshot_every=2**31) if self.can_rehearse and config.replays else None
        self.env = self._recorder or env
        self._planner = ProgramPlanner(config.upkeep)
        clock = Clock("realtime", paced=False) if self.base.live else "paused"
        spaces = (env.observation_space, env.action_space)
        self.agent = hewer.make_agent(*spaces, self._planner, config.controller, config.safety, clock)
        self.notes: dict[str, Any] = {}
        self.snapshot: bytes | None = None
        self.take_record()

    def begin(self, snapshot: bytes | None = None, notes: dict[str, Any] | None = None) -> None:
        obs, info = self.env.reset(seed=self._config.seed, options={"snapshot": snapshot} if snapshot else None)
        self.now, self._mission, self.notes = Percept(obs), replace(info["mission"], survive=False), notes or {}
        self.snapshot = snapshot or (self.base.snapshot() if self.can_rehearse else None)

    def take_record(self) -> tuple[dict[str, Any], Replay | None]:
        """What the world shows of all that has been played since this was last asked."""
        record, replay = getattr(self, "_record", {}), getattr(self, "_replay", None)
        self._record: dict[str, Any] = {"ticks": 0, "items": [], "track": [], "options": [], "death": None}
        self._replay: Replay | None = None
        return record, replay

    def _refuse(self, option: Any) -> str | None:
        able = getattr(self.agent.controller, "options", (option.name,))
        return self.agent.cannot(option) if option.name in able else f"the controller cannot {option.name}"

    def play(self, program: Program, task: Task, skills: Lookup) -> Played:
        agent, truth, record = self.agent, self.base.truth, self._record
        self._before = (self.snapshot, self.notes)
        if self.snapshot:
            self.begin(*self._before)
        agent.reset(self._mission)
        wanted = targets(task, truth.inventory)
        getattr(agent.controller, "load_state_dict", dict)(self.notes)
        limits, arguments = Limits(**self._config.limits.model_dump()), program.arguments_for(task.n)
        execution = Execution(Callee(program), arguments, self._mission, skills, self._refuse, limits)
        self._planner.execution = execution
        obs, shown, held, stop, checked = self.base.observe(), None, dict[str, int](), "", 0
        while not (stop or agent.done):
            now = agent.look(obs)
            if now.inventory is not shown:
                shown = now.inventory
                held |= shown
                record["items"] += [item for item in truth.inventory if item not in record["items"]]
            if now.tick % _TRACK_EVERY == 0:
                record["track"].append([round(truth.pos[0]), round(truth.pos[2])])
            action = agent.move()
            for row in agent.decisions[checked:]:
                record["options"].append(row | {"verdict": verdict(row["claim"], truth)})
            checked = len(agent.decisions)
            if self._recorder:
                self._recorder.caption = f"{task.text}: {agent.caption}"
            obs, _, _, _, info = self.env.step(action)
            record["ticks"] += 1
            stop = info.get("stop_reason", "")
        died = stop.startswith("death")
        execution.close(f"the player died ({stop.partition(': ')[2]})" if died else stop or agent.stop_reason)
        done = not died and all(rules.count(truth.inventory, item) >= n for item, n in wanted.items())
        record |= {"inventory": truth.inventory, "death": stop if died else None}
        record["items"] += [item for item in truth.inventory if item not in record["items"]]
        self._replay = self._recorder.replay() if self._recorder else None
        self._carry_on(stop)
        assert execution.ending is not None
        held |= self.now.inventory
        return Played(execution.attempts, execution.ending, execution.printed, [*held], done if task.items else None)

    def _carry_on(self, stop: str) -> None:
        self.notes = {} if stop else getattr(self.agent.controller, "state_dict", dict)()
        if not self.can_rehearse and stop:
            self.begin()  # a real game respawns the player, or is started again
            return
        if stop:
            self.base.respawn()
        self.now, self.snapshot = Percept(self.base.observe()), self.base.snapshot() if self.can_rehearse else None

    @cached_property
    def _understudy(self) -> "ProgramExecutor":
        return ProgramExecutor(self._config.model_copy(update={"replays": False}))

    def rehearse(self, program: Program, task: Task, skills: Lookup) -> Played:
        self._understudy.begin(*self._before)
        self._understudy.take_record()
        return self._understudy.play(program, task, skills)
