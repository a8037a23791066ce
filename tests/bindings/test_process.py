"""The core inside a process: threads, fork, Ctrl-C and running out of memory."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import knnidw

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and fork")


def output_of(script, cwd):
    prelude = "import os, signal, threading, numpy as np, knnidw\nrng = np.random.default_rng(0)\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(script)]
    return subprocess.run(
        command, capture_output=True, text=True, check=True, timeout=120, cwd=cwd
    ).stdout


def test_calls_from_many_threads():
    samples = [np.random.default_rng(d).random((20_000, d)) for d in (1, 2, 3, 4)] * 4
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda x: knnidw.kth_distance(x, 5, workers=-1), samples)
    for x, distances in zip(samples, found, strict=True):
        np.testing.assert_array_equal(distances, knnidw.kth_distance(x, 5))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets Python set the affinity")
def test_every_core_means_those_that_the_process_may_use(tmp_path):
    script = """
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(knnidw._input.worker_count(-1))
    """
    assert output_of(script, tmp_path) == "1\n"


@pytest.mark.parametrize(("n", "d"), [(100_000, 12), (10_000, 2)])  # within a call, and at its end
def test_exit_while_daemon_threads_search(n, d, tmp_path):
    script = f"""
        import time
        def search(x=rng.random(({n}, {d}))):
            while True:
                knnidw.kth_distance(x, 5, workers=2)
        class SlowToGo:  # keeps the process alive after Python has begun to end other threads
            def __del__(self, sleep=time.sleep):
                sleep(0.3)
        threading.stack_size(2**26)  # too large for the C library to keep after its thread ends
        for _ in range(3):
            threading.Thread(target=search, daemon=True).start()
        time.sleep(0.2)
        np.last_to_go = SlowToGo()
        print("done")
    """
    assert output_of(script, tmp_path) == "done\n"


@posix_only
def test_threads_work_after_fork(tmp_path):
    script = """
        x = rng.random((50_000, 2))
        before = knnidw.kth_distance(x, 5, workers=2)
        if os.fork() == 0:
            os._exit(int((knnidw.kth_distance(x, 5, workers=2) != before).any()))
        print(os.wait()[1])
    """
    assert output_of(script, tmp_path) == "0\n"


@posix_only
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(("digits", "k"), [(15, 1000), (0, 5)])  # with the screen, and without
def test_ctrl_c_from_another_thread_ends_a_search_of_hours(digits, k, workers, tmp_path):
    script = f"""
        x = rng.random((1_000_000, 48)).round({digits})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()  # needs the GIL
        try:
            knnidw.kth_distance(x, {k}, workers={workers})
        except KeyboardInterrupt:
            print(knnidw.kth_distance([0, 2], 1))
    """
    assert output_of(script, tmp_path) == "[2. 2.]\n"


@posix_only
@pytest.mark.parametrize("options", ["workers=1", "workers=2", "by=np.arange(len(x)) % 2"])
def test_ctrl_c_ends_an_estimate_of_hours(options, tmp_path):
    script = f"""
        x = rng.random((1_000_000, 32))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            knnidw.estimate(x[:, 0], x, support=(0, 1), {options})
        except KeyboardInterrupt:
            print(knnidw.estimate([1, 1], [0, 2], support=(0, 2)).value)
    """
    assert output_of(script, tmp_path) == "2.0\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_running_out_of_memory(tmp_path):
    script = """
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (2**36, 2**36))
        try:
            knnidw.kth_distance(np.broadcast_to(1.0, (1_000_000, 60_000)), 1)
        except MemoryError as error:
            print(error)
    """
    assert "not enough memory" in output_of(script, tmp_path)
