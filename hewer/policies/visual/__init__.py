"""Learned policies that play from images. Importing this loads PyTorch."""

from hewer.policies.visual.checkpoint import load_policy
from hewer.policies.visual.released import VPTActor, load_released
from hewer.policies.visual.small import Shape, SmallPolicy
from hewer.policies.visual.vpt import VPTPolicy

__all__ = ["Shape", "SmallPolicy", "VPTActor", "VPTPolicy", "load_policy", "load_released"]
