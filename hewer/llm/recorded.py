"""Keeps a model's replies in a folder, so that an experiment can be repeated exactly and for nothing."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hewer.core import files
from hewer.core.errors import SetupError, choose
from hewer.core.provenance import Provenance
from hewer.llm.model import Model, ModelError, PromptTooLong, Reply, Request

VERSION = 1


class RecordedModel(Model):
    """Under `record`, a request that the folder lacks goes to the model. Under `replay` it is an error."""

    def __init__(self, model: Model, folder: str | Path, mode: str = "record") -> None:
        self.model, self.folder = model, Path(str(folder)).expanduser()
        self.replaying = choose("cache_mode", mode, ("record", "replay")) == "replay"
        self.name, self.most_candidates, self.timeout = model.name, model.most_candidates, model.timeout
        self.takes_images, self.takes_phrases = model.takes_images, model.takes_phrases
        self._asked: Counter[str] = Counter()
        if self.folder.is_file() or (self.replaying and not self.folder.is_dir()):
            raise SetupError(f"the cache must be a folder{' of recorded replies' * self.replaying}; {folder} is not")

    def identity(self) -> dict[str, Any]:
        return self.model.identity()

    def provenance(self) -> Provenance:
        return Provenance() if self.replaying else self.model.provenance()

    def prepare(self) -> None:
        self._asked.clear()
        if not self.replaying:
            self.model.prepare()
            self.on_gpu = self.model.on_gpu

    def ask(self, request: Request) -> Reply:
        return self._recall(request, None, lambda: self.model.ask(request))

    def score(self, request: Request, candidates: Sequence[str]) -> Reply:
        return self._recall(request, list(candidates), lambda: self.model.score(request, candidates))

    def _recall(self, request: Request, candidates: list[str] | None, call: Callable[[], Reply]) -> Reply:
        image = request.image and hashlib.sha256(request.image).hexdigest()
        seed = None if self.model.repeatable else request.seed
        asked = [request.messages, request.schema, request.phrases, image, request.max_tokens, seed]
        key = hashlib.sha256(json.dumps([self.identity(), *asked, candidates], sort_keys=True).encode()).hexdigest()
        # The same request can be made again, as after a fault, and need not get the same answer.
        turn = self._asked[key]
        self._asked[key] += not self.model.repeatable
        path, following = (self.folder / f"{key[:32]}-{n}.json" for n in (turn, turn + 1))
        if path.exists():
            try:
                return self._stored(path)
            except ModelError as fault:
                # A fault that nothing followed was an outage. Only an exact replay should suffer it again.
                if self.replaying or following.exists() or isinstance(fault, PromptTooLong):
                    raise
        elif self.replaying:
            raise SetupError(f"{self.folder} holds no reply to this prompt; the run differs from the one recorded")
        entry = {"version": VERSION, "model": self.identity(), "messages": request.messages}
        try:
            reply = call()
        except ModelError as fault:
            about = {"message": str(fault), "seconds": fault.seconds, "too_long": isinstance(fault, PromptTooLong)}
            files.write_text(path, json.dumps(entry | {"fault": about | {"wait": fault.wait}}))
            raise
        files.write_text(path, json.dumps(entry | {"reply": asdict(reply)}))
        return reply

    @staticmethod
    def _stored(path: Path) -> Reply:
        try:
            entry = json.loads(path.read_bytes())
            newer, fault = entry["version"] > VERSION, entry.get("fault")
            if not newer and fault:
                kind = PromptTooLong if fault["too_long"] else ModelError
                raise kind(fault["message"], fault["wait"], fault["seconds"], cached=True)
            if not newer:
                return Reply(**entry["reply"] | {"cached": True})
        except (ValueError, KeyError, TypeError):
            raise SetupError(f"{path} is damaged; delete it to record that reply again") from None
        raise SetupError(f"{path} was written by a newer Hewer; upgrade Hewer")
