import threading
import time

from hewer.llm.budget import Budget
from hewer.llm.client import LLMClient
from hewer.llm.model import Request
from hewer.llm.scripted import ScriptedModel
from hewer.team.llm_queue import LLMQueue, Ticket

REQUEST = Request([{"role": "user", "content": "?"}])


class Queue:
    def __init__(self, threaded=False, reply=lambda _: "ok"):
        client = LLMClient(ScriptedModel(reply), Budget({"calls": None}, None), 1, True)
        client.reset()
        self.llm_queue, self.served = LLMQueue(client, threaded), []

    def post(self, bot, kind, tick=0):
        self.llm_queue.post(Ticket(bot, kind, lambda: REQUEST, lambda *_: self.served.append((bot, kind)), tick))


def test_the_urgent_go_first():
    queue = Queue()
    for kind in ("critic", "strategic", "chat", "hostile", "damage"):
        queue.post("a", kind)
    for tick in range(5):
        queue.llm_queue.serve(tick)
    assert [kind for _, kind in queue.served] == ["damage", "hostile", "chat", "strategic", "critic"]


def test_stale_and_superseded_requests_are_dropped():
    queue = Queue()
    for bot, kind in (("a", "damage"), ("b", "strategic"), ("b", "strategic")):
        queue.post(bot, kind)
    for tick in range(500, 505):
        queue.llm_queue.serve(tick)
    assert queue.served == [("b", "strategic")] and queue.llm_queue.status()["dropped"] == 2


def test_a_bot_under_endless_attack_starves_nobody():
    queue = Queue()
    queue.post("quiet", "strategic")
    for tick in range(0, 700, 10):
        queue.post("loud", "damage", tick)
        queue.llm_queue.serve(tick)
    assert ("quiet", "strategic") in queue.served


def test_in_real_time_a_slow_model_holds_up_no_tick():
    may_answer = threading.Event()
    queue = Queue(True, lambda _: "ok" if may_answer.wait(120) else "")
    queue.post("a", "strategic")
    queue.llm_queue.serve(0)
    assert queue.llm_queue.pending("a", "strategic") and not queue.served
    may_answer.set()
    while queue.llm_queue.pending("a", "strategic"):
        queue.llm_queue.serve(1)
        time.sleep(0.01)
    queue.llm_queue.close()
    assert queue.served == [("a", "strategic")]
