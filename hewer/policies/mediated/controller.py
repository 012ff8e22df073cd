"""The model-mediated controller. It has the visual controller's sequencer, with a model where the policy would be."""

import math
from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple, Protocol

from hewer.core.action import NOOP, Action
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Option, OptionFailed
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance
from hewer.core.settings import Supplied, settings_from
from hewer.llm import formats
from hewer.llm.budget import OverBudget
from hewer.llm.client import NoAnswer, UsesModel
from hewer.llm.config import LLMConfig, Retries
from hewer.llm.model import Request
from hewer.llm.weights import DEFAULT_MODEL, VISION_MODEL
from hewer.policies.mediated import bursts, prompts
from hewer.policies.skills.cues import Cue
from hewer.policies.skills.sequencer import SkillController

_DEFAULT_CALLS = 2000
_DEFAULT_REPLY_TOKENS = 1024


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


class MediatedController(SkillController, UsesModel):
    """Asks a language model for each short burst of keys. No key is down while the model thinks.

    Args:
        clock: What the world does while the model thinks. `make_agent` gives it.
        obs: The env's observation mode. `make_agent` gives it.
        actions: The env's action format. `make_agent` gives it.
        retries: How many more tries the model gets after a bad reply.
        **model: The settings of `hewer.llm.config.LLMConfig`.
    """

    name = "mediated"

    def __init__(
        self,
        clock: Annotated[ClockLike, Supplied],
        obs: str = "state",
        actions: Annotated[str, Supplied] = "flat",
        retries: Retries = 2,
        **model: Annotated[Any, settings_from(LLMConfig)],
    ) -> None:
        self.client = LLMConfig(retries=retries, **model).make_client(
            "one burst",
            shipped_adapter="bursts",
            default_model=VISION_MODEL if obs == "pixels" else DEFAULT_MODEL,
            default_calls=_DEFAULT_CALLS,
            default_tokens=_DEFAULT_REPLY_TOKENS,
            brief_needs_adapter=True,
        )
        self.model = self.client.model
        if obs == "pixels" and not self.model.takes_images:
            raise HewerError(f"from pixels the model needs images, which {self.model.name} is not set to take")
        self._clock = clock
        self._free_camera = actions == "minerl"
        self.max_call_seconds = self.client.max_call_seconds
        self.name = f"model-mediated ({self.model.name})"

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._clock.reset()
        self.client.reset()
        self._burst: Iterator[Action] = iter(())
        self._last: _Answer | None = None
        self._log: list[dict[str, Any]] = []
        self._options_started = 0
        self.looked = -1

    def start(self, option: Option) -> None:
        self._burst = iter(())
        self._options_started += 1
        super().start(option)

    def perform(self, now: Percept, cue: Cue) -> Action:
        if action := next(self._burst, None):
            return action
        if not self._clock.thinking:
            option = self._options_started
            self._clock.ask(lambda: self._think(now, cue, option), now.tick)
        if not (due := self._clock.answer(now.tick)):
            return NOOP
        answer: _Answer = due[0]
        if answer.burst is None:
            raise OptionFailed(answer.failure)
        if answer.option == self._options_started:
            self._last = answer
            self.looked = answer.asked.tick
            self.latency = answer.seconds
            self._burst = answer.burst.actions(self._free_camera)
        return next(self._burst, NOOP)

    def _think(self, now: Percept, cue: Cue, option: int) -> _Answer:
        model = self.model
        last = self._last
        client = self.client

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
                max_tokens=client.max_tokens,
                seed=self.mission.seed,
            )

        client.begin()
        burst = None
        failure = ""
        try:
            burst = client.ask(compose, lambda reply: bursts.read_burst(reply.text))
        except (NoAnswer, OverBudget) as cause:
            failure = str(cause)
        record = client.record
        if record["prompt"]:
            entry = {"tick": now.tick, "situation": record["prompt"][1]["content"], "replies": record["replies"]}
            self._log.append(entry | {"latency": round(record["latency"], 4)})
        return _Answer(burst, failure, record["latency"], now, option)

    def log_fields(self) -> dict[str, Any]:
        log, self._log = self._log, []
        return {"bursts": log}

    def metrics(self) -> dict[str, float]:
        return self.client.metrics()

    def provenance(self) -> Provenance:
        fixed = [prompts.instructions(full, self.model.takes_phrases) for full in (self.client.begins_full, False)]
        return self.client.provenance([*fixed, str(bursts.SCHEMA)])
