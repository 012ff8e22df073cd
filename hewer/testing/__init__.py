"""Checkers for your own parts, like Gymnasium's `check_env`.

Each takes a class, a name or a mapping of `kind` and settings, and raises `AssertionError` with one line that says what
is wrong.
"""

from hewer.testing.backends import check_backend
from hewer.testing.controllers import check_controller
from hewer.testing.options import check_option
from hewer.testing.planners import check_planner
from hewer.testing.stages import check_stage
from hewer.testing.tasks import check_task

__all__ = ["check_backend", "check_controller", "check_option", "check_planner", "check_stage", "check_task"]
