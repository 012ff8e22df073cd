"""Runs an exploration in its folder, saving after every iteration."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

from hewer.core.errors import SetupError
from hewer.envs.replay import SUFFIX
from hewer.eval.episodes import Progress, tell_stderr
from hewer.eval.explore.config import Exploration
from hewer.llm.budget import OverBudget
from hewer.llm.client import NoAnswer
from hewer.storage import files
from hewer.storage.jsonl import Row, write_rows


def replay_file(folder: Path, iteration: int) -> Path:
    """Where an exploration's folder keeps the replay of one iteration."""
    return folder / "replays" / f"iteration-{iteration:05}{SUFFIX}"


def explore(
    config: Exploration,
    out: str | Path,
    progress: Progress = lambda *_: None,
    tell: Callable[[str], None] = tell_stderr,
) -> Row:
    """Explore, going on from what a folder holds.

    Args:
        config: From `load_exploration`.
        out: The exploration's folder.
        progress: Hears a stage's name, its steps done and its steps in all.
        tell: Hears if the agent has changed since the folder was last saved.

    Returns:
        What it writes to `summary.json`.

    Raises:
        SetupError: If a fault of the setup stops it. Only the iteration under way is lost.
    """
    # These need the lifelong extra, and `load_exploration` does not.
    from hewer.eval import sqlite_state
    from hewer.eval.explore.executor import ProgramExecutor
    from hewer.eval.explore.report import summarise, write_report
    from hewer.lifelong import curriculum
    from hewer.lifelong.learner import Learner, LearnerSettings
    from hewer.lifelong.mind import make_mind

    out = Path(out)
    mind = make_mind(config.mind)
    executor = ProgramExecutor(config)
    settings = LearnerSettings(
        config.rounds, config.library, config.curriculum, config.critic, tuple(config.tasks), config.seed
    )
    with sqlite_state.opened(out, "explore", sqlite_state.stored_config(config)) as journal, executor.env:
        state, snapshot = journal.state()
        executor.begin(snapshot, state.get("notes"))
        mind.resume(state.get("metrics", {}))
        done = curriculum.Progress(**state.get("progress", {}))
        last_chore = state.get("last_chore", -100)
        journal.note_agent((mind, executor.agent.controller), f"iteration {done.iteration}", tell)
        learner = Learner(executor, mind, journal.library, settings, done)
        stop = "iterations"
        fault = None
        try:
            while done.iteration < config.iterations:
                progress("iterations", done.iteration, config.iterations)
                with journal.library.db:
                    row = learner.iterate(last_chore)
                    if row is None:
                        stop = "tasks"
                        break
                    record, replay = executor.take_record()
                    if row["by"] == "chore":
                        last_chore = done.iteration
                    if replay:
                        replay.save(replay_file(out, done.iteration))
                    state = {
                        "progress": asdict(done),
                        "notes": executor.controller_state,
                        "last_chore": last_chore,
                        "metrics": mind.metrics(),
                    }
                    row = {"version": sqlite_state.VERSION, "seed": config.seed, **row, **record}
                    journal.save(state, executor.snapshot, [row])
        except (NoAnswer, OverBudget) as cause:
            stop = f"gave up: {cause}"
        except SetupError as error:
            stop = f"a fault of the setup: {error}"
            fault = error
        progress("iterations", done.iteration, config.iterations)

        labels: Row = executor.agent.describe() | {"planner": mind.name, "backend": executor.base.backend}
        labels["assists"] += [*mind.assists, "a fixed chore empties a full inventory"]
        labels |= {"world": executor.base.about, "condition": config.name, "stop_reason": stop}
        labels |= {"changes": journal.changes(), "metrics": mind.metrics()}
        summary = summarise(config, journal.rows(), labels)
        _write_logs(out, journal.rows)
        files.write_text(out / "summary.json", json.dumps(summary, indent=2) + "\n")
        write_report(out, summary, journal.rows(), journal.library)
    if fault:
        raise fault
    return summary


def _write_logs(folder: Path, rows: Callable[[], Iterable[Row]]) -> None:
    """Write a line for each iteration, and in another file a line for each option that it ran."""
    bulky = ("options", "track")
    iterations = ({key: value for key, value in row.items() if key not in bulky} for row in rows())
    write_rows(folder / "iterations.jsonl", iterations)
    shared = ("version", "seed", "iteration")
    options = ({key: row[key] for key in shared} | option for row in rows() for option in row["options"])
    write_rows(folder / "decisions.jsonl", options)
