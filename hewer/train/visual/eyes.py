"""`hewer train eyes`: teaches a policy's eyes what each pixel shows and how far off it is, under many looks."""

import random
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field, field_validator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from hewer.config.sections import Count
from hewer.core.observation import DEPTH_STEPS
from hewer.core.rules import ANIMALS, HOSTILES
from hewer.envs.vector import HewerVectorEnv
from hewer.eval.episodes import Progress
from hewer.policies.skills.frame_grid import MIDDLE, PIXELS, SIDE
from hewer.policies.skills.moves import Move
from hewer.policies.skills.segmentation import KIND_OF, KINDS, TRAITS_OF, labels_of
from hewer.policies.skills.teacher.controller import Teacher
from hewer.policies.visual.checkpoint import load_trainable, save_policy
from hewer.policies.visual.eyes import FRAME, Eyes, ray_inputs
from hewer.policies.visual.network import GoalPolicy, Shape
from hewer.runtime.device import best_device
from hewer.train.checkpoint import Checkpointer, learning_rate_share, mixed_precision
from hewer.train.data.shards import Shards
from hewer.train.muon import Muon
from hewer.train.stages import CheckpointedStage, files_under
from hewer.train.visual.drills import WEIGHTS, checked_weights, draw_drill, unending
from hewer.train.visual.looks import draw_look, recoloured
from hewer.train.visual.rollouts import CHECK_SEED, FIRST_SEED, Assignment, Player, Rollouts, batch_settings, rows_of
from hewer.world.sensors.sensor import Sensor
from hewer.world.state import PLAYER, ZOMBIE
from hewer.world.worlds import Worlds

_RECORD = np.dtype([("frame", "u1", (FRAME, FRAME, 3)), ("labels", "u1", (3, PIXELS)), ("pitch", "<f4")])
_EVERY = 5
"""Ticks between frames."""
_KEPT_STILL = 0.15
_ROUNDS_KEPT = 24
_ANY_PIXELS = 144
_RARE_PIXELS = 56
"""The loss is taken on so many pixels of a frame, drawn evenly; and on so many drawn by kind, so small things count."""
_NAMED_PIXELS = 96
"""The last so many of them are also asked their kind, which costs far more."""
_SOUGHT = (*ANIMALS, *HOSTILES, "player", "item", "crafting_table", "furnace", "chest")
_WORTH = np.array(
    [5 if name in _SOUGHT or name.endswith("_ore") else 2 if name.endswith("_log") else 1 for name in KINDS]
)
"""How much it matters to know each kind."""
_AT_THE_CROSSHAIR = (MIDDLE, MIDDLE + 1, MIDDLE + SIDE, MIDDLE + SIDE + 1)


