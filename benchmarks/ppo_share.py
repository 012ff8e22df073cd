"""The share of plain PPO's wall time, from pixels, that goes on the env, for docs/speed.md."""

import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hewer.envs.sb3 import HewerVecEnv
from hewer.train.visual import ppo


def main() -> None:
    spent, step = [], HewerVecEnv.step_wait

    def timed(envs: HewerVecEnv) -> Any:
        started = time.perf_counter()
        result = step(envs)
        spent.append((started, time.perf_counter() - started))
        return result

    given = {"env": {"id": "hewer/Treechop-v0", "obs": "pixels"}, "rounds": 1, "check_worlds": 0}
    with patch.object(HewerVecEnv, "step_wait", timed), tempfile.TemporaryDirectory() as out:
        ppo.PPOStage.parse(given).train(Path(out), lambda *_: None)
        whole = time.perf_counter() - spent[0][0]
    print(f"{sum(took for _, took in spent) / whole:.1%} of {whole:.0f} s, over {len(spent)} steps of the batch")


if __name__ == "__main__":
    main()
