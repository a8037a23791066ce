"""`estimate` on the simulated designs, beside the published formulas and the nearest row's y."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from designs import Array, Design, scalar_designs, vector_designs
from pages import publish, samples
from rivals import RIVALS, SCALAR_ONLY

import knnidw

OURS = "`estimate`"
PAGE = "accuracy-designs.md"


def attempt(call: Callable[..., Any], y: Array, x: Array, support: Any) -> Any:
    try:
        return call(y, x, support=support)
    except ValueError:
        return None


def run(design: Design, count: int, rivals: list[str]) -> dict[str, Any]:
    """The design's figures. Under each method's name is its mean squared error."""
    truth, bound = design.truth_and_bound()
    rng = np.random.default_rng(zlib.crc32(design.name.encode()))
    rows = []
    for _ in samples(count // 10 if design.n >= 10**5 else count):
        y, x = design.sample(rng)
        row = {name: attempt(RIVALS[name], y, x, design.support) for name in rivals}
        if (result := attempt(knnidw.estimate, y, x, design.support)) is not None:
            low, high = result.confidence_interval()
            row |= {OURS: result.value, "se": result.standard_error}
            row["covered"] = low <= truth <= high
        rows.append(row)
    trials = pd.DataFrame(rows, columns=[OURS, *rivals, "se", "covered"], dtype=float)
    squared = np.square(trials[[OURS, *rivals]] - truth).mean()
    return {
        "name": design.name,
        "n": design.n,
        "bound": bound,
        "refused": trials[OURS].isna().mean(),
        "covered": trials.covered.mean(),
        "width": trials.se.dropna().median() / np.sqrt(squared[OURS]),
        **squared,
    }


def shown(figure: float, form: str) -> str:
    return "-" if np.isnan(figure) else format(figure, form)


def multiple(ratio: float) -> str:
    return shown(ratio, ".2f" if ratio < 10 else ",.0f" if ratio < 1e5 else ".0e")


def error_figure(squared: float, bound: float) -> str:
    """The mean squared error over the bound. Where there is no bound, its root."""
    if bound or np.isnan(squared):
        return multiple(squared / (bound or 1))
    return f"rmse {np.sqrt(squared):.1e}"


def listed(designs: pd.DataFrame, rivals: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Design": row["name"],
            "n": f"{row.n:,}",
            "Refused": f"{row.refused:.0%}",
            "Covered": shown(row.covered, ".0%"),
            "se/rmse": shown(row.width, ".2f"),
            **{name: error_figure(row[name], row.bound) for name in [OURS, *rivals]},
        }
        for _, row in designs.iterrows()
    )


def summary(kind: str, designs: pd.DataFrame) -> dict[str, Any]:
    multiples = designs.reindex(columns=list(RIVALS)).div(designs[OURS], axis=0)
    return {
        "x": kind.capitalize(),
        "Designs": len(designs),
        "Ever refused": (designs.refused > 0).sum(),
        "Median covered": f"{designs.covered.median():.0%}",
        "Least covered": f"{designs.covered.min():.0%}",
        **{name: multiple(multiples[name].dropna().median()) for name in RIVALS},
    }


def losses(designs: pd.DataFrame) -> pd.DataFrame:
    """The designs on which the best rival has under two thirds of the squared error."""
    answered = designs.dropna(subset=OURS)
    ratios = answered[OURS] / answered[list(RIVALS)].min(axis=1)
    table = {
        "Design": answered["name"],
        "Best rival": answered[list(RIVALS)].idxmin(axis=1),
        "Squared error over the rival's": ratios.map(multiple),
        "Covered": answered.covered.map("{:.0%}".format),
    }
    return pd.DataFrame(table).loc[ratios[ratios > 1.5].sort_values(ascending=False).index]


def main() -> None:
    tables = {}
    for kind, designs, count in (
        ("scalar", scalar_designs(), 1000),
        ("vector", vector_designs(), 400),
    ):
        rivals = [name for name in RIVALS if kind == "scalar" or name not in SCALAR_ONLY]
        tables[kind] = pd.DataFrame(run(design, count, rivals) for design in designs)
        publish(kind, listed(tables[kind], rivals), page=PAGE)
    publish("losses", losses(pd.concat(tables.values(), ignore_index=True)), labels=2, page=PAGE)
    publish("simulated", pd.DataFrame(summary(*table) for table in tables.items()))
