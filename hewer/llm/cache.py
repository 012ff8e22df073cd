"""Keeps a model's replies in a folder, so that an experiment can be repeated exactly and for nothing."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from hewer.core.errors import SetupError, choose
from hewer.core.provenance import Provenance, digest_of
from hewer.llm.model import Model, PromptTooLong, Reply, Request
from hewer.llm.notices import notice_once
from hewer.storage import files

VERSION = 2
"""Version 1 kept outages too, and did not say which server or weights had answered."""


def _digest(data: Any, length: int) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:length]


def _entry(path: Path) -> tuple[Reply | None, dict[str, Any]]:
    """A stored reply, or else the fault that came in its place."""
    try:
        entry = json.loads(path.read_bytes())
        if entry["version"] <= VERSION and (fault := entry.get("fault")):
            return None, {key: fault[key] for key in ("message", "too_long", "seconds", "wait")}
        if entry["version"] <= VERSION:
            return Reply(**entry["reply"] | {"cached": True}), {}
    except (ValueError, KeyError, TypeError):
        raise SetupError(f"{path} is damaged; delete it to record that reply again") from None
    raise SetupError(f"{path} was written by a newer Hewer; upgrade Hewer")


def is_of_version_1(folder: str | Path) -> bool:
    """Whether a cache holds replies, and all of them in format version 1."""
    return {path.stem.count("-") for path in Path(folder).expanduser().glob("*.json")} == {1}


class RecordedModel(Model):
    """Wraps a model, and keeps its replies.

    A file is named for the request and the model's address, then for its weights, then for the times it was asked.

    Args:
        model: The model.
        folder: Where the replies are kept.
        mode: Under `record`, a request that the folder lacks goes to the model. Under `replay` it is an error.
    """

    def __init__(self, model: Model, folder: str | Path, mode: str = "record") -> None:
        self.model = model
        self.folder = Path(str(folder)).expanduser()
        self.replaying = choose("cache_mode", mode, ("record", "replay")) == "replay"
        self.name = model.name
        self.most_candidates = model.most_candidates
        self.timeout = model.timeout
        self.takes_images = model.takes_images
        self.takes_tools = model.takes_tools
        self.takes_phrases = model.takes_phrases
        self.patience = model.patience
        self.stretches = model.stretches
        self.adapter_folder = model.adapter_folder
        self.free = model.free or self.replaying
        self._asked: Counter[str] = Counter()
        self._weights: str | None = None
        if self.folder.is_file() or (self.replaying and not self.folder.is_dir()):
            wanted = "a folder of recorded replies" if self.replaying else "a folder"
            raise SetupError(f"the cache must be {wanted}; {folder} is not")

    def replays_version_1(self) -> bool:
        """Whether all that it has to play back answers the prompts of Hewer 0.1."""
        return self.replaying and is_of_version_1(self.folder)

    def identity(self) -> dict[str, Any]:
        return self.model.identity()

    def provenance(self) -> Provenance:
        if not self.replaying:
            return self.model.provenance()
        kept = [digest_of(path) for path in sorted(self.folder.glob("*.json"))]
        return Provenance(weights=(_digest([kept, self.model.weights(offline=True)], 12),))

    def prepare(self) -> None:
        self._asked.clear()
        self._weights = None
        if not self.replaying:
            self.model.prepare()
            self.on_gpu = self.model.on_gpu

    def ask(self, request: Request) -> Reply:
        return self._recall(request, None, lambda: self.model.ask(request))

    def score(self, request: Request, candidates: Sequence[str]) -> Reply:
        return self._recall(request, list(candidates), lambda: self.model.score(request, candidates))

    def _path(self, key: str) -> Path | None:
        """Where the next reply to a request belongs; None if that depends on weights that are not known."""
        if self._weights is None:
            self._weights = self.model.weights(offline=self.replaying)
        if self._weights is not None:
            return self.folder / f"{key}-{_digest(self._weights, 8)}-{self._asked[key]}.json"
        found = list(self.folder.glob(f"{key}-*-{self._asked[key]}.json"))
        if len(found) > 1 and self.replaying:
            raise SetupError(
                f"{self.folder} holds replies from several sets of weights under the name {self.name}; "
                "to choose one, start that model and use cache_mode: record"
            )
        return found[0] if len(found) == 1 else None

    def _recall(self, request: Request, candidates: list[str] | None, call: Callable[[], Reply]) -> Reply:
        image = request.image and hashlib.sha256(request.image).hexdigest()
        seed = None if self.model.repeatable else request.seed
        asked = [request.messages, request.schema, request.phrases, image, request.max_tokens, seed, candidates]
        if request.tools:
            asked += [request.tools, request.instructions_in_words]
        unplaced = _digest([self.identity(), *asked], 32)
        key = _digest([unplaced, self.model.address()], 32)
        path = self._path(key)
        if path and path.exists():
            reply, fault = _entry(path)
            # A context can be enlarged, so only a replay takes it on trust that a prompt is too long.
            if reply or self.replaying:
                self._count(key)
            if reply:
                return reply
            if self.replaying:
                raise PromptTooLong(fault["message"])
        if self.replaying:
            return self._of_version_1(unplaced, request)
        if (self.folder / f"{unplaced}-0.json").exists():
            notice_once(f"{self.folder} has replies that do not say who gave them; only cache_mode: replay uses those")
        try:
            reply = call()
        except PromptTooLong as error:
            self._keep(key, request, {"fault": {"message": str(error), "too_long": True, "seconds": 0, "wait": 0}})
            raise
        self._keep(key, request, {"reply": asdict(reply)})
        return reply

    def _count(self, key: str) -> None:
        """The same request can be made again, and need not get the same answer."""
        if not self.model.repeatable:
            self._asked[key] += 1

    def _keep(self, key: str, request: Request, outcome: dict[str, Any]) -> None:
        if self._weights is None:
            self._weights = self.model.weights(offline=False) or ""
        about = {"model": self.identity(), "address": self.model.address(), "weights": self._weights}
        path = self._path(key)
        assert path is not None
        files.write_text(path, json.dumps({"version": VERSION, **about, "messages": request.news, **outcome}))
        self._count(key)

    def _of_version_1(self, key: str, request: Request) -> Reply:
        """The recorded run was charged for its outages, and its limits never grew. A replay must follow it in both."""
        lost = 0.0
        faults = 0
        while (path := self.folder / f"{key}-{self._asked[key]}.json").exists():
            self._count(key)
            reply, fault = _entry(path)
            if reply:
                return replace(reply, seconds=reply.seconds + lost, room=request.max_tokens)
            if fault["too_long"]:
                raise PromptTooLong(fault["message"])
            lost += fault["seconds"] + max(fault["wait"], 0.25 * 2**faults)
            faults += 1
            if self.model.repeatable:
                break
        why = "the run that was recorded met an outage here" if faults else "the run differs from the one recorded"
        raise SetupError(f"{self.folder} holds no reply of this model to this prompt; {why}")
