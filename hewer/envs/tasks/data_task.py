"""The task that a YAML file or a mapping defines."""

from collections.abc import Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Self

import numpy as np

from hewer.core.errors import HewerError
from hewer.envs.tasks.base import Task, TimeLimit
from hewer.envs.tasks.conditions.base import Scope
from hewer.envs.tasks.conditions.moment import Moment
from hewer.envs.tasks.conditions.timing import AtEnd
from hewer.envs.tasks.definition import Definition
from hewer.envs.tasks.goals import asked_for
from hewer.envs.tasks.judge import Judge
from hewer.world.chunks.chunk_store import ChunkStore
from hewer.world.events import KINDS
from hewer.world.truth import Truth


class _Default(Enum):
    AS_DEFINED = "as the definition has it"


@dataclass
class DataTask(Task):
    """A task that is written as data, in the language of conditions.

    A subclass whose episodes vary overrides `generate`, and need not be given a `task`.

    Args:
        max_ticks: The time limit, or None for no limit, in place of the definition's.
        mobs: Whether hostile mobs spawn, in place of what the definition says.
        time: The time of day at the start, in place of the definition's.
        task: The path of a YAML file, or a mapping like the one that such a file holds.
    """

    max_ticks: TimeLimit = _Default.AS_DEFINED  # type: ignore[assignment]
    mobs: bool = None  # type: ignore[assignment]
    task: Any = None

    def __post_init__(self) -> None:
        given: dict[str, Any] = {"max_ticks": self.max_ticks, "mobs": self.mobs, "time": self.time}
        self._overrides = {name: value for name, value in given.items() if value is not None or name == "max_ticks"}
        if self.max_ticks is _Default.AS_DEFINED:
            del self._overrides["max_ticks"]
            self.max_ticks = None
        self.mobs = bool(self.mobs)
        super().__post_init__()
        self._definition: Definition | None = None
        self._facts: Mapping[str, Any] = {}
        self._pinned: tuple[Mapping[str, Any], Mapping[str, Any]] | None = None
        self._judge: Judge | None = None
        self._latest: Moment | None = None
        self._info: dict[str, Any] = {"progress": 0.0}
        if self.varies:
            return
        if not (isinstance(self.task, str | Mapping) or hasattr(self.task, "__fspath__")):
            raise HewerError(f"task= takes the path of a YAML file or a mapping, not {self.task!r:.60}")
        definition = Definition.read(self.task)
        self.task = definition.to_dict()
        self._take(definition)

    def _take(self, definition: Definition) -> None:
        if "time" in self._overrides:
            definition = replace(definition, start={**(definition.start or {}), "time": self._overrides["time"]})
        self._definition = definition = replace(definition, **self._overrides)
        if definition.max_ticks is None and any(isinstance(part, AtEnd) for _, part in definition.conditions()):
            raise HewerError("this task has a condition 'at_end', so it needs a time limit; give it max_ticks")
        self.max_ticks = definition.max_ticks
        self.mobs = definition.mobs
        self.time = definition.time
        vars(self).update(animals=definition.animals, impossible=definition.impossible)
        self._info = {"progress": 0.0, "judged_as": definition.reading()}

    def generate(self, seed: int) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        """Override this to make a definition for each seed. Anything in it may differ from seed to seed.

        Returns:
            The definition, and any facts about it as JSON, which only `briefing` gives out.
        """
        raise NotImplementedError

    @property
    def varies(self) -> bool:
        return type(self).generate is not DataTask.generate

    @property
    def definition(self) -> Definition:
        """The definition, with the settings that override it.

        Raises:
            HewerError: If it differs by seed, and there has been no reset.
        """
        if self._definition is None:
            raise HewerError(f"{self.name} is made anew from each seed, so it has no definition before a reset")
        return self._definition

    @property
    def events_needed(self) -> frozenset[str]:
        if self.varies:
            return frozenset(KINDS)
        return frozenset(kind for _, condition in self.definition.conditions() for kind in condition.events_needed)

    def settings(self) -> dict[str, Any]:
        """The arguments that would make this task again. `task` is the definition itself, and never a path."""
        own = {name: value for name, value in super().settings().items() if name not in Task.setting_names()}
        if self.task is None:
            del own["task"]
        return own | self._overrides

    def fresh(self) -> Self:
        if type(self) is not DataTask or self._judge:
            return super().fresh()
        return copy(self)  # a definition is never changed, so a reset need not check it again

    def for_seed(self, seed: int) -> Self:
        task = self.fresh()
        if self.varies:
            task._play(*(self._pinned or task.generate(seed)))
        return task

    def _play(self, definition: Mapping[str, Any], facts: Mapping[str, Any]) -> None:
        self._facts = facts
        self._take(Definition.read(definition))

    def generated(self) -> dict[str, Any]:
        """The `definition` and `facts` that `generate` gave for this episode. It is empty if there are none."""
        if not (self.varies and self._definition):
            return {}
        return {"definition": self._definition.to_dict(), "facts": deepcopy(dict(self._facts))}

    def pin(self, generated: Mapping[str, Any]) -> None:
        """Play what `generated` gave on every seed, as a replay does, whatever `generate` would give now."""
        if not all(isinstance(generated.get(key), Mapping) for key in ("definition", "facts")):
            raise HewerError("the stored definition of this task is damaged")
        self._pinned = generated["definition"], generated["facts"]

    def options(self) -> dict[str, Any]:
        return {"time": self.time} | (self._definition.reset_options() if self._definition else {})

    def begin(self, truth: Truth, land: ChunkStore, random: np.random.Generator) -> dict[str, Any]:
        last_tick = truth.tick + self.max_ticks if self.max_ticks else None
        scope = Scope(truth.pos, truth.players[0].pos, self.definition.entity_ids())
        self._judge = judge = Judge(self.definition, scope, last_tick)
        judge.begin(truth)
        self._publish(judge)
        self._watch_if(False, DataTask)
        self.wake_at = truth.tick + 1
        return {"text": self.definition.goal} | asked_for(self.definition.goal, truth.inventory, truth.pos)

    def judge(self, truth: Truth) -> float:
        judge = self._begun()
        if self._latest and not self.watching and self._latest.still_stands():
            return 0.0
        self._latest = now = judge.update(truth)
        self.wake_at = now.due
        self.wake_outside = now.ball
        self.wake_for = frozenset(now.watched)
        self._watch_if(False, DataTask)
        self._publish(judge)
        if rule := judge.broken_rule(self.definition):
            self.failure = f"broke a rule: {rule}"
        if self.failure or truth.health <= 0:
            return 0.0
        self.success = judge.is_won
        return judge.pay(self.success)

    def reward_for_ending(self) -> float:
        return self._begun().pay(True)

    def _begun(self) -> Judge:
        if self._judge is None:
            raise HewerError("the task has not begun; call reset() first")
        return self._judge

    def _publish(self, judge: Judge) -> None:
        self._info = self._info | {"progress": judge.progress, "conditions": judge.marks()}

    def info(self) -> dict[str, Any]:
        info = {"success": self.success, **self._info}
        if self.success:
            info["progress"] = 1.0
        return info

    def outline(self) -> list[tuple[int, str, str]]:
        """The depth, key and reading of each condition, in the order of the letters of `info["conditions"]`."""
        return [(depth, condition.kind, condition.reading()) for depth, condition in self.definition.conditions()]

    def briefing(self) -> dict[str, Any]:
        """The episode's `definition`, with absolute places and with ids for names, and its generator's `facts`."""
        return {"definition": self._begun().definition.to_dict(), "facts": deepcopy(dict(self._facts))}

    def dump_memory(self) -> dict[str, Any]:
        judge = self._judge
        memory: dict[str, Any] = {"success": self.success, "failure": self.failure, **self.generated()}
        if judge:
            memory |= {"home": judge.scope.home, "origin": judge.scope.origin, "last_tick": judge.last_tick}
            memory["judge"] = judge.state_dict()
        return memory

    def load_memory(self, memory: dict[str, Any]) -> None:
        self.success = memory["success"]
        self.failure = memory["failure"]
        if "definition" in memory:
            self._play(dict(memory["definition"]), memory["facts"])
        if "judge" in memory:
            scope = Scope(memory["home"], memory["origin"], self.definition.entity_ids())
            self._judge = judge = Judge(self.definition, scope, memory["last_tick"])
            judge.load_state_dict(memory["judge"])
            self._publish(judge)
            self._watch_if(False, DataTask)
            self.wake_at = 0
