"""Estimates what the rest of a run would spend on models, without calling one."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from hewer.core.errors import HewerError
from hewer.core.roles import parts_of
from hewer.eval.config import AgentConfig, Config, EpisodesConfig
from hewer.eval.episode_folder import EpisodeFolder, PreparedCondition, key_of
from hewer.eval.instances import Instance
from hewer.eval.runner import EpisodeRunner
from hewer.eval.workers.sharing import clients_of
from hewer.llm.budget import Budget, Previewed, previewing
from hewer.llm.client import UsesModel
from hewer.llm.model import Request
from hewer.llm.traffic import IMAGE_TOKENS
from hewer.storage.jsonl import Row, iter_rows

_KINDS = ("calls", "tokens", "cost")
_SAMPLES = 4
_CHARACTERS_A_TOKEN = 4
_REPLY_TOKENS = 100
_TURN_TOKENS = 300
"""What each turn adds to a conversation."""
_MOST_TURNS = 30
"""About as many as the planner's default history holds, on average, once it is full."""
_USUAL_CALLS = 50
"""What is assumed of an episode that no scripted planner can win."""


def _nothing() -> dict[str, float]:
    return dict.fromkeys(_KINDS, 0.0)


@dataclass
class Estimate:
    """What the episodes that a run still lacks would spend. Printing it gives what `--dry-run` shows."""

    episodes: int = 0
    done: int = 0
    out_of_date: int = 0
    """How many of the episodes have been played before, by another agent or task."""
    expected: dict[str, float] = field(default_factory=_nothing)
    """The `calls`, `tokens` and `cost`, if no budget of the whole run stops it."""
    most: dict[str, float] = field(default_factory=_nothing)
    """The most that the budgets allow. Infinity is no limit."""
    notes: list[str] = field(default_factory=list)
    """How it was estimated, and what it leaves out."""

    def __str__(self) -> str:
        again = f", {self.out_of_date:,} of them again as they are out of date" if self.out_of_date else ""
        lines = [f"episodes  {self.episodes:,} to play{again}; {self.done:,} done"]
        for kind in _KINDS:
            digits = 4 if kind == "cost" else 0
            most = f"the budgets allow at most {self.most[kind]:,.{digits}f}"
            if self.most[kind] == math.inf:
                most = f"there is no limit, so set budget.{kind} to have one"
            lines.append(f"{kind:8}  about {self.expected[kind]:,.{digits}f}; {most}")
        return "\n".join([*lines, *self.notes])


def _most(budget: Budget) -> dict[str, float]:
    """What one model's budget allows an episode, where a limit on tokens is one on cost too, and the reverse."""
    most = dict(budget.limits)
    prices = budget.price.values()
    if budget.priced:
        most["cost"] = min(most["cost"], most["tokens"] * max(prices) / 1e6)
    if min(prices):
        most["tokens"] = min(most["tokens"], most["cost"] * 1e6 / min(prices))
    return most if most["calls"] else _nothing()


def _first_request(runner: EpisodeRunner, instance: Instance) -> Request:
    """It is built, and not sent. It is empty if the episode ends without one."""
    try:
        with previewing():
            runner.play(instance)
    except Previewed as preview:
        return preview.request
    return Request([])


def _tokens(request: Request) -> float:
    schema = json.dumps(request.schema) if request.schema and not request.tools else ""
    return (request.characters + len(schema)) / _CHARACTERS_A_TOKEN + (IMAGE_TOKENS if request.image else 0)


def _scripted_calls(config: Config, samples: Sequence[Instance]) -> tuple[float, str]:
    """How many decisions an episode takes, and how that is known."""
    for planner in ("solver", "rules"):
        stand_in = config.model_copy(update={"agent": AgentConfig(planner=planner), "clock": "paused", "debug": False})
        try:
            runner = EpisodeRunner(stand_in)
            results = [runner.play(instance)[0] for instance in samples]
        except HewerError:
            continue
        if won := [result.metrics["planner_calls"] for result in results if result.success]:
            return fmean(won), f"as many decisions as the scripted {planner} planner needs ({fmean(won):.1f})"
    return _USUAL_CALLS, f"a guess of {_USUAL_CALLS} decisions, since no scripted planner wins this"


def _from_rows(rows: Sequence[Row]) -> tuple[dict[str, float], str]:
    names = ("model_calls", "tokens_in", "tokens_out", "cost")
    calls, read, written, cost = (fmean(row["metrics"].get(name, 0) for row in rows) for name in names)
    return {"calls": calls, "tokens": read + written, "cost": cost}, f"the mean of its {len(rows):,} finished episodes"


