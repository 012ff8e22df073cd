"""A real flying-squid server on loopback, and a scaled-down Harvest on it that the server itself judges."""

import json
import math
import os
import random
import socket
import subprocess
import threading
from itertools import count
from pathlib import Path
from typing import Any

import gymnasium as gym

import hewer
from hewer.envs.backends.bridge_install import node_modules, program
from hewer.eval.runner import Result, run_episode

GROUND = 5
"""The level of the feet on its flat world."""
LOGS, RADIUS = 4, 9


def box(a: tuple[int, int, int], b: tuple[int, int, int], block: str) -> dict[str, Any]:
    return {"from": list(map(min, a, b)), "to": list(map(max, a, b)), "block": block}


class NodeServer:
    """A game server in Node, which answers a test's requests through `control.js`."""

    def __init__(self, script: Path, modules: Path) -> None:
        self._lock = threading.Lock()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.process = subprocess.Popen(
                [program("node"), script, str(listener.getsockname()[1])],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                cwd=modules.parent,
                env=os.environ | {"NODE_PATH": str(modules)},
            )
            listener.settimeout(300)
            with listener.accept()[0] as link:
                self._line = link.makefile("rw")
        self.port = json.loads(self._line.readline())

    def ask(self, request: str, argument: Any) -> Any:
        with self._lock:
            print(json.dumps([request, argument]), file=self._line, flush=True)
            return json.loads(self._line.readline())

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        self._line.close()


class Squid(NodeServer):
    def __init__(self) -> None:
        folder, self._numbers = Path(__file__).parent, count()
        super().__init__(folder / "server.js", node_modules(folder))

    def backend(self, **settings: Any) -> dict[str, Any]:
        """For an operator who has not played before."""
        operator = {"username": f"Op{next(self._numbers)}", "operator": True}
        return {"kind": "mineflayer", "port": self.port, "timeout": 120, **operator, **settings}


def layout(seed: int, x: int, z: int) -> list[dict[str, Any]]:
    """Home is walled in but for one gap, by bricks, which Hewer does not know. Eight trees stand further out."""
    rng, y = random.Random(seed), GROUND
    half, (dx, dz), along = rng.randint(3, 5), rng.choice(((1, 0), (-1, 0), (0, 1), (0, -1))), rng.randint(-2, 1)
    boxes = [box((x - half, y, z - half), (x + half, y + 2, z + half), "bricks")]
    boxes.append(box((x - half + 1, y, z - half + 1), (x + half - 1, y + 2, z + half - 1), "air"))
    gap = [(x + dx * half + abs(dz) * (along + n), y + 2 * n, z + dz * half + abs(dx) * (along + n)) for n in (0, 1)]
    boxes.append(box(gap[0], gap[1], "air"))
    first = rng.uniform(0, math.tau)
    for n in range(8):
        angle, away, top = first + n * math.tau / 8, rng.uniform(16, 21), y + rng.randint(3, 5)
        i, k, wood = x + round(away * math.sin(angle)), z + round(away * math.cos(angle)), rng.choice(("oak", "birch"))
        boxes.append(box((i - 2, top - 1, k - 2), (i + 2, top, k + 2), f"{wood}_leaves"))
        boxes.append(box((i - 1, top + 1, k - 1), (i + 1, top + 1, k + 1), f"{wood}_leaves"))
        boxes.append(box((i, y, k), (i, top, k), f"{wood}_log"))
    return boxes


def harvest(squid: Squid, seed: int) -> tuple[bool, Result]:
    """Whether the server saw it done, and the episode as Hewer saw it."""
    x, z = 96 * (seed % 1000 + 1), 8
    squid.ask("build", layout(seed, x, z))
    home = [x + 0.5, GROUND, z + 0.5]
    settings: dict[str, Any] = {"logs": LOGS, "protect_radius": RADIUS, "max_ticks": 2400}
    with gym.make("hewer/Harvest-v0", obs="state", backend=squid.backend(), **settings) as env:
        agent = hewer.make_agent(env.observation_space, env.action_space)
        result = run_episode(env, agent, seed, {"pos": home, "inventory": {"iron_axe": 1}})
        seen = squid.ask("player", env.unwrapped.game.username)  # type: ignore[attr-defined]
    held = sum(n for item, n in seen["inventory"].items() if item.endswith("_log"))
    spared = all(math.hypot(i - x, k - z) > RADIUS and name != "bricks" for name, i, _, k in seen["dug"])
    # The server hears of the last step a moment after the bot has taken it.
    return held >= LOGS and spared and math.dist(seen["pos"], home) <= 2.5, result
