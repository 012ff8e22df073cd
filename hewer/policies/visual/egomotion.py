"""From the flow of a frame's cells to the turn and the travel of the camera that caused it."""

import math

import torch
from torch import Tensor, nn

from hewer.core.observation import FOV
from hewer.policies.visual.flow import CELL, GRID, MEASURES, SIDE, centres

FOCAL = SIDE / 2 / math.tan(math.radians(FOV / 2))
"""The focal length in pixels, by which a turn of a radian would move the middle of a frame."""
_CELLS = GRID**2
_HIDDEN = 32
_STATE = 16
"""How many numbers each cell carries from fit to fit."""
_KEPT = 8
"""How many it passes on after the last."""
_FITS = 3
_DAMPING = 0.02
"""Draws towards zero a motion of which the flow says nothing."""
_SPREADS = (0.7, 1.0, 1.5, 3.0)
"""In cells, how far at first each share of a cell's state is heard by the others."""


def _effects(x: Tensor, y: Tensor) -> Tensor:
    """The flow at places [N, cells] from a unit of pitch, yaw and roll, and of travel on each axis: [6, 2, N, cells].

    That from travel is for a surface at unit distance.
    """
    one, none = torch.ones_like(x), torch.zeros_like(x)
    xy = x * y
    return torch.stack((xy, 1 + y * y, 1 + x * x, xy, y, -x, one, none, none, one, x, y)).unflatten(0, (6, 2))


def _squashed(pixels: Tensor) -> Tensor:
    """Keeps a tenth of a pixel visible beside ten pixels."""
    return pixels * (pixels.abs() + 0.5).rsqrt()


def _each_cell(layer: nn.Module, x: Tensor) -> Tensor:
    """A linear layer, less its bias, over [channels, N, cells]. So few channels are much quicker first than last."""
    return (layer.get_parameter("weight") @ x.flatten(1)).unflatten(1, x.shape[1:])


def _least_squares(effects: Tensor, flow: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The motion [N, 6] that best explains a flow [2, N, cells], and the flow that it leaves unexplained."""
    with torch.autocast(flow.device.type, enabled=False):
        with torch.no_grad():
            rows = effects.permute(2, 0, 1, 3).flatten(2)
            weighted = rows * weights.transpose(0, 1).flatten(1)[:, None]
            inverse = torch.linalg.inv(weighted @ rows.mT + _DAMPING * torch.eye(6, device=flow.device))
            fit = (inverse * (weighted * flow.transpose(0, 1).flatten(1)[:, None]).sum(-1)[:, None]).sum(-1)
        missed = flow - (effects * fit.T.contiguous()[:, None, :, None]).sum(0)
        # A Newton step from the solution goes nowhere, and has the solution's gradient at less cost.
        slope = (effects * (weights * missed)).sum(3).sum(1).T - _DAMPING * fit
        return fit + (inverse * slope.contiguous()[:, None]).sum(-1), missed.detach()


class Egomotion(nn.Module):
    """Fits the camera's motion to the flow by least squares, and describes the tick in a vector of `width`.

    A turn moves all cells alike, while travel moves the near ones more. So a small network says how near each cell is
    and how far to trust it, and says so again after each fit, when it has seen how well the cell agreed.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centres", centres().T.contiguous()[:, None], persistent=False)
        apart = (centres()[:, None] - centres()).norm(dim=-1) / CELL
        self.place = nn.Parameter(0.2 * torch.randn(_HIDDEN, 1, _CELLS))
        self.cell = nn.Linear(MEASURES + 2, _HIDDEN, bias=False)
        self.state = nn.Linear(_HIDDEN, _STATE, bias=False)
        self.around = nn.Parameter(torch.stack([(-((apart / spread) ** 2) / 2).softmax(0) for spread in _SPREADS]))
        self.mix = nn.Linear(_STATE, _STATE, bias=False)
        self.judge = nn.ModuleList(nn.Linear(_STATE, 3, bias=False) for _ in range(_FITS))
        self.revise = nn.ModuleList(nn.Linear(6, _STATE, bias=False) for _ in range(_FITS))
        self.tell = nn.ModuleList(nn.Linear(6 + _STATE, _STATE) for _ in range(_FITS))
        self.keep = nn.Linear(_STATE, _KEPT, bias=False)
        self.scene = nn.Linear(_CELLS * _KEPT, width)
        self.motion = nn.Sequential(nn.Linear(12 * _FITS, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        """From [N, `MEASURES`, cells]: the vectors [N, width], and each fit's motion [N, fits, 6], in pixels."""
        flow, wide, rest = cells.transpose(0, 1).contiguous().split((2, 2, MEASURES - 4))
        x = torch.cat((_squashed(flow), _squashed(wide), _squashed(flow - wide).abs(), rest))
        x = _each_cell(self.state, (_each_cell(self.cell, x) + self.place).relu_())
        around = (x.view(len(_SPREADS), -1, _CELLS) @ self.around).view_as(x)
        x = (x + _each_cell(self.mix, around)).relu_()
        # Taken halfway along the flow, the effects hold for a large turn too.
        turning, travelling = _effects(*(self.get_buffer("centres") + flow / 2) / FOCAL).split(3)
        agreement = 1 / (1 + (flow - wide).square().sum(0) / 4)
        fits = []
        for judge, revise, tell in zip(self.judge, self.revise, self.tell, strict=True):
            trust, nearness = (2 * _each_cell(judge, x).float()).sigmoid().split((2, 1))
            fit, missed = _least_squares(torch.cat((turning, travelling * (2 * nearness))), flow, trust * agreement)
            fits.append(fit)
            parallax = flow - (turning * fit.detach().T.contiguous()[:3, None, :, None]).sum(0)
            agreement = 1 / (1 + missed.square().sum(0, keepdim=True))
            told = torch.cat((_squashed(missed), _squashed(parallax), 2 * agreement, agreement.log() / 2))
            overall = tell(torch.cat((_squashed(fit), x.sum(2).T / _CELLS), 1)).T.contiguous()
            x = (x + _each_cell(revise, told)).add_(overall[..., None]).relu_()
        motion = torch.cat(fits, 1)
        scene = self.scene(_each_cell(self.keep, x).transpose(0, 1).flatten(1))
        return scene + 2 * self.motion(torch.cat((motion / 4, _squashed(2 * motion)), 1)), torch.stack(fits, 1)
