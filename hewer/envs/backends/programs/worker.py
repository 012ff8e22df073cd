"""Runs MineRL or MineStudio for Hewer, under their own interpreter. It imports nothing of Hewer's.

It must run on Python 3.7. Whatever the flavour, each answer has the same keys, in the game's own names and units.
"""

from __future__ import annotations

import glob
import importlib.util
import json
import os
import struct
import sys
import tempfile
from typing import Any, BinaryIO

SIZE = (640, 360)
STATISTICS = ("mine_block", "use_item", "kill_entity")
VOXELS = [-16, 17, -8, 9, -16, 17]
MOBS = [-32, 33, -32, 33, -32, 33]


def flavour() -> str | None:
    """Found without importing the game, which is slow and may want a display."""
    if importlib.util.find_spec("minestudio"):
        return "minestudio"
    found = importlib.util.find_spec("minerl")
    if not found or not found.origin:
        return None
    newer = os.path.join(os.path.dirname(found.origin), "herobraine", "env_specs", "human_survival_specs.py")
    return "1.0" if os.path.exists(newer) else "0.4"


class Refusal(Exception):
    """Something that the user must install. Trying again would not help."""


def engine_folder() -> str:
    return os.environ.get("MINESTUDIO_DIR") or os.path.join(tempfile.gettempdir(), "MineStudio")


def no_engine() -> str:
    return (
        f"MineStudio has no engine in {engine_folder()}; set MINESTUDIO_DIR to a folder that will last, "
        f"and download it with `{sys.executable} -m minestudio.simulator.entry -y`"
    )


def lacking(kind: str | None) -> str | None:
    jars = os.path.join(glob.escape(engine_folder()), "engine", "build", "libs", "*.jar")
    return no_engine() if kind == "minestudio" and not glob.glob(jars) else None


def _counts(table: Any) -> dict[str, int]:
    return {name: int(count) for name, count in table.items() if count and name != "air"}


def _statistics(obs: Any) -> dict[str, dict[str, int]]:
    """The game's running statistics, by block, item or mob."""
    return {name: _counts(obs[name]) for name in STATISTICS}


class MineRL10:
    """MineRL 1.0. Its specs make their handlers again at each reset, so the start can change between episodes."""

    def __init__(self, start: dict[str, Any]) -> None:
        self.start = start
        self.env = self.spec(importlib.import_module("minerl.herobraine.hero.handlers")).make()

    def start_handlers(self, handlers: Any) -> list[Any]:
        start = self.start
        found = [handlers.SimpleInventoryAgentStart(start["inventory"])] if start["inventory"] else []
        return found + ([handlers.AgentStartPlacement(*start["pos"], *start["look"])] if start["pos"] else [])

    def spec(self, handlers: Any) -> Any:
        from minerl.herobraine.env_specs.human_survival_specs import HumanSurvival

        game = self

        class Spec(HumanSurvival):
            def create_agent_start(self) -> list[Any]:
                forest = [handlers.PreferredSpawnBiome("forest")] if game.start["wooded"] else []
                # Without DoneOnDeath, the game can respawn a dead player before any step has seen it dead.
                return super().create_agent_start() + game.start_handlers(handlers) + forest + [handlers.DoneOnDeath()]

        return Spec(resolution=list(SIZE), fov_range=[70, 70], gamma_range=[2, 2], guiscale_range=[1, 1])

    def reset(self, seed: int) -> tuple[dict[str, Any], Any]:
        self.env.seed(seed)  # each reset clears it
        return self.report(self.env.reset(), {})

    def action(self, wanted: dict[str, Any]) -> dict[str, Any]:
        import numpy

        action = self.env.action_space.no_op()
        action.update({key: value for key, value in wanted.items() if key in action})
        action["camera"] = numpy.array(wanted["camera"], numpy.float32)
        return dict(action)

    def play(self, wanted: dict[str, Any]) -> tuple[Any, bool, dict[str, Any]]:
        obs, _, done, info = self.env.step(self.action(wanted))
        return obs, done, info

    def step(self, wanted: dict[str, Any]) -> tuple[dict[str, Any], Any]:
        obs, done, info = self.play(wanted)
        if "error" in info:
            # The observation is then a random sample of the space, with a full inventory.
            raise RuntimeError(str(info["error"]))
        report, frame = self.report(obs, info)
        return {**report, "done": bool(done)}, frame

    def report(self, obs: Any, info: dict[str, Any]) -> tuple[dict[str, Any], Any]:
        place = obs["location_stats"]
        life = obs["life_stats"]
        return {
            "pos": [float(place[axis]) for axis in ("xpos", "ypos", "zpos")],
            "look": [float(place["yaw"]), float(place["pitch"])],
            "vitals": [float(life["life"]) * bool(life["is_alive"]), int(life["food"]), int(life["air"])],
            "menu": bool(info.get("isGuiOpen", False)),
            "counts": _counts(obs["inventory"]),
            **_statistics(obs),
        }, obs["pov"]


