"""`hewer data`: datasets to and from other forms."""

from pathlib import Path
from typing import Annotated

import typer

from hewer.cli.arguments import Size, height_and_width
from hewer.cli.terminal import progress_bar
from hewer.runtime.extras import needing_extra

app = typer.Typer(no_args_is_help=True, help="Label video, and exchange datasets with Minari.")
Folder = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write clips to.")]
Name = Annotated[str, typer.Argument(metavar="ID", help="A Minari id, such as hewer/treechop-v0.")]


@app.command()
def label(
    videos: Annotated[list[Path], typer.Argument(help="Video files, or folders of them.")],
    idm: Annotated[Path, typer.Option(metavar="PATH", help="What `hewer train idm` wrote.")],
    out: Folder,
) -> None:
    """Infer the actions in plain video."""
    with needing_extra("train"):
        from hewer.train.data.pseudo_labels import label_videos

    with progress_bar() as progress:
        print(f"{len(label_videos(idm, videos, out, progress))} clips are in {out}")


@app.command()
def export(folder: Annotated[Path, typer.Argument(help="A dataset.")], name: Name, size: Size = None) -> None:
    """Make a local Minari dataset, with frames drawn at any size (64x64)."""
    from hewer.core.observation import frame_size

    with needing_extra("train"):
        from hewer.train.data.dataset import Dataset
        from hewer.train.data.minari import export_minari

    with progress_bar() as progress:
        print("wrote", export_minari(Dataset([folder]), name, frame_size(height_and_width(size or "64x64")), progress))


@app.command("import")
def import_(name: Name, out: Folder) -> None:
    """Make clips of a local Minari dataset."""
    with needing_extra("train"):
        from hewer.train.data.minari import import_minari

    with progress_bar() as progress:
        print(f"{import_minari(name, out, progress)} clips are in {out}")
