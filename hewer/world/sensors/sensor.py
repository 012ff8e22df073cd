"""Turns worlds into observations, one at a time or a batch at once."""

import numpy as np

from hewer._jit.compiler import begin_aside
from hewer.core import observation
from hewer.core.observation import GRID_SIZE, frame_size, observation_space
from hewer.world.render import colour_frame, visible
from hewer.world.render.look import Look
from hewer.world.render.styles import Styles
from hewer.world.sensors.state_kernels import EVENTS, SHORTS, SINGLES, sense
from hewer.world.worlds import Worlds

Buffers = tuple[np.ndarray, ...]


class Batch(dict[str, np.ndarray]):
    """An observation with a row for each player of each world. Its arrays are views of `buffers`."""

    buffers: Buffers


class Sensor:
    """Observes a batch of worlds in one mode. It keeps nothing but their looks, and never changes a world."""

    def __init__(self, worlds: Worlds, mode: str, size: tuple[int, int] = (64, 64)) -> None:
        self.worlds = worlds
        self.size = frame_size(size)
        self.space = observation_space(mode, self.size)
        self.mode = observation.mode_of(self.space)
        self._privileged = self.mode in ("state", "both")
        self._grid = GRID_SIZE if "blocks" in self.space.spaces else 0
        images = [key for key in ("depth", "ids", "pov") if key in self.space.spaces]
        self._images = [(key, self.space[key].shape or (), self.space[key].dtype) for key in images]
        self._styles = Styles(worlds.count)
        self._events = list(observation.slices(observation.EVENTS).items())
        self._shorts = list(observation.slices(observation.SHORTS).items())
        self._singles = [
            part for part in observation.slices(observation.SINGLES).items() if part[0] in self.space.spaces
        ]

        if self.mode == "visible":
            begin_aside(visible.perceive)
        elif "pov" in self.space.spaces:
            begin_aside(colour_frame.draw)

    def set_look(self, i: int, look: Look) -> None:
        """Draw world i with this look from now on. Threads may set separate worlds at once."""
        self._styles.set(i, look)

    def look_of(self, i: int) -> Look:
        """The look that world i is drawn with."""
        return self._styles.looks[i]

    def observe(self, i: int = 0, player: int = 0) -> dict[str, np.ndarray]:
        """One player's observation, in new arrays."""
        players = self.worlds.players
        if not (0 <= i < self.worlds.count and 0 <= player < players):
            raise IndexError(f"there is no player {player} of world {i}")
        pos = np.empty(3)
        shorts = np.empty(SHORTS, np.int16)
        singles = np.empty(SINGLES, np.float32)
        events = np.empty(EVENTS, np.int32)
        grid = np.empty(self._grid, np.int16)
        row = i * players + player
        obs: dict[str, np.ndarray] = {"pos": pos}
        for key, part in self._shorts:
            obs[key] = shorts[part]
        for key, part in self._singles:
            obs[key] = singles[part]
        for key, part in self._events:
            obs[key] = events[part]
        if self._grid:
            obs["blocks"] = grid
        for key, shape, dtype in self._images:
            obs[key] = np.empty(shape, dtype)
        self._write((players, row, row + 1, row), (pos, shorts, singles, events, grid), obs)
        return obs

    def allocate(self) -> Batch:
        """New arrays for `fill`. Row `i * players + p` is player p of world i."""
        rows = self.worlds.count * self.worlds.players
        pos = np.empty((rows, 3))
        grid = np.empty((rows, self._grid), np.int16)
        shorts = np.empty((rows, SHORTS), np.int16)
        singles = np.empty((rows, SINGLES), np.float32)
        events = np.empty((rows, EVENTS), np.int32)
        batch = Batch(pos=pos)
        batch.update({key: shorts[:, part] for key, part in self._shorts})
        batch.update({key: singles[:, part] for key, part in self._singles})
        batch.update({key: events[:, part] for key, part in self._events})
        batch.update(self._new_images(rows))
        if self._grid:
            batch["blocks"] = grid
        batch.buffers = pos.ravel(), shorts.ravel(), singles.ravel(), events.ravel(), grid.ravel()
        return batch

    def _new_images(self, rows: int) -> dict[str, np.ndarray]:
        return {key: np.empty((rows, *shape), dtype) for key, shape, dtype in self._images}

    def fill(self, batch: Batch, first: int = 0, last: int | None = None) -> None:
        """Observe worlds `first` to `last` (excluded) into a batch. Threads may fill separate ranges at once."""
        players = self.worlds.players
        last = self.worlds.count if last is None else last
        if not 0 <= first <= last <= min(self.worlds.count, len(batch["pos"]) // players):
            raise IndexError(f"there are no worlds {first} to {last}")
        self._write((players, first * players, last * players, 0), batch.buffers, batch)

    def finish(self, batch: Batch) -> None:
        """After every world has been filled."""

    def wait(self) -> None:
        """Until the last batch is drawn."""

    def _write(self, span: tuple[int, int, int, int], buffers: Buffers, obs: dict[str, np.ndarray]) -> None:
        data = self.worlds.data
        (pos, shorts, singles, events, grid) = buffers
        sense(data, span, pos, shorts, singles, events, grid, self._privileged)
        if self.mode == "visible":
            scratch = visible.new_scratch(self.size)
            images = obs["ids"].ravel().view(np.uint8), obs["depth"].ravel()
            visible.perceive(data, span, self.size, scratch, singles, grid, images)
        elif "pov" in obs:
            frames = obs["pov"].reshape(-1, *self.size, 3)
            players, first, last, _ = span
            styles = self._styles.rows(first // players, -(-last // players))
            colour_frame.draw(data, span, styles, colour_frame.new_scratch(self.size), frames, 0.0)
