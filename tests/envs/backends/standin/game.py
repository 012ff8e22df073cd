"""A stand-in for MineRL, for the old interpreter. It has MineRL's spaces, its old gym API and its known failures.

It is no game: the world is a plain, and holding attack for ten ticks gives a log. The seed's last two digits choose a
failure, which comes on the twentieth step.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import OrderedDict
from pathlib import Path

import gym
import numpy as np

ITEMS = json.loads((Path(__file__).parents[3] / "reference/items.json").read_text())["items"]
MOVES = ["forward", "back", "left", "right", "jump", "sneak", "sprint", "attack"]
HOTBAR = [f"hotbar.{n}" for n in range(1, 10)]
TOOLS = [f"{tier}_{tool}" for tier in ("wooden", "stone", "iron") for tool in ("axe", "pickaxe")]
OLD_ITEMS = ["dirt", "coal", "torch", "log", "planks", "stick", "crafting_table", "stone", "cobblestone", "furnace"]
OLD_ITEMS += ["iron_ore", "iron_ingot", *TOOLS]
WORDS = {
    "place": ["dirt", "stone", "cobblestone", "crafting_table", "furnace", "torch"],
    "equip": ["air", *TOOLS],
    "craft": ["torch", "stick", "planks", "crafting_table"],
    "nearbyCraft": [*TOOLS, "furnace"],
    "nearbySmelt": ["iron_ingot", "coal"],
}
FAILURES = {91: "error", 92: "type error", 93: "hang", 94: "crash", 95: "death", 96: "no reset", 97: "no first reset"}
FAILURES.update({98: "respawn", 99: "finds"})
FINDS = [("diamond", 0, 1), ("log2", 1, 2), ("sand", 0, 3), ("coal", 1, 4), ("stone", 1, 5), ("dye", 4, 6)]
"""In 0.4's terms: a name, a number and how many."""


class Enum(gym.spaces.Discrete):
    def __init__(self, words):
        super().__init__(len(words) + 1)
        self.words = ["none", *words]

    def contains(self, word):
        return word in self.words


class Actions(gym.spaces.Dict):
    def no_op(self):
        nothing = {Enum: lambda _: "none", gym.spaces.Box: lambda box: np.zeros(box.shape, box.dtype)}
        return OrderedDict((key, nothing.get(type(part), lambda _: 0)(part)) for key, part in self.spaces.items())


def scalars(names, high=2304, dtype=np.int32, low=0):
    return gym.spaces.Dict({name: gym.spaces.Box(low, high, (), dtype) for name in names})


class Handler:
    def __init__(self, *args, **kwargs):
        self.args, self.kwargs = args, kwargs


HANDLERS = [
    "SimpleInventoryAgentStart",
    "AgentStartPlacement",
    "ServerQuitWhenAnyAgentFinishes",
    "TimeInitialCondition",
]
HANDLERS += ["DefaultWorldGenerator", "SpawningInitialCondition", "ObservationFromCurrentLocation"]
HANDLERS += ["ObservationFromLifeStats", "FlatInventoryObservation", "ObserveFromFullStats"]
TALLIES = ["mine_block", "use_item", "kill_entity"]
KINDS = {name: type(name, (Handler,), {}) for name in (*HANDLERS, "PreferredSpawnBiome", "DoneOnDeath")}


def handlers(*more):
    return {name: KINDS[name] for name in (*HANDLERS, *more)}


class Spec:
    def create_observables(self):
        return []

    def create_agent_start(self):
        return []

    def make(self):
        return Game(self)


class HumanSurvival(Spec):
    flavour, start = "1.0", ()

    def __init__(self, resolution=(640, 360), guiscale_range=None, gamma_range=None, fov_range=None):
        self.size = tuple(resolution)


class ObtainDiamond(Spec):
    flavour = "0.4"

    def __init__(self, dense, resolution=(64, 64)):
        self.size = tuple(resolution)

    def create_observables(self):
        return [KINDS["FlatInventoryObservation"](OLD_ITEMS)]


