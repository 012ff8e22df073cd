"""The spatial memory puts what it has seen where it is, and keeps it out of view."""

import gymnasium as gym
import numpy as np
import pytest

from hewer.core.action import ATTACK, Action
from hewer.core.codecs import CODECS
from hewer.core.percept import Percept
from hewer.policies.skills.goals import Goal
from hewer.policies.skills.memory import record
from hewer.policies.skills.memory.features import FEATURES, read_out
from hewer.policies.skills.memory.spatial import Cue, SpatialMemory
from hewer.policies.skills.moves import CHOICES, Move
from hewer.policies.skills.segmentation import DEPTH, KIND_OF, KINDS, TARGET, true_maps
from tests.stage import box, meadow


class Watcher:
    def __init__(self, goal, scene=(), size=64, **start):
        self.env = gym.make("hewer/Sandbox-v0", obs="visible", size=size)
        self.now = Percept(
            self.env.reset(seed=0, options={"scene": [*meadow(), *scene], "pos": [0.5, 64, 0.5], **start})[0]
        )
        self.cue = Cue(goal, (False,) * 5, 0)
        self.memory = SpatialMemory()
        self.play(Action(), 8)

    def play(self, action, ticks):
        for _ in range(ticks):
            self.maps = true_maps(self.now.obs, self.cue.goal.target)
            self.memory.observe(self.now, self.cue, self.maps)
            self.now = Percept(self.env.step(CODECS["flat"].encode(action))[0], self.now)

    def voxel(self, *cell):
        return self.memory.record["voxels"].reshape(-1, 8)[record.voxel_at.py_func(*cell)] / 255

    @property
    def target(self):
        return self.memory.record["sightings"][0, record.TARGET]


def test_a_wall_a_pit_and_lava_are_known_ten_seconds_after_they_were_last_in_view():
    scene = [
        box((-1, 64, 3), (-1, 65, 3), "stone"),
        box((0, 61, 2), (0, 63, 3), "air"),
        box((1, 63, 3), (1, 63, 3), "lava"),
    ]
    watcher = Watcher(Goal("wait"), scene, pitch=25)
    watcher.play(Action(yaw=10), 18)
    watcher.play(Action(), 200)
    assert watcher.voxel(-1, 64, 3)[record.SOLID] > 0.8 and watcher.voxel(0, 63, 2)[record.FREE] > 0.8
    assert watcher.voxel(1, 63, 3)[record.HAZARD] > 0.5 and watcher.voxel(0, 65, 2)[record.FREE] > 0.8
    assert not watcher.voxel(-2, 64, 5).any()  # it is behind the wall


@pytest.mark.parametrize("size", [32, 64, (90, 160)])
def test_the_kind_that_is_named_is_sighted_and_remembered_at_any_frame_size(size):
    scene = [box((-1, 64, 6), (-1, 65, 6), "iron_ore"), box((1, 64, 3), (1, 65, 3), "coal_ore")]
    watcher = Watcher(Goal("gather", ("iron_ore",)), scene, size)
    watcher.play(Action(yaw=10), 18)
    watcher.play(Action(), 100)
    target = watcher.target
    assert target["known"] and not target["in_view"] and target["age"] > 100
    assert np.allclose([target["x"], target["z"]], [-0.5, 6.2], atol=0.6)


def test_a_new_goal_forgets_the_old_target_and_where_the_player_has_lingered():
    watcher = Watcher(Goal("gather", ("iron_ore",)), [box((0, 64, 4), (0, 65, 4), "iron_ore")])
    watcher.play(Action(yaw=10), 18)
    assert watcher.target["known"] and watcher.memory.record["visits"].max() > 20
    watcher.cue = watcher.cue._replace(goal=Goal("gather", ("iron_ore",)))
    watcher.play(Action(), 1)
    assert not watcher.target["known"] and watcher.memory.record["visits"].max() == 1


def test_every_feature_fits_and_is_of_a_modest_size():
    watcher = Watcher(Goal("place", pointer=(900.5, 3.5, -700.5), item="dirt"))
    features, rays = watcher.memory.read(watcher.maps)
    assert (
        read_out(watcher.memory.record, watcher.maps, np.zeros(2 * FEATURES, np.float32), rays.ravel()) < FEATURES - 1
    )
    assert abs(features).max() < 5 and abs(rays).max() <= 1  # a record keeps a ray's features in a signed byte
    assert watcher.maps[:, DEPTH].min() > 1 and not watcher.maps[:, TARGET].any()


def test_the_kinds_that_trained_eyes_depend_on_do_not_move():
    assert len(KINDS) == 121 and KINDS[:3] == ("other", "air", "oak_log") and KINDS[-1] == "chicken"
    assert KINDS[KIND_OF[223]] == "other"


def test_a_move_is_read_back_from_its_action():
    random = np.random.default_rng(0)
    for _ in range(200):
        move = Move(*random.integers(CHOICES[:6]).tolist())
        assert Move.nearest_to(move.action)[:6] == move[:6]


def test_swinging_at_nothing_is_felt_after_a_while():
    watcher = Watcher(Goal("wait"))
    assert watcher.memory.read(watcher.maps)[0][-2] == 0
    watcher.cue = watcher.cue._replace(keys=ATTACK)
    watcher.play(Action(ATTACK), 100)
    assert watcher.memory.read(watcher.maps)[0][-2] > 1
