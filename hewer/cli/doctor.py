"""`hewer doctor`."""

import itertools
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hewer.cli.arguments import JsonOut, Sets, Source, overrides
from hewer.cli.machine import machine, save_figures
from hewer.cli.terminal import print_rows
from hewer.core.errors import HewerError

if TYPE_CHECKING:
    from hewer.eval.config import Config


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
    if not find_spec("av"):
        return "GIF only; MP4 needs the video extra"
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
    game = resolved.env.extras.get("backend", "sim")
    checks: dict[str, Callable[[], str]] = {"kernel cache": _check_cache, "simulator": _check_simulator}
    checks |= {"video": _check_video, **needs_of(backend_name(game), game if isinstance(game, dict) else {})}
    if backend:
        checks["conformance"] = lambda: _check_conformance(game, rows)
    else:
        checks["config"] = partial(_check_agent, resolved)
    rows = {"machine": machine(), "versions": ", ".join(f"{key} {value}" for key, value in versions().items())}
    for name, check in checks.items():
        try:
            rows[name] = f"ok: {check()}"
        except Exception as error:
            rows[name] = f"FAILED: {error}"
    for extra, module in (
        ("video", "av"),
        ("plots", "matplotlib"),
        ("play", "pygame"),
        ("api", "openai"),
        ("llm", "transformers"),
        ("train", "stable_baselines3"),
        ("lifelong", "pydantic_monty"),
        ("team", "pettingzoo"),
        ("speech", "piper"),
        ("mcp", "mcp"),
        ("inspect", "inspect_ai"),
        ("trl", "trl"),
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
        save_figures(next(out / name for name in names if not (out / name).exists()), checks=rows)
    raise typer.Exit(any(row.startswith("FAILED") for row in rows.values()))
