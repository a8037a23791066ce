"""What the plots of all results share."""

import datetime
import re
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .._extras import import_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawing: TypeAlias = "Figure"


def literal(text: object) -> str:
    """Matplotlib reads a pair of $ as mathematics, and hides a label that starts with _."""
    return re.sub("^_", " _", str(text)).replace("$", r"\$")


def new_figure(
    title: str, grid: tuple[int, int], size: tuple[float, float], **options: object
) -> tuple[Drawing, Any]:
    """The figure and its panels."""
    pyplot = import_extra("matplotlib.pyplot", "plot()")
    figure, panels = pyplot.subplots(*grid, figsize=size, layout="compressed", **options)
    figure.suptitle(literal(title))
    return figure, panels


def marker_size(count: int) -> float:
    return float(np.clip(120 / np.sqrt(count + 1), 2, 7))


def label_x(panel: Any, name: object, dates: bool, zone: datetime.tzinfo | None) -> None:
    panel.set_xlabel(literal(name))
    if dates:
        ticks = import_extra("matplotlib.dates", "plot()")
        panel.xaxis.set_major_locator(locator := ticks.AutoDateLocator(zone))
        panel.xaxis.set_major_formatter(ticks.ConciseDateFormatter(locator, zone))
