"""Takes the fingerprint of an agent and its task, and says how two differ."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hewer.config.imports import user_registrations
from hewer.core import rules
from hewer.core.errors import SetupError
from hewer.core.provenance import Provenance
from hewer.core.roles import parts_of
from hewer.core.versions import BEHAVIOUR
from hewer.eval.fingerprints.user_code import (
    MISSING,
    file_digest,
    files_in_code,
    files_in_settings,
    modules_of,
    portable,
)
from hewer.storage.manifest import Fingerprint

_INERT = ("api_key_env", "cache", "cache_mode", "patience", "threads", "timeout")
"""Settings of Hewer's own parts that say how a model is reached, and cannot alter its answers."""


def short_hash(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:12]


def flatten(data: Any, prefix: str = "") -> dict[str, Any]:
    """Nested mappings as one, with dotted keys."""
    if not isinstance(data, Mapping):
        return {prefix[:-1]: data}
    return {key: value for name, part in data.items() for key, value in flatten(part, f"{prefix}{name}.").items()}


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """A phrase for each value that is not the same in both."""
    old, new = flatten(old), flatten(new)
    shown = ({key: f"{side[key]!r:.80}" if key in side else "not set" for key in old | new} for side in (old, new))
    was, now = shown
    changed = (key for key in old | new if key not in old or key not in new or old[key] != new[key])
    return [f"{key} was {was[key]} and is now {now[key]}" for key in changed]


def _is_users(spec: Any) -> bool:
    if not (isinstance(spec, Mapping) and "kind" in spec):
        return False
    kind = str(spec["kind"]).strip()
    return ":" in kind or kind.lower() in {one.name.lower() for one in user_registrations()}


def canonical(spec: Any) -> Any:
    """A part's settings, spelt one way and without those that cannot alter a result."""
    if not isinstance(spec, Mapping):
        return spec
    if _is_users(spec):
        settings = dict(spec)
    else:
        # A cache that is only played back stands in for the model.
        kept = ("cache", "cache_mode") if str(spec.get("cache_mode")).strip().lower() == "replay" else ()
        settings = {key: canonical(value) for key, value in spec.items() if key in kept or key not in _INERT}
    return settings["kind"] if list(settings) == ["kind"] else settings


def canonical_agent(agent: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The same, for a config's whole `agent` section."""
    return {key: canonical(spec) for key, spec in agent if spec or key != "options"}


def _users_settings(config: Any) -> Iterator[Any]:
    if _is_users(config):
        yield {key: value for key, value in config.items() if key != "kind"}
    elif isinstance(config, Mapping):
        for value in config.values():
            yield from _users_settings(value)


def loaded_parts(parts: Iterable[object]) -> dict[str, Any]:
    """What some planners or controllers have loaded, by their own account."""
    made_from = Provenance.of_all(parts)
    return {
        "weights": list(made_from.weights),
        "prompts": [short_hash(prompt) for prompt in made_from.prompts],
        "servers": list(made_from.servers),
    }


def take_fingerprint(
    config: Mapping[str, Any], parts: Iterable[object], named: Iterable[Path] = (), code: Iterable[type | str] = ()
) -> Fingerprint:
    """The fingerprint of a run as it would be played now.

    Args:
        config: The settings that decide its results, as plain JSON.
        parts: Its planner and controller, whose code, weights and prompts all count.
        named: More files that it depends on.
        code: More classes, and names of modules, that it depends on.
    """
    parts = list(parts)
    code = [*code, *(type(one) for part in parts for one in parts_of(part))]
    modules = modules_of({one for one in code if isinstance(one, type)}, [one for one in code if isinstance(one, str)])
    game: dict[str, Any] = {"behaviour": BEHAVIOUR, "rules": rules.VERSION}
    if rules.ADDED_BLOCKS:
        game["blocks"] = short_hash(rules.ADDED_BLOCKS)
    contents = {
        "hewer": game,
        "config": json.loads(json.dumps(config)),
        "code": {name: file_digest(path) for name, path in modules.items()},
        **loaded_parts(parts),
    }
    paths = [*named, *files_in_code(modules.values()), *files_in_settings(list(_users_settings(config)))]
    digests = {name: file_digest(name) for name in sorted(set(map(portable, paths)))}
    return Fingerprint(id=short_hash([contents, digests]), parts=contents, files=digests)


def changes_since(stored: Fingerprint | None, now: Fingerprint) -> list[str]:
    """Why rows made under `stored` are not results of `now`. Empty if they are."""
    if stored is None:
        return ["its results are from an earlier Hewer, which kept no fingerprint"]
    changes = []
    for line in differences(stored.parts, now.parts):
        key = line.partition(" ")[0]
        head, _, rest = key.partition(".")
        plain = {
            "hewer": "Hewer's behaviour has changed",
            "code": f"the code of {rest} has changed",
            "weights": "the weights have changed",
            "prompts": "the prompts have changed",
        }
        if key == "config.definition":
            changes.append("the task's definition has changed")
        else:
            changes.append(plain.get(head, line.removeprefix("config.")))
    # A file that only the new config or code names is part of that change.
    paths = stored.files.keys() if changes else stored.files.keys() | now.files.keys()
    for path in sorted(paths - set(stored.outputs)):
        if stored.files.get(path, MISSING) != file_digest(path):
            changes.append(f"the file {path} has changed")
    return list(dict.fromkeys(changes))


def successor(stored: Fingerprint | None, now: Fingerprint) -> Fingerprint:
    """The fingerprint to go on under: the stored one if nothing has changed."""
    if stored is None:
        return now
    if not changes_since(stored, now):
        return stored
    # Only a file that was seen to be read may have changed, and the id must tell that too.
    seen = [file_digest(path) for path in stored.files.keys() - now.files.keys()]
    inputs = {path: digest for path, digest in now.files.items() if path not in stored.outputs}
    name = short_hash([now.id, sorted(seen)]) if seen else now.id
    return Fingerprint(id=name, parts=now.parts, files=inputs, outputs=stored.outputs)


def add_file_access(fingerprint: Fingerprint, read: Mapping[str, str], written: Iterable[str]) -> None:
    """Take in what the user's code has read and written.

    Raises:
        SetupError: If one of its inputs is no longer the file that earlier episodes had.
    """
    outputs = {*fingerprint.outputs, *written}
    inputs = {path: digest for path, digest in fingerprint.files.items() if path not in outputs}
    for path, digest in read.items():
        if path not in outputs and inputs.setdefault(path, digest) != digest:
            raise SetupError(f"the file {path} changed while the run was under way")
    fingerprint.files = inputs
    fingerprint.outputs = sorted(outputs)
