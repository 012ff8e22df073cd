"""The entry point. Bad input ends in one line and exit code 2, with no traceback."""

import os
import sys
from typing import Annotated

import typer

import hewer
from hewer.cli import checks, data, exploring, results, runs, studies, training, viewing, watching
from hewer.core.errors import HewerError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(runs.run)
app.command("eval")(runs.evaluate)
app.command()(studies.compare)
app.command()(results.report)
app.command()(training.train)
app.command()(runs.record)
app.add_typer(data.app, name="data")
app.command()(exploring.explore)
app.add_typer(exploring.app, name="skills")
app.command()(watching.team)
app.command()(viewing.replay)
app.command()(viewing.play)
app.command()(checks.bench)
app.command()(checks.doctor)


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
        print("hewer:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(2)
