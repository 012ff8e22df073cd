"""`hewer train dagger`: the student plays, the reactive teacher says what it should have done, and it learns that."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from hewer.config.sections import Count
from hewer.core.errors import HewerError, choose
from hewer.core.percept import Percept
from hewer.envs.env import base_of
from hewer.eval.episodes import Progress
from hewer.policies.skills.cues import features
from hewer.policies.skills.reactive import ReactiveController
from hewer.train.visual.drills import DRILLS
from hewer.train.visual.imitation import ImitationStage, Imitator, RecordBuilder
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED, RolloutWorld, Student, evaluate_policy
from hewer.world.sensors.sensor import Sensor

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
        worlds = [RolloutWorld(imitator.shape) for _ in range(self.worlds)]
        for round_index in range(imitator.checkpointer.step, self.rounds):
            progress("rounds", round_index, self.rounds)
            played = _Round(imitator, self, worlds, round_index)
            imitator.shards.write(round_index, played.records())
            weights = np.maximum(_FADING ** np.arange(round_index, -1, -1), _LEAST_WEIGHT)
            figures = imitator.fit(round_index, range(round_index + 1), weights)
            figures |= {"ticks": played.counts["ticks"], "teacher_share": round(played.teacher_share, 3)}
            figures["keys_agreed"] = round(played.counts["agreed"] / max(played.counts["ticks"], 1), 3)
            figures |= evaluate_policy(imitator.policy, self.check_worlds, self.check_ticks)
            stage = {"stage": "dagger", "teacher": "reactive", "seeds": [FIRST_SEED, CHECK_SEED]}
            imitator.end_round(round_index, figures, stage, played.practised)
        progress("rounds", self.rounds, self.rounds)
        return imitator.result()


class _Round:
    """One round of play, in which the teacher labels every tick."""

    def __init__(self, imitator: Imitator, settings: DaggerStage, worlds: list[RolloutWorld], round_index: int) -> None:
        self.settings = settings
        self.worlds = worlds
        self.shape = imitator.shape
        self.teacher_share = settings.teacher_share * settings.teacher_fading**round_index
        self.rng = random.Random(f"{settings.seed} {round_index}")
        self.random = np.random.default_rng([settings.seed, round_index, 1])
        self.student = Student(imitator.policy, worlds, self.random)
        self.teacher = ReactiveController()
        self.counts: Counter[str] = Counter()
        self.practised: set[tuple[str, str]] = set()
        self._builders: dict[int, RecordBuilder] = {}
        self._teacher_sensors: dict[int, Sensor] = {}
        self._teacher_plays: dict[int, bool] = {}

    def _begin_drill(self, row: int) -> None:
        world = self.worlds[row]
        seed = self.rng.randrange(FIRST_SEED, CHECK_SEED)

        def preview() -> Any:
            world.env_for("Obtain").reset(seed=seed)
            return base_of(world.env_for("Obtain")).truth

        (name,) = self.rng.choices(list(self.settings.drills), list(self.settings.drills.values()))
        drill = DRILLS[name](self.rng, preview)
        world.begin(drill, seed)
        self._builders[row] = RecordBuilder(self.shape, self.random)
        side = self.shape.size
        # The teacher looks at 32 by 32 pixels, so there is no need to draw it more.
        self._teacher_sensors[row] = Sensor(
            world.env.worlds, "visible", (side // 2,) * 2 if side >= 64 else (side, side)
        )

    def _teachers_view(self, row: int, now: Percept) -> Percept:
        if self.shape.obs == "visible":
            return now
        view = Percept(self.worlds[row].env.observe(self._teacher_sensors[row]))
        view.moved = now.moved
        return view

    def records(self) -> Iterator[np.ndarray]:
        for tick in range(math.ceil(self.settings.ticks / len(self.worlds))):
            for row, world in enumerate(self.worlds):
                if world.over or tick == 0:
                    self._begin_drill(row)
            cued = {row: found for row, world in enumerate(self.worlds) if (found := world.next_cue())}
            student_actions: Any = self.student.act(cued) if cued and self.teacher_share < 1 else [None] * len(cued)
            for (row, (now, cue)), action in zip(cued.items(), student_actions, strict=True):
                view = self._teachers_view(row, now)
                label = self.teacher.perform(view, cue)
                if tick % _STRETCH == 0 or row not in self._teacher_plays:
                    self._teacher_plays[row] = self.rng.random() < self.teacher_share
                missed = action is not None and action != label
                yield from self._builders[row].add(now.obs, cue, features(now, cue), label, view.obs, missed)
                self.practised.add(cue[:2])
                self.counts.update(ticks=1, agreed=action is not None and action.buttons == label.buttons)
                self.worlds[row].step(label if self._teacher_plays[row] else action)
