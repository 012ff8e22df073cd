"""`hewer train dagger`: the student plays, the reactive teacher says what it should have done, and it learns that."""

import math
import random
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from hewer.config.sections import Count
from hewer.core.errors import HewerError, choose
from hewer.core.percept import Percept
from hewer.envs.vector import HewerVectorEnv
from hewer.eval.episodes import Progress
from hewer.policies.skills.reactive import ReactiveController
from hewer.policies.visual.small import SmallPolicy
from hewer.train.visual.drills import DRILLS, unending
from hewer.train.visual.imitation import ImitationStage, Imitator
from hewer.train.visual.records import Lesson, RecordCutter
from hewer.train.visual.rollouts import (
    CHECK_SEED,
    FIRST_SEED,
    Assignment,
    ListPlanner,
    Rollouts,
    batch_settings,
    rows_of,
)
from hewer.train.visual.students import Student, evaluate_policy
from hewer.world.sensors.sensor import Sensor
from hewer.world.truth import Truth

_STRETCH = 12
"""Ticks for which the teacher or the student keeps the controls."""
_FADING = 0.9
"""The weight of a round's data against the next round's, down to a floor."""
_LEAST_WEIGHT = 0.15


class DaggerStage(ImitationStage):
    """DAgger: the policy plays, and learns the reactive controller's action in each state that it reaches."""

    name = "dagger"

    ticks: Count = Field(default=9_000, ge=1, le=10**8)
    """Ticks played in a round, over all the worlds."""
    worlds: Count = Field(default=12, ge=1, le=1024)
    """How many worlds are played at once."""
    drills: dict[str, float] = Field(default={"chop": 7, "travel": 3, "workshop": 2.5, "dig": 3, "fight": 2.5})
    """How often each drill is played, by weight: chop, travel, workshop, dig, fight and spare."""
    teacher_share: float = Field(default=1.0, ge=0, le=1)
    """The share of the first round's ticks that the teacher plays."""
    teacher_fading: float = Field(default=0.7, ge=0, le=1)
    """The share is multiplied by this each round. With 1, this stage is plain cloning."""

    @field_validator("drills")
    @classmethod
    def _known(cls, drills: dict[str, float]) -> dict[str, float]:
        if min(drills.values(), default=0) < 0 or not any(drills.values()):
            raise HewerError("give each drill a weight of 0 or more, and one at least more than 0")
        return {choose("drill", name, DRILLS): weight for name, weight in drills.items()}

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        imitator = Imitator(self, out)
        with closing(HewerVectorEnv(self.worlds, unending("Obtain"), **batch_settings(imitator.shape))) as envs:
            rollouts = Rollouts(envs, imitator.shape)
            for round_index in range(imitator.checkpointer.step, self.rounds):
                progress("rounds", round_index, self.rounds)
                self._train_round(imitator, rollouts, round_index)
        progress("rounds", self.rounds, self.rounds)
        return imitator.result()

    def _train_round(self, imitator: Imitator, rollouts: Rollouts, round_index: int) -> None:
        played = _Round(imitator.policy, self, rollouts, round_index)
        imitator.records.write(round_index, played.records())
        weights = np.maximum(_FADING ** np.arange(round_index, -1, -1), _LEAST_WEIGHT)
        figures = imitator.fit(round_index, range(round_index + 1), weights)
        figures |= {"ticks": played.ticks, "teacher_share": round(played.teacher_share, 3)}
        figures["keys_agreed"] = round(played.agreed / played.ticks, 3)
        figures |= evaluate_policy(imitator.policy, self.check_worlds, self.check_ticks)
        stage = {"stage": "dagger", "teacher": "reactive", "seeds": [FIRST_SEED, CHECK_SEED]}
        imitator.end_round(round_index, figures, stage, played.practised)


class _Round:
    """One round of play, in which the teacher labels every tick."""

    def __init__(self, policy: SmallPolicy, settings: DaggerStage, rollouts: Rollouts, round_index: int) -> None:
        self.settings = settings
        self.rollouts = rollouts
        self.shape = policy.shape
        self.teacher_share = settings.teacher_share * settings.teacher_fading**round_index
        self.rng = random.Random(f"{settings.seed} {round_index}")
        self.random = np.random.default_rng([settings.seed, round_index, 1])
        self.student = Student(policy, settings.worlds, self.random) if self.teacher_share < 1 else None
        self.teacher = ReactiveController()
        self.ticks = 0
        self.agreed = 0
        """The ticks on which the student pressed the teacher's keys."""
        self.practised: set[tuple[str, str]] = set()
        self._cutters: dict[int, RecordCutter] = {}
        # The teacher looks at 32 by 32 pixels, so there is no need to draw it more.
        side = self.shape.size // 2 if self.shape.size >= 64 else self.shape.size
        self._teachers_sensor = Sensor(rollouts.envs.worlds, "visible", (side, side))

    def _new_drill(self, row: int) -> Assignment:
        envs = self.rollouts.envs
        seed = self.rng.randrange(FIRST_SEED, CHECK_SEED)

        def preview() -> Truth:
            envs.reset_world(row, seed, task=unending("Obtain"))
            return envs.episodes[row].truth

        (name,) = self.rng.choices(list(self.settings.drills), list(self.settings.drills.values()))
        drill = DRILLS[name](self.rng, preview)
        self._cutters[row] = RecordCutter(self.shape, self.random)
        return Assignment(ListPlanner(drill.options), seed, drill.ticks, drill.start, unending(drill.task))

    def _teachers_percepts(self) -> list[Percept]:
        seen = [player.now for player in self.rollouts.players]
        if self.shape.obs == "visible":
            return seen
        batch = self.rollouts.envs.observe(self._teachers_sensor)
        percepts = []
        for now, obs in zip(seen, rows_of(batch), strict=True):
            percepts.append(Percept(obs, now))  # which saves counting the inventory again
            percepts[-1].moved = now.moved
        return percepts

    def records(self) -> Iterator[list[Lesson]]:
        rollouts = self.rollouts
        worlds = self.settings.worlds
        rollouts.begin(self._new_drill)
        for tick in range(math.ceil(self.settings.ticks / worlds)):
            if tick % _STRETCH == 0:
                teacher_plays = [self.rng.random() < self.teacher_share for _ in range(worlds)]
            inputs = rollouts.inputs()
            percepts = self._teachers_percepts()
            tried = self.student.act(inputs, rollouts.players) if self.student else None
            actions = []
            for row, (player, now) in enumerate(zip(rollouts.players, percepts, strict=True)):
                label = self.teacher.perform(now, player.cue)
                action = tried[row] if tried else label
                hud: Any = inputs.hud[row]
                lesson = Lesson(inputs.image[row], player.cue, hud, label, now.obs, action != label, self.teacher.view)
                if record := self._cutters[row].add(lesson):
                    yield record
                self.practised.add(player.cue[:2])
                self.agreed += tried is not None and action.buttons == label.buttons
                actions.append(label if teacher_plays[row] else action)
            self.ticks += worlds
            rollouts.step(actions)
