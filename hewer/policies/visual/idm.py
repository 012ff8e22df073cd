"""An inverse dynamics model: from the frames before and after a tick, the keys and camera move of that tick."""

import torch
from torch import Tensor, nn

from hewer.core.action import BUTTONS

SIDE = 64
MARGIN = 2
"""How many ticks on each side bear on a tick's label."""
_WINDOW = 32
"""The side, in pixels, of the windows that are matched from frame to frame."""
_SHIFT = 10
"""The most pixels by which a window is shifted to find its match."""


class InverseModel(nn.Module):
    """Labels plain video with actions. `width` is the size of its vector for each tick."""

    def __init__(self, width: int = 192) -> None:
        super().__init__()
        self.width = width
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
        self.norm = nn.LayerNorm(width)
        self.time = nn.ModuleList(nn.Conv1d(width, width, 3, padding=1) for _ in range(MARGIN))
        self.head = nn.Linear(width, len(BUTTONS) + 24)
        self.turn = nn.Linear(9 * 5, 2)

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

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """From uint8 frames [B, T + 1, 64, 64, 3]: logits of the keys [B, T, 20] and of the camera's [B, T, 2, 11]."""
        x = frames.float().sqrt_().mul_(0.3).sub_(2.4)
        matches = self._matches(x)
        flows = [(matches * sharpness).softmax(-1) @ self.get_buffer("shifts") for sharpness in self.sharpness]
        motion = torch.cat((*flows, matches.amax(-1, keepdim=True) / 8), -1).flatten(2)
        pairs = torch.cat((x[:, :-1], 2 * x.diff(dim=1)), -1)
        looks = self.looks(pairs.flatten(0, 1).permute(0, 3, 1, 2)).unflatten(0, pairs.shape[:2])
        x = self.norm(looks + 2 * self.motion(motion) + 0.5 * self.overall(matches.mean(2))).relu().mT
        for layer in self.time:
            x = x + layer(x).relu()
        keys, camera, lean = self.head(x.mT).float().split((len(BUTTONS), 22, 2), -1)
        # The bins are in order, so one number can favour a whole side, and the measured flow says which.
        lean = (lean + 2 * self.turn(motion))[..., None] * torch.linspace(-2.5, 2.5, 11, device=x.device)
        return keys, camera.unflatten(-1, (2, 11)) + lean
