"""The learned controller. Every key and camera move of a skill is the network's own."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np

from hewer.core.action import Action
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Option
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance, digest_of
from hewer.core.settings import between, checked
from hewer.policies.skills.cues import Cue, features
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.visual.checkpoint import load_policy, policy_file
from hewer.policies.visual.heads import action_of
from hewer.policies.visual.numpy_inference import NumpyPolicy, Recollection, draw_choices
from hewer.policies.visual.small import SmallPolicy, cue_numbers
from hewer.runtime import turns
from hewer.runtime.batching import BatchedCall, Batches

TEMPERATURE = 0.5


@lru_cache(maxsize=4)
def _shared(path: Path, digest: str) -> tuple[SmallPolicy, dict]:
    """One copy serves every episode. `digest` is in the cache's key, so that a changed file is read again."""
    return load_policy(path)


class _Tick(NamedTuple):
    image: np.ndarray
    cue: tuple[int, int]
    hud: np.ndarray
    chances: np.ndarray
    """A uniform number for each head, from the episode's own generator."""
    memory: Recollection


class _Actor:
    """A policy as it is now, at a temperature."""

    def __init__(self, policy: SmallPolicy, temperature: float) -> None:
        self._policy = NumpyPolicy(policy)
        self._temperature = temperature

    def choose(self, ticks: Sequence[_Tick]) -> list[list[int]]:
        """A choice of each head, for a tick of each of some episodes."""
        *columns, memories = zip(*ticks, strict=True)
        images, cues, huds, chances = map(np.array, columns)
        drawn = draw_choices(self._policy.logits(images, cues, huds, memories), chances, self._temperature)
        for memory in memories:
            memory.advance()
        choices: list[list[int]] = drawn.tolist()
        return choices


_shared_actor = lru_cache(maxsize=4)(_Actor)


class VisualController(SkillController, Batches):
    """Plays each skill with a trained `SmallPolicy`.

    Args:
        policy: "shipped", or a file or folder that training wrote, or the network itself.
        temperature: How freely it draws its actions. At 0 it always takes the likeliest.
        obs: The env's observation mode, which chooses between the shipped policies. `make_agent` fills it in.
        size: The height and width of the env's frames, to check against the policy's. `make_agent` fills it in.
    """

    name = "visual"
    may_block = False

    @checked
    def __init__(
        self,
        policy: str | Path | SmallPolicy = "shipped",
        temperature: Annotated[float, between(0, 100)] = TEMPERATURE,
        obs: str = "pixels",
        size: tuple[int, ...] | None = None,
    ) -> None:
        self.temperature = temperature
        self.practised: list[list[str]] | None = None
        """The skills and targets that the policy was trained on, if its card says."""
        self._provenance = Provenance()
        if isinstance(policy, SmallPolicy):
            self.policy = policy
        else:
            path = policy_file(policy, obs)
            digest = digest_of(path)
            self.policy, card = _shared(path, digest)
            called = "shipped policy" if policy == "shipped" else "policy"
            self.name = f"{self.name} ({called} {digest})"
            self.practised = card.get("practised")
            seeds = (stage["seeds"] for stage in card.get("history", ()) if stage.get("seeds"))
            self._provenance = Provenance((digest,), seeds=tuple(map(tuple, seeds)))
        side = self.policy.shape.size
        self.observations = ("pixels", "both") if self.policy.shape.obs == "pixels" else ("visible",)
        if size not in (None, (side, side)):
            raise HewerError(f"this policy sees frames of size ({side}, {side}), and the env gives {size}")

    def cannot(self, option: Option) -> str | None:
        if reason := super().cannot(option):
            return reason
        needed = self.skill_for(option)
        if needed and self.practised is not None and list(needed) not in self.practised:
            return f"its policy was never trained to {' '.join(needed).removesuffix(' none')}"
        return None

    def provenance(self) -> Provenance:
        return self._provenance

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        # Episodes that take turns in a process must have the same actor, to be batched.
        actor = (_shared_actor if turns.current() else _Actor)(self.policy, self.temperature)
        self._choose = BatchedCall(actor.choose)
        self._memory = Recollection(self.policy.shape)
        self._draws = np.random.default_rng(mission.seed)

    def perform(self, now: Percept, cue: Cue) -> Action:
        image = self.policy.shape.image(now.obs)
        choices = self._choose(_Tick(image, cue_numbers(cue), features(now, cue), self._draws.random(2), self._memory))
        return action_of(choices)
