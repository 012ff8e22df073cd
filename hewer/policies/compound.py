"""Controllers that are made of other controllers."""

from abc import abstractmethod
from collections import ChainMap, Counter
from collections.abc import Iterable
from typing import Annotated, Any

from hewer.core.action import Action
from hewer.core.adapters import as_controller
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.observation import MODES
from hewer.core.options import OPTIONS, Option
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance
from hewer.core.roles import Controller, summed
from hewer.core.settings import keyed_by

_MIXED_KEYS = ChainMap[str, Any](OPTIONS, {"default": None})  # type: ignore[arg-type]
"""The settings of a mixed controller. It is a view, since an option may be registered at any time."""


class Compound(Controller):
    """A controller that needs all that its parts need, and reports all that they report.

    A subclass defines `part_for` and `act`.
    """

    parts: list[Controller]

    def __init__(self, parts: Iterable[Controller]) -> None:
        self.parts = list(parts)
        self.observations = [mode for mode in MODES if all(mode in part.observations for part in self.parts)]
        self.needs_commands = any(part.needs_commands for part in self.parts)
        self.assists = [assist for part in self.parts for assist in part.assists]
        limits = [part.max_call_seconds for part in self.parts if part.max_call_seconds is not None]
        self.max_call_seconds = max(limits, default=None)

    @abstractmethod
    def part_for(self, option: str) -> Controller:
        """The part that carries out the option of this name."""

    @property
    def options(self) -> list[str]:  # type: ignore[override]
        return [name for name in OPTIONS if name in self.part_for(name).options]

    def cannot(self, option: Option) -> str | None:
        return self.part_for(option.name).cannot(option)

    def reset(self, mission: Mission) -> None:
        for part in self.parts:
            part.reset(mission)

    def dump_memory(self) -> dict[str, Any]:
        return {str(index): part.dump_memory() for index, part in enumerate(self.parts)}

    def load_memory(self, state: dict[str, Any], /) -> None:
        for index, part in enumerate(self.parts):
            part.load_memory(state.get(str(index), {}))

    def log_fields(self) -> dict[str, Any]:
        return {key: value for part in self.parts for key, value in part.log_fields().items()}

    def metrics(self) -> dict[str, float]:
        return summed(self.parts)

    def provenance(self) -> Provenance:
        return Provenance.of_all(self.parts)


class MixedController(Compound):
    """Gives each named option to a controller of its own, and the rest to `default`.

    Its settings are `default` and the name of any registered option, and each is a controller, as in
    `{kind: mixed, collect: visual, default: scripted}`. Its metrics count the ticks that each one drove.
    """

    name = "mixed"
    may_block = False

    def __init__(self, **controllers: Annotated[Controller, keyed_by(_MIXED_KEYS)]) -> None:
        if "default" not in controllers:
            raise HewerError(
                "a mixed controller needs a default, as in {kind: mixed, collect: visual, default: scripted}"
            )
        self._by_key = {key: as_controller(part) for key, part in controllers.items()}
        super().__init__(self._by_key.values())
        named = "; ".join(f"{key}: {part.name}" for key, part in self._by_key.items())
        self.name = f"{self.name} ({named})"

    def part_for(self, option: str) -> Controller:
        return self._by_key.get(option, self._by_key["default"])

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._ticks: Counter[str] = Counter()

    def start(self, option: Option) -> None:
        self._key = option.name if option.name in self._by_key else "default"
        self._by_key[self._key].start(option)

    def act(self, now: Percept) -> Action:
        part = self._by_key[self._key]
        self._ticks[self._key] += 1
        action = part.act(now)
        self.looked = part.looked
        self.latency = part.latency
        return action

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {f"ticks_by_{key}": self._ticks[key] for key in self._by_key}
