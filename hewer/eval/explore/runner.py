"""Runs an exploration in its folder, saving after every iteration."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from hewer.core.errors import SetupError
from hewer.envs.replay import SUFFIX
from hewer.eval.episodes import Progress, tell_stderr
from hewer.eval.explore.config import Exploration
from hewer.storage import files
from hewer.storage.jsonl import Row, write_rows


def replay_file(folder: Path, iteration: int) -> Path:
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
        tell: Hears if the agent has changed since the last sitting.

    Returns:
        What it writes to `summary.json`.

    Raises:
        SetupError: If a fault of the setup stops it. Only the iteration under way is lost.
    """
    from hewer.eval import sqlite_state as journals
    from hewer.eval.explore.executor import ProgramExecutor
    from hewer.eval.explore.report import summarise, write_report
    from hewer.lifelong import curriculum
    from hewer.lifelong.learner import Learner, Method
    from hewer.lifelong.mind import make_mind
    from hewer.llm.budget import OverBudget
    from hewer.llm.client import NoAnswer

    mind, player = make_mind(config.mind), ProgramExecutor(config)
    out = Path(out)
    fault = None
    with journals.opened(out, "explore", journals.stored_config(config)) as journal, player.env:
        state, snapshot = journal.state()
        player.begin(snapshot, state.get("notes"))
        mind.resume(state.get("metrics", {}))
        method = Method(config.rounds, config.library, config.curriculum, config.critic, (*config.tasks,), config.seed)
        past, last_chore = curriculum.Progress(**state.get("progress", {})), state.get("last_chore", -100)
        journal.note_agent((mind, player.agent.controller), f"iteration {past.iteration}", tell)
        learner, stop = Learner(player, mind, journal.library, method, past), "iterations"
        while past.iteration < config.iterations:
            progress("iterations", past.iteration, config.iterations)
            try:
                with journal.library.db:
                    if (row := learner.iterate(last_chore)) is None:
                        stop = "tasks"
                        break
                    record, replay = player.take_record()
                    last_chore = past.iteration if row["by"] == "chore" else last_chore
                    if replay:
                        replay.save(replay_file(out, past.iteration))
                    state = {"progress": asdict(past), "notes": player.notes, "last_chore": last_chore}
                    row = {"version": journals.VERSION, "seed": config.seed, **row, **record}
                    journal.save(state | {"metrics": mind.metrics()}, player.snapshot, [row])
            except (NoAnswer, OverBudget) as cause:
                stop = f"gave up: {cause}"
                break
            except SetupError as error:
                stop, fault = f"a fault of the setup: {error}", error
                break
        progress("iterations", past.iteration, config.iterations)

        labels = player.agent.describe() | {"planner": mind.name, "backend": player.base.backend}
        labels["assists"] += [*mind.assists, "a fixed chore empties a full inventory"]
        labels |= {"world": player.base.about, "condition": config.name, "stop_reason": stop}
        labels["changes"] = journal.changes()
        summary = summarise(config, journal.rows(), labels | {"metrics": mind.metrics()})
        bulky = ("options", "track")
        write_rows(out / "iterations.jsonl", ({k: v for k, v in r.items() if k not in bulky} for r in journal.rows()))
        head = ("version", "seed", "iteration")
        options = ({key: row[key] for key in head} | option for row in journal.rows() for option in row["options"])
        write_rows(out / "decisions.jsonl", options)
        files.write_text(out / "summary.json", json.dumps(summary, indent=2) + "\n")
        write_report(out, summary, journal.rows(), journal.library)
    if fault:
        raise fault
    return summary
