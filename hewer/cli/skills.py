"""`hewer skills`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hewer.cli.terminal import print_table
from hewer.core.errors import HewerError

if TYPE_CHECKING:
    from hewer.programs.library import Library, Skill

app = typer.Typer(no_args_is_help=True, help="List, show, search, export and retire skills.", rich_markup_mode=None)
Where = Annotated[str, typer.Argument(metavar="LIBRARY", help="starter, a run's folder, or an exported one.")]
Name = Annotated[str, typer.Argument(metavar="SKILL")]


def _open(source: str) -> "Library":
    from hewer.programs import library_io

    return library_io.load(source)


def _plain(text: str) -> str:
    """A model wrote it, and a terminal must not obey it."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def _list(skills: list["Skill"]) -> None:
    told = [f"retired: {skill.retired}" if skill.retired else _plain(skill.description[:70]) for skill in skills]
    rows = [[s.program.signature, str(s.version), s.record, about] for s, about in zip(skills, told, strict=True)]
    print_table(["skill", "version", "worked", "what it does"], rows)


@app.command("list")
def list_skills(library: Where) -> None:
    """Every skill, the best record first."""
    from hewer.programs.library import ranked

    _list(ranked(_open(library).skills()))


@app.command()
def show(library: Where, name: Name) -> None:
    """A skill's versions and latest attempts."""
    opened = _open(library)
    skill = opened.named(name)
    print(_plain(skill.description) + (f"\nretired: {skill.retired}" if skill.retired else ""))
    for one in opened.versions(skill.name):
        use = ", in use" if one.version == skill.version and not skill.retired else ""
        print(_plain(f"\n# version {one.version} by {one.author}: {one.state}{use}, {one.record}\n{one.code}"), end="")
    if attempts := opened.attempts(skill.name):
        rows = [[str(one.version), one.result, str(one.ticks), _plain(one.reason)] for one in attempts]
        print_table(["version", "result", "ticks", "reason"], rows)


@app.command()
def search(library: Where, words: Annotated[list[str], typer.Argument(help="What the skill should do.")]) -> None:
    """The five skills nearest in meaning."""
    _list(_open(library).search(" ".join(words)))


@app.command()
def export(library: Where, folder: Annotated[Path, typer.Argument(help="The folder to write to.")]) -> None:
    """Write each skill as a Python file."""
    from hewer.programs import library_io

    print(f"wrote {library_io.export(_open(library), folder)} skills to {folder}")


@app.command()
def retire(library: Where, name: Name) -> None:
    """Take a skill out of use in a run's library. Its versions are kept."""
    from hewer.programs import library_io
    from hewer.programs.library import Library
    from hewer.storage.run_dir import locked

    if not (path := library_io.stored_at(library)):
        raise HewerError(f"{library} is not a run's library; from an exported one, delete the skill's file")
    with locked(path.parent):
        opened = Library(path)
        skill = opened.named(name)
        opened.retire(skill.name, "by the user")
    print("retired", skill.name)
