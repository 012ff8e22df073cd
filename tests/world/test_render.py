import itertools

import numpy as np
import pytest

from hewer.core import action
from hewer.core.blocks import BLOCK, FIRST_ENTITY, STATES
from hewer.core.rules import ANIMALS, HOSTILES, ITEMS
from hewer.world.render import frame
from hewer.world.render.atlas import atlas
from hewer.world.render.tiles import AS_CUBE, ICONS, TEXELS
from hewer.world.sensors.sensor import Sensor
from hewer.world.setup import Setup
from hewer.world.worlds import Worlds

MIDDLE = np.s_[8:44, 12:44]
"""A part of a 64 x 64 frame that is clear of the hand and the hotbar."""


def box(block, low, high=None):
    return {"from": low, "to": high or low, "block": block}


def stage(*boxes, players=1, **options):
    """A player on grass at (0.5, 64, 0.5), facing +z at noon."""
    worlds = Worlds(players=players)
    scene = [box("grass_block", [-60, 60, -60], [60, 63, 60]), *boxes]
    worlds.reset(0, 0, Setup.parse({"scene": scene, "pos": [0.5, 64, 0.5], "time": 6000, **options}))
    return worlds


def shot(worlds, size=64, player=0):
    return frame(worlds, 0, player, size).astype(int)


def changed(a, b):
    return int((abs(a - b).max(axis=2) > 12).sum())


def facing(kind):
    worlds = stage(entities=[{"type": kind, "pos": [0.5, 64, 3.5]}], pitch=10)
    worlds.data[0]["bodies"][1]["yaw"] = 180
    return worlds


