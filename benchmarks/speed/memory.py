"""The peak memory of a call, in a new process that has no freed pages to reuse. Linux only."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from surveys import survey, unit_box
from timing import seconds

import knnidw

CALLS = {
    "theta_knn": lambda y, x, d, k: knnidw.theta_knn(y, x, k),
    "estimate": lambda y, x, d, k: knnidw.estimate(y, x, support=unit_box(d), k=k),
}


def _resident(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def _measure(name, layout, n, d, k, timed):
    call, (y, x) = CALLS[name], survey(layout, n, d)
    call(*survey("Even", 2000, d), d, k)  # loads the code
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _resident("VmRSS")
    call(y, x, d, k)
    extra = _resident("VmHWM") - before
    return extra / n, seconds(lambda _: call(y, x, d, k), budget=0.5) if timed else None


def bytes_a_row_and_seconds(name, layout, n, d, k=None, timed=True):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, name, layout, n, d, k, timed).result()
