"""Decides whether a condition's episodes may share a process."""

import ast
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from hewer.core.provenance import Provenance
from hewer.core.roles import Part, parts_of
from hewer.eval.config import EpisodesConfig
from hewer.eval.episode_folder import PreparedCondition
from hewer.eval.fingerprints.user_code import modules_of
from hewer.eval.runner import EpisodeRunner
from hewer.llm.cache import RecordedModel
from hewer.llm.client import LLMClient, UsesModel
from hewer.llm.server import ServerModel
from hewer.runtime.batching import Batches
from hewer.runtime.device import cpu_count

BATCH = 8
"""The episodes that a worker plays at once, if they can share a forward pass. More gain little, and fill the cache."""
_CONCURRENT = {"asyncio", "concurrent", "multiprocessing", "signal", "threading"}
_CHANGING = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "setdefault", "sort", "update"}
_CONSTANT = {"Path", "TypeVar", "compile", "dedent", "field", "frozenset", "getLogger", "join", "read_text", "strip"}
"""Calls that give a value which no episode can change."""


def clients_of(agent: Any) -> list[LLMClient]:
    parts = [*parts_of(agent.planner), *parts_of(agent.controller)]
    return [part.client for part in parts if isinstance(part, UsesModel)]


def _is_on_a_server(client: LLMClient) -> bool:
    model = client.model
    if isinstance(model, RecordedModel) and not model.replaying:
        model = model.model
    return isinstance(model, ServerModel)


def _name(node: ast.AST) -> str:
    """The last word of `a`, `b.a` or `a[0]`."""
    if isinstance(node, ast.Subscript):
        return _name(node.value)
    if isinstance(node, ast.Call):
        return _name(node.func)
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _shared_state(tree: ast.Module) -> Iterator[str]:
    """Signs that a module keeps something outside its objects, or runs threads, where episodes could meet."""
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    shared = {"cls", "type", "__class__", *(one.name for one in classes)}
    for statement in (*tree.body, *(line for one in classes for line in one.body)):
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            names = [_name(one) for one in getattr(statement, "targets", None) or [statement.target]]  # type: ignore[union-attr]
            shared.update(names)
            if isinstance(statement.value, ast.Call) and _name(statement.value) not in _CONSTANT:
                yield f"keeps {names[0]} outside its objects"
    for node in ast.walk(tree):
        if isinstance(node, ast.Global):
            yield f"keeps {node.names[0]} outside its objects"
        elif isinstance(node, ast.Attribute | ast.Subscript) and _name(node.value) in shared:
            if not isinstance(node.ctx, ast.Load) or (isinstance(node, ast.Attribute) and node.attr in _CHANGING):
                yield f"changes {_name(node.value)}, which all its objects share"
        elif isinstance(node, ast.Import | ast.ImportFrom):
            modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else [one.name for one in node.names]
            yield from (f"imports {name}" for name in modules if name.partition(".")[0] in _CONCURRENT)


def _doubt_about(modules: Iterable[str]) -> str | None:
    for name, path in modules_of((), modules).items():
        try:
            tree = ast.parse(path.read_bytes())
        except (OSError, SyntaxError, ValueError, RecursionError):
            return f"{name} cannot be read"
        if sign := next(_shared_state(tree), None):
            return f"{name} {sign}"
    return None


def process_count(run: EpisodesConfig) -> int:
    """How many processes a run's episodes share, if they may."""
    return run.processes or cpu_count()


def _measures_time(agent: Any) -> bool:
    return agent.clock.kind != "paused" and agent.clock.seconds is None


def can_batch(runner: EpisodeRunner, agent: Any) -> bool:
    """Whether an agent's episodes can share a forward pass, with the results that they would get alone."""
    parts = parts_of(agent.controller)
    in_its_own_thread = all(isinstance(part, Part) and not part.may_block for part in parts)
    if not (in_its_own_thread and any(isinstance(part, Batches) for part in parts)) or clients_of(agent):
        return False
    return runner.base.backend == "sim" and not _measures_time(agent)


def batch_size(run: EpisodesConfig, condition: PreparedCondition, episodes: int) -> int:
    """How many of a condition's episodes each worker plays at once, when so many are left to play in all.

    Nobody has asked for this, so it is done only where all the code is Hewer's own. With `processes` set,
    `may_share` decides.
    """
    if not condition.batches or run.processes or run.ray or condition.fingerprint.parts["code"]:
        return 1
    return min(BATCH, math.ceil(episodes / run.workers))


def may_share(
    run: EpisodesConfig, runner: EpisodeRunner, modules: Iterable[str], tell: Callable[[str], None], timed: bool = False
) -> bool:
    """Whether an agent's workers gain by sharing `processes`, and would get the same results.

    They gain if it mostly waits on a server, or if it can batch and `processes` has been set.

    Args:
        run: The config of the run or the study.
        runner: Has the agent.
        modules: The names of the user's modules that it is made of.
        tell: Hears why an agent that waits on a server is kept apart.
        timed: Whether a verdict rests on the model's latency, to which sharing adds a little.
    """
    if run.ray or run.debug or run.workers <= process_count(run) or runner.base.backend != "sim":
        return False
    agent = runner.new_agent()
    if run.processes and can_batch(runner, agent):
        return True
    clients = clients_of(agent)
    computes = Provenance.of_all((agent.planner, agent.controller)).weights
    if computes or not clients or not all(map(_is_on_a_server, clients)):
        return False
    reason = None
    if _measures_time(agent):
        reason = "its clock turns measured time into ticks"
    elif timed and agent.clock.kind == "paused":
        reason = "the study's endpoint counts the model's latency"
    elif run.processes is None and (doubt := _doubt_about(modules)):
        reason = f"{doubt}; if that is safe for episodes to share, set processes={cpu_count()}"
    if reason:
        tell(f"each worker of {runner.config.name} gets a process of its own, as {reason}")
    return reason is None
