"""The benchmark `hewer/Achievements-v0`: log a learner's episodes, score them, and set them beside the baselines."""

from hewer.eval.achievements.log import EpisodeLog
from hewer.eval.achievements.published import baselines
from hewer.eval.achievements.scoring import BUDGET, Score, score

__all__ = ["BUDGET", "EpisodeLog", "Score", "baselines", "score"]
