"""`hewer bench`."""

import shutil
from contextlib import nullcontext
from dataclasses import asdict
from typing import Annotated

import typer

from hewer.cli.arguments import JsonOut, Seeds, Sets, Source, overrides
from hewer.cli.machine import machine, save_figures
from hewer.cli.terminal import print_rows, progress_bar
from hewer.core.errors import HewerError, number, whole


def bench(
    config: Source = "harvest",
    sets: Sets = None,
    out: JsonOut = None,
    seeds: Seeds = None,
    seconds: Annotated[float, typer.Option(help="How long to measure each rate for.")] = 3.0,
    cold: Annotated[bool, typer.Option("--cold", help="Also time a first compile, in an empty cache.")] = False,
    worlds: Annotated[int | None, typer.Option(help="The largest batch: 1024, or 4 if --seconds is under 1.")] = None,
    craftax: Annotated[str | None, typer.Option(metavar="PYTHON", help="An interpreter that has Craftax.")] = None,
    device: Annotated[str, typer.Option(help="With cuda, also check and time the GPU's frames.")] = "cpu",
) -> None:
    """Measure speed and memory against the targets, beside Crafter and Craftax."""
    from hewer.bench.figures import measure
    from hewer.bench.plot import plot
    from hewer.eval.loading import load_config
    from hewer.storage.run_dir import WRITES, RunDir
    from hewer.world.gpu import device_name

    resolved = load_config(config, overrides(sets, seeds=seeds), seeds="0:5")
    most = None if worlds is None else whole("--worlds", worlds, 2, 16_384)
    gpu = device_name(device) == "cuda"
    if craftax and not shutil.which(craftax):
        raise HewerError(f"--craftax names an interpreter, and there is none at {craftax!r:.80}")
    with RunDir(out, "bench").held() if out else nullcontext() as folder, progress_bar() as progress:
        figures = measure(resolved, number("--seconds", seconds, 0.01, 600), cold, progress, most, craftax, gpu)
        if folder:
            if (folder.path / "bench.json").exists():
                folder.set_aside((), [folder.path / name for name in WRITES["bench"]])
            folder.begin(resolved.model_dump(mode="json"))
            save_figures(
                folder.path / "bench.json", figures=[{**asdict(figure), "met": figure.met} for figure in figures]
            )
            plot({one.name: one.value for one in figures if one.unit == "steps/s"}, folder.path / "bench.png")
    rows = {}
    for figure in figures:
        bound = f"at most {figure.at_most:g}" if figure.at_most else f"at least {figure.at_least or 0:g}"
        target = "" if figure.met is None else f"{bound:14}{'met' if figure.met else 'MISSED'}"
        rows[figure.name] = f"{figure.value:9,.{0 if figure.value >= 100 else 2}f} {figure.unit:13}{target}".rstrip()
    print_rows(rows)
    print(machine() + ". Crafter and Craftax are 2D games, and are measured if installed; `make bench` does that.")
