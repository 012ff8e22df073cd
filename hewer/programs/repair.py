"""Which skills go back to their writer, and whether a reply can stand as the fix."""

from collections.abc import Callable, Iterator, Sequence

from hewer.core.errors import HewerError
from hewer.programs.library import Library, Skill
from hewer.programs.sandbox import Attempt, Callee
from hewer.programs.source import Program, program_in

Lookup = Callable[[str], Callee | None]
MOST_FIXES = 2
"""Of one version. After that it is left to be retired."""


def broken(library: Library, attempts: Sequence[Attempt]) -> Iterator[tuple[Skill, str]]:
    """Each stored skill that threw an error of its own, with the error."""
    errors = {attempt[:2]: attempt.reason for attempt in attempts if attempt.version and attempt.result == "error"}
    for (name, version), error in errors.items():
        skill = library.get(name)
        if skill and skill.version == version and not skill.retired:
            fixes = [later for later in library.versions(name) if later.version > version]
            if len(fixes) < MOST_FIXES and all(fix.state != "trial" for fix in fixes):
                yield skill, error


def fix_of(skill: Skill, reply: str) -> Program:
    """The program in a reply, as a fix of a skill.

    Raises:
        HewerError: If it holds no program, changes the skill's signature, or changes nothing.
    """
    fix = program_in(reply)
    if fix.signature != skill.program.signature:
        raise HewerError(f"the fix is {fix.signature}, and other skills call {skill.program.signature}")
    if fix.code == skill.code:
        raise HewerError("the fix changes nothing")
    return fix
