"""Fills the cells of a table with episodes. Each cell is a folder of logs, so a stopped run can be taken up again."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.instances import Instance
from hewer.eval.runner import EpisodeRunner, Result
from hewer.storage.jsonl import Row

Cell = tuple[str, str]
"""A row's name, and a task's."""


def _play(
    runner_for: Callable[[str, str, int], EpisodeRunner], job: tuple[Cell, int]
) -> tuple[Cell, Result, dict[str, Any]]:
    cell, seed = job
    runner = runner_for(*cell, seed)
    return cell, runner.run(seed), runner.describe()


def fill(
    runner_for: Callable[[str, str, int], EpisodeRunner], cells: Iterable[Cell], seeds: str, out: Path, workers: int
) -> dict[Cell, tuple[list[Row], list[Row]]]:
    """Each cell's episodes and decisions. Every worker has one thread."""
    folders, wanted = {cell: EpisodeFolder(out / "-".join(cell)) for cell in cells}, range(*map(int, seeds.split(":")))
    done = {(cell, episode["seed"]) for cell, folder in folders.items() for episode in folder.tidy()[0]}
    jobs = [(cell, seed) for seed in wanted for cell in folders if (cell, seed) not in done]
    os.environ["OMP_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool(workers) as pool:
        for cell, result, labels in pool.imap_unordered(partial(_play, runner_for), jobs):
            folders[cell].add(Instance(result.seed), result, labels)
            print(*cell, result.seed, result.stop_reason, file=sys.stderr, flush=True)
    return {cell: folder.tidy() for cell, folder in folders.items()}
