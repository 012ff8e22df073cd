"""Any PyTorch module as a controller."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from hewer.core.errors import HewerError, where_and_why
from hewer.core.provenance import Provenance, digest_of
from hewer.core.registry import imported
from hewer.core.settings import settings_from
from hewer.policies.trained.controller import TrainedController, TrainedOn


def _load_weights(network: torch.nn.Module, path: Path) -> None:
    if not path.is_file():
        raise HewerError(f"there is no file {path}")
    try:
        is_safetensors = path.suffix.lower() == ".safetensors"
        weights = load_file(path) if is_safetensors else torch.load(path, map_location="cpu", weights_only=True)
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError, KeyError):
        raise HewerError(f"{path} is not weights; save them with torch.save(network.state_dict(), path)") from None
    try:
        network.load_state_dict(weights)
    except (RuntimeError, TypeError) as error:
        raise HewerError(f"{path} does not fit the module: {' '.join(str(error).split()):.200}") from None


def _batch_of_one(seen: Any) -> Any:
    if isinstance(seen, dict):
        return {key: _batch_of_one(part) for key, part in seen.items()}
    return torch.tensor(seen[None])


class TorchController(TrainedController):
    """Plays a PyTorch module. It is given a batch of one observation, in the training env's shapes and types.

    It returns a batch of one action, or of the logits of a discrete action, or a tuple that starts with either.

    Args:
        module: `module:Class`, or the path of a function that makes the network, or the network itself.
        weights: A file of its `state_dict`, from `torch.save` or safetensors.
        arguments: What the class or the function is called with.
        method: The method to call for an action.
        deterministic: Whether it takes the largest logit. By default it draws from them.
    """

    name = "torch"
    may_block = False

    def __init__(
        self,
        module: str | torch.nn.Module,
        weights: Path | None = None,
        arguments: Mapping[str, Any] | None = None,
        method: str = "forward",
        deterministic: bool = False,
        **trained_on: Annotated[Any, settings_from(TrainedOn)],
    ) -> None:
        if isinstance(module, str):
            if weights is None:
                raise HewerError(f"{module} would play untrained; give the torch controller its weights")
            make = imported("network", module)
            try:
                network = make(**arguments or {})
            except TypeError as error:
                raise HewerError(f"cannot make {module}; check its arguments. {where_and_why(error)}") from None
        else:
            network = module
        if not isinstance(network, torch.nn.Module) or method not in dir(network):
            raise HewerError(f"{module!r:.60} is not a torch module with a method {method!r}")
        if weights:
            _load_weights(network, weights.expanduser())
        self.network = network.eval()
        self.parts = (network,)
        self._call = getattr(network, method)
        self._deterministic = deterministic
        super().__init__(trained_on, {}, Provenance((digest_of(weights.expanduser()),) if weights else ()))

    def choose(self, seen: Any, first: bool) -> Any:
        output = self._call(_batch_of_one(seen))
        chosen = (output[0] if isinstance(output, tuple) else output)[0]
        if not chosen.is_floating_point():
            return chosen.numpy()
        return int(chosen.argmax() if self._deterministic else torch.multinomial(chosen.softmax(-1), 1))
