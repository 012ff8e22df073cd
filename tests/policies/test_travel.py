import math

import pytest

from hewer.core.options import Explore, GoTo, ReturnHome
from hewer.policies.scripted.navigation.trail import Trail
from tests.stage import MODES, Play, box, meadow

modes = pytest.mark.parametrize("obs", MODES)
NO_DIGGING = {"protect_radius": 100.0}
LANE = [box((-2, 60, -3), (2, 72, 24), "bedrock"), box((-1, 64, -2), (1, 72, 23), "air")]

COURSES = {
    "wall": [*meadow(), box((-6, 64, 8), (6, 67, 8), "stone")],
    "dead end": [*meadow(), box((-5, 64, 3), (5, 66, 10), "stone"), box((-4, 64, 3), (4, 66, 9), "air")],
    "steps": [*LANE, *(box((-1, 64, 4 + n), (1, 64 + n, 12), "stone") for n in range(3))],
    "ice": [*meadow(), box((-30, 63, 2), (30, 63, 30), "ice"), box((-4, 64, 9), (4, 65, 9), "stone")],
    "lake": [*LANE, box((-1, 61, 4), (1, 63, 16), "water")],
    "lava": [*meadow(), box((-7, 63, 5), (7, 63, 12), "lava")],
    "pit": [*meadow(), box((-5, 45, 4), (5, 63, 12), "air")],
    "cacti": [*meadow(), *(box((x, 64, 8), (x, 65, 8), "cactus") for x in range(-6, 7, 2))],
    "door": [*LANE, box((-1, 64, 8), (1, 70, 8), "oak_planks"), box((0, 64, 8), (0, 65, 8), "oak_door")],
    "ladder": [
        *LANE,
        box((-1, 64, 8), (1, 68, 9), "stone"),
        *(box((-1, 64, 10 + n), (1, 67 - n, 10 + n), "stone") for n in range(4)),
        box((0, 64, 7), (0, 68, 7), "ladder"),
    ],
}


@modes
@pytest.mark.parametrize("course", COURSES)
def test_crosses_without_digging_or_harm(course, obs):
    play = Play([GoTo(0.5, 64, 20.5, 1)], COURSES[course], obs, mission=NO_DIGGING).run()
    assert play.succeeded
    assert math.dist(play.truth.pos, (0.5, 64, 20.5)) <= 1.3
    assert (play.removed, play.truth.damage_taken) == ([], 0)


@modes
def test_digs_through_when_there_is_no_way_round(obs):
    play = Play([GoTo(0.5, 64, 20.5)], [*LANE, box((-1, 64, 8), (1, 72, 10), "dirt")], obs).run()
    assert play.succeeded
    assert 6 <= len(play.removed) <= 9


@modes
def test_bridges_a_chasm(obs):
    scene = [*LANE, box((-1, 60, 6), (1, 63, 10), "air")]
    play = Play([GoTo(0.5, 64, 20.5)], scene, obs, inventory={"cobblestone": 9}).run()
    assert play.succeeded
    assert (play.truth.inventory["cobblestone"], play.truth.damage_taken) == (4, 0)


@modes
def test_pillars_up_a_cliff(obs):
    scene = [*LANE, box((-1, 64, 8), (1, 68, 23), "bedrock")]
    play = Play([GoTo(0.5, 69, 20.5)], scene, obs, inventory={"dirt": 10}).run()
    assert play.succeeded
    assert play.truth.pos[1] >= 69


def test_never_digs_into_lava():
    scene = [*LANE, box((-1, 64, 8), (1, 72, 10), "dirt"), box((-1, 64, 9), (1, 72, 9), "lava")]
    play = Play([GoTo(0.5, 64, 20.5)], scene).run()
    assert "unreachable" in play.failure
    assert play.removed == []


@modes
def test_never_digs_down_into_a_drop(obs):
    shaft = [
        box((-1, 40, -1), (1, 68, 1), "bedrock"),
        box((0, 41, 0), (0, 68, 0), "air"),
        box((0, 63, 0), (0, 63, 0), "dirt"),
    ]
    play = Play([GoTo(0.5, 41, 0.5)], shaft, obs).run()
    assert "unreachable" in play.failure
    assert play.removed == []


@modes
@pytest.mark.parametrize("half", [12, 200])
def test_a_sealed_goal_fails_as_unreachable_within_its_budget(obs, half):
    scene = [*meadow(half), box((-2, 62, 6), (2, 68, 10), "bedrock"), box((0, 64, 8), (0, 65, 8), "air")]
    play = Play([GoTo(0.5, 64, 8.5, 1)], scene, obs).run()
    assert "unreachable" in play.failure


