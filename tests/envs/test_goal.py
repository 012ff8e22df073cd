import json
import random
from pathlib import Path

import gymnasium as gym
import pytest

import hewer
from hewer.core.action import ATTACK, NOOP
from hewer.core.errors import HewerError
from hewer.core.options import Collect, Craft, Explore, Place, ReturnHome
from hewer.core.sources import obtainable
from hewer.envs.replay import Playback, Replay
from hewer.envs.tasks import Goal
from hewer.envs.tasks.goals import asked_for, read_goal
from hewer.eval.explore.executor import read_task, targets
from hewer.eval.runner import run_episode
from hewer.train.goals import HELD_OUT, draw_varied_task
from tests.stage import Listed, meadow, tree

TESTS = Path(__file__).parent.parent
PEOPLES = json.loads((TESTS / "reference/goals.json").read_text())["goals"]
FIELD = {"scene": [*meadow(30), *tree(7, 7)], "pos": [0.5, 64, 0.5]}


def make(goal, **settings):
    return gym.make("hewer/Goal-v0", goal=goal, obs="state", **settings)


def judged_as(goal, **settings):
    reading = Goal(goal=goal, **settings).info()["judged_as"]
    return reading and reading.removeprefix("Won when ").replace("at least ", "")


HOME = "you are within 2 blocks of home"
READINGS = {
    "make a stone pickaxe, then come home": f"you hold 1 stone pickaxe, then (you hold 1 stone pickaxe and {HOME}).",
    "  Please get me TWO Wooden Pickaxes!\r\n": "you hold 2 wooden pickaxes.",
    "Mine twenty-four cobblestone and bring it back": f"you hold 24 cobblestone and {HOME}.",
    "I\u2019d like a dozen torches and 3 iron_ingot": "you hold 12 torches and you hold 3 iron ingots.",
    "dig 1,000 dirt": "you hold 1,000 dirt.",
    "Could you get me a hundred and five dirt, please?": "you hold 105 dirt.",
    "get a stack of snowballs": "you hold 16 snowball.",
    "get a block of iron": "you hold 1 iron block.",
    "8 torches": "you hold 8 torches.",
    "collect 10 stone": "you hold 10 cobblestone or stone.",
    "smelt 3 logs": "you hold 3 charcoal.",
    "make a pickaxe out of stone": "you hold 1 stone pickaxe.",
    "craft a wooden axe and sword": "you hold 1 wooden axe and you hold 1 wooden sword.",
    "Collect 3 logs and craft a crafting table.": "(at some time you hold 3 logs) and you hold 1 crafting table.",
    "cook and eat 2 beef": "(at some time you hold 2 cooked beef) and you have eaten 2 cooked beef.",
    "mine 3 stone, then place them": "you have mined 3 stone, then you have placed 3 cobblestone.",
    "find a cow, then kill it with a stone sword": "you have killed 1 cow with stone sword.",
    "kill a pig and pick up the porkchop": "you have killed 1 pig and you hold some porkchop.",
    "get dirt after you get logs": "you hold 1 log, then you hold some dirt.",
    "get 3 logs, then kill a cow, all within 5 minutes": (
        "within 6,000 ticks (you hold 3 logs, then you have killed 1 cow)."
    ),
    "do not kill cows or pigs, get 3 logs": "you hold 3 logs. Lost if you have killed 1 cow or pig.",
    "given 3 logs, collect 3 logs": "you hold 6 logs. You start with 3 oak logs.",
    "place a torch at 3 64 -5": "you have placed some torch at (3, 64, -5).",
    "Kill a cow. You have an iron axe. You lose if you get hurt.": (
        "you have killed 1 cow. Lost if you have lost 1 health. You start with 1 iron axe."
    ),
    "obtain 2 logs with an iron axe": "you hold 2 logs. You start with 1 iron axe.",
    "milk 2 cows": "you have used 2 cows with bucket.",
    "chop birch trees until you have 9 logs": "you hold 9 birch logs.",
    "find iron and smelt it": "you hold 1 iron ingot and you have smelted 1 iron ingot.",
    "use a crafting table": "you have crafted any item that needs a crafting table.",
    "open the chest and take out a sword": "you have used any chest 1 time and you have taken 1 sword out of a chest.",
    "put 5 dirt in the chest at 3 64 5": "you have put 5 dirt into a chest at (3, 64, 5).",
    "mine 3 dirt by hand": "you hold 3 dirt. Lost if you have mined some dirt or grass block with any tool.",
    "Go to coordinates (10, 70, -5)": "you are within 2 blocks of (10.5, 70, -4.5).",
}
DOUBTFUL = """build a house
don't collect any logs|go home|get logs 5|get 0 logs|get -3 logs|get 1.5 logs|torch|...|please
make a cobblestone base|stack oak fences|make a fence|build a ladder|build a table|get 2 chickens|hold a shield
have an apple|take 3 logs|get in a boat|chop 4 planks|cut sandstone|mine a chest|make obsidian|craft a chest at home
I have 3 logs|craft iron bars|get a log and leave|smelt 4 stone|obtain 4 stone|get 2 wheat blocks|get 10 blocks
get 2 3 logs|get 3-5 logs|get 1/2 stack of logs|get <5 logs|get five six logs|get 3,5 logs|get 1,00 dirt|get no logs
get 3 logs twice|get stacks of logs|get a few logs|get 3 logs in 5|get 5 logs and dirt|get 3 logs and 2 oak logs
get 3 logs, then get 3 logs|make stone and iron pickaxes|craft a stone and an iron pickaxe|get a birch log and planks
get some cooked beef and mutton|get dirt, but first get logs|get dirt. First get logs|go home and get 3 logs
get logs without dirt|get a log, then get 2 dirt, then bring them home|kill the cows|kill 2 cows or pigs|build a hut
don't kill cows and get 3 logs|kill a cow or get a log and eat an apple|kill a chicken and eat it|chop 3 trees
get 3 logs with an axe and 5 dirt|craft a sword and kill a zombie at night|place 3 dirt then break them|dig up 5 blocks
get 3 logs, then kill a cow within 5 minutes|get 3 logs, then come home without taking damage|build a 3x3 tower
go 20 blocks east then 20 blocks north|craft a furnace and go to it|how do I craft a pickaxe?|stop mining stone
collect 3 logs to make a crafting table|build a wall 3 blocks high|go to y 200|eat an apple if you get hungry
dig down and find water|get 3 sand, smelt and craft a table|kill pigs until you have 3 leather|find a cow underground
get dirt and get 5 more dirt|get 3 logs, make 16|fill the hole above you|upgrade your sword to a stone axe
find a tree but not oak|get logs but not oak or birch|dig a hole 3 blocks deep|don't die and get hurt, get a log
get wool so we can make a bed|kill a pig and collect the leather it drops|get one of the logs|take a diamond out"""


