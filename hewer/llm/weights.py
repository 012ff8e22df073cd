"""Fetches a chat model by name or from a folder, and puts messages into its tokens. Nothing is unpickled."""

import json
import re
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from hewer.core.errors import SetupError
from hewer.core.provenance import digest_of
from hewer.llm.constrained_decoding import TokenConstraint
from hewer.llm.model import Message
from hewer.llm.reasoning import opens_thinking
from hewer.runtime.extras import needing_extra

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
_ADAPTERS = Path(__file__).parent / "adapter"
SHIPPED = {"shipped": _ADAPTERS, **{name: _ADAPTERS / name for name in ("menu", "bursts", "explorer", "team")}}
"""The adapters of the planner, its menu, the model-mediated controller, the lifelong learner and the team."""
ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")
CARD = "card.json"
CARD_VERSION = 1


def sees(name: str) -> bool:
    """Whether a model is of the one family, SmolVLM, whose images the embedded model knows how to give."""
    return "smolvlm" in name.lower()


@lru_cache(maxsize=256)
def _digest(path: Path, size: int, changed: int) -> str:
    return digest_of(path)


def _digests(folder: Path, *patterns: str) -> tuple[str, ...]:
    """Weights are large, so a file is read again only if it has changed."""
    paths = [path for pattern in patterns for path in sorted(folder.glob(pattern))]
    return tuple(_digest(path, path.stat().st_size, path.stat().st_ctime_ns) for path in paths)


def folder_digests(name: str) -> tuple[str, ...]:
    """Of a model in a folder, whose settings and chat template can be edited too; none for a model by name."""
    return _digests(Path(name), "*.safetensors", "*.json", "*.jinja") if Path(name).is_dir() else ()


def digests(name: str) -> tuple[str, ...]:
    """Of the weights of a model that has been loaded."""
    from transformers.utils import cached_file

    return folder_digests(name) or _digests(Path(cached_file(name, "config.json") or "").parent, "*.safetensors")


def training_seeds(adapter: Path) -> tuple[tuple[int, int], ...]:
    """The ranges of seeds whose worlds an adapter, and those that it started from, were trained on."""
    card = json.loads((adapter / CARD).read_bytes()) if (adapter / CARD).exists() else None
    found = []
    while card:
        found.append(tuple(card["seeds"]))
        card = card.get("earlier")
    return tuple(found)


def load(name: str) -> tuple[Any, "Vocabulary"]:
    """The network, in float32 on the CPU, and its vocabulary."""
    with needing_extra("llm"):
        import peft  # noqa: F401
        import torch
        import transformers
        from tqdm import tqdm
    # tqdm's own lock is a semaphore of the system's, which a worker that is stopped leaves behind with a warning.
    tqdm.set_lock(threading.RLock())
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        kind = transformers.AutoModelForImageTextToText if sees(name) else transformers.AutoModelForCausalLM
        network = kind.from_pretrained(name, dtype=torch.float32, use_safetensors=True)
    except (OSError, ValueError) as error:
        raise SetupError(
            f"cannot load the model {name!r:.80} ({str(error).splitlines()[0]:.160}); for a server's, give base_url"
        ) from None
    if not tokenizer.chat_template:
        raise SetupError(f"{name} is not a chat model: it has no chat template")
    return network, Vocabulary(tokenizer, " " if sees(name) else "")


def adapter_folder(adapter: str, model: str) -> Path:
    """The folder of `shipped` or of a user's adapter, once it is known to be whole and made for this model."""
    folder = SHIPPED.get(adapter) or Path(adapter).expanduser()
    folder = folder / "adapter" if (folder / "adapter").is_dir() else folder
    for name in ADAPTER_FILES:
        if not (folder / name).is_file():
            raise SetupError(f"{adapter} is not an adapter's folder: it has no {name}")
    try:
        base = json.loads((folder / ADAPTER_FILES[0]).read_bytes())["base_model_name_or_path"]
    except (ValueError, KeyError, TypeError):
        raise SetupError(f"{folder / ADAPTER_FILES[0]} is damaged") from None
    # A model in a folder may be a copy of any other.
    if base != model and not Path(model).is_dir():
        raise SetupError(f"the adapter {adapter} was made for {base}, not {model}")
    return folder


class Vocabulary:
    """Turns messages and answers into a model's tokens, and back.

    Args:
        tokenizer: The model's tokenizer.
        lead: What the chat template leaves for an answer to begin with.
    """

    def __init__(self, tokenizer: Any, lead: str = "") -> None:
        self._tokenizer = tokenizer
        self._markers = re.compile("|".join(map(re.escape, tokenizer.get_added_vocab())) or "$^")
        probe = [{"role": "user", "content": "?"}]
        opening = tokenizer.apply_chat_template(probe, tokenize=False, add_generation_prompt=True)
        self._thinks_first = opens_thinking(opening.rpartition("?")[2])
        self.speller = TokenConstraint(
            lambda text: self._encode(lead + text if text[:1].isalpha() else text), tokenizer.eos_token_id
        )

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False, verbose=False)

    def prompt(self, messages: Sequence[Message], image: str = "") -> list[int]:
        """A goal that spells one of the template's markers stays text, and cannot begin a turn of its own.

        `image` is the markers that stand for a picture, which go after the first of the user's messages.
        """
        plain = [{**message, "content": self._markers.sub(" ", message["content"])} for message in messages]
        if image:
            next(message for message in plain if message["role"] == "user")["content"] += image
        return self._encode(self._tokenizer.apply_chat_template(plain, tokenize=False, add_generation_prompt=True))

    def written(self, answer: str) -> tuple[int, ...]:
        """The tokens of an answer in free text, with the one that ends it."""
        return (*self._encode(answer), self.speller.end)

    def free_text(self, tokens: Sequence[int]) -> str:
        """With the mark of thinking put back, where the template itself began the answer with it."""
        return f"<think>{self.text(tokens)}" if self._thinks_first else self.text(tokens)

    def text(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False).lstrip()
