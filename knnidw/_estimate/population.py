"""A support made of known places."""

import numpy as np
from numpy.typing import ArrayLike

from .._input import Floats, floats, read_places, require_finite, require_same_rows
from .._input.axes import conversion
from .answer import Answer, Nodes
from .globe import integrate_places, require_degrees
from .sample import Request, Sample
from .support import Support


class Population:
    """A support made of known places, such as the cells of a grid, homes, or days.

    `average` gives the mean of E[Y|X=x] over them, and `estimate` the sum.

    Parameters
    ----------
    points : array_like of shape (m,) or (m, d)
        The places, in any form that x takes. Columns with the labels of x's are matched by label.
        Each column is scaled by its range, so that their units do not matter.
    weights : array_like of shape (m,), optional
        How much each place counts, such as its area or its inhabitants. By default each counts 1.

    Examples
    --------
    >>> Population([[0, 0], [0, 1], [5, 5]], weights=[10, 20, 5]).size
    35.0
    """

    def __init__(self, points: ArrayLike, weights: ArrayLike | None = None) -> None:
        places = read_places(points, "points")
        require_finite(places.points, "points")
        amounts = np.ones(len(places.points))
        if weights is not None:
            amounts = floats(weights, "weights")
            require_same_rows(points=points, weights=weights)
            require_finite(amounts, "weights")
        if amounts.ndim > 1 or amounts.min() < 0 or not 0 < amounts.sum() < np.inf:
            raise ValueError(
                "weights must be one column that is never negative and has a positive sum, but it "
                f"has shape {amounts.shape} and holds {amounts.min()} in row {amounts.argmin()}"
            )
        self._places = places._replace(points=places.points[amounts > 0])
        self._weights, self.crs = amounts[amounts > 0], places.crs

    def __repr__(self) -> str:
        return f"<Population of {len(self._weights):,} places>"

    @property
    def size(self) -> float:
        """The sum of the weights."""
        return float(self._weights.sum())


class PopulationSupport(Support):
    def __init__(self, population: Population, request: Request) -> None:
        points, axes, names, *_ = population._places
        if request.hold:
            raise ValueError("hold=True needs a stretch of x as its support, not a Population")
        if names and set(names) == set(request.x_names or []) and len(set(names)) == len(axes):
            order = [names.index(name) for name in request.x_names or []]
            points, axes = points[:, order], [axes[at] for at in order]
        scale, shift = conversion(axes, request.axes, "the Population")
        self.given, self.weights = population, population._weights
        self.points = points * scale + shift
        if request.lonlat:
            require_degrees(self.points, "the Population")

    def integrate_group(self, sample: Sample, detail: int) -> Answer:
        x, lower, upper = sample.x, self.points.min(axis=0), self.points.max(axis=0)
        units = np.ones(len(lower))
        if len(lower) > 1 and len(x) and not sample.request.lonlat:
            spread = np.where(upper > lower, upper - lower, np.ptp(x, axis=0))
            units = np.where(spread > 0, spread, 1)
        nodes = Nodes(self.points / units, self.weights, np.arange(len(x)))
        return integrate_places(sample, [nodes], units, 0, detail, np.r_[lower, upper])

    def outline(self) -> list[Floats]:
        places = self.points[:: 1 + len(self.points) // 5000, :2]
        return list(places.repeat(2, axis=1) if places.shape[1] == 1 else places[:, None])
