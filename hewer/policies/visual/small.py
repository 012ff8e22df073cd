"""A small relative of VPT that trains on a CPU: a cheap stem, the same memory block and the same two heads."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from hewer.core import blocks
from hewer.core.action import BUTTONS
from hewer.core.codecs import CODECS
from hewer.core.errors import HewerError
from hewer.core.observation import Observation
from hewer.core.rules import ENTITY
from hewer.core.settings import between, check_settings, one_of, settings_of
from hewer.policies.skills.cues import FEATURES, IDS_OF, SKILLS, TARGETS, Cue
from hewer.policies.visual.compiled_stem import Sight, look
from hewer.policies.visual.heads import BUTTON_CHOICES, CAMERA_CHOICES, Output
from hewer.policies.visual.kernels.arrays import suits_kernels
from hewer.policies.visual.kernels.stem import CROSSHAIR, MIDDLE, PATCH, SPOTS
from hewer.policies.visual.rectified_linear import rectified_linear
from hewer.policies.visual.transformer import Memory, State, dense

_RANK = 24


@dataclass(frozen=True)
class Shape:
    """The architecture of a `SmallPolicy`.

    Args:
        obs: What it sees: `pixels`, or the `ids` and `depth` images of `visible`.
        size: The side of its square frames, a multiple of 16.
        channels: The width of its convolutions, a multiple of 2.
        width: The size of its vector for each frame, a multiple of 4.
        depth: The number of memory blocks.
        window: The frames that each memory block attends to, the present one included.
        hud: Whether it is given the HUD's numbers. Without them it can learn from plain video, but cannot steer by its
            position.
    """

    obs: Annotated[str, one_of("policy observation", ("pixels", "visible"))] = "pixels"
    size: Annotated[int, between(16, 512)] = 64
    channels: Annotated[int, between(2, 512)] = 32
    width: Annotated[int, between(4, 4096)] = 256
    depth: Annotated[int, between(1, 16)] = 1
    window: Annotated[int, between(1, 512)] = 4
    hud: bool = True

    def __post_init__(self) -> None:
        values = check_settings(settings_of(Shape), vars(self), "a policy's shape")
        vars(self).update(values)  # the dataclass is frozen
        for name, step in (("size", 16), ("channels", 2), ("width", 4)):
            if values[name] % step:
                raise HewerError(f"{name} must be a multiple of {step}")

    def image(self, obs: Observation) -> np.ndarray:
        """The image that a policy of this shape takes from an observation."""
        return obs["pov"] if self.obs == "pixels" else np.concatenate((obs["ids"], obs["depth"]), -1)


class Inputs(NamedTuple):
    """What a `SmallPolicy` takes. Each has the batch's axes first."""

    image: Tensor
    cue: Tensor
    """The numbers of the skill and of the target."""
    hud: Tensor


def cue_numbers(cue: Cue) -> tuple[int, int]:
    """The numbers of a cue's skill and target."""
    return SKILLS.index(cue.skill), TARGETS.index(cue.target)


def _id_traits() -> Tensor:
    """For each target and each value of `ids`: what that thing is, in place of a colour."""
    dropped = np.arange(256) == blocks.FIRST_ENTITY + ENTITY["item"]
    traits = (blocks.SOLID, blocks.LEAVES, blocks.LOG, blocks.FLUID, dropped)
    return torch.tensor(np.array([np.stack((IDS_OF[target], *traits), 1) for target in TARGETS]), dtype=torch.float32)


def _centre(images: Tensor, side: int) -> Tensor:
    margin = (images.shape[1] - side) // 2
    return images[:, margin : margin + side, margin : margin + side]


