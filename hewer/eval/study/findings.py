"""What a study's episodes show."""

import functools
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hewer.core.errors import HewerError
from hewer.envs.replay import Replay
from hewer.eval.episode_folder import EpisodeFolder, Key, key_of
from hewer.eval.instances import Instance
from hewer.eval.reports.summary import Summary
from hewer.eval.score import paired_difference
from hewer.eval.study import stats
from hewer.eval.study.config import Comparison, Study
from hewer.eval.study.interfaces import Interface, factors_in, unmatched
from hewer.eval.study.measures import ENDPOINTS, MEASURES, Cost, cost_of
from hewer.eval.study.protocol import Protocol
from hewer.eval.study.stats import Estimate, PairedCounts
from hewer.storage.jsonl import Row, iter_rows

_KEPT = (
    "seed",
    "success",
    "acquired",
    "ticks",
    "stop_reason",
    "reward",
    "protected_removed",
    "metrics",
    "clock",
    "time_limit",
    "start",
    "order",
    "protocol",
    "fingerprint",
)
_NAMED = ("planner", "controller")
_REFUSAL = "the controller cannot"
"""How the reason begins, when an option fails because the controller lacks it."""
_UNEXPLAINED = ("agent: finished", "agent: gave up", "time_limit")
"""The endings that such a refusal may be behind."""


def mismatch_lines(pair: Comparison, differences: Mapping[str, tuple[str, str]]) -> Iterator[str]:
    for key, (was, now) in differences.items():
        yield f"not matched: in {pair.name}, {key} differs too: {now}, against {was}"


@dataclass
class Contrast:
    """One comparison's results."""

    pair: Comparison
    varied: list[str]
    """Those of the declared factors in which the two do differ, or else the first."""
    unmatched: dict[str, tuple[str, str]]
    table: PairedCounts
    differences: dict[str, Estimate]
    """For each endpoint, with its own interval."""
    simultaneous: Estimate
    """The difference in success, with an interval that holds for all the study's comparisons at once.

    On the suite it is the paired difference in score, from -1 to 1.
    """
    p: float
    """Of the primary endpoint."""
    adjusted_p: float
    non_inferiority: str
    worlds_for_margin: int | None
    worlds_for_difference: int | None
    """In success."""
    worlds_for_endpoint: int | None
    """To show a difference in the primary endpoint."""
    break_even: str
    diverged: list[int | None]
    """For each world, the first tick on which the two were given different keys; None if never, or not known."""

    @property
    def median_divergence(self) -> float | None:
        ticks = [tick for tick in self.diverged if tick is not None]
        return statistics.median(ticks) if ticks else None


