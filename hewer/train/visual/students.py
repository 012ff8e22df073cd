"""A policy that is being trained, acting in a batch of worlds with one forward pass for them all."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import torch

from hewer.core.options import Collect
from hewer.envs.vector import HewerVectorEnv
from hewer.policies.skills.memory.spatial import SpatialMemory
from hewer.policies.skills.moves import Move
from hewer.policies.skills.segmentation import target_kinds, true_maps
from hewer.policies.visual.network import STATE, GoalPolicy
from hewer.policies.visual.sampling import TEMPERATURE, draw_moves, noise_for
from hewer.train.checkpoint import mixed_precision
from hewer.train.visual.drills.drill import unending
from hewer.train.visual.rollouts import CHECK_SEED, Assignment, ListPlanner, Player, Rollouts, batch_settings

_CHECKED_AT_ONCE = 32
_SEEN_AT_ONCE = 24
"""On a CPU, more frames than this overflow the cache."""


@torch.no_grad()
def estimated_maps(
    policy: GoalPolicy, frames: Any, pitches: Sequence[float], targets: Sequence[tuple[str, ...]]
) -> np.ndarray:
    """What a policy's eyes make of some frames. Frames that are on its device already are not copied."""
    device = policy.eyes.last.weight.device
    told = np.array(pitches, np.float32) * policy.shape.hud
    parts = [torch.as_tensor(part, device=device) for part in (frames, told, np.array([*map(target_kinds, targets)]))]
    at_once = _SEEN_AT_ONCE if device.type == "cpu" else len(told)
    with mixed_precision(on_the_cpu=True):
        maps = [policy.eyes(*chunk) for chunk in zip(*(part.split(at_once) for part in parts), strict=True)]
    return torch.cat(maps).cpu().numpy()


class Tick(NamedTuple):
    """What a student was given in each world, and what it made of that."""

    features: np.ndarray
    rays: np.ndarray
    states: np.ndarray
    """Before the tick."""
    latents: torch.Tensor
    moves: list[Move]


class Student:
    """Has a memory of each world's episode."""

    def __init__(
        self, policy: GoalPolicy, rollouts: Rollouts, random: np.random.Generator, temperature: float = TEMPERATURE
    ) -> None:
        self.policy = policy
        self._rollouts = rollouts
        self._random = random
        self._temperature = temperature
        self._memories: dict[Player, SpatialMemory] = {}
        self._states = np.zeros((rollouts.envs.num_envs, STATE), np.float32)

    def _maps(self, players: Sequence[Player]) -> Any:
        targets = [player.cue.goal.target for player in players]
        if self._rollouts.envs.mode == "visible":
            return [true_maps(player.seen, target) for player, target in zip(players, targets, strict=True)]
        return estimated_maps(self.policy, self._rollouts.frames(), [player.now.pitch for player in players], targets)

    @torch.no_grad()
    def act(self) -> Tick:
        """Look at the tick that the worlds are waiting at, and choose a move in each."""
        players = self._rollouts.players
        self._memories = {player: self._memories.get(player) or SpatialMemory() for player in players}
        inputs = []
        for (player, memory), maps in zip(self._memories.items(), self._maps(players), strict=True):
            memory.observe(player.now, player.cue, maps)
            inputs.append(memory.read(maps))
        features, rays = map(np.array, zip(*inputs, strict=True))
        states = self._states * np.array([[player.cued > 1] for player in players])
        device = self.policy.core.head.weight.device
        tensors = [torch.from_numpy(part).to(device) for part in (features[:, None], rays[:, None], states)]
        output, after = self.policy.core(*tensors)
        self._states = after.cpu().numpy()
        noise = noise_for(self._random, len(players), self._temperature)
        moves = draw_moves(output.logits[:, 0].cpu().numpy(), noise)
        return Tick(features, rays, states, output.latent[:, 0], moves)


def _logs_in_one_batch(policy: GoalPolicy, obs: str, seeds: Sequence[int], ticks: int) -> list[float]:
    with closing(HewerVectorEnv(len(seeds), unending("Treechop"), **batch_settings(obs))) as envs:
        rollouts = Rollouts(envs)
        rollouts.begin(lambda row: Assignment(ListPlanner([Collect("log", 2000)]), seeds[row], ticks), again=False)
        student = Student(policy, rollouts, np.random.default_rng(seeds[0]))
        while not all(player.over for player in rollouts.players):
            rollouts.step(student.act().moves)
        return [player.reward for player in rollouts.players]


def logs_chopped(policy: GoalPolicy, obs: str, seeds: Sequence[int], ticks: int) -> list[float]:
    """How many logs a policy chops within `ticks`, in the Treechop world of each seed."""
    batches = (seeds[first : first + _CHECKED_AT_ONCE] for first in range(0, len(seeds), _CHECKED_AT_ONCE))
    return [logs for batch in batches for logs in _logs_in_one_batch(policy, obs, batch, ticks)]


def evaluate_policy(policy: GoalPolicy, obs: str, worlds: int, ticks: int) -> dict[str, float]:
    """The figure that ends a round: the mean logs chopped in some worlds that are never learned from."""
    logs = logs_chopped(policy, obs, range(CHECK_SEED, CHECK_SEED + worlds), ticks)
    return {"treechop_logs": round(float(np.mean(logs)), 2)} if worlds else {}
