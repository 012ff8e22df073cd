"""Pinned trajectories, which guard `BEHAVIOUR`: the number that stands for Hewer's code in a run's fingerprint.

If one fails after a change that was meant to alter play, raise `BEHAVIOUR` and run `python -m tests.test_behaviour`.
"""

import hashlib
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest

from hewer.core.versions import BEHAVIOUR
from hewer.envs.replay import Replay
from hewer.eval.instances import Instance
from hewer.eval.loading import load_config
from hewer.eval.runner import EpisodeRunner

PINNED = Path(__file__).parent / "stored/behaviour.json"
SEED = 1_000_003
CASES = {
    "harvest": ("harvest", "env.max_ticks=2500"),
    "harvest at dusk, visible": ("harvest-dusk", "env.obs=visible", "env.max_ticks=1200"),
    "iron pickaxe": ("iron-pickaxe", "env.max_ticks=4000"),
    "navigate": ("navigate", "env.max_ticks=600"),
    "survive": ("survive", "env.time=12500", "env.max_ticks=1500"),
    "goal": ("goal", "agent.planner=rules", "env.max_ticks=1500"),
    "random planner": ("sandbox", "agent.planner=random", "env.mobs=true", "env.max_ticks=3000"),
    "noise and delay": ("treechop", "noise=true", "delay.observation=2", "env.max_ticks=800"),
    "reactive": ("treechop", "agent.controller=reactive", "env.obs=visible", "env.max_ticks=800"),
    "slowed": ("treechop", "agent.controller={kind: slowed, controller: scripted, seconds: 0.2}", "env.max_ticks=400"),
    "open loop": ("treechop", "agent.controller={kind: open_loop, controller: scripted}", "env.max_ticks=400"),
}
"""Learned controllers and colour frames are left out: their last bits differ between processors."""


def trajectory(case):
    preset, *overrides = CASES[case]
    result, stored = EpisodeRunner(load_config(preset, overrides)).play(Instance(SEED))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "episode.replay").write_bytes(stored)
        actions = np.ascontiguousarray(Replay.load(path).actions, np.float32)
    decisions = json.dumps([[row[key] for key in ("option", "status", "ticks", "verdict")] for row in result.decisions])
    return {
        "ticks": result.ticks,
        "ending": result.stop_reason,
        "inventory": result.inventory,
        "actions": hashlib.sha256(actions.tobytes()).hexdigest()[:12],
        "decisions": hashlib.sha256(decisions.encode()).hexdigest()[:12],
    }


@pytest.mark.parametrize("case", CASES)
def test_the_same_seed_gives_the_same_trajectory(case):
    pinned = json.loads(PINNED.read_text("utf-8"))
    assert pinned["behaviour"] == BEHAVIOUR
    assert trajectory(case) == pinned["trajectories"][case]


if __name__ == "__main__":
    trajectories = {case: trajectory(case) for case in CASES}
    PINNED.write_text(json.dumps({"behaviour": BEHAVIOUR, "trajectories": trajectories}, indent=1) + "\n", "utf-8")
