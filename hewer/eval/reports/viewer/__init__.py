"""The episode viewer that every report holds: videos, decisions and the task's conditions on one timeline."""

from hewer.eval.reports.viewer.episodes import ShownEpisode, episodes_of
from hewer.eval.reports.viewer.page import Viewer

__all__ = ["ShownEpisode", "Viewer", "episodes_of"]
