"""Mission Control: a page on which people watch a run, with overlays and speech for streaming it."""

from hewer.ui.dashboard.server import mission_control

__all__ = ["mission_control"]
