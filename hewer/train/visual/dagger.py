"""`hewer train dagger`: the student plays, the reactive teacher says what it should have done, and it learns that."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from hewer.config.sections import Count
from hewer.envs.vector import HewerVectorEnv
from hewer.eval.episodes import Progress
from hewer.policies.skills.teacher.controller import Teacher
from hewer.policies.visual.network import GoalPolicy
from hewer.train.data.shards import Shards
from hewer.train.visual.actors import Actors
from hewer.train.visual.drills import WEIGHTS, checked_weights, draw_drill
from hewer.train.visual.drills.drill import unending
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
    """How many worlds each actor plays at once."""
    actors: Count = Field(default=1, ge=1, le=256)
    """How many actors share the playing. Several are spread over the cores."""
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
        with closing(Actors(partial(_Actor, self, imitator.shards), self.actors)) as actors:
            for round_index in range(imitator.checkpointer.step, self.rounds):
                progress("rounds", round_index, self.rounds)
                self._train_round(imitator, actors, round_index)
        progress("rounds", self.rounds, self.rounds)
        return imitator.result()

    def _train_round(self, imitator: Imitator, actors: Actors, round_index: int) -> None:
        teacher_share = self.teacher_share * self.teacher_fading**round_index
        counts: Counter[str] = sum(actors.start("play", imitator.policy, round_index, teacher_share)(), Counter())
        kept = range(max(round_index + 1 - _ROUNDS_KEPT, 0) * self.actors, (round_index + 1) * self.actors)
        ages = round_index - np.array(kept) // self.actors
        figures = imitator.fit(round_index, kept, np.maximum(_FADING**ages, _LEAST_WEIGHT)) | {
            "ticks": counts["ticks"],
            "teacher_share": round(teacher_share, 3),
            "keys_agreed": round(counts["agreed"] / counts["ticks"], 3),
            "options_done_per_1000_ticks": round(1000 * counts["done"] / counts["ticks"], 2),
        }
        stage = {"stage": "dagger", "teacher": "reactive", "seeds": [FIRST_SEED, CHECK_SEED]}
        imitator.end_round(round_index, figures, stage)
        imitator.shards.delete_before((round_index + 1 - _ROUNDS_KEPT) * self.actors)


class _Actor:
    """Writes one shard of records a round, from a batch of worlds for each observation mode."""

    def __init__(self, settings: DaggerStage, shards: Shards, number: int) -> None:
        self._settings = settings
        self._shards = shards
        self._number = number
        self._batches = [
            HewerVectorEnv(math.ceil(settings.worlds / (n + 1)), unending("Obtain"), **batch_settings(mode))
            for n, mode in enumerate(settings.network.modes)
        ]

    def close(self) -> None:
        for envs in self._batches:
            envs.close()

    def play(self, policy: GoalPolicy, round_index: int, teacher_share: float) -> Counter[str]:
        settings = self._settings
        shard = round_index * settings.actors + self._number
        played = _Round(policy, settings, shard, teacher_share)
        ticks = math.ceil(settings.ticks / settings.actors / sum(envs.num_envs for envs in self._batches))
        self._shards.write(shard, (one for envs in self._batches for one in played.records(Rollouts(envs), ticks)))
        return played.counts


class _Round:
    """One actor's round of play, in which the teacher labels every tick."""

    def __init__(self, policy: GoalPolicy, settings: DaggerStage, shard: int, teacher_share: float) -> None:
        self.policy = policy
        self.settings = settings
        self.shard = shard
        self.teacher_share = teacher_share
        self.rng = random.Random(f"{settings.seed} {shard}")
        self.random = np.random.default_rng([settings.seed, shard, 1])
        self.counts: Counter[str] = Counter()

    def records(self, rollouts: Rollouts, ticks: int) -> Iterator[np.ndarray]:
        settings = self.settings

        def assign(row: int) -> Assignment:
            look = draw_look(self.rng, settings.varied, self.shard) if rollouts.envs.mode == "pixels" else None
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
