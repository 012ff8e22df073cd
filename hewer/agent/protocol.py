"""What `run_episode` asks of an agent, and an adapter for agents that `make_agent` did not make."""

from collections.abc import Mapping, Sequence
from typing import Any

from hewer.core.adapters import forwarded, has_methods
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.observation import Observation


class BaseAgent:
    """Anything that can play an episode. A subclass must define `act`; every other member has a default.

    `Agent` is the one that joins a planner to a controller. Subclass this to evaluate a policy that has neither.
    """

    stop_reason: str | None = None
    """Why it has stopped playing, once it has."""
    decisions: Sequence[Mapping[str, Any]] = ()
    """The options that have ended so far, each as `Outcome.to_dict` gives it. Their claims are checked in the world."""
    caption: str = ""
    """What it is doing, for a replay or a video to show."""
    debug: bool = False
    """Whether its exceptions should reach the caller, and not be recorded as a failed episode."""

    @property
    def done(self) -> bool:
        """Whether it has stopped playing, which ends the episode."""
        return self.stop_reason is not None

    @property
    def traceback(self) -> str | None:
        """Where its code threw or hung, if that is why it stopped."""
        return None

    @property
    def realtime(self) -> bool:
        """Whether it plays by the wall clock, so that a long pause of the machine spoils the episode."""
        return False

    def reset(self, mission: Mission) -> None:
        """Begin an episode, with `info["mission"]` from the env's `reset`."""

    def act(self, obs: Observation) -> Any:
        """One tick's action, in the env's format."""
        raise NotImplementedError

    def close(self, obs: Observation | None = None) -> None:
        """End the episode. `obs` is its last observation, on which no action was taken."""

    def metrics(self) -> dict[str, float]:
        """Its counts for the episode, for the result."""
        return {}

    def timing_metrics(self) -> dict[str, float]:
        """More figures for the result. These may depend on the machine's speed."""
        return {}


class AgentAdapter(BaseAgent):
    """An agent that stands for any object with `reset` and `act`, which it keeps as `wrapped`."""

    def __init__(self, wrapped: object) -> None:
        self.wrapped = wrapped

    stop_reason = forwarded("stop_reason", None)
    decisions = forwarded("decisions", ())
    caption = forwarded("caption", "")
    debug = forwarded("debug", False)
    done = forwarded("done", False)
    traceback = forwarded("traceback", None)
    realtime = forwarded("realtime", False)
    reset = forwarded("reset", BaseAgent.reset)
    act = forwarded("act", BaseAgent.act)
    close = forwarded("close", BaseAgent.close)
    metrics = forwarded("metrics", BaseAgent.metrics)
    timing_metrics = forwarded("timing_metrics", BaseAgent.timing_metrics)


def as_agent(candidate: object) -> BaseAgent:
    """An agent as it is, or any other object in an adapter.

    Raises:
        HewerError: If the object lacks `reset` or `act`.
    """
    if isinstance(candidate, BaseAgent):
        return candidate
    if not has_methods(candidate, "reset", "act"):
        raise HewerError(
            f"an agent is what make_agent returns, or an object with the methods reset, act; not {candidate!r:.60}"
        )
    return AgentAdapter(candidate)
