"""A model on any server that speaks OpenAI's chat API: Ollama, llama.cpp, vLLM or a hosted one."""

import base64
import json
import math
import os
import re
import string
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from hewer.core.errors import HewerError, SetupError, flag, number
from hewer.core.extras import needing_extra
from hewer.llm.model import Model, ModelError, PromptTooLong, Reply, Request

_KEY_VARIABLE = "OPENAI_API_KEY"
_TOO_LONG = re.compile(r"context|too long|too many tokens|maximum.*tokens|reduce the length", re.IGNORECASE)
_PASSING = (408, 409, 425, 429)
_LONGEST_PAUSE = 60.0
_UNRANKED = 5.0
"""How far below the least likely letter listed a letter is put, if the server does not list it."""


def _checked_url(url: Any) -> str:
    try:
        parts = urlsplit(str(url).strip())
        fit = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        fit = False
    if "@" in str(url) or "?" in str(url):
        raise HewerError("base_url is saved with the run, so it may hold no login or query; use api_key_env for a key")
    if not fit:
        raise HewerError(f"base_url must be like http://127.0.0.1:11434/v1, not {url!r:.80}")
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


class ServerModel(Model):
    """`extra` goes into the body of each request, for a server's own settings such as `reasoning_effort`."""

    most_candidates = 20

    def __init__(
        self,
        base_url: str,
        model: str | None = None,
        api_key_env: str | None = None,
        images: bool = False,
        json_schema: bool = True,
        temperature: float | None = 0.0,
        timeout: float = 120.0,
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        self.base_url = _checked_url(base_url)
        if not isinstance(model, str) or not model.strip():
            raise HewerError("with base_url, give the name of the server's model, as in model=qwen3:8b")
        if api_key_env is not None and not re.fullmatch(r"[A-Za-z_]\w*", str(api_key_env)):
            raise HewerError("api_key_env takes the name of an environment variable, and not the key itself")
        if not isinstance(extra, Mapping | None):
            raise HewerError(f"extra is a mapping of the server's own settings, not {extra!r:.40}")
        self.model, self.name = model.strip(), f"{model.strip()}, on a server"
        self.takes_images, self.json_schema = flag("images", images), flag("json_schema", json_schema)
        self.temperature = None if temperature is None else number("temperature", temperature, 0, 2)
        self.timeout, self.extra = number("timeout", timeout, 0.01, 86_400), dict(extra or {})
        self._key_variable, self._key = api_key_env, ""
        self._client: Any = None
        self._answered, self._limit_key = False, "max_tokens"

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "temperature": self.temperature, "schema": self.json_schema, "extra": self.extra}

    def prepare(self) -> None:
        if self._client is not None:
            return
        with needing_extra("llm"):
            import openai
        self._key = os.environ.get(self._key_variable or _KEY_VARIABLE, "").strip()
        if self._key_variable and not self._key:
            raise SetupError("the environment variable that api_key_env names is not set")
        if not re.fullmatch(r"[!-~]*", self._key):
            raise SetupError(f"the key in {self._key_variable or _KEY_VARIABLE} holds a space or an odd character")
        waits = openai.Timeout(self.timeout, connect=min(self.timeout, 10))
        self._client = openai.OpenAI(base_url=self.base_url, api_key=self._key or "none", timeout=waits, max_retries=0)
        self._client.chat.completions.with_raw_response  # noqa: B018  (imported on first use, which takes a second)

    def ask(self, request: Request) -> Reply:
        settings = {}
        if request.schema and self.json_schema:
            # Ollama and llama.cpp read a schema from this nested place alone, and ignore it anywhere else.
            schema = {"name": "answer", "schema": request.schema}
            settings["response_format"] = {"type": "json_schema", "json_schema": schema}
        return self._complete(request, **settings)[0]

    def score(self, request: Request, candidates: Sequence[str]) -> Reply:
        """Servers seldom score given text, so this lists the candidates by letter and reads each letter's chance."""
        letters = string.ascii_uppercase[: len(candidates)]
        listing = "\n".join(f"{letter}. {candidate}" for letter, candidate in zip(letters, candidates, strict=True))
        *earlier, last = request.messages
        question = f"{last['content']}\n\nWhich comes next?\n{listing}\nAnswer with its letter and nothing else."
        lettered = replace(request, messages=[*earlier, {**last, "content": question}], max_tokens=1)
        reply, choice = self._complete(lettered, logprobs=True, top_logprobs=self.most_candidates)
        try:
            first = choice["logprobs"]["content"][0]["top_logprobs"]
            listed = [(str(entry["token"]).strip(' .*("'), float(entry["logprob"])) for entry in first]
            least = min(logprob for _, logprob in listed) - _UNRANKED
        except (KeyError, IndexError, TypeError, ValueError):
            raise SetupError(
                f"{self.base_url} gives no log-probabilities for {self.model}, and the saycan planner needs them; "
                "turn the model's thinking off, or use the llm planner"
            ) from None
        chances = [sum(math.exp(logprob) for token, logprob in listed if token == letter) for letter in letters]
        if not any(chances):
            raise ModelError("the model did not begin its answer with a letter on the list", seconds=reply.seconds)
        return replace(reply, scores=[math.log(chance) if chance else least for chance in chances], cut_off=False)

    def _complete(self, request: Request, **settings: Any) -> tuple[Reply, Any]:
        import openai

        self.prepare()
        settings |= {self._limit_key: request.max_tokens, "seed": request.seed % 2**31}
        settings |= {} if self.temperature is None else {"temperature": self.temperature}
        body = {key: value for key, value in (settings | self.extra).items() if value is not None}
        started = time.perf_counter()
        try:
            send = self._client.chat.completions.with_raw_response.create
            raw = send(model=self.model, messages=self._messages(request), extra_body=body).content
            return self._read(raw, request, time.perf_counter() - started)
        except openai.APIStatusError as error:
            if self._limit_key == "max_tokens" and "max_completion_tokens" in error.response.text:
                # OpenAI's newer models take only this name, and Ollama only the other.
                self._limit_key = "max_completion_tokens"
                return self._complete(request, **{k: v for k, v in settings.items() if k != "max_tokens"})
            fault = self._refusal(error.status_code, error.response.text, error.response.headers.get("retry-after", ""))
        except openai.APIConnectionError as error:
            fault = self._silence(error.__cause__ or error, isinstance(error, openai.APITimeoutError))
        if isinstance(fault, ModelError):
            fault.seconds = time.perf_counter() - started
        raise fault

    def _messages(self, request: Request) -> list[dict[str, Any]]:
        messages: list[dict[str, Any]] = [dict(message) for message in request.messages]
        if request.image and self.takes_images:
            first = next(message for message in messages if message["role"] == "user")
            url = "data:image/png;base64," + base64.b64encode(request.image).decode()
            first["content"] = [
                {"type": "text", "text": first["content"]},
                {"type": "image_url", "image_url": {"url": url}},
            ]
        return messages

    def _read(self, raw: bytes, request: Request, seconds: float) -> tuple[Reply, Any]:
        length = sum(len(message["content"]) for message in request.messages)
        try:
            body = json.loads(raw)
            choice, usage = body["choices"][0], body.get("usage") or {}
            content = choice["message"].get("content") or ""
            text = "".join(part.get("text", "") for part in content) if isinstance(content, list) else str(content)
            tokens_in = int(usage.get("prompt_tokens") or length // 4)
            tokens_out = int(usage.get("completion_tokens") or len(text) // 4)
        except (ValueError, KeyError, IndexError, TypeError, AttributeError, RecursionError, OverflowError):
            message = f"{self.base_url} answered with something other than a chat completion: {self._quote(raw)}"
            if self._answered or raw.lstrip()[:1] in (b"{", b""):
                raise ModelError(message, seconds=seconds) from None
            raise SetupError(f"{message}; check base_url") from None
        self._answered = True
        # Ollama cuts a long prompt to its context without a word. The count that it then gives is the only sign:
        # too few tokens for the text, and as round a number as a context is.
        if 120 < tokens_in < length / 4.5 and -tokens_in % 128 <= 4:
            raise PromptTooLong(f"the server read only {tokens_in} tokens of the prompt", seconds=seconds)
        cut_off = choice.get("finish_reason") == "length"
        return Reply(self._scrubbed(text), tokens_in, tokens_out, seconds, cut_off=cut_off), choice

    def _scrubbed(self, text: str) -> str:
        """Servers quote a bad key back. One of a few letters is a placeholder, and would match ordinary words."""
        return text.replace(self._key, "[key]") if len(self._key) > 7 else text

    def _quote(self, body: str | bytes) -> str:
        text = body.decode(errors="replace") if isinstance(body, bytes) else body
        try:
            error = json.loads(text)["error"]
            text = str(error["message"] if isinstance(error, dict) else error)
        except (ValueError, KeyError, TypeError, RecursionError):
            pass
        return " ".join(self._scrubbed(text).split())[:200]

    def _refusal(self, status: int, body: str, retry_after: str) -> Exception:
        said = f"{self.base_url} answered {status}: {self._quote(body)}"
        if status in (401, 403):
            return SetupError(f"{said}; check the key in {self._key_variable or _KEY_VARIABLE}")
        if status in (404, 405):
            return SetupError(f"{said}; check model, and base_url{'' if 'v1' in self.base_url else ' (add /v1?)'}")
        if status == 413 or (status in (400, 422) and _TOO_LONG.search(body)):
            return PromptTooLong(said)
        if (status < 500 and status not in _PASSING) or "insufficient_quota" in body:
            advice = "; set json_schema: false" if re.search("response_format|schema", body) else ""
            return SetupError(said + advice)
        self._answered = True
        return ModelError(said, min(float(retry_after), _LONGEST_PAUSE) if retry_after.isdecimal() else 0.0)

    def _silence(self, cause: BaseException, timed_out: bool) -> Exception:
        if type(cause).__name__.startswith("Connect"):
            said = f"cannot reach {self.base_url}: {self._quote(str(cause)) or 'no connection'}"
            return ModelError(said) if self._answered else SetupError(f"{said}; is the server running there?")
        lost = f"gave no answer in {self.timeout:g} s" if timed_out else "dropped the connection"
        return ModelError(f"{self.base_url} {lost}")
