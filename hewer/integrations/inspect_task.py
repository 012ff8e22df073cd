"""The benchmark suite as the Inspect AI task `hewer/suite`.

Inspect imports this module in every run, through its entry point, so the simulator is imported only inside the task.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.markup import escape

from hewer.core.errors import HewerError, flag, whole
from hewer.runtime.extras import needing_extra

with needing_extra("inspect"):
    from inspect_ai import Task, task
    from inspect_ai._util.error import PrerequisiteError

NAME = "hewer/suite"


@contextmanager
def _told_in_one_line() -> Iterator[None]:
    """Inspect prints a traceback for any other kind of error."""
    try:
        yield
    except HewerError as error:
        raise PrerequisiteError(escape(f"hewer: {error}")) from None


def _overrides(**given: Any) -> list[str]:
    joined = {
        key: ",".join(map(str, value)) if isinstance(value, list | tuple) else value for key, value in given.items()
    }
    return [f"{key}={value}" for key, value in joined.items() if value is not None]


def _suite(
    families: str | list[str] | None = None,
    levels: int | str | list[int] | None = None,
    seeds: str | None = None,
    config: str = "suite",
    obs: str | None = None,
    images: bool | None = None,
    max_calls: int | None = None,
    assists: str | list[str] | None = None,
    price: dict[str, float] | None = None,
    out: str | None = None,
    rerun: bool = False,
) -> Task:
    """Hewer's benchmark suite, played by calling tools and judged from the state of the world.

    Args:
        families: Only these families.
        levels: Only these levels.
        seeds: `A:B`, for the seeds from A up to but not including B. By default `0:5`.
        config: A YAML file or a preset, for its controller, safety layer and options. Its planner is not used.
        obs: The observation mode, in place of the config's.
        images: Whether the model is shown each frame. By default, if `obs` is `pixels` or `both`.
        max_calls: The most calls in an episode. By default 300.
        assists: Any help that a solver of your own gives the model, for the results to name.
        price: Of a million `input` and `output` tokens, in place of any that Inspect has been given.
        out: Hewer's run folder, in which `{model}` stands for the model's name. Episodes that it already holds are
            not played again. By default each eval has a new one under `runs/`, which its retries go on with.
        rerun: Whether to set aside the episodes in `out` that were played with other settings.

    Raises:
        PrerequisiteError: Inspect's, if an argument will not do.
    """
    from hewer.agent.text_env import MAX_CALLS
    from hewer.eval.loading import load_suite
    from hewer.integrations.inspect_play import suite_task
    from hewer.integrations.inspect_runs import SuiteRuns
    from hewer.integrations.tool_calls import shows_images
    from hewer.llm.budget import Budget

    with _told_in_one_line():
        if isinstance(seeds, int):
            raise HewerError(
                f"seeds is A:B, not {seeds}; Inspect reads 5:10 as a number in base 60, so type -T \"seeds='5:10'\""
            )
        part = {"suite.families": families, "suite.levels": levels, "env.obs": obs}
        resolved = load_suite(config, _overrides(seeds=seeds, **part))
        runs = SuiteRuns(
            resolved,
            out=None if out is None else Path(str(out)).absolute(),
            images=shows_images(resolved, None if images is None else flag("images", images)),
            max_calls=MAX_CALLS if max_calls is None else whole("max_calls", max_calls, 1, 100_000),
            assists=[assists] if isinstance(assists, str) else list(map(str, assists or ())),
            price=Budget(price=price).price,
            rerun=flag("rerun", rerun),
        )
    return suite_task(runs)


# From inside a clone, Inspect takes Hewer for a loose file. It would then make a retry's task in this file's folder,
# where the user's relative paths mean nothing. A function with no module has no file.
_suite.__module__ = NAME
suite = task(name=NAME)(_suite)
