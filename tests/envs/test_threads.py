import gc
import threading

import pytest

from hewer.envs.threads import Threads


def _helpers():
    return {thread for thread in threading.enumerate() if thread.name == "hewer"}


@pytest.mark.parametrize(("count", "threads", "smallest"), [(1, 1, 2), (3, 3, 2), (100, 2, 16), (129, 5, 2)])
def test_every_world_is_done_once(count, threads, smallest):
    pool = Threads(count, threads, smallest)
    for slow in ([], [0, count - 1]):
        done = []
        pool.share_out(lambda first, last: done.extend(range(first, last)), slow)  # noqa: B023
        assert sorted(done) == list(range(count))


def test_a_helpers_error_reaches_the_caller_and_the_next_job_is_whole():
    pool = Threads(2, 2, 1)
    both = threading.Barrier(2)

    def fail_on_the_helper(first, last):
        both.wait(60)
        if threading.current_thread().name == "hewer":
            raise KeyError(first)

    with pytest.raises(KeyError):
        pool.share_out(fail_on_the_helper)
    done = []
    pool.share_out(lambda first, last: done.append(first))
    assert sorted(done) == [0, 1]


@pytest.mark.parametrize("closed", [True, False])
def test_the_helpers_end_with_their_batch(closed):
    others = _helpers()
    pool = Threads(8, 3, 1)
    own = _helpers() - others
    if closed:
        pool.close()
    else:
        del pool
        gc.collect()
    for thread in own:
        thread.join(60)
    assert len(own) == 2 and not own & _helpers()
