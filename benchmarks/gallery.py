"""Writes docs/gallery.md and its pictures: each task of the suite, as one training world has it."""

import textwrap
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

import hewer  # noqa: F401
from hewer.envs.suite.catalogue import FAMILIES, LEVELS
from hewer.envs.suite.generation import family_module
from hewer.eval.reports.video import caption
from hewer.world.render import view

DOCS = Path(__file__).parents[1] / "docs"
SEED = 1_000_000
SIZE = (180, 240)
_BACK, _UP, _PITCH = 11, 11, 48
"""Where the camera is, from the start."""
_TESTS = {"planner": "the planner", "controller": "the controller", "both": "both planner and controller"}


def picture_and_goal(task: str) -> tuple[Image.Image, str]:
    env: Any = gym.make("hewer/Task-v0", task=task, obs="state").unwrapped
    _, info = env.reset(seed=SEED)
    world = env.worlds.data[:1].copy()
    body = world["bodies"][0][0]
    body["y"] += _UP
    body["z"] -= _BACK
    body["yaw"], body["pitch"] = 0, _PITCH
    world["time"] = 6000  # so that a task which is played by night can be seen
    frame = view(world, 0, SIZE, behind=-1e-6)  # any distance but 0 leaves the HUD out
    return caption(Image.fromarray(frame), [task]), info["mission"].text


def main() -> None:
    lines = [
        "# The suite's tasks",
        f"Each picture shows seed {SEED:,} of [the suite](suite.md) from above, at noon, and each quotation "
        "is that instance's goal. Other seeds have other layouts, materials, counts and words. "
        "`python -m benchmarks.gallery` writes this page.",
    ]
    (DOCS / "gallery").mkdir(exist_ok=True)
    for family in FAMILIES:
        module = family_module(family)
        pictures, goals = zip(*(picture_and_goal(f"{family}/{level}") for level in LEVELS), strict=True)
        Image.fromarray(np.hstack(pictures)).save(DOCS / f"gallery/{family}.jpg", quality=82)
        about = " ".join((module.__doc__ or "").split())
        lines += [f"## {family}", f"{about} It tests {_TESTS[module.TESTS]}."]
        lines.append(f"![The four levels of {family}](gallery/{family}.jpg)")
        for level, asks, goal in zip(LEVELS, module.LEVELS, goals, strict=True):
            lines += [f"**Level {level}.** {asks}", f"```text\n{wrapped(goal)}\n```"]
    (DOCS / "gallery.md").write_text("\n\n".join(lines) + "\n", "utf-8")


def wrapped(text: str) -> str:
    return "\n".join(textwrap.fill(line, 110) for line in text.splitlines())


if __name__ == "__main__":
    main()
