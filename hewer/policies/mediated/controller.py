"""The model-mediated controller. It has the visual controller's sequencer, with a model where the policy would be."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

from hewer.core.action import NOOP, Action
from hewer.core.errors import HewerError, choose, whole
from hewer.core.mission import Mission
from hewer.core.options import Option, OptionFailed
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance
from hewer.llm import factory, formats
from hewer.llm.budget import Budget, OverBudget
from hewer.llm.client import LLMClient, NoAnswer
from hewer.llm.model import Request
from hewer.llm.weights import DEFAULT_MODEL, VISION_MODEL
from hewer.policies.mediated import bursts, prompts
from hewer.policies.skills.cues import Cue
from hewer.policies.skills.sequencer import SkillController

_CALLS = 2000


class _Answer(NamedTuple):
    burst: bursts.Burst | None
    failure: str
    seconds: float
    asked: Percept
    option: int
    """Which of the episode's options it was for."""


class ClockLike(Protocol):
    """The agent's kind of clock, which says what the world does while the model thinks."""

    @property
    def thinking(self) -> bool: ...
    def reset(self) -> None: ...
    def ask(self, think: Callable[[], Any], tick: int) -> None: ...
    def answer(self, tick: int) -> tuple[Any, int] | None: ...


class MediatedController(SkillController):
    """No key is down while the model thinks. Settings beyond these are the model's: see `hewer.llm.factory`."""

    name = "mediated"
    more_settings = factory.SETTINGS

    def __init__(
        self,
        clock: ClockLike,
        obs: str = "state",
        actions: str = "flat",
        prompt: str | None = None,
        retries: int = 2,
        budget: Any = None,
        price: Any = None,
        max_tokens: int | None = None,
        **model: Any,
    ) -> None:
        if not model.get("base_url"):
            model.setdefault("model", VISION_MODEL if obs == "pixels" else DEFAULT_MODEL)
        model = factory.with_adapter("bursts", model)
        self.model, self._clock, self._free_camera = factory.make_model(**model), clock, actions == "minerl"
        if obs == "pixels" and not self.model.takes_images:
            raise HewerError(f"from pixels the model needs images, which {self.model.name} is not set to take")
        tuned = model.get("adapter") and self.model.takes_phrases
        full = choose("prompt", prompt, ("brief", "full")) == "full" if prompt else not tuned
        limits = Budget({"calls": _CALLS, **budget} if isinstance(budget, dict) else budget or {"calls": _CALLS}, price)
        tries, self._begins_full = whole("retries", retries, 0, 100), full
        self.consultant = LLMClient(self.model, limits, tries, full, "one burst", max_tokens)
        self.max_tokens, self.max_call_seconds = self.consultant.max_tokens or 1024, self.consultant.max_call_seconds
        self.name = f"model-mediated ({self.model.name})"

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._clock.reset()
        self.consultant.reset()
        self._burst: Iterator[Action] = iter(())
        self._last: _Answer | None = None
        self._log: list[dict[str, Any]] = []
        self._options, self.looked = 0, -1

    def start(self, option: Option) -> None:
        self._burst, self._options = iter(()), self._options + 1
        super().start(option)

    def perform(self, now: Percept, cue: Cue) -> Action:
        if action := next(self._burst, None):
            return action
        if not self._clock.thinking:
            option = self._options
            self._clock.ask(lambda: self._think(now, cue, option), now.tick)
        if not (due := self._clock.answer(now.tick)):
            return NOOP
        answer: _Answer = due[0]
        if answer.burst is None:
            raise OptionFailed(answer.failure)
        if answer.option == self._options:
            self._last, self.looked, self.latency = answer, answer.asked.tick, answer.seconds
            self._burst = answer.burst.actions(self._free_camera)
        return next(self._burst, NOOP)

    def _think(self, now: Percept, cue: Cue, option: int) -> _Answer:
        model, last, consultant = self.model, self._last, self.consultant

        def compose(full: bool) -> Request:
            did, moved = (last.burst.word, math.dist(last.asked.pos, now.pos)) if last and last.burst else (None, 0)
            return Request(
                [
                    {"role": "system", "content": prompts.instructions(full, model.takes_phrases)},
                    {"role": "user", "content": prompts.situation(now, cue, did, moved, full)},
                ],
                schema=None if model.takes_phrases else bursts.SCHEMA,
                phrases=bursts.PHRASES if model.takes_phrases else (),
                image=formats.png(now.obs["pov"]) if model.takes_images and "pov" in now.obs else None,
                max_tokens=self.max_tokens,
                seed=self.mission.seed,
            )

        consultant.begin()
        try:
            burst, failure = consultant.consult(compose, lambda reply: bursts.read_burst(reply.text)), ""
        except (NoAnswer, OverBudget) as cause:
            burst, failure = None, str(cause)
        record = consultant.record
        if record["prompt"]:
            told = {"tick": now.tick, "situation": record["prompt"][1]["content"], "replies": record["replies"]}
            self._log.append(told | {"latency": round(record["latency"], 4)})
        return _Answer(burst, failure, record["latency"], now, option)

    def log_fields(self) -> dict[str, Any]:
        log, self._log = self._log, []
        return {"bursts": log}

    def metrics(self) -> dict[str, float]:
        return self.consultant.metrics()

    def provenance(self) -> Provenance:
        told = [prompts.instructions(full, self.model.takes_phrases) for full in (self._begins_full, False)]
        return self.consultant.provenance([*told, str(bursts.SCHEMA)])
