"""The clock, and the tables that its readings go into."""

import re
import time
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def seconds(function, inputs=(None,), budget=0.1, clock=time.process_time):
    """The mean time of a call on each input, in the best of as many rounds as fit the budget.

    The default clock leaves out the time that other programs take.
    """
    best, deadline = float("inf"), clock() + budget
    while True:
        start = clock()
        for each in inputs:
            function(each)
        now = clock()
        best = min(best, now - start)
        if now > deadline:
            return best / len(inputs)


def ratio(function, baseline, inputs=(None,), **options):
    """Timed by turns, so that a slow spell of the machine falls on both."""
    rounds = [[seconds(f, inputs, **options) for f in (function, baseline)] for _ in range(3)]
    return min(first for first, _ in rounds) / min(second for _, second in rounds)


def power_of_ten(n):
    return f"{n:.0e}".replace("e+0", "e") if n >= 10_000 else f"{n:,}"


def publish(name, header, rows):
    """Prints a table, and puts it between its two markers in docs/speed.md."""
    lines = [header, ["---"] * len(header), *rows]
    table = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
    print(f"\n{name}\n{table}", flush=True)
    page = DOCS / "speed.md"
    pattern = f"(?s)(<!-- {name} -->\n).*?(<!-- end -->)"
    text, found = re.subn(pattern, lambda old: old[1] + table + old[2], page.read_text("utf-8"))
    if found != 1:
        raise ValueError(f"{page} needs one marker for the table {name!r}")
    page.write_text(text, "utf-8")
