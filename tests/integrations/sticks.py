"""A task that one call wins."""

import json

STICKS = {"goal": "Make sticks.", "start": {"inventory": {"oak_planks": 2}}, "success": {"holds": {"item": "stick"}}}


def task_file(folder, **more):
    path = folder / "sticks.yaml"
    path.write_text(json.dumps(STICKS | more))
    return path
