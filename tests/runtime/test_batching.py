"""Episodes that share a process share a call, and each keeps its own answer, faults and time."""

import time

import pytest

from hewer.runtime import stopwatch, turns
from hewer.runtime.batching import BatchedCall
from tests.runtime.test_turns import together


def gathered(*episodes):
    """Each begins once all are in the queue for a turn."""
    arrived = []

    def after_the_others(episode):
        def play():
            arrived.append(episode)
            while len(arrived) < len(episodes):
                turns.current().go_round()
                time.sleep(0)
            return episode()

        return play

    return together(*map(after_the_others, episodes))


def test_each_episode_gets_its_own_answers_from_calls_that_it_shares():
    sizes = []

    def double(requests):
        sizes.append(len(requests))
        return [2 * request for request in requests]

    def episode(first, count):
        call = BatchedCall(double)
        return [call(n) for n in range(first, first + count)]

    answers = gathered(lambda: episode(0, 40), lambda: episode(100, 9), lambda: episode(200, 25))
    assert answers == [list(range(0, 80, 2)), list(range(200, 218, 2)), list(range(400, 450, 2))]
    assert sum(sizes) == 74 and max(sizes) == 3
    assert episode(1, 3) == [2, 4, 6]  # in a process that is not shared


def test_a_bad_request_fails_only_its_own_episode():
    def invert(requests):
        return [1 / request for request in requests]

    def episode(numbers):
        call = BatchedCall(invert)
        try:
            return [call(n) for n in numbers]
        except ZeroDivisionError:
            return "failed"

    good = [1, 2, 4, 8, 16]
    answers = gathered(lambda: episode(good), lambda: episode([1, 1, 1, 0, 1]), lambda: episode(good))
    assert answers == [invert(good), "failed", invert(good)]


def test_a_tick_is_timed_as_if_alone_and_cpu_seconds_are_shared(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(turns, "thread_time", lambda: clock[0])

    def costly(requests):
        seconds = 1000 + 100 * len(requests)
        clock[0] += seconds
        stopwatch.charge(seconds)
        return requests

    def episode():
        call = BatchedCall(costly)
        timed = []
        for _ in range(10):
            started = turns.tick_time(), stopwatch.now()
            call(0)
            timed += [turns.tick_time() - started[0], stopwatch.now() - started[1]]
        return timed, turns.current().cpu_owed

    results = gathered(episode, episode, episode)
    for timed, _ in results:
        assert timed == pytest.approx([1100] * 20, abs=50)
    assert clock[0] < 20 * 1100
    owed = [owed for _, owed in results]
    assert sum(owed) == pytest.approx(0, abs=1e-6) and min(owed) < 0 < max(owed)
