"""Reads the policy out of a Stable-Baselines3 file, without running any code that the file holds."""

import base64
import io
import json
import pickle
import sys
import zipfile
from pathlib import Path
from typing import Any

import gymnasium as gym
import torch
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecNormalize

from hewer.core.errors import HewerError

MAX_BYTES = 2**31
_LIBRARIES = ("stable_baselines3", "sb3_contrib", "torch", "gymnasium", "hewer")
_KINDS = (torch.nn.Module, torch.optim.Optimizer, gym.Space, VecNormalize, RunningMeanStd)
_DATA = {
    "collections": {"OrderedDict"},
    "numpy": {"dtype", "ndarray", "uint8", "int16", "int32", "int64", "float32", "float64"},
    "numpy._core.multiarray": {"scalar", "_reconstruct"},
    "numpy._core.numeric": {"_frombuffer"},
    "numpy.random._pickle": {"__generator_ctor", "__bit_generator_ctor"},
    "numpy.random._pcg64": {"PCG64"},
    "numpy.random.bit_generator": {"SeedSequence", "__pyx_unpickle_SeedSequence"},
}


class _Unpickler(pickle.Unpickler):
    """It builds arrays, spaces and the classes of networks, and imports only from the libraries that those are in."""

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")
        if name in _DATA.get(module, ()):
            return super().find_class(module, name)
        if module.startswith("cloudpickle"):
            raise HewerError("it holds code, as when a class is defined in the training script; move that to a module")
        if module not in sys.modules and (module.partition(".")[0] not in _LIBRARIES or "__main__" in module):
            raise HewerError(f"it needs {module!r:.60}; list that under the config's imports")
        found = super().find_class(module, name) if "." not in name else None
        if not (isinstance(found, type) and issubclass(found, _KINDS)):
            raise HewerError(f"it holds {f'{module}.{name}'!r:.80}, which is no part of a network")
        return found


def _unpickled(stored: Any) -> Any:
    if isinstance(stored, dict) and ":serialized:" in stored:
        return _Unpickler(io.BytesIO(base64.b64decode(stored[":serialized:"]))).load()
    return stored


def read_policy(path: Path) -> BasePolicy:
    """The policy of a model that `model.save` wrote.

    Raises:
        HewerError: If the file is not one, or needs code that is not there.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise HewerError(f"it unpacks to more than {MAX_BYTES >> 30} GB")
            data = json.loads(archive.read("data"))
            weights = torch.load(io.BytesIO(archive.read("policy.pth")), map_location="cpu", weights_only=True)
        keys = ("policy_class", "observation_space", "action_space", "policy_kwargs")
        kind, seen, done, settings = (_unpickled(data[key]) for key in keys)
        policy = kind(seen, done, lambda _: 0.0, **settings)
        policy.load_state_dict(weights)
    except HewerError as error:
        raise HewerError(f"cannot load {path}: {error}") from None
    except (zipfile.BadZipFile, pickle.UnpicklingError, KeyError, ValueError, TypeError, RuntimeError, EOFError):
        raise HewerError(f"{path} is not a Stable-Baselines3 model, or is a damaged one") from None
    return policy


def read_normalizer(path: Path) -> VecNormalize:
    """What `VecNormalize.save` wrote. Raises `HewerError` for any other file."""
    try:
        normalizer = _Unpickler(io.BytesIO(path.read_bytes())).load()
    except (OSError, pickle.UnpicklingError, EOFError, ValueError) as error:
        raise HewerError(f"cannot load {path}: {error}") from None
    if not isinstance(normalizer, VecNormalize):
        raise HewerError(f"{path} was not written by VecNormalize.save")
    return normalizer
