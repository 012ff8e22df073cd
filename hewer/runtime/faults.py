"""Tells a fault of the setup from a fault of the agent."""

import errno

from hewer.core.errors import SetupError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def raise_if_setup_fault(error: Exception) -> None:
    """Call this on what an agent's code threw, before counting it as that agent's failure.

    Raises:
        SetupError: If it is one, or if the disk or the GPU is full.
    """
    if isinstance(error, SetupError):
        raise error
    full_disk = isinstance(error, OSError) and error.errno in _NO_ROOM
    full_gpu = type(error).__name__ == "OutOfMemoryError"  # PyTorch's, which need not be installed
    if full_disk or full_gpu:
        first_line = str(error).partition("\n")[0]
        raise SetupError(f"the machine has run out of room: {first_line:.200}") from error
