"""Puts the study's tables into the docs."""

import os
import re
from pathlib import Path

import pandas as pd

DOCS = Path(__file__).resolve().parents[2] / "docs"
QUICK = bool(os.environ.get("ACCURACY_QUICK"))


def samples(count: int) -> range:
    return range(count // 10 if QUICK else count)


def publish(name: str, table: pd.DataFrame, labels: int = 1, page: str = "accuracy.md") -> None:
    """Prints a table and, unless the run is quick, puts it between its markers in the page.

    The first `labels` columns are aligned left.
    """
    lines = [f"| {' | '.join(map(str, row))} |\n" for row in [table.columns, *table.values]]
    lines.insert(1, "|---" * labels + "|--:" * (table.shape[1] - labels) + "|\n")
    print(f"\n{name}\n{''.join(lines)}", end="", flush=True)
    path, pattern = DOCS / page, f"(?s)(<!-- {name} -->\n).*?(<!-- end -->)"
    text, found = re.subn(
        pattern, lambda old: "".join([old[1], *lines, "\n", old[2]]), path.read_text("utf-8")
    )
    if not found:
        raise ValueError(f"{path} needs a marker for the table {name!r}")
    if not QUICK:
        path.write_text(text, "utf-8")
