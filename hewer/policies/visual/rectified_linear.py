"""A linear layer and a ReLU. Few of its units are on at once, so on the CPU the way back skips the rest."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from hewer.policies.visual.kernels.arrays import flat, sparse_room, suits_kernels
from hewer.policies.visual.kernels.matrices import linear_backward

_SPARSE = 0.4
"""The share of units that are on, below which skipping the rest is quicker than one thread of PyTorch's."""


class _RectifiedLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        out = nn.functional.linear(x, weight, bias).relu_()
        ctx.save_for_backward(x, weight, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Any:
        x, weight, out = ctx.saved_tensors
        on = out.sign()
        gradient = gradient * on
        of_bias = gradient.sum(0) if ctx.needs_input_grad[2] else None
        if float(on.sum()) * torch.get_num_threads() >= _SPARSE * on.numel():
            return gradient @ weight, gradient.T @ x, of_bias
        of_x = torch.empty(x.shape)
        of_weight = torch.empty(weight.shape)
        room = sparse_room(max(out.shape), out.numel())
        of_x_flat, of_weight_flat, gradient_flat, x_flat, weight_flat = flat([of_x, of_weight, gradient, x, weight])
        linear_backward(of_x_flat, of_weight_flat, gradient_flat, x_flat, weight_flat, len(x), room)
        return of_x, of_weight, of_bias


def rectified_linear(layer: nn.Linear, x: Tensor) -> Tensor:
    """`layer(x).relu()`."""
    if not (x.requires_grad and suits_kernels(x)):
        return layer(x).relu()
    return _RectifiedLinear.apply(x.flatten(0, -2), layer.weight, layer.bias).unflatten(0, x.shape[:-1])
