"""Prints the C library's time over the extension's: python benchmarks/c_library.py

It compiles with $CC (gcc by default) and $CFLAGS (-O3 -ffp-contract=off by default).
"""

import ctypes
import os
import subprocess
import tempfile
import time
import timeit

import numpy as np

import knnidw
import knnidw.vendor

SHAPES = [(10_000, 1), (1_000_000, 1), (100_000, 2), (100_000, 3), (10_000, 8)]
K = 10


def load_library(directory):
    source, _ = knnidw.vendor.write(directory)
    library = source.with_suffix(".so")
    flags = os.environ.get("CFLAGS", "-O3 -ffp-contract=off").split()
    compiler = os.environ.get("CC", "gcc")
    subprocess.run([compiler, *flags, "-shared", "-fPIC", source, "-lm", "-o", library], check=True)
    return ctypes.CDLL(library)


def time_ratio(library, n, d):
    rng = np.random.default_rng(0)
    x, y, theta = rng.normal(size=(n, d)), rng.random(n), ctypes.c_double()
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (y, x)]
    arguments = [*pointers, *map(ctypes.c_size_t, (n, d, K)), ctypes.byref(theta)]
    calls = [lambda: library.knnidw_theta(*arguments), lambda: knnidw.theta_knn(y, x, K)]
    if (calls[0](), theta.value) != (0, calls[1]()):
        raise SystemExit(f"the answers differ at n={n}, d={d}")
    rounds = [
        [timeit.timeit(call, timer=time.thread_time, number=1) for call in calls] for _ in range(40)
    ]
    c_library, extension = np.min(rounds, axis=0)
    return c_library / extension


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        library = load_library(directory)
        print(f"{'n':>9} {'d':>2}  C over the extension, theta at k={K}, best of 40")
        for n, d in SHAPES:
            print(f"{n:9,} {d:2}  {time_ratio(library, n, d):.2f}")
