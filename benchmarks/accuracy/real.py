"""`average` on real series and surfaces, beside kriging, Thiessen weights and the plain mean."""

import numpy as np
import pandas as pd
from designs import Array
from kriging import block_kriging
from matplotlib.figure import Figure
from pages import DOCS, QUICK, publish, samples
from records import centres
from sampling import FOLLOWING, SCHEMES, survey
from scipy import spatial, stats

import knnidw

CASES = 300  # for each scheme
KINDS = {1: "Series", 2: "Surfaces"}
OURS, KRIGING, THIESSEN, MEAN = "`average`", "Block kriging", "Thiessen weights", "Plain mean"
Answer = tuple[float, float, float]  # a value, and the ends of its 95% interval


def average(y: Array, x: Array) -> Answer:
    try:
        result = knnidw.average(y, x, support=(0, 1))
    except knnidw.IdentificationError:
        return np.nan, np.nan, np.nan
    return result.value, *result.confidence_interval()


def thiessen(y: Array, x: Array) -> Answer:
    nodes = centres(2 ** (14 // x.shape[1]), x.shape[1])
    return y[spatial.KDTree(x).query(nodes)[1]].mean(), np.nan, np.nan


def plain_mean(y: Array, x: Array) -> Answer:
    margin = stats.t.ppf(0.975, len(y) - 1) * stats.sem(y)
    return y.mean(), y.mean() - margin, y.mean() + margin


METHODS = {OURS: average, KRIGING: block_kriging, THIESSEN: thiessen, MEAN: plain_mean}


def losses(d: int, case: int) -> list[dict[str, object]]:
    """Each method's, in standard deviations of the piece, so that records weigh alike."""
    piece, y, x, about = survey(np.random.default_rng([0, d, case]), case, d)
    answers = np.array([method(y, x) for method in METHODS.values()])
    errors, lows, highs = ((answers - piece.cell_means().mean()) / piece.readings.std()).T
    misses = np.maximum(lows, 0) + np.maximum(-highs, 0)
    scores = highs - lows + 2 / 0.05 * misses
    covered = np.where(np.isnan(misses), np.nan, misses == 0)
    return [
        about
        | {"kind": KINDS[d], "method": method, "error": abs(errors[i]), "score": scores[i]}
        | {"covered": covered[i], "kriging_error": abs(errors[1]), "kriging_score": scores[1]}
        for i, method in enumerate(METHODS)
    ]


def over_kriging(cases: pd.DataFrame, loss: str) -> tuple[float, float]:
    """The ratio of mean losses, and its standard error.

    It is a geometric mean over schemes and sizes, or the hardest of them would decide it alone.
    """
    pairs = cases[[loss, f"kriging_{loss}"]].dropna()
    means = pairs.groupby([cases.scheme, cases["size"]]).transform("mean")
    ratio = np.exp(np.log(means[loss] / means[f"kriging_{loss}"]).mean())
    return ratio, ratio * (pairs / means).diff(axis=1).iloc[:, 1].sem()


def figures(cases: pd.DataFrame) -> pd.Series:
    error, error_doubt = over_kriging(cases, "error")
    score, score_doubt = over_kriging(cases, "score")
    return pd.Series(
        {"cases": len(cases), "refused": cases.error.isna().sum(), "covered": cases.covered.mean()}
        | {"error": error, "error_doubt": error_doubt, "score": score, "score_doubt": score_doubt}
    )


def summarised(cases: pd.DataFrame, *keys: str) -> pd.DataFrame:
    return cases.groupby([*keys, "method"], sort=False)[cases.columns].apply(figures)


def by_method(cases: pd.DataFrame) -> pd.DataFrame:
    def ratio(value: float, doubt: float) -> str:
        return "" if np.isnan(value) else f"{value:.2f} ± {doubt:.2f}" if doubt else "1"

    return pd.DataFrame(
        {
            "Data": kind if method == OURS else "",
            "Method": method,
            "Refused": f"{row.refused:,.0f} of {row.cases:,.0f}",
            "Error": ratio(row.error, row.error_doubt),
            "Interval score": ratio(row.score, row.score_doubt),
            "Covered": "" if np.isnan(row.covered) else f"{row.covered:.1%}",
        }
        for (kind, method), row in summarised(cases, "kind").iterrows()
    )


def broken_down(cases: pd.DataFrame, key: str, heading: str) -> pd.DataFrame:
    table = summarised(cases, "kind", key).unstack(sort=False)
    return pd.DataFrame(
        {
            "Data": kind,
            heading: label,
            "Error": f"{row.error[OURS]:.2f}",
            "Interval score": f"{row.score[OURS]:.2f}",
            "Covered": f"{row.covered[OURS]:.0%}",
            "Kriging covers": f"{row.covered[KRIGING]:.0%}",
            "Thiessen's error": f"{row.error[THIESSEN]:.2f}",
        }
        for (kind, label), row in table.sort_index().iterrows()
    )


def draw(cases: pd.DataFrame) -> None:
    table = summarised(cases, "kind", "scheme")
    styles = {
        OURS: {"marker": "o", "color": "#0b63b6", "zorder": 3},
        KRIGING: {"marker": "D", "color": "#e08a00", "markersize": 5},
        THIESSEN: {"marker": "^", "color": "#2a9d6f"},
        MEAN: {"marker": "x", "color": "0.45"},
    }
    titles = {
        "error": "Error over kriging's",
        "score": "Interval score over kriging's",
        "covered": "95% intervals that cover",
    }
    figure = Figure(figsize=(9, 5.4), layout="constrained")
    panels = figure.subplots(2, 3, sharex="col", sharey="row")
    for row, (d, kind) in zip(panels, KINDS.items(), strict=True):
        schemes = list(SCHEMES[d])[::-1]
        row[0].set_yticks(range(len(schemes)), schemes)
        row[0].set_ylabel(kind, fontweight="bold")
        for axes, column in zip(row, titles, strict=True):
            axes.axvline(0.95 if column == "covered" else 1, color="0.7", linewidth=1)
            for shift, (method, style) in zip([0.2, 0, -0.2, 0], styles.items(), strict=True):
                values = [table[column][kind, scheme, method] for scheme in schemes]
                heights = np.arange(len(schemes)) + shift  # so that equal values both show
                axes.plot(values, heights, linestyle="", label=method.strip("`"), **style)
            axes.grid(axis="y", color="0.92")
            axes.spines[["top", "right"]].set_visible(False)
            axes.margins(y=0.08)
    for axes, (column, title) in zip(panels[0], titles.items(), strict=True):
        axes.set_title(title, fontsize=11)
        if column == "covered":
            axes.xaxis.set_major_formatter("{x:.0%}")
        else:
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
    handles = panels[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=len(styles), frameon=False)
    figure.savefig(DOCS / "accuracy.png", dpi=100)


def run() -> pd.DataFrame:
    return pd.DataFrame(
        row for d in KINDS for case in samples(CASES * len(SCHEMES[d])) for row in losses(d, case)
    )


def main() -> None:
    cases = run()
    fair = cases[cases.scheme != FOLLOWING]
    publish("real", by_method(fair), labels=2)
    publish("following", by_method(cases[cases.scheme == FOLLOWING]), labels=2)
    publish("schemes", broken_down(fair, "scheme", "Sampling"), labels=2)
    publish("records", broken_down(fair, "record", "Record"), labels=2)
    if not QUICK:
        draw(cases)
