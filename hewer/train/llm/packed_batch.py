"""A batch as one row of tokens: the opening that its prompts share comes once, and nothing is padded.

On a CPU this more than halves the work of a step. Each example attends to the opening and to itself alone.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import transformers
from torch.nn.functional import cross_entropy, scaled_dot_product_attention

from hewer.llm.constrained_decoding import shared_length

_ATTENTION = "hewer_packed"
Pair = tuple[Sequence[int], Sequence[int]]
"""The tokens of a prompt and of its answer."""


class Layout(NamedTuple):
    lengths: list[int]
    """Of the opening, and then of each example."""
    masks: list[torch.Tensor]


def _attend(
    _: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: Any, *, layout: Layout, **settings: Any
) -> tuple[torch.Tensor, None]:
    queries, keys, values = (part.split(layout.lengths, dim=2) for part in (query, key, value))
    mixed = [
        scaled_dot_product_attention(
            queries[n],
            torch.cat((keys[0], keys[n]), dim=2) if n else keys[0],
            torch.cat((values[0], values[n]), dim=2) if n else values[0],
            attn_mask=allowed,
            scale=settings.get("scaling"),
            enable_gqa=True,
        ).transpose(1, 2)
        for n, allowed in enumerate(layout.masks)
    ]
    return torch.cat(mixed, dim=1), None


def use_packing(network: Any) -> None:
    transformers.AttentionInterface.register(_ATTENTION, _attend)
    network.set_attn_implementation(_ATTENTION)


def answer_losses(network: Any, pairs: Sequence[Pair]) -> tuple[torch.Tensor, torch.Tensor]:
    """The cross-entropy of every answer token in turn, and whether the network would have chosen it."""
    shared = shared_length(*(prompt[:-1] for prompt, _ in pairs))
    tokens = list(pairs[0][0][:shared])
    positions = list(range(shared))
    lengths = [shared]
    asked: list[int] = []
    for prompt, answer in pairs:
        own = [*prompt[shared:], *answer[:-1]]
        tokens += own
        positions += range(shared, shared + len(own))
        lengths.append(len(own))
        asked += range(len(tokens) - len(answer), len(tokens))
    device = network.device
    masks = [
        torch.ones(length, length + before, dtype=torch.bool, device=device).tril(before)
        for length, before in zip(lengths, [0] + [shared] * len(pairs), strict=True)
    ]
    logits = network(
        input_ids=torch.tensor([tokens], device=device),
        position_ids=torch.tensor([positions], device=device),
        logits_to_keep=torch.tensor(asked, device=device),
        use_cache=False,
        layout=Layout(lengths, masks),
    ).logits[0]
    wanted = torch.tensor([token for _, answer in pairs for token in answer], device=device)
    return cross_entropy(logits, wanted, reduction="none"), logits.argmax(-1) == wanted
