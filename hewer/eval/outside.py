"""Writes the episodes that another harness plays through `TextEnv` into an ordinary run folder."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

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
from hewer.eval.instances import Instance
from hewer.eval.reports.html import write_report
from hewer.eval.reports.summary import Summary
from hewer.eval.runner import EpisodeRunner, Result
from hewer.storage import files
from hewer.storage.jsonl import iter_rows
from hewer.text import VERSION, TextInterface
from hewer.wrappers import Record

LEFT = "agent: left before the end"
"""The `stop_reason` of an episode that the harness stopped playing."""
_NOT_THE_TASKS = ("success", "stop_reason", "tick", "calls", "queries", "bad_calls", "frame")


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


class OutsideEpisode:
    """One episode of an `OutsideRun`, which has been reset. Step `env`, and then call `finish`.

    Attributes:
        instance: Which episode it is.
        env: Its `TextEnv`. `env.state()` is the first observation.
    """

    def __init__(self, run: "OutsideRun", instance: Instance) -> None:
        config = run.config
        self.instance = instance
        self._run = run
        world = config.env.make(task=instance.task) if instance.task else config.env.make()
        self._record = Record(world, snapshot_every=SNAPSHOT_EVERY if config.replays else None)
        agent = config.agent
        self.env = TextEnv(
            self._record,
            agent.controller,
            agent.safety,
            options=agent.options,
            images=run.images,
            max_calls=run.max_calls,
        )
        self.env.reset(seed=instance.seed)
        self._began = time.monotonic()
        self._result: Result | None = None
        self._finishing = threading.Lock()

    def finish(self, reason: str = LEFT, metrics: Mapping[str, float] | None = None) -> Result:
        """End the episode if it has not ended, and write it. A second call only returns the same result.

        After a fault of the harness or its server, do not call this: the episode then stays to be played.

        Args:
            reason: Its `stop_reason`, if it has not ended.
            metrics: The harness's own counts, such as tokens and cost.

        Raises:
            HewerError: If the folder has meanwhile been given this episode, or another run.
        """
        with self._finishing:
            if self._result is None:
                self.env.stop(reason)
                result = self._judged(metrics or {})
                replay = self._record.replay()
                replay.info = {**replay.info, "stop_reason": result.stop_reason}
                self._run.add(self.instance, result, replay.to_bytes())
                self._result = result
                self.env.close()
            return self._result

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


def _check_playable(config: Config) -> None:
    given = {
        "delay": config.delay != Delay(),
        "noise": config.noise is not None,
        "clock": config.clock != "paused",
        "env.backend": config.env.extras.get("backend", "sim") != "sim",
    }
    for key, is_given in given.items():
        if is_given:
            raise HewerError(f"an outside harness plays in the simulator, which waits for it; leave out {key}")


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
        _check_playable(config)
        TextInterface(config.env.obs, (), images)  # which refuses images that there are not, before a file is made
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
        with self._held() as folder:
            for row in iter_rows(folder.episodes_file):
                same = row["condition"] == config.name and row["task"] == config.env.label
                if not (same and Instance.of(row) in config.instances):
                    raise HewerError(f"{folder.path} holds {Instance.of(row)} of another run; give another folder")
            done = folder.take_up({config.name: self._condition}, rerun, tell_stderr)
            folder.begin(self.config.model_dump(mode="json"))
            if len(done) < len(config.instances):
                folder.score_file.unlink(missing_ok=True)  # it is the score of a smaller run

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

    def _done(self) -> set[Instance]:
        return set(map(Instance.of, iter_rows(self._folder.episodes_file)))

    def pending(self) -> list[Instance]:
        """The episodes that the folder still lacks."""
        with self._held():
            done = self._done()
        return [instance for instance in self.config.instances if instance not in done]

    def begin(self, instance: Instance) -> OutsideEpisode:
        """Start one of the pending episodes.

        Raises:
            HewerError: If it is not one of this run's, or has been played.
        """
        if instance not in self.config.instances:
            raise HewerError(f"{instance} is not one of this run's episodes, whose seeds are {self.config.seeds}")
        with self._held():
            self._refuse_again(instance, self._done())
        return OutsideEpisode(self, instance)

    def _refuse_again(self, instance: Instance, done: set[Instance]) -> None:
        if instance in done:
            raise HewerError(f"{self.path} already holds {instance}; give another seed or another folder")

    def add(self, instance: Instance, result: Result, replay: bytes) -> None:
        """Write one episode, as `OutsideEpisode.finish` does. The last one also writes the report, and any score."""
        made_by = self._condition.fingerprint.id
        with self._held() as folder:
            stored = folder.manifest.fingerprints.get(self.config.name)
            if stored is None or stored.id != made_by:
                raise HewerError(f"another run has taken over {self.path}, so {instance} was not written")
            done = self._done()
            self._refuse_again(instance, done)
            with files.atomic(folder.replay_file(instance)) as partial:
                partial.write_bytes(replay)
            folder.add(instance, result, self._condition.labels | {"fingerprint": made_by})
            if len(done) + 1 == len(self.config.instances):
                folder.tidy()
                write_report(folder)

    def summary(self) -> Summary | None:
        """What the run's episodes add up to, with the report written afresh; or None while some are pending."""
        if self.pending():
            return None
        with self._held() as folder:
            folder.tidy()
            return write_report(folder)
