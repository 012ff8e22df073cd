"""The model-mediated controller. It has the visual controller's sequencer, with a model where the policy would be."""

import math
from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple, Protocol

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.options import Collect, Option, OptionFailed
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance
from hewer.core.settings import Supplied, settings_from
from hewer.core.sources import best_source
from hewer.llm import formats
from hewer.llm.budget import OverBudget
from hewer.llm.client import NoAnswer, UsesModel
from hewer.llm.config import LLMConfig, Retries
from hewer.llm.model import Request
from hewer.llm.weights import DEFAULT_MODEL, VISION_MODEL
from hewer.policies.mediated import bursts, prompts
from hewer.policies.skills.course import Course
from hewer.policies.skills.goals import Goal
from hewer.policies.skills.memory.spatial import Cue
from hewer.policies.skills.moves import BLOCK, GIVEN, WEAPON
from hewer.policies.skills.sequencer import SkillController

_DEFAULT_CALLS = 2000
_DEFAULT_REPLY_TOKENS = 1024
_NO_WAY_TO_SAY = "a burst cannot say that there is nothing to do at a place"
_BY_TRIAL = ("shelter", "build")
"""These try each cell in turn, and count on the policy to pass over those that are as they should be."""


class _Answer(NamedTuple):
    burst: bursts.Burst | None
    failure: str
    seconds: float
    asked: Percept
    goal: int
    """Which of the episode's goals it was for."""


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
    options = tuple(name for name in SkillController.options if name not in _BY_TRIAL)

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

    def cannot(self, option: Option) -> str | None:
        if option.name in _BY_TRIAL:
            return f"it cannot {option.name}, since {_NO_WAY_TO_SAY}"
        if isinstance(option, Collect) and (way := best_source(option.item)) and way.how == "farm":
            return f"it cannot farm, since {_NO_WAY_TO_SAY}"
        return None

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._clock.reset()
        self.client.reset()
        self._burst: Iterator[Action] = iter(())
        self._latest: _Answer | None = None
        self._log: list[dict[str, Any]] = []
        self._course = Course(mission)
        self._pursued: Goal | None = None
        self._goals_begun = 0
        self.looked = -1

    def start(self, option: Option) -> None:
        self._option = option
        self._pursued = None
        super().start(option)

    def perform(self, now: Percept, cue: Cue) -> Action:
        goal = cue.goal
        # The point to look at moves on while the head turns, which is no reason to ask again.
        if goal is not self._pursued and not (self._pursued and self._pursued.verb == goal.verb == "look"):
            self._burst = iter(())
            self._goals_begun += 1
        self._pursued = goal
        if goal.verb == "wait":
            return NOOP
        if goal.verb == "eat":
            return self.holding(Action(keys.USE | keys.SNEAK) if now.held == goal.item else NOOP)
        self._course.follow(now, goal)
        # A burst cannot choose an item, so it is taken in hand before the model is asked.
        hand = BLOCK if self._course.travelling and goal.builds else WEAPON if goal.verb == "attack" else GIVEN
        taking = self.holding(NOOP, hand)
        return taking if taking.verb else self._play(now, goal)

    def _play(self, now: Percept, goal: Goal) -> Action:
        if action := next(self._burst, None):
            return action
        if not self._clock.thinking:
            task = prompts.task_of(goal, self._option, self._course)
            number = self._goals_begun
            self._clock.ask(lambda: self._think(now, task, number), now.tick)
        if not (due := self._clock.answer(now.tick)):
            return NOOP
        answer: _Answer = due[0]
        if answer.burst is None:
            raise OptionFailed(answer.failure)
        if answer.goal == self._goals_begun:
            self._latest = answer
            self.looked = answer.asked.tick
            self.latency = answer.seconds
            self._burst = answer.burst.actions(self._free_camera)
        return next(self._burst, NOOP)

    def _think(self, now: Percept, task: prompts.Task, goal: int) -> _Answer:
        model = self.model
        last = self._latest
        client = self.client

        def compose(full: bool) -> Request:
            did, moved = (last.burst.word, math.dist(last.asked.pos, now.pos)) if last and last.burst else (None, 0)
            return Request(
                [
                    {"role": "system", "content": prompts.instructions(full, model.takes_phrases)},
                    {"role": "user", "content": prompts.situation(now, task, did, moved, full)},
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
        return _Answer(burst, failure, record["latency"], now, goal)

    def log_fields(self) -> dict[str, Any]:
        log, self._log = self._log, []
        return {"bursts": log}

    def metrics(self) -> dict[str, float]:
        return self.client.metrics()

    def provenance(self) -> Provenance:
        fixed = [prompts.instructions(full, self.model.takes_phrases) for full in (self.client.begins_full, False)]
        return self.client.provenance([*fixed, str(bursts.SCHEMA)])
