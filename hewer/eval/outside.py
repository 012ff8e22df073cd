"""Writes the episodes that another harness plays through `TextEnv` into an ordinary run folder."""

import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium as gym
from filelock import FileLock, Timeout

from hewer.agent import TextEnv
from hewer.agent.text_env import MAX_CALLS, MaxCalls
from hewer.core.errors import HewerError, SetupError
from hewer.core.options import Outcome
from hewer.core.percept import Percept
from hewer.core.roles import Decision, Planner
from hewer.envs.env import base_of
from hewer.envs.replay import SNAPSHOT_EVERY
from hewer.eval.config import Config, Delay
from hewer.eval.episode_folder import EpisodeFolder, PreparedCondition
from hewer.eval.episodes import prepare_condition, tell_stderr
from hewer.eval.fingerprints.fingerprint import changes_since
from hewer.eval.instances import Instance
from hewer.eval.reports.html import write_report
from hewer.eval.reports.summary import Summary
from hewer.eval.runner import EpisodeRunner, Result
from hewer.storage import files
from hewer.storage.jsonl import Row, iter_rows
from hewer.storage.manifest import Void
from hewer.text import VERSION, TextInterface
from hewer.wrappers import Record

LEFT = "agent: left before the end"
"""The `stop_reason` of an episode that the harness stopped playing."""
_NOT_THE_TASKS = ("success", "stop_reason", "tick", "calls", "queries", "bad_calls", "frame")
_CLAIMS = ".playing"
"""The folder of locks, one for each episode under way. A lock ends with its process."""


