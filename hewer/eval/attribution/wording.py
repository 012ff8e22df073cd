"""An attribution in words and tables, which the page, the Markdown and the terminal all share."""

from collections.abc import Iterator

from hewer.eval.attribution.losses import Attribution, Loss
from hewer.eval.score import Difference
from hewer.eval.study import tables
from hewer.eval.study.config import Study
from hewer.eval.study.tables import Table

_STANDING_CAVEATS = (
    "The losses need not add up. If two weak parts spoil the same episode, mending either alone gains nothing.",
    "The solver is told each task's definition and hidden facts, with a way to win. So the loss to planning includes "
    "finding things out, and may be more than any planner could gain from observations alone.",
)


def label(loss: Loss) -> str:
    return "all together" if loss.part == "all" else loss.part


def figure(loss: Loss) -> str:
    """A loss's points, or what stands in their place."""
    if loss.points is not None:
        return _points(loss.points)
    return "nothing to swap" if loss.status == "unchanged" else "not measured"


def planned_swaps(study: Study) -> dict[str, str]:
    """What will be played for each part, or why nothing will."""
    rows = {}
    for part, swap in (study.attribution or {}).items():
        if swap.candidate:
            rows[part] = f"{swap.candidate}, against {swap.baseline}"
        else:
            rows[part] = f"{'nothing to swap' if swap.possible else 'cannot be measured'}: {swap.note}"
    return rows


def _points(points: Difference) -> str:
    value, low, high = (f"{round(part)}" for part in points)
    return f"{value} ({low} to {high})"


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _where(attribution: Attribution) -> str:
    losses = attribution.losses.values()
    clear = sorted(((loss.points.value, loss.part) for loss in losses if loss.points and loss.is_clear), reverse=True)
    said = []
    if lost := [(value, part) for value, part in clear if value > 0]:
        (most, first), *rest = lost
        amounts = [f"{most:.0f} points to {first}", *(f"{value:.0f} to {part}" for value, part in rest)]
        said.append(f"It loses {_listed(amounts)}.")
    elif attribution.total.is_clear and attribution.total.points and attribution.total.points.value > 0:
        said.append(f"No one swap clearly helps, though all together gain {attribution.total.points.value:.0f} points.")
    elif not clear:
        said.append("No swap makes a clear difference.")
    said += [f"The swap for {part} makes it {-value:.0f} points worse." for value, part in clear if value < 0]
    return " ".join(said)


def _too_few(attribution: Attribution) -> str:
    """Of the largest loss that has been seen, and not yet shown."""
    unsettled = [(loss.points.value, loss) for loss in attribution.losses.values() if loss.points and loss.seeds_needed]
    value, loss = max(unsettled, key=lambda pair: pair[0], default=(0, None))
    if loss is None or value < 1:
        return ""
    seen = f"It may lose {value:.0f} points to {loss.part}"
    return f"{seen}, but there are too few instances to tell: that would take about {loss.seeds_needed:,} seeds."


def headline(attribution: Attribution) -> str:
    """The result, in plain sentences."""
    score = f"The agent scores {attribution.scores[attribution.agent]['score']:.0f}"
    if attribution.total.points is not None and attribution.total.candidate:
        score += f", where the reference scores {attribution.scores[attribution.total.candidate]['score']:.0f}"
    said = [f"{score}.", _where(attribution), _too_few(attribution)]
    if unknown := [loss.part for loss in attribution.losses.values() if loss.status == "not measured"]:
        said.append(f"{_listed(unknown).capitalize()} could not be measured.")
    return " ".join(filter(None, said))


def setting(attribution: Attribution) -> str:
    """What was played, and by which agent."""
    findings = attribution.findings
    own = findings.interfaces[attribution.agent] | findings.names[attribution.agent]
    tasks = len({instance.task for instance in findings.instances})
    return (
        f"Planner: {own['planner']}. Controller: {own['controller']}. Observations: {own['observations']}. "
        f"Assists: {own['assists']}. Played in the simulator, on {tasks} task{'s' if tasks > 1 else ''} of "
        f"{attribution.scores[attribution.agent]['suite']} and seeds {findings.study.seeds}."
    )


