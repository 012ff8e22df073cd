"""Networks on disk: one safetensors file, whose header says what it is and how it was trained."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from hewer.core.errors import HewerError
from hewer.core.versions import check_version
from hewer.policies.visual.network import GoalPolicy, Shape
from hewer.policies.visual.version_1 import Version1Policy
from hewer.storage import files

VERSIONS = {"policy": 2}
"""Of each kind of file whose version is not 1."""
SHIPPED = Path(__file__).parent / "shipped/policy.safetensors"


def save_network(path: Path, kind: str, network: torch.nn.Module, card: dict[str, Any]) -> None:
    """Write a network of some kind, such as "policy", with a card of plain JSON that says how it was trained."""
    tensors = {name: tensor.detach().cpu().clone().contiguous() for name, tensor in network.state_dict().items()}
    header = {"hewer": json.dumps({"kind": kind, **card, "version": VERSIONS.get(kind, 1)})}
    with files.atomic(path) as partial:
        # The library's own writer would report a full disk as its own error, and not as an OSError.
        partial.write_bytes(save(tensors, header))


def network_file(path: str | Path, kind: str) -> Path:
    """The file itself, or the one that training left in a folder."""
    path = Path(path).expanduser()
    path = path / f"{kind}.safetensors" if path.is_dir() else path
    if not path.is_file():
        raise HewerError(f"there is no file {path}")
    return path


def read_network(path: str | Path, kind: str) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    """The tensors and the card that `save_network` wrote. Raises `HewerError` for any other file."""
    path = network_file(path, kind)
    try:
        with safe_open(path, "pt") as stored:
            card = json.loads(stored.metadata()["hewer"])
            found = card["kind"]
            version = int(card["version"])
            tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError, ValueError):
        advice = "; for a released VPT file, use the vpt controller" if path.suffix == ".weights" else ""
        raise HewerError(f"{path} is not a Hewer {kind}, or is a damaged one{advice}") from None
    check_version(path, version, VERSIONS.get(found, 1))
    if found != kind:
        raise HewerError(f"{path} is a Hewer {found}, not a {kind}")
    return tensors, card


def save_policy(path: Path, policy: GoalPolicy, card: dict[str, Any]) -> None:
    """Write a policy, with its shape added to the card."""
    save_network(path, "policy", policy, {**card, "shape": asdict(policy.shape)})


def policy_file(policy: str | Path) -> Path:
    """`shipped` is Hewer's own policy."""
    return network_file(SHIPPED if policy == "shipped" else policy, "policy")


def load_policy(policy: str | Path = "shipped") -> tuple[GoalPolicy | Version1Policy, dict[str, Any]]:
    """Load a trained policy.

    Args:
        policy: "shipped", or a file or folder that training wrote.

    Returns:
        The network, ready to play, and the card that says how it was trained.

    Raises:
        HewerError: If the file is missing, damaged, or from a newer Hewer.
    """
    tensors, card = read_network(policy_file(policy), "policy")
    try:
        network = Version1Policy(**card["shape"]) if card["version"] == 1 else GoalPolicy(Shape(**card["shape"]))
        network.load_state_dict(tensors)
    except (KeyError, TypeError, RuntimeError):
        raise HewerError(f"{policy} is a damaged policy: its weights do not fit its shape") from None
    return network.eval(), card


def load_trainable(policy: str | Path) -> tuple[GoalPolicy, dict[str, Any]]:
    """As `load_policy`, for a stage that goes on from it.

    Raises:
        HewerError: Also if it has the first release's network, which can only be played.
    """
    network, card = load_policy(policy)
    if not isinstance(network, GoalPolicy):
        raise HewerError(f"{policy} is from Hewer 0.1, and can be played but not trained further; start from shipped")
    return network, card
