"""Measures the mineflayer backend on flying-squid, for docs/results.md. Run it as `python -m benchmarks.bridge`."""

import math
import time
from typing import Any

import gymnasium as gym

from hewer.core.action import BACK, FORWARD, JUMP, LEFT, RIGHT, SNEAK, SPRINT, Action
from tests.squid import GROUND, Squid, box, harvest

STEP = [box((-9, GROUND, 4), (9, GROUND, 30), "stone")]
WALL = [box((-20, GROUND, 4), (20, GROUND + 2, 4), "stone")]
POOL = [box((-5, GROUND - 2, 3), (5, GROUND - 1, 12), "water")]
SEQUENCES: dict[str, tuple[list[Action], list[dict[str, Any]]]] = {
    "walk": ([Action(FORWARD)] * 100, []),
    "sprint": ([Action(FORWARD | SPRINT)] * 100, []),
    "sprint and jump": ([Action(FORWARD | SPRINT | JUMP)] * 100, []),
    "sneak": ([Action(FORWARD | SNEAK)] * 100, []),
    "each key in turn": ([Action(key) for key in (FORWARD, LEFT, BACK | RIGHT, 0, RIGHT) for _ in range(20)], []),
    "walk while turning": ([Action(FORWARD, 0, 3.21)] * 100, []),
    "jump up a step": ([Action(FORWARD | JUMP)] * 100, STEP),
    "slide along a wall": ([Action(FORWARD, 0, 10)] * 3 + [Action(FORWARD)] * 97, WALL),
    "swim a pool": ([Action(FORWARD)] * 20 + [Action(FORWARD | JUMP)] * 80, POOL),
}


def path(backend: Any, actions: list[Action], **start: Any) -> tuple[list[Any], int]:
    with gym.make("hewer/Sandbox-v0", obs="state", backend=backend) as env:
        env.reset(seed=0, options={"yaw": 0, "pitch": 0, **start})
        steps = [env.step(action) for action in [Action()] * 5 + actions]
    return [step[0]["pos"] for step in steps], steps[-1][4].get("late_ticks", 0)


def drift(squid: Squid) -> None:
    for n, (name, (actions, parts)) in enumerate(SEQUENCES.items()):
        x = -64 * (n + 1)
        boxes = [part | {end: [part[end][0] + x, *part[end][1:]] for end in ("from", "to")} for part in parts]
        squid.ask("build", boxes)
        floor = box((x - 40, 0, -40), (x + 40, GROUND - 1, 60), "dirt")
        pos = [x + 0.5, GROUND, 0.5]
        (ours, _) = path("sim", actions, pos=pos, scene=[floor, *boxes])
        (theirs, late) = path(squid.backend(), actions, pos=pos)
        apart = max(map(math.dist, ours, theirs))
        length = sum(map(math.dist, ours, ours[1:]))
        print(f"{name}: at most {apart:.4f} blocks apart over {length:.1f}, with {late} late ticks", flush=True)


def main() -> None:
    squid = Squid()
    try:
        started = time.monotonic()
        outcomes = [harvest(squid, seed) for seed in range(10)]
        results = [result for _, result in outcomes]
        ticks = sum(r.ticks for r in results)
        late = sum(r.info["late_ticks"] for r in results)
        print(f"Harvest: {sum(seen for seen, _ in outcomes)} of 10 by the server", [r.stop_reason for r in results])
        rate = ticks / sum(r.metrics["wall_seconds"] for r in results)
        print(f"{late} of {ticks} ticks late, at {rate:.2f} Hz; {time.monotonic() - started:.0f} s in all", flush=True)
        drift(squid)
    finally:
        squid.close()


if __name__ == "__main__":
    main()