class Findings:
    def __init__(self, study: Study, folder: EpisodeFolder, protocol: Protocol) -> None:
        self.study, self.folder, self.protocol = study, folder, protocol
        self.notes = folder.notes()
        self.rows: dict[str, list[Row]] = {name: [] for name in study.arms}
        """Each condition's episodes by seed, cut down to what is measured."""
        seen: dict[str, dict[str, dict[str, None]]] = {name: defaultdict(dict) for name in study.arms}
        kept = (*_KEPT, "suite", "family", "level", "progress") if study.suite else _KEPT
        self.threw: set[Key] = set()
        """The episodes in which a part of the agent threw or hung."""
        reused: Counter[tuple[str, str]] = Counter()
        for row in iter_rows(folder.episodes_file):
            self.rows[row["condition"]].append({key: row[key] for key in kept if key in row})
            if "traceback" in row:
                self.threw.add(key_of(row))
            if "reused_from" in row:
                reused[row["condition"], row["reused_from"]] += 1
            if row.get("limits_met"):
                self.notes.append(f"warning: {row['condition']} met a limit in {Instance.of(row)}: {row['limits_met']}")
            for key, value in (row["interface"] | {f"{key} name": row[key] for key in _NAMED}).items():
                seen[row["condition"]][key][value] = None
        for (name, source), count in reused.items():
            self.notes.append(f"reused: {count:,} episodes of {name} were played before the study, in {source}")
        for rows in self.rows.values():
            rows.sort(key=Instance.of)
        self.instances = sorted(study.instances)
        """The episodes that each condition has played, in the order of its rows."""
        self._patched = {
            name: [key for key, values in found.items() if len(values) > 1] for name, found in seen.items()
        }
        said = {name: {key: ", then ".join(values) for key, values in found.items()} for name, found in seen.items()}
        self.names = {name: {key: told.pop(f"{key} name") for key in _NAMED} for name, told in said.items()}
        self.interfaces: dict[str, Interface] = said
        self.contrasts = [self._contrast(pair) for pair in study.pairs]
        self._trace_divergence()
        for contrast, adjusted in zip(self.contrasts, stats.holm([c.p for c in self.contrasts]), strict=True):
            contrast.adjusted_p = adjusted

    @property
    def matched(self) -> bool:
        return not any(contrast.unmatched for contrast in self.contrasts)

    def outcome(self, contrast: Contrast) -> str:
        """Whether the candidate is `better` or `worse` on the primary endpoint, or there is `no clear difference`."""
        study = self.study
        clear = contrast.adjusted_p < study.alpha
        if study.by_score:
            clear = contrast.simultaneous.low > 0 or contrast.simultaneous.high < 0
        if not clear:
            return "no clear difference"
        return "better" if contrast.differences[study.endpoint].value * MEASURES[study.endpoint].better > 0 else "worse"

    def seeds_for(self, worlds: int) -> int:
        """The seeds that give so many pairs, and at least one more than were played. The suite has many for each."""
        played = len(self.study.seed_range)
        return max(math.ceil(worlds * played / len(self.instances)), played + 1)

    def values(self, condition: str, measure: str) -> list[float]:
        return [float(MEASURES[measure].read(row)) for row in self.rows[condition]]

    def cost(self, condition: str) -> Cost:
        return cost_of(self.rows[condition], self.study.arms[condition].development_hours, self.study.rates)

    def explained(self, condition: str, row: Row) -> Row:
        """A row whose `stop_reason` says if its controller lacked an option, as a planner seldom does."""
        refusal = self.refusals.get((condition, Instance.of(row)))
        ending = next((one for one in _UNEXPLAINED if row["stop_reason"].startswith(one)), None)
        return row | {"stop_reason": f"{refusal}; then {ending}"} if refusal and ending else row

    def failures(self, condition: str) -> dict[str, list[int | str]]:
        """The failed episodes, by cause."""
        return Summary([self.explained(condition, row) for row in self.rows[condition]]).failures

    @functools.cached_property
    def refusals(self) -> dict[Key, str]:
        """For each episode whose planner asked for what its controller cannot do, why it was first refused."""
        found: dict[Key, str] = {}
        for row in iter_rows(self.folder.decisions_file):
            if row.get("source") != "safety" and str(row.get("reason")).startswith(_REFUSAL):
                found.setdefault(key_of(row), row["reason"])
        return found

    def _unmatched(self, pair: Comparison) -> dict[str, tuple[str, str]]:
        a, b = pair.baseline, pair.candidate
        found = unmatched(self.interfaces[a], self.interfaces[b], pair.varies or "")
        # A condition that a patch changed part-way is two conditions, whatever factor it changed.
        for key in (*self._patched[a], *self._patched[b]):
            if key in self.interfaces[a]:
                found[key] = self.interfaces[a][key], self.interfaces[b][key]
        for name in (a, b):
            if self._pools_versions(name):
                found[f"the code or weights of {name}"] = "those frozen", "others in some episodes"
        apart = sum(x["start"] != y["start"] for x, y in zip(self.rows[a], self.rows[b], strict=True))
        if apart and "task" not in factors_in(pair.varies or "") and "task" not in found:
            found["the starting snapshot"] = "the baseline's", f"another in {apart} worlds"
        return found

    def _pools_versions(self, name: str) -> bool:
        """Only rows without fingerprints can, which the first release wrote. The protocol tells what made them."""
        used = {row["protocol"] for row in self.rows[name] if "fingerprint" not in row}
        made = (entry["contents"] for entry in self.protocol.entries if entry["hash"] in used)
        return len({repr([one["code"], one["weights"].get(name), one["prompts"].get(name)]) for one in made}) > 1

    def replay(self, name: str, instance: Instance) -> Replay | None:
        """None if it is missing or damaged, which costs the report a video and not its results."""
        path = self.folder.replay_file(instance, name)
        try:
            return Replay.load(path) if path.exists() else None
        except HewerError:
            if (note := f"warning: the replay of {name} on {instance} is damaged") not in self.notes:
                self.notes.append(note)
            return None

    def _contrast(self, pair: Comparison) -> Contrast:
        study = self.study
        alpha = study.alpha / len(study.pairs)
        differences = {}
        ps = {}
        sizes = {}
        for name in ENDPOINTS:
            baseline, candidate = self.values(pair.baseline, name), self.values(pair.candidate, name)
            if MEASURES[name].how == "rate":
                table = PairedCounts.of(baseline, candidate)
                differences[name], ps[name] = stats.rate_difference(table, study.alpha), stats.exact_p(table)
                sizes[name] = stats.worlds_needed(table, 0, alpha, study.power)
            else:
                steps = np.subtract(candidate, baseline).tolist()
                differences[name], ps[name] = stats.mean_of(steps, study.alpha), stats.mean_p(steps)
                sizes[name] = stats.worlds_for_mean(steps, alpha, study.power)
        table = PairedCounts.of(self.values(pair.baseline, "success"), self.values(pair.candidate, "success"))
        simultaneous = stats.rate_difference(table, alpha)
        if study.suite:
            differences["success"] = self._score_difference(pair, study.alpha)
            simultaneous = self._score_difference(pair, alpha)
        declared = factors_in(pair.varies or "")
        before = self.interfaces[pair.baseline]
        after = self.interfaces[pair.candidate]
        return Contrast(
            pair=pair,
            varied=[factor for factor in declared if before.get(factor) != after.get(factor)] or declared[:1],
            unmatched=self._unmatched(pair),
            table=table,
            differences=differences,
            simultaneous=simultaneous,
            p=ps[study.endpoint],
            adjusted_p=1.0,
            non_inferiority=stats.against_margin(simultaneous, study.margin),
            worlds_for_margin=stats.worlds_needed(table, -study.margin, alpha, study.power),
            worlds_for_difference=sizes["success"],
            worlds_for_endpoint=sizes[study.endpoint],
            break_even=self._break_even(pair, -differences["task_seconds"].value),
            diverged=[],
        )

    def _score_difference(self, pair: Comparison, alpha: float) -> Estimate:
        points = paired_difference(self.rows[pair.baseline], self.rows[pair.candidate], alpha)
        return Estimate(*(part / 100 for part in points))

    def _break_even(self, pair: Comparison, saved: float) -> str:
        before, after = (self.study.arms[name].development_hours for name in (pair.baseline, pair.candidate))
        tasks = stats.break_even(3600 * ((after or 0) - (before or 0)), saved)
        if tasks is None:
            return "never"
        return f"{tasks:,} tasks" if after is not None else f"{3600 / saved:,.0f} tasks an hour of development"

    def _trace_divergence(self) -> None:
        """From one snapshot, equal keys give equal worlds, so runs part where their keys first do."""
        for instance in self.instances:

            @functools.cache
            def actions(name: str, instance: Instance = instance) -> Any:
                replay = self.replay(name, instance)
                return replay.actions if replay else np.zeros((0, 6))

            for contrast in self.contrasts:
                a, b = actions(contrast.pair.baseline), actions(contrast.pair.candidate)
                differing = np.flatnonzero((a[: len(b)] != b[: len(a)]).any(1))
                ended = min(len(a), len(b)) if len(a) != len(b) and len(a) and len(b) else None
                contrast.diverged.append(int(differing[0]) if len(differing) else ended)
