"""The looks that the eyes and the policy are trained under."""

import math
import random

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv2d, pad

from hewer.world.render.look import Look

_VARIATIONS = 10
"""In one round, since each takes a while to make."""


def draw_look(rng: random.Random, varied: float, round_index: int) -> Look:
    """An episode's: Hewer's own, or with the chance `varied`, one of a round's textures and palettes."""
    if rng.random() >= varied:
        return Look()
    return Look(textures=_VARIATIONS * round_index, variations=_VARIATIONS)


def recoloured(frames: Tensor, share: float, random: np.random.Generator) -> Tensor:
    """Frames [B, H, W, 3] as floats. A share get another hue, saturation, tint and light, and a few are blurred."""
    x = frames.float()
    count = round(share * len(x))
    if not count:
        return x
    matrices = []
    for _ in range(count):
        grey = random.random() < 0.2
        look = Look(hue=random.uniform(-180, 180) * random.random(), saturation=0 if grey else random.uniform(0.4, 1.4))
        tint = np.exp(random.normal(0, 0.07 * (not grey), (3, 1)) + random.uniform(-0.6, 0.2))
        matrices.append((tint * look.colour_matrix).T)
    mixing = torch.tensor(np.array(matrices), dtype=x.dtype, device=x.device)
    x[:count] = (x[:count].flatten(1, 2) @ mixing).view_as(x[:count]).clamp_(0, 255)
    blurred = math.ceil(count / 4)
    side = random.uniform(0.08, 0.3)
    weights = torch.tensor([side, 1 - 2 * side, side], device=x.device)
    planes = pad(x[:blurred].permute(0, 3, 1, 2), (1, 1, 1, 1), "replicate")
    x[:blurred] = conv2d(planes, torch.outer(weights, weights).expand(3, 1, 3, 3), groups=3).permute(0, 2, 3, 1)
    return x
