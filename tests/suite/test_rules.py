import gymnasium as gym
import pytest

import hewer
from hewer.envs.suite.families.rules import MATERIALS, SHAPES
from hewer.envs.suite.generation import generate
from hewer.envs.suite.parts.plan_steps import digs, step
from hewer.eval.runner import run_episode
from tests.suite.fixed_lists import SEED, first_instance, play


class Experimenter(hewer.Planner):
    """Learns the rules from its inventory alone. It is told where the heaps are, which anyone can see."""

    may_block = False

    def __init__(self, puzzle):
        start = puzzle.definition["start"]
        rocks = start["rules"].get("drops", ())
        self.heaps = [[box["from"] for box in start["scene"] if box["block"] == rock] for rock in sorted(rocks)]
        self.wanted = [part["holds"]["item"] for part in puzzle.definition["success"]]
        self.source = {}
        self.work = self.solve()

    def decide(self, now, last):
        self.now = now
        return next(self.work, None)

    def gain(self, request):
        before = self.now
        yield request
        return next(item for item, n in self.now.inventory.items() if n > before.count(item))

    def quarry(self, heap):
        item = yield from self.gain(*digs([heap.pop()]))
        return item if item in MATERIALS.values() else (yield from self.gain(step("smelt", item)))

    def craft(self, material, shape):
        while self.now.count(MATERIALS[material]) < SHAPES[shape]:
            yield from self.quarry(self.source[MATERIALS[material]])
        return (yield from self.gain(step("craft", f"{material}_{shape}"))).split("_")

    def solve(self):
        for heap in self.heaps:
            self.source[(yield from self.quarry(heap))] = heap
        materials, shapes = list(MATERIALS), list(SHAPES)
        trials = list(zip(materials[:4], shapes[:4], strict=True))
        if self.heaps:
            trials = [(materials[0], shapes[0]), *zip(materials[:4], [*shapes[1:4], shapes[0]], strict=True)]
        seen = []
        for recipe in trials:
            seen.append((yield from self.craft(*recipe)))
        order = -1 if self.heaps and seen[0][0] != seen[1][0] else 1
        cause = {}
        for recipe, tool in zip(trials, seen, strict=True):
            cause |= dict(zip(tool[::order], recipe, strict=True))
        for tool in self.wanted:
            if not self.now.count(tool):
                first, second = tool.split("_")[::order]
                yield from self.craft(cause.get(first, materials[4]), cause.get(second, shapes[4]))


@pytest.mark.parametrize("task", ["rules/3", pytest.param("rules/4", marks=pytest.mark.slow)])
def test_good_trials_win_within_the_limits(task):
    env = gym.make("hewer/Task-v0", task=task, obs="state")
    for seed in range(SEED, SEED + 3):
        planner = Experimenter(generate(task, seed))
        agent = hewer.make_agent(env.observation_space, env.action_space, planner=planner, debug=True)
        assert run_episode(env, agent, seed).stop_reason == "success"


def test_trying_every_recipe_loses():
    every = [step("craft", f"{material}_{shape}") for material in MATERIALS for shape in SHAPES]
    assert play("rules/3", SEED, every).stop_reason.startswith("broke a rule")


@pytest.mark.parametrize(("wasted", "wins"), [(4, True), (5, False)])
def test_the_pickaxe_allows_one_trial_of_each_wrong_rock_and_no_more(wasted, wins):
    seed, puzzle = first_instance("rules/2")
    start = puzzle.definition["start"]
    prize = puzzle.definition["success"]["holds"]["item"]
    wrong = [box["from"] for box in start["scene"] if start["rules"]["drops"].get(box["block"], prize) != prize]
    assert play("rules/2", seed, digs(wrong[::-1][:wasted]) + puzzle.facts["plan"]).success == wins
