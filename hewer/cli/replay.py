"""`hewer replay`."""

import re
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hewer.cli.arguments import Size, height_and_width, overrides
from hewer.cli.terminal import progress_bar
from hewer.core.errors import HewerError

if TYPE_CHECKING:
    from hewer.eval.config import Video
    from hewer.eval.instances import Instance

_OWN_VIDEO = re.compile(r"seed-\d|^exploration|^iteration-\d")


def _instance(seed: int, task: str | None, repeat: int = 0) -> "Instance":
    from hewer.envs.suite.catalogue import family_and_level
    from hewer.eval.instances import Instance

    return Instance(seed, *family_and_level(task), repeat) if task else Instance(seed)


def _replay_files(path: Path, seed: int | None, task: str | None, repeat: int) -> list[Path]:
    if not path.exists():
        raise HewerError(f"there is no replay or run folder {str(path)!r}; `hewer run` makes one")
    pattern = ("*" if seed is None else f"*seed-{seed}") + (f"-repeat-{repeat}" if repeat else "") + ".replay"
    if task:
        pattern = _instance(0, task).stem.removesuffix("seed-0") + pattern
    found = sorted([*path.glob(pattern), *path.glob(f"replays/{pattern}")]) if path.is_dir() else [path]
    if not found:
        raise HewerError(f"{path} holds no {pattern}")
    return found


def _check_free(target: Path, source: Path, force: bool) -> None:
    """A run's own `videos` folder holds only what Hewer can film again."""
    run = source.parent.parent if source.parent.name == "replays" else source
    own = target.resolve().parent == (run / "videos").resolve() and _OWN_VIDEO.search(target.stem)
    if target.exists() and not own and not force:
        raise HewerError(f"{target} is already there; give another --out, or add --force to replace it")


def replay(
    path: Annotated[Path, typer.Argument(help="A .replay file, or a run's or study's folder.")],
    sets: Annotated[list[str] | None, typer.Option("--set", metavar="video.KEY=VALUE", help="A video setting.")] = None,
    out: Annotated[Path | None, typer.Option(help="An .mp4 or .gif file, or a folder.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Only this world; of a study, else its first.")] = None,
    task: Annotated[str | None, typer.Option(metavar="FAMILY/LEVEL", help="Only this task of the suite.")] = None,
    repeat: Annotated[int, typer.Option(metavar="N", min=0, help="Which repeat of it, counting from 0.")] = 0,
    iteration: Annotated[int | None, typer.Option(metavar="N", help="Only this iteration of an exploration.")] = None,
    size: Size = None,
    speed: Annotated[int | None, typer.Option(metavar="N", help="Times real time; by default, to last 30 s.")] = None,
    gif: Annotated[bool, typer.Option("--gif", help="Write GIFs into the folder, not MP4s.")] = False,
    condition: Annotated[str | None, typer.Option(metavar="NAME", help="Only this condition of a study.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a video that is already there.")] = False,
) -> None:
    """Turn replays into captioned videos, check each against its line of results, and add it to the report."""
    from hewer.config.overrides import apply_sets
    from hewer.config.sections import Section
    from hewer.envs.replay import Replay
    from hewer.eval.config import Video
    from hewer.eval.reports.video import write_video

    class Settings(Section):
        video: Video = Video()

    given = {"video.size": size and height_and_width(size), "video.speed": speed}
    settings = Settings.parse(apply_sets({}, overrides(sets, **given))).video
    one_file = out is not None and out.suffix != "" and not out.is_dir()
    suffix = "gif" if gif else "mp4"
    is_exploration = (path / "run.sqlite").exists()
    if iteration is not None and not is_exploration:
        raise HewerError(f"{path} is not an exploration's folder, so it has no iterations")
    if (path / "protocol.json").exists():
        _replay_study(path, condition, (seed, task, repeat), out, suffix, settings, force)
        return
    if condition:
        raise HewerError(f"{path} is not a study's folder, so it has no conditions")
    if is_exploration and iteration is None:
        from hewer.eval.explore.replay import replay_exploration

        target = out if out and one_file else (out or path / "videos") / f"exploration.{suffix}"
        _check_free(target, path, force)
        with progress_bar() as progress:
            line = replay_exploration(path, target, settings, partial(progress, "ticks"))
        print(f"wrote {target}\n{line}")
        return
    sources = _replay_files(path, seed, task, repeat) if iteration is None else [_iteration_file(path, iteration)]
    if one_file and len(sources) > 1:
        raise HewerError(f"{path} holds {len(sources)} replays; choose one with --seed, or give a folder as --out")
    for source in sources:
        folder = out or (source.parent.with_name("videos") if source.parent.name == "replays" else source.parent)
        target = folder if one_file else folder / f"{source.stem}.{suffix}"
        _check_free(target, source, force)
        recording = Replay.load(source)
        with progress_bar() as progress:
            warning = write_video(recording, target, settings, partial(progress, f"video of {source.name}"))
        if warning:
            print(f"hewer: {warning}", file=sys.stderr)
        print("wrote", target)
        if source.parent.name == "replays" and not warning:
            _check(source.parent.parent, source, None)
    if sources[0].parent.name == "replays" and not out and not gif:
        _add_to_report(sources[0].parent.parent)


