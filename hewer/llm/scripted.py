"""A stand-in for tests and examples. It is not a language model, and its name says so."""

from collections.abc import Callable, Iterable

from hewer.llm.model import Model, Reply, Request


class ScriptedModel(Model):
    """Gives the listed replies in turn, or whatever a function makes of each request."""

    name = "scripted replies, no language model"
    free = True

    def __init__(self, replies: Iterable[str] | Callable[[Request], str]) -> None:
        self._replies = replies if callable(replies) else iter(replies)
        self.requests: list[Request] = []

    def ask(self, request: Request) -> Reply:
        self.requests.append(request)
        text = self._replies(request) if callable(self._replies) else next(self._replies, None)
        if text is None:
            return Reply(declined="the script has no more replies")
        return Reply(text)
