"""The speed of a batch on tasks written as data, as a share of Treechop's: 32 worlds, one thread, random actions."""

import time

import gymnasium as gym

import hewer  # noqa: F401

WORLDS = 32
ROUNDS = 5
STEPS = {"state": 300, "pixels": 40}
LOGS = {"holds": {"item": "log", "n": 64}}
SUCCESSES = {
    "hold 64 logs": LOGS,
    "kill two cows, then be home": {"in_order": [{"killed": {"mob": "cow", "n": 2}}, {"at": "home"}]},
    "hold 64 logs at home": [LOGS, {"at": "home"}],
    "reach a point": {"at": ["~40", "~", "~40"]},
    "be near diamond ore": {"near": {"block": "diamond_ore"}},
    "be enclosed": [LOGS, {"enclosed": "player"}],
    "be hungry": {"food": {"at_most": 1}},
    "be under water with a log in hand": [{"in_water": {"submerged": True}}, {"in_hand": "log"}],
    "be in a desert": {"biome": "desert"},
    "be near a creeper (tested on every tick)": {"near": {"mob": "creeper"}},
}


def main() -> None:
    start = {"biome": "forest", "inventory": {"iron_axe": 1}}
    tasks = {name: {"goal": name, "start": start, "success": success} for name, success in SUCCESSES.items()}
    for obs, steps in STEPS.items():
        batches = {
            name: gym.make_vec("hewer/Task-v0", WORLDS, task=task, obs=obs, threads=1)
            for name, task in {"Treechop": "Treechop", **tasks}.items()
        }
        space = batches["Treechop"].action_space
        space.seed(0)
        actions = [space.sample() for _ in range(steps)]
        best = dict.fromkeys(batches, float("inf"))
        for _ in range(ROUNDS):
            for name, batch in batches.items():
                batch.reset(seed=1_000_000)
                began = time.process_time()
                for action in actions:
                    batch.step(action)
                best[name] = min(best[name], time.process_time() - began)
        print(f"{obs}: Treechop takes {best['Treechop'] / WORLDS / steps * 1e6:.1f} µs a step")
        for name in tasks:
            print(f"  {best['Treechop'] / best[name]:.2f}  {name}")


if __name__ == "__main__":
    main()
