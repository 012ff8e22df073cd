"""Installs the bridge's Node packages on first use, from its lock file, into the user's cache."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from hewer.core.errors import SetupError
from hewer.core.jit import cache_root

BRIDGE = Path(__file__).parent / "bridge"
_FILES = ("package.json", "package-lock.json")


def program(name: str) -> str:
    if not (found := shutil.which(name)):
        raise SetupError(f"the mineflayer backend needs {name}; install Node.js 20 or newer")
    return found


def node_modules(project: Path = BRIDGE) -> Path:
    """The packages that a folder's lock file names."""
    digest = hashlib.sha256(b"".join((project / name).read_bytes() for name in _FILES)).hexdigest()[:16]
    folder = cache_root().parent / "node" / digest
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not (folder / ".installed").exists():
            print("hewer: installing Node packages; this takes about a minute, once.", file=sys.stderr, flush=True)
            for name in _FILES:
                shutil.copyfile(project / name, folder / name)
            command = [program("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            if done.returncode:
                raise SetupError(f"npm could not install into {folder}: {' '.join(done.stderr.split()):.200}")
            (folder / ".installed").touch()
    return folder / "node_modules"