@modes
def test_explores_and_comes_back(obs):
    play = Play([Explore(90, heading=-90), ReturnHome()], meadow(130), obs)
    furthest = 0
    while not play.agent.done:
        play.step()
        furthest = max(furthest, play.truth.pos[0])
    assert play.succeeded
    assert furthest > 85
    assert math.dist(play.truth.pos, (0.5, 64, 0.5)) <= 2


@pytest.mark.parametrize("delay", [2, 6])
def test_walks_under_a_delay(delay):
    play = Play([GoTo(0.5, 64, 20.5)], COURSES["pit"], delay=delay, mission=NO_DIGGING).run()
    assert play.succeeded
    assert play.truth.damage_taken == 0


def test_a_search_is_spread_over_ticks():
    def searching(budget):
        controller = {"kind": "scripted", "node_budget": budget}
        play = Play([GoTo(0.5, 64, 12.5)], COURSES["dead end"], controller=controller, mission=NO_DIGGING)
        ticks = 0
        while not play.agent.done:
            play.step()
            ticks += play.agent.controller.state == "searching"
        assert play.succeeded
        return ticks

    assert searching(10) > 5 + searching(5000)


def test_the_trail_erases_loops():
    trail = Trail()
    square = [(30, 64, z) for z in range(30)] + [(x, 64, 30) for x in range(30, 15, -1)]
    for cell in [(x, 64, 0) for x in range(30)] + square + [(15, 64, z) for z in range(30, -20, -1)]:
        trail.extend(cell)
    assert trail.cells[0] == (0, 64, 0)
    assert max(x for x, _, _ in trail.cells) <= 17
    assert max(z for _, _, z in trail.cells) <= 2


def pit(half, depth, wall="bedrock"):
    """Its rim is five blocks over the water."""
    return [
        box((-10, 50, -10), (10, 68, 10), wall),
        box((-half, 65, -half), (half, 68, half), "air"),
        box((-half, 65 - depth, -half), (half, 64, half), "water"),
    ]


PITS = {
    "shallow": pit(1, 1),
    "deep": pit(1, 6),
    "wide": pit(3, 2),
    "shallow shaft": pit(0, 1),
    "deep shaft": pit(0, 4),
}


@modes
@pytest.mark.parametrize("kind", PITS)
def test_builds_its_way_out_of_a_flooded_pit(kind, obs):
    play = Play([GoTo(6, 69, 0)], PITS[kind], obs, inventory={"dirt": 12}).run()
    assert play.succeeded
    assert play.truth.damage_taken == 0


@modes
@pytest.mark.parametrize("pitch", [50, -45], ids=["a spring", "a waterfall"])
def test_builds_its_way_out_of_running_water(pitch, obs):
    scene = [*pit(2, 1), box((-2, 64, -2), (2, 64, 2), "air")]
    play = Play([GoTo(6, 69, 0)], scene, obs, inventory={"water_bucket": 1, "dirt": 12}, pitch=pitch).pour(60)
    assert play.truth.block_at(*play.truth.pos) == "water"
    assert play.run().succeeded


@pytest.mark.parametrize("kind", ["shallow", "deep"])
def test_builds_its_way_out_of_water_with_a_delay(kind):
    assert Play([GoTo(6, 69, 0)], PITS[kind], delay=2, inventory={"dirt": 12}).run().succeeded


@modes
@pytest.mark.parametrize("depth", [1, 4])
def test_digs_its_way_out_of_a_flooded_pit(depth, obs):
    assert Play([GoTo(6, 69, 0)], pit(0, depth, "dirt"), obs).run().succeeded


@modes
@pytest.mark.parametrize("top", [50, 51], ids=["to the waist", "to the roof"])
def test_digs_out_of_a_flooded_pocket(top, obs):
    scene = [*meadow(), box((0, 50, 0), (1, 51, 2), "air"), box((0, 50, 0), (1, top, 2), "water")]
    play = Play([GoTo(4, 64, 0)], scene, obs, pos=[0.5, 50, 0.5], inventory={"stone_pickaxe": 1}).run()
    assert play.succeeded
    assert play.truth.damage_taken == 0


@modes
@pytest.mark.parametrize("goal", [(0.5, 45, 0.5), (0.5, 51, 0.5), (9.5, 48, 0.5), (6.5, None, 0.5)], ids=str)
def test_a_short_way_underground_does_not_lead_over_the_surface(goal, obs):
    scene = [*meadow(), box((0, 48, 0), (0, 49, 0), "air")]
    kit = {"stone_pickaxe": 1, "dirt": 8}
    play = Play([GoTo(*goal, 1), ReturnHome()], scene, obs, pos=[0.5, 48, 0.5], inventory=kit).run()
    assert play.succeeded
    assert max(y for (_, y, _), _ in play.removed) <= 54
