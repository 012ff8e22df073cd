"""The world and its options as text, for any language model. It reads observations and nothing else."""

from hewer.text.calls import Done, calls_in
from hewer.text.interface import VERSION, TextInterface
from hewer.text.memory import Memory
from hewer.text.queries import QUERIES, Query

__all__ = ["QUERIES", "VERSION", "Done", "Memory", "Query", "TextInterface", "calls_in"]
