"""A study's verdict in plain sentences, which the page, the Markdown and the terminal share."""

from itertools import takewhile
from typing import NamedTuple

from hewer.eval.reports.wording import counted, listed
from hewer.eval.study.findings import Contrast, Findings
from hewer.eval.study.measures import MEASURES

_SPELT_OUT = 6
"""The most conditions, and the most comparisons, that are gone through one by one."""


class Verdict(NamedTuple):
    headline: str
    """Who won how much."""
    findings: list[str]
    """What each comparison shows, or each series of a sweep."""
    too_few: str
    """How many worlds it would take, or nothing if every comparison is settled."""
    setting: str

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.headline, *(f"- {line}" for line in self.findings), *self[2:]]))


def _unit(findings: Findings) -> str:
    return "instance" if findings.study.suite else "world"


def _headline(findings: Findings) -> str:
    wins = {name: sum(row["success"] for row in rows) for name, rows in findings.rows.items()}
    worlds = counted(len(findings.instances), _unit(findings))
    most = max(wins.values())
    least = min(wins.values())
    if most == least:
        return f"{'Both conditions' if len(wins) == 2 else 'Every condition'} won {most:,} of {worlds}."
    if len(wins) > _SPELT_OUT:
        return f"Of {worlds}, the {len(wins)} conditions won from {least:,} to {most:,}."
    ranked = sorted(wins, key=lambda name: -wins[name])
    return f"Of {worlds}, {listed([f'{name} won {wins[name]:,}' for name in ranked])}."


def _finding(findings: Findings, contrast: Contrast) -> str:
    pair = contrast.pair
    endpoint = findings.study.endpoint
    primary = findings.outcome(contrast)
    relation = {"not inferior": "is not inferior to", "inferior": "is inferior to"}.get(contrast.non_inferiority)
    if endpoint == "success" and (primary == "better" or (primary == "worse" and not relation)):
        relation = f"is {primary} than"
    value, low, high = (round(100 * part) for part in contrast.simultaneous)
    change = f"{'score' if findings.study.suite else 'success'} {value:+} points ({low:+} to {high:+})"
    if endpoint != "success" and relation is None and primary in ("better", "worse"):
        relation = f"is {primary} in {MEASURES[endpoint].label} than"
    elif endpoint != "success":
        change = f"{change}; {MEASURES[endpoint].label}: {primary}"
    if relation is None and contrast.simultaneous.high < 0:
        return f"{pair.candidate} looks worse than {pair.baseline}, though not yet beyond doubt: {change}."
    return f"{pair.candidate} {relation or 'cannot yet be told from'} {pair.baseline}: {change}."


def _sweep_finding(findings: Findings, series: str) -> str:
    """How far along a series success is shown to stay within the margin. The first value is only its baseline."""
    study = findings.study
    unit = study.sweep.unit if study.sweep else ""

    def value(condition: str) -> str:
        return f"{study.arms[condition].value:g} {unit}".strip()

    own = [contrast for contrast in findings.contrasts if study.arms[contrast.pair.candidate].series == series]
    held = list(takewhile(lambda contrast: contrast.non_inferiority == "not inferior", own))
    shown = []
    if held:
        shown.append(f"not inferior as far as {value(held[-1].pair.candidate)}")
    for end in ("not inferior", "inferior", "inconclusive"):
        if values := [value(one.pair.candidate) for one in own[len(held) :] if one.non_inferiority == end]:
            shown.append(f"{end} at {', '.join(values)}")
    return f"Against {value(own[0].pair.baseline)}, the success of {series} is {', and '.join(shown)}."


def _findings(findings: Findings) -> list[str]:
    study = findings.study
    if study.sweep and not study.comparisons:
        return [_sweep_finding(findings, series) for series in study.series]
    contrasts = findings.contrasts
    if len(contrasts) <= _SPELT_OUT:
        return [_finding(findings, contrast) for contrast in contrasts]
    clear = [contrast for contrast in contrasts if _is_clear(findings, contrast)]
    if study.endpoint != "success" or not clear:
        ends = [contrast.non_inferiority for contrast in contrasts]
        return [f"Of {len(ends)} candidates: {listed([f'{ends.count(end)} {end}' for end in dict.fromkeys(ends)])}."]
    largest = max(clear, key=lambda contrast: abs(contrast.table.difference))
    count = f"{len(clear)} of {len(contrasts)} comparisons {'shows' if len(clear) == 1 else 'show'}"
    return [f"{count} a clear difference.", f"In the largest, {_finding(findings, largest)}"]


def _is_clear(findings: Findings, contrast: Contrast) -> bool:
    return findings.outcome(contrast) != "no clear difference"


def _is_settled(findings: Findings, contrast: Contrast) -> bool:
    if _is_clear(findings, contrast):
        return True
    return findings.study.endpoint == "success" and contrast.non_inferiority != "inconclusive"


def _worlds_to_settle(findings: Findings, contrast: Contrast) -> int | None:
    """A question of success is settled by a difference or by the margin, whichever takes fewer."""
    ways = [contrast.worlds_for_endpoint]
    if findings.study.endpoint == "success":
        ways.append(contrast.worlds_for_margin)
    return min(filter(None, ways), default=None)


def _too_few(findings: Findings) -> str:
    study = findings.study
    unsettled = [contrast for contrast in findings.contrasts if not _is_settled(findings, contrast)]
    if not unsettled:
        return ""
    played = len(findings.instances)
    which = "this" if len(unsettled) == len(findings.contrasts) else f"{len(unsettled)} of these comparisons"
    opening = f"{counted(played, _unit(findings))} {'is' if played == 1 else 'are'} too few to settle {which}"
    sizes = sorted(max(size, played + 1) for one in unsettled if (size := _worlds_to_settle(findings, one)))
    if not sizes:
        return f"{opening}, and the results so far do not show how many it would take."
    needed = f"{sizes[-1]:,}"
    if study.suite:
        needed += f" ({counted(findings.seeds_for(sizes[-1]), 'seed')})"
    if sizes[-1] > 2 * sizes[0]:
        needed += f", and the clearest of them about {sizes[0]:,}"
    return f"{opening}. If the truth is as in this sample, it would take about {needed}."


def verdict_of(findings: Findings) -> Verdict:
    study = findings.study
    worlds = counted(len(findings.instances), f"paired {_unit(findings)}")
    where = "of the suite, in the simulator" if study.suite else "of the simulator"
    setting = f"On {worlds} {where}. The margin for being not inferior is {100 * study.margin:g} points."
    headline = _headline(findings) + ("" if findings.matched else " The study is not matched.")
    return Verdict(headline, _findings(findings), _too_few(findings), setting)
