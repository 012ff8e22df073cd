"""The versions of stored formats, and of Hewer's behaviour."""

from hewer.core.errors import HewerError

BEHAVIOUR = 3
"""Goes up whenever the same config and seed could give another result.

It stands for Hewer's own code in a run's fingerprint, so that other changes strand no run. Pinned trajectories in
`tests/test_behaviour.py` fail until it is raised.
"""


def check_version(what: object, found: int, newest: int) -> None:
    """Refuse a stored format that is newer than this release.

    Args:
        what: The file, or a phrase such as "this config".
        found: The version that it carries.
        newest: The version that this release writes.
    """
    if found > newest:
        raise HewerError(f"{what} has format version {found}, and this Hewer reads up to {newest}; upgrade Hewer")
