"""Turns the successful decisions in run folders into a training set."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from hewer.core.errors import HewerError
from hewer.core.options import make_option
from hewer.eval.episode_folder import EpisodeFolder, key_of
from hewer.planners.llm.phrases import DONE, phrase_of
from hewer.storage.jsonl import iter_rows, read_rows

_TEACHERS = {"rules": "rules", "fallback: rules": "rules", "model": "model"}


class Example(NamedTuple):
    """A prompt and the answer to learn. The names of the fields are stored in `examples.jsonl`."""

    situation: str
    answer: str
    by: str
    """Whose decision it was: the rule planner's, or a model's."""
    seed: int


def has_team_form(run: Path) -> bool:
    """Whether a run is a team's whose log has the present team adapter's prompts, which Hewer 0.1 did not write."""
    folder = EpisodeFolder(run)
    is_a_team = folder.decisions_file.is_file() and not folder.episodes_file.is_file()
    return is_a_team and any("prompt_form" in row for row in iter_rows(folder.decisions_file))


def read_examples(run: Path) -> Iterator[Example]:
    """The decisions that succeeded: a team's, or those that the world confirmed in episodes that the judge passed.

    Args:
        run: A run's folder.

    Raises:
        HewerError: If it is not one, or its log has lost some lines.
    """
    folder = EpisodeFolder(run)
    if not folder.episodes_file.is_file() and folder.decisions_file.is_file():
        team_form = has_team_form(run)  # a team that was resumed may have lines in both forms
        for row in read_rows(folder.decisions_file):
            if "bot" not in row:
                break
            is_lesson = "situation" in row and ("prompt_form" in row) == team_form
            if row["by"] in _TEACHERS and row["status"] == "succeeded" and is_lesson:
                yield Example(row["situation"], row["answer"], _TEACHERS[row["by"]], row["seed"])
        else:
            return
    if not folder.episodes_file.is_file():
        raise HewerError(f"{run} is not a run's folder: it has no {folder.episodes_file.name}")
    if folder.incomplete():
        raise HewerError(f"{folder.decisions_file} has lost some lines; run its command again to repair it")
    won = {key_of(row) for row in read_rows(folder.episodes_file) if row["success"]}
    for row in read_rows(folder.decisions_file):
        if key_of(row) in won and row.get("by") in _TEACHERS and row["verdict"] is not False:
            if row["option"] == DONE:
                yield Example(row["situation"], DONE, _TEACHERS[row["by"]], row["seed"])
            elif row["status"] == "succeeded" and row["ticks"]:
                option = make_option(row["request"])
                if getattr(option, "y", None) is not None or option.name != "go_to":
                    yield Example(row["situation"], phrase_of(option), _TEACHERS[row["by"]], row["seed"])


def balanced(examples: Iterable[Example], most: int, seed: int) -> list[Example]:
    """At most so many, without repeats and shuffled. The commoner a choice, the likelier it is to be left out."""
    rng = random.Random(seed)
    unique = list({example[:2]: example for example in examples}.values())
    kinds = [example.answer.rstrip(" -0123456789") for example in unique]
    counts = Counter(kinds)
    keyed = [(rng.expovariate(counts[kind] ** -0.5), example) for kind, example in zip(kinds, unique, strict=True)]
    kept = [example for _, example in sorted(keyed)[:most]]
    rng.shuffle(kept)
    return kept
