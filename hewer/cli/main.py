"""The entry point. Bad input ends in one line and exit code 2, with no traceback."""

import os
import sys
from typing import Annotated

import typer

import hewer
from hewer.cli import data, skills
from hewer.cli.attribute import attribute
from hewer.cli.bench import bench
from hewer.cli.compare import compare
from hewer.cli.doctor import doctor
from hewer.cli.eval import evaluate
from hewer.cli.explore import explore
from hewer.cli.mcp import mcp
from hewer.cli.play import play
from hewer.cli.record import record
from hewer.cli.replay import replay
from hewer.cli.report import report
from hewer.cli.run import run
from hewer.cli.score import score
from hewer.cli.suite import suite
from hewer.cli.team import team
from hewer.cli.train import train
from hewer.cli.verify import verify
from hewer.core.errors import HewerError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(run)
app.command("eval")(evaluate)
app.command()(suite)
app.command()(mcp)
app.command()(compare)
app.command()(attribute)
app.command()(report)
app.command()(verify)
app.command()(train)
app.command()(score)
app.command()(record)
app.add_typer(data.app, name="data")
app.command()(explore)
app.add_typer(skills.app, name="skills")
app.command()(team)
app.command()(replay)
app.command()(play)
app.command()(bench)
app.command()(doctor)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"hewer {hewer.__version__}")
        raise typer.Exit


@app.callback()
def _hewer(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Build and compare hierarchical Minecraft agents, on a fast simulator. Start with: hewer run harvest"""


def main(arguments: list[str] | None = None) -> None:
    sys.path.append(os.getcwd())  # last, so that a config can name a class in a file here but nothing is shadowed
    try:
        app(arguments, prog_name="hewer")
    except (HewerError, OSError) as error:
        if "--debug" in (sys.argv if arguments is None else arguments):
            raise
        print("hewer:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(2)
