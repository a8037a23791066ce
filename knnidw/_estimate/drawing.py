"""What the plots of results show, in the caller's own terms."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import IdentificationError
from .._input import Axis, Floats
from .._report import plots, tables
from . import answer as at
from .globe import east_of
from .polygon import Areas, ring_of
from .sample import Sample
from .windows import Windows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .result import Estimate
    from .results import Estimates

MOST_MARKERS = 20_000
MOST_COLUMNS = 6
WIDE_GAP = 0.01  # of the support, from which a stretch without rows is marked
MARGIN = 0.25  # of the support, beyond which a row without weight is not drawn


def draw_one(result: Estimate) -> Figure:
    sample, request = result._sample, result._sample.request
    if np.isnan(result._table).any():
        raise IdentificationError(f"there is no answer to plot. {result.note}")
    x, outline = sample.x[:, :2], result._support.outline()
    corners = result._supports[0, at.BOUNDS :].reshape(2, -1)[:, :2]
    if request.lonlat:
        x = east_of(corners[:, 0].mean() - 180, x)
    reach = (0.5 + MARGIN) * np.ptp(corners, axis=0)
    near = (np.abs(x - corners.mean(axis=0)) <= reach).all(axis=1)
    rows = np.flatnonzero(~sample.missing() & (near | (result._detail[0] != 0)))
    # An even sample for the shape, and the heaviest rows, which are what one looks for.
    heaviest = rows[np.argsort(result._detail[0][rows])[-500:]]
    shown = np.union1d(rows[:: 1 + len(rows) // MOST_MARKERS], heaviest)
    x, y, weights = x[shown], sample.y[shown, :MOST_COLUMNS], result.weights[shown]
    unnamed = ["longitude", "latitude"] if request.lonlat else ["x[0]", "x[1]"]
    names = request.x_names or (unnamed if x.shape[1] > 1 else ["x"])
    labels, (value, error, _) = result._labels(), result._figure_cells(np.arange(1))[1]
    title = f"{result._heading()} of {labels[0]}: {value} ± {error}"

    def placed(points: Floats) -> list[Any]:
        return list(map(_placed, request.axes, points.T))

    if x.shape[1] == 1:
        (axis,), spans = request.axes, np.array(outline or corners.T)
        gaps = _gaps(sample, *corners.ravel()) if not outline else spans[:0]
        means = np.vstack([result._table[..., at.VALUE], *result._limits(0.95)]) / result._at_one()
        shading = {"support": _placed(axis, spans), "gap": _placed(axis, gaps)}
        columns = list(zip(labels, y.T, means.T, strict=False))
        return plots.series(title, placed(x)[0], weights, columns, shading, names[0], axis.zone)

    width, height = np.ptp(corners, axis=0)
    aspect = 1.0 if isinstance(result._support, Areas) or width / 5 < height < 5 * width else None
    if request.lonlat:
        aspect = 1 / max(np.cos(np.radians(corners[:, 1].mean())), 0.1)
    if any(axis.holds_times for axis in request.axes):
        aspect = None
    dots = placed(np.reshape([line for line in outline if len(line) == 1], (-1, 2)))
    lines = [placed(line) for line in outline or [ring_of(corners)] if len(line) > 1]
    colours = [(labels[0], y[:, 0]), ("weight", weights)]
    return plots.maps(title, placed(x), colours, lines, dots, names, aspect)


def draw_many(results: Estimates) -> Figure:
    levels, request = results._frame_levels(), results._sample.request
    figures = np.reshape([results._table[..., at.VALUE], *results._limits(0.95)], (3, -1))
    title = f"{results._heading()}s and 95% intervals"
    window = len(levels) - 1 - (not results._sample.single)
    if not isinstance(results._support, Windows) or window < 0:
        shown = np.arange(0, figures.shape[1], 1 + figures.shape[1] // plots.MOST_LABELS)
        return plots.intervals(title, figures, shown, _joined(levels, shown))
    parts = results._sources[:, 1].repeat(results._table.shape[1])
    edges = np.column_stack([results._support.lower[parts], results._support.upper[parts]])
    # One band for each group and column of y.
    width = results._sample.y.shape[1]
    band = results._support.groups[parts] * width + np.arange(len(parts)) % width
    bands = [np.flatnonzero(band == each) for each in np.unique(band)[: 2 * MOST_COLUMNS]]
    labels = _joined(levels[:window] + levels[window + 1 :], np.array([at[0] for at in bands]))
    title += f", the first {len(bands)} series" * (len(bands) < len(np.unique(band)))
    steps = [(_placed(request.axes[0], edges[rows]), figures[:, rows]) for rows in bands]
    return plots.bands(title, steps, labels, str(levels[window].name), request.axes[0].zone)


def _gaps(sample: Sample, lower: float, upper: float) -> Floats:
    """The stretches of an interval that hold no row, and are far wider than the others."""
    x = np.unique(np.r_[lower, upper, sample.x[~sample.missing(), 0].clip(lower, upper)])
    wide = np.diff(x) > max(WIDE_GAP * (upper - lower), 4 * float(np.median(np.diff(x))))
    return np.column_stack([x[:-1], x[1:]])[wide & (not sample.request.hold)]


def _placed(axis: Axis, offsets: Floats) -> Any:
    """Matplotlib has no axis for durations, so they are drawn in hours."""
    positions = axis.positions(offsets)
    return positions / np.timedelta64(1, "h") if positions.dtype.kind == "m" else positions


def _joined(levels: list[Any], rows: Any) -> list[str]:
    texts = [tables.label_texts(level.labels[rows]) for level in levels]
    return [", ".join(labels) for labels in zip(*texts, strict=True)]
