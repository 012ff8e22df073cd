"""Joins a planner to a controller: the clock, the lease, the watchdog and the safety monitor."""

from hewer.agent.agent import Agent
from hewer.agent.clock import Clock
from hewer.agent.factory import make_agent
from hewer.agent.option_env import OptionEnv
from hewer.agent.protocol import BaseAgent
from hewer.agent.safety import Safety
from hewer.agent.text_env import TextEnv

__all__ = ["Agent", "BaseAgent", "Clock", "OptionEnv", "Safety", "TextEnv", "make_agent"]
