"""Runs one agent through one episode, and checks what it claims against the world."""

import math
import traceback
from dataclasses import dataclass, field, fields, replace
from typing import Any

import gymnasium as gym
import numpy as np

import hewer
from hewer.agent import Agent
from hewer.agent.agent import MissingOption
from hewer.agent.clock import Clock
from hewer.agent.protocol import as_agent
from hewer.config.imports import import_modules, user_registrations
from hewer.core.action import NOOP
from hewer.core.briefing import BRIEFING_ASSIST, BriefedPlanner
from hewer.core.errors import HewerError, SetupError
from hewer.core.mission import Mission
from hewer.core.registry import OPTIONS
from hewer.core.roles import parts_of
from hewer.envs.env import base_of
from hewer.envs.replay import SNAPSHOT_EVERY
from hewer.envs.suite import catalogue
from hewer.envs.suite.task import SuiteTask
from hewer.envs.tasks import DataTask, Task
from hewer.eval.config import Config
from hewer.eval.fingerprints.fingerprint import canonical_agent, loaded_parts, short_hash, take_fingerprint
from hewer.eval.instances import Instance
from hewer.eval.reports.film import Film
from hewer.eval.reports.live_view import Shown
from hewer.eval.reports.watcher import Watcher
from hewer.eval.ticks import checked_step, with_verdicts
from hewer.eval.waits import logged_waits
from hewer.runtime import stopwatch, turns
from hewer.runtime.faults import raise_if_setup_fault
from hewer.storage.manifest import Fingerprint
from hewer.wrappers import ActionDelay, NoisyState, ObservationDelay, Record

TICKS_A_SECOND = 20
_TOLERATED = 1.0
"""Seconds that the setup may take from an episode whose world does not wait, before the episode is void."""


class Disturbed(SetupError):
    """The world ran on while the setup was at fault. Playing the episode again at once may well succeed."""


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


def _briefed_parts(agent: Any) -> list[BriefedPlanner]:
    parts = parts_of(agent.planner) if isinstance(agent, Agent) else []
    return [part for part in parts if isinstance(part, BriefedPlanner)]


def _brief(agent: Any, task: Task) -> None:
    for planner in _briefed_parts(agent):
        planner.briefing = task.briefing()


def _repeated(mission: Mission, repeat: int) -> Mission:
    return replace(mission, seed=int(short_hash([mission.seed, repeat]), 16) % 2**31) if repeat else mission


