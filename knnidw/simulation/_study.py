"""A study's results as a table, a CSV file and a figure."""

import csv
import os
from dataclasses import dataclass

import numpy as np

from .._input import Floats
from .._report.plots import Drawing, new_figure

_TABLE_KS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The errors that `run` measured. Printing it shows a short table.

    Attributes
    ----------
    estimators : tuple of str
        "knn" for `theta_knn` and, for scalar x, "ordered" for `theta_ordered`.
    sizes, ks : tuple of int
        The numbers of rows and of neighbours.
    samples : int
        How many samples were drawn for each size.
    bias, variance, mse : ndarray of shape (estimators, sizes, ks)
        The mean error, the variance and the mean squared error of the estimates.
    seed : int
        The seed with which `run` repeats this study.
    """

    estimators: tuple[str, ...]
    sizes: tuple[int, ...]
    ks: tuple[int, ...]
    samples: int
    bias: Floats
    variance: Floats
    mse: Floats
    seed: int

    def __repr__(self) -> str:
        """A short table, at a few values of k."""
        shown = np.unique(np.geomspace(1, len(self.ks), _TABLE_KS).round().astype(int) - 1)
        lines = [
            f"{f'{self.samples:,} samples':<16}" + "".join(f"{e:^33}" for e in self.estimators),
            f"{'n':>9}{'k':>7}" + f"{'bias':>11}{'variance':>11}{'MSE':>11}" * len(self.estimators),
        ]
        figures = np.stack([self.bias, self.variance, self.mse], axis=-1)
        for i, n in enumerate(self.sizes):
            for j in shown:
                cells = "".join(f"{value:>11.3g}" for value in figures[:, i, j].flat)
                lines.append(f"{n:>9}{self.ks[j]:>7}{cells}")
        return "\n".join(line.rstrip() for line in lines)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Writes the bias, variance and MSE in a row for each estimator, size and k.

        Parameters
        ----------
        path : str or path
            The file to write. One that exists is replaced.
        """
        with open(path, "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["estimator", "n", "k", "bias", "variance", "mse"])
            for at in np.ndindex(self.bias.shape):
                cell = self.estimators[at[0]], self.sizes[at[1]], self.ks[at[2]]
                writer.writerow([*cell, self.bias[at], self.variance[at], self.mse[at]])

    def plot(self) -> Drawing:
        """Draws the paper's Figure 1, which needs matplotlib.

        Returns
        -------
        matplotlib.figure.Figure
            The bias, variance and MSE against k, in a row of panels for each size.
        """
        grid, size = (len(self.sizes), 3), (10, 0.6 + 2.4 * len(self.sizes))
        figure, panels = new_figure("", grid, size, sharex=True, sharey="col", squeeze=False)
        measures = {"Bias": self.bias, "Variance": self.variance, "MSE": self.mse}
        for column, (title, values) in enumerate(measures.items()):
            for row, n in enumerate(self.sizes):
                for name, curves, grey in zip(self.estimators, values, ("0", "0.6"), strict=False):
                    panels[row, column].plot(self.ks, curves[row], color=grey, label=name)
                panels[row, column].set_title(f"{title}, n = {n}")
            panels[-1, column].set_xlabel("k")
        panels[0, 0].legend(frameon=False)
        return figure