class Game(gym.Env):
    def __init__(self, spec):
        self.task, self.old, self._seed, self.java = spec, spec.flavour == "0.4", None, None
        keys = {"1.0": ["use", "drop", "inventory", "pickItem", "swapHands", "ESC", *HOTBAR], "0.4": []}
        keys["minestudio"] = ["use", "inventory", "pickItem", *HOTBAR]
        actions = {key: gym.spaces.Discrete(2) for key in MOVES + keys[spec.flavour]}
        actions.update({key: Enum(words) for key, words in WORDS.items() if self.old})
        queries = ("voxels", "mobs") if spec.flavour == "minestudio" else ()
        actions.update({key: gym.spaces.Box(-50, 50, (6,), np.int32) for key in queries})
        self.action_space = Actions({**actions, "camera": gym.spaces.Box(-180, 180, (2,), np.float32)})
        seen = {"pov": gym.spaces.Box(0, 255, (*spec.size[::-1], 3), np.uint8)}
        added = {type(handler).__name__: handler.args for handler in spec.create_observables()}
        kinds = [(type(handler).__name__, handler.args) for handler in spec.create_observables()]
        assert [name for name, _ in kinds].count("FlatInventoryObservation") == self.old
        self.tallies = [args[0] for name, args in kinds if name == "ObserveFromFullStats"] if self.old else TALLIES
        seen["inventory"] = scalars(added["FlatInventoryObservation"][0] if self.old else ITEMS)
        if not self.old or {"ObservationFromCurrentLocation", "ObservationFromLifeStats"} <= added.keys():
            seen["location_stats"] = scalars(["xpos", "ypos", "zpos", "yaw", "pitch"], 640_000, np.float64, -640_000)
            seen["life_stats"] = scalars(["life", "food", "saturation", "air", "xp", "score", "is_alive"], 300)
        self.observation_space = gym.spaces.Dict({**seen, **{name: scalars(ITEMS) for name in self.tallies}})

    def seed(self, seed=None):
        assert isinstance(seed, int) or seed is None
        self._seed = seed

    def note(self, **event):
        with open(os.environ["STANDIN_LOG"], "a") as log:
            print(json.dumps(event), file=log)

    def reset(self):
        print("The game talks on stdout.", flush=True)
        if self.java is None:
            # As MineRL does, in a session of its own.
            self.java = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
            self.note(java=self.java.pid)
        self.note(seed=self._seed)
        self.failure, self._seed = FAILURES.get((self._seed or 0) % 100), None
        launches = Path(os.environ["STANDIN_LOG"]).read_text().count("java")
        if self.failure == "no reset" or (self.failure == "no first reset" and launches == 1):
            raise ConnectionResetError("the game did not answer")
        start = {type(handler).__name__: handler.args for handler in self.task.create_agent_start()}
        *self.pos, self.yaw, self.pitch = start.get("AgentStartPlacement", (100.5, 64.0, -200.5, 350.0, 0.0))
        given = start.get("SimpleInventoryAgentStart", [self.task.start if not self.old else []])[0]
        self.held = {self.named(stack["type"], stack.get("metadata", 0)): stack["quantity"] for stack in given}
        self.done_on_death = self.old or "DoneOnDeath" in start
        self.dead = False
        self.steps, self.swings, self.mined, self.done = 0, 0, 0, False
        return self.observe()

    def named(self, name, number=0):
        """0.4 lists an item by its name, or by its name and number."""
        return f"{name}#{number}" if f"{name}#{number}" in self.items else name

    def observe(self):
        pov = np.full(self.observation_space["pov"].shape, 200, np.uint8)
        rise = math.tan(math.radians(min(max(self.pitch, -89), 89))) / math.tan(math.radians(65 if self.old else 35))
        pov[max(round(len(pov) * (1 - rise) / 2), 0) :] = 60
        obs = {"pov": pov, "inventory": {name: np.array(self.held.get(name, 0)) for name in self.items}}
        if "location_stats" in self.observation_space.spaces:
            place = zip(("xpos", "ypos", "zpos", "yaw", "pitch"), (*self.pos, self.yaw, self.pitch))  # noqa: B905
            obs["location_stats"] = {key: np.array(value) for key, value in place}
            life = {"life": 20 * (not self.dead), "food": 20, "air": 300, "is_alive": not self.dead}
            obs["life_stats"] = {key: np.array(value) for key, value in life.items()}
        if not self.old:
            obs["inventory"]["air"] = np.array(36 - len(self.held))
        found = int(self.failure == "finds" and self.steps >= 20)
        counted = {"mine_block": {"log" if self.old else "oak_log": self.mined}, "kill_entity": {"husk": 2 * found}}
        counted["use_item"] = {"cobblestone": found, "iron_axe": self.mined}
        obs.update({name: {key: np.array(n) for key, n in counted[name].items()} for name in self.tallies})
        return obs

    @property
    def items(self):
        return self.observation_space["inventory"].spaces

    def failed(self):
        self.done = True
        return self.observation_space.sample(), 0, True, {"error": "Connection timed out!"}

    def step(self, action):
        if self.done:
            raise RuntimeError("Attempted to step an environment server with done=True")
        self.steps += 1
        for key, value in action.items():
            space = self.action_space[key]
            if type(space) is gym.spaces.Discrete and str(value) not in ("0", "1"):
                return self.failed()
            assert space.contains(np.array(value, space.dtype) if isinstance(space, gym.spaces.Box) else value), key
        pressed = {
            key: value for key, value in action.items() if isinstance(value, (int, str)) and value not in (0, "none")
        }
        self.note(action=pressed)
        failure = self.failure if self.steps == 20 else None
        if failure == "error":
            return self.failed()
        if failure == "type error":
            raise TypeError("not all arguments converted during string formatting")
        if failure == "hang":
            time.sleep(600)
        if failure == "crash":
            os._exit(9)
        self.done = self.dead = failure == "death"
        if failure == "respawn":  # the death screen has come and gone within the step
            self.pos, self.held, self.done = [0.5, 70.0, 0.5], {}, self.done_on_death
        if failure == "finds":
            self.held.update({self.named(name, number): count for name, number, count in FINDS})
        self.pitch, self.yaw = (
            min(max(self.pitch + float(action["camera"][0]), -90), 90),
            self.yaw + float(action["camera"][1]),
        )
        self.pos[0] -= 0.2 * action["forward"] * math.sin(math.radians(self.yaw))
        self.pos[2] += 0.2 * action["forward"] * math.cos(math.radians(self.yaw))
        self.swings = (self.swings + 1) * action["attack"]
        if self.swings == 10:
            log = self.named("log") if self.old else "oak_log"
            self.swings, self.mined, self.held[log] = 0, self.mined + 1, self.held.get(log, 0) + 1
        log, planks = self.named("log"), self.named("planks")
        if action.get("craft") == "planks" and self.held.get(log):
            self.held[log], self.held[planks] = self.held[log] - 1, self.held.get(planks, 0) + 4
        return self.observe(), 0, self.done, {} if self.old else {"isGuiOpen": False}

    def close(self):
        pass  # a game that is slow to close leaves its Java running


