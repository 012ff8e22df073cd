"""A policy that is being trained, acting in a batch of worlds with one forward pass for them all."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np
import torch

from hewer.core.action import Action
from hewer.core.options import Collect
from hewer.envs.vector import HewerVectorEnv
from hewer.policies.visual.controller import TEMPERATURE
from hewer.policies.visual.heads import action_of, draw
from hewer.policies.visual.numpy_inference import NumpyPolicy, Recollection, draw_choices
from hewer.policies.visual.small import Inputs, SmallPolicy
from hewer.train.visual.drills import unending
from hewer.train.visual.rollouts import CHECK_SEED, Assignment, ListPlanner, Player, Rollouts, batch_settings

_CHECKED_AT_ONCE = 32


def on_the_cpu(policy: SmallPolicy) -> bool:
    """Whether a policy is to act through `numpy_inference`, and not through PyTorch."""
    return policy.norm.weight.is_cpu


def as_tensors(inputs: Inputs, policy: SmallPolicy) -> Inputs:
    """On a policy's device. Frames that are there already are not copied."""
    return Inputs(*(torch.as_tensor(part, device=policy.norm.weight.device) for part in inputs))


class Student:
    """Has a memory of each world's episode. The policy's weights must not change while it is in use."""

    def __init__(self, policy: SmallPolicy, worlds: int, random: np.random.Generator) -> None:
        self._policy = policy
        self._random = random
        self._compiled = NumpyPolicy(policy) if on_the_cpu(policy) else None
        self._memories = [Recollection(policy.shape) for _ in range(worlds)]
        self._state = policy.initial_state(worlds)

    def act(self, inputs: Inputs, players: Sequence[Player]) -> list[Action]:
        """An action for each world, from what `Rollouts.inputs` gives."""
        first = [player.cued == 1 for player in players]
        if self._compiled is None:
            drawn = self._draw_in_torch(inputs, first)
        else:
            for row in np.flatnonzero(first):
                self._memories[row] = Recollection(self._policy.shape)
            arrays: Any = inputs
            heads = self._compiled.logits(arrays.image, arrays.cue, arrays.hud, self._memories)
            drawn = draw_choices(heads, self._random.random((2, len(first))).T, TEMPERATURE)
            for memory in self._memories:
                memory.advance()
        return [action_of(indices) for indices in drawn.tolist()]

    @torch.no_grad()
    def _draw_in_torch(self, inputs: Inputs, first: list[bool]) -> np.ndarray:
        steps = Inputs(*(part[:, None] for part in as_tensors(inputs, self._policy)))
        out, self._state = self._policy(steps, torch.tensor(first, device=steps.cue.device)[:, None], self._state)
        return draw(out, self._random, TEMPERATURE)


def _logs_in_one_batch(policy: SmallPolicy, seeds: Sequence[int], ticks: int) -> list[float]:
    with closing(HewerVectorEnv(len(seeds), unending("Treechop"), **batch_settings(policy.shape))) as envs:
        rollouts = Rollouts(envs, policy.shape)
        rollouts.begin(lambda row: Assignment(ListPlanner([Collect("log", 2000)]), seeds[row], ticks), again=False)
        student = Student(policy, len(seeds), np.random.default_rng(seeds[0]))
        while not all(player.over for player in rollouts.players):
            rollouts.step(student.act(rollouts.inputs(), rollouts.players))
        return [player.reward for player in rollouts.players]


def logs_chopped(policy: SmallPolicy, seeds: Sequence[int], ticks: int) -> list[float]:
    """How many logs a policy chops within `ticks`, in the Treechop world of each seed."""
    batches = (seeds[first : first + _CHECKED_AT_ONCE] for first in range(0, len(seeds), _CHECKED_AT_ONCE))
    return [logs for batch in batches for logs in _logs_in_one_batch(policy, batch, ticks)]


def evaluate_policy(policy: SmallPolicy, worlds: int, ticks: int) -> dict[str, float]:
    """The figure that ends a round: the mean logs chopped in some worlds that are never learned from."""
    logs = logs_chopped(policy, range(CHECK_SEED, CHECK_SEED + worlds), ticks)
    return {"treechop_logs": round(float(np.mean(logs)), 2)} if worlds else {}
