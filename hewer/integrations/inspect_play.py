"""The steps of the suite's Inspect task: begin an episode, play it, and score it."""

import base64
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessageSystem,
    ChatMessageUser,
    ContentImage,
    ContentText,
    execute_tools,
    trim_messages,
)
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolDef, ToolError, ToolParams

from hewer.agent import TextEnv
from hewer.core.errors import SetupError
from hewer.envs.suite import catalogue
from hewer.eval.outside import LEFT
from hewer.eval.score import score_of
from hewer.integrations.inspect_runs import (
    MARK,
    Playing,
    SuiteRuns,
    fault_in,
    instance_of,
    limit_met,
    off_the_loop,
    playing,
    spending,
)
from hewer.integrations.tool_calls import Answer, image_of, make_call
from hewer.text import VERSION

_RESULT = "hewer_result"
"""Where a sample's store keeps its episode's result, so that its log can be scored again."""
_KEPT = ("success", "stop_reason", "ticks")
_TRIES = 4
"""How many replies in a row may hold no call. The `llm` planner allows as many."""
_NUDGE = "That was not a tool call. Call one of your tools, or call done to give up."
_NOT_MADE = "This call was not made, because one before it was refused or failed."


def _content(text: str, image: bytes | None) -> Any:
    if image is None:
        return text
    return [ContentText(text=text), ContentImage(image=f"data:image/png;base64,{base64.b64encode(image).decode()}")]


def _tool(name: str, description: str, parameters: ToolParams, call: Callable[..., Awaitable[Answer]]) -> ToolDef:
    async def execute(**kwargs: Any) -> Any:  # Inspect passes arguments as they came only to this signature
        answer = await call(name, kwargs)
        if answer.refused:
            raise ToolError(answer.text)
        return _content(answer.text, answer.image)

    return ToolDef(execute, name, description, parameters, parallel=False, max_output=0)


@solver
def begin_episode(runs: SuiteRuns) -> Solver:
    """Gives a sample its instructions, first state and tools. It runs before any solver, also one of your own."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        run = await runs.run_of(state)
        instance = instance_of(state.metadata, state.epoch)
        if row := await off_the_loop(run.row, instance):
            transcript().info(f"{run.path} already holds {instance}, so it is not played again.", source="hewer")
            state.store.set(_RESULT, {key: row[key] for key in _KEPT} | {"progress": row["progress"]})
            state.completed = True
            return state

        def begin() -> TextEnv:
            episode = run.begin(instance)
            playing[state.uuid] = Playing(episode, runs.price)  # here, so that a cancelled sample still cleans up
            return episode.env

        env = await off_the_loop(begin)

        async def call(name: str, arguments: Mapping[str, Any]) -> Answer:
            answer = await off_the_loop(make_call, env, name, arguments)
            if env.stop_reason:
                state.completed = True
            return answer

        state.tools = [
            _tool(one["name"], one["description"], ToolParams(**one["parameters"]), call) for one in env.tools
        ]
        first = ChatMessageUser(content=_content(env.state(), image_of(env)), source="input")
        state.messages = [ChatMessageSystem(content=env.instructions()), first]
        return state

    return solve


async def _make_calls(state: TaskState, env: TextEnv) -> None:
    """Make the last reply's calls in order, until one is refused or fails."""
    failed = False

    async def call(name: str, arguments: Mapping[str, Any]) -> Answer:
        nonlocal failed
        if failed:
            return Answer(_NOT_MADE, refused=True)
        answer = await off_the_loop(make_call, env, name, arguments)
        failed = not answer.ok
        return answer

    # Inspect is given no schema to enforce, so that a call is forgiven, refused and counted as in any other harness.
    names = {one.function for one in state.output.message.tool_calls or ()}
    tools = [_tool(name, name, ToolParams(additionalProperties=True), call) for name in names if name]
    results = await execute_tools(state.messages, tools)
    state.messages.extend(results.messages)


