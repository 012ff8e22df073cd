"""Networks on disk: one safetensors file, whose header says what it is and how it was trained."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from hewer.core.errors import HewerError
from hewer.policies.visual.small import Shape, SmallPolicy
from hewer.storage import files

VERSION = 1
SHIPPED = Path(__file__).parent / "shipped"


def save_network(path: Path, kind: str, network: torch.nn.Module, card: dict[str, Any]) -> None:
    tensors = {name: tensor.detach().cpu().clone().contiguous() for name, tensor in network.state_dict().items()}
    with files.atomic(path) as partial:
        save_file(tensors, partial, {"hewer": json.dumps({"kind": kind, "version": VERSION, **card})})


def network_file(path: str | Path, kind: str) -> Path:
    """The file itself, or the one that training left in a folder."""
    path = Path(path).expanduser()
    path = path / f"{kind}.safetensors" if path.is_dir() else path
    if not path.is_file():
        raise HewerError(f"there is no file {path}")
    return path


def read_network(path: str | Path, kind: str) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    path = network_file(path, kind)
    try:
        with safe_open(path, "pt") as stored:
            card = json.loads(stored.metadata()["hewer"])
            found, newer = card["kind"], card["version"] > VERSION
            tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError, ValueError):
        advice = "; for a released VPT file, use the vpt controller" if path.suffix == ".weights" else ""
        raise HewerError(f"{path} is not a Hewer {kind}, or is a damaged one{advice}") from None
    if newer:
        raise HewerError(f"{path} was written by a newer Hewer; upgrade Hewer")
    if found != kind:
        raise HewerError(f"{path} is a Hewer {found}, not a {kind}")
    return tensors, card


def save_policy(path: Path, policy: SmallPolicy, card: dict[str, Any]) -> None:
    save_network(path, "policy", policy, {**card, "shape": asdict(policy.shape)})


def policy_file(policy: str | Path, obs: str = "pixels") -> Path:
    """`shipped` is Hewer's own policy for an observation mode."""
    shipped = SHIPPED / f"{'visible' if obs == 'visible' else 'pixels'}.safetensors"
    return network_file(shipped if policy == "shipped" else policy, "policy")


def load_policy(policy: str | Path = "shipped", obs: str = "pixels") -> tuple[SmallPolicy, dict[str, Any]]:
    """The policy, and the card that says how it was trained."""
    tensors, card = read_network(policy_file(policy, obs), "policy")
    try:
        network = SmallPolicy(Shape(**card["shape"]))
        network.load_state_dict(tensors)
    except (KeyError, TypeError, RuntimeError):
        raise HewerError(f"{policy} is a damaged policy: its weights do not fit its shape") from None
    return network.eval(), card
