"""`hewer attribute`."""

from typing import Annotated

import typer

from hewer.cli.arguments import Debug, DryRun, Families, Levels, Out, Ray, Rerun, Seeds, Sets, Workers, overrides
from hewer.cli.folders import debug_folder, folder_of, resumable
from hewer.cli.summaries import print_study
from hewer.cli.terminal import print_rows, progress_bar


def attribute(
    agent: Annotated[
        str, typer.Argument(metavar="AGENT", help="A YAML file, a preset, or the folder of a run of the suite.")
    ] = "suite",
    families: Families = None,
    levels: Levels = None,
    seeds: Seeds = None,
    sets: Sets = None,
    workers: Workers = None,
    ray: Ray = None,
    out: Out = None,
    rerun: Rerun = False,
    dry_run: DryRun = False,
    debug: Debug = False,
) -> None:
    """Find the points that an agent loses to planning, control, perception and delay; repeat it to resume."""
    from hewer.eval.attribution.swaps import attribution_study, load_agent
    from hewer.eval.attribution.wording import planned_swaps
    from hewer.eval.study.runner import compare, estimate

    part = {"suite.families": families, "suite.levels": levels}
    changes = overrides(sets, seeds=seeds, workers=workers, ray=ray, debug=debug or None, **part)
    config, earlier = load_agent(agent, changes)
    study = attribution_study(config)
    if config.debug:
        out = debug_folder(config.name, out)
        earlier = None
    out = out or folder_of(config.model_copy(update={"name": f"{config.name}-attribution"}))
    if dry_run:
        print_rows(planned_swaps(study))
        print(f"\n{estimate(study, out, earlier)}")
        return
    with resumable(out), progress_bar() as progress:
        findings = compare(study, out, progress, rerun=rerun, meter=progress.show_spending, reuse=earlier)
    assert findings is not None
    print_study(findings)
