"""The looks that the eyes and the policy are trained under."""

import math
import random

import torch
from torch import Tensor
from torch.nn.functional import conv2d, pad

from hewer.world.render.look import ABOUT_GREY, LUMA, Look

_VARIATIONS = 10
"""In one shard, since each takes a while to make."""
_GREY = 0.35
"""The share of varied episodes and recoloured frames that keep no colour at all."""


def draw_look(rng: random.Random, varied: float, shard: int) -> Look:
    """An episode's: Hewer's own, or with the chance `varied`, one of a shard's textures and palettes."""
    if rng.random() >= varied:
        return Look()
    return Look(textures=_VARIATIONS * shard, saturation=float(rng.random() >= _GREY), variations=_VARIATIONS)


def _palettes(count: int, generator: torch.Generator) -> Tensor:
    """[count, 3, 3]: matrices like `Look.colour_matrix`, each with a tint and a light as well."""
    device = generator.device
    side, size, colourful, saturation, light = torch.rand((5, count, 1, 1), generator=generator, device=device)
    tint = 0.07 * torch.randn((count, 3, 1), generator=generator, device=device)
    luma, about_grey = (torch.tensor(part, dtype=torch.float32, device=device) for part in (LUMA, ABOUT_GREY))
    same = torch.eye(3, device=device)
    hue = math.tau * (side - 0.5) * size
    colourful = colourful > _GREY
    turned = (same - luma) @ (hue.cos() * same + hue.sin() * about_grey)
    return (colourful * tint + 0.7 * light - 0.45).exp() * (luma + colourful * (0.4 + saturation) * turned)


def recoloured(frames: Tensor, share: float, generator: torch.Generator) -> Tensor:
    """Frames [B, H, W, 3] as floats. A share get another hue, saturation, tint and light, and a few are blurred."""
    x = frames.float()
    count = round(share * len(x))
    if not count:
        return x
    x[:count] = (x[:count].flatten(1, 2) @ _palettes(count, generator).mT).view_as(x[:count]).clamp_(0, 255)
    blurred = math.ceil(count / 6)
    side = 0.08 + 0.22 * torch.rand((), generator=generator, device=x.device)
    weights = torch.stack((side, 1 - 2 * side, side))
    planes = pad(x[:blurred].permute(0, 3, 1, 2), (1, 1, 1, 1), "replicate")
    x[:blurred] = conv2d(planes, torch.outer(weights, weights).expand(3, 1, 3, 3), groups=3).permute(0, 2, 3, 1)
    return x
