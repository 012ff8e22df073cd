"""What a server with its stock settings does to a bot: it asks for an account, and it protects its spawn."""

import threading
import time

import gymnasium as gym
import pytest

from hewer.core import action as keys
from hewer.core.action import NOOP, Action
from hewer.core.errors import SetupError
from hewer.core.percept import Percept
from tests.envs.backends.scripted import FOLDER
from tests.envs.backends.waiting import eventually, until

pytestmark = [pytest.mark.slow, pytest.mark.network]  # Node's packages are installed on first use

AHEAD = (8, 6, 10)


@pytest.fixture(scope="module")
def env(scripted):
    with gym.make("hewer/Sandbox-v0", obs="state", backend=scripted.backend(username="Digger")) as env:
        yield env


def facing_dirt(scripted, env, **rules):
    scripted.ask("set", {})
    env.reset(seed=0)
    truth = env.unwrapped.truth
    until(env, NOOP, lambda _: truth.block_at(*AHEAD) == "air")
    scripted.ask("set", {"blocks": {"dirt": AHEAD}, **rules})
    until(env, NOOP, lambda _: truth.block_at(*AHEAD) == "dirt")
    return truth


def test_a_block_is_removed_when_the_server_says_so(scripted, env):
    truth = facing_dirt(scripted, env)
    info = until(env, Action(keys.ATTACK), lambda _: truth.removed)[4]
    assert truth.removed == (AHEAD, "dirt") and truth.block_at(*AHEAD) == "air" and "setup_fault" not in info


@pytest.mark.parametrize("digs", ["protected", "ignored"])
def test_a_dig_that_the_server_refuses_removes_nothing_and_is_a_fault_of_the_setup(scripted, env, digs):
    truth = facing_dirt(scripted, env, digs=digs)

    def blamed(step):
        assert not truth.removed and truth.block_at(*AHEAD) == "dirt" and not step[3]
        return "setup_fault" in step[4]

    assert "dig at 8 6 10; set spawn-protection=0" in until(env, Action(keys.ATTACK), blamed)[4]["setup_fault"]
    if digs == "protected":
        for _ in range(30):  # twice as long as the dig takes
            blamed(env.step(Action(keys.ATTACK)))


def test_the_air_shown_is_the_players_own(scripted, env):
    facing_dirt(scripted, env)
    scripted.ask("summon", ["cod", 9, [5, 5, 5]])
    for entity, air in ((1, 143), (9, 20)):
        scripted.ask(
            "send", ["entity_metadata", {"entityId": entity, "metadata": [{"key": 1, "type": 1, "value": air}]}]
        )
    scripted.ask("send", ["update_health", {"health": 7, "food": 20, "foodSaturation": 0}])
    assert Percept(until(env, NOOP, lambda step: Percept(step[0]).health == 7)[0]).air == 143


def test_a_server_that_wants_an_account_is_explained(scripted):
    scripted.ask("set", {"kick": "multiplayer.disconnect.unverified_username"})
    with (
        gym.make("hewer/Sandbox-v0", obs="state", backend=scripted.backend()) as env,
        pytest.raises(SetupError, match=r"Failed to verify username.*online-mode=false.*auth: microsoft"),
    ):
        env.reset()


@pytest.fixture
def microsoft(scripted, tmp_path, monkeypatch):
    scripted.ask("set", {})
    monkeypatch.setenv("SIGN_IN_FOLDER", str(tmp_path))
    monkeypatch.setenv("NODE_OPTIONS", f'--require "{(FOLDER / "microsoft.js").as_posix()}"')
    backend = scripted.backend(auth="microsoft", username="owner@example.test", timeout=20)
    with gym.make("hewer/Sandbox-v0", obs="state", backend=backend) as env:
        yield env


def test_a_first_sign_in_shows_its_code_and_outwaits_the_timeout(scripted, microsoft, tmp_path, capsys):
    def sign_in_slowly():
        eventually((tmp_path / "asked").exists)
        time.sleep(20.5)  # longer than the timeout, which is the point
        (tmp_path / "answered").touch()

    threading.Thread(target=sign_in_slowly).start()
    microsoft.reset()
    assert "use the code ABCD1234" in capsys.readouterr().err and scripted.ask("name", None) == "Owner"


def test_a_sign_in_that_is_declined_says_so(microsoft, tmp_path, monkeypatch):
    monkeypatch.setenv("SIGN_IN_DECLINED", "1")
    (tmp_path / "answered").touch()
    with pytest.raises(SetupError, match="the sign-in failed: authorization_declined"):
        microsoft.reset()
