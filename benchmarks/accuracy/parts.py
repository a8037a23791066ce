"""How often the intervals for windows, districts and populations hold the truth on real records."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import shapely
from designs import Array
from numpy.random import Generator
from pages import publish, samples
from records import HOURLY, centres, driven
from sampling import FOLLOWING, clusters, favouring, survey
from scipy import spatial, stats

import knnidw


def judged(result: Any, truth: Array | float, about: dict[str, Any]) -> pd.DataFrame:
    low, high = result.confidence_interval()
    rounding = 1e-9 * np.abs(truth).max()
    columns = {
        "covered": (low - rounding <= truth) & (truth <= high + rounding),
        "refused": np.isnan(result.value),
        "rows": result.rows,
    }
    return pd.DataFrame({name: np.atleast_1d(c) for name, c in columns.items()}).assign(**about)


def windows(rng: Generator, case: int) -> pd.DataFrame:
    piece, y, x, about = survey(rng, case, 1)
    count = rng.choice([8, 32, 64])
    origin, length = 0, 1.0
    if piece.record in HOURLY:  # dates bring in the daily and weekly waves
        origin, length = (
            np.datetime64(0, "s"),
            np.timedelta64(3600 * (len(piece.readings) - 1), "s"),
        )
    result = knnidw.average(
        y, origin + length * x[:, 0], support=(origin, origin + length), every=length / count
    )
    truth = piece.cell_means().reshape(count, -1).mean(axis=1)
    empty = result.rows == 0
    stretch = np.cumsum(~empty)
    long_outage = empty & (np.bincount(stretch, empty)[stretch] >= 5)
    return judged(
        result, truth, about | {"long_outage": long_outage, "dates": piece.record in HOURLY}
    )


def districts(rng: Generator, case: int) -> pd.DataFrame:
    piece, y, x, about = survey(rng, case, 2)
    seats, square = rng.random((rng.choice([5, 15, 40]), 2)), shapely.box(0, 0, 1, 1)
    cells = shapely.voronoi_polygons(shapely.MultiPoint(seats), extend_to=square, ordered=True)
    result = knnidw.average(y, x, support={i: cell & square for i, cell in enumerate(cells.geoms)})
    fine = centres(256, 2)
    district = spatial.KDTree(seats).query(fine)[1]
    return judged(result, np.bincount(district, piece(fine)) / np.bincount(district), about)


def weighted_places(rng: Generator, case: int) -> pd.DataFrame:
    piece, y, x, about = survey(rng, case, 2)
    homes = clusters(rng, piece, rng.choice([20, 200, 1000]))
    people = rng.lognormal(0, 1, len(homes))
    result = knnidw.average(y, x, support=knnidw.Population(homes, people))
    truth = np.average(piece(homes), weights=people)
    return judged(result, truth, about)


def loads(rng: Generator, case: int) -> pd.DataFrame:
    """The sum of y over 365 or 2,000 steps, from visits at random or mostly at a high driver."""
    record = str(rng.choice(list(driven())))
    y, x = driven()[record]
    length, n, preference = rng.choice([365, 2000]), rng.choice([25, 60, 150]), [1, 10][case % 2]
    steps = rng.integers(len(y) - length) + np.arange(length)
    y, x = y[steps], x[steps]
    visits = favouring(rng, preference ** (stats.rankdata(x[:, 0]) / length), n)
    result = knnidw.estimate(y[visits], x[visits], support=knnidw.Population(x))
    scheme = "Random" if preference == 1 else "Following the driver"
    return judged(result, y.sum(), {"record": record, "scheme": scheme})


def run(job: Callable[[Generator, int], pd.DataFrame], calls: int) -> pd.DataFrame:
    cases = (job(np.random.default_rng([1, case]), case) for case in samples(calls))
    return pd.concat(cases, ignore_index=True)


def summary(job: str, which: str, results: pd.DataFrame) -> dict[str, str]:
    fair, following = (
        results[chosen] for chosen in [results.scheme != FOLLOWING, results.scheme == FOLLOWING]
    )
    by_record = fair.groupby("record").covered.mean()
    return {
        "Job": job,
        "Which": which,
        "Results": f"{len(fair):,}",
        "Refused": f"{fair.refused.sum():,}",
        "Covered": f"{fair.covered.mean():.1%}",
        "Worst record": f"{by_record.min():.0%}",
        FOLLOWING: f"{following.covered.mean():.0%}" if len(following) else "",
    }


def main() -> None:
    window, district = run(windows, 4200), run(districts, 1440)
    weighted, load = run(weighted_places, 2400), run(loads, 2000)
    groups = [
        ("Windows", "No row", window[window.rows == 0]),
        ("", "No row, in a run of five or more such", window[window.long_outage]),
        ("", "One row", window[window.rows == 1]),
        ("", "More rows", window[window.rows > 1]),
        ("", "All those given as dates", window[window.dates]),
        ("Districts", "No row", district[district.rows == 0]),
        ("", "One row", district[district.rows == 1]),
        ("", "Two to nine rows", district[district.rows.between(2, 9)]),
        ("", "More rows", district[district.rows > 9]),
        ("Populations", "Weighted places", weighted),
        ("", "Loads, from visits at random", load[load.scheme == "Random"]),
        ("", "Loads, from visits that follow the driver", load[load.scheme != "Random"]),
    ]
    publish("parts", pd.DataFrame(summary(*group) for group in groups), labels=2)
