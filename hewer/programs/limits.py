"""What a program may use up. An exploration's config sets these under `limits`."""

from pydantic import ConfigDict, Field

from hewer.config.sections import Count, Section


class Limits(Section):
    """A program that passes one of these ends in an error, which its writer is shown."""

    model_config = ConfigDict(frozen=True)

    ticks: Count = Field(default=24_000, ge=20, le=10**7)
    """Ticks of game time, for the whole program."""
    seconds: float = Field(default=3, gt=0, le=50)
    """Seconds of computing: by each function in all, and by the whole program between two options."""
    memory: Count = Field(default=32 << 20, ge=1 << 20, le=1 << 32)
    """Bytes, for each function."""
    depth: Count = Field(default=40, ge=1, le=48)
    """How deep skills may call skills. Within one of them, calls may go 100 deep."""
    calls: Count = Field(default=5000, ge=1, le=10**6)
    """Calls of options, queries and skills, by each function."""
