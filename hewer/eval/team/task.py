"""A team's task, and the verdict on it, which comes from the world's true state."""

from collections.abc import Mapping
from typing import Any

from hewer.envs.tasks.definition import Definition
from hewer.envs.team import TeamEnv
from hewer.eval.side_task import NotJudged, SideTask, compiled, reports_crafting
from hewer.eval.team.config import Team


def _pooled(value: Any) -> Any:
    """A definition in which every count that can be the whole team's is."""
    if isinstance(value, Mapping):
        return {key: True if key == "team" else _pooled(part) for key, part in value.items()}
    return [_pooled(part) for part in value] if isinstance(value, list) else value


class TeamTask:
    """Each bot has a judge of its own. A rule that any of them breaks loses the task for all.

    A bot that dies plays on, but can no longer be one that wins.

    Args:
        config: A team's config, with a `goal` or a `task`.
        env: Its world. Reset it with the options of `start`, and then call `begin`.
    """

    def __init__(self, config: Team, env: TeamEnv) -> None:
        self._config = config
        self._env = env
        self._judges: dict[str, SideTask] = {}
        self._definition: Definition | None = None
        self._decided_at: int | None = None
        self.not_judged: str | None = None
        """Why the world can give no verdict, if it cannot."""
        self.text: str = config.task["goal"] if config.task else " ".join(str(config.goal).split())
        if config.task:
            self._definition = Definition.read(config.task)
        else:
            self._read_words()

    def _read_words(self, **world: Any) -> None:
        try:
            definition = compiled(self.text, proofs=reports_crafting(self._env.events), **world).definition
        except NotJudged as why:
            self._definition = None
            self.not_judged = str(why)
            return
        self._definition = (
            Definition.read(_pooled(definition.to_dict())) if self._config.won_by == "team" else definition
        )

    def start(self) -> dict[str, Any]:
        """The reset options that the task gives, but for those that the config's `env.start` replaces."""
        if self._definition is None:
            return {}
        own = {"time": self._definition.time} | self._definition.reset_options()
        return {key: value for key, value in own.items() if key not in (self._config.env.start or {})}

    def begin(self, stored: Mapping[str, Any] | None) -> None:
        """Start judging in the world as it now is, or go on from what `stored` returned."""
        env = self._env
        truths = {name: env.truth(name) for name in env.possible_agents}
        if stored:
            # The definition is kept, so that a run is judged as it was begun, however the grammar grows.
            self._definition = stored["definition"] and Definition.read(stored["definition"])
            self.not_judged = stored["not_judged"]
            self._decided_at = stored["decided_at"]
        elif self._config.goal and self._definition:
            first = next(iter(truths.values()))
            self._read_words(held=first.inventory, level=round(first.pos[1]))
        if self._definition is None:
            return
        memories = stored["bots"] if stored else {}
        try:
            self._judges = {
                name: SideTask(self._definition, truth, env.home, env.events, memories.get(name))
                for name, truth in truths.items()
            }
        except NotJudged as why:
            self._definition = None
            self.not_judged = str(why)

    def briefing(self) -> dict[str, Any] | None:
        """The definition with absolute places, for the rules. There is none if the task is not judged."""
        return next((judge.judge.definition.to_dict() for judge in self._judges.values()), None)

    def update(self, deaths: Mapping[str, str]) -> None:
        """Take in the latest tick. `deaths` has the cause for each bot that has just died, and so has respawned."""
        for name, judge in self._judges.items():
            if name in deaths and not judge.decided:
                judge.lost = f"death: {deaths[name]}"
            judge.update()
        if self._decided_at is None and self.ending:
            self._decided_at = self._env.tick

    @property
    def ending(self) -> str | None:
        """`success`, or why the task is lost; None while it is open, or if it is not judged."""
        judges = self._judges
        if not any(judge.decided for judge in judges.values()):
            return None
        losses = {name: f"{name}: {judge.lost}" for name, judge in judges.items() if judge.lost}
        needs_each = self._config.won_by == "each"
        for name, loss in losses.items():
            if needs_each or judges[name].broke_a_rule:
                return loss
        wins = [judge.won for judge in judges.values()]
        if all(wins) if needs_each else any(wins):
            return "success"
        return "; ".join(losses.values()) if len(losses) == len(judges) else None

    def stored(self) -> dict[str, Any]:
        """Its state as plain JSON."""
        return {
            "definition": self._definition and self._definition.to_dict(),
            "not_judged": self.not_judged,
            "decided_at": self._decided_at,
            "bots": {name: judge.stored() for name, judge in self._judges.items()},
        }

    def summary(self) -> dict[str, Any]:
        """The `task` of the team's summary. `success` is None if the task is not judged."""
        judges = self._judges
        shares = [1.0 if judge.won else judge.judge.progress for judge in judges.values()] or [0.0]
        return {
            "goal": self.text,
            "judged_as": self._definition and self._definition.reading(),
            "not_judged": self.not_judged,
            "won_by": self._config.won_by,
            "success": self.ending == "success" if judges else None,
            "tick": self._decided_at,
            "progress": round(sum(shares) / len(shares) if self._config.won_by == "each" else max(shares), 6),
            "winners": [name for name, judge in judges.items() if judge.won],
        }
