"""Where a command writes, when it is not told."""

import itertools
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from hewer.eval.config import Config


def default_folder(name: str, tag: str | None = None) -> Path:
    return Path("runs", re.sub(r"[^\w-]+", "-", name) + "-" + (tag or f"{datetime.now():%Y%m%d-%H%M%S}"))


def folder_of(config: "Config") -> Path:
    """The same command finds the same folder, and any other gets its own."""
    from hewer.eval.fingerprints.fingerprint import canonical_agent, short_hash

    deciding = config.model_dump(mode="json", include={"name", "env", "delay", "noise", "clock", "seeds"})
    if config.suite:
        deciding["suite"] = config.suite.model_dump(mode="json")
    deciding["agent"] = canonical_agent(config.agent)
    return default_folder(config.name, short_hash(deciding)[:8])


def debug_folder(name: str, out: Path | None) -> Path:
    """A new folder, so that adding `--debug` to a command plays its episodes again and leaves its results alone."""
    if out and not out.exists():
        return out
    wanted = default_folder(f"{name}-debug")
    numbered = (wanted.with_name(f"{wanted.name}-{n}") for n in itertools.count(2))
    return next(path for path in itertools.chain([wanted], numbered) if not path.exists())


@contextmanager
def resumable(out: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print(f"hewer: stopped; run the command again with --out {out} to go on", file=sys.stderr)
        raise typer.Exit(130) from None
