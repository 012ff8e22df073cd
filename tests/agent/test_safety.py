import math

import pytest

from hewer.agent.safety import stopping_reserve
from hewer.core import action as keys
from hewer.core.action import Action
from hewer.core.options import Collect, Explore, GoTo, ReturnHome
from hewer.core.roles import Controller
from tests.stage import MODES, Play, box, meadow, tree

HOME = (0.5, 64.0, 36.5)


def night_walk(obs, inventory=None, seed=0, **safety):
    """On the way home at night, at a ford in a gorge, a skeleton stands 14.7 blocks off."""
    skeleton = {"type": "skeleton", "pos": [0.5, 64, 15.2]}
    gorge = [box((-4, 64, -30), (4, 72, 40), "bedrock"), box((-3, 64, -12), (3, 72, 40), "air")]
    scene = [*meadow(90), *gorge, box((-3, 62, 2), (3, 63, 8), "water")]
    setup = {"entities": [skeleton], "time": 16_000, "inventory": inventory, "seed": seed}
    return Play([ReturnHome()], scene, obs, safety, mission={"home": HOME, "protect_radius": 128.0}, **setup).run()


class Reckless(Controller):
    """Runs straight ahead, whatever is there."""

    def act(self, now):
        return Action(keys.FORWARD | keys.SPRINT)


@pytest.mark.parametrize("obs", MODES)
def test_a_seven_block_check_is_hit_with_no_warning(obs):
    # Arrows scatter, so the first one, loosed long before any alarm, does not hit every time.
    plays = [night_walk(obs, seed=seed, ranged_radius=7) for seed in range(6)]
    assert all(play.agent.alarms[0][0] > 21 for play in plays)
    assert sum((play.first_hit or math.inf) <= play.agent.alarms[0][0] for play in plays) >= 2


@pytest.mark.parametrize("obs", MODES)
@pytest.mark.parametrize("inventory", [{}, {"wooden_sword": 1}], ids=["unarmed", "armed"])
@pytest.mark.parametrize("seed", range(6))
def test_the_24_block_check_reacts_before_the_first_arrow_and_gets_home(obs, inventory, seed):
    play = night_walk(obs, inventory, seed)
    tick, alarm = play.agent.alarms[0]
    assert alarm.kind == "ranged_attacker"
    assert alarm.mob.distance == pytest.approx(14.7, abs=0.1)
    assert tick < (play.first_hit or math.inf)
    assert play.succeeded
    assert math.dist(play.truth.pos, HOME) <= 2
    assert play.truth.health > 0


def test_stop_releases_every_key_and_says_why():
    play = night_walk("state", response="stop")
    assert play.agent.stop_reason == "safety stop: a skeleton is in sight, 14.7 blocks away"
    assert not play.action[:20].any()


@pytest.mark.parametrize(("response", "option"), [("fight", "attack"), ("flee", "flee"), ("shelter", "shelter")])
def test_the_configured_response_takes_over_and_the_option_resumes(response, option):
    zombie = {"type": "zombie", "pos": [0.5, 64, -15]}
    setup = {"entities": [zombie], "time": 16_000, "inventory": {"iron_sword": 1, "iron_shovel": 1, "iron_axe": 1}}
    play = Play(
        [Collect("log", 10)], [*meadow(), *tree(0, 3, 6), *tree(5, 5, 6)], safety={"response": response}, **setup
    ).run()
    first, second, *_, last = play.agent.decisions
    assert (first["status"], second["source"], second["request"]["option"]) == ("interrupted", "safety", option)
    assert (last["status"], last["request"]["option"]) == ("succeeded", "collect")
    assert last["request"]["n"] < 10
    assert play.truth.inventory["oak_log"] in (10, 11, 12)


def test_a_skeleton_behind_a_wall_raises_no_alarm():
    cell = [box((5, 64, 5), (9, 68, 9), "stone"), box((7, 64, 7), (7, 65, 7), "air")]
    play = Play([GoTo(3, 64, 10)], meadow() + cell, entities=[{"type": "skeleton", "pos": [7.5, 64, 7.5]}]).run()
    assert play.succeeded
    assert play.agent.alarms == []


def test_under_visible_a_blow_from_behind_is_the_first_warning():
    setup = {"entities": [{"type": "zombie", "pos": [0.5, 64, -3]}], "time": 16_000, "inventory": {"stone_sword": 1}}
    play = Play([Collect("log", 3)], [*meadow(), *tree(0, 2)], "visible", **setup).run()
    assert play.agent.alarms[0][1].kind == "health_loss"
    assert play.succeeded
    assert "zombie" not in [entity.type for entity in play.truth.entities]


def test_an_open_menu_is_closed():
    play = Play([GoTo(0.5, 64, 9)], meadow())
    play.obs, *_ = play.env.step(Action(keys.INVENTORY))
    play.obs, *_ = play.env.step(Action())
    assert play.run().succeeded
    assert [alarm.kind for _, alarm in play.agent.alarms] == ["menu_open"]


def test_an_impossible_move_stops_the_agent():
    play = Play([Explore()], meadow()).run(10)
    play.obs = {**play.obs, "pos": play.obs["pos"] + 9}
    play.step()
    assert play.agent.stop_reason.startswith("safety stop: moved")


@pytest.mark.parametrize("delay", [0, 4, 12])
@pytest.mark.parametrize("ground", ["stone", "ice"])
@pytest.mark.parametrize("hazard", ["air", "lava"])
def test_the_brake_stops_a_reckless_controller(hazard, ground, delay):
    scene = [
        box((-9, 40, -9), (9, 62, 60), "stone"),
        box((-9, 63, -9), (9, 63, 60), ground),
        box((-8, 50, 25), (8, 63, 59), hazard),
    ]
    play = Play([Explore(50)], scene, delay=delay, controller=Reckless()).run(400)
    assert play.truth.damage_taken == 0
    assert 21 < play.truth.pos[2] < 25.3
    unbraked = Play([Explore(50)], scene, safety={"brake": False}, delay=delay, controller=Reckless()).run(400)
    assert unbraked.truth.damage_taken > 0


def test_the_reserve_is_reaction_plus_sliding_plus_margin():
    def slide(speed, slip):
        return sum(speed * (0.91 * slip) ** tick for tick in range(1, 500))

    assert stopping_reserve(0.28, 0.6, 5, 0.2) == pytest.approx(0.28 * 5 + slide(0.28, 0.6) + 0.2)
    assert stopping_reserve(0.28, 0.98, 0, 0) == pytest.approx(slide(0.28, 0.98))


def test_runs_where_the_backend_cannot_report_a_kill():
    setup = {"entities": [{"type": "zombie", "pos": [0.5, 64, 5]}], "time": 15_000, "inventory": {"iron_sword": 1}}
    play = Play([Explore(40)], meadow(), safety={"response": "fight"}, mission={"lacks": ("attack",)}, **setup).run(200)
    assert next(row["option"] for row in play.agent.decisions if row["source"] == "safety").startswith("flee")
