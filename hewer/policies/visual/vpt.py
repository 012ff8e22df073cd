"""The architecture of OpenAI's released VPT policies, with their `state_dict` keys."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d

from hewer.core.errors import HewerError, number, whole
from hewer.policies.visual.heads import BUTTON_CHOICES, CAMERA_CHOICES, Output
from hewer.policies.visual.transformer import Memory, State, Unit, dense

_FIXED = {
    "recurrence_type": "transformer",
    "attention_mask_style": "clipped_causal",
    "recurrence_is_residual": True,
    "use_pointwise_layer": True,
    "pointwise_use_activation": False,
    "use_pre_lstm_ln": False,
    "init_norm_kwargs": {"batch_norm": False, "group_norm_groups": 1},
    "impala_kwargs": {"post_pool_groups": 1},
}
"""What all the released policies share. No other value of these is built."""


def _convolution(inputs: int, outputs: int, normed: bool = True) -> Unit:
    return Unit(nn.Conv2d(inputs, outputs, 3, padding=1, bias=not normed), nn.GroupNorm(1, inputs) if normed else None)


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv0 = _convolution(channels, channels)
        self.conv1 = _convolution(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv1(self.conv0(x))


class _Stack(nn.Module):
    def __init__(self, inputs: int, channels: int, normed: bool) -> None:
        super().__init__()
        self.firstconv = _convolution(inputs, channels, normed)
        self.n = nn.GroupNorm(1, channels)
        self.blocks = nn.Sequential(_Residual(channels), _Residual(channels))

    def forward(self, x: Tensor) -> Tensor:
        return self.blocks(self.n(max_pool2d(self.firstconv(x), 3, 2, 1)))


class _Impala(nn.Module):
    def __init__(self, shape: tuple[int, ...], channels: list[int]) -> None:
        super().__init__()
        height, width, colours = shape
        pairs = zip([colours, *channels], channels, strict=False)
        self.stacks = nn.Sequential(*(_Stack(a, b, normed=n > 0) for n, (a, b) in enumerate(pairs)))
        for _ in channels:
            height = (height + 1) // 2
            width = (width + 1) // 2
        self.dense = dense(channels[-1] * height * width, 256)

    def forward(self, x: Tensor) -> Tensor:
        return self.dense(self.stacks(x).flatten(1))


class _Value(nn.Module):
    """The layer predicts a normalised return, and running moments put it back in the reward's units."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, 1)
        self.normalizer: Any = nn.Module()
        for name, shape in (("running_mean", (1,)), ("running_mean_sq", (1,)), ("debiasing_term", ())):
            self.normalizer.register_parameter(name, nn.Parameter(torch.zeros(shape), requires_grad=False))

    def forward(self, latent: Tensor) -> Tensor:
        weight = self.normalizer.debiasing_term.clamp(min=1e-5)
        mean = self.normalizer.running_mean / weight
        variance = (self.normalizer.running_mean_sq / weight - mean**2).clamp(min=0.01)
        return (self.linear(latent) * variance.sqrt() + mean).squeeze(-1)


class VPTPolicy(nn.Module):
    """Takes the two mappings that a released `.model` file holds. Keys that have no effect are ignored."""

    def __init__(self, policy_kwargs: Mapping[str, Any], pi_head_kwargs: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        for key, value in _FIXED.items():
            given = policy_kwargs.get(key, value)
            if given != value and not (isinstance(value, dict) and isinstance(given, dict) and value | given == value):
                raise HewerError(f"VPTPolicy is built as released, with {key}={value!r}, not {given!r:.60}")

        def size(key: str, default: int) -> int:
            return whole(key, policy_kwargs.get(key, default), 1, 2**14)

        scale = size("impala_width", 1)
        width = size("hidsize", 512)
        heads = size("attention_heads", 8)
        depth = size("n_recurrence_layers", 1)
        ratio = size("pointwise_ratio", 4)
        memory = whole("attention_memory_size", policy_kwargs.get("attention_memory_size", 256), 2, 2**16)
        window = memory - whole("timesteps", policy_kwargs.get("timesteps", 128), 1, memory - 1)
        if width % heads:
            raise HewerError(f"hidsize ({width}) must be a multiple of attention_heads ({heads})")
        self.temperature = number("temperature", float((pi_head_kwargs or {}).get("temperature", 1)), 1e-3, 1e3)
        self.frame_shape = tuple(policy_kwargs.get("img_shape", (128, 128, 3)))
        channels = [scale * count for count in policy_kwargs.get("impala_chans", (16, 32, 32))]
        self.net: Any = nn.Module()
        self.net.img_process = nn.ModuleDict({"cnn": _Impala(self.frame_shape, channels), "linear": dense(256, width)})
        self.net.recurrent_layer = Memory(width, depth, heads, window, ratio)
        self.net.lastlayer = dense(width, width)
        self.net.final_ln = nn.LayerNorm(width)
        sizes = {"buttons": BUTTON_CHOICES, "camera": CAMERA_CHOICES}
        self.pi_head: Any = nn.ModuleDict(
            {name: nn.ModuleDict({"linear_layer": nn.Linear(width, choices)}) for name, choices in sizes.items()}
        )
        self.value_head = _Value(width)

    def initial_state(self, batch: int) -> State:
        """An empty memory for a batch of episodes."""
        return self.net.recurrent_layer.initial_state(batch)

    def forward(self, frames: Tensor, first: Tensor, state: State) -> tuple[Output, State]:
        """`frames` are uint8 [B, T, 128, 128, 3]; `first` is bool [B, T], and true where an episode begins."""
        frames, first = (torch.as_tensor(x, device=self.net.final_ln.weight.device) for x in (frames, first))
        if frames.dtype != torch.uint8 or frames.shape != (*first.shape, *self.frame_shape) or first.ndim != 2:
            given = f"{frames.dtype} {list(frames.shape)} and {list(first.shape)}"
            raise HewerError(f"give uint8 frames [B, T, {str(self.frame_shape)[1:-1]}] and first [B, T], not {given}")
        net = self.net
        x = net.img_process.linear(net.img_process.cnn(frames.flatten(0, 1).permute(0, 3, 1, 2) / 255))
        x, state = net.recurrent_layer(x.unflatten(0, first.shape), first, state)
        latent = net.final_ln(net.lastlayer(x.relu()))
        buttons, camera = (head.linear_layer(latent).float() / self.temperature for head in self.pi_head.values())
        return Output(buttons.log_softmax(-1), camera.log_softmax(-1), self.value_head(latent)), state
