"""Measures a team from the world's true state. No bot sees any of it."""

from collections import Counter
from typing import Any

from hewer.core import rules
from hewer.envs.team import TeamEnv
from hewer.eval.verdicts import verdict
from hewer.team.crew import Crew

_INTERMEDIATES = (*rules.GROUPS["planks"], "stick")
_CHECK_EVERY = 20
_ONE_VISIT = 100
"""Ticks within which a bot's moves of one item, one way, are one transfer."""


def _has_tool(inventory: dict[str, int], tier: str) -> bool:
    return any(item.startswith(f"{tier}_") and rules.tool_class(item) != "none" for item in inventory)


class Audit:
    """It reads inventories and chests from the world, and puts a change down to the option that was running."""

    def __init__(self, env: TeamEnv, crew: Crew, stored: dict[str, Any]) -> None:
        self._env = env
        self._crew = crew
        self._truths = {name: env.truth(name) for name in crew.bots}
        self._held = {name: truth.inventory for name, truth in self._truths.items()}
        self._shown: dict[str, Any] = {}
        self._doing: dict[str, str] = {}
        self._moved: dict[str, tuple[str, int, int]] = {}
        self.counts: Counter[str] = Counter(stored.get("counts", {}))
        self._by_bot: dict[str, Counter[str]] = {n: Counter(stored.get("bots", {}).get(n, {})) for n in crew.bots}
        self.firsts: dict[str, int] = stored.get("firsts", {})
        """The tick at which each milestone was reached."""

    def stored(self) -> dict[str, Any]:
        return {"counts": self.counts, "bots": self._by_bot, "firsts": self.firsts}

    def died(self, name: str, cause: str) -> None:
        self._by_bot[name]["deaths"] += 1
        self.counts[f"death: {cause}"] += 1
        self._doing[name] = ""

    def after_look(self) -> None:
        """Note what has changed in the inventories, and check the ledger against the chests."""
        tick = self._env.tick
        for name, bot in self._crew.bots.items():
            if bot.now and bot.now.inventory is not self._shown.get(name):
                self._shown[name] = bot.now.inventory
                before = self._held[name]
                after = self._truths[name].inventory
                self._held[name] = after
                for item in before.keys() | after.keys():
                    if change := after.get(item, 0) - before.get(item, 0):
                        self._note(name, item, change, self._doing.get(name, "").partition("(")[0])
                for tier in ("stone", "iron"):
                    if all(_has_tool(inventory, tier) for inventory in self._held.values()):
                        self.firsts.setdefault(f"{tier} tools for all", tick)
                    if _has_tool(after, tier):
                        self.firsts.setdefault(f"first {tier} tool", tick)
        if tick % _CHECK_EVERY == 0 and not self._env.live:
            stash = self._crew.blackboard.stash
            self.counts["ledger_checks"] += 1
            self.counts["ledger_errors"] += any(self._chest(c) != stash.contents(c) for c in stash.cells.values())
        if tick % 200 == 0 and "house" not in self.firsts and self.house_stands():
            self.firsts["house"] = tick

    def after_move(self) -> None:
        """Note which option each bot is running."""
        self._doing = {name: bot.agent.caption for name, bot in self._crew.bots.items()}

    def _note(self, name: str, item: str, change: int, doing: str) -> None:
        own = self._by_bot[name]
        tick = self._env.tick
        named = f"({item}," in self._doing.get(name, "")
        if named and (doing, change > 0) in (("deposit", False), ("withdraw", True), ("give", False)):
            what, sign, when = self._moved.get(name, ("", 0, 0))
            fresh = (what, sign) != (item, change > 0) or tick - when > _ONE_VISIT
            self.counts["handovers" if doing == "give" else "stash_transfers"] += fresh
            self._moved[name] = (item, change > 0, tick)
        elif item in _INTERMEDIATES and doing in ("craft", "smelt", "build"):
            if change < 0 or doing == "craft":
                self.counts["intermediates_made" if change > 0 else "intermediates_used"] += abs(change)
        elif change > 0 and (item, doing) in (("iron_ore", "collect"), ("iron_ingot", "smelt"), ("wheat", "collect")):
            own[{"iron_ore": "iron_mined", "iron_ingot": "iron_smelted", "wheat": "wheat_reaped"}[item]] += change

    def _chest(self, cell: Any) -> dict[str, int]:
        return next(iter(self._truths.values())).contents_at(*cell)

    def house_stands(self) -> bool:
        site = self._crew.blackboard.places.get("house")
        if site is None:
            return False
        return any(verdict({"built": "house", "cell": site}, truth) for truth in self._truths.values())

    def summary(self) -> dict[str, Any]:
        """The world's part of the team's summary."""
        counts = self.counts
        stash = self._crew.blackboard.stash
        bots = self._by_bot
        # On a server, a chest's contents can be known only by opening it.
        chests = [stash.contents(cell) if self._env.live else self._chest(cell) for cell in stash.cells.values()]
        inventories = {name: truth.inventory for name, truth in self._truths.items()}
        made = counts["intermediates_made"]
        return {
            "ticks": self._env.tick,
            "stash_transfers": counts["stash_transfers"],
            "stash": dict(sum(map(Counter, chests), Counter())),
            "inventories": inventories,
            "house_stands": self.house_stands(),
            "wheat_reaped": sum(own["wheat_reaped"] for own in bots.values()),
            "with_iron_tools": [name for name, inventory in inventories.items() if _has_tool(inventory, "iron")],
            "iron_smelted_for_another": sum(max(own["iron_smelted"] - own["iron_mined"], 0) for own in bots.values()),
            "intermediates": {"made": made, "unused": max(made - counts["intermediates_used"], 0)},
            **{key: counts[key] for key in ("handovers", "ledger_checks", "ledger_errors")},
            "deaths": {key.removeprefix("death: "): n for key, n in counts.items() if key.startswith("death")},
            "first_ticks": self.firsts,
            "bots": bots,
        }
