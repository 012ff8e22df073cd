"""A small task with a rule, and a planner that can win it or break it. Neither depends on the land."""

import hewer
from hewer.core.options import Craft, Wait

HOSTILE = "</script><img src=x onerror=alert(1)>"
TASK = {
    "goal": f"Make sticks, and then a table. {HOSTILE}",
    "max_ticks": 400,
    "start": {"inventory": {"oak_planks": 12}},
    "success": {"in_order": [{"holds": {"item": "stick", "n": 4}}, {"holds": "crafting_table"}]},
    "never": {"any": [{"holds": "diamond"}, {"holds": {"item": "stick", "n": 8}}]},
}


class Joiner(hewer.Planner):
    """It logs a prompt and a reply as a language model would."""

    def __init__(self, second="crafting_table"):
        self.second = second

    def reset(self, mission):
        self.steps = [Wait(60), Craft("stick", 4), Wait(100), Craft(self.second, 1)]
        self.asked = 0

    def decide(self, now, last):
        self.asked += 1
        return self.steps[self.asked - 1]

    def log_fields(self):
        prompt = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": f"question {self.asked}"}]
        replies = [{"text": HOSTILE, "error": "no JSON"}, {"text": f"answer {self.asked}", "thinking": "hmm"}]
        return {"prompt": prompt, "replies": replies, "doubt": float("nan")}


def joiner(second):
    return {"kind": f"{__name__}:Joiner", "second": second}
