"""The language-model planner."""

import json
import statistics
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

from hewer.core import items
from hewer.core.errors import HewerError
from hewer.core.mission import Mission
from hewer.core.observation import MODES
from hewer.core.options import STANDARD_OPTIONS, Offer, Option, OptionNames, Outcome
from hewer.core.options.eating import best_food
from hewer.core.options.inventory import InventoryOption
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance
from hewer.core.roles import GiveUp, Planner
from hewer.core.rules import ITEM, is_night, members
from hewer.core.settings import between, checked, one_of, settings_from
from hewer.llm.budget import DEFAULT_CALLS, OverBudget
from hewer.llm.cache import RecordedModel, is_of_version_1
from hewer.llm.client import NoAnswer, UsesModel
from hewer.llm.config import LLMConfig
from hewer.llm.formats import png
from hewer.llm.model import Reply, Request
from hewer.planners.candidates import offers
from hewer.planners.llm import prompts
from hewer.planners.llm.adapter_prompt import FIRST_PROMPT, AdapterPrompt
from hewer.planners.llm.conversation import ContextTooSmall, Conversation
from hewer.planners.llm.hint import next_subgoal
from hewer.planners.llm.parser import read_answer
from hewer.planners.llm.phrases import UseSkill, choice_of, phrase_of
from hewer.planners.llm.programs import sandbox_installed
from hewer.planners.llm.shorthand_conversation import ShorthandConversation
from hewer.planners.llm.state_text import StateText
from hewer.planners.llm.toolset import Toolset
from hewer.planners.llm.transcript import Transcript
from hewer.planners.random import RandomPlanner
from hewer.planners.rules import RulePlanner
from hewer.text import VERSION, TextInterface

_FALLBACKS = {"rules": RulePlanner, "random": RandomPlanner}
WITHDRAWAL = "failed and repeated choices withdrawn"


class _NothingWithdrawn(StateText):
    @property
    def withdrawn(self) -> dict[str, str]:
        return {}


def _mode_of(now: Percept) -> str:
    if "pov" in now.obs:
        return "both" if "blocks" in now.obs else "pixels"
    return "visible" if "ids" in now.obs else "state"


