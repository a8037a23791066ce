"""What a model returns."""

from typing import Any

import numpy as np

from .._report import import_extra
from .._report.plots import literal
from ._covariance import Moments
from ._design import ROUNDING
from ._effects import average_marginal_effects
from ._prediction import Index
from ._table import Table, WaldTest, wald
from ._two_stage import Parameters

WEAK = 10.0  # the usual rule of thumb for a first-stage F


class Fit(Table):
    """A fitted special-regressor model.

    `nobs` is the number of rows, `k` the number of neighbours, and `first_stage_f` the
    Cragg-Donald F of the excluded instruments (None without `endog`).
    """

    def __init__(self, title: str, parameters: Parameters, index: Index, moments: Moments) -> None:
        sample, solution, strength = index.sample, moments.solution, moments.strength
        self.nobs, self.k, self.first_stage_f = sample.nobs, sample.options["k"], strength
        self._index, self._lines, self._test = index, moments.lines, None
        binary = index.outcomes is not None and not index.categories
        self._effects = (index, parameters, moments) if binary else None
        errors = moments.covariance(parameters.response, sample)
        source = "known density" if sample["density"] else f"k = {self.k}"
        notes = [f"{self.nobs:,} rows; V is {index.columns[0].name}; {source}", *sample.notes]
        if strength is not None:
            weak = ": weak instruments, so the intervals may be too short" * (strength < WEAK)
            notes.append(f"First-stage F = {strength:.1f}{weak}")
        if spare := len(solution.values) - len(solution.design.places):
            left = moments.covariance(solution.response[-spare:], sample)
            self._test = j = wald(solution.values[-spare:], left.total, left.freedom.min())
            notes.append(f"Overidentification: J({spare}) = {j.statistic:.2f}, p = {j.pvalue:.3f}")
        noise = np.diag(errors.total - errors.overlap)
        widening = np.sqrt(np.nanmax(np.diag(errors.total) / (noise + ROUNDING**2)))
        if sample.options["assume_support"]:
            notes.append("The range of V is assumed to suffice, and was not checked")
        elif widening > 1.1:
            notes.append(f"Errors are widened up to {widening:.1f} times for what V does not reach")
        title += f": {next(iter(sample.columns.values()))[0].name}"
        super().__init__(title, parameters, errors, sample.pandas, notes)

    def overidentification(self) -> WaldTest:
        """Hansen's J: the test that the instruments beyond those needed agree with the rest."""
        if self._test is None:
            raise ValueError("the model is exactly identified: it has no spare instrument to test")
        return self._test

    def marginal_effects(self) -> Table:
        """The average effect on P(y = 1) of one more unit of `special`, and of each regressor."""
        if self._effects is None:
            raise ValueError("marginal effects are defined for binary_choice only")
        effects = average_marginal_effects(*self._effects)
        return Table("Average marginal effects", *effects, self._pandas, [])

    def predict(
        self, special: Any = None, exog: Any = None, endog: Any = None, *, data: Any = None
    ) -> Any:
        """What the model expects of new rows.

        Parameters
        ----------
        special, exog, endog : arrays, or names in `data`
            As in the fit. `special` is as it was given, even with `decreasing`.
        data : data frame, optional
            It supplies whichever of those are left out, by their names or the formula in the fit.

        Returns
        -------
        array, or a pandas object for pandas input
            The probability of a yes, or of each ordered category, from an isotonic regression on
            the fitted index. For the other models, the right side of their equation without e.
            A row with a missing value gets NaN.
        """
        if (special is None and data is None) or np.shape(special)[1:] > (1,):
            raise TypeError("predict needs one column as special, or a whole frame as data=")
        return self._index.predict({"special": special, "exog": exog, "endog": endog}, data)

    def plot(self, ax: Any = None) -> Any:
        """Draws the outcome against V, net of the covariates, to show how far V's range reaches.

        Returns the matplotlib axes, which are `ax` if that is given.
        """
        if ax is None:
            ax = import_extra("matplotlib.pyplot", "plot()").subplots(layout="constrained")[1]
        sign = -1 if self._index.sample.options["decreasing"] else 1
        drawn = [ax.plot(sign * u, share, "o-", ms=3)[0] for u, share, _ in self._lines.values()]
        ax.legend(drawn, [f" {literal(name)}" for name in self._lines], title="Rows with")
        ax.set_xlabel(f"{literal(self._index.columns[0].name)}, net of any covariates")
        ax.set(ylabel="share of rows", ylim=(-0.02, 1.02))
        return ax