@pytest.mark.parametrize(("goal", "reading"), READINGS.items())
def test_plain_goals_are_read(goal, reading):
    assert judged_as(goal) == reading


@pytest.mark.parametrize("goal", DOUBTFUL.replace("\n", "|").split("|"))
def test_a_goal_in_any_doubt_is_not_guessed_at(goal):
    assert read_goal(goal).unread


def test_peoples_goals_keep_the_readings_that_were_checked():
    for row in PEOPLES:
        try:
            assert Goal(goal=row["goal"]).info()["judged_as"] == row["judged_as"], row["goal"]
        except HewerError as error:
            assert "cannot be obtained" in str(error) and row["judged_as"] is None


def test_a_word_that_it_does_not_know_is_never_passed_over():
    rng = random.Random(0)
    for row in PEOPLES:
        words = row["goal"].split()
        words.insert(rng.randrange(len(words) + 1), "zorp")
        assert asked_for(" ".join(words), {}, (0, 0, 0)) == {}
        if row["judged_as"]:
            assert read_goal(" ".join(words)).unread, words


def test_jumbled_goals_are_read_or_refused_and_never_crash():
    rng = random.Random(0)
    for _ in range(500):
        first, second = (rng.choice(PEOPLES)["goal"].split() for _ in range(2))
        text = " ".join(first[: rng.randint(1, len(first))] + second[rng.randrange(len(second)) :])
        try:
            Goal(goal=text)
        except HewerError as error:
            assert "cannot be obtained" in str(error) or "the count of" in str(error), text


