import pytest

from hewer.core import action as keys
from hewer.core.action import Action
from hewer.core.options import Attack, Build, Deposit, Eat, Explore, Flee, Place, Shelter, Use
from hewer.core.percept import Percept
from hewer.core.roles import Controller
from hewer.eval.verdicts import verdict
from tests.stage import MODES, Play, at, box, meadow


@pytest.mark.parametrize(
    "option",
    [
        *(Build(), Deposit("dirt"), Eat(), Explore(), Flee(), Place("dirt"), Place("dirt", 1, 64, 1), Shelter()),
        *(Attack(), Attack("cow"), Use("door"), Use("grass_block", "dirt")),
    ],
    ids=str,
)
def test_the_world_denies_an_option_that_was_never_carried_out(option):
    play = Play([], meadow(), inventory={"dirt": 9}, food=10)
    assert verdict(option.claim(Percept(play.obs), play.agent.supervisor.mission).to_dict(), play.truth) is False


def test_a_claim_of_an_unknown_kind_gets_no_verdict():
    play = Play([Shelter(0)], meadow()).run()
    assert verdict({"walled_in": True}, play.truth) is True
    assert verdict({"danced": True}, play.truth) is None


class Clicker(Controller):
    """Presses one button every second, and never moves."""

    def __init__(self, button):
        self.button = button

    def act(self, now):
        return Action(self.button if now.tick % 20 == 19 else 0)


every_mode = pytest.mark.parametrize("obs", [*MODES, "pixels"])
PEN = [*meadow(), box((-1, 64, 1), (1, 66, 3), "bedrock"), box((0, 64, 2), (0, 66, 2), "air"), at((0, 65, 1), "air")]


def slaughter(option, obs, *more):
    entities = [{"type": "cow", "pos": [0.5, 64, 2.5]}, *more]
    setup = {"entities": entities, "inventory": {"stone_sword": 1}, "pitch": 10}
    return Play([option], PEN, obs, controller=Clicker(keys.ATTACK), **setup).run()


@every_mode
def test_a_kill_counts_though_its_loot_is_left_lying(obs):
    play = slaughter(Attack("cow"), obs)
    assert play.succeeded
    assert play.truth.inventory == {"stone_sword": 1}
    assert verdict(play.agent.decisions[0]["claim"], play.truth) is True


@every_mode
def test_neither_loot_nor_another_kind_of_mob_is_a_kill(obs):
    play = slaughter(Attack("pig"), obs, {"type": "item", "item": "porkchop", "pos": [0.5, 64, 0.5]})
    assert play.truth.inventory["porkchop"] == 1
    assert play.truth.kills == {"cow": 1}
    assert play.endings[0][0] == "timed_out"
    assert verdict(play.agent.decisions[0]["claim"], play.truth) is False


def test_a_mob_that_dies_of_something_else_is_no_kill():
    pig = [{"type": "pig", "pos": [0.5, 64, 9.5]}]
    play = Play([Attack("pig")], [*meadow(), box((-3, 62, 6), (3, 63, 12), "lava")], entities=pig).run()
    assert "pig" not in [entity.type for entity in play.truth.entities]
    assert play.endings[0][0] != "succeeded"


@every_mode
@pytest.mark.parametrize(
    ("option", "thing", "held", "works"),
    [
        (Use("door"), box((0, 64, 1), (0, 65, 1), "oak_door"), "stick", True),
        (Use("chest"), at((0, 64, 1), "chest"), "stick", True),
        (Use("grass_block", "wooden_hoe"), at((0, 63, 2), "grass_block"), "wooden_hoe", True),
        (Use("farmland", "wheat_seeds"), at((0, 63, 2), "farmland"), "wheat_seeds", True),
        (Use("dirt", "wooden_hoe"), at((0, 63, 2), "grass_block"), "wooden_hoe", False),
        (Use("door", "cobblestone"), at((0, 63, 2), "stone"), "cobblestone", False),
        (Use("door"), at((0, 64, 1), "chest"), "stick", False),
    ],
    ids=lambda value: str(value) if isinstance(value, Use) else "",
)
def test_use_succeeds_only_on_its_own_target(option, thing, held, works, obs):
    play = Play([option], [*meadow(), thing], obs, controller=Clicker(keys.USE), inventory={held: 1}, pitch=40).run(60)
    assert (play.endings == [("succeeded", "")]) is works
    play.agent.close()
    assert verdict(play.agent.decisions[0]["claim"], play.truth) is works
