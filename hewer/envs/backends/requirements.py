"""What each real backend needs of the machine. Each check returns what it found, or says what to install."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from typing import Any

from hewer.core.errors import HewerError
from hewer.envs.backends import bridge_install, minerl


def _version(program: str, flag: str, advice: str) -> str:
    if not (found := shutil.which(program)):
        raise HewerError(f"there is no {program} on the PATH; {advice}")
    done = subprocess.run([found, flag], capture_output=True, text=True, timeout=60)
    match = re.search(r"\d+(\.\d+)*", done.stdout + done.stderr)
    return match[0] if match else "of no known version"


def _java() -> str:
    advice = "MineRL needs a 64-bit JDK 8 and no newer, such as conda-forge's openjdk=8, first on the PATH"
    if not (version := _version("java", "-version", advice)).startswith("1.8"):
        raise HewerError(f"java is {version}; {advice}")
    return version


def _display() -> str:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        install = "" if shutil.which("xvfb-run") else "install xvfb, and "
        raise HewerError(f"DISPLAY is not set; {install}run under `xvfb-run -a`, or use VirtualGL")
    return os.environ.get("DISPLAY", "the system's own")


def _interpreter(named: str | None) -> str:
    found = minerl.probe(python := minerl.interpreter(named))
    if found["flavour"] is None:
        advice = "name the one that has it with HEWER_MINERL_PYTHON"
        steps = f"make an environment of Python 3.11 or older, {minerl.INSTALL}, and {advice}"
        raise HewerError(f"{python} has no MineRL; {steps}")
    if found["lacking"]:
        raise HewerError(found["lacking"])
    return f"{minerl.TITLES[found['flavour']]}, under Python {found['python']}"


def _node() -> str:
    return bridge_install.node_version(bridge_install.program("node"))


def needs_of(name: str, settings: Mapping[str, Any]) -> dict[str, Callable[[], str]]:
    """The checks that `hewer doctor` makes for a backend, by name. A user's own backend has none."""
    if name == "minerl":
        return {"java": _java, "display": _display, "interpreter": lambda: _interpreter(settings.get("python"))}
    return {"node": _node, "bridge": lambda: str(bridge_install.node_modules())} if name == "mineflayer" else {}
