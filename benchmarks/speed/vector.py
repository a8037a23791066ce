"""Vector x: `kth_distance` beside the fastest peer of each cell, builds included."""

import time
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from peers import PEERS, in_chunks, in_tree_order
from shapes import AWKWARD, SHAPES, SMOOTH, samples
from timing import CHOSEN_SET, DOCS, QUICK, power_of_ten, publish, seconds

import knnidw

DIMENSIONS = [2, 4, 16] if QUICK else [2, 3, 4, 5, 6, 8, 12, 16, 32]
KS = [1, 10, 200] if QUICK else [1, 3, 10, 25, 50, 200, 1000]
DATASETS = [
    *[("normal", 200, d) for d in DIMENSIONS],
    *[(shape, 10**4, d) for shape in SHAPES if shape != "uniform" for d in DIMENSIONS],
    *[("uniform", 10**5, d) for d in DIMENSIONS[:6]],
    *[("normal", 10**6, d) for d in DIMENSIONS[:2]],
]
if QUICK:
    DATASETS = [(shape, min(n, 3000), d) for shape, n, d in DATASETS if n <= 10**4]
LONGEST = 10  # seconds: a cell whose fastest peer would take longer is left out


class Cell(NamedTuple):
    shape: str
    n: int
    d: int
    k: int
    nanoseconds: float
    peer: str
    speedup: float


def _timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def _cells(shape, n, d):
    inputs = samples(shape, n, d, points=200_000 // d**2)
    order = in_tree_order(inputs[0])
    ordered = [x[in_tree_order(x)] for x in inputs[: max(1, 4000 // n)]]
    built = [(name, build, *_timed(build, ordered[0])) for name, build in PEERS]
    for k in [k for k in KS if k < n]:
        # A pilot on a few runs of rows finds the peers that are worth timing in full.
        run = max(25, 200 // d // (1 + k // 50))
        pilot = np.concatenate([part[:run] for part in np.array_split(ordered[0], 8)])
        forecasts = sorted(
            (start + min(_timed(query, pilot, k)[0] for _ in range(2)) * n / len(pilot), i)
            for i, (_, _, start, query) in enumerate(built)
        )
        if forecasts[0][0] > LONGEST:
            print(f"{shape}, n={n}, d={d}, k={k} is left out: no peer takes under {LONGEST} s")
            continue
        times = []
        for forecast, i in forecasts[: 16 if n < 10**4 else 3 if forecasts[0][0] < 0.05 else 1]:
            name, build, _, _ = built[i]
            answers = []

            def peer(x, build=build, k=k, answers=answers):
                answers.append(in_chunks(build(x), x, k, 2**20 // k))

            times.append((seconds(peer, ordered, min(2.5 * forecast + 0.005, 0.04)), name))
            squares = knnidw.kth_distance(inputs[0], k)[order] ** 2
            slack = 1e-13 * np.square(ordered[0]).sum(axis=1).max() if name == "BLAS" else 0
            np.testing.assert_allclose(answers[0], squares, rtol=1e-12, atol=slack)
        ours = seconds(lambda x, k=k: knnidw.kth_distance(x, k), inputs, 0.04 + n * 2e-7)
        yield Cell(shape, n, d, k, ours / n * 1e9, min(times)[1], min(times)[0] / ours)


def _mean(cells):
    return geometric_mean(cell.speedup for cell in cells)


def _summary(cells):
    return f"{_mean(cells):.1f} ({min(cell.speedup for cell in cells):.1f})" if cells else ""


def _draw(smooth):
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes = figure.subplots()
    for slot, (k, colour) in enumerate({1: "#a6c8e4", 10: "#4a90c4", 50: "#14507f"}.items()):
        speedups = [_mean(c for c in smooth if (c.d, c.k) == (d, k)) for d in DIMENSIONS]
        places = np.arange(len(DIMENSIONS)) + 0.29 * (slot - 1)
        bars = axes.bar(places, speedups, 0.27, color=colour, label=f"k = {k}")
        axes.bar_label(bars, fmt="%.1f", fontsize=7)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xticks(range(len(DIMENSIONS)), DIMENSIONS)
    axes.set(xlabel="columns of x", title="Times as fast as the best of six tuned peers")
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(y=0.12)
    axes.legend(frameon=False, ncols=3)
    figure.savefig(DOCS / "speed.png", dpi=130)


def main():
    cells = []
    for dataset in DATASETS:
        for cell in _cells(*dataset):
            print("{:12} n={:<8} d={:<3} k={:<5}{:8.0f} ns  {:12}{:5.1f}".format(*cell), flush=True)
            cells.append(cell)

    smooth = [cell for cell in cells if cell.shape in SMOOTH and cell.n > 200]
    if not (QUICK or CHOSEN_SET):
        _draw(smooth)
    publish(
        "vector",
        ["d", *(f"k = {k}" for k in KS)],
        [
            [d, *(_summary([c for c in smooth if (c.d, c.k) == (d, k)]) for k in KS)]
            for d in DIMENSIONS
        ],
    )
    groups = {
        "Uniform, normal and clustered, n from 1e4": smooth,
        "Normal, n = 200": [cell for cell in cells if cell.n == 200],
        **{s.capitalize(): [cell for cell in cells if cell.shape == s] for s in AWKWARD},
        "All": cells,
    }
    publish(
        "shapes",
        ["Data", "Cases", "Speed-up", "Cases under 2"],
        [
            [name, len(group), _summary(group), sum(cell.speedup < 2 for cell in group)]
            for name, group in groups.items()
        ],
    )
    publish(
        "weakest",
        ["Data", "n", "d", "k", "ns a point", "Fastest peer", "Speed-up"],
        [
            [c.shape, power_of_ten(c.n), c.d, c.k, round(c.nanoseconds), c.peer, f"{c.speedup:.2f}"]
            for c in sorted(cells, key=lambda cell: cell.speedup)[:8]
        ],
    )
