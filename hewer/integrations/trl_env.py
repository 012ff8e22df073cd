"""Hewer's tasks as an environment for TRL's `GRPOTrainer`."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from hewer.agent import TextEnv
from hewer.agent.text_env import MAX_CALLS, MaxCalls
from hewer.core.errors import HewerError, choose
from hewer.core.settings import between, checked
from hewer.eval.config import Config
from hewer.eval.episode_folder import EpisodeFolder
from hewer.eval.instances import Instance
from hewer.eval.outside import OutsideEpisode, OutsideRun, check_playable, text_env, world_of
from hewer.eval.reports.summary import Summary
from hewer.integrations.tool_calls import make_call
from hewer.runtime.extras import needing_extra
from hewer.storage.jsonl import iter_rows

if TYPE_CHECKING:
    from datasets import Dataset
    from trl import GRPOTrainer

_FIRST_TRAINING_SEED = 1_000_000
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict}


def _annotation(schema: Mapping[str, Any]) -> Any:
    """The type from which Transformers makes this schema again, but for its bounds."""
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if schema["type"] == "array":
        return list[_annotation(schema["items"])]  # type: ignore[misc]
    return _TYPES[schema["type"]]


def _description(schema: Mapping[str, Any]) -> str:
    """A docstring has no place for the description of a list's entries, so it follows the list's own."""
    return " ".join(part["description"] for part in (schema, schema.get("items", {})) if "description" in part)


def _method(tool: Mapping[str, Any]) -> Callable[..., str]:
    """TRL finds tools only as methods, with a signature and a docstring."""
    name = tool["name"]
    properties = tool["parameters"]["properties"]

    def method(self: "Environment", /, **arguments: Any) -> str:
        return self._call(name, arguments)

    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)]
    for key, schema in properties.items():
        default = inspect.Parameter.empty if key in tool["parameters"]["required"] else None
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(key, kind, default=default, annotation=_annotation(schema)))
    notes = "".join(f"\n    {key}: {_description(schema)}" for key, schema in properties.items())
    method.__name__ = name
    method.__doc__ = tool["description"] + (f"\n\nArgs:{notes}" if notes else "")
    method.__annotations__ = {one.name: one.annotation for one in parameters[1:]}
    method.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return method


class Environment:
    """One rollout at a time. `EnvironmentFactory` makes these, with a method for each tool.

    Attributes:
        env: The rollout's `TextEnv`, which a reward function of your own may read.
    """

    env: TextEnv

    def __init__(self, factory: "EnvironmentFactory") -> None:
        self._factory = factory
        self._episode: OutsideEpisode | None = None
        self._fault: Exception | None = None

    def reset(self, **row: Any) -> str:
        """Begin the episode of a dataset's row. Returns the state, which TRL adds to the prompt."""
        instance = Instance(row["seed"], row.get("family", ""), row.get("level", 0))
        self._fault = None
        self._episode = self._factory._begin_recorded(instance)
        if self._episode:
            self.env = self._episode.env
        else:
            self.env = self._factory._text_env(instance)
            self.env.reset(seed=instance.seed)
        return self.env.state()

    def get_reward(self) -> float:
        """End the episode. The reward is 1 if the world judged the goal met, and otherwise a share of the progress."""
        if self._fault:
            raise self._fault
        if self._episode:
            self._episode.finish()
        info = self.env.info()
        return 1.0 if info["success"] else self._factory.progress_reward * float(info.get("progress", 0))

    def _call(self, name: str, arguments: Mapping[str, Any]) -> str:
        try:
            answer = make_call(self.env, name, arguments)
        except Exception as error:
            self._fault = error  # TRL would show it to the model, and train on
            raise
        if answer.refused:
            raise HewerError(answer.text)
        return answer.text


