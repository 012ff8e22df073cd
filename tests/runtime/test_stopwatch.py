import time

from hewer.runtime import stopwatch


def test_excused_and_forgiven_time_is_left_out_and_the_rest_is_counted():
    started, lost, wall = stopwatch.now(), stopwatch.lost(), time.perf_counter()
    with stopwatch.excused():
        before = stopwatch.now()
        time.sleep(0.2)
        assert abs(stopwatch.now() - before) < 1e-6
    time.sleep(0.1)
    stopwatch.forgive(5)
    counted, lost = stopwatch.now() - started, stopwatch.lost() - lost
    assert lost >= 5.2 and 0.3 <= counted + lost <= time.perf_counter() - wall + 0.1
