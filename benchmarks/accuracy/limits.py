"""Cases in which the default answer is known to be poor, each beside its cure if there is one."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from designs import Array
from numpy.random import Generator
from pages import publish, samples
from records import Piece, surfaces, weather
from sampling import clusters, favouring
from scipy import integrate

import knnidw

Trial = tuple[Any, float]  # a result, and the truth


def tail(rng: Generator, curve: Callable[[Array], Array], end: float) -> Trial:
    x = rng.exponential(size=300)
    y = curve(x) + 0.3 * rng.standard_normal(len(x))
    return knnidw.average(y, x, support=(0, end)), integrate.quad(curve, 0, end)[0] / end


@cache
def air_temperature() -> Array:
    return weather("723170TYA.CSV")["Dry-bulb (C)"].to_numpy()


def daytime(rng: Generator, odds_at_night: float, dates: bool) -> Trial:
    """100 of four weeks' hourly readings. The day runs from 8 to 18 hours."""
    hours = np.arange(28 * 24)
    y = air_temperature()[24 * rng.integers(365 - 28) + hours]
    visits = favouring(rng, np.where((hours % 24 >= 8) & (hours % 24 < 18), 1, odds_at_night), 100)
    x = np.datetime64("2021-01-04T00:00") + hours.astype("m8[h]") if dates else hours
    result = knnidw.average(y[visits], x[visits], support=(x[0], x[-1]))
    return result, np.trapezoid(y) / hours[-1]


def volcano(rng: Generator, support: tuple[int, int] | None) -> Trial:
    piece = Piece("Volcano", surfaces()["Volcano"][:61, :61])
    x = clusters(rng, piece, 100)
    return knnidw.estimate(piece(x), x, support=support), piece.cell_means().mean()


def exact(rng: Generator, d: int) -> Trial:
    x = rng.random((300, d))
    return knnidw.average(np.sin(np.pi * x).prod(axis=1), x, support=(0, 1)), (2 / np.pi) ** d


CASES = {
    "Tail: y = x², to x = 10": partial(tail, curve=np.square, end=10),
    "Tail: y = exp(x / 2), to x = 10": partial(tail, curve=lambda x: np.exp(x / 2), end=10),
    "Tail: y = exp(x / 2), to x = 5": partial(tail, curve=lambda x: np.exp(x / 2), end=5),
    "Only by day, as numbers": partial(daytime, odds_at_night=0, dates=False),
    "Only by day, as dates": partial(daytime, odds_at_night=0, dates=True),
    "Mostly by day, as numbers": partial(daytime, odds_at_night=0.1, dates=False),
    "Mostly by day, as dates": partial(daytime, odds_at_night=0.1, dates=True),
    "Clusters, with no outline": partial(volcano, support=None),
    "Clusters, with the outline": partial(volcano, support=(0, 1)),
    "No noise: a sine on a line": partial(exact, d=1),
    "No noise: a product of sines on a square": partial(exact, d=2),
}


def summary(name: str, trial: Callable[[Generator], Trial]) -> dict[str, str]:
    trials = [trial(np.random.default_rng([2, case])) for case in samples(400)]
    results = pd.concat(result.to_frame().assign(truth=truth) for result, truth in trials)
    errors = results.value - results.truth
    return {
        "Case": name,
        "Truth": f"{results.truth.mean():.3g}",
        "Bias": f"{errors.mean():.2g}",
        "Root mean squared error": f"{np.sqrt(np.mean(errors**2)):.2g}",
        "Median standard error": f"{results.standard_error.median():.2g}",
        "Covered": f"{results.truth.between(results.low, results.high).mean():.0%}",
        "With a note": f"{(results.note != '').mean():.0%}",
    }


def main() -> None:
    publish("limits", pd.DataFrame(summary(*case) for case in CASES.items()))