async def _ask(state: TaskState, generate: Generate) -> TaskState:
    """Get a reply. Whenever the context is full, the older half of the turns is dropped."""
    while True:
        try:
            state = await generate(state, tool_calls="none")
        except TimeoutError as error:  # Inspect would score the sample as it stands
            raise SetupError(f"the provider timed out: {error}") from None
        if state.output.stop_reason == "content_filter" and not state.output.usage:
            raise SetupError(f"the provider's filter refused the prompt: {state.output.completion:.200}")
        if state.output.stop_reason != "model_length":
            return state
        earlier = state.messages[:-1]
        state.messages = await trim_messages(earlier, preserve=0.5)
        if len(state.messages) == len(earlier):
            raise SetupError("the model's context is too small for the instructions, the tools and one state")


@solver
def play_episode() -> Solver:
    """Lets the model call tools until its episode ends."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        env = playing[state.uuid].episode.env
        idle = 0
        while env.stop_reason is None and not state.completed:
            state = await _ask(state, generate)
            calls = env.info()["calls"]
            if state.output.message.tool_calls:
                await _make_calls(state, env)
            idle = idle + 1 if env.info()["calls"] == calls else 0
            if idle == _TRIES:
                env.stop(f"agent: {_TRIES} replies in a row had no call")
            elif not state.output.message.tool_calls:
                state.messages.append(ChatMessageUser(content=_NUDGE))
        return state

    return solve


@metric(scores="unreduced")
def suite_score() -> Metric:
    """The score, its 95% interval, and the scores of each family and level, as in Hewer's `score.json`."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        if not scores:
            return {"episodes": 0}
        rows = [instance_of(one.sample_metadata or {}).row_keys() | {"success": one.score.as_float()} for one in scores]
        found = score_of(rows)
        low, high = found["interval"]
        levels = {f"level_{level}": score for level, score in found["levels"].items()}
        return {"score": found["score"], "low": low, "high": high, "episodes": len(rows), **levels, **found["families"]}

    return compute


@scorer(metrics=[suite_score()])
def world_state() -> Scorer:
    """1 if the world judged the goal met, and otherwise 0. It writes the episode into Hewer's run folder."""

    async def score(state: TaskState, target: Target) -> Score | None:
        if state.uuid in playing:
            episode, price = playing[state.uuid]
            events = list(transcript().events)
            if episode.env.stop_reason is None and (fault := fault_in(events)):
                raise SetupError(f"not scored: {fault}")
            limit = limit_met(events)
            reason = f"Inspect's {limit} limit" if limit else LEFT
            result = await off_the_loop(episode.finish, reason, spending(events, price))
            kept = {"success": result.success, "stop_reason": result.stop_reason, "ticks": result.ticks}
            state.store.set(_RESULT, kept | {"progress": result.info["progress"]})
        found = state.store.get(_RESULT)
        if found is None:
            return None
        explanation = f"{found['stop_reason']}, after {found['ticks']:,} ticks"
        return Score(value=float(found["success"]), explanation=explanation, metadata=found)

    return score


async def _clean_up(state: TaskState) -> None:
    if state.uuid in playing:
        episode, price = playing.pop(state.uuid)
        events = list(transcript().events)
        await off_the_loop(episode.abandon, fault_in(events) or "the sample was not scored", spending(events, price))


def suite_task(runs: SuiteRuns) -> Task:
    """A sample for each task and seed. A world, and so its goal, is made only when its sample begins."""
    assert runs.config.suite is not None
    samples = [
        Sample(
            input=f"Play {one}.",
            id=one.stem,
            metadata={"family": one.family, "level": one.level, "seed": one.seed},
        )
        for one in runs.config.instances
        if not one.repeat
    ]
    return Task(
        dataset=MemoryDataset(samples, name=catalogue.NAME),
        setup=begin_episode(runs),
        solver=play_episode(),
        scorer=world_state(),
        cleanup=_clean_up,
        epochs=runs.config.suite.repeats,
        version=catalogue.VERSION,
        metadata={MARK: catalogue.NAME, "text_interface": VERSION},
    )