def _iteration_file(path: Path, iteration: int) -> Path:
    from hewer.eval.explore.runner import replay_file

    if not (file := replay_file(path, iteration)).exists():
        raise HewerError(f"{path} holds no replay of iteration {iteration}")
    return file


def _add_to_report(run: Path) -> None:
    """A run that has no report yet is unfinished, and will show its videos when it writes one."""
    from hewer.eval.reports.rebuild import rebuild_report

    if not (run / "report.html").exists():
        return
    try:
        with progress_bar() as progress:
            rebuild_report(run, progress)
    except HewerError as error:
        print(f"hewer: the report does not show the video yet: {error}", file=sys.stderr)
    else:
        print("wrote", run / "report.html")


def _check(run: Path, source: Path, condition: str | None) -> None:
    from hewer.eval.episode_folder import EpisodeFolder
    from hewer.eval.verification import check_replay
    from hewer.storage.manifest import read_manifest

    if read_manifest(run) and (check := check_replay(EpisodeFolder.existing(run), source, condition)):
        if check.standing == "edited":
            raise HewerError(f"{check.subject} does not reproduce its row: {check.why}")
        verified = check.standing == "verified"
        print(f"{check.subject} reproduces its row: {check.why}" if verified else check)


def _replay_study(
    path: Path,
    condition: str | None,
    world: tuple[int | None, str | None, int],
    out: Path | None,
    suffix: str,
    settings: "Video",
    force: bool,
) -> None:
    """One condition, or else those that the report shows, side by side."""
    from hewer.envs.replay import Replay
    from hewer.eval.episode_folder import EpisodeFolder, slug
    from hewer.eval.reports.filming import film_world
    from hewer.eval.reports.video import write_side_by_side
    from hewer.eval.study import Study
    from hewer.eval.study.report import filmed_conditions, video_settings

    folder = EpisodeFolder.existing(path)
    study = Study.parse(folder.manifest.config)
    first = next(iter(study.instances))
    seed, task, repeat = world
    instance = _instance(first.seed if seed is None else seed, task or first.task, repeat)
    names = [study.named(condition)] if condition else filmed_conditions(study)
    replays = {name: Replay.load(file) for name in names if (file := folder.replay_file(instance, name)).exists()}
    if not replays:
        raise HewerError(f"{path} holds no replay of {instance}: it has not been run, or its worker was lost")
    name = f"{instance.stem}-{slug(names[0]) if condition else 'side-by-side'}.{suffix}"
    target = out if out and out.suffix and not out.is_dir() else (out or path / "videos") / name
    _check_free(target, path, force)
    with progress_bar() as progress:
        write_side_by_side(replays, target, settings, partial(progress, f"video of {instance}"))
    print("wrote", target)
    for name in replays:
        _check(folder.path, folder.replay_file(instance, name), name)
    if not out and suffix == "mp4":
        with progress_bar() as progress:  # the report plays each condition's own video
            film_world(folder, instance, names, video_settings(study), progress)
        _add_to_report(path)
