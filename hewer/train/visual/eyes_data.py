"""What the eyes learn from: colour frames of the teacher's play, each with its true ids and depth."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import torch

from hewer.core.rules import ANIMALS, HOSTILES
from hewer.envs.vector import HewerVectorEnv
from hewer.policies.skills.frame_grid import PIXELS, SIDE
from hewer.policies.skills.moves import Move
from hewer.policies.skills.segmentation import KIND_OF, KINDS, labels_of
from hewer.policies.skills.teacher.controller import Teacher
from hewer.policies.visual.eyes import FRAME
from hewer.train.data.shards import Shards
from hewer.train.visual.drills import draw_drill
from hewer.train.visual.drills.drill import unending
from hewer.train.visual.looks import draw_look
from hewer.train.visual.rollouts import Assignment, Player, Rollouts, batch_settings, rows_of
from hewer.world.sensors.sensor import Sensor
from hewer.world.state import PLAYER, ZOMBIE
from hewer.world.worlds import Worlds

if TYPE_CHECKING:
    from hewer.train.visual.eyes import EyesStage

RECORD = np.dtype([("frame", "u1", (FRAME, FRAME, 3)), ("labels", "u1", (3, PIXELS)), ("pitch", "<f4")])
_SOUGHT = (*ANIMALS, *HOSTILES, "player", "item", "crafting_table", "furnace", "chest", "cactus")
WORTH = np.array(
    [5 if name in _SOUGHT or name.endswith("_ore") else 3 if name.endswith("_log") else 1 for name in KINDS]
)
"""How much it matters to know each kind."""
_IS_SOUGHT = WORTH[KIND_OF] > 1
_EVERY = 4
"""Ticks between frames."""
_KEPT_STILL = 0.1
_KEPT_DULL = 0.4


@contextmanager
def _some_as_players(worlds: Worlds) -> Iterator[None]:
    """A batch has one player a world, so the eyes would never see another. Some zombies are drawn as players."""
    kinds = worlds.data["bodies"]["kind"]
    disguised = (kinds == ZOMBIE) & (worlds.data["seed"] % 3 == 0)[:, None]
    kinds[disguised] = PLAYER
    try:
        yield
    finally:
        kinds[disguised] = ZOMBIE


class FrameActor:
    """Writes one shard of frames a round.

    Args:
        settings: Those of the stage `eyes`.
        shards: Where to write.
        number: Which of the stage's actors it is.
    """

    def __init__(self, settings: "EyesStage", shards: Shards, number: int) -> None:
        self._settings = settings
        self._shards = shards
        self._number = number
        self._envs = HewerVectorEnv(settings.worlds, unending("Obtain"), **batch_settings("pixels"))

    def close(self) -> None:
        self._envs.close()

    def play(self, round_index: int) -> None:
        shard = round_index * self._settings.actors + self._number
        self._shards.write(shard, self._frames(Rollouts(self._envs), shard))

    def _frames(self, rollouts: Rollouts, shard: int) -> Iterator[np.ndarray]:
        """The teacher plays, and now and then looks about at random, as a student may."""
        settings = self._settings
        rng = random.Random(f"eyes {settings.seed} {shard}")
        labeller = Sensor(rollouts.envs.worlds, "visible", (SIDE, SIDE))

        def assign(row: int) -> Assignment:
            return draw_drill(rng, settings.drills, rollouts, row)._replace(look=draw_look(rng, settings.varied, shard))

        rollouts.begin(assign)
        teachers: dict[Player, Teacher] = {}
        poses: list[object] = [None] * settings.worlds
        for tick in range(max(settings.ticks // (settings.worlds * settings.actors), 1)):
            if tick % (3 * _EVERY) == 0:
                whims = [
                    Move(pitch=rng.randrange(11), yaw=rng.randrange(11)) if rng.random() < 0.1 else None for _ in poses
                ]
            teachers = {player: teachers.get(player) or Teacher() for player in rollouts.players}
            advice = [teacher.advise(player.now, player.cue, player.seen) for player, teacher in teachers.items()]
            if tick % _EVERY == 0:
                with _some_as_players(rollouts.envs.worlds):
                    frames = torch.as_tensor(rollouts.frames()).cpu().numpy()
                    seen = rows_of(rollouts.envs.observe(labeller))
                for row, player in enumerate(teachers):
                    pose = player.now.pos, player.now.yaw, player.now.pitch
                    labels = labels_of(seen[row])
                    chance = (_KEPT_DULL + _IS_SOUGHT[labels[0]].sum() / 16) if pose != poses[row] else _KEPT_STILL
                    if rng.random() < chance or not tick:
                        yield np.array((frames[row], labels, player.now.pitch), RECORD)
                    poses[row] = pose
            rollouts.step([whim or move for whim, move in zip(whims, advice, strict=True)])
