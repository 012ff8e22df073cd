"""The playing half of fine-tuning: a policy's ticks in a batch of worlds, with what each one earned."""

import random
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hewer.config.imports import import_modules
from hewer.core.percept import Percept, flat_distance
from hewer.planners.rules import RulePlanner
from hewer.policies.skills.goals import Goal
from hewer.policies.visual.network import GoalPolicy
from hewer.train.visual.critic import state_features
from hewer.train.visual.drills import WEIGHTS, draw_drill
from hewer.train.visual.looks import draw_look
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED, Assignment, Player, Rollouts
from hewer.train.visual.students import Student
from hewer.world.sensors.sensor import Sensor

if TYPE_CHECKING:
    from hewer.train.visual.ppo import PPOStage

_REHEARSAL = "rehearsal"
_VARIED = 0.4
"""The share of rehearsals that have another look."""
_PER_HEALTH = 0.1
_FOR_DYING = 1.0
_PER_BLOCK = 0.1
_TOWARD = {"go": 1, "leave": -1}


class Played(NamedTuple):
    """Each is [ticks, worlds, ...]."""

    truth: np.ndarray
    moves: np.ndarray
    latents: np.ndarray
    rewards: np.ndarray
    last: np.ndarray
    """Whether the tick ends an episode."""
    rewarded: np.ndarray
    """Whether it could have earned anything."""


class PPOActor:
    """Its episodes go on from one update to the next, and begin afresh each round.

    Args:
        settings: Those of the stage `ppo`.
        number: Which of the stage's actors it is.
    """

    def __init__(self, settings: "PPOStage", number: int) -> None:
        import_modules(settings.imports)
        self._settings = settings
        self._number = number
        self._rollouts = Rollouts(settings.batch_of_worlds())
        self._looks = [episode.look_setting for episode in self._rollouts.envs.episodes]
        self._sensor = Sensor(self._rollouts.envs.worlds, "state")

    def close(self) -> None:
        self._rollouts.envs.close()

    def _earned(self, player: Player) -> float:
        """In its episode so far."""
        if not self._settings.drills:
            return player.reward
        return _PER_HEALTH * (player.dealt / 2 - player.damage) - _FOR_DYING * player.died

    def _reward(self, player: Player, earned: float, before: Percept, goal: Goal) -> float:
        """For the move just made. Paying at once, and not for whole options, makes it learn sooner."""
        reward = self._earned(player) - earned
        if self._settings.drills and goal.pointer and goal.verb in _TOWARD:
            nearer = flat_distance(before.pos, goal.pointer) - flat_distance(player.now.pos, goal.pointer)
            trespassed = not goal.digs and player.now.obs["last_dig"][0] != before.obs["last_dig"][0]
            reward += _PER_BLOCK * _TOWARD[goal.verb] * nearer - trespassed
        return reward * (player.name != _REHEARSAL)

    def _begin(self, policy: GoalPolicy, round_index: int) -> None:
        settings = self._settings
        rng = random.Random(f"ppo {settings.seed} {round_index} {self._number}")

        def assign(row: int) -> Assignment:
            if not settings.drills:
                return Assignment(RulePlanner(), rng.randrange(FIRST_SEED, CHECK_SEED))
            if rng.random() < settings.rehearsed:
                drill = draw_drill(rng, WEIGHTS, self._rollouts, row)
                return drill._replace(name=_REHEARSAL, ticks=400, look=draw_look(rng, _VARIED, round_index))
            return draw_drill(rng, settings.drills, self._rollouts, row)._replace(look=self._looks[row])

        self._rollouts.begin(assign)
        # At the controller's lower temperature it would seldom try anything new.
        self._student = Student(policy, self._rollouts, np.random.default_rng(rng.getrandbits(64)), temperature=1)

    def play(self, policy: GoalPolicy, round_index: int, update: int, ticks: int) -> Played:
        if not update:
            self._begin(policy, round_index)
        self._student.policy = policy
        return Played(*map(np.stack, zip(*(self._tick() for _ in range(ticks)), strict=True)))

    def _tick(self) -> Played:
        tick = self._student.act()
        players = list(self._rollouts.players)
        time_left = np.array([player.ticks_left for player in players])
        truth = state_features(self._rollouts.envs.observe(self._sensor), time_left)
        before = [(player, self._earned(player), player.now, player.cue.goal) for player in players]
        self._rollouts.step(tick.moves)
        return Played(
            truth,
            np.array(tick.moves),
            tick.latents.cpu().numpy(),
            np.array([self._reward(*one) for one in before], np.float32),
            np.array([player.over for player in players]),
            np.array([player.name != _REHEARSAL for player in players]),
        )
