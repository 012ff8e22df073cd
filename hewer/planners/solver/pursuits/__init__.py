"""What the solver does to bring each kind of condition about."""

from hewer.planners.solver.pursuits import blocks, items, logic, mobs, places  # noqa: F401
from hewer.planners.solver.pursuits.base import pursue, wait

__all__ = ["pursue", "wait"]
