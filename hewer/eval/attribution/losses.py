"""The points that an agent loses to each of its parts."""

from dataclasses import dataclass, field
from typing import Literal

from hewer.eval.instances import Instance
from hewer.eval.score import Difference, paired_difference, score_of
from hewer.eval.study.config import Swap
from hewer.eval.study.findings import Findings


@dataclass(frozen=True)
class Loss:
    """What the agent gains when one part is swapped for the reference, and so what that part costs it."""

    part: str
    """`planning`, `control`, `perception` or `delay`, or `all` for every part at once."""
    status: Literal["measured", "unchanged", "not measured"]
    """`unchanged` means that the part is the reference already."""
    note: str = ""
    """Why it was not measured, or what else a reader must know."""
    baseline: str | None = None
    candidate: str | None = None
    points: Difference | None = None
    """With an interval that holds for all the swaps at once."""
    families: dict[str, Difference] = field(default_factory=dict)
    """Each with an interval of its own."""
    seeds_needed: int | None = None
    """About how many would show a loss of this size, if it is not yet clear."""

    @property
    def is_clear(self) -> bool:
        return self.points is not None and self.points.is_clear


class Attribution:
    """What the episodes of an attribution's study show.

    Args:
        findings: What `compare` returns for a study from `attribution_study`.

    Attributes:
        scores: What `score.json` would hold for each condition.
        losses: By part: `planning`, `control`, `perception` and `delay`.
        total: The loss to all of them at once, which is how far the agent is behind the reference.
    """

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.scores = {name: score_of(rows) for name, rows in findings.rows.items()}
        self.losses = {part: self._loss(part, swap) for part, swap in (findings.study.attribution or {}).items()}
        self.total = self.losses.pop("all", Loss("all", "not measured"))

    @property
    def agent(self) -> str:
        """The name of the condition in which nothing is swapped."""
        return next(iter(self.scores))

    @property
    def unexplained(self) -> float | None:
        """The total less the sum of the single losses. It is positive where parts must be mended together."""
        if self.total.points is None:
            return None
        return self.total.points.value - sum(loss.points.value for loss in self.losses.values() if loss.points)

    def lacking(self, condition: str) -> int:
        """How many of a condition's failures came after asking for an option that its controller cannot do."""
        failed = (Instance.of(row) for row in self.findings.rows[condition] if not row["success"])
        return sum((condition, instance) in self.findings.refusals for instance in failed)

    def _loss(self, part: str, swap: Swap) -> Loss:
        if swap.baseline is None or swap.candidate is None:
            return Loss(part, "unchanged" if swap.possible else "not measured", swap.note)
        findings = self.findings
        baseline = swap.baseline
        candidate = swap.candidate
        notes = [swap.note] if swap.note else []
        # A part that throws on what it is newly given has been broken by the swap, and not been tried with it.
        for name in (baseline, candidate):
            if broken := self._newly_thrown(name):
                said = f"with the {name}, {len(broken):,} of {len(findings.instances):,} episodes ended in an error"
                said += f" that the agent itself does not meet, such as {broken[0]!r}"
                if 2 * len(broken) > len(findings.instances):
                    return Loss(part, "not measured", said, baseline, candidate)
                notes.append(said)
        (contrast,) = (c for c in findings.contrasts if (c.pair.baseline, c.pair.candidate) == (baseline, candidate))
        points = Difference(*(100 * share for share in contrast.simultaneous))
        families = {}
        for family in self.scores[baseline]["families"]:
            before, after = (
                [row for row in findings.rows[one] if row["family"] == family] for one in (baseline, candidate)
            )
            families[family] = paired_difference(before, after, findings.study.alpha)
        seeds = None
        if points.value and not points.is_clear and contrast.worlds_for_difference:
            seeds = findings.seeds_for(contrast.worlds_for_difference)
        return Loss(part, "measured", "; ".join(notes), baseline, candidate, points, families, seeds)

    def _newly_thrown(self, condition: str) -> list[str]:
        """How each episode ended in which this condition threw, and the agent itself did not."""
        threw = self.findings.threw
        return [
            row["stop_reason"].removeprefix("agent: watchdog: ")[:120]
            for row in self.findings.rows[condition]
            if (condition, Instance.of(row)) in threw and (self.agent, Instance.of(row)) not in threw
        ]
