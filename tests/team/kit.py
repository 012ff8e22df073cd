"""A team in a small scene, stepped by hand."""

import json
from contextlib import contextmanager

from hewer.core.mission import Mission
from hewer.envs.team import TeamEnv
from hewer.eval import sqlite_state
from hewer.eval.team import Team
from hewer.eval.team.runner import TeamRun
from hewer.lifelong.facts import STATIONS
from hewer.team.blackboard import Blackboard
from hewer.team.brain import make_brain
from hewer.train.llm.team_data import made_up_percept
from tests.stage import meadow, tree

WOOD = [box for x, z in ((14, 0), (-14, 3), (3, 15), (-4, -15), (12, 12), (-12, -12)) for box in tree(x, z, 6)]
START = {"scene": [*meadow(), *WOOD], "pos": [0.5, 64, 0.5]}
IDLE = {"role": "idler"}


def settings(roles, start=None, **more):
    return {"env": {"mobs": False, "start": START | (start or {})}, "roles": roles, **more}


@contextmanager
def team(folder, roles, start=None, **more):
    config = Team.parse(settings(roles, start, **more))
    env = TeamEnv([*config.roles], **config.env.model_dump())
    with sqlite_state.opened(folder, "team", {}) as opened:
        yield TeamRun(config, env, opened, False, make_brain(config.brain))


def until(run, done, ticks=3000):
    for _ in range(ticks):
        if done():
            return
        run.step()
    raise AssertionError([bot.planner.log[-3:] for bot in run.crew.bots.values()])


def log(run, name):
    return run.crew.bots[name].planner.log


def action(option, thought="", **arguments):
    return json.dumps({"thought": thought, "action": {"option": option, **arguments}})


def brain(server, **more):
    return {"kind": "llm", "base_url": server.url, "model": "fake", **more}


def farmer_at_home(inventory):
    """A role, a blackboard, a percept and a mission, with no world. The stash holds some iron."""
    home = (0.5, 64.0, 0.5)
    stash = [["metals", (3, 64, 3), [("iron_ore", 8), ("iron_ingot", 1)]]]
    blackboard = Blackboard(home, stored={"stash": stash, "places": dict.fromkeys(STATIONS, (1, 64, 0))})
    role = next(role for role in Team().bot_roles() if role.role == "farmer")
    return role, blackboard, made_up_percept(inventory, home), Mission("Team", "", home)
