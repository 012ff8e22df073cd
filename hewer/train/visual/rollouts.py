"""A batch of worlds with a planner and a sequencer in each, stepped from each of the policy's ticks to the next."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import hewer
from hewer.core.action import NOOP, Action
from hewer.core.briefing import BriefedPlanner
from hewer.core.codecs import CODECS
from hewer.core.errors import HewerError
from hewer.core.observation import Observation, observation_space
from hewer.core.options import Option, Outcome
from hewer.core.percept import Percept
from hewer.core.roles import Planner
from hewer.core.rules import HOSTILES
from hewer.envs.tasks import Task
from hewer.envs.vector import HewerVectorEnv
from hewer.policies.skills.frame_grid import SIDE
from hewer.policies.skills.memory.spatial import Cue
from hewer.policies.skills.moves import Move
from hewer.policies.skills.sequencer import SkillController
from hewer.policies.visual.eyes import FRAME
from hewer.runtime.device import best_device
from hewer.world import gpu
from hewer.world.render.look import Look
from hewer.world.sensors.sensor import Sensor

FIRST_SEED = 2_000_000
CHECK_SEED = 1_000_000_000
"""Worlds to learn in are drawn from between these. Training is checked on those from the second on."""
_MOST_EMPTY = 20
"""Episodes in a row that may end before any tick has fallen to the policy."""


class ListPlanner(Planner):
    """Chooses some options in order, whatever comes of them."""

    may_block = False

    def __init__(self, options: Sequence[Option]) -> None:
        self._options = iter(options)

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        return next(self._options, None)


class CueRelay(SkillController):
    """Gives the sequencer's commands, and keeps each cue for someone else to perform."""

    may_block = False
    latest: Action | Cue = NOOP

    def act(self, now: Percept) -> Action:
        self.latest = self.step(now)
        return NOOP

    def take(self) -> Action | Cue:
        latest = self.latest
        self.latest = NOOP
        return latest


class Assignment(NamedTuple):
    """An episode for a world to play."""

    planner: Planner
    seed: int
    ticks: float = np.inf
    """A time limit, besides the task's own."""
    start: Mapping[str, Any] | None = None
    """The options of `reset`."""
    task: Task | None = None
    """By default, the one that the world last played."""
    look: Look | None = None
    """By default, the one that the world last had."""
    name: str = ""
    """Of its drill."""


class Player:
    """One episode: the agent around the policy, and how it has fared."""

    now: Percept
    """What the agent observes."""
    seen: Observation
    """The same tick under `visible`, for a teacher."""
    cue: Cue

    def __init__(self, assignment: Assignment, spaces: tuple[Any, Any]) -> None:
        self.name = assignment.name
        self.relay = CueRelay()
        # With `debug`, no thread watches over each agent, and an error in a part stops the training.
        self.agent = hewer.make_agent(*spaces, assignment.planner, self.relay, {"response": "off"}, debug=True)
        self.ticks_left = assignment.ticks
        self.reward = 0.0
        self.damage = 0.0
        self.dealt = 0.0
        """The health that it has taken from monsters."""
        self.died = False
        self.cued = 0
        """How many of its ticks have fallen to the policy, with the present one."""
        self.over = False


def batch_settings(obs: str) -> dict[str, Any]:
    """The arguments of a batch for `Rollouts`. Colour frames are drawn on the GPU if the policy is there."""
    on_a_gpu = obs == "pixels" and best_device().type == "cuda" and gpu.usable()
    return {"obs": obs, "size": FRAME, "autoreset_mode": "disabled", "device": "cuda" if on_a_gpu else "cpu"}


def rows_of(batch: Mapping[str, Any]) -> list[Observation]:
    """Each world's observation."""
    return [dict(zip(batch, parts, strict=True)) for parts in zip(*batch.values(), strict=True)]


class Rollouts:
    """After `begin` and after each `step`, every world that is still in play waits for the policy's move.

    Inventory commands play themselves. A world that gives some goes on alone, and no colour frame is drawn for them.

    Args:
        envs: The batch, made with `batch_settings`.
    """

    def __init__(self, envs: HewerVectorEnv) -> None:
        self.envs = envs
        self.players: list[Player] = []
        """Each world's present episode, or its last."""
        self._sensor = Sensor(envs.worlds, "visible", (SIDE, SIDE))
        space = observation_space(envs.mode, (SIDE, SIDE))
        self._spaces = space, CODECS["flat"].space()
        self._shown = [key for key in space.spaces if key != "pov"]
        """Planners and the sequencer read no colours, so they need not wait for a frame."""

    def begin(self, assign: Callable[[int], Assignment], again: bool = True) -> None:
        """Start an episode in every world.

        Args:
            assign: Gives an episode for a world, by its number.
            again: Whether a world is given another when one ends. If not, it is stepped on and counts for nothing.
        """
        self._assign = assign
        self._again = again
        self.players = [self._new_player(row) for row in range(self.envs.num_envs)]

    def _new_player(self, row: int) -> Player:
        for _ in range(_MOST_EMPTY):
            assignment = self._assign(row)
            if assignment.look:
                self.envs.episodes[row].look_setting = assignment.look
            self.envs.reset_world(row, assignment.seed, assignment.start, assignment.task)
            episode = self.envs.episodes[row]
            if isinstance(assignment.planner, BriefedPlanner):
                assignment.planner.briefing = episode.task.briefing()
            player = Player(assignment, self._spaces)
            player.agent.reset(episode.mission)
            self._play_to_a_cue(row, player, episode.observe(self._sensor))
            if not player.over:
                return player
        raise HewerError(f"this task leaves the policy nothing to do ({player.agent.stop_reason})")

    def _note_tick(self, row: int, player: Player, reward: float) -> None:
        episode = self.envs.episodes[row]
        player.reward += reward
        player.ticks_left -= 1
        player.damage = episode.truth.damage_taken
        player.dealt += sum(hit.n for hit in episode.truth.events if hit.kind == "hit" and hit.name in HOSTILES)
        player.over = any(episode.ending) or player.agent.done or player.ticks_left <= 0
        player.died = player.over and episode.truth.health <= 0

    def _play_to_a_cue(self, row: int, player: Player, seen: Observation) -> None:
        """Or to the episode's end, if that comes first."""
        while not player.over:
            now = player.agent.look({key: seen[key] for key in self._shown})
            player.agent.move()
            if isinstance(step := player.relay.take(), Cue):
                player.now = now
                player.seen = seen
                player.cue = step
                player.cued += 1
                return
            self.envs.worlds.actions[row] = step
            self._note_tick(row, player, self.envs.advance(row, row + 1).item())
            seen = self.envs.episodes[row].observe(self._sensor)

    def step(self, moves: Sequence[Move]) -> list[Player]:
        """Play a move in each world. Returns the players who made them, some of whose episodes may now be over."""
        players = list(self.players)
        self.envs.worlds.actions[:] = [player.relay.follow(move) for player, move in zip(players, moves, strict=True)]
        rewards = self.envs.advance().tolist()
        batch = self._sensor.allocate()
        self._sensor.fill(batch)
        for row, seen in enumerate(rows_of(batch)):
            player = players[row]
            if not player.over:
                self._note_tick(row, player, rewards[row])
                self._play_to_a_cue(row, player, seen)
            if player.over and self._again:
                self.players[row] = self._new_player(row)
        return players

    def frames(self) -> Any:
        """Each world's colour frame, in a NumPy array. Frames that a GPU draws are a tensor there."""
        return self.envs.observe()["pov"]
