"""One of the suite's tasks, which is generated anew from each seed."""

from dataclasses import dataclass

from hewer.envs.suite import generation
from hewer.envs.suite.catalogue import family_and_level
from hewer.envs.suite.draw import Puzzle
from hewer.envs.tasks.data_task import DataTask


@dataclass
class SuiteTask(DataTask):
    """A task of the benchmark suite.

    Args:
        task: Its family and level, such as `build/3`.
    """

    task: str = "aim/1"

    def __post_init__(self) -> None:
        family, level = family_and_level(self.task)
        self.task = f"{family}/{level}"
        super().__post_init__()

    def generate(self, seed: int) -> Puzzle:
        return generation.generate(self.task, seed)