class EnvironmentFactory:
    """Pass it to `GRPOTrainer` as `environment_factory`, with its `dataset()` as `train_dataset`.

    Args:
        config: A task or a part of the suite, with the seeds to train on and the controller. Its planner is not used.
        tools: Offer only these, for a shorter prompt. Results name that as an assist.
        examples: Chat messages to put before the first state, such as worked examples. That is an assist too.
        max_calls: As for `TextEnv`.
        progress_reward: What an episode that is not won earns, as a multiple of its progress from 0 to 1.

    Raises:
        HewerError: If the config cannot be played from outside, or a tool is unknown.
    """

    @checked
    def __init__(
        self,
        config: Config,
        *,
        tools: Sequence[str] | None = None,
        examples: Sequence[Mapping[str, Any]] = (),
        max_calls: MaxCalls = MAX_CALLS,
        progress_reward: Annotated[float, between(0, 1)] = 0.0,
    ) -> None:
        check_playable(config)
        self.config = config
        self.max_calls = max_calls
        self.progress_reward = progress_reward
        with closing(self._text_env(next(iter(config.instances)))) as env:
            known = {tool["name"]: tool for tool in env.tools}
            system = {"role": "system", "content": env.instructions()}
        self._prompt = [system, *examples, {"role": "user", "content": ""}]
        offered = sorted(known if tools is None else {choose("tool", name, known) for name in tools})
        if not offered:
            raise HewerError("tools must name at least one")
        if clash := vars(Environment).keys() & offered:
            raise HewerError(f"TRL keeps the name {min(clash)} for itself; rename that option")
        self._assists = [f"only these tools: {', '.join(offered)}"] if len(offered) < len(known) else []
        if examples:
            self._assists.append("examples in the prompt")
        self._kind = type("Hewer", (Environment,), {name: _method(known[name]) for name in offered})
        self._run: OutsideRun | None = None
        self._recorded: list[OutsideEpisode] = []

    def __call__(self) -> Environment:
        return self._kind(self)

    def dataset(self) -> "Dataset":
        """A row for each task and seed of the config. All the rollouts of a row begin in the same world.

        Raises:
            HewerError: If it has seeds below 1,000,000, which are kept for reporting.
        """
        if self.config.seed_range.start < _FIRST_TRAINING_SEED:
            raise HewerError(f"train on seeds from {_FIRST_TRAINING_SEED:,} up, not on {self.config.seeds}")
        return self._dataset(self.config.instances)

    def evaluate(self, trainer: "GRPOTrainer", out: str | Path, planner: str, seeds: str = "0:5") -> Summary:
        """Let the trainer's present model play other seeds, as it does in training, and write them as a run folder.

        In the suite each of a row's `num_generations_eval` rollouts is a repeat. Any other task keeps the first.

        Args:
            trainer: One that was given this factory.
            out: A new folder.
            planner: What the results call the model.
            seeds: `A:B`, for the seeds from A up to but not including B.

        Raises:
            HewerError: If the folder has episodes. They may be of other weights, so it is never gone on with.
        """
        part = self.config.suite and self.config.suite.model_dump() | {"repeats": trainer.num_generations_eval}
        config = Config.parse(self.config.model_dump() | {"seeds": seeds, "suite": part})
        if any(iter_rows(EpisodeFolder(out).episodes_file)):
            raise HewerError(f"{out} already holds episodes; give another folder")
        sampling = ("temperature", "top_p", "top_k", "max_completion_length", "max_tool_calling_iterations")
        settings = {key: value for key, value in trainer.args.to_dict().items() if key in sampling}
        self._run = run = OutsideRun(
            config,
            out,
            f"{planner} through TRL",
            assists=self._assists,
            max_calls=self.max_calls,
            settings=settings | {"step": trainer.state.global_step},
        )
        try:
            trainer.accelerator.wait_for_everyone()
            trainer.evaluate(self._dataset(config.instances))
            trainer.accelerator.wait_for_everyone()
        finally:
            self._run = None
            while self._recorded:
                self._recorded.pop().abandon("the evaluation was stopped")
        summary = run.summary()
        if summary is None:
            raise HewerError(f"{out} lacks episodes; give the trainer this factory as its environment_factory")
        return summary

    def _dataset(self, instances: Iterable[Instance]) -> "Dataset":
        with needing_extra("trl"):
            from datasets import Dataset

        firsts = (one for one in instances if not one.repeat)
        rows = [{"prompt": self._prompt, "seed": one.seed, "family": one.family, "level": one.level} for one in firsts]
        return Dataset.from_list(rows, on_mixed_types="use_json")  # or each message would get the keys of all

    def _text_env(self, instance: Instance) -> TextEnv:
        return text_env(self.config, world_of(self.config, instance), max_calls=self.max_calls)

    def _begin_recorded(self, instance: Instance) -> OutsideEpisode | None:
        """During `evaluate`, the first of an instance's repeats that no rollout has taken, in any process."""
        if self._run is None:
            return None
        self._recorded = [episode for episode in self._recorded if not episode.closed]
        suite = self._run.config.suite
        episode = self._run.begin_any(instance._replace(repeat=n) for n in range(suite.repeats if suite else 1))
        if episode:
            self._recorded.append(episode)
        return episode
