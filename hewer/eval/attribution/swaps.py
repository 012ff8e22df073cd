"""Works out which swaps can be made in an agent, and writes them as a study."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from hewer.core.errors import HewerError, SetupError, where_and_why
from hewer.core.roles import parts_of
from hewer.eval.config import Config, EpisodesConfig
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.loading import load_suite
from hewer.eval.outside import Outside
from hewer.eval.runner import EpisodeRunner
from hewer.eval.study.config import SHARED, Comparison, Study, Swap, changed
from hewer.eval.study.interfaces import FACTORS, Interface, interface_of
from hewer.llm.client import UsesModel

AGENT = "agent"
REFERENCE = "reference"
PARTS = ("planning", "control", "perception", "delay")
ALL = "all"
"""The key of the swap that changes every part at once."""
_CALLED = {
    "planning": "solver planner",
    "control": "scripted controller",
    "perception": "full observation",
    "delay": "no delay",
}
_UNCHANGED = {
    "planning": "the planner is the solver already",
    "control": "the controller is the scripted one already",
    "perception": "it has the full state already, with no noise",
    "delay": "its clock is paused already; to count the time that it takes to think, set clock=charged",
}
_SCRIPTED_TAKES = ("state", "visible", "both")
Changes = dict[str, Any]
"""What a condition changes in the agent's config, by dotted keys."""


class _Impossible(Exception):
    """A swap cannot be made. The message says why."""


class _Condition(NamedTuple):
    name: str
    changes: Changes
    interface: Interface


def _models_in(part: object) -> list[Any]:
    return [one.client.model for one in parts_of(part) if isinstance(one, UsesModel)]