class LLMPlanner(Planner, UsesModel):
    """Asks a language model what to do, in a conversation with tools or from a menu.

    Args:
        hint: Whether the prompt names the next sub-goal. The results list this as an assist.
        fallback: The planner, `rules` or `random`, that decides when the model gives no usable answer.
        offer: The options that the model may choose. By default they are all those that the controller can do.
            A model with an adapter is offered only those that it was tuned on.
        skills: A skill library whose programs the model may choose as well.
        conversation: Whether the model converses through the text interface. If not, it is asked afresh each time,
            for one option from a menu. By default it converses, unless its prompt is `brief` or its adapter was tuned
            on the menu. The default model has an adapter for each, and takes the menu's if any setting needs it.
        history: The most tokens of earlier turns that a conversation keeps. Past that, the older half are dropped.
        max_queries: How many queries a conversation allows between two options.
        programs: Whether a conversation lets the model send a program, if the `lifelong` extra is installed.
        withdraw: Whether choices that keep failing, or are a rut, are refused. The results list this as an assist.
            By default it is on for the embedded model's menu alone.
        **model: The settings of `hewer.llm.config.LLMConfig`.
    """

    name = "llm"
    _forms: tuple[str, ...] = ("json",)
    """How a model that takes no phrases is asked to answer."""
    _default_calls = DEFAULT_CALLS
    _can_converse = True

    @checked
    def __init__(
        self,
        hint: bool = False,
        fallback: Annotated[str, one_of("fallback", _FALLBACKS)] | None = None,
        offer: OptionNames = STANDARD_OPTIONS,
        skills: Any = None,
        conversation: bool | None = None,
        history: Annotated[int, between(0, 10**7)] = 16_000,
        max_queries: Annotated[int, between(0, 1000)] = 16,
        programs: bool = True,
        withdraw: bool | None = None,
        **model: Annotated[Any, settings_from(LLMConfig)],
    ) -> None:
        self.hint = hint
        self._fallback = _FALLBACKS[fallback]() if fallback else None
        config = LLMConfig(**model)
        needs_menu = self._needs_menu(config, conversation, bool(hint or withdraw or skills is not None))
        self.client = config.make_client(
            "one option", "menu" if needs_menu else "shipped", default_calls=self._default_calls
        )
        self.model = self.client.model
        folder = self.model.adapter_folder
        self._tuned = AdapterPrompt.read(folder) if folder else None
        # The first release's replies answer its own prompts, and are played back as it asked for them.
        released = isinstance(self.model, RecordedModel) and self.model.replays_version_1()
        self._released = released
        known = self._tuned or (FIRST_PROMPT if released else None)
        own = () if self._tuned else set(offer) - set(STANDARD_OPTIONS)
        self.offer = tuple(name for name in offer if known is None or name in known.options or name in own)
        self._shorthand = known if known and known.form == "shorthand" else None
        if self._shorthand and needs_menu:
            raise HewerError(
                "this adapter was not tuned on the menu, which saycan, hint, skills, withdraw, prompt and "
                "conversation: false need; give adapter: menu"
            )
        can_converse = bool(self._shorthand) or (self._can_converse and self.client.begins_full and known is None)
        if conversation and not can_converse:
            raise HewerError("a conversation needs the llm planner, no adapter of the menu's, and prompt: full")
        self.converses = can_converse if conversation is None else conversation
        self.withdraws = withdraw
        if withdraw is None:
            self.withdraws = released or (self.model.takes_phrases and not self.converses)
        self._history = history
        self._max_queries = max_queries
        self._programs = programs and sandbox_installed()
        self._conversation: Conversation | ShorthandConversation | None = None
        self.required_options = self.offer
        self.max_call_seconds: float = self.client.max_call_seconds * (max_queries + 1 if self.converses else 1)
        self.name = f"{self.name} ({self.model.name})"
        self.assists = []
        if hint:
            self.assists.append("sub-goal hint")
        if self._fallback:
            self.assists.append(f"fallback to {self._fallback.name}")
        if self.withdraws:
            self.assists.append(WITHDRAWAL)
        self._skills = None
        if skills is not None:
            from hewer.planners.skill_options import Skills  # which needs the lifelong extra

            self._skills = Skills(skills, self.refusal)
            self.assists.append("skill library")

    def _needs_menu(self, config: LLMConfig, conversation: bool | None, helped: bool) -> bool:
        """Whether the settings ask for something that an adapter tuned on shorthand was never shown."""
        if config.cache and config.cache_mode == "replay" and is_of_version_1(config.cache):
            return True
        return helped or conversation is False or config.prompt is not None or not self._can_converse

    def refusal(self, option: Option) -> str | None:
        """Why a skill or a program may not use an option."""
        return self.cannot(option) if option.name in self.offer else "it is not on offer"

    def reset(self, mission: Mission) -> None:
        self.client.reset()
        self.state_text = StateText(mission) if self.withdraws else _NothingWithdrawn(mission)
        if self._conversation:
            self._conversation.close()
        self._conversation = None
        self._events: set[str] = set()
        self._latencies: list[float] = []
        self._fallbacks = 0
        if self._skills:
            self._skills.reset(mission)
        if self._fallback:
            self._fallback.reset(mission)

    def _text(self, mode: str) -> tuple[TextInterface, Toolset]:
        interface = TextInterface(mode, self.offer, self.model.takes_images and mode != "state", self.cannot)
        return interface, Toolset(interface, self._programs, self._skills is not None)

    def on_tick(self, now: Percept) -> None:
        if self.converses and self._conversation is None:
            self._conversation = self._begin_conversation(_mode_of(now))
        if self._conversation:
            self._conversation.observe(now)

    def _begin_conversation(self, mode: str) -> Conversation | ShorthandConversation:
        interface, toolset = self._text(mode)
        interface.reset(self.state_text.mission)
        if self._shorthand:
            transcript = Transcript(interface, self._shorthand.system)
            return ShorthandConversation(self.client, transcript, self.state_text, self, self._max_queries)
        return Conversation(self.client, interface, toolset, self, self._history, self._max_queries)

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        self.on_tick(now)  # a planner that wraps this one may not pass ticks on
        self.client.begin()
        skills = self._skills
        if skills and skills.running:
            self.client.record["by"] = f"skill: {skills.running.skill}"
            self.state_text.update(now, None)
            if isinstance(step := skills.step(now, last), Option):
                return step
            last = step
        while skills and isinstance(choice := self._decide(now, last), UseSkill):
            self.client.record["skill"] = str(choice)
            if isinstance(step := skills.begin(choice, now), Option):
                return step
            last = step
        return choice if skills else self._decide(now, last)

    def _decide(self, now: Percept, last: Outcome | None) -> Option | None:
        state_text = self.state_text
        state_text.update(now, last)
        self._events = self._current_events(now)
        self._hint = next_subgoal(now, state_text.mission, state_text.stations(now)) if self.hint else None
        self.client.record |= {"by": "model", "situation": state_text.brief(now, self._hint)}
        try:
            if self._conversation and (self.client.full or self._shorthand):
                with suppress(ContextTooSmall):
                    return self._conversation.decide(now, last)
            return self._choose(now, self.menu(now))
        except OverBudget as limit:
            raise GiveUp(str(limit)) from None
        except NoAnswer as cause:
            if self._fallback is None:
                raise GiveUp(str(cause)) from None
            self._fallbacks += 1
            self.client.record["by"] = f"fallback: {self._fallback.name}"
            return self._fallback.decide(now, last)
        finally:
            if self.client.record["replies"]:
                self._latencies.append(self.client.record["latency"])

    def menu(self, now: Percept) -> list[Offer]:
        """What can start now, skills included."""
        menu = offers(now, self.state_text, self.offer, self.cannot)
        return menu + (self._skills.offers(self.state_text.withdrawn) if self._skills else [])

    def asides(self) -> str:
        """What a conversation's state has beyond the text interface's: any hint, and any skills."""
        hint = f"\nHint: {self._hint}" if self._hint else ""
        return hint + (self._skills.text() if self._skills else "")

    def _choose(self, now: Percept, menu: Sequence[Offer]) -> Option | None:
        return self._ask(now, menu)

    def _ask(self, now: Percept, menu: Sequence[Offer], settled: bool = False) -> Option | None:
        """If the choice is `settled`, the menu holds that alone, and only its numbers are left to fill in."""

        def compose(full: bool) -> Request:
            form = "phrase" if self.model.takes_phrases else "json"
            chosen = f"\nYou have chosen to {menu[0]}. Give it with its numbers." if settled and form == "json" else ""
            listing = f"\n{prompts.menu_text(menu)}" if full else ""
            return self._request(now, full, form, chosen or listing, menu, not settled)

        def read(reply: Reply) -> Option | None:
            if reply.cut_off:
                raise HewerError(f"the reply was cut off after {reply.tokens_out} tokens; be brief")
            option = read_answer(reply.text, menu)
            if settled and phrase_of(option, numbers=False) != str(menu[0]):
                raise HewerError(f"the option must be {menu[0]}")
            if option is not None and (objection := self.objection(option, now)):
                raise HewerError(f"{option} {objection}")
            return option

        return self.client.ask(compose, read)

    def _request(
        self, now: Percept, full: bool, form: str, more: str = "", menu: Sequence[Offer] = (), done: bool = True
    ) -> Request:
        state = (self.state_text.full if full else self.state_text.brief)(now, self._hint)
        if self._skills and full:
            state += self._skills.text()
        return Request(
            [
                {
                    "role": "system",
                    "content": prompts.instructions(full, form, self.offer, self._tuned, self._released),
                },
                {"role": "user", "content": state + more},
            ],
            schema=prompts.schema(menu, done) if form == "json" else None,
            phrases=prompts.phrases(menu, done) if form == "phrase" else (),
            image=png(now.obs["pov"]) if self.model.takes_images and "pov" in now.obs else None,
            max_tokens=self.client.max_tokens,
            seed=self.state_text.mission.seed,
        )

    def objection(self, option: Option, now: Percept) -> str | None:
        """Why a choice cannot be taken. A model that is not held to the menu may ask for anything that can start."""
        if option.name not in self.offer and not isinstance(option, UseSkill):
            return "is not on offer"
        if reason := self.state_text.withdrawn.get(choice_of(option)):
            return f"{reason}; choose something else"
        if isinstance(option, InventoryOption) and option.n > items.SLOTS * items.STACK[ITEM[members(option.item)[0]]]:
            return "asks for more than can be carried"
        if isinstance(option, UseSkill):
            return None
        obstacle = self.cannot(option) or option.failed_precondition(now, self.state_text.mission)
        return obstacle and f"cannot start: {obstacle}"

    def _current_events(self, now: Percept) -> set[str]:
        events = {
            "night is falling": self.state_text.mission.mobs and is_night(now.time - 60) and is_night(now.time),
            "hungry": now.food <= (14 if best_food(now) else 6),
            "badly hurt": now.health <= 8,
        }
        return {event for event, happening in events.items() if happening}

    def interrupt_reason(self, now: Percept, running: Option) -> str | None:
        """An event interrupts once, when it begins. The model is not called here."""
        if self._skills and (late := self._skills.overdue(now)):
            return late
        if self._conversation and (late := self._conversation.overdue(now)):
            return late
        if not running.interruptible:
            return None
        before = self._events
        self._events = self._current_events(now)
        return min(self._events - before, default=None)

    def log_fields(self) -> dict[str, Any]:
        record = dict(self.client.record)
        if not record["replies"]:  # a later step of a turn or of a skill
            del record["replies"], record["prompt"]
        return record

    def provenance(self) -> Provenance:
        if self._shorthand:
            return self.client.provenance([self._shorthand.system, f"text interface {VERSION}, in shorthand"])
        forms = ("phrase",) if self.model.takes_phrases else self._forms
        # A full prompt, or a conversation, may have to give way to the brief prompt.
        lengths = (self.client.begins_full and not self.converses, False)
        fixed = [
            prompts.instructions(full, form, self.offer, self._tuned, self._released)
            for full in lengths
            for form in forms
        ]
        if self.converses:
            fixed.append(f"text interface {VERSION}")
            for _, toolset in map(self._text, MODES):
                fixed += [toolset.instructions, toolset.instructions_in_words, json.dumps(toolset.tools)]
        return self.client.provenance([*fixed, *(self._skills.contents() if self._skills else ())])

    def metrics(self) -> dict[str, float]:
        median = round(statistics.median(self._latencies or [0]), 3)
        counts = self._conversation.metrics() if self._conversation else {}
        return {**self.client.metrics(), **counts, "fallbacks": self._fallbacks, "decision_seconds": median}
