"""A small model in this process. Given phrases, it can only answer with one of them."""

import io
import math
import threading
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from PIL import Image

from hewer.core.errors import SetupError
from hewer.core.provenance import Provenance, digest_of
from hewer.core.settings import between, checked
from hewer.llm import weights
from hewer.llm.constrained_decoding import Prefix, Tokens, shared_length
from hewer.llm.model import Model, Phrase, PromptTooLong, Reply, Request
from hewer.runtime import stopwatch
from hewer.runtime.device import best_device

Threads = Annotated[int, between(1, 1024)]
_BEAM = 4
_GUESSED = 8
_MARGIN = 4.0
"""A part-written answer is dropped once its log-probability is this far below the best one's."""


class _Network:
    """The weights, and the keys and values of the latest prompt, whose opening the next prompt will share.

    Answers branch off the prompt as a tree within the one cache: each token attends to its own ancestors alone.
    """

    def __init__(self, name: str, adapter: str | None, threads: int | None) -> None:
        network, self.vocabulary = weights.load(name)
        import peft

        if adapter:
            try:
                network = peft.PeftModel.from_pretrained(network, adapter).merge_and_unload()
            except Exception as error:
                raise SetupError(f"the adapter in {adapter} is damaged, or not for {name} ({error!s:.120})") from None
        self.network = network.to(best_device()).eval()
        self.threads = threads
        self.lock = threading.Lock()
        self.context: int = network.config.get_text_config().max_position_embeddings
        self.read_anew = 0
        """How many of the latest prompt's tokens were not in the cache."""
        self._cache: Any = None
        self._pieces: list[Tokens] = []
        self._rows: dict[Tokens, int] = {}

    def _forward(self, tokens: Sequence[int], **inputs: Any) -> Any:
        import torch

        if self.threads:
            torch.set_num_threads(self.threads)
        with torch.inference_mode():
            ids = torch.tensor([tokens], device=self.network.device)
            out = self.network(input_ids=ids, cache=self._cache, use_cache=True, **inputs)
        return out.logits[0].log_softmax(-1).cpu().numpy()

    def read(self, prompt: list[int], breaks: Sequence[int], **image: Any) -> Any:
        """The log-probabilities of the first token after a prompt, which is read in pieces between its `breaks`.

        Only whole pieces are reused. Sums round differently in batches of other shapes, so reusing whatever
        happened to match would let an earlier episode change an answer.
        """
        from transformers import DynamicCache

        ends = sorted({end for end in breaks if 0 < end < len(prompt)})
        pieces = [tuple(prompt[start:end]) for start, end in pairwise([0, *ends, len(prompt)])]
        kept = shared_length(self._pieces, pieces[:-1])
        known = sum(map(len, pieces[:kept]))
        self._pieces = []
        self._rows = {}
        self._length = len(prompt)
        self.read_anew = len(prompt) - known
        if not known:
            self._cache = DynamicCache(config=self.network.config)
        elif known < self._cache.get_seq_length():
            self._cache.crop(known - self._cache.get_seq_length())
        for piece in pieces[kept:-1]:
            self._forward(piece, logits_to_keep=1)
        first = self._forward(pieces[-1], logits_to_keep=1, **image)[0]
        self._pieces = pieces[:-1] if image else pieces
        return first

    def write(self, first: Any, most: int, like: Tokens) -> Tokens:
        """A pass costs much the same for a few tokens as for one, so each also checks a guess at what follows."""
        tokens: tuple[int, ...] = (int(first.argmax()),)
        end = self.vocabulary.speller.end
        while end not in tokens and len(tokens) < most:
            guess = _guess((*like, *tokens))
            chosen = self._forward([tokens[-1], *guess]).argmax(-1).tolist()
            right = shared_length(guess, chosen)
            if right < len(guess):
                self._cache.crop(right - len(guess))
            tokens += tuple(chosen[: right + 1])
        return tokens[: min(most, tokens.index(end) + 1 if end in tokens else most)]

    def picture(self, png: bytes) -> tuple[str, Any]:
        """The markers that stand for a picture in a prompt, and its pixels, as one tile of the model's own size."""
        import torch

        config = self.network.config
        side = config.vision_config.image_size
        tokens = (side // config.vision_config.patch_size // config.scale_factor) ** 2
        pixels = np.array(Image.open(io.BytesIO(png)).convert("RGB").resize((side, side), Image.Resampling.LANCZOS))
        values = torch.tensor(pixels, device=self.network.device).permute(2, 0, 1)[None, None] / 127.5 - 1
        return f"\n<fake_token_around_image><global-img>{'<image>' * tokens}<fake_token_around_image>", values

    def extend(self, paths: Sequence[Tokens]) -> dict[Tokens, Any]:
        """The log-probabilities of the token after each path. A path's parent is among these or earlier ones."""
        import torch

        if not paths:
            return {}
        self._rows |= {path: self._length + len(self._rows) + n for n, path in enumerate(paths)}
        mask = torch.full((len(paths), self._length + len(self._rows)), -torch.inf)
        mask[:, : self._length] = 0
        for n, path in enumerate(paths):
            mask[n, [self._rows[path[:end]] for end in range(1, len(path) + 1)]] = 0
        positions = torch.tensor([[self._length + len(path) - 1 for path in paths]])
        device = self.network.device
        tokens = [path[-1] for path in paths]
        rows = self._forward(tokens, attention_mask=mask[None, None].to(device), position_ids=positions.to(device))
        return dict(zip(paths, rows, strict=True))


@lru_cache(maxsize=2)
def _shared(name: str, adapter: str | None, digests: tuple[str, ...], threads: int | None) -> _Network:
    """Every episode has a new agent, and they share one copy of the weights."""
    return _Network(name, adapter, threads)


def _opening(network: _Network, request: Request, prompt: list[int]) -> int:
    """The length of all that comes before the user's first line ends: the instructions and the goal."""
    *earlier, last = request.messages
    stub = [*earlier, {**last, "content": last["content"].partition("\n")[0] + "\n\0"}]
    return shared_length(prompt[:-1], network.vocabulary.prompt(stub))


def _turns(network: _Network, request: Request, prompt: list[int]) -> list[int]:
    """Where the instructions end, and where each of a conversation's earlier prompts did."""
    ends = [at + 1 for at, token in enumerate(prompt) if token == network.vocabulary.speller.end]
    if len(ends) != len(request.messages):
        return [_opening(network, request, prompt)]
    cue = len(prompt) - ends[-1]
    replies = [n for n, message in enumerate(request.messages) if n and message["role"] == "assistant"]
    return [ends[0], *(ends[n - 1] + cue for n in replies)]


def _guess(text: Tokens) -> Tokens:
    """What followed when the text last ended as it does now."""
    for length in (3, 2, 1):
        for at in range(len(text) - 1, length - 1, -1):
            if text[at - length : at] == text[-length:]:
                return text[at : at + _GUESSED]
    return ()


def _beginnings(paths: Iterable[Tokens]) -> list[Tokens]:
    return list(dict.fromkeys(path[: end + 1] for path in paths for end in range(len(path))))


def _chance(rows: dict[Tokens, Any], path: Tokens) -> float:
    return sum(float(rows[path[:n]][token]) for n, token in enumerate(path))


def _likeliest(network: _Network, first: Any, phrases: Sequence[Phrase]) -> Tokens:
    """A beam search. Tokens that are forced need no choice, so they share a pass with the token before them."""
    speller = network.vocabulary.speller
    rows: dict[Tokens, Any] = {(): first}
    drafts: dict[Tokens, list[Prefix]] = {(): speller.start(phrases)}
    best: Tokens = ()
    doubted = [(speller.spell(phrase.words)[:-1], math.log(phrase.odds)) for phrase in phrases if phrase.odds != 1]

    def score(path: Tokens) -> float:
        return _chance(rows, path) - sum(cost for words, cost in doubted if path[: len(words)] == words)

    while drafts:
        longer = {(*path, token): after for path in drafts for token, after in speller.following(drafts[path]).items()}
        ranked = sorted(longer, key=score, reverse=True)
        best = max((path for path in (best, *ranked) if path and not longer.get(path)), key=score, default=())
        floor = max(score(ranked[0]) - _MARGIN, score(best) if best else -math.inf)
        drafts = {}
        for path in [path for path in ranked if longer[path] and score(path) > floor][:_BEAM]:
            places = longer[path]
            while len(onward := speller.following(places)) == 1 and speller.end not in onward:
                ((token, places),) = onward.items()
                path = (*path, token)
            drafts[path] = places
        if len(drafts) == 1 and list(onward) == [speller.end] and not best:
            return (*path, speller.end)
        rows |= network.extend([path for path in _beginnings(drafts) if path not in rows])
    return best


class EmbeddedModel(Model):
    """A model that runs in this process, on PyTorch.

    Args:
        model: A Hugging Face name or a folder. By default it is Hewer's small default model.
        adapter: A shipped adapter's name, a folder, or None. With `auto`, the default model gets the planner's.
        threads: How many CPU threads it uses.
    """

    takes_phrases = repeatable = free = True

    @checked
    def __init__(self, model: str | Path | None = None, adapter: Any = "auto", threads: Threads | None = None) -> None:
        model = str(model or weights.DEFAULT_MODEL)
        adapter = str(adapter) if adapter else None
        if adapter == "auto":
            adapter = "shipped" if model == weights.DEFAULT_MODEL else None
        folder = weights.adapter_folder(adapter, model) if adapter and adapter.lower() != "none" else None
        digest = folder and digest_of(folder / weights.ADAPTER_FILES[1])
        self._tuning: tuple[str, ...] = (digest,) if digest else ()
        if folder and adapter not in weights.SHIPPED:
            self._tuning += (digest_of(folder / weights.ADAPTER_FILES[0]),)  # which holds the adapter's scale
        tuning = f"adapter {digest}" if folder else "untuned"
        if folder and adapter in weights.SHIPPED:
            tuning = f"shipped {tuning}"
        self.name = f"{model}, embedded, {tuning}"
        self._arguments = (model, folder and str(folder), (*weights.folder_digests(model), *self._tuning), threads)
        self.takes_images = weights.sees(model)
        self.adapter_folder = folder

    def prepare(self) -> None:
        self.on_gpu = _shared(*self._arguments).network.device.type != "cpu"

    def provenance(self) -> Provenance:
        self.prepare()
        seeds = weights.training_seeds(self.adapter_folder) if self.adapter_folder else ()
        return Provenance((*weights.digests(self._arguments[0]), *self._tuning), seeds=seeds)

    def address(self) -> str:
        return " ".join(["embedded", *self._tuning])

    def weights(self, offline: bool) -> str | None:
        name = self._arguments[0]
        return " ".join(weights.folder_digests(name) if offline else weights.digests(name)) or None

    def _read(self, network: _Network, request: Request) -> tuple[Any, int]:
        markers, pixels = network.picture(request.image) if request.image and self.takes_images else ("", None)
        prompt = network.vocabulary.prompt(request.messages, markers)
        if len(prompt) + 64 > network.context:
            raise PromptTooLong(f"the prompt has {len(prompt)} tokens, and the model's context is {network.context}")
        if markers:
            return network.read(prompt, [_opening(network, request, prompt)], pixel_values=pixels), len(prompt)
        breaks = _turns(network, request, prompt) if request.conversation else [_opening(network, request, prompt)]
        return network.read(prompt, breaks), len(prompt)

    def ask(self, request: Request) -> Reply:
        """The likeliest of the phrases allowed; with none given, free text, taking the likeliest token each time."""
        network = _shared(*self._arguments)
        with network.lock:
            started = stopwatch.now()
            first, length = self._read(network, request)
            if request.phrases:
                best = _likeliest(network, first, request.phrases)
            else:
                like = network.vocabulary.written(f"{request.messages[-1]['content']}\n{request.like}"[-4000:])
                best = network.write(first, min(request.max_tokens, network.context - length - _GUESSED), like)
        seconds = max(stopwatch.now() - started, 0.0)
        cut_off = best[-1] != network.vocabulary.speller.end
        text = network.vocabulary.text(best) if request.phrases else network.vocabulary.free_text(best)
        return Reply(text, length, len(best), seconds, cut_off=cut_off)

    def score(self, request: Request, candidates: Sequence[str]) -> Reply:
        """The log-probability that the answer begins with each candidate and that its words end there."""
        network = _shared(*self._arguments)
        speller = network.vocabulary.speller
        with network.lock:
            started = stopwatch.now()
            first, length = self._read(network, request)
            spelt = [speller.spell(candidate)[:-1] for candidate in candidates]
            rows = {(): first} | network.extend(_beginnings(spelt))
            scores = [
                _chance(rows, path) + float(np.logaddexp.reduce(rows[path][speller.after_words])) for path in spelt
            ]
        return Reply("", length, len(rows) - 1, max(stopwatch.now() - started, 0.0), scores)
