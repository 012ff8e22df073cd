"""How logic, order and time end an episode, and what it pays."""

import pytest

from hewer.core.action import ATTACK, DECLARE, FORWARD, NOOP, USE, Action
from tests.envs.data_tasks.kit import NOT_YET, Judged, Watched, definition, make
from tests.envs.kit import at

DECLARING = Action(0, 0, 0, DECLARE)
PLANKS = {"crafted": "planks"}
LOGS = {"oak_log": 4}


def ending(player):
    return player.info["success"], player.info.get("stop_reason"), player.truth.tick


@pytest.mark.parametrize(
    ("success", "tick"),
    [
        ({"not": NOT_YET}, 1),
        ({"always": {"holds": "log"}}, 1),
        ({"killed": {"at_most": 0}}, 1),
        ({"after": 37}, 37),
        ({"for": {"ticks": 23, "is": {"at": "home"}}}, 23),
        ({"in_order": [{"after": 10}, {"holds": "log"}, {"after": {"tick": 7, "is": {"health": 20}}}]}, 17),
        ({"at_end": {"always": {"holds": "log"}}}, 60),
        ({"daytime": {"from": 41, "to": 50}}, 41),
        ({"all": [{"after": 30}, {"ever": {"daytime": {"from": 5, "to": 5}}}]}, 30),
        ({"by": {"tick": 20, "is": {"after": 20}}}, 20),
        ({"by": {"tick": 19, "is": {"after": 20}}}, None),
        ({"some": {"n": 2, "of": [{"after": 5}, NOT_YET, {"after": 9}]}}, 9),
        ({"all": [{"after": 30}, {"always": {"daytime": {"from": 0, "to": 28}}}]}, None),
    ],
)
def test_an_episode_ends_on_the_first_tick_that_success_holds(success, tick):
    player = Judged(success, inventory=LOGS, max_ticks=60)
    assert not player.won
    assert player.info["progress"] == 0
    player.do(ticks=99)
    assert ending(player) == ((True, "success", tick) if tick else (False, "time_limit", 60))
    assert (player.info["progress"] == 1) == bool(tick)
    assert player.reward == bool(tick)


def test_never_wins_a_tie_and_names_its_rule():
    player = Judged(
        PLANKS, inventory=LOGS, never=[NOT_YET, {"holds": {"item": "planks", "n": 4}}], rewards={"progress": 5}
    )
    player.command("craft oak_planks")
    assert ending(player) == (False, "broke a rule: you hold at least 4 planks", 1)
    assert player.terminated and player.reward == 0 and player.info["progress"] < 1


def test_death_overrules_success():
    player = Judged({"hurt": "fall"}, start={"pos": [0.5, 100, 0.5]})
    player.do(ticks=99)
    assert ending(player)[:2] == (False, "death: fall")
    assert player.reward == 0 and player.info["progress"] < 1


def test_one_event_does_not_serve_two_steps():
    player = Judged({"in_order": [PLANKS, PLANKS]}, inventory=LOGS)
    player.command("craft oak_planks")
    player.do(ticks=3)
    assert not player.won and player.info["progress"] == 0.5
    player.command("craft oak_planks")
    assert player.won


def test_events_before_their_step_do_not_count():
    player = Judged({"in_order": [{"after": 5}, PLANKS]}, inventory=LOGS)
    player.command("craft oak_planks")
    player.do(ticks=10)
    assert not player.won
    player.command("craft oak_planks")
    assert player.won


def test_a_break_starts_the_wait_again():
    player = Judged({"for": {"ticks": 10, "is": {"in_hand": "stick"}}}, inventory={"stick": 1, "dirt": 1})
    player.do(ticks=8)
    player.command("equip dirt")
    player.command("equip stick")
    player.do(ticks=99)
    assert ending(player) == (True, "success", 20)


@pytest.mark.parametrize("impossible", [False, True])
def test_declaring_wins_only_an_impossible_task(impossible):
    player = Judged(NOT_YET, impossible=impossible, rewards={"success": 3})
    player.do(DECLARING)
    assert ending(player) == (impossible, "success" if impossible else "declared impossible", 1)
    assert (player.reward, player.info["progress"]) == ((3, 1) if impossible else (0, 0))


def test_an_impossible_task_is_not_won_by_accident_nor_by_declaring_against_a_rule():
    player = Judged(PLANKS, inventory=LOGS, impossible=True, never={"after": 3})
    player.command("craft oak_planks")
    player.do()
    assert not player.terminated
    player.do(DECLARING)
    assert ending(player) == (False, "broke a rule: 3 ticks have passed", 3)