class _Design:
    """The conditions of one agent's attribution. Each is built once, and those that come out the same are one."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._shared = config.model_dump(mode="json", include=set(SHARED))
        runner = EpisodeRunner(config)
        self._agent = runner.new_agent()
        self._own = _Condition(AGENT, {}, interface_of(runner, self._agent))
        self._conditions = [self._own]
        self._comparisons: dict[tuple[str, str], Comparison] = {}

    def study(self) -> Study:
        swaps = {}
        makers = (self._planning, self._control, self._perception, self._delay, self._all)
        for part, make in zip((*PARTS, ALL), makers, strict=True):
            try:
                swaps[part] = make()
            except _Impossible as reason:
                swaps[part] = Swap(possible=False, note=str(reason))
        if not self._comparisons:
            reasons = "; ".join(swaps[part].note for part in PARTS)
            raise HewerError(f"there is nothing to swap in this agent: {reasons}")
        used = {name for pair in self._comparisons for name in pair} | {AGENT}
        episodes = self._config.model_dump(mode="json", include=EpisodesConfig.model_fields.keys() - {"versions"})
        own = {
            "question": "Where does this agent lose its points?",
            "conditions": {one.name: one.changes for one in self._conditions if one.name in used},
            "comparisons": list(self._comparisons.values()),
            "attribution": swaps,
            "videos": self._config.videos,
        }
        return Study.parse(episodes | self._shared | own)

    def _condition(self, name: str, changes: Changes) -> _Condition:
        """The condition with these changes, or an earlier one that gives its agent just the same."""
        if not changes:
            return self._own
        settings = self._config.model_dump(mode="json") | changed(self._shared, changes)
        try:
            runner = EpisodeRunner(Config.parse(settings))
        except SetupError:
            raise
        except HewerError as error:
            raise _Impossible(str(error)) from None
        except Exception as error:  # a user's part, on meeting an observation or a partner that it was not written for
            if self._config.debug:
                raise
            raise _Impossible(f"with the {name}, the agent threw {where_and_why(error)}") from None
        interface = interface_of(runner, runner.new_agent())
        if same := next((one for one in self._conditions if one.interface == interface), None):
            return same
        if isinstance(self._agent.planner, Outside) and "agent.planner" not in changes:
            raise _Impossible("its planner plays from outside Hewer, so Hewer cannot run it with other parts")
        self._conditions.append(_Condition(name, changes, interface))
        return self._conditions[-1]

    def _compared(self, baseline: _Condition, candidate: _Condition, note: str = "") -> Swap:
        varies = [factor for factor in FACTORS if baseline.interface[factor] != candidate.interface[factor]]
        pair = Comparison(baseline=baseline.name, candidate=candidate.name, varies=", ".join(varies))
        self._comparisons[baseline.name, candidate.name] = pair
        return Swap(baseline=baseline.name, candidate=candidate.name, note=note)

    def _swap(self, part: str, changes: Changes, given: dict[str, Changes] | None = None, note: str = "") -> Swap:
        """Change one part.

        Args:
            part: One of `PARTS`.
            changes: What puts the reference in its place.
            given: Other swaps that both sides need, by their part.
            note: What a reader must know, if it is played.
        """
        names = [_CALLED[other] for other in given or ()]
        both = {key: value for other in (given or {}).values() for key, value in other.items()}
        baseline = self._condition(" and ".join(names), both)
        candidate = self._condition(" and ".join([_CALLED[part], *names]), both | changes)
        if candidate is baseline:
            return Swap(note=_UNCHANGED[part])
        if part == "perception" and baseline.interface["weights"] != candidate.interface["weights"]:
            note = "; ".join(
                filter(None, [note, "the agent loads other weights for that observation, which count too"])
            )
        return self._compared(baseline, candidate, note)

    def _planning(self) -> Swap:
        changes = {"agent.planner": "solver"}
        clock = self._agent.clock
        if clock.kind == "paused" or (clock.kind == "charged" and clock.seconds is not None and not clock.waits):
            return self._swap("planning", changes)
        note = "both sides play with no delay, or the solver's speed would pass for better planning"
        return self._swap("planning", changes, {"delay": self._no_delay()}, note)

    def _control(self) -> Swap:
        given = {}
        notes = []
        if self._agent.mode not in _SCRIPTED_TAKES:
            if "both" not in self._agent.controller.observations:
                raise _Impossible("its controller takes only pixels, from which the scripted controller cannot work")
            given["perception"] = {"env.obs": "both"}
            notes.append("both sides have the state as well as pixels, since the scripted controller needs it")
        if self._agent.clock.kind != "paused" and _models_in(self._agent.controller):
            given["delay"] = self._no_delay()
            notes.append("both sides play with no delay, or the script's speed would pass for better control")
        return self._swap("control", self._scripted(), given, "; ".join(notes))

    def _scripted(self) -> Changes:
        changes: Changes = {"agent.controller": "scripted"}
        if not self._agent.codec.has_commands:
            changes["env.actions"] = "flat"
        return changes

    def _perception(self) -> Swap:
        mode = self._agent.mode
        takes = self._agent.controller.observations
        # The fullest observation must not take a picture away from a part that may be looking at it.
        shown = any(model.takes_images for model in _models_in(self._agent.planner))
        keeps_image = mode in ("pixels", "both") or (mode == "visible" and shown)
        fuller = [one for one in (("both",) if keeps_image else ("state", "both")) if one in takes]
        changes: Changes = {"noise": None}
        if fuller:
            changes["env.obs"] = fuller[0]
            note = ""
            if "state" not in takes and mode != "both":
                note = "its controller still acts on pixels, so what it fails to see counts under control"
            return self._swap("perception", changes, note=note)
        if "state" in takes:
            why = "its planner may need images, and its controller cannot take the state together with them"
        else:
            why = f"its controller takes nothing fuller than {mode}, so what it fails to see counts under control"
        if self._config.noise is None:
            raise _Impossible(why)
        return self._swap("perception", changes, note=f"only the noise is taken away: {why}")

    def _no_delay(self) -> Changes:
        changes: Changes = {"clock": "paused", "delay.observation": 0, "delay.action": 0}
        if "delay" in (self._config.agent.safety or {}):
            changes["agent.safety.delay"] = 0
        return changes

    def _delay(self) -> Swap:
        return self._swap("delay", self._no_delay())

    def _all(self) -> Swap:
        mode = "both" if self._agent.mode == "both" else "state"  # the reference has no use for the picture
        changes = {"agent.planner": "solver", "env.obs": mode, "noise": None} | self._scripted() | self._no_delay()
        reference = self._condition(REFERENCE, changes)
        if reference is self._own:
            return Swap(note="it is the reference in every part")
        return self._compared(self._own, reference)


def attribution_study(config: Config) -> Study:
    """The study that swaps each part of an agent for the reference, as `compare` takes it. No model is called.

    Args:
        config: The agent and the part of the suite, from `load_suite`.

    Raises:
        HewerError: If the agent cannot be run, or has no part that can be swapped.
    """
    if not config.suite:
        raise HewerError("an attribution is made on the suite; load the config with load_suite")
    study = _Design(config).study()
    study.check()
    return study


def load_agent(source: str | Path, sets: Iterable[str] = ()) -> tuple[Config, Path | None]:
    """The agent that `hewer attribute` is given.

    Args:
        source: A YAML file, a preset's name, or the folder of a run of the suite.
        sets: Overrides, each as `dotted.key=value`.

    Returns:
        Its config on the suite, and the folder that holds its episodes, if it was given as one.

    Raises:
        HewerError: If it is none of those, or a key or a value will not do.
    """
    if not Path(source, "manifest.json").is_file():
        return load_suite(source, sets), None
    folder = EpisodeFolder.existing(source)
    if folder.manifest.config.get("attribution"):
        raise HewerError(f"{source} is an attribution already; `hewer report {source}` shows it")
    if folder.kind != "eval" or not folder.manifest.config.get("suite"):
        raise HewerError(f"{source} is not a run of `hewer suite`; give such a folder, or an agent's config")
    # Only the first play of each instance is paired.
    return load_suite(folder.config_file, ["suite.repeats=1", *sets]), folder.path
