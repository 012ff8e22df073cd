"""Controllers that are made of other controllers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from hewer.core.action import Action
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.observation import MODES
from hewer.core.options import OPTIONS, Option
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance
from hewer.core.roles import Controller, summed


class Compound(Controller):
    """It needs all that its parts need. Subclasses give `part_for` and `act`."""

    takes_controllers: tuple[str, ...] = ()
    """The settings that `make_agent` builds into controllers first."""

    def __init__(self, parts: Sequence[Controller]) -> None:
        self.parts = parts
        self.observations = [mode for mode in MODES if all(mode in getattr(p, "observations", MODES) for p in parts)]
        self.needs_commands = any(getattr(part, "needs_commands", False) for part in parts)
        self.assists = [assist for part in parts for assist in getattr(part, "assists", ())]
        if waits := [part.max_call_seconds for part in parts if part.max_call_seconds is not None]:
            self.max_call_seconds = max(waits)

    def part_for(self, option: str) -> Controller:
        raise NotImplementedError

    @property
    def options(self) -> list[str]:  # type: ignore[override]
        return [name for name in OPTIONS if name in getattr(self.part_for(name), "options", OPTIONS)]

    def cannot(self, option: Option) -> str | None:
        part = self.part_for(option.name)
        return part.cannot(option) if hasattr(part, "cannot") else None

    def reset(self, mission: Mission) -> None:
        for part in self.parts:
            part.reset(mission)

    def state_dict(self) -> dict[str, Any]:
        return {str(n): getattr(part, "state_dict", dict)() for n, part in enumerate(self.parts)}

    def load_state_dict(self, notes: dict[str, Any]) -> None:
        for n, part in enumerate(self.parts):
            getattr(part, "load_state_dict", dict)(notes.get(str(n), {}))

    def log_fields(self) -> dict[str, Any]:
        return {key: value for part in self.parts for key, value in getattr(part, "log_fields", dict)().items()}

    def metrics(self) -> dict[str, float]:
        return summed(self.parts)

    def provenance(self) -> Provenance:
        return Provenance.of_all(self.parts)


class MixedController(Compound):
    """Gives each named option to a controller of its own, and the rest to `default`."""

    name = "mixed"
    takes_controllers = more_settings = ("default", *OPTIONS)

    def __init__(self, **parts: Controller) -> None:
        if "default" not in parts:
            raise HewerError(
                "a mixed controller needs a default, as in {kind: mixed, collect: visual, default: scripted}"
            )
        super().__init__(list(parts.values()))
        self._parts = parts
        named = (f"{key}: {getattr(part, 'name', type(part).__name__)}" for key, part in parts.items())
        self.name = f"mixed ({'; '.join(named)})"

    def part_for(self, option: str) -> Controller:
        return self._parts.get(option, self._parts["default"])

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._driven: Counter[str] = Counter()

    def start(self, option: Option) -> None:
        self._key = option.name if option.name in self._parts else "default"
        self._parts[self._key].start(option)

    def act(self, now: Percept) -> Action:
        part = self._parts[self._key]
        self._driven[self._key] += 1
        action = part.act(now)
        self.looked, self.latency = getattr(part, "looked", None), getattr(part, "latency", None)
        return action

    def metrics(self) -> dict[str, float]:
        return super().metrics() | {f"ticks_by_{key}": self._driven[key] for key in self._parts}
