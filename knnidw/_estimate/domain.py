"""The support of vector x, in coordinates that do not depend on the columns' units."""

from __future__ import annotations

from math import inf, prod
from typing import TYPE_CHECKING, Any

import numpy as np

from .._dispatch import native
from .calibration import Polynomials
from .line import Line
from .probes import cube_probes, in_parts, region_probes

if TYPE_CHECKING:
    from .._input import Array, Floats
    from .ladder import Doubt
    from .support import Bounds, Region, Support


class Column(Line):
    """One column of x by itself, for the scalar rules on ends, strays and empty parts."""

    def __init__(
        self, index: int, d: int, callers_rows: Array, averaging: bool, *line: Any
    ) -> None:
        self.name, self._d, self._callers_rows = f"column {index} of x", d, callers_rows
        super().__init__(*line)
        ladders, _ = native.scalar_ladders(
            self._x, self._y, self._pieces, self.size, self._tied, [1]
        )
        self.judge([ladder[0]["mass"] for ladder in ladders], averaging)
        self.thins = max(self._ends[0][0]["thinning"], self._ends[-1][1]["thinning"]) > 1
        if self.holes:  # a box takes them in, though they may be no part of the support
            whole = self.size + sum(hole.length for hole in self.holes)
            sums = [each * self.size / whole for each in self._border_sums(set(self.holes))]
            self.doubts.append((1 - self.size / whole, sums))

    def _callers_row(self, row: int) -> int:
        return int(self._callers_rows[row])

    def _widest_lattice_gap(self) -> float:
        """A grid placed by hand has gaps in each column, no wider than its points are apart."""
        x, n = self._x, self.rows
        spacing = 2 * (x.item(-1 - n // 4) - x.item(n // 4)) / n ** (1 / self._d)
        usual = np.median([gap.length for gap in self._gaps])
        return float(min(3 * spacing, 2 * usual))

    def core(self) -> tuple[float, float]:
        """The median, and the width that holds the bulk if it is a small part of long tails."""
        x, n = self._x, self.rows
        median = (x.item((n - 1) // 2) + x.item(n // 2)) / 2
        width = 3 * (x.item(-1 - n // 4) - x.item(n // 4))
        # A dense plot in an even background thins out too, but not right up to its ends.
        rows = min(16, n // 3)
        outer = x[rows] - x[0] + x[-1] - x[-1 - rows]
        gradual = outer > 1.5 * (x[2 * rows] - x[rows] + x[-1 - rows] - x[-1 - 2 * rows])
        return median, width if self.thins and gradual and 0 < width < self.size else 0.0


class Domain:
    """`points` are the rows of x in the support, in coordinates where distance means the same in
    every direction. `probes` stand for the shares `volumes` of the support, in even `parts`."""

    points: Floats
    probes: Floats
    volumes: Floats
    parts: Array
    size: float
    support: Support
    polynomials: Polynomials
    means: Floats  # of the polynomials over the support
    doubts: list[Doubt]
    notes: list[str]
    stated = True
    thins = False  # x has a tail
    stretched = False  # the bulk of x is a small part of the support

    def size_doubts(self, coefficients: Floats) -> list[Doubt]:
        """The error in `means`, for columns of y with these polynomial trends."""
        return []


def probe_count(n: int) -> int:
    """Several for each row while that is cheap. Sharing removes most of the noise of fewer."""
    return max(4096, min(4 * n, 2**15), n // 2)


class BoxDomain(Domain):
    def __init__(
        self,
        y: Floats,
        x: Floats,
        bounds: Bounds,
        origins: list[Any],
        rows: Array,
        averaging: bool,
        workers: int,
    ) -> None:
        d = x.shape[1]
        columns = [
            Column(j, d, rows, averaging, y, x[:, j].copy(), low, high, origin, workers)
            for j, (low, high, origin) in enumerate(zip(*bounds, origins, strict=True))
        ]
        self.stated = all(abs(bound) < inf for side in bounds for bound in side)
        self.thins = any(column.thins for column in columns)
        self.doubts = [doubt for column in columns for doubt in column.doubts]
        self.notes = [note for column in columns if not column.holes for note in column.notes]
        sides: Any = [column.support for column in columns]
        lower, upper = [low for (low,), _ in sides], [high for _, (high,) in sides]
        self.support = lower, upper
        self.size = _product([high - low for low, high in zip(lower, upper, strict=True)])

        scaled = sorted(
            (
                _scaled(x[:, j], lower[j], upper[j], *column.core())
                for j, column in enumerate(columns)
            ),
            key=lambda each: each[0],
        )
        _, values, lows, highs, stretched = zip(*scaled, strict=True)
        self.points, self.stretched = np.stack(values, axis=1), any(stretched)
        self.polynomials = Polynomials(d, np.array(lows), np.array(highs))
        self.means = self.polynomials.box_means()
        self._lay_probes(lows, highs, stretched)

    def _lay_probes(self, lows: Any, highs: Any, stretched: Any) -> None:
        """Evenly, but in a stretched column closer in the bulk, with volumes to make up for it."""
        unit, self.parts = cube_probes(probe_count(len(self.points)), len(lows))
        self.probes, self.volumes = np.empty_like(unit), np.ones(len(unit))
        for j, (low, high) in enumerate(zip(lows, highs, strict=True)):
            if stretched[j]:
                low, high = np.arcsinh(6 * low), np.arcsinh(6 * high)
            self.probes[:, j] = low + (high - low) * unit[:, j]
            if stretched[j]:
                self.volumes *= (
                    np.cosh(self.probes[:, j]) * (high - low) / (6 * (highs[j] - lows[j]))
                )
                self.probes[:, j] = np.sinh(self.probes[:, j]) / 6
        self.volumes /= len(unit)


class RegionDomain(Domain):
    def __init__(self, x: Floats, region: Region) -> None:
        self._survey = survey = region._surveyed()
        self.support, self.doubts, self.notes = region, [], []
        self.size = _product([*(region.upper - region.lower).tolist(), survey.share])
        # The box may be loose, so the region's own extent sets the scale.
        extent = survey.upper - survey.lower
        self.points = (x - region.lower) / (region.upper - region.lower) / extent
        self.probes, self.parts = in_parts(region_probes(region, probe_count(len(x))) / extent)
        self.volumes = np.full(len(self.probes), 1 / len(self.probes))
        self.polynomials = Polynomials(len(extent), survey.lower / extent, survey.upper / extent)
        self.means = survey.integrals.mean(axis=0) / survey.share

    def size_doubts(self, coefficients: Floats) -> list[Doubt]:
        count = len(self._survey.integrals)
        errors = (self._survey.integrals / self._survey.share - self.means) / (
            count * (count - 1)
        ) ** 0.5
        return [
            (error.item(0), (coefficients @ error[: coefficients.shape[1]]).tolist())
            for error in errors
        ]


def _product(factors: list[float]) -> float:
    """A product that overflows only if its result does. An average never needs it."""
    mantissas, exponents = np.frexp(factors)
    with np.errstate(over="ignore"):
        return float(np.ldexp(prod(mantissas.tolist()), int(exponents.sum())))


def _scaled(
    values: Floats, low: float, high: float, median: float, core: float
) -> tuple[float, Floats, float, float, bool]:
    """A column and its bounds, in units of its core or else of its side, with its lean.

    Turning each column to lean one way, and ordering them by lean, meets the same probes however
    the caller signs and orders the columns.
    """
    centre, unit = (median, core) if core else (low + (high - low) / 2, high - low)
    values, low, high = (values - centre) / unit, (low - centre) / unit, (high - centre) / unit
    lean = round((float(values.mean()) - (low + high) / 2) / (high - low), 7)
    if lean < 0:
        values, low, high = -values, -high, -low
    return abs(lean), values, low, high, core > 0
