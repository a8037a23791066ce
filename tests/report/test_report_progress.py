"""Progress shows on a terminal or in a notebook, after a wait, and nowhere else."""

import io
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from knnidw import average
from knnidw._report import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


def shown(stream, monkeypatch, patience=0):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "PATIENCE", patience)
    monkeypatch.setattr(progress, "PAUSE", 0)
    x = np.arange(50.0)
    average(x, x, support={end: (0, end) for end in (10, 20, 30, 40)})[10].quantile(0.5)
    return stream.getvalue()


@pytest.mark.parametrize("stream", [Terminal, Notebook])
def test_the_share_rises_and_the_line_is_wiped(stream, monkeypatch):
    text = shown(stream(), monkeypatch)
    shares = list(map(int, re.findall(r"(\d+)%", text)))
    assert shares == sorted(shares)
    assert {0, 25, 50, 75} <= set(shares)
    assert text.endswith("\r" + " " * len("knnidw: 100%") + "\r")


def test_logs_quick_calls_and_other_threads_see_nothing(monkeypatch):
    assert shown(io.StringIO(), monkeypatch) == shown(Terminal(), monkeypatch, patience=1e6) == ""
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(shown, Terminal(), monkeypatch).result() == ""


def test_the_quantiles_of_many_results_show_their_progress(monkeypatch):
    results = average(np.arange(40.0), np.arange(40.0), every=10)
    shown(stream := Terminal(), monkeypatch)
    start = stream.tell()
    results.quantile(0.5)
    assert "75%" in stream.getvalue()[start:]
