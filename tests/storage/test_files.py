import io
import zipfile
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from hewer.core.errors import HewerError
from hewer.storage import files

DATA = files.pack("replay", 2, {"seed": 7}, {"steps": np.arange(500, dtype=np.int16)})


def test_a_round_trip_gives_the_same_content_and_the_same_bytes():
    meta, arrays = files.unpack("replay", 2, DATA)
    assert meta == {"kind": "replay", "version": 2, "seed": 7}
    assert files.pack("replay", 2, {"seed": 7}, arrays) == DATA


@pytest.mark.parametrize(("kind", "newest", "message"), [("snapshot", 2, "not a snapshot"), ("replay", 1, "upgrade")])
def test_another_kind_or_a_newer_version_is_refused(kind, newest, message):
    with pytest.raises(HewerError, match=message):
        files.unpack(kind, newest, DATA)


def test_damage_anywhere_is_either_harmless_or_one_clear_error():
    refused = 0
    for at in range(len(DATA)):
        flipped = [DATA[:at] + bytes([DATA[at] ^ 1 << bit]) + DATA[at + 1 :] for bit in range(8)]
        for data in (DATA[:at], *flipped):
            try:
                meta, arrays = files.unpack("replay", 2, data)
                assert files.pack("replay", 2, meta, arrays) == DATA
            except HewerError:
                refused += 1
    assert refused > 7 * len(DATA)


def test_nothing_is_unpickled():
    member, data = io.BytesIO(), io.BytesIO(DATA)
    np.save(member, np.array([{}]), allow_pickle=True)
    with zipfile.ZipFile(data, "a") as archive:
        archive.writestr("objects.npy", member.getvalue())
    with pytest.raises(HewerError, match="damaged"):
        files.unpack("replay", 2, data.getvalue())


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "run/result.txt"
    files.write_text(path, "old")
    with pytest.raises(KeyboardInterrupt), files.atomic(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(("refusals", "left"), [(3, "new"), (100, "old")])
def test_on_windows_a_write_waits_for_a_reader_and_loses_nothing_if_it_gives_up(refusals, left, tmp_path, monkeypatch):
    (path := tmp_path / "summary.json").write_text("old")
    refused, replace = iter(range(refusals, 0, -1)), Path.replace

    def replace_unless_open(source, target):
        if next(refused, 0):
            raise PermissionError(13, "The file is being used by another process")
        return replace(source, target)

    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(files, "_PAUSES", [0] * 9)
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    with nullcontext() if left == "new" else pytest.raises(PermissionError):
        files.write_text(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == [left]