class EyesStage(CheckpointedStage):
    """Trains the eyes of a visual policy, on the ids and depth of frames from the teacher's play."""

    name = "eyes"

    channels: Count = Shape.channels
    """The width of the eyes, a multiple of 16."""
    start_from: str | None = None
    """A policy whose eyes to go on from: a file, a training folder, or `shipped`."""
    drills: dict[str, float] = Field(default=WEIGHTS | {"gallery": 50, "hunt": 9})
    """How often each drill is played, by weight."""
    varied: float = Field(default=0.22, ge=0, le=1)
    """The share of episodes that have other textures, palette, light and fog."""
    recoloured: float = Field(default=0.17, ge=0, le=1)
    """The share of a batch's frames that get another hue, saturation and light. A quarter of those are blurred."""
    rounds: Count = Field(default=10, ge=1, le=100_000)
    """How many rounds to train for. Each ends with a checkpoint."""
    ticks: Count = Field(default=36_000, ge=1, le=10**8)
    """Ticks played in a round, over all the worlds."""
    worlds: Count = Field(default=48, ge=1, le=1024)
    """How many worlds are played at once."""
    steps: Count = Field(default=500, ge=1, le=10**7)
    """Gradient steps in a round."""
    batch: Count = Field(default=48, ge=1, le=2**16)
    """Frames in a gradient step."""
    learning_rate: float = Field(default=1.2e-3, gt=0, le=1)
    """The learning rate at its peak."""
    seed: Count = Field(default=0, ge=0, le=2**31)
    """The seed of the first weights and of every random choice."""

    _known = field_validator("drills")(checked_weights)

    def input_files(self) -> Iterator[Path]:
        if self.start_from:
            yield from files_under(self.start_from, (".safetensors",))

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        torch.manual_seed(self.seed)
        policy, card = load_trainable(self.start_from) if self.start_from else (GoalPolicy(Shape(self.channels)), {})
        eyes = policy.eyes.to(best_device())
        optimizer = Muon(eyes, weight_decay=0.1)
        checkpointer = Checkpointer(out, self.model_dump(), eyes, optimizer)
        shards = Shards(out / "frames", _RECORD)
        with closing(HewerVectorEnv(self.worlds, unending("Obtain"), **batch_settings("pixels"))) as envs:
            for round_index in range(checkpointer.step, self.rounds):
                progress("rounds", round_index, self.rounds)
                shards.write(round_index, self._frames(Rollouts(envs), round_index))
                figures = self._fit(eyes, optimizer, shards, round_index)
                stage = {
                    "stage": "eyes",
                    "seeds": [FIRST_SEED, CHECK_SEED],
                    **self.model_dump(),
                    **checkpointer.elapsed,
                }
                save_policy(out / "policy.safetensors", policy, card | {"history": [*card.get("history", ()), stage]})
                checkpointer.log(round_index + 1, **figures, **checkpointer.elapsed)
                checkpointer.save()
                shards.path(round_index - _ROUNDS_KEPT).unlink(missing_ok=True)
        progress("rounds", self.rounds, self.rounds)
        return {**checkpointer.rows[-1], "policy": out / "policy.safetensors"}

    def _frames(self, rollouts: Rollouts, round_index: int) -> Iterator[np.ndarray]:
        """The teacher plays, and now and then looks about at random, as a student may."""
        rng = random.Random(f"eyes {self.seed} {round_index}")
        labeller = Sensor(rollouts.envs.worlds, "visible", (SIDE, SIDE))

        def assign(row: int) -> Assignment:
            return draw_drill(rng, self.drills, rollouts, row)._replace(look=draw_look(rng, self.varied, round_index))

        rollouts.begin(assign)
        teachers: dict[Player, Teacher] = {}
        poses: list[object] = [None] * self.worlds
        for tick in range(self.ticks // self.worlds):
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
                    if pose != poses[row] or rng.random() < _KEPT_STILL:
                        yield np.array((frames[row], labels_of(seen[row]), player.now.pitch), _RECORD)
                    poses[row] = pose
            rollouts.step([whim or move for whim, move in zip(whims, advice, strict=True)])

    def _fit(self, eyes: Eyes, optimizer: Muon, shards: Shards, round_index: int) -> dict[str, float]:
        random = np.random.default_rng([self.seed, round_index])
        kept = range(max(round_index + 1 - _ROUNDS_KEPT, 0), round_index + 1)
        batches = shards.places(kept, 3 * self.batch, random)
        totals = torch.zeros(4, device=best_device())
        for step in range(round_index * self.steps, (round_index + 1) * self.steps):
            optimizer.set_learning_rate(self.learning_rate * learning_rate_share(step, self.rounds * self.steps))
            figures = _losses(eyes, _richest(shards.read(next(batches)), self.batch, random), self.recoloured, random)
            optimizer.zero_grad()
            (4 * figures[0] + figures[1] + figures[2]).backward()
            optimizer.step()
            totals += figures.detach()
        names = ("loss_depth", "loss_traits", "loss_kinds", "kinds_right")
        return {name: round(total / self.steps, 4) for name, total in zip(names, totals.tolist(), strict=True)}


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


def _richest(records: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Some of some records, drawn so as to favour those that show much of what is sought."""
    sought = np.minimum((_WORTH[KIND_OF[records["labels"][:, 0]]] > 2).sum(1) / 24, 1)
    chosen = np.argsort(random.exponential(size=len(records)) / (0.3 + sought))[:count]
    return records[np.sort(chosen)]


def _sampled_pixels(kinds: np.ndarray, random: np.random.Generator) -> np.ndarray:
    frames = np.arange(len(kinds))[:, None]
    keyed = kinds + len(KINDS) * frames
    shares = np.cumsum(_WORTH[kinds] * np.bincount(keyed.ravel())[keyed] ** -0.8, 1)
    rare = np.searchsorted(
        (shares / shares[:, -1:] + frames).ravel(), random.random((len(kinds), _RARE_PIXELS)) + frames
    )
    anywhere = random.integers(PIXELS, size=(len(kinds), _ANY_PIXELS))
    anywhere[:, :4] = _AT_THE_CROSSHAIR
    return np.concatenate((anywhere, rare % PIXELS), 1)


def _losses(eyes: Eyes, records: np.ndarray, share: float, random: np.random.Generator) -> Tensor:
    """Those of depth, traits and kinds, and the share of pixels whose kind is right."""

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(best_device())

    pixels = _sampled_pixels(KIND_OF[records["labels"][:, 0]], random)
    ids, depths, timber = np.take_along_axis(records["labels"], pixels[:, None], 2).transpose(1, 0, 2)
    traits = TRAITS_OF[ids]
    traits[..., -1] = timber
    kinds = tensor(KIND_OF[ids[:, -_NAMED_PIXELS:]])
    log_depths = tensor(np.log(np.maximum(depths, 1) / DEPTH_STEPS, dtype=np.float32))
    inputs = eyes.inputs(recoloured(tensor(records["frame"]), share, random), tensor(ray_inputs(records["pitch"])))
    with mixed_precision(on_the_cpu=True):
        embedded = eyes.embed(inputs, tensor(pixels))
    maps = eyes.maps_head(embedded.float())
    logits = eyes.kinds_head(embedded[:, -_NAMED_PIXELS:].float())
    # Softmax learns fastest, and holding its sum near 1 lets play read one kind's chance from that kind's logit alone.
    of_kind = logits.log_softmax(-1).gather(-1, kinds[..., None])[..., 0]
    total = (
        (embedded[:, -_NAMED_PIXELS:] * eyes.kinds_head.weight[kinds]).sum(-1) + eyes.kinds_head.bias[kinds] - of_kind
    )
    return torch.stack(
        (
            ((maps[..., 0] - log_depths).abs() * torch.where(log_depths < 2, 1.0, 0.4)).mean(),
            binary_cross_entropy_with_logits(maps[..., 1:], tensor(traits)) * traits.shape[-1],
            (0.2 * total.square() - of_kind).mean(),
            (of_kind > -0.69).float().mean(),
        )
    )
