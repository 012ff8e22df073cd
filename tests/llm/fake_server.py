"""A chat server on loopback that misbehaves to order, and a way to play a scene against it."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hewer.llm import server as client
from tests.stage import Play, meadow, tree

DONE = '{"option": "done"}'
PLANKS = '{"option": "craft", "item": "planks", "n": 4}'


def completion(text, finish="stop", usage=(100, 10), **choice):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish, **choice}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}}


def refusal(status, message, **headers):
    return status, {"error": {"message": message}}, headers


def message(finish="stop", usage=None, **fields):
    choice = {"message": {"role": "assistant", "content": None, **fields}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": usage}


HANG, DROP, TRICKLE, CUT = "hang", "drop", "trickle", "cut"


class FakeServer:
    """Each reply is a text, a (status, body[, headers]), a fault, or a function of the request. The last repeats."""

    def __init__(self, *replies, port=0):
        self.replies, self.requests, self.keys = list(replies), [], []
        self.headers, self.models = [], None
        self.released = threading.Event()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send((404, "404 page not found") if outer.models is None else (200, {"data": outer.models}))

            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                outer.requests.append(request)
                outer.keys.append(self.headers["Authorization"])
                outer.headers.append(dict(self.headers))
                reply = outer.replies.pop(0) if len(outer.replies) > 1 else outer.replies[0]
                reply = reply(request) if callable(reply) else reply
                if self.path != "/v1/chat/completions":
                    reply = 404, "404 page not found"
                if reply == HANG:
                    outer.released.wait(60)
                if reply in (HANG, DROP):
                    return
                if reply in (TRICKLE, CUT):
                    self.send((200, " ", {"Content-Length": 10_000}))
                    with suppress(OSError):
                        while reply == TRICKLE and not outer.released.wait(0.05):
                            self.wfile.write(b" ")
                    return
                self.send(completion(reply) if isinstance(reply, str) else reply)

            def send(self, reply):
                status, body, *headers = reply
                data = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(data), **(headers[0] if headers else {})}.items():
                    self.send_header(name.replace("_", "-"), str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.http.server_port}/v1"
        if not port:  # a port that an earlier test had must come with nothing known of it
            client._known.pop(self.url, None)
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.released.set()
        self.http.shutdown()
        self.http.server_close()

    def planner(self, **settings):
        return {"kind": "llm", "base_url": self.url, "model": "fake", **settings}

    def said(self, n=-1):
        """All the text of one request."""
        return "\n".join(str(message["content"]) for message in self.requests[n]["messages"])


def first_decision(planner):
    play = scene(planner)
    play.step()
    play.agent.close()
    return play.agent.decisions[0]


def scene(planner, text="Make 4 planks.", items=None, **more):
    mission = {"text": text, "items": {"planks": 4} if items is None else items, **more.pop("mission", {})}
    more.setdefault("inventory", {"oak_log": 2})
    return Play(planner, [*meadow(20), *tree(4, 4)], mission=mission, **more)
