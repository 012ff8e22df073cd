"""Answers one native tool call from a `TextEnv`, in the same words for every harness."""

from typing import Any, NamedTuple

from hewer.agent import TextEnv
from hewer.eval.config import Config
from hewer.llm.formats import png
from hewer.text.calls import Observe


class Answer(NamedTuple):
    """What a model is told of its call."""

    text: str
    refused: bool = False
    """Whether it was a bad call, which a harness shows as a tool's error. The text is then one line."""
    ok: bool = False
    """Whether it was answered, or its option succeeded."""
    image: bytes | None = None
    """A PNG, if the text has the state and images are on."""


def shows_images(config: Config, asked: bool | None) -> bool:
    """By default a model is shown frames if the observations have them."""
    return config.env.obs in ("pixels", "both") if asked is None else asked


def image_of(env: TextEnv) -> bytes | None:
    """The latest frame as a PNG, or None if images are off."""
    frame = env.interface.frame()
    return None if frame is None else png(frame)


def _ending(env: TextEnv) -> str:
    return env.state().splitlines()[-1]


def make_call(env: TextEnv, name: str, arguments: Any) -> Answer:
    """Make a call. An option's answer ends with the new state. A query's does not, since the world has not moved."""
    if env.stop_reason:
        return Answer(f"{_ending(env)} No more calls can be made.", refused=True)
    before = env.info()
    *_, info = env.step({"name": name, "arguments": arguments})
    (reply,) = info["replies"]
    text = reply["text"]
    ending = _ending(env) if env.stop_reason else ""
    if info["bad_calls"] > before["bad_calls"]:
        return Answer(f"{text} {ending}".strip(), refused=True)
    if info["queries"] == before["queries"]:
        return Answer(f"{text}\n\n{env.state(with_goal=False)}", ok=reply["ok"], image=image_of(env))
    if name == Observe.name:
        return Answer(env.state(), ok=True, image=image_of(env))
    return Answer(f"{text}\n{ending}".strip(), ok=True)
