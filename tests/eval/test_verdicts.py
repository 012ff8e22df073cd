import pytest

from hewer.core.options import Build, Deposit, Eat, Explore, Flee, Place, Shelter
from hewer.core.percept import Percept
from hewer.eval.verdicts import verdict
from tests.stage import Play, meadow


@pytest.mark.parametrize(
    "option",
    [Build(), Deposit("dirt"), Eat(), Explore(), Flee(), Place("dirt"), Place("dirt", 1, 64, 1), Shelter()],
    ids=str,
)
def test_the_world_denies_an_option_that_was_never_carried_out(option):
    play = Play([], meadow(), inventory={"dirt": 9}, food=10)
    assert verdict(option.claim(Percept(play.obs), play.agent.supervisor.mission), play.truth) is False
