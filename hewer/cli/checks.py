"""`hewer bench` and `hewer doctor`."""

import itertools
import json
import os
import platform
import shutil
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hewer.cli.common import Seeds, Sets, Source, overrides, print_rows, progress_bar
from hewer.core.errors import HewerError, number, whole

if TYPE_CHECKING:
    from hewer.eval.config import Config

JsonOut = Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the results here, as JSON.")]
VERSION = 1


def _machine() -> str:
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} CPUs"


def _save(path: Path, **content: Any) -> None:
    from hewer.storage.files import write_text
    from hewer.storage.run_dir import versions

    record = {"version": VERSION, "versions": versions(), "machine": _machine(), **content}
    write_text(path, json.dumps(record, indent=1) + "\n")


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
            _save(folder.path / "bench.json", figures=[{**asdict(figure), "met": figure.met} for figure in figures])
            plot({one.name: one.value for one in figures if one.unit == "steps/s"}, folder.path / "bench.png")
    rows = {}
    for figure in figures:
        bound = f"at most {figure.at_most:g}" if figure.at_most else f"at least {figure.at_least or 0:g}"
        target = "" if figure.met is None else f"{bound:14}{'met' if figure.met else 'MISSED'}"
        rows[figure.name] = f"{figure.value:9,.{0 if figure.value >= 100 else 2}f} {figure.unit:13}{target}".rstrip()
    print_rows(rows)
    print(_machine() + ". Crafter and Craftax are 2D games, and are measured if installed; `make bench` does that.")


def _check_cache() -> str:
    from hewer._jit.compiler import cache_root

    cache_root().mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=cache_root()).close()
    return f"{cache_root()} (set HEWER_CACHE to move it)"


def _check_simulator() -> str:
    import gymnasium as gym

    from hewer.core.action import FORWARD, JUMP, Action
    from hewer.core.observation import MODES

    ends = set()
    for mode in MODES:
        env: Any = gym.make("hewer/Sandbox-v0", obs=mode).unwrapped
        env.reset(seed=0)
        for _ in range(20):
            env.step(Action(FORWARD | JUMP))
        ends.add(env.snapshot())
    if len(ends) > 1:
        raise HewerError("the same seed and actions gave different worlds")
    return f"one trajectory in {', '.join(MODES)}"


def _check_agent(config: "Config") -> str:
    from hewer.eval.runner import EpisodeRunner

    labels = EpisodeRunner(config).describe()
    return f"{config.name}: {labels['planner']} planner, {labels['controller']} controller, {labels['observations']}"


def _check_video() -> str:
    import av

    return str(av.Codec("libx264", "w").long_name)


def _check_conformance(backend: Any, rows: dict[str, str]) -> str:
    from hewer.envs.backends.base import backend_name, make_game
    from hewer.testing.backends import conformance

    if any(row.startswith("FAILED") for row in rows.values()):
        raise HewerError("not run, until what has failed above is mended")
    served = backend_name(backend) == "sim" or "both" in make_game(backend).modes
    for name, found in conformance(backend, "both" if served else "pixels"):
        rows[name] = f"ok: {found}"
    return "the game does all that Hewer expects of a backend"


def doctor(
    config: Source = "harvest",
    sets: Sets = None,
    out: JsonOut = None,
    backend: Annotated[
        str | None, typer.Option(metavar="NAME", help="Check minerl or mineflayer, and play a short run on it.")
    ] = None,
) -> None:
    """Check the installation and a config, and compile the kernels."""
    from hewer.envs.backends.base import backend_name
    from hewer.envs.backends.requirements import needs_of
    from hewer.eval.loading import load_config
    from hewer.storage.run_dir import versions

    resolved = load_config(config, overrides(sets, **{"env.backend.kind": backend}))
    game = getattr(resolved.env, "backend", "sim")
    checks: dict[str, Callable[[], str]] = {"kernel cache": _check_cache, "simulator": _check_simulator}
    checks |= {"video": _check_video, **needs_of(backend_name(game), game if isinstance(game, dict) else {})}
    if backend:
        checks["conformance"] = lambda: _check_conformance(game, rows)
    else:
        checks["config"] = partial(_check_agent, resolved)
    rows = {"machine": _machine(), "versions": ", ".join(f"{key} {value}" for key, value in versions().items())}
    for name, check in checks.items():
        try:
            rows[name] = f"ok: {check()}"
        except Exception as error:
            rows[name] = f"FAILED: {error}"
    for extra, module in (
        ("llm", "transformers"),
        ("train", "stable_baselines3"),
        ("lifelong", "pydantic_monty"),
        ("team", "pettingzoo"),
        ("speech", "piper"),
        ("cuda", "numba_cuda"),
        ("ray", "ray"),
        ("bench", "crafter"),
    ):
        rows[f"extra '{extra}'"] = "installed" if find_spec(module) else "not installed"
    if backend_name(game) == "sim":
        rows["the real game"] = "not checked; use --backend minerl or --backend mineflayer"
    print_rows(rows)
    if out:
        names = ("doctor.json" if n == 1 else f"doctor-{n}.json" for n in itertools.count(1))
        _save(next(out / name for name in names if not (out / name).exists()), checks=rows)
    raise typer.Exit(any(row.startswith("FAILED") for row in rows.values()))
