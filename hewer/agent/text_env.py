"""A Gymnasium env of strings, in which a language model plays by calling options and queries."""

import copy
import hashlib
import json
import string
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import gymnasium as gym
import numpy as np
from pydantic_core import to_jsonable_python

from hewer.agent.factory import make_agent
from hewer.core.errors import HewerError, SetupError, whole
from hewer.core.options import Claim, Option, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import Planner
from hewer.core.settings import between, checked
from hewer.storage import files
from hewer.text import VERSION, Done, TextInterface
from hewer.text.calls import MAX_TEXT, Observe
from hewer.text.words import some

MAX_OBSERVATION = 1_000_000
MAX_CALLS = 300
MaxCalls = Annotated[int, between(1, 100_000)]
FINISHED = "agent: finished"
"""The `stop_reason` after a call of `done`."""
_SNAPSHOT = "text snapshot"
_SNAPSHOT_VERSION = 1
_FIRST_TRAINING_SEED = 1_000_000


class AnyText(gym.spaces.Text):
    """Strings in any script. Only its samples keep to ASCII."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length


class Caller(Planner):
    """Stands for whoever calls a `TextEnv`, and hands the agent each option that they choose."""

    name = "text env"
    may_block = False

    def __init__(self, offer: Sequence[str] = ()) -> None:
        self.offer = offer
        self.chosen: Option | None = None
        self.asked: list[str] = []
        """The queries and bad calls since the last option."""
        self._log_fields: dict[str, Any] = {}

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        chosen = self.chosen
        self.chosen = None
        self._log_fields = {"by": "caller", "asked": self.asked}
        self.asked = []
        return chosen

    def log_fields(self) -> dict[str, Any]:
        return self._log_fields


class TextEnv(gym.Env[str, str]):
    """Any of Hewer's envs as text, with a controller and the safety layer inside it.

    ## Action Space
    One call as JSON, such as `{"option": "collect", "item": "log", "n": 2}`, or a list of calls. They are made in
    order, until one is refused or fails. Queries and refused calls take no ticks.

    ## Observation Space
    What each call did or answered, and then the state.

    ## Rewards
    The task's, summed over the step's ticks.

    ## Episode End
    As the task's. `done` terminates it and never wins. It is truncated after `max_calls`, or if the safety layer stops
    the agent.

    ## Information
    The task's, with `tick` and the episode's counts of `calls`, `queries` and `bad_calls`. After a step, `replies` has
    the `text` of each call that was made, and whether it was `ok`. With images on, `frame` is the latest one.

    Args:
        env: The env to wrap, which may be under `Record`.
        controller: As for `make_agent`.
        safety: As for `make_agent`.
        options: Your own options, as for `make_agent`.
        images: Whether to give each frame, and let calls point at its pixels. Any `obs` but `state` has frames.
        max_calls: The most calls in an episode, counting queries and bad calls.

    Raises:
        HewerError: If a setting will not do, or the controller does not fit the env.
    """

    @checked
    def __init__(
        self,
        env: gym.Env,
        controller: Any = "scripted",
        safety: Any = None,
        *,
        options: Any = (),
        images: bool = False,
        max_calls: MaxCalls = MAX_CALLS,
    ) -> None:
        self.env = env
        self.max_calls = max_calls
        self.agent = make_agent(env.observation_space, env.action_space, Caller, controller, safety, options=options)
        assert isinstance(self.agent.planner, Caller)
        self._caller = self.agent.planner
        self.interface = TextInterface(self.agent.mode, self._caller.offer, images, self.agent.cannot)
        self.action_space = AnyText(MAX_TEXT)
        self.observation_space = AnyText(MAX_OBSERVATION)
        self.metadata = env.metadata
        self.render_mode = env.render_mode
        self.decisions: list[dict[str, Any]] = []
        """The episode's lines of the decision log, each with the world's `verdict`. They are not for the model."""
        self.stop_reason: str | None = None
        """Why the episode has ended, once it has."""
        self.reward = 0.0
        """The episode's reward so far."""
        self._start: tuple[int, dict[str, Any]] | None = None
        """The seed and the options of the latest reset."""

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The calls, each as `name`, `description` and a JSON schema of `parameters`."""
        return self.interface.tools

    def instructions(self, with_tools: bool = False) -> str:
        """The system prompt. `with_tools` adds a line for each tool, for a model that is not given `tools`."""
        return self.interface.instructions(with_tools)

    def state(self, with_goal: bool = True) -> str:
        """The present state in words. Reading it is not a call."""
        self._check_started()
        if self.stop_reason is None:
            ending = f"Calls left: {self.max_calls - self._calls}."
        else:
            ending = "The episode is over: " + (
                "you won." if self._info["success"] else f"you lost ({self.stop_reason})."
            )
        return f"{self.interface.state(with_goal)}\n{ending}"

    def describe(self) -> dict[str, Any]:
        """The labels that go with a result: the agent's, and the interface's version and limit."""
        labels = self.agent.describe() | {"text_interface": VERSION, "max_calls": self.max_calls}
        return labels | {"images": self.interface.images}

    def metrics(self) -> dict[str, float]:
        """The episode's counts: the agent's, and its calls, queries and bad calls."""
        return self.agent.metrics() | {"calls": self._calls} | self.interface.metrics()

    def info(self) -> dict[str, Any]:
        """The `info` of the present tick."""
        self._check_started()
        info = self._info | {"tick": self.interface.memory.now.tick, "calls": self._calls} | self.interface.metrics()
        if self.stop_reason:
            info["stop_reason"] = self.stop_reason
        if self.interface.images:
            info["frame"] = self.interface.frame()
        return info

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """Start an episode, as the wrapped env does. Returns the state, which begins with the goal."""
        super().reset(seed=None if seed is None else whole("the seed", seed, 0, 2**128))
        self._start = None
        seed = int(self.np_random.integers(_FIRST_TRAINING_SEED, 2**62)) if seed is None else int(seed)
        obs, info = self.env.reset(seed=seed, options=options)
        self._start = seed, copy.deepcopy(dict(options or {}))
        mission = info["mission"]
        self._info = {key: value for key, value in info.items() if key != "mission"}
        self._turns: list[str] = []
        self._calls = 0
        self._caption = ""
        self._caller.chosen = None
        self._caller.asked = []
        self.decisions = []
        self.stop_reason = None
        self._truncated = False
        self.reward = 0.0
        self.agent.reset(mission)
        self.interface.reset(mission)
        self.interface.observe(self.agent.look(obs))
        return self.state(), self.info() | {"mission": mission}

    def step(self, action: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Make a call, or a list of calls. `action` is JSON, or what it decodes to. After the end, nothing happens."""
        self._check_started()
        before = self.reward
        replies = []
        if self.stop_reason is None:
            try:
                turn = action if isinstance(action, str) else json.dumps(action, default=to_jsonable_python)
            except (TypeError, ValueError, RecursionError):
                raise HewerError(f"an action is a call as JSON, not {action!r:.60}") from None
            self._turns.append(turn[: MAX_TEXT + 1])
            replies = self._take_turn(turn)
        state = self.state()
        told = "\n".join(reply["text"] for reply in replies if reply["text"] != state)
        terminated = self.stop_reason is not None and not self._truncated
        info = self.info() | {"replies": replies}
        return f"{told}\n\n{state}".lstrip(), self.reward - before, terminated, self._truncated, info

    def stop(self, reason: str) -> None:
        """End an episode that its caller has left, unless it has ended. The reason becomes its `stop_reason`."""
        self._check_started()
        self._end(reason, truncated=True)

    def _take_turn(self, turn: str) -> list[dict[str, Any]]:
        try:
            requests = self.interface.calls_in(turn)
        except HewerError as error:
            self._calls += 1
            self._check_limit()
            return [{"text": f"Refused: {error}", "ok": False}]
        replies = []
        for made, request in enumerate(requests, 1):
            self._calls += 1
            text, ok = self._make_call(request)
            self._check_limit()
            if not ok and made < len(requests):
                text += f"\nThe calls after it were not made ({len(requests) - made})."
            replies.append({"text": text, "ok": ok})
            if self.stop_reason or not ok:
                break
        return replies

    def _check_limit(self) -> None:
        if self._calls >= self.max_calls:
            self._end("call_limit", truncated=True)

    def _make_call(self, request: Mapping[str, Any]) -> tuple[str, bool]:
        """What a call did or answered, and whether it went well."""
        try:
            call = self.interface.read(request)
            if not isinstance(call, Option | Done):
                answer = self.interface.answer(call)
                self._caller.asked.append(json.dumps(request)[:200])
                return self.state() if isinstance(call, Observe) else answer, True
        except HewerError as error:
            self._caller.asked.append(f"refused: {error}")
            return f"Refused: {error}", False
        if isinstance(call, Done):
            self._end(FINISHED)
            return "You gave up.", True
        return self._carry_out(call)

    def _carry_out(self, option: Option) -> tuple[str, bool]:
        """Play until the option has ended, with any that the safety layer puts before it or in its midst."""
        agent = self.agent
        earlier = len(self.decisions)
        last = agent.last_outcome
        began = self.interface.memory.now.tick
        self._caller.chosen = option
        while self.stop_reason is None and not (agent.idle and self._caller.chosen is None):
            self._tick()
        outcome = agent.last_outcome
        if outcome is None or outcome is last:
            outcome = Outcome(option, "interrupted", "the episode ended", began, 0)
        # The world may judge the goal met on a tick that the option's own test needs to pass.
        won = bool(self._info["success"])
        outcome = replace(outcome, option=option, ticks=self.interface.memory.now.tick - began)
        if won and outcome.status != "succeeded":
            outcome = replace(outcome, reason="the goal was met")
        text = self.interface.report(outcome)
        reflexes = [f"{row['option']} {row['status']}" for row in self.decisions[earlier:] if row["source"] == "safety"]
        if reflexes:
            text += f" Your reflexes took over for a time: {some(reflexes, 6)}."
        return text, won or outcome.status == "succeeded"

    def _tick(self) -> None:
        agent = self.agent
        action = agent.move()
        self._check_claims()
        if agent.caption != self._caption and self.env.has_wrapper_attr("caption"):
            self._caption = agent.caption
            self.env.set_wrapper_attr("caption", agent.caption)
        obs, reward, terminated, truncated, self._info = self.env.step(action)
        if "setup_fault" in self._info:
            raise SetupError(self._info["setup_fault"])
        self.reward += float(reward)
        self.interface.observe(agent.look(obs))
        if terminated or truncated:
            self._end(self._info.get("stop_reason", "time_limit"), truncated=not terminated)
        elif agent.done:
            self._end(f"agent: {agent.stop_reason}", truncated=True)
        self._check_claims()

    def _check_claims(self) -> None:
        """Check each option that has ended against the world, before the world moves on."""
        for row in self.agent.decisions[len(self.decisions) :]:
            claim = row["claim"] and Claim.from_dict(row["claim"])
            verdict = bool(claim.check(self.env.get_wrapper_attr("truth"))) if claim else None
            self.decisions.append(row | {"verdict": verdict})

    def _end(self, reason: str, truncated: bool = False) -> None:
        if self.stop_reason is None:
            self.stop_reason = reason
            self._truncated = truncated
            self.agent.close()
            self._check_claims()

    def _check_started(self) -> None:
        if self._start is None:
            raise gym.error.ResetNeeded("call reset() or restore() first")

    def snapshot(self) -> bytes:
        """The episode so far, for `restore`: how it began, every step's calls, and a digest of where they led."""
        self._check_started()
        assert self._start is not None
        seed, options = self._start
        world = options.get("snapshot")
        others = {key: value for key, value in options.items() if key != "snapshot"}
        header = {
            "seed": seed,
            "options": to_jsonable_python(others, fallback=lambda value: np.asarray(value).tolist()),
            "turns": self._turns,
            "labels": self.describe(),
            "digest": self._digest(),
        }
        arrays = {} if world is None else {"world": np.frombuffer(world, np.uint8)}
        return files.pack(_SNAPSHOT, _SNAPSHOT_VERSION, header, arrays)

    def restore(self, snapshot: bytes) -> tuple[str, dict[str, Any]]:
        """Go back to a snapshot, by playing its calls again from the start. That rebuilds every memory exactly.

        Returns:
            The state and the `info`, as `reset` does.

        Raises:
            HewerError: If the snapshot is damaged, or was made with other settings. Also if the calls lead somewhere
                else this time, after which the env needs a reset.
        """
        header, arrays = files.unpack(_SNAPSHOT, _SNAPSHOT_VERSION, snapshot)
        kinds = {"seed": int, "options": dict, "turns": list, "labels": dict, "digest": str}
        if not all(isinstance(header.get(key), kind) for key, kind in kinds.items()):
            raise HewerError(f"this {_SNAPSHOT} is damaged")
        for key, own in self.describe().items():
            if header["labels"].get(key) != own:
                raise HewerError(
                    f"this snapshot was made with {key} {header['labels'].get(key)!r:.60}, not {own!r:.60}"
                )
        options = header["options"] | ({"snapshot": arrays["world"].tobytes()} if "world" in arrays else {})
        _, info = self.reset(seed=header["seed"], options=options)
        for turn in header["turns"]:
            self.step(turn)
        if self._digest() != header["digest"]:
            self._start = None
            raise HewerError(
                "this snapshot's calls led somewhere else this time; restore it in the same task and version of Hewer, "
                "with a controller that repeats itself"
            )
        return self.state(), self.info() | {"mission": info["mission"]}

    def _digest(self) -> str:
        """Of the mission, the decisions and the latest observation."""
        now = self.interface.memory.now
        steps = [(row["option"], row["start_tick"], row["ticks"]) for row in self.decisions]
        digest = hashlib.sha256(repr((self.interface.mission, now.tick, steps)).encode())
        for key in sorted(now.obs):
            digest.update(now.obs[key].tobytes())
        return digest.hexdigest()

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()
