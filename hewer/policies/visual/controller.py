"""The learned controller. Every key and camera move is the network's own."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np

from hewer.core.action import Action
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.observation import Observation
from hewer.core.options import Option
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance, digest_of
from hewer.core.settings import between, checked, one_of
from hewer.policies.skills.memory.spatial import Cue, SpatialMemory, load_kernels
from hewer.policies.skills.moves import CHOICES, Move
from hewer.policies.skills.segmentation import target_kinds, true_maps
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.visual.checkpoint import load_policy, policy_file
from hewer.policies.visual.eyes import FRAME, fitted
from hewer.policies.visual.network import STATE, GoalPolicy
from hewer.policies.visual.numpy_inference import NumpyCore, NumpyEyes
from hewer.policies.visual.sampling import DRAWN, TEMPERATURE, draw_moves, noise_for
from hewer.policies.visual.version_1 import OPTIONS, Version1Player, Version1Policy
from hewer.runtime import turns
from hewer.runtime.batching import BatchedCall, Batches

ABLATIONS = ("none", "black_frames", "random_keys")
_BLACK = np.zeros((FRAME, FRAME, 3), np.uint8)


@lru_cache(maxsize=4)
def _shared(path: Path, digest: str) -> tuple[Any, dict]:
    """One copy serves every episode. `digest` is in the cache's key, so that a changed file is read again."""
    return load_policy(path)


class _Tick(NamedTuple):
    features: np.ndarray
    rays: np.ndarray
    state: np.ndarray
    noise: np.ndarray
    """From the episode's own generator."""


class _Actor:
    """A policy as it is now."""

    def __init__(self, policy: GoalPolicy) -> None:
        self.eyes = NumpyEyes(policy.eyes)
        self._core = NumpyCore(policy.core)

    def choose(self, ticks: Sequence[_Tick]) -> list[tuple[Move, np.ndarray]]:
        """A move and the next state, for a tick of each of some episodes."""
        features, rays, states, noise = map(np.array, zip(*ticks, strict=True))
        logits, states = self._core(features, rays, states)
        return list(zip(draw_moves(logits, noise), states, strict=True))


_shared_actor = lru_cache(maxsize=4)(_Actor)


class VisualController(SkillController, Batches):
    """Carries out every option with one trained policy, from `pixels` or `visible` at any frame size.

    Args:
        policy: "shipped", or a file or folder that training wrote, or the network itself.
        temperature: How freely it draws its actions. At 0 it always takes the likeliest.
        ablation: A control, to show how much of a result is the sequencer's. With `black_frames` the policy sees
            nothing but the HUD's numbers, and with `random_keys` it is not asked at all.
        size: The height and width of the env's frames, which only a policy from Hewer 0.1 is particular about.
            `make_agent` fills it in.
    """

    name = "visual"
    may_block = False
    observations: Sequence[str] = ("pixels", "visible", "both")

    @checked
    def __init__(
        self,
        policy: str | Path | GoalPolicy = "shipped",
        temperature: Annotated[float, between(0, 100)] = TEMPERATURE,
        ablation: Annotated[str, one_of("ablation", ABLATIONS)] = "none",
        size: tuple[int, ...] | None = None,
    ) -> None:
        self.temperature = temperature
        self.ablation = ablation
        self._provenance = Provenance()
        self._old: Version1Player | None = None
        notes = [] if ablation == "none" else [ablation.replace("_", " ")]
        if isinstance(policy, GoalPolicy):
            self.policy = policy
        else:
            path = policy_file(policy)
            digest = digest_of(path)
            self.policy, card = _shared(path, digest)
            notes.insert(0, f"{'shipped policy' if policy == 'shipped' else 'policy'} {digest}")
            seeds = (stage["seeds"] for stage in card.get("history", ()) if stage.get("seeds"))
            self._provenance = Provenance((digest,), seeds=tuple(dict.fromkeys(map(tuple, seeds))))
            if isinstance(self.policy, Version1Policy):
                self._play_version_1(self.policy, card, size)
        if notes:
            self.name = f"{self.name} ({', '.join(notes)})"

    def _play_version_1(self, policy: Version1Policy, card: dict[str, Any], size: tuple[int, ...] | None) -> None:
        if size not in (None, (policy.size, policy.size)):
            raise HewerError(
                f"this policy sees frames of size ({policy.size}, {policy.size}), and the env gives {size}"
            )
        if self.ablation != "none":
            raise HewerError("a policy from Hewer 0.1 has no ablations")
        self._old = Version1Player(policy, card, self.temperature)
        self.options = OPTIONS
        self.observations = ("pixels", "both") if policy.obs == "pixels" else ("visible",)

    def cannot(self, option: Option) -> str | None:
        return self._old.cannot(option) if self._old else None

    def provenance(self) -> Provenance:
        return self._provenance

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        if self._old:
            return self._old.reset(mission)
        load_kernels()
        # Episodes that take turns in a process must have the same actor, to be batched.
        self._actor = (_shared_actor if turns.current() else _Actor)(self.policy)
        self._choose = BatchedCall(self._actor.choose)
        self._memory = SpatialMemory()
        self._state = np.zeros(STATE, np.float32)
        self._draws = np.random.default_rng(mission.seed)

    def maps(self, obs: Observation, target: tuple[str, ...]) -> np.ndarray:
        """What the policy makes of a frame."""
        if self.ablation != "black_frames" and "pov" not in obs:
            return true_maps(obs, target)
        frame = _BLACK if self.ablation == "black_frames" else fitted(obs["pov"])
        return self._actor.eyes(frame, float(obs["look"][1]) if self.policy.shape.hud else 0.0, target_kinds(target))

    def perform(self, now: Percept, cue: Cue) -> Action:
        return self._old.act(now, cue) if self._old else super().perform(now, cue)

    def choose(self, now: Percept, cue: Cue) -> Move:
        if self.ablation == "random_keys":
            return Move(*self._draws.integers(CHOICES[:DRAWN]).tolist())
        maps = self.maps(now.obs, cue.goal.target)
        self._memory.observe(now, cue, maps)
        noise = noise_for(self._draws, 1, self.temperature)[0]
        move, self._state = self._choose(_Tick(*self._memory.read(maps), self._state, noise))
        return move
