"""A run's rate limit and its backing off, on a clock that the test moves."""

import random

import pytest

from hewer.core.errors import SetupError
from hewer.llm import traffic as module
from hewer.llm.traffic import Traffic, joined_to, tokens_in
from tests.llm.fake_server import DONE, FakeServer, refusal, scene


class Time:
    now = 0.0

    def __call__(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def test_no_minute_has_more_requests_or_tokens_than_its_limit_and_most_of_it_is_used():
    for requests, tokens in ((30, None), (None, 20_000), (30, 20_000)):
        clock, chance, sent = Time(), random.Random(0), []
        traffic = Traffic(requests, tokens, clock)
        while clock.now < 600:
            ticket, wait, _ = traffic.admit("a", 3000)
            clock.sleep(wait)
            if ticket:
                sent.append((clock.now, chance.randrange(500, 1500)))
                traffic.answered("a", ticket, sent[-1][1])
        minutes = [[used for at, used in sent if start <= at <= start + 60] for start, _ in sent]
        if requests:
            assert max(map(len, minutes)) <= requests
        if tokens:
            assert 0.8 * tokens < max(map(sum, minutes)) <= tokens
        else:
            assert len(sent) > 290


def test_a_request_larger_than_a_minutes_tokens_goes_alone():
    traffic = Traffic(tokens=100, clock=Time())
    assert traffic.admit("a", 5000).ticket and not traffic.admit("a", 1).ticket and traffic.admit("b", 1).ticket


def test_many_refusals_at_once_are_one_back_off_which_ends_by_degrees():
    clock = Time()
    traffic = Traffic(clock=clock)
    late, *tickets = [traffic.admit("a", 1).ticket for _ in range(64)]
    for ticket in tickets:
        traffic.refused("a", ticket, 0)
    traffic.answered("a", late, 1)
    assert traffic.admit("a", 1)[:2] == (None, 0.25) and traffic.admit("elsewhere", 1).ticket
    clock.sleep(0.25)
    (probe,) = filter(None, [traffic.admit("a", 1).ticket for _ in range(64)])
    traffic.refused("a", probe, 20)
    assert traffic.admit("a", 1)[:2] == (None, 20)
    clock.sleep(20)
    for _ in range(8):
        traffic.answered("a", traffic.admit("a", 1).ticket, 1)
        clock.sleep(0.25)
    assert all(traffic.admit("a", 1).ticket for _ in range(64))


def test_a_request_that_is_waiting_for_its_time_backs_off_too():
    traffic = Traffic(requests=6, clock=Time())
    first, second = (traffic.admit("a", 1).ticket for _ in range(2))
    assert traffic.still_admitted("a", second)
    traffic.refused("a", first, 0)
    assert not traffic.still_admitted("a", second)


def test_being_held_back_uses_up_patience(monkeypatch):
    clock = Time()
    monkeypatch.setattr(module, "time", clock)
    traffic = Traffic(clock=clock)
    with FakeServer(DONE) as server, joined_to(traffic):
        traffic.refused(server.url, traffic.admit(server.url, 1).ticket, 100)
        with pytest.raises(SetupError, match="429"):
            scene(server.planner(patience=50)).run()
        assert not server.requests
        assert scene(server.planner()).run().agent.stop_reason == "finished" and clock.now >= 100


def test_an_empty_account_holds_nobody_back():
    traffic = Traffic(clock=Time())
    with FakeServer(refusal(429, "insufficient_quota")) as server, joined_to(traffic):
        with pytest.raises(SetupError, match="no quota"):
            scene(server.planner()).run()
        assert traffic.admit(server.url, 1).ticket


def test_an_image_is_not_counted_by_its_characters():
    assert tokens_in([{"url": "data:image/png;base64," + "A" * 10**6}]) < 1000
