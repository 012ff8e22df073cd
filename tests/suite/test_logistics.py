from hewer.envs.suite.parts.plan_steps import step
from hewer.envs.suite.parts.routes import Order, quickest, trip_ticks
from tests.suite.fixed_lists import first_instance, play

STORE, EAST, FURTHER = (10, 64, 0), (20, 64, 0), (30, 64, 0)


def test_a_route_shares_a_trip_only_if_the_load_allows():
    orders = [Order("coal", 5, STORE, FURTHER), Order("coal", 5, STORE, EAST)]
    assert quickest(orders, 2, load=10).visits[2:] == (1, 0)
    assert quickest(orders, 2, load=9).visits == quickest(orders, 2, load=10, singly=True).visits == (1, 1, 0, 0)


def test_a_route_keeps_deadlines_and_leaves_out_what_it_does_not_need():
    at_once = round(trip_ticks((0, 64, 0), STORE, FURTHER)) + 1
    orders = [Order("coal", 5, STORE, FURTHER, 3, at_once), Order("coal", 5, STORE, EAST, 1)]
    assert quickest(orders, 4, load=10).visits == (0, 0, 1, 1)
    assert quickest(orders, 3, load=10).visits == (0, 0)
    assert quickest([orders[0]._replace(deadline=at_once - 5)], 3, load=10) is None


def test_emptying_the_whole_store_into_the_chest_does_not_win():
    seed, puzzle = first_instance("logistics/1")
    assert play("logistics/1", seed, puzzle.facts["plan"]).success
    assert not play("logistics/1", seed, [one | {"n": one["n"] + 2} for one in puzzle.facts["plan"]]).success


def test_carrying_everything_at_once_loses():
    seed, puzzle = first_instance("logistics/3")
    plan = sorted(puzzle.facts["plan"], key=lambda one: one["option"] == "deposit")
    assert play("logistics/3", seed, plan).stop_reason.startswith("broke a rule")


def test_goods_that_are_taken_back_no_longer_count():
    seed, puzzle = first_instance("logistics/3")
    plan = puzzle.facts["plan"]
    urgent = next(part["all"][0]["chest"] for part in puzzle.definition["success"]["some"]["of"] if "all" in part)
    k = next(k for k, one in enumerate(plan) if [one[axis] for axis in "xyz"] == urgent["pos"])
    assert k < len(plan) - 1 and play("logistics/3", seed, plan).success
    back = step("withdraw", urgent["item"], 1, urgent["pos"])
    assert not play("logistics/3", seed, [*plan[: k + 1], back, *plan[k + 1 :]]).success
