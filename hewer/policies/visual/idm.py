"""An inverse dynamics model: from the frames before and after a tick, the keys and camera move of that tick."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from hewer.core.action import BUTTONS
from hewer.policies.visual.egomotion import Egomotion
from hewer.policies.visual.flow import SIDE as SIDE
from hewer.policies.visual.flow import measure_cells

_GAPS = (1, 1, 2, 4, 1)
"""With `flow`, how many ticks apart are the three that each layer over time looks at."""
_WINDOW = 32
"""The side, in pixels, of the windows that are matched from frame to frame."""
_SHIFT = 10
"""The most pixels by which a window is shifted to find its match."""


class Guess(NamedTuple):
    """What the model makes of each of [B, T] ticks."""

    keys: Tensor
    """Logits, [B, T, 20]."""
    camera: Tensor
    """Logits of the bins of pitch and yaw, [B, T, 2, 11]."""
    turns: Tensor | None = None
    """With `flow`, the pixels of pitch and yaw that each fit to the flow found, [B, T, fits, 2]."""
    body: Tensor | None = None
    """With `flow`, the player's speed ahead, right and up, and its pitch, [B, T, 4]. It serves only to teach."""


class InverseModel(nn.Module):
    """Labels plain video with actions.

    Args:
        width: The size of its vector for each tick.
        flow: Whether it fits the camera's motion to dense optical flow. Otherwise it matches nine large windows and
            looks at the pixels, as the models of Hewer 0.1 do, which is less exact and slower to train.
    """

    def __init__(self, width: int = 192, flow: bool = False) -> None:
        super().__init__()
        self.width = width
        self.flow = flow
        gaps = _GAPS if flow else (1, 1)
        self.margin = sum(gaps)
        """How many ticks on each side bear on a tick's label."""
        if flow:
            self.egomotion = Egomotion(width)
            self.body = nn.Linear(width, 4)
        else:
            self._add_windows(width)
        self.norm = nn.LayerNorm(width)
        self.time = nn.ModuleList(nn.Conv1d(width, width, 3, padding=gap, dilation=gap) for gap in gaps)
        self.head = nn.Linear(width, len(BUTTONS) + 24)
        self.turn = nn.Linear(6 if flow else 9 * 5, 2)

    def _add_windows(self, width: int) -> None:
        taper = torch.hann_window(_WINDOW, periodic=False).sqrt()
        shifts = torch.arange(-_SHIFT, _SHIFT + 1) / 4
        self.register_buffer("taper", torch.outer(taper, taper), persistent=False)
        self.register_buffer("shifts", torch.cartesian_prod(shifts, shifts), persistent=False)
        self.sharpness = nn.Parameter(torch.tensor([1.0, 2.5]))
        self.looks = nn.Sequential(
            nn.Conv2d(6, 24, 4, 4),
            nn.ReLU(),
            nn.Conv2d(24, 32, 3, 2, 1),
            nn.ReLU(),
            nn.Conv2d(32, 32, 3, 2, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(512, width),
        )
        self.motion = nn.Sequential(nn.Linear(9 * 5, width), nn.ReLU(), nn.Linear(width, width))
        self.overall = nn.Linear((2 * _SHIFT + 1) ** 2, width)

    @torch.no_grad()
    def _matches(self, frames: Tensor) -> Tensor:
        """How well each of nine windows matches the next frame's at each shift.

        A small network takes long to discover optical flow, and a Fourier transform gives it at once.
        """
        grey = frames.float().mean(-1)
        windows = grey.unfold(2, _WINDOW, _WINDOW // 2).unfold(3, _WINDOW, _WINDOW // 2).flatten(2, 3)
        spectra = torch.fft.rfft2((windows - windows.mean((-1, -2), keepdim=True)) * self.get_buffer("taper"))
        spectra = spectra / (spectra.abs() + 1e-3) ** 0.7
        matches = torch.fft.irfft2(spectra[:, 1:] * spectra[:, :-1].conj()).roll((_SHIFT, _SHIFT), (-2, -1))
        matches = matches[..., : 2 * _SHIFT + 1, : 2 * _SHIFT + 1].flatten(-2)
        return matches / (matches.square().mean(-1, keepdim=True) + 1e-8).sqrt()

    def _match_windows(self, pairs: Tensor) -> tuple[Tensor, Tensor]:
        x = pairs.float().sqrt_().mul_(0.3).sub_(2.4)
        matches = self._matches(x)[:, 0]
        flows = [(matches * sharpness).softmax(-1) @ self.get_buffer("shifts") for sharpness in self.sharpness]
        motion = torch.cat((*flows, matches.amax(-1, keepdim=True) / 8), -1).flatten(1)
        looks = self.looks(torch.cat((x[:, 0], 2 * (x[:, 1] - x[:, 0])), -1).permute(0, 3, 1, 2))
        return looks + 2 * self.motion(motion) + 0.5 * self.overall(matches.mean(1)), motion

    def prepare(self, frames: Tensor) -> Tensor:
        """From uint8 frames [T + 1, 64, 64, 3], what `guess` needs of each tick. No weight bears on it."""
        if self.flow:
            return measure_cells(frames.cpu()).half()
        return torch.stack((frames[:-1], frames[1:]), 1)

    def guess(self, prepared: Tensor) -> Guess:
        """From runs of prepared ticks, [B, T, ...]."""
        runs = prepared.shape[:2]
        ticks = prepared.to(self.head.weight.device).flatten(0, 1)
        if self.flow:
            x, fits = self.egomotion(ticks.float())
            motion = fits[:, -1] / 8
        else:
            x, motion = self._match_windows(ticks)
        x = self.norm(x).relu().unflatten(0, runs).mT
        for layer in self.time:
            x = x + layer(x).relu()
        keys, camera, lean = self.head(x.mT).float().split((len(BUTTONS), 22, 2), -1)
        # The bins are in order, so one number can favour a whole side, and the measured flow says which.
        lean = lean + 2 * self.turn(motion).unflatten(0, runs)
        camera = camera.unflatten(-1, (2, 11)) + lean[..., None] * torch.linspace(-2.5, 2.5, 11, device=x.device)
        if not self.flow:
            return Guess(keys, camera)
        return Guess(keys, camera, -fits[..., :2].unflatten(0, runs), self.body(x.mT).float())

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """From uint8 frames [B, T + 1, 64, 64, 3]: logits of the keys [B, T, 20] and of the camera's [B, T, 2, 11]."""
        return self.guess(torch.stack([self.prepare(run) for run in frames]))[:2]
