"""The planner that `hewer train` learns over options, and its file. Needs the `train` extra."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy

from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Option, Outcome, make_option
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance, digest_of
from hewer.core.roles import Planner
from hewer.core.settings import checked
from hewer.planners.option_view import OptionView, view_space
from hewer.policies.visual.checkpoint import network_file, read_network, save_network

KIND = "planner"


def architecture(width: int) -> dict[str, Any]:
    """The `policy_kwargs` of its network."""
    return {"net_arch": [width, width]}


def save_planner(path: Path, policy: torch.nn.Module, options: Sequence[Option], card: dict[str, Any]) -> None:
    """Write a policy, with the option that each of its actions stands for. The card must have its `width`."""
    save_network(path, KIND, policy, {**card, "options": [option.to_dict() for option in options]})


class LearnedPlanner(Planner):
    """Draws each option from a network that the stage `rl` trained with the learner `options`.

    Args:
        policy: The training folder, or its `planner.safetensors`.

    Raises:
        HewerError: If the file is missing or damaged.
    """

    name = "learned"
    may_block = False

    @checked
    def __init__(self, policy: str) -> None:
        tensors, card = read_network(policy, KIND)
        try:
            self.options = [make_option(request) for request in card["options"]]
            actions: gym.Space[Any] = gym.spaces.Discrete(len(self.options))
            self._policy = MaskableMultiInputActorCriticPolicy(
                view_space(), actions, lambda _: 0.0, **architecture(card["width"])
            )
            self._policy.load_state_dict(tensors)
            first, last = card["seeds"]
        except (KeyError, TypeError, RuntimeError):
            raise HewerError(f"{policy} is a damaged planner, or was trained in a game with other items") from None
        self.required_options = tuple(dict.fromkeys(option.name for option in self.options))
        self._provenance = Provenance(weights=(digest_of(network_file(policy, KIND)),), seeds=((first, last),))

    def provenance(self) -> Provenance:
        return self._provenance

    def reset(self, mission: Mission) -> None:
        self._view = OptionView(mission, self.options, self.cannot)
        self._random = np.random.default_rng(mission.seed)

    def decide(self, now: Percept, last: Outcome | None) -> Option:
        obs, mask = self._view.observe(now, last)
        with torch.no_grad():
            chances: Any = self._policy.get_distribution(self._policy.obs_to_tensor(obs)[0], mask).distribution
        weights = chances.probs[0].double().numpy()
        return self.options[self._random.choice(len(weights), p=weights / weights.sum())]

    def log_fields(self) -> dict[str, Any]:
        return {"by": "learned"}
