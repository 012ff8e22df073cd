import os
import subprocess
import sys

import pytest

from hewer.core.errors import SetupError
from hewer.runtime import device


def test_importing_it_does_not_import_torch():
    script = "import sys, hewer.runtime.device; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_device_is_the_accelerator_unless_the_user_names_another(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.delenv("HEWER_DEVICE", raising=False)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: None)
    assert device.best_device().type == "cpu"
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: torch.device("mps"))
    assert device.best_device().type == "mps"
    monkeypatch.setenv("HEWER_DEVICE", " CPU ")
    assert device.best_device().type == "cpu"
    monkeypatch.setenv("HEWER_DEVICE", "graphics")
    with pytest.raises(SetupError, match="HEWER_DEVICE must be a device"):
        device.best_device()


@pytest.mark.parametrize(
    ("files", "slurm", "expected"),
    [
        ({}, "", 32),
        ({}, "4", 4),
        ({"cpu.max": "max 100000\n"}, "", 32),
        ({"cpu.max": "250000 100000\n"}, "8", 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, "", 32),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, "", 1),
    ],
)
def test_the_cpu_count_keeps_to_a_jobs_limits(files, slurm, expected, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(device, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(32)), raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", slurm)
    assert device.cpu_count() == expected