def test_rewards_cannot_be_farmed():
    milestones = [{"when": {"chest": "log"}, "reward": 10}, {"when": {"holds": "log"}, "reward": 1000}]
    rewards = {"success": 100, "progress": 4, "milestones": milestones}
    player = Judged({"chest": {"item": "log", "n": 4}}, at((0, 64, 2), "chest"), inventory=LOGS, rewards=rewards)
    for _ in range(3):
        player.command("deposit oak_log 3")
        assert player.info["progress"] == 0.75
        player.command("withdraw oak_log")
        assert player.info["progress"] == 0
    assert player.reward == 13
    player.command("deposit oak_log")
    assert player.won and player.reward == 114


def test_progress_to_a_place_rises_by_tenths():
    player = Judged({"at": {"pos": ["~", "~", "~12"], "within": 2}})
    seen = []
    while not player.terminated:
        player.do(Action(FORWARD))
        seen.append(player.info["progress"])
    assert sorted(set(seen)) == [n / 10 for n in range(11)] and seen == sorted(seen)


def test_a_kill_is_known_by_its_victim_and_its_weapon():
    pigs = [
        {"type": "pig", "pos": [0.5, 64, 2.5], "name": "near", "health": 1},
        {"type": "pig", "pos": [9, 64, 9], "name": "far"},
    ]
    parts = [
        {"killed": {"name": "near", "using": "iron_sword"}},
        {"killed": {"mob": "animal", "using": "air"}},
        {"killed": {"name": "far"}},
        {"died": "pig"},
        {"hit": {"mob": ["cow", "pig"]}},
        {"alive": "near"},
        {"alive": "far"},
        {"count": {"mob": "pig", "from": [-20, 60, -20], "to": [20, 70, 20], "n": 1, "at_most": 1}},
    ]
    player = Judged({"all": parts}, inventory={"iron_sword": 1}, start={"entities": pigs})
    assert player.info["conditions"] == "F" + "FFFFFTTF"
    player.face(0.5, 64.5, 2.5)
    player.do(Action(ATTACK))
    assert player.info["conditions"] == "F" + "TFFTTFTT"
    outline = player.env.unwrapped.episode.task.outline()
    assert outline[1] == (1, "killed", "you have killed the mob named near with iron sword")


def test_smelting_eating_wearing_and_using_are_seen():
    parts = [
        {"smelted": "cooked_beef"},
        {"ate": "cooked_beef"},
        {"wears": "iron_helmet"},
        {"used": "furnace"},
        {"food": 9},
    ]
    inventory = {"beef": 1, "coal": 1, "iron_helmet": 1}
    player = Judged(parts, at((0, 64, 2), "furnace"), inventory=inventory, start={"food": 5})
    for command in ("equip iron_helmet", "smelt beef", "fuel coal"):
        player.command(command)
    player.use(0.5, 64.5, 2.5)
    player.do(ticks=205)
    assert player.info["conditions"] == "F" + "TFTTF"
    player.command("withdraw cooked_beef")
    player.command("equip cooked_beef")
    player.face(0.5, 70, 2.5)
    player.do(Action(USE), 40)
    assert player.won


def test_a_box_is_unchanged_again_once_it_is_put_back():
    player = Watched(
        {"unchanged": {"from": [-1, 64, 1], "to": [1, 65, 3]}}, at((0, 64, 2), "dirt"), inventory={"dirt": 1}
    )
    player.dig(0, 64, 2)
    assert not player.holds
    player.put("dirt", 0, 64, 2)
    assert player.holds


def test_a_change_with_no_event_is_seen_on_its_tick():
    player = Judged({"block": {"pos": [0, 64, 5], "name": "water"}}, inventory={"water_bucket": 1})
    player.use(0.5, 64, 2.5)
    while player.truth.block_at(0, 64, 5) != "water":
        assert not player.won
        player.do()
    assert player.won


def test_the_mission_holds_only_what_the_words_say():
    task = definition({"holds": {"item": "diamond", "n": 7}})
    assert make(task).reset(seed=0)[1]["mission"].items == {}
    env = make(task | {"goal": "Collect 3 logs, then come home."})
    mission = env.reset(seed=0)[1]["mission"]
    assert (mission.items, mission.target) == ({"log": 3}, mission.home)
    assert env.step(NOOP)[4]["judged_as"] == "Won when you hold at least 7 diamonds."
