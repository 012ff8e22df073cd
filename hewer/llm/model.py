"""What it takes to be a model, and what goes to and from one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hewer.core.errors import SetupError
from hewer.core.provenance import Provenance

Message = Mapping[str, str]
"""A `role` and its `content`."""


class Phrase(NamedTuple):
    """An answer in plain words: fixed words, then whole numbers, each from a low to a high."""

    words: str
    numbers: tuple[tuple[int, int], ...] = ()
    odds: float = 1.0
    """How many times likelier than any other answer it must be, to be chosen."""


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    schema: Mapping[str, Any] | None = None
    """A JSON schema for the answer."""
    phrases: Sequence[Phrase] = ()
    """The answers allowed, for a model that `takes_phrases`."""
    image: bytes | None = None
    """A PNG that goes with the first of the user's messages."""
    max_tokens: int = 1024
    seed: int = 0
    like: str = ""
    """Text that the answer may resemble. The model is not shown it; it only lets the embedded one write faster."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    seconds: float = 0.0
    scores: Sequence[float] = ()
    """From `score`: each candidate's log-probability."""
    cut_off: bool = False
    cached: bool = False


class ModelError(Exception):
    """A call failed, and another might not. `wait` is how long a busy server asks to be left alone."""

    def __init__(self, message: str, wait: float = 0.0, seconds: float = 0.0, cached: bool = False) -> None:
        super().__init__(message)
        self.wait, self.seconds, self.cached = wait, seconds, cached


class PromptTooLong(ModelError):
    """The prompt does not fit the model's context."""


class Model:
    """Subclass this to bring your own. Raise `ModelError` for a passing fault and `SetupError` for a lasting one."""

    name = "custom model"
    takes_images = False
    takes_phrases = False
    """Whether it answers with one of a request's phrases, in place of JSON."""
    repeatable = False
    """Whether the same request always gets the same reply, whatever its seed."""
    most_candidates = 256
    """How many candidates `score` can weigh at once."""
    timeout = 120.0
    """The seconds that one call may take."""
    on_gpu = False
    """Whether its calls take this machine's GPU."""

    def provenance(self) -> Provenance:
        """Its weights and training worlds, if they can be known."""
        return Provenance()

    def identity(self) -> dict[str, Any]:
        """Everything but the request that decides a reply. It is stored, so it must hold no secret."""
        return {"name": self.name}

    def prepare(self) -> None:
        """Called before each episode: load or connect now, so that no decision has to wait for it."""

    def ask(self, request: Request) -> Reply:
        raise NotImplementedError

    def score(self, request: Request, candidates: Sequence[str]) -> Reply:
        raise SetupError(f"{self.name} cannot score candidates, which the saycan planner needs; use the llm planner")
