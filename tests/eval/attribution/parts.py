"""The reference's parts, each with a weakness that can be switched on."""

from hewer.core.options import OptionFailed, make_option
from hewer.core.roles import GiveUp
from hewer.planners.solver.planner import Solver
from hewer.policies.scripted.controller import ScriptedController


class Planner(Solver):
    def __init__(self, flaw=None):
        self.flaw = flaw

    def reset(self, mission):
        super().reset(mission)
        self.crafts = "craft" in str(self.briefing) or self.briefing["definition"].get("impossible")

    def on_tick(self, now):
        if self.flaw == "watches ids":
            now.obs["ids"]

    def planned_options(self, now):
        return [make_option({"option": "craft", "item": "stick"})] if self.flaw == "plans ahead" and self.crafts else []

    def decide(self, now, last):
        if self.flaw == "no recipes" and self.crafts:
            raise GiveUp("<b>I know no recipes")
        if self.flaw == "reads ids":
            now.obs["ids"]
        return super().decide(now, last)

    def log_fields(self):
        return {"latency": 3600} if self.flaw == "slow" and self.crafts else {"latency": 0}


class Controller(ScriptedController):
    def __init__(self, flaw=None, takes=None):
        super().__init__()
        self.flaw = flaw
        self.observations = takes or self.observations
        if flaw == "lacks craft":
            self.options = [name for name in self.options if name not in ("craft", "impossible")]

    def start(self, option):
        if self.flaw == "fumbles" and option.name in ("craft", "impossible"):
            raise OptionFailed("it fumbled")
        super().start(option)


def planner(**settings):
    return {"kind": f"{__name__}:Planner", **settings}


def controller(**settings):
    return {"kind": f"{__name__}:Controller", **settings}
