"""Several players in one world, as a PettingZoo `ParallelEnv`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import gymnasium as gym

from hewer.core.action import NOOP
from hewer.core.codecs import as_action, codec_named
from hewer.core.errors import HewerError, choose, unknown, whole
from hewer.core.geometry import Vec
from hewer.core.observation import MODES, frame_size
from hewer.core.settings import checked, refuse_unknown
from hewer.envs.backends.base import SIM, backend_name
from hewer.envs.backends.env import GameEnv
from hewer.envs.env import MAX_SEED, RENDER_SIZE, SIMULATOR, Obs, check_render_mode
from hewer.envs.episode import DECLARED, Episode, draw_seed, given_options, limits_info
from hewer.envs.tasks import TaskSpec, make_task
from hewer.envs.tasks.base import MAX_TICKS
from hewer.runtime.extras import needing_extra
from hewer.world import snapshot
from hewer.world.render import frame
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import OPTIONS, Setup
from hewer.world.state import MAX_PLAYERS
from hewer.world.truth import Truth
from hewer.world.worlds import Worlds

with needing_extra("team"):
    from pettingzoo import ParallelEnv


class _Turn(NamedTuple):
    """What a tick gave one player."""

    obs: Obs
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


def _names(players: Any) -> list[str]:
    named = isinstance(players, list | tuple)
    count = whole("the number of players", len(players) if named else players, 1, MAX_PLAYERS)
    names = list(players) if named else [f"player_{n}" for n in range(count)]
    if len(set(names)) < count:
        raise HewerError("each player needs a name of its own")
    return names


class TeamEnv(ParallelEnv):
    """Several players in one world. Each has the spaces of a single env, and sees the others as entities.

    Without a task there is no reward. A player who dies has the cause as `died` in its info, and one who sends
    `declare` is terminated. With a task, each player has a judge of its own, and gets the mission, rewards, `info` and
    ending that a single env would give it. The options of `reset` are a single env's, and apply to every player.

    Args:
        players: How many players, or their names.
        obs: The observation mode.
        actions: The action format.
        size: The height and width of the observation's images.
        mobs: Whether hostile mobs spawn. By default the task decides, and without a task they do.
        respawn: Whether a player who dies drops everything and wakes at `home`, or is terminated. By default it
            respawns. With a task, a death always ends that player's episode.
        max_ticks: The time limit. By default it is the task's, and without a task there is none.
        backend: `sim`, or `mineflayer` and its settings.
        start: Default reset options.
        render_mode: `"rgb_array"` makes `render` give the first player's view.
        task: As for `HewerEnv`.
        **settings: The task's own settings.

    Raises:
        HewerError: If a name is unknown, or a value will not do.
    """

    metadata = {"name": "hewer_team_v0", "render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    @checked
    def __init__(
        self,
        players: Any = 5,
        obs: str = "state",
        actions: str = "flat",
        size: Any = (64, 64),
        mobs: bool | None = None,
        respawn: bool | None = None,
        max_ticks: Any = None,
        backend: Any = SIM,
        start: Any = None,
        render_mode: Any = None,
        task: Any = None,
        **settings: Any,
    ) -> None:
        self.possible_agents = _names(players)
        self.agents: list[str] = []
        self.render_mode = check_render_mode(render_mode)
        self.codec = codec_named(actions)
        self.backend = backend_name(backend)
        self.about = SIMULATOR
        self.live = False
        self.home: Vec = (0, 0, 0)
        self.tick = 0
        self.episodes: dict[str, Episode] = {}
        """Each player's task and verdict, if there is a task."""
        self._start = given_options(start)
        self._max_ticks = max_ticks and whole("max_ticks", max_ticks, 1, MAX_TICKS)
        self._declared: set[int] = set()
        self._random = gym.utils.seeding.np_random()[0]
        self._games: dict[str, GameEnv] = {}

        if task is None:
            refuse_unknown("argument of TeamEnv", settings, ["task"])
            self.mobs = mobs is not False
        elif respawn:
            raise HewerError("in a task, a death ends that player's episode; leave out respawn")
        else:
            settings |= given_options({"mobs": mobs, "max_ticks": max_ticks})
            self.mobs = make_task(task, settings).mobs
        self._respawn = task is None and respawn is not False

        if self.backend == SIM:
            space = self._make_world(choose("observation mode", obs, MODES), frame_size(size), task, settings)
        else:
            space = self._make_games(backend, task, {"obs": obs, "actions": actions, "size": size, **settings})
        self.observation_spaces = dict.fromkeys(self.possible_agents, space)
        self.action_spaces = {name: self.codec.space() for name in self.possible_agents}

    def _make_world(
        self, mode: str, size: tuple[int, int], task: TaskSpec | None, settings: Mapping[str, Any]
    ) -> gym.Space:
        self.worlds = Worlds(1, len(self.possible_agents))
        self._sensor = Sensor(self.worlds, mode, size)
        if task is not None:
            for player, name in enumerate(self.possible_agents):
                self.episodes[name] = Episode(self.worlds, 0, make_task(task, settings), player=player)
        return self._sensor.space

    def _make_games(self, backend: Any, task: TaskSpec | None, arguments: dict[str, Any]) -> gym.Space:
        if self.backend != "mineflayer":
            raise HewerError(f"a team needs the simulator or a server, and {self.backend} has room for one player")
        server = dict(backend) if isinstance(backend, Mapping) else {"kind": backend}
        if task is None:
            arguments["max_ticks"] = None
        for name in self.possible_agents:
            game = self._games[name] = GameEnv(task or "Survive", backend=server | {"username": name}, **arguments)
            if task is not None:
                self.episodes[name] = game.episode
        self.about = game.about
        self.live = True
        self._threads = ThreadPoolExecutor(len(self._games))  # each waits for its own tick
        return game.observation_space

    def observation_space(self, agent: str) -> gym.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym.Space:
        return self.action_spaces[agent]

    def seat(self, agent: str) -> tuple[Worlds, int]:
        """The world that a player is in, or its mirror of a server's, and its number there."""
        if agent not in self.possible_agents:
            raise unknown("player", agent, self.possible_agents)
        if self._games:
            return self._games[agent].worlds, 0
        return self.worlds, self.possible_agents.index(agent)

    def truth(self, agent: str) -> Truth:
        """One player and the world as they really are, for judges and tests."""
        worlds, player = self.seat(agent)
        return worlds.truth(0, player)

    def lacks(self, agent: str) -> tuple[str, ...]:
        """The options that cannot be done in this game."""
        return self._games[agent].episode.mission.lacks if self._games else ()

    @property
    def events(self) -> frozenset[str] | None:
        """The kinds of event that a real game reports. It is None in the simulator, which reports them all."""
        return next((game.game.events for game in self._games.values()), None)

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict[str, Obs], dict[str, dict]]:
        """Start an episode. Returns each player's observation and info."""
        given = self._start | given_options(options)
        given.pop("options", None)  # PettingZoo's checker gives an option of its own
        refuse_unknown("reset option", given, (*OPTIONS, "snapshot"))
        if seed is None:
            seed = draw_seed(self._random)
        else:
            self._random = gym.utils.seeding.np_random(whole("the seed", seed, 0, MAX_SEED))[0]
        self.agents = list(self.possible_agents)
        self.tick = 0
        self._declared = set()
        if "snapshot" in given and not self._games:
            self._restore(given["snapshot"])
        else:
            self._begin(seed, given)
            self.home = self.truth(self.agents[0]).pos
        self._truths = {name: self.truth(name) for name in self.agents}
        infos: dict[str, dict] = {name: {} for name in self.agents}
        for name in infos.keys() & self.episodes.keys():
            infos[name] = {**self.episodes[name].info(), "mission": self.episodes[name].mission}
        return {name: self._observe(name) for name in self.agents}, infos

    def _begin(self, seed: int, options: dict[str, Any]) -> None:
        if self._games:
            list(self._threads.map(lambda game: game.reset(seed=seed, options=options), self._games.values()))
        elif self.episodes:
            first, *others = self.episodes.values()
            first.reset(seed, options)
            for episode in others:
                episode.begin(episode.new_task(seed), seed)
        else:
            self.worlds.reset(0, seed, Setup.parse(options), mobs=self.mobs, wooded=True)

    def _restore(self, data: bytes) -> None:
        meta, arrays = snapshot.unpack("team snapshot", data)
        states = meta.get("episodes", [])
        if self.episodes and len(states) != len(self.episodes):
            raise HewerError(f"this snapshot is not of a task with {len(self.episodes)} players")
        self.worlds.load(0, arrays)
        for episode, state in zip(self.episodes.values(), states, strict=False):
            episode.load_state_dict(state)
        self.home = tuple(meta["home"])
        self.tick = meta["tick"]
        self._declared = set(meta.get("declared", ()))
        out = {name for name, episode in self.episodes.items() if episode.stop_reason}
        out |= {name for n, name in enumerate(self.agents) if n in self._declared or self.truth(name).health <= 0}
        self.agents = [name for name in self.agents if name not in out]

    def _observe(self, name: str) -> Obs:
        if self._games:
            return self._games[name].observe()
        if self.episodes:
            return self.episodes[name].observe(self._sensor)
        return self._sensor.observe(0, self.possible_agents.index(name))

    def step(self, actions: Mapping[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        """Play one tick. A player that is given no action stands still."""
        if not self.agents:
            raise gym.error.ResetNeeded("call reset() first")
        for name in actions.keys() - self._truths.keys():
            raise unknown("player", name, self.possible_agents)
        self.tick += 1
        if self._games:
            played = self._threads.map(lambda name: self._on_server(name, actions.get(name, NOOP)), self.agents)
        else:
            played = iter(self._in_simulator(actions))
        turns = dict(zip(self.agents, played, strict=True))
        over = bool(self._max_ticks and self.tick >= self._max_ticks)
        terminated = {name: turn.terminated for name, turn in turns.items()}
        truncated = {name: (over or turn.truncated) and not turn.terminated for name, turn in turns.items()}
        self.agents = [name for name in turns if not (terminated[name] or truncated[name])]
        observations = {name: turn.obs for name, turn in turns.items()}
        rewards = {name: turn.reward for name, turn in turns.items()}
        return observations, rewards, terminated, truncated, {name: turn.info for name, turn in turns.items()}

    def _in_simulator(self, actions: Mapping[str, Any]) -> Sequence[_Turn]:
        self.worlds.actions[:] = [as_action(self.codec, actions.get(name, NOOP)) for name in self.possible_agents]
        report = self.worlds.step()
        if self.episodes:
            return [self._judged(name, report) for name in self.agents]
        infos = {name: self._mishap(name) if report else {} for name in self.agents}
        limits = limits_info(self._truths[self.agents[0]])
        turns = []
        for name, info in infos.items():
            out = "stop_reason" in info or ("died" in info and not self._respawn)
            turns.append(_Turn(self._observe(name), 0.0, out, False, info | limits))
        return turns

    def _judged(self, name: str, report: int) -> _Turn:
        episode = self.episodes[name]
        reward = episode.judge_if_due(report)
        return _Turn(self._observe(name), reward, *episode.ending, episode.info())

    def _mishap(self, name: str) -> dict[str, Any]:
        """Without a task: deal with a player's death or declaration on the latest tick, and return its info."""
        truth = self._truths[name]
        player = self.possible_agents.index(name)
        if truth.health <= 0:
            cause = truth.hurt_by
            if self._respawn:
                self.worlds.respawn(0, player, self.home)
            return {"died": cause}
        if truth.declared:
            self._declared.add(player)
            return {"stop_reason": DECLARED}
        return {}

    def _on_server(self, name: str, action: Any) -> _Turn:
        game = self._games[name]
        turn = _Turn(*game.step(action))
        if self.episodes:
            return turn
        info = {"setup_fault": turn.info["setup_fault"]} if "setup_fault" in turn.info else {}
        reason = turn.info.get("stop_reason", "")
        if turn.terminated and reason != DECLARED:
            info["died"] = reason.removeprefix("death: ")
            if self._respawn:
                return _Turn(game.reset()[0], 0.0, False, False, info)
        elif reason:
            info["stop_reason"] = reason
        return turn._replace(reward=0.0, info=info)

    def snapshot(self) -> bytes:
        """The world and its players, for `reset(options={"snapshot": ...})`.

        Raises:
            HewerError: If the team is on a server.
        """
        if self._games:
            raise HewerError("a server keeps its own world; only the simulator can take a snapshot")
        meta: dict[str, Any] = {"home": self.home, "tick": self.tick, "declared": sorted(self._declared)}
        if self.episodes:
            meta["episodes"] = [episode.state_dict() for episode in self.episodes.values()]
        return snapshot.pack("team snapshot", meta, self.worlds.save(0))

    def render(self) -> Any:
        """The first player's view, or None if there is no `render_mode`."""
        worlds, player = self.seat(self.possible_agents[0])
        return frame(worlds, 0, player, RENDER_SIZE) if self.render_mode else None

    def close(self) -> None:
        """Take every player off the server, if there is one."""
        for game in self._games.values():
            game.close()