class MinecraftSim:
    def __init__(self, action_type, render_size, inventory, preferred_spawn_biome, callbacks):
        assert action_type == "env"
        folder = os.environ.get("MINESTUDIO_DIR") or os.path.join(tempfile.gettempdir(), "MineStudio")
        if not os.path.exists(os.path.join(folder, "engine", "build", "libs", "mcprec-6.13.jar")):
            input("Download the engine?")
        spec = HumanSurvival(render_size)
        spec.flavour, spec.start = "minestudio", list(inventory.values())
        self.env = spec.make()

    def reset(self):
        self.env.reset()
        return self.step(self.env.action_space.no_op())[::4]

    def step(self, action):
        obs, reward, done, info = self.env.step(action)
        env, info = self.env, {**info, **obs}
        info["inventory"] = {n: {"type": name, "quantity": count} for n, (name, count) in enumerate(env.held.items())}
        info["player_pos"] = dict(zip(("x", "y", "z", "yaw", "pitch"), (*env.pos, env.yaw, env.pitch)))  # noqa: B905
        info.update(health=obs["life_stats"]["life"], food_level=20, is_gui_open=False)
        if "voxels" in action:
            x0, x1, y0, _, z0, z1 = action["voxels"]
            floor = [(x, -1, z, "grass_block") for x in range(x0, x1) for z in range(z0, z1) if y0 < 0]
            odd = [(104 - math.floor(env.pos[0]), 0, -195 - math.floor(env.pos[2]), "bookshelf")]
            info["voxels"] = [{"x": x, "y": y, "z": z, "type": f"minecraft:{name}"} for x, y, z, name in floor + odd]
            info["mobs"] = [{"name": "Husk", "x": 30.0, "y": 0.0, "z": 0.0}]
        return {"image": obs["pov"]}, reward, done, done, info
