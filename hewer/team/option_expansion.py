"""Expands a choice into the options that it takes in a shared world, such as the walk to the right chest first."""

import math
from collections.abc import Generator
from dataclasses import replace

from hewer.core import blocks
from hewer.core.geometry import Cell
from hewer.core.mission import Mission
from hewer.core.options import Collect, Craft, Deposit, Explore, Give, GoTo, Option, Outcome, Place, Smelt, Withdraw
from hewer.core.options.building import Build
from hewer.core.percept import Percept, flat_distance
from hewer.core.rules import RECIPES, members
from hewer.lifelong.facts import STATIONS as STATION_NAMES
from hewer.planners.llm.state_text import STATIONS
from hewer.programs.queries import Queries
from hewer.team import sites
from hewer.team.blackboard import BASE_RADIUS, Blackboard
from hewer.team.roles import Role
from hewer.team.stash import CHEST
from hewer.team.supply import stations

Steps = Generator[Option, Outcome, Outcome]
_WHEAT = blocks.any_of("wheat")
_GOLDEN_ANGLE = 137.5


class OptionExpander:
    """Every option, whether a bot chose it or a skill called it, comes through `run`.

    The bot's planner keeps `now` up to date.
    """

    now: Percept

    def __init__(self, role: Role, blackboard: Blackboard) -> None:
        self._role = role
        self._blackboard = blackboard

    def failed(self, option: Option, reason: str) -> Outcome:
        return Outcome(option, "failed", reason, self.now.tick, 0)

    def run(self, option: Option) -> Steps:
        """Yields each option to carry out, is sent its outcome, and returns the outcome of the whole."""
        if reason := self._role.refusal(option):
            return self.failed(option, reason)
        if isinstance(option, Deposit | Withdraw):
            return (yield from self._at_the_stash(option))
        if isinstance(option, Give):
            return (yield from self._hand_over(option))
        if isinstance(option, Craft | Smelt):
            return (yield from self._at_a_station(option))
        if isinstance(option, Build) and option.blueprint == "house" and not option.cell:
            return (yield from self._house(option))
        if isinstance(option, Place) and option.item == "chest" and not option.cell and self._blackboard.stash.missing:
            return (yield from self._found_chest(option))
        if isinstance(option, Explore) and option.heading is None:
            progress = self._blackboard.progress
            progress["rounds"] = progress.get("rounds", 0) + 1
            option = replace(option, heading=progress["rounds"] * _GOLDEN_ANGLE % 360)
        if isinstance(option, Collect) and option.item == "wheat" and "field" in self._blackboard.places:
            yield from self._walk_to(self._blackboard.places["field"], 6)
        outcome = yield option
        if isinstance(option, GoTo) and self.now.in_water and (dry := sites.shore(self.now)):
            yield GoTo(*dry, 0.5)  # near enough to a point may still be in a pond beside it
        if isinstance(option, Place) and option.item == "torch" and outcome.status == "succeeded":
            self._blackboard.progress["lights"] = self._blackboard.progress.get("lights", 0) + 1
        return outcome

    def note_places(self, mission: Mission) -> None:
        """Note where the base's table and furnace are, and the field."""
        now = self.now
        blackboard = self._blackboard
        look = Queries(now, mission)
        for name in STATION_NAMES:
            cell = blackboard.places.get(name)
            if cell and now.block(*cell) != blocks.UNKNOWN and not STATIONS[name][now.block(*cell)]:
                del blackboard.places[name]
            elif not cell and (cell := look.find_block(name)) and math.dist(cell, blackboard.home) < BASE_RADIUS + 4:
                blackboard.places[name] = cell
        if "farm" in self._role.projects and now.shows(_WHEAT, 6):
            cell = look.find_block("wheat") or now.cell
            blackboard.places["field"] = cell
            blackboard.progress["tended"] = blackboard.tick
            blackboard.progress["ripeness"] = int(blocks.VARIANT[now.block(*cell)])

    def _walk_to(self, point: tuple[float, float, float], within: float) -> Generator[Option, Outcome, Outcome | None]:
        """Returns how the walk failed, if it did."""
        legs = [GoTo(point[0], None, point[2], 12)] if flat_distance(self.now.pos, point) > 24 else []
        for leg in [*legs, GoTo(*point, within)]:
            if math.dist(self.now.pos, point) > within and (outcome := (yield leg)).status != "succeeded":
                return outcome
        return None

    def _at_the_stash(self, option: Deposit | Withdraw) -> Steps:
        stash = self._blackboard.stash
        name = self._role.name
        cell: Cell | None = option.cell
        if cell:  # a chest that is named need not be the stash's
            item = option.item
            n = option.n
        elif isinstance(option, Withdraw):
            cell, item, n = stash.claim(name, option.item, option.n) or (None, "", 0)
        else:
            item = max(members(option.item), key=self.now.count)
            n = option.n
            cell = stash.room_for(item, n)
        if cell is None:
            return self.failed(option, f"the stash has no {'room' if n else option.item + ' to spare'}")
        try:
            return (yield from self._walk_to(cell, 4)) or (yield type(option)(item, n, *cell))
        finally:
            stash.left(name)

    def _hand_over(self, option: Give) -> Steps:
        posts = self._blackboard.posts
        taker = next((name for name in posts[self._role.name].bringing if name in posts), None)
        for _ in range(3 if taker else 0):
            there = posts[taker or ""].pos
            near = min(
                (seen for seen in self.now.entities if seen.kind == "player"), key=lambda s: s.distance, default=None
            )
            # The game hands things to the nearest player, whoever that is.
            if near and near.distance < 3 and math.dist(near.pos, there) < 0.5:
                break
            if failure := (yield from self._walk_to(there, 0.9)):
                return failure
        else:
            if taker:
                return self.failed(option, f"could not get {taker} alone")
        return (yield option)

    def _at_a_station(self, option: Craft | Smelt) -> Steps:
        by_hand = any(not recipe.table for recipe in RECIPES if recipe.result in members(option.item))
        station = "furnace" if isinstance(option, Smelt) else "" if by_hand else "crafting_table"
        cell = self._blackboard.places.get(station)
        if cell and station in stations(self.now, self._blackboard) and not self.now.shows(STATIONS[station], 3):
            at_base = math.dist(self.now.pos, cell) < 3 * BASE_RADIUS
            if at_base or not self.now.count(station):
                yield from self._walk_to(cell, 2.5)
        had = self.now.count(station) if station else 0
        outcome = yield option
        away = flat_distance(self.now.pos, self._blackboard.home) > BASE_RADIUS + 4
        if had and self.now.count(station) < had and away and not self._role.refusal(Collect(station)):
            yield Collect(station)
        return outcome

    def _house(self, option: Build) -> Steps:
        places = self._blackboard.places
        if "house" not in places:
            if failure := (yield from self._walk_to(self._blackboard.home, 3)):
                return failure
            if not (site := sites.house_site(self.now, self._blackboard.home)):
                return self.failed(option, "there is no level ground near the base")
            places["house"] = site
        outcome = (yield from self._walk_to(places["house"], 5)) or (yield Build("house", *places["house"]))
        if outcome.status in ("failed", "timed_out") and "needs" not in outcome.reason:
            progress = self._blackboard.progress
            progress["setbacks"] = progress.get("setbacks", 0) + 1
            if progress["setbacks"] % 3 == 0:
                del places["house"]
        return outcome

    def _found_chest(self, option: Place) -> Steps:
        blackboard = self._blackboard
        if failure := (yield from self._walk_to(blackboard.home, 3)):
            return failure
        taken = [cell for name, cell in blackboard.places.items() if name != "house"]
        cell = sites.chest_site(self.now, blackboard.home, [*blackboard.stash.cells.values(), *taken])
        if cell is None:
            return self.failed(option, "there is no room for a chest at the base")
        try:
            outcome = yield Place("chest", *cell)
        finally:
            if CHEST[self.now.block(*cell)]:
                blackboard.stash.add_chest(cell)
        if outcome.status == "failed":
            blackboard.places[f"no chest {blackboard.tick % 3}"] = cell
        return outcome
