"""Builds a model from a planner's settings."""

import inspect
from typing import Any

from hewer.core.errors import HewerError, unknown
from hewer.llm.cache import RecordedModel
from hewer.llm.embedded import EmbeddedModel
from hewer.llm.model import Model
from hewer.llm.server import ServerModel
from hewer.llm.weights import DEFAULT_MODEL

_SERVER, _EMBEDDED = (tuple(inspect.signature(kind).parameters) for kind in (ServerModel, EmbeddedModel))
SETTINGS = tuple(dict.fromkeys((*_SERVER, *_EMBEDDED, "cache", "cache_mode")))


def with_adapter(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Adds a shipped adapter to settings that name the embedded default model, and no adapter."""
    fits = not settings.get("base_url") and settings.get("model") in (None, DEFAULT_MODEL)
    return {"adapter": name, **settings} if fits else settings


def make_model(cache: Any = None, cache_mode: str | None = None, **settings: Any) -> Model:
    """On a server if there is a `base_url`, and otherwise embedded. `model` may also be your own `Model`."""
    model = settings.get("model")
    if settings.get("base_url", "") is None:
        del settings["base_url"]
    own = isinstance(model, Model)
    accepted = ("model",) if own else _SERVER if "base_url" in settings else _EMBEDDED
    for key in settings.keys() - accepted:
        if key not in SETTINGS:
            raise unknown("model setting", key, SETTINGS)
        whose = "the embedded model" if key not in _SERVER else "a model on a server, which needs base_url"
        raise HewerError(f"{key} is a setting of {whose}")
    if not isinstance(model, Model):
        if not isinstance(model, str | None):
            raise HewerError(f"model is a name, or a hewer.llm.model.Model, not {model!r:.40}")
        model = ServerModel(**settings) if "base_url" in settings else EmbeddedModel(**settings)
    if cache_mode and not cache:
        raise HewerError("cache_mode needs cache, the folder to keep replies in")
    return RecordedModel(model, cache, cache_mode or "record") if cache else model
