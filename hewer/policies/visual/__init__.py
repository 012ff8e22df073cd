"""Learned policies that play from images. Importing this loads PyTorch."""

from hewer.policies.visual.checkpoint import load_policy
from hewer.policies.visual.network import GoalPolicy, Shape
from hewer.policies.visual.released import VPTActor, load_released
from hewer.policies.visual.vpt import VPTPolicy

__all__ = ["GoalPolicy", "Shape", "VPTActor", "VPTPolicy", "load_policy", "load_released"]
