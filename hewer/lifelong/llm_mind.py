"""A language model in the learner's four roles."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, TypeVar

from hewer.core.errors import HewerError
from hewer.core.provenance import Provenance
from hewer.core.settings import settings_from
from hewer.lifelong import prompts
from hewer.lifelong.facts import Fact
from hewer.lifelong.mind import Feedback, LearningTask, Mind, Objection, PlayerState, ProgramRequest, Prospects, Verdict
from hewer.llm.config import LLMConfig
from hewer.llm.formats import answer_in, object_schema, objects_in
from hewer.llm.model import Phrase, Reply, Request

T = TypeVar("T")
_TEXT = {"type": "string", "maxLength": 200}
_SCHEMAS = {
    "propose": object_schema({"thought": _TEXT, "task": _TEXT}),
    "split": object_schema({"tasks": {"type": "array", "items": _TEXT, "maxItems": 6}}),
    "judge": object_schema({"success": {"type": "boolean"}, "critique": _TEXT}),
}
_BRIEF_TOKENS = {"propose": 32, "split": 48, "judge": 16, "write": 128}


def _field(reply: Reply, key: str) -> tuple[Any, dict[str, Any]]:
    """A key's value and its object, from JSON in the reply; or else the reply's text."""
    text = answer_in(reply.text)
    found = [one for one in objects_in(text) if key in one]
    return (found[-1][key], found[-1]) if found else (text, {})


def _checked_task(value: Any) -> str:
    if not isinstance(value, str) or not 0 < len(value := " ".join(value.split())) <= 200 or "{" in value:
        raise HewerError("a task is one short line of words")
    return value


class ModelMind(Mind):
    """Asks a language model to propose tasks, split them, write programs and judge the results.

    Args:
        **model: The settings of `hewer.llm.config.LLMConfig`.
    """

    def __init__(self, **model: Annotated[Any, settings_from(LLMConfig)]) -> None:
        config = LLMConfig(**model)
        self._client = config.make_client("what was asked for", shipped_adapter="explorer", default_calls=None)
        self.model = self._client.model
        self._client.reset()
        self._records: list[dict[str, Any]] = []
        self.name = f"llm ({self.model.name})"
        self.assists = ["game facts in prompts"]
        if self.model.takes_phrases:
            self.assists.append("proposals held to new items")

    def _ask(
        self,
        role: str,
        user_prompt: Callable[[bool], str],
        read: Callable[[Reply], T],
        phrases: Sequence[Phrase] = (),
        like: str = "",
    ) -> T:
        def compose(full: bool) -> Request:
            system = prompts.instructions(role, full)
            small = self.model.takes_phrases
            messages = [{"role": "system", "content": system}, {"role": "user", "content": user_prompt(full)}]
            most = _BRIEF_TOKENS[role] if small and not full else self._client.max_tokens
            schema = None if small else _SCHEMAS.get(role)
            return Request(messages, schema, phrases if small else (), max_tokens=most, like=like)

        self._client.begin()
        self._records.append(self._client.record)
        self._client.record["role"] = role
        return self._client.ask(compose, read)

    def propose(self, prospects: Prospects, objection: Objection) -> str:
        def read(reply: Reply) -> str:
            text = _checked_task(_field(reply, "task")[0])
            if reason := objection(text):
                raise HewerError(f"{text!r} {reason}")
            return text

        phrases = [Phrase(f"get {item}") for item in prospects.open_items]
        return self._ask("propose", partial(prompts.proposing, prospects), read, phrases)

    def split(self, task: LearningTask, facts: Sequence[Fact], lacking: Mapping[str, int]) -> list[str]:
        def read(reply: Reply) -> list[str]:
            tasks = _field(reply, "tasks")[0]
            tasks = tasks.splitlines() if isinstance(tasks, str) else tasks
            if not isinstance(tasks, list):
                raise HewerError("tasks must be a list")
            return [_checked_task(text) for text in tasks if text != ""]

        return self._ask("split", partial(prompts.splitting, task, facts, lacking), read)

    def write(self, request: ProgramRequest) -> str:
        like = "".join(skill.code for skill in request.skills[::-1])
        return self._ask("write", partial(prompts.writing, request), lambda reply: reply.text, like=like)

    def judge(self, task: LearningTask, situation: PlayerState, feedback: Feedback) -> Verdict:
        def read(reply: Reply) -> Verdict:
            success, whole_answer = _field(reply, "success")
            if isinstance(success, bool):
                return Verdict(success, str(whole_answer.get("critique") or "")[:400])
            if words := re.match(r"(yes|no)\b[\s:,.]*(.*)", str(success), re.IGNORECASE):
                return Verdict(words[1].lower() == "yes", words[2][:400])
            raise HewerError("success must be true or false")

        return self._ask("judge", partial(prompts.judging, task, situation, feedback), read)

    def log_fields(self) -> dict[str, Any]:
        records, self._records = self._records, []
        # The instructions are the same in every call, and a long run would store them thousands of times.
        return {"calls": [record | {"prompt": record["prompt"][1:]} for record in records]}

    def metrics(self) -> dict[str, float]:
        return self._client.metrics()

    def provenance(self) -> Provenance:
        fixed = [
            prompts.instructions(role, full) for full in (self._client.begins_full, False) for role in _BRIEF_TOKENS
        ]
        return self._client.provenance([*fixed, str(_SCHEMAS)])

    def resume(self, metrics: Mapping[str, float]) -> None:
        self._client.resume(metrics)
