"""A study's findings in words and tables, which the page, the Markdown and the terminal all share."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from hewer.envs.env import SIMULATOR
from hewer.eval.reports.summary import wilson
from hewer.eval.score import score_of
from hewer.eval.study.findings import Findings, mismatch_lines
from hewer.eval.study.measures import ENDPOINTS, MEASURES
from hewer.eval.study.stats import Estimate


class Table(NamedTuple):
    title: str
    note: str
    head: list[str]
    rows: list[list[str]]


def figure(value: float | None, sign: str = "") -> str:
    if value is None or not math.isfinite(value):
        return "n/a"
    return f"{value:{sign},.0f}" if abs(value) >= 100 else f"{float(f'{value:.3g}') + 0.0:{sign}g}"


def _change(estimate: Estimate, rate: bool) -> str:
    value, low, high = (f"{round(100 * part):+}" if rate else figure(part, "+") for part in estimate)
    return f"{value}{' points' if rate else ''} ({low} to {high})"


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def standing(findings: Findings) -> str:
    first, *patches = findings.protocol.entries
    varied = " or ".join(dict.fromkeys(" with ".join(contrast.varied) for contrast in findings.contrasts))
    matched = f"Matched: each comparison varies {varied} alone." if findings.matched else "Not matched."
    patched = f"patched {len(patches)} time{'s' if len(patches) > 1 else ''} since" if patches else "not changed since"
    return f"{matched} Frozen on {first['at']} as {first['hash']}, and {patched}."


def caveats(findings: Findings) -> Iterator[str]:
    for contrast in findings.contrasts:
        yield from mismatch_lines(contrast.pair, contrast.unmatched)
    for patch in findings.protocol.entries[1:]:
        yield from (f"patch after {patch['after_episodes']} episodes: {change}" for change in patch["changes"])
    yield from findings.notes


def _cell(findings: Findings, condition: str, key: str) -> str:
    rows, measure = findings.rows[condition], MEASURES[key]
    if measure.how != "rate":
        return figure(measure.over(rows))
    won = round(sum(findings.values(condition, key)))
    low, high = wilson(won, len(rows))
    return f"{won}/{len(rows)} ({low:.0%} to {high:.0%})"


def measure_tables(findings: Findings) -> Iterator[Table]:
    notes = {
        "Outcome": "Wilson's 95% intervals. Failures, timeouts and crashes are all in the denominator.",
        "Time": "Means. Task time charges a failure its whole time limit, and adds any model time that a paused "
        "clock hid.",
        "Cadence": "The median episode's figures, but the mean of missed deadlines. Age and interval are game time, "
        "and latency is wall time.",
        "Calls and compute": "Means for an episode, the simulator's CPU time included; fallbacks are a total.",
        "Safety": "Means for an episode; deaths and stops are totals.",
    }
    for group, note in notes.items():
        keys = [key for key, measure in MEASURES.items() if measure.group == group]
        rows = [[name, *(_cell(findings, name, key) for key in keys)] for name in findings.rows]
        yield Table(group, note, ["condition", *(MEASURES[key].label for key in keys)], rows)


def suite_tables(findings: Findings) -> Iterator[Table]:
    """Each condition's score by family and by level, if the study's task is the suite."""
    if not findings.study.suite:
        return
    scores = {name: score_of(rows) for name, rows in findings.rows.items()}
    first = next(iter(scores.values()))
    rows = [["score", *("{:.1f} ({:.1f} to {:.1f})".format(one["score"], *one["interval"]) for one in scores.values())]]
    rows += [[name, *(f"{one['families'][name]:.0f}" for one in scores.values())] for name in first["families"]]
    rows += [[f"level {n}", *(f"{one['levels'][n]:.0f}" for one in scores.values())] for n in first["levels"]]
    yield Table("The suite", f"{first['suite']}, from 0 to 100, with 95% bootstrap intervals.", ["", *scores], rows)


def verdict_table(findings: Findings) -> Table:
    study = findings.study
    count = len(findings.contrasts)
    method = "the score's bootstrap over pairs" if study.suite else "Tango's"
    together = f", and hold for all {count} comparisons at once (Bonferroni)" if count > 1 else ""
    note = f"Candidate less baseline. The {1 - study.alpha:.0%} intervals are {method}{together}. "
    head = ["comparison", "varies", "won, lost", "score" if study.suite else "success", "against the margin"]
    if study.by_score:
        note += "A difference is clear if its interval leaves out 0."
    else:
        test = "exact McNemar" if MEASURES[study.endpoint].how == "rate" else "paired t"
        label = MEASURES[study.endpoint].label
        note += f"P is for the primary endpoint, {label}, by the {test} test, and then with Holm's correction."
        head += ["p", "corrected"]
    rows = []
    for c in findings.contrasts:
        varied = ", ".join(c.varied) + (", and more" if c.unmatched else "")
        row = [
            c.pair.name,
            varied,
            f"{c.table.gained}, {c.table.lost}",
            _change(c.simultaneous, True),
            c.non_inferiority,
        ]
        if not study.by_score:
            row += [_p(c.p), _p(c.adjusted_p)]
        rows.append([*row, findings.outcome(c)])
    return Table("Comparisons", note, [*head, "primary endpoint"], rows)


def size_table(findings: Findings) -> Table:
    note = f"If the truth is as in this sample, for {findings.study.power:.0%} power. Use it to size a new study."
    if findings.study.suite:
        note += " On the suite, each instance counts as a world."
    rows = [
        [c.pair.name, *("no number" if n is None else f"{n:,}" for n in (c.worlds_for_margin, c.worlds_for_difference))]
        for c in findings.contrasts
    ]
    return Table("Worlds needed", note, ["comparison", "to settle the margin", "to show a difference in success"], rows)


def comparison_tables(findings: Findings) -> Iterator[Table]:
    yield verdict_table(findings)
    rows = [
        [
            c.pair.name,
            *(_change(c.differences[key], MEASURES[key].how == "rate") for key in ENDPOINTS[1:]),
            figure(c.median_divergence),
        ]
        for c in findings.contrasts
    ]
    note = (
        f"Each with its own {1 - findings.study.alpha:.0%} interval, not corrected: Tango's for a rate, else Student's."
    )
    head = ["comparison", *(MEASURES[key].label for key in ENDPOINTS[1:]), "median tick of divergence"]
    yield Table("Other paired differences", note, head, rows)
    yield size_table(findings)


def cost_tables(findings: Findings) -> Iterator[Table]:
    rates, costs = findings.study.rates, {name: findings.cost(name) for name in findings.rows}
    given = ", ".join(f"{key} {value:g}" for key, value in rates.model_dump(exclude={"tasks"}).items() if value)
    note = f"For {rates.tasks:,} tasks, at the study's rates: {given or 'none are given'}."
    rows = [[name, *map(figure, (*cost, cost.total))] for name, cost in costs.items()]
    yield Table("Cost", note, ["condition", "development", "supervision", "local execution", "total"], rows)
    note = "n = B/ΔT: the candidate's extra development time, over the task time that it saves."
    rows = [[c.pair.name, figure(-c.differences["task_seconds"].value), c.break_even] for c in findings.contrasts]
    yield Table("Break-even", note, ["comparison", "ΔT, s", "n"], rows)


def interface_tables(findings: Findings) -> Iterator[Table]:
    told = {name: findings.interfaces[name] | findings.names[name] for name in findings.rows}
    first = next(iter(told.values()))
    varied = [key for key in first if any(own[key] != first[key] for own in told.values())]
    rows = [[name, *(own[key] for key in varied)] for name, own in told.items()]
    yield Table("Interfaces", "Where the conditions differ.", ["condition", *varied], rows)
    shared = [["world", SIMULATOR], *([k, v] for k, v in first.items() if k not in varied)]
    yield Table("Shared by all", "", ["factor", "setting"], shared)


def parts_table(findings: Findings) -> Table:
    """Each condition's planner, controller, observations and assists."""
    named = ["planner", "controller", "observations", "assists"]
    told = {name: findings.interfaces[name] | findings.names[name] for name in findings.rows}
    rows = [[name, *(own[key] for key in named)] for name, own in told.items()]
    return Table("Conditions", "", ["condition", *named], rows)


def failure_table(findings: Findings) -> Table:
    rows = [
        [name, cause, str(len(seeds)), ", ".join(map(str, seeds[:12])) + (", ..." if len(seeds) > 12 else "")]
        for name in findings.rows
        for cause, seeds in findings.failures(name).items()
    ]
    return Table("Failures by cause", "" if rows else "None.", ["condition", "cause", "episodes", "worlds"], rows)


def protocol_table(findings: Findings) -> Table:
    entries, used = findings.protocol.entries, [row["protocol"] for rows in findings.rows.values() for row in rows]
    rows = [
        [f"patch {n}" if n else "frozen", entry["at"], *entry["hashes"].values(), str(used.count(entry["hash"]))]
        for n, entry in enumerate(entries)
    ]
    return Table(
        "Protocol", "protocol.json holds what each hash is of.", ["", "on", *entries[0]["hashes"], "episodes"], rows
    )


def all_tables(findings: Findings) -> list[Table]:
    outcome, *others = measure_tables(findings)
    return [
        *interface_tables(findings),
        outcome,
        *suite_tables(findings),
        *comparison_tables(findings),
        *others,
        *cost_tables(findings),
        failure_table(findings),
        protocol_table(findings),
    ]