class Stem(nn.Module):
    """One frame and its cue, as a vector."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        wide = shape.channels
        side = shape.size // PATCH
        across = torch.linspace(-2, 2, side)
        self.register_buffer("traits", _id_traits(), persistent=False)
        self.register_buffer("grid", torch.cartesian_prod(across, across), persistent=False)
        colours = 3 if shape.obs == "pixels" else 7
        self.patches = nn.Conv2d(colours, wide, PATCH, PATCH)
        self.mix = nn.Conv2d(wide, wide, 3, padding=1)
        self.targets = nn.Embedding(len(TARGETS), 3 * wide)
        self.skills = nn.Embedding(len(SKILLS), wide)
        self.maps = nn.Linear(wide, 2 + SPOTS)
        self.pull = nn.Parameter(-0.3 * self.get_buffer("grid").square().sum(1, keepdim=True).repeat(1, SPOTS))
        self.down = nn.Sequential(
            nn.Conv2d(wide, 3 * wide // 2, 3, 2, 1),
            nn.ReLU(),
            nn.Conv2d(3 * wide // 2, 2 * wide, 3, 2, 1),
            nn.ReLU(),
        )
        seen = 2 * wide * (side // 4) ** 2 + MIDDLE**2 * wide + CROSSHAIR**2 * colours + SPOTS * (2 + wide)
        self.sight = nn.Linear(seen, shape.width)
        self.hud = nn.Linear(FEATURES + 2 * wide, shape.width)
        self.join = dense(2 * shape.width, shape.width)
        for layer in (self.patches, self.mix, self.down[0], self.down[2]):
            nn.init.kaiming_normal_(layer.get_parameter("weight"), nonlinearity="relu")
        self.targets.weight.data[:, : 2 * wide] = 0

    def colours(self, image: Tensor, target: Tensor) -> Tensor:
        """The numbers that stand for each pixel."""
        if self.shape.obs == "pixels":
            return image.float().sqrt_().mul_(0.3).sub_(2.4)  # the root spreads out the shades of caves and nights
        ids = image[..., 0] + 256 * target[:, None, None].int()
        traits = nn.functional.embedding(ids, self.get_buffer("traits").flatten(0, 1))
        return torch.cat((traits, 30 / (image[..., 1:] + 8.0)), -1)

    def look(self, image: Tensor, target: Tensor, gain: Tensor, shift: Tensor) -> Sight:
        """The convolutions and the points, in PyTorch's own layers. On the CPU, `compiled_stem.look` stands in."""
        x = self.colours(image, target)
        cells = self.patches(x.permute(0, 3, 1, 2)).relu()
        cells = (torch.addcmul(shift[..., None, None], self.mix(cells), 1 + gain[..., None, None]) + cells).relu()
        rows = cells.permute(0, 2, 3, 1)
        maps = self.maps(rows.flatten(1, 2))
        # Each point is a soft choice of one patch, which gives "the tree is a little to the left" as two numbers.
        attention = (maps[..., 2:] + maps[..., :1].clamp(max=1) + self.pull).mT.softmax(-1)
        points = torch.cat((attention @ self.get_buffer("grid"), attention @ rows.flatten(1, 2)), -1)
        down = self.down(cells).permute(0, 2, 3, 1)
        # What is near the crosshair is passed on in full detail.
        return Sight(down, _centre(rows, MIDDLE), _centre(x, CROSSHAIR), points, maps[..., :2])

    def forward(self, inputs: Inputs, random: np.random.Generator | None = None) -> tuple[Tensor, Tensor]:
        """Also gives two maps of the patches, for training to supervise: where the target is, and how near all is.

        With `random`, the convolutions' gradient on the CPU is an unbiased estimate from half of the frames.
        """
        image, cue, hud = inputs
        gain, shift, target = self.targets(cue[:, 1]).chunk(3, -1)
        if suits_kernels(gain) and not image.is_floating_point():
            sight = look(self, image, cue[:, 1], gain, shift, random)
        else:
            sight = self.look(image, cue[:, 1], gain, shift)
        seen = torch.cat([part.flatten(1) for part in (sight.down, sight.middle, sight.crosshair, sight.points)], 1)
        seen = rectified_linear(self.sight, seen)
        told = torch.cat((hud * self.shape.hud, self.skills(cue[:, 0]), target), 1)
        return self.join(torch.cat((seen, 2 * self.hud(told).relu()), 1)), sight.maps


def _parts() -> tuple[Tensor, Tensor]:
    """What each choice of the two heads is made of: its keys and whether the camera moves; its pitch and its yaw."""
    choices = np.arange(BUTTON_CHOICES)
    rows = np.empty((BUTTON_CHOICES, 6))
    CODECS["vpt"].decode(np.stack((choices, choices * 0), 1), rows)
    keys = np.column_stack((rows[:, :1].astype(int) >> np.arange(len(BUTTONS)) & 1, choices % 2))
    bins = np.eye(11)[np.stack(divmod(np.arange(CAMERA_CHOICES), 11), 1)].reshape(-1, 22)
    return torch.tensor(keys, dtype=torch.float32), torch.tensor(bins, dtype=torch.float32)


class Head(nn.Module):
    """A choice's logit is the sum of its parts' logits, plus a low-rank term for how the parts go together."""

    def __init__(self, width: int, parts: Tensor, bias: float) -> None:
        super().__init__()
        self.register_buffer("parts", parts, persistent=False)
        self.layer = nn.Linear(width, parts.shape[1] + _RANK)
        self.together = nn.Parameter(0.02 * torch.randn(len(parts), _RANK))
        self.layer.bias.data[: parts.shape[1]] = bias

    def choices(self) -> Tensor:
        """A row for each choice. Its logit is that row's product with what `layer` gives."""
        return torch.cat((self.get_buffer("parts"), self.together), 1)

    def forward(self, latent: Tensor) -> Tensor:
        return linear(self.layer(latent), self.choices()).float().log_softmax(-1)


class SmallPolicy(nn.Module):
    """The network of the visual controller: from frames, cues and the HUD to VPT's two heads and a value."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.stem = Stem(shape).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.memory = Memory(shape.width, shape.depth, 4, shape.window, 2)
        self.norm = nn.LayerNorm(shape.width)
        self.value = nn.Linear(shape.width, 1)
        keys, bins = _parts()
        self.buttons = Head(shape.width, keys, -2)
        self.camera = Head(shape.width, bins, 0)
        nn.init.zeros_(self.value.weight)

    def initial_state(self, batch: int) -> State:
        """An empty memory for a batch of episodes."""
        return self.memory.initial_state(batch)

    def recall(self, seen: Tensor, first: Tensor, state: State) -> tuple[Tensor, State]:
        """What the heads are given, from the stem's vectors. Both are [B, T, width]."""
        x, state = self.memory(seen, first, state)
        return self.norm(x), state

    def decide(self, seen: Tensor, first: Tensor, state: State, last: bool = False) -> tuple[Output, State]:
        """From the stem's vectors, [B, T, width]. With `last`, only the final step is decided."""
        latent, state = self.recall(seen, first, state)
        latent = latent[:, -1:] if last else latent
        return Output(self.buttons(latent), self.camera(latent), self.value(latent).squeeze(-1)), state

    def forward(self, inputs: Inputs, first: Tensor, state: State) -> tuple[Output, State]:
        """The output for [B, T] steps, and the memory after them. `first` is true where an episode begins."""
        seen, _ = self.stem(Inputs(*(part.flatten(0, 1) for part in inputs)))
        return self.decide(seen.unflatten(0, first.shape), first, state)