def caveats(attribution: Attribution) -> Iterator[str]:
    """All that a reader must know to read the figures rightly."""
    for loss in (*attribution.losses.values(), attribution.total):
        if loss.status == "not measured":
            yield f"{label(loss).capitalize()} could not be measured: {loss.note}."
        elif loss.note:
            yield f"{label(loss).capitalize()}: {loss.note}."
    planning = attribution.losses.get("planning")
    episodes = len(attribution.findings.instances)
    if planning and planning.points and planning.candidate and (lacking := attribution.lacking(planning.candidate)):
        yield (
            f"In {lacking:,} of {episodes:,} episodes the solver asked for an option that this controller cannot do, "
            "and failed. A planner that knew another way might gain more."
        )
    if lacking := attribution.lacking(attribution.agent):
        yield f"In {lacking:,} of {episodes:,} episodes the agent asked for an option that it cannot do, and failed."
    adding, hidden_facts = _STANDING_CAVEATS
    rest = round(attribution.unexplained or 0)
    if rest > 0:
        adding += f" Here, {rest} points of the total are gained by no single swap that was measured."
    elif rest < 0:
        adding += f" Here, they come to {-rest} points more than the total."
    yield adding
    yield hidden_facts
    yield from tables.caveats(attribution.findings)


def _confidence(attribution: Attribution) -> str:
    return f"{1 - attribution.findings.study.alpha:.0%}"


def loss_table(attribution: Attribution) -> Table:
    rows = []
    for loss in (*attribution.losses.values(), attribution.total):
        row = [label(loss), figure(loss)]
        if loss.points is None or not (loss.baseline and loss.candidate):
            rows.append([*row, "", "", ""])
            continue
        sides = [f"{name}: {attribution.scores[name]['score']:.0f}" for name in (loss.baseline, loss.candidate)]
        rows.append([*row, "yes" if loss.is_clear else "no", *sides])
    note = (
        "The score with a part swapped, less the score without, on the same instances. The intervals are paired, and "
        f"are {_confidence(attribution)} for all the rows at once."
    )
    return Table("Points lost", note, ["lost to", "points", "clear", "score before", "score after"], rows)


def family_table(attribution: Attribution) -> Table:
    measured = [loss for loss in (*attribution.losses.values(), attribution.total) if loss.families]
    rows = [
        [family, f"{score:.0f}", *(_points(loss.families[family]) for loss in measured)]
        for family, score in attribution.scores[attribution.agent]["families"].items()
    ]
    note = (
        f"Each loss has its own paired {_confidence(attribution)} interval, with no correction for how many there are."
    )
    return Table("Points lost, by family", note, ["family", "score", *map(label, measured)], rows)


def condition_table(attribution: Attribution) -> Table:
    title, _, (first, *named), parts = tables.parts_table(attribution.findings)
    rows = []
    for name, *own in parts:
        score = attribution.scores[name]
        interface = attribution.findings.interfaces[name]
        clock = interface["clock"]
        if any(dict(attribution.findings.study.arms[name].config.delay).values()):
            clock += f"; delay of {interface['delay']}"
        rows.append([name, _points(Difference(score["score"], *score["interval"])), *own, clock])
    note = "Scores have 95% intervals. A condition that would equal another is played once."
    return Table(title, note, [first, "score", *named, "clock"], rows)


def cause_table(attribution: Attribution, most: int = 3) -> Table:
    findings = attribution.findings
    rows = [
        [name, cause, f"{len(episodes):,}", str(episodes[0])]
        for name in findings.rows
        for cause, episodes in list(findings.failures(name).items())[:most]
    ]
    note = f"The {most} commonest causes in each condition." if rows else "No episode failed."
    return Table("Why episodes failed", note, ["condition", "cause", "episodes", "such as"], rows)


def all_tables(attribution: Attribution) -> list[Table]:
    return [table(attribution) for table in (loss_table, family_table, condition_table, cause_table)]
