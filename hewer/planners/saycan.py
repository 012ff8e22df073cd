"""SayCan: what the model thinks should come next, weighed by what is likely to work."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

from hewer.core.mission import Mission
from hewer.core.names import spoken
from hewer.core.options import Offer, Option, Outcome
from hewer.core.percept import Percept
from hewer.core.settings import between, checked
from hewer.planners.llm.phrases import DONE, phrase_of
from hewer.planners.llm.planner import LLMPlanner

_FINALISTS = 3
_LOGGED = 5


class SayCanPlanner(LLMPlanner):
    """Scores each option that can start by the model's likelihood of it, times its chance of success.

    Args:
        affordances: Chances of success that are known beforehand, by option or by phrase: `{collect diamond: 0.4}`.
        **settings: Those of the llm planner.
    """

    name = "saycan"
    _forms = ("json", "letter")
    _can_converse = False
    _default_calls = 1000  # each decision takes several calls on a server

    @checked
    def __init__(self, affordances: dict[str, Annotated[float, between(0, 1)]] | None = None, **settings: Any) -> None:
        self._priors = {spoken(key.lower().strip()): chance for key, chance in (affordances or {}).items()}
        super().__init__(**settings)
        self.max_call_seconds *= 10

    def reset(self, mission: Mission) -> None:
        super().reset(mission)
        self._tried: Counter[str] = Counter()
        self._worked: Counter[str] = Counter()

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        if last and last.status != "interrupted":
            phrase = phrase_of(last.option, numbers=False)
            self._tried[phrase] += 1
            self._worked[phrase] += last.status == "succeeded"
        return super().decide(now, last)

    def affordance(self, phrase: str) -> float:
        """The share of this episode's tries that worked, counting the prior as one more try."""
        known = [chance for key, chance in sorted(self._priors.items()) if f"{phrase} ".startswith(f"{key} ")]
        return (self._worked[phrase] + (known[-1] if known else 1.0)) / (self._tried[phrase] + 1)

    def _choose(self, now: Percept, menu: Sequence[Offer]) -> Option | None:
        """What cannot start has no affordance, and is not on the menu to be scored."""
        by_phrase = {str(offer): offer for offer in reversed(menu)}
        field = [phrase for phrase in (*reversed(by_phrase), DONE) if self.affordance(phrase) > 0] or [DONE]
        # A server weighs few at a time, so the best of each group go through to a final.
        while len(field) > self.model.most_candidates:
            groups = math.ceil(len(field) / self.model.most_candidates)
            field = [row[0] for n in range(groups) for row in self._ranked(now, field[n::groups])[:_FINALISTS]]
        ranking = self._ranked(now, field)
        self.client.record["ranking"] = ranking[:_LOGGED]
        if ranking[0][0] == DONE:
            return None
        best = by_phrase[ranking[0][0]]
        if all(low == high for low, high in best.numbers.values()):
            return best.taken(*(low for low, _ in best.numbers.values()))
        return self._ask(now, [best], settled=True)

    def _ranked(self, now: Percept, field: list[str]) -> list[tuple[str, float, float]]:
        """Each phrase with its likelihood and its affordance, the greatest product first."""
        form = "phrase" if self.model.takes_phrases else "letter"
        scores = self.client.ask(lambda full: self._request(now, full, form), lambda reply: reply.scores, field)
        rows = [(phrase, score, self.affordance(phrase)) for phrase, score in zip(field, scores, strict=True)]
        rows.sort(key=lambda row: -row[1] - math.log(row[2] or 1))
        return [(phrase, math.exp(score), affordance) for phrase, score, affordance in rows]