def test_the_lessons_wordings_are_read_rightly_or_not_at_all():
    rng = random.Random(0)
    drawn = [settings for name, settings in (draw_varied_task(rng) for _ in range(600)) if name == "Goal"]
    drawn += [{"goal": text, "items": {item: n}, "return_home": home} for text, item, n, home in HELD_OUT]
    read_ones = [(settings, reading) for settings in drawn if (reading := read_goal(settings["goal"])).items]
    assert len(read_ones) > len(drawn) / 2
    for settings, reading in read_ones:
        text = settings["goal"].lower()
        assert reading.items == settings["items"] or reading.items.keys() == {"cobblestone"}, text
        assert reading.home == (settings["return_home"] or "bring me" in text), text


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("Get 3 logs, then dance and come home backwards.", "dance; backwards"),
        ("Please craft a compass", "craft a compass (this world has no compass)"),
        ("build a tower", "build a tower (it does not give the whole size)"),
    ],
)
def test_it_says_which_words_it_could_not_read(goal, words):
    assert make(goal).reset(seed=0)[1]["mission"].unread == words


@pytest.mark.parametrize(
    ("goal", "wanted"),
    [("craft 4 sticks", 8), ("get 2 more sticks", 6), ("get 8 sticks", 8), ("get 4 sticks", 0), ("have 4 sticks", 0)],
)
def test_what_is_held_at_the_start_is_not_taken_for_work(goal, wanted):
    env = make(goal).unwrapped
    mission = env.reset(seed=0, options={"inventory": {"stick": 4}})[1]["mission"]
    env.restore(env.snapshot())
    info = env.step(NOOP)[4]
    assert not info["success"] and mission.items.get("stick", 0) == wanted
    assert (info["judged_as"] is None) == ("holds at the start" in mission.unread) == (wanted == 0)
    assert env.reset(seed=0)[1]["judged_as"]


def test_the_words_set_the_start_and_the_users_settings_replace_it():
    goal = "combat a zombie in night desert with an iron sword, a shield and leather boots"
    env = make(goal).unwrapped
    info = env.reset(seed=1_000_000)[1]
    truth = env.truth
    assert (truth.biome, truth.time, truth.held) == ("desert", 13_000, "iron_sword")
    assert truth.worn == ["leather_boots", "shield"] and info["mission"].mobs
    assert "You start in the desert biome, at the time of day 13,000, with 1 iron sword" in info["judged_as"]
    info = make(goal, time=0, mobs=False, start={"inventory": {"dirt": 1}}).reset(seed=1_000_000)[1]
    assert "sword" not in info["judged_as"] and "13,000" not in info["judged_as"] and not info["mission"].mobs


def test_the_goal_sets_monsters_and_the_time_limit_unless_they_are_given():
    assert [Goal(goal=goal).mobs for goal in ("get string", "get a log", "kill a cow")] == [True, False, False]
    limits = [Goal(goal=goal).max_ticks for goal in ("get a log", "survive for 3 days", "get a log within 1 minute")]
    assert limits == [24_000, 72_000, 1200]
    assert Goal(goal="survive for 3 days", max_ticks=50).fresh().max_ticks == 50


def test_the_mission_has_items_only_if_they_are_the_whole_goal():
    home = (1.0, 2.0, 3.0)
    assert asked_for("mine 12 stone and come home", {}, home) == {"items": {"cobblestone": 12}, "target": home}
    assert asked_for("get a log and kill a cow", {}, home) == asked_for("get bedrock", {}, home) == {}


