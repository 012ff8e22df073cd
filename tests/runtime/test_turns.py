"""Episodes that share a process keep their own time, budget and random numbers."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hewer.agent.watchdog import Hang, ThreadWatchdog
from hewer.llm.budget import Budget, RunOverBudget, limited_to
from hewer.llm.model import Reply, Request
from hewer.runtime import stopwatch, turns


def together(*episodes):
    shared = turns.Turns()

    def play(number):
        with turns.Sharer(shared, number).playing():
            return episodes[number]()

    with ThreadPoolExecutor(len(episodes)) as pool:
        results = list(pool.map(play, range(len(episodes))))
    assert shared.holder is None
    return results


def wait_on(barrier):
    with turns.waiting():
        turns.leave()
        barrier.wait(60)


def test_one_episodes_outage_excuses_no_other():
    barrier = threading.Barrier(2)

    def episode(forgiven):
        before = stopwatch.lost()
        wait_on(barrier)
        ThreadWatchdog(60).call(stopwatch.forgive, forgiven)
        wait_on(barrier)
        return stopwatch.lost() - before

    unlucky, other = together(lambda: episode(1000), lambda: episode(0))
    assert other < 1000 <= unlucky and stopwatch.lost() < 1000


def test_the_wait_for_a_turn_is_not_counted_and_nor_is_anothers_work():
    asked, begun = threading.Event(), threading.Event()

    def ask():
        with turns.waiting():
            turns.leave()
            asked.set()
            begun.wait(60)
            answered = stopwatch.now()
        return stopwatch.now() - answered

    def waiter():
        started = turns.cpu_time()
        return ThreadWatchdog(60).call(ask), turns.cpu_time() - started

    def work():
        begun.set()
        started = time.thread_time()
        while time.thread_time() - started < 0.6:
            pass

    def worker():
        wait_on(asked)
        started = turns.cpu_time()
        ThreadWatchdog(60).call(work)
        return turns.cpu_time() - started

    (waited, idle), busy = together(waiter, worker)
    assert waited < 0.5 and idle < 0.3 and busy >= 0.6


def test_each_has_its_own_budget_and_global_generator():
    barrier = threading.Barrier(2)

    def episode(calls):
        random.seed(calls)
        budget = Budget()
        with limited_to({"calls": calls}), pytest.raises(RunOverBudget):
            wait_on(barrier)
            while True:
                budget.spend(Request([]), lambda _: Reply())
        return budget.calls, random.random()

    assert together(lambda: episode(1), lambda: episode(5)) == [(n, random.Random(n).random()) for n in (1, 5)]


def test_a_call_that_hangs_while_it_waits_leaves_the_turn_with_its_episode_and_never_takes_it_later():
    released, ended = threading.Event(), threading.Event()

    def stuck():
        try:
            wait_on(released)
        finally:
            ended.set()

    def episode():
        with pytest.raises(Hang):
            ThreadWatchdog(0.3).call(stuck)
        sharer = turns.current()
        return sharer._turns, sharer._turns.holder is sharer

    ((shared, held),) = together(episode)
    released.set()
    assert held and ended.wait(60) and shared.holder is None
