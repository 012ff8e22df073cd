import pytest
from gymnasium.utils.env_checker import check_env

from hewer import wrappers
from hewer.core.action import NOOP, Action
from hewer.core.errors import HewerError
from tests.envs.kit import Player, busy_actions, make, same_obs, scene

OBSERVERS = {
    "pixels": wrappers.PixelObservation,
    "visible": wrappers.VisibleObservation,
    "state": wrappers.StateObservation,
    "both": wrappers.BothObservation,
}
FORMATS = {"flat": wrappers.FlatActions, "vpt": wrappers.VptActions, "minerl": wrappers.MinerlActions}


@pytest.mark.parametrize("mode", OBSERVERS)
def test_an_observation_wrapper_equals_the_obs_key(mode):
    wrapped, direct = OBSERVERS[mode](make("Harvest"), size=(20, 30)), make("Harvest", obs=mode, size=(20, 30))
    assert wrapped.observation_space == direct.observation_space
    assert same_obs(wrapped.reset(seed=1)[0], direct.reset(seed=1)[0])
    assert all(same_obs(wrapped.step(action)[0], direct.step(action)[0]) for action in busy_actions(20))


@pytest.mark.parametrize("name", FORMATS)
def test_an_action_wrapper_equals_the_actions_key(name):
    wrapped, direct = FORMATS[name](make("Harvest", actions="vpt")), make("Harvest", actions=name)
    assert wrapped.action_space == direct.action_space
    for env in (wrapped, direct):
        env.reset(seed=1)
        env.action_space.seed(0)
        for _ in range(40):
            env.step(env.action_space.sample())
    assert wrapped.unwrapped.snapshot() == direct.unwrapped.snapshot()


@pytest.mark.parametrize("ticks", [0, 3])
@pytest.mark.parametrize("wrapper", [wrappers.ObservationDelay, wrappers.ActionDelay])
def test_a_delay_is_exact_and_starts_afresh_at_a_reset(wrapper, ticks):
    env = wrapper(make("Sandbox"), ticks)
    for _ in range(2):
        env.reset(seed=0, options=scene())
        yaws = [env.step(Action(yaw=1))[0]["look"][0] for _ in range(6)]
        assert yaws == [0] * ticks + list(range(1, 7 - ticks))
        assert env.unwrapped.truth.yaw == (6 if wrapper is wrappers.ObservationDelay else 6 - ticks)


def test_a_delayed_action_is_kept_as_it_was_given():
    env = wrappers.ActionDelay(make("Sandbox", actions="minerl"), 1)
    env.reset(seed=0, options=scene())
    action = {"camera": [0, 30]}
    env.step(action)
    action["camera"][1] = 0
    env.step(action)
    assert env.unwrapped.truth.yaw == 30


def test_repeat_sums_rewards_gives_a_command_once_and_stops_at_the_end():
    player = Player(wrappers.ActionRepeat(make("ObtainDiamond", max_ticks=6), 4), scene(inventory={"oak_log": 5}))
    player.command("craft oak_planks")
    assert (player.truth.tick, player.reward, player.truth.inventory) == (4, 2, {"oak_log": 4, "oak_planks": 4})
    player.do(Action(yaw=5))
    assert (player.truth.tick, player.truth.yaw, player.truncated) == (6, 10, True)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_a_stack_of_them_is_still_a_gymnasium_env():
    env = wrappers.VptActions(wrappers.PixelObservation(wrappers.Record(make("Treechop"))))
    env = wrappers.ActionRepeat(wrappers.ObservationDelay(wrappers.ActionDelay(env, 1), 2), 2)
    check_env(env, skip_render_check=True)
    assert env.spec.make().observation_space == env.observation_space


def test_an_order_that_would_mislead_is_refused():
    with pytest.raises(HewerError, match="ObservationDelay outside"):
        wrappers.PixelObservation(wrappers.ObservationDelay(make("Sandbox"), 2))
    env = wrappers.Record(wrappers.ActionRepeat(make("Sandbox"), 2))
    env.reset(seed=0)
    with pytest.raises(HewerError, match="inside ActionRepeat"):
        env.step(NOOP)
