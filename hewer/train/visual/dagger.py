"""`hewer train dagger`: the student plays, the reactive teacher says what it should have done, and it learns that."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from hewer.config.sections import Count
from hewer.envs.vector import HewerVectorEnv
from hewer.eval.episodes import Progress
from hewer.policies.skills.teacher.controller import Teacher
from hewer.policies.visual.network import GoalPolicy
from hewer.train.visual.drills import WEIGHTS, checked_weights, draw_drill, unending
from hewer.train.visual.imitation import ImitationStage, Imitator
from hewer.train.visual.looks import draw_look
from hewer.train.visual.records import RecordCutter, misses
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED, Assignment, Player, Rollouts, batch_settings
from hewer.train.visual.students import Student

_STRETCH = 12
"""Ticks for which the teacher or the student keeps the controls."""
_FADING = 0.9
"""The weight of a round's data against the next round's, down to a floor."""
_LEAST_WEIGHT = 0.35
_ROUNDS_KEPT = 60


class DaggerStage(ImitationStage):
    """DAgger: the policy plays, and learns the reactive controller's move in each state that it reaches."""

    name = "dagger"

    ticks: Count = Field(default=24_000, ge=1, le=10**8)
    """Ticks played in a round, over all the worlds. With `network.obs: both`, a third of them are under `visible`."""
    worlds: Count = Field(default=24, ge=1, le=1024)
    """How many worlds are played at once."""
    drills: dict[str, float] = Field(default=WEIGHTS)
    """How often each drill is played, by weight."""
    varied: float = Field(default=0.3, ge=0, le=1)
    """The share of episodes that have other textures, palette, light and fog."""
    teacher_share: float = Field(default=1.0, ge=0, le=1)
    """The share of the first round's ticks that the teacher plays."""
    teacher_fading: float = Field(default=0.7, ge=0, le=1)
    """The share is multiplied by this each round. With 1, this stage is plain cloning."""

    _known = field_validator("drills")(checked_weights)

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        imitator = Imitator(self, out)
        with ExitStack() as stack:
            batches = []
            for n, mode in enumerate(self.network.modes):
                envs = HewerVectorEnv(math.ceil(self.worlds / (n + 1)), unending("Obtain"), **batch_settings(mode))
                batches.append(Rollouts(stack.enter_context(closing(envs))))
            for round_index in range(imitator.checkpointer.step, self.rounds):
                progress("rounds", round_index, self.rounds)
                self._train_round(imitator, batches, round_index)
        progress("rounds", self.rounds, self.rounds)
        return imitator.result()

    def _train_round(self, imitator: Imitator, batches: list[Rollouts], round_index: int) -> None:
        played = _Round(imitator.policy, self, round_index)
        ticks = math.ceil(self.ticks / sum(rollouts.envs.num_envs for rollouts in batches))
        imitator.shards.write(round_index, (record for one in batches for record in played.records(one, ticks)))
        kept = range(max(round_index + 1 - _ROUNDS_KEPT, 0), round_index + 1)
        figures = imitator.fit(round_index, kept, np.maximum(_FADING ** (round_index - np.array(kept)), _LEAST_WEIGHT))
        stage = {"stage": "dagger", "teacher": "reactive", "seeds": [FIRST_SEED, CHECK_SEED]}
        imitator.end_round(round_index, figures | played.figures(), stage)
        imitator.shards.path(round_index - _ROUNDS_KEPT).unlink(missing_ok=True)


class _Round:
    """One round of play, in which the teacher labels every tick."""

    def __init__(self, policy: GoalPolicy, settings: DaggerStage, round_index: int) -> None:
        self.policy = policy
        self.settings = settings
        self.index = round_index
        self.teacher_share = settings.teacher_share * settings.teacher_fading**round_index
        self.rng = random.Random(f"{settings.seed} {round_index}")
        self.random = np.random.default_rng([settings.seed, round_index, 1])
        self.counts: Counter[str] = Counter()

    def figures(self) -> dict[str, float]:
        ticks = self.counts["ticks"]
        return {
            "ticks": ticks,
            "teacher_share": round(self.teacher_share, 3),
            "keys_agreed": round(self.counts["agreed"] / ticks, 3),
            "options_done_per_1000_ticks": round(1000 * self.counts["done"] / ticks, 2),
        }

    def records(self, rollouts: Rollouts, ticks: int) -> Iterator[np.ndarray]:
        settings = self.settings

        def assign(row: int) -> Assignment:
            look = draw_look(self.rng, settings.varied, self.index) if rollouts.envs.mode == "pixels" else None
            return draw_drill(self.rng, settings.drills, rollouts, row)._replace(look=look)

        rollouts.begin(assign)
        student = Student(self.policy, rollouts, self.random)
        tutors: dict[Player, tuple[Teacher, RecordCutter]] = {}
        for tick in range(ticks):
            if tick % _STRETCH == 0:
                teacher_plays = [self.rng.random() < self.teacher_share for _ in rollouts.players]
            tried = student.act()
            moves = []
            for row, player in enumerate(rollouts.players):
                if player not in tutors:
                    tutors[player] = Teacher(), RecordCutter(settings.network.window, self.random)
                teacher, cutter = tutors[player]
                label = teacher.advise(player.now, player.cue, player.seen)
                missed = misses(tried.moves[row], label)
                inputs = tried.features[row], tried.rays[row]
                if (record := cutter.add(inputs, tried.states[row], (*label, teacher.direction), missed)) is not None:
                    yield record
                self.counts["agreed"] += not missed
                moves.append(label if teacher_plays[row] else tried.moves[row])
            self.counts["ticks"] += len(moves)
            for player in rollouts.step(moves):
                if player.over or tick == ticks - 1:
                    self.counts["done"] += sum(one["status"] == "succeeded" for one in player.agent.decisions)
                    if (record := tutors.pop(player)[1].finish()) is not None:
                        yield record
