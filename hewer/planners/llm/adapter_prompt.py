"""The prompt that a planner's adapter was tuned on, which is kept beside its weights."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from hewer.core.errors import SetupError
from hewer.storage.files import write_text

FILE = "prompt.json"


@dataclass(frozen=True)
class AdapterPrompt:
    """What an adapter knows. A small model is thrown by any change to either, so new options change neither.

    Args:
        system: The whole of its system prompt.
        options: The names of the options that it may be offered.
        form: Whether it chooses from a `menu`, or makes the text interface's calls in `shorthand`.
    """

    system: str
    options: tuple[str, ...]
    form: Literal["menu", "shorthand"] = "menu"

    @staticmethod
    def read(folder: Path) -> "AdapterPrompt":
        """The prompt in an adapter's folder. An adapter that has no such file was tuned on `FIRST_PROMPT`.

        Raises:
            SetupError: If the file is damaged.
        """
        path = folder / FILE
        if not path.exists():
            return FIRST_PROMPT
        try:
            return TypeAdapter(AdapterPrompt).validate_json(path.read_text("utf-8-sig"))
        except (ValidationError, UnicodeDecodeError):
            raise SetupError(f"{path} is damaged: it must be JSON with the keys system and options") from None

    def write(self, folder: Path) -> None:
        """Save it in an adapter's folder."""
        write_text(folder / FILE, json.dumps(asdict(self), indent=2) + "\n")


FIRST_PROMPT = AdapterPrompt(
    "You play Minecraft. Choose the next option: collect item n, go to x y z, explore distance, return home, "
    "craft item n, smelt item n, place item, attack target, flee, eat, shelter ticks, use target item, give item n, "
    "deposit item n, withdraw item n, build blueprint, done.",
    (
        "collect",
        "go_to",
        "explore",
        "return_home",
        "craft",
        "smelt",
        "place",
        "attack",
        "flee",
        "eat",
        "shelter",
        "use",
        "give",
        "deposit",
        "withdraw",
        "build",
    ),
)
"""The prompt of Hewer 0.1. Stored adapters depend on it, so it never changes."""
