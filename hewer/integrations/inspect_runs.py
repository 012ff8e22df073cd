"""Keeps Hewer's side of an Inspect eval: its run folder, the episodes under way, and what each has spent."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import anyio.to_thread
from inspect_ai.event import ErrorEvent, Event, ModelEvent, SampleLimitEvent
from inspect_ai.hooks import Hooks, SampleAttemptEnd, SampleAttemptStart, TaskEnd, TaskStart, hooks
from inspect_ai.model import ModelUsage
from inspect_ai.solver import TaskState

from hewer.core.errors import HewerError
from hewer.eval.config import Config
from hewer.eval.episode_folder import slug
from hewer.eval.episodes import tell_stderr
from hewer.eval.fingerprints.fingerprint import short_hash
from hewer.eval.instances import Instance
from hewer.eval.outside import OutsideEpisode, OutsideRun, check_playable

T = TypeVar("T")
MARK = "hewer_suite"
"""The key of a task's metadata that says it is the suite."""
_LIMITS = {"message_limit", "token_limit", "turn_limit", "time_limit", "working_limit", "cost_limit"}
_INERT = {
    "adaptive_connections",
    "attempt_timeout",
    "batch",
    "cache",
    "cache_prompt",
    "extra_headers",
    "max_connections",
    "max_retries",
    "stream_idle_timeout",
    "timeout",
}
"""Inspect's settings that say how a model is reached, and cannot alter its answers. A retry may change them."""
_CANCELLED = "model call cancelled"
_simulating = threading.Lock()


async def off_the_loop(function: Callable[..., T], *arguments: Any) -> T:
    """Compute in a thread, so that other samples' requests go on; and one at a time, as watchdogs time each step."""

    def alone() -> T:
        with _simulating:
            return function(*arguments)

    return await anyio.to_thread.run_sync(alone)


class _Eval:
    """One model's eval of the suite. Its run is opened by its first sample."""

    def __init__(self, start: TaskStart) -> None:
        self.start = start
        self.run: OutsideRun | None = None


_evals: dict[str, _Eval] = {}
"""By the eval's id."""
_samples: dict[str, _Eval] = {}
"""By the id of each sample under way."""


@hooks(name="hewer_runs", description="Tells Hewer's suite of each eval's epochs, limits and settings.")
class _Listener(Hooks):
    """A solver cannot otherwise learn those. Importing this module registers it, so only the suite's users have it."""

    async def on_task_start(self, data: TaskStart) -> None:
        if MARK in (data.spec.metadata or {}):
            _evals[data.eval_id] = _Eval(data)

    async def on_sample_attempt_start(self, data: SampleAttemptStart) -> None:
        if data.eval_id in _evals:
            _samples[data.sample_id] = _evals[data.eval_id]

    async def on_sample_attempt_end(self, data: SampleAttemptEnd) -> None:
        _samples.pop(data.sample_id, None)

    async def on_task_end(self, data: TaskEnd) -> None:
        ended = _evals.pop(data.eval_id, None)
        if ended and ended.run:
            lacking = len(ended.run.pending())
            if not lacking:
                ended.run.summary()  # which writes the report again, in case a kill cut that short
            tell_stderr(f"wrote {ended.run.path}" + (f", which still lacks {lacking:,} episodes" if lacking else ""))


def _plain_values(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in arguments.items() if isinstance(value, str | int | float)}


def _settings(start: TaskStart) -> dict[str, Any]:
    """What decides the results on Inspect's side. A provider's arguments may be secret, so only their hash is kept."""
    spec = start.spec
    generating = spec.model_generate_config.merge(start.plan.config)
    return {
        "base_url": spec.model_base_url,
        "model_args": short_hash(_plain_values(spec.model_args)),
        "solvers": {step.solver.removeprefix("hewer/"): _plain_values(step.params) for step in start.plan.steps},
        **generating.model_dump(mode="json", exclude=_INERT, exclude_none=True),
        **spec.config.model_dump(mode="json", include=_LIMITS, exclude_none=True),
    }


