"""The configs that come with Hewer, and finding the one that a user names."""

from collections.abc import Mapping
from pathlib import Path

from hewer.core.errors import HewerError, unknown

FOLDER = Path(__file__).parents[1] / "presets"


def presets_in(subfolder: str = "") -> dict[str, Path]:
    """The presets of one command, by name. Those of `run` and `eval` are at the top."""
    return {path.stem: path for path in sorted((FOLDER / subfolder).glob("*.yaml"))}


def locate(source: str, presets: Mapping[str, Path]) -> Path:
    preset = source.lower().replace("_", "-")
    if Path(source).is_file():
        return Path(source)
    if preset in presets:
        return presets[preset]
    if Path(source).suffix or Path(source).is_dir():
        raise HewerError(f"there is no config file {source!r}")
    raise unknown("preset", source, presets)
