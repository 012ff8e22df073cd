"""The settings of everything that calls a language model, and the one place where its client is built."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import SkipValidation

from hewer.core.errors import HewerError
from hewer.core.settings import between, checked, one_of, refuse_unknown, settings_from, settings_of
from hewer.llm.budget import DEFAULT_CALLS, Budget
from hewer.llm.cache import RecordedModel
from hewer.llm.client import DEFAULT_REPLY_TOKENS, LLMClient
from hewer.llm.embedded import EmbeddedModel, Threads
from hewer.llm.model import Model
from hewer.llm.server import ServerModel
from hewer.llm.weights import DEFAULT_MODEL

Retries = Annotated[int, between(0, 100)]


class LLMConfig:
    """A model with its budget, price and retries.

    The llm and saycan planners, the mediated controller, an exploration's mind and a team's brain all take these.

    Args:
        model: The model's name on the server. With no `base_url` it is a Hugging Face name or a folder, and runs in
            this process. From Python it may also be your own `hewer.llm.model.Model`.
        base_url: The address of a server that speaks OpenAI's chat API.
        adapter: A LoRA adapter for the embedded model: a folder, or null for none. With `auto`, the default model
            gets the shipped adapter that was tuned for the job.
        threads: How many CPU threads the embedded model uses.
        prompt: `brief` or `full`. By default the embedded model gets the brief prompt, and any other the full one.
        retries: How many more tries the model gets after a bad reply.
        budget: The most `calls`, `tokens` and `cost` that may be spent.
        price: The price of a million `input` and `output` tokens.
        max_tokens: The limit on one reply. With none, the limit grows whenever thinking fills it.
        cache: A folder in which to keep replies.
        cache_mode: `record` asks the model for what the cache lacks, and `replay` never calls it.
        **server: The other settings of `hewer.llm.server.ServerModel`.

    Raises:
        HewerError: If a setting is unknown, will not do, or belongs to another kind of model.
    """

    @checked
    def __init__(
        self,
        model: SkipValidation[str | Model | None] = None,
        base_url: SkipValidation[str | None] = None,
        adapter: SkipValidation[str | Path | None] = "auto",
        threads: Threads | None = None,
        prompt: Annotated[str, one_of("prompt", ("brief", "full"))] | None = None,
        retries: Retries = 3,
        budget: SkipValidation[Mapping[str, float | None] | None] = None,
        price: SkipValidation[Mapping[str, float] | None] = None,
        max_tokens: Annotated[int, between(1, 10**6)] | None = None,
        cache: SkipValidation[str | Path | None] = None,
        cache_mode: Annotated[str, one_of("cache_mode", ("record", "replay"))] | None = None,
        **server: Annotated[Any, settings_from(ServerModel)],
    ) -> None:
        self.model = model
        self.base_url = base_url
        self.adapter = adapter
        self.threads = threads
        self.prompt = prompt
        self.retries = retries
        self.budget = budget
        self.price = price
        self.max_tokens = max_tokens
        self.cache = cache
        self.cache_mode = cache_mode
        self.server = server
        self._check_combination()

    def _check_combination(self) -> None:
        refuse_unknown("model setting", self.server, settings_of(LLMConfig))
        if not isinstance(self.model, str | Model | None):
            raise HewerError(f"model is a name, or a hewer.llm.model.Model, not {self.model!r:.40}")
        own = isinstance(self.model, Model)
        if own and self.base_url is not None:
            raise HewerError("with base_url, model is the name of the server's model, and not a Model of your own")
        if self.server and self.base_url is None:
            raise HewerError(f"{next(iter(self.server))} is a setting of a model on a server, which needs base_url")
        if own or self.base_url is not None:
            if self.adapter != "auto":
                raise HewerError("adapter is a setting of the embedded model")
            if self.threads is not None:
                raise HewerError("threads is a setting of the embedded model")
        if self.cache_mode and not self.cache:
            raise HewerError("cache_mode needs cache, the folder to keep replies in")

    def make_client(
        self,
        wanted: str,
        shipped_adapter: str = "shipped",
        default_model: str = DEFAULT_MODEL,
        default_calls: int | None = DEFAULT_CALLS,
        default_tokens: int = DEFAULT_REPLY_TOKENS,
        brief_needs_adapter: bool = False,
    ) -> LLMClient:
        """Build the model and its client. The arguments say what differs from one job to the next.

        Args:
            wanted: What a reply should hold, such as "one option". The model is reminded of it after a bad reply.
            shipped_adapter: The adapter that Hewer's default model gets for this job.
            default_model: The embedded model, if the user has named none.
            default_calls: The budget of calls, if the user has set none. None is no limit.
            default_tokens: The first limit on a reply, if the user has set none.
            brief_needs_adapter: Whether an embedded model with no adapter gets the full prompt by default.
        """
        adapter = None
        if isinstance(self.model, Model):
            model = self.model
        elif self.base_url is not None:
            model = ServerModel(self.base_url, self.model, **self.server)
        else:
            name = self.model or default_model
            adapter = self.adapter
            if adapter == "auto":
                adapter = shipped_adapter if name == DEFAULT_MODEL else None
            model = EmbeddedModel(name, adapter, self.threads)
        if self.cache:
            model = RecordedModel(model, self.cache, self.cache_mode or "record")

        brief_by_default = model.takes_phrases and (bool(adapter) or not brief_needs_adapter)
        full = self.prompt == "full" if self.prompt else not brief_by_default
        budget = Budget(self.budget, self.price, default_calls)
        return LLMClient(model, budget, self.retries, full, wanted, self.max_tokens, default_tokens)
