"""What a language model is told and may call. Planners, envs and servers that speak to a model all go through this."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np

from hewer.core.blocks import NAMES, UNKNOWN
from hewer.core.errors import HewerError, choose
from hewer.core.mission import Mission
from hewer.core.observation import MODES
from hewer.core.options import OPTIONS, STANDARD_OPTIONS, Option, Outcome, Use, option_names
from hewer.core.percept import Percept
from hewer.text import calls, schemas
from hewer.text.calls import Done, Observe
from hewer.text.changes import Changes
from hewer.text.frames import frame_of
from hewer.text.memory import Memory
from hewer.text.queries import QUERIES, AtPixel, Query
from hewer.text.state import open_container, state_text
from hewer.text.words import in_detail

VERSION = 1
"""Goes up whenever the same episode would be told in other words, or offer other tools."""

_RULES = (
    "You control a player in Minecraft. Meet the goal by making calls. "
    "The episode ends by itself when the goal is met.\n"
    "An option acts in the world and takes time, in ticks of 1/20 s. A query only answers, and takes none.\n"
    "An option finds its own way to its target, and may dig or place blocks to get there. To forbid that, set its "
    'spare to the blocks that must not be broken, or to ["all"].\n'
    "When a monster comes near, your reflexes may take over to fight or flee, and the option then goes on.\n"
    "A place is a cell (x, y, z): east is +x, up is +y, south is +z. Yours is the cell of your feet, "
    "so the ground is at y-1. Only go_to takes a point: to stand in a cell, go within 0.5 of (x+0.5, y, z+0.5).\n"
    "Yaw 0 faces south, 90 west, 180 north and -90 east. Pitch 90 is straight down."
)
_AROUND = "You see every block within 16 (8 up and down), even through walls, and entities within 32."
_SIGHT = {
    "state": _AROUND,
    "both": _AROUND,
    "visible": "You know only what has been in front of your eyes. Call look to turn and see more.",
    "pixels": "You are told of no blocks or entities but those that you dig or place. Call look to turn.",
}
_PIXEL = {
    "type": "array",
    "items": {"type": "integer"},
    "description": "The target as [column, row] of the latest image, in place of its coordinates or id.",
}
_ENDINGS = {"succeeded": "succeeded in", "failed": "failed after", "timed_out": "timed out after"}
_LONGEST_REFUSAL = 500
_LONGEST_CALL = 160
"""The characters of an option that are repeated in its outcome."""


def _brief(option: object) -> str:
    text = str(option)
    return text if len(text) <= _LONGEST_CALL else f"{text[:_LONGEST_CALL]}...)"


class TextInterface:
    """The tools, the instructions and the state of one player, with the memory that its queries answer from.

    Call `reset` with each mission, and `observe` on every tick. A planner does that from `Planner.on_tick`.

    Args:
        mode: The env's observation mode.
        options: The names of the options to offer.
        images: Whether the model is shown each frame, and so may point at its pixels.
        cannot: Says why the controller could never do an option, as `Planner.cannot` does.
    """

    def __init__(
        self,
        mode: str,
        options: Iterable[str] = STANDARD_OPTIONS,
        images: bool = False,
        cannot: Callable[[Option], str | None] = lambda _: None,
    ) -> None:
        self.mode = choose("observation mode", mode, MODES)
        if images and self.mode == "state":
            raise HewerError("images need obs to be visible, pixels or both, and this env gives state")
        self.images = images
        self._cannot = cannot
        self._queries: dict[str, type[Query]] = {Observe.name: Observe, **QUERIES}
        if images:
            self._queries[AtPixel.name] = AtPixel
        self._queries[Done.name] = Done
        # The order is the registry's, so that the prompt does not depend on what was imported first.
        offered = option_names(options)
        self._tools = {name: schemas.tool(name, OPTIONS[name]) for name in OPTIONS if name in offered}
        if clash := self._tools.keys() & self._queries.keys():
            raise HewerError(f"the option {min(clash)} has the name of a query; rename it")
        for tool in self._tools.values():
            if images and calls.takes_pixel(tool):
                parameters = tool["parameters"]
                parameters["properties"]["pixel"] = dict(_PIXEL)
                parameters["required"] = [name for name in parameters["required"] if name not in ("x", "y", "z", "id")]
        self._tools |= {name: schemas.tool(name, kind) for name, kind in self._queries.items()}
        self.reset(Mission("", "", (0, 0, 0)))

    def reset(self, mission: Mission) -> None:
        """Forget the last episode."""
        self.mission = mission
        self.memory = Memory()
        self._changes: Changes | None = None
        self._counts: Counter[str] = Counter()

    def observe(self, now: Percept) -> None:
        """Take in one tick."""
        self.memory.observe(now)
        self._changes = self._changes or Changes(now)
        self._changes.observe(now)

    @property
    def tools(self) -> list[dict[str, Any]]:
        """Every option, every query and `done`, each as `name`, `description` and a JSON schema of `parameters`."""
        return deepcopy(list(self._tools.values()))

    def instructions(self, with_tools: bool = False) -> str:
        """The system prompt. It is the same in every episode.

        Args:
            with_tools: Add how to write a call, and a line for each tool, for a model that is not given `tools`.
        """
        lines = [_RULES, _SIGHT[self.mode]]
        if self.images:
            lines.append("An image shows your view. A call may name its target by pixel, counting from the top left.")
        if with_tools:
            lines.append(
                f"Reply with one call as JSON, such as {calls.EXAMPLE}, or with a list of up to "
                f"{calls.MAX_CALLS_A_TURN} calls, which are made in order until one fails."
            )
            for heading, is_query in (("Options:", False), ("Queries:", True)):
                tools = [tool for name, tool in self._tools.items() if (name in self._queries) == is_query]
                lines += [heading, *(f"- {schemas.signature(tool)}" for tool in tools)]
        return "\n".join(lines)

    def state(self, with_goal: bool = True) -> str:
        """The goal, the time, the player, its inventory, and the entities and notable blocks around it."""
        state = state_text(self.memory, self.mission)
        return f"Goal: {self.mission.text}\n{state}" if with_goal else state

    def frame(self) -> np.ndarray | None:
        """The latest image, as height by width by RGB, or None if images are off."""
        return frame_of(self.memory.now) if self.images else None

    def read(self, request: Mapping[str, Any]) -> Option | Query:
        """What one of `calls_in` asks for: an option that can start now, a query, or `Done`.

        Raises:
            HewerError: If it is a bad call. The message is one line, worded for the model.
        """
        with self._counting_refusals():
            name = choose("option or query", request.get("option"), self._tools)
            tool = self._tools[name]
            arguments = calls.arguments_meant(request, tool)
            if name in self._queries:
                return self._queries[name].from_arguments(arguments)
            if "pixel" in arguments and "pixel" in tool["parameters"]["properties"]:
                pixel = arguments.pop("pixel")
                arguments |= calls.target_at(pixel, tool, self.memory)
            option = OPTIONS[name].from_arguments(arguments)
            if reason := self._cannot(option) or option.failed_precondition(self.memory.now, self.mission):
                raise HewerError(f"{_brief(option)} cannot start: {reason}")
            return option

    def calls_in(self, turn: Any) -> list[dict[str, Any]]:
        """The calls of one turn, as `hewer.text.calls_in` reads them. A turn that cannot be read is a bad call."""
        with self._counting_refusals():
            return calls.calls_in(turn)

    def answer(self, query: Query) -> str:
        """A query's answer. It is counted, and takes no ticks.

        Raises:
            HewerError: If it asks for too much, or for a pixel that the observations do not explain.
        """
        with self._counting_refusals():
            text = self.state() if isinstance(query, Observe) else query.text(self.memory)
        self._counts["queries"] += 1
        return text

    def report(self, outcome: Outcome) -> str:
        """How an option ended, and all that has changed since the last report."""
        ending = _ENDINGS.get(outcome.status, "was interrupted after")
        reason = f": {outcome.reason}" if outcome.reason else ""
        changes = self._changes.sentences() if self._changes else []
        if self._changes and self._changes.used_container:
            changes += open_container(self.memory)
        changes += self._block_used(outcome.option)
        self._changes = Changes(self.memory.now)
        return " ".join([f"{_brief(outcome.option)} {ending} {outcome.ticks} ticks{reason}.", *changes])

    def _block_used(self, option: Option) -> list[str]:
        """What has become of the cell that `use` named, since no dig or placing tells of a door, soil or a crop."""
        now = self.memory.now
        if not (isinstance(option, Use) and option.cell and "blocks" in now.obs):
            return []
        state = now.block(*option.cell)
        if state == UNKNOWN or NAMES[state] in ("chest", "furnace"):
            return []
        return [f"{option.cell} is now {in_detail(state)}."]

    def metrics(self) -> dict[str, float]:
        """How many queries have been answered in this episode, and how many calls were refused."""
        return {"queries": self._counts["queries"], "bad_calls": self._counts["bad_calls"]}

    @contextmanager
    def _counting_refusals(self) -> Iterator[None]:
        try:
            yield
        except HewerError as error:
            self._counts["bad_calls"] += 1
            # A message may quote what the model sent, which could be of any length.
            raise HewerError(" ".join(str(error).split())[:_LONGEST_REFUSAL]) from None
