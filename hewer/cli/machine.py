"""What `bench` and `doctor` record of the machine that they ran on."""

import json
import platform
from pathlib import Path
from typing import Any

from hewer.runtime.device import cpu_count

VERSION = 1


def machine() -> str:
    return f"{platform.system()} {platform.machine()}, {cpu_count()} CPUs"


def save_figures(path: Path, **content: Any) -> None:
    from hewer.storage.files import write_text
    from hewer.storage.run_dir import versions

    record = {"version": VERSION, "versions": versions(), "machine": machine(), **content}
    write_text(path, json.dumps(record, indent=1) + "\n")
