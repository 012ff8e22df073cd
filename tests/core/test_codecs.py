import json
from pathlib import Path

import numpy as np
import pytest

from hewer.core.action import BUTTONS, CRAFT, DEPOSIT, FORWARD, JUMP, Action, parse_command
from hewer.core.codecs import CAMERA_DEGREES, CODECS, as_action, codec_named, codec_of
from hewer.core.errors import HewerError
from hewer.core.rules import ITEM

VPT = json.loads((Path(__file__).parent.parent / "reference/vpt_actions.json").read_text())


def test_buttons_and_camera_bins_are_vpts():
    assert list(BUTTONS) == VPT["meta"]["button_names"]
    assert CAMERA_DEGREES.tolist() == pytest.approx(VPT["meta"]["camera_bin_degrees"], abs=1e-5)


@pytest.mark.parametrize("case", VPT["cases"], ids=lambda case: case["name"])
def test_vpt_encodes_as_the_original_does(case):
    action = as_action(CODECS["minerl"], case["action"])
    assert CODECS["vpt"].encode(action).tolist() == [case["buttons"], case["camera"]]


@pytest.mark.parametrize("case", VPT["cases"] + VPT["decode_only_cases"], ids=lambda case: case["name"])
def test_vpt_decodes_as_the_original_does(case):
    decoded = CODECS["minerl"].encode(as_action(CODECS["vpt"], [case["buttons"], case["camera"]]))
    assert {name: decoded[name] for name in BUTTONS} == {name: case["decoded"][name] for name in BUTTONS}
    assert decoded["camera"] == pytest.approx(case["decoded"]["camera"], abs=1e-5)


@pytest.mark.parametrize("name", ["flat", "minerl"])
def test_a_sample_survives_a_round_trip(name):
    codec, space = CODECS[name], CODECS[name].space()
    space.seed(0)
    for _ in range(300):
        action = as_action(codec, space.sample())
        action = action if action.verb else Action(*action[:3])
        assert space.contains(codec.encode(action))
        assert as_action(codec, codec.encode(action)) == action
    assert codec_of(space) is codec


def test_minerl_takes_a_sparse_dict_and_a_command_in_words():
    action = as_action(CODECS["minerl"], {"forward": 1, "jump": True, "camera": [1.5, -90], "command": "craft stick"})
    assert action == Action(FORWARD | JUMP, 1.5, -90, CRAFT, ITEM["stick"], 0)
    assert parse_command("Deposit oak log 12") == (DEPOSIT, ITEM["oak_log"], 12)


@pytest.mark.parametrize(
    ("name", "action", "message"),
    [
        ("flat", [0] * 24, "25 whole numbers"),
        ("flat", None, "25 whole numbers"),
        ("flat", [0] * 20 + [11, 5, 0, 0, 0], "from 0 to 10"),
        ("flat", [-1] + [0] * 24, "from 0 to 1"),
        ("flat", [2**70] + [0] * 24, "25 whole numbers"),
        ("flat", Action(verb=CRAFT, item=10_000), "out of range"),
        ("flat", Action(pitch=np.nan), "out of range"),
        ("vpt", [8641, 0], "0 to 8640"),
        ("minerl", {"froward": 1}, "did you mean 'forward'"),
        ("minerl", {"camera": [np.inf, 0]}, "finite"),
        ("minerl", {"command": "craft stik"}, "did you mean 'stick'"),
        ("minerl", {"command": [1, -1, 0]}, "verb, item, amount"),
        ("minerl", [1, 0], "is a dict"),
        ("minerl", {"forward": -1}, "0 or 1"),
        ("minerl", {"forward": 2}, "0 or 1"),
        ("minerl", {"forward": 0.5}, "whole numbers"),
        ("minerl", {"forward": "1"}, "whole numbers"),
        ("minerl", {"command": "declare victory"}, "'impossible'"),
        ("flat", [0.9] + [0] * 24, "25 whole numbers"),
        ("flat", [np.nan] + [0] * 24, "25 whole numbers"),
        ("vpt", [1.5, 60], "2 whole numbers"),
    ],
)
def test_a_bad_action_is_refused(name, action, message):
    with pytest.raises(HewerError, match=message):
        as_action(codec_named(name), action)


def test_vpt_has_no_room_for_a_command():
    with pytest.raises(HewerError, match="no room"):
        CODECS["vpt"].encode(Action(verb=CRAFT, item=ITEM["stick"]))
