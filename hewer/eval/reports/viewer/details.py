"""All that the viewer shows of an episode once it is opened: its goal, its trace and its decisions."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from hewer.core.errors import HewerError
from hewer.envs.checklist import Line
from hewer.envs.replay import Playback, Replay
from hewer.envs.trace import Sample, Tracer
from hewer.eval.reports.viewer.episodes import ShownEpisode
from hewer.storage.jsonl import Row

MAX_TEXT = 20_000
"""The characters that are shown of one message, reply or other field."""
_MOST_SHARED = 200
_TICKS_TO_TRACE = 100_000
"""How much is played again, for replays that are too old to hold a trace."""
_COST_OF_A_RESET = 2_000
"""In ticks."""
_AS_THEY_ARE = ("option", "status", "reason", "by", "source", "verdict", "latency", "waited", "tokens_in", "tokens_out")
_OF_THE_LOG = ("version", "seed", "condition", "suite", "family", "level", "repeat", "iteration", "bot")
_SHOWN_OTHERWISE = ("start_tick", "tick", "ticks", "request", "claim", "prompt", "replies", "situation")
_NOT_EXTRA = {*_AS_THEY_ARE, *_OF_THE_LOG, *_SHOWN_OTHERWISE}


class _Trace(BaseModel):
    lines: list[Line]
    samples: list[Sample]


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= MAX_TEXT:
        return text
    return f"{text[:MAX_TEXT]}\n[and {len(text) - MAX_TEXT:,} more characters, which the run's log has]"


def _mappings(value: Any, text_key: str) -> list[Mapping[str, Any]]:
    """A user's planner may log its prompt or its replies in any form."""
    parts = value if isinstance(value, list) else [value]
    return [part if isinstance(part, Mapping) else {text_key: part} for part in parts if part]


def _as_shown(episode: ShownEpisode) -> Iterator[Row]:
    """An option that was running when the episode was won did not go wrong."""
    for row in episode.decisions:
        cut_short = episode.won and row.get("reason") == "the episode ended"
        yield {**row, "status": "ended", "reason": "the task was done"} if cut_short else row


def _trace_by_playing(replay: Replay) -> dict[str, Any] | None:
    playback = Playback(replay, judged=True)
    ticks = iter(playback)
    next(ticks)
    tracer = Tracer(playback.episode)
    for tick in ticks:
        tracer.note(tick, playback.episode.info())
    as_recorded = playback.episode.info()["success"] == replay.info.get("success") and not playback.warning()
    return tracer.trace() if as_recorded else None


class Details:
    """Prepares episodes for the page. Those that matter most should come first, since it has a budget."""

    def __init__(self) -> None:
        self.shared: dict[str, int] = {}
        """The number of each system prompt. A run has few, and each is long, so the page holds them once."""
        self._ticks_left = _TICKS_TO_TRACE

    def of(self, episode: ShownEpisode, with_prompts: bool) -> dict[str, Any]:
        """An episode's details, as JSON."""
        details = {
            "goal": episode.goal,
            "facts": {title: _text(text) for title, text in episode.facts.items()},
            "decisions": list(self._decisions(_as_shown(episode), with_prompts)),
            "notes": [],
        }
        if not with_prompts:
            details["notes"] = ["This run is too large for one page to hold every prompt. Its logs have them all."]
        if episode.replay is None:
            return details
        try:
            replay = Replay.load(episode.replay)
        except (HewerError, OSError):
            return details | {"notes": ["Its replay is damaged."]}
        mission = replay.mission
        places = {"home": mission.home, "target": mission.target, "protected": mission.protect_radius}
        return details | {"goal": episode.goal or mission.text, "places": places, "trace": self._trace(replay)}

    def _trace(self, replay: Replay) -> dict[str, Any] | None:
        try:
            if replay.trace:
                return _Trace.model_validate(replay.trace).model_dump()
            # A report imports no code that a file names.
            if self._ticks_left > 0 and ":" not in replay.task_id:
                self._ticks_left -= _COST_OF_A_RESET + len(replay.actions)
                return _trace_by_playing(replay)
        except (HewerError, ValidationError):
            pass
        return None

    def _decisions(self, rows: Iterable[Row], with_prompts: bool) -> Iterator[dict[str, Any]]:
        ended = 0
        for row in rows:
            start = next((row[key] for key in ("start_tick", "tick") if row.get(key) is not None), ended)
            ended = start + row.get("ticks", 0)
            shown = {"start": start, "end": ended} | {key: row[key] for key in _AS_THEY_ARE if row.get(key) is not None}
            yield shown | self._exchange(row) if with_prompts else shown

    def _exchange(self, row: Row) -> dict[str, Any]:
        """What the planner was told, what it answered, and whatever else it logged."""
        prompt = [self._message(message) for message in _mappings(row.get("prompt"), "content")]
        replies = [
            {key: _text(reply[key]) for key in ("thinking", "text", "calls", "error") if reply.get(key)}
            for reply in _mappings(row.get("replies"), "text")
        ]
        extras = {key: _text(value) for key, value in row.items() if key not in _NOT_EXTRA and value not in (None, "")}
        situation = "" if prompt else _text(row.get("situation") or "")
        parts = {"prompt": prompt, "replies": replies, "situation": situation, "extras": extras}
        return {key: part for key, part in parts.items() if part}

    def _message(self, message: Mapping[str, Any]) -> tuple[str, str | int]:
        role = str(message.get("role", "prompt"))
        text = _text(message.get("content") or message.get("tool_calls") or "")
        if role == "system" and (text in self.shared or len(self.shared) < _MOST_SHARED):
            return role, self.shared.setdefault(text, len(self.shared))
        return role, text
