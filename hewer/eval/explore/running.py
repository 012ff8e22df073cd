"""Runs an exploration in its folder, saving after every iteration."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hewer.core import files
from hewer.envs.replay import SUFFIX
from hewer.eval.explore.config import Exploration, make_mind

Row = dict[str, Any]


def replay_file(folder: Path, iteration: int) -> Path:
    return folder / "replays" / f"iteration-{iteration:05}{SUFFIX}"


def explore(config: Exploration, out: Path, progress: Callable[[str, int, int], None] = lambda *_: None) -> Row:
    """Goes on from what `out` holds. Returns what it writes to `summary.json`."""
    from hewer.eval import journal as journals
    from hewer.eval.explore.life import Player
    from hewer.eval.explore.report import summarise, write_report
    from hewer.lifelong.curriculum import Progress
    from hewer.lifelong.learner import Learner, Method
    from hewer.llm.budget import OverBudget
    from hewer.llm.consulting import NoAnswer

    mind, player = make_mind(config.mind), Player(config)
    stored = json.loads(json.dumps(config.model_dump(), default=lambda part: getattr(part, "name", "custom")))
    with journals.opened(out, "explore", stored, free=("iterations", "name", "replays")) as journal, player.env:
        state, snapshot = journal.state()
        player.begin(snapshot, state.get("notes"))
        mind.resume(state.get("metrics", {}))
        method = Method(config.rounds, config.library, config.curriculum, config.critic, (*config.tasks,), config.seed)
        past, last_chore = Progress(**state.get("progress", {})), state.get("last_chore", -100)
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
        progress("iterations", past.iteration, config.iterations)

        labels = player.agent.describe() | {"planner": mind.name, "backend": player.base.backend}
        labels["assists"] += [*mind.assists, "a fixed chore empties a full inventory"]
        labels |= {"world": player.base.about, "condition": config.name, "stop_reason": stop}
        summary = summarise(config, journal.rows(), labels | {"metrics": mind.metrics()})
        bulky = ("options", "track")
        journal.write_log("iterations.jsonl", ({k: v for k, v in r.items() if k not in bulky} for r in journal.rows()))
        head = ("version", "seed", "iteration")
        options = ({key: row[key] for key in head} | option for row in journal.rows() for option in row["options"])
        journal.write_log("decisions.jsonl", options)
        files.write_text(out / "summary.json", json.dumps(summary, indent=2) + "\n")
        write_report(out, summary, journal.rows(), journal.library)
    return summary
