"""How time and memory grow with n, what a second worker gains, and how soon Ctrl-C is obeyed."""

import signal
import time

import numpy as np
from memory import bytes_a_row_and_seconds
from shapes import samples
from timing import QUICK, power_of_ten, publish, ratio

import knnidw

SIZES = [10**4, 10**5] if QUICK else [10**5, 10**6, 10**7]
LONG_CALLS = [(10**8, 1, 10), (10**7, 3, 10), (10**6, 2, 10**5), (10**6, 32, 10)]


def _interruption_delay(n, d, k):
    """The longest wait for Ctrl-C, at several moments of a call."""
    (x,), delays = samples("normal", n, d, points=n), []
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for moment in (0.02, 0.1, 0.25, 0.5, 0.9):
        start = time.perf_counter()
        signal.setitimer(signal.ITIMER_REAL, moment)
        try:
            while True:
                knnidw.kth_distance(x, k, workers=2)
        except KeyboardInterrupt:
            delays.append(time.perf_counter() - start - moment)
    return max(delays)


def _second_worker_gain(n, d):
    y = np.random.default_rng(0).random(n)
    return ratio(
        lambda x: knnidw.theta_knn(y, x, 10, workers=1),
        lambda x: knnidw.theta_knn(y, x, 10, workers=2),
        samples("uniform", n, d),
        clock=time.perf_counter,
        budget=1,
    )


def _growth(name, d, k):
    extra, times = np.transpose([bytes_a_row_and_seconds(name, "Even", n, d, k) for n in SIZES])
    steps = ", ".join(f"{step:.1f}" for step in times[1:] / times[:-1])
    nanoseconds = [f"{each:.0f}" for each in times / SIZES * 1e9]
    return [f"`{name}`", d, *nanoseconds, steps, f"{extra[-1]:.0f}"]


def main():
    sizes = [f"n = {power_of_ten(n)}" for n in SIZES]
    publish(
        "growth",
        ["Call", "d", *sizes, "Cost of ten times the rows", "Bytes a row"],
        [
            _growth(name, d, k)
            for name, k in [("theta_knn", 10), ("estimate", None)]
            for d in (1, 2, 3)
        ],
    )
    sizes = [200, 10**4] if QUICK else [200, 10**4, 10**5, 10**6]
    publish(
        "workers",
        ["d", *(f"n = {power_of_ten(n)}" for n in sizes)],
        [[d, *(f"{_second_worker_gain(n, d):.2f}" for n in sizes)] for d in (1, 2, 3)],
    )
    publish(
        "interruption",
        ["d", "n", "k", "Longest wait for Ctrl-C"],
        [
            [d, power_of_ten(n), k, f"{_interruption_delay(n, d, k):.2f} s"]
            for n, d, k in (LONG_CALLS[2:3] if QUICK else LONG_CALLS)
        ],
    )
