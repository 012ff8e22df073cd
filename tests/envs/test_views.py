"""`obs="image"` and `obs="compact"`."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import DQN, PPO

from hewer.core.views import VIEWS
from hewer.core.views.compact import FEATURES
from hewer.core.views.stock import STOCK
from tests.envs.kit import at, busy_actions, make, scene


def _features(options):
    return dict(zip(FEATURES, make("Sandbox", obs="compact").reset(seed=0, options=options)[0].tolist(), strict=True))


def _image(task="Sandbox", **options):
    return make(task, obs="image").reset(seed=0, options=scene(**options))[0]


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_is_made_from_its_modes_observation_alone(name):
    direct, full = (make("Navigate", obs=obs, mobs=True, time=14_000) for obs in (name, VIEWS[name].mode))
    for env in (direct, full):
        env.reset(seed=5)
    for action in busy_actions(150):
        seen, obs = direct.step(action)[0], full.step(action)[0]
        kept = {key: part.copy() for key, part in obs.items()}
        assert np.array_equal(seen, VIEWS[name].of(obs)) and seen in direct.observation_space
        assert all(np.array_equal(kept[key], obs[key]) for key in obs)


def test_compact_is_the_same_whichever_way_the_scene_faces():
    def facing(yaw, ahead, right):
        def place(forward, aside, y):
            return [forward * ahead[0] + aside * right[0], y, forward * ahead[1] + aside * right[1]]

        cow = {"type": "cow", "pos": np.add(place(-3, 0, 64), (0.5, 0, 0.5)).tolist()}
        blocks = at(place(3, 0, 65), "oak_log"), at(place(0, 1, 64), "iron_ore"), at(place(1, 0, 63), "lava")
        return _features(scene(*blocks, yaw=yaw, entities=[cow]))

    south = facing(0, (0, 1), (-1, 0))
    assert facing(90, (-1, 0), (0, -1)) == pytest.approx(south, abs=1e-5)
    assert south["crosshair.log"] == south["cell.90.1.0"] == -south["cell.0.1.-1"] == 1
    assert [south[key] for key in ("log.ahead", "iron_ore.right", "animal.ahead")] == pytest.approx([1, 1, -1])
    assert south["iron_ore.near"] > south["log.near"] > south["monster.near"] == south["target.near"] == 0


def test_compact_counts_what_is_in_any_slot():
    held = _features(scene(inventory={"dirt": 640, "oak_log": 1, "birch_log": 2, "wooden_axe": 1, "iron_axe": 1}))
    assert [held[f"has.{name}"] for name in ("rubble", "log", "axe", "sword")] == pytest.approx([1, 0.4, 0.75, 0])


def test_the_image_is_the_frame_above_its_panel():
    pov = make("Sandbox", obs="pixels").reset(seed=0, options=scene())[0]["pov"]
    assert np.array_equal(_image()[:55], pov[:55])


def test_the_panel_tells_small_counts_vitals_and_the_compass_apart():
    junk = {"bone": 64 * 9}
    starts = [{"inventory": junk | {"iron_ingot": n}} for n in range(12)]
    starts += [{"health": 19}, {"food": 19}, {"inventory": {"wooden_pickaxe": 1}}, {"inventory": {"stone_pickaxe": 1}}]
    panels = [_image(**start)[55:] for start in starts]
    assert len({panel.tobytes() for panel in panels}) == len(starts)
    columns = np.flatnonzero((panels[3] != panels[0]).any((0, 2)))
    assert set(columns * len(STOCK) // 64) <= {STOCK.index("iron_ingot") - 1, STOCK.index("iron_ingot")}
    env = make("Navigate", obs="image", distance=10)
    x, _, z = env.reset(seed=0, options=scene())[1]["mission"].target
    towards = np.degrees(np.arctan2(0.5 - x, z - 0.5))
    for turned, column in ((0, 32), (90, 16)):
        image = env.reset(seed=0, options=scene(yaw=(towards + turned + 180) % 360 - 180))[0]
        assert np.flatnonzero(image[57, :, 1]).mean() == pytest.approx(column - 0.5, abs=0.6)


@pytest.mark.parametrize("size", [1, 8, (36, 50), 128])
def test_an_image_may_have_any_size(size):
    env = make("Treechop", obs="image", size=size)
    assert env.reset(seed=0)[0] in env.observation_space


@pytest.mark.parametrize(("obs", "learner", "policy"), [("image", PPO, "CnnPolicy"), ("compact", DQN, "MlpPolicy")])
def test_stock_learners_take_them_as_they_are(obs, learner, policy):
    env = gym.make("hewer/Treechop-v0", obs=obs, actions="discrete", repeat=4)
    check_env(env.unwrapped, skip_render_check=True)
    small = {"n_steps": 8, "n_epochs": 1} if learner is PPO else {"buffer_size": 16, "learning_starts": 4}
    assert learner(policy, env, batch_size=8, device="cpu", **small).learn(8).num_timesteps == 8
