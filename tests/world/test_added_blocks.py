"""A new cube is one row of data, and moves no stored number."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hewer.core import blocks, rules
from hewer.core.added_blocks import PATTERNS, read_blocks
from hewer.core.errors import HewerError
from hewer.world import snapshot
from hewer.world.render.art.blocks import faces

RUBY = {"hardness": 3, "tool": "pickaxe", "min_tier": 2, "texture": {"pattern": "ore", "colour": "#c0203c"}}
# It builds the tables that kernels read, and compiles nothing.
SCRIPT = """
import hashlib, json
import numpy as np
from hewer._jit.cache_key import source_hash
from hewer.core import blocks, items, rules
from hewer.world import snapshot
from hewer.world.mechanics import loot
from hewer.world.render import atlas, shapes, tiles
from pathlib import Path

state, item = blocks.BLOCK["ruby_ore"], rules.ITEM["ruby_ore"]
painted = atlas.atlas().reshape(-1, tiles.TEXELS * 4)
picks = [rules.ITEM[f"{tier}_pickaxe"] for tier in ("stone", "iron")]
print(json.dumps({
    "states": blocks.STATES,
    "items": rules.ITEMS,
    "old tiles": hashlib.sha256(np.delete(painted, range(4 * state, 4 * len(blocks.STATES)), 0)).hexdigest(),
    "painted": [bool(tile.any()) for tile in painted[4 * state : 4 * len(blocks.STATES)]],
    "cube": bool(blocks.OPAQUE[state] and shapes.SHAPES[state] == shapes.WALL and tiles.AS_CUBE[item] == state),
    "placed and dropped": bool(items.PLACES[item] == state and loot._LOOT[state, 0, 0] == item),
    "harvests": items.HARVESTS[picks, state].tolist(),
    "header": snapshot.added_blocks(),
    "key": source_hash(Path(loot.__file__)),
}))
"""


def read(tmp_path, rows, encoding="utf-8"):
    (tmp_path / "blocks.json").write_text(rows if isinstance(rows, str) else json.dumps(rows), encoding)
    return read_blocks(tmp_path / "blocks.json", rules.ITEMS, blocks.BLOCK)


@pytest.mark.slow
def test_a_block_is_added_and_no_number_moves(tmp_path):
    from hewer._jit.cache_key import source_hash
    from hewer.world.mechanics import loot
    from hewer.world.render import atlas, tiles

    rows = {"ruby_ore": RUBY} | {f"odd_{pattern}": {"texture": {"pattern": pattern}} for pattern in PATTERNS}
    (tmp_path / "blocks.json").write_text(json.dumps(rows))
    env = {**os.environ, "HEWER_BLOCKS": "blocks.json", "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)

    assert found["states"] == [*map(list, blocks.STATES), *([name, 0] for name in rows)]
    assert found["items"] == [*rules.ITEMS, *rows]
    first = len(blocks.STATES)
    old = np.delete(atlas.atlas().reshape(-1, tiles.TEXELS * 4), range(4 * first, 4 * (first + len(rows))), 0)
    assert found["old tiles"] == hashlib.sha256(old).hexdigest()
    assert found["painted"] == [True] * 4 * len(rows)
    assert found["cube"] and found["placed and dropped"] and found["harvests"] == [False, True]
    assert found["key"] != source_hash(Path(loot.__file__))
    with pytest.raises(HewerError, match="added block 'ruby_ore'; set HEWER_BLOCKS"):
        snapshot.check_added_blocks("replay", found["header"])


def test_every_row_names_a_pattern_that_paints():
    assert all(np.shape(faces(*state)) == (4, 16, 16, 4) for state in blocks.STATES)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_is_read_as_editors_save_it(tmp_path, encoding):
    typed = {"ruby_ore": RUBY | {"tool": " Pickaxe", "texture": {"pattern": "Ore", "colour": "#C0203C"}}}
    assert read(tmp_path, typed, encoding) == read(tmp_path, {"ruby_ore": RUBY})


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        ('{"a": {},}', "cannot be read as JSON.*line 1"),
        ("[" * 100_000, "cannot be read as JSON"),
        ([], "must hold an object"),
        ({"stone": {}}, "taken"),
        ({"Ruby Ore": {}}, "lower-case"),
        ({"ruby_axe": {}}, "cannot end in 'axe'"),
        ({"a": 3}, "must be an object"),
        ({"a": {"hardnes": 1}}, "did you mean 'hardness'"),
        ({"a": {"hardness": "hard"}}, "hardness"),
        ({"a": {"min_tier": 1}}, "needs a tool"),
        ({"a": {"texture": {"color": "#000000"}}}, "did you mean 'colour'"),
        ({"a": {"texture": {"colour": "red"}}}, "written like"),
        ({"a": {"drops": [{"item": "dimond"}]}}, "did you mean 'diamond'"),
        ({"a": {"drops": [{"item": "coal"}] * 6}}, "at most 5"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_row_gets_one_line(tmp_path, rows, told):
    with pytest.raises(HewerError, match=told):
        read(tmp_path, rows)
