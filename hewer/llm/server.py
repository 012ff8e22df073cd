"""A model on any server that speaks OpenAI's chat API: Ollama, llama.cpp, vLLM or a hosted one."""

import json
import math
import string
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import SkipValidation

from hewer.core.errors import HewerError, SetupError
from hewer.core.provenance import Provenance
from hewer.core.settings import between, checked
from hewer.llm import keys
from hewer.llm.completions import read_completion
from hewer.llm.connection import Connection, Response, Unreachable
from hewer.llm.dialects import Dialect
from hewer.llm.formats import objects_in
from hewer.llm.model import Message, Model, ModelError, PromptTooLong, Reply, Request, Unanswerable
from hewer.llm.notices import notice_once
from hewer.llm.reasoning import opens_thinking
from hewer.llm.server_errors import ErrorResponse, read_error
from hewer.runtime import stopwatch

_UNRANKED = 5.0
"""How far below the least likely letter listed a letter is put, if the server does not list it."""
_MOST_FORMS = 60
_MOST_MALFORMED = 3
"""Responses running that are no completion, after which an address that has never given one is taken to be wrong."""
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


@dataclass
class _KnownServer:
    alive: bool = False
    """Whether a model has been found there, so that the address is known to be right."""
    dialects: dict[str, Dialect] = field(default_factory=dict)


_known: defaultdict[str, _KnownServer] = defaultdict(_KnownServer)
"""By address. Every episode has a new model, so what has been learned of a server is kept for the process."""


def _tools_were_ignored(request: Request, reply: Reply) -> bool:
    """llama.cpp leaves tools out without a word if the template has no place for them. Its count of tokens shows it."""
    if not request.tools or reply.calls or any(objects_in(reply.text)):
        return False
    return replace(request, tools=()).characters / 6 < reply.tokens_in < request.characters / 8


