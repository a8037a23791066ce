"""The build that is timed, the clock, and the tables that its readings go into."""

import itertools
import os
import platform
import re
import sys
import time
from pathlib import Path

import numpy as np

from knnidw import _dispatch

DOCS = Path(__file__).parents[2] / "docs"
QUICK = bool(os.environ.get("SPEED_QUICK"))
CHOSEN_SET = os.environ.get("SPEED_INSTRUCTION_SET")

if CHOSEN_SET:
    if CHOSEN_SET not in _dispatch.RUNNABLE:
        sys.exit(f"this build and processor run only {', '.join(_dispatch.RUNNABLE)}")
    for name, module in list(sys.modules.items()):
        if name.startswith("knnidw") and "native" in vars(module):
            module.native = _dispatch.load(CHOSEN_SET)


def seconds(function, inputs=(None,), budget=0.1, clock=time.process_time):
    """The mean time of a call on each input, in the best of as many rounds as fit the budget.

    The default clock leaves out the time that other programs take.
    """
    return by_turns([function], inputs, budget, clock)[0]


def by_turns(functions, inputs=(None,), budget=0.5, clock=time.process_time, least_rounds=1):
    """`seconds` for several functions in turn, so that a slow spell of the machine falls on all."""
    best, deadline = np.full(len(functions), np.inf), clock() + budget
    for done in itertools.count(1):
        for i, function in enumerate(functions):
            start = clock()
            for each in inputs:
                function(each)
            best[i] = min(best[i], clock() - start)
        if done >= least_rounds and clock() > deadline:
            return best / len(inputs)


def ratio(function, baseline, inputs=(None,), **options):
    first, second = by_turns([function, baseline], inputs, least_rounds=3, **options)
    return first / second


def power_of_ten(n):
    return f"{n:.0e}".replace("e+0", "e") if n >= 10_000 else f"{n:,}"


def _machine():
    report = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", report.read_text() if report.exists() else "")
    return (
        f"Measured on {model[1] if model else platform.machine()}, {os.cpu_count()} cores, with "
        f"the {_dispatch.native.INSTRUCTION_SET} build and NumPy {np.__version__}."
    )


def publish(name, header, rows):
    """Prints a table and, unless the run is quick, puts it between its markers in docs/speed.md.

    With a chosen instruction set it goes only to a marker such as `<!-- shapes avx2 -->`.
    """
    lines = [header, ["---"] * len(header), *rows]
    table = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines) + f"\n{_machine()}\n"
    print(f"\n{name}\n{table}", flush=True)
    page, marker = DOCS / "speed.md", f"{name} {CHOSEN_SET}" if CHOSEN_SET else name
    pattern = f"(?s)(<!-- {marker} -->\n).*?(<!-- end -->)"
    text, found = re.subn(pattern, lambda old: old[1] + table + old[2], page.read_text("utf-8"))
    if not (found or CHOSEN_SET):
        raise ValueError(f"{page} needs a marker for the table {name!r}")
    if found and not QUICK:
        page.write_text(text, "utf-8")
