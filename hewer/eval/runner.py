"""Runs one agent through one episode, and checks what it claims against the world."""

import math
import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import hewer
from hewer.agent.clock import Clock
from hewer.core.action import NOOP
from hewer.core.errors import HewerError, SetupError
from hewer.core.mission import Mission
from hewer.envs.env import base_of
from hewer.eval.config import Config
from hewer.eval.filming import Film
from hewer.eval.logs import logged_waits
from hewer.eval.showing import Shown
from hewer.eval.verdicts import verdict
from hewer.eval.watching import Watcher
from hewer.wrappers import ActionDelay, NoisyState, ObservationDelay, Record

TICKS_A_SECOND = 20


@dataclass
class Result:
    seed: int
    success: bool = False
    ticks: int = 0
    stop_reason: str = ""
    reward: float = 0.0
    inventory: dict[str, int] = field(default_factory=dict)
    info: dict[str, Any] = field(default_factory=dict)
    """The task's own keys of the last `info`, such as `acquired`."""
    metrics: dict[str, float] = field(default_factory=dict)
    decisions: list[dict[str, Any]] = field(default_factory=list)
    traceback: str | None = None


def run_episode(
    env: gym.Env,
    agent: Any,
    seed: int,
    options: dict[str, Any] | None = None,
    *,
    recorder: Record | Film | None = None,
    timeout: float = math.inf,
) -> Result:
    """An exception in the agent, or `timeout` seconds of wall time, ends the episode as a failure."""
    truth, result, thinking = base_of(env).truth, Result(seed), []
    if base_of(env).live:
        agent.reset(Mission("", "", (0, 0, 0)))  # a model must be loaded before the world starts to run
    obs, info = env.reset(seed=seed, options=options)
    first_tick, started, cpu_started = truth.tick, time.perf_counter(), time.process_time()

    def check_claims() -> None:
        for decision in agent.decisions[len(result.decisions) :]:
            result.decisions.append({**decision, "verdict": verdict(decision["claim"], truth)})

    try:
        agent.reset(info["mission"])
        while not result.stop_reason:
            if agent.done:
                result.stop_reason = f"agent: {agent.stop_reason}"
                break
            before = time.thread_time()
            action = agent.act(obs)
            thinking.append(time.thread_time() - before)
            if len(agent.decisions) > len(result.decisions):
                check_claims()
            if recorder is not None:
                recorder.caption = agent.caption
            obs, reward, terminated, truncated, info = env.step(action)
            result.reward += float(reward)
            if terminated or truncated:
                result.stop_reason = info.get("stop_reason", "time_limit")
            elif time.perf_counter() - started > timeout:
                result.stop_reason = "timeout"
        agent.close(obs)
        check_claims()
        result.metrics, result.success = dict(agent.metrics()), info["success"]
        result.metrics |= agent.cadence.metrics() if hasattr(agent, "cadence") else {}
    except SetupError:
        raise
    except Exception as error:
        result.stop_reason, result.traceback = f"crash: {error!r:.200}", traceback.format_exc()

    wall = time.perf_counter() - started
    result.ticks, result.inventory = truth.tick - first_tick, truth.inventory
    result.info = {key: value for key, value in info.items() if key not in ("success", "stop_reason", "mission")}
    result.metrics |= {
        "wall_seconds": round(wall, 3),
        "cpu_seconds": round(time.process_time() - cpu_started, 3),
        "real_time_multiple": round(result.ticks / TICKS_A_SECOND / wall, 1),
        "agent_p99_ms": round(1000 * float(np.percentile(thinking or [0], 99)), 3),
        "damage": round(truth.damage_taken, 2),
        "decisions": len(result.decisions),
        "false_claims": sum(d["status"] == "succeeded" and d["verdict"] is False for d in result.decisions),
    }
    return result


class Trial:
    """A config's env and agent. Making one raises `HewerError` if the config cannot be run."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.env = gym.make(config.env.id, **config.env.arguments())
        self._seen(self.env)  # which refuses noise that does not fit
        self._waits = logged_waits(config.clock)
        self.base = base_of(self.env)
        agent = self.new_agent()
        if self.base.backend != "sim":
            return  # a real game is slow to launch, and is not launched until there is an episode to play
        obs, info = self.env.reset(seed=config.seed_range[0])
        agent.reset(info["mission"])
        agent.look(obs)  # which refuses a mission that the controller cannot do
        self.env.step(NOOP)  # so that no episode's clock counts loading the kernels

    def _seen(self, env: gym.Env) -> gym.Env:
        """An env as the agent meets it, through any noise and delay."""
        noise, delay = self.config.noise, self.config.delay
        env = NoisyState(env, **noise.model_dump()) if noise else env
        env = ActionDelay(env, delay.action) if delay.action else env
        return ObservationDelay(env, delay.observation) if delay.observation else env

    def new_agent(self, seed: int | None = None) -> Any:
        clock: Any = self.config.clock
        if self._waits is not None:
            seed = self.config.seed_range[0] if seed is None else seed
            if seed not in self._waits:
                raise SetupError(f"the run that the clock is to be like has no decisions for seed {seed}")
            clock = {"waits": self._waits[seed]}
        if self.base.live:
            Clock.parse(clock)
            clock = Clock("realtime", paced=False)
        settings, delay = self.config.agent, self.config.delay.observation + self.config.delay.action
        return hewer.make_agent(
            self.env.observation_space,
            self.env.action_space,
            planner=settings.planner,
            controller=settings.controller,
            safety={"delay": delay, **(settings.safety or {})},
            clock=clock,
        )

    def describe(self) -> dict[str, Any]:
        """What every result is labelled with."""
        config = self.config
        labels = {
            "condition": config.name,
            "task": config.env.id,
            "backend": self.base.backend,
            "world": self.base.about,
        }
        labels |= self.new_agent().describe()
        return labels | ({"observations": f"{labels['observations']}, noisy"} if config.noise else {})

    def run(
        self, seed: int, replay: Path | None = None, snapshot: bytes | None = None, watcher: Watcher | None = None
    ) -> Result:
        """Each episode has a new agent, so that its result does not depend on those run before it.

        On a real game, `replay` gets an MP4 in place of a replay.
        """
        kind = Record if self.base.backend == "sim" else Film
        recorder, start = kind(self.env) if replay else None, {"snapshot": snapshot} if snapshot else None
        env = self._seen(recorder or self.env)
        try:
            agent, timeout = self.new_agent(seed), math.inf if watcher else self.config.timeout
            env = Shown(env, agent, self.describe(), watcher) if watcher else env
            result = run_episode(env, agent, seed, start, recorder=recorder, timeout=timeout)
        except SetupError:
            raise
        except HewerError as error:
            return Result(seed, stop_reason=f"crash: {error}")
        if isinstance(recorder, Film) and replay:
            recorder.save(replay)
        elif isinstance(recorder, Record) and replay:
            recording = recorder.replay()
            recording.info = {**recording.info, "stop_reason": result.stop_reason}
            recording.save(replay)
        return result
