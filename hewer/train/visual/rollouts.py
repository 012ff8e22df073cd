"""Many worlds played at once by one policy, so that its network runs in batches."""

from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch

import hewer
from hewer.core.action import NOOP, Action
from hewer.core.options import Collect, Option, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import Planner
from hewer.envs.env import base_of
from hewer.policies.skills.cues import Cue
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.visual.controller import TEMPERATURE, inputs_of
from hewer.policies.visual.heads import action_of, draw
from hewer.policies.visual.small import Inputs, Shape, SmallPolicy
from hewer.policies.visual.transformer import Past, State
from hewer.train.visual.drills import Drill

FIRST_SEED = 2_000_000
CHECK_SEED = 1_000_000_000
"""Worlds to learn in are drawn from between these. Training is checked on those from the second on."""
_UNENDING: dict[str, Any] = {"Treechop": {"logs": 2000}, "Obtain": {"item": "diamond_block"}}


class ListPlanner(Planner):
    """Chooses some options in order, whatever comes of them."""

    may_block = False

    def __init__(self, options: Sequence[Option]) -> None:
        self._options = iter(options)

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        return next(self._options, None)


class CueRelay(SkillController):
    """Gives the sequencer's commands, and keeps each cue for someone else to perform."""

    may_block = False
    latest: Action | Cue = NOOP

    def act(self, now: Percept) -> Action:
        self.latest = self.step(now)
        return NOOP

    def take(self) -> Action | Cue:
        latest = self.latest
        self.latest = NOOP
        return latest


class RolloutWorld:
    """One world, in which drills are played one after another."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.fresh = True
        self.over = True
        self._envs: dict[str, gym.Env] = {}

    def env_for(self, task: str) -> gym.Env:
        if task not in self._envs:
            self._envs[task] = gym.make(f"hewer/{task}-v0", obs=self.shape.obs, size=self.shape.size, **_UNENDING[task])
        return self._envs[task]

    def begin(self, drill: Drill, seed: int) -> None:
        self.play(self.env_for(drill.task), ListPlanner(drill.options), seed, drill.ticks, drill.start)

    def play(self, env: gym.Env, planner: Planner, seed: int, ticks: float = np.inf, start: Any = None) -> None:
        self.env = base_of(env)
        self.relay = CueRelay()
        self._ticks_left = ticks
        spaces = self.env.observation_space, self.env.action_space
        self.agent = hewer.make_agent(*spaces, planner, self.relay, {"response": "off"})
        self.obs, info = self.env.reset(seed=seed, options=start)
        self.agent.reset(info["mission"])
        self.fresh = True
        self.over = False
        self.reward = 0.0

    def next_cue(self) -> tuple[Percept, Cue] | None:
        """Play on through any commands, to the next tick that is the policy's; None if the drill ends first."""
        while not self.over:
            now = self.agent.look(self.obs)
            self.agent.move()
            if isinstance(step := self.relay.take(), Cue):
                return now, step
            self.step(step)
        return None

    def step(self, action: Action) -> None:
        self.obs, reward, terminated, self.truncated, _ = self.env.step(action)
        self.reward += reward
        self._ticks_left -= 1
        self.over = terminated or self.truncated or self.agent.done or self._ticks_left <= 0


class Student:
    """A policy that acts in many worlds at once, with its memory of each."""

    def __init__(self, policy: SmallPolicy, worlds: Sequence[RolloutWorld], random: np.random.Generator) -> None:
        self.policy = policy
        self.worlds = worlds
        self._random = random
        self._state: State = tuple(Past(*(part.clone() for part in past)) for past in policy.initial_state(len(worlds)))

    @torch.no_grad()
    def act(self, cued: dict[int, tuple[Percept, Cue]]) -> list[Action]:
        rows = list(cued)
        device = self.policy.norm.weight.device
        inputs = inputs_of(self.policy.shape, list(cued.values()))
        first = torch.tensor([[self.worlds[row].fresh] for row in rows], device=device)
        state = tuple(Past(*(part[rows] for part in past)) for past in self._state)
        out, after = self.policy(Inputs(*(part.to(device) for part in inputs)), first, state)
        for whole, part in zip(_tensors(self._state), _tensors(after), strict=True):
            whole[rows] = part
        for row in rows:
            self.worlds[row].fresh = False
        return [action_of(indices) for indices in draw(out, self._random, TEMPERATURE)]


def _tensors(state: State) -> Iterator[Any]:
    return (part for past in state for part in past)


def logs_chopped(policy: SmallPolicy, seeds: Sequence[int], ticks: int) -> list[float]:
    """How many logs a policy chops within `ticks`, in the Treechop world of each seed."""
    totals = []
    for first in range(0, len(seeds), 32):
        worlds = [RolloutWorld(policy.shape) for _ in seeds[first : first + 32]]
        for world, seed in zip(worlds, seeds[first:], strict=False):
            world.begin(Drill("Treechop", [Collect("log", 2000)], ticks), seed)
        student = Student(policy, worlds, np.random.default_rng(seeds[first]))
        while cued := {row: tick for row, world in enumerate(worlds) if (tick := world.next_cue())}:
            for row, action in zip(cued, student.act(cued), strict=True):
                worlds[row].step(action)
        totals += [world.reward for world in worlds]
    return totals


def evaluate_policy(policy: SmallPolicy, worlds: int, ticks: int) -> dict[str, float]:
    """The figure that ends a round: the mean logs chopped in some worlds that are never learned from."""
    logs = logs_chopped(policy, range(CHECK_SEED, CHECK_SEED + worlds), ticks)
    return {"treechop_logs": round(float(np.mean(logs)), 2)} if worlds else {}
