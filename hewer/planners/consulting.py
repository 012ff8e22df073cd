"""`hewer.llm.consulting`, under the name that programs may already import."""

from hewer.llm.consulting import Consultant, NoAnswer

__all__ = ["Consultant", "NoAnswer"]
