"""The stage `rl`: spends a budget of ticks in rounds, and keeps the curves, the episodes and a checkpoint."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from typing import Any

import gymnasium as gym
import torch

from hewer.envs.env import base_of
from hewer.eval.achievements import EpisodeLog, score
from hewer.eval.achievements.log import FILE
from hewer.eval.episodes import Progress
from hewer.eval.fingerprints.user_code import files_in_settings
from hewer.policies.plain import upgraded
from hewer.storage import files
from hewer.storage.jsonl import Row
from hewer.storage.run_dir import CHECKPOINT
from hewer.train.checkpoint import Checkpointer
from hewer.train.rl.batched import PPOLearner, RandomLearner
from hewer.train.rl.learner import SEEDS, Learner
from hewer.train.rl.planning import OptionsLearner, RulesLearner
from hewer.train.rl.settings import RLSettings
from hewer.train.stages import CheckpointedStage

_LEARNERS: dict[str, type[Learner]] = {
    "ppo": PPOLearner,
    "options": OptionsLearner,
    "random": RandomLearner,
    "rules": RulesLearner,
}
_PROGRESS = ("checkpoint", 1)
"""The kind and the version of what a checkpoint keeps besides the network."""


def _episode_figures(rows: Sequence[Row]) -> dict[str, float]:
    """The means over some episodes, if there are any."""
    keys = ("reward", "length", "success") if rows else ()
    return {f"episode_{key}": fmean(row[key] for row in rows) for key in keys}


class RLStage(CheckpointedStage, RLSettings):
    """Reinforcement learning from nothing, and the baselines that are played under the same budget."""

    name = "rl"

    def input_files(self) -> Iterator[Path]:
        yield from files_in_settings(self.env.model_dump(mode="json"))

    def code_classes(self) -> list[type]:
        with gym.make(self.env.gym_id(), **self.env.arguments()) as env:
            task = base_of(env).episode.task
        return [*super().code_classes(), type(task)]

    def has_begun(self, out: Path) -> bool:
        curves = out / "curves.jsonl"  # a learner that only plays leaves no network
        return super().has_begun(out) or (curves.exists() and curves.stat().st_size > 0)

    def check_result(self, out: Path) -> None:
        if _LEARNERS[self.learner].result:
            super().check_result(out)

    def train(self, out: Path, progress: Progress) -> dict[str, Any]:
        return self.train_as(self.model_dump(), out, progress)

    def train_as(self, recipe: dict[str, Any], out: Path, progress: Progress) -> dict[str, Any]:
        """Train, for a config whose own keys are `recipe`. A checkpoint of any other is refused."""
        if not (out / CHECKPOINT).exists():
            (out / FILE).unlink(missing_ok=True)  # the episodes of a first round that was cut short
        log = EpisodeLog(out, resume=True)
        with ExitStack() as undo:
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(self.threads)
            learner = _LEARNERS[self.learner](self, log)
            undo.callback(learner.close)
            checkpointer = Checkpointer(out, recipe, learner.network, learner.optimizer, upgraded)
            self._resume(learner, checkpointer)
            while log.ticks < self.budget:
                progress("ticks", log.ticks, self.budget)
                self._play_round(learner, checkpointer, out)
        progress("ticks", self.budget, self.budget)
        figures: dict[str, Any] = dict(checkpointer.rows[-1])
        if learner.result:
            figures["policy"] = out / f"{learner.result}.safetensors"
        return figures

    def _resume(self, learner: Learner, checkpointer: Checkpointer) -> None:
        if checkpointer.progress:
            state, arrays = files.unpack(*_PROGRESS, checkpointer.progress)
            learner.load_episodes(arrays)
            learner.log.load_state_dict(state["log"])
        else:  # the first release kept no episodes, and its rounds were all of one size
            learner.log.ticks = self.budget * checkpointer.step // self.rounds

    def _play_round(self, learner: Learner, checkpointer: Checkpointer, out: Path) -> None:
        log = learner.log
        ticks_before = log.ticks
        reward_before = log.reward
        rows_before = len(log.rows)
        part = log.ticks * self.rounds // self.budget + 1
        until = max(self.budget * part // self.rounds, log.ticks + 1)
        figures = learner.play(until, learner.round_seed(checkpointer.step))
        figures["reward_per_1000_ticks"] = 1000 * (log.reward - reward_before) / (log.ticks - ticks_before)
        figures |= _episode_figures(log.rows[rows_before:])
        if any("achievements" in row and row["ticks"] <= self.budget for row in log.rows):
            figures["score"] = score(log, self.budget).mean
        if learner.result:
            card = {"stage": self.name, "seeds": SEEDS, **self.model_dump(), "ticks": log.ticks, **checkpointer.elapsed}
            learner.save(out / f"{learner.result}.safetensors", card)
        rounded = {name: round(value, 4) for name, value in figures.items()}
        counts = {"ticks": log.ticks, "episodes": len(log.rows)}
        checkpointer.log(checkpointer.step + 1, **counts, **rounded, **checkpointer.elapsed)
        checkpointer.progress = files.pack(*_PROGRESS, {"log": log.state_dict()}, learner.dump_episodes())
        checkpointer.save()