class SuiteRuns:
    """The run folders of one task, which Inspect may give to several models. Its arguments are `hewer/suite`'s."""

    def __init__(
        self,
        config: Config,
        out: Path | None,
        images: bool,
        max_calls: int,
        assists: Sequence[str],
        price: Mapping[str, float],
        rerun: bool,
    ) -> None:
        check_playable(config, images)
        self.config = config
        self.images = images
        self.max_calls = max_calls
        self.price = price
        self._out = out
        self._runs_folder = Path("runs").absolute()
        self._assists = assists
        self._rerun = rerun

    async def run_of(self, state: TaskState) -> OutsideRun:
        """The run that a sample belongs to."""
        return await off_the_loop(self._opened, _samples[state.uuid])

    def _opened(self, own: _Eval) -> OutsideRun:
        if own.run is None:
            spec = own.start.spec
            assert self.config.suite is not None
            part = self.config.suite.model_copy(update={"repeats": spec.config.epochs or 1})
            model = slug(spec.model)
            # A task's id stays the same when its eval is tried again.
            out = self._out or self._runs_folder / f"inspect-{model}-{spec.task_id[:8]}"
            try:
                own.run = OutsideRun(
                    self.config.model_copy(update={"suite": part}),
                    str(out).replace("{model}", model),
                    f"{spec.model} through Inspect" + (f", with the solver {spec.solver}" if spec.solver else ""),
                    assists=self._assists,
                    images=self.images,
                    max_calls=self.max_calls,
                    settings=_settings(own.start),
                    rerun=self._rerun,
                )
            except HewerError as error:
                raise HewerError(str(error).replace("--rerun", "-T rerun=true").replace("--out", "-T out")) from None
        return own.run


class Playing(NamedTuple):
    """An episode under way, and the price of its model's tokens."""

    episode: OutsideEpisode
    price: Mapping[str, float]


playing: dict[str, Playing] = {}
"""By the id of each sample under way."""


def instance_of(metadata: Mapping[str, Any], epoch: int = 1) -> Instance:
    """The episode that a sample plays. Each of Inspect's epochs is one of Hewer's repeats."""
    return Instance(metadata["seed"], metadata["family"], metadata["level"], epoch - 1)


def spending(events: Iterable[Event], price: Mapping[str, float]) -> dict[str, float]:
    """A sample's calls to models, under the names that Hewer's own planners use. `cost` needs a price."""
    calls = [event for event in events if isinstance(event, ModelEvent)]
    answered = [(call, call.output.usage) for call in calls if call.output.usage]
    spent = {
        "model_calls": len(answered),
        "tokens_in": sum(_tokens_in(usage) for _, usage in answered),
        "tokens_out": sum(usage.output_tokens for _, usage in answered),
        "model_seconds": round(sum(call.working_time or 0 for call, _ in answered), 3),
        "model_faults": sum(map(_faults_in, calls)),
        "cached_calls": sum(call.cache == "read" for call, _ in answered),
    }
    paid = [usage for call, usage in answered if call.cache != "read"]
    if any(price.values()):
        costs = [(_tokens_in(usage) * price["input"] + usage.output_tokens * price["output"]) / 1e6 for usage in paid]
    else:
        costs = [usage.total_cost for usage in paid if usage.total_cost is not None]
    return spent | {"cost": round(sum(costs), 6)} if costs else spent


def _tokens_in(usage: ModelUsage) -> int:
    """Inspect counts apart those that the provider had cached, or put in its cache."""
    return usage.input_tokens + (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)


def _faults_in(call: ModelEvent) -> int:
    """A call that a limit has cut short has an error too, which only its words tell from a provider's."""
    return (call.retries or 0) + (call.error is not None and _CANCELLED not in call.error)


def limit_met(events: Iterable[Event]) -> str | None:
    """The kind of Inspect's limit that stopped a sample, such as `token`."""
    return next((event.type for event in events if isinstance(event, SampleLimitEvent)), None)


def fault_in(events: Sequence[Event]) -> str | None:
    """What spoiled a sample, if it was not the model's doing."""
    for event in events:
        if isinstance(event, ErrorEvent):
            return " ".join(event.error.message.split())[:200]
    # Inspect's clock runs on while it waits for a provider that is failing.
    if limit_met(events) == "time" and any(_faults_in(event) for event in events if isinstance(event, ModelEvent)):
        return "the time limit was met after the provider had failed"
    return None
