"""The language-model planner."""

import statistics
from collections.abc import Collection, Sequence
from typing import Any

from hewer.core import items
from hewer.core.errors import HewerError, choose, flag, whole
from hewer.core.mission import Mission
from hewer.core.options import OPTIONS, Option, Outcome
from hewer.core.options.inventory import InventoryOption, best_food
from hewer.core.percept import Percept
from hewer.core.provenance import Provenance
from hewer.core.roles import GiveUp, Planner
from hewer.core.rules import ITEM, is_night, members
from hewer.llm import factory
from hewer.llm.budget import Budget, OverBudget
from hewer.llm.client import LLMClient, NoAnswer
from hewer.llm.model import Reply, Request
from hewer.planners.candidates import Offer, offers
from hewer.planners.llm import prompts
from hewer.planners.llm.hint import next_subgoal
from hewer.planners.llm.parser import read_answer
from hewer.planners.llm.phrases import UseSkill, choice_of, phrase_of
from hewer.planners.llm.state_text import StateText
from hewer.planners.random import RandomPlanner
from hewer.planners.rules import RulePlanner

_FALLBACKS = {"rules": RulePlanner, "random": RandomPlanner}


class LLMPlanner(Planner):
    """Asks a model for one option at a time. Settings beyond these are the model's: see `hewer.llm.factory`."""

    name = "llm"
    _forms: tuple[str, ...] = ("json",)
    """How a model that takes no phrases is asked to answer."""
    more_settings = factory.SETTINGS

    def __init__(
        self,
        hint: bool = False,
        prompt: str | None = None,
        retries: int = 3,
        fallback: str | None = None,
        budget: Any = None,
        price: Any = None,
        max_tokens: int | None = None,
        offer: Collection[str] = tuple(OPTIONS),
        skills: Any = None,
        **model: Any,
    ) -> None:
        self.hint = flag("hint", hint)
        if isinstance(offer, str) or not isinstance(offer, Collection):
            raise HewerError(f"offer is a list of options, such as [collect, craft], not {offer!r:.40}")
        self.options = self.offer = tuple(choose("option", name, OPTIONS) for name in offer)
        self._fallback = _FALLBACKS[choose("fallback", fallback, _FALLBACKS)]() if fallback else None
        self.model = factory.make_model(**model)
        full = choose("prompt", prompt, ("brief", "full")) == "full" if prompt else not self.model.takes_phrases
        tries = whole("retries", retries, 0, 100)
        self.consultant = LLMClient(self.model, Budget(budget, price), tries, full, max_tokens=max_tokens)
        self.max_tokens, self._begins_full = self.consultant.max_tokens or 2048, full
        self.max_call_seconds = self.consultant.max_call_seconds
        self.name = f"{self.name} ({self.model.name})"
        self.assists = ["sub-goal hint"] * self.hint + (
            [f"fallback to {self._fallback.name}"] if self._fallback else []
        )
        self._skills = None
        if skills is not None:
            from hewer.planners.skill_options import Skills  # which needs the lifelong extra

            self._skills = Skills(skills, self._refuse)
            self.assists.append("skill library")

    def _refuse(self, option: Option) -> str | None:
        return self.cannot(option) if option.name in self.offer else "it is not on offer"

    def reset(self, mission: Mission) -> None:
        self.consultant.reset()
        self.briefing = StateText(mission)
        self._events: set[str] = set()
        self._latencies: list[float] = []
        self._fallbacks = 0
        if self._skills:
            self._skills.reset(mission)
        if self._fallback:
            self._fallback.reset(mission)

    def decide(self, now: Percept, last: Outcome | None) -> Option | None:
        self.consultant.begin()
        skills = self._skills
        if skills and skills.running:
            self.consultant.record["by"] = f"skill: {skills.running.skill}"
            self.briefing.update(now, None)
            if isinstance(step := skills.step(now, last), Option):
                return step
            last = step
        while skills and isinstance(choice := self._decide(now, last), UseSkill):
            self.consultant.record["skill"] = str(choice)
            if isinstance(step := skills.begin(choice, now), Option):
                return step
            last = step
        return choice if skills else self._decide(now, last)

    def _decide(self, now: Percept, last: Outcome | None) -> Option | None:
        briefing = self.briefing
        briefing.update(now, last)
        self._events = self._stirring(now)
        self._hint = next_subgoal(now, briefing.mission, briefing.stations(now)) if self.hint else None
        self.consultant.record |= {"by": "model", "situation": briefing.brief(now, self._hint)}
        try:
            menu = offers(now, briefing, self.offer, self.cannot)
            return self._choose(now, menu + (self._skills.offers(briefing.withdrawn) if self._skills else []))
        except OverBudget as limit:
            raise GiveUp(str(limit)) from None
        except NoAnswer as cause:
            if self._fallback is None:
                raise GiveUp(str(cause)) from None
            self._fallbacks += 1
            self.consultant.record["by"] = f"fallback: {self._fallback.name}"
            return self._fallback.decide(now, last)
        finally:
            if self.consultant.record["replies"]:
                self._latencies.append(self.consultant.record["latency"])

    def _choose(self, now: Percept, menu: Sequence[Offer]) -> Option | None:
        return self._ask(now, menu)

    def _ask(self, now: Percept, menu: Sequence[Offer], settled: bool = False) -> Option | None:
        """If the choice is `settled`, the menu holds that alone, and only its numbers are left to fill in."""

        def compose(full: bool) -> Request:
            form = "phrase" if self.model.takes_phrases else "json"
            chosen = f"\nYou have chosen to {menu[0]}. Give it with its numbers." if settled and form == "json" else ""
            return self._request(now, full, form, chosen or ("\n" + prompts.menu_text(menu)) * full, menu, not settled)

        def read(reply: Reply) -> Option | None:
            if reply.cut_off:
                raise HewerError(f"the reply was cut off after {reply.tokens_out} tokens; be brief")
            option = read_answer(reply.text, menu)
            if settled and phrase_of(option, numbers=False) != str(menu[0]):
                raise HewerError(f"the option must be {menu[0]}")
            if option is not None and (objection := self._unfit(option, now)):
                raise HewerError(f"{option} {objection}")
            return option

        return self.consultant.consult(compose, read)

    def _request(
        self, now: Percept, full: bool, form: str, more: str = "", menu: Sequence[Offer] = (), done: bool = True
    ) -> Request:
        account = (self.briefing.full if full else self.briefing.brief)(now, self._hint)
        account += self._skills.text() if self._skills and full else ""
        return Request(
            [
                {"role": "system", "content": prompts.instructions(full, form, self.offer)},
                {"role": "user", "content": account + more},
            ],
            schema=prompts.schema(menu, done) if form == "json" else None,
            phrases=prompts.phrases(menu, done) if form == "phrase" else (),
            image=prompts.png(now.obs["pov"]) if self.model.takes_images and "pov" in now.obs else None,
            max_tokens=self.max_tokens,
            seed=self.briefing.mission.seed,
        )

    def _unfit(self, option: Option, now: Percept) -> str | None:
        """A model that is not held to the menu may ask for anything else that can start."""
        if option.name not in self.offer and not isinstance(option, UseSkill):
            return "is not on offer"
        if reason := self.briefing.withdrawn.get(choice_of(option)):
            return f"{reason}; choose something else"
        if isinstance(option, InventoryOption) and option.n > items.SLOTS * items.STACK[ITEM[members(option.item)[0]]]:
            return "asks for more than can be carried"
        if isinstance(option, UseSkill):
            return None
        obstacle = self.cannot(option) or option.failed_precondition(now, self.briefing.mission)
        return obstacle and f"cannot start: {obstacle}"

    def _stirring(self, now: Percept) -> set[str]:
        events = {
            "night is falling": self.briefing.mission.mobs and is_night(now.time - 60) and is_night(now.time),
            "hungry": now.food <= (14 if best_food(now) else 6),
            "badly hurt": now.health <= 8,
        }
        return {event for event, happening in events.items() if happening}

    def interrupt_reason(self, now: Percept, running: Option) -> str | None:
        """An event interrupts once, when it begins. The model is not called here."""
        if self._skills and (late := self._skills.overdue(now)):
            return late
        if not running.interruptible:
            return None
        before, self._events = self._events, self._stirring(now)
        return min(self._events - before, default=None)

    def log_fields(self) -> dict[str, Any]:
        return dict(self.consultant.record)

    def provenance(self) -> Provenance:
        forms = ("phrase",) if self.model.takes_phrases else self._forms
        lengths = (self._begins_full, False)  # a full prompt may have to give way to the brief one
        told = [prompts.instructions(full, form, self.offer) for full in lengths for form in forms]
        return self.consultant.provenance([*told, *(self._skills.contents() if self._skills else ())])

    def metrics(self) -> dict[str, float]:
        median = round(statistics.median(self._latencies or [0]), 3)
        return {**self.consultant.metrics(), "fallbacks": self._fallbacks, "decision_seconds": median}
