"""Installs the bridge's Node packages on first use, from its lock file, into the user's cache."""

import hashlib
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from filelock import FileLock

from hewer._jit.compiler import cache_root
from hewer.core.errors import SetupError

BRIDGE = Path(__file__).parent / "bridge"
_FILES = ("package.json", "package-lock.json")
OLDEST_NODE = 20
DECLARED_NODE = 22
"""The bridge is tested on the first. Its packages ask for the second."""
_INSTALL = f"install Node.js {DECLARED_NODE} or newer"


def program(name: str) -> str:
    """The path of `node` or `npm`. Raises `SetupError` if it is not installed."""
    if not (found := shutil.which(name)):
        raise SetupError(f"the mineflayer backend needs {name}; {_INSTALL}")
    return found


@cache
def node_version(node: str) -> str:
    """The version of a `node` program, with a remark if the bridge's packages ask for a later one.

    Raises:
        SetupError: The bridge cannot run on it.
    """
    said = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
    found = re.search(r"(\d+)[\d.]*", said)
    if not found or int(found[1]) < OLDEST_NODE:
        raise SetupError(f"node is {found[0] if found else 'of no known version'}; {_INSTALL}")
    if int(found[1]) < DECLARED_NODE:
        return f"{found[0]}, on which the bridge works, though mineflayer supports only {DECLARED_NODE} and newer"
    return found[0]


def node_modules(project: Path = BRIDGE) -> Path:
    """The packages that a folder's lock file names."""
    version = node_version(program("node"))
    digest = hashlib.sha256(b"".join((project / name).read_bytes() for name in _FILES)).hexdigest()[:16]
    folder = cache_root().parent / "node" / digest
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not (folder / ".installed").exists():
            notice = f"hewer: installing Node packages; this takes about a minute, once. Node is {version}."
            print(notice, file=sys.stderr, flush=True)
            for name in _FILES:
                shutil.copyfile(project / name, folder / name)
            command = [program("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            if done.returncode:
                raise SetupError(f"npm could not install into {folder}: {' '.join(done.stderr.split()):.200}")
            (folder / ".installed").touch()
    return folder / "node_modules"
