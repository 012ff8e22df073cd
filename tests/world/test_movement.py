import json
from pathlib import Path

import pytest

from hewer.core.action import BACK, BUTTONS, FORWARD, INVENTORY, JUMP, SNEAK, SPRINT
from tests.world.playing import Play, box

TRACES = json.loads((Path(__file__).parent.parent / "reference/movement.json").read_text())["scenarios"]


@pytest.mark.parametrize("shift", [0, -1_000_003])
@pytest.mark.parametrize("trace", TRACES, ids=lambda trace: trace["name"])
def test_follows_the_reference(trace, shift):
    def moved(point):
        return [point[0] + shift, point[1], point[2] - shift]

    scene = [box(part["block"], moved(part["from"]), moved(part["to"])) for part in trace["scene"]]
    play = Play(*scene, floor=None, settle=0, pos=moved(trace["start"]["pos"]))
    for n, tick in enumerate(trace["ticks"][: trace["vanilla_ok_ticks"]]):
        buttons = sum(1 << bit for bit, name in enumerate(BUTTONS) if tick.get(name))
        play.worlds.actions[0, :3] = buttons, 0, tick["yaw"] - play.truth.yaw
        play.worlds.step()
        assert play.truth.pos == pytest.approx(moved(tick["pos"]), abs=1e-4), n
        assert play.truth.on_ground == tick["on_ground"], n


@pytest.mark.parametrize(("height", "damage"), [(3, 0), (4, 1), (5, 2), (10, 7), (30, 20)])
def test_fall_damage(height, damage):
    play = Play(pos=[0.5, 64 + height, 0.5])
    play.until(lambda: play.truth.on_ground)
    assert play.truth.damage_taken == damage
    assert play.truth.hurt_by == ("fall" if damage else "none")


@pytest.mark.parametrize("height", range(20, 26))
def test_one_block_of_water_breaks_a_fall(height):
    play = Play(box("water", (0, 63, 0)), pos=[0.5, 64 + height, 0.5])
    play.until(lambda: play.truth.on_ground)
    assert play.truth.health == 20


def test_steps_up_a_slab_but_cannot_jump_a_fence():
    play = Play(box("oak_slab", (0, 64, 2)), box("oak_fence", (-3, 64, 6), (3, 64, 6)))
    play.until(lambda: play.truth.pos[1] == 64.5, FORWARD)
    play.until(lambda: play.truth.pos[1] == 64, FORWARD)
    play.hold(FORWARD | JUMP, 80)
    assert play.truth.pos[2] == pytest.approx(5.7)


@pytest.mark.parametrize(("dx", "dz"), [(1, 0), (-1, 0), (0, 1), (0, -1)])
def test_climbs_a_ladder_and_sneaks_to_hold_on(dx, dz):
    play = Play(box("stone", (dx, 64, dz), (dx, 75, dz)), box("ladder", (0, 64, 0), (0, 75, 0)))
    play.look(0.5 + dx, 65.6, 0.5 + dz)
    play.hold(FORWARD, 70)
    play.hold(SNEAK, 6)
    height = play.truth.pos[1]
    play.hold(SNEAK, 20)
    assert play.truth.pos[1] == height > 71
    play.until(lambda: play.truth.on_ground)
    assert play.truth.health == 20


def test_a_hungry_player_cannot_sprint():
    fed, hungry = Play(), Play(food=6)
    for play in (fed, hungry):
        play.hold(FORWARD | SPRINT, 40)
    assert fed.truth.pos[2] - 0.5 == pytest.approx(1.3 * (hungry.truth.pos[2] - 0.5))


def test_the_menu_blocks_the_keys_until_it_is_closed():
    play = Play()
    play.hold(INVENTORY)
    play.hold(BACK, 10)
    assert play.truth.pos == (0.5, 64, 0.5)
    play.hold(INVENTORY)
    play.hold(BACK, 10)
    assert play.truth.pos[2] < -1


def test_nonsense_in_an_action_does_nothing():
    play = Play(inventory={"oak_log": 1})
    play.worlds.actions[0] = (0, float("nan"), float("inf"), 1, 10**6, 0)
    play.worlds.step()
    assert (play.truth.yaw, play.truth.pitch, play.truth.inventory) == (0, 0, {"oak_log": 1})
