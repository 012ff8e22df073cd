"""Waits for its parent to let go or to die, and then kills every process that carries the parent's mark.

MineRL starts Java in a session of its own, so no signal to a process group would reach it. A mark in the environment
is handed down to it all the same.
"""

import os
import sys
import threading
import time
from contextlib import suppress

import psutil


def marked(mark: str) -> list[psutil.Process]:
    return [one for one in psutil.process_iter(["environ"]) if (one.info["environ"] or {}).get("HEWER_GAME") == mark]


def _lives(process: psutil.Process) -> bool:
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def _let_go(parent: int) -> bool:
    """Waits for the byte with which the parent lets go. Returns False if it dies instead."""
    heard: list[bytes] = []
    listener = threading.Thread(target=lambda: heard.append(os.read(0, 1)), daemon=True)
    listener.start()
    # A fork of the parent could hold the pipe open, so the parent is watched as well.
    with suppress(psutil.Error):
        process = psutil.Process(parent)
        while listener.is_alive() and _lives(process):
            listener.join(0.5)
    return any(heard)


def main(mark: str, parent: int) -> None:
    if not _let_go(parent):
        time.sleep(0.5)  # for a bridge to release its keys and leave
    for _ in range(100):
        if not (left := marked(mark)):
            return
        for process in left:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.05)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