def run_episode(
    env: gym.Env,
    agent: Any,
    seed: int,
    options: dict[str, Any] | None = None,
    *,
    recorder: Record | Film | None = None,
    timeout: float = math.inf,
    repeat: int = 0,
) -> Result:
    """Play one episode in this process.

    Args:
        env: One of Hewer's single envs, under any wrappers.
        agent: What `make_agent` returns, or an object with the same members.
        seed: The world's seed.
        options: The options of `env.reset`.
        recorder: A wrapper within `env` that is to be given the agent's captions.
        timeout: The seconds that the episode may take, not counting any that the setup took.
        repeat: Any other number gives the agent another `mission.seed`, in the same world.

    Returns:
        The result as the world has it. An exception in the agent, or a timeout, is a failure, unless the
        agent was made with `debug=True`, which lets the exception through.

    Raises:
        SetupError: For a fault that is not the agent's. The episode then has no result.
    """
    agent = as_agent(agent)
    truth = base_of(env).truth
    result = Result(seed)
    thinking = []
    if base_of(env).live:
        agent.reset(Mission("", "", (0, 0, 0)))  # a model must be loaded before the world starts to run
    obs, info = env.reset(seed=seed, options=options)
    mission = info["mission"]
    first_tick = truth.tick
    started = stopwatch.now()
    cpu_started = turns.cpu_time()
    world_runs_on = base_of(env).live or agent.realtime

    def check_claims() -> None:
        result.decisions += with_verdicts(agent.decisions[len(result.decisions) :], truth)

    try:
        _brief(agent, base_of(env).episode.task)
        agent.reset(_repeated(mission, repeat))
        lost_before = stopwatch.lost()
        while not result.stop_reason:
            if agent.done:
                result.stop_reason = f"agent: {agent.stop_reason}"
                break
            before = turns.tick_time()
            action = agent.act(obs)
            thinking.append(turns.tick_time() - before)
            if len(agent.decisions) > len(result.decisions):
                check_claims()
            if recorder is not None:
                recorder.caption = agent.caption
            obs, reward, terminated, truncated, info = checked_step(env, action)
            result.reward += float(reward)
            if world_runs_on and (lost := stopwatch.lost() - lost_before) > _TOLERATED:
                raise Disturbed(f"a pause or an outage took {lost:.0f} s from an episode in real time")
            if terminated or truncated:
                result.stop_reason = info.get("stop_reason", "time_limit")
            elif stopwatch.now() - started > timeout:
                result.stop_reason = "timeout"
        agent.close(obs)
        check_claims()
        result.metrics = {**agent.metrics(), **agent.timing_metrics()}
        result.success = info["success"]
        result.traceback = agent.traceback
    except MissingOption as error:
        # The suite asks for everything, so there this is a weakness of the agent, and not a mistake in the setup.
        if not isinstance(base_of(env).episode.task, SuiteTask):
            raise
        result.stop_reason = f"agent: {error}"
    except Exception as error:
        raise_if_setup_fault(error)
        if agent.debug:
            raise
        result.stop_reason, result.traceback = f"crash: {error!r:.200}", traceback.format_exc()

    wall = max(stopwatch.now() - started, 1e-6)
    result.ticks, result.inventory = truth.tick - first_tick, truth.inventory
    result.info = {key: value for key, value in info.items() if key not in ("success", "stop_reason", "mission")}
    if mission.unread:
        result.info["unread"] = mission.unread
    result.metrics |= {
        "wall_seconds": round(wall, 3),
        "cpu_seconds": round(turns.cpu_time() - cpu_started, 3),
        "real_time_multiple": round(result.ticks / TICKS_A_SECOND / wall, 1),
        "agent_p99_ms": round(1000 * float(np.percentile(thinking or [0], 99)), 3),
        "damage": round(truth.damage_taken, 2),
        "decisions": len(result.decisions),
        "false_claims": sum(d["status"] == "succeeded" and d["verdict"] is False for d in result.decisions),
    }
    return result


def _layers(env: gym.Env) -> list[gym.Env]:
    return [env, *_layers(env.env)] if isinstance(env, gym.Wrapper) else [env]


