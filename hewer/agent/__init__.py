"""Joins a planner to a controller: the lease, the watchdog and the safety monitor."""

from hewer.agent.agent import Agent
from hewer.agent.assembly import make_agent
from hewer.agent.safety import Safety

__all__ = ["Agent", "Safety", "make_agent"]
