"""The bots together: observations in, actions out. It holds no plan of its own."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gymnasium import spaces

from hewer.agent import make_agent
from hewer.agent.agent import Agent
from hewer.core import action as keys
from hewer.core.codecs import as_action
from hewer.core.mission import Mission
from hewer.core.observation import Observation
from hewer.core.percept import Percept, flat_distance
from hewer.programs.library import Library
from hewer.team.blackboard import BASE_RADIUS, Blackboard
from hewer.team.llm_queue import LLMQueue
from hewer.team.planner import TeamPlanner
from hewer.team.roles import Role
from hewer.team.stash import CHEST

_SIGHT = 30


@dataclass
class Bot:
    brain: TeamPlanner
    agent: Agent
    mission: Mission
    now: Percept | None = None


class Crew:
    """`mission` is what each bot is told. `settings` are more arguments of `make_agent`."""

    def __init__(
        self,
        roles: Sequence[Role],
        env_spaces: tuple[spaces.Space, spaces.Space],
        board: Blackboard,
        library: Library,
        missions: Mapping[str, Mission],
        desk: LLMQueue | None = None,
        fallback: bool = False,
        **settings: Any,
    ) -> None:
        self.board, self.library, self.desk = board, library, desk
        self.counts: Counter[str] = Counter()
        self.bots: dict[str, Bot] = {}
        self._turn = 0
        traded = frozenset(name for role in roles for name in role.supplies)
        for role in roles:
            brain = TeamPlanner(role, board, library, traded, desk, fallback)
            self.bots[role.name] = bot = Bot(brain, make_agent(*env_spaces, brain, **settings), missions[role.name])
            bot.agent.reset(bot.mission)

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(bot.agent.controller, "state_dict", dict)() for name, bot in self.bots.items()}

    def load_state_dict(self, notes: Mapping[str, Any]) -> None:
        for name, bot in self.bots.items():
            getattr(bot.agent.controller, "load_state_dict", dict)(notes.get(name, {}))

    def metrics(self) -> Counter[str]:
        totals = self.counts.copy()
        for bot in self.bots.values():
            totals.update(getattr(bot.agent.controller, "metrics", dict)())
        return totals

    def restart(self, name: str, reason: str) -> None:
        """After a death, or a fault that has stopped a bot's agent."""
        bot = self.bots[name]
        bot.brain.abandon(reason)
        self.counts.update(getattr(bot.agent.controller, "metrics", dict)())
        self.board.stash.left(name)
        bot.agent.reset(bot.mission)

    def look(self, observations: Mapping[str, Observation], tick: int) -> None:
        self.board.tick = tick
        for name, obs in observations.items():
            bot = self.bots[name]
            if bot.agent.done:
                self.counts["faults"] += 1
                self.restart(name, f"fault: {bot.agent.stop_reason}")
            bot.now = now = bot.agent.look(obs)
            bot.brain.sense(now)
            if flat_distance(now.pos, self.board.home) < BASE_RADIUS + _SIGHT:
                self.board.stash.observe(name, now)

    def move(self) -> dict[str, Any]:
        if self.desk:
            self.desk.serve(self.board.tick)
        actions = {}
        for name, bot in self.bots.items():
            agent = bot.agent
            actions[name] = action = agent.move()
            aim = bot.now.aim if bot.now and agent.caption.startswith(("deposit", "withdraw")) else None
            if aim and aim.cell and CHEST[aim.state] and as_action(agent.codec, action).buttons & keys.USE:
                self.board.stash.clicked(name, aim.cell)
            if agent.decisions:
                self.counts["reflexes"] += sum(row["source"] == "safety" for row in agent.decisions)
                agent.decisions.clear()
                agent.alarms.clear()
        return actions

    def hear(self, viewer: str, text: str) -> None:
        """A viewer's message. The bot that it names answers, or else each in turn."""
        if (shown := self.board.say(viewer, text, viewer=True)) is None:
            self.counts["messages_refused"] += 1
            return
        words, names, viewer = re.findall(r"\w+", shown.lower()), [*self.bots], self.board.chat[-1]["who"]
        self._turn += 1
        name = next((name for name in names if name.lower() in words), names[self._turn % len(names)])
        brain = self.bots[name].brain
        if brain.thinker:
            brain.thinker.chat(viewer, shown)
        else:
            self.board.say(name, f"Hello, {viewer}! My goal just now: {brain.post.goal}")
