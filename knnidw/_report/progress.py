"""The share done of a call that takes seconds, on a terminal or in a notebook and nowhere else."""

import sys
import threading
from collections.abc import Iterator
from time import monotonic
from typing import Self

PATIENCE = 2.0  # seconds before anything shows
PAUSE = 0.2  # and between updates


class Progress:
    """Silent except within a `with` block, whose end wipes the line."""

    active = _shown = False
    _start, _width, _due = 0.0, 1.0, 0.0

    def __enter__(self) -> Self:
        stream = sys.stderr
        notebook = type(stream).__module__.startswith("ipykernel")
        watched = notebook or (hasattr(stream, "isatty") and not stream.closed and stream.isatty())
        self.active = watched and threading.current_thread() is threading.main_thread()
        self._start, self._width, self._due = 0.0, 1.0, monotonic() + PATIENCE
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            print("\r" + " " * 12, end="\r", file=sys.stderr, flush=True)
        self.active = self._shown = False

    def __call__(self, share: float) -> None:
        """Reports the share done of the current step."""
        if self.active and monotonic() >= self._due:
            self._shown, self._due = True, monotonic() + PAUSE
            done = self._start + self._width * share
            print(f"\rknnidw: {done:4.0%}", end="", file=sys.stderr, flush=True)

    def steps(self, count: int) -> Iterator[int]:
        """The numbers below `count`, each an equal part of the current step."""
        start, width = self._start, self._width
        for done in range(count):
            self._start, self._width = start + width * done / count, width / count
            self(0)
            yield done
        self._start, self._width = start, width
