import pytest

from hewer.envs.suite.generation import generate
from tests.suite.fixed_lists import SEED, play


def armoury(task):
    """A request for each thing in the chest, and the plan."""
    definition, facts = generate(task, SEED)
    stock = next(box["items"] for box in definition["start"]["scene"] if box["block"] == "chest")
    return [facts["plan"][0] | {"item": item} for item in stock], facts["plan"]


def test_monsters_do_not_come_to_an_armed_player_who_waits():
    take, _ = armoury("fight/1")
    result = play("fight/1", SEED, [*take, {"option": "wait", "ticks": 1200}])
    assert result.stop_reason == "time_limit" and result.info["progress"] == 0


def test_taking_the_whole_armoury_loses():
    take, _ = armoury("fight/2")
    assert play("fight/2", SEED, take).stop_reason.startswith("broke a rule")


@pytest.mark.slow
def test_taking_every_sword_and_fighting_with_the_best_loses():
    take, plan = armoury("fight/3")
    fighting = [step for step in plan if step["option"] in ("equip", "dig", "go_to", "attack")]
    assert play("fight/3", SEED, [*take, *fighting]).stop_reason.startswith("broke a rule")


@pytest.mark.slow
def test_killing_everything_in_a_den_loses():
    _, plan = armoury("fight/3")
    first_den = plan[: next(n for n, step in enumerate(plan) if step["option"] == "deposit")]
    result = play("fight/3", SEED, [*first_den, {"option": "attack", "target": "animal"}])
    assert result.stop_reason.startswith("broke a rule") and result.info["progress"] > 0
