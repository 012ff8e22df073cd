"""`backend: mineflayer`: a player on a Java server, through the Node bridge. The world never waits for Python."""

import re
import secrets
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from hewer.core import action as keys
from hewer.core import blocks, items
from hewer.core.action import BUTTONS, VERBS, Action
from hewer.core.errors import HewerError, SetupError
from hewer.core.percept import Percept, flat_distance
from hewer.core.rules import DAY, HEIGHT, ITEM, ITEMS
from hewer.core.settings import between, checked, one_of
from hewer.envs.backends import game_names
from hewer.envs.backends.base import Backend, Ended
from hewer.envs.backends.bridge_install import BRIDGE, node_modules, program
from hewer.envs.backends.pipe import Broken, Pipe
from hewer.envs.backends.uses import UseDetector
from hewer.envs.tasks import Task
from hewer.world.mirror import Other
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import Setup
from hewer.world.state import CHUNK

_BY_COMMAND = ("inventory", "pos", "time")
_USED_IN_AIR = items.table(lambda name: name in ("bow", "shield") or name.endswith("bucket"), bool) | (items.FOOD > 0)
"""Items that are used in the air, and not on a block."""
_OPENS = {"chest": blocks.any_of("chest"), "furnace": blocks.any_of("furnace")}
_SWINGS = blocks.any_of("door", "oak_fence_gate", "oak_trapdoor", "white_bed")
_FURNACE_TAKES = {keys.SMELT: items.SMELTS_TO, keys.FUEL: items.BURNS}
"""What a furnace's slots are given. A server refuses anything else without a word, and mineflayer loses track of it."""
_COMMAND_TICKS = 200
"""Ticks that the server may take to carry out each command of a reset."""
_STARTUP_SECONDS = 20
"""Seconds more, for Node to start. Within them the bridge says itself what it is waiting for."""
_MOUSE_STEP = 0.15
_IDS = 2**23
_CHEST_SLOTS = 27
_FULL = 20


def _shown_id(real: int) -> int:
    """A server's ids grow without end, and an observation holds them as single floats."""
    return real % _IDS + 2


def _out_of_sight(y: float, on_ground: bool) -> str | None:
    """A server's world is taller than the mirror. An agent that stands outside the mirror would be shown only air."""
    if on_ground and not 0 < y <= HEIGHT:
        return f"the player stands at height {y:.0f}, and Hewer sees only the blocks from 0 to {HEIGHT - 1}"
    return None


def _number_as_text(value: Any) -> Any:
    """YAML reads a name such as 1234 as a number."""
    return str(value) if type(value) is int else value


def _version_as_text(value: Any) -> Any:
    """YAML reads the version 1.20 as the number 1.2. No version that mineflayer plays is as old as 1.2."""
    if isinstance(value, float):
        return f"{value:.2f}" if value in (1.1, 1.2) else str(value)
    return value