class MineRL04(MineRL10):
    """MineRL 0.4: ObtainDiamond's actions, with every item, the place and the vitals, and no ending but death."""

    def spec(self, handlers: Any) -> Any:
        from minerl.herobraine.env_specs.obtain_specs import ObtainDiamond
        from minerl.herobraine.env_specs.treechop_specs import TREECHOP_WORLD_GENERATOR_OPTIONS

        game = self
        inventory = handlers.FlatInventoryObservation

        class Spec(ObtainDiamond):
            def create_observables(self) -> list[Any]:
                # Its own inventory holds 18 items, and no diamond.
                kept = [one for one in super().create_observables() if not isinstance(one, inventory)]
                more = [handlers.ObservationFromCurrentLocation(), handlers.ObservationFromLifeStats()]
                more += [handlers.ObserveFromFullStats(name) for name in STATISTICS]
                return [*kept, inventory(game.start["old_items"]), *more]

            def create_agent_start(self) -> list[Any]:
                return game.start_handlers(handlers)

            def create_agent_handlers(self) -> list[Any]:
                return []

            def create_server_quit_producers(self) -> list[Any]:
                return [handlers.ServerQuitWhenAnyAgentFinishes()]

            def create_server_world_generators(self) -> list[Any]:
                forest = {"generator_options": TREECHOP_WORLD_GENERATOR_OPTIONS} if game.start["wooded"] else {}
                return [handlers.DefaultWorldGenerator(force_reset=True, **forest)]

            def create_server_initial_conditions(self) -> list[Any]:
                time = handlers.TimeInitialCondition(allow_passage_of_time=True, start_time=game.start["time"])
                return [time, handlers.SpawningInitialCondition(allow_spawning=game.start["mobs"])]

        return Spec(dense=False, resolution=SIZE)


class MineStudio(MineRL10):
    """MineStudio, which takes its start when it is made."""

    def __init__(self, start: dict[str, Any]) -> None:
        from minestudio.simulator import MinecraftSim
        from minestudio.simulator.minerl.herobraine.hero.handlers import DoneOnDeath

        self.start = start
        biome = "forest" if start["wooded"] else None
        inventory = dict(enumerate(start["inventory"]))
        try:
            self.sim = MinecraftSim(
                action_type="env", render_size=SIZE, inventory=inventory, preferred_spawn_biome=biome, callbacks=[]
            )
        except EOFError:  # it has asked whether to download its engine
            raise Refusal(no_engine()) from None
        self.env = self.sim.env
        usual = self.env.task.create_agent_start
        self.env.task.create_agent_start = lambda: [*usual(), DoneOnDeath()]

    def reset(self, seed: int) -> tuple[dict[str, Any], Any]:
        self.env.seed(seed)
        self.sim.reset()
        return self.step({"camera": [0, 0]})  # blocks come only in answer to a step

    def play(self, wanted: dict[str, Any]) -> tuple[Any, bool, dict[str, Any]]:
        action = self.action(wanted)
        for query, box in (("voxels", VOXELS), ("mobs", MOBS)):
            action.pop(query, None)
            if self.start["blocks"]:
                action[query] = box
        _, _, done, _, info = self.sim.step(action)
        return info, done, info

    def report(self, obs: Any, info: dict[str, Any]) -> tuple[dict[str, Any], Any]:
        place = info["player_pos"]
        slots = info["inventory"]
        report = {
            "pos": [float(place[axis]) for axis in "xyz"],
            "look": [float(place["yaw"]), float(place["pitch"])],
            "vitals": [float(info["health"]), int(info["food_level"]), 300],
            "menu": bool(info["is_gui_open"]),
            "slots": [[str(slots[n]["type"]), int(slots[n]["quantity"])] if n in slots else None for n in range(36)],
            **_statistics(info),
        }
        if self.start["blocks"]:
            report["voxels"] = [[str(one["type"]), *(int(one[axis]) for axis in "xyz")] for one in info["voxels"]]
            report["mobs"] = [[str(one["name"]), *(float(one[axis]) for axis in "xyz")] for one in info["mobs"]]
        return report, info["pov"]


def answer(out: BinaryIO, message: dict[str, Any], frame: Any = None) -> None:
    raw = b"" if frame is None else frame.tobytes()
    text = json.dumps(message if frame is None else {**message, "shape": frame.shape}).encode()
    out.write(struct.pack("<II", len(text), len(raw)) + text + raw)
    out.flush()


def main() -> None:
    # The game prints as it likes and may ask questions, so the pipe is moved out of its way.
    source = os.fdopen(os.dup(0), "rb")
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    kind = flavour()
    game = None
    answer(out, {"flavour": kind, "python": sys.version.split()[0], "lacking": lacking(kind)})
    for lengths in iter(lambda: source.read(8), b""):
        request = json.loads(source.read(sum(struct.unpack("<II", lengths))))
        try:
            if "start" in request:
                game = game or {"1.0": MineRL10, "0.4": MineRL04, "minestudio": MineStudio}[kind or ""](
                    request["start"]
                )
                game.start = request["start"]
                answer(out, *game.reset(request["seed"]))
            elif game:
                answer(out, *game.step(request["action"]))
        except Refusal as refusal:
            answer(out, {"refusal": str(refusal)})
        except Exception as error:
            answer(out, {"error": f"{type(error).__name__}: {error}"})
    if game:
        game.env.close()


if __name__ == "__main__":
    main()
