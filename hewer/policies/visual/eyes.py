"""The policy's eyes: a small U-Net that estimates a colour frame's maps."""

import math
from functools import lru_cache

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn.functional import linear

from hewer.core.rules import EYE
from hewer.policies.skills.frame_grid import PIXELS, RAYS, SIDE
from hewer.policies.skills.segmentation import KINDS, TRAITS

FRAME = 2 * SIDE
"""The side of the frames that the eyes take."""
INPUTS = 16
"""For each pixel of the grid: the colours of its four pixels, the frame's brightness, and three numbers of its ray."""
EMBEDDING = 32
SHADES = (2 * np.log(np.arange(256) + 8.0)).astype(np.float32)
"""By a colour's byte. In logarithms, a dark cave has as much contrast as noon."""
_RARE = -4.0


@lru_cache(maxsize=8)
def _crop(height: int, width: int) -> tuple[float, float, float, float]:
    return max(width - height, 0) / 2, 0, min((width + height) / 2, width), height


def fitted(frame: np.ndarray) -> np.ndarray:
    """The square in the middle of a frame of any size, scaled to `FRAME`. A narrow frame is widened at its edges."""
    height, width = frame.shape[:2]
    if (height, width) == (FRAME, FRAME):
        return frame
    if width < height:
        frame = np.pad(frame, ((0, 0), ((height - width + 1) // 2,) * 2, (0, 0)), "edge")
    scaled = Image.fromarray(frame).resize((FRAME, FRAME), Image.Resampling.BOX, _crop(*frame.shape[:2]))
    return np.asarray(scaled)


def _ray_inputs(pitches: Tensor, rays: Tensor) -> Tensor:
    """[B, PIXELS, 3]: how steeply each ray rises, how far it would go to level ground, and how central it is."""
    radians = pitches.deg2rad()[:, None]
    rise = rays[1] * radians.cos() - rays[2] * radians.sin()
    to_the_ground = ((-rise).clamp(min=0.04) / EYE).log() / 1.5 + 1.2
    return torch.stack((2 * rise, to_the_ground, (8 * rays[2] - 7).expand_as(rise)), -1)


def _rows(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1)


def unfolded(x: Tensor) -> Tensor:
    """From [B, side, side, 4 C] to [B, 2 side, 2 side, C]."""
    batch, side, _, wide = x.shape
    return x.view(batch, side, side, 2, 2, wide // 4).transpose(2, 3).reshape(batch, 2 * side, 2 * side, wide // 4)


class Eyes(nn.Module):
    """They are given no goal, and are trained before the rest of the policy. `channels` is a multiple of 16."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        near, middle, far = channels, channels + 16, 2 * channels
        self.register_buffer("rays", torch.tensor(RAYS, dtype=torch.float32), persistent=False)
        self.down_1 = nn.Conv2d(INPUTS, near, 4, 2, 1)
        self.across_1 = nn.Conv2d(near, near, 3, 1, 1)
        self.down_2 = nn.Conv2d(near, middle, 3, 2, 1)
        self.down_3 = nn.Conv2d(middle, far, 3, 2, 1)
        self.across_3 = nn.Conv2d(far, far, 3, 1, 1)
        self.up_2 = nn.Linear(far, 4 * middle)
        self.across_2 = nn.Conv2d(middle, middle, 3, 1, 1)
        self.up_1 = nn.Linear(middle, 4 * near)
        self.mix = nn.Linear(near, 2 * near)
        self.up_0 = nn.Linear(2 * near, 4 * EMBEDDING)
        self.detail = nn.Linear(INPUTS, EMBEDDING)
        self.last = nn.Linear(EMBEDDING, EMBEDDING)
        self.maps_head = nn.Linear(EMBEDDING, 1 + len(TRAITS))
        self.kinds_head = nn.Linear(EMBEDDING, len(KINDS))
        for name, layer in self.named_children():
            gain = 0.3 if name.endswith("head") else 1.4 if name.startswith(("down", "mix")) else 0.8
            weight = layer.get_parameter("weight")
            nn.init.normal_(weight, std=gain / math.sqrt(weight[0].numel()))
            nn.init.constant_(layer.get_parameter("bias"), _RARE * name.endswith("head"))
        self.maps_head.bias.data[0] = 1.5
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def inputs(self, frames: Tensor, pitches: Tensor) -> Tensor:
        """[B, PIXELS, INPUTS], from frames [B, FRAME, FRAME, 3] with colours from 0 to 255, and their pitches."""
        shades = frames.float().add(8).log_().mul_(2)
        brightness = shades.mean((1, 2, 3))[:, None, None]
        quads = shades.view(-1, SIDE, 2, SIDE, 6).transpose(2, 3).reshape(-1, PIXELS, 12) - brightness
        rays = _ray_inputs(pitches, self.get_buffer("rays"))
        return torch.cat((quads, (brightness - 8).expand(-1, PIXELS, 1), rays), -1)

    def embed(self, inputs: Tensor, pixels: Tensor | None = None) -> Tensor:
        """A vector for each pixel of the grid, or for those numbered in `pixels`, which is [B, N]."""
        near = self.down_1(inputs.view(-1, SIDE, SIDE, INPUTS).permute(0, 3, 1, 2)).relu_()
        near = self.across_1(near).add_(near).relu_()
        middle = self.down_2(near).relu_()
        far = self.down_3(middle).relu_()
        far = self.across_3(far).add_(far).relu_()
        middle = (unfolded(self.up_2(_rows(far))) + _rows(middle)).relu_().permute(0, 3, 1, 2)
        middle = self.across_2(middle).add_(middle).relu_()
        near = self.mix(unfolded(self.up_1(_rows(middle))) + _rows(near)).relu_()
        fine = self.up_0(near)
        if pixels is None:
            fine = unfolded(fine).flatten(1, 2)
        else:
            firsts = PIXELS * torch.arange(len(pixels), device=pixels.device)[:, None]
            rows, columns = pixels // SIDE, pixels % SIDE
            folded = 2 * SIDE * (rows // 2) + 4 * (columns // 2) + 2 * (rows % 2) + columns % 2
            fine = fine.view(-1, EMBEDDING).index_select(0, (firsts + folded).ravel()).unflatten(0, pixels.shape)
            inputs = inputs.view(-1, INPUTS).index_select(0, (firsts + pixels).ravel()).unflatten(0, pixels.shape)
        fine = self.detail(inputs).add_(fine).relu_()
        return self.last(fine).relu_() + fine

    def forward(self, frames: Tensor, pitches: Tensor, kinds: Tensor) -> Tensor:
        """The maps of some frames, given the `target_kinds` of each."""
        embedded = self.embed(self.inputs(frames, pitches))
        kinds = kinds[:, : max(int((kinds >= 0).sum(1).max()), 1)]
        biases = self.kinds_head.bias[kinds].masked_fill(kinds < 0, -math.inf)
        target = (embedded @ self.kinds_head.weight[kinds].mT + biases[:, None]).float().exp_()
        # Depth needs more precision than bfloat16 has.
        with torch.autocast(embedded.device.type, enabled=False):
            dense = linear(embedded.float(), self.maps_head.weight, self.maps_head.bias)
        depth = dense[..., :1].clamp(max=4).exp()
        return torch.cat((depth, target.sum(-1, keepdim=True).clamp_(max=1), dense.sigmoid()[..., 1:]), -1)
