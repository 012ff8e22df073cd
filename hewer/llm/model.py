"""The base class of language models, and the requests and replies that go to and from one."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from hewer.core.errors import SetupError
from hewer.core.provenance import Provenance

Message = Mapping[str, Any]
"""A `role` and its `content`, which is text. Only a model that `takes_tools` is sent any other field."""


def characters_in(message: Message) -> int:
    """The length of a message, with any tool calls and reasoning that go with it."""
    others = {key: value for key, value in message.items() if key not in ("role", "content")}
    return len(message["content"]) + (len(json.dumps(others)) if others else 0)


class Phrase(NamedTuple):
    """An answer in plain words: fixed words, then whole numbers, each from a low to a high."""

    words: str
    numbers: tuple[tuple[int, int], ...] = ()
    odds: float = 1.0
    """How many times likelier than any other answer it must be, to be chosen."""


@dataclass(frozen=True)
class Request:
    """One question for a model."""

    messages: Sequence[Message]
    schema: Mapping[str, Any] | None = None
    """A JSON schema for the answer."""
    phrases: Sequence[Phrase] = ()
    """The answers allowed, for a model that `takes_phrases`."""
    image: bytes | None = None
    """A PNG that goes with the first of the user's messages, or with the last message of a `conversation`."""
    max_tokens: int = 1024
    seed: int = 0
    like: str = ""
    """Text that the answer may resemble. The model is not shown it; it only lets the embedded one write faster."""
    stretch: float = 1.0
    """How many times the model's `timeout` it may take, as its limit has grown."""
    conversation: bool = False
    """Whether the messages go on from those of the request before."""
    tools: Sequence[Mapping[str, Any]] = ()
    """For a model that `takes_tools`: each one's `name`, `description` and `parameters`. They replace the schema."""
    instructions_in_words: str = ""
    """The system prompt that describes the tools, should a server refuse them."""

    @property
    def characters(self) -> int:
        """The length of all the text that is sent: the messages, and any tools."""
        return sum(map(characters_in, self.messages)) + (len(json.dumps(self.tools)) if self.tools else 0)

    @property
    def news(self) -> list[Message]:
        """The messages that are worth keeping. In a conversation, they are those since the model last spoke."""
        spoke = [n for n, message in enumerate(self.messages) if self.conversation and message["role"] == "assistant"]
        return list(self.messages[spoke[-1] + 1 :] if spoke else self.messages)


@dataclass(frozen=True)
class Reply:
    """What a model answered, and what that took."""

    text: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    seconds: float = 0.0
    scores: Sequence[float] = ()
    """From `score`: each candidate's log-probability."""
    cut_off: bool = False
    cached: bool = False
    thinking: str = ""
    """What came apart from the text as thinking. It is logged, and never read."""
    declined: str = ""
    """Why the model gave no answer, if that was its own doing."""
    room: int | None = None
    """The limit on its tokens, if the server would allow no more."""
    sent: Mapping[str, Any] = field(default_factory=dict)
    """The settings that really went with the request."""
    calls: Sequence[Mapping[str, Any]] = ()
    """If the request had tools: the `tool_calls`, each with a `function` of a `name` and its `arguments` as JSON."""
    carried: Mapping[str, Any] = field(default_factory=dict)
    """The provider's own fields of reasoning, which go back to it with those calls. They are never read."""


class ModelError(Exception):
    """A call failed, and another might not. `wait` is the seconds for which a busy server asks to be left alone."""

    def __init__(self, message: str, wait: float = 0.0) -> None:
        super().__init__(message)
        self.wait = wait


class PromptTooLong(ModelError):
    """The prompt does not fit the model's context."""


class Unanswerable(SetupError):
    """The setup will not answer this prompt, as when a filter refuses it, though it may answer others."""


class Model:
    """A language model. To bring your own, subclass this and define `ask`."""

    name = "custom model"
    takes_images = False
    takes_tools = False
    """Whether it is given a request's `tools`, and may answer with `calls`. If not, they are described in words."""
    takes_phrases = False
    """Whether it answers with one of a request's phrases, in place of JSON."""
    repeatable = False
    """Whether the same request always gets the same reply, whatever its seed."""
    most_candidates = 256
    """How many candidates `score` can weigh at once."""
    timeout = 120.0
    """The seconds that one call may take."""
    stretches = False
    """Whether it heeds a request's `stretch`."""
    patience = 600.0
    """The seconds for which its passing faults are waited out."""
    free = False
    """Whether its calls are known to cost no money."""
    on_gpu = False
    """Whether its calls take this machine's GPU."""
    adapter_folder: Path | None = None
    """The folder of its LoRA adapter, if it has one. The prompt that it was tuned on is kept there."""

    def provenance(self) -> Provenance:
        """Its weights and training worlds, if they can be known."""
        return Provenance()

    def identity(self) -> dict[str, Any]:
        """Everything but the request that decides a reply. It is stored, so it must hold no secret."""
        return {"name": self.name}

    def address(self) -> str:
        """Where its replies come from. A cache never serves one address's replies for another's."""
        return type(self).__qualname__

    def weights(self, offline: bool) -> str | None:
        """What tells its weights from any others at its address; None if that cannot be known just now.

        If `offline`, it is being replayed, and must not need a server or a download.
        """
        own = self.provenance()
        return " ".join([*own.weights, *own.servers, *own.prompts])

    def prepare(self) -> None:
        """Called before each episode: load or connect now, so that no decision has to wait for it."""

    def ask(self, request: Request) -> Reply:
        """Answer a request.

        Raises:
            ModelError: For a fault that may pass. It is waited out, and the request is made again.
            PromptTooLong: If the prompt does not fit. A briefer one is then tried.
            SetupError: For a fault that will not pass. It stops the run.
        """
        raise NotImplementedError

    def score(self, request: Request, candidates: Sequence[str]) -> Reply:
        """A reply whose `scores` are the log-probabilities of some answers. Only the saycan planner needs this."""
        raise SetupError(f"{self.name} cannot score candidates, which the saycan planner needs; use the llm planner")
