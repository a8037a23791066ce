"""Every public call and form of input, as a multiple of `theta_knn` on float64 arrays at k = 10."""

import compileall
import re
import subprocess
import sys
import time
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from shapes import samples
from timing import QUICK, power_of_ten, publish, ratio, seconds

import knnidw
from knnidw import models, simulation

SIZES = [200, 10**4] if QUICK else [200, 10**5, 10**6]
COLUMNS = [(n, d) for d in (1, 2) for n in SIZES]
FORMS = {
    "pandas": lambda a: pd.Series(a) if a.ndim == 1 else pd.DataFrame(a),
    "polars": lambda a: pl.Series(a) if a.ndim == 1 else pl.DataFrame(a),
    "float32": lambda a: a.astype(np.float32),
    "int64": lambda a: (a * 2**40).astype(np.int64),
    "strided": lambda a: np.repeat(a, 2, axis=0)[::2],
    "column-major": np.asfortranarray,
    "lists": np.ndarray.tolist,
}


def _model_calls(rng, n):
    exog, instrument, error = rng.standard_normal((n, 2)), *rng.standard_normal((2, n))
    endog = 0.5 * (instrument + error)
    explained = 0.5 * exog.sum(axis=1) + endog + 0.5 * error
    index = explained + rng.standard_normal(n)
    special = 4 * rng.logistic(size=n)
    latent, rest = special + index, (exog, endog, instrument)
    seen, whole = latent >= 0, special.round()
    return {
        "binary_choice": partial(models.binary_choice, seen, special, *rest),
        "binary_choice, integer V": partial(models.binary_choice, whole + index >= 0, whole, *rest),
        "binary_choice, no noise": partial(
            models.binary_choice, special + explained >= 0, special, *rest
        ),
        "ordered_choice": partial(
            models.ordered_choice, np.digitize(latent, [-1, 1]), special, *rest
        ),
        "latent_index": partial(models.latent_index, latent, special, *rest, within=(-2, 2)),
        "selection": partial(models.selection, index, special, *rest, selected=abs(latent) < 2),
        "truncated_regression": partial(
            models.truncated_regression,
            *(column[seen] for column in (latent, special, *rest)),
            population=(special, exog, instrument),
        ),
    }, partial(models.mean_threshold, index >= special, special)


def _calls(n, d):
    """Each call as a function of the index of a sample; the first is the baseline."""
    rng = np.random.default_rng(1)
    xs = [x.squeeze() for x in samples("uniform", n, d, points=20_000)]
    ys = [np.sin(3 * x.reshape(n, d).sum(axis=1)) + rng.standard_normal(n) for x in xs]
    wide = rng.random((n, 8))
    box = (0, 1) if d == 1 else ([0] * d, [1] * d)
    disc = knnidw.Region(lambda p: ((p - 0.5) ** 2).sum(axis=1) < 0.25, *box)

    def average(**options):
        return lambda i: knnidw.average(ys[i], xs[i], **options)

    def converted(form):
        pairs = [(form(y), form(x)) for y, x in zip(ys, xs, strict=True)]
        return lambda i: knnidw.theta_knn(*pairs[i], 10)

    calls = {name: converted(form) for name, form in {"": np.asarray, **FORMS}.items()}
    calls |= {
        "`kth_distance`": lambda i: knnidw.kth_distance(xs[i], 10),
        "`density`": lambda i: knnidw.density(xs[i], 10),
        "k = 1 to 40": lambda i: knnidw.theta_knn(ys[i], xs[i], range(1, 41)),
        "8 columns of y": lambda i: knnidw.theta_knn(wide, xs[i], 10),
        "`average` in a box": average(support=box),
        "... with no support": average(),
        "... in a `Region`": average(support=disc),
        "... over a `Population` of n": average(support=knnidw.Population(rng.random(xs[0].shape))),
        "... of 8 columns": lambda i: knnidw.average(wide, xs[i], support=box),
        '... with `nan_policy="omit"`': average(support=box, nan_policy="omit"),
        "... and its `weights`": lambda i: average(support=box)(i).weights,
        "... and its `quantile`": lambda i: average(support=box)(i).quantile(0.5),
    }
    if d == 2:
        calls["`average` with `lonlat=True`"] = average(support=box, lonlat=True)
    if d == 1:
        dates = [np.datetime64("2024-01-01") + (x * 3e13).astype("m8[us]") for x in xs]
        calls["... with `hold=True`"] = average(hold=True)
        calls["`estimate` over dates"] = lambda i: knnidw.estimate(ys[i], dates[i], unit="h")
        calls["`theta_ordered`"] = lambda i: knnidw.theta_ordered(ys[i], xs[i], 10)
        calls["`theta_kernel`"] = lambda i: knnidw.theta_kernel(ys[i], xs[i])
    if d == 1 and n > 200:
        fits, mean_threshold = _model_calls(rng, n)
        for name, fit in fits.items():
            calls[re.sub(r"^\w+", r"`\g<0>`", name)] = lambda _, fit=fit: fit().std_errors
        calls["`mean_threshold`"] = lambda _: mean_threshold()
    return calls, range(len(xs))


def _import_share():
    compileall.compile_dir(knnidw.__path__[0], quiet=1)  # as pip does
    script = (
        "from time import perf_counter as now; a = now(); import numpy; b = now(); "
        "import knnidw; print(b - a, now() - b)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", script]).split() for _ in range(15)]
    of_numpy, of_knnidw = np.array(runs, dtype=float).min(axis=0)
    return of_knnidw / of_numpy


def _bytes_a_row(n):
    fit = _model_calls(np.random.default_rng(1), n)[0]["binary_choice"]
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / n:.0f} bytes a row at n = {power_of_ten(n)}"


def main():
    table = {}
    for column in COLUMNS:
        calls, inputs = _calls(*column)
        baseline = calls.pop("")
        for name, call in calls.items():
            multiple = ratio(call, baseline, inputs, budget=0.2)
            table.setdefault(name, {})[column] = f"{multiple:.{2 if multiple < 10 else 0}f}"
    publish(
        "calls",
        ["Call or input", *(f"d = {d}, n = {power_of_ten(n)}" for n, d in COLUMNS)],
        [[name, *(row.get(column, "") for column in COLUMNS)] for name, row in table.items()],
    )

    rows = []
    study = seconds(lambda _: simulation.run(), budget=3, clock=time.perf_counter)
    rows.append(["The paper's study", f"{study:.1f} s"])
    rows.append(["`import knnidw`", f"{_import_share():.0%} on top of `import numpy`"])
    rows.append(["`binary_choice`", ", ".join(map(_bytes_a_row, SIZES[1:]))])
    publish("small", ["Call", "Cost"], rows)
