"""Loads a user's copy of a released VPT policy, running none of the code that its pickles could hold, and plays it."""

import io
import logging
import pickle
import re
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch.nn.functional import interpolate

from hewer.core.action import Action
from hewer.core.codecs import codec_of
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.observation import Observation
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance, digest_of
from hewer.core.roles import Controller
from hewer.policies.visual.heads import action_of, draw
from hewer.policies.visual.vpt import VPTPolicy
from hewer.runtime.device import best_device

log = logging.getLogger("hewer")
_MAX_MODEL_BYTES = 1 << 20
_GAME_SIZE = (360, 640)


class _Inert:
    """Stands in for any class or function that a pickle names."""

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __setstate__(self, *_: Any) -> None:
        pass

    __setitem__ = append = extend = __setstate__


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _Inert


def read_model_file(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The `policy_kwargs` and `pi_head_kwargs` in a `.model` file."""
    if path.stat().st_size > _MAX_MODEL_BYTES:
        raise HewerError(f"{path} is too large for a .model file; is it the .weights file?")
    try:
        arguments = _DataOnly(io.BytesIO(path.read_bytes())).load()["model"]["args"]
        return dict(arguments["net"]["args"]), {"temperature": float(arguments["pi_head_opts"].get("temperature", 1))}
    except Exception as error:
        raise HewerError(f"{path} is not a VPT .model file ({error!r:.80})") from None


def _shape_of(weights: dict[str, torch.Tensor]) -> dict[str, Any]:
    """The `policy_kwargs` that these weights must have been made with."""

    def counted(pattern: str) -> int:
        return len({match[1] for key in weights if (match := re.match(pattern, key))})

    block = "net.recurrent_layer.blocks.0."
    stacks = "net.img_process.cnn.stacks."
    width = len(weights["net.final_ln.weight"])
    bases, window = weights[block + "r.orc_block.b_nd"].shape
    return {
        "hidsize": width,
        "impala_chans": [len(weights[f"{stacks}{n}.n.weight"]) for n in range(counted(stacks + r"(\d+)"))],
        "attention_heads": len(weights[block + "r.orc_block.r_layer.bias"]) // bases,
        "attention_memory_size": window + 128,
        "n_recurrence_layers": counted(r"net.recurrent_layer.blocks.(\d+)"),
        "pointwise_ratio": len(weights[block + "mlp0.layer.weight"]) // width,
    }


def load_released(weights: str | Path, model: str | Path | None = None) -> VPTPolicy:
    """Load a released VPT policy onto the CPU.

    Args:
        weights: The `.weights` file.
        model: The `.model` file. Without it the shape is read from the weights, and the temperature is taken to be 2.

    Raises:
        HewerError: If a file is missing or is not what it should be, or the two do not fit.
    """
    path = Path(weights).expanduser()
    if not path.is_file():
        raise HewerError(f"there is no file {path}")
    try:
        found = dict(torch.load(path, map_location="cpu", weights_only=True))
        shape = _shape_of(found)
    except Exception as error:
        raise HewerError(f"{path} is not a VPT .weights file of tensors alone ({type(error).__name__})") from None
    if "net.conv3d_layer.layer.weight" in found:
        raise HewerError(f"{path} is an inverse dynamics model, not a policy")
    head = {"temperature": 2.0}
    if model:
        shape, head = read_model_file(Path(model).expanduser())
    with torch.device("meta"):
        policy = VPTPolicy(shape, head)
    wanted = policy.state_dict()
    for key, tensor in wanted.items():
        if getattr(found.get(key), "shape", None) != tensor.shape:
            fault = f"does not fit {model or 'itself'} at" if key in found else "lacks"
            raise HewerError(f"{path} {fault} {key}")
    if extra := sorted(found.keys() - wanted):
        log.warning("%s has tensors that the policy does not use: %s", path, ", ".join(extra))
    policy.load_state_dict({key: found[key].float() for key in wanted}, assign=True)
    return policy.eval()


def resized(frames: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Frames [N, H, W, 3], bilinear and without antialiasing, as VPT's were made."""
    if frames.shape[1:3] == size[:2]:
        return frames
    scaled = interpolate(torch.tensor(frames).permute(0, 3, 1, 2).float(), size[:2], mode="bilinear")
    return scaled.round().byte().permute(0, 2, 3, 1).contiguous().numpy()


def _check_shape(size: tuple[int, ...]) -> None:
    """A released policy learned from the game's whole frame, squeezed to a square. Any other shows other angles."""
    if abs(size[1] - size[0] * _GAME_SIZE[1] / _GAME_SIZE[0]) >= 1:
        wanted = f"set the env's size to {list(_GAME_SIZE)}"
        raise HewerError(f"a VPT policy sees frames of 16 by 9, and these are {size[1]} by {size[0]}; {wanted}")


class VPTActor:
    """Plays a `VPTPolicy` in any env that shows a `pov` of 16 by 9, in that env's action format."""

    def __init__(self, policy: VPTPolicy, action_space: spaces.Space | None = None) -> None:
        self.policy = policy
        self._codec = None if action_space is None else codec_of(action_space)
        self.reset()

    def reset(self, seed: int = 0) -> None:
        """Clear the policy's memory, and seed the draws of its actions."""
        self._state = self.policy.initial_state(1)
        self._random = np.random.default_rng(seed)

    def act(self, obs: Observation) -> Any:
        """The next action: in the env's format if its action space was given, and otherwise as an `Action`."""
        if "pov" not in obs:
            raise HewerError("a VPT policy needs obs to be pixels or both")
        _check_shape(obs["pov"].shape)
        frames = resized(obs["pov"][None], self.policy.frame_shape)[None]
        with torch.inference_mode():
            out, self._state = self.policy(frames, np.zeros((1, 1), bool), self._state)
        action = action_of(draw(out, self._random)[0])
        return self._codec.encode(action) if self._codec else action


@lru_cache(maxsize=1)
def _shared(paths: tuple[Path, ...], stamps: object) -> tuple[VPTPolicy, tuple[str, ...]]:
    """The policy and its files' digests. `stamps` is in the cache's key, so that a changed file is read again."""
    policy = load_released(*paths).to(best_device())
    return policy, tuple(map(digest_of, paths))


class VPTController(Controller):
    """Plays a released VPT policy. It takes no instruction, so it plays in the same way whatever the option.

    Args:
        weights: The path of a released `.weights` file.
        model: The path of its `.model` file. Without it the temperature is taken to be 2.
        size: The height and width of the env's frames, which must be 9 to 16. `make_agent` fills it in.
    """

    name = "vpt"
    may_block = False
    observations = ("pixels", "both")

    def __init__(
        self, weights: str | Path | None = None, model: str | Path | None = None, size: tuple[int, ...] | None = None
    ) -> None:
        if not weights:
            raise HewerError("the vpt controller needs weights, the path of a released .weights file")
        if size:
            _check_shape(size)
        paths = tuple(Path(name).expanduser() for name in (weights, model) if name)
        for path in paths:
            if not path.is_file():
                raise HewerError(f"there is no file {path}")
        policy, self._digests = _shared(paths, tuple((path.stat().st_mtime_ns, path.stat().st_size) for path in paths))
        self._actor = VPTActor(policy)
        guess = "" if model else ", temperature taken to be 2"
        self.name = f"{self.name} ({paths[0].name}{guess}, not told the option)"

    def provenance(self) -> Provenance:
        return Provenance(self._digests)

    def reset(self, mission: Mission) -> None:
        self._actor.reset(mission.seed)
        self._seconds = 0.0

    def metrics(self) -> dict[str, float]:
        on_gpu = next(self._actor.policy.parameters()).device.type != "cpu"
        return {"gpu_seconds": round(self._seconds, 3) if on_gpu else 0.0}

    def act(self, now: Percept) -> Action:
        started = time.perf_counter()
        action: Action = self._actor.act(now.obs)
        self._seconds += time.perf_counter() - started
        return action