def test_sky_above_and_grass_below():
    image = shot(stage())
    assert image[:24].mean(axis=(0, 1)).argmax() == 2 and image[40:54, :40].mean(axis=(0, 1)).argmax() == 1


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (200, 3), (21, 21), (84, 84), (65, 129), (360, 640)])
def test_any_size_shows_the_same_view(size):
    worlds = stage(box("gold_block", [-300, 64, 6], [300, 127, 6]), inventory={"oak_log": 30, "bow": 1}, pitch=-25)
    image = frame(worlds, 0, 0, size)
    assert image.shape == (*size, 3) and image.dtype == np.uint8
    red, _, blue = image[size[0] // 4, size[1] // 2].astype(int)
    assert red > blue + 60


def test_the_observation_is_the_frame():
    worlds = Worlds()
    worlds.reset(0, 2)
    assert np.array_equal(Sensor(worlds, "pixels", (48, 80)).observe()["pov"], frame(worlds, 0, 0, (48, 80)))


def test_every_state_and_item_has_a_texture_and_items_differ():
    tiles = atlas().reshape(-1, TEXELS, 4)
    assert tiles[4 : 4 * len(STATES), :, 3].any(axis=1).all()
    icons = [tiles[4 * cube : 4 * cube + 4] if cube else tiles[ICONS + item] for item, cube in enumerate(AS_CUBE)][1:]
    assert all(icon[..., 3].any() for icon in icons)
    assert len({icon.tobytes() for icon in icons}) == len(ITEMS) - 1


def test_every_block_shows():
    empty = shot(stage(pitch=15), 128)
    for name in list(BLOCK)[1:]:
        assert changed(shot(stage(box(name, [1, 64, 3]), pitch=15), 128), empty) > 3, name


def test_mobs_differ_from_each_other_in_a_small_frame():
    frames = [shot(stage(pitch=10)), *(shot(facing(kind)) for kind in HOSTILES + ANIMALS)]
    assert min(changed(a, b) for a, b in itertools.combinations(frames, 2)) > 40


@pytest.mark.parametrize("kind", HOSTILES + ANIMALS)
def test_a_mob_is_drawn_where_ids_has_it_and_flashes_red_when_hurt(kind):
    worlds = facing(kind)
    calm, mob = shot(worlds), Sensor(worlds, "visible", (64, 64)).observe()["ids"][..., 0] >= FIRST_ENTITY
    worlds.data[0]["bodies"][1]["invulnerable"] = 20
    hurt = shot(worlds)
    assert np.array_equal(hurt[~mob], calm[~mob])
    assert (hurt[mob] @ (1, -1, 0)).mean() > (calm[mob] @ (1, -1, 0)).mean() + 40


def test_a_wall_hides_a_mob_and_glass_does_not():
    zombie = [{"type": "zombie", "pos": [0.5, 64, 7]}]
    for name, shows in (("stone", False), ("glass", True)):
        wall = box(name, [-3, 64, 5], [3, 68, 5])
        assert (changed(shot(stage(wall, entities=zombie)), shot(stage(wall))) > 0) == shows


@pytest.mark.parametrize("item", ["oak_log", "apple"])
def test_drops_show(item):
    drop = [{"type": "item", "item": item, "pos": [0.5, 64, 3.5]}]
    assert changed(shot(stage(entities=drop, pitch=20)), shot(stage(pitch=20))) >= 9


def test_cracks_deepen_while_a_block_is_dug():
    worlds = stage(box("birch_log", [0, 65, 2]))
    worlds.actions[0, 0] = action.ATTACK
    brightness = []
    for _ in range(5):
        brightness.append(shot(worlds)[18:42, 20:40].mean())
        for _ in range(12):
            worlds.step()
    assert all(later < earlier - 1 for earlier, later in itertools.pairwise(brightness))


def test_night_is_dim_but_not_black_and_dusk_is_red():
    day, night = (shot(stage(time=time))[40:54, :40].mean() for time in (6000, 18_000))
    assert 15 < night < 0.5 * day
    red, _, blue = shot(stage(time=12_700, yaw=90))[26:31, :20].mean(axis=(0, 1))
    assert red > blue + 40


def test_a_torch_lights_a_cave():
    cave = [box("stone", [-6, 62, -6], [6, 70, 9]), box("air", [-3, 64, -3], [3, 67, 6])]
    dark, lit = shot(stage(*cave))[MIDDLE].mean(), shot(stage(*cave, box("torch", [2, 64, 4])))[MIDDLE].mean()
    assert dark > 10 and lit > 2 * dark


def test_water_is_clear_from_above_and_blue_from_within():
    pond = box("water", [-9, 62, 2], [9, 63, 9])
    beds = [shot(stage(pond, box(bed, [-9, 61, 2], [9, 61, 9]), pitch=35))[MIDDLE] for bed in ("sand", "obsidian")]
    assert changed(*beds) > 300
    red, _, blue = shot(stage(box("water", [-30, 64, -30], [30, 70, 30])))[MIDDLE].mean(axis=(0, 1))
    assert blue > 2 * red


def test_what_is_far_behind_a_sheet_of_water_still_shows():
    sheet = box("water", [-9, 64, 2], [9, 80, 2])
    far = [shot(stage(sheet, box(wall, [-30, 64, 26], [30, 90, 26]))) for wall in ("sand", "obsidian")]
    assert changed(*far) > 100


def test_fog_closes_before_the_loaded_chunks_end():
    near, far = (shot(stage(box("coal_block", [-9, 64, z], [9, 90, z]))) for z in (25, 45))
    assert changed(near, shot(stage())) > 500 and changed(far, shot(stage())) == 0


@pytest.mark.parametrize("size", [64, (360, 640)])
def test_the_hud_shows_items_counts_health_food_and_the_menu(size):
    stacks = ({"dirt": 2}, {"dirt": 40}, {"iron_axe": 1})
    stages = [stage(), stage(health=6), stage(food=6), stage(), *(stage(inventory=stack) for stack in stacks)]
    stages[3].actions[0, 0] = action.INVENTORY
    stages[3].step()
    assert all(changed(a, b) > 0 for a, b in itertools.combinations([shot(worlds, size) for worlds in stages], 2))


def test_two_players_see_each_other():
    worlds, alone = stage(players=2), stage()
    other = worlds.data[0]["bodies"][1]
    other["z"], other["yaw"] = 4.5, 180
    for player in (0, 1):
        assert changed(shot(worlds, player=player)[32:44, 26:38], shot(alone)[32:44, 26:38]) > 40


@pytest.mark.parametrize("y", [-60, 0.2, 126.5, 140, 500])
def test_nothing_is_drawn_from_beyond_the_worlds_floor_and_ceiling(y):
    far = (
        box("redstone_ore", [-40, 0, -40], [40, 3, 40]) if y > 64 else box("gold_block", [-40, 124, -40], [40, 127, 40])
    )
    for pitch in (-60, 0, 60):
        options = {"pos": [0.5, y, 0.5], "pitch": pitch}
        assert changed(shot(stage(far, **options))[MIDDLE], shot(stage(**options))[MIDDLE]) == 0


@pytest.mark.parametrize(("yaw", "pitch"), [(0, 0), (45, -30), (-133, 20), (180, -90)])
def test_colour_and_ids_agree_on_which_pixels_meet_a_block(yaw, pitch):
    cells = np.random.default_rng(0).integers((-14, 67, -14), (14, 82, 14), (400, 3)).tolist()
    worlds = stage(*(box("coal_block", cell) for cell in cells), yaw=yaw, pitch=pitch)
    coal = Sensor(worlds, "visible", (64, 75)).observe()["ids"][:30, :, 0] == BLOCK["coal_block"]
    assert coal.any() and np.array_equal(shot(worlds, (64, 75))[:30].max(axis=2) < 50, coal)
