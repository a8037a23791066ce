"""How time and memory grow with n, what a second worker gains, and how soon Ctrl-C is obeyed."""

import multiprocessing
import re
import signal
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from shapes import samples
from timing import power_of_ten, publish, ratio, seconds

import knnidw

LADDERS = {1: [10**5, 10**6, 10**7, 10**8], 2: [10**5, 10**6, 10**7], 3: [10**5, 10**6, 10**7]}


def _resident(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def _measure(n, d, k):
    """In a process of its own: the peak extra bytes a point (Linux only), and the seconds."""
    (x,), y = samples("normal", n, d, points=n), np.ones(n)
    knnidw.theta_knn(y[:1000], x[:1000], 10)  # loads the code
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _resident("VmRSS")
    knnidw.theta_knn(y, x, k)
    extra = _resident("VmHWM") - before
    return extra / n, seconds(lambda _: knnidw.theta_knn(y, x, k), budget=1)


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


def _second_worker_gain(call, n, d):
    y = np.random.default_rng(0).random(n)
    return ratio(
        lambda x: call(y, x, workers=1),
        lambda x: call(y, x, workers=2),
        samples("uniform", n, d),
        clock=time.perf_counter,
        budget=0.3,
    )


def main():
    rows = []
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        cases = [(n, d, 10) for d, sizes in LADDERS.items() for n in sizes]
        cases += [(10**6, 1, 1000), (10**6, 3, 1000)]
        found = {case: pool.submit(_measure, *case).result() for case in cases}
    for (n, d, k), (extra, time_taken) in found.items():
        smaller = found.get((n // 10, d, k))
        growth = f"{time_taken / smaller[1]:.1f}" if smaller else ""
        rows.append([d, power_of_ten(n), k, f"{time_taken / n * 1e9:.0f}", growth, f"{extra:.0f}"])
    publish("growth", ["d", "n", "k", "ns a point", "Time over n / 10", "Bytes a point"], rows)

    sizes = [200, 10**4, 10**5, 10**6]
    calls = {
        "theta_knn": lambda y, x, workers: knnidw.theta_knn(y, x, 10, workers=workers),
        "estimate": lambda y, x, workers: knnidw.estimate(y, x, support=(0, 1), workers=workers),
    }
    publish(
        "workers",
        ["Call", *(f"n = {power_of_ten(n)}" for n in sizes)],
        [
            [
                f"`{name}`, d = {d}",
                *(f"{_second_worker_gain(calls[name], n, d):.2f}" for n in sizes),
            ]
            for name, d in [
                *(("theta_knn", d) for d in (1, 2, 3)),
                ("estimate", 1),
                ("estimate", 2),
            ]
        ],
    )
    publish(
        "interruption",
        ["d", "n", "k", "Longest wait for Ctrl-C"],
        [
            [d, power_of_ten(n), k, f"{_interruption_delay(n, d, k):.2f} s"]
            for n, d, k in [(10**8, 1, 10), (10**7, 3, 10), (10**6, 2, 10**5), (10**6, 32, 10)]
        ],
    )