class EpisodeRunner:
    """A config's env and agent. Making one raises `HewerError` if the config cannot be run."""

    def __init__(self, config: Config) -> None:
        self.config = config
        import_modules(config.imports)
        self._first = next(iter(config.instances))
        self._task: str | None = None
        self.select(self._first.task)
        self._seen(self.env)  # which refuses noise that does not fit
        self._waits = logged_waits(config.clock)
        agent = self.new_agent()
        if self.base.backend != "sim":
            return  # a real game is slow to launch, and is not launched until there is an episode to play
        obs, info = self.env.reset(seed=self._first.seed)
        _brief(agent, self.base.episode.task)
        agent.reset(info["mission"])
        try:
            agent.look(obs)
        except MissingOption:
            if not isinstance(self.base.episode.task, SuiteTask):
                raise
        self.env.step(NOOP)  # so that no episode's clock counts loading the kernels

    def select(self, task: str) -> None:
        """Make `env` that of one of the suite's tasks, or given no name, the config's own."""
        if task != self._task:
            self.env = self.config.env.make(task=task) if task else self.config.env.make()
            self.base = base_of(self.env)
            self._task = task

    def _seen(self, env: gym.Env) -> gym.Env:
        """An env as the agent meets it, through any noise and delay."""
        noise, delay = self.config.noise, self.config.delay
        env = NoisyState(env, **noise.model_dump()) if noise else env
        env = ActionDelay(env, delay.action) if delay.action else env
        return ObservationDelay(env, delay.observation) if delay.observation else env

    def new_agent(self, instance: Instance | None = None) -> Any:
        clock: Any = self.config.clock
        if self._waits is not None:
            instance = instance or self._first
            if str(instance) not in self._waits:
                raise SetupError(f"the run that the clock is to be like has no decisions for {instance}")
            clock = {"waits": self._waits[str(instance)]}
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
            debug=self.config.debug,
            options=settings.options,
        )

    def describe(self) -> dict[str, Any]:
        """What every result is labelled with."""
        config = self.config
        labels: dict[str, Any] = {
            "condition": config.name,
            "task": config.env.label,
            "backend": self.base.backend,
            "world": self.base.about,
        }
        agent = self.new_agent()
        labels |= agent.describe()
        if _briefed_parts(agent) and BRIEFING_ASSIST not in labels["assists"]:
            labels["assists"] = [*labels["assists"], BRIEFING_ASSIST]
        if config.debug:
            labels["assists"] = [*labels["assists"], "debug: no watchdog or timeout"]
        return labels | ({"observations": f"{labels['observations']}, noisy"} if config.noise else {})

    def fingerprint(self) -> Fingerprint:
        """Of what decides an episode's result. A setting at its default is as one left out."""
        config = self.config
        agent = self.new_agent()
        task = self.base.episode.task
        defaults = {one.name: one.default for one in fields(task)}
        settings = config.model_dump(
            mode="json", include={"env", "delay", "noise", "clock", "debug"}, exclude_defaults=True
        )
        settings["env"] = {key: value for key, value in settings["env"].items() if (key, value) not in defaults.items()}
        settings["noise"] = config.noise and config.noise.model_dump()
        settings["agent"] = canonical_agent(config.agent)
        if isinstance(task, SuiteTask):
            settings["suite"] = catalogue.NAME
        elif isinstance(task, DataTask):
            settings["definition"] = short_hash(task.settings())  # the config may hold only a file's path
        if self._waits is not None:
            settings["clock"] = f"as logged, {short_hash(self._waits)}"
        # A user's own id may bring arguments and wrappers, and a module may attach routines to a controller.
        spec = gym.spec(config.env.gym_id())
        if spec.namespace != "hewer":
            settings["registered"] = {key: repr(value) for key, value in spec.kwargs.items()}
        options = [OPTIONS[one.name] for one in user_registrations() if one.role == OPTIONS.role]
        maker = spec.entry_point.partition(":")[0] if isinstance(spec.entry_point, str) else spec.entry_point.__module__
        code: list[type | str] = [type(task), *options, *map(type, _layers(self.env)), *config.imports, maker]
        pack = self.base.episode.look_setting.files()
        return take_fingerprint(settings, (agent.planner, agent.controller), pack, code)

    def run(self, seed: int) -> Result:
        return self.play(Instance(seed))[0]

    def play(
        self,
        instance: Instance,
        keep_more: bool = False,
        watcher: Watcher | None = None,
        expected: dict[str, Any] | None = None,
    ) -> tuple[Result, bytes | None]:
        """Each episode has a new agent, so that its result does not depend on those run before it.

        Args:
            instance: The world's seed, and in the suite its task.
            keep_more: Whether to keep snapshots in the replay, or on a real game to film it.
            watcher: Is shown the episode, in real time.
            expected: The parts of the run's fingerprint, which the agent's weights and prompts must still match.

        Returns:
            The result, and its replay, or on a real game its MP4.
        """
        self.select(instance.task)
        recorder: Record | Film | None = None
        if self.base.backend == "sim":
            recorder = Record(self.env, snapshot_every=SNAPSHOT_EVERY if keep_more else None)
        elif keep_more:
            recorder = Film(self.env)
        env = self._seen(recorder or self.env)
        try:
            agent = self.new_agent(instance)
        except HewerError as error:
            raise SetupError(f"the agent can no longer be built: {error}") from None
        for key, value in loaded_parts((agent.planner, agent.controller)).items() if expected else ():
            if expected and value != expected[key]:
                raise SetupError(f"the agent's {key} changed while the run was under way")
        env = Shown(env, agent, self.describe(), watcher, str(instance)) if watcher else env
        try:
            timeout = math.inf if watcher or self.config.debug else self.config.timeout
            result = run_episode(env, agent, instance.seed, recorder=recorder, timeout=timeout, repeat=instance.repeat)
        except HewerError as error:
            if isinstance(error, SetupError) or self.config.debug:
                raise
            raise SetupError(f"the world of {instance} could not be set up: {error}") from None
        if isinstance(env, Shown):
            env.end(result)
        if isinstance(recorder, Record):
            recording = recorder.replay()
            recording.info = {**recording.info, "stop_reason": result.stop_reason}
            return result, recording.to_bytes()
        return result, recorder.to_bytes() if recorder else None
