"""Draws a batch's colour frames on a GPU. The worlds themselves stay on the CPU."""

from importlib.util import find_spec

from hewer.core.errors import choose


def device_name(device: object) -> str:
    """`cpu` or `cuda`, from a name or a `torch.device`."""
    name = str(device).strip().lower()
    return "cuda" if name in ("gpu", "cuda:0") else choose("device", name, ("cpu", "cuda"))


def usable() -> bool:
    """Whether the `cuda` extra is installed, and both it and PyTorch see a GPU."""
    if not (find_spec("numba_cuda") and find_spec("torch")):
        return False
    import torch

    if not torch.cuda.is_available():
        return False
    from numba import cuda

    return bool(cuda.is_available())