def _from_samples(runner: EpisodeRunner, todo: Sequence[Instance]) -> tuple[dict[str, float], str]:
    agent = runner.new_agent()
    parts = [*parts_of(agent.planner), *parts_of(agent.controller)]
    if not all(isinstance(part, UsesModel) or type(part).__module__.startswith("hewer.") for part in parts):
        return _nothing(), "not estimated, as your own part could call a server; play a few episodes, and ask again"
    count = min(_SAMPLES, len(todo))
    # A step of one more keeps the samples from all being of one level of the suite.
    samples = [todo[min(n * (len(todo) // count + 1), len(todo) - 1)] for n in range(count)]
    requests = [_first_request(runner, instance) for instance in samples]
    first = fmean(map(_tokens, requests))
    growth = _TURN_TOKENS if any(request.conversation for request in requests) else 0
    total = _nothing()
    ways = []
    for part in parts:
        if not isinstance(part, UsesModel):
            continue
        budget = part.client.budget
        calls, way = budget.limits["calls"], "a controller that uses all of its budget's calls"
        if part in parts_of(agent.planner) or calls == math.inf:
            calls, way = _scripted_calls(runner.config, samples)
        turns = range(math.ceil(min(calls, budget.limits["calls"])) or 1)
        prompt = first + growth * fmean(min(turn, _MOST_TURNS) for turn in turns)
        cost = (prompt * budget.price["input"] + _REPLY_TOKENS * budget.price["output"]) / 1e6
        a_call = {"calls": 1, "tokens": prompt + _REPLY_TOKENS, "cost": 0 if part.client.model.free else cost}
        calls = min(calls, *(budget.limits[kind] / a_call[kind] for kind in _KINDS if a_call[kind]))
        total = {kind: total[kind] + calls * a_call[kind] for kind in _KINDS}
        ways.append(way)
    grows = f", plus {growth} for each earlier turn up to {_MOST_TURNS}" if growth else ""
    return total, (
        f"from {count} of its episodes: {' and '.join(ways)}; each prompt as long as the first ({first:,.0f} tokens, "
        f"at {_CHARACTERS_A_TOKEN} characters a token){grows}; replies of {_REPLY_TOKENS} tokens. A model that errs, "
        "thinks or makes queries can take many times that, so play a few episodes and ask again"
    )


def estimate_episodes(
    run: EpisodesConfig, folder: EpisodeFolder, conditions: Mapping[str, PreparedCondition], reused: Iterable[Row] = ()
) -> Estimate:
    """Estimate the episodes that a folder lacks. It is only read.

    Args:
        run: The config of the run or the study.
        folder: Its folder, with the manifest read. It need not exist.
        conditions: By the names that the folder's rows have.
        reused: Rows that will be taken from another run, and so need not be played.
    """
    stale = folder.stale(conditions)
    rows = {key_of(row): row for row in iter_rows(folder.episodes_file) if key_of(row) not in stale}
    rows = {key_of(row): row for row in reused} | rows
    estimate = Estimate(done=len(rows), out_of_date=len(stale.keys() - rows.keys()))
    for name, condition in conditions.items():
        todo = [instance for instance in run.instances if (name, instance) not in rows]
        estimate.episodes += len(todo)
        if not todo:
            continue
        runner = EpisodeRunner(condition.config)
        clients = clients_of(runner.new_agent())
        if not clients:
            estimate.notes.append(f"{name}: calls no model through Hewer, and any other calls are not counted")
            continue
        finished = [row for (own, _), row in rows.items() if own == name and "model_calls" in row["metrics"]]
        each, way = _from_rows(finished) if finished else _from_samples(runner, todo)
        estimate.notes.append(f"{name}: {way}")
        if not all(client.budget.priced or client.model.free for client in clients):
            estimate.notes.append(f"{name}: its cost is left out; give its model a price: {{input: 0.5, output: 2}}")
        for kind in _KINDS:
            estimate.expected[kind] += len(todo) * each[kind]
            estimate.most[kind] += len(todo) * sum(_most(client.budget)[kind] for client in clients)
    for kind, limit in run.budget.model_dump(exclude_none=True).items():
        left = max(limit - folder.manifest.spent.get(kind, 0), 0)
        estimate.most[kind] = min(estimate.most[kind], left)
        if estimate.expected[kind] > left:
            estimate.notes.append(f"budget.{kind} would stop the run before its end")
    return estimate
