"""Sentences as vectors, for finding skills by what they do."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from hewer.core.errors import SetupError
from hewer.runtime.extras import needing_extra

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 384
Embed = Callable[[Sequence[str]], np.ndarray]


@cache
def _loaded() -> tuple[Any, Any]:
    with needing_extra("lifelong"):
        import transformers
    transformers.logging.disable_progress_bar()
    try:
        network = transformers.AutoModel.from_pretrained(MODEL, use_safetensors=True)
        return transformers.AutoTokenizer.from_pretrained(MODEL), network.eval()
    except (OSError, ValueError) as error:
        raise SetupError(f"cannot load {MODEL}, which finds skills ({str(error).splitlines()[0]:.160})") from None


def embed(texts: Sequence[str]) -> np.ndarray:
    """A row of length 1 for each text."""
    tokenizer, network = _loaded()
    import torch

    words = [text[:2000].replace("_", " ") for text in texts]
    batch = tokenizer(words, padding=True, truncation=True, max_length=128, return_tensors="pt")
    with torch.inference_mode():
        summed = (network(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
    return torch.nn.functional.normalize(summed).numpy()
