"""The outcome against V's residual, which shows whether V's range suffices."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ._data import Data
from ._passes import Array, group_sums
from ._weights import Points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 40


class Profile(NamedTuple):
    residual: Array  # U, in the units that V has at the mean spread
    share: Array


def profile(data: Data, points: Points, outcome: Array) -> Profile:
    """The sum of `outcome` over each stretch of U, for each of the density's rows in it."""
    density = data.density
    blocks = len(density.counts)
    # The stretches shorten toward the ends, which are what the reader has come to see.
    groups = np.arccos(np.linspace(1, -1, blocks)) / np.pi * (MOST_POINTS - 1)
    groups = groups.round().astype(np.intp)
    rows = np.bincount(groups, density.counts)
    residual, total = (
        np.bincount(groups, group_sums(np.asarray(values, float)[None], block, blocks)[0])
        for values, block in ((density.own.residual, density.own.block), (outcome, points.block))
    )
    filled = rows > 0
    unit = density.own.spread.mean() * data.scale.unit
    return Profile(residual[filled] / rows[filled] * unit, total[filled] / rows[filled])


def draw(
    lines: dict[str, Profile], special: str, ends: tuple[float, ...], ax: "Axes | None"
) -> "Axes":
    import matplotlib.pyplot as plt

    if ax is None:
        ax = plt.subplots(layout="constrained")[1]
    for level in ends:
        ax.axhline(level, color="0.6", linestyle="--", linewidth=1)
    drawn = [ax.plot(*line, marker="o", markersize=3)[0] for line in lines.values()]
    for text in ax.legend(drawn, [f" {name}" for name in lines], frameon=False).get_texts():
        text.set_parse_math(False)
    ax.set_xlabel(f"residual of {special}", parse_math=False)
    ax.set_ylabel("share of rows")
    ax.set_title("The range suffices if both ends reach a dashed line", fontsize="medium")
    return ax
