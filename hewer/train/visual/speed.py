"""Measures how fast DAgger trains, for `hewer bench`."""

import tempfile
import time

import torch

from hewer.train.stages import load_training, run_training


def _cpu_seconds(*sets: str) -> tuple[float, int]:
    """Of one round of the `dagger` preset, with the samples that it learned from."""
    # Nearly all of a whole run is like this: the policy has learned something, and does the playing.
    name, stage = load_training(
        "dagger", ["rounds=1", "start_from=shipped", "teacher_share=0", "network.obs=pixels", *sets]
    )
    settings = stage.model_dump()
    with tempfile.TemporaryDirectory() as out:
        started = time.process_time()
        run_training(name, stage, out)
        return time.process_time() - started, settings["steps"] * settings["batch"]


def dagger_samples_a_second(share: float = 0.3) -> float:
    """The frames in DAgger's gradient steps, for each CPU second of a whole round with PyTorch on one thread.

    The round is the preset's, from pixels: it plays and labels its ticks, takes its gradient steps, and writes its
    checkpoint. The eyes see each frame once, and are not trained.

    Args:
        share: Less than 1 cuts each part of the round down. The rate is then lower, since worlds are made as often.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        _cpu_seconds("ticks=240", "steps=2", "check_ticks=2")  # which loads the kernels
        preset = load_training("dagger")[1].model_dump()
        seconds, samples = _cpu_seconds(
            *(f"{key}={max(round(share * preset[key]), 1)}" for key in ("ticks", "steps", "check_ticks"))
        )
    finally:
        torch.set_num_threads(threads)
    return samples / seconds
