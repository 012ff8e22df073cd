import math

import gymnasium as gym
import pytest

from hewer.agent import OptionEnv
from hewer.core.action import FORWARD, NOOP, SNEAK, Action
from hewer.core.options import Craft, Explore, GoTo
from hewer.core.roles import Controller, Planner
from hewer.llm.scripted import ScriptedModel
from tests.stage import Play, box
from tests.team.kit import IDLE, team, until

every_mode = pytest.mark.parametrize("obs", ["state", "visible", "pixels"])
SEA = [box((-30, 40, -30), (30, 44, 30), "stone"), box((-30, 45, -30), (30, 63, 30), "water")]
SLOW = {"seconds": 40}


class Keys(Controller):
    """Presses some keys, whatever comes of it."""

    def __init__(self, buttons=0):
        self.buttons = buttons

    def act(self, now):
        return Action(self.buttons)


class NeverReady(Planner):
    def decide(self, now, last):
        raise AssertionError("it was asked before it was ready")

    def ready(self, now, last):
        return False


def waits(scene, obs, ticks=700, **setup):
    return Play(NeverReady(), scene, obs, controller=Keys(), **setup).run(ticks)


def breathes(play):
    return play.truth.damage_taken == 0 and play.truth.air > 280


@every_mode
@pytest.mark.parametrize("delay", [0, 4])
def test_treads_water_while_the_planner_thinks(obs, delay):
    play = Play([Explore()], SEA, obs, controller=Keys(), clock=SLOW, delay=delay).run(700)
    assert play.agent.caption == "thinking"
    assert breathes(play)
    assert math.dist(play.truth.pos, (0.5, 63.5, 0.5)) < 2
    assert play.agent.metrics()["afloat_ticks"] > 300


@every_mode
def test_comes_up_from_the_sea_bed(obs):
    assert breathes(waits(SEA, obs, pos=[0.5, 45, 0.5]))


@every_mode
@pytest.mark.parametrize("roof", [box((-6, 62, -6), (6, 66, 6), "stone"), box((-6, 63, -9), (30, 63, 9), "ice")])
def test_gets_out_from_under_a_roof_that_it_never_swam_in_under(obs, roof):
    play = waits([*SEA, roof], obs, pos=[0.5, 58, 0.5])
    assert breathes(play)
    assert play.agent.metrics()["swims_for_air"] >= 1


def test_finds_the_one_hole_in_a_wide_roof():
    ice = [box((-30, 63, -30), (30, 63, 30), "ice"), box((11, 63, 9), (11, 63, 9), "water")]
    assert breathes(waits([*SEA, *ice], "state", pos=[0.5, 60, 0.5]))


@every_mode
def test_dives_under_a_lip_to_get_back_to_its_last_breath(obs):
    """A controller takes it in, and then the planner goes quiet."""

    class Diver(Controller):
        def act(self, now):
            return Action(SNEAK if now.y > 57 and now.z < 2 else FORWARD)

    class Once(Planner):
        def ready(self, now, last):
            return last is None

        def decide(self, now, last):
            return Explore(6)

    cliff = [box((-30, 60, 2), (30, 70, 30), "stone"), box((-30, 60, 4), (30, 62, 29), "water")]
    play = Play(Once(), [*SEA, *cliff], obs, controller=Diver(), pos=[0.5, 63, 0.5]).run(900)
    assert play.endings == [("succeeded", "")]
    assert breathes(play)


@every_mode
def test_a_current_does_not_carry_it_over_a_cliff(obs):
    channel = [box((-1, 50, -4), (1, 65, 3), "stone"), box((0, 64, -3), (0, 65, 3), "air")]
    play = Play(NeverReady(), channel, obs, controller=Keys(), inventory={"water_bucket": 1}, yaw=180, pitch=40)
    play.pour(0).run(300)
    assert play.truth.block_at(0, 64, 3) == "water"
    assert math.dist(play.truth.pos, (0.5, 64, 0.5)) < 1


@every_mode
def test_does_not_drown_under_a_waterfall(obs):
    cave = [box((-6, 60, -6), (6, 70, 6), "stone"), box((-5, 64, -5), (5, 67, 5), "air")]
    play = Play(NeverReady(), cave, obs, controller=Keys(), inventory={"water_bucket": 1}, pitch=-90)
    assert breathes(play.pour(0).run(700))
    assert play.agent.metrics()["swims_for_air"] >= 1


@every_mode
def test_turns_back_a_controller_that_swims_into_a_flooded_tunnel(obs):
    rock = box((-3, 55, -3), (3, 70, 60), "stone")
    shaft = [box((0, 58, 0), (0, 63, 1), "water"), box((0, 64, 0), (0, 70, 1), "air")]
    tunnel = [box((0, 58, 0), (0, 59, 58), "water"), box((0, 60, 4), (0, 62, 58), "water")]
    play = Play([Explore(90)], [rock, *shaft, *tunnel], obs, controller=Keys(FORWARD)).run(1500)
    assert play.truth.damage_taken == 0
    assert play.agent.metrics()["swims_for_air"] >= 2


@pytest.mark.parametrize("buttons", [0, SNEAK], ids=["waiting for a model", "diving"])
def test_keeps_a_controller_from_drowning(buttons):
    play = Play([Explore()], SEA, "pixels", controller=Keys(buttons)).run(900)
    assert play.agent.status.state == "running"
    assert play.truth.damage_taken == 0


def test_a_slow_planner_takes_up_its_way_again():
    island = box((8, 45, -3), (14, 63, 3), "stone")
    play = Play([GoTo(4, 63, 0), GoTo(11, 64, 0)], [*SEA, island], clock=SLOW).run()
    assert [status for status, _ in play.endings] == ["succeeded", "succeeded", "ended"]
    assert breathes(play)


def test_does_not_drown_on_options_that_cannot_start():
    env = OptionEnv(gym.make("hewer/Sandbox-v0", obs="state"), [Craft("stick")], max_decisions=1000)
    env.reset(seed=0, options={"scene": SEA, "pos": [0.5, 63, 0.5]})
    for _ in range(600):
        env.step(0)
    assert env.env.unwrapped.truth.damage_taken == 0


@pytest.mark.parametrize("ground", ["stone", "water"])
def test_presses_nothing_where_it_can_stand(ground):
    scene = [box((-9, 60, -9), (9, 64, 9), "stone"), box((-3, 64, -3), (3, 64, 3), ground)]
    play = waits(scene, "state", 60, pos=[0.5, 64 if ground == "water" else 65, 0.5])
    assert (play.action == play.agent.codec.encode(NOOP)).all()
    assert play.truth.on_ground


def test_is_off_with_the_rest_of_the_monitor():
    assert waits(SEA, "state", safety={"response": "off"}).truth.hurt_by == "drowning"


def test_keeps_a_slow_model_at_the_keys_afloat():
    controller = {"kind": "mediated", "model": ScriptedModel(lambda _: "walk 0 0 5")}
    play = Play([Explore()], SEA, controller=controller, clock={"seconds": 25}).run(1400)
    assert play.agent.status.state == "running"
    assert breathes(play)


def test_keeps_a_resting_team_afloat(tmp_path):
    with team(tmp_path, {"Ann": IDLE, "Bob": IDLE}, {"scene": SEA}) as run:
        until(run, lambda: run.env.tick > 900)
        assert [run.env.truth(name).damage_taken for name in ("Ann", "Bob")] == [0, 0]
