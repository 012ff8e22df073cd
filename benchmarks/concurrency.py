"""Many episodes at once against a slow mock server: `python -m benchmarks.concurrency [--in-full]`.

The mock is no language model. It asks for one log or one dirt at each call, until the episode's calls are spent.
"""

import argparse
import hashlib
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from hewer.runtime.device import cpu_count
from hewer.storage.jsonl import read_rows

FIRST_SEED = 1_000_000
_ITEMS = ("log", "dirt")


def _reply_to(request: bytes) -> bytes:
    """It follows from the request alone, so that the order in which requests come cannot matter."""
    item = _ITEMS[hashlib.sha256(request).digest()[0] % len(_ITEMS)]
    answer = {"role": "assistant", "content": json.dumps({"option": "collect", "item": item, "n": 1})}
    usage = {"prompt_tokens": len(request) // 4, "completion_tokens": 20}
    return json.dumps({"choices": [{"message": answer, "finish_reason": "stop"}], "usage": usage}).encode()


def _serve(port: Any, delay: Any) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = _reply_to(self.rfile.read(int(self.headers["Content-Length"])))
            time.sleep(delay.value)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 1024

    server = Server(("127.0.0.1", 0), Handler)
    port.put(server.server_port)
    server.serve_forever()


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the resident memory of all its processes together."""
    episodes: list[dict[str, Any]]
    decisions: list[dict[str, Any]]

    @property
    def calls(self) -> int:
        return sum(row["metrics"]["model_calls"] for row in self.episodes)

    def outcome(self) -> list[Any]:
        """All that does not depend on the wall clock."""
        kept = ("seed", "success", "ticks", "stop_reason", "reward", "inventory", "fingerprint")
        episodes = [[row[key] for key in kept] for row in self.episodes]
        return [episodes, [row | {"latency": None} for row in self.decisions]]


def measure(port: int, episodes: int, calls: int, workers: int) -> Run:
    """Time the whole command, from its start to its report."""
    planner: dict[str, Any] = {
        "kind": "llm",
        "base_url": f"http://127.0.0.1:{port}/v1",
        "model": "mock",
        "retries": 100,
    }
    planner["budget"] = {"calls": calls}
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "hewer.cli", "eval", "treechop", "--out", out, "--workers", str(workers)]
        command += ["--seeds", f"{FIRST_SEED}:{FIRST_SEED + episodes}", "--set", f"agent.planner={json.dumps(planner)}"]
        started, before, peak = time.perf_counter(), os.times(), 0
        run = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(one.memory_info().rss for one in (run, *run.children(recursive=True))))
            time.sleep(0.2)
        seconds, after = time.perf_counter() - started, os.times()
        if run.returncode:
            sys.exit(f"the run ended with code {run.returncode}")
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        logs = [read_rows(Path(out, name)) for name in ("episodes.jsonl", "decisions.jsonl")]
    return Run(seconds, cpu, peak / 1e6, *logs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=64)
    parser.add_argument("--calls", type=int, default=30, help="in each episode")
    parser.add_argument("--delay", type=float, default=1.0, help="the seconds that a reply takes")
    parser.add_argument("--in-full", action="store_true", help="also wait for the replies when playing one by one")
    given = parser.parse_args()
    ports: Any = multiprocessing.Queue()
    delay = multiprocessing.RawValue("d", given.delay)
    multiprocessing.Process(target=_serve, args=(ports, delay), daemon=True).start()
    port = ports.get()

    print(f"{cpu_count()} cores, with a load of {psutil.getloadavg()[0]:.1f} beforehand")
    together = measure(port, given.episodes, given.calls, given.episodes)
    latencies = [row["latency"] / len(row["replies"]) for row in together.decisions if row.get("replies")]
    cuts = statistics.quantiles(latencies, n=100)
    print(
        f"at once:    {together.seconds:.1f} s, {together.cpu_seconds:.1f} s of CPU, {together.megabytes:.0f} MB, "
        f"{together.calls} calls; latency {cuts[49]:.3f} s at the median, {cuts[98]:.3f} s at the 99th percentile",
        flush=True,
    )
    delay.value = given.delay if given.in_full else 0
    alone = measure(port, given.episodes, given.calls, 1)
    seconds, how = alone.seconds, "as measured"
    if not given.in_full:
        # CPU time in place of wall time, so that a busy machine cannot flatter the ratio.
        seconds = min(alone.seconds, alone.cpu_seconds) + alone.calls * given.delay
        how = f"its time against a mock with no delay, plus {given.delay:g} s for each of {alone.calls} calls"
    print(f"one by one: {seconds:.1f} s ({how}), {alone.cpu_seconds:.1f} s of CPU, {alone.megabytes:.0f} MB")
    same = "the same" if together.outcome() == alone.outcome() else "DIFFERENT"
    print(f"{seconds / together.seconds:.1f} times as fast, with {same} results")


if __name__ == "__main__":
    main()