class ServerModel(Model):
    """A model behind an HTTP server.

    Args:
        base_url: The server's address, such as `http://localhost:11434/v1`.
        model: The model's name on that server.
        api_key_env: The environment variable that holds the server's key.
        images: Whether the model is sent the player's view, when the observation has one.
        json_schema: Whether the server is asked to hold replies to a JSON schema.
        temperature: The sampling temperature, or null to send none.
        timeout: The seconds that one call may take.
        extra: The server's own settings, such as `reasoning_effort`. They go into the body of each request.
        patience: The seconds for which an outage is waited out.
        tools: Whether the llm planner's calls are offered as native tools. If not, they are called in JSON.
    """

    most_candidates = Dialect.most_logprobs
    stretches = True

    @checked
    def __init__(
        self,
        base_url: SkipValidation[str],
        model: SkipValidation[str | None] = None,
        api_key_env: SkipValidation[str | None] = None,
        images: bool = False,
        json_schema: bool = True,
        temperature: Annotated[float, between(0, 2)] | None = 0.0,
        timeout: Annotated[float, between(0.01, 86_400)] = Model.timeout,
        extra: Mapping[str, Any] | None = None,
        patience: Annotated[float, between(0, 86_400)] = Model.patience,
        tools: bool = True,
    ) -> None:
        self.base_url = keys.checked_url(base_url)
        if not isinstance(model, str) or not model.strip():
            raise HewerError("with base_url, give the name of the server's model, as in model=qwen3:8b")
        self._key_variable = keys.variable_for(self.base_url, api_key_env)
        self.model = model.strip()
        self.name = f"{self.model}, on a server"
        self.takes_images = images
        self.takes_tools = tools
        self.json_schema = json_schema
        self.temperature = temperature
        self.timeout = timeout
        self.extra = dict(extra or {})
        self.patience = patience
        self._connection: Connection | None = None
        self._server = _known[self.base_url]
        self._malformed_in_a_row = 0
        self._was_too_long = False
        """Whether the latest prompt was too long."""
        self._most_tokens: int | None = None
        self._ollama = False
        self._counted: tuple[list[Message], int] = ([], 0)
        """The latest prompt, without any correction, and the tokens that the server counted in it."""

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "temperature": self.temperature, "schema": self.json_schema, "extra": self.extra}

    def address(self) -> str:
        return self.base_url

    def provenance(self) -> Provenance:
        relayed = self.model.endswith("cloud")  # Ollama passes such a model's calls on to its own service
        paid = bool(self._key_variable) or relayed or not keys.is_private(self.base_url)
        return Provenance(servers=(f"{self.base_url} {self.model}",), paid=paid)

    def weights(self, offline: bool) -> str | None:
        """One's own server may be started again with other weights under the same name. Its list of models shows it."""
        if not keys.is_private(self.base_url):
            return ""
        if offline:
            return None
        try:
            response = self._connected().models(self.timeout)
        except Unreachable:
            return None
        if response.status == 503:
            raise self._fault(read_error(*response))
        with suppress(*_MALFORMED):
            listed = json.loads(response.text)["data"]
            (entry,) = [one for one in listed if one["id"] in (self.model, f"{self.model}:latest")] or listed
            # Ollama gives the time at which a model was made, and others the time of the request.
            made = entry.get("created") if entry.get("owned_by") == "library" else None
            meta = entry.get("meta") or {}
            return json.dumps([entry["id"], entry.get("root"), meta.get("n_params"), meta.get("size"), made])
        return ""

    def prepare(self) -> None:
        self._connected()
        self._most_tokens = None

    def _connected(self) -> Connection:
        if self._connection is None:
            self._connection = Connection(self.base_url, self._key_variable)
        return self._connection

    def ask(self, request: Request) -> Reply:
        return self._complete(request)[0]

    def score(self, request: Request, candidates: Sequence[str]) -> Reply:
        """Servers seldom score given text, so this lists the candidates by letter and reads each letter's chance."""
        letters = string.ascii_uppercase[: len(candidates)]
        listing = "\n".join(f"{letter}. {candidate}" for letter, candidate in zip(letters, candidates, strict=True))
        *earlier, last = request.messages
        question = f"{last['content']}\n\nWhich comes next?\n{listing}\nAnswer with its letter and nothing else."
        messages = [*earlier, {**last, "content": question}]
        lettered = replace(request, messages=messages, max_tokens=1, schema=None)
        reply, choice = self._complete(lettered, logprobs=True, top_logprobs=self.most_candidates)
        reply = replace(reply, cut_off=False, declined="")
        try:
            first = choice["logprobs"]["content"][0]["top_logprobs"]
            listed = [(str(entry["token"]).strip(' .*("'), float(entry["logprob"])) for entry in first]
            least = min(logprob for _, logprob in listed) - _UNRANKED
        except _MALFORMED:
            raise self._no_scores() from None
        if reply.thinking or opens_thinking(max(listed, key=lambda pair: pair[1])[0]):
            raise self._no_scores(", but for its thinking")
        chances = [sum(math.exp(logprob) for token, logprob in listed if token == letter) for letter in letters]
        if not any(chances):
            return replace(reply, declined="the answer did not begin with a letter on the list")
        return replace(reply, scores=[math.log(chance) if chance else least for chance in chances])

    def _no_scores(self, more: str = "") -> SetupError:
        return SetupError(
            f"{self.base_url} gives no log-probabilities for {self.model}{more}, and the saycan planner needs them; "
            "turn the model's thinking off, or use the llm planner"
        )

    def _complete(self, request: Request, **more: Any) -> tuple[Reply, Any]:
        """Send a request, in other forms while the server refuses some part of it."""
        request = request if self.json_schema else replace(request, schema=None)
        wanted = more | {"temperature": self.temperature} | self.extra
        dialects = self._server.dialects
        known = json.dumps(self.identity(), default=str)
        dialect: Dialect | None = replace(dialects.get(known, Dialect()), most_tokens=self._most_tokens)
        was_too_long = self._was_too_long
        self._was_too_long = False
        guesses: Iterator[Dialect] | None = None
        tried: set[Dialect] = set()
        wasted = Reply()
        while dialect and len(tried) < _MOST_FORMS:
            tried.add(dialect)
            asked = dialect.worded(request)
            settings = dialect.settings(asked, wanted)
            started = stopwatch.now()
            answer = self._send(asked, dialect, settings)
            seconds = max(stopwatch.now() - started, 0.0)
            if not isinstance(answer, ErrorResponse):
                dialects[known] = dialect
                reply = self._accepted(answer[0], asked, dialect, settings, seconds)
                if not _tools_were_ignored(asked, reply):
                    tokens_in = reply.tokens_in + wasted.tokens_in
                    tokens_out = reply.tokens_out + wasted.tokens_out
                    return replace(reply, tokens_in=tokens_in, tokens_out=tokens_out), answer[1]
                stopwatch.forgive(seconds)
                wasted = reply
                dialect = replace(dialect, tools=False)
                continue
            stopwatch.forgive(seconds)
            if answer.status == 401 or answer.unpaid or answer.flagged or not answer.about_the_request:
                raise self._fault(answer)
            other = dialect.adapted_to(answer, settings)
            if other is None and answer.too_long and was_too_long and not request.conversation:
                other = dialect.shorter(answer, settings)  # a briefer prompt has not helped
            if guesses is None or other:
                refusal = answer
                guesses = None
            if other is None and answer.status in (400, 422) and not (answer.too_long or self._advice(answer)):
                guesses = guesses or dialect.guesses(asked, settings)
                other = next((guess for guess in guesses if guess not in tried), None)
            refusal = answer if answer.too_long else refusal
            dialect = other
        if refusal.too_long:
            self._was_too_long = True
            self._most_tokens = None
            raise PromptTooLong(self._describe(refusal))
        if more and refusal.says("logprobs|log.prob"):
            raise self._no_scores(f" ({self._connected().quoted(refusal.message)})")
        raise self._fault(refusal)

    def _send(self, request: Request, dialect: Dialect, settings: dict[str, Any]) -> tuple[Reply, Any] | ErrorResponse:
        messages = dialect.messages(request, self.takes_images)
        try:
            response = self._connected().complete(self.model, messages, settings, self.timeout * request.stretch)
        except Unreachable as error:
            if self._server.alive:
                raise
            raise SetupError(f"{error}; is the server running there?") from None
        if response.status != 200:
            refusal = read_error(*response)
            if refusal.passing:
                self._server.alive = True
            return refusal
        try:
            body = json.loads(response.text)
            if isinstance(body, list) or body.get("error") or body.get("object") == "error":
                return self._in_place_of_a_reply(read_error(*response))
            choice = body["choices"][0]
            finish = str(choice.get("finish_reason")).lower()
            if choice.get("error") or finish in _BROKEN_OFF:
                self._server.alive = True
                return self._in_place_of_a_reply(read_error(200, choice.get("error") or "the reply was broken off"))
            if finish == "content_filter":
                return ErrorResponse(200, "its content filter withheld the reply")
            reply = read_completion(body, request)
        except _MALFORMED:
            raise self._malformed_error(response) from None
        self._server.alive = True
        self._malformed_in_a_row = 0
        self._ollama = body.get("system_fingerprint") == "fp_ollama"
        return reply, choice

    def _in_place_of_a_reply(self, refusal: ErrorResponse) -> ErrorResponse:
        """An error with no status is taken to be passing, if the address is known to be right."""
        lasting = refusal.too_long or refusal.flagged or refusal.says("support|invalid|unknown|not found")
        if refusal.status == 200 and self._server.alive and not lasting:
            return refusal._replace(labels=f"{refusal.labels} server error")
        return refusal

    def _malformed_error(self, response: Response) -> Exception:
        message = f"{self.base_url} answered with no chat completion: {self._connected().quoted(response.text)}"
        self._malformed_in_a_row += 1
        doubtful = response.text.lstrip()[:1] in ("{", "") and self._malformed_in_a_row < _MOST_MALFORMED
        if doubtful or self._server.alive:
            return ModelError(message)
        return SetupError(f"{message}; check base_url{self._path_hint()}")

    def _accepted(
        self, reply: Reply, request: Request, dialect: Dialect, settings: dict[str, Any], seconds: float
    ) -> Reply:
        if changes_made := dialect.changes_made():
            notice_once(f"{self.base_url} refused a request for {self.model}, and is sent {', '.join(changes_made)}")
        if self._was_cut(request, reply.tokens_in, dialect):
            raise PromptTooLong(f"the server read only {reply.tokens_in} tokens of the prompt")
        # The next prompt may be shorter, and leave more room.
        self._most_tokens = None if reply.cut_off else dialect.most_tokens
        room = dialect.most_tokens if (dialect.most_tokens or math.inf) < request.max_tokens else None
        scrubbed = self._connected().scrubbed  # again, since JSON can spell a key with escapes
        texts = {name: scrubbed(getattr(reply, name)) for name in ("text", "thinking", "declined")}
        if reply.calls:
            texts |= json.loads(scrubbed(json.dumps({"calls": reply.calls, "carried": reply.carried})))
        return replace(reply, seconds=seconds, sent=dialect.log_fields(settings), room=room, **texts)  # type: ignore[arg-type]

    def _was_cut(self, request: Request, tokens: int, dialect: Dialect) -> bool:
        """Ollama cuts a long prompt to its context without a word. The count that it then gives is the only sign."""
        *earlier, last = messages = list(request.messages)
        as_round_as_a_context = tokens > 120 and -tokens % 128 <= 4
        # Servers rewrite tools in shorter forms of their own.
        fewest = sum(len(message["content"]) for message in messages) / 4.5 + len(json.dumps(request.tools)) // 12
        if as_round_as_a_context and tokens < fewest:
            return True
        if not self._ollama:
            return False
        # It leaves out whole messages first, so a prompt that has been added to can count for less than it did.
        before, count = self._counted
        if not (before and len(messages) > len(before) and messages[: len(before)] == before):
            self._counted = messages, tokens
        elif tokens <= count:
            return True
        elif request.conversation:
            self._counted = messages, tokens
        if not as_round_as_a_context:
            return False
        # A count can be round by chance. If it is the context's, more words will not raise it.
        padded = replace(request, messages=[*earlier, {**last, "content": last["content"] + " and so on" * 4}])
        with stopwatch.excused():
            probe = replace(padded, schema=None, max_tokens=1)
            answer = self._send(probe, dialect, dialect.settings(probe, {}))
        if isinstance(answer, ErrorResponse):
            raise self._fault(answer)
        return answer[0].tokens_in <= tokens

    def _path_hint(self) -> str:
        return "" if "v1" in self.base_url else " (add /v1?)"

    def _describe(self, refusal: ErrorResponse) -> str:
        return f"{self.base_url} answered {refusal.status}: {self._connected().quoted(refusal.message)}"

    def _advice(self, refusal: ErrorResponse) -> str:
        """For what no other form of request can mend."""
        if refusal.unpaid:
            return "; the account has no quota left"
        if refusal.flagged:
            return "; the server's filter refuses this prompt"
        if refusal.status in (401, 403) or refusal.says("api.?key"):
            if self._key_variable:
                return f"; check the key in {self._key_variable}"
            return "; no key was sent, so name the variable that holds one with api_key_env"
        if self.takes_images and refusal.says("image|multimodal|vision"):
            return "; use a model that takes images, or set images: false"
        if refusal.status in (200, 404, 405) or refusal.says(
            "model.{0,80}(not found|not exist)|(invalid|unknown) model"
        ):
            return f"; check model, and base_url{self._path_hint()}"
        return ""

    def _fault(self, refusal: ErrorResponse) -> Exception:
        if refusal.passing and not (refusal.unpaid or refusal.flagged):
            return ModelError(self._describe(refusal), refusal.wait)
        of_this_prompt = refusal.flagged or (refusal.status in (400, 403, 422, 451) and not refusal.unpaid)
        return (Unanswerable if of_this_prompt else SetupError)(self._describe(refusal) + self._advice(refusal))
