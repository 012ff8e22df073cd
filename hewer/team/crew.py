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
from hewer.core.roles import summed
from hewer.programs.library import Library
from hewer.team.blackboard import BASE_RADIUS, Blackboard
from hewer.team.llm_queue import LLMQueue
from hewer.team.planner import TeamPlanner
from hewer.team.roles import Role
from hewer.team.stash import CHEST

_SIGHT = 30


@dataclass
class Bot:
    """One bot, with its latest observation."""

    planner: TeamPlanner
    agent: Agent
    mission: Mission
    now: Percept | None = None

    def metrics(self) -> dict[str, float]:
        """Its counts since it last started afresh."""
        return summed((self.planner, self.agent.controller))


class Crew:
    """The team's bots. On each tick, call `look` and then `move`.

    Args:
        roles: One for each bot.
        env_spaces: A bot's observation space and action space.
        blackboard: What the bots share.
        library: Their skills.
        missions: Each bot's mission, by its name.
        llm_queue: The queue of their model, or None if they decide by rule.
        fallback: Whether the rules decide after several unusable replies.
        task: The definition of the team's task, with absolute places, if it has one.
        **settings: More arguments of `make_agent`.
    """

    def __init__(
        self,
        roles: Sequence[Role],
        env_spaces: tuple[spaces.Space, spaces.Space],
        blackboard: Blackboard,
        library: Library,
        missions: Mapping[str, Mission],
        llm_queue: LLMQueue | None = None,
        fallback: bool = False,
        task: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        self.blackboard = blackboard
        self.library = library
        self.llm_queue = llm_queue
        self.counts: Counter[str] = Counter()
        self.bots: dict[str, Bot] = {}
        self._turn = 0
        traded = frozenset(name for role in roles for name in role.supplies)
        for role in roles:
            planner = TeamPlanner(role, blackboard, library, traded, llm_queue, fallback, task)
            bot = Bot(planner, make_agent(*env_spaces, planner, **settings), missions[role.name])
            self.bots[role.name] = bot
            bot.agent.reset(bot.mission)

    def dump_memory(self) -> dict[str, Any]:
        return {name: bot.agent.controller.dump_memory() for name, bot in self.bots.items()}

    def load_memory(self, states: Mapping[str, Any]) -> None:
        for name, bot in self.bots.items():
            bot.agent.controller.load_memory(states.get(name, {}))

    def metrics(self) -> Counter[str]:
        totals = self.counts.copy()
        for bot in self.bots.values():
            totals.update(bot.metrics())
        return totals

    def restart(self, name: str, reason: str) -> None:
        """Start a bot afresh, after a death or a fault that has stopped its agent."""
        bot = self.bots[name]
        bot.planner.abandon(reason)
        self.counts.update(bot.metrics())
        self.blackboard.stash.left(name)
        bot.agent.reset(bot.mission)

    def look(self, observations: Mapping[str, Observation], tick: int) -> None:
        """Give each bot its observation, and update the stash's ledger from what they see."""
        self.blackboard.tick = tick
        for name, obs in observations.items():
            bot = self.bots[name]
            if bot.agent.done:
                self.counts["faults"] += 1
                self.restart(name, f"fault: {bot.agent.stop_reason}")
            bot.now = now = bot.agent.look(obs)
            bot.planner.sense(now)
            if flat_distance(now.pos, self.blackboard.home) < BASE_RADIUS + _SIGHT:
                self.blackboard.stash.observe(name, now)

    def move(self) -> dict[str, Any]:
        """Each bot's action for this tick, by its name."""
        if self.llm_queue:
            self.llm_queue.serve(self.blackboard.tick)
        actions = {}
        for name, bot in self.bots.items():
            agent = bot.agent
            actions[name] = action = agent.move()
            aim = bot.now.aim if bot.now and agent.caption.startswith(("deposit", "withdraw")) else None
            if aim and aim.cell and CHEST[aim.state] and as_action(agent.codec, action).buttons & keys.USE:
                self.blackboard.stash.clicked(name, aim.cell)
            if agent.decisions:
                self.counts["reflexes"] += sum(row["source"] == "safety" for row in agent.decisions)
                agent.decisions.clear()
                agent.alarms.clear()
        return actions

    def hear(self, viewer: str, text: str) -> None:
        """Take a viewer's message. The bot that it names answers, or else the bots take turns."""
        if (shown := self.blackboard.say(viewer, text, viewer=True)) is None:
            self.counts["messages_refused"] += 1
            return
        words = re.findall(r"\w+", shown.lower())
        names = list(self.bots)
        viewer = self.blackboard.chat[-1]["who"]  # as the filter let it through
        self._turn += 1
        name = next((name for name in names if name.lower() in words), names[self._turn % len(names)])
        planner = self.bots[name].planner
        if planner.llm_requests:
            planner.llm_requests.chat(viewer, shown)
        else:
            self.blackboard.say(name, f"Hello, {viewer}! My goal just now: {planner.post.goal}")
