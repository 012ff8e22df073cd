"""Several players in one world, as a PettingZoo `ParallelEnv`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gymnasium as gym

from hewer.core import rules
from hewer.core.action import NOOP
from hewer.core.codecs import as_action, codec_named
from hewer.core.errors import HewerError, choose, flag, unknown, whole
from hewer.core.geometry import Vec
from hewer.core.observation import MODES, frame_size
from hewer.envs.backends.base import backend_name
from hewer.envs.env import RENDER_SIZE, SIMULATOR, HewerEnv, Obs, check_render_mode
from hewer.envs.episode import DECLARED, draw_seed, given_options, limits_info
from hewer.runtime.extras import needing_extra
from hewer.storage import files
from hewer.world import snapshot
from hewer.world.render import frame
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import Setup
from hewer.world.truth import Truth
from hewer.world.worlds import Worlds

with needing_extra("team"):
    from pettingzoo import ParallelEnv

_SETUP = ("scene", "pos", "yaw", "pitch", "inventory", "entities", "time", "health", "food", "snapshot")


class TeamEnv(ParallelEnv):
    """`players` is a number or their names. Each has the spaces of a single env, and sees the others as entities.

    There is no reward. A player who dies drops everything and respawns at `home`, with the cause as `died` in its
    info; with `respawn=False` it is terminated, as is one who sends `declare`. The options of `reset` are a single
    env's, and apply to every player.
    """

    metadata = {"name": "hewer_team_v0", "render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def __init__(
        self,
        players: int | Sequence[str] = 5,
        obs: str = "state",
        actions: str = "flat",
        size: Any = (64, 64),
        mobs: bool = True,
        respawn: bool = True,
        max_ticks: int | None = None,
        backend: Any = "sim",
        start: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
    ) -> None:
        named = isinstance(players, list | tuple)
        count = whole("the number of players", len(players) if named else players, 1, 8)  # type: ignore[arg-type]
        self.possible_agents = [*players] if named else [f"player_{n}" for n in range(count)]  # type: ignore[misc]
        if len(set(self.possible_agents)) < count:
            raise HewerError("each player needs a name of its own")
        self.agents: list[str] = []
        self.render_mode, self.codec = check_render_mode(render_mode), codec_named(actions)
        self.mobs, self._respawn, self._start = flag("mobs", mobs), flag("respawn", respawn), given_options(start)
        self._max_ticks = max_ticks and whole("max_ticks", max_ticks, 1, 2**31)
        self.backend, self.about, self.live = backend_name(backend), SIMULATOR, False
        self.home: Vec = (0, 0, 0)
        self.tick = 0
        self._declared: set[int] = set()
        self._random = gym.utils.seeding.np_random()[0]
        self._games: dict[str, HewerEnv] = {}
        if self.backend == "sim":
            self.worlds = Worlds(1, count)
            self._sensor = Sensor(self.worlds, choose("observation mode", obs, MODES), frame_size(size))
            space: gym.Space = self._sensor.space
        else:
            if self.backend != "mineflayer":
                raise HewerError(f"a team needs the simulator or a server, and {self.backend} has room for one player")
            settings = dict(backend) if isinstance(backend, Mapping) else {"kind": backend}
            shared = {"obs": obs, "actions": actions, "size": size, "max_ticks": None}
            for name in self.possible_agents:
                self._games[name] = game = HewerEnv("Survive", backend=settings | {"username": name}, **shared)
            space, self.about, self.live = game.observation_space, game.about, True
            self._threads = ThreadPoolExecutor(count)  # each waits for its own tick
        self.observation_spaces = dict.fromkeys(self.possible_agents, space)
        self.action_spaces = {name: self.codec.space() for name in self.possible_agents}

    def observation_space(self, agent: str) -> gym.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym.Space:
        return self.action_spaces[agent]

    def seat(self, agent: str) -> tuple[Worlds, int]:
        """The world that a player is in, or its mirror of a server's, and its number there."""
        if agent not in self.possible_agents:
            raise unknown("player", agent, self.possible_agents)
        return (self._games[agent].worlds, 0) if self._games else (self.worlds, self.possible_agents.index(agent))

    def truth(self, agent: str) -> Truth:
        worlds, player = self.seat(agent)
        return worlds.truth(0, player)

    def lacks(self, agent: str) -> tuple[str, ...]:
        """The options that cannot be done in this game."""
        return self._games[agent].episode.mission.lacks if self._games else ()

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict[str, Obs], dict[str, dict]]:
        # PettingZoo's checker gives an option of its own.
        given = self._start | {key: value for key, value in given_options(options).items() if key != "options"}
        for key in given.keys() - set(_SETUP):
            raise unknown("reset option", key, _SETUP)
        if seed is not None:
            self._random = gym.utils.seeding.np_random(whole("the seed", seed, 0, 2**128))[0]
        seed = draw_seed(self._random) if seed is None else seed
        self.agents, self.tick, self._declared = [*self.possible_agents], 0, set()
        if self._games:
            list(self._threads.map(lambda game: game.reset(seed=seed, options=given), self._games.values()))
        elif "snapshot" not in given:
            self.worlds.reset(0, seed, Setup.parse(given), mobs=self.mobs, wooded=True)
        else:
            meta, arrays = snapshot.unpack("team snapshot", given["snapshot"])
            self.worlds.load(0, arrays)
            self.home, self.tick = tuple(meta["home"]), meta["tick"]
            self._declared = set(meta.get("declared", ()))
            living = [name for n, name in enumerate(self.agents) if n not in self._declared]
            self.agents = [name for name in living if self.truth(name).health > 0]
        if "snapshot" not in given:
            self.home = self.truth(self.agents[0]).pos
        self._truths = {name: self.truth(name) for name in self.agents}
        return self._observe(self.agents), {name: {} for name in self.agents}

    def _observe(self, names: Sequence[str]) -> dict[str, Obs]:
        if self._games:
            return {name: self._games[name].observe() for name in names}
        return {name: self._sensor.observe(0, self.possible_agents.index(name)) for name in names}

    def _play(self, name: str, action: Any) -> tuple[Obs, dict[str, Any], bool]:
        """A tick on a server: the observation, the info, and whether the player is out."""
        game = self._games[name]
        obs, _, died, lost, info = game.step(action)
        if info.get("stop_reason") == DECLARED:
            return obs, {"stop_reason": DECLARED}, True
        told = {"died": info["stop_reason"].removeprefix("death: ")} if died else {}
        if died and self._respawn:
            return game.reset()[0], told, False
        return obs, told | ({"stop_reason": info["stop_reason"]} if lost else {}), died or lost

    def step(self, actions: Mapping[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        """A player that is given no action stands still."""
        if not self.agents:
            raise gym.error.ResetNeeded("call reset() first")
        for name in actions.keys() - self._truths.keys():
            raise unknown("player", name, self.possible_agents)
        playing, infos, out = self.agents, {name: {} for name in self.agents}, set()  # type: ignore[var-annotated]
        self.tick += 1
        if self._games:
            played = self._threads.map(self._play, playing, [actions.get(name, NOOP) for name in playing])
            observations = {}
            for name, (observations[name], infos[name], gone) in zip(playing, played, strict=True):
                out |= {name} if gone else set()
        else:
            self.worlds.actions[:] = [as_action(self.codec, actions.get(name, NOOP)) for name in self.possible_agents]
            for name in playing if self.worlds.step() else ():
                if self._truths[name].health <= 0:
                    infos[name]["died"] = self._truths[name].hurt_by
                    if self._respawn:
                        self.worlds.respawn(0, self.possible_agents.index(name), self.home)
                    else:
                        out.add(name)
                elif self._truths[name].declared:
                    infos[name]["stop_reason"] = DECLARED
                    self._declared.add(self.possible_agents.index(name))
                    out.add(name)
            if limits := limits_info(self._truths[playing[0]]):
                infos = {name: info | limits for name, info in infos.items()}
            observations = self._observe(playing)
        over = bool(self._max_ticks and self.tick >= self._max_ticks)
        terminated = {
            name: name in out and ("died" in infos[name] or infos[name].get("stop_reason") == DECLARED)
            for name in playing
        }
        truncated = {name: (over or name in out) and not terminated[name] for name in playing}
        self.agents = [] if over else [name for name in playing if name not in out]
        return observations, dict.fromkeys(playing, 0.0), terminated, truncated, infos

    def snapshot(self) -> bytes:
        """For `reset(options={"snapshot": ...})`."""
        if self._games:
            raise HewerError("a server keeps its own world; only the simulator can take a snapshot")
        meta = {"rules": rules.VERSION, "home": self.home, "tick": self.tick, "declared": sorted(self._declared)}
        return files.pack("team snapshot", snapshot.VERSION, meta, self.worlds.save(0))

    def render(self) -> Any:
        """The first player's view."""
        worlds, player = self.seat(self.possible_agents[0])
        return frame(worlds, 0, player, RENDER_SIZE) if self.render_mode else None

    def close(self) -> None:
        for game in self._games.values():
            game.close()
