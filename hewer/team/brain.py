"""A team's `brain:` setting, which says whether its bots choose their sub-goals by rule or by a language model."""

from collections.abc import Mapping
from typing import Annotated, Any

from hewer.core.errors import HewerError
from hewer.core.registry import Registry
from hewer.core.settings import between, checked, one_of, settings_from
from hewer.llm.client import LLMClient
from hewer.llm.config import LLMConfig, Retries
from hewer.team.llm_queue import HISTORY


class Brain:
    """Every bot chooses by rule, with no model."""

    name = "rules, no language model"
    client: LLMClient | None = None
    fallback = False
    history = HISTORY


class LLMBrain(Brain):
    """All the bots share one model.

    Args:
        fallback: With `rules`, the rules choose whenever the model gives no usable answer.
        retries: How many more tries the model gets after a bad reply.
        history: The most tokens of earlier turns that each bot's conversation with a model on a server keeps.
        **model: The settings of `hewer.llm.config.LLMConfig`.
    """

    @checked
    def __init__(
        self,
        fallback: Annotated[str, one_of("fallback", ("rules",))] | None = None,
        retries: Retries = 1,
        history: Annotated[int, between(0, 10**7)] = HISTORY,
        **model: Annotated[Any, settings_from(LLMConfig)],
    ) -> None:
        config = LLMConfig(retries=retries, **model)
        self.client = config.make_client("what was asked for", shipped_adapter="team", default_calls=None)
        self.client.reset()
        self.fallback = fallback is not None
        self.history = history
        self.name = f"llm ({self.client.model.name})"


BRAINS: Registry[Brain] = Registry("brain", "hewer.team.brain:Brain")
BRAINS.register(LLMBrain, name="llm")
BRAINS.register(Brain, name="rules")


def make_brain(spec: Any) -> Brain:
    """Build a brain from its name, or from a mapping of settings whose `kind` is `llm` unless it says otherwise."""
    if isinstance(spec, Mapping):
        spec = {"kind": "llm", **spec}
        settings = [key for key in spec if key != "kind"]
        if settings and BRAINS.name_in(spec) == "rules":
            raise HewerError(f"a rule brain takes no {settings[0]}; for a model, start from the llm preset")
    return BRAINS.build(spec)
