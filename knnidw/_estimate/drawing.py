"""The plots of results, in the caller's own terms."""

from typing import Any

import numpy as np

from .._errors import IdentificationError
from .._input import Array, Axis, Floats
from .._report.plots import Drawing, label_x, literal, marker_size, new_figure
from .._report.tables import label_texts
from . import answer as at
from .figures import Figures
from .globe import east_of
from .polygon import Areas, ring_of
from .sample import Sample
from .windows import Windows

MOST_MARKERS = 20_000
MOST_COLUMNS = 6
MOST_LABELS = 40
WIDE_GAP = 0.01  # of the support, from which a stretch without rows is marked
MARGIN = 0.25  # of the support, beyond which a row without weight is not drawn


def draw_one(result: Figures, weights: Floats) -> Drawing:
    sample = result._sample
    if np.isnan(result._table).any():
        raise IdentificationError(f"there is no answer to plot. {result.note}")
    corners = result._supports[0, at.BOUNDS :].reshape(2, -1)[:, :2]
    x = east_of(corners[:, 0].mean() - 180, sample.x) if sample.request.lonlat else sample.x[:, :2]
    near = (np.abs(x - corners.mean(axis=0)) <= (0.5 + MARGIN) * np.ptp(corners, axis=0)).all(1)
    rows = np.flatnonzero(~sample.missing() & (near | (weights != 0)))
    # An even sample for the shape, and the heaviest rows, which are what one looks for.
    heaviest = rows[np.argsort(weights[rows])[-500:]]
    shown = np.union1d(rows[:: 1 + len(rows) // MOST_MARKERS], heaviest)
    value, error, _ = result._figure_cells(np.arange(1))[1]
    title = f"{result._heading()} of {sample.column_texts()[0]}: {value} ± {error}"
    draw = _series if x.shape[1] == 1 else _maps
    return draw(result, title, corners, x[shown], sample.y[shown, :MOST_COLUMNS], weights[shown])


def _series(
    result: Figures, title: str, corners: Floats, x: Floats, y: Floats, weights: Floats
) -> Drawing:
    """Each column of y and its mean above the weights, over the shaded support and gaps."""
    sample, outline = result._sample, result._support.outline()
    (axis,), (name,) = sample.request.axes, sample.request.x_names or ["x"]
    figure, (top, bottom) = new_figure(title, (2, 1), (8, 4.8), sharex=True, height_ratios=[2.5, 1])
    shading = [("support", np.array(outline or corners.T), "0.92")]
    shading += [] if outline else [("gap", _gaps(sample, *corners.ravel()), "#fbd5b5")]
    keys, reach, x = {}, _placed(axis, corners.ravel()), _placed(axis, x.ravel())
    for label, spans, colour in shading:
        ends = _placed(axis, spans[:, [0, 1, 1]].ravel())
        for panel in (top, bottom) if len(spans) else ():
            inside, place = np.arange(len(ends)) % 3 < 2, panel.get_xaxis_transform()
            keys[label] = panel.fill_between(ends, 0, 1, inside, color=colour, transform=place)
    means = result._with_limits()[:, 0] / result._at_one()
    for column, label in enumerate(sample.column_texts()[:MOST_COLUMNS]):
        (mean, low, high), colour = means[:, column], f"C{column}"
        (keys[f"{label} "],) = top.plot(x, y[:, column], ".", color=colour, ms=marker_size(len(x)))
        (keys["mean, 95% interval"],) = top.plot(reach, [mean, mean], color="0.15", linewidth=1)
        top.fill_between(reach, low, high, color=colour, alpha=0.3, linewidth=0)
    figure.legend(keys.values(), map(literal, keys), loc="outside lower center", ncols=5)
    bottom.plot(x, weights, ".", color="0.3", ms=marker_size(len(x)))
    bottom.axhline(0, color="0.3", linewidth=0.5)
    bottom.set_ylabel("weight")
    label_x(bottom, name, axis.holds_dates, axis.zone)
    return figure


def _maps(
    result: Figures, title: str, corners: Floats, x: Floats, y: Floats, weights: Floats
) -> Drawing:
    """The rows coloured by y and by weight, with the support as lines or dots."""
    request, outline = result._sample.request, result._support.outline()
    outline = outline or [ring_of(corners)] * result._fills_its_box()  # a shape's box would mislead
    names = request.x_names or (["longitude", "latitude"] if request.lonlat else ["x[0]", "x[1]"])
    width, height = np.ptp(corners, axis=0)
    to_scale = isinstance(result._support, Areas) or width / 5 < height < 5 * width
    aspect: Any = 1 if to_scale and not any(axis.holds_times for axis in request.axes) else "auto"
    if request.lonlat:
        aspect = 1 / max(np.cos(np.radians(corners[:, 1].mean())), 0.1)
    dots = np.reshape([line for line in outline if len(line) == 1], (-1, 2))
    figure, panels = new_figure(title, (1, 2), (9, 4), sharex=True, sharey=True)
    colours = [(result._sample.column_texts()[0], y[:, 0]), ("weight", weights)]
    for panel, (name, values) in zip(panels, colours, strict=True):
        size = marker_size(25 * len(dots)) * 1.5
        panel.plot(*map(_placed, request.axes, dots.T), ".", color="0.6", ms=size, zorder=0)
        for line in (line for line in outline if len(line) > 1):
            panel.plot(*map(_placed, request.axes, line.T), color="0.2", linewidth=1)
        points = map(_placed, request.axes, x.T)
        figure.colorbar(panel.scatter(*points, c=values, s=marker_size(len(x)) ** 2, linewidths=0))
        panel.set(title=literal(name), aspect=aspect)
        label_x(panel, names[0], request.axes[0].holds_dates, request.axes[0].zone)
    panels[0].set_ylabel(literal(names[1]))
    return figure


def draw_many(results: Figures, parts: Array) -> Drawing:
    """A band over the windows for each group and column of y, or else each result on a row."""
    levels, sample, support = results._frame_levels(), results._sample, results._support
    value, low, high = figures = results._with_limits().reshape(3, -1)
    name = sample.column_texts()[0] if sample.y.shape[1] == 1 else "each column"
    title, rows = f"{results._heading()}s of {name}, with 95% intervals", np.arange(len(value))
    window = len(levels) - 1 - (not sample.single)
    if not isinstance(support, Windows) or window < 0:
        labelled = rows[:: 1 + len(rows) // MOST_LABELS]
        figure, panel = new_figure(title, (1, 1), (6, 1.2 + 0.18 * len(labelled)))
        panel.hlines(rows, low, high)
        panel.plot(value, rows, "o", ms=marker_size(len(rows)) / 1.5)
        panel.set_yticks(labelled, _joined(levels, labelled))
        panel.set_ylim(len(rows) - 0.5, -0.5)
        return figure

    (axis,), width = sample.request.axes, sample.y.shape[1]
    parts, name = parts.repeat(width), levels[window].name
    series = support.groups[parts] * width + rows % width
    firsts = np.unique(series, return_index=True)[1]
    shown = firsts[: 2 * MOST_COLUMNS]
    title += f", the first {len(shown)} series" * (len(shown) < len(firsts))
    figure, panel = new_figure(title, (1, 1), (8, 3.6))
    for own in series == series[shown, None]:
        edges = _placed(axis, np.c_[support.lower[parts[own]], support.upper[parts[own]]].ravel())
        value, low, high = figures[:, own].repeat(2, axis=1)
        (line,) = panel.plot(edges, value, linewidth=1)
        panel.fill_between(edges, low, high, color=line.get_color(), alpha=0.3, linewidth=0)
    if labels := _joined(levels[:window] + levels[window + 1 :], shown):
        panel.legend(list(panel.lines), labels)
    label_x(panel, name, axis.holds_dates, axis.zone)
    return figure


def _gaps(sample: Sample, lower: float, upper: float) -> Floats:
    """The stretches of an interval that hold no row, and are far wider than the others."""
    x = np.unique(np.r_[lower, upper, sample.x[~sample.missing(), 0].clip(lower, upper)])
    wide = np.diff(x) > max(WIDE_GAP * (upper - lower), 4 * float(np.median(np.diff(x))))
    return np.column_stack([x[:-1], x[1:]])[wide & (not sample.request.hold)]


def _placed(axis: Axis, offsets: Floats) -> Any:
    """Matplotlib has no axis for durations, so they are drawn in hours."""
    positions = axis.positions(offsets)
    return positions / np.timedelta64(1, "h") if positions.dtype.kind == "m" else positions


def _joined(levels: list[Any], rows: Array) -> list[str]:
    texts = [label_texts(level.labels[rows]) for level in levels]
    return [literal(", ".join(labels)) for labels in zip(*texts, strict=True)]
