"""An exploration's iterations, as the episode viewer shows them."""

from pathlib import Path

from hewer.eval.explore.runner import replay_file
from hewer.eval.reports.viewer import ShownEpisode
from hewer.eval.reports.wording import goods
from hewer.storage.jsonl import Row


def _cause(row: Row) -> str:
    if row.get("death"):
        return "died"
    if row.get("error"):
        return "the program raised an error"
    return "the world says that it is not done" if row.get("world") is False else "the critic says that it is not done"


def _call(call: Row) -> Row:
    """A call to the model, as a decision that took no ticks."""
    return {
        "option": f"ask the model: {call.get('role', 'call')}",
        "status": "ended",
        "by": "model",
        "start_tick": 0,
    } | call


def shown_iteration(folder: Path, row: Row) -> ShownEpisode:
    """One line of the exploration's journal. It lacks some keys if no program was run, or none was judged."""
    replay = replay_file(folder, row["iteration"])
    video = folder / "videos" / f"{replay.stem}.mp4"
    ending = "done" if row["success"] else row.get("error") or _cause(row)
    facts = {
        "Program": row.get("code"),
        "Judged as": row.get("judged_as") or row.get("not_judged"),
        "Outcomes": "\n".join(row.get("outcomes", [])),
        "Critique": row.get("critique"),
        "Changes to the library": "\n".join(row.get("changes", [])),
        "Held at the end": goods(row["inventory"]) if "inventory" in row else None,
    }
    return ShownEpisode(
        key=replay.stem,
        world=f"iteration {row['iteration']}: {row['task']:.80}",
        group="done" if row["success"] else _cause(row),
        won=bool(row["success"]),
        ending=ending + (" (not judged by the world)" if row.get("not_judged") else ""),
        ticks=row["ticks"],
        decisions=[*map(_call, row["calls"]), *row["options"]],
        goal=f"{row['task']} (from: {row['by']}, round {row['round']})",
        facts={title: text for title, text in facts.items() if text},
        replay=replay if replay.exists() else None,
        video=video if video.exists() else None,
        how_to_film=f"--iteration {row['iteration']}" if replay.exists() else "",
    )
