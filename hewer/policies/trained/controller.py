"""What all trained controllers share: showing a network what it saw in training, and holding its keys as long."""

import threading
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Annotated, Any

import torch

from hewer.core.action import MAX_REPEAT, NOOP, Action, held
from hewer.core.codecs import CODECS, as_action
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Option, OptionNames
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance
from hewer.core.roles import Controller
from hewer.core.settings import between, check_settings, one_of, settings_of
from hewer.core.views import OBSERVATIONS, read_obs
from hewer.core.views.option import OptionInput, with_option

_sampling = threading.Lock()


@dataclass(frozen=True)
class TrainedOn:
    """The env that a network was trained in.

    Args:
        sees: The env's `obs`.
        does: The env's `actions`.
        repeat: The env's `repeat`.
        options: The options that the network is asked to do.
        told: Whether the option is in its observation, as in `hewer/Option-v0`.
    """

    sees: Annotated[str, one_of("observation mode", OBSERVATIONS)] | None = None
    does: Annotated[str, one_of("action format", CODECS)] | None = None
    repeat: Annotated[int, between(1, MAX_REPEAT)] | None = None
    options: OptionNames | None = None
    told: bool | None = None


def _settle(given: Mapping[str, Any], remembered: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of `TrainedOn`: those that the user gave, and else those that the network's file remembers."""
    stored = {
        "sees": remembered.get("obs"),
        "does": remembered.get("actions"),
        "repeat": remembered.get("repeat"),
        "options": remembered.get("options") or ["collect"],
        "told": bool(remembered.get("options")),
    }
    chosen = stored | {key: value for key, value in given.items() if value is not None}
    settings = check_settings(settings_of(TrainedOn), chosen, "a trained controller")
    if missing := [key for key, value in settings.items() if value is None]:
        raise HewerError(
            f"nothing says how this network was trained; give its controller {' and '.join(missing)}, "
            "as in {sees: image, does: discrete, repeat: 4}"
        )
    return settings


class TrainedController(Controller):
    """Asks a network for an action every `repeat` ticks. A subclass defines `choose`.

    Args:
        given: Settings of `TrainedOn`.
        remembered: What the network's own file says of its env.
        made_from: Its weights, and the worlds that it was trained in.
    """

    may_block = False

    def __init__(self, given: Mapping[str, Any], remembered: Mapping[str, Any], made_from: Provenance) -> None:
        settings = _settle(given, remembered)
        mode, self._view = read_obs(settings["sees"])
        self._codec = CODECS[settings["does"]]
        self._repeat = settings["repeat"]
        self._told = settings["told"]
        self._made_from = made_from
        self.options = settings["options"]
        self.observations = (mode, "both") if mode in ("pixels", "state") else (mode,)
        self.needs_commands = self._codec.has_commands or self._codec.name == "discrete"
        self.rate = f"{20 / self._repeat:g} Hz"
        if self._codec.name == "discrete":
            self.assists = ("discrete actions, for which the env picks tools, finishes digs and aims blows",)
        if made_from.weights:
            self.name = f"{self.name} ({made_from.weights[0]})"

    @abstractmethod
    def choose(self, seen: Any, first: bool) -> Any:
        """An action of the training env, for one of its observations. `first` is true as an option starts."""

    def provenance(self) -> Provenance:
        return self._made_from

    def reset(self, mission: Mission) -> None:
        self._mission = mission
        self._random = Random(mission.seed)

    def start(self, option: Option) -> None:
        self._option = option
        self._input: OptionInput | None = None
        self._action = NOOP
        self._ticks = 0

    def act(self, now: Percept) -> Action:
        self._ticks += 1
        if (self._ticks - 1) % self._repeat:
            return held(self._action)
        seen: Any = self._view.of(now.obs) if self._view else dict(now.obs)
        if self._told:
            self._input = self._input or OptionInput(self._option, now, self._mission)
            seen = with_option(seen, self._input.at(now))
        elif isinstance(seen, dict):
            seen.pop("option", None)
        # PyTorch has one generator for a process. This borrows it, so that an episode depends on its seed alone.
        with _sampling, torch.random.fork_rng(devices=[]), torch.no_grad():
            torch.default_generator.manual_seed(self._random.getrandbits(63))
            chosen = self.choose(seen, self._ticks == 1)
        self._action = as_action(self._codec, chosen)
        return self._action