class Outside(Planner):
    """Stands in a run's config for the harness that played it. Its settings go into the run's fingerprint."""

    def __init__(
        self,
        name: str,
        assists: Sequence[str] = (),
        images: bool = False,
        max_calls: MaxCalls = MAX_CALLS,
        text_interface: int = VERSION,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.name = name
        self.assists = assists

    def decide(self, now: Percept, last: Outcome | None) -> Decision:
        raise SetupError(f"this run was played from outside Hewer, by {self.name}; play it again from there")


class _Interruptible(gym.Wrapper):
    """Ends the episode on its next tick once `reason` is set, which any thread may do."""

    reason: str | None = None

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        obs, reward, terminated, truncated, info = self.env.step(action)
        if self.reason and not (terminated or truncated):
            return obs, reward, False, True, info | {"stop_reason": self.reason}
        return obs, reward, terminated, truncated, info


def world_of(config: Config, instance: Instance) -> gym.Env:
    """The env that an episode of a config is played in."""
    return config.env.make(task=instance.task) if instance.task else config.env.make()


def text_env(config: Config, world: gym.Env, images: bool = False, max_calls: int = MAX_CALLS) -> TextEnv:
    """An env as text, with a config's controller, safety layer and options inside it."""
    agent = config.agent
    return TextEnv(world, agent.controller, agent.safety, options=agent.options, images=images, max_calls=max_calls)


class OutsideEpisode:
    """One episode of an `OutsideRun`, which has been reset. Step `env`, and then call `finish` or `abandon`.

    Attributes:
        instance: Which episode it is.
        env: Its `TextEnv`. `env.state()` is the first observation.
    """

    def __init__(self, run: "OutsideRun", instance: Instance, claim: FileLock) -> None:
        config = run.config
        self.instance = instance
        self._run = run
        self._claim = claim
        self._record = Record(world_of(config, instance), snapshot_every=SNAPSHOT_EVERY if config.replays else None)
        self._world = _Interruptible(self._record)
        self.env = text_env(config, self._world, run.images, run.max_calls)
        self.env.reset(seed=instance.seed)
        self._began = time.monotonic()
        self._result: Result | None = None
        self._finishing = threading.Lock()

    @property
    def closed(self) -> bool:
        """Whether it has been written or abandoned."""
        return not self._claim.is_locked

    def interrupt(self, reason: str = LEFT) -> None:
        """Make a step that another thread has under way end the episode, and return, on its next tick."""
        self._world.reason = reason

    def finish(self, reason: str = LEFT, metrics: Mapping[str, float] | None = None) -> Result:
        """End the episode if it has not ended, and write it. A second call only returns the same result.

        Args:
            reason: Its `stop_reason`, if it has not ended.
            metrics: The harness's own counts. `model_calls`, `tokens_in`, `tokens_out` and `cost` are Hewer's names
                for what it spent.

        Raises:
            HewerError: If it has been abandoned, or another run has taken over the folder.
        """
        with self._finishing:
            if self._result is None:
                if self.closed:
                    raise HewerError(f"{self.instance} was abandoned; begin it again")
                self.env.stop(reason)
                result = self._judged(metrics or {})
                replay = self._record.replay()
                replay.info = {**replay.info, "stop_reason": result.stop_reason}
                self._run.add(self.instance, result, replay.to_bytes())
                self._result = result
                self._close()
            return self._result

    def abandon(self, cause: str, metrics: Mapping[str, float] | None = None) -> None:
        """Void the episode after a fault of the harness or its server, unless it is written. It stays to be played.

        Args:
            cause: The fault, for the manifest and the report.
            metrics: As for `finish`. What was spent still counts toward the run's total.
        """
        with self._finishing:
            if not self.closed:
                try:
                    self.env.stop(cause)
                    self._run.void(self.instance, cause, metrics or {})
                finally:
                    self._close()

    def _close(self) -> None:
        self._claim.release()
        self.env.close()

    def _judged(self, metrics: Mapping[str, float]) -> Result:
        env = self.env
        info = env.info()
        truth = base_of(self._record).truth
        own = {
            "wall_seconds": round(time.monotonic() - self._began, 3),
            "damage": round(truth.damage_taken, 2),
            "decisions": len(env.decisions),
            "false_claims": sum(row["status"] == "succeeded" and row["verdict"] is False for row in env.decisions),
        }
        return Result(
            seed=self.instance.seed,
            success=info["success"],
            ticks=info["tick"],
            stop_reason=info["stop_reason"],
            reward=env.reward,
            inventory=truth.inventory,
            info={key: value for key, value in info.items() if key not in _NOT_THE_TASKS},
            metrics={**metrics, **env.metrics(), **own},
            decisions=env.decisions,
            traceback=env.agent.traceback,
        )


def check_playable(config: Config, images: bool = False) -> None:
    """Refuse a config that no outside harness can play, or images that it does not have."""
    given = {
        "delay": config.delay != Delay(),
        "noise": config.noise is not None,
        "clock": config.clock != "paused",
        "env.backend": config.env.extras.get("backend", "sim") != "sim",
    }
    for key, is_given in given.items():
        if is_given:
            raise HewerError(f"an outside harness plays in the simulator, which waits for it; leave out {key}")
    TextInterface(config.env.obs, (), images)


def _done(config: Config, folder: EpisodeFolder) -> set[Instance]:
    """The episodes that a folder holds, all of which must be this config's."""
    instances = config.instances
    done = set()
    for row in iter_rows(folder.episodes_file):
        instance = Instance.of(row)
        if (row["condition"], row["task"]) != (config.name, config.env.label) or instance not in instances:
            raise HewerError(f"{folder.path} holds {instance} of another run; give another folder")
        done.add(instance)
    return done


def _all_played(config: Config, folder: EpisodeFolder) -> HewerError:
    played = next(iter(config.instances)) if len(config.instances) == 1 else "every episode of this run"
    return HewerError(f"{folder.path} already holds {played}; give more seeds or another folder")


def check_room(config: Config, out: str | Path) -> None:
    """Refuse a folder that holds something else, or all of a config's episodes, whoever played. It changes nothing."""
    folder = EpisodeFolder(out)
    if folder.path.exists() and not folder.path.is_dir():
        raise HewerError(f"{folder.path} is a file; give a folder")
    folder.read_own_manifest()
    if len(_done(config, folder)) == len(config.instances):
        raise _all_played(config, folder)


def _try_lock(path: Path) -> FileLock | None:
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


def _count_spending(folder: EpisodeFolder, metrics: Mapping[str, float]) -> None:
    total: Counter[str] = Counter(folder.manifest.spent)
    tokens = metrics.get("tokens_in", 0) + metrics.get("tokens_out", 0)
    total.update({"calls": metrics.get("model_calls", 0), "tokens": tokens, "cost": metrics.get("cost", 0)})
    folder.manifest.spent = {name: round(amount, 6) for name, amount in total.items() if amount}


class OutsideRun:
    """A run whose decisions come from outside Hewer. Threads may share one, and processes may share its folder.

    Args:
        config: The task or the suite, the seeds and the controller. Its planner is not used.
        out: The run's folder. One that holds some of this run's episodes is gone on with.
        planner: What results call the planner: the harness and its model.
        assists: Any help that the harness gives its model, for the results to name.
        images: As for `TextEnv`.
        max_calls: As for `TextEnv`.
        settings: Anything else that decides the results, as plain JSON, such as a temperature.
        rerun: Whether to set aside episodes that were played with other settings. Otherwise those are refused.

    Raises:
        HewerError: If the config cannot be played from outside, or the folder holds something else.
    """

    def __init__(
        self,
        config: Config,
        out: str | Path,
        planner: str,
        *,
        assists: Sequence[str] = (),
        images: bool = False,
        max_calls: int = MAX_CALLS,
        settings: Mapping[str, Any] | None = None,
        rerun: bool = False,
    ) -> None:
        check_playable(config, images)
        self.images = images
        self.max_calls = max_calls
        own = {"text_interface": VERSION, "max_calls": max_calls, "images": images}
        spec = {"kind": f"{__name__}:{Outside.__name__}", "name": planner, "assists": list(assists), **own}
        if settings:
            spec["settings"] = dict(settings)
        self.config = config.model_copy(update={"agent": config.agent.model_copy(update={"planner": spec})})
        self._condition: PreparedCondition = prepare_condition(EpisodeRunner(self.config), **own)
        self._condition.paid = True  # what a harness spends is not known here
        self._folder = EpisodeFolder(out)
        self._turn = threading.Lock()
        self._folder.read_own_manifest()  # so that a folder which is refused gets no lock
        with self._held() as folder:
            _done(config, folder)
            self._check_not_in_use(folder)
            done = folder.take_up({config.name: self._condition}, rerun, tell_stderr)
            folder.begin(self.config.model_dump(mode="json"))
            if len(done) < len(config.instances):
                folder.score_file.unlink(missing_ok=True)  # it is the score of a smaller run

    def _check_not_in_use(self, folder: EpisodeFolder) -> None:
        """Another run's episode under way has no row yet, and could not be written if this run took the folder."""
        stored = folder.manifest
        episodes = self.config.model_dump(mode="json", include={"seeds", "suite"})
        changes = changes_since(stored.fingerprints.get(self.config.name), self._condition.fingerprint)
        if not changes and episodes.items() <= stored.config.items():
            return
        for path in (self.path / _CLAIMS).glob("*"):
            lock = _try_lock(path)
            if lock is None:
                raise HewerError(f"another run is being played into {self.path}; give another folder")
            lock.release()

    @property
    def path(self) -> Path:
        """The run's folder."""
        return self._folder.path

    @contextmanager
    def _held(self) -> Iterator[EpisodeFolder]:
        """Holding a folder is refused while another does, so writers first wait their turn."""
        self.path.mkdir(parents=True, exist_ok=True)
        with self._turn, FileLock(self.path / ".queue"), self._folder.held() as folder:
            yield folder

    def pending(self) -> list[Instance]:
        """The episodes that the folder still lacks, with any that are under way."""
        with self._held() as folder:
            done = _done(self.config, folder)
        return [instance for instance in self.config.instances if instance not in done]

    def row(self, instance: Instance) -> Row | None:
        """An episode's line of `episodes.jsonl`, if it has been played."""
        with self._held() as folder:
            return next((row for row in iter_rows(folder.episodes_file) if Instance.of(row) == instance), None)

    def begin(self, instance: Instance | None = None) -> OutsideEpisode:
        """Start a pending episode: the one given, or else the first that no thread or process is playing.

        Raises:
            HewerError: If it is not one of this run's, has been played or is being played; or if none is left.
        """
        if episode := self.begin_any(self.config.instances if instance is None else [instance]):
            return episode
        pending = self.pending()
        if instance is not None and instance not in pending:
            raise HewerError(f"{self.path} already holds {instance}; give another seed or another folder")
        if not pending:
            raise _all_played(self.config, self._folder)
        raise HewerError(f"{instance or pending[0]} is already being played into {self.path}; give another folder")

    def begin_any(self, wanted: Iterable[Instance]) -> OutsideEpisode | None:
        """Start the first of some episodes that has not been played and is not being played, if there is one."""
        with self._held() as folder:
            self._check_still_ours(folder)
            found = self._claim(wanted, _done(self.config, folder))
        if found is None:
            return None
        instance, claim = found
        try:
            return OutsideEpisode(self, instance, claim)
        except BaseException:
            claim.release()
            raise

    def _claim(self, wanted: Iterable[Instance], done: set[Instance]) -> tuple[Instance, FileLock] | None:
        (self.path / _CLAIMS).mkdir(exist_ok=True)
        own = self.config.instances
        for instance in wanted:
            if instance not in own:
                raise HewerError(f"{instance} is not one of this run's episodes, whose seeds are {self.config.seeds}")
            if instance not in done and (claim := _try_lock(self.path / _CLAIMS / instance.stem)):
                return instance, claim
        return None

    def _check_still_ours(self, folder: EpisodeFolder) -> None:
        stored = folder.manifest.fingerprints.get(self.config.name)
        if stored is None or stored.id != self._condition.fingerprint.id:
            raise HewerError(f"another run has taken over {self.path}; give another folder")

    def add(self, instance: Instance, result: Result, replay: bytes) -> None:
        """Write one episode, as `OutsideEpisode.finish` does. The last one also writes the report, and any score."""
        with self._held() as folder:
            self._check_still_ours(folder)
            done = _done(self.config, folder)
            if instance in done:
                raise HewerError(f"{self.path} already holds {instance}; give another seed or another folder")
            with files.atomic(folder.replay_file(instance)) as partial:
                partial.write_bytes(replay)
            folder.add(instance, result, self._condition.labels | {"fingerprint": self._condition.fingerprint.id})
            _count_spending(folder, result.metrics)
            folder.save()
            if len(done) + 1 == len(self.config.instances):
                folder.tidy()
                write_report(folder)

    def void(self, instance: Instance, cause: str, metrics: Mapping[str, float]) -> None:
        """Note an episode that a fault has spoiled, as `OutsideEpisode.abandon` does."""
        void = Void(condition=self.config.name, seed=instance.seed, task=instance.task, cause=cause)
        with self._held() as folder:
            folder.manifest.voided.append(void)
            _count_spending(folder, metrics)
            folder.save()

    def summary(self) -> Summary | None:
        """What the run's episodes add up to, with the report written afresh; or None while some are pending."""
        if self.pending():
            return None
        with self._held() as folder:
            folder.tidy()
            return write_report(folder)
