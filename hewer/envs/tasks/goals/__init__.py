"""Reads a goal in plain words as a task in the language of conditions. No planner that is a model sees the reading.

Every word must have its place in a grammar. `sentence` joins clauses, `clause` reads one, and `verbs` says what each
verb asks of its object. Whatever could mean two things is left unread.
"""

from hewer.envs.tasks.goals.compiler import Reading, asked_for, items_to_hold, read_goal

__all__ = ["Reading", "asked_for", "items_to_hold", "read_goal"]
