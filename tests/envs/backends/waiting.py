"""Waits that end when something has happened, however busy the machine is."""

import time

LONGEST = 120


def eventually(found):
    """Returns the first true value of a function."""
    deadline = time.monotonic() + LONGEST
    while not (value := found()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.01)
    return value


def until(env, action, done=lambda step: step[2] or step[3]):
    """Returns the first step that is `done`."""
    deadline = time.monotonic() + LONGEST
    while not done(step := env.step(action)):
        assert time.monotonic() < deadline, "it did not happen"
    return step
