"""The figures of `estimate` and `average`, drawn from plain arrays."""

from __future__ import annotations

import datetime
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from .._extras import import_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .._input import Array, Floats

MOST_LABELS = 40


def literal(text: object) -> str:
    """Matplotlib reads a pair of $ as mathematics, and hides a label that starts with _."""
    return re.sub("^_", " _", str(text)).replace("$", r"\$")


def series(
    title: str,
    x: Array,
    weights: Floats,
    columns: list[tuple[str, Floats, Floats]],
    shading: dict[str, Array],
    name: object,
    zone: datetime.tzinfo | None,
) -> Figure:
    """Each column's (label, y, mean with its interval) above the weights, over shaded intervals."""
    figure, (top, bottom) = _figure(title, 2, 1, (8, 4.8), sharex=True, height_ratios=[2.5, 1])
    keys, reach = {}, [shading["support"].min(), shading["support"].max()]
    for (label, spans), colour in zip(shading.items(), ["0.92", "#fbd5b5"], strict=True):
        ends, inside = spans[:, [0, 1, 1]].ravel(), np.tile([True, True, False], len(spans))
        for axes in (top, bottom) if len(spans) else ():
            place = axes.get_xaxis_transform()
            keys[label] = axes.fill_between(ends, 0, 1, inside, color=colour, transform=place)
    for at, (label, y, (mean, low, high)) in enumerate(columns):
        (keys[f"{label} "],) = top.plot(x, y, ".", color=f"C{at}", markersize=_marker(len(x)))
        (keys["mean, 95% interval"],) = top.plot(reach, [mean, mean], color="0.15", linewidth=1)
        top.fill_between(reach, low, high, color=f"C{at}", alpha=0.3, linewidth=0)
    figure.legend(keys.values(), map(literal, keys), loc="outside lower center", ncols=5)
    bottom.plot(x, weights, ".", color="0.3", markersize=_marker(len(x)))
    bottom.axhline(0, color="0.3", linewidth=0.5)
    bottom.set(xlabel=literal(name), ylabel="weight")
    _date_ticks(bottom, x, zone)
    return figure


def maps(
    title: str,
    points: list[Array],
    colours: list[tuple[str, Floats]],
    lines: list[list[Array]],
    dots: list[Array],
    names: list[Any],
    aspect: float | None,
) -> Figure:
    """The points coloured by each quantity in turn, with the support as lines or dots."""
    figure, panels = _figure(title, 1, 2, (9, 4), sharex=True, sharey=True)
    for axes, (name, values) in zip(panels, colours, strict=True):
        axes.plot(*dots, ".", color="0.6", markersize=_marker(25 * len(dots[0])) * 1.5, zorder=0)
        for line in lines:
            axes.plot(*line, color="0.2", linewidth=1)
        markers = axes.scatter(*points, c=values, s=_marker(len(values)) ** 2, linewidths=0)
        figure.colorbar(markers)
        axes.set(title=literal(name), xlabel=literal(names[0]), aspect=aspect or "auto")
        _date_ticks(axes, points[0], None)
    panels[0].set_ylabel(literal(names[1]))
    return figure


def bands(
    title: str,
    steps: list[tuple[Array, Floats]],
    labels: list[str],
    name: str,
    zone: datetime.tzinfo | None,
) -> Figure:
    """For each series, its windows' edges (m, 2) and their (value, low, high), as steps."""
    figure, axes = _figure(title, 1, 1, (8, 3.6))
    for edges, figures in steps:
        value, low, high = figures.repeat(2, axis=1)
        (line,) = axes.plot(edges.ravel(), value, linewidth=1)
        axes.fill_between(edges.ravel(), low, high, color=line.get_color(), alpha=0.3, linewidth=0)
    if labels:
        axes.legend(list(axes.lines), map(literal, labels))
    axes.set_xlabel(literal(name))
    _date_ticks(axes, steps[0][0], zone)
    return figure


def intervals(title: str, figures: Floats, labelled: Array, labels: list[str]) -> Figure:
    """Each (value, low, high) on a row of its own. The rows `labelled` show their labels."""
    value, low, high = figures
    figure, axes = _figure(title, 1, 1, (6, 1.2 + 0.18 * len(labels)))
    axes.hlines(np.arange(len(value)), low, high)
    axes.plot(value, np.arange(len(value)), "o", markersize=_marker(len(value)) / 1.5)
    axes.set_yticks(labelled, map(literal, labels))
    axes.set_ylim(len(value) - 0.5, -0.5)
    return figure


def _figure(
    title: str, rows: int, columns: int, size: tuple[float, float], **options: object
) -> tuple[Figure, Any]:
    pyplot = import_extra("matplotlib.pyplot", "plot()")
    figure, axes = pyplot.subplots(rows, columns, figsize=size, layout="compressed", **options)
    figure.suptitle(literal(title))
    return figure, axes


def _marker(count: int) -> float:
    return float(np.clip(120 / np.sqrt(count + 1), 2, 7))


def _date_ticks(axes: Any, x: Array, zone: datetime.tzinfo | None) -> None:
    if x.dtype.kind == "M":
        dates = import_extra("matplotlib.dates", "plot()")
        axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(zone))
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))