def test_an_exploration_reads_its_own_tasks_and_misreads_no_others():
    assert all(read_task(f"get 2 {item}").items == {item: 2} for item in obtainable())
    assert not any(read_task(text).items for text in ("Mine 12 stone", "get a log at night", "go to a crafting table"))
    assert read_task("Cook 2 porkchops").items == {"cooked_porkchop": 2}
    assert targets(read_task("craft 4 sticks"), {"stick": 5}) == {"stick": 9}
    assert targets(read_task("get 4 stick"), {"stick": 5}) == {"stick": 4}


def test_the_user_can_say_what_to_check():
    assert judged_as("light it up", items={"Torches": 4}, return_home=True) == f"you hold 4 torches and {HOME}."
    with pytest.raises(HewerError, match="cannot be obtained"):
        judged_as("get bedrock")
    with pytest.raises(HewerError, match="1 to 2,000 characters"):
        judged_as(" ")


def outcome(goal, *options, **start):
    env = make(goal, max_ticks=2000)
    agent = hewer.make_agent(env.observation_space, env.action_space, Listed(options))
    return run_episode(env, agent, 0, FIELD | start).success


def test_the_judge_wants_every_stage_in_order():
    assert outcome("get a log, then come home", Collect("log"), ReturnHome())
    assert not outcome("get a log, then come home", Collect("log"), Explore(4))
    assert not outcome("get a log, then come home", Collect("log"), Craft("planks"), ReturnHome())
    assert outcome("get a log, then make 4 planks", Collect("log"), Craft("planks"))
    assert not outcome("get 2 logs, then make 4 planks", Collect("log"), Craft("planks"))
    assert outcome("get a log before getting dirt", Collect("log"), Collect("dirt"))
    assert not outcome("get a log before getting dirt", Collect("dirt"), Collect("log"))


def test_the_ground_is_no_part_of_a_tower():
    goal = "build a tower 3 blocks high"
    scattered = [Place("dirt", x, 64, 2) for x in (-2, 0, 2)]
    assert not outcome(goal, *scattered, inventory={"dirt": 3})
    assert outcome(goal, *(Place("dirt", 2, y, 0) for y in (64, 65, 66)), inventory={"dirt": 3})


def test_making_is_proved_only_where_the_game_reports_it():
    goal = Goal(goal="craft 4 sticks")
    assert "crafted" in goal.events_needed
    goal.fit_to(frozenset({"mined", "placed"}))
    assert not goal.events_needed and "crafted" not in goal.info()["judged_as"]


def test_an_unread_goal_never_succeeds_and_a_snapshot_keeps_the_goal():
    env = make("dance").unwrapped
    env.reset(seed=0)
    info = env.step(NOOP)[4]
    assert not info["success"] and info["judged_as"] is None
    other = gym.make("hewer/Goal-v0", obs="state")
    info = other.reset(options={"snapshot": env.snapshot()})[1]
    assert info["mission"].text == "dance" and info["judged_as"] is None


def test_a_snapshot_and_a_replay_of_the_first_release_are_judged_as_they_were():
    """The goal is "get a log, then dig 1 dirt, then come home", and the snapshot is from the middle of the dig."""
    replay = Replay.load(TESTS / "stored/version-1-goal.replay")
    playback = Playback(replay, judged=True).play()
    assert playback.episode.info()["success"] and playback.reward == 1

    env = gym.make("hewer/Goal-v0", obs="state").unwrapped
    env.reset(options={"snapshot": (TESTS / "stored/version-1-goal.snapshot").read_bytes()})
    env.restore(env.snapshot())
    wins = [env.step(hewer.Action(ATTACK if tick < 22 else 0))[4]["success"] for tick in range(4, len(replay.actions))]
    assert wins[-1] and not any(wins[:-1])
