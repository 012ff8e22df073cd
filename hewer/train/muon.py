"""The Muon optimizer of Jordan et al. (2024), which needs far fewer steps than Adam on a network's hidden layers."""

from typing import Any

import torch
from torch import Tensor, nn

from hewer.train.checkpoint import has_bfloat16

_MOMENTUM = 0.93
_SQUARES = 0.99


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The same directions, each with a strength near 1, by Newton and Schulz's iteration."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix / (matrix.norm() + 1e-12)
    x = (x.T if tall else x).to(torch.bfloat16 if has_bfloat16() else x.dtype, memory_format=torch.contiguous_format)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.T if tall else x).to(matrix.dtype)


def _rows(weights: Tensor) -> Tensor:
    """A matrix with a row for each output. It is a view, since the convolutions keep their channels last."""
    return weights.permute(0, 2, 3, 1).flatten(1) if weights.ndim == 4 else weights


class Muon(torch.optim.Optimizer):
    """Biases, norms and layers whose names end in `head` get Adam. One learning rate serves both, at Adam's scale."""

    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        named = dict(network.named_parameters())
        hidden = [name for name, value in named.items() if value.ndim > 1 and not name.endswith("head.weight")]
        groups = [
            {"params": [named.pop(name) for name in hidden], "hidden": True},
            {"params": list(named.values()), "hidden": False},
        ]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    def set_learning_rate(self, rate: float) -> None:
        for group in self.param_groups:
            group["lr"] = rate

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for value in group["params"]:
                if value.grad is None:
                    continue
                state = self.state[value]
                if not state:
                    state |= {"step": torch.zeros((), device=value.device), "exp_avg": torch.zeros_like(value)}
                state["step"] += 1
                mean = state["exp_avg"].lerp_(value.grad, 1 - _MOMENTUM)
                if group["hidden"]:
                    ahead = _rows(value.grad.lerp(mean, _MOMENTUM))
                    value.mul_(1 - group["lr"] * group["weight_decay"])
                    _rows(value).sub_(_orthogonalised(ahead), alpha=0.2 * max(ahead.shape) ** 0.5 * group["lr"])
                else:
                    squares = state.setdefault("exp_avg_sq", torch.zeros_like(value))
                    spread = (
                        squares.lerp_(value.grad.square(), 1 - _SQUARES) / (1 - _SQUARES ** state["step"])
                    ).sqrt_()
                    value.addcdiv_(mean, spread.add_(1e-8), value=-group["lr"])
