"""Chooses the processors to use: PyTorch's device, and how many CPU cores. Importing it does not import PyTorch."""

import math
import os
from pathlib import Path
from typing import TYPE_CHECKING

from hewer.core.errors import SetupError

if TYPE_CHECKING:
    import torch

_CGROUP = Path("/sys/fs/cgroup")


def best_device() -> "torch.device":
    """The accelerator that PyTorch can use here, such as CUDA or Apple's MPS, or else the CPU.

    The environment variable `HEWER_DEVICE` overrides the choice, as in `HEWER_DEVICE=cpu`.

    Raises:
        SetupError: If `HEWER_DEVICE` does not name a device.
    """
    import torch

    if asked := os.environ.get("HEWER_DEVICE", "").strip().lower():
        try:
            return torch.device(asked)
        except RuntimeError:
            raise SetupError(f"HEWER_DEVICE must be a device such as cpu, cuda or mps, not {asked!r:.40}") from None
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def cpu_count() -> int:
    """How many cores this process may use, which a cluster job or a container may hold below what the machine has."""
    limits = [os.cpu_count() or 1]
    if "sched_getaffinity" in vars(os):  # not on macOS or Windows
        limits.append(len(os.sched_getaffinity(0)))
    # Slurm pins a job to its cores only if the cluster is set up to.
    if (allotted := os.environ.get("SLURM_CPUS_PER_TASK", "")).isdecimal():
        limits.append(int(allotted))
    if quota := _container_quota():
        limits.append(math.ceil(quota))
    return max(min(limits), 1)


def _container_quota() -> float | None:
    """The cores' worth of time that Docker or Kubernetes allows, under either version of Linux's control groups."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = map(int, " ".join((_CGROUP / name).read_text() for name in names).split())
        except (OSError, ValueError):  # there is no such file, or its quota is "max"
            continue
        if quota > 0:
            return quota / period
    return None
