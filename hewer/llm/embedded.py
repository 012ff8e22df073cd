"""A small model in this process. It can only give answers that are allowed, so it never needs to be asked twice."""

import hashlib
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from hewer.core.errors import SetupError, whole
from hewer.llm import weights
from hewer.llm.model import Model, PromptTooLong, Reply, Request
from hewer.llm.spelling import Place, Tokens, shared_length

_BEAM = 4
_MARGIN = 4.0
"""A part-written answer is dropped once its log-probability is this far below the best one's."""


class _Network:
    """The weights, and the keys and values of the latest prompt, whose opening the next prompt will share.

    Answers branch off the prompt as a tree within the one cache: each token attends to its own ancestors alone.
    """

    def __init__(self, name: str, adapter: str | None, threads: int | None) -> None:
        network, self.vocabulary = weights.load(name)
        import peft
        import torch

        if adapter:
            try:
                network = peft.PeftModel.from_pretrained(network, adapter).merge_and_unload()
            except Exception as error:
                raise SetupError(f"the adapter in {adapter} is damaged, or not for {name} ({error!s:.120})") from None
        self.network = network.to("cuda" if torch.cuda.is_available() else "cpu").eval()
        self.threads, self.lock = threads, threading.Lock()
        self.context: int = network.config.max_position_embeddings
        self.read_anew = 0
        """How many of the latest prompt's tokens were not in the cache."""
        self._cache: Any = None
        self._opening: list[int] = []
        self._rows: dict[Tokens, int] = {}

    def _forward(self, tokens: Sequence[int], **inputs: Any) -> Any:
        import torch

        if self.threads:
            torch.set_num_threads(self.threads)
        with torch.inference_mode():
            ids = torch.tensor([tokens], device=self.network.device)
            out = self.network(input_ids=ids, past_key_values=self._cache, use_cache=True, **inputs)
        self._cache = out.past_key_values
        return out.logits[0].log_softmax(-1).cpu()

    def read(self, prompt: list[int], opening: int) -> Any:
        """The log-probabilities of the first token after a prompt.

        Only a whole opening is reused. Sums round differently in batches of other shapes, so reusing whatever
        happened to match would let an earlier episode change an answer.
        """
        known, self._opening, self._rows = self._opening, [], {}
        self.read_anew, self._length = len(prompt), len(prompt)
        if opening and known == prompt[:opening]:
            self._cache.crop(opening - self._cache.get_seq_length())
            self.read_anew -= opening
        else:
            self._cache = None
            if opening:
                self._forward(prompt[:opening], logits_to_keep=1)
        first = self._forward(prompt[opening:], logits_to_keep=1)[0]
        self._opening = prompt[:opening]
        return first

    def extend(self, paths: Sequence[Tokens]) -> Any:
        """The log-probabilities of the token after each path. A path's parent is among these or earlier ones."""
        import torch

        self._rows |= {path: self._length + len(self._rows) + n for n, path in enumerate(paths)}
        mask = torch.full((len(paths), self._length + len(self._rows)), -torch.inf)
        mask[:, : self._length] = 0
        for n, path in enumerate(paths):
            mask[n, [self._rows[path[:end]] for end in range(1, len(path) + 1)]] = 0
        positions = torch.tensor([[self._length + len(path) - 1 for path in paths]])
        device = self.network.device
        tokens = [path[-1] for path in paths]
        return self._forward(tokens, attention_mask=mask[None, None].to(device), position_ids=positions.to(device))


@lru_cache(maxsize=2)
def _shared(name: str, adapter: str | None, digest: str | None, threads: int | None) -> _Network:
    """Every episode has a new agent, and they share one copy of the weights."""
    return _Network(name, adapter, threads)


@dataclass
class _Draft:
    path: Tokens
    score: float
    places: list[Place]


class EmbeddedModel(Model):
    """`adapter` is `shipped`, a folder, or None; left as `auto`, the default model gets the shipped one."""

    takes_phrases = True

    def __init__(
        self, model: str | None = None, adapter: str | Path | None = "auto", threads: int | None = None
    ) -> None:
        model, adapter = model or weights.DEFAULT_MODEL, str(adapter) if adapter else None
        if adapter == "auto":
            adapter = "shipped" if model == weights.DEFAULT_MODEL else None
        folder = weights.adapter_folder(adapter, model) if adapter and adapter.lower() != "none" else None
        self._digest = folder and hashlib.sha256((folder / weights.ADAPTER_FILES[1]).read_bytes()).hexdigest()[:12]
        tuning = f"{'shipped ' * (adapter == 'shipped')}adapter {self._digest}" if folder else "untuned"
        self.name = f"{model}, embedded, {tuning}"
        threads = None if threads is None else whole("threads", threads, 1, 1024)
        self._arguments = (model, folder and str(folder), self._digest, threads)

    def prepare(self) -> None:
        _shared(*self._arguments)

    def _read(self, network: _Network, request: Request) -> tuple[Any, int]:
        prompt = network.vocabulary.prompt(request.messages)
        if len(prompt) + 64 > network.context:
            raise PromptTooLong(f"the prompt has {len(prompt)} tokens, and the model's context is {network.context}")
        # The opening is all that comes before the user's first line ends: the instructions and the goal.
        *earlier, last = request.messages
        stub = [*earlier, {**last, "content": last["content"].partition("\n")[0] + "\n\0"}]
        opening = shared_length(prompt[:-1], network.vocabulary.prompt(stub))
        return network.read(prompt, opening), len(prompt)

    def ask(self, request: Request) -> Reply:
        """A beam search for the likeliest of the phrases allowed."""
        if not request.phrases:
            raise SetupError("the embedded model answers with one of some phrases, and the request gives none")
        network = _shared(*self._arguments)
        speller = network.vocabulary.speller
        with network.lock:
            started = time.perf_counter()
            first, length = self._read(network, request)
            drafts, rows, best = [_Draft((), 0.0, speller.start(request.phrases))], [first], None
            while drafts:
                longer = [
                    _Draft((*draft.path, token), draft.score + row[token].item(), places)
                    for draft, row in zip(drafts, rows, strict=True)
                    for token, places in speller.following(draft.places).items()
                ]
                longer.sort(key=lambda draft: -draft.score)
                ended = next((draft for draft in longer if not draft.places), None)
                best = ended if ended and (best is None or ended.score > best.score) else best
                floor = max(longer[0].score - _MARGIN, best.score if best else -float("inf"))
                drafts = [draft for draft in longer if draft.places and draft.score > floor][:_BEAM]
                rows = network.extend([draft.path for draft in drafts]) if drafts else []
        assert best is not None
        return Reply(network.vocabulary.text(best.path), length, len(best.path), time.perf_counter() - started)

    def score(self, request: Request, candidates: Sequence[str]) -> Reply:
        """The log-probability that the answer begins with each candidate and that its words end there."""
        network = _shared(*self._arguments)
        speller = network.vocabulary.speller
        with network.lock:
            started = time.perf_counter()
            first, length = self._read(network, request)
            spelt = [speller.spell(candidate)[:-1] for candidate in candidates]
            paths = list(dict.fromkeys(tokens[: end + 1] for tokens in spelt for end in range(len(tokens))))
            rows = {(): first} | dict(zip(paths, network.extend(paths), strict=True))
            scores = [
                sum(rows[tokens[:n]][token].item() for n, token in enumerate(tokens))
                + rows[tokens][speller.after_words].logsumexp(0).item()
                for tokens in spelt
            ]
        return Reply("", length, len(paths), time.perf_counter() - started, scores)