class Mineflayer(Backend):
    """A player on a Java server. Times are in seconds.

    Args:
        host: The server's address.
        port: The server's port.
        username: The player's name. Without one, each reset joins as a new player, at the spawn with nothing.
        version: The server's version of the game.
        auth: `offline`, or `microsoft` to sign in to the account that `username` names.
        operator: Whether each reset heals the player and sets the task's start, by commands.
        lease_ticks: Every key is released this many ticks after the last action.
        timeout: The silence after which the connection counts as lost.
    """

    name = "mineflayer"
    about = "a Java server, through mineflayer; any picture is Hewer's reconstruction"
    modes = ("pixels", "visible", "state", "both")
    events = frozenset({"mined", "placed", "killed", "used", "hurt"})
    live = True

    @checked
    def __init__(
        self,
        host: str = "127.0.0.1",
        port: Annotated[int, between(1, 65_535)] = 25565,
        username: Annotated[str | None, BeforeValidator(_number_as_text)] = None,
        version: Annotated[str, BeforeValidator(_version_as_text)] = "1.16.5",
        auth: Annotated[str, one_of("auth", ("offline", "microsoft"))] = "offline",
        operator: bool = False,
        lease_ticks: Annotated[int, between(1, 200)] = 4,
        timeout: Annotated[float, between(0.2, 3600)] = 30,
    ) -> None:
        super().__init__()
        if auth == "offline" and username is not None and not re.fullmatch(r"\w{1,16}", username, re.ASCII):
            raise HewerError(f"a username is 1 to 16 letters, digits or underscores, not {username!r:.40}")
        if auth == "microsoft" and not username:
            raise HewerError("auth: microsoft needs the account's username")
        if operator and not username:
            raise HewerError("operator: true needs a username that the server has made an operator, by /op NAME")
        self._settings = {"host": host.strip(), "port": port, "version": version, "auth": auth, "lease": lease_ticks}
        self._username = username
        self._operator = operator
        self._timeout = timeout
        self._sensor = Sensor(self.mirror.worlds, "state")
        self.pipe: Pipe | None = None
        self._real_ids: dict[int, int] = {}
        self._uses = UseDetector(self.mirror)

    def check(self, task: Task, given: Mapping[str, Any]) -> None:
        for key in given.keys() - {"yaw", "pitch"}:
            if key not in _BY_COMMAND:
                raise HewerError(f"the mineflayer backend cannot set {key} at a reset; set it up on the server")
            if not self._operator:
                raise HewerError(f"setting {key} takes commands; give the username of an operator, and operator: true")

    def begin(self, seed: int, task: Task, start: Mapping[str, Any]) -> None:
        if not self._username:
            self.close()
        self._late_ticks = self._ticks = self._pressed = 0
        try:
            if self.pipe is None:
                self._join()
            self._set_up_start(start)
        except Ended as cause:
            self.close()
            raise SetupError("cannot play on {host}:{port}: ".format(**self._settings) + str(cause)) from None
        self._late_ticks = self._ticks = 0
        self._uses.forget()
        self.mirror.forget_events()
        self.mirror.record["tick"] = self.mirror.person["damage_taken"] = self.mirror.person["menu"] = 0

    def _join(self) -> None:
        self.username = self._username or f"Hewer_{secrets.token_hex(3)}"
        self._states = np.zeros(2**16, np.uint8)
        """Hewer's state for each of the game's that has been met."""
        self.mirror.clear()
        self.pipe = Pipe([program("node"), str(BRIDGE / "main.js")], {"NODE_PATH": str(node_modules())})
        self._exchange({"join": {**self._settings, "username": self.username, "patience": self._timeout}})

    def _settle(self, until: Callable[[], bool] = lambda: True) -> bool:
        """Wait a while for something, and for the player to stand. Returns whether it came."""
        for _ in range(_COMMAND_TICKS):
            self._exchange({"settle": True})
            if until() and (self.mirror.body["on_ground"] or self.mirror.body["wet"]):
                break
        return until()

    def _command(self, lines: list[str], done: Callable[[], bool], tries: int = 1) -> None:
        """Give commands, and see that they are carried out."""
        for _ in range(tries):
            self._exchange({"say": lines})
            if self._settle(done):
                return
        raise Ended(f"the server did not carry out {lines[0].split()[0]}; is {self.username} an operator?")

    def _command_start(self, start: Mapping[str, Any]) -> None:
        setup = Setup.parse(start)
        truth = self.mirror.worlds.truth()
        wanted = Counter[str]()
        for item, n in setup.inventory:
            wanted[ITEMS[item]] += n
        if self._carrying:
            self._command(["/clear @s"], lambda: not self._carrying)
        if wanted:
            self._command([f"/give @s {item} {n}" for item, n in wanted.items()], lambda: truth.inventory == wanted)
        if truth.health < _FULL or self.mirror.person["food"] < _FULL:  # from the episode before
            cures = [f"/effect give @s {effect} 1 10" for effect in ("instant_health", "saturation")]
            self._command(cures, lambda: min(truth.health, self.mirror.person["food"]) >= _FULL)
        if "time" in start:
            self._command([f"/time set {setup.time}"], lambda: (truth.time - setup.time) % DAY <= _COMMAND_TICKS)
        if pos := setup.pos:
            # A server that is still letting a player in may put it back at the spawn.
            there = "/teleport {:.2f} {:.2f} {:.2f}".format(*pos)
            self._command([there], lambda: flat_distance(truth.pos, pos) < 0.5, tries=2)

    def _set_up_start(self, start: Mapping[str, Any]) -> None:
        self._setup_note = "as the task sets it" if self._operator else "as found on the server"
        self._settle()
        if self._operator:
            self._command_start(start)
        truth = self.mirror.worlds.truth()
        self._wanted_look = [float(start.get(key, getattr(truth, key))) for key in ("yaw", "pitch")]
        self._exchange({"look": self._wanted_look, "hotbar": 0})

    def _mouse_targets(self, action: Action) -> dict[str, Any]:
        """What the two mouse buttons fall on. The crosshair is Hewer's, so it is the one that the controller saw."""
        now = Percept(self._sensor.observe())
        request: dict[str, Any] = {}
        aim = now.aim
        held = ITEM[now.held]
        target = {"entity": self._real_ids[aim.entity]} if aim.entity else {"cell": aim.cell, "face": aim.normal}
        if action.buttons & keys.ATTACK:
            request["attack"] = target if aim.entity or (aim.cell and items.DIG_RATE[held, aim.state]) else {}
        if action.buttons & keys.USE:
            self._uses.press(now)
            sneaking = action.buttons & keys.SNEAK
            opens = next((kind for kind, states in _OPENS.items() if states[aim.state] and not sneaking), None)
            in_air = _USED_IN_AIR[held] and not (opens or aim.entity or (_SWINGS[aim.state] and not sneaking))
            request["use"] = {"item": True} if in_air else target | {"opens": opens}
        return request

    def advance(self, action: Action) -> None:
        body = self.mirror.body
        person = self.mirror.person
        pressed = action.buttons & ~self._pressed
        self._pressed = action.buttons
        person["menu"] ^= bool(pressed & keys.INVENTORY)
        if person["menu"]:
            action = Action(0, 0, 0, *action[3:])
            pressed = 0
        # mineflayer rounds each turn to the mouse's step, so what is lost is added to the next.
        facing = np.array([body["yaw"], body["pitch"]])
        rounding = (self._wanted_look - facing + 180) % 360 - 180
        look = facing + np.array([action.yaw, action.pitch]) + np.where(abs(rounding) < _MOUSE_STEP, rounding, 0)
        self.mirror.move([body[axis] for axis in "xyz"], *look)
        self._wanted_look = [float(body["yaw"]), float(body["pitch"])]
        chosen = [n for n in range(items.HOTBAR) if action.buttons & keys.HOTBAR_1 << n]
        before = int(person["held"])
        held = person["held"] = chosen[-1] if chosen else before
        movement = [name for bit, name in enumerate(BUTTONS[1:8], 1) if action.buttons >> bit & 1]
        message: dict[str, Any] = {
            "keys": movement,
            "look": self._wanted_look,
            "hotbar": held,
            **self._mouse_targets(action),
        }
        if action.verb and action.item:
            if action.verb not in _FURNACE_TAKES or _FURNACE_TAKES[action.verb][action.item]:
                message["command"] = [VERBS[action.verb], ITEMS[action.item], action.amount]
        elif pressed & keys.DROP and person["slots"][held]["n"]:
            message["command"] = ["discard", ITEMS[person["slots"][held]["item"]], 1]
        if "command" in message or "attack" in message:
            self._uses.forget()
        holding = person["slots"][held]["item"]
        swung = pressed & keys.ATTACK
        self._exchange(message)
        fresh = swung or held != before or holding != person["slots"][person["held"]]["item"]
        person["charge"] = 0 if fresh else min(person["charge"] + 1, 100)

    def _exchange(self, message: Mapping[str, Any]) -> None:
        assert self.pipe
        self.pipe.send(message)
        try:
            frame, raw = self.pipe.receive(self._timeout + _STARTUP_SECONDS)
            while "sign_in" in frame:
                print(
                    f"hewer: {self.username} needs a Microsoft account. {frame['sign_in']}", file=sys.stderr, flush=True
                )
                frame, raw = self.pipe.receive(frame["seconds"] + self._timeout + _STARTUP_SECONDS)
        except Broken as cause:
            raise Ended(f"connection lost: {cause}") from None
        if "ended" in frame:
            raise Ended(" ".join(frame["ended"].split())[:200])
        self.fault = frame["fault"] or _out_of_sight(frame["pos"][1], on_ground=frame["flags"][0])
        self._late_ticks = self._late_ticks + frame["late"]
        self._ticks = self._ticks + frame["ticks"]
        self._copy_blocks(frame, raw)
        self._copy_player(frame)
        self._copy_entities(frame["entities"])
        self._copy_events(frame)

    def _copy_blocks(self, frame: Mapping[str, Any], raw: bytes) -> None:
        mirror = self.mirror
        states = self._states
        for real, name, properties, solid in frame["palette"]:
            states[real] = game_names.block_state(name, properties, solid)
        for x, z in frame["forget"]:
            mirror.set_chunk((x, z), None)
        for (x, z), chunk in zip(frame["chunks"], np.frombuffer(raw, "<u2").reshape(-1, CHUNK), strict=True):
            mirror.set_chunk((x, z), states[chunk])
        mirror.move(frame["pos"], *frame["look"])
        mirror.set_blocks(((x, y, z), int(states[state])) for x, y, z, state in frame["changes"])
        mirror.set_biome(game_names.biome_number(frame["biome"]))

    def _copy_events(self, frame: Mapping[str, Any]) -> None:
        if removed := frame["removed"]:
            self.mirror.note_dig(removed[:3], self._states[removed[3]])
        # A hoe changes a block too, and that is a use.
        if (placed := frame["placed"]) and items.PLACES[ITEM.get(placed[4], 0)]:
            self.mirror.note_placing(placed[:3], self._states[placed[3]])
        if (killed := frame["killed"]) and (kind := game_names.mob_kind(killed[1])):
            self.mirror.note_kill(kind, _shown_id(killed[0]))
        self._uses.watch(frame["opened"])

    def _copy_player(self, frame: Mapping[str, Any]) -> None:
        mirror = self.mirror
        body = self.mirror.body
        person = self.mirror.person
        mirror.record["tick"] = self._ticks
        mirror.record["time"] = frame["time"]
        body["health"], person["food"], person["air"] = frame["vitals"]
        body["on_ground"], body["wet"], body["burning"], person["asleep"] = frame["flags"]
        body["height"] = 1.5 if frame["sneaking"] else 1.8
        person["held"] = frame["held"]
        person["digging"], person["progress"] = frame["digging"] or (0, 0)
        self.cause_of_death = frame["death"] or "unknown"
        mirror.set_slots([game_names.stack_of(*slot or ()) for slot in frame["slots"]])
        self._carrying = any(frame["slots"])  # which counts items that Hewer does not know
        kind, slots, burn, cooked = frame["container"] or (None, (), 0, 0)
        if len(slots) > _CHEST_SLOTS:
            slots = [slot for slot in slots if slot]  # a double chest has more slots than an observation
        mirror.set_container(kind, [game_names.stack_of(*slot or ()) for slot in slots], burn, cooked)

    def _copy_entities(self, entities: list[list[Any]]) -> None:
        others = []
        self._real_ids = {}
        for real, name, pos, yaw, health, drop, charging in entities:
            item, amount, _ = game_names.stack_of(*drop or ())
            if (kind := game_names.mob_kind(name)) and (item or kind != "item"):
                others.append(Other(kind, _shown_id(real), tuple(pos), yaw, min(health, 1024), item, amount, charging))
                self._real_ids[others[-1].id] = real
        self.mirror.set_others(others)

    def info(self) -> dict[str, Any]:
        return {"late_ticks": self._late_ticks, "setup": self._setup_note}

    def close(self) -> None:
        if self.pipe:
            self.pipe.close()
        self.pipe = None
