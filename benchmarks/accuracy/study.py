"""The accuracy of `knnidw.estimate` and of its rivals, as the tables of docs/accuracy.md.

    python benchmarks/accuracy/study.py [--samples N] [--alone] [NAME ...]

NAME keeps the designs whose name contains it; "scalar" and "vector" keep a whole table.
"""

import argparse
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from designs import Array, Design, scalar_designs, vector_designs
from rivals import RIVALS, SCALAR_ONLY

import knnidw

HEADS = ["Design", "n", "Refused", "Covered", "se/rmse", "k", "`estimate`"]


def error_figure(errors: list[float], bound: float) -> str:
    """The mean squared error over the bound. Where there is no bound, its root."""
    if len(errors) < 10:
        return "-"
    squared = float(np.mean(np.square(errors)))
    if bound == 0:
        return f"rmse {np.sqrt(squared):.1e}"
    ratio = squared / bound
    return f"{ratio:.2f}" if ratio < 10 else f"{ratio:,.0f}" if ratio < 1e5 else f"{ratio:.0e}"


def attempt(call: Callable[..., Any], y: Array, x: Array, support: Any) -> Any:
    try:
        return call(y, x, support=support)
    except ValueError:
        return None


def run(design: Design, samples: int, rivals: list[str]) -> list[str]:
    truth, bound = design.truth_and_bound()
    rng = np.random.default_rng(zlib.crc32(design.name.encode()))
    answers = []
    others: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(samples):
        y, x = design.sample(rng)
        if (result := attempt(knnidw.estimate, y, x, design.support)) is not None:
            low, high = result.confidence_interval()
            covered = low <= truth <= high
            answers.append((result.value - truth, result.standard_error, covered, result.k))
        for name in rivals:
            if (value := attempt(RIVALS[name], y, x, design.support)) is not None:
                others[name].append(value - truth)

    row = [design.name, f"{design.n:,}", f"{1 - len(answers) / samples:.0%}"]
    if len(answers) < 10:
        row += ["-"] * 4
    else:
        errors, standard_errors, hits, ks = np.transpose(answers)
        width = np.median(standard_errors) / np.sqrt(np.mean(errors**2))
        row += [f"{hits.mean():.0%}", f"{width:.2f}", f"{np.median(ks):.0f}"]
        row.append(error_figure(errors.tolist(), bound))
    return row + [error_figure(others[name], bound) for name in rivals]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--samples", type=int, default=1000, help="for scalar x and small n")
    parser.add_argument("--alone", action="store_true", help="leave out the rivals")
    options = parser.parse_args()
    for kind, designs in ("scalar", scalar_designs()), ("vector", vector_designs()):
        chosen = [d for d in designs if any(n in d.name or n == kind for n in options.names)]
        rivals = [name for name in RIVALS if kind == "scalar" or name not in SCALAR_ONLY]
        rivals = [] if options.alone else rivals
        if chosen:
            print("", "| " + " | ".join(HEADS + rivals) + " |", sep="\n")
            print("|---" + "|--:" * (len(HEADS + rivals) - 1) + "|")
        for design in chosen:
            fewer = (1 if kind == "scalar" else 2.5) * (10 if design.n >= 10**5 else 1)
            row = run(design, round(options.samples / fewer), rivals)
            print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()
